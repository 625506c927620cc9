//! The cycles that the shader takes. A second worker counts them, since a chart takes many compilations.

use protocol::learn::{Activity, Cycles};
use protocol::request::GetCycles;
use protocol::{Mode, Pane};

use crate::query::Query;
use crate::session::Session;

/// The last request, and its count or the reason why there is none.
pub type Counted = (GetCycles, Result<Cycles, String>);

pub fn shows_chart(session: &Session) -> bool {
    let state = &session.state.learn;
    axis(session).is_some() && (state.shows_cycles || state.activity == Activity::Loops)
}

/// What the chart varies. A target with a fixed chip has nothing.
pub fn axis(session: &Session) -> Option<&str> {
    let (axes, chosen) = (&session.target()?.axes, session.state.learn.cycles_axis.as_ref());
    Some(&axes.iter().find(|it| Some(&it.name) == chosen).or(axes.first())?.name)
}

fn wanted(session: &Session) -> Option<GetCycles> {
    // The other modes need the second worker for their own jobs.
    if !matches!(session.mode(), Mode::Explore | Mode::Learn) {
        return None;
    }
    let is_charted =
        session.mode() == Mode::Learn && shows_chart(session) && session.is_visible(Pane::Graph);
    let axis = Some(axis(session)?.to_owned()).filter(|_| is_charted);
    Some(GetCycles { program: session.state.program.clone(), stage: session.stage(), axis })
}

/// The last answer, and whether it is about the program as it now is.
pub fn last(session: &Session) -> Option<(&Result<Cycles, String>, bool)> {
    let ((asked, answer), wanted) = (session.learn.cycles.as_ref()?, wanted(session)?);
    Some((answer, (&asked.program, asked.stage) == (&wanted.program, wanted.stage)))
}

pub fn job(session: &Session) -> Option<Query> {
    let is_new =
        |it: &GetCycles| session.learn.cycles.as_ref().is_none_or(|(asked, _)| asked != it);
    let request = wanted(session).filter(|it| !session.is_typing && is_new(it))?;
    Some(Query::new(request.clone(), |session, answer| {
        session.learn.cycles = Some((request, answer))
    }))
}

pub fn fail(session: &mut Session, cause: String) {
    session.learn.cycles = wanted(session).map(|request| (request, Err(cause)));
}
