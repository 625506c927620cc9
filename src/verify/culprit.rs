//! Finds the instruction at fault in a wrong pass. It traces the program before and after the pass,
//! takes the first value that differs, and names the machine operation that its instruction became.

use std::collections::BTreeMap;

use base::machine::{Datum, NumberModel, Trace};
use base::trace::Origins;
use driver::exec::invoke::{NamedExecutor, ScalarKey};
use view::{CellKind, IntoTree, OriginId};

use super::Culprit;
use super::executed::{ExecutedOperation, executed_operations, format_datum, values_by_origin};
use super::harness::{Harness, TestVector};

/// The comparison is quadratic in a loop's iterations, so only this many values are compared.
const MAX_COMPARED_VALUES: usize = 1 << 13;

/// A value that an instruction computed, with the instruction's origin.
type Definition = (OriginId, Datum);

/// `record` is the first wrong pass, and `output` is the scalar that is wrong in thread `row`.
pub fn find_culprit(
    harness: &Harness,
    vector: &TestVector,
    row: usize,
    record: Option<usize>,
    output: Option<&ScalarKey>,
) -> Option<Culprit> {
    // A target without a back end has no schedule.
    let grid = harness.compiled.code().map(|code| code.schedule()).unwrap_or_default();
    let run = |program: &NamedExecutor| {
        let mut trace = Trace::of_thread(row.min(vector.inputs.system_values.len() - 1));
        let outputs = program.run_traced(&vector.inputs, &vector.resources, &mut trace);
        (trace, outputs.ok())
    };
    let (machine, outputs) = run(&harness.final_code()?);
    let values_of =
        |record| values_by_origin(&run(&harness.after_pass(record, NumberModel::F32)).0, &grid);
    let before = harness.later_records().rfind(|&it| record.is_none_or(|wrong| it < wrong));
    let right = values_of(before.unwrap_or(harness.reference));
    let wrong = record.map_or_else(|| values_by_origin(&machine, &grid), values_of);
    let origins = &harness.compilation.origins;
    let tolerance = if harness.domain.model == NumberModel::F16 { 4e-3 } else { 1e-4 };
    let divergence = first_divergence(origins, &right, &wrong, tolerance);

    let operations = executed_operations(&machine, &grid);
    let found = output.and_then(|key| *outputs?.get(row)?.as_ref()?.get(key)?);
    let operation = match divergence {
        Some((made, _)) => operation_for(origins, &operations, made),
        None => last_responsible(&operations, output.is_some(), found),
    };
    let explanation = divergence.map(|((_, made), expected)| {
        format!("makes {} in the place of {}", format_datum(made), format_datum(expected))
    });
    match (operation, divergence) {
        (Some(it), _) => Some(Culprit {
            kind: "",
            origin: it.origin,
            step: Some(it.step),
            text: format!(
                "{}: `{}` {}",
                it.place(),
                it.text,
                explanation.unwrap_or_else(|| describe_effect(it))
            ),
        }),
        (None, Some(((origin, _), _))) => {
            let listing = harness.records[record.or(before)?].snapshot.listing();
            let line = listing.lines.iter().find(|line| line.origin == Some(origin))?;
            let words: Vec<_> = line.text.split_whitespace().collect();
            let text = format!("`{}` {}", words.join(" "), explanation?);
            Some(Culprit { origin: Some(origin), step: None, text, kind: "" })
        }
        (None, None) => None,
    }
}

fn numbers(datum: Datum) -> impl Iterator<Item = Option<f64>> {
    datum.iter().map(move |(_, lane)| lane.map(|bits| datum.number(bits)))
}

/// Finds the first value in the `wrong` trace that its instruction's ancestor did not compute in
/// the `right` trace. Returns it with the value that was expected.
///
/// A pass may split an instruction, so an instruction is blamed only if none of the pieces computes
/// its value. A pass may also move a negation, so the first attempt ignores signs.
fn first_divergence(
    origins: &Origins,
    right: &[Definition],
    wrong: &[Definition],
    tolerance: f64,
) -> Option<(Definition, Datum)> {
    let mut made_by = BTreeMap::<OriginId, Vec<Datum>>::new();
    let mut ranks = BTreeMap::new();
    for (rank, &(origin, datum)) in right.iter().enumerate() {
        made_by.entry(origin).or_default().push(datum);
        ranks.entry(origin).or_insert(rank);
    }
    // An instruction that merges several others computes the value of the last of them.
    let ancestors = origins.highest_ancestors(|origin| ranks.get(&origin).copied());
    let parent = |origin: OriginId| Some(right[(*ancestors.get(origin as usize)?)?].0);
    [f64::abs, |value| value].into_iter().find_map(|fold: fn(f64) -> f64| {
        let is_explained = |&(origin, datum): &Definition| {
            let Some(expected) = parent(origin).map(|it| &made_by[&it]) else { return true };
            numbers(datum).all(|value| {
                let mut expected = expected.iter().flat_map(|&it| numbers(it));
                expected.any(|expected| match (value.map(fold), expected.map(fold)) {
                    (_, None) => true,
                    (value, Some(expected)) => {
                        value.is_some_and(|value| is_near(value, expected, tolerance))
                    }
                })
            })
        };
        let wrong = &wrong[..wrong.len().min(MAX_COMPARED_VALUES)];
        let unexplained: Vec<_> = wrong.iter().filter(|made| !is_explained(made)).collect();
        let wrong_origins = unexplained.iter().map(|made| made.0).into_set();
        let right_values = wrong.iter().filter(|made| !wrong_origins.contains(&made.0));
        let kept = right_values.filter_map(|made| parent(made.0)).into_set();
        let is_lost = |made: &&&Definition| parent(made.0).is_some_and(|it| !kept.contains(&it));
        let &&(origin, datum) = unexplained.iter().find(is_lost)?;
        let earlier = wrong.iter().take_while(|it| **it != (origin, datum));
        let iteration = earlier.filter(|it| it.0 == origin).count();
        let expected = &made_by[&parent(origin)?];
        Some(((origin, datum), expected[iteration.min(expected.len() - 1)]))
    })
}

fn is_near(value: f64, expected: f64, tolerance: f64) -> bool {
    let is_true = |value: f64| value.abs() == 1.0;
    (value - expected).abs() <= tolerance * expected.abs().max(1.0)
        || value.to_bits() == expected.to_bits()
        || (value.is_nan() && expected.is_nan())
        || (is_true(value) && is_true(expected))
}

/// Finds the machine operation that an instruction became. In a loop, it prefers the iteration that
/// computes `datum`.
fn operation_for<'a, 'b>(
    origins: &Origins,
    operations: &'b [ExecutedOperation<'a>],
    (origin, datum): Definition,
) -> Option<&'b ExecutedOperation<'a>> {
    let related = origins.relatives(&[origin]);
    let mut descendants =
        operations.iter().filter(|it| it.origin.is_some_and(|it| related[it as usize]));
    let makes_it = |it: &&ExecutedOperation| {
        numbers(it.operation.result).any(|value| numbers(datum).any(|other| other == value))
    };
    descendants.clone().find(makes_it).or_else(|| descendants.next_back())
}

/// The fallback if no value differs: the last operation that computed the wrong output, or the last
/// branch if no single output is wrong.
fn last_responsible<'a, 'b>(
    operations: &'b [ExecutedOperation<'a>],
    is_output_wrong: bool,
    found: Option<f64>,
) -> Option<&'b ExecutedOperation<'a>> {
    let acts = |it: &&ExecutedOperation| match is_output_wrong {
        true => numbers(it.operation.result).any(|value| value == found),
        false => it.kind == Some(CellKind::Control),
    };
    let mut acting = operations.iter().filter(acts);
    let decides = |it: &&ExecutedOperation| it.kind.is_some() && !it.operation.reads.is_empty();
    acting.clone().rfind(decides).or_else(|| acting.next_back())
}

fn describe_effect(executed: &ExecutedOperation) -> String {
    match executed.kind {
        Some(CellKind::Control) => "is the last to steer the run".to_owned(),
        _ => format!("delivers {}", format_datum(executed.operation.result)),
    }
}
