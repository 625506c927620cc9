//! The simulator: one word a cycle, from the words and their data layout alone.
//!
//! Whatever the machine leaves undefined is poison: an idle unit's result, anything forwarded across
//! a branch, a place whose write has not landed, and a fetch from outside memory.

pub mod operations;
mod trace;

use base::machine::{
    Environment, Executor, Fault, Group, IndependentThreads, Interface, Invocation, Lane, Layout,
    POISON, Scalar, State, StepRow, TRUE, Thread, ThreadMachine, Trace, Vec4, float_lane,
};
use view::Rule;

use self::operations::{Signal, evaluate, negated};
use crate::isa::{
    ATTRIBUTES, Destination, Family, Input, Instruction, MEMORY_SLOTS, Opcode, Operation, Port0,
    REGISTERS, Selector, Unit, field, latency, rules,
};

pub struct Simulator<'a> {
    program: &'a [Instruction],
    /// The operations of each word, which are decoded only once.
    operations: Vec<Vec<(Unit, Operation)>>,
    layout: &'a Layout,
    interface: &'a Interface,
}

impl<'a> Simulator<'a> {
    pub fn new(program: &'a [Instruction], layout: &'a Layout, interface: &'a Interface) -> Self {
        let operations = program.iter().map(|word| word.operations().collect()).collect();
        Self { program, operations, layout, interface }
    }
}

impl Executor for Simulator<'_> {
    fn interface(&self) -> &Interface {
        self.interface
    }

    fn start<'a>(&'a self, environment: &'a Environment) -> Box<dyn Invocation + 'a> {
        let uploaded = self.layout.upload(environment);
        Box::new(IndependentThreads::new(Draw {
            simulator: self,
            uploaded,
            max_steps: environment.max_steps(),
        }))
    }
}

#[derive(Clone)]
struct Draw<'a> {
    simulator: &'a Simulator<'a>,
    uploaded: Vec<Lane>,
    max_steps: u64,
}

impl ThreadMachine for Draw<'_> {
    /// A vertex never yields, so there is no state to reset.
    fn restart(&mut self) {}

    fn resume(&mut self, group: &mut Group, index: usize) -> Result<State, Fault> {
        let layout = self.simulator.layout;
        let thread = &mut group.threads[index];
        let mut processor = Processor::new(fetch_attributes(layout, thread), &self.uploaded);
        processor.run(self.simulator, self.max_steps, group.trace.as_deref_mut(), index)?;
        deliver_varyings(layout, &processor.varyings, thread);
        Ok(State::Finished)
    }
}

/// The attributes as the fetch hardware hands them over: always as floats.
pub fn fetch_attributes(layout: &Layout, thread: &Thread) -> [Vec4; ATTRIBUTES] {
    let mut attributes = [POISON; ATTRIBUTES];
    for binding in &layout.inputs {
        let value = thread.inputs[binding.location][usize::from(binding.component % 4)];
        if let Some(attribute) = attributes.get_mut(binding.slot as usize) {
            attribute[usize::from(binding.lane % 4)] =
                value.and_then(|bits| float_lane(binding.scalar.to_float(bits)));
        }
    }
    attributes
}

pub fn deliver_varyings(layout: &Layout, varyings: &[Vec4], thread: &mut Thread) {
    for binding in &layout.outputs {
        let varying = varyings.get(binding.slot as usize).unwrap_or(&POISON);
        let held = varying[usize::from(binding.lane % 4)].map(|bits| {
            let value = f32::from_bits(bits);
            match binding.scalar {
                Scalar::Float => bits,
                Scalar::Int => value as i32 as u32,
                Scalar::Uint => value as u32,
                Scalar::Bool => TRUE * u32::from(value != 0.0),
            }
        });
        thread.outputs[binding.location][usize::from(binding.component % 4)] = held;
    }
}

/// The vec4 at `base` plus an address register, if that is in memory.
pub fn memory_slot(base: usize, index: Lane) -> Option<usize> {
    let index = f32::from_bits(index?);
    let slot = base.saturating_add(index as usize);
    (index >= 0.0 && libm::floorf(index) == index && slot < MEMORY_SLOTS).then_some(slot)
}

pub fn illegal(at: u32, rule: &Rule) -> Fault {
    Fault::illegal(at, &rule.explanation)
}

/// Where each kind of scalar starts in [`Processor::cells`].
const REGISTER_CELLS: usize = 0;
const ADDRESS_CELLS: usize = REGISTER_CELLS + 4 * REGISTERS;
const MEMORY_CELLS: usize = ADDRESS_CELLS + 4;
const CELLS: usize = MEMORY_CELLS + 4 * MEMORY_SLOTS;

struct PendingWrite {
    cell: usize,
    value: Lane,
    words_left: usize,
}

struct Processor {
    attributes: [Vec4; ATTRIBUTES],
    varyings: [Vec4; 16],
    cells: Vec<Lane>,
    pending: Vec<PendingWrite>,
    /// Each unit's result, one and two words back.
    results: [[Signal; 6]; 2],
    /// The result that `complex1` is still computing.
    unfinished: Option<Signal>,
    earlier_port0: Vec4,
}

impl Processor {
    fn new(attributes: [Vec4; ATTRIBUTES], uploaded: &[Lane]) -> Self {
        let mut cells = vec![None; MEMORY_CELLS];
        cells.extend_from_slice(uploaded);
        cells.resize(CELLS, None);
        Self {
            attributes,
            varyings: [POISON; 16],
            cells,
            pending: Vec::new(),
            results: [[Signal::Poison; 6]; 2],
            unfinished: None,
            earlier_port0: POISON,
        }
    }

    fn run(
        &mut self,
        simulator: &Simulator,
        max_steps: u64,
        mut trace: Option<&mut Trace>,
        thread: usize,
    ) -> Result<(), Fault> {
        let (program, mut at) = (simulator.program, 0);
        for _ in 0..max_steps {
            if at >= program.len() {
                let is_at_end = at == program.len();
                return if is_at_end {
                    Ok(())
                } else {
                    Err(illegal(at as u32, rules::BRANCH_TARGET))
                };
            }
            if let Some(trace) = &mut trace {
                trace.begin_step(thread, StepRow::Word(at as u32), at as u32);
                self.trace_choices(trace, thread, (program[at], at as u32));
            }
            let trace = trace.as_deref_mut().filter(|trace| trace.records_thread(thread));
            at = self.step(simulator, at as u32, trace)?.unwrap_or(at + 1);
        }
        Err(Fault::Endless)
    }

    /// Executes one word, and gives the target if it jumps.
    fn step(
        &mut self,
        Simulator { program, operations, .. }: &Simulator,
        at: u32,
        mut trace: Option<&mut Trace>,
    ) -> Result<Option<usize>, Fault> {
        let word = program[at as usize];
        let port0 = self.port0(word);
        let mut results = self
            .execute(word, &operations[at as usize], port0)
            .map_err(|rule| illegal(at, rule))?;
        if let Some(trace) = &mut trace {
            self.trace_units(trace, (program, at), port0, &results);
        }
        let finished = self.unfinished.take();
        if word.opcode(Family::Multipliers) == Ok(Opcode::Complex1) {
            let result = &mut results[Unit::Mul0 as usize];
            self.unfinished = Some(std::mem::replace(result, Signal::Poison));
        }
        if let Some(register) = word.opcode(Family::Complex).ok().and_then(Opcode::address_register)
        {
            let result = std::mem::replace(&mut results[Unit::Complex as usize], Signal::Poison);
            let address = result.number().map_err(|rule| illegal(at, rule))?;
            match register {
                0 => self.cells[ADDRESS_CELLS] = address,
                _ => self.write(ADDRESS_CELLS + register, address, latency::ADDRESS),
            }
        }
        self.store(word, &results, at)?;
        if let Some(trace) = trace {
            self.trace_stores(trace, (word, at), &results);
        }
        self.results = [results, self.results[0]];
        if let Some(finished) = finished {
            self.results[1][Unit::Mul0 as usize] = finished;
        }
        self.earlier_port0 = port0;
        self.land_writes();

        let Some(target) = word.branch_target() else { return Ok(None) };
        let condition = results[Unit::Pass as usize].number().map_err(|rule| illegal(at, rule))?;
        self.pending.clear();
        self.results = [[Signal::Poison; 6]; 2];
        (self.unfinished, self.earlier_port0) = (None, POISON);
        let condition = condition.ok_or(Fault::PoisonBranch { at })?;
        Ok((f32::from_bits(condition) != 0.0).then_some(target))
    }

    fn port0(&self, word: Instruction) -> Vec4 {
        match word.port0() {
            Port0::Attribute(number) => self.attributes[usize::from(number)],
            Port0::Register(number) => self.vector(REGISTER_CELLS, number.into()),
        }
    }

    fn execute(
        &self,
        word: Instruction,
        operations: &[(Unit, Operation)],
        port0: Vec4,
    ) -> Result<[Signal; 6], &'static Rule> {
        let mut results = [Signal::Poison; 6];
        for &(unit, ref operation) in operations {
            let opcode = operation.opcode.map_err(|_| rules::UNKNOWN_CODE)?;
            let mut inputs = [Signal::Poison; 4];
            for (signal, &input) in inputs.iter_mut().zip(&operation.inputs) {
                *signal = self.read(word, port0, unit, input)?;
            }
            results[unit as usize] = evaluate(opcode, &inputs[..operation.inputs.len()])?;
        }
        Ok(results)
    }

    fn read(
        &self,
        word: Instruction,
        port0: Vec4,
        unit: Unit,
        input: Input,
    ) -> Result<Signal, &'static Rule> {
        let signal = match input.selector {
            Selector::Port0(lane) => port0[usize::from(lane)].into(),
            Selector::EarlierPort0(lane) => self.earlier_port0[usize::from(lane)].into(),
            Selector::Port1(lane) => {
                let register = word.get(field::PORT1_ADDRESS) as usize;
                self.vector(REGISTER_CELLS, register)[usize::from(lane)].into()
            }
            Selector::Memory(lane) => {
                let register = word.memory_index().map_err(|_| rules::UNKNOWN_CODE)?;
                let index = register.map_or(Some(0), |it| self.cells[ADDRESS_CELLS + it]);
                let slot = memory_slot(word.get(field::MEMORY_ADDRESS) as usize, index);
                slot.and_then(|slot| self.vector(MEMORY_CELLS, slot)[usize::from(lane)]).into()
            }
            Selector::Forward(unit, distance) => {
                self.results[usize::from(distance) - 1][unit as usize]
            }
            Selector::Identity => float_lane(f32::from(Family::of(unit) != Family::Adders)).into(),
            Selector::Unused => return Err(rules::MISSING_INPUT),
            Selector::Unknown(_) => return Err(rules::UNKNOWN_CODE),
        };
        Ok(if input.negate { negated(signal.number()?).into() } else { signal })
    }

    fn store(&mut self, word: Instruction, results: &[Signal; 6], at: u32) -> Result<(), Fault> {
        for (destination, lane, unit) in word.stores() {
            let value = results[unit as usize].number().map_err(|rule| illegal(at, rule))?;
            let lane = usize::from(lane);
            match destination {
                Destination::Varying(number) => self.varyings[usize::from(number)][lane] = value,
                Destination::Register(number) => {
                    let cell = REGISTER_CELLS + 4 * usize::from(number) + lane;
                    self.write(cell, value, latency::REGISTER);
                }
                Destination::Temporary => {
                    let slot = store_slot(self.cells[ADDRESS_CELLS], at)?;
                    self.write(MEMORY_CELLS + 4 * slot + lane, value, latency::TEMPORARY);
                }
            }
        }
        Ok(())
    }

    fn vector(&self, first_cell: usize, number: usize) -> Vec4 {
        std::array::from_fn(|lane| self.cells[first_cell + 4 * number + lane])
    }

    fn write(&mut self, cell: usize, value: Lane, latency: usize) {
        self.cells[cell] = None;
        self.pending.retain(|write| write.cell != cell);
        self.pending.push(PendingWrite { cell, value, words_left: latency });
    }

    fn land_writes(&mut self) {
        self.pending.retain_mut(|write| {
            write.words_left -= 1;
            if write.words_left == 0 {
                self.cells[write.cell] = write.value;
            }
            write.words_left > 0
        });
    }
}

/// The vec4 that a store to `address` writes.
pub fn store_slot(address: Lane, at: u32) -> Result<usize, Fault> {
    address.ok_or(Fault::PoisonAddress { at })?;
    memory_slot(0, address).ok_or_else(|| illegal(at, rules::MEMORY_RANGE))
}
