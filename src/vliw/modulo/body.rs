//! The body of a loop that can be pipelined, with its dependences within and across iterations.

use std::collections::BTreeMap;
use std::ops::Range;

use backend::schedule::OpId;
use backend::schedule::modulo::LoopEdge;
use cranelift_entity::EntityRef;
use view::{DependenceKind, IntoTree};

use super::counter::Counter;
use crate::ir::{Inst, LinearValues, Program};
use crate::isa::{Opcode, Register};
use crate::machine::Machine;
use crate::schedule::{Access, ordering, register_edges};

const MAX_OPERATIONS: usize = 256;

#[derive(Clone)]
pub struct Body {
    pub machine: Machine,
    /// The instructions but the branch.
    pub insts: Vec<Inst>,
    pub branch: Inst,
    pub counter: Counter,
    pub edges: Vec<LoopEdge>,
    /// The registers that each iteration fills afresh, with the position of the first write. They get
    /// a copy for each iteration that needs them at once, so no write waits for another iteration.
    pub renamed: BTreeMap<Register, usize>,
}

impl Body {
    /// The error says why the loop in these blocks cannot be pipelined.
    pub fn new(program: &Program, blocks: Range<usize>) -> Result<Self, &'static str> {
        let [block] = &program.blocks[blocks.clone()] else {
            return Err("the loop is more than one block, because it has another branch");
        };
        let (&branch, insts) = block.insts.split_last().expect("a loop ends in a branch");
        let opcodes = || insts.iter().map(|it| it.operation.opcode);
        if insts.len() > MAX_OPERATIONS {
            return Err("the loop is too long");
        } else if opcodes().any(|it| it == Opcode::Discard) {
            return Err("a discard may end the loop at any time");
        }
        let (values, renamed) = (LinearValues::new(&block.insts), renamed_registers(insts));
        let counter =
            Counter::new(&branch.operation, &values).filter(|it| renamed.contains_key(&it.tested));
        let counter = counter.ok_or(
            "its test does not compare an integer that has a constant step with a fixed limit",
        )?;
        if opcodes().any(Opcode::reads_quad) && !counter.is_uniform(program, blocks.start) {
            return Err(
                "it needs the neighbouring pixels, which may run it another number of times",
            );
        }
        let machine = program.machine;
        let mut body =
            Self { machine, insts: insts.to_vec(), branch, counter, edges: Vec::new(), renamed };
        body.add_register_edges();
        body.add_memory_edges(&values);
        Ok(body)
    }

    pub fn latency(&self, position: usize) -> u32 {
        self.machine.latency(self.insts[position].operation.class())
    }

    /// The slots that can take each instruction. The branch is last.
    pub fn choices(&self) -> Vec<u16> {
        let insts = self.insts.iter().chain([&self.branch]);
        insts.map(|it| self.machine.slots_for(it.operation.class())).collect()
    }

    /// The branch's dependence on what it tests. It is not among the edges, as the branch has a
    /// fixed row and so can always wait.
    pub fn branch_edge(&self) -> LoopEdge {
        let writes = |it: &Inst| it.operation.dest == Some(self.counter.tested);
        let from = self.insts.iter().rposition(writes).expect("the tested value is renamed");
        LoopEdge {
            from: OpId::new(from),
            to: OpId::new(self.insts.len()),
            kind: DependenceKind::ReadAfterWrite,
            latency: self.latency(from),
            iterations: 0,
        }
    }

    /// Whether an instruction reads the value that the iteration before left in a renamed register.
    pub fn is_carried(&self, position: usize, register: Register) -> bool {
        position <= self.renamed[&register]
    }

    /// The edges into the second of two iterations in a row are all that there are.
    fn add_register_edges(&mut self) {
        let count = self.insts.len();
        for (register, edge) in register_edges(&self.machine, &self.insts.repeat(2)) {
            let Some(to) = edge.to.index().checked_sub(count) else { continue };
            let is_removed_by_renaming = edge.kind != DependenceKind::ReadAfterWrite
                && self.renamed.get(&register) == Some(&to);
            if !is_removed_by_renaming {
                let (from, iterations) =
                    (edge.from.index() % count, (edge.from.index() < count).into());
                let ([from, to], kind) = ([from, to].map(OpId::new), edge.kind);
                self.edges.push(LoopEdge { from, to, kind, latency: edge.distance, iterations });
            }
        }
    }

    fn add_memory_edges(&mut self, values: &LinearValues) {
        let access = |position| Some((position, Access::of(&self.insts, values, position)?));
        let accesses: Vec<_> = (0..self.insts.len()).filter_map(access).collect();
        for (&(from, a), &(to, b)) in
            accesses.iter().flat_map(|a| accesses.iter().map(move |b| (a, b)))
        {
            let Some((kind, latency)) = a.conflict(b) else { continue };
            let gap = i64::from(a.vector.offset) - i64::from(b.vector.offset);
            let step = values.step(a.vector.root).filter(|_| a.vector.root == b.vector.root);
            // The nearest later iteration in which `b` may reach the vector that `a` has now.
            let iterations = match step.map(i64::from) {
                _ if from < to && ordering(&self.insts, values, [from, to]).is_some() => Some(0),
                None => Some(1),
                Some(0) => (gap == 0).then_some(1),
                Some(step) => {
                    u32::try_from(gap / step).ok().filter(|&it| it > 0 && gap % step == 0)
                }
            };
            let [from, to] = [from, to].map(OpId::new);
            let edge = |iterations| LoopEdge { from, to, kind, latency, iterations };
            self.edges.extend(iterations.map(edge));
        }
    }
}

/// A register can be renamed if its first write has no guard, and if it has either no other write or
/// no read of the iteration before.
fn renamed_registers(insts: &[Inst]) -> BTreeMap<Register, usize> {
    let can_be_renamed = |(position, inst): (usize, &Inst)| {
        let register = inst.operation.kills()?;
        let writes = |insts: &[Inst]| insts.iter().any(|it| it.operation.dest == Some(register));
        let is_carried =
            insts[..=position].iter().flat_map(|it| it.operation.reads()).any(|it| it == register);
        let is_blocked =
            writes(&insts[..position]) || (is_carried && writes(&insts[position + 1..]));
        (!is_blocked).then_some((register, position))
    };
    insts.iter().enumerate().filter_map(can_be_renamed).into_map()
}
