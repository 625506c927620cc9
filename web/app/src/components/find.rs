//! Searches the rows of a row source, whether or not they are drawn.

use std::rc::Rc;

use web_sys::{HtmlElement, HtmlInputElement};
use yew::prelude::*;

use super::icons::Icon;
use super::viewport::Viewport;
use crate::editor::mark_matches;
use crate::results::Shared;
use crate::rows::RowSource;

pub struct Search {
    /// The bar, or nothing while it is closed.
    pub bar: Html,
    pub open: Callback<()>,
    /// In ascending order.
    rows: Rc<Vec<usize>>,
    current: Option<usize>,
}

impl Search {
    pub fn class(&self, row: usize) -> Option<&'static str> {
        self.rows.binary_search(&row).ok()?;
        Some(if self.current == Some(row) { "match current" } else { "match" })
    }
}

#[hook]
pub fn use_search(row_source: &Shared<dyn RowSource>, viewport: &Viewport) -> Search {
    let (text, field) = (use_state_eq(|| None::<String>), use_node_ref());
    // The current match is the first from this row on, so that it stays while the text grows.
    let (from, openings) = (use_state_eq(|| 0), use_state(|| 0u32));
    let wanted = text.as_deref().unwrap_or_default().to_lowercase();
    let rows = use_memo((row_source.clone(), wanted.clone()), |(row_source, wanted)| {
        let rows = 0..if wanted.is_empty() { 0 } else { row_source.row_count() };
        Vec::from_iter(rows.filter(|&row| row_source.text(row).to_lowercase().contains(wanted)))
    });
    let position = rows.partition_point(|&row| row < *from).checked_rem(rows.len());
    let current = position.map(|position| rows[position]);

    let shown = viewport.clone();
    use_effect_with(current, move |current| current.iter().for_each(|&row| shown.reveal(row)));
    use_effect_with((*openings, field.clone()), |(_, field)| {
        if let Some(field) = field.cast::<HtmlInputElement>() {
            let _ = field.focus();
            field.select();
        }
    });
    let (scroller, has_searched) = (viewport.node.clone(), *openings > 0);
    use_effect(move || {
        if has_searched && let Some(scroller) = scroller.cast() {
            mark_matches(&scroller, &wanted);
        }
    });

    let open = {
        let (text, from, viewport) = (text.clone(), from.clone(), viewport.clone());
        Callback::from(move |()| {
            text.set(Some(text.as_deref().unwrap_or_default().to_owned()));
            from.set(viewport.rows_in_sight().start);
            openings.set(*openings + 1);
        })
    };
    let (set_text, scroller) = (text.setter(), viewport.node.clone());
    let set_text = Callback::from(move |text: Option<String>| {
        if text.is_none()
            && let Some(scroller) = scroller.cast::<HtmlElement>()
        {
            let _ = scroller.focus();
        }
        set_text.set(text);
    });
    let found = rows.clone();
    let step = Callback::from(move |is_back: bool| {
        let Some(position) = position else { return };
        from.set(found[(position + if is_back { found.len() - 1 } else { 1 }) % found.len()]);
    });
    let tally = position.map_or("none".into(), |it| format!("{} of {}", it + 1, rows.len()));
    let bar = text.iter().map(|text| bar(text, &tally, &field, &set_text, &step)).collect();
    Search { bar, open, rows, current }
}

fn bar(
    text: &str,
    tally: &str,
    field: &NodeRef,
    set_text: &Callback<Option<String>>,
    step: &Callback<bool>,
) -> Html {
    let oninput = set_text.reform(|event: InputEvent| {
        Some(event.target_unchecked_into::<HtmlInputElement>().value())
    });
    let (close, go) = (set_text.clone(), step.clone());
    let onkeydown = move |event: KeyboardEvent| {
        match event.key().as_str() {
            "Enter" => go.emit(event.shift_key()),
            "Escape" => close.emit(None),
            _ => return,
        }
        event.prevent_default();
    };
    html! {
        <div class="find">
            <input ref={field} aria-label="Find in rows" placeholder="Find" value={text.to_owned()} {oninput} {onkeydown} />
            <span aria-live="polite">{if text.is_empty() { "" } else { tally }}</span>
            {Icon::Left.button("Previous match (Shift+Enter)", step.reform(|_| true))}
            {Icon::Right.button("Next match (Enter)", step.reform(|_| false))}
            {Icon::Close.button("End the search (Esc)", set_text.reform(|_| None))}
        </div>
    }
}
