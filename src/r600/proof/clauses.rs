//! Describes what one control-flow instruction does for an active lane: its clause, or its export.

use std::collections::VecDeque;

use backend::proof::{Builder, Site, Term, Unproved};
use base::machine::{Storage, StorageKind};
use base::source::Stage;

use super::alu::{self, ADDRESS, CONDITION, Operation};
use super::memory::{self, FetchUnit, Vector};
use super::sfn;
use crate::code::MachineCode;
use crate::ir::{self, Alu, Inst, Program, Value};
use crate::isa::fields::export;
use crate::isa::{
    Body, Control, ControlOp, ExportKind, FIRST_TEMPORARY, Fetch, FetchOp, Group, Instruction,
    Lock, Opcode, Operand, Outcome, SELECT_NONE, SELECT_ONE, SELECT_ZERO, Select, TRANS,
};
use crate::sim::alu::Slots;
use crate::sim::trace::register;
use crate::sim::world::{Preload, hardware_preloads, state};

const WHOLE: u8 = Builder::WHOLE;

pub struct Context<'a> {
    code: &'a MachineCode,
    source: &'a Program,
    /// The allocated program only says which array an indexed access is meant for, and which slots
    /// pad a dot product. If that is wrong, the proof fails.
    allocated: &'a Program,
    intended_groups: Vec<&'a [Alu]>,
    intended_ranges: std::vec::IntoIter<u32>,
    groups_done: usize,
    /// The previous group's results: the four channels of PV, followed by PS.
    previous: Slots<Term>,
    queue: VecDeque<Term>,
}

fn unsupported(builder: &Builder, what: &'static str) -> Unproved {
    Unproved::Unsupported(builder.site, what)
}

/// A write to scratch shows only after a `WAIT_ACK`. Until then it is kept here.
fn unacknowledged(address: u32) -> Storage {
    Storage::numbered(StorageKind::Memory, "the last write to scratch", address)
}

fn select(builder: &mut Builder, vector: Vector, selectors: [u8; 4]) -> Vector {
    selectors.map(|selector| match selector {
        0..4 => vector[usize::from(selector)],
        SELECT_ZERO => builder.constant(0),
        SELECT_ONE => builder.constant(1f32.to_bits()),
        SELECT_NONE => memory::masked(builder),
        _ => Term::UNDEFINED,
    })
}

fn read_register(builder: &mut Builder, (number, selectors): (u32, [u8; 4])) -> Vector {
    let is_general = number < FIRST_TEMPORARY.into();
    let channel =
        |it| if is_general { builder.read(register(number), it) } else { Term::UNDEFINED };
    let channels = [0, 1, 2, 3].map(channel);
    select(builder, channels, selectors)
}

impl<'a> Context<'a> {
    pub fn new(code: &'a MachineCode, source: &'a Program, allocated: &'a Program) -> Self {
        let groups = allocated.insts.iter().map(Inst::alus).filter(|alus| !alus.is_empty());
        let ranges = allocated.insts.iter().filter_map(|inst| match inst {
            Inst::Fetch(fetch) if fetch.op == FetchOp::Vertex => Some(fetch.range),
            _ => None,
        });
        Self {
            code,
            source,
            allocated,
            intended_groups: groups.collect(),
            intended_ranges: Vec::from_iter(ranges).into_iter(),
            groups_done: 0,
            previous: [Term::UNDEFINED; 5],
            queue: VecDeque::new(),
        }
    }

    pub fn launch(&self, builder: &mut Builder) {
        memory::start(builder);
        let stage = self.source.interface.stage;
        for (number, channel, preload) in hardware_preloads(stage, &self.code.layout) {
            let value = sfn::preloaded(builder, self.source, preload);
            builder.write(register(number), channel, value);
        }
    }

    pub fn run(
        &mut self,
        builder: &mut Builder,
        control: &Control,
        index: usize,
    ) -> Result<(), Unproved> {
        use ControlOp::*;
        let word = control.word;
        if control.sent_registers().len() > 1 {
            return Err(unsupported(builder, "a burst"));
        }
        match (control.op, &control.body) {
            (Alu | AluPushBefore | AluPopAfter, Body::Alu { locks, groups }) => {
                self.start_clause(builder);
                groups.iter().try_for_each(|group| self.group(builder, locks, group))?;
            }
            (Tex | Vtx | Gds, Body::Fetches(fetches)) => self.fetches(builder, fetches),
            (Export | ExportDone, _) => {
                let kind = ExportKind::ALL.get(word.get(export::TYPE) as usize);
                let kind = *kind.ok_or(unsupported(builder, "an unknown kind of export"))?;
                let source = (word.get(export::GPR), word.selectors(export::SELECTORS));
                let value = read_register(builder, source);
                memory::export(builder, kind, word.get(export::ARRAY_BASE), value);
            }
            (Scratch | Ring, _) => self.write_memory(builder, control)?,
            (WaitAck, _) => {
                for (address, lane) in
                    (0..4 * self.allocated.scratch).map(|it| (it / 4, it as u8 % 4))
                {
                    let value = builder.read(unacknowledged(address), lane);
                    builder.write(memory::scratch(address), lane, value);
                }
            }
            (EmitVertex, _) => memory::send(builder, "emit", 0, &[]),
            (CutVertex, _) => memory::send(builder, "cut", 0, &[]),
            (CallFetchShader, _) if index == 0 && self.source.interface.stage == Stage::Vertex => {
                for input in &self.code.layout.inputs {
                    let attribute = Preload::Attribute(input.location, input.component);
                    let value = sfn::preloaded(builder, self.source, attribute);
                    builder.write(register(input.slot), input.lane, value);
                }
            }
            (Nop | End | AluExtension | Push | Pop | Jump | Else, _) => {}
            (LoopStart | LoopEnd | LoopBreak | LoopContinue, _) => {}
            (op, _) => return Err(unsupported(builder, op.name())),
        }
        Ok(())
    }

    fn write_memory(&self, builder: &mut Builder, control: &Control) -> Result<(), Unproved> {
        let word = control.word;
        let is_indexed = word.get(export::WRITE_TYPE) & export::INDEXED != 0;
        let index = read_register(builder, (word.get(export::INDEX_GPR), [0; 4]))[0];
        let (base, index) = (word.get(export::ARRAY_BASE), is_indexed.then_some(index));
        let mask = word.get(export::COMP_MASK) as u8;
        let data = read_register(builder, (word.get(export::GPR), [0, 1, 2, 3]));
        if control.op == ControlOp::Ring {
            memory::write_ring(builder, base, index, (mask, data));
            return Ok(());
        }
        let reach = base..base + 1 + if is_indexed { word.get(export::ARRAY_SIZE) } else { 0 };
        if reach.end > self.code.state(state::SCRATCH) {
            return Err(unsupported(builder, "a write outside scratch"));
        }
        let elements = Vec::from_iter(reach.clone().map(unacknowledged));
        memory::write_scratch(builder, &elements, index, (mask, data));
        for element in reach.map(memory::scratch) {
            memory::write_scratch(builder, &[element], None, (mask, [Term::UNDEFINED; 4]));
        }
        Ok(())
    }

    fn fetches(&mut self, builder: &mut Builder, fetches: &[Fetch]) {
        let mut unit = FetchUnit::new(&self.code.layout);
        for fetch in fetches {
            builder.site = Site { noun: "offset", number: fetch.at, unit: "" };
            let source = read_register(builder, fetch.source());
            if fetch.op == FetchOp::WriteFactor {
                memory::send(builder, "factor", 0, &source[..2]);
                continue;
            }
            let range =
                if fetch.op == FetchOp::Vertex { self.intended_ranges.next() } else { None };
            let components = unit.run(builder, (fetch.op, fetch.word), source, range.unwrap_or(0));
            let (number, selectors) = fetch.destination();
            for (channel, value) in (0..).zip(select(builder, components, selectors)) {
                if selectors[usize::from(channel)] != SELECT_NONE {
                    builder.write(register(number), channel, value);
                }
            }
        }
    }

    fn start_clause(&mut self, builder: &mut Builder) {
        for cell in 4 * u32::from(FIRST_TEMPORARY)..4 * 128 {
            builder.write(register(cell / 4), cell as u8 % 4, Term::UNDEFINED);
        }
        builder.write(ADDRESS, WHOLE, Term::UNDEFINED);
        self.previous = [Term::UNDEFINED; 5];
        self.queue.clear();
    }

    fn enter(&self, builder: &mut Builder, slot: u8) {
        let unit = ["x", "y", "z", "w", "t"][usize::from(slot)];
        builder.site = Site { noun: "word", number: self.groups_done as u32 + 1, unit };
    }

    fn intended(&self, slot: u8) -> Option<&'a Alu> {
        self.intended_groups.get(self.groups_done)?.iter().find(|alu| alu.slot == slot)
    }

    /// The index of the first element of the array that holds `element`, and its registers, if the
    /// relative register `base` stands for that element.
    fn array(&self, base: u8, element: Option<Value>) -> Option<(i64, Vec<Storage>)> {
        let array = self.allocated.array_of(element?)?;
        let position = array.position(element?).0;
        let first = u32::from(base).checked_sub(position)?;
        let fits = first + array.length <= self.code.state(state::REGISTERS);
        fits.then(|| (-i64::from(position), (first..first + array.length).map(register).collect()))
    }

    fn group(
        &mut self,
        builder: &mut Builder,
        locks: &[Lock; 4],
        group: &Group,
    ) -> Result<(), Unproved> {
        let mut operations = [None; 5];
        for &(slot, ref inst) in &group.insts {
            self.enter(builder, slot);
            if inst.predicate.is_some() || inst.updates_predicate {
                return Err(unsupported(builder, "predication"));
            }
            let mut operands = [Term::UNDEFINED; 3];
            for (index, source) in inst.sources().iter().enumerate() {
                let intended = self.intended(slot).map(|alu| alu.operands[index].operand);
                let value = self.read(builder, (locks, group), source, intended)?;
                operands[index] = builder.modified(value, source.absolute, source.negate);
            }
            let &Instruction { op, scale, clamp, .. } = inst;
            let is_padding = self.intended(slot).is_some_and(|alu| alu.is_padding);
            operations[usize::from(slot)] =
                Some(Operation { op, operands, scale, clamp, is_padding });
        }
        let mut results = [Term::UNDEFINED; 5];
        for &(slot, _) in &group.insts {
            self.enter(builder, slot);
            let value = alu::result(builder, &operations, slot.into());
            // Two groups in a row use different cells, since one reads the other's.
            let (name, lane) = if slot == TRANS { ("PS", WHOLE) } else { ("PV", slot) };
            let held = Storage::named(StorageKind::Pipeline(self.groups_done as u8 % 2), name);
            results[usize::from(slot)] = builder.hold(held, lane, value);
        }
        let mut sources = group.insts.iter().flat_map(|(_, inst)| inst.sources());
        if sources.any(|it| matches!(it.select, Select::Queue { .. })) {
            self.queue.pop_front();
        }
        self.previous = results;
        for &(slot, ref inst) in &group.insts {
            self.enter(builder, slot);
            // Only slot x uses local memory, so its operands are read before any register is written.
            if let Some(Operation { op, operands, .. }) = operations[usize::from(slot)]
                && (op.is_lds() || op == Opcode::GroupBarrier)
            {
                let (what, operands) = ((op, inst.local_offset), &operands[..op.operands()]);
                memory::use_local_memory(builder, what, operands, &mut self.queue);
            } else {
                self.retire(builder, (slot, inst), results[usize::from(slot)])?;
            }
            if inst.op.is_reduction() && slot > 0 {
                self.previous[usize::from(slot)] = Term::UNDEFINED;
            }
        }
        self.groups_done += 1;
        Ok(())
    }

    fn read(
        &self,
        builder: &mut Builder,
        (locks, group): (&[Lock; 4], &Group),
        &Operand { select, channel, relative, .. }: &Operand,
        intended: Option<ir::Operand>,
    ) -> Result<Term, Unproved> {
        Ok(match (select, relative) {
            (Select::Register(base), true) => {
                let element =
                    if let Some(ir::Operand::Indexed(it)) = intended { Some(it) } else { None };
                let (first, registers) = self
                    .array(base, element)
                    .ok_or(unsupported(builder, "an index into no array"))?;
                let elements: Vec<_> =
                    registers.iter().map(|&it| builder.read(it, channel)).collect();
                let index = builder.read(ADDRESS, WHOLE);
                builder.read_indexed(index, first, &elements)
            }
            (Select::Register(number), false) => builder.read(register(number.into()), channel),
            (Select::Cache { set, constant }, false) => {
                let lock = locks[usize::from(set)];
                match lock.constants().nth(constant.into()) {
                    Some(constant) if lock.index == 0 => {
                        let scalar = 4 * constant + u32::from(channel);
                        alu::constant(builder, &self.code.layout, lock.bank, scalar)
                    }
                    _ => Term::UNDEFINED,
                }
            }
            (Select::Inline(inline), false) => builder.constant(inline.bits()),
            (Select::Literal, false) => builder.constant(group.literals[usize::from(channel)]),
            (Select::PreviousVector, false) => self.previous[usize::from(channel)],
            (Select::PreviousScalar, false) => self.previous[usize::from(TRANS)],
            (Select::Parameter(index), false) => alu::parameter(builder, index, channel),
            (Select::Queue { queue: 0, pops: true }, false) => {
                self.queue.front().copied().unwrap_or(Term::UNDEFINED)
            }
            _ => return Err(unsupported(builder, "an unusual operand")),
        })
    }

    fn retire(
        &self,
        builder: &mut Builder,
        (slot, inst): (u8, &Instruction),
        result: Term,
    ) -> Result<(), Unproved> {
        match (inst.op.has_outcome(Outcome::Predicate), inst.updates_mask) {
            (true, true) => builder.write(CONDITION, WHOLE, result),
            (false, false) => {}
            _ => return Err(unsupported(builder, "a predicate that does not set the mask")),
        }
        if inst.op.has_outcome(Outcome::Kill) {
            builder.discard_if(result);
        }
        match (inst.op, inst.writes, inst.relative) {
            (Opcode::MovaInt, false, _) if inst.register == 0 => {
                builder.write(ADDRESS, WHOLE, result)
            }
            (Opcode::MovaInt, ..) => return Err(unsupported(builder, "a load of another index")),
            (_, true, true) => {
                let array = self.array(inst.register, self.intended(slot).and_then(|alu| alu.dest));
                let (first, registers) =
                    array.ok_or(unsupported(builder, "an index into no array"))?;
                let index = builder.read(ADDRESS, WHOLE);
                builder.write_indexed((index, first), (&registers, inst.channel), result);
            }
            (_, true, false) => builder.write(register(inst.register.into()), inst.channel, result),
            (_, false, _) => {}
        }
        Ok(())
    }
}
