//! Runs machine words, knowing only them and their layout.

pub mod semantics;
pub mod trace;
pub mod vector;

use base::machine::{
    Environment, Executor, Fault, Group, IndependentThreads, Interface, Invocation, Layout,
    NumberModel, ROWS_REVERSED, State, StepRow, Thread, ThreadMachine,
};
use half::f16;

use self::vector::{Number, UNWRITTEN, Vector};
use crate::isa::{
    self, Access, Address, Alu, Decoded, Instruction, Lanes, Opcode, Operand, Operation, Texture,
    Unit, Varying, VaryingInput,
};

/// The key in [`Layout::state`] of the stack's size, in slots of four values.
pub const STACK_SIZE: &str = "stack_size";

/// The simulator. An output binding's slot is the general register that holds it when the thread
/// stops.
pub struct Simulator<'a> {
    /// The instructions, or the offset of the first that cannot be decoded.
    program: Result<Vec<Decoded>, u32>,
    /// For each instruction, its operations in the order in which they run.
    steps: Vec<Vec<Step>>,
    layout: &'a Layout,
    interface: &'a Interface,
}

impl<'a> Simulator<'a> {
    pub fn new(dwords: &[u32], layout: &'a Layout, interface: &'a Interface) -> Self {
        let (program, undecodable) = isa::decode_prefix(dwords);
        let steps = program.iter().map(|it| Step::all_of(&it.instruction)).collect();
        Self { program: undecodable.map_or(Ok(program), Err), steps, layout, interface }
    }
}

/// One unit's operation, with all that can be worked out before it runs.
struct Step {
    unit: Unit,
    operation: Operation,
    /// It is the last operation of its stage, so the stage's writes then take effect.
    ends_stage: bool,
    opcode: Option<Opcode>,
    scale: i8,
    constant: Vector,
}

impl Step {
    fn all_of(instruction: &Instruction) -> Vec<Step> {
        let present =
            || Unit::in_pipeline_order().filter_map(|unit| Some((unit, *instruction.get(unit)?)));
        let step = |(index, (unit, operation)): (usize, (Unit, Operation))| {
            let ends_stage =
                present().nth(index + 1).is_none_or(|next| next.0.stage() != unit.stage());
            let plain =
                Step { unit, operation, ends_stage, opcode: None, scale: 0, constant: UNWRITTEN };
            match operation {
                Operation::Alu(alu) => {
                    Step { opcode: alu.opcode(unit), scale: alu.scale(unit), ..plain }
                }
                Operation::Constant(values) => {
                    let number = |bits| Some(semantics::to_half(f16::from_bits(bits).to_f32()));
                    Step { constant: values.map(number).into(), ..plain }
                }
                _ => plain,
            }
        };
        present().enumerate().map(step).collect()
    }
}

impl Executor for Simulator<'_> {
    fn interface(&self) -> &Interface {
        self.interface
    }

    fn start<'a>(&'a self, environment: &'a Environment) -> Box<dyn Invocation + 'a> {
        let stack_slots = self.layout.state.get(STACK_SIZE).map_or(0, |&slots| slots);
        Box::new(IndependentThreads::new(Processor {
            simulator: self,
            model: semantics::precision(environment),
            uniforms: semantics::upload(self.layout, environment),
            stack: vec![None; stack_slots.min(isa::STACK_SLOTS) as usize * 4],
            position: 0,
            steps: 0,
            max_steps: environment.max_steps(),
            registers: [UNWRITTEN; 16],
            writes: Default::default(),
            flight: InFlight::default(),
        }))
    }
}

#[derive(Clone)]
struct Processor<'a> {
    simulator: &'a Simulator<'a>,
    model: NumberModel,
    uniforms: Vec<Number>,
    stack: Vec<Number>,
    /// The index of the current instruction.
    position: usize,
    steps: u64,
    max_steps: u64,
    /// The general and pipeline registers, indexed by register number.
    registers: [Vector; 16],
    /// The register writes that take effect when the current stage ends. Two units of a stage write.
    writes: [(Lanes, Vector); 2],
    flight: InFlight,
}

/// The state that lasts only while one instruction goes down the pipeline.
#[derive(Clone, Default)]
struct InFlight {
    /// How many operations have run, so that a waiting thread goes on where it stopped.
    steps_done: usize,
    /// How many of [`Processor::writes`] are yet to take effect.
    pending_writes: usize,
    coordinate: Vector,
    vector_product: Vector,
    scalar_product: Number,
    /// The result of the arithmetic unit that ran last.
    result: Vector,
    branch_distance: Option<i32>,
}

/// Why an operation stops its thread.
enum Stop<'a> {
    Sample(&'a Texture),
    Derivative(&'a Alu, Opcode),
    Discard,
}

impl ThreadMachine for Processor<'_> {
    fn restart(&mut self) {
        (self.position, self.steps) = (0, 0);
        self.registers = [UNWRITTEN; 16];
        self.stack.fill(None);
        self.flight = InFlight::default();
    }

    fn resume(&mut self, group: &mut Group, index: usize) -> Result<State, Fault> {
        let program = self.simulator.program.as_ref();
        let program =
            program.map_err(|&at| Fault::illegal(at, "the instruction's count is wrong"))?;
        let thread = &mut group.threads[index];
        let mut answer = semantics::answer(self.model, thread);
        loop {
            let end = program.last().map_or(0, |last| last.offset);
            let current = program.get(self.position);
            let current =
                current.ok_or_else(|| Fault::illegal(end, "the program runs past its end"))?;
            if self.flight.steps_done == 0
                && let Some(trace) = group.trace.as_mut()
            {
                trace.begin_step(index, StepRow::Word(self.position as u32), current.offset);
            }
            for step in &self.simulator.steps[self.position][self.flight.steps_done..] {
                let reads = group.trace.as_mut().and_then(|trace| {
                    self.trace_choices(trace, index, (current, step.unit));
                    trace.records_thread(index).then(|| self.reads(&current.instruction, step.unit))
                });
                let wait = self.operate(thread, step, current.offset, answer.take())?;
                if let (Some(reads), Some(trace), None | Some(Stop::Discard)) =
                    (reads, group.trace.as_mut(), &wait)
                {
                    trace.record_operation(self.unit_operation(
                        &current.instruction,
                        step.unit,
                        reads,
                    ));
                }
                if let Some(stop) = wait {
                    return self.stopped(stop, step, current.offset);
                }
                if step.ends_stage {
                    self.end_stage();
                }
                self.flight.steps_done += 1;
            }
            if current.instruction.stop {
                self.write_outputs(thread);
                return Ok(State::Finished);
            }
            self.advance(program, current)?;
        }
    }
}

impl Processor<'_> {
    fn advance(&mut self, program: &[Decoded], current: &Decoded) -> Result<(), Fault> {
        self.position = match self.flight.branch_distance {
            Some(distance) => current.find_target(program, distance).ok_or_else(|| {
                Fault::illegal(current.offset, "the branch lands on no instruction")
            })?,
            None => self.position + 1,
        };
        self.flight = InFlight::default();
        self.registers[isa::REGISTERS.into()..].fill(UNWRITTEN);
        self.steps += 1;
        if self.steps > self.max_steps { Err(Fault::Endless) } else { Ok(()) }
    }

    fn write_outputs(&self, thread: &mut Thread) {
        for output in &self.simulator.layout.outputs {
            let register = self.registers.get(output.slot as usize).unwrap_or(&UNWRITTEN);
            thread.outputs[output.location][usize::from(output.component & 3)] =
                register.lane(usize::from(output.lane & 3)).map(f32::to_bits);
        }
    }

    fn end_stage(&mut self) {
        let mut earlier = Lanes::default();
        for &(lanes, value) in &self.writes[..std::mem::take(&mut self.flight.pending_writes)] {
            let register = &mut self.registers[usize::from(lanes.register)];
            register.write(lanes.mask, value);
            if lanes.overlaps(earlier) {
                register.write(lanes.mask & earlier.mask, UNWRITTEN);
            }
            earlier = lanes;
        }
    }

    fn write(&mut self, lanes: Lanes, value: Vector) {
        if lanes.register < isa::REGISTERS {
            self.writes[self.flight.pending_writes] = (lanes, value);
            self.flight.pending_writes += 1;
        }
    }

    fn set_pipeline_register(&mut self, unit: Unit, value: Vector) {
        if let Some(register) = unit.pipeline_register() {
            self.registers[usize::from(register)] = value;
        }
    }

    fn read(&self, operand: &Operand) -> Vector {
        let register = &self.registers[usize::from(operand.register)];
        register.swizzled(operand.selectors, operand.absolute, operand.negate)
    }

    fn offset(&self, operand: Option<Operand>, at: u32) -> Result<i64, Fault> {
        operand.map_or(Ok(0), |operand| semantics::offset(self.read(&operand).lane(0), at))
    }

    /// The position of the first value that an access covers.
    fn locate(&self, address: &Address, at: u32) -> Result<i64, Fault> {
        Ok((i64::from(address.index) + self.offset(address.offset, at)?) * i64::from(address.lanes))
    }

    /// Runs one unit, unless the thread must wait or has ended.
    #[inline]
    fn operate<'s>(
        &mut self,
        thread: &Thread,
        step: &'s Step,
        at: u32,
        answer: Option<Vector>,
    ) -> Result<Option<Stop<'s>>, Fault> {
        let unit = step.unit;
        match &step.operation {
            Operation::Constant(_) => self.set_pipeline_register(unit, step.constant),
            Operation::Varying(load) => self.load_varying(thread, load, at)?,
            Operation::Texture(fetch) => match answer {
                Some(texel) => self.set_pipeline_register(unit, texel),
                None => return Ok(Some(Stop::Sample(fetch))),
            },
            Operation::Load(access) => self.load(access, at)?,
            Operation::Alu(alu) => match (step.opcode, answer) {
                (None, _) => return Err(Fault::illegal(at, "the opcode is unknown")),
                (_, Some(difference)) => self.deliver(unit, alu, difference),
                (Some(opcode), _) if opcode.is_derivative() => {
                    return Ok(Some(Stop::Derivative(alu, opcode)));
                }
                (Some(opcode), _) => {
                    let (operands, condition) =
                        (self.operands(unit, alu), self.flight.scalar_product);
                    self.deliver(
                        unit,
                        alu,
                        semantics::compute(
                            self.model,
                            (opcode, step.scale, alu.destination.mask),
                            operands,
                            condition,
                        ),
                    );
                }
            },
            Operation::Store(access) if access.memory == Access::FRAMEBUFFER_COLOR => {
                self.write(access.whole_register(), semantics::frame_color(self.model, thread));
            }
            Operation::Store(access) => self.store(access, at)?,
            Operation::Branch(branch) if branch.discard => return Ok(Some(Stop::Discard)),
            Operation::Branch(branch) => {
                let operands = [branch.a, branch.b].map(|operand| self.read(&operand).lane(0));
                let taken = semantics::is_taken(branch.condition, operands, at)?;
                self.flight.branch_distance = taken.then_some(branch.target);
            }
        }
        Ok(None)
    }

    fn load_varying(&mut self, thread: &Thread, load: &Varying, at: u32) -> Result<(), Fault> {
        let input = match load.input() {
            VaryingInput::Memory => {
                let (inputs, first) =
                    (&self.simulator.layout.inputs, self.locate(&load.address, at)?);
                semantics::interpolate(thread, inputs, first, load.address.lanes)
            }
            VaryingInput::Register => self.read(&load.source),
            special => semantics::special_input(thread, special),
        };
        self.flight.coordinate = semantics::prepare(load.preparation(), input);
        self.write(load.destination, self.flight.coordinate.rounded(self.model));
        Ok(())
    }

    /// The state in which the thread stops.
    fn stopped(&self, stop: Stop, step: &Step, at: u32) -> Result<State, Fault> {
        match stop {
            Stop::Discard => Ok(State::Discarded),
            Stop::Sample(fetch) => self.request_texel(fetch, at),
            Stop::Derivative(alu, opcode) => {
                let mut operands = self.operands(step.unit, alu);
                if opcode == Opcode::Ddy
                    && self.simulator.layout.state.get(ROWS_REVERSED) == Some(&1)
                {
                    operands.reverse();
                }
                Ok(semantics::derivative(at * 16 + step.unit as u32, opcode, operands))
            }
        }
    }

    fn request_texel(&self, fetch: &Texture, at: u32) -> Result<State, Fault> {
        let sampler = i64::from(fetch.sampler) + self.offset(fetch.sampler_offset, at)?;
        let level = fetch.level.map_or(Some(0.0), |level| self.read(&level).lane(0));
        let explicit = fetch.explicit_level && fetch.level.is_some();
        Ok(semantics::sample(at, sampler as u32, self.flight.coordinate, level, explicit))
    }

    fn load(&mut self, access: &Access, at: u32) -> Result<(), Fault> {
        let first = self.locate(&access.address, at)?;
        let (memory, first) = match access.memory {
            Access::UNIFORMS => (&self.uniforms, first),
            Access::STACK => (&self.stack, first + self.stack.len() as i64),
            _ => return Err(Fault::illegal(at, "the load names an unknown memory")),
        };
        let mut values = [None; 4];
        for (position, value) in (first..).zip(&mut values[..access.address.lanes.into()]) {
            *value = usize::try_from(position).ok().and_then(|position| *memory.get(position)?);
        }
        self.set_pipeline_register(Unit::Load, values.into());
        Ok(())
    }

    fn store(&mut self, access: &Access, at: u32) -> Result<(), Fault> {
        if access.memory != Access::STACK {
            return Err(Fault::illegal(at, "only stores to the stack are simulated"));
        }
        let first = self.locate(&access.address, at)? + self.stack.len() as i64;
        let values = self.read(&access.data).lanes();
        for (position, value) in (first..).zip(&values[..access.address.lanes.into()]) {
            if let Some(cell) = usize::try_from(position).ok().and_then(|it| self.stack.get_mut(it))
            {
                *cell = *value;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn operands(&self, unit: Unit, alu: &Alu) -> [Vector; 2] {
        let forwarded =
            |product: &Vector| product.swizzled(alu.a.selectors, alu.a.absolute, alu.a.negate);
        let a = match (alu.forwarded, unit) {
            (false, _) => self.read(&alu.a),
            (true, Unit::VectorAdd) => forwarded(&self.flight.vector_product),
            (true, _) => forwarded(&Vector::splat(self.flight.scalar_product)),
        };
        [a, self.read(&alu.b)]
    }

    #[inline(always)]
    fn deliver(&mut self, unit: Unit, alu: &Alu, result: Vector) {
        let result = semantics::modify(alu.modifier, result);
        match unit {
            Unit::VectorMultiply => self.flight.vector_product = result,
            Unit::ScalarMultiply => self.flight.scalar_product = result.lane(0),
            // Whether the store and the branch would see the old value or the new is unknown.
            Unit::Combine => {
                let register = &mut self.registers[usize::from(alu.destination.register)];
                register.write(alu.destination.mask, UNWRITTEN);
            }
            _ => {}
        }
        self.flight.result = result;
        self.write(alu.destination, result);
    }
}
