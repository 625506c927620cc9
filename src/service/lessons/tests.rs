//! Plays every lesson through, so that none goes stale when the compiler changes.

use std::collections::BTreeMap;
use std::path::PathBuf;

use protocol::learn::lesson::{
    Attempt, Exercise, Facts, Figures, Goal, LIVE_SCENE, Lesson, Opening, Page,
};
use protocol::learn::{Block, Hand, Judgement, Place};
use protocol::message::Verdict;
use slotscope::targets::TARGETS;

use super::*;

fn folder() -> PathBuf {
    testing::project_path("static/lessons")
}

fn read<T: serde::de::DeserializeOwned>(name: &str) -> T {
    let text = std::fs::read_to_string(folder().join(format!("{name}.json"))).unwrap();
    serde_json::from_str(&text).unwrap_or_else(|error| panic!("{name}.json: {error}"))
}

/// One page, with a student who tries right and wrong answers.
struct Student<'a> {
    learn: &'a mut Learn,
    page: &'a Page,
    program: Program,
    stage: Stage,
    facts: &'a BTreeMap<String, Facts>,
}

impl<'a> Student<'a> {
    fn figures(&self) -> Figures<'a> {
        Figures { scene: &self.page.scene, by_scene: self.facts }
    }

    fn block(&mut self) -> Block {
        largest_block(self.learn.open(None, &self.program, self.stage).unwrap())
            .expect("a scene has a block")
    }

    fn judge(&mut self, block: &Block, places: Vec<Option<Place>>) -> Judgement {
        let hand = Hand { block: block.summary.number, digest: block.digest, places };
        self.learn.open(None, &self.program, self.stage).unwrap().judge(&hand)
    }

    /// Whether each of a range of attempts meets the goal.
    fn attempts(&mut self, goal: &Goal) -> Vec<bool> {
        let figures = self.figures();
        let meets = |attempt: Attempt| goal.is_met(attempt, figures);
        match goal {
            Goal::Number(_) => (0..100).map(|number| meets(Attempt::Number(number))).collect(),
            Goal::Choice(all) => (0..all.len()).map(|it| meets(Attempt::Choice(it))).collect(),
            Goal::Operation(_) => {
                let block = self.block();
                let operations = 0..block.operations.len() as u32;
                operations.map(|index| meets(Attempt::Operation(&block, index))).collect()
            }
            Goal::Schedule(_) => {
                self.build_up().iter().map(|it| meets(Attempt::Move(it))).collect()
            }
            Goal::Refusal(_) => self.move_up().iter().map(|it| meets(Attempt::Move(it))).collect(),
            Goal::Pass(name) => {
                let Verdict::Differs(report) = check_program(&self.program, TARGETS).report.verdict
                else {
                    return Vec::new();
                };
                vec![report.contains(&format!("pass {name}")), meets(Attempt::Pass("from_glsl"))]
            }
            Goal::Settings { solution, .. } => [&self.page.scene, solution]
                .map(|scene| {
                    let mut by_scene = self.facts.clone();
                    by_scene.insert(LIVE_SCENE.into(), self.facts[scene].clone());
                    goal.is_met(Attempt::Settings, Figures { by_scene: &by_scene, ..figures })
                })
                .into(),
        }
    }

    /// Makes the compiler's schedule from an empty one, an operation at a time.
    fn build_up(&mut self) -> Vec<Judgement> {
        let block = self.block();
        let mut places = vec![None; block.operations.len()];
        let mut judgements = Vec::new();
        for (index, operation) in block.operations.iter().enumerate() {
            places[index] = Some(operation.place);
            judgements.push(self.judge(&block, places.clone()));
            if let Some(Judgement::Refused(_)) = judgements.last() {
                break;
            }
        }
        judgements
    }

    /// Moves each operation of the compiler's schedule to each slot of the first word.
    fn move_up(&mut self) -> Vec<Judgement> {
        let block = self.block();
        let mut judgements = Vec::new();
        for (index, operation) in block.operations.iter().enumerate() {
            for &column in &operation.columns {
                let mut places: Vec<_> = block.operations.iter().map(|it| Some(it.place)).collect();
                places[index] = Some(Place { word: 0, column: Some(column) });
                judgements.push(self.judge(&block, places));
            }
        }
        judgements
    }

    fn complaints(&mut self) -> Vec<String> {
        let (page, figures) = (self.page, self.figures());
        let mut texts: Vec<_> = page.text.iter().collect();
        let false_claims = page.assumes.iter().filter(|claim| !figures.holds(claim));
        let mut complaints: Vec<_> = false_claims.map(|it| format!("`{it}` is false")).collect();
        if let Some(Exercise { task, goal, hints, moral }) = &page.exercise {
            texts.extend([task, moral].into_iter().chain(hints));
            let outcomes = self.attempts(goal);
            if !outcomes.contains(&true) || !outcomes.contains(&false) {
                complaints.push("the exercise cannot be both passed and failed".into());
            }
            let is_by_hand = matches!(page.opens, Opening::EmptyHand | Opening::CompilersHand);
            if matches!(goal, Goal::Schedule(_) | Goal::Refusal(_)) && !is_by_hand {
                complaints.push("the exercise needs a schedule by hand".into());
            }
        }
        let unfilled = texts.into_iter().filter(|text| figures.fill(text).contains('…'));
        complaints.extend(unfilled.map(|text| format!("a fact is unknown in: {text}")));
        complaints
    }
}

fn complaints(lesson: &Lesson) -> Vec<String> {
    let (learn, mut facts, mut complaints) =
        (&mut Learn::new(TARGETS), BTreeMap::new(), Vec::new());
    for scene in lesson.scenes.keys() {
        let (program, stage) = lesson.program(scene).expect("a scene has a source");
        facts.insert(
            scene.clone(),
            super::facts(learn, &program, stage, TARGETS).expect("a scene compiles"),
        );
    }
    for page in &lesson.pages {
        let (program, stage) = lesson.program(&page.scene).expect("a page has a scene");
        let found = Student { learn, page, program, stage, facts: &facts }.complaints();
        let describe = |it| format!("{}: {it}, with {:?}", page.title, facts[&page.scene]);
        complaints.extend(found.into_iter().map(describe));
    }
    complaints
}

#[test]
fn every_lesson_is_true_and_can_be_played_through() {
    let names: Vec<String> = read("index");
    assert_eq!(names.len() + 1, std::fs::read_dir(folder()).unwrap().count(), "one is not listed");
    let complaints: Vec<_> = names.iter().flat_map(|name| complaints(&read(name))).collect();
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

#[test]
fn a_lesson_that_has_gone_stale_is_noticed() {
    let mut lesson: Lesson = read("slots");
    let page = &mut lesson.pages[2];
    page.assumes.push("words > operations".into());
    page.text.push("{no_such_fact}".into());
    page.exercise.as_mut().unwrap().goal = Goal::Schedule("1".into());
    assert_eq!(complaints(&lesson).len(), 3);
}
