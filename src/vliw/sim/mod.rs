//! Runs words one cycle at a time. The IR runs here too, as words with many registers.

mod lookup;
mod memory;
mod trace;

use std::borrow::Cow;

use base::machine::{
    Environment, Executor, Fault, Group, IndependentThreads, Interface, Invocation, Lane, Layout,
    NumberModel, State, StepRow, ThreadMachine,
};
use cranelift_entity::SecondaryMap;
use nir::AluOp;

use self::memory::Memory;
use crate::isa::{Address, Issued, Opcode, Operand, Operation, Register, Word};
use crate::machine::{MAX_SLOTS, Machine};

pub struct Simulator<'a> {
    pub machine: Machine,
    pub words: Cow<'a, [Word]>,
    pub layout: &'a Layout,
    pub interface: &'a Interface,
    /// Whether a trace is to hold the values of an IR, and not the steps of machine code.
    pub is_ir: bool,
}

impl Executor for Simulator<'_> {
    fn interface(&self) -> &Interface {
        self.interface
    }

    fn start<'a>(&'a self, environment: &'a Environment) -> Box<dyn Invocation + 'a> {
        Box::new(IndependentThreads::new(Processor {
            program: self,
            environment,
            memory: Memory::new(self.layout, environment),
            state: ProcessorState::default(),
        }))
    }
}

#[derive(Clone)]
struct Processor<'a> {
    program: &'a Simulator<'a>,
    environment: &'a Environment,
    memory: Memory<'a>,
    state: ProcessorState,
}

#[derive(Clone, Default)]
struct ProcessorState {
    registers: SecondaryMap<Register, Lane>,
    cycle: u64,
    /// The words that had an operation. Stalls do not bring the limit on steps nearer.
    steps: u64,
    /// The current word, and how many of its operations have run.
    word: usize,
    done: usize,
    /// The results that are on their way, each with the first cycle that can read it.
    in_flight: Vec<(u64, Register, Lane)>,
    /// The current word's stores, which its loads do not see.
    stores: Vec<(Address, Lane)>,
    /// The cycle in which a taken branch arrives at its target.
    jump: Option<(u64, u32)>,
    is_discarded: bool,
}

/// What came of one operation.
enum Outcome {
    /// Its guard switched it off.
    Skipped,
    /// This is its result, the value that it stores, or its condition.
    Done(Lane),
    Waits(State),
}

impl ThreadMachine for Processor<'_> {
    fn restart(&mut self) {
        self.state = ProcessorState::default();
        self.memory.clear();
    }

    fn resume(&mut self, group: &mut Group, thread: usize) -> Result<State, Fault> {
        let state = self.run(group, thread);
        if let Some(trace) = &mut group.trace {
            trace.most_steps = trace.most_steps.max(self.state.cycle);
            if thread == 0 && !self.program.is_ir {
                trace.cycles = Some(self.state.cycle);
            }
        }
        state
    }
}

impl Processor<'_> {
    fn run(&mut self, group: &mut Group, thread: usize) -> Result<State, Fault> {
        let program = self.program;
        if let State::Answered(answer) = group.threads[thread].state {
            let issued = &program.words[self.state.word][self.state.done];
            let channel =
                if let Opcode::Lookup(it) = issued.operation.opcode { it.channel } else { 0 };
            self.complete(issued, answer[usize::from(channel)], group, thread);
        }
        while let Some(word) = program.words.get(self.state.word) {
            if let (0, false, Some(trace)) = (self.state.done, program.is_ir, &mut group.trace) {
                let at = self.state.word as u32;
                trace.begin_step(thread, StepRow::Word(at), at);
            }
            while let Some(issued) = word.get(self.state.done) {
                match self.execute(issued, group, thread)? {
                    Outcome::Skipped => self.state.done += 1,
                    Outcome::Done(value) => self.complete(issued, value, group, thread),
                    Outcome::Waits(state) => return Ok(state),
                }
            }
            self.end_cycle(group, thread);
            if self.state.is_discarded {
                return Ok(State::Discarded);
            }
            self.state.steps += u64::from(!word.is_empty());
            if self.state.steps > self.environment.max_steps() {
                return Err(Fault::Endless);
            }
        }
        Ok(State::Finished)
    }

    fn read(&self, operand: Operand) -> Lane {
        match operand {
            Operand::Constant(bits) => Some(bits),
            Operand::Register(register) => self.state.registers[register],
        }
    }

    fn execute(&mut self, issued: &Issued, group: &Group, thread: usize) -> Result<Outcome, Fault> {
        let Operation { opcode, sources, guard, .. } = issued.operation;
        let at = self.state.word as u32;
        let runs = guard
            .map_or(Some(true), |it| Some((self.state.registers[it.register]? != 0) == it.sense));
        match runs {
            Some(true) => {}
            Some(false) => return Ok(Outcome::Skipped),
            // The operation may have been moved out of a branch that would never have reached it.
            None if opcode.has_result() => return Ok(Outcome::Done(None)),
            None => return Err(Fault::PoisonBranch { at }),
        }
        let [a, b, c] = sources.map(|source| self.read(source));
        let evaluate = |op: AluOp| op.evaluate(&[[a; 4], [b; 4], [c; 4]], 1, NumberModel::F32)[0];
        let indexed = |address: Address| {
            Some(Address { offset: address.offset.wrapping_add(a? as i32), ..address })
        };
        let site = at * MAX_SLOTS as u32 + u32::from(issued.slot);
        let condition = match opcode {
            Opcode::Alu(op) => return Ok(Outcome::Done(evaluate(op))),
            Opcode::Load(address) => {
                let value =
                    indexed(address).and_then(|it| self.memory.load(it, &group.threads[thread]));
                return Ok(Outcome::Done(value));
            }
            Opcode::Store(address) => {
                self.state.stores.push((indexed(address).ok_or(Fault::PoisonAddress { at })?, b));
                return Ok(Outcome::Done(b));
            }
            Opcode::Lookup(lookup) => {
                let more = (0..lookup.more).map(|index| self.memory.argument(index));
                let request =
                    lookup.request(self.program.interface, [a, b, c].into_iter().chain(more));
                let wait = |request| Outcome::Waits(State::Sample { site, request });
                return Ok(request.map_or(Outcome::Done(None), wait));
            }
            Opcode::Derivative(axis) => {
                let (high, low) = ([a; 4], [evaluate(AluOp::Fneg); 4]);
                return Ok(Outcome::Waits(State::Derivative { site, axis, high, low }));
            }
            Opcode::Discard => a,
            Opcode::Jump(_) => Some(1),
            Opcode::Branch(comparison, _) => evaluate(comparison),
        };
        if condition.ok_or(Fault::PoisonBranch { at })? != 0 {
            let arrival = self.state.cycle + 1 + u64::from(self.program.machine.branch_delay);
            match opcode.target() {
                Some(target) => self.state.jump = Some((arrival, target)),
                None => self.state.is_discarded = true,
            }
        }
        Ok(Outcome::Done(condition))
    }

    fn complete(&mut self, issued: &Issued, value: Lane, group: &mut Group, thread: usize) {
        if let Some(trace) = &mut group.trace {
            self.trace(trace, thread, issued, value);
        }
        if let Some(dest) = issued.operation.dest {
            let latency = self.program.machine.latency(issued.operation.class());
            self.state.in_flight.push((self.state.cycle + u64::from(latency), dest, value));
        }
        self.state.done += 1;
    }

    fn end_cycle(&mut self, group: &mut Group, thread: usize) {
        let state = &mut self.state;
        for (address, value) in state.stores.drain(..) {
            self.memory.store(address, value, &mut group.threads[thread]);
        }
        state.cycle += 1;
        for (_, dest, value) in state.in_flight.extract_if(.., |it| it.0 == state.cycle) {
            state.registers[dest] = value;
        }
        let jump = state.jump.take_if(|it| it.0 == state.cycle);
        (state.word, state.done) = (jump.map_or(state.word + 1, |it| it.1 as usize), 0);
    }
}
