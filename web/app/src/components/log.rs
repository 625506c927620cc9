//! The bar above a driver's log: whose code is shown, and which of the log's shaders.

use protocol::log::LogInfo;
use protocol::message::Verdict;
use protocol::{Options, Program};
use view::Choice;
use web_sys::HtmlSelectElement;
use yew::prelude::*;

use super::{Page, options};
use crate::action::Action;
use crate::compare;

pub fn bar(page: &Page) -> Html {
    let session = page.session;
    if session.is_glsl() && (session.has_compiler || session.state.program.current_run().is_some())
    {
        return compiler_bar(page);
    }
    let Some(log) = page.session.log() else { return Html::default() };
    let program = &page.session.state.program;
    let input_kind = |kind: Option<&str>| Options {
        input_kind: kind.map(str::to_owned),
        ..program.options.clone()
    };
    let (label, offer) = match page.session.imported() {
        Some(imported) => {
            let ours = Program {
                sources: Vec::new(),
                includes: Vec::new(),
                options: Options { patches: Vec::new(), ..input_kind(Some(Options::NIR_INPUT)) },
                ..program.clone()
            };
            let compare = compare::Action::Against { baseline: ours, label: String::new() };
            let offer = ("Compare with Slotscope", Action::Compare(compare));
            (imported.label.as_str(), imported.has_nir.then_some(offer))
        }
        None if log.target != program.target => (
            "Slotscope’s code",
            Some(("Show the log’s own", Action::SetTarget(log.target.clone()))),
        ),
        None if program.options.input_kind.is_some() => {
            ("Slotscope’s code", Some(("Show the log’s own", Action::SetOptions(input_kind(None)))))
        }
        None => return Html::default(),
    };
    html! {
        <div class="log-bar" role="group" aria-label="Log">
            <strong>{label}</strong>
            {picker(page, log)}
            if let Some((text, action)) = offer {
                <button class="link" onclick={page.does(action)}>{text}</button>
            }
        </div>
    }
}

/// Chooses between Slotscope's code and that of the user's own compiler.
fn compiler_bar(page: &Page) -> Html {
    let program = &page.session.state.program;
    let is_external = program.options.external;
    let theirs = if page.session.has_compiler { "Your compiler" } else { "Another compiler" };
    let theirs = page.session.imported().map_or(theirs, |it| &it.label);
    let other = Program { sources: Vec::new(), ..program.as_own() };
    let compare =
        Action::Compare(compare::Action::Against { baseline: other, label: String::new() });
    html! {
        <div class="log-bar" role="group" aria-label="Compiler">
            if is_external {
                <strong>{theirs}</strong>
                <button class="link" onclick={page.does(compare)}>{"Compare with Slotscope"}</button>
                <button class="link" onclick={page.does(Action::UseCompiler(false))}>{"Show Slotscope’s"}</button>
            } else {
                <strong>{"Slotscope’s code"}</strong>
                <button class="link" onclick={page.does(Action::UseCompiler(true))}>
                    {if page.session.has_compiler { "Show your compiler’s" } else { "Show the logged code" }}
                </button>
            }
        </div>
    }
}

fn picker(page: &Page, log: &LogInfo) -> Html {
    if let [] | [_] = log.shaders[..] {
        return html! { <span>{for page.session.imported().map(|it| it.title.clone())}</span> };
    }
    let verdicts = page.session.shader_verdicts().filter(|_| !log.imported.is_empty());
    let chosen = page
        .session
        .state
        .program
        .options
        .log_shader
        .map(|number| number.to_string())
        .unwrap_or_default();
    let latest = Choice { name: String::new(), label: "Last of each stage".into() };
    let shaders = log.shaders.iter().map(|shader| {
        let whose = if shader.is_applications { "" } else { " (the driver’s)" };
        let (mark, word) = match verdicts.and_then(|it| it.get(&shader.number)) {
            Some(Verdict::Agrees(_)) => ("✓ ", ": checked"),
            Some(Verdict::Differs(_)) => ("✗ ", ": mismatch"),
            Some(Verdict::Inconclusive(_)) => ("? ", ": unchecked"),
            None => ("", ""),
        };
        Choice {
            name: shader.number.to_string(),
            label: format!("{mark}{}{whose}{word}", shader.title),
        }
    });
    let choices: Vec<_> = [latest].into_iter().chain(shaders).collect();
    let onchange = page.act.reform(move |event: Event| {
        let number = event.target_unchecked_into::<HtmlSelectElement>().value();
        Action::PickShader(number.parse().ok())
    });
    options::select("Shader of the log", &choices, &chosen, onchange)
}

/// Says whose code is shown, unless it was compiled here.
pub fn author(page: &Page) -> Html {
    let session = page.session;
    if session.is_patched(session.stage()) {
        let label = session.imported().map_or("Slotscope’s code", |it| &it.label);
        let help = "The Patch pane of the Debug mode holds the edited assembly.";
        return html! { <span class="author" data-help={help}>{format!("{label}, with a patch")}</span> };
    }
    let Some(imported) = session.imported() else { return Html::default() };
    let help = format!("{}, as the text has it. Slotscope did not compile it.", imported.title);
    html! { <span class="author" data-help={help}>{&imported.label}</span> }
}
