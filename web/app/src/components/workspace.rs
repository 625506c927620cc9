//! Lays the panes out, with their title bars and the handles between them.

use protocol::Pane;
use protocol::message::View;
use web_sys::Element;
use yew::prelude::*;

use super::icons::Icon;
use super::pane_menu::{RowsProvider, pane_menu};
use super::{Page, notes, output, passes, placeholder, source};
use crate::action::Action;
use crate::layout::{Axis, Node};
use crate::{compare, debug, learn, manual, tune};

/// Dragging leaves a pane at least this many pixels.
const SMALLEST_PANE: f64 = 64.0;
/// The part of two neighbours' room that one key press moves.
const KEY_STEP: f32 = 0.04;

/// What goes into a pane's frame.
#[derive(Default)]
pub struct Contents {
    /// They are shown in place of the title.
    pub tabs: Option<Html>,
    pub caption: Html,
    pub body: Html,
}

pub fn workspace(page: &Page) -> Html {
    let session = page.session;
    if session.narrow {
        let below = session.maximised().unwrap_or(session.lower_pane());
        return html! {
            <div class="group column">
                <div class="group phone">
                    if session.maximised().is_none() && session.applies(Pane::Source) {
                        {frame(page, Pane::Source, 42.0)}
                    }
                    {frame(page, below, 58.0)}
                </div>
                {pane_tabs(page, session.panes().into_iter().filter(|&pane| pane != Pane::Source && session.applies(pane)), below)}
            </div>
        };
    }
    if !session.workspace().has_any(&|pane| session.is_visible(pane)) {
        return placeholder("Every pane is closed. Reopen them from the Panes menu.");
    }
    subtree(page, session.workspace(), 100.0)
}

/// The tabs of panes that share one place. Assembly has one of its own, as it is what many look for.
fn pane_tabs(page: &Page, panes: impl Iterator<Item = Pane>, shown: Pane) -> Html {
    let session = page.session;
    let tab = |pane: Pane| {
        if pane != Pane::Schedule || session.lacks(View::Schedule) {
            let title = if pane == Pane::Schedule { "Output" } else { pane.title() };
            let action =
                if pane == Pane::Nir { Action::ShowView(View::Nir) } else { Action::Bring(pane) };
            return page.tab(title.into(), pane == shown, action);
        }
        let is_assembly = session.view(pane) == Some(View::Assembly);
        html! {
            <>
                {page.tab("Schedule".into(), pane == shown && !is_assembly, Action::ShowView(View::Schedule))}
                {page.tab("Assembly".into(), pane == shown && is_assembly, Action::ShowView(View::Assembly))}
            </>
        }
    };
    html! { <nav aria-label="Panes">{for panes.map(tab)}</nav> }
}

/// Whether a pane takes only the room that its contents need.
fn is_compact(page: &Page, node: &Node) -> bool {
    let has_company = !page.session.narrow && page.session.maximised().is_none();
    match *node {
        Node::Pane(Pane::Reduce) => has_company && !debug::reduce::has_result(page.session),
        Node::Pane(pane) => has_company && notes::folded_caption(page, pane).is_some(),
        Node::Group { .. } => false,
    }
}

fn subtree(page: &Page, node: &Node, share: f32) -> Html {
    let (name, axis, children) = match *node {
        Node::Pane(pane) => return frame(page, pane, share),
        Node::Group { name, axis, children } => (name, axis, children),
    };
    let (session, mut parts) = (page.session, Vec::new());
    // The last child so far, unless there is none or its size is fixed.
    let mut previous = None;
    for (child, usual) in
        children.iter().filter(|it| it.0.has_any(&|pane| session.is_visible(pane)))
    {
        let share = session.share(child.name(), *usual);
        let this = (!is_compact(page, child)).then_some((child.name(), share));
        match std::mem::replace(&mut previous, this).zip(this) {
            Some(pair) => parts.push(handle(page, axis, pair.into())),
            None if parts.is_empty() => {}
            None => parts
                .push(html! { <div key={format!("before {}", child.name())} class="gutter" /> }),
        }
        parts.push(subtree(page, child, share));
    }
    let direction = if axis == Axis::Row { "row" } else { "column" };
    html! {
        <div key={name} class={classes!("group", direction)} ~style={format!("flex-grow:{share}")}>
            {for parts}
        </div>
    }
}

/// Moves room between two neighbours, which come with their names and shares.
fn handle(page: &Page, axis: Axis, [first, second]: [(&'static str, f32); 2]) -> Html {
    let total = first.1 + second.1;
    let split = page.act.reform(move |part: f32| {
        let share = (total * part * 10.0).round() / 10.0;
        Action::Resize([(first.0, share), (second.0, total - share)])
    });
    let onpointerdown = |event: PointerEvent| {
        event.prevent_default();
        let _ = event.target_unchecked_into::<Element>().set_pointer_capture(event.pointer_id());
    };
    let on_drag = split.clone();
    let onpointermove = move |event: PointerEvent| {
        if let Some(part) = dragged_part(&event, axis) {
            on_drag.emit(part);
        }
    };
    let onkeydown = move |event: KeyboardEvent| {
        let step = match event.key().as_str() {
            "ArrowLeft" | "ArrowUp" => -KEY_STEP,
            "ArrowRight" | "ArrowDown" => KEY_STEP,
            _ => return,
        };
        event.prevent_default();
        split.emit((first.1 / total + step).clamp(0.1, 0.9));
    };
    html! {
        <div
            key={format!("after {}", first.0)}
            class="handle"
            role="separator"
            tabindex="0"
            aria-label={format!("Resize {} and {}", first.0, second.0)}
            aria-orientation={if axis == Axis::Row { "vertical" } else { "horizontal" }}
            aria-valuenow={format!("{:.0}", 100.0 * first.1 / total)}
            {onpointerdown}
            {onpointermove}
            {onkeydown}
        />
    }
}

/// How far across its two neighbours a handle has been dragged, from 0 to 1.
fn dragged_part(event: &PointerEvent, axis: Axis) -> Option<f32> {
    let handle: Element = event.target_dyn_into()?;
    handle.has_pointer_capture(event.pointer_id()).then_some(())?;
    let first = handle.previous_element_sibling()?.get_bounding_client_rect();
    let second = handle.next_element_sibling()?.get_bounding_client_rect();
    let (start, end, at) = match axis {
        Axis::Row => (first.left(), second.right(), event.client_x()),
        Axis::Column | Axis::Stack => (first.top(), second.bottom(), event.client_y()),
    };
    let margin = (SMALLEST_PANE / (end - start)).min(0.5);
    Some(((f64::from(at) - start) / (end - start)).max(margin).min(1.0 - margin) as f32)
}

fn contents(page: &Page, pane: Pane) -> Contents {
    match pane {
        Pane::Source => source::source(page),
        Pane::Passes => passes::passes(page),
        Pane::Problems => notes::problems(page),
        Pane::Reasons if page.session.tab(pane) == 0 => {
            Contents { tabs: output::tabs(page, pane), ..notes::reasons(page) }
        }
        Pane::Nir
        | Pane::Lowered
        | Pane::Schedule
        | Pane::Registers
        | Pane::Hex
        | Pane::Reasons => output::output(page, pane),
        Pane::Verdict => tune::verdict::pane(page),
        Pane::Preview => tune::preview::pane(page),
        Pane::Uniforms => tune::inputs::pane(page),
        Pane::Changes => compare::figures::draw(page),
        Pane::Targets => compare::targets::draw(page),
        Pane::Differences => compare::differences::draw(page),
        Pane::Check => debug::check::draw(page),
        Pane::Inputs => debug::inputs::draw(page),
        Pane::Patch => debug::patch::draw(page),
        Pane::Reduce => debug::reduce::draw(page),
        Pane::Debugger => debug::debugger::draw(page),
        Pane::Kept => debug::debugger::draw_kept(page),
        Pane::Lesson => learn::lessons::pane(page),
        Pane::Graph => learn::panes::graph(page),
        Pane::Board => learn::panes::board(page),
        Pane::Why => learn::panes::why(page),
        Pane::Bound => learn::panes::bound(page),
    }
}

fn frame(page: &Page, pane: Pane, share: f32) -> Html {
    let is_compact = is_compact(page, &Node::Pane(pane));
    let folded = notes::folded_caption(page, pane).filter(|_| is_compact);
    let Contents { tabs, caption, body } = match folded {
        Some(text) => Contents {
            tabs: if pane == Pane::Reasons { output::tabs(page, pane) } else { None },
            caption: html! { <span>{text}</span> },
            body: Html::default(),
        },
        None => contents(page, pane),
    };
    // A stack's tabs take the place of the pane's own.
    let stack = page.session.workspace().stack_with(pane).filter(|_| !page.session.narrow);
    let tabs =
        stack.map(|it| pane_tabs(page, page.session.members_of(it).into_iter(), pane)).or(tabs);
    let (icon, verb) = match page.session.maximised() {
        Some(_) => (Icon::Restore, "Restore"),
        None => (Icon::Maximise, "Maximise"),
    };
    let title = pane.title();
    html! {
        <section
            key={pane.name()}
            class={classes!("pane", is_compact.then_some("compact"), folded.and(Some("folded")))}
            data-pane={pane.name()}
            aria-label={title}
            ~style={format!("flex-grow:{share}")}
        ><RowsProvider>
            <div class="bar">
                {tabs.unwrap_or_else(|| html! { <h2 data-help={manual::summary(pane)}>{title}</h2> })}
                <div class="caption">{caption}</div>
                {pane_menu(page, pane)}
                {page.icon_button(icon, &format!("{verb} {title}"), Action::ToggleMaximised(pane))}
                if !page.session.narrow {
                    {page.icon_button(Icon::Close, &format!("Close {title}"), Action::ToggleClosed(pane))}
                }
            </div>
            {body}
        </RowsProvider></section>
    }
}
