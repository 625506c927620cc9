//! Draws the page from the session.

mod draft_name;
mod embed;
mod find;
mod header;
pub mod icons;
mod input_kind;
mod intro;
pub mod keys;
mod library;
mod log;
mod machine;
mod menu;
pub mod notes;
pub mod options;
pub mod output;
mod pane_menu;
mod passes;
pub mod scroller;
pub mod share;
mod source;
mod theme;
mod tooltip;
pub mod value_field;
pub mod viewport;
mod workspace;

use icons::Icon;
use protocol::message::Verdict;
pub use workspace::Contents;
use yew::html::Scope;
use yew::prelude::*;

use crate::action::Action;
use crate::app::App;
use crate::editor::Editor;
use crate::files::Example;
use crate::results::Shared;
use crate::session::Session;
use crate::store::Store;

/// All that there is to draw.
pub struct Page<'a> {
    pub session: &'a Session,
    pub verdict: Option<Verdict>,
    pub editor: &'a Shared<Editor>,
    pub examples: &'a [Example],
    pub store: &'a Store,
    pub act: Callback<Action>,
    pub app: &'a Scope<App>,
    pub main: &'a NodeRef,
}

impl Page<'_> {
    /// A handler for any event, that does `action`.
    pub fn does<E: 'static>(&self, action: Action) -> Callback<E> {
        self.act.reform(move |_| action.clone())
    }

    pub fn icon_button(&self, icon: Icon, label: &str, action: Action) -> Html {
        icon.button(label, self.does(action))
    }

    /// One of a row of buttons of which one is chosen.
    pub fn tab(&self, label: Html, is_chosen: bool, action: Action) -> Html {
        html! {
            <button class="tab" aria-pressed={is_chosen.to_string()} onclick={self.does(action)}>
                {label}
            </button>
        }
    }
}

pub fn page(page: &Page) -> Html {
    let notices = &page.session.notices;
    html! {
        <>
            {header::header(page)}
            {intro::intro(page)}
            {crate::debug::fault_banner(page)}
            <main ref={page.main}>{workspace::workspace(page)}</main>
            {page.session.tool().overlays(page)}
            {embed::footer(page)}
            <div class="notices" role="alert">
                if !notices.is_empty() {
                    <div class="notice">
                        {Icon::Warning.draw()}
                        <div>{for notices.iter().map(|notice| html! { <p>{notice}</p> })}</div>
                        {page.icon_button(Icon::Close, "Dismiss", Action::DismissNotices)}
                    </div>
                }
            </div>
            <tooltip::Tooltip />
        </>
    }
}

/// What a pane says when it has nothing to show.
pub fn placeholder(text: &str) -> Html {
    html! { <p class="placeholder">{text.to_owned()}</p> }
}

/// A sentence with a warning sign before it.
pub fn warning(text: &str) -> Html {
    html! { <p class="finding"><span class="warn">{Icon::Warning.draw()}</span><span>{text.to_owned()}</span></p> }
}

/// The nearest element around an event's target that matches `selector`.
pub fn closest(event: &Event, selector: &str) -> Option<web_sys::Element> {
    event.target_dyn_into::<web_sys::Element>()?.closest(selector).ok()?
}

/// The number in the nearest such attribute around an event's target.
pub fn closest_number(event: &Event, attribute: &str) -> Option<u32> {
    closest(event, &format!("[{attribute}]"))?.get_attribute(attribute)?.parse().ok()
}
