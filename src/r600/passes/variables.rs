//! Reads variables and array elements in place, where they cannot have changed since they were copied.

use std::ops::Range;

use base::trace::Pass;
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::copy_forward::substitute;
use super::definitions::{Definitions, is_constant};
use crate::ir::{Alu, Flow, Inst, Operand, Program, Source, Value};

pub const PROPAGATE_VARIABLES: Pass<Program> = Pass::optional(
    "propagate_variables",
    "Reads variables and array elements in place while they still hold what was copied from them.",
    |program, _| Ok(run(program)),
);

#[derive(Clone, Copy)]
struct Loop {
    start: usize,
    last_break: usize,
    end: usize,
    parent: Option<usize>,
}

#[derive(Default)]
struct Writes {
    /// The positions of the writes to each variable. An array's lane is keyed by its first element.
    positions: FxHashMap<Value, Vec<usize>>,
    loops: Vec<Loop>,
    /// The innermost loop around each instruction.
    enclosing: Vec<Option<usize>>,
}

fn run(program: &mut Program) -> bool {
    if program.values.values().all(|info| info.is_constant()) {
        return false;
    }
    let (definitions, uses, writes) =
        (Definitions::new(program), program.use_counts(), Writes::new(program));
    let mut changed = false;
    for position in 0..program.insts.len() {
        let Inst::Alu(mut alu) = program.insts[position] else { continue };
        let load_of = |value: Value| -> Option<(Alu, Source)> {
            let load = definitions.of(program, value)?;
            let source = load.copied().filter(|source| !is_constant(program, source.operand))?;
            let (Operand::Value(place) | Operand::Indexed(place)) = source.operand else {
                return None;
            };
            let is_unchanged =
                writes.is_unchanged(program, place, definitions.position(value)?, position);
            // Each further indexed read would tie up the address register again.
            (is_unchanged && (load.index.is_none() || uses[value.index()] == 1))
                .then_some((load, source))
        };
        let loads = alu.sources().iter().filter_map(|source| load_of(source.value()?));
        let index = alu.index.or(loads.filter_map(|(load, _)| load.index).next());
        changed |= substitute(program, std::slice::from_mut(&mut alu), |value| {
            let (load, source) = load_of(value)?;
            (load.index.is_none() || load.index == index).then_some(source)
        });
        alu.index = if alu.is_indexed() { index } else { None };
        program.insts[position] = Inst::Alu(alu);
    }
    changed
}

fn key(program: &Program, place: Value) -> Value {
    program.reach(place, true).next().unwrap_or(place)
}

impl Writes {
    fn new(program: &Program) -> Self {
        let (mut writes, mut current) = (Writes::default(), None::<usize>);
        for (position, inst) in program.insts.iter().enumerate() {
            match (inst, current) {
                (Inst::Flow(Flow::Loop, _), parent) => {
                    writes.loops.push(Loop {
                        start: position,
                        last_break: position,
                        end: position,
                        parent,
                    });
                    current = Some(writes.loops.len() - 1);
                }
                (Inst::Flow(Flow::Break, _), Some(inner)) => {
                    writes.loops[inner].last_break = position
                }
                (Inst::Flow(Flow::EndLoop, _), Some(inner)) => {
                    writes.loops[inner].end = position;
                    current = writes.loops[inner].parent;
                }
                _ => inst.for_each_write(|value, _| {
                    if !program[value].is_constant() {
                        writes.positions.entry(key(program, value)).or_default().push(position);
                    }
                }),
            }
            writes.enclosing.push(current);
        }
        writes
    }

    fn loops_around(&self, position: usize) -> impl Iterator<Item = Loop> {
        std::iter::successors(self.enclosing[position], |&inner| self.loops[inner].parent)
            .map(|index| self.loops[index])
    }

    /// Whether no write can run between the copy and the read, without the copy running again.
    fn is_unchanged(&self, program: &Program, place: Value, copy: usize, read: usize) -> bool {
        let Some(positions) = self.positions.get(&key(program, place)) else { return true };
        let is_clear = |range: Range<usize>| {
            let next = positions.get(positions.partition_point(|&it| it < range.start));
            next.is_none_or(|&next| next >= range.end)
        };
        let entered = self.loops_around(read).take_while(|it| it.start > copy).last();
        let end = entered.map_or(read, |it| it.end);
        match self.loops_around(copy).next().filter(|it| it.end < read) {
            // What follows a loop's last break leads only back to its start.
            Some(left) => is_clear(copy..left.last_break) && is_clear(left.end..end),
            None => is_clear(copy..end),
        }
    }
}
