//! Every setting of the knobs gives code that agrees with its source.

use base::trace::Heuristic;
use protocol::message::Verdict;
use protocol::{Options, Program, Stage};
use slotscope::targets::TARGETS;

use super::{Student, applications, examples, students};
use crate::check::check_program;

fn settings() -> Vec<Options> {
    let plain = Options::default;
    let heuristics =
        Heuristic::NAMED[1..].iter().map(|it| Options { heuristic: Some(it.1), ..plain() });
    let limits = [1, 3].map(|limit| Options { register_limit: Some(limit), ..plain() });
    let others = [
        Options { one_per_word: true, ..plain() },
        Options { unoptimised: true, ..plain() },
        Options { one_per_word: true, unoptimised: true, register_limit: Some(2), ..plain() },
    ];
    heuristics.chain(limits).chain(others).collect()
}

/// Each program gets one setting in every `stride`. Returns how many checks agreed.
fn assert_all_agree(programs: &[(String, Program)], stride: usize) -> usize {
    let (mut agreed, mut failures) = (0, Vec::new());
    for (index, (name, program)) in programs.iter().enumerate() {
        match check_program(program, TARGETS).report.verdict {
            Verdict::Agrees(_) => {}
            Verdict::Inconclusive(_) if is_refused_by_target(program) => continue,
            verdict => {
                failures.push(format!("{name}, with the default options: {verdict:?}"));
                continue;
            }
        }
        for options in settings().into_iter().skip(index % stride).step_by(stride) {
            let program = Program { options, ..program.clone() };
            match check_program(&program, TARGETS).report.verdict {
                Verdict::Agrees(_) => agreed += 1,
                Verdict::Inconclusive(_) if is_only_too_large(&program) => {}
                other => failures.push(format!("{name}, {:?}: {other:?}", program.options)),
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    agreed
}

/// A program that needs more than the chip has gets an ordinary error, and has no code to check.
fn is_refused_by_target(program: &Program) -> bool {
    let compilation = driver::compile(&crate::request(program, TARGETS).unwrap());
    !compilation.succeeded() && !compilation.has_internal_error()
}

/// The Mali units hold 512 words, which worse code may exceed. It keeps its listing.
fn is_only_too_large(program: &Program) -> bool {
    let compilation = driver::compile(&crate::request(program, TARGETS).unwrap());
    let mut failed = compilation.stages.iter().filter(|stage| !stage.succeeded).peekable();
    let is_over = |stats: view::Stats| stats.word_limit.is_some() && stats.words > stats.word_limit;
    failed.peek().is_some()
        && failed.all(|stage| stage.code().is_some_and(|it| is_over(it.stats())))
}

fn stride() -> usize {
    if super::is_thorough() { 1 } else { 4 }
}

#[test]
fn the_examples_are_right_under_every_knob() {
    assert!(assert_all_agree(&examples(), stride()) > 60);
}

#[test]
fn application_shaders_are_right_under_every_knob() {
    let Some(programs) = applications(200, 30) else { return };
    let agreed = assert_all_agree(&programs, stride());
    eprintln!("{agreed} checks agree");
    assert!(agreed > 10);
}

#[test]
fn the_baseline_starts_one_operation_in_a_word() {
    let mut programs = examples();
    programs.iter_mut().for_each(|(_, program)| program.options.one_per_word = true);
    for (name, mut student) in students(&programs) {
        for block in student.blocks() {
            let own = block
                .operations
                .iter()
                .filter(|it| !it.columns.is_empty() && !it.name.starts_with("store "));
            let mut words: Vec<_> = own.map(|operation| operation.place.word).collect();
            words.sort_unstable();
            assert!(words.is_sorted_by(|a, b| a < b), "{name}");
        }
    }
}

#[test]
fn without_optimisation_an_example_is_not_folded_away() {
    let body = "float two = 2.0, three = two + 1.0; gl_Position = vec4(a.x * a.y / (a.x * a.y) - three * two + two * two);";
    for target in super::TARGETS {
        let mut student = Student::of_source(
            target,
            Stage::Vertex,
            &format!("attribute vec4 a; void main() {{ {body} }}"),
        );
        let optimised = student.blocks()[0].summary.operations;
        student.program.options.unoptimised = true;
        assert!(student.blocks()[0].summary.operations >= optimised + 2, "{target}");
    }
}

#[test]
fn without_optimisation_a_constant_index_is_still_a_place() {
    let text = "precision mediump float; uniform sampler2D s[2]; varying vec2 v; void main() {
        vec4 sum = vec4(0.0);
        for (int i = 0; i < 2; i++) sum += texture2D(s[1 - i], v);
        gl_FragData[0] = sum; }";
    let mut program = Student::of_source("mali400", Stage::Fragment, text).program;
    program.options.unoptimised = true;
    let verdict = check_program(&program, TARGETS).report.verdict;
    assert!(matches!(verdict, Verdict::Agrees(_)), "{verdict:?}");
}
