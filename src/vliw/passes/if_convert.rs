//! If-conversion: replaces a branch by guards on the operations that it would skip.
//!
//! An operation needs no guard if the other path has no use for the register that it writes. It can
//! then start before the condition is known.

use std::collections::BTreeMap;

use base::trace::{Context, Origin, Pass, PassResult};
use nir::AluOp;
use rustc_hash::FxHashMap;
use view::counted;
use view::transformation::{Transformation, TransformationStep};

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

/// The latest verdict on each branch. An `if` is looked at again when those inside it are gone.
type Reports = BTreeMap<Origin, Transformation>;

fn run(program: &mut Program, context: &mut Context) -> PassResult {
    let (mut changed, mut reports) = (false, Reports::new());
    // Each sweep converts the innermost ifs that are left.
    while sweep(program, context, &mut reports) {
        simplify(program);
        changed = true;
    }
    reports.into_values().for_each(|it| context.observer.report_transformation(|| it));
    Ok(changed)
}

fn sweep(program: &mut Program, context: &mut Context, reports: &mut Reports) -> bool {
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
        let origin = program.blocks[head].insts.last().expect("the head ends in a branch").origin;
        let outcome = convert(program, context, (head, arms), is_needed);
        changed |= outcome.is_ok();
        let refusal = |why| Transformation::new(origin.id(), "not if-converted").step(why);
        reports.insert(origin, outcome.unwrap_or_else(refusal));
    }
    changed
}

/// Converts the `if` whose `arms` follow the block `head`, or says why that does not pay.
/// `is_needed` says whether the path that avoids an arm needs a register.
fn convert(
    program: &mut Program,
    context: &mut Context,
    (head, arms): (usize, usize),
    is_needed: impl Fn(usize, Register) -> bool,
) -> Result<Transformation, String> {
    let bodies: Vec<_> =
        program.blocks[head + 1..=head + arms].iter().map(|it| it.insts.clone()).collect();
    if !program.machine.predication {
        return Err("The machine has no predication, so the branch stays.".to_owned());
    } else if bodies.iter().map(Vec::len).sum::<usize>() > MAX_OPERATIONS {
        return Err(format!("Its arms have more than {MAX_OPERATIONS} operations."));
    }
    let branch = *program.blocks[head].insts.last().expect("the head ends in a branch");
    let registers = program.registers;
    let mut merged = merge_arms(program, context, branch, &bodies, is_needed);
    let words = |insts: &[Inst]| estimate(&program.machine, insts).length;
    let [first, second] =
        [0, 1].map(|arm| words(&[branch]) + bodies.get(arm).map_or(0, |it| words(it)));
    let converted = words(&merged);
    let costs = format!(
        "With the branch, its two paths take {first} and {}. As one block, both take {converted}.",
        counted(second, "word")
    );
    if converted > (first + second) / 2 + BONUS_WORDS {
        program.registers = registers;
        return Err(format!("{costs} That is over {BONUS_WORDS} more than their mean."));
    }
    let report = report(branch, &bodies, &merged).step(format!(
        "{costs} It costs the slots of the arm that is not wanted. It gains a longer block, in \
         which the scheduler can overlap the arms with the code around them."
    ));
    let mut notes = Vec::new();
    for arm in &mut program.blocks[head + 1..=head + arms] {
        arm.insts.clear();
        notes.append(&mut arm.notes);
    }
    notes.push(format!("If-converted. {costs}"));
    let head = &mut program.blocks[head];
    head.insts.pop();
    head.insts.append(&mut merged);
    head.notes.append(&mut notes);
    Ok(report)
}

/// Shows the arms, and then each instruction of the merged block with the reason for its guard.
fn report(branch: Inst, bodies: &[Vec<Inst>], merged: &[Inst]) -> Transformation {
    let item = |it: &Inst| (it.operation.opcode.mnemonic().to_owned(), it.origin.id());
    let mut report = Transformation::new(branch.origin.id(), "if-converted")
        .step("A branch chooses the path. No operation can move across it, or into the other arm.")
        .part("Branch", [item(&branch)]);
    for (title, body) in ["First arm", "Second arm"].into_iter().zip(bodies) {
        report = report.part(title, body.iter().map(item));
    }
    report = report.part("One block", []);
    for inst in merged {
        let original = bodies.iter().flatten().find(|it| it.origin == inst.origin);
        let (guard, text) = match (original, inst.operation.guard) {
            (None, _) => ("", "computes a guard, in place of the branch."),
            (Some(_), None) => (
                "",
                "needs no guard, as the other path has no use for its register. It can start before the condition is known.",
            ),
            (Some(it), guard) if it.operation.guard == guard => (
                "(p) ",
                "keeps the guard that it has, as the other path has no use for its register.",
            ),
            (Some(_), Some(guard)) => (
                if guard.sense { "(p) " } else { "(!p) " },
                "gets a guard, as it changes something that the other path needs.",
            ),
        };
        let (opcode, origin) = item(inst);
        report.steps.push(TransformationStep { subject: Some(origin), text: text.to_owned() });
        report = report.item(format!("{guard}{opcode}"), origin);
    }
    report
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
