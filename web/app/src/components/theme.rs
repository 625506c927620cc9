//! Light or dark: as the system says, unless the user has said otherwise.

use yew::prelude::*;

use super::icons::Icon;
use crate::store::browser_storage;
use crate::window;

const KEY: &str = "slotscope.v1.theme";

#[component]
pub fn ThemeButton() -> Html {
    let overrule = use_state(|| browser_storage()?.get_item(KEY).ok()?);
    use_effect_with((*overrule).clone(), |theme| {
        if let Some(root) = window().document().and_then(|document| document.document_element()) {
            root.set_class_name(theme.as_deref().unwrap_or_default());
        }
    });
    let onclick = move |_| {
        let query = window().match_media("(prefers-color-scheme: dark)").ok().flatten();
        let opposite = if query.is_some_and(|query| query.matches()) { "light" } else { "dark" };
        let theme = (overrule.as_deref() != Some(opposite)).then(|| opposite.to_owned());
        // Without storage, the choice lasts until the page is closed.
        let _ = browser_storage().map(|storage| match &theme {
            Some(theme) => storage.set_item(KEY, theme),
            None => storage.remove_item(KEY),
        });
        overrule.set(theme);
    };
    let label = "Switch between light and dark";
    html! {
        <button class="icon theme" aria-label={label} data-help={label} {onclick}>{Icon::Theme.draw()}</button>
    }
}
