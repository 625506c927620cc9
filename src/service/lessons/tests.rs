//! Plays every lesson through, so that none goes stale when the compiler changes.

use std::collections::BTreeMap;
use std::path::PathBuf;

use base::source::Stage;
use protocol::Program;
use protocol::learn::lesson::{
    Assessment, Attempt, Exercise, Facts, Figures, Goal, Homework, LIVE_SCENE, Lesson, Opening,
    Page,
};
use protocol::learn::{Block, Hand, Judgement, Place, Start};
use protocol::message::Verdict;
use slotscope::targets::TARGETS;

use super::Grader;
use super::facts::usual_block;
use crate::check::check_program;
use crate::fixtures::as_compiled;
use crate::learn::Learn;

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
        Figures { scene: &self.page.scene, by_scene: self.facts, answer: None }
    }

    fn block(&mut self) -> Block {
        usual_block(self.learn.open(None, &self.program, self.stage).unwrap())
            .expect("a scene has a block")
    }

    fn judge(&mut self, block: &Block, places: Vec<Option<Place>>) -> (Hand, Judgement) {
        let hand = Hand { places, ..as_compiled(block) };
        let judgement = self.learn.open(None, &self.program, self.stage).unwrap().judge(&hand);
        (hand, judgement)
    }

    /// What the exercise says to each of a range of attempts.
    fn attempts(&mut self, exercise: &Exercise) -> Vec<Assessment> {
        let figures = self.figures();
        let assess = |attempt: Attempt| exercise.assess(attempt, figures);
        let assess_moves = |moves: Vec<_>| {
            moves.iter().map(|(hand, it)| assess(Attempt::Move(hand, it))).collect()
        };
        match &exercise.goal {
            Goal::Number(_) => (0..1000).map(|number| assess(Attempt::Number(number))).collect(),
            Goal::Choice(all) => (0..all.len()).map(|it| assess(Attempt::Choice(it))).collect(),
            Goal::Operation(_) => {
                let block = self.block();
                (0..block.operations.len() as u32)
                    .map(|it| assess(Attempt::Operation(&block, it)))
                    .collect()
            }
            Goal::Schedule(_) => {
                let block = self.block();
                let (hand, judgement) = self.judge(&block, as_compiled(&block).places);
                let given =
                    [Start::Compiler, Start::Search].map(|start| Hand { start, ..hand.clone() });
                let assessments: Vec<_> =
                    assess_moves(given.map(|it| (it, judgement.clone())).into());
                assert!(!assessments.contains(&Assessment::Met), "a given answer passes");
                [assessments, vec![assess(Attempt::Move(&hand, &judgement))]].concat()
            }
            Goal::Refusal(_) => assess_moves(self.move_up()),
            Goal::Pass(name) => {
                let verdict = check_program(&self.program, TARGETS).report.verdict;
                assert!(
                    matches!(verdict, Verdict::Differs(report) if report.contains(&format!("pass {name}")))
                );
                let analysis = crate::explore::compile(&self.program, TARGETS).0.unwrap();
                analysis
                    .overview(self.stage, None)
                    .unwrap()
                    .passes
                    .iter()
                    .map(|it| assess(Attempt::Pass(it)))
                    .collect()
            }
            Goal::Settings { solution, .. } => [&self.page.scene, solution]
                .map(|scene| {
                    let mut by_scene = self.facts.clone();
                    by_scene.insert(LIVE_SCENE.into(), self.facts[scene].clone());
                    exercise.assess(Attempt::Settings, Figures { by_scene: &by_scene, ..figures })
                })
                .into(),
        }
    }

    /// Moves each operation of the compiler's schedule to each slot of the first word.
    fn move_up(&mut self) -> Vec<(Hand, Judgement)> {
        let block = self.block();
        let mut judgements = Vec::new();
        for (index, operation) in block.operations.iter().enumerate() {
            for &column in &operation.columns {
                let mut places = as_compiled(&block).places;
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
        if let Some(exercise @ Exercise { task, goal, hints, misses, moral }) = &page.exercise {
            texts.extend(
                [task, moral]
                    .into_iter()
                    .chain(hints)
                    .chain(misses.iter().map(|it| &it.say).filter(|it| !it.contains("{now."))),
            );
            let outcomes = self.attempts(exercise);
            if !outcomes.contains(&Assessment::Met)
                || outcomes.iter().all(|it| *it == Assessment::Met)
            {
                complaints.push("the exercise cannot be both passed and failed".into());
            }
            let lacks_reason = |it: &&Assessment| match it {
                Assessment::Missed(why) => why.ends_with(' ') || why.contains('{'),
                other => **other == Assessment::Open,
            };
            complaints.extend(
                outcomes
                    .iter()
                    .find(lacks_reason)
                    .map(|it| format!("a wrong answer gets only {it:?}")),
            );
            let is_by_hand = matches!(page.opens, Opening::EmptyHand | Opening::CompilersHand);
            if matches!(goal, Goal::Schedule(_) | Goal::Refusal(_)) && !is_by_hand {
                complaints.push("the exercise needs a schedule by hand".into());
            }
        }
        let unfilled = texts.into_iter().filter(|text| figures.fill(text).contains(['…', '{']));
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

/// A term's first use in the course must be in bold, which is how a lesson defines it.
#[test]
fn each_term_is_defined_where_it_is_first_used() {
    let lessons: Vec<Lesson> = read::<Vec<String>>("index").iter().map(|name| read(name)).collect();
    let mut course = String::new();
    for page in lessons.iter().flat_map(|lesson| &lesson.pages) {
        let exercise = page.exercise.iter().flat_map(|it| {
            let choices = if let Goal::Choice(choices) = &it.goal { &choices[..] } else { &[] };
            let choices = choices.iter().flat_map(|it| [&it.text].into_iter().chain(&it.objection));
            let texts = [&it.task].into_iter().chain(choices).chain(&it.hints);
            texts.chain(it.misses.iter().map(|it| &it.say)).chain([&it.moral])
        });
        course.extend(page.text.iter().chain(exercise).map(|text| text.to_lowercase() + "\n"));
    }
    // The names of facts are not shown.
    let shown: String =
        course.split('{').map(|it| it.split_once('}').map_or(it, |it| it.1)).collect();
    let terms = "vliw, shader, word, slot, cycle, scheduler, register, latency, stall, interlock, width, critical path, \
        lower bound, block, uniform, iteration, branch, unroll, remainder, guard, predicat, pass, interval, stage, \
        reservation table, prologue, kernel, epilogue, recurrence, export, transcendental, varying, latch, lane, \
        write after read, literal, slack, spill, heuristic";
    let is_undefined = |term: &&str| {
        let starts_word = |&(at, _): &(usize, &str)| !shown[..at].ends_with(char::is_alphabetic);
        let (first, _) = shown
            .match_indices(*term)
            .find(starts_word)
            .unwrap_or_else(|| panic!("{term} is not used"));
        shown[..first].matches("**").count().is_multiple_of(2)
    };
    assert_eq!(Vec::from_iter(terms.split(", ").filter(is_undefined)), [""; 0]);
}

#[test]
fn only_an_honest_answer_to_the_exercise_itself_earns_the_mark() {
    for name in ["latency", "pipelining"] {
        let lesson: Lesson = read(name);
        let (program, stage) = lesson.program(&lesson.pages[2].scene).unwrap();
        let block = usual_block(Learn::new(TARGETS).open(None, &program, stage).unwrap()).unwrap();
        let set = |goal| {
            let terms = Homework {
                title: "Week 3".into(),
                task: "Go.".into(),
                block: block.summary.number,
                goal,
            };
            Lesson::homework(&program, stage, &terms).state(0).unwrap()
        };
        let mut honest = set(block.summary.words);
        let mut grader = Grader::new(&honest, TARGETS).unwrap();
        assert!(grader.mark(&honest).reason.contains("no schedule"));
        honest.learn.hand = Some(as_compiled(&block));
        let mark = grader.mark(&honest);
        assert_eq!(
            (mark.is_earned, mark.words),
            (true, Some(block.summary.words)),
            "{}",
            mark.reason
        );

        let easier = set(99).learn.lesson;
        let hand = |state: &mut protocol::State, change: &dyn Fn(&mut Hand)| {
            change(state.learn.hand.as_mut().unwrap())
        };
        type Tampering<'a> = &'a dyn Fn(&mut protocol::State);
        let tamperings: [(Tampering, &str); 7] = [
            (&|it| it.learn.lesson.clone_from(&easier), "exercise was changed"),
            (
                &|it| it.program.options.machine = Some("eight-slot".into()),
                "not those of the exercise",
            ),
            (&|it| it.program.sources[0].text += "\n// mine", "not those of the exercise"),
            (&|it| hand(it, &|it| it.places.iter_mut().flatten().for_each(|it| it.word = 0)), "`"),
            (&|it| hand(it, &|it| it.places.truncate(1)), "unplaced"),
            (&|it| hand(it, &|it| it.digest ^= 1), "no schedule"),
            (&|it| hand(it, &|it| it.start = Start::Compiler), "comes from the compiler"),
        ];
        for (tamper, reason) in tamperings {
            let mut answer = honest.clone();
            tamper(&mut answer);
            let mark = grader.mark(&answer);
            assert!(!mark.is_earned && mark.reason.contains(reason), "{name}: {}", mark.reason);
        }
    }
}
