//! Puts the values that an export or a fetch reads together into one register from the start.
//!
//! A register's members keep different channels for their whole lives, so it has at most four.

use base::trace::Pass;
use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use view::Sort;

use super::definitions::{Definitions, region_ends};
use crate::ir::{Component, Inst, Kind, Program, Value, Vector};

pub const COALESCE_VECTORS: Pass<Program> = Pass::optional(
    "coalesce_vectors",
    "Makes the values of an export or a fetch share a register, so that the moves into one can go.",
    |program, _| Ok(run(program)),
);

type Members = SmallVec<[Value; 4]>;

struct Coalescer<'a> {
    program: &'a mut Program,
    /// The live values of each number.
    members: Vec<Members>,
    /// For each value, the value of which it is a plain copy, or else itself.
    originals: Vec<Value>,
    definitions: Definitions,
    region_ends: Vec<usize>,
    /// The position of the instruction whose vectors are being coalesced.
    position: usize,
}

fn run(program: &mut Program) -> bool {
    let (definitions, uses) = (Definitions::new(program), program.use_counts());
    let mut members = vec![Members::new(); program.numbers as usize];
    let mut add = |value: Value| {
        let register = &mut members[program[value].number as usize];
        if !register.contains(&value) {
            register.push(value);
        }
    };
    program.preloads.iter().for_each(|preload| add(preload.0));
    program.insts.iter().for_each(|inst| inst.for_each_write(|value, _| add(value)));
    program.values.keys().filter(|value| uses[value.index()] > 0).for_each(add);
    let original = |value: Value| {
        let copied = definitions.of(program, value)?.copied()?.plain_value()?;
        let is_member = program[value].grouped && !program[value].pinned;
        (is_member && !matches!(program[copied].kind, Kind::Element(_))).then_some(copied)
    };
    let originals = program.values.keys().map(|value| original(value).unwrap_or(value)).collect();
    let region_ends = region_ends(program);
    let mut coalescer =
        Coalescer { program, members, originals, definitions, region_ends, position: 0 };
    let mut changed = false;
    for position in 0..coalescer.program.insts.len() {
        coalescer.position = position;
        let inst = &coalescer.program.insts[position];
        let count = if matches!(inst, Inst::Store(_)) { 0 } else { inst.vectors().len() };
        for index in 0..count {
            let vector = coalescer.program.insts[position].vectors()[index];
            let coalesced = coalescer.coalesce(vector);
            coalescer.program.insts[position].vectors_mut()[index] = coalesced;
            changed |= coalesced != vector;
        }
    }
    changed
}

impl Coalescer<'_> {
    fn original(&self, value: Value) -> Value {
        self.originals[value.index()]
    }

    /// The member of a register that holds the same value as `copy`.
    fn equivalent_member(&self, register: &[Value], copy: Value) -> Option<Value> {
        let wanted = self.original(copy);
        // An earlier copy of a variable may be out of date.
        let accepts_copies = self.program[wanted].is_constant();
        // A copy in another arm may never have been made.
        let is_made = |member| {
            self.definitions
                .position(member)
                .is_some_and(|it| (it..self.region_ends[it]).contains(&self.position))
        };
        let holds = |&member: &Value| {
            member == wanted
                || (accepts_copies && self.original(member) == wanted && is_made(member))
        };
        register.iter().copied().find(holds)
    }

    fn coalesce(&mut self, vector: Vector) -> Vector {
        let Some(first) = vector.values().next() else { return vector };
        let own = self.program[first].number;
        let mut copies = self.members[own as usize].clone();
        let mut source_registers: SmallVec<[u32; 4]> =
            copies.iter().map(|&copy| self.program[self.original(copy)].number).collect();
        source_registers.retain(|source_register| *source_register != own);
        let served = |source_register: u32| {
            copies
                .iter()
                .filter(|&&it| {
                    self.equivalent_member(&self.members[source_register as usize], it).is_some()
                })
                .count()
        };
        source_registers.order_by_key(|&source_register| {
            (4 - served(source_register), self.members[source_register as usize].len())
        });
        let (mut joined, mut number) = (Members::new(), None);
        for source_register in source_registers {
            let mut merged = joined.clone();
            merged.extend_from_slice(&self.members[source_register as usize]);
            let mut left = copies.clone();
            left.retain(|&mut copy| self.equivalent_member(&merged, copy).is_none());
            if left.len() < copies.len()
                && merged.len() + left.len() <= 4
                && self.can_share(&merged)
            {
                self.members[source_register as usize].clear();
                (joined, copies) = (merged, left);
                number =
                    Some(number.map_or(source_register, |number: u32| number.min(source_register)));
            }
        }
        let Some(number) = number else { return vector };
        let coalesced = vector.0.map(|component| match component {
            Component::Value(copy) => {
                Component::Value(self.equivalent_member(&joined, copy).unwrap_or(copy))
            }
            other => other,
        });
        // The moves that are no longer read keep their old number, until dead code is removed.
        joined.extend(copies);
        self.assign(number, joined);
        Vector(coalesced)
    }

    fn can_share(&self, values: &[Value]) -> bool {
        let infos = || values.iter().map(|&value| self.program[value]);
        let pinned = infos().filter(|info| info.pinned);
        let channels = pinned.clone().fold(0u8, |mask, info| mask | 1 << info.channel);
        let mut registers = infos().filter_map(|info| info.register);
        let first = registers.next();
        channels.count_ones() as usize == pinned.count() && registers.all(|it| Some(it) == first)
    }

    fn assign(&mut self, number: u32, mut values: Members) {
        values.order_by_key(|&value| !self.program[value].pinned);
        let mut taken = 0u8;
        for &value in &values {
            let info = &mut self.program[value];
            if taken >> info.channel & 1 != 0 {
                info.channel = taken.trailing_ones() as u8;
            }
            taken |= 1 << info.channel;
            (info.number, info.grouped) = (number, true);
        }
        self.members[number as usize] = values;
    }
}
