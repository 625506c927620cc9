//! The lesson pane: the list of lessons, or a page of one.

use protocol::learn::lesson::Lesson;
use yew::prelude::*;

use super::{LESSONS, Open, exercise, open, rich};
use crate::app::Message;
use crate::components::icons::Icon;
use crate::components::{Contents, Page, placeholder};
use crate::learn::{Action, does};
use crate::store;

pub fn pane(page: &Page) -> Contents {
    match (LESSONS.get(), open(page.session), &page.session.learn.lesson_fault) {
        (Some(lessons), Some(open), _) => lesson_page(page, lessons, open),
        (Some(lessons), None, _) => Contents { body: list(page, lessons), ..Contents::default() },
        (None, _, Some(fault)) => {
            let retry = does(page, Action::LessonsLoaded(None));
            let caption = html! { <button class="link" onclick={retry}>{"Try again"}</button> };
            Contents { tabs: None, caption, body: placeholder(fault) }
        }
        (None, _, None) => {
            Contents { body: placeholder("Loading the lessons…"), ..Contents::default() }
        }
    }
}

/// Opens a page as any program is opened, so that the user's own text is kept as a draft.
fn turn_to(page: &Page, lesson: &'static Lesson, number: usize) -> Callback<MouseEvent> {
    let is_presenting = page.session.state.learn.is_presenting;
    page.app.callback(move |_| {
        let mut state = lesson.state(number);
        if let Some(state) = &mut state {
            state.learn.is_presenting = is_presenting;
            store::recall_lesson_hands(&mut state.learn);
        }
        Message::open(state.ok_or_else(|| format!("A scene is missing from {}.", lesson.title)))
    })
}

fn list(page: &Page, lessons: &'static [Lesson]) -> Html {
    let is_done = |lesson: &'static Lesson| {
        let mut pages = (0..lesson.pages.len()).map(|number| Open { lesson, number });
        pages.all(|open| open.page().exercise.is_none() || exercise::was_solved(open))
    };
    html! {
        <div class="syllabus">
            if page.session.state.learn.lesson.is_some() {
                <p>{"The link's lesson is not on this site. These are."}</p>
            }
            for (lesson, number) in lessons.iter().zip(1..) {
                <button class="entry" onclick={turn_to(page, lesson, 0)}>
                    if is_done(lesson) {
                        <span class="ordinal done" role="img" aria-label="Done:">{Icon::Check.draw()}</span>
                    } else {
                        <span class="ordinal">{number}</span>
                    }
                    <b>{&lesson.title}</b>
                    <span>{&lesson.summary}</span>
                </button>
            }
        </div>
    }
}

fn lesson_page(page: &Page, lessons: &'static [Lesson], open: Open) -> Contents {
    let (Open { lesson, number }, session) = (open, page.session);
    let position = lessons.iter().position(|other| other.name == lesson.name).unwrap_or(0);
    let (next, onwards) = match lessons.get(position + 1) {
        _ if number + 1 < lesson.pages.len() => ("Next", turn_to(page, lesson, number + 1)),
        Some(following) => ("Next lesson", turn_to(page, following, 0)),
        None => ("Finish", does(page, Action::LeaveLesson)),
    };
    let figures = open.figures(session);
    let scene = lesson.program(&open.page().scene).map(|(program, _)| program);
    let has_strayed = scene.is_some_and(|scene| {
        let program = &session.state.program;
        scene.sources != program.sources || !open.watches_settings() && scene != *program
    });
    let body = html! {
        <>
            <><article key={format!("{} {number}", lesson.name)} class="lesson" tabindex="0">
                <p class="eyebrow">{&lesson.title}</p>
                <h3>{&open.page().title}</h3>
                {for open.page().text.iter().map(|text| html! { <p>{rich(&figures.fill(text))}</p> })}
                {exercise::exercise(session, open, has_strayed)}
                if has_strayed {
                    <p class="strayed">
                        {"The panes now show another program than this page is about. "}
                        <button class="link" onclick={turn_to(page, lesson, number)}>{"Restore it"}</button>
                    </p>
                }
            </article></>
            <div class="pager">
                <button class="control" disabled={number == 0} onclick={turn_to(page, lesson, number.saturating_sub(1))}>
                    {"Back"}
                </button>
                <span>{format!("{} of {}", number + 1, lesson.pages.len())}</span>
                <button class="control onwards" onclick={onwards}>{next}</button>
            </div>
        </>
    };
    Contents {
        tabs: Some(html! { <h2>{format!("Lesson {}", position + 1)}</h2> }),
        caption: html! { <button class="link" onclick={does(page, Action::LeaveLesson)}>{"All lessons"}</button> },
        body,
    }
}
