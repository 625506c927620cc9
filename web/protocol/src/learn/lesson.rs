//! A lesson, as its file gives it. Its text holds no figures, only the names of facts that the
//! compiler supplies.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Activity, Block, Bookmark, Hand, Judgement};
use crate::message::Verdict;
use crate::{Mode, Options, Program, Stage, State};

/// Figures about one program, such as `words`, by name.
pub type Facts = BTreeMap<String, u32>;

/// The scene name that stands for the program as the student has it.
pub const LIVE_SCENE: &str = "now";

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lesson {
    /// The name of the lesson's file, without its extension.
    #[serde(skip)]
    pub name: String,
    pub title: String,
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
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Page {
    pub title: String,
    pub scene: String,
    pub opens: Opening,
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
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exercise {
    pub task: String,
    pub goal: Goal,
    /// They are shown one at a time. The last gives the answer away.
    pub hints: Vec<String>,
    /// It is shown when the exercise is solved.
    pub moral: String,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Goal {
    /// Type the value of this fact.
    Number(String),
    Choice(Vec<Choice>),
    /// Select such an operation.
    Operation(Wanted),
    /// Make a correct schedule by hand, in no more words than this fact.
    Schedule(String),
    /// Make a move that this rule refuses.
    Refusal(String),
    /// Choose this pass.
    Pass(String),
    /// Change the options or the target until the claims hold, as they do in the scene `solution`.
    Settings {
        until: Vec<String>,
        solution: String,
    },
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Choice {
    pub text: String,
    /// Why the choice is wrong. The right choice has none.
    pub objection: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wanted {
    /// The one that the scheduler puts in a slot first.
    FirstChoice,
    /// One that can be delayed without lengthening the critical path.
    WithSlack,
}

/// Something that the student has done.
#[derive(Clone, Copy)]
pub enum Attempt<'a> {
    Number(u32),
    Choice(usize),
    Operation(&'a Block, u32),
    Move(&'a Judgement),
    Pass(&'a str),
    /// The options and the target, whose effects are in the facts of [`LIVE_SCENE`].
    Settings,
}

impl Lesson {
    /// A scene's program, and the stage that the scene is about.
    pub fn program(&self, scene: &str) -> Option<(Program, Stage)> {
        let scene = self.scenes.get(scene)?;
        let shader = scene.source_of.as_ref().map_or(Some(scene), |it| self.scenes.get(it))?;
        let (target, options) = (scene.target.clone(), scene.options.clone());
        let mut program = Program { target, options, ..Program::default() };
        program.set_text(shader.stage?, shader.source.join("\n"));
        Some((program, shader.stage?))
    }

    /// What the explorer shows when a page is turned to.
    pub fn state(&self, page: usize) -> Option<State> {
        let Page { scene, opens, .. } = self.pages.get(page)?;
        let (program, stage) = self.program(scene)?;
        let (activity, step) = match opens {
            Opening::SchedulerStart | Opening::Passes => (Activity::Scheduler, 0),
            Opening::SchedulerEnd => (Activity::Scheduler, u32::MAX),
            Opening::AllocatorStart => (Activity::Allocator, 0),
            Opening::AllocatorEnd => (Activity::Allocator, u32::MAX),
            Opening::EmptyHand | Opening::CompilersHand => (Activity::ByHand, 0),
        };
        let learn = super::State {
            activity,
            step,
            hand: (*opens == Opening::EmptyHand).then(Hand::default),
            lesson: Some(Bookmark { name: self.name.clone(), page: page as u32 }),
            ..super::State::default()
        };
        let (title, mode) = (self.title.clone(), Mode::Learn);
        Some(State { title, program, stage: Some(stage), mode, learn, ..State::default() })
    }
}

/// The facts that one page can quote.
#[derive(Clone, Copy)]
pub struct Figures<'a> {
    /// The scene of a fact that names none.
    pub scene: &'a str,
    pub by_scene: &'a BTreeMap<String, Facts>,
}

impl Figures<'_> {
    /// The value of a number, of `fact` or of `scene.fact`.
    pub fn value(self, name: &str) -> Option<u32> {
        let (scene, fact) = name.split_once('.').unwrap_or((self.scene, name));
        name.parse().ok().or_else(|| self.by_scene.get(scene)?.get(fact).copied())
    }

    /// Replaces `{fact}` with its value, and `{fact noun}` with the value and the noun in the right
    /// number. A fact that is not known stays as `…`.
    pub fn fill(self, text: &str) -> String {
        let mut pieces = text.split('{');
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (inside, after) = piece.split_once('}').unwrap_or((piece, ""));
            let (name, noun) = inside.split_at(inside.find(' ').unwrap_or(inside.len()));
            let value = self.value(name);
            filled += &value.map_or("…".into(), |value| value.to_string());
            filled.extend([
                noun,
                if noun.is_empty() || value == Some(1) { "" } else { "s" },
                after,
            ]);
        }
        filled
    }

    /// Whether a claim such as `words < other.words` holds. An unknown fact makes it false.
    pub fn holds(self, claim: &str) -> bool {
        let [left, relation, right] = claim.split(' ').collect::<Vec<_>>()[..] else {
            return false;
        };
        self.value(left).zip(self.value(right)).is_some_and(|(left, right)| match relation {
            "<" => left < right,
            "<=" => left <= right,
            "==" => left == right,
            ">=" => left >= right,
            ">" => left > right,
            _ => false,
        })
    }
}

impl Goal {
    pub fn is_met(&self, attempt: Attempt, figures: Figures) -> bool {
        match (self, attempt) {
            (Goal::Number(fact), Attempt::Number(number)) => figures.value(fact) == Some(number),
            (Goal::Choice(choices), Attempt::Choice(index)) => {
                choices.get(index).is_some_and(|choice| choice.objection.is_none())
            }
            (Goal::Operation(Wanted::FirstChoice), Attempt::Operation(block, operation)) => {
                let mut choices = block.steps.iter().filter_map(|step| step.choice);
                choices.find(|&it| !block.operations[it as usize].columns.is_empty())
                    == Some(operation)
            }
            (Goal::Operation(Wanted::WithSlack), Attempt::Operation(block, operation)) => {
                let operation = block.operations.get(operation as usize);
                operation.is_some_and(|it| !it.columns.is_empty() && it.earliest < it.latest)
            }
            (Goal::Schedule(most), Attempt::Move(Judgement::Scored(score))) => {
                matches!(score.verdict, Verdict::Agrees(_))
                    && figures.value(most).is_some_and(|most| score.words.len() as u32 <= most)
            }
            (Goal::Refusal(name), Attempt::Move(Judgement::Refused(reason))) => {
                reason.rule.as_ref().is_some_and(|rule| rule.name == **name)
            }
            (Goal::Pass(name), Attempt::Pass(chosen)) => name == chosen,
            (Goal::Settings { until, .. }, Attempt::Settings) => {
                until.iter().all(|claim| figures.holds(claim))
            }
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_and_claims_take_their_figures_from_the_facts() {
        let facts = |words| Facts::from([("words".into(), words)]);
        let by_scene = BTreeMap::from([("wide".into(), facts(1)), ("thin".into(), facts(4))]);
        let figures = Figures { scene: "wide", by_scene: &by_scene };
        assert_eq!(
            figures.fill("{words word}, not {thin.words word} or {spills}."),
            "1 word, not 4 words or …."
        );
        assert!(figures.holds("words < thin.words") && figures.holds("thin.words == 4"));
        assert!(!figures.holds("words > 1") && !figures.holds("spills == 0"));
    }
}
