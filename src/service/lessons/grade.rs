//! Marks students' links against a lecturer's exercise.
//!
//! A link is the student's own text, so only its places count. They are judged afresh for the
//! lecturer's program, and the machine words that the link holds are ignored.

use std::collections::BTreeMap;

use base::source::Stage;
use driver::Targets;
use protocol::learn::lesson::{Assessment, Attempt, Facts, Figures, Goal, Lesson};
use protocol::learn::{BlockSummary, Hand, Judgement};
use protocol::{Program, State};
use view::{IntoTree, counted};

use crate::learn::Learn;

pub struct Grader {
    learn: Learn,
    lesson: Lesson,
    page: usize,
    facts: BTreeMap<String, Facts>,
    program: Program,
    stage: Stage,
    /// The number and the digest of the block.
    block: (u32, u32),
    /// The block's operations that take a slot.
    slotted: Vec<usize>,
    goal: u32,
}

pub struct Mark {
    /// The name that the student typed.
    pub student: String,
    pub is_earned: bool,
    /// The words or the interval of a legal schedule.
    pub words: Option<u32>,
    pub reason: String,
}

impl Mark {
    pub fn refused(reason: impl Into<String>) -> Self {
        Self { student: String::new(), is_earned: false, words: None, reason: reason.into() }
    }
}

impl Grader {
    /// The error says why the link is not an exercise that can be marked.
    pub fn new(exercise: &State, targets: Targets) -> Result<Self, String> {
        let bookmark = exercise.learn.lesson.as_ref().filter(|it| !it.text.is_empty());
        let bookmark = bookmark.ok_or(
            "this link holds no exercise; make one with \"Set as exercise\" in the Learn mode",
        )?;
        let (lesson, number) = (Lesson::parse(&bookmark.text)?, bookmark.page as usize);
        let page = lesson.pages.get(number).ok_or("the link's lesson has no such page")?;
        let Some(Goal::Schedule(goal)) = page.exercise.as_ref().map(|it| &it.goal) else {
            return Err("this page of the lesson does not ask for a schedule".to_owned());
        };
        let mut learn = Learn::new(targets);
        let facts_of = |scene: &String| {
            let (program, stage) = lesson.program(scene)?;
            Some((scene.clone(), super::facts(&mut learn, &program, stage, targets)?))
        };
        let facts = lesson.scenes.keys().filter_map(facts_of).into_map();
        let (program, stage) = lesson.program(&page.scene).expect("the scenes were checked");
        let scheduled =
            learn.open(None, &program, stage).ok_or("the exercise's target does not exist")?;
        let chosen = BlockSummary::choose(&scheduled.blocks(), page.block);
        let block = chosen
            .filter(|&it| page.block.is_none_or(|set| set == it))
            .and_then(|it| scheduled.block(it));
        let block =
            block.ok_or("the exercise's shader does not compile to the block that was set")?;
        let slotted = (0..block.operations.len())
            .filter(|&it| !block.operations[it].columns.is_empty())
            .collect();
        let figures = Figures { scene: &page.scene, by_scene: &facts, answer: None };
        let goal =
            figures.value(goal).ok_or(format!("the exercise's goal `{goal}` is not known"))?;
        let block = (block.summary.number, block.digest);
        Ok(Self { learn, lesson, page: number, facts, program, stage, block, slotted, goal })
    }

    /// The most words, or the longest interval, that earns the mark.
    pub fn goal(&self) -> u32 {
        self.goal
    }

    pub fn mark(&mut self, answer: &State) -> Mark {
        let bookmark = answer.learn.lesson.as_ref();
        let is_ours = |hand: &&Hand| (hand.block, hand.digest) == self.block;
        let hand =
            answer.learn.hand.iter().chain(answer.learn.other_hands.iter().rev()).find(is_ours);
        let has_other_terms =
            bookmark.is_some_and(|it| it.text != self.lesson.text || it.page as usize != self.page);
        let mark = match hand {
            _ if has_other_terms => {
                Mark::refused("It answers another exercise, or the exercise was changed.")
            }
            _ if !self.has_same_program(answer) => {
                Mark::refused("Its shader, machine or options are not those of the exercise.")
            }
            None => Mark::refused("It holds no schedule of the exercise's block."),
            Some(hand) => self.judge(hand),
        };
        Mark { student: bookmark.map(|it| it.student.clone()).unwrap_or_default(), ..mark }
    }

    /// A stage without text is not part of a program, and the order of the stages means nothing.
    fn has_same_program(&self, State { program, .. }: &State) -> bool {
        Stage::ALL.into_iter().all(|it| program.text(it).trim() == self.program.text(it).trim())
            && (&program.target, &program.options) == (&self.program.target, &self.program.options)
    }

    fn judge(&mut self, hand: &Hand) -> Mark {
        let stage = self.learn.open(None, &self.program, self.stage).expect("it was opened before");
        let (judgement, page) = (stage.judge(hand), &self.lesson.pages[self.page]);
        let figures = Figures { scene: &page.scene, by_scene: &self.facts, answer: None };
        let exercise = page.exercise.as_ref().expect("the page was checked");
        let assessment = exercise.assess(Attempt::Move(hand, &judgement), figures);
        let left =
            self.slotted.iter().filter(|&&it| hand.places.get(it).is_none_or(Option::is_none));
        match (assessment, judgement) {
            (Assessment::Met, Judgement::Scored(score)) => {
                let (words, reason) = (Some(score.length), score.text);
                Mark { student: String::new(), is_earned: true, words, reason }
            }
            (Assessment::Missed(why), Judgement::Scored(score)) => {
                Mark { words: Some(score.length), ..Mark::refused(why) }
            }
            (Assessment::Missed(why), _) => Mark::refused(why),
            (_, Judgement::Outdated) => {
                Mark::refused("Its schedule does not fit the exercise's block.")
            }
            _ => Mark::refused(format!(
                "It leaves {} unplaced.",
                counted(left.count() as u32, "operation")
            )),
        }
    }
}
