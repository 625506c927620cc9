//! A schedule made by hand is refused by a named rule, or else it becomes code that is right.

use std::sync::Arc;

use backend::schedule::Accepted;
use base::source::{Severity, Stage};
use protocol::Program;
use protocol::learn::{Block, Hand, Judgement, Place, Score};
use protocol::message::Verdict;
use slotscope::targets::TARGETS;

use super::{Student, applications, as_compiled, examples, students};
use crate::explore;
use crate::learn::Learn;

fn scored(judgement: Judgement) -> Score {
    match judgement {
        Judgement::Scored(score) => *score,
        other => panic!("{other:?}"),
    }
}

fn broken_rule(judgement: Judgement) -> String {
    match judgement {
        Judgement::Refused(reason) => reason.rule.expect("a rule").name.into_owned(),
        other => panic!("{other:?}"),
    }
}

/// Puts the operations with this opcode, in order, at these places, and leaves the others out.
fn placing(block: &Block, moves: &[(&str, u32, Option<u32>)]) -> Hand {
    let mut hand = Hand { places: vec![None; block.operations.len()], ..as_compiled(block) };
    for &(opcode, word, column) in moves {
        let mut operations = block.operations.iter().zip(&hand.places);
        let index =
            operations.position(|(it, place)| place.is_none() && it.name.starts_with(opcode));
        hand.places[index.unwrap_or_else(|| panic!("{:?}", block.operations))] =
            Some(Place { word, column });
    }
    hand
}

/// Whether the compiler's own places, given by hand, come to no more words than it took.
fn accepts_the_compilers_schedule(student: &Student, block: &Block) -> Result<(), String> {
    let rescheduled = student.scheduler(block).compile_with(&as_compiled(block).places);
    let diagnostics = &rescheduled.diagnostics;
    assert!(diagnostics.iter().all(|it| it.severity != Severity::Internal), "{diagnostics:?}");
    match rescheduled.verdict {
        Some(Ok(Accepted { words: Some(words), .. }))
            if words <= block.summary.words && rescheduled.is_replaced =>
        {
            Ok(())
        }
        other => Err(format!("{other:?}")),
    }
}

#[test]
fn the_compilers_own_schedule_is_accepted_by_hand() {
    for (name, mut student) in students(&examples()) {
        for block in student.blocks() {
            assert_eq!(
                accepts_the_compilers_schedule(&student, &block),
                Ok(()),
                "{name}: {:?}",
                block.summary
            );
        }
    }
}

#[test]
fn the_schedules_of_application_shaders_are_accepted_by_hand() {
    let Some(programs) = applications(60, 4) else { return };
    let (mut count, mut refused) = (0, Vec::new());
    for (name, mut student) in students(&programs) {
        for block in student.blocks().into_iter().take(4) {
            let outcome = accepts_the_compilers_schedule(&student, &block);
            refused.extend(outcome.err().map(|it| format!("{name}: {:?}: {it}", block.summary)));
            count += 1;
        }
    }
    eprintln!("{} of {count} blocks are refused", refused.len());
    assert!(count > 20 && refused.is_empty(), "{}", refused.join("\n"));
}

/// Makes seeded moves, and keeps those that are accepted. Returns how many were.
fn move_randomly(name: &str, student: &mut Student, block: &Block, tries: u32) -> u32 {
    let (mut hand, mut accepted, mut noise) = (as_compiled(block), 0, block.digest);
    let mut below = |limit: usize| {
        noise = noise.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (noise >> 8) as usize % limit
    };
    // Spreading the words out leaves room to move in.
    let gap = below(block.words.len()) as u32;
    hand.places.iter_mut().flatten().filter(|it| it.word >= gap).for_each(|it| it.word += 1);
    let mut last = None;
    for _ in 0..tries {
        let operation = below(block.operations.len()) as u32;
        let Some(places) = student.open().moves(&hand, operation) else { continue };
        if !places.is_empty() {
            hand.places[operation as usize] = Some(places[below(places.len())]);
            (accepted, last) = (accepted + 1, Some(hand.clone()));
        }
    }
    match last.map(|hand| student.judge(&hand)) {
        Some(Judgement::Scored(score)) => {
            assert!(
                !matches!(score.verdict, Verdict::Differs(_)),
                "{name}: {:?} for {hand:?}",
                score.verdict
            );
            assert!(score.words.len() as u32 >= score.bound, "{name}");
        }
        Some(Judgement::Refused(reason))
            if reason.rule.as_ref().is_some_and(|it| it.name == "register-limit") => {}
        Some(other) => panic!("{name}: {other:?} for {hand:?}"),
        None => {}
    }
    accepted
}

fn move_randomly_in(programs: &[(String, Program)]) -> u32 {
    let move_in_largest_block = |(name, mut student): (String, Student)| {
        let blocks = student.blocks().into_iter().filter(|block| block.operations.len() < 100);
        let largest = blocks.max_by_key(|block| block.operations.len());
        largest.map_or(0, |block| move_randomly(&name, &mut student, &block, 6))
    };
    students(programs).map(move_in_largest_block).sum()
}

#[test]
fn whatever_is_accepted_computes_what_the_source_does() {
    assert!(move_randomly_in(&examples()) > 100);
}

#[test]
fn whatever_is_accepted_for_application_shaders_computes_what_they_do() {
    let Some(programs) = applications(200, 12) else { return };
    assert!(move_randomly_in(&programs) > 20);
}

fn student(target: &str, stage: Stage, text: &str) -> (Student, Block) {
    let mut student = Student::of_source(target, stage, text);
    student.program.options.unoptimised = true;
    let block = student.blocks().remove(0);
    (student, block)
}

#[test]
fn evergreen_names_the_rule_that_a_move_breaks() {
    let (mut student, block) = student(
        "evergreen",
        Stage::Vertex,
        "attribute vec4 a, b, c, d; uniform vec4 k, m; void main() { gl_Position = vec4(
            max(fract(a.x), fract(b.x)), max(fract(c.x), fract(d.x)), floor(min(k.x, k.y)), min(k.z, k.w) * min(m.x, a.y)); }",
    );
    let mut rule =
        |moves: &[(&str, u32, Option<u32>)]| broken_rule(student.judge(&placing(&block, moves)));
    let in_channel_x = [0, 1, 2, 3].map(|word| ("FRACT", word, Some(0)));
    assert_eq!(rule(&[&in_channel_x[..], &[("MAX", 5, None); 2]].concat()), "read-ports");
    assert_eq!(rule(&[("MIN", 0, None), ("MIN", 0, None), ("MIN", 0, None)]), "constant-ports");
    assert_eq!(rule(&[("FRACT", 0, Some(1)), ("MIN", 0, Some(1))]), "slots");
    assert_eq!(rule(&[("MIN", 0, None), ("FLOOR", 0, None)]), "dependence");
    assert_eq!(rule(&[("FLOOR", 3, None)]), "dependence");
    assert_eq!(rule(&[("FRACT", 0, Some(5))]), "wrong-unit");
    assert_eq!(rule(&[("FRACT", u32::MAX, None)]), "too-far");
    let judgement = student.judge(&placing(&block, &[("FRACT", 1, Some(4))]));
    let Judgement::Unfinished { words, .. } = judgement else { panic!("{judgement:?}") };
    assert!(words.len() == 2 && words[1].slots[4].as_ref().unwrap().cell.text == "FRACT");
}

#[test]
fn the_pixel_processor_chains_a_multiply_into_an_add_but_not_the_reverse() {
    let source = |body| {
        format!("precision mediump float; uniform vec4 k; void main() {{ gl_FragColor = {body}; }}")
    };
    let (mut forwards, block) = student("mali400", Stage::Fragment, &source("k * k.wzyx + k.yyyy"));
    let score = scored(forwards.judge(&placing(&block, &[("mul", 0, None), ("add", 0, None)])));
    assert!(matches!(&score.verdict, Verdict::Agrees(how) if how.contains("proved from")));
    assert_eq!(score.words.len(), 1);
    let (mut backwards, block) =
        student("mali400", Stage::Fragment, &source("(k + k.yyyy) * k.wzyx"));
    let both = placing(&block, &[("add", 0, None), ("mul", 0, None)]);
    assert_eq!(broken_rule(backwards.judge(&both)), "dependence");
    let apart = scored(backwards.judge(&placing(&block, &[("add", 0, None), ("mul", 3, None)])));
    assert_eq!(
        apart.text,
        "4 words, 2 more than the compiler. That is 2 above the lower bound of 2."
    );
}

#[test]
fn the_geometry_processors_adders_share_an_opcode() {
    let text = "attribute vec4 a; void main() { gl_Position = vec4(min(a.x, a.y), floor(a.z), 0.0, 1.0); }";
    let (mut student, block) = student("mali400", Stage::Vertex, text);
    let both = placing(&block, &[("min", 0, Some(1)), ("floor", 0, Some(0))]);
    assert_eq!(broken_rule(student.judge(&both)), "shared-opcode");
}

#[test]
fn the_panes_compilation_is_used_only_for_its_own_program() {
    let text = "attribute vec4 a; void main() { gl_Position = a * a; }";
    let mut program = Student::of_source("evergreen", Stage::Vertex, text).program;
    let (current, mut learn) =
        (explore::compile(&program, TARGETS).0.unwrap(), Learn::new(TARGETS));
    let stage = &learn.open(Some(&current), &program, Stage::Vertex).unwrap().scheduled;
    assert!(Arc::ptr_eq(&stage.compilation, &current.compilation));
    assert_eq!(stage.block(0).unwrap().length(), 1);
    program.options.one_per_word = true;
    let stage = &learn.open(Some(&current), &program, Stage::Vertex).unwrap().scheduled;
    assert_eq!(stage.block(0).unwrap().length(), 4);
}

#[test]
fn an_operation_that_the_block_lacks_has_no_places() {
    let (mut student, block) =
        student("cayman", Stage::Vertex, "attribute vec4 a; void main() { gl_Position = -a * a; }");
    for operation in [block.operations.len() as u32, u32::MAX] {
        assert_eq!(student.open().moves(&as_compiled(&block), operation), Some(Vec::new()));
        assert_eq!(student.open().why_no_earlier(0, operation), None);
    }
}

#[test]
fn kept_words_still_run_when_the_schedule_no_longer_fits() {
    for (name, mut student) in students(&examples()[..6]) {
        let block = student.blocks().remove(0);
        let kept = scored(student.judge(&as_compiled(&block))).code;
        assert_eq!(
            student.judge(&Hand { digest: !block.digest, ..as_compiled(&block) }),
            Judgement::Outdated
        );
        student.program.options.one_per_word = true;
        let mut run = |code| student.open().run_kept(&code).unwrap();
        let faithful = run(kept.clone());
        assert!(matches!(faithful.verdict, Verdict::Agrees(_)), "{name}: {:?}", faithful.verdict);
        assert!(!faithful.assembly.lines.is_empty());
        let (mut halved, mut unreadable) = (kept.clone(), kept);
        halved.dwords.truncate(halved.dwords.len() / 2);
        unreadable.layout.pop();
        for damaged in [halved, unreadable] {
            assert!(!matches!(run(damaged).verdict, Verdict::Agrees(_)), "{name}");
        }
    }
}
