//! Removes nodes that no output depends on.

use base::trace::Pass;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::ir::{NodeId, Place, Program};

pub const PASS: Pass<Program> = Pass::optional(
    "gp_dead_code",
    "Removes nodes, and stores to variables, that no output or branch depends on.",
    |program, _| Ok(remove_dead_code(program)),
);

pub fn remove_dead_code(program: &mut Program) -> bool {
    let mut stores = FxHashMap::<Place, Vec<NodeId>>::default();
    let mut needed = Vec::new();
    for node in program.placed().filter(|&node| !program[node].op.has_result()) {
        match program[node].op.writes() {
            Some(place) => stores.entry(place).or_default().push(node),
            None => needed.push(node),
        }
    }
    let mut is_live = SecondaryMap::<NodeId, bool>::with_capacity(program.nodes.len());
    while let Some(node) = needed.pop() {
        if !std::mem::replace(&mut is_live[node], true) {
            needed.extend(program[node].operands.iter().map(|operand| operand.node));
            let feeding = program[node].op.reads().and_then(|place| stores.remove(&place));
            needed.extend(feeding.into_iter().flatten());
        }
    }
    let before = program.placed().count();
    program.blocks.iter_mut().for_each(|block| block.nodes.retain(|&node| is_live[node]));
    program.placed().count() != before
}
