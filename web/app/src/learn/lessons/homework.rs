//! Homework: the form in which a lecturer sets the board's block, and the one in which a student hands
//! it in.

use protocol::learn::lesson::{Homework, Lesson};
use protocol::learn::{BlockKind, BlockSummary};
use protocol::{Program, Stage};
use view::counted;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use crate::components::share::Copyable;
use crate::components::{Page, placeholder};
use crate::learn::board_view::BoardView;
use crate::learn::{Action, actor};
use crate::{address, export};

fn typed(event: InputEvent) -> String {
    event.target_unchecked_into::<HtmlInputElement>().value()
}

pub fn set(page: &Page) -> Html {
    let session = page.session;
    let Some(board_view) = BoardView::of(session).filter(|it| !it.model.is_stale) else {
        return placeholder("An exercise needs a block on the board. Open a shader that compiles.");
    };
    let block = board_view.block.summary.clone();
    html! { <Terms program={session.state.program.clone()} stage={session.stage()} {block} /> }
}

#[derive(PartialEq, Properties)]
struct TermsProps {
    program: Program,
    stage: Stage,
    block: BlockSummary,
}

#[component]
fn Terms(TermsProps { program, stage, block }: &TermsProps) -> Html {
    let [title, task, goal] =
        [use_state(String::new), use_state(String::new), use_state(String::new)];
    let most = if goal.trim().is_empty() { Ok(block.words) } else { goal.trim().parse() };
    let usual_task = match (block.kind, *most.as_ref().unwrap_or(&block.words)) {
        (BlockKind::Pipeline, most) => {
            format!("Fill the reservation table for an interval of at most {most}.")
        }
        (_, most) => format!("Schedule the block in at most {}.", counted(most, "word")),
    };
    let or = |text: &str, usual: &str| if text.trim().is_empty() { usual } else { text }.to_owned();
    let outcome = match most {
        Ok(goal) if goal >= block.bound => {
            let terms = Homework {
                title: or(&title, "Homework"),
                task: or(&task, &usual_task),
                block: block.number,
                goal,
            };
            let lesson = Lesson::homework(program, *stage, &terms);
            let link = address::shared_address_of(&lesson.state(0).expect("it has a page"));
            let save = move |_| export::download("exercise.json", lesson.text.as_bytes());
            html! {
                <>
                    <Copyable label="Exercise link" text={link} />
                    if goal < block.words {
                        <p class="warn">{format!("The compiler needs {}, so this goal may be out of reach.", block.words)}</p>
                    }
                    <p>
                        {"It holds the shader, the machine, the options and the block. "}
                        <code>{"slotscope grade"}</code>{" marks the students' links. "}
                        <button class="link" onclick={save}>{"Save as a lesson file"}</button>
                    </p>
                </>
            }
        }
        _ => {
            html! { <p class="bad" role="alert">{format!("The goal must be a whole number, and no schedule can beat {}.", block.bound)}</p> }
        }
    };
    let field = |label: &'static str, state: &UseStateHandle<String>, usual: String| {
        let setter = state.setter();
        html! {
            <label>{label}<input placeholder={usual} value={(**state).clone()} oninput={move |event| setter.set(typed(event))} /></label>
        }
    };
    html! {
        <div class="homework terms">
            {field("Title", &title, "Homework".into())}
            {field("Goal", &goal, block.words.to_string())}
            {field("Task", &task, usual_task)}
            {outcome}
        </div>
    }
}

pub fn hand_in(page: &Page) -> Html {
    let state = &page.session.state;
    let student = state.learn.lesson.as_ref().map(|it| it.student.clone());
    let oninput = actor(page).reform(|event| Action::SetStudent(typed(event)));
    html! {
        <div class="homework">
            <label>{"Your name"}<input autocomplete="name" value={student} {oninput} /></label>
            <Copyable label="Your link" text={address::shared_address_of(state)} />
        </div>
    }
}
