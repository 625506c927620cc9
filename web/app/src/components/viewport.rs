//! Which rows of a long list are on screen.

use std::ops::Range;

use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{Element, ResizeObserver};
use yew::prelude::*;

/// Rows are drawn, and scrolling is noticed, in steps of this many pixels.
const STEP: i32 = 80;

#[derive(Clone, Copy, Default, PartialEq)]
struct Extent {
    top: i32,
    height: i32,
    width: i32,
}

/// `node` and `onscroll` belong on the element that scrolls.
#[derive(Clone)]
pub struct Viewport {
    pub node: NodeRef,
    pub onscroll: Callback<Event>,
    extent: Extent,
    row_height: f64,
}

#[hook]
pub fn use_viewport(row_height: f64) -> Viewport {
    let (node, extent) = (use_node_ref(), use_state_eq(Extent::default));
    let measure = {
        let (node, set_extent) = (node.clone(), extent.setter());
        move || {
            if let Some(element) = node.cast::<Element>() {
                let (height, width) = (element.client_height(), element.client_width());
                set_extent.set(Extent { top: element.scroll_top() / STEP * STEP, height, width });
            }
        }
    };
    let on_resize = measure.clone();
    use_effect_with(node.clone(), move |node| {
        on_resize();
        let callback = Closure::<dyn Fn()>::new(on_resize);
        let observer = ResizeObserver::new(callback.as_ref().unchecked_ref()).ok();
        if let (Some(observer), Some(element)) = (&observer, node.cast()) {
            observer.observe(&element);
        }
        move || {
            observer.iter().for_each(ResizeObserver::disconnect);
            drop(callback);
        }
    });
    Viewport { node, onscroll: Callback::from(move |_| measure()), extent: *extent, row_height }
}

impl Viewport {
    pub fn width(&self) -> f64 {
        f64::from(self.extent.width)
    }

    pub fn height(&self) -> f64 {
        f64::from(self.extent.height)
    }

    /// The rows to draw, out of `count`.
    pub fn rows(&self, count: usize) -> Range<usize> {
        let row_at = |y: i32| ((f64::from(y) / self.row_height) as usize).min(count);
        row_at(self.extent.top - STEP)..row_at(self.extent.top + self.extent.height + 2 * STEP)
    }

    /// Gives the drawn rows their place in a box as high as all of them.
    pub fn place(&self, count: usize, row: impl Fn(usize) -> Html) -> Html {
        self.place_marked(count, row, |_| None)
    }

    /// Like `place`, but with a class for some rows.
    pub fn place_marked(
        &self,
        count: usize,
        row: impl Fn(usize) -> Html,
        class: impl Fn(usize) -> Option<&'static str>,
    ) -> Html {
        let (rows, height) = (self.rows(count), self.row_height);
        let style = format!(
            "--row:{height}px;height:{}px;padding-top:{}px",
            count as f64 * height,
            rows.start as f64 * height
        );
        html! {
            <div class="rows" ~style={style}>
                {for rows.map(|index| html! { <div key={index} class={class(index)} data-row={index.to_string()}>{row(index)}</div> })}
            </div>
        }
    }

    /// The rows that are wholly in sight, below any header.
    pub fn rows_in_sight(&self) -> Range<usize> {
        let Some(element) = self.node.cast::<Element>() else { return 0..0 };
        let header = element.query_selector(".heading").ok().flatten();
        let height = element.client_height() - header.map_or(0, |header| header.client_height());
        let rows = |pixels: i32| f64::from(pixels) / self.row_height;
        rows(element.scroll_top()).ceil() as usize..rows(element.scroll_top() + height) as usize
    }

    /// Scrolls just far enough for a row next to those in sight, and otherwise to a third down.
    pub fn reveal(&self, row: usize) {
        let in_sight = self.rows_in_sight();
        let first = match row {
            _ if in_sight.contains(&row) => return,
            _ if row + 1 == in_sight.start => row,
            _ if row == in_sight.end => (row + 1).saturating_sub(in_sight.len().max(1)),
            _ => row.saturating_sub(in_sight.len() / 3),
        };
        self.scroll_to(first);
    }

    pub fn scroll_to(&self, first: usize) {
        if let Some(element) = self.node.cast::<Element>() {
            element.set_scroll_top((first as f64 * self.row_height) as i32);
        }
    }
}
