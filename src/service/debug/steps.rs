//! The machine after any step of a recorded run. It comes from replaying the writes, so going back
//! is no different from going on.

use std::collections::BTreeMap;

use base::machine::{Access, Datum, Storage, StorageKind};
use protocol::debug::{MachineStep, Operation, StorageRow};
use verify::{ExecutedOperation, brief_datum, executed_operations, format_datum, rows_of_steps};
use view::GridRow;

use super::run::Recording;

/// There is no step if no word ran.
pub fn step(Recording { trace, grid }: &Recording, index: u32) -> Option<MachineStep> {
    let index = (index as usize).min(trace.steps.len().checked_sub(1)?);
    let title = match &grid.rows[rows_of_steps(trace, grid)[index]?] {
        GridRow::Word { label, .. } => format!("Word {label}"),
        GridRow::Band { text, .. } => text.clone(),
    };
    let writes = trace.steps[..=index].iter().enumerate().flat_map(|(step, it)| {
        it.operations.iter().flat_map(|it| &it.writes).map(move |write| (index - step, write))
    });
    let preloads = trace.preloads.iter().map(|preload| (usize::MAX, preload));
    let operations = executed_operations(trace, grid).into_iter().filter(|it| it.step == index);
    Some(MachineStep {
        index: index as u32,
        count: trace.steps.len() as u32,
        is_cut: trace.is_truncated,
        title,
        operations: operations.map(operation).collect(),
        storage: storage_rows(preloads.chain(writes)),
    })
}

fn operation(
    ExecutedOperation { slot, text, origin, operation, .. }: ExecutedOperation,
) -> Operation {
    let read = |Access { storage, datum }: &Access| {
        let lanes: String = datum.iter().map(|(lane, _)| ['x', 'y', 'z', 'w'][lane]).collect();
        // A numbered pipeline register is one unit's result, and has no lanes.
        let is_scalar = matches!(storage.kind, StorageKind::Pipeline(_)) && storage.index.is_some();
        let name = if is_scalar { storage.to_string() } else { format!("{storage}.{lanes}") };
        format!("{name} = {}", brief_datum(*datum))
    };
    Operation {
        column: operation.column.into(),
        unit: slot.map(|(_, unit)| unit.to_owned()).unwrap_or_default(),
        text: text.to_owned(),
        origin,
        reads: operation.reads.iter().filter(|it| it.datum.mask != 0).map(read).collect(),
        result: format_datum(operation.result),
    }
}

/// Each write comes with how many steps ago it was, the oldest first.
fn storage_rows<'a>(writes: impl Iterator<Item = (usize, &'a Access)>) -> Vec<StorageRow> {
    let mut contents = BTreeMap::<Storage, ([Option<Datum>; 4], u8)>::new();
    for (age, &Access { storage, datum }) in writes {
        if datum.mask == 0
            || matches!(storage.kind, StorageKind::Pipeline(life) if age > life.into())
        {
            continue;
        }
        let (lanes, written) = contents.entry(storage).or_default();
        datum.iter().for_each(|(lane, _)| lanes[lane] = Some(Datum { mask: 1 << lane, ..datum }));
        *written |= if age == 0 { datum.mask } else { 0 };
    }
    let row = |(storage, (lanes, written)): (Storage, ([Option<Datum>; 4], u8))| {
        let group = match storage.kind {
            StorageKind::Register => "Registers",
            StorageKind::Pipeline(_) => "Pipeline",
            StorageKind::Memory | StorageKind::Input => "Memory",
            StorageKind::Output => "Outputs",
        };
        let lanes = lanes.map(|lane| lane.map(brief_datum).unwrap_or_default());
        StorageRow { name: storage.to_string(), group: group.into(), lanes, written }
    };
    contents.into_iter().map(row).collect()
}
