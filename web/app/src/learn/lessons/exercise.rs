//! A page's exercise: its task, its hints, and whether what the student has done meets its goal.

use std::collections::BTreeMap;

use protocol::learn::BlockSummary;
use protocol::learn::lesson::{Assessment, Attempt, Exercise, Facts, Figures, Goal};
use web_sys::{Element, HtmlInputElement};
use yew::prelude::*;

use super::{Open, progress, rich};
use crate::components::icons::Icon;
use crate::learn::board_view::BoardView;
use crate::learn::hand::Edit;
use crate::session::Session;

pub fn exercise(session: &Session, open: Open, has_strayed: bool) -> Html {
    let Some(exercise) = &open.page().exercise else { return Html::default() };
    let assessment = if has_strayed { None } else { assess(session, open, exercise) };
    html! { <Card {open} facts={session.learn.facts.clone()} assessment={assessment.unwrap_or(Assessment::Open)} /> }
}

/// Assesses what the student has done in the other panes, if they have done anything.
fn assess(session: &Session, open: Open, exercise: &Exercise) -> Option<Assessment> {
    let assess = |attempt: Attempt<'_>| Some(exercise.assess(attempt, open.figures(session)));
    match &exercise.goal {
        Goal::Number(_) | Goal::Choice(_) => None,
        Goal::Pass(_) => {
            assess(Attempt::Pass(session.results.passes().get(session.pass_index()?)?))
        }
        Goal::Settings { .. } => {
            let is_changed = open.lesson.program(&open.page().scene)?.0 != session.state.program;
            is_changed.then_some(Attempt::Settings).and_then(assess)
        }
        goal => {
            let board_view = BoardView::of(session)?;
            let (block, hand) = (board_view.block, board_view.hand());
            if Some(block.summary.number)
                != BlockSummary::choose(session.learn.blocks.as_ref()?, open.page().block)
            {
                return Some(Assessment::Missed(
                    "The board shows another block than the exercise is about.".into(),
                ));
            }
            match (goal, &session.learn.editor.refused) {
                (Goal::Operation(_), _) => assess(Attempt::Operation(block, board_view.held()?)),
                (_, Some((Edit::Move(..) | Edit::Swap(..), refusal))) => {
                    assess(Attempt::Move(&hand, refusal))
                }
                (Goal::Refusal(_), _) if !board_view.is_own_hand() => None,
                _ => assess(Attempt::Move(&hand, board_view.judgement()?)),
            }
        }
    }
}

#[derive(PartialEq, Properties)]
struct CardProps {
    open: Open,
    facts: BTreeMap<String, Facts>,
    assessment: Assessment,
}

#[component]
fn Card(props: &CardProps) -> Html {
    let open = props.open;
    // A number that was typed, or the index of a choice.
    let (answer, hints) = (use_state(|| None::<u32>), use_state(|| 0_usize));
    let (solved, field, ending) = (use_mut_ref(|| false), use_node_ref(), use_node_ref());
    let was_solved = use_state(|| progress::was_solved(open));
    let figures = Figures { scene: &open.page().scene, by_scene: &props.facts, answer: None };
    let exercise = open.page().exercise.as_ref();
    let assessment =
        exercise.zip(*answer).map_or(props.assessment.clone(), |(exercise, answer)| {
            let is_choice = matches!(exercise.goal, Goal::Choice(_));
            exercise.assess(
                if is_choice { Attempt::Choice(answer as usize) } else { Attempt::Number(answer) },
                figures,
            )
        });
    // Once met, it stays met while the student goes on exploring. Homework is judged as it is handed in.
    let is_solved = *solved.borrow() && !open.is_homework() || assessment == Assessment::Met;
    solved.replace(is_solved);
    let miss = if let Assessment::Missed(why) = assessment { Some(why) } else { None };
    let last = ending.clone();
    use_effect_with((is_solved, miss.clone(), *hints), move |&(is_solved, ref miss, hints)| {
        if is_solved {
            progress::note_solved(open);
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
            <h4>
                {"Your turn"}
                if *was_solved && !open.is_homework() {
                    <span class="good earlier">{Icon::Check.draw()}{"Solved before"}</span>
                }
            </h4>
            <p>{text(&exercise.task)}</p>
            {form}
            <div class="feedback" role="status">
                if is_solved {
                    <p class="outcome"><span class="good">{Icon::Check.draw()}</span><span><b>{"Right. "}</b>{text(&exercise.moral)}</span></p>
                } else {
                    if let Some(miss) = &miss {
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
