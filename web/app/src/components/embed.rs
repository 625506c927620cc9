//! The page as a frame in someone else's.

use protocol::State;
use yew::prelude::*;

use super::Page;
use crate::address;

/// The HTML that embeds `state`.
pub fn markup(state: &State) -> String {
    let address = address::embedded_address_of(state).replace('&', "&amp;");
    format!(r#"<iframe title="Slotscope" width="100%" height="560" src="{address}"></iframe>"#)
}

/// It stands in for the header, which the style sheet then hides.
pub fn footer(page: &Page) -> Html {
    let state = &page.session.state;
    html! {
        if address::is_embedded() {
            <footer class="embedded">
                <h1><img src="icon.svg" alt="" />{"Slotscope"}</h1>
                <span>{&state.title}</span>
                <span>{page.session.target().map(|target| target.choice.label.clone())}</span>
                <a class="link" target="_blank" rel="noopener" href={address::shared_address_of(state)}>
                    {"Open in a new tab"}
                </a>
            </footer>
        }
    }
}
