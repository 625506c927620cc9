//! A page's exercise: its task, its hints, and whether what the student has done meets its goal.

use std::collections::BTreeMap;

use protocol::learn::lesson::{Attempt, Facts, Figures, Goal};
use protocol::learn::{Judgement, Subject};
use web_sys::{Element, HtmlInputElement};
use yew::prelude::*;

use super::{Open, rich};
use crate::components::icons::Icon;
use crate::learn::board_view::BoardView;
use crate::session::Session;
use crate::store;

fn key(open: Open) -> String {
    format!("slotscope.v1.solved.{}.{}", open.lesson.name, open.number)
}

pub fn was_solved(open: Open) -> bool {
    store::browser_storage().is_some_and(|it| it.get_item(&key(open)).is_ok_and(|it| it.is_some()))
}

pub fn exercise(session: &Session, open: Open, has_strayed: bool) -> Html {
    let Some(exercise) = &open.page().exercise else { return Html::default() };
    let attempt = if !has_strayed { attempt(session, &exercise.goal) } else { None };
    let is_met = attempt.is_some_and(|it| exercise.goal.is_met(it, open.figures(session)));
    let miss = attempt.filter(|_| !is_met).and_then(|attempt| miss(&exercise.goal, attempt));
    html! { <Card {open} facts={session.learn.facts.clone()} {is_met} {miss} /> }
}

/// What the student has done in the other panes.
fn attempt<'a>(session: &'a Session, goal: &Goal) -> Option<Attempt<'a>> {
    let (state, board_view) = (&session.state.learn, BoardView::of(session));
    match (goal, state.subject) {
        (Goal::Operation(_), Some(Subject::Operation(index))) => {
            Some(Attempt::Operation(board_view?.block, index))
        }
        // The compiler's own schedule is no answer.
        (Goal::Schedule(_), _) => {
            board_view.filter(|it| it.is_own_hand())?.judgement().map(Attempt::Move)
        }
        (Goal::Refusal(_), _) => Some(Attempt::Move(&session.learn.editor.refused.as_ref()?.1)),
        (Goal::Pass(_), _) => Some(Attempt::Pass(&session.state.pass.as_ref()?.name)),
        (Goal::Settings { .. }, _) => Some(Attempt::Settings),
        _ => None,
    }
}

/// What to say of an attempt that falls short.
fn miss(goal: &Goal, attempt: Attempt) -> Option<&'static str> {
    match (goal, attempt) {
        (_, Attempt::Operation(..)) => Some("Not that one."),
        (_, Attempt::Pass(_)) => Some("Not that pass."),
        (Goal::Refusal(_), _) => Some("That is refused, but by another rule."),
        (_, Attempt::Move(Judgement::Scored(_))) => Some("That is legal, but it can be shorter."),
        _ => None,
    }
}

#[derive(PartialEq, Properties)]
struct CardProps {
    open: Open,
    facts: BTreeMap<String, Facts>,
    is_met: bool,
    miss: Option<&'static str>,
}

#[component]
fn Card(props: &CardProps) -> Html {
    let open = props.open;
    // A number that was typed, or the index of a choice.
    let (answer, hints) = (use_state(|| None::<u32>), use_state(|| 0_usize));
    let (solved, field, ending) = (use_mut_ref(|| false), use_node_ref(), use_node_ref());
    let figures = Figures { scene: &open.page().scene, by_scene: &props.facts };
    let exercise = open.page().exercise.as_ref();
    let (is_right, objection) = exercise
        .zip(*answer)
        .map_or((false, None), |(it, answer)| judge(&it.goal, answer, figures));
    // Once met, it stays met while the student goes on exploring.
    let is_solved = *solved.borrow() || props.is_met || is_right;
    solved.replace(is_solved);
    let miss = objection.or(props.miss);
    let last = ending.clone();
    use_effect_with((is_solved, miss, *hints), move |&(is_solved, miss, hints)| {
        if is_solved && let Some(storage) = store::browser_storage() {
            // Without storage, only the tick in the list of lessons is lost.
            let _ = storage.set_item(&key(open), "");
        }
        let article = last.cast::<Element>().and_then(|it| it.closest("article").ok()?);
        if (is_solved || miss.is_some() || hints > 0)
            && let Some(article) = article
        {
            article.set_scroll_top(article.scroll_height());
        }
    });

    let Some(exercise) = exercise else { return Html::default() };
    let text = |text: &str| rich(&figures.fill(text));
    let form = match &exercise.goal {
        Goal::Number(_) => number_form(field, answer.setter()),
        Goal::Choice(choices) => (0..)
            .zip(choices)
            .map(|(index, choice)| {
                let (is_chosen, set_answer) = (*answer == Some(index), answer.setter());
                html! {
                    <button
                        class="choice"
                        aria-pressed={is_chosen.to_string()}
                        disabled={is_solved && !is_chosen}
                        onclick={move |_| set_answer.set(Some(index))}
                    >{text(&choice.text)}</button>
                }
            })
            .collect(),
        _ => Html::default(),
    };
    let (shown, set_hints) = (*hints, hints.setter());
    html! {
        <div class={classes!("exercise", is_solved.then_some("solved"))} ref={ending}>
            <h4>{"Your turn"}</h4>
            <p>{text(&exercise.task)}</p>
            {form}
            <div class="feedback" role="status">
                if is_solved {
                    <p class="outcome"><span class="good">{Icon::Check.draw()}</span><span><b>{"Right. "}</b>{text(&exercise.moral)}</span></p>
                } else {
                    if let Some(miss) = miss {
                        <p class="outcome"><span class="bad">{Icon::Close.draw()}</span><span>{text(miss)}</span></p>
                    }
                    {for exercise.hints.iter().take(shown).map(|hint| html! { <p class="hint">{text(hint)}</p> })}
                }
            </div>
            if !is_solved && shown < exercise.hints.len() {
                <button class="link" onclick={move |_| set_hints.set(shown + 1)}>
                    {if shown + 1 < exercise.hints.len() { "Hint" } else { "Tell me" }}
                </button>
            }
        </div>
    }
}

/// Whether an answer is right, and if not what to say to it.
fn judge(goal: &'static Goal, answer: u32, figures: Figures) -> (bool, Option<&'static str>) {
    let (attempt, objection) = match goal {
        Goal::Choice(choices) => {
            let index = answer as usize;
            (Attempt::Choice(index), choices.get(index).and_then(|it| it.objection.as_deref()))
        }
        _ => (Attempt::Number(answer), Some("Not that many. Try again.")),
    };
    let is_right = goal.is_met(attempt, figures);
    (is_right, objection.filter(|_| !is_right))
}

fn number_form(field: NodeRef, set_answer: UseStateSetter<Option<u32>>) -> Html {
    let input = field.clone();
    let onsubmit = move |event: SubmitEvent| {
        event.prevent_default();
        set_answer.set(input.cast::<HtmlInputElement>().and_then(|it| it.value().parse().ok()));
    };
    html! {
        <form {onsubmit}>
            <input ref={field} type="number" min="0" required=true aria-label="Your answer" />
            <button class="control">{"Check"}</button>
        </form>
    }
}
