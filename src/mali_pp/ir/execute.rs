//! Runs ppir in any phase, with the simulator's arithmetic.

use base::machine::{
    Environment, Executor, Fault, Group, IndependentThreads, Interface, Invocation, Layout,
    NumberModel, State, Thread, ThreadMachine,
};
use cranelift_entity::{EntityRef, PrimaryMap};
use nir::mask_lanes;
use smallvec::SmallVec;

use super::{
    BlockId, Immediate, Node, NodeId, Op, Operand, Phase, Program, Reg, Row, Source, Target,
    in_pipeline_order,
};
use crate::isa::{Opcode, Unit, VaryingInput};
use crate::sim::semantics;
use crate::sim::trace::datum;
use crate::sim::vector::{Number, UNWRITTEN, Vector};

#[derive(Clone, Copy)]
enum Action {
    Run(NodeId),
    /// The pending register writes take effect.
    EndStage,
    /// The pipeline registers become undefined, and a taken branch takes effect.
    EndWord,
    Stop,
}

pub struct Interpreter<'a> {
    program: &'a Program,
    actions: Vec<Action>,
    starts: PrimaryMap<BlockId, usize>,
}

impl<'a> Interpreter<'a> {
    pub fn new(program: &'a Program) -> Self {
        let (mut actions, mut starts) = (Vec::new(), PrimaryMap::new());
        for block in program.blocks.values() {
            starts.push(actions.len());
            if program.phase == Phase::Selected {
                actions
                    .extend(block.nodes.iter().flat_map(|&id| [Action::Run(id), Action::EndStage]));
                actions.push(Action::EndWord);
            }
            for word in &block.words {
                let mut stage = 0;
                for (unit, id) in in_pipeline_order(word) {
                    if std::mem::replace(&mut stage, unit.stage()) != unit.stage() {
                        actions.push(Action::EndStage);
                    }
                    actions.push(Action::Run(id));
                }
                actions.extend([Action::EndStage, Action::EndWord]);
            }
            actions.extend(block.stops.then_some(Action::Stop));
        }
        Self { program, actions, starts }
    }
}

impl Executor for Interpreter<'_> {
    fn interface(&self) -> &Interface {
        &self.program.interface
    }

    fn start<'a>(&'a self, environment: &'a Environment) -> Box<dyn Invocation + 'a> {
        let layout = Layout { uniforms: self.program.uniforms.clone(), ..Layout::default() };
        Box::new(IndependentThreads::new(Machine {
            interpreter: self,
            program: self.program,
            model: semantics::precision(environment),
            uniforms: semantics::upload(&layout, environment),
            registers: vec![UNWRITTEN; self.program.registers.len()],
            stack: vec![UNWRITTEN; self.program.stack_slots as usize],
            pipeline: [UNWRITTEN; Unit::COUNT],
            writes: SmallVec::new(),
            jump: None,
            position: 0,
            steps: 0,
            max_steps: environment.max_steps(),
        }))
    }
}

#[derive(Clone)]
struct Machine<'a> {
    interpreter: &'a Interpreter<'a>,
    program: &'a Program,
    model: NumberModel,
    uniforms: Vec<Number>,
    registers: Vec<Vector>,
    stack: Vec<Vector>,
    pipeline: [Vector; Unit::COUNT],
    writes: SmallVec<[(Reg, u8, Vector); 2]>,
    jump: Option<BlockId>,
    position: usize,
    steps: u64,
    max_steps: u64,
}

enum Outcome {
    Result(Vector),
    Leave(State),
}

impl ThreadMachine for Machine<'_> {
    fn restart(&mut self) {
        self.registers.fill(UNWRITTEN);
        self.stack.fill(UNWRITTEN);
        self.pipeline.fill(UNWRITTEN);
        self.writes.clear();
        (self.jump, self.position, self.steps) = (None, 0, 0);
    }

    fn resume(&mut self, group: &mut Group, index: usize) -> Result<State, Fault> {
        let thread = &mut group.threads[index];
        let mut answer = semantics::answer(self.model, thread);
        loop {
            match self.interpreter.actions.get(self.position).copied().unwrap_or(Action::Stop) {
                Action::Run(id) => match self.run(thread, id, answer.take())? {
                    Outcome::Result(result) => {
                        let node = &self.program.nodes[id];
                        let result = semantics::modify(node.modifier, result);
                        if let Some(trace) = &mut group.trace
                            && node.target != Target::None
                        {
                            trace.record_value(index, node.origin.id(), datum(result, node.mask));
                        }
                        self.deliver(node, result);
                    }
                    Outcome::Leave(state) => return Ok(state),
                },
                Action::EndStage => {
                    for (register, mask, value) in self.writes.drain(..) {
                        self.registers[register.index()].write(mask, value);
                    }
                }
                Action::EndWord => {
                    self.pipeline.fill(UNWRITTEN);
                    if let Some(block) = self.jump.take() {
                        self.position = self.interpreter.starts[block];
                        continue;
                    }
                }
                Action::Stop => return Ok(self.finish(thread)),
            }
            self.position += 1;
        }
    }
}

impl Machine<'_> {
    fn finish(&self, thread: &mut Thread) -> State {
        for output in &self.program.outputs {
            for lane in mask_lanes(output.mask).map(usize::from) {
                let value = self.registers[output.register.index()].lane(lane);
                thread.outputs[output.location][lane] = value.map(f32::to_bits);
            }
        }
        State::Finished
    }

    fn deliver(&mut self, node: &Node, result: Vector) {
        match node.target {
            Target::None => {}
            Target::Register(register) => {
                self.writes.push((register, node.mask, result.rounded(self.model)));
            }
            Target::Pipeline(Unit::ScalarMultiply) => {
                let scalar = result.lane(node.mask.trailing_zeros() as usize % 4);
                self.pipeline[Unit::ScalarMultiply as usize] = Vector::splat(scalar);
            }
            Target::Pipeline(unit) => self.pipeline[unit as usize] = result,
        }
    }

    fn row(&self, row: &Row) -> Vector {
        Vector::from(row.map(|value| match value {
            Immediate::Uniform(index) | Immediate::FixedUniform(index) => {
                self.uniforms[index as usize]
            }
            _ => value.constant().map(semantics::to_half),
        }))
    }

    fn read(&self, operand: &Operand) -> Vector {
        let vector = match operand.source {
            Source::Register(register) => self.registers[register.index()],
            Source::Pipeline(unit) => self.pipeline[unit as usize],
            Source::Immediate(id) => match &self.program.nodes[id].op {
                Op::Immediate(row) => self.row(row),
                _ => UNWRITTEN,
            },
        };
        vector.swizzled(operand.selectors, operand.absolute, operand.negate)
    }

    fn run(
        &mut self,
        thread: &Thread,
        id: NodeId,
        answer: Option<Vector>,
    ) -> Result<Outcome, Fault> {
        if let Some(answer) = answer {
            return Ok(Outcome::Result(answer));
        }
        self.steps += 1;
        if self.steps > self.max_steps {
            return Err(Fault::Endless);
        }
        let (node, at, site) = (&self.program.nodes[id], id.as_u32(), self.position as u32);
        let read =
            |index| node.operands.get(index).map_or(Vector::splat(Some(0.0)), |it| self.read(it));
        let operands @ [a, b] = [read(0), read(1)];
        let address = |slot: u32, offset: Vector| -> Result<_, Fault> {
            Ok(usize::try_from(i64::from(slot) + semantics::offset(offset.lane(0), at)?).ok())
        };
        Ok(Outcome::Result(match node.op {
            Op::Alu { opcode, .. } if opcode.is_derivative() => {
                let mut operands = operands;
                if opcode == Opcode::Ddy && self.program.reverses_rows() {
                    operands.reverse();
                }
                return Ok(Outcome::Leave(semantics::derivative(site, opcode, operands)));
            }
            Op::Alu { opcode, scale } => {
                let condition = self.pipeline[Unit::ScalarMultiply as usize].lane(0);
                semantics::compute(self.model, (opcode, scale, node.mask), operands, condition)
            }
            Op::Immediate(row) => self.row(&row),
            Op::Varying { input, preparation, index, lanes } => {
                let first = i64::from(index * lanes);
                let vector = match input {
                    VaryingInput::Memory => {
                        semantics::interpolate(thread, &self.program.inputs, first, lanes)
                    }
                    VaryingInput::Register => a,
                    special => semantics::special_input(thread, special),
                };
                semantics::prepare(preparation, vector)
            }
            Op::Texture { sampler, explicit_level, .. } => {
                let coordinate = self.pipeline[Unit::Varying as usize];
                let wait =
                    semantics::sample(site, sampler.into(), coordinate, a.lane(0), explicit_level);
                return Ok(Outcome::Leave(wait));
            }
            Op::FrameColor => semantics::frame_color(self.model, thread),
            Op::LoadUniform { slot } => {
                let row = address(slot, a)?.and_then(|it| self.program.indexed_uniforms.get(it));
                row.map_or(UNWRITTEN, |row| self.row(row))
            }
            Op::LoadStack { slot, .. } => {
                *address(slot, a)?.and_then(|it| self.stack.get(it)).unwrap_or(&UNWRITTEN)
            }
            Op::StoreStack { slot, .. } => {
                if let Some(cell) = address(slot, b)?.and_then(|it| self.stack.get_mut(it)) {
                    *cell = UNWRITTEN;
                    cell.write(node.mask, a);
                }
                UNWRITTEN
            }
            Op::Spill { slot } => {
                let lane = |lane: usize| {
                    if node.mask >> lane & 1 != 0 { read(lane).lane(lane) } else { None }
                };
                self.stack[slot as usize] = [0, 1, 2, 3].map(lane).into();
                UNWRITTEN
            }
            Op::Branch { condition, target } => {
                self.jump =
                    semantics::is_taken(condition, [a.lane(0), b.lane(0)], at)?.then_some(target);
                UNWRITTEN
            }
            Op::DiscardIf(condition)
                if !semantics::is_taken(condition, [a.lane(0), b.lane(0)], at)? =>
            {
                UNWRITTEN
            }
            Op::DiscardIf(_) | Op::Discard => return Ok(Outcome::Leave(State::Discarded)),
        }))
    }
}
