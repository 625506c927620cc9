//! Computes the live interval of each value in a scheduled program.
//!
//! Instruction `n` reads at time `2n + 1` and writes at `2n + 2`; preloads are written at time 0.
//! Lanes that are inactive keep their registers, so each lane's own path is all that matters.

use cranelift_entity::EntityRef;

use crate::ir::{Flow, Inst, Kind, Operand, Program, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Interval {
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Copy)]
pub struct Lifetime {
    pub interval: Interval,
    /// Whether only one ALU clause accesses the value, so that a clause temporary can hold it.
    pub is_local: bool,
}

/// An arm of a branch, or a loop.
#[derive(Clone, Copy)]
struct Region {
    span: Interval,
    is_loop: bool,
    parent: Option<usize>,
}

#[derive(Clone, Copy)]
struct Accesses {
    first: u32,
    last: u32,
    starts_with_write: bool,
    needs_register: bool,
    /// The ALU clause of all accesses, if there is one.
    clause: Option<u32>,
}

/// The lifetime of each value, or `None` if it is dead or only forwarded. All values of an array
/// share one lifetime.
pub fn lifetimes(program: &Program) -> Vec<Option<Lifetime>> {
    let (regions, innermost) = regions(program);
    let around = |time: u32| {
        let inner = time.checked_sub(1).and_then(|time| innermost[time as usize / 2]);
        std::iter::successors(inner, |&it| regions[it].parent).map(|it| regions[it])
    };
    let lifetime = |(value, accesses): (Value, Option<Accesses>)| {
        let Accesses { first, last, starts_with_write, needs_register, clause } = accesses?;
        let is_ssa = program[value].is_constant();
        let mut interval = Interval { start: first, end: last };
        let is_dominated = is_ssa
            || (program[value].kind == Kind::Variable
                && around(first).next().is_none_or(|it| last <= it.span.end));
        if !is_ssa && !starts_with_write {
            interval.start = 0;
        } else if let Some(outer) = around(first).filter(|it| it.is_loop && !is_dominated).last() {
            interval = Interval { start: outer.span.start, end: last.max(outer.span.end) };
        }
        if let Some(entered) =
            around(last).filter(|it| it.is_loop && it.span.start >= interval.start).last()
        {
            interval.end = interval.end.max(entered.span.end);
        }
        let is_local = is_ssa && clause.is_some() && !program[value].grouped;
        needs_register.then_some(Lifetime { interval, is_local })
    };
    let mut lifetimes: Vec<_> =
        program.values.keys().zip(accesses(program)).map(lifetime).collect();
    for array in program.arrays.values() {
        let shared = lifetimes[array.first.index()];
        array.values().for_each(|value| lifetimes[value.index()] = shared);
    }
    lifetimes
}

fn regions(program: &Program) -> (Vec<Region>, Vec<Option<usize>>) {
    let (mut regions, mut current) = (Vec::<Region>::new(), None::<usize>);
    let mut innermost = Vec::with_capacity(program.insts.len());
    for (time, inst) in (1..).step_by(2).zip(&program.insts) {
        if let (Inst::Flow(Flow::Else | Flow::EndIf | Flow::EndLoop, _), Some(closed)) =
            (inst, current)
        {
            (regions[closed].span.end, current) = (time, regions[closed].parent);
        }
        if let Inst::Flow(flow @ (Flow::If | Flow::Else | Flow::Loop), _) = inst {
            let span = Interval { start: time, end: time };
            regions.push(Region { span, is_loop: *flow == Flow::Loop, parent: current });
            current = Some(regions.len() - 1);
        }
        innermost.push(current);
    }
    (regions, innermost)
}

fn accesses(program: &Program) -> Vec<Option<Accesses>> {
    let mut all: Vec<Option<Accesses>> = vec![None; program.values.len()];
    let mut note = |value: Value, time: u32, clause: Option<u32>, needs_register: bool| {
        let holder = program.array_of(value).map_or(value, |array| array.first);
        let (first, starts_with_write) = (time, time.is_multiple_of(2));
        let accesses = all[holder.index()].get_or_insert(Accesses {
            first,
            last: time,
            starts_with_write,
            needs_register,
            clause,
        });
        // A forwarded read needs no register, but a variable may be read again in a loop's next
        // iteration.
        if needs_register || !program[value].is_constant() {
            (accesses.last, accesses.needs_register) = (time, true);
        }
        if accesses.clause != clause {
            accesses.clause = None;
        }
    };
    program.preloads.iter().for_each(|preload| note(preload.0, 0, None, true));
    let mut clause = 0;
    for (time, inst) in (1..).step_by(2).zip(&program.insts) {
        let Inst::Group(alus) = inst else {
            inst.for_each_read(|value, _| note(value, time, None, true));
            inst.for_each_write(|value, _| note(value, time + 1, None, true));
            clause = time;
            continue;
        };
        for source in alus.iter().flat_map(|alu| alu.sources()) {
            if let Operand::Value(value) | Operand::Indexed(value) = source.operand {
                note(value, time, Some(clause), source.forwarded.is_none());
            }
        }
        for alu in alus {
            alu.dest
                .into_iter()
                .for_each(|dest| note(dest, time + 1, Some(clause), alu.op.is_op3()));
        }
    }
    all
}
