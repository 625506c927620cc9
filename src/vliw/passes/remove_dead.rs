//! Removes the instructions that nothing visible depends on, by marking and sweeping.

use base::trace::{Context, Pass, PassResult, Snapshot};
use cranelift_entity::{EntitySet, SecondaryMap};

use crate::ir::Program;
use crate::isa::Register;

pub const REMOVE_DEAD: Pass<Program> =
    Pass::optional("remove_dead", "Removes the operations whose results are not needed.", run);

fn run(program: &mut Program, _: &mut Context) -> PassResult {
    let (mut inputs, mut pending) = (SecondaryMap::<Register, Vec<Register>>::new(), Vec::new());
    for operation in program.insts().map(|inst| inst.operation) {
        operation.dest.map_or(&mut pending, |dest| &mut inputs[dest]).extend(operation.reads());
    }
    let mut needed = EntitySet::new();
    while let Some(register) = pending.pop() {
        if needed.insert(register) {
            pending.extend(&inputs[register]);
        }
    }
    let before = program.size();
    for block in &mut program.blocks {
        block.insts.retain(|inst| inst.operation.dest.is_none_or(|dest| needed.contains(dest)));
    }
    Ok(program.size() < before)
}
