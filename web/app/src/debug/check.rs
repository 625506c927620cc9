//! The verdict on each stage, the results of the inputs being shown, and the faults on purpose.

use protocol::debug::{Fault, Miscompile, Run, StageCheck};
use protocol::message::Verdict;
use protocol::{Mode, Options, Program, State};
use view::Choice;
use web_sys::HtmlSelectElement;
use yew::prelude::*;

use super::{Action, checks, findings, miscompile};
use crate::action::Action as PageAction;
use crate::app::Message;
use crate::components::icons::Icon;
use crate::components::notes::with_code;
use crate::components::{Contents, Page, options};
use crate::session::Session;

pub fn draw(page: &Page) -> Contents {
    let session = page.session;
    let note = |text: String| html! { <p class="aside">{text}</p> };
    let verdicts = match checks(session) {
        None => note("Checking…".into()),
        Some(Err(cause)) => note(format!("The check did not finish: {cause}.")),
        Some(Ok(checks)) if checks.is_empty() => {
            note("No stage compiles, so there is nothing to check. See Problems.".into())
        }
        Some(Ok(checks)) => checks.iter().map(|check| verdict(page, check)).collect(),
    };
    let kept = if session.debug.kept.is_some() { miscompile(session) } else { None };
    let run = session.debug.run.as_ref().and_then(|run| run.as_ref().ok());
    let is_mismatch =
        kept.is_some() || findings(session).any(|it| it.miscompile.stage == session.state.stage);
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
    let (class, icon, word, text) = match verdict {
        Verdict::Agrees(text) => ("good", Icon::Check, "agrees", text.clone()),
        Verdict::Inconclusive(text) => ("warn", Icon::Warning, "inconclusive", text.clone()),
        Verdict::Differs(text) => ("bad", Icon::Error, "mismatch", text.clone()),
    };
    let body = html! {
        <>
            <p><b>{view::capitalised(stage.name())}</b>{" "}{text}</p>
            if let Some(finding) = finding {
                {culprit(&finding.miscompile)}
                <button class="link" onclick={page.does(PageAction::Debug(Action::Show(*stage)))}>
                    {"Show it on the failing inputs"}
                </button>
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

/// Each line of the source's results above the code's, lane by lane.
fn results(Run { expected, found, .. }: &Run, is_mismatch: bool) -> Html {
    let name = |line: &String| line.split_once(" = ").map(|parts| parts.0.to_owned());
    let row = |title: &'static str, line: Option<&String>, other: Option<&String>| {
        let lanes = |line: Option<&String>| -> Vec<String> {
            match line.map(|line| (line, line.split_once(" = "))) {
                Some((_, Some((_, lanes)))) => lanes.split(' ').map(str::to_owned).collect(),
                Some((line, None)) => vec![line.clone()],
                None => Vec::new(),
            }
        };
        let (lanes, others) = (lanes(line), lanes(other));
        let lane = |(index, lane): (usize, &String)| {
            let span = (lanes.len() == 1).then_some("4");
            let differs =
                other.is_some() && !others.get(index).is_some_and(|it| are_near(it, lane));
            html! { <td colspan={span} title={lane.clone()} class={differs.then_some("differs")}>{brief(lane)}</td> }
        };
        html! { <tr><th scope="row">{title}</th>{for lanes.iter().enumerate().map(lane)}</tr> }
    };
    let output = |line: &String| {
        let of_code = found.iter().find(|it| name(it) == name(line));
        let of_code =
            of_code.or(found.first().filter(|it| name(it).is_none() || name(line).is_none()));
        html! {
            <tbody>
                <tr><th colspan="5" scope="rowgroup" class="name">{name(line).unwrap_or("Outcome".into())}</th></tr>
                {row("Source", Some(line), None)}
                if of_code.is_some() {
                    {row("Code", of_code, is_mismatch.then_some(line))}
                }
            </tbody>
        }
    };
    html! { <div><table class="results" aria-label="Results on these inputs">{for expected.iter().map(output)}</table></div> }
}

/// Only to draw the eye: the check decides what rounding explains.
fn are_near(a: &str, b: &str) -> bool {
    let (Ok(x), Ok(y)) = (a.parse::<f32>(), b.parse::<f32>()) else { return a == b };
    a == b || (x - y).abs() <= 0.004 * x.abs().max(1.0)
}

fn brief(number: &str) -> String {
    match number.split_once('.') {
        Some((whole, fraction))
            if fraction.len() > 5 && fraction.bytes().all(|it| it.is_ascii_digit()) =>
        {
            format!("{whole}.{}", &fraction[..5])
        }
        _ => number.to_owned(),
    }
}

/// The fault that is switched on, if this target has it.
fn chosen_fault(session: &Session) -> Option<&Fault> {
    let name = session.state.program.options.fault.as_ref()?;
    session.target()?.faults.iter().find(|fault| fault.name == *name)
}

fn fault_picker(page: &Page) -> Html {
    let session = page.session;
    let faults = session.target().into_iter().flat_map(|target| &target.faults);
    let choice = |name: &str, label: &str| Choice { name: name.into(), label: label.into() };
    let choices = faults.map(|fault| choice(&fault.name, &fault.name));
    let choices: Vec<_> = [choice("", "None")].into_iter().chain(choices).collect();
    let onchange = options::change(page, |options, event| {
        let name = event.target_unchecked_into::<HtmlSelectElement>().value();
        options.fault = Some(name).filter(|name| !name.is_empty());
    });
    let chosen = chosen_fault(session);
    html! {
        <div class="faults">
            <div class="setting">
                <span>{"Fault on purpose"}</span>
                {options::select("Fault on purpose", &choices, chosen.map_or("", |it| &it.name), onchange)}
            </div>
            <p class="help">
                if let Some(fault) = chosen {
                    {"In "}<code>{&fault.pass}</code>{": "}{&fault.description}{" "}
                    <button class="link" onclick={open_example(page, fault)}>{"Open a shader that shows it"}</button>
                } else {
                    {"Make one pass go wrong, to see how a miscompile is found."}
                }
            </p>
        </div>
    }
}

fn open_example(page: &Page, fault: &Fault) -> Callback<MouseEvent> {
    let stage = Some(fault.example.stage);
    let program = Program {
        sources: vec![fault.example.clone()],
        target: page.session.state.program.target.clone(),
        options: Options { fault: Some(fault.name.clone()), ..Options::default() },
    };
    let (title, mode) = (fault.name.clone(), Mode::Debug);
    let state = State { title, program, stage, mode, ..State::default() };
    page.app.callback(move |_| Message::open(Ok(state.clone())))
}

/// Says in every mode that the code being shown is wrong on purpose.
pub fn fault_banner(page: &Page) -> Html {
    let Some(fault) = chosen_fault(page.session) else { return Html::default() };
    let sound = Options { fault: None, ..page.session.state.program.options.clone() };
    html! {
        <aside class="planted" aria-label="A fault is switched on">
            <span class="warn">{Icon::Warning.draw()}</span>
            <p>
                <b>{"Fault on purpose: "}</b><code>{&fault.name}</code>
                {". The compiler has been told to make a mistake."}
            </p>
            <button class="link" onclick={page.does(PageAction::SetOptions(sound))}>{"Switch it off"}</button>
        </aside>
    }
}

/// The background check's mismatch, among the problems. In this mode the Check pane has the details.
pub fn mismatch_problem(page: &Page, how: &str) -> Html {
    let session = page.session;
    let is_imported = session.results.outcome.as_ref().is_some_and(|outcome| outcome.log.is_some());
    let whose = match chosen_fault(session) {
        Some(_) => "A fault is switched on, on purpose.",
        None if is_imported => "The log's words do not compute what its NIR does.",
        None => "This is a fault in Slotscope. A link to this page reproduces it.",
    };
    let is_here = session.mode() == Mode::Debug;
    html! {
        <div class="problem">
            <span class="bad" role="img" aria-label="mismatch">{Icon::Error.draw()}</span>
            <div>
                <p>{if is_here { how.lines().next().unwrap_or_default() } else { how }}</p>
                <p class="help">
                    {whose}{" "}
                    if !is_here {
                        <button class="link" onclick={page.does(PageAction::SetMode(Mode::Debug))}>
                            {"Find the word at fault"}
                        </button>
                    }
                </p>
            </div>
        </div>
    }
}
