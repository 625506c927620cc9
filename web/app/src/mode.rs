//! The modes of the page. Each has a layout, and all but the first have a tool of their own.

use protocol::debug::Readings;
use protocol::message::{Answer, Question};
use yew::Html;

use crate::components::Page;
use crate::layout::{Node, WORKSPACE};
use crate::results::Shared;
use crate::session::Session;
use crate::{compare, debug, learn, tune};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    Explore,
    Tune,
    Compare,
    Debug,
    Learn,
}

impl Mode {
    pub const ALL: [Mode; 5] = [Mode::Explore, Mode::Tune, Mode::Compare, Mode::Debug, Mode::Learn];

    /// Its name in links.
    pub fn name(self) -> &'static str {
        ["", "tune", "compare", "debug", "learn"][self as usize]
    }

    pub fn named(name: &str) -> Mode {
        Self::ALL.into_iter().find(|mode| mode.name() == name).unwrap_or(Mode::Explore)
    }

    pub fn title(self) -> &'static str {
        ["Explore", "Tune", "Compare", "Debug", "Learn"][self as usize]
    }

    pub fn help(self) -> &'static str {
        match self {
            Mode::Explore => "Follow the source through every pass, down to the bits.",
            Mode::Tune => "Whether the shader fits, what it costs, and what it draws.",
            Mode::Compare => "Two versions, targets or sets of passes, side by side.",
            Mode::Debug => "Run and step the code, find the wrong word, and shrink the case.",
            Mode::Learn => "Replay the scheduler, schedule by hand, or take a lesson.",
        }
    }

    pub fn tool(self) -> &'static dyn Tool {
        match self {
            Mode::Explore => &Explore,
            Mode::Tune => &tune::Tune,
            Mode::Compare => &compare::Compare,
            Mode::Debug => &debug::Debug,
            Mode::Learn => &learn::Learn,
        }
    }
}

/// What a mode adds to the session. Only the mode on show is consulted.
pub trait Tool {
    /// The first of its panes that is the tool's own goes below the source on a narrow screen.
    fn workspace(&self, session: &Session) -> &'static Node;

    /// What it wants to know about the present compilation. Each question is asked once, and again
    /// when the program or the question in its place changes.
    fn questions(&self, _session: &Session) -> Vec<Question> {
        Vec::new()
    }

    /// The slice of a long job that it wants next. That goes to a second worker, which holds no
    /// compilation and may be replaced at any time, so the question must carry its program.
    fn job(&self, _session: &Session) -> Option<Question> {
        None
    }

    /// Takes the answer to a question or a slice that is still wanted.
    fn hear(&self, session: &mut Session, question: Question, answer: Answer);

    /// What it draws outside its panes, whichever of them are open.
    fn surround(&self, _page: &Page) -> Html {
        Html::default()
    }

    /// The values of a run, for the panes to show beside their lines.
    fn readings(&self, _session: &Session) -> Option<Shared<Readings>> {
        None
    }

    fn job_failed(&self, session: &mut Session, cause: String) {
        session.notify(format!("The work did not finish: {cause}."));
    }
}

struct Explore;

impl Tool for Explore {
    fn workspace(&self, _: &Session) -> &'static Node {
        &WORKSPACE
    }

    /// A pixel that was picked in the preview keeps its values here.
    fn questions(&self, session: &Session) -> Vec<Question> {
        Vec::from_iter(tune::followed_pixel(session).map(|at| tune::pixel_question(session, at)))
    }

    fn readings(&self, session: &Session) -> Option<Shared<Readings>> {
        tune::Tune.readings(session)
    }

    fn hear(&self, session: &mut Session, question: Question, answer: Answer) {
        tune::Tune.hear(session, question, answer);
    }
}
