//! Computes a value again where it is needed, in place of keeping it while registers are short.
//!
//! This is rematerialisation (Briggs, Cooper and Torczon). A trial schedule shows where the block
//! spills and when each value is read. The changed block is kept only if it schedules better.

use backend::schedule::{OpId, OpMap};
use base::trace::{Context, Origins, PassInfo, PassResult};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use view::Sort;

use super::graph::{Graph, Use, ValueId};
use super::recorded::Recorded;
use super::search::{Schedules, cost};
use super::word::Work;
use crate::ir::{BlockId, Node, NodeId, Operand, Program, Reg, Register, Source, Target};
use crate::passes::drop_unread_lanes;

pub const REMATERIALIZE: PassInfo = PassInfo::optional(
    "rematerialize",
    "Computes a cheap value again where it is needed, if the block then spills less.",
);

/// Which repeats one round makes.
#[derive(Clone, Copy)]
struct Round {
    /// The most operations that one repeat may take.
    budget: usize,
    /// Readers that are at most this many words apart share a value.
    gap: usize,
}

/// The cheapest repeats that free registers for longest come first.
const ROUNDS: [Round; 3] =
    [Round { budget: 3, gap: 8 }, Round { budget: 8, gap: 8 }, Round { budget: 8, gap: 4 }];

/// A value with more operations than this is not repeated, which keeps the time linear.
const MOST_OPERATIONS: usize = 64;

pub fn rematerialize(
    program: &mut Program,
    context: &mut Context,
    schedules: &mut Schedules,
) -> PassResult {
    let mut changed = false;
    for block in program.blocks.keys() {
        let mut best = schedules.take(program, block, &context.settings)?;
        for round in ROUNDS {
            if best.compilers.transfers() == 0 {
                break;
            }
            let repeats = Planner::new(program, &best, round).repeats();
            if repeats.is_empty() {
                continue;
            }
            let nodes = program.blocks[block].nodes.iter();
            let before = Vec::from_iter(nodes.map(|&id| (id, program.nodes[id].clone())));
            insert(program, block, &best.graph, &repeats, &mut context.origins);
            match schedules.take(program, block, &context.settings) {
                Ok(other) if cost(&other.compilers) < cost(&best.compilers) => {
                    (best, changed) = (other, true)
                }
                _ => {
                    program.blocks[block].nodes = before.iter().map(|&(id, _)| id).collect();
                    before.into_iter().for_each(|(id, node)| program.nodes[id] = node);
                }
            }
        }
        schedules.keep(block, best);
    }
    Ok(changed)
}

/// A value that is computed again for some of its readers.
struct Repeat {
    value: ValueId,
    /// The operations that compute it, in source order.
    steps: Vec<OpId>,
    /// They are in source order too.
    readers: Vec<OpId>,
}

struct Planner<'a> {
    program: &'a Program,
    graph: &'a Graph,
    /// The word of each operation in the trial schedule.
    words: OpMap<usize>,
    /// The words that spill or fill, in order.
    transfers: Vec<usize>,
    /// The last word that reads each value, unless the value is spilled.
    held_until: SecondaryMap<ValueId, Option<usize>>,
    round: Round,
}

impl<'a> Planner<'a> {
    fn new(program: &'a Program, trial: &'a Recorded, round: Round) -> Self {
        let (graph, schedule) = (&*trial.graph, &trial.compilers.words);
        let (mut words, mut held_until) = (graph.dependences.table(|_| 0), SecondaryMap::new());
        for (number, word) in schedule.iter().enumerate() {
            for entry in &word.entries {
                let Work::Part(part) = entry.work else { continue };
                words[graph.parts[part].operation] = number;
                graph.parts[part].values_read().for_each(|it| held_until[it.value] = Some(number));
            }
        }
        let spills = schedule.iter().filter_map(|word| word.spill);
        spills.flat_map(|it| it.lanes).flatten().for_each(|(value, _)| held_until[value] = None);
        let transfers = (0..schedule.len()).filter(|&it| schedule[it].transfers() > 0).collect();
        Self { program, graph, words, transfers, held_until, round }
    }

    fn repeats(&self) -> Vec<Repeat> {
        self.graph.values.keys().filter_map(|value| self.repeats_of(value)).flatten().collect()
    }

    /// A repeat for each run of readers that is cut off from the writes. If one run cannot have it,
    /// the value must be kept anyway.
    fn repeats_of(&self, value: ValueId) -> Option<Vec<Repeat>> {
        let contents = Some(&self.graph.values[value]).filter(|it| it.live_out == 0)?;
        let mut operations = contents.operations.to_vec();
        operations.order_by_key(|&it| self.words[it]);
        let runs = operations.chunk_by(|&a, &b| !self.is_crowded(self.words[a], self.words[b]));
        let repeat = |readers: &[OpId]| {
            let reads =
                readers.iter().flat_map(|&it| self.reads(it)).filter(|it| it.value == value);
            let lanes = reads.fold(0, |lanes, it| lanes | it.lanes);
            let (mut steps, word) = (Vec::new(), self.words[readers[0]]);
            // A step may read another lane of the value itself, which must then be repeated too.
            let is_at_hand = |it| it != value && self.is_at_hand(it, word);
            self.add_steps(Use { value, lanes }, &is_at_hand, &mut steps)?;
            let mut readers = readers.to_vec();
            steps.order();
            readers.order();
            // The repeat goes before its first reader, where all that it reads must exist.
            (steps.last()? < readers.first()?).then_some(Repeat { value, steps, readers })
        };
        runs.filter(|run| !run.iter().any(|&it| self.writes(it, value))).map(repeat).collect()
    }

    /// Whether a value would wait long between these words, while others go to or from the stack.
    fn is_crowded(&self, first: usize, last: usize) -> bool {
        let next = self.transfers.get(self.transfers.partition_point(|&it| it < first));
        last - first > self.round.gap && next.is_some_and(|&it| it <= last)
    }

    fn writes(&self, operation: OpId, value: ValueId) -> bool {
        self.graph.operations[operation].writes == Some(value)
    }

    fn reads(&self, operation: OpId) -> impl Iterator<Item = Use> {
        let parts = self.graph.operations[operation].parts();
        parts.flat_map(|part| self.graph.parts[part].values_read())
    }

    /// Adds the operations that compute these lanes from values that are at hand.
    fn add_steps(
        &self,
        wanted: Use,
        is_at_hand: &dyn Fn(ValueId) -> bool,
        steps: &mut Vec<OpId>,
    ) -> Option<()> {
        let value = &self.graph.values[wanted.value];
        let is_computed =
            value.reload.is_none() && value.slot.is_none() && value.entry_place.is_none();
        if !is_computed
            || self.is_variable(wanted.value)
            || value.operations.len() > MOST_OPERATIONS
        {
            return None;
        }
        for &operation in value.operations.iter().filter(|&&it| self.writes(it, wanted.value)) {
            let write = self.graph.last_part(operation).write?;
            if write.lanes & wanted.lanes == 0 || steps.contains(&operation) {
                continue;
            }
            if steps.len() == self.round.budget || !self.is_arithmetic(operation) {
                return None;
            }
            steps.push(operation);
            for used in self.reads(operation).filter(|it| !is_at_hand(it.value)) {
                self.add_steps(used, is_at_hand, steps)?;
            }
        }
        Some(())
    }

    fn is_variable(&self, value: ValueId) -> bool {
        self.program.registers[self.graph.values[value].register].variable
    }

    fn is_at_hand(&self, value: ValueId, word: usize) -> bool {
        let is_held =
            self.graph.values[value].reload.is_some() || self.held_until[value] >= Some(word);
        is_held && !self.is_variable(value)
    }

    /// A derivative does not count, since a discard may come between it and its repeat.
    fn is_arithmetic(&self, operation: OpId) -> bool {
        let mut parts = self.graph.operations[operation].parts();
        parts.all(|part| {
            let node = &self.program.nodes[self.graph.parts[part].node];
            node.opcode().is_some() && !node.reads_neighbours()
        })
    }
}

/// Puts each repeat before its first reader, and takes out what is no longer read.
fn insert(
    program: &mut Program,
    block: BlockId,
    graph: &Graph,
    repeats: &[Repeat],
    origins: &mut Origins,
) {
    let nodes_of =
        |&operation: &OpId| graph.operations[operation].parts().map(|it| graph.parts[it].node);
    let mut before = FxHashMap::<NodeId, Vec<NodeId>>::default();
    let mut copies = Vec::new();
    for Repeat { value, steps, readers } in repeats {
        let mut names = FxHashMap::<Reg, Reg>::default();
        let first = readers.iter().flat_map(nodes_of).next().expect("a run has readers");
        for id in steps.iter().flat_map(nodes_of) {
            let mut node = program.nodes[id].clone();
            names.iter().for_each(|(&old, &new)| rename(&mut node, old, new));
            if let Some(old) = node.written() {
                let register = Register { place: None, ..program.registers[old] };
                let new = names.entry(old).or_insert_with(|| program.registers.push(register));
                node.target = Target::Register(*new);
            }
            before.entry(first).or_default().push(program.add(node, origins));
        }
        let old = graph.values[*value].register;
        copies.push((old, names[&old], readers));
    }
    // Readers change last, since one may also be a step of another repeat.
    for (old, new, readers) in copies {
        readers.iter().flat_map(nodes_of).for_each(|id| rename(&mut program.nodes[id], old, new));
    }
    let nodes = program.blocks[block].nodes.iter();
    let nodes = nodes.flat_map(|id| before.remove(id).into_iter().flatten().chain([*id]));
    program.blocks[block].nodes = nodes.collect();
    let mut read = SecondaryMap::new();
    for value in graph.values.values() {
        let is_variable = program.registers[value.register].variable;
        read[value.register] = if is_variable { 15 } else { value.live_out };
    }
    drop_unread_lanes(program, block, &mut read);
}

fn rename(node: &mut Node, old: Reg, new: Reg) {
    node.substitute(old, Operand::whole(Source::Register(new)));
}
