//! Every reason, for every slot and operation, is compared with the grid and with By hand.

use std::collections::BTreeSet;

use protocol::Stage;
use protocol::learn::{Block, Home, Place, Reason};

use super::{Student, applications, as_compiled, examples, students};

/// The rules that are false of an operation for which a slot stands empty.
const ALL_TAKEN: [&str; 3] = ["unit-busy", "slots", "slots-taken"];

struct Examiner<'a> {
    name: &'a str,
    student: &'a Student,
    block: &'a Block,
}

impl Examiner<'_> {
    /// The rule by which By hand refuses a move.
    fn refusal(&self, operation: u32, place: Place) -> Option<String> {
        let (mut places, scheduler) =
            (as_compiled(self.block).places, self.student.scheduler(self.block));
        places[operation as usize] = Some(place);
        if let Err(rejection) = scheduler.check(&places) {
            return Some(rejection.rule.name.into_owned());
        }
        let compiled = scheduler.compile_with(&places);
        let late = compiled.verdict.and_then(Result::err).map(|it| it.rule.name.into_owned());
        late.or((!compiled.is_replaced).then(|| "register-limit".to_owned()))
    }

    fn examine_slot(&self, word: u32, column: u32, reasons: &[Reason]) {
        let (block, here) = (self.block, Place { word, column: Some(column) });
        let context = format!("{}: word {word}, slot {column}: {reasons:#?}", self.name);
        let says = |phrase: &str| reasons.iter().any(|it| it.text.contains(phrase));
        let in_column = |from: usize| {
            block.words[from..].iter().filter_map(|it| it.slots[column as usize].as_ref())
        };
        let fitting = (0..).zip(&block.operations).filter(|(_, it)| it.columns.contains(&column));
        let later: Vec<u32> =
            fitting.clone().filter(|it| it.1.place.word > word).map(|it| it.0).collect();
        assert!(!reasons.is_empty() && !says("It is not empty"), "{context}");
        if says("is already in this word or an earlier one") {
            assert!(
                later.is_empty() && in_column(word as usize).all(|it| it.is_added),
                "{context}"
            );
        }
        if says("only serves other operations") || says("Nothing in this block has a use") {
            assert!(fitting.count() == 0 && in_column(0).all(|it| it.is_added), "{context}");
            assert_eq!(says("only serves"), in_column(0).count() > 0, "{context}");
        }
        for &operation in &later {
            let refusal = self.refusal(operation, here);
            let reason = reasons.iter().find(|it| it.subjects.contains(&operation));
            if let (None, Some(reason)) = (&refusal, &reason) {
                let mut places = as_compiled(block).places;
                places[operation as usize] = Some(here);
                let lands = self.student.scheduler(block).check(&places).unwrap().places
                    [operation as usize];
                assert_eq!(
                    lands != Some(here),
                    reason.text.contains("but only in slot"),
                    "{context}"
                );
                if lands != Some(here) {
                    continue;
                }
            }
            let Some(Reason { text, rule: Some(rule), obstacles, .. }) = reason else {
                assert!(
                    refusal.as_deref() == Some("dependence") || says("has not tried"),
                    "{operation}, {context}"
                );
                continue;
            };
            assert_eq!(
                refusal.is_none(),
                text.contains("By hand accepts"),
                "{operation}, {context}"
            );
            assert!(
                refusal.as_ref().is_none_or(|it| *it == rule.name),
                "{operation}, {refusal:?}, {context}"
            );
            assert!(
                refusal.as_deref() == Some("dependence") || !says("all that is left waits"),
                "{context}"
            );
            let blames_slots = refusal.is_some() && ALL_TAKEN.contains(&&*rule.name);
            assert!(
                !blames_slots
                    || !["Every", "A group fills", "The slots that"]
                        .iter()
                        .any(|it| rule.explanation.starts_with(it)),
                "{operation}, {obstacles:?}, {context}"
            );
        }
    }

    fn examine_operation(&self, index: u32, reasons: &[Reason]) {
        let (operation, context) =
            (&self.block.operations[index as usize], format!("{}: {reasons:#?}", self.name));
        assert!(
            !reasons.is_empty() && reasons.iter().all(|it| it.subjects == [index]),
            "{context}"
        );
        let says = |phrase: &str| reasons.iter().any(|it| it.text.contains(phrase));
        let earlier = (0..operation.place.word).flat_map(|word| {
            operation.columns.iter().map(move |&it| Place { word, column: Some(it) })
        });
        let refusals: Vec<_> = earlier.map(|place| self.refusal(index, place)).collect();
        if !says("has not tried") && !operation.columns.is_empty() {
            assert_eq!(refusals.contains(&None), says("By hand accepts"), "{context}");
        }
        for reason in reasons
            .iter()
            .filter(|it| !it.text.contains("By hand accepts") && !operation.columns.is_empty())
        {
            let cited = reason.rule.as_ref().map(|it| it.name.to_string());
            assert!(cited.is_none() || refusals.contains(&cited), "{context}");
        }
    }
}

/// Returns the rules that were cited, and how many questions were asked.
fn examine(
    programs: &[(String, protocol::Program)],
    most_operations: usize,
) -> (BTreeSet<String>, u32) {
    let (mut rules, mut count) = (BTreeSet::new(), 0);
    for (name, mut student) in students(programs) {
        for block in
            student.blocks().iter().filter(|block| block.operations.len() <= most_operations)
        {
            let (stage, number) = (student.learn.last.as_ref().unwrap(), block.summary.number);
            let (examiner, mut answers) =
                (Examiner { name: &name, student: &student, block }, Vec::new());
            for index in 0..block.operations.len() as u32 {
                answers.push(stage.why_no_earlier(number, index).unwrap());
                examiner.examine_operation(index, &answers[answers.len() - 1]);
            }
            for (word, contents) in (0..).zip(&block.words) {
                for (column, _) in (0..).zip(&contents.slots).filter(|(_, slot)| slot.is_none()) {
                    answers.push(stage.why_empty(number, word, column).unwrap());
                    examiner.examine_slot(word, column, &answers[answers.len() - 1]);
                }
            }
            count += answers.len() as u32;
            rules.extend(
                answers.into_iter().flatten().filter_map(|it| Some(it.rule?.name.into_owned())),
            );
        }
    }
    (rules, count)
}

#[test]
fn every_reason_in_the_examples_agrees_with_the_grid_and_with_by_hand() {
    let (rules, count) = examine(&examples(), usize::MAX);
    eprintln!("{count} questions cite {rules:?}");
    for rule in
        ["dependence", "slots", "function-units", "stage-order", "constant-ports", "slots-taken"]
    {
        assert!(rules.contains(rule), "{rule} is not among {rules:?}");
    }
}

#[test]
fn every_reason_in_sampled_application_shaders_does_too() {
    let Some(programs) = applications(60, 6) else { return };
    let (rules, count) = examine(&programs, 64);
    eprintln!("{count} questions cite {rules:?}");
    assert!(count > 1000);
}

fn slot_of(block: &Block, name: &str) -> u32 {
    block.columns.iter().position(|it| it.name == name).unwrap() as u32
}

fn texts(reasons: Option<Vec<Reason>>) -> String {
    reasons.unwrap().into_iter().map(|it| it.text + "\n").collect()
}

#[test]
fn the_gp_s_complex_slot_names_the_function_that_is_still_to_come() {
    let text = "attribute vec4 v; void main() { float t = floor(v.x * v.y + v.z); gl_Position = vec4(0, 0, 0, 1); gl_PointSize = exp2(t); }";
    let mut student = Student::of_source("mali400", Stage::Vertex, text);
    let block = student.blocks().remove(0);
    let start = block.operations.iter().find(|it| it.name.starts_with("exp2")).unwrap().place.word;
    let answer = texts(student.open().why_empty(block.summary.number, start, slot_of(&block, "c")));
    assert!(
        answer.contains("Only a later step of `exp2 ") && answer.contains("`floor t`"),
        "{answer}"
    );
}

#[test]
fn a_fused_product_is_named_and_explained_as_one() {
    let text =
        "attribute vec4 v; void main() { float d = v.x * v.y + v.z * v.w; gl_Position = vec4(d); }";
    let block = Student::of_source("evergreen", Stage::Vertex, text).blocks().remove(0);
    assert_eq!(block.summary.words, 1);
    assert!(
        block.operations.iter().any(|it| it.name.starts_with("DOT") && it.name.ends_with(" d")),
        "{:?}",
        block.operations
    );
    assert!(block.steps.iter().any(|it| it.text.contains("fused into a dot product")));
}

#[test]
fn a_spill_says_why_its_value_was_chosen_in_the_source_s_names() {
    let text = "precision mediump float; varying vec4 v; void main() { vec4 early = fract(v); vec4 b = early * early;
        vec4 c = fract(b); vec4 d = c * b; gl_FragColor = max(min(floor(d) * d, c) * b, early); }";
    let mut student = Student::of_source("mali400", Stage::Fragment, text);
    student.program.options.register_limit = Some(4);
    let steps = student.open().allocation().unwrap().steps;
    let spill = &steps.iter().find(|it| matches!(it.home, Home::Spilled(_))).unwrap().text;
    assert!(
        spill.starts_with("`early")
            && spill.contains("is not read for another")
            && !spill.contains('$'),
        "{spill}"
    );
}
