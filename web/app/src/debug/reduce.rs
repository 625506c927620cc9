//! Shrinks the failing program a slice at a time, and exports a test and a report.

use protocol::debug::{Export, Reduced};
use protocol::{Mode, Program, State, request};
use view::counted;
use yew::prelude::*;

use super::Action;
use crate::action::Action as PageAction;
use crate::app::Message;
use crate::components::{Contents, Page};
use crate::query::Query;
use crate::session::Session;
use crate::{address, export};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Test,
    Report,
}

pub struct Reduction {
    original: Program,
    reached: Option<Reduced>,
    is_running: bool,
    failure: Option<String>,
}

impl Reduction {
    pub fn stop(&mut self) {
        self.is_running = false;
    }
}

/// The reduction of the program as it stands.
fn current(session: &Session) -> Option<&Reduction> {
    session.debug.reduction.as_ref().filter(|it| it.original == session.state.program)
}

/// A reduction that was stopped continues where it stopped.
pub fn start(session: &mut Session) {
    let reached = current(session).and_then(|it| it.reached.clone());
    let original = session.state.program.clone();
    session.debug.reduction =
        Some(Reduction { original, reached, is_running: true, failure: None });
}

pub fn job(session: &Session) -> Option<Query> {
    if session.debug.exporting.is_some() {
        let state = Box::new(reduced_state(session).unwrap_or_else(|| session.shared_state()));
        return Some(Query::new(request::Export { state, page: address::shared_site() }, download));
    }
    let reduction = current(session).filter(|it| it.is_running)?;
    let progress = reduction.reached.as_ref().map(|reached| reached.progress.clone());
    Some(Query::new(request::Reduce { program: reduction.original.clone(), progress }, receive))
}

pub fn receive(session: &mut Session, outcome: Result<Reduced, String>) {
    let Some(reduction) = &mut session.debug.reduction else { return };
    reduction.is_running = outcome.as_ref().is_ok_and(|reached| !reached.progress.is_done);
    match outcome {
        Ok(reached) => reduction.reached = Some(reached),
        Err(cause) => reduction.failure = Some(cause),
    }
}

fn download(session: &mut Session, Export { test, report }: Export) {
    match (session.debug.exporting.take(), test) {
        (Some(Format::Report), _) => export::download("report.md", report.as_bytes()),
        (Some(Format::Test), Ok(test)) => export::download("failure.shader_test", test.as_bytes()),
        (Some(Format::Test), Err(cause)) => session.notify(format!("There is no test: {cause}.")),
        (None, _) => {}
    }
}

fn reduced_state(session: &Session) -> Option<State> {
    let program = current(session)?.reached.as_ref()?.program.clone();
    Some(State {
        title: format!("{}, reduced", session.state.title.trim_end_matches(", reduced")),
        stage: session.state.stage.filter(|&stage| program.has_stage(stage)),
        program,
        mode: Mode::Debug,
        ..State::default()
    })
}

pub fn has_result(session: &Session) -> bool {
    current(session).is_some_and(|it| it.reached.is_some())
}

pub fn draw(page: &Page) -> Contents {
    let (session, reduction) = (page.session, current(page.session));
    let is_wrong = session.findings().next().is_some() || !session.results.problems().is_empty();
    let obstacle = match &session.state.program.options {
        options if !options.patches.is_empty() => {
            Some("a patch holds only for this very program, so it cannot be reduced".to_owned())
        }
        _ if session.is_external() && !session.has_compiler => Some(
            "reducing needs the compiler itself, through `slotscope serve --compiler`".to_owned(),
        ),
        _ => None,
    };
    let why_no_reduction =
        session.recognition().and_then(|it| it.why_no_reduction.as_ref()).or(obstacle.as_ref());
    // A reduction may leave a program of a kind that a test can hold.
    let why_no_test = session
        .recognition()
        .and_then(|it| it.why_no_test.as_ref())
        .filter(|_| !has_result(session))
        .or(obstacle.as_ref());
    let is_running = reduction.is_some_and(|it| it.is_running);
    let reached = reduction.and_then(|it| it.reached.as_ref()).map(|reached| &reached.progress);
    let button = |label: &'static str, is_enabled: bool, action| {
        html! { <button class="control" disabled={!is_enabled} onclick={page.does(PageAction::Debug(action))}>{label}</button> }
    };
    let may_export = is_wrong && session.debug.exporting.is_none();
    let open = if !is_running { reduced_state(session) } else { None };
    let open = open.map(|state| page.app.callback(move |_| Message::open(Ok(state.clone()))));
    let body = html! {
        <div class="prose debug" tabindex="0">
            <div class="reducing">
                <div class="actions">
                    {match (is_running, reached) {
                        (true, _) => button("Stop", true, Action::Stop),
                        (_, Some(progress)) => button("Continue", !progress.is_done, Action::Reduce),
                        (_, None) => button("Reduce", is_wrong && why_no_reduction.is_none(), Action::Reduce),
                    }}
                    {button("Export test", may_export && why_no_test.is_none(), Action::Export(Format::Test))}
                    {button("Export report", may_export, Action::Export(Format::Report))}
                </div>
                <p class="help" role="status" aria-busy={is_running.to_string()}>
                    if let Some(reason) = why_no_reduction {
                        {format!("{}. ", view::capitalised(reason))}
                        {if is_wrong { "There is no test either, but the report has a link to this view." } else { "There is no test either." }}
                    } else {
                        {status(reduction, is_wrong)}
                        {for why_no_test.map(|reason| format!(" There is no test, as {reason}."))}
                    }
                    if let Some(onclick) = open {
                        {" "}<button class="link" {onclick}>{"Open it"}</button>
                    }
                </p>
                if is_running {
                    <progress aria-label="Reducing" />
                }
            </div>
            if let Some(progress) = reached {
                <pre class="reduced">{progress.texts.concat()}</pre>
            }
        </div>
    };
    Contents { body, ..Contents::default() }
}

fn status(reduction: Option<&Reduction>, is_wrong: bool) -> String {
    let Some(Reduction { original, reached, is_running, failure }) = reduction else {
        return match is_wrong {
            true => "Shrink the source while it still goes wrong in the same way.",
            false => "No mismatch or problem is on show, so there is nothing to shrink or export.",
        }
        .to_owned();
    };
    let lines = original.sources.iter().map(|it| it.text.lines().count() as u32).sum();
    let so_far = reached.as_ref().map(|Reduced { progress, .. }| {
        let tried = counted(progress.candidates, "candidate");
        let state = match (is_running, progress.is_done) {
            (true, _) => format!("Trying {}, after {tried}…", progress.subject),
            (_, true) => format!("Done after {tried}."),
            _ => format!("Stopped after {tried}."),
        };
        format!(
            "{} of {} show {}. {state}",
            progress.lines(),
            counted(lines, "line"),
            progress.symptom
        )
    });
    match (so_far, failure) {
        (so_far, Some(cause)) => {
            format!("{} It cannot go on: {cause}.", so_far.unwrap_or_default())
        }
        (Some(so_far), None) => so_far,
        (None, None) => if *is_running { "Starting…" } else { "Stopped." }.to_owned(),
    }
}
