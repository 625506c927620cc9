//! The pane of reasons: for the step that was just taken, for the subject, or for a move.

use protocol::learn::{Activity, Candidate, Home, Judgement, Reason, Replay, Step, Subject};
use protocol::message::Verdict;
use view::{Rule, Sort, counted};
use yew::prelude::*;

use super::chip;
use crate::components::icons::Icon;
use crate::components::notes::with_code;
use crate::components::{Contents, Page};
use crate::learn::board_view::BoardView;
use crate::learn::{Action, does, hand, model};

/// The rest of a longer ready list is only counted.
const MAX_CANDIDATES: usize = 60;

pub fn why(page: &Page) -> Contents {
    let error = page.session.results.errors().next();
    let board_view = BoardView::of(page.session).filter(|board_view| !board_view.model.is_stale);
    let text = match (board_view, error) {
        (Some(board_view), _) => match (board_view.state.activity, board_view.state.subject) {
            (_, Some(Subject::Bound(index))) => about_bound(board_view, index),
            (Activity::ByHand, _) => by_hand(page, board_view),
            (Activity::Allocator, _) => allocation_step(board_view),
            (Activity::Loops, _) => replay_step(board_view),
            (Activity::Scheduler, Some(_)) if board_view.block.pipeline.is_some() => {
                about_table(page, board_view)
            }
            (Activity::Scheduler, Some(subject)) => about(page, board_view, subject),
            (Activity::Scheduler, None) => scheduler_step(page, board_view),
        },
        (None, Some(error)) => {
            let line = error.place.as_ref().map(|place| format!("Line {}: ", place.line));
            verdict_line("bad", Icon::Error, &(line.unwrap_or_default() + &error.message))
        }
        (None, None) => Html::default(),
    };
    let caption = html! {
        if page.session.state.learn.subject.is_some() {
            <button class="link" onclick={does(page, Action::Select(None))}>{"Clear the selection"}</button>
        }
    };
    let live = if page.session.learn.is_playing { "off" } else { "polite" };
    let body = html! { <div class="reasons" tabindex="0" aria-live={live}>{text}</div> };
    Contents { tabs: None, caption, body }
}

fn paragraph(class: &'static str, text: &str) -> Html {
    html! { <p {class}>{with_code(text)}</p> }
}

fn verdict_line(class: &'static str, sign: Icon, text: &str) -> Html {
    html! { <p class="outcome"><span {class}>{sign.draw()}</span><span>{with_code(text)}</span></p> }
}

fn rule_name(rule: &Rule) -> Html {
    html! { <span class="rule" data-help={rule.explanation.to_string()}>{&*rule.name}</span> }
}

fn reason(reason: &Reason) -> Html {
    html! { <p>{with_code(&reason.text)}{" "}{for reason.rule.iter().map(rule_name)}</p> }
}

fn scheduler_step(page: &Page, board_view: BoardView) -> Html {
    let Some(step) = board_view.scheduler_step() else { return Html::default() };
    let (is_taken, words) =
        (board_view.step() > 0, counted(board_view.block.summary.words, "word"));
    let mut rules: Vec<_> = step.ready.iter().filter_map(|it| it.refusal).collect();
    rules.order();
    rules.dedup();
    let rules =
        rules.iter().filter(|_| is_taken).filter_map(|&it| board_view.block.rules.get(it as usize));
    let lead = if is_taken {
        &step.text
    } else {
        "Nothing is placed yet. Press → to take the first step."
    };
    html! {
        <>
            if board_view.step() == board_view.step_count() {
                <h3>{match board_view.block.pipeline {
                    Some(_) => format!("Done: an iteration starts every {words}"),
                    None => format!("Done, in {words}"),
                }}</h3>
            }
            {paragraph("lead", lead)}
            if !step.ready.is_empty() {
                <table class="ready">
                    <thead><tr>
                        <th>{"Ready"}</th>
                        <th data-help={board_view.block.priority_help.clone()}>{"Priority"}</th>
                        <th>{"Outcome"}</th>
                    </tr></thead>
                    <tbody>{for step.ready.iter().take(MAX_CANDIDATES).map(|it| candidate(page, board_view, step, it))}</tbody>
                </table>
            }
            if step.ready.len() > MAX_CANDIDATES {
                {paragraph("aside", &format!("And {} more.", step.ready.len() - MAX_CANDIDATES))}
            }
            for rule in rules {
                <p class="aside">{rule_name(rule)}{" "}{&*rule.explanation}</p>
            }
            if !is_taken {
                {paragraph("aside", &board_view.block.priority_help)}
            } else if board_view.step() == board_view.step_count() {
                {paragraph("aside", "Click an empty slot to see why it is empty, or an operation to see why it is no earlier.")}
            }
        </>
    }
}

fn candidate(page: &Page, board_view: BoardView, step: &Step, candidate: &Candidate) -> Html {
    let rule = candidate.refusal.and_then(|index| board_view.block.rules.get(index as usize));
    let outcome = match rule {
        _ if board_view.step() == 0 => html! { <span class="aside">{"waits"}</span> },
        _ if step.choice == Some(candidate.operation) => {
            html! { <b><span class="good">{Icon::Check.draw()}</span>{" chosen"}</b> }
        }
        Some(rule) => {
            html! { <><span class="bad">{Icon::Close.draw()}</span>{" "}{rule_name(rule)}</> }
        }
        None => html! { <span class="aside">{"waits"}</span> },
    };
    html! {
        <tr><td>{chip(page, board_view, candidate.operation)}</td><td>{candidate.priority}</td><td>{outcome}</td></tr>
    }
}

fn about(page: &Page, board_view: BoardView, subject: Subject) -> Html {
    let block = board_view.block;
    let (title, fact) = match subject {
        Subject::Operation(index) => {
            let Some(operation) = board_view.operation(index) else { return Html::default() };
            (format!("Why is {} no earlier?", operation.name), format!("`{}`", operation.detail))
        }
        Subject::Slot { word, column } => {
            let (word, column) = (block.words.get(word as usize), column as usize);
            let Some((word, unit)) = word.zip(block.columns.get(column)) else {
                return Html::default();
            };
            let place = format!("slot {} of word {}", unit.name, word.label);
            match word.slots.get(column).and_then(Option::as_ref) {
                None => (format!("Why is {place} empty?"), String::new()),
                Some(slot) if slot.step >= board_view.step() => (
                    format!("Why is {place} empty?"),
                    format!("Only for now: step {} fills it.", slot.step + 1),
                ),
                Some(slot) => {
                    let served = slot.operation.and_then(|index| board_view.operation(index));
                    let purpose =
                        served.map(|it| format!(" for `{}`", it.name)).unwrap_or_default();
                    let (detail, help) =
                        (&slot.cell.detail, slot.cell.help.as_deref().unwrap_or(""));
                    (
                        format!("What is in {place}?"),
                        format!("The scheduler added `{detail}`{purpose}. {help}"),
                    )
                }
            }
        }
        Subject::Bound(_) => return Html::default(),
    };
    html! {
        <>
            <h3>{title}</h3>
            if !fact.is_empty() {
                {paragraph("", &fact)}
            }
            {for model::reasons(page.session).iter().map(reason)}
        </>
    }
}

/// The reasons are about the finished table.
fn about_table(page: &Page, board_view: BoardView) -> Html {
    let tile = board_view.model.cursor.and_then(|(row, column)| {
        board_view.rows().get_mut(row as usize)?.tiles.get_mut(column as usize)?.take()
    });
    let title = match (board_view.held().and_then(|it| board_view.operation(it)), tile) {
        (Some(operation), _) => format!("Why is {} no earlier?", operation.name),
        (None, Some(tile)) => {
            let text =
                format!("Another iteration runs `{} {}` in this slot.", tile.text, tile.label);
            return paragraph("lead", &text);
        }
        (None, None) => "Why is this slot empty?".to_owned(),
    };
    html! {
        <>
            <h3>{title}</h3>
            if board_view.step() < board_view.step_count() {
                {paragraph("", "The table is not finished yet. Press End, and ask again.")}
            } else if board_view.block.pipeline.as_ref().is_some_and(|it| it.stages.is_none()) {
                {paragraph("", "No interval worked, so this table was not used.")}
            }
            {for model::reasons(page.session).iter().map(reason)}
        </>
    }
}

fn replay_step(board_view: BoardView) -> Html {
    let Some((index, taken)) = board_view.replay() else { return Html::default() };
    let Replay { title, pass, steps, .. } = &board_view.replays()[index];
    let lead =
        taken.checked_sub(1).map_or("Press → to take the first step.", |it| &steps[it as usize]);
    html! {
        <>
            <h3>{title}</h3>
            {paragraph("lead", lead)}
            {paragraph("aside", &format!("This is the pass `{pass}`. The Explore mode shows its diff."))}
        </>
    }
}

fn about_bound(board_view: BoardView, index: u32) -> Html {
    let Some(bound) = board_view.block.bounds.get(index as usize) else { return Html::default() };
    html! {
        <>
            <h3>{format!("At least {}: {}", counted(bound.words, "word"), bound.name)}</h3>
            {paragraph("", &bound.text)}
        </>
    }
}

fn allocation_step(board_view: BoardView) -> Html {
    let Some(allocation) = board_view.allocation() else { return Html::default() };
    let last = board_view.step().checked_sub(1).and_then(|it| allocation.steps.get(it as usize));
    let Some(step) = last else {
        let decisions = counted(board_view.step_count(), "decision");
        return paragraph(
            "lead",
            &format!("The allocator makes {decisions}. Press → for the first."),
        );
    };
    match &step.home {
        Home::Register(_) => paragraph("lead", &step.text),
        Home::Spilled(rule) => html! {
            <>
                <h3>{format!("Why is {} spilled?", step.name)}</h3>
                <p>{with_code(&step.text)}{" "}{rule_name(rule)}</p>
            </>
        },
    }
}

fn check_line(verdict: &Verdict) -> Html {
    match verdict {
        Verdict::Agrees(how) => verdict_line("good", Icon::Check, how),
        Verdict::Differs(how) => verdict_line("bad", Icon::Error, how),
        Verdict::Inconclusive(why) => verdict_line("warn", Icon::Warning, why),
    }
}

fn by_hand(page: &Page, board_view: BoardView) -> Html {
    let status = match (
        board_view.refusal(),
        board_view.held().and_then(|it| board_view.operation(it)),
    ) {
        (Some(refusal), _) => html! {
            <>
                <h3><span class="bad">{Icon::Error.draw()}</span>{" Refused"}</h3>
                {reason(refusal)}
            </>
        },
        (None, Some(held)) => html! {
            <>
                <h3>{format!("Moving {}", held.name)}</h3>
                {paragraph("", &format!("`{}`", held.detail))}
                {paragraph("", match model::moves(page.session) {
                    Some([]) => "No other slot will take it while the others stay. Try one to see why.",
                    _ => "The outlined slots will take it. Try any other to see the rule against it.",
                })}
            </>
        },
        (None, None) => score(board_view),
    };
    html! {
        <>
            if hand::is_outdated(board_view.state, board_view.block) {
                {outdated(page, board_view)}
            }
            {status}
            {for board_view.model.cursor.and_then(|cursor| position(board_view, cursor))}
        </>
    }
}

fn score(board_view: BoardView) -> Html {
    let how = "Drag an operation to a slot, or click one and then the other. On the grid the \
               arrow keys move, Enter picks up and puts down, and Delete takes out.";
    match board_view.judgement() {
        Some(Judgement::Scored(score)) if board_view.is_own_hand() => html! {
            <>
                <h3>{"Legal"}</h3>
                {paragraph("", &score.text)}
                {check_line(&score.verdict)}
                {paragraph("aside", &format!(
                    "It takes {}, and the compiler's takes {}.",
                    counted(score.registers, "register"),
                    score.compiler_registers
                ))}
            </>
        },
        _ => {
            let title = match board_view.unplaced().len() {
                0 if !board_view.is_own_hand() => "This is the compiler's schedule".into(),
                0 => "Judging…".into(),
                left => format!("{} left to place", counted(left as u32, "operation")),
            };
            html! { <><h3>{title}</h3>{paragraph("", how)}</> }
        }
    }
}

/// Where the keys are, for those who cannot see the mark.
fn position(board_view: BoardView, (word, column): (u32, u32)) -> Option<Html> {
    let rows = board_view.rows();
    let (row, unit) = (rows.get(word as usize)?, board_view.block.columns.get(column as usize)?);
    let contents = row
        .tiles
        .get(column as usize)?
        .as_ref()
        .map_or("empty".to_owned(), |tile| format!("{} {}", tile.text, tile.label));
    Some(paragraph(
        "aside",
        &format!("Word {}, slot {}: {}.", row.label, unit.name, contents.trim_end()),
    ))
}

fn outdated(page: &Page, board_view: BoardView) -> Html {
    let text = "The schedule by hand was made for other operations than this block now has, so \
                the board shows the compiler's.";
    html! {
        <div class="outdated">
            {verdict_line("warn", Icon::Warning, text)}
            {Icon::Close.button("Discard that schedule", does(page, Action::SetHand(None)))}
            if let Some(run) = &board_view.model.editor.kept_run {
                {paragraph("", "These are the machine words that the link kept, run again now.")}
                {check_line(&run.verdict)}
                <pre tabindex="0">{run.assembly.to_string()}</pre>
            }
        </div>
    }
}
