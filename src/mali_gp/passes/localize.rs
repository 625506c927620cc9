//! Makes every operand local to its block. Nothing is forwarded across a branch, so a value reaches
//! another block in a variable. Each reader of a load fetches for itself, so a load whose place is
//! overwritten before it is read gets a copy.

use base::trace::{Context, Origins, Pass, PassResult};
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::ir::{Form, NodeId, Op, Place, Program, Variable};

pub const PASS: Pass<Program> = Pass::required(
    "gp_localize",
    "Passes values between blocks in variables, and copies a loaded value that a store would overwrite.",
    localize,
);

/// How many blocks to search for stores before assuming that there is one.
const SEARCH_LIMIT: usize = 64;

fn localize(program: &mut Program, context: &mut Context) -> PassResult {
    let count = program.nodes.len();
    if program.blocks.len() > 1 {
        CrossBlockUses::new(program).pass_in_variables(program, &mut context.origins);
    }
    protect_loads(program, &mut context.origins);
    program.form = Form::Local;
    Ok(program.nodes.len() != count)
}

/// Puts each new node directly after the node that it is keyed by.
fn insert_after(program: &mut Program, additions: &FxHashMap<NodeId, NodeId>) {
    if !additions.is_empty() {
        for block in &mut program.blocks {
            let with_addition = |node| [Some(node), additions.get(&node).copied()];
            block.nodes = block.nodes.iter().copied().flat_map(with_addition).flatten().collect();
        }
    }
}

struct CrossBlockUses {
    /// Each node's block, and index in it.
    positions: SecondaryMap<NodeId, (usize, usize)>,
    /// The index of each variable's last store in each block.
    last_stores: FxHashMap<(Variable, usize), usize>,
    predecessors: Vec<SmallVec<[usize; 2]>>,
}

impl CrossBlockUses {
    fn new(program: &Program) -> Self {
        let (mut positions, mut last_stores) = (SecondaryMap::new(), FxHashMap::default());
        for (block, contents) in program.blocks.iter().enumerate() {
            for (index, &node) in contents.nodes.iter().enumerate() {
                positions[node] = (block, index);
                if let Op::StoreVariable(variable) = program[node].op {
                    last_stores.insert((variable, block), index);
                }
            }
        }
        Self { positions, last_stores, predecessors: program.predecessors() }
    }

    fn pass_in_variables(&self, program: &mut Program, origins: &mut Origins) {
        let mut stores = FxHashMap::default();
        for block in 0..program.blocks.len() {
            let mut loads = FxHashMap::default();
            let mut nodes = Vec::new();
            let original = std::mem::take(&mut program.blocks[block].nodes);
            for &reader in &original {
                for position in 0..program[reader].operands.len() {
                    let value = program[reader].operands[position].node;
                    if program[value].op.is_invariant() || self.positions[value].0 == block {
                        continue;
                    }
                    let load = *loads.entry(value).or_insert_with(|| {
                        let variable =
                            self.variable_for(program, value, block, &mut stores, origins);
                        let origin = origins.made_from(program[value].origin);
                        nodes.push(program.add(Op::LoadVariable(variable), &[], origin));
                        nodes[nodes.len() - 1]
                    });
                    program[reader].operands[position].node = load;
                }
            }
            nodes.extend(original);
            program.blocks[block].nodes = nodes;
        }
        insert_after(program, &stores);
    }

    /// Finds or creates a variable that holds `value` at the start of `block`.
    fn variable_for(
        &self,
        program: &mut Program,
        value: NodeId,
        block: usize,
        stores: &mut FxHashMap<NodeId, NodeId>,
        origins: &mut Origins,
    ) -> Variable {
        if let Op::LoadVariable(variable) = program[value].op
            && self.is_unchanged(variable, self.positions[value], block)
        {
            return variable;
        }
        if let Some(Op::StoreVariable(variable)) = stores.get(&value).map(|&it| program[it].op) {
            return variable;
        }
        let variable = program.variables.push(None);
        let origin = origins.made_from(program[value].origin);
        stores.insert(value, program.add(Op::StoreVariable(variable), &[value.into()], origin));
        variable
    }

    /// Whether no path from a load to the start of `block` stores to the variable.
    fn is_unchanged(
        &self,
        variable: Variable,
        (load_block, index): (usize, usize),
        block: usize,
    ) -> bool {
        let mut visited = FxHashSet::default();
        let mut pending = self.predecessors[block].to_vec();
        while let Some(earlier) = pending.pop() {
            let last_store = self.last_stores.get(&(variable, earlier));
            if last_store.is_some_and(|&store| earlier != load_block || store > index)
                || visited.len() > SEARCH_LIMIT
            {
                return false;
            }
            if earlier != load_block && visited.insert(earlier) {
                pending.extend(&self.predecessors[earlier]);
            }
        }
        true
    }
}

fn protect_loads(program: &mut Program, origins: &mut Origins) {
    let mut copies = FxHashMap::default();
    let mut is_stale = SecondaryMap::<NodeId, bool>::new();
    for block in 0..program.blocks.len() {
        let mut fresh_loads = FxHashMap::<Place, Vec<NodeId>>::default();
        for index in 0..program.blocks[block].nodes.len() {
            let node = program.blocks[block].nodes[index];
            for position in 0..program[node].operands.len() {
                let load = program[node].operands[position].node;
                // An index is needed wherever its load is read, which may be after any store.
                let is_index = program[node].op.is_load() && program[load].op.is_load();
                if is_stale[load] || (is_index && !program[load].op.is_invariant()) {
                    program[node].operands[position].node =
                        *copies.entry(load).or_insert_with(|| {
                            let origin = origins.made_from(program[load].origin);
                            program.add(Op::Move, &[load.into()], origin)
                        });
                }
            }
            if let Some(place) = program[node].op.reads() {
                fresh_loads.entry(place).or_default().push(node);
            }
            let overwritten = program[node].op.writes().and_then(|it| fresh_loads.remove(&it));
            overwritten.into_iter().flatten().for_each(|load| is_stale[load] = true);
        }
    }
    insert_after(program, &copies);
}
