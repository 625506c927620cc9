//! Shows a figure in a pane, keeps its focus in sight, and turns pointing on it into actions.

use protocol::learn::Subject;
use protocol::message::Pointer;
use web_sys::Element;
use yew::prelude::*;

use super::shape::Shape;
use super::{Figure, SAMPLE};
use crate::action::Action as PageAction;
use crate::components::closest_number;
use crate::components::viewport::use_viewport;
use crate::learn::Action;
use crate::results::Shared;

/// How far a figure shrinks before it scrolls, and how far a small one grows.
const SCALES: (f32, f32) = (0.78, 1.2);
/// Presenting enlarges the whole pane, so a figure can shrink further, and an audience cannot scroll.
const LEAST_PRESENTED_SCALE: f32 = 0.5;
/// The most that a heading hides of the rows below it.
const HEADING_HEIGHT: f64 = 30.0;

#[derive(PartialEq, Properties)]
pub struct FigureViewerProps {
    pub figure: Shared<dyn Figure>,
    #[prop_or_default]
    pub class: Classes,
    /// It is left from an earlier compilation, and takes no clicks.
    pub is_stale: bool,
    pub is_presenting: bool,
    pub act: Callback<PageAction>,
}

#[component]
pub fn FigureViewer(
    FigureViewerProps { figure, class, is_stale, is_presenting, act }: &FigureViewerProps,
) -> Html {
    // With rows a pixel high, the rows on screen are the heights on screen.
    let viewport = use_viewport(1.0);
    let (width, (least, most)) = (viewport.width() as f32 - 1.0, SCALES);
    let least = if *is_presenting { LEAST_PRESENTED_SCALE } else { least };
    let (natural, heading) = (figure.size(width), figure.heading(width));
    let whole =
        (viewport.height() as f32 - 3.0) / (natural.height + heading.map_or(0.0, |it| it.1));
    // A presented figure shrinks to show all its rows, unless it would have to scroll anyway.
    let tallest = if *is_presenting && whole >= least { whole.min(1.0) } else { 1.0 };
    let scale = (width / natural.width).clamp(least, tallest);
    let room = width / scale;
    let (size, focus, heading) = (figure.size(room), figure.focus(room), figure.heading(room));
    let node = viewport.node.clone();
    use_effect_with((focus.map(|area| (area.x, area.y)), room), move |_| {
        node.cast().and_then(|viewer| reveal_focus(&viewer));
    });

    let (style, window) = if heading.is_some() {
        let pixels = viewport.rows((size.height * scale).ceil() as usize);
        let window = pixels.start as f32 / scale..pixels.end as f32 / scale;
        (format!("width:{}px", size.width * scale), window)
    } else {
        let limits = [("min", least), ("max", most)].map(|(end, scale)| {
            format!("{end}-width:{}px;{end}-height:{}px;", size.width * scale, size.height * scale)
        });
        (limits.concat(), 0.0..size.height)
    };
    let mut shapes = figure.shapes(room, window);
    shapes.extend(focus.map(|area| Shape::rectangle("focus", area, 0.0)));
    let svg = |shape: Shape, height: f32| {
        let view = format!("0 0 {:.1} {height:.1}", size.width);
        html! { <svg class="drawing" viewBox={view} ~style={style.clone()} aria-hidden="true">{shape.html()}</svg> }
    };

    let on = |action: fn(&PointerEvent) -> Option<PageAction>| {
        let (act, is_stale) = (act.clone(), *is_stale);
        move |event: PointerEvent| {
            action(&event).filter(|_| !is_stale).into_iter().for_each(|action| act.emit(action));
        }
    };
    let legend = figure.legend();
    html! {
        <>
            <div
                class={classes!("figure-viewer", class.clone(), heading.is_none().then_some("fitted"), is_stale.then_some("stale"))}
                ref={&viewport.node}
                tabindex="0"
                role="group"
                aria-label={figure.title()}
                onscroll={&viewport.onscroll}
                onpointerover={on(|event| Some(PageAction::Point(closest_number(event, "data-origin").map(Pointer::Origin))))}
                onpointerleave={on(|_| Some(PageAction::Point(None)))}
                onpointerdown={on(|event| press(event).map(PageAction::Learn))}
                onpointerup={on(|event| release(event).map(PageAction::Learn))}
            >
                if let Some((shape, height)) = heading {
                    <div class="heading">{svg(shape, height)}</div>
                }
                {svg(Shape::group("", shapes), size.height)}
            </div>
            if !legend.is_empty() {
                <div class="legend">{for legend.into_iter().map(|(sample, name)| key(sample, name))}</div>
            }
        </>
    }
}

fn key(sample: Shape, name: &'static str) -> Html {
    let view = format!("0 0 {} {}", SAMPLE.width + 2.0, SAMPLE.height + 2.0);
    html! { <span><svg class="drawing" viewBox={view} aria-hidden="true">{sample.html()}</svg>{name}</span> }
}

/// An operation is picked up on the way down, so that a drag and two clicks are the same move.
fn press(event: &PointerEvent) -> Option<Action> {
    let operation = closest_number(event, "data-operation").map(Subject::Operation);
    let action = operation.map(|subject| Action::Select(Some(subject)));
    if event.button() == 0 {
        action.or(closest_number(event, "data-step").map(Action::GoToStep))
    } else {
        None
    }
}

fn release(event: &PointerEvent) -> Option<Action> {
    let (word, column) =
        (closest_number(event, "data-word")?, closest_number(event, "data-column")?);
    (event.button() == 0).then_some(Action::Release(word, column))
}

/// Scrolls only the viewer, as `scrollIntoView` would also scroll a page that embeds this one.
fn reveal_focus(viewer: &Element) -> Option<()> {
    let wanted = viewer.query_selector(".focus").ok()??.get_bounding_client_rect();
    let window = viewer.get_bounding_client_rect();
    let zoom = window.height() / f64::from(viewer.client_height().max(1));
    let shift = |(start, end): (f64, f64), (low, high): (f64, f64)| {
        let is_in_sight = start >= low && end <= high;
        let centred = (start + end - low - high) / 2.0;
        if is_in_sight { 0 } else { (centred / zoom) as i32 }
    };
    let heading = viewer.query_selector(".heading").ok()?.map_or(0.0, |_| HEADING_HEIGHT * zoom);
    let down = shift((wanted.top(), wanted.bottom()), (window.top() + heading, window.bottom()));
    let across = shift((wanted.left(), wanted.right()), (window.left(), window.right()));
    viewer.set_scroll_top(viewer.scroll_top() + down);
    viewer.set_scroll_left(viewer.scroll_left() + across);
    Some(())
}
