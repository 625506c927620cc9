//! Finds the cells whose contents matter at the start of each block.

use std::collections::BTreeMap;

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;

use super::program::{Action, Exit, Program};

/// `outputs` has a bit for every cell, which is set if the cell is compared at the end.
pub fn live_cells(program: &Program, outputs: &FixedBitSet) -> BTreeMap<usize, FixedBitSet> {
    let (mut live_in, mut has_changed) = (BTreeMap::<usize, FixedBitSet>::new(), true);
    while std::mem::take(&mut has_changed) {
        for (&label, block) in program.iter().rev() {
            let mut live = FixedBitSet::with_capacity(outputs.len());

            if block.exit == Exit::Stop {
                live.union_with(outputs);
            }
            block
                .exit
                .targets()
                .iter()
                .filter_map(|it| live_in.get(it))
                .for_each(|it| live.union_with(it));
            for statement in block.statements.iter().rev() {
                if let Action::Assign(cell) = statement.action {
                    if !live.contains(cell.index()) {
                        continue;
                    }
                    live.remove(cell.index());
                }
                statement.reads.iter().for_each(|cell| live.insert(cell.index()));
            }
            has_changed |= live_in.get(&label) != Some(&live);
            live_in.insert(label, live);
        }
    }
    live_in
}
