//! A lesson, as its file gives it. Its text holds no figures, only the names of facts that the
//! compiler supplies.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;

pub use super::exercise::{Assessment, Attempt, Exercise, Goal};
pub use super::figures::{Facts, Figures, LIVE_SCENE};
use super::{Activity, Bookmark, Hand};
use crate::message::File;
use crate::{Mode, Options, Program, Stage, State};

/// Each scene is compiled when its lesson opens.
const MAX_SCENES: usize = 32;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lesson {
    /// The name of the lesson's file, without its extension.
    #[serde(skip)]
    pub name: String,
    /// The whole file, unless it is one of the site's. A link then carries it.
    #[serde(skip)]
    pub text: String,
    pub title: String,
    #[serde(default)]
    pub summary: String,
    pub scenes: BTreeMap<String, Scene>,
    pub pages: Vec<Page>,
}

/// A program to show, or to quote figures from.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scene {
    target: String,
    options: Options,
    stage: Option<Stage>,
    /// The lines of the source.
    source: Vec<String>,
    /// The scene whose stage and source this one shares.
    source_of: Option<String>,
    /// A whole program, as in a link, in place of `target`, `options` and `source`.
    program: Option<Program>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Page {
    pub title: String,
    pub scene: String,
    pub opens: Opening,
    /// The block that is on the board, if it is not the usual one.
    pub block: Option<u32>,
    /// Paragraphs. `{words}` is a fact about this page's scene, and `{other.words}` about another.
    pub text: Vec<String>,
    /// What the text takes for granted, such as `words == bound`. The tests check each.
    #[serde(default)]
    pub assumes: Vec<String>,
    pub exercise: Option<Exercise>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Opening {
    SchedulerStart,
    SchedulerEnd,
    AllocatorStart,
    AllocatorEnd,
    EmptyHand,
    CompilersHand,
    Passes,
    LoopsStart,
    /// The end of the schedule, beside the chart of cycles.
    Cycles,
    /// The end of a loop's replay, beside its overlapping iterations.
    Overlap,
}

/// The terms on which a lecturer sets the block on the board as an exercise.
pub struct Homework {
    pub title: String,
    pub task: String,
    pub block: u32,
    /// The most words, or the longest interval, that earns the mark.
    pub goal: u32,
}

impl Lesson {
    /// Reads a lesson that is not the site's. Its name is made from its text.
    pub fn parse(text: &str) -> Result<Self, String> {
        let lesson: Self = serde_json::from_str(text).map_err(|error| error.to_string())?;
        let named = lesson.scenes.keys().chain(lesson.pages.iter().map(|page| &page.scene));
        if lesson.pages.is_empty() {
            Err("a lesson needs a page".to_owned())
        } else if lesson.scenes.len() > MAX_SCENES {
            Err(format!("a lesson may have at most {MAX_SCENES} scenes"))
        } else if let Some(scene) = named.into_iter().find(|it| lesson.program(it).is_none()) {
            Err(format!("the scene `{scene}` is missing, or has no `stage`"))
        } else {
            let name = format!("{:016x}", view::Fnv::BITS_64.digest(text.bytes()));
            Ok(Self { name, text: text.to_owned(), ..lesson })
        }
    }

    /// If the files are one lesson, the state that shows its first page. No shader starts with a brace.
    pub fn open_file(files: &[File]) -> Option<Result<State, String>> {
        let [File { name, text }] = files else { return None };
        let open = || Self::parse(text).map(|it| it.state(0).expect("it has a page with a scene"));
        text.trim_start()
            .starts_with('{')
            .then(|| open().map_err(|why| format!("{name} is not a lesson: {why}")))
    }

    /// A lesson of one page, whose exercise is to schedule a block of `program`.
    pub fn homework(program: &Program, stage: Stage, terms: &Homework) -> Self {
        let file = json!({
            "title": "Exercise",
            "scenes": { "set": { "stage": stage, "program": program.as_own() } },
            "pages": [{
                "title": terms.title,
                "scene": "set",
                "opens": "empty_hand",
                "block": terms.block,
                "text": [],
                "exercise": {
                    "task": terms.task,
                    "goal": { "schedule": terms.goal.to_string() },
                    "moral": "Hand in the link below.",
                },
            }],
        });
        Self::parse(&file.to_string()).expect("it has the fields of a lesson")
    }

    /// A scene's program, and the stage that the scene is about.
    pub fn program(&self, scene: &str) -> Option<(Program, Stage)> {
        let scene = self.scenes.get(scene)?;
        let shader = scene.source_of.as_ref().map_or(Some(scene), |it| self.scenes.get(it))?;
        let (target, options) = (scene.target.clone(), scene.options.clone());
        let mut program = Program { target, options, ..Program::default() };
        program.set_text(shader.stage?, shader.source.join("\n"));
        let mut program = scene.program.clone().unwrap_or(program);
        program.unify_line_ends();
        Some((program, shader.stage?))
    }

    /// What the explorer shows when a page is turned to.
    pub fn state(&self, page: usize) -> Option<State> {
        let &Page { ref scene, opens, block, .. } = self.pages.get(page)?;
        let (program, stage) = self.program(scene)?;
        let (activity, step) = match opens {
            Opening::SchedulerStart | Opening::Passes => (Activity::Scheduler, 0),
            Opening::SchedulerEnd | Opening::Cycles | Opening::Overlap => {
                (Activity::Scheduler, u32::MAX)
            }
            Opening::AllocatorStart => (Activity::Allocator, 0),
            Opening::AllocatorEnd => (Activity::Allocator, u32::MAX),
            Opening::EmptyHand | Opening::CompilersHand => (Activity::ByHand, 0),
            Opening::LoopsStart => (Activity::Loops, 0),
        };
        let (name, text, student) = (self.name.clone(), self.text.clone(), String::new());
        let learn = super::State {
            activity,
            step,
            block,
            shows_ranges: opens == Opening::Overlap,
            shows_cycles: opens == Opening::Cycles,
            hand: (opens == Opening::EmptyHand).then(Hand::default),
            lesson: Some(Bookmark { name, page: page as u32, text, student }),
            ..super::State::default()
        };
        let (title, mode) = (self.title.clone(), Mode::Learn);
        Some(State { title, program, stage: Some(stage), mode, learn, ..State::default() })
    }
}
