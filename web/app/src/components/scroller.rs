//! Shows a row source, and turns pointing, clicks and keys on it into selections.

use protocol::message::Pointer;
use view::OriginId;
use web_sys::Element;
use yew::prelude::*;

use super::closest_number;
use super::find::use_search;
use super::pane_menu::{RowsHandle, use_pane_menu};
use super::viewport::use_viewport;
use crate::action::Action;
use crate::results::Shared;
use crate::rows::values::{self, Column, Wanted};
use crate::rows::{Frame, Marks, RowSource};

#[derive(PartialEq, Properties)]
pub struct ScrollerProps {
    pub label: AttrValue,
    pub row_source: Shared<dyn RowSource>,
    pub marks: Marks,
    /// Whether the rows are from an earlier compilation, so that their origins mean nothing now.
    pub stale: bool,
    /// In a diff, the left and right keys go to the page, which steps through the passes with them.
    pub is_diff: bool,
    pub act: Callback<Action>,
    #[prop_or_default]
    pub run_values: Option<Wanted>,
}

/// A row, and one of its origins by position.
type Cursor = (usize, usize);

#[component]
pub fn Scroller(props: &ScrollerProps) -> Html {
    let ScrollerProps { row_source, stale, .. } = props;
    let marks = if *stale { &Marks::default() } else { &props.marks };
    let viewport = use_viewport(row_source.row_height());
    let last_row = use_mut_ref(|| 0);
    let must_pan = use_mut_ref(|| false);
    let search = use_search(row_source, &viewport);
    use_pane_menu(RowsHandle { row_source: row_source.clone(), find: search.open.clone() });

    {
        let (viewport, row_source) = (viewport.clone(), row_source.clone());
        use_effect_with((), move |()| {
            viewport.scroll_to(row_source.first_of_interest());
            if let Some(element) = viewport.node.cast::<Element>() {
                element.set_scroll_left(
                    row_source.middle_of_interest() as i32 - element.client_width() / 2,
                );
            }
        });
    }
    {
        let (viewport, row_source, must_pan) =
            (viewport.clone(), row_source.clone(), must_pan.clone());
        use_effect_with(marks.selected.clone(), move |selected| {
            let Some(selected) = selected else { return };
            let shows =
                |&row: &usize| row < row_source.row_count() && row_source.shows(row, selected);
            if let Some(row) = viewport.rows_in_sight().chain(0..row_source.row_count()).find(shows)
            {
                viewport.reveal(row);
                must_pan.replace(true);
            }
        });
    }
    {
        // The row may take a second drawing to appear, and only then can it be measured.
        let node = viewport.node.clone();
        use_effect(move || {
            let scroller = node.cast::<Element>().filter(|_| *must_pan.borrow());
            if scroller.is_some_and(|scroller| pan_to_selection(&scroller).is_some()) {
                must_pan.replace(false);
            }
        });
    }

    let stale = *stale;
    let act = props.act.filter_reform(move |action: Option<Action>| action.filter(|_| !stale));
    let handler = |action: fn(&Event) -> Option<Action>| {
        let act = act.clone();
        move |event: &Event| {
            act.emit(action(event));
        }
    };
    let point = handler(|event| {
        Some(Action::Point(closest_number(event, "data-origin").map(Pointer::Origin)))
    });
    let leave = handler(|_| Some(Action::Point(None)));
    let select = handler(|event| match closest_number(event, "data-pass") {
        Some(pass) => Some(Action::ChoosePass(Some(pass as usize))),
        None => Some(Action::Select(Pointer::Origin(closest_number(event, "data-origin")?))),
    });
    let onclick = {
        let last_row = last_row.clone();
        move |event: MouseEvent| {
            last_row.replace_with(|row| {
                closest_number(&event, "data-row").map_or(*row, |it| it as usize)
            });
            select(&event);
        }
    };
    let onkeydown = {
        let (row_source, marks, viewport) = (row_source.clone(), marks.clone(), viewport.clone());
        let (is_diff, find) = (props.is_diff, search.open.clone());
        move |event: KeyboardEvent| {
            let key = event.key();
            if key == "/" || key == "f" && (event.ctrl_key() || event.meta_key()) {
                event.prevent_default();
                return find.emit(());
            }
            let is_ours =
                matches!(&*key, "ArrowUp" | "ArrowDown") || !is_diff && key.starts_with("Arrow");
            if !is_ours || stale || event.alt_key() {
                return;
            }
            event.prevent_default();
            let from = cursor(&*row_source, &marks, *last_row.borrow());
            if let Some((row, origin)) =
                step(&*row_source, from, &key, viewport.rows_in_sight().start)
            {
                last_row.replace(row);
                viewport.reveal(row);
                act.emit(Some(Action::Select(Pointer::Origin(origin))));
            }
        }
    };

    let longest =
        use_memo((row_source.clone(), props.run_values.clone()), |(row_source, wanted)| {
            values::longest(&**row_source, wanted.as_ref())
        });
    let column =
        Column::new(props.run_values.as_ref().filter(|_| !stale), *longest, viewport.width());
    let frame = Frame {
        rows: viewport.rows(row_source.row_count()),
        width: viewport.width() - column.width_in_sight,
        marks,
    };
    html! {
        <><div
            class={classes!("scroller", stale.then_some("stale"))}
            ref={&viewport.node}
            tabindex="0"
            role="group"
            aria-label={&props.label}
            onscroll={&viewport.onscroll}
            onpointerover={move |event: PointerEvent| point(&event)}
            onpointerleave={move |event: PointerEvent| leave(&event)}
            {onclick}
            {onkeydown}
        >
            // A pixel short, as the room is rounded and a scroll bar for a fraction is no use.
            <div class="sheet" ~style={format!("min-width:{:.0}px", row_source.width(frame.width) + column.width - 1.0)}>
                <div class="heading">{column.above(row_source.header(&frame))}</div>
                <div class="canvas">
                    {viewport.place_marked(row_source.row_count(), |row| column.beside(&**row_source, row, row_source.row(row, &frame)), |row| search.class(row))}
                    {row_source.overlay(&frame)}
                </div>
            </div>
        </div>{search.bar}</>
    }
}

/// Scrolls sideways unless something selected is in sight. `None` if nothing selected is drawn.
fn pan_to_selection(scroller: &Element) -> Option<()> {
    let first = scroller.query_selector(".selected:not(path)").ok()??;
    let (window, wanted) = (scroller.get_bounding_client_rect(), first.get_bounding_client_rect());
    if wanted.right() < window.left() + 40.0 || wanted.left() > window.right() - 40.0 {
        let shift = wanted.left() - window.left() - window.width() / 3.0;
        scroller.set_scroll_left(scroller.scroll_left() + shift as i32);
    }
    Some(())
}

/// Where the selection is in these rows, looking in `last_row` first.
fn cursor(row_source: &dyn RowSource, marks: &Marks, last_row: usize) -> Option<Cursor> {
    let selected = marks.selected.as_ref()?;
    let exact = selected.selection.as_ref()?.origin;
    let rows = std::iter::once(last_row).filter(|&row| row < row_source.row_count());
    rows.chain(0..row_source.row_count()).find_map(|row| {
        let origins = row_source.origins(row);
        let position = origins.iter().position(|&origin| Some(origin) == exact);
        Some((row, position.or_else(|| origins.iter().position(|&it| selected.contains(it)))?))
    })
}

/// The row and origin that an arrow key leads to. With no cursor, the first from row `top` on.
fn step(
    row_source: &dyn RowSource,
    from: Option<Cursor>,
    key: &str,
    top: usize,
) -> Option<(usize, OriginId)> {
    let nearest = |position: usize| {
        move |row: usize| {
            let origins = row_source.origins(row);
            Some((row, *origins.get(position).or(origins.last())?))
        }
    };
    let Some((row, position)) = from else {
        return (top..row_source.row_count()).find_map(nearest(0));
    };
    match key {
        "ArrowUp" => (0..row).rev().find_map(nearest(position)),
        "ArrowDown" => (row + 1..row_source.row_count()).find_map(nearest(position)),
        "ArrowLeft" => nearest(position.saturating_sub(1))(row),
        _ => nearest(position + 1)(row),
    }
}
