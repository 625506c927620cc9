//! Runs the check and puts its verdicts into words, for every part of the page that shows one.

use base::source::Stage;
use driver::exec::invoke::Assignments;
use driver::{Compilation, Target, Targets, compile};
use protocol::debug::{Case, CheckReport, Culprit, Finding, Miscompile, StageCheck, digest};
use protocol::learn::KeptCode;
use protocol::message::Verdict;
use protocol::{PassChoice, Program};
use verify::{Effort, Mismatch, describe_agreement};
use view::{Grid, GridRow, OriginId, capitalised};

use crate::program::{assignments, recording_request};

pub struct Checked {
    pub report: CheckReport,
    /// The mismatch of the first stage that has one.
    pub mismatch: Option<Box<Mismatch>>,
}

/// Compiles `program`, and runs it after every pass and as machine code on the same inputs.
pub fn check_program(program: &Program, targets: Targets) -> Checked {
    try_check(program, targets).unwrap_or_else(|cause| Checked {
        report: CheckReport { verdict: no_verdict(&cause), stages: Err(cause) },
        mismatch: None,
    })
}

/// Checks one stage of a compilation of `program` whose code the caller has replaced.
pub fn check_stage(
    compilation: &Compilation,
    program: &Program,
    target: Target,
    stage: Stage,
) -> Verdict {
    let fixed = match assignments(&program.options.inputs) {
        Ok(fixed) => fixed,
        Err(cause) => return no_verdict(&cause),
    };
    match verify::check_stage(compilation, target, stage, Assignments(&fixed), Effort::FULL) {
        Some(verdict) => describe(&verdict),
        None => no_verdict("the stage does not fit its chip"),
    }
}

pub fn no_verdict(reason: &str) -> Verdict {
    Verdict::Inconclusive(format!("No verdict: {reason}."))
}

fn describe(verdict: &verify::Verdict) -> Verdict {
    match verdict {
        verify::Verdict::Agree { trials, coverage, proof, against_glsl } => {
            Verdict::Agrees(format!(
                "Agrees with its source on {}; {proof}.",
                describe_agreement(*trials, *coverage, against_glsl)
            ))
        }
        verify::Verdict::Inconclusive { reason, proof } => {
            no_verdict(&format!("{reason}; {proof}"))
        }
        verify::Verdict::Mismatch(mismatch) => {
            Verdict::Differs(format!("Mismatch: {}.", mismatch.summary))
        }
    }
}

fn try_check(program: &Program, targets: Targets) -> Result<Checked, String> {
    let fixed = assignments(&program.options.inputs)?;
    let request = recording_request(program, targets)?;
    let compilation = compile(&request);
    if compilation.succeeded() {
        Assignments(&fixed)
            .validate(&compilation)
            .map_err(|why| format!("the fixed input {why}"))?;
    }
    let (mut stages, mut first_mismatch) = (Vec::new(), None);
    for (stage, verdict) in verify::check(&compilation, request.target, Assignments(&fixed)) {
        let mut check = StageCheck { stage, verdict: describe(&verdict), finding: None };
        if let verify::Verdict::Mismatch(mismatch) = verdict {
            check.finding = Some(finding(program, &compilation, stage, &mismatch));
            first_mismatch.get_or_insert(mismatch);
        }
        stages.push(check);
    }
    let is_read = compilation.stages.iter().any(|it| it.imported.is_some());
    let verdict =
        if compilation.succeeded() && !stages.is_empty() || is_read && first_mismatch.is_some() {
            summarise(&stages, first_mismatch.as_deref())
        } else {
            no_verdict("the program does not compile")
        };
    Ok(Checked { report: CheckReport { verdict, stages: Ok(stages) }, mismatch: first_mismatch })
}

/// The verdict on a program is the worst of those on its stages.
fn summarise(stages: &[StageCheck], mismatch: Option<&Mismatch>) -> Verdict {
    let (mut agreements, mut doubts) = (Vec::new(), Vec::new());
    for StageCheck { stage, verdict, .. } in stages {
        let named = |text: &str| format!("{} shader. {text}", capitalised(stage.name()));
        match verdict {
            Verdict::Agrees(text) => agreements.push(named(text)),
            Verdict::Inconclusive(text) => doubts.push(named(text)),
            Verdict::Differs(text) => {
                let Mismatch { expected, found, inputs, .. } =
                    mismatch.expect("a stage that differs has a mismatch");
                let [expected, found, inputs] = [expected, found, inputs].map(|it| it.join("; "));
                let details = format!("Expected: {expected}\nFound: {found}\nInputs: {inputs}");
                return Verdict::Differs(format!("{}\n{details}", named(text)));
            }
        }
    }
    if doubts.is_empty() {
        let method = "The program was run after every pass and in its final form.";
        Verdict::Agrees(format!("{method} {}", agreements.join(" ")))
    } else {
        Verdict::Inconclusive(doubts.join(" "))
    }
}

/// What the page needs to show a mismatch, select its operation and put it in a link.
fn finding(
    program: &Program,
    compilation: &Compilation,
    stage: Stage,
    mismatch: &Mismatch,
) -> Finding {
    let Mismatch { case, culprit, summary, record, .. } = mismatch;
    let compiled = compilation.stage(stage);
    let code = compiled.and_then(|it| it.code()).filter(|code| !code.dwords().is_empty());
    let grid = code.map(|code| code.schedule()).unwrap_or_default();
    // The words of a log are in the source already, so a link need not hold them again.
    let is_imported = compiled.is_some_and(|compiled| compiled.imported.is_some());
    let code = if is_imported { None } else { code };
    let names: Vec<_> = compilation.records_of(stage).map(|record| record.info.name).collect();
    Finding {
        miscompile: Miscompile {
            program: digest(program),
            stage: Some(stage),
            summary: summary.clone(),
            culprit: culprit.as_ref().map(|culprit| Culprit {
                text: culprit.text.clone(),
                place: culprit.step.map(|step| (step as u32, column_of(&grid, culprit.origin))),
            }),
            code: code.map(|code| KeptCode::new(code.dwords(), code.layout())),
        },
        case: Case {
            seed: case.seed,
            thread: case.thread as u32,
            values: case.values.iter().map(ToString::to_string).collect(),
        },
        pass: record.map(|record| PassChoice::of(&names, record)),
        origin: culprit.as_ref().and_then(|culprit| culprit.origin),
    }
}

/// An instruction outside any word counts as the first column.
fn column_of(grid: &Grid, origin: Option<OriginId>) -> u32 {
    let column = grid.rows.iter().find_map(|row| match row {
        GridRow::Word { cells, .. } => {
            cells.iter().position(|cell| cell.as_ref().is_some_and(|cell| cell.origin == origin))
        }
        GridRow::Band { .. } => None,
    });
    column.unwrap_or(0) as u32
}

#[cfg(test)]
mod tests {
    use slotscope::targets::{MALI400, TARGETS};

    use super::*;
    use crate::fixtures;

    fn verdict(body: &str, inputs: &[&str]) -> Verdict {
        let text = format!("uniform float k; void main() {{ gl_FragColor = vec4({body}); }}");
        let mut program = fixtures::program("nir", Stage::Fragment, &text);
        program.options.inputs = inputs.iter().map(|&input| input.into()).collect();
        check_program(&program, TARGETS).report.verdict
    }

    #[test]
    fn only_a_program_that_ran_to_a_defined_result_agrees() {
        assert!(matches!(verdict("sqrt(k)", &["k=4"]), Verdict::Agrees(_)));
        for (body, input) in [("sqrt(k)", "k=-4"), ("k", "k=four"), ("missing", "k=4")] {
            let verdict = verdict(body, &[input]);
            assert!(matches!(verdict, Verdict::Inconclusive(_)), "{input}: {verdict:?}");
        }
    }

    #[test]
    fn one_wrong_stage_makes_the_program_differ_in_the_same_words() {
        let fault = MALI400.fault("pp-lost-clamp").unwrap();
        let vertex =
            "attribute vec4 a; varying vec4 colour; void main() { gl_Position = colour = a; }";
        let mut program = fixtures::program("mali400", Stage::Vertex, vertex);
        program.set_text(Stage::Fragment, fault.example.into());
        program.options.fault = Some(fault.name.into());
        let CheckReport { verdict, stages } = check_program(&program, TARGETS).report;
        let stages = stages.unwrap();
        let (Verdict::Differs(whole), Verdict::Agrees(_), Verdict::Differs(own)) =
            (&verdict, &stages[0].verdict, &stages[1].verdict)
        else {
            panic!("{verdict:?} {stages:?}")
        };
        assert!(whole.starts_with(&format!("Fragment shader. {own}\nExpected: ")), "{whole}");
    }
}
