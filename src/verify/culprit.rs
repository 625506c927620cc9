//! Finds the instruction at which the first wrong form parts from the form before it, and the
//! machine operation that it became.

use std::collections::{BTreeMap, BTreeSet};

use base::machine::{Datum, NumberModel, Trace};
use base::trace::Origins;
use driver::exec::invoke::{NamedExecutor, ScalarKey};
use view::{CellKind, OriginId};

use super::Culprit;
use super::checker::later_records;
use super::executed::{ExecutedOperation, executed_operations, format_datum, values_by_origin};
use super::harness::{Harness, TestVector};

/// Comparing takes the square of a loop's turns.
const MOST_COMPARED: usize = 1 << 13;

type Made = (OriginId, Datum);

/// `record` is the first wrong one, and `output` the scalar that is wrong in thread `row`.
pub fn find_culprit(
    harness: &Harness,
    trial: &TestVector,
    row: usize,
    record: Option<usize>,
    output: Option<&ScalarKey>,
) -> Option<Culprit> {
    let grid = harness.compiled.code().map(|code| code.schedule()).unwrap_or_default();
    let run = |subject: &NamedExecutor| {
        let mut trace = Trace::of_thread(row.min(trial.inputs.system_values.len() - 1));
        let outputs = subject.run_traced(&trial.inputs, &trial.resources, &mut trace);
        (trace, outputs.ok())
    };
    let (machine, outputs) = run(&harness.final_code()?);
    let values_of =
        |record| values_by_origin(&run(&harness.after_pass(record, NumberModel::F32)).0, &grid);
    let before = later_records(harness).rfind(|&it| record.is_none_or(|wrong| it < wrong));
    let right = values_of(before.unwrap_or(harness.reference));
    let wrong = record.map_or_else(|| values_by_origin(&machine, &grid), values_of);
    let origins = &harness.compilation.origins;
    let slack = if harness.model == NumberModel::F16 { 4e-3 } else { 1e-4 };
    let parting = first_parting(origins, &right, &wrong, slack);

    let operations = executed_operations(&machine, &grid);
    let found = output.and_then(|key| *outputs?.get(row)?.as_ref()?.get(key)?);
    let operation = match parting {
        Some((made, _)) => became(origins, &operations, made),
        None => last_to_act(&operations, output.is_some(), found),
    };
    let story = parting.map(|((_, made), meant)| {
        format!("makes {} in the place of {}", format_datum(made), format_datum(meant))
    });
    match (operation, parting) {
        (Some(it), _) => Some(Culprit {
            origin: it.origin,
            step: Some(it.step),
            text: format!("{}: `{}` {}", it.place(), it.text, story.unwrap_or_else(|| outcome(it))),
        }),
        (None, Some(((origin, _), _))) => {
            let listing = harness.records[record.or(before)?].snapshot.listing();
            let line = listing.lines.iter().find(|line| line.origin == Some(origin))?;
            let words: Vec<_> = line.text.split_whitespace().collect();
            let text = format!("`{}` {}", words.join(" "), story?);
            Some(Culprit { origin: Some(origin), step: None, text })
        }
        (None, None) => None,
    }
}

fn numbers(datum: Datum) -> impl Iterator<Item = Option<f64>> {
    datum.iter().map(move |(_, lane)| lane.map(|bits| datum.number(bits)))
}

/// The first value of the `wrong` form that is not what the instruction which it stands for made in
/// the `right` one, and what that was.
///
/// A pass may split an instruction, so one counts only if none of the pieces makes its value; and it
/// may move a negation, so at first signs are left out.
fn first_parting(
    origins: &Origins,
    right: &[Made],
    wrong: &[Made],
    slack: f64,
) -> Option<(Made, Datum)> {
    let mut made_by = BTreeMap::<OriginId, Vec<Datum>>::new();
    let mut ranks = BTreeMap::new();
    for (rank, &(origin, datum)) in right.iter().enumerate() {
        made_by.entry(origin).or_default().push(datum);
        ranks.entry(origin).or_insert(rank);
    }
    // Of several instructions that were merged, the last one's value is made.
    let stands_for = origins.highest_ancestors(|origin| ranks.get(&origin).copied());
    let parent = |origin: OriginId| Some(right[(*stands_for.get(origin as usize)?)?].0);
    [f64::abs, |value| value].into_iter().find_map(|fold: fn(f64) -> f64| {
        let is_explained = |&(origin, datum): &Made| {
            let Some(meant) = parent(origin).map(|it| &made_by[&it]) else { return true };
            numbers(datum).all(|value| {
                let mut meant = meant.iter().flat_map(|&it| numbers(it));
                meant.any(|meant| match (value.map(fold), meant.map(fold)) {
                    (_, None) => true,
                    (value, Some(meant)) => value.is_some_and(|value| is_near(value, meant, slack)),
                })
            })
        };
        let wrong = &wrong[..wrong.len().min(MOST_COMPARED)];
        let strays: Vec<_> = wrong.iter().filter(|made| !is_explained(made)).collect();
        let strayed: BTreeSet<_> = strays.iter().map(|made| made.0).collect();
        let sound = wrong.iter().filter(|made| !strayed.contains(&made.0));
        let kept: BTreeSet<_> = sound.filter_map(|made| parent(made.0)).collect();
        let is_lost = |made: &&&Made| parent(made.0).is_some_and(|it| !kept.contains(&it));
        let &&(origin, datum) = strays.iter().find(is_lost)?;
        let earlier_turns = wrong.iter().take_while(|it| **it != (origin, datum));
        let turn = earlier_turns.filter(|it| it.0 == origin).count();
        let meant = &made_by[&parent(origin)?];
        Some(((origin, datum), meant[turn.min(meant.len() - 1)]))
    })
}

fn is_near(value: f64, meant: f64, slack: f64) -> bool {
    let is_true = |value: f64| value.abs() == 1.0;
    (value - meant).abs() <= slack * meant.abs().max(1.0)
        || value.to_bits() == meant.to_bits()
        || (value.is_nan() && meant.is_nan())
        || (is_true(value) && is_true(meant))
}

/// The operation that an instruction became, in the turn in which it makes that value if it does.
fn became<'a, 'b>(
    origins: &Origins,
    operations: &'b [ExecutedOperation<'a>],
    (origin, datum): Made,
) -> Option<&'b ExecutedOperation<'a>> {
    let related = origins.relatives(&[origin]);
    let mut heirs = operations.iter().filter(|it| it.origin.is_some_and(|it| related[it as usize]));
    let makes_it = |it: &&ExecutedOperation| {
        numbers(it.operation.result).any(|value| numbers(datum).any(|other| other == value))
    };
    heirs.clone().find(makes_it).or_else(|| heirs.next_back())
}

/// Where no value parts: the last operation to make the wrong output, or else to steer.
fn last_to_act<'a, 'b>(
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

fn outcome(executed: &ExecutedOperation) -> String {
    match executed.kind {
        Some(CellKind::Control) => "is the last to steer the run".to_owned(),
        _ => format!("delivers {}", format_datum(executed.operation.result)),
    }
}
