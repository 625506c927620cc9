//! The assembly of the stage on show, open to editing.

use protocol::Patch;
use web_sys::HtmlTextAreaElement;
use yew::prelude::*;

use crate::action::Action;
use crate::components::{Contents, Page, placeholder};

pub fn draw(page: &Page) -> Contents {
    let (session, stage) = (page.session, page.session.stage());
    let patch = session.patch(stage);
    let unpatched = session.debug.unpatched.clone().filter(|it| it.stage == stage);
    let Some(shown) = patch.cloned().or(unpatched.clone()) else {
        return Contents {
            body: placeholder("There are no machine words to edit."),
            ..Contents::default()
        };
    };
    let is_applied = unpatched.as_ref().is_none_or(|it| it.base == shown.base);
    let error = session.results.errors().next();
    let status = match (patch, error) {
        (None, _) => {
            "Edit the assembly. It is checked against the chip’s rules, run and judged again."
                .to_owned()
        }
        _ if !is_applied => "This patch was made for other code, so it is not applied.".to_owned(),
        (_, Some(error)) => format!(
            "{}. {}",
            view::capitalised(&error.message),
            error.help.as_deref().unwrap_or_default()
        ),
        _ => "The panes and the verdict are about the patched code. A link holds the patch."
            .to_owned(),
    };
    let value = shown.text.clone();
    let oninput = page.act.reform(move |event: InputEvent| {
        let edited = Patch {
            text: event.target_unchecked_into::<HtmlTextAreaElement>().value(),
            ..shown.clone()
        };
        Action::SetPatch(stage, Some(edited).filter(|it| Some(it) != unpatched.as_ref()))
    });
    let body = html! {
        <div class="patch">
            <textarea aria-label="Assembly" spellcheck="false" autocapitalize="off" wrap="off" {value} {oninput} />
            <div class="actions">
                <p class={classes!("help", patch.and(error).map(|_| "wrong"))} role="status">{status}</p>
                <button class="control" disabled={patch.is_none()} onclick={page.does(Action::SetPatch(stage, None))}>{"Discard patch"}</button>
            </div>
        </div>
    };
    Contents { body, ..Contents::default() }
}
