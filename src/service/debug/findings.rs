//! The check, with what the page needs to show and select a mismatch.

use base::source::Stage;
use driver::exec::invoke::Assignments;
use driver::{Compilation, Targets, compile};
use protocol::debug::{Case, Culprit, Finding, Miscompile, StageCheck, digest};
use protocol::learn::KeptCode;
use protocol::{PassChoice, Program, message};
use verify::{Mismatch, Verdict, describe_agreement};
use view::{Grid, GridRow, OriginId};

use super::assignments;

/// The mismatches, and a verdict for each stage that compiles.
pub fn check(program: &Program, targets: Targets) -> Option<(Vec<Mismatch>, Vec<StageCheck>)> {
    let fixed = assignments(&program.options.inputs).ok()?;
    let mut request = crate::request(program, targets).ok()?;
    // As the explorer compiles, so that origins mean the same in both.
    let settings = &mut request.settings;
    (settings.validate, settings.record, settings.observe) = (true, true, true);
    let compilation = compile(&request);
    let (mut mismatches, mut checks) = (Vec::new(), Vec::new());
    for (stage, verdict) in verify::check(&compilation, request.target, Assignments(&fixed)) {
        let (verdict, finding) = match verdict {
            Verdict::Agree { trials, coverage } => {
                let inputs = describe_agreement(trials, coverage);
                (message::Verdict::Agrees(format!("Agrees with its source on {inputs}.")), None)
            }
            Verdict::Inconclusive(reason) => {
                (message::Verdict::Inconclusive(format!("No verdict: {reason}.")), None)
            }
            Verdict::Mismatch(mismatch) => {
                let finding = finding(program, &compilation, stage, &mismatch);
                mismatches.push(*mismatch);
                (message::Verdict::Differs(finding.miscompile.summary.clone()), Some(finding))
            }
        };
        checks.push(StageCheck { stage: stage.short_name().into(), verdict, finding });
    }
    Some((mismatches, checks))
}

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
    let code = code.filter(|_| compiled.is_some_and(|compiled| compiled.imported.is_none()));
    let names: Vec<_> = compilation.records_of(stage).map(|record| record.info.name).collect();
    Finding {
        miscompile: Miscompile {
            program: digest(program),
            stage: stage.short_name().into(),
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
