//! Removes copies by giving both ends one register, as in Chaitin's allocator.

use base::trace::{Context, Pass, PassResult, Snapshot};
use cranelift_entity::SecondaryMap;
use nir::AluOp;
use view::Sort;

use crate::ir::{Lifetimes, Program};
use crate::isa::{Opcode, Operand, Operation, Register};

pub const COALESCE: Pass<Program> = Pass::optional(
    "coalesce",
    "Removes a copy when its source and its result can share a register.",
    run,
);

/// The register that an operation copies.
fn copied(operation: &Operation) -> Option<Register> {
    let is_copy = operation.opcode == Opcode::Alu(AluOp::Mov) && operation.guard.is_none();
    operation.sources[0].register().filter(|_| is_copy)
}

/// The registers that have been merged, as a union-find forest.
struct Sets(SecondaryMap<Register, Option<Register>>);

impl Sets {
    fn find(&self, mut register: Register) -> Register {
        while let Some(parent) = self.0[register] {
            register = parent;
        }
        register
    }
}

fn run(program: &mut Program, _: &mut Context) -> PassResult {
    let before = program.size();
    delay_increments(program);
    let mut lifetimes = Lifetimes::new(program);
    // Each write has its position, and the register that it copies if it is a copy.
    let mut writes = SecondaryMap::<Register, Vec<(u32, Option<Register>)>>::new();
    for (position, inst) in (0..).zip(program.insts()) {
        if let Some(dest) = inst.operation.dest {
            writes[dest].push((position, copied(&inst.operation)));
        }
    }
    let mut sets = Sets(SecondaryMap::new());
    for inst in program.insts() {
        let Some(pair) = copied(&inst.operation).zip(inst.operation.dest) else { continue };
        let [a, b] = <[Register; 2]>::from(pair).map(|it| sets.find(it));
        let destroys = |writer: Register, other: Register| {
            writes[writer].iter().any(|&(position, source)| {
                lifetimes.is_live_before(other, position + 1)
                    && source.is_none_or(|it| ![a, b].contains(&sets.find(it)))
            })
        };
        if a != b && !destroys(a, b) && !destroys(b, a) {
            // The set with more writes stays, which keeps the forest shallow.
            let (kept, merged) = if writes[a].len() > writes[b].len() { (a, b) } else { (b, a) };
            let moved = std::mem::take(&mut writes[merged]);
            sets.0[merged] = Some(kept);
            writes[kept].extend(moved);
            lifetimes.merge(kept, merged);
        }
    }
    program.insts_mut().for_each(|inst| inst.operation.rename(|it| sets.find(it)));
    for block in &mut program.blocks {
        block.insts.retain(|it| {
            copied(&it.operation).is_none_or(|source| it.operation.dest != Some(source))
        });
    }
    Ok(program.size() < before)
}

/// Moves `t = i + 1` down into the copy `i = t` that is its only reader. Otherwise an earlier
/// `x[i + 1]` would keep the old and the new counter live together.
fn delay_increments(program: &mut Program) {
    let mut mentions = SecondaryMap::<Register, u32>::new();
    for operation in program.insts().map(|inst| inst.operation) {
        operation.reads().chain(operation.dest).for_each(|it| mentions[it] += 1);
    }
    for block in &mut program.blocks {
        // The increments whose operand has not changed since, by position.
        let (mut increments, mut moved) = (Vec::<usize>::new(), Vec::new());
        for position in 0..block.insts.len() {
            let operation = block.insts[position].operation;
            let source = copied(&operation);
            if let Some(&from) =
                increments.iter().find(|&&it| block.insts[it].operation.dest == source)
            {
                block.insts[position] = block.insts[from];
                block.insts[position].operation.dest = operation.dest;
                moved.push(from);
            }
            increments
                .retain(|&it| block.insts[it].operation.sources[0].register() != operation.dest);
            if let (Opcode::Alu(AluOp::Iadd), [Operand::Register(_), Operand::Constant(_), _]) =
                (operation.opcode, operation.sources)
                && operation.dest.is_some_and(|dest| mentions[dest] == 2)
            {
                increments.push(position);
            }
        }
        moved.order();
        moved.into_iter().rev().for_each(|position| _ = block.insts.remove(position));
    }
}
