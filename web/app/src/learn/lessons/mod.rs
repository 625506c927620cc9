//! The lessons: loading them, which one is open, and the facts that it quotes.

mod exercise;
mod homework;
mod pane;
mod progress;

use std::cell::RefCell;
use std::sync::OnceLock;

pub use pane::pane;
use protocol::learn::lesson::{Facts, Figures, Goal, LIVE_SCENE, Lesson, Page};
use protocol::request::GetFacts;
use protocol::{Mode, Program, Stage};
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::{JsFuture, future_to_promise, spawn_local};
use yew::prelude::*;

use super::Action;
use crate::app::Message;
use crate::files;
use crate::query::Query;
use crate::session::Session;

/// They outlive the model, which starts afresh with every page that is turned.
static LESSONS: OnceLock<Vec<Lesson>> = OnceLock::new();

thread_local! {
    /// The lessons that came in links. Each is read once, and kept like the site's own.
    static BROUGHT: RefCell<Vec<&'static Lesson>> = RefCell::default();
}

/// A lesson, open at one of its pages.
#[derive(Clone, Copy)]
pub struct Open {
    lesson: &'static Lesson,
    number: usize,
}

impl PartialEq for Open {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.lesson, other.lesson) && self.number == other.number
    }
}

impl Open {
    pub fn page(self) -> &'static Page {
        &self.lesson.pages[self.number]
    }

    fn figures(self, session: &Session) -> Figures<'_> {
        Figures { scene: &self.page().scene, by_scene: &session.learn.facts, answer: None }
    }

    /// The name and program of each scene, and the stage that it is about.
    fn scenes(self) -> impl Iterator<Item = (&'static String, (Program, Stage))> {
        self.lesson.scenes.keys().filter_map(move |name| Some((name, self.lesson.program(name)?)))
    }

    /// Why the panes no longer show what the page is about, if they do not.
    fn why_strayed(self, program: &Program) -> Option<&'static str> {
        let (scene, _) = self.lesson.program(&self.page().scene)?;
        if scene.sources != program.sources {
            Some("The panes now show another program than this page is about.")
        } else if scene.options.fault.is_some() && scene.options.fault != program.options.fault {
            Some(
                "That switched the planted fault off. A real bug has no such switch, so the exercise needs it back.",
            )
        } else if scene != *program && !self.watches_settings() {
            Some("The target or the options are no longer those that this page is about.")
        } else {
            None
        }
    }

    /// Whether the page is one that `slotscope grade` marks.
    fn is_homework(self) -> bool {
        let asks_schedule =
            self.page().exercise.as_ref().is_some_and(|it| matches!(it.goal, Goal::Schedule(_)));
        asks_schedule && !self.lesson.text.is_empty()
    }

    fn watches_settings(self) -> bool {
        self.page().exercise.as_ref().is_some_and(|it| matches!(it.goal, Goal::Settings { .. }))
    }
}

/// A link to a page that is gone opens at the last.
pub fn open(session: &Session) -> Option<Open> {
    let bookmark = session.state.learn.lesson.as_ref()?;
    let lesson = match bookmark.text.is_empty() {
        true => LESSONS.get()?.iter().find(|lesson| lesson.name == bookmark.name)?,
        false => brought(&bookmark.text).ok()?,
    };
    Some(Open { lesson, number: lesson.pages.len().checked_sub(1)?.min(bookmark.page as usize) })
}

fn brought(text: &str) -> Result<&'static Lesson, String> {
    BROUGHT.with_borrow_mut(|known| {
        if let Some(lesson) = known.iter().find(|it| it.text == text) {
            return Ok(*lesson);
        }
        known.push(Box::leak(Box::new(Lesson::parse(text)?)));
        Ok(known[known.len() - 1])
    })
}

/// A handler that opens the first lesson, or the list if the lessons cannot be loaded.
pub fn start(page: &crate::components::Page) -> Callback<MouseEvent> {
    page.app.callback_future(|_| async {
        if LESSONS.get().is_none()
            && let Ok(lessons) = load().await
        {
            let _ = LESSONS.set(lessons);
        }
        match LESSONS.get().and_then(|lessons| lessons.first()?.state(0)) {
            Some(state) => Message::open(Ok(state)),
            None => Message::Act(crate::action::Action::SetMode(Mode::Learn)),
        }
    })
}

pub fn queries(session: &Session) -> Vec<Query> {
    let Some(open) = open(session) else { return Vec::new() };
    let live = open.watches_settings().then(|| (session.state.program.clone(), session.stage()));
    let query = |(program, stage): (Program, Stage)| {
        Query::new(GetFacts { program: program.clone(), stage }, move |session, facts| {
            keep_facts(session, &program, &facts.unwrap_or_default());
        })
    };
    open.scenes().map(|(_, program)| program).chain(live).map(query).collect()
}

fn keep_facts(session: &mut Session, program: &Program, facts: &Facts) {
    let scenes = open(session).into_iter().flat_map(Open::scenes);
    let names = scenes.filter(|(_, scene)| scene.0 == *program).map(|(name, _)| name.as_str());
    for name in names.chain((*program == session.state.program).then_some(LIVE_SCENE)) {
        session.learn.facts.insert(name.into(), facts.clone());
    }
}

#[derive(PartialEq, Properties)]
pub struct LoaderProps {
    /// False from a failure until the user asks for another try.
    pub is_wanted: bool,
    pub act: Callback<Action>,
}

#[component]
pub fn Loader(props: &LoaderProps) -> Html {
    let act = props.act.clone();
    use_effect_with(props.is_wanted, move |&is_wanted| {
        if is_wanted && LESSONS.get().is_none() {
            spawn_local(async move {
                let loaded = load().await.map(|lessons| LESSONS.set(lessons));
                act.emit(Action::LessonsLoaded(loaded.err()));
            });
        }
    });
    Html::default()
}

async fn load() -> Result<Vec<Lesson>, String> {
    let damaged = |name: &str, error| format!("lessons/{name}.json is damaged: {error}.");
    let index = files::fetch("lessons/index.json".into()).await?;
    let names: Vec<String> = serde_json::from_str(&index).map_err(|it| damaged("index", it))?;
    // A promise starts at once, so the files arrive side by side.
    let start = |name: &String| {
        let text = files::fetch(format!("lessons/{name}.json"));
        future_to_promise(async { text.await.map(JsValue::from).map_err(JsValue::from) })
    };
    let texts: Vec<_> = names.iter().map(start).map(JsFuture::from).collect();
    let (string, mut lessons) =
        (|value: JsValue| value.as_string().unwrap_or_default(), Vec::new());
    for (name, text) in names.into_iter().zip(texts) {
        let text = text.await.map(string).map_err(string)?;
        let lesson = serde_json::from_str(&text).map_err(|error| damaged(&name, error))?;
        lessons.push(Lesson { name, ..lesson });
    }
    Ok(lessons)
}

/// Sets what is between double asterisks in bold, and between backticks as code.
fn rich(text: &str) -> Html {
    let part = |(index, part)| {
        let part = crate::components::notes::with_code(part);
        if index % 2 == 0 {
            part
        } else {
            html! { <b>{part}</b> }
        }
    };
    text.split("**").enumerate().map(part).collect()
}
