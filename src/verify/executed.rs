//! Joins a simulator's trace to the schedule's grid, which has the operations' names and origins.

use base::machine::{Datum, StepRow, Trace, UnitOperation};
use driver::exec::invoke::format_value;
use view::{CellKind, Grid, GridRow, OriginId};

/// One execution of a machine operation.
pub struct ExecutedOperation<'a> {
    /// The index of its step in the trace.
    pub step: usize,
    /// The word's label and the unit's name. An instruction outside any word has neither.
    pub slot: Option<(&'a str, &'a str)>,
    pub at: u32,
    pub text: &'a str,
    pub kind: Option<CellKind>,
    pub origin: Option<OriginId>,
    pub operation: &'a UnitOperation,
}

impl ExecutedOperation<'_> {
    /// Gives a phrase such as `word 3, vmul`.
    pub fn place(&self) -> String {
        match self.slot {
            Some((word, unit)) => format!("word {word}, {unit}"),
            None => format!("offset {}", self.at),
        }
    }
}

/// Finds the grid's row for each step of the trace.
pub fn rows_of_steps(trace: &Trace, grid: &Grid) -> Vec<Option<usize>> {
    let (words, bands): (Vec<_>, Vec<_>) =
        (0..grid.rows.len()).partition(|&row| matches!(grid.rows[row], GridRow::Word { .. }));
    let rows = trace.steps.iter().map(|step| match step.row {
        StepRow::Word(number) => words.get(number as usize).copied(),
        StepRow::Band(number) => bands.get(number as usize).copied(),
    });
    rows.collect()
}

/// Lists the operations of a trace in the order in which they ran.
pub fn executed_operations<'a>(trace: &'a Trace, grid: &'a Grid) -> Vec<ExecutedOperation<'a>> {
    let mut all = Vec::new();
    for (index, (step, row)) in trace.steps.iter().zip(rows_of_steps(trace, grid)).enumerate() {
        let describe = |operation: &'a UnitOperation| {
            let column = usize::from(operation.column);
            let (slot, text, kind, origin) = match &grid.rows[row?] {
                GridRow::Band { text, origin, .. } => (None, text, None, *origin),
                GridRow::Word { label, cells } => {
                    let (cell, unit) = (cells.get(column)?.as_ref()?, grid.columns.get(column)?);
                    (Some((&**label, &*unit.name)), &cell.detail, Some(cell.kind), cell.origin)
                }
            };
            Some(ExecutedOperation {
                step: index,
                slot,
                at: step.at,
                text,
                kind,
                origin,
                operation,
            })
        };
        all.extend(step.operations.iter().filter_map(describe));
    }
    all
}

/// Lists the values that a run computed, each with its instruction's origin. A simulator knows no
/// origins, so for machine code they come from the grid.
pub fn values_by_origin(trace: &Trace, grid: &Grid) -> Vec<(OriginId, Datum)> {
    let operations =
        executed_operations(trace, grid).into_iter().filter(|it| it.operation.result.mask != 0);
    let by_machine = operations.filter_map(|it| Some((it.origin?, it.operation.result)));
    trace.values.iter().copied().chain(by_machine).collect()
}

/// Formats a value's lanes with spaces between them.
pub fn format_datum(datum: Datum) -> String {
    let lanes = datum.iter().map(|(_, lane)| format_value(lane.map(|bits| datum.number(bits))));
    lanes.collect::<Vec<_>>().join(" ")
}

/// Formats a value like [`format_datum`], but with four significant digits.
pub fn brief_datum(datum: Datum) -> String {
    let brief = |number: f64| match format!("{number:.3e}").parse() {
        Ok(rounded) if number.fract() != 0.0 || number.abs() >= 1e10 => rounded,
        _ => number,
    };
    let lanes =
        datum.iter().map(|(_, lane)| format_value(lane.map(|bits| brief(datum.number(bits)))));
    lanes.collect::<Vec<_>>().join(" ")
}
