//! The bar above a driver's log: whose code is shown, and which of the log's shaders.

use protocol::log::LogInfo;
use protocol::{Options, Program};
use view::Choice;
use web_sys::HtmlSelectElement;
use yew::prelude::*;

use super::{Page, options};
use crate::action::Action;
use crate::compare;

/// The kind of text as which a log's NIR is compiled afresh.
const NIR: &str = "nir";

pub fn bar(page: &Page) -> Html {
    let Some(log) = page.session.log() else { return Html::default() };
    let program = &page.session.state.program;
    let input_kind = |kind: Option<&str>| Options {
        input_kind: kind.map(str::to_owned),
        ..program.options.clone()
    };
    let (label, offer) = match page.session.imported() {
        Some(imported) => {
            let ours =
                Program { sources: Vec::new(), options: input_kind(Some(NIR)), ..program.clone() };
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

fn picker(page: &Page, log: &LogInfo) -> Html {
    if let [] | [_] = log.shaders[..] {
        return html! { <span>{for page.session.imported().map(|it| it.title.clone())}</span> };
    }
    let present = page.session.state.program.options.clone();
    let chosen = present.log_shader.map(|number| number.to_string()).unwrap_or_default();
    let latest = Choice { name: String::new(), label: "Last of each stage".into() };
    let shaders = log.shaders.iter().map(|shader| {
        let whose = if shader.is_applications { "" } else { " (the driver’s)" };
        Choice { name: shader.number.to_string(), label: format!("{}{whose}", shader.title) }
    });
    let choices: Vec<_> = [latest].into_iter().chain(shaders).collect();
    let onchange = page.act.reform(move |event: Event| {
        let number = event.target_unchecked_into::<HtmlSelectElement>().value();
        Action::SetOptions(Options { log_shader: number.parse().ok(), ..present.clone() })
    });
    options::select("Shader of the log", &choices, &chosen, onchange)
}

/// Says whose code is shown, unless it was compiled here.
pub fn author(page: &Page) -> Html {
    let Some(imported) = page.session.imported() else { return Html::default() };
    let help = format!("{}, as the text has it. Slotscope did not compile it.", imported.title);
    html! { <span class="author" data-help={help}>{&imported.label}</span> }
}
