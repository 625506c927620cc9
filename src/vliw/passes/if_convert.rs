//! If-conversion: replaces a branch by guards on the operations that it would skip.
//!
//! An operation needs no guard if the other path has no use for the register that it writes. It can
//! then start before the condition is known.

use base::trace::{Context, Pass, PassResult};
use nir::AluOp;
use rustc_hash::FxHashMap;

use super::branches::simplify;
use crate::ir::{Block, Inst, Lifetimes, Program};
use crate::isa::{Guard, Opcode, Operand, Operation, Register};
use crate::schedule::estimate;

pub const IF_CONVERT: Pass<Program> = Pass::optional(
    "if_convert",
    "Replaces the branches of a short if by guards, so that both arms become one block.",
    run,
);

/// A longer block gives the scheduler more to overlap, which is taken to be worth so many words.
const BONUS_WORDS: u32 = 4;
const MAX_OPERATIONS: usize = 64;

fn run(program: &mut Program, context: &mut Context) -> PassResult {
    let mut changed = false;
    // Each sweep converts the innermost ifs that are left.
    while program.machine.predication && sweep(program, context) {
        simplify(program);
        changed = true;
    }
    Ok(changed)
}

fn sweep(program: &mut Program, context: &mut Context) -> bool {
    let (lifetimes, starts) = (Lifetimes::new(program), program.starts());
    let (mut branches_to, mut changed) = (FxHashMap::<u32, u32>::default(), false);
    for target in program.blocks.iter().filter_map(Block::target) {
        *branches_to.entry(target).or_default() += 1;
    }
    for head in 0..program.blocks.len() {
        let arms = match &program.blocks[head..] {
            [head, ..] if !head.falls_through() => continue,
            [_, first, ..] if branches_to.contains_key(&first.label) => continue,
            [head, first, join, ..]
                if head.target() == Some(join.label) && first.target().is_none() =>
            {
                1
            }
            [head, first, second, join, ..]
                if head.target() == Some(second.label)
                    && branches_to[&second.label] == 1
                    && (first.falls_through(), first.target()) == (false, Some(join.label))
                    && second.target().is_none() =>
            {
                2
            }
            _ => continue,
        };
        let is_needed =
            |arm: usize, register| lifetimes.is_live_before(register, starts[head + 2 + arm]);
        changed |= convert(program, context, (head, arms), is_needed);
    }
    changed
}

/// Converts the `if` whose `arms` follow the block `head`, if that pays. `is_needed` says whether
/// the path that avoids an arm needs a register.
fn convert(
    program: &mut Program,
    context: &mut Context,
    (head, arms): (usize, usize),
    is_needed: impl Fn(usize, Register) -> bool,
) -> bool {
    let bodies: Vec<_> =
        program.blocks[head + 1..=head + arms].iter().map(|it| it.insts.clone()).collect();
    if bodies.iter().map(Vec::len).sum::<usize>() > MAX_OPERATIONS {
        return false;
    }
    let branch = *program.blocks[head].insts.last().expect("the head ends in a branch");
    let registers = program.registers;
    let mut merged = merge_arms(program, context, branch, &bodies, is_needed);
    let words = |insts: &[Inst]| estimate(&program.machine, insts);
    let [first, second] =
        [0, 1].map(|arm| words(&[branch]) + bodies.get(arm).map_or(0, |it| words(it)));
    let converted = words(&merged);
    if converted > (first + second) / 2 + BONUS_WORDS {
        program.registers = registers;
        return false;
    }
    let mut notes = Vec::new();
    for arm in &mut program.blocks[head + 1..=head + arms] {
        arm.insts.clear();
        notes.append(&mut arm.notes);
    }
    notes.push(format!(
        "If-converted. Its two paths took {first} and {second} words, and together they take {converted}."
    ));
    let head = &mut program.blocks[head];
    head.insts.pop();
    head.insts.append(&mut merged);
    head.notes.append(&mut notes);
    true
}

/// The instructions of both arms with their guards, after what computes those guards.
fn merge_arms(
    program: &mut Program,
    context: &mut Context,
    branch: Inst,
    bodies: &[Vec<Inst>],
    is_needed: impl Fn(usize, Register) -> bool,
) -> Vec<Inst> {
    let mut merged = Vec::new();
    let mut add = |op, operands: &[Operand], merged: &mut Vec<Inst>| {
        let dest = program.new_register();
        let origin = context.origins.made_from(branch.origin);
        merged.push(Inst::new(Operation::new(Opcode::Alu(op), Some(dest), operands), origin));
        dest
    };
    let is_written =
        |register| bodies.iter().flatten().any(|it| it.operation.dest == Some(register));
    let taken = match (branch.operation.opcode, branch.operation.sources) {
        (
            Opcode::Branch(op @ (AluOp::Ieq | AluOp::Ine), _),
            [Operand::Register(register), Operand::ZERO, _],
        ) if !is_written(register) => Guard { register, sense: op == AluOp::Ine },
        (Opcode::Branch(op, _), sources) => {
            Guard { register: add(op, &sources, &mut merged), sense: true }
        }
        _ => unreachable!("the head falls through"),
    };
    for (arm, body) in bodies.iter().enumerate() {
        let outer = Guard { sense: taken.sense == (arm == 1), ..taken };
        // The guards of an inner if, each with what it is together with the outer one.
        let mut combined = Vec::<(Guard, Guard)>::new();
        for mut inst in body.iter().copied().filter(|it| it.operation.opcode.target().is_none()) {
            if inst.operation.dest.is_none_or(|dest| is_needed(arm, dest)) {
                let inner = inst.operation.guard;
                if let Some(inner) = inner.filter(|&inner| combined.iter().all(|it| it.0 != inner))
                {
                    let register = add(AluOp::Bcsel, &select_operands(outer, inner), &mut merged);
                    combined.push((inner, Guard { register, ..inner }));
                }
                let both = combined.iter().find(|it| Some(it.0) == inner);
                inst.operation.guard = Some(both.map_or(outer, |it| it.1));
            }
            combined.retain(|it| Some(it.0.register) != inst.operation.dest);
            merged.push(inst);
        }
    }
    merged
}

/// The operands of a select that switches `inner` off unless `outer` holds. A select, unlike an AND,
/// ignores an inner condition that is undefined.
fn select_operands(outer: Guard, inner: Guard) -> [Operand; 3] {
    let [condition, on] = [outer, inner].map(|guard| Operand::Register(guard.register));
    let off = Operand::Constant((!inner.sense).into());
    if outer.sense { [condition, on, off] } else { [condition, off, on] }
}
