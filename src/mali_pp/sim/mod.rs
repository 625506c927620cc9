//! Runs machine words, knowing only them and their layout.

pub mod semantics;
pub mod trace;

use base::machine::{
    Environment, Executor, Fault, Group, IndependentThreads, Interface, Invocation, Layout,
    NumberModel, ROWS_REVERSED, State, StepRow, Thread, ThreadMachine,
};
use half::f16;
use smallvec::SmallVec;

use self::semantics::{Number, UNWRITTEN, Vector};
use crate::isa::{
    self, Access, Address, Alu, Decoded, Lanes, Opcode, Operand, Operation, Texture, Unit, Varying,
    VaryingInput,
};

/// The key in [`Layout::state`] of the stack's size, in slots of four values.
pub const STACK_SIZE: &str = "stack_size";

/// The simulator. An output binding's slot is the general register that holds it when the thread
/// stops.
pub struct Simulator<'a> {
    /// The instructions, or the offset of the first that cannot be decoded.
    program: Result<Vec<Decoded>, u32>,
    layout: &'a Layout,
    interface: &'a Interface,
}

impl<'a> Simulator<'a> {
    pub fn new(dwords: &[u32], layout: &'a Layout, interface: &'a Interface) -> Self {
        let (program, undecodable) = isa::decode_prefix(dwords);
        Self { program: undecodable.map_or(Ok(program), Err), layout, interface }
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
    flight: InFlight,
}

/// The state that lasts only while one instruction goes down the pipeline.
#[derive(Clone, Default)]
struct InFlight {
    /// How many units have had their turn, so that a waiting thread goes on where it stopped.
    units_done: usize,
    stage: u8,
    /// The register writes that take effect when the current stage ends.
    writes: SmallVec<[(Lanes, Vector); 2]>,
    coordinate: Vector,
    vector_product: Vector,
    scalar_product: Number,
    /// The result of the arithmetic unit that ran last.
    result: Vector,
    branch_distance: Option<i32>,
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
            if self.flight.units_done == 0
                && let Some(trace) = group.trace.as_mut()
            {
                trace.begin_step(index, StepRow::Word(self.position as u32), current.offset);
            }
            for unit in Unit::in_pipeline_order().skip(self.flight.units_done) {
                if let Some(operation) = current.instruction.get(unit) {
                    self.enter_stage(unit.stage());
                    if let Some(trace) = group.trace.as_mut() {
                        self.trace_choices(trace, index, (current, unit));
                    }
                    let trace = group.trace.as_mut().filter(|trace| trace.records_thread(index));
                    let reads = trace.is_some().then(|| self.reads(&current.instruction, unit));
                    let wait = self.operate(thread, unit, operation, current.offset, answer.take());
                    if let (Some(trace), Some(reads), Ok(None | Some(State::Discarded))) =
                        (trace, reads, &wait)
                    {
                        trace.record_operation(self.unit_operation(
                            &current.instruction,
                            unit,
                            reads,
                        ));
                    }
                    if let Some(state) = wait? {
                        return Ok(state);
                    }
                }
                self.flight.units_done += 1;
            }
            self.enter_stage(u8::MAX);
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
        self.position = match std::mem::take(&mut self.flight).branch_distance {
            Some(distance) => current.find_target(program, distance).ok_or_else(|| {
                Fault::illegal(current.offset, "the branch lands on no instruction")
            })?,
            None => self.position + 1,
        };
        self.registers[isa::REGISTERS.into()..].fill(UNWRITTEN);
        self.steps += 1;
        if self.steps > self.max_steps { Err(Fault::Endless) } else { Ok(()) }
    }

    fn write_outputs(&self, thread: &mut Thread) {
        for output in &self.simulator.layout.outputs {
            let register = self.registers.get(output.slot as usize).unwrap_or(&UNWRITTEN);
            thread.outputs[output.location][usize::from(output.component & 3)] =
                register[usize::from(output.lane & 3)].map(f32::to_bits);
        }
    }

    fn enter_stage(&mut self, stage: u8) {
        if std::mem::replace(&mut self.flight.stage, stage) == stage {
            return;
        }
        let mut earlier = Lanes::default();
        for (lanes, value) in self.flight.writes.drain(..) {
            let register = &mut self.registers[usize::from(lanes.register)];
            semantics::write_masked(register, lanes.mask, &value);
            if lanes.overlaps(earlier) {
                semantics::write_masked(register, lanes.mask & earlier.mask, &UNWRITTEN);
            }
            earlier = lanes;
        }
    }

    fn write(&mut self, lanes: Lanes, value: Vector) {
        if lanes.register < isa::REGISTERS {
            self.flight.writes.push((lanes, value));
        }
    }

    fn set_pipeline_register(&mut self, unit: Unit, value: Vector) {
        if let Some(register) = unit.pipeline_register() {
            self.registers[usize::from(register)] = value;
        }
    }

    fn read(&self, operand: &Operand) -> Vector {
        let register = &self.registers[usize::from(operand.register)];
        semantics::swizzled(register, operand.selectors, operand.absolute, operand.negate)
    }

    fn offset(&self, operand: Option<Operand>, at: u32) -> Result<i64, Fault> {
        operand.map_or(Ok(0), |operand| semantics::offset(self.read(&operand)[0], at))
    }

    /// The position of the first value that an access covers.
    fn locate(&self, address: &Address, at: u32) -> Result<i64, Fault> {
        Ok((i64::from(address.index) + self.offset(address.offset, at)?) * i64::from(address.lanes))
    }

    /// Runs one unit. Returns the thread's new state if it must wait or has ended.
    fn operate(
        &mut self,
        thread: &Thread,
        unit: Unit,
        operation: &Operation,
        at: u32,
        answer: Option<Vector>,
    ) -> Result<Option<State>, Fault> {
        match operation {
            Operation::Constant(values) => {
                let number = |bits| Some(semantics::to_half(f16::from_bits(bits).to_f32()));
                self.set_pipeline_register(unit, values.map(number));
            }
            Operation::Varying(load) => self.load_varying(thread, load, at)?,
            Operation::Texture(fetch) => match answer {
                Some(texel) => self.set_pipeline_register(unit, texel),
                None => return self.request_texel(fetch, at).map(Some),
            },
            Operation::Load(access) => self.load(access, at)?,
            Operation::Alu(alu) => return self.calculate(unit, alu, at, answer),
            Operation::Store(access) if access.memory == Access::FRAMEBUFFER_COLOR => {
                self.write(access.whole_register(), semantics::frame_color(self.model, thread));
            }
            Operation::Store(access) => self.store(access, at)?,
            Operation::Branch(branch) if branch.discard => return Ok(Some(State::Discarded)),
            Operation::Branch(branch) => {
                let operands = [branch.a, branch.b].map(|operand| self.read(&operand)[0]);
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
        self.write(load.destination, semantics::round_vector(self.model, self.flight.coordinate));
        Ok(())
    }

    fn request_texel(&self, fetch: &Texture, at: u32) -> Result<State, Fault> {
        let sampler = i64::from(fetch.sampler) + self.offset(fetch.sampler_offset, at)?;
        let level = fetch.level.map_or(Some(0.0), |level| self.read(&level)[0]);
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
        let mut values = UNWRITTEN;
        for (position, value) in (first..).zip(&mut values[..access.address.lanes.into()]) {
            *value = usize::try_from(position).ok().and_then(|position| *memory.get(position)?);
        }
        self.set_pipeline_register(Unit::Load, values);
        Ok(())
    }

    fn store(&mut self, access: &Access, at: u32) -> Result<(), Fault> {
        if access.memory != Access::STACK {
            return Err(Fault::illegal(at, "only stores to the stack are simulated"));
        }
        let first = self.locate(&access.address, at)? + self.stack.len() as i64;
        let values = self.read(&access.data);
        for (position, value) in (first..).zip(&values[..access.address.lanes.into()]) {
            if let Some(cell) = usize::try_from(position).ok().and_then(|it| self.stack.get_mut(it))
            {
                *cell = *value;
            }
        }
        Ok(())
    }

    fn operands(&self, unit: Unit, alu: &Alu) -> [Vector; 2] {
        let forwarded = |product: &Vector| {
            semantics::swizzled(product, alu.a.selectors, alu.a.absolute, alu.a.negate)
        };
        let a = match (alu.forwarded, unit) {
            (false, _) => self.read(&alu.a),
            (true, Unit::VectorAdd) => forwarded(&self.flight.vector_product),
            (true, _) => forwarded(&[self.flight.scalar_product; 4]),
        };
        [a, self.read(&alu.b)]
    }

    fn calculate(
        &mut self,
        unit: Unit,
        alu: &Alu,
        at: u32,
        answer: Option<Vector>,
    ) -> Result<Option<State>, Fault> {
        let opcode = alu.opcode(unit).ok_or_else(|| Fault::illegal(at, "the opcode is unknown"))?;
        let mut operands = self.operands(unit, alu);
        let result = match answer {
            Some(difference) => difference,
            None if opcode.is_derivative() => {
                if opcode == Opcode::Ddy
                    && self.simulator.layout.state.get(ROWS_REVERSED) == Some(&1)
                {
                    operands.reverse();
                }
                return Ok(Some(semantics::derivative(at * 16 + unit as u32, opcode, operands)));
            }
            None => semantics::compute(
                self.model,
                (opcode, alu.scale(unit)),
                &operands,
                self.flight.scalar_product,
            ),
        };
        let result = semantics::modify(alu.modifier, result);
        match unit {
            Unit::VectorMultiply => self.flight.vector_product = result,
            Unit::ScalarMultiply => self.flight.scalar_product = result[0],
            // Whether the store and the branch would see the old value or the new is unknown.
            Unit::Combine => {
                let register = &mut self.registers[usize::from(alu.destination.register)];
                semantics::write_masked(register, alu.destination.mask, &UNWRITTEN);
            }
            _ => {}
        }
        self.flight.result = result;
        self.write(alu.destination, result);
        Ok(None)
    }
}
