//! The lesson pane: the list of lessons, or a page of one.

use protocol::learn::lesson::Lesson;
use yew::prelude::*;

use super::{LESSONS, Open, brought, exercise, homework, open, progress, rich};
use crate::app::Message;
use crate::components::icons::Icon;
use crate::components::{Contents, Page, placeholder};
use crate::learn::{Action, does};
use crate::store;

pub fn pane(page: &Page) -> Contents {
    let toggle = |label: &'static str| html! { <button class="link" onclick={does(page, Action::ToggleSetting)}>{label}</button> };
    match (LESSONS.get(), open(page.session), &page.session.learn.lesson_fault) {
        (_, Some(open), _) => lesson_page(page, open),
        _ if page.session.learn.is_setting_exercise => Contents {
            tabs: Some(html! { <h2>{"Set as exercise"}</h2> }),
            caption: toggle("All lessons"),
            body: homework::set(page),
        },
        (Some(lessons), None, _) => {
            Contents { tabs: None, caption: toggle("Set as exercise"), body: list(page, lessons) }
        }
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
    let student =
        page.session.state.learn.lesson.as_ref().map(|it| it.student.clone()).unwrap_or_default();
    page.app.callback(move |_| {
        let mut state = lesson.state(number);
        if let Some(state) = &mut state {
            state.learn.is_presenting = is_presenting;
            state.learn.lesson.iter_mut().for_each(|it| it.student.clone_from(&student));
            store::recall_lesson_hands(&mut state.learn);
        }
        Message::open(state.ok_or_else(|| format!("A scene is missing from {}.", lesson.title)))
    })
}

fn list(page: &Page, lessons: &'static [Lesson]) -> Html {
    let entry = |(lesson, ordinal): (&'static Lesson, u32)| {
        let pages = progress::of(lesson);
        let solved = pages.iter().filter(|it| it.1).count();
        // A lesson that was begun goes on at its first unsolved page.
        let next = pages.iter().find(|it| solved > 0 && !it.1).map(|it| it.0);
        html! {
            <button class="entry" onclick={turn_to(page, lesson, next.unwrap_or(0))}>
                if solved == pages.len() {
                    <span class="ordinal done" role="img" aria-label="Done:">{Icon::Check.draw()}</span>
                } else {
                    <span class="ordinal">{ordinal}</span>
                }
                <b>{&lesson.title}</b>
                <span>
                    {&lesson.summary}
                    if next.is_some() {
                        <i class="good">{format!(" {solved} of {} solved.", pages.len())}</i>
                    }
                </span>
            </button>
        }
    };
    let notice =
        page.session.state.learn.lesson.as_ref().map(|bookmark| match brought(&bookmark.text) {
            Err(why) if !bookmark.text.is_empty() => {
                format!("The link's lesson cannot be read: {why}.")
            }
            _ => "The link's lesson is not on this site. These are.".to_owned(),
        });
    html! {
        <div class="syllabus">
            if let Some(notice) = notice {
                <p>{notice}</p>
            }
            {for lessons.iter().zip(1..).map(entry)}
        </div>
    }
}

fn lesson_page(page: &Page, open: Open) -> Contents {
    let (Open { lesson, number }, session) = (open, page.session);
    let lessons = LESSONS.get().map_or(&[][..], Vec::as_slice);
    let position = lessons.iter().position(|other| other.name == lesson.name);
    let (next, onwards) = match position.and_then(|it| lessons.get(it + 1)) {
        _ if number + 1 < lesson.pages.len() => ("Next", turn_to(page, lesson, number + 1)),
        Some(following) => ("Next lesson", turn_to(page, following, 0)),
        None => ("Finish", does(page, Action::LeaveLesson)),
    };
    let (figures, strayed) = (open.figures(session), open.why_strayed(&session.state.program));
    let body = html! {
        <>
            <><article key={format!("{} {number}", lesson.name)} class="lesson" tabindex="0">
                <p class="eyebrow">{&lesson.title}</p>
                <h3>{&open.page().title}</h3>
                {for open.page().text.iter().map(|text| html! { <p>{rich(&figures.fill(text))}</p> })}
                {exercise::exercise(session, open, strayed.is_some())}
                if open.is_homework() {
                    {homework::hand_in(page)}
                }
                if let Some(why) = strayed {
                    <p class="strayed">
                        {why}{" "}
                        <button class="link" onclick={turn_to(page, lesson, number)}>{"Restore it"}</button>
                    </p>
                }
            </article></>
            <div class="pager" hidden={open.is_homework() && lesson.pages.len() == 1}>
                <button class="control" disabled={number == 0} onclick={turn_to(page, lesson, number.saturating_sub(1))}>
                    {"Back"}
                </button>
                <span>{format!("{} of {}", number + 1, lesson.pages.len())}</span>
                <button class="control onwards" onclick={onwards}>{next}</button>
            </div>
        </>
    };
    Contents {
        tabs: Some(
            html! { <h2>{position.map_or("Lesson".to_owned(), |it| format!("Lesson {}", it + 1))}</h2> },
        ),
        caption: html! { <button class="link" onclick={does(page, Action::LeaveLesson)}>{"All lessons"}</button> },
        body,
    }
}
