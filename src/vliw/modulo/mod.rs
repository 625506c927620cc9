//! Software pipelining: starts an iteration every few words, before the earlier ones have finished.
//!
//! `body.rs` finds the loop's counter and its dependences across iterations, `bounds.rs` the
//! shortest interval that could work, `table.rs` a schedule for an interval, and `expand.rs` the code.

mod body;
mod bounds;
mod counter;
mod expand;
mod table;

use backend::schedule::modulo::{Attempt, HandTable, LoopProblem};
use backend::schedule::{Occupancy, Operation};
use base::trace::{Context, PassInfo};
use view::transformation::Transformation;
use view::{Sort, counted};

use self::body::Body;
use self::expand::Expansion;
use self::table::Table;
use crate::ir::{Inst, Lifetimes, Program};
use crate::isa::Register;
use crate::schedule::estimate;

pub const PIPELINE: PassInfo = PassInfo::optional(
    "pipeline",
    "Overlaps the iterations of a counted loop, by iterative modulo scheduling.",
);

/// The search gives up after so many intervals.
const MAX_ATTEMPTS: usize = 32;
/// Nobody would step through more moves of an attempt that fails.
const MAX_FAILED_MOVES: usize = 100;
const MAX_KERNEL_OPERATIONS: usize = 4096;
/// Loops are numbered from here, so that none has the number of a block.
const FIRST_NUMBER: u32 = 1 << 24;

/// Pipelines the loops that gain by it with at most `registers` values live, and says how each went.
/// `hand` takes the place of the search for one of them.
pub fn pipeline(
    program: &mut Program,
    context: &mut Context,
    registers: u32,
    hand: Option<&HandTable>,
) -> Vec<LoopProblem> {
    let (loops, mut problems) = (program.innermost_loops(), Vec::new());
    if loops.is_empty() {
        return problems;
    }
    let (lifetimes, starts) = (Lifetimes::new(program), program.starts());
    for (index, blocks) in loops.into_iter().enumerate().rev() {
        let (position, branch) = (blocks.start, program.blocks[blocks.end - 1].insts.last());
        let origin = branch.expect("a loop ends in a branch").origin.id();
        let body = match context.settings.one_per_word {
            true => Err("each operation is to have a word of its own"),
            false => Body::new(program, blocks),
        };
        let body = match body {
            Ok(body) => body,
            Err(why) => {
                let text = format!("It is not pipelined, because {why}.");
                program.blocks[position].notes.push(text.clone());
                let report = || Transformation::new(origin, "not pipelined").step(text);
                context.observer.report_transformation(report);
                continue;
            }
        };
        let mut problem = problem(&body, FIRST_NUMBER + index as u32);
        let hand = hand.filter(|it| it.number == problem.number);
        let expansion = search(&body, &mut problem, registers, hand);
        if let Some(expansion) = expansion {
            let is_needed = |register: Register| {
                starts[position..=position + 1]
                    .iter()
                    .any(|&it| lifetimes.is_live_before(register, it))
            };
            let added = expansion.blocks(program, context, position, is_needed);
            program.blocks.splice(position..position, added);
        }
        program.blocks[position].notes.push(note(&problem));
        problems.push(problem);
    }
    problems.reverse();
    problems
}

fn problem(body: &Body, number: u32) -> LoopProblem {
    let insts = [&body.insts[..], &[body.branch]].concat();
    let describe = |(inst, columns): (&Inst, u16)| Operation {
        opcode: inst.operation.opcode.mnemonic(),
        origins: vec![inst.origin.id()],
        columns,
        occupancy: Occupancy::words(body.machine.latency(inst.operation.class())),
        deferral: None,
    };
    let mut edges = [&body.edges[..], &[body.branch_edge()]].concat();
    edges.order_by_key(|it| (it.to, it.from, it.iterations, u32::MAX - it.latency, it.kind as u8));
    edges.dedup_by_key(|it| (it.to, it.from, it.iterations));
    let plain = estimate(&body.machine, &insts);
    LoopProblem {
        number,
        operations: insts.iter().zip(body.choices()).map(describe).collect(),
        edges,
        branch_delay: body.machine.branch_delay,
        resources: bounds::resources(body),
        recurrence: bounds::recurrence(body),
        plain_words: plain.length,
        plain_pressure: expand::plain_pressure(body, &plain),
        attempts: Vec::new(),
    }
}

/// Tries one interval after another, from the lower bound up to the length of the plain loop.
fn search(
    body: &Body,
    problem: &mut LoopProblem,
    registers: u32,
    hand: Option<&HandTable>,
) -> Option<Expansion> {
    let intervals =
        hand.map_or(problem.bound()..problem.plain_words, |it| it.interval..it.interval + 1);
    for interval in intervals.take(MAX_ATTEMPTS) {
        let mut moves = Vec::new();
        let table = match hand {
            Some(hand) => Some(Table::new(interval, &hand.places)),
            None => table::schedule(body, interval, |it| moves.push(it)),
        };
        let expansion = match table.map(|it| Expansion::new(body, it)) {
            None => Err("operations keep displacing each other".to_owned()),
            Some(it) if it.pressure > registers => Err(format!(
                "{} values would be live at once, and {} can be spared",
                it.pressure,
                counted(registers, "register")
            )),
            Some(it) if it.copies as usize * body.insts.len() > MAX_KERNEL_OPERATIONS => {
                Err(format!("the kernel would have more than {MAX_KERNEL_OPERATIONS} operations"))
            }
            Some(it) => Ok(it),
        };
        let move_count = moves.len() as u32;
        moves.truncate(if expansion.is_ok() { usize::MAX } else { MAX_FAILED_MOVES });
        let outcome = expansion.as_ref().map(Expansion::kernel).map_err(String::clone);
        problem.attempts.push(Attempt { interval, moves, move_count, outcome });
        if expansion.is_ok() {
            return expansion.ok();
        }
    }
    None
}

fn note(problem: &LoopProblem) -> String {
    let (plain, bound) = (counted(problem.plain_words, "word"), problem.bound());
    match problem.kernel() {
        Some((interval, _)) => {
            format!(
                "Pipelined at an interval of {interval}, from {plain}. The lower bound is {bound}."
            )
        }
        None => format!("Not pipelined: an iteration takes {plain}. The lower bound is {bound}."),
    }
}
