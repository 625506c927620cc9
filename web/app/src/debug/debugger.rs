//! Steps through the machine words, forwards and back.

use protocol::debug::{MachineStep, Operation, StorageRow};
use protocol::message::{Pointer, Relatives};
use view::Sort;
use web_sys::{Element, HtmlInputElement};
use yew::prelude::*;

use super::{Action, miscompile};
use crate::action::Action as PageAction;
use crate::components::icons::Icon;
use crate::components::output::why_empty;
use crate::components::scroller::Scroller;
use crate::components::{Contents, Page, placeholder};
use crate::results::Shared;
use crate::rows::Marks;
use crate::session::Session;

fn step_to(step: u32) -> PageAction {
    PageAction::Debug(Action::StepTo(step))
}

/// The step and column of the operation at fault, if the run being shown is the failing one.
fn place_at_fault(session: &Session) -> Option<(u32, u32)> {
    let state = &session.state;
    let failing =
        session.findings().find(|it| it.case == state.debug.case).map(|it| &it.miscompile);
    let shown = if session.debug.kept.is_some() { miscompile(session) } else { failing };
    shown.filter(|it| it.stage == state.stage)?.culprit.as_ref()?.place
}

pub fn draw(page: &Page) -> Contents {
    let session = page.session;
    let Some(step @ MachineStep { index, count, .. }) = &session.debug.step else {
        let body = match &session.debug.run {
            Some(Ok(_)) if session.results.error_count() == 0 => placeholder(
                "There are no machine words to step through. The panes show each instruction's value.",
            ),
            Some(Err(cause)) if session.imported().is_some() => {
                placeholder(&format!("These words are not run, as {cause}."))
            }
            _ => why_empty(page),
        };
        return Contents { body, ..Contents::default() };
    };
    let (index, last) = (*index, count - 1);
    let button =
        |icon, label: &str, action| page.icon_button(icon, label, PageAction::Debug(action));
    let slide = page.act.reform(|event: InputEvent| {
        step_to(event.target_unchecked_into::<HtmlInputElement>().value_as_number() as u32)
    });
    let at_fault = place_at_fault(session).filter(|place| place.0 == index).map(|place| place.1);
    let body = html! {
        <>
            <div class="stepper">
                {button(Icon::Start, "First step", Action::StepTo(0))}
                {button(Icon::Left, "Step back", Action::StepBy(-1))}
                {button(Icon::Right, "Step forwards", Action::StepBy(1))}
                {button(Icon::End, "Last step", Action::StepTo(last))}
                <input type="range" aria-label="Step" min="0" max={last.to_string()} value={index.to_string()} oninput={slide} />
                <b>{&step.title}</b>
            </div>
            <div class="prose machine" tabindex="0">
                <div class="operations">
                    {for step.operations.iter().map(|it| operation(page, it, at_fault == Some(it.column)))}
                    if step.operations.is_empty() {
                        <p class="help">{"This step computes nothing."}</p>
                    }
                </div>
                <table class="holdings" aria-label="After this step">
                    {for step.storage.chunk_by(|a, b| a.group == b.group).map(storage)}
                </table>
            </div>
        </>
    };
    let more = if step.is_cut { " that were kept" } else { "" };
    let caption = html! { <span>{format!("step {} of {count}{more}", index + 1)}</span> };
    Contents { tabs: None, caption, body }
}

fn operation(page: &Page, operation: &Operation, is_at_fault: bool) -> Html {
    let Operation { unit, text, origin, reads, result, .. } = operation;
    let origin = origin.filter(|_| page.session.debug.kept.is_none());
    let onclick = origin.map(|origin| page.does(PageAction::Select(Pointer::Origin(origin))));
    let mut reads = reads.clone();
    reads.dedup();
    html! {
        <div class={classes!("operation", is_at_fault.then_some("at-fault"), page.session.results.marks().classes(origin))}>
            <span class="unit">{unit}</span>
            <div>
                <button disabled={onclick.is_none()} {onclick}><code>{text}</code></button>
                if is_at_fault {
                    <><AtFault key={format!("{origin:?}")} /></>
                }
                <p>
                    {for reads.iter().map(|read| html! { <code>{read}</code> })}
                    if !result.is_empty() {
                        <code class="result">{format!("→ {result}")}</code>
                    }
                </p>
            </div>
        </div>
    }
}

/// Marks the operation at fault, and scrolls it into sight.
#[component]
fn AtFault() -> Html {
    let mark = use_node_ref();
    use_effect_with(mark.clone(), |mark| {
        let operation = mark.cast::<Element>().and_then(|it| it.closest(".operation").ok()?);
        if let Some(operation) = operation
            && let Ok(Some(list)) = operation.closest(".machine")
        {
            let [inner, outer] = [&operation, &list].map(Element::get_bounding_client_rect);
            let excess = (inner.bottom() - outer.bottom()).min(inner.top() - outer.top());
            list.set_scroll_top(list.scroll_top() + excess.max(0.0).ceil() as i32);
        }
    });
    html! { <b ref={mark} class="bad">{" at fault"}</b> }
}

fn storage(group: &[StorageRow]) -> Html {
    let lane = |row: &StorageRow, lane: usize| {
        let is_new = row.written >> lane & 1 != 0;
        html! { <td class={is_new.then_some("written")}>{&row.lanes[lane]}</td> }
    };
    html! {
        <tbody>
            <tr>
                <th scope="rowgroup" class="name">{&*group[0].group}</th>
                {for ["x", "y", "z", "w"].map(|lane| html! { <th scope="col">{lane}</th> })}
            </tr>
            for row in group {
                <tr><th scope="row">{&row.name}</th>{for (0..4).map(|it| lane(row, it))}</tr>
            }
        </tbody>
    }
}

/// Its origins are its own, so it lights only the debugger's word, or the operation at fault in it.
pub fn draw_kept(page: &Page) -> Contents {
    let session = page.session;
    let Some(row_source) = session.debug.kept.clone() else { return Contents::default() };
    let step = session.debug.step.as_ref();
    let at_fault = place_at_fault(session).filter(|place| Some(place.0) == step.map(|it| it.index));
    let operations = step.into_iter().flat_map(|step| &step.operations);
    let lit = operations.filter(|it| at_fault.is_none_or(|place| place.1 == it.column));
    let mut origins: Vec<_> = lit.filter_map(|it| it.origin).collect();
    origins.order();
    Contents {
        caption: row_source.caption(),
        body: html! { <Kept {row_source} {origins} /> },
        tabs: None,
    }
}

#[derive(PartialEq, Properties)]
struct KeptProps {
    row_source: Shared<dyn crate::rows::RowSource>,
    origins: Vec<u32>,
}

#[component]
fn Kept(KeptProps { row_source, origins }: &KeptProps) -> Html {
    let selected = Shared::new(Relatives { origins: origins.clone(), ..Relatives::default() });
    html! {
        <Scroller
            label="Rows of the link's words"
            row_source={row_source.clone()}
            marks={Marks { selected: Some(selected), ..Marks::default() }}
            stale=false
            is_diff=false
            act={Callback::noop()}
        />
    }
}
