//! What each mode adds to the page: a layout, requests of its own, and perhaps a long job.

use protocol::Mode;
use protocol::debug::RunValues;
use yew::Html;

use crate::components::Page;
use crate::layout::{Node, WORKSPACE};
use crate::query::Query;
use crate::results::Shared;
use crate::session::Session;
use crate::{compare, debug, learn, tune};

pub fn help(mode: Mode) -> &'static str {
    match mode {
        Mode::Explore => "Follow the source through every pass, down to the bits.",
        Mode::Tune => "Whether the shader fits, what it costs, and what it draws.",
        Mode::Compare => "Two versions, targets or sets of passes, side by side.",
        Mode::Debug => "Run and step the code, find the wrong word, and shrink the case.",
        Mode::Learn => "Replay the scheduler, schedule by hand, or take a lesson.",
    }
}

pub fn tool(mode: Mode) -> &'static dyn Tool {
    match mode {
        Mode::Explore => &Explore,
        Mode::Tune => &tune::Tune,
        Mode::Compare => &compare::Compare,
        Mode::Debug => &debug::Debug,
        Mode::Learn => &learn::Learn,
    }
}

/// The behaviour of one mode. Only the current mode's tool is consulted.
pub trait Tool {
    /// The mode's layout. On a narrow screen, the first of its own panes goes below the source.
    fn workspace(&self, session: &Session) -> &'static Node;

    /// What the mode needs to know about the present compilation. Each request is sent once, and
    /// again when the program changes or another request takes its index in the list.
    fn queries(&self, session: &Session) -> Vec<Query>;

    /// The next slice of a long job. It goes to a second worker, which holds no compilation and may
    /// be replaced at any time, so the request must carry its program.
    fn job(&self, _session: &Session) -> Option<Query> {
        None
    }

    fn job_failed(&self, session: &mut Session, cause: String) {
        session.notify(format!("The work did not finish: {cause}."));
    }

    /// What the mode draws outside its panes, whichever of them are open.
    fn overlays(&self, _page: &Page) -> Html {
        Html::default()
    }

    /// The values of a run, for the panes to show beside their lines.
    fn run_values(&self, _session: &Session) -> Option<Shared<RunValues>> {
        None
    }
}

struct Explore;

impl Tool for Explore {
    fn workspace(&self, _: &Session) -> &'static Node {
        &WORKSPACE
    }

    /// A pixel that was picked in the preview keeps its values in this mode.
    fn queries(&self, session: &Session) -> Vec<Query> {
        Vec::from_iter(tune::traced_pixel(session).map(|at| tune::pixel_query(session, at)))
    }

    fn job(&self, session: &Session) -> Option<Query> {
        learn::cycles::job(session)
    }

    fn job_failed(&self, session: &mut Session, cause: String) {
        learn::cycles::fail(session, cause);
    }

    fn run_values(&self, session: &Session) -> Option<Shared<RunValues>> {
        tune::Tune.run_values(session)
    }
}
