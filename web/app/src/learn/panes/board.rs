//! The board: the grid or the live ranges, between the knobs and the controls that work on it.

use std::rc::Rc;

use protocol::learn::{Activity, Hand};
use view::schedule::MAX_INTERVAL;
use view::{Choice, counted};
use wasm_bindgen::JsCast;
use web_sys::{HtmlElement, HtmlInputElement, HtmlSelectElement};
use yew::prelude::*;

use super::{button, chip, figure_with_button, knobs, ranges, why, why_empty};
use crate::action::Action as PageAction;
use crate::components::icons::Icon;
use crate::components::options::select;
use crate::components::{Contents, Page, closest, placeholder};
use crate::learn::board_view::BoardView;
use crate::learn::figures::grid::Grid;
use crate::learn::figures::parts::Parts;
use crate::learn::hand::Edit;
use crate::learn::{Action, actor, does};

const ACTIVITIES: [(Activity, &str); 4] = [
    (Activity::Scheduler, "Scheduler"),
    (Activity::Allocator, "Allocator"),
    (Activity::ByHand, "By hand"),
    (Activity::Loops, "Loops"),
];
/// The tray shows the first of the operations that are left. The graph has the others.
const TRAY_SIZE: usize = 40;

pub fn board(page: &Page) -> Contents {
    let state = &page.session.state.learn;
    let tab = |(activity, label): (Activity, &'static str)| {
        let action = PageAction::Learn(Action::SetActivity(activity));
        page.tab(label.into(), activity == state.activity, action)
    };
    let tabs = Some(ACTIVITIES.map(tab).into_iter().collect());
    let label = if state.is_presenting { "Stop presenting (P)" } else { "Present (P)" };
    let present = Icon::Present.button(label, does(page, Action::TogglePresenting));
    let present = html! { <div class="present">{present}</div> };
    let Some(board_view) = BoardView::of(page.session) else {
        let body = html! { <>{knobs::knobs(page)}{why_empty(page)}</> };
        return Contents { tabs, caption: present, body };
    };
    let (save, figure) = match state.activity {
        Activity::Allocator => ranges(page, board_view),
        Activity::Loops => match Parts::new(board_view) {
            Some(parts) => figure_with_button(page, "transformation", Rc::new(parts)),
            None if board_view.replay().is_some() => {
                (Html::default(), placeholder("The pass leaves this code as it is."))
            }
            None if board_view.model.replays.is_none() => {
                (Html::default(), placeholder("Compiling…"))
            }
            None => (
                Html::default(),
                placeholder("No pass has unrolled a loop or converted an if here."),
            ),
        },
        _ => figure_with_button(page, "slots", Rc::new(Grid::new(board_view))),
    };
    let is_by_hand = state.activity == Activity::ByHand;
    let body = html! {
        <>
            {knobs::knobs(page)}
            {if is_by_hand { tray(page, board_view) } else { Html::default() }}
            {figure}
            {if is_by_hand { tools(page, board_view) } else { transport(page, board_view) }}
            // A phone shows one pane at a time, and a refusal must not go unseen.
            if page.session.narrow {
                {why(page).body}
            }
        </>
    };
    let picker = match state.activity {
        Activity::Allocator => Html::default(),
        Activity::Loops => replay_picker(page, board_view),
        _ => block_picker(page, board_view),
    };
    Contents { tabs, caption: html! { <>{present}{save}{picker}</> }, body }
}

/// A replay is chosen by going to its first step.
fn replay_picker(page: &Page, board_view: BoardView) -> Html {
    let (mut choices, mut first) = (Vec::new(), 1);
    for replay in board_view.replays() {
        choices.push(Choice { name: first.to_string(), label: replay.title.clone() });
        first += replay.steps.len();
    }
    let Some((index, _)) = board_view.replay().filter(|_| choices.len() > 1) else {
        return Html::default();
    };
    let onchange = actor(page).reform(|event: Event| {
        Action::GoToStep(
            event.target_unchecked_into::<HtmlSelectElement>().value().parse().unwrap_or_default(),
        )
    });
    select("Loop or if", &choices, &choices[index].name, onchange)
}

fn block_picker(page: &Page, board_view: BoardView) -> Html {
    let blocks = board_view.model.blocks.as_deref().unwrap_or_default();
    if blocks.len() < 2 {
        return Html::default();
    }
    let choices: Vec<_> = (blocks.iter())
        .map(|block| Choice {
            name: block.number.to_string(),
            label: format!("{}, {}", block.label, counted(block.operations, "operation")),
        })
        .collect();
    let onchange = actor(page).reform(|event: Event| {
        let number = event.target_unchecked_into::<HtmlSelectElement>().value();
        Action::SetBlock(number.parse().unwrap_or_default())
    });
    select("Block", &choices, &board_view.block.summary.number.to_string(), onchange)
}

fn transport(page: &Page, board_view: BoardView) -> Html {
    let (step, steps) = (board_view.step(), board_view.step_count());
    let scrub = actor(page).reform(|event: InputEvent| {
        Action::GoToStep(event.target_unchecked_into::<HtmlInputElement>().value_as_number() as u32)
    });
    let (sign, verb) = if board_view.model.is_playing {
        (Icon::Pause, "Pause (space)")
    } else {
        (Icon::Play, "Play (space)")
    };
    let controls = [
        (Icon::Start, "First step (Home)", Action::GoToStep(0)),
        (Icon::Left, "Step back (←)", Action::StepBy(-1)),
        (sign, verb, Action::TogglePlaying),
        (Icon::Right, "Step forwards (→)", Action::StepBy(1)),
        (Icon::End, "Last step (End)", Action::GoToStep(u32::MAX)),
    ];
    html! {
        <div class="transport" role="group" aria-label="Replay">
            {for controls.map(|(sign, label, action)| sign.button(label, does(page, action)))}
            // Keyed, as a browser clamps the value to the old maximum if it is set first.
            <><input
                key={steps}
                type="range"
                aria-label="Step"
                max={steps.to_string()}
                ~valueAsNumber={step}
                oninput={scrub}
            /></>
            <span class="position">{format!("step {step} of {steps}")}</span>
        </div>
    }
}

fn tray(page: &Page, board_view: BoardView) -> Html {
    let left = board_view.unplaced();
    let dropped = board_view.held().filter(|held| !left.contains(held));
    // From here the keys go on to choose a slot.
    let focus_grid = |event: MouseEvent| {
        let grid =
            closest(&event, ".pane").and_then(|it| it.query_selector(".figure-viewer").ok()?);
        let _ = grid.map(|grid| grid.unchecked_into::<HtmlElement>().focus());
    };
    html! {
        <div
            class="tray"
            role="group"
            aria-label="Operations to place"
            onclick={focus_grid}
            onpointerup={dropped.map(|held| does(page, Action::Edit(Edit::Move(held, None))))}
        >
            {for left.iter().take(TRAY_SIZE).map(|&index| chip(page, board_view, index))}
            if left.is_empty() {
                <span>{"Every operation is placed. Drag one here to take it out."}</span>
            } else if left.len() > TRAY_SIZE {
                <span>{format!("and {} more", left.len() - TRAY_SIZE)}</span>
            }
        </div>
    }
}

fn tools(page: &Page, board_view: BoardView) -> Html {
    let undo = board_view.model.editor.can_undo().then_some(Action::Undo);
    let insert = board_view.model.cursor.map(|_| Action::InsertWord);
    let interval = board_view.hand().interval;
    let empty = |interval| Action::SetHand(Some(Hand { interval, ..Hand::default() }));
    let resize = |interval| (1..=MAX_INTERVAL).contains(&interval).then(|| empty(interval));
    html! {
        <div class="transport" role="group" aria-label="Edit the schedule">
            {button(page, "Undo", "Takes the last move back (Ctrl+Z).", undo)}
            if interval == 0 {
                {button(page, "Insert word", "Opens an empty word above the marked slot (+).", insert)}
                {button(page, "Close gaps", "Removes the words that hold no operation (−).", Some(Action::Edit(Edit::CloseGaps)))}
            } else {
                <span class="interval">{format!("Interval {interval}")}</span>
                {button(page, "Shorter", "Starts an empty table that has one row fewer.", resize(interval - 1))}
                {button(page, "Longer", "Starts an empty table that has one row more.", resize(interval + 1))}
            }
            <span class="spacer" />
            {button(page, "Clear", "Puts every operation in the tray.", Some(empty(interval)))}
            {button(page, "Compiler's", "Starts again from the compiler's schedule.", Some(Action::SetHand(None)))}
        </div>
    }
}
