//! Describes sfn that is not yet scheduled. A block's label is the position of its first instruction.

use std::collections::VecDeque;

use backend::proof::{Builder, Exit, Operator, Term, Unproved};
use base::machine::{Layout, Storage, StorageKind};

use super::alu::{self, ADDRESS, CONDITION, Operation};
use super::memory::{self, FetchUnit, Vector};
use crate::ir::{self, Alu, Component, Fetch, Flow, Inst, Operand, Program, Sink, Store, Value};
use crate::isa::Opcode;
use crate::sim::world::Preload;

const WHOLE: u8 = Builder::WHOLE;

fn storage(value: Value) -> Storage {
    Storage::numbered(StorageKind::Register, "value", value.as_u32())
}

/// What the hardware puts in a register. Anything that the source does not use counts as undefined.
pub fn preloaded(builder: &mut Builder, source: &Program, preload: Preload) -> Term {
    match source.preloads.iter().position(|it| it.1 == preload) {
        Some(number) => builder.apply(Operator::new("preload").with(number as u32), &[]),
        None => Term::UNDEFINED,
    }
}

struct Describer<'a> {
    builder: &'a mut Builder,
    program: &'a Program,
    layout: &'a Layout,
    queue: VecDeque<Term>,
}

pub fn describe(builder: &mut Builder, program: &Program) -> Result<(), Unproved> {
    let (layout, targets) = (&program.layout(), program.flow_targets());
    memory::start(builder);
    for &(value, preload, _) in &program.preloads {
        let term = preloaded(builder, program, preload);
        builder.write(storage(value), WHOLE, term);
    }
    let mut describer = Describer { builder, program, layout, queue: VecDeque::new() };
    let mut label = 0;
    for (position, inst) in program.insts.iter().enumerate() {
        let Inst::Flow(flow, _) = *inst else {
            describer.instruction(inst);
            continue;
        };
        let (next, target) = (position + 1, targets[position] as usize);
        let exit = match flow {
            Flow::If => Exit::Branch(describer.builder.read(CONDITION, WHOLE), [next, target + 1]),
            Flow::EndIf | Flow::Loop => Exit::Jump(next),
            Flow::Break => Exit::Jump(targets[target] as usize + 1),
            Flow::Else | Flow::EndLoop | Flow::Continue => Exit::Jump(target + 1),
        };
        describer.builder.end_block(std::mem::replace(&mut label, next), exit)?;
    }
    builder.end_block(label, Exit::Stop)
}

impl Describer<'_> {
    fn instruction(&mut self, inst: &Inst) {
        match inst {
            Inst::Alu(_) | Inst::Group(_) => self.group(inst.alus()),
            Inst::Fetch(fetch) => self.fetch(fetch),
            Inst::Export(export) => {
                let value = self.vector(export.source);
                memory::export(self.builder, export.kind, export.target, value);
            }
            Inst::Store(store) => self.store(store),
            Inst::Flow(..) | Inst::Clause => {}
        }
    }

    fn vector(&mut self, vector: ir::Vector) -> Vector {
        vector.0.map(|component| match component {
            Component::Value(value) => self.builder.read(storage(value), WHOLE),
            Component::Zero => self.builder.constant(0),
            Component::One => self.builder.constant(1f32.to_bits()),
            Component::Masked => memory::masked(self.builder),
        })
    }

    fn fetch(&mut self, fetch: &Fetch) {
        let (mut unit, mut components) = (FetchUnit::new(self.layout), [Term::UNDEFINED; 4]);
        for (op, source) in fetch.steps() {
            let (word, source) = (fetch.word(self.program.chip, op), self.vector(source));
            components = unit.run(self.builder, (op, word), source, fetch.range);
        }
        for (result, component) in fetch.results.into_iter().zip(components) {
            result.into_iter().for_each(|it| self.builder.write(storage(it), WHOLE, component));
        }
    }

    fn store(&mut self, store: &Store) {
        let index = store.index().map(|index| self.builder.read(storage(index), WHOLE));
        let data = (store.mask(), self.vector(store.sources[0]));
        match store.sink {
            Sink::Scratch => {
                let elements =
                    Vec::from_iter((store.base..store.base + store.range).map(memory::scratch));
                memory::write_scratch(self.builder, &elements, index, data);
            }
            Sink::Ring => memory::write_ring(self.builder, 4 * store.base, index, data),
            Sink::Factor => memory::send(self.builder, "factor", 0, &data.1[..2]),
            Sink::EmitVertex => memory::send(self.builder, "emit", 0, &[]),
            Sink::CutVertex => memory::send(self.builder, "cut", 0, &[]),
        }
    }

    /// An operation's index, and the index and storage of the elements that it reaches from `base`.
    fn indexed(&mut self, alu: &Alu, base: Value) -> (Term, i64, Vec<Storage>) {
        let index = match alu.index {
            Some(index) => self.operand(alu, index),
            None => self.builder.read(ADDRESS, WHOLE),
        };
        let array = self.program.array_of(base).expect("an indexed value is an element");
        let elements = self.program.reach(base, true).map(storage).collect();
        (index, -i64::from(array.position(base).0), elements)
    }

    fn operand(&mut self, alu: &Alu, operand: Operand) -> Term {
        match operand {
            Operand::Value(value) => self.builder.read(storage(value), WHOLE),
            Operand::Indexed(base) => {
                let (index, first, elements) = self.indexed(alu, base);
                let elements: Vec<_> =
                    elements.iter().map(|&it| self.builder.read(it, WHOLE)).collect();
                self.builder.read_indexed(index, first, &elements)
            }
            Operand::Constant { buffer, index } => {
                alu::constant(self.builder, self.layout, buffer, index)
            }
            Operand::Bits(bits) => self.builder.constant(bits),
            Operand::Parameter { index, channel } => alu::parameter(self.builder, index, channel),
            Operand::Queue => self.queue.pop_front().unwrap_or(Term::UNDEFINED),
        }
    }

    fn group(&mut self, alus: &[Alu]) {
        let mut operations = [None; 5];
        for alu in alus {
            let mut operands = [Term::UNDEFINED; 3];
            for (operand, source) in operands.iter_mut().zip(alu.sources()) {
                let value = self.operand(alu, source.operand);
                *operand = self.builder.modified(value, source.absolute, source.negate);
            }
            let &Alu { op, scale, clamp, is_padding, .. } = alu;
            let operation = Operation { op, operands, scale, clamp, is_padding };
            if !alu.exact {
                alu::allow_padding(self.builder, &operation);
            }
            if alu.orders_local_memory() {
                let what = (alu.op, (alu.op == Opcode::LdsWriteRel).into());
                let operands = &operands[..alu.op.operands()];
                memory::use_local_memory(self.builder, what, operands, &mut self.queue);
            }
            operations[usize::from(alu.slot)] = Some(operation);
        }
        let result = |alu: &Alu| {
            let value = alu::result(self.builder, &operations, alu.slot.into());
            let held = Storage::numbered(StorageKind::Pipeline(0), "slot", alu.slot.into());
            if alus.len() == 1 { value } else { self.builder.hold(held, WHOLE, value) }
        };
        let results: Vec<_> = alus.iter().map(result).collect();
        for (alu, result) in alus.iter().zip(results) {
            match alu.written() {
                Some(base) if alu.dest_indexed => {
                    let (index, first, elements) = self.indexed(alu, base);
                    self.builder.write_indexed((index, first), (&elements, WHOLE), result);
                }
                Some(dest) => self.builder.write(storage(dest), WHOLE, result),
                None if alu.op == Opcode::MovaInt => self.builder.write(ADDRESS, WHOLE, result),
                None if alu.is_predicate() => self.builder.write(CONDITION, WHOLE, result),
                None if alu.is_kill() => self.builder.discard_if(result),
                None => {}
            }
        }
    }
}
