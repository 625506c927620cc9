//! The Check pane: the verdict on each stage, and on the rest of a log.

use protocol::Stage;
use protocol::debug::{Miscompile, StageCheck};
use protocol::log::LogShader;
use protocol::message::Verdict;
use yew::prelude::*;

use super::faults::{chosen_fault, fault_picker};
use super::results::results;
use super::{Action, miscompile};
use crate::action::Action as PageAction;
use crate::components::icons::Icon;
use crate::components::notes::with_code;
use crate::components::{Contents, Page};
use crate::manual;
use crate::session::Session;

pub fn draw(page: &Page) -> Contents {
    let session = page.session;
    let note = |text: String| html! { <p class="aside">{text}</p> };
    let verdicts = match session.check_report().map(|report| &report.stages) {
        _ if session.results.outcome.is_some() && session.recognition().is_none() => invitation(),
        None => note("Checking…".into()),
        Some(Err(cause)) => note(format!("Nothing was checked: {cause}.")),
        Some(Ok(checks)) if checks.is_empty() => {
            note("No stage compiles, so there is nothing to check. See Problems.".into())
        }
        Some(Ok(checks)) => {
            // What is wrong comes first.
            let (wrong, others): (Vec<_>, Vec<_>) =
                checks.iter().partition(|it| it.finding.is_some());
            let [wrong, others] = [wrong, others]
                .map(|it| Html::from_iter(it.into_iter().map(|check| verdict(page, check))));
            html! { <>{wrong}{rest_of_log(page)}{others}</> }
        }
    };
    let kept = if session.debug.kept.is_some() { miscompile(session) } else { None };
    let run = session.debug.run.as_ref().and_then(|run| run.as_ref().ok());
    let is_mismatch =
        kept.is_some() || session.findings().any(|it| it.miscompile.stage == session.state.stage);
    let body = html! {
        <div class="prose debug" tabindex="0">
            {for kept.map(|kept| kept_verdict(page, kept))}
            <div role="status">{verdicts}</div>
            {for run.map(|run| results(run, is_mismatch))}
            {fault_picker(page)}
        </div>
    };
    Contents { body, ..Contents::default() }
}

fn invitation() -> Html {
    html! {
        <p class="help">
            {with_code("Paste a shader or a driver’s log into the editor, or drop its file here. Mesa prints a log when a program runs with `LIMA_DEBUG=pp,gp` or `R600_DEBUG=vs,ps`. ")}
            {manual::link("logs.html", "More in the manual")}
        </p>
    }
}

/// What became of the shaders of a log that are not on show.
fn rest_of_log(page: &Page) -> Html {
    let others = page.session.other_shaders();
    let count =
        |is_meant: fn(Option<&Verdict>) -> bool| others.iter().filter(|it| is_meant(it.1)).count();
    let (agreeing, waiting) =
        (count(|it| matches!(it, Some(Verdict::Agrees(_)))), count(|it| it.is_none()));
    let line = |(shader, verdict): &(&LogShader, Option<&Verdict>)| {
        let (class, icon, word) =
            appearance(verdict.filter(|it| !matches!(it, Verdict::Agrees(_)))?);
        let onclick = page.does(PageAction::Debug(Action::FindFailureIn(shader.number)));
        let body = html! { <p><b>{&shader.title}</b>{format!(" {}. ", view::capitalised(word))}<button class="link" {onclick}>{"Show it"}</button></p> };
        Some(entry(class, icon, word, body))
    };
    html! {
        <>
            {for others.iter().filter_map(line)}
            if waiting > 0 {
                <p class="stage-verdict aside">{format!("Checking {} of the log…", view::counted(waiting as u32, "more shader"))}</p>
            } else if agreeing > 0 {
                {entry("good", Icon::Check, "agrees", html! { <p>{format!("No mismatch in {} of the log.", view::counted(agreeing as u32, "other shader"))}</p> })}
            }
        </>
    }
}

fn appearance(verdict: &Verdict) -> (&'static str, Icon, &'static str) {
    match verdict {
        Verdict::Agrees(_) => ("good", Icon::Check, "agrees"),
        Verdict::Inconclusive(_) => ("warn", Icon::Warning, "inconclusive"),
        Verdict::Differs(_) => ("bad", Icon::Error, "mismatch"),
    }
}

fn entry(class: &'static str, icon: Icon, word: &'static str, body: Html) -> Html {
    html! {
        <div class="stage-verdict">
            <span {class} role="img" aria-label={word}>{icon.draw()}</span>
            <div>{body}</div>
        </div>
    }
}

fn culprit(miscompile: &Miscompile) -> Html {
    let text =
        |culprit: &protocol::debug::Culprit| with_code(&format!("At fault: {}.", culprit.text));
    html! { {for miscompile.culprit.iter().map(|it| html! { <p class="culprit">{text(it)}</p> })} }
}

fn verdict(page: &Page, StageCheck { stage, verdict, finding }: &StageCheck) -> Html {
    let (class, icon, word) = appearance(verdict);
    let (Verdict::Agrees(text) | Verdict::Inconclusive(text) | Verdict::Differs(text)) = verdict;
    let session = page.session;
    let shown_pass = finding
        .as_ref()
        .and_then(|it| it.pass.as_ref())
        .filter(|&it| *stage == session.stage() && Some(it) == session.state.pass.as_ref());
    let body = html! {
        <>
            <p><b>{view::capitalised(stage.name())}</b>{" "}{text}</p>
            if let Some(finding) = finding {
                {culprit(&finding.miscompile)}
                <p class="help">{whose_fault(session, Some(*stage))}</p>
                <p class="ways">
                    <button class="link" onclick={page.does(PageAction::Debug(Action::Show(*stage)))}>
                        {"Show it on the failing inputs"}
                    </button>
                    if let Some((pass, pane)) = shown_pass.zip(session.diff_pane()) {
                        <button class="link" onclick={page.does(PageAction::Reveal(pane))}>
                            {format!("Show what {} changed", pass.name)}
                        </button>
                    }
                </p>
            }
        </>
    };
    entry(class, icon, word, body)
}

fn kept_verdict(page: &Page, kept: &Miscompile) -> Html {
    let body = html! {
        <>
            <p><b>{"The link's words"}</b>{format!(" Mismatch: {}.", kept.summary)}</p>
            {culprit(kept)}
            <p class="help">
                {"This compiler makes other words. The results and the debugger are those of the link's. "}
                <button class="link" onclick={page.does(PageAction::Debug(Action::DropKept))}>
                    {"Run this compiler's"}
                </button>
            </p>
        </>
    };
    entry("bad", Icon::Error, "mismatch", body)
}

/// Who is to blame for a mismatch in `stage`.
fn whose_fault(session: &Session, stage: Option<Stage>) -> &'static str {
    match chosen_fault(session) {
        _ if stage.is_some_and(|stage| session.is_patched(stage)) => {
            "This stage has a patch, which may be the cause. Discard it to check the original code."
        }
        _ if session.imported().is_some() => "The log's words do not compute what its NIR does.",
        Some(_) => "A fault is switched on, on purpose.",
        None => "This is a fault in Slotscope. A link to this page reproduces it.",
    }
}

/// The background check's mismatch, among the problems.
pub fn mismatch_problem(page: &Page, how: &str) -> Html {
    let stage = page.session.findings().next().and_then(|it| it.miscompile.stage);
    html! {
        <div class="problem">
            <span class="bad" role="img" aria-label="mismatch">{Icon::Error.draw()}</span>
            <div>
                <p>
                    {how.lines().next()}{" "}
                    <button class="link" onclick={page.does(PageAction::Debug(Action::FindFailure))}>
                        {"Find the word at fault"}
                    </button>
                </p>
                <p class="help">{whose_fault(page.session, stage)}</p>
                <p class="help">{how.split_once('\n').map(|parts| parts.1)}</p>
            </div>
        </div>
    }
}

#[cfg(test)]
mod tests {
    use protocol::Patch;
    use wasm_bindgen_test::wasm_bindgen_test;

    use super::*;

    #[wasm_bindgen_test]
    fn the_compiler_is_not_blamed_for_a_stage_that_the_user_has_patched() {
        let mut session = Session::default();
        let patch = Patch { stage: Stage::Fragment, text: String::new(), base: String::new() };
        session.act(PageAction::SetPatch(Stage::Fragment, Some(patch)));
        assert!(whose_fault(&session, Some(Stage::Fragment)).contains("has a patch"));
        assert!(whose_fault(&session, Some(Stage::Vertex)).contains("fault in Slotscope"));
    }
}
