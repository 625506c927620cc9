//! Puts a disagreement into words: the inputs, both results and the place at fault.

use base::source::Stage;
use base::trace::PassRecord;
use driver::exec::invoke::{Outputs, ScalarKey, format_values};

use super::Mismatch;
use super::culprit::find_culprit;
use super::expectation::Difference;
use super::harness::{Harness, TestCase, TestVector};
use super::inputs::{InputRole, NamedInput};
use super::oracle::Disagreement;

/// Formats a scalar's name, such as `colour.x`.
pub fn scalar_name((name, lane): &ScalarKey) -> String {
    format!("{name}.{}", ['x', 'y', 'z', 'w'][usize::from(lane % 4)])
}

/// Formats the outputs of one thread, or of one emitted vertex, with a line for each vector.
pub fn output_lines(stage: Stage, outputs: &Outputs, row: usize) -> Vec<String> {
    match outputs.get(row) {
        Some(Some(values)) => format_values(values),
        Some(None) if stage == Stage::Fragment => vec!["discard".to_owned()],
        _ => vec!["no vertex".to_owned()],
    }
}

/// `record` is the first wrong pass, or `None` if only the final code is wrong.
pub fn describe(
    harness: &Harness,
    case: &TestCase,
    vector: &TestVector,
    record: Option<usize>,
    disagreement: Disagreement,
    expected: &Outputs,
) -> Mismatch {
    let stage = harness.compiled.stage;
    let (Difference { row, output }, what, found) = match disagreement {
        Disagreement::Fault(fault) => {
            let whole_run = Difference { row: 0, output: None };
            (whole_run, "the run fails".to_owned(), vec![fault.to_string()])
        }
        Disagreement::WrongResult(difference, outputs) => {
            let what = match &difference.output {
                Some(output) => format!("{} is wrong", scalar_name(output)),
                None => "the outcome differs".to_owned(),
            };
            let found = output_lines(stage, &outputs, difference.row);
            (difference, what, found)
        }
    };
    let imported = harness.compiled.imported.as_ref();
    let is_unrun = |it: &&PassRecord| !it.snapshot.runs();
    let place = match (record, imported) {
        _ if harness.compiled.unpatched.is_some() => "in the patched words".to_owned(),
        (Some(record), Some(_)) => {
            let doubt = if is_unrun(&harness.records[record - 1]) {
                ", or one before it whose listing cannot be run"
            } else {
                ""
            };
            format!("after the driver's pass {}{doubt}", harness.records[record].info.name)
        }
        (Some(record), None) => format!("after the pass {}", harness.records[record].info.name),
        (None, Some(_))
            if harness.records.len() > 1 && !harness.records.last().is_some_and(is_unrun) =>
        {
            "in the logged words, though every listing before them is right".to_owned()
        }
        (None, Some(_)) => "in the logged words, against the logged NIR".to_owned(),
        (None, None) => "in the machine words, though every pass is right".to_owned(),
    };
    let case = harness.explicit_case(case, vector, row);
    let inputs = harness.named_inputs(&case, vector);
    let is_shown = |input: &&NamedInput| match input.role {
        InputRole::Input { stage: reader, .. } => reader == stage,
        _ => !input.values.is_empty(),
    };
    Mismatch {
        record,
        summary: format!("{what} {place}"),
        inputs: inputs.iter().filter(is_shown).map(NamedInput::line).collect(),
        expected: output_lines(stage, expected, row),
        found,
        culprit: match imported {
            Some(imported) => super::log::blame(harness, imported, vector, row, output.as_ref()),
            None => find_culprit(harness, vector, row, record, output.as_ref()),
        },
        output,
        case,
        complaints: imported.map_or_else(Vec::new, |it| it.complaints.clone()),
        broken_rule: imported.and_then(|_| broken_rule(harness)),
        ..Mismatch::default()
    }
}

fn broken_rule(harness: &Harness) -> Option<String> {
    let backend = harness.target.backend(harness.compiled.stage)?;
    let (format, violations) =
        (backend.log_format()?, backend.violations(harness.compiled.code()?.dwords()));
    violations
        .into_iter()
        .find(|it| format.loses_values(&it.rule))
        .map(|it| it.rule.name.to_string())
}
