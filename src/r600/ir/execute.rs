//! Runs sfn after any pass, a thread at a time, with the simulator's operations.

use std::rc::Rc;

use base::machine::{
    Datum, Environment, Executor, Fault, Group, IndependentThreads, Interface, Interpolation,
    Invocation, Lane, Layout, State, Thread, ThreadMachine, Vec4, float_lane, local_memory,
};
use cranelift_entity::EntityRef;

use super::{Alu, Component, Flow, Inst, Operand, Program, Sink, Source, Store, Value, Vector};
use crate::isa::{FIRST_TEMPORARY, Opcode};
use crate::sim::alu::{self, Operation};
use crate::sim::fetch::FetchUnit;
use crate::sim::local;
use crate::sim::trace::result_scalar;
use crate::sim::world::{World, state};

const REGISTER_CELLS: usize = 4 * 128;

pub struct Interpreter<'a> {
    program: &'a Program,
    layout: Layout,
    targets: Vec<u32>,
}

impl<'a> Interpreter<'a> {
    pub fn new(program: &'a Program) -> Self {
        Self { program, layout: program.layout(), targets: program.flow_targets() }
    }
}

impl Executor for Interpreter<'_> {
    fn interface(&self) -> &Interface {
        &self.program.interface
    }

    fn start<'a>(&'a self, environment: &'a Environment) -> Box<dyn Invocation + 'a> {
        Box::new(IndependentThreads::new(Machine {
            program: self.program,
            targets: &self.targets,
            world: Rc::new(World::new(
                self.program.chip,
                &self.program.interface,
                &self.layout,
                environment,
            )),
            cells: vec![None; REGISTER_CELLS + self.program.values.len()],
            fetch_unit: FetchUnit::default(),
            queue: local::Queue::new(),
            ring_start: 0,
            previous: [None; 5],
            address: None,
            condition: false,
            position: 0,
            steps: 0,
            max_steps: environment.max_steps(),
        }))
    }
}

#[derive(Clone)]
struct Machine<'a> {
    program: &'a Program,
    targets: &'a [u32],
    world: Rc<World<'a>>,
    /// The hardware's registers, followed by the values that have no register yet.
    cells: Vec<Lane>,
    fetch_unit: FetchUnit,
    queue: local::Queue,
    /// The vec4 of the ring at which the vertex being made starts.
    ring_start: u32,
    previous: alu::Slots<Lane>,
    address: Lane,
    condition: bool,
    position: usize,
    steps: u64,
    max_steps: u64,
}

impl ThreadMachine for Machine<'_> {
    fn restart(&mut self) {
        self.cells.fill(None);
        self.fetch_unit.reset();
        self.queue.clear();
        (self.position, self.steps, self.ring_start) = (0, 0, 0);
    }

    fn resume(&mut self, group: &mut Group, index: usize) -> Result<State, Fault> {
        if self.steps == 0 {
            self.world.enter(group, index);
            for &(value, preload, _) in &self.program.preloads {
                self.write(value, preload.value(&self.program.interface, group, index));
            }
        }
        if let State::Answered(components) = group.threads[index].state {
            self.receive(components, group, index);
        }
        while let Some(inst) = self.program.insts.get(self.position) {
            self.position += 1;
            self.steps += 1;
            if self.steps > self.max_steps {
                return Err(Fault::Endless);
            }
            if let Some(trace) = &mut group.trace {
                trace.most_steps = trace.most_steps.max(self.steps);
            }
            match self.step(inst, group, index)? {
                State::Ready => {}
                State::Answered(components) => self.receive(components, group, index),
                state => return Ok(state),
            }
        }
        Ok(State::Finished)
    }
}

impl Machine<'_> {
    fn at(&self) -> u32 {
        self.position as u32 - 1
    }

    fn cell(&self, value: Value) -> usize {
        match self.program.allocated(value) {
            Some(register) => 4 * usize::from(register) + usize::from(self.program[value].channel),
            None => REGISTER_CELLS + value.index(),
        }
    }

    fn write(&mut self, value: Value, bits: Lane) {
        let cell = self.cell(value);
        self.cells[cell] = bits;
    }

    fn vector(&self, vector: Vector) -> Vec4 {
        vector.0.map(|component| match component {
            Component::Value(value) => self.cells[self.cell(value)],
            Component::Zero => Some(0),
            Component::One => float_lane(1.0),
            Component::Masked => None,
        })
    }

    /// Completes the fetch that ran last.
    fn receive(&mut self, components: Vec4, group: &mut Group, thread: usize) {
        if let Inst::Fetch(fetch) = &self.program.insts[self.position - 1] {
            for (result, bits) in fetch.results.into_iter().zip(components) {
                result.into_iter().for_each(|value| self.write(value, bits));
            }
            if let Some(trace) = &mut group.trace {
                let mask =
                    fetch.results.iter().rfold(0, |mask, it| mask << 1 | u8::from(it.is_some()));
                trace.record_value(
                    thread,
                    fetch.origin.id(),
                    Datum { lanes: components, mask, scalar: None },
                );
            }
        }
    }

    fn step(&mut self, inst: &Inst, group: &mut Group, index: usize) -> Result<State, Fault> {
        match inst {
            Inst::Alu(_) | Inst::Group(_) => return self.run_group(inst.alus(), group, index),
            Inst::Fetch(fetch) => {
                let mut state = State::Ready;
                for (op, source) in fetch.steps() {
                    let (word, source) = (fetch.word(self.program.chip, op), self.vector(source));
                    state = self.fetch_unit.run(
                        (&self.world, &group.vertices),
                        self.at(),
                        (op, word),
                        source,
                    )?;
                }
                return Ok(state);
            }
            Inst::Export(export) => {
                self.world.export(
                    &mut group.threads[index],
                    export.target,
                    0xf,
                    self.vector(export.source),
                );
            }
            Inst::Store(store) => return self.store(store, group, index),
            Inst::Flow(flow, _) => self.jump(*flow),
            Inst::Clause => {
                self.cells[4 * usize::from(FIRST_TEMPORARY)..REGISTER_CELLS].fill(None);
                (self.previous, self.address) = ([None; 5], None);
            }
        }
        Ok(State::Ready)
    }

    fn store(&mut self, store: &Store, group: &mut Group, thread: usize) -> Result<State, Fault> {
        let unknown = Fault::PoisonAddress { at: self.at() };
        let index = store.index().map_or(Some(0), |index| self.cells[self.cell(index)]);
        let address = store.base.wrapping_add(index.ok_or(unknown.clone())?);
        let (mask, data) = (store.mask(), self.vector(store.sources[0]));
        match store.sink {
            Sink::Scratch => {
                self.fetch_unit.write_scratch(self.program.scratch, address, mask, data)
            }
            Sink::Ring => {
                let slot = address.wrapping_sub(self.ring_start);
                self.world.export(&mut group.threads[thread], slot, mask, data);
            }
            Sink::Factor => {
                local_memory::write_factor(
                    &self.program.interface,
                    group,
                    data[0].ok_or(unknown)?,
                    data[1],
                );
            }
            Sink::EmitVertex => {
                self.ring_start += self.world.state(state::RING_VERTEX).unwrap_or(0);
                return Ok(State::EmitVertex);
            }
            Sink::CutVertex => return Ok(State::EndPrimitive),
        }
        Ok(State::Ready)
    }

    fn jump(&mut self, flow: Flow) {
        let target = self.targets[self.position - 1] as usize;
        self.position = 1 + match flow {
            Flow::If if self.condition => return,
            Flow::EndIf | Flow::Loop => return,
            Flow::Break => self.targets[target] as usize,
            Flow::If | Flow::Else | Flow::EndLoop | Flow::Continue => target,
        };
    }

    fn run_group(&mut self, alus: &[Alu], group: &mut Group, index: usize) -> Result<State, Fault> {
        let thread = &group.threads[index];
        let (mut operations, mut dests) = ([None; 5], [None; 5]);
        for alu in alus {
            operations[usize::from(alu.slot)] = Some(self.operation(alu, thread)?);
            dests[usize::from(alu.slot)] = match alu.written() {
                Some(dest) if alu.dest_indexed => self.indexed(alu, dest)?,
                dest => dest,
            };
        }
        self.previous = alu::evaluate(self.program.chip, &operations);

        let (at, mut state) = (self.at(), State::Ready);
        if alus.iter().any(Alu::pops_queue) {
            self.queue.pop_front();
        }
        for alu in alus {
            let result = self.previous[usize::from(alu.slot)];
            if alu.dest.is_some()
                && let Some(trace) = &mut group.trace
            {
                trace.record_value(
                    index,
                    alu.origin.id(),
                    Datum::in_lane(0, result, result_scalar(alu.op)),
                );
            }
            let held = || {
                result.map(|it| alu::comparison_held(alu.op, it)).ok_or(Fault::PoisonBranch { at })
            };
            if let Some(dest) = dests[usize::from(alu.slot)] {
                self.write(dest, result);
            } else if alu.op.is_lds()
                && let Some(operation) = operations[usize::from(alu.slot)]
            {
                let memory = (self.program.interface.stage, &mut *group);
                local::run((alu.op, 1, at), operation.operands, memory, &mut self.queue)?;
            } else if alu.op == Opcode::GroupBarrier {
                state = State::Barrier;
            } else if alu.op == Opcode::MovaInt {
                self.address = result;
            } else if alu.is_predicate() {
                self.condition = held()?;
            } else if alu.is_kill() && held()? {
                state = State::Discarded;
            }
        }
        Ok(state)
    }

    fn operation(&self, alu: &Alu, thread: &Thread) -> Result<Operation, Fault> {
        let (mut operands, mut interpolation) = ([Some(0); 3], Interpolation::Flat);
        for (operand, &source) in operands.iter_mut().zip(alu.sources()) {
            let bits = match source {
                Source { forwarded: Some(slot), .. } => self.previous[usize::from(slot)],
                Source { operand: Operand::Indexed(base), .. } => {
                    self.indexed(alu, base)?.and_then(|element| self.cells[self.cell(element)])
                }
                Source { operand: Operand::Parameter { index, channel }, .. } => {
                    let bits;
                    (bits, interpolation) = self.world.parameter(thread, index, channel);
                    bits
                }
                Source { operand, .. } => self.direct(operand),
            };
            *operand = alu::modify(bits, source.absolute, source.negate);
        }
        Ok(Operation { op: alu.op, operands, interpolation, scale: alu.scale, clamp: alu.clamp })
    }

    fn direct(&self, operand: Operand) -> Lane {
        match operand {
            Operand::Value(value) => self.cells[self.cell(value)],
            Operand::Constant { buffer, index } => self.world.constant(buffer.into(), index),
            Operand::Bits(bits) => Some(bits),
            Operand::Queue => self.queue.front().copied().flatten(),
            Operand::Indexed(_) | Operand::Parameter { .. } => None,
        }
    }

    /// The element that an indexed access reaches, if it is inside the array.
    fn indexed(&self, alu: &Alu, base: Value) -> Result<Option<Value>, Fault> {
        let index = alu.index.map_or(self.address, |index| self.direct(index));
        let index = index.ok_or(Fault::PoisonAddress { at: self.at() })?;
        Ok(self.program.array_of(base).and_then(|array| {
            let (first, lane) = array.position(base);
            let element = first.wrapping_add(index);
            (element < array.length).then(|| array.element(element, lane))
        }))
    }
}
