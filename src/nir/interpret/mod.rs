//! Runs NIR as it stands after any pass.

mod arithmetic;
mod legal;
mod memory;
mod texture;
mod trace;

use base::machine::{
    Environment, Executor, Fault, Group, IndependentThreads, Interface, Invocation, Lane,
    NumberModel, POISON, Scalar, State, ThreadMachine, Vec4, float_lane,
};
use base::source::limits;
use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use self::arithmetic::Arithmetic;
use super::structure::Structure;
use super::{AluOp, Inst, Op, Shader, Src, TexOp, Value, Var};

pub struct Interpreter<'a> {
    shader: &'a Shader,
    model: NumberModel,
    /// The body of each function in order, and then that of the entry point.
    bodies: Vec<(&'a [Value], Structure)>,
    /// For each instruction of the entry point, its decoded form if it is fp32 arithmetic.
    arithmetic: Vec<Option<Arithmetic>>,
    /// The result of [`inlined_positions`], indexed by body and then by position.
    inlined_positions: Vec<Vec<u32>>,
    /// Where temporaries and registers start in a thread's memory.
    variable_address: SecondaryMap<Var, u32>,
    register_address: SecondaryMap<Value, u32>,
    memory_slots: usize,
}

impl<'a> Interpreter<'a> {
    pub fn new(shader: &'a Shader, model: NumberModel) -> Self {
        let functions = shader.functions.values().map(|function| &function.body);
        let bodies: Vec<_> = functions
            .chain([&shader.body])
            .map(|body| (body.as_slice(), Structure::new(shader, body)))
            .collect();
        let mut variable_address = SecondaryMap::with_default(u32::MAX);
        let mut register_address = SecondaryMap::new();
        let mut next = 0u32;
        for &value in bodies.iter().flat_map(|(body, _)| *body) {
            match shader[value].op {
                Op::DerefVar(var) if variable_address[var] == u32::MAX => {
                    variable_address[var] = next;
                    if shader.variables[var].mode == super::Mode::Temporary {
                        next = next.saturating_add(shader.types.slots(shader.variables[var].ty));
                    }
                }
                Op::DeclReg { elements, .. } => {
                    register_address[value] = next;
                    next = next.saturating_add(elements.max(1));
                }
                _ => {}
            }
        }
        Self {
            shader,
            model,
            arithmetic: shader.body.iter().map(|&it| Arithmetic::of(shader, it, model)).collect(),
            inlined_positions: inlined_positions(shader, &bodies),
            bodies,
            variable_address,
            register_address,
            memory_slots: next as usize,
        }
    }

    fn is_too_large(&self) -> bool {
        self.memory_slots > limits::LOCAL_VECTORS
    }
}

/// Computes the position that each instruction, and each body's end, would have if all calls were
/// inlined. These positions are the sites of requests, so threads of a quad that are in different
/// calls of one function do not count as neighbours.
fn inlined_positions(shader: &Shader, bodies: &[(&[Value], Structure)]) -> Vec<Vec<u32>> {
    let mut positions = vec![vec![0u32]; bodies.len()];
    let mut open = vec![bodies.len() - 1];
    while let Some(&body) = open.last() {
        let position = positions[body].len() - 1;
        let Some(&value) = bodies[body].0.get(position) else {
            open.pop();
            continue;
        };
        let size = match shader[value].op {
            Op::Call(function) => {
                match positions[function.index()].get(bodies[function.index()].0.len()) {
                    Some(&size) => size,
                    None => {
                        open.push(function.index());
                        continue;
                    }
                }
            }
            _ => 1,
        };
        let next = positions[body][position].saturating_add(size);
        positions[body].push(next);
    }
    positions
}

impl Executor for Interpreter<'_> {
    fn interface(&self) -> &Interface {
        &self.shader.interface
    }

    fn start<'a>(&'a self, environment: &'a Environment) -> Box<dyn Invocation + 'a> {
        let mut machine = Machine {
            program: self,
            environment,
            values: vec![POISON; self.shader.insts.len()],
            memory: vec![POISON; if self.is_too_large() { 0 } else { self.memory_slots }],
            frame: Frame::default(),
            callers: Vec::new(),
            awaited: None,
            steps: 0,
        };
        self.bodies.iter().flat_map(|(body, _)| *body).for_each(|&it| machine.define_if_fixed(it));
        Box::new(IndependentThreads::new(machine))
    }
}

#[derive(Clone, Default)]
struct Frame {
    /// The site of the call that made this frame. The frame's own sites count on from it.
    first_site: u32,
    body: usize,
    next: usize,
    arguments: Vec<Vec4>,
    /// A hash of the iteration numbers of all open loops, with those of the callers.
    iteration: u32,
    /// That hash as it was outside each open loop of this frame.
    outer_iterations: SmallVec<[u32; 4]>,
}

impl Frame {
    fn count_iteration(&mut self, jump: Op) {
        self.iteration = match jump {
            Op::Loop => {
                self.outer_iterations.push(self.iteration);
                self.iteration.wrapping_mul(0x9e37_79b1)
            }
            Op::EndLoop | Op::Continue => self.iteration.wrapping_add(1),
            Op::Break => self.outer_iterations.pop().expect("a `break` is inside a loop"),
            _ => self.iteration,
        };
    }
}

#[derive(Clone)]
struct Machine<'a> {
    program: &'a Interpreter<'a>,
    environment: &'a Environment,
    values: Vec<Vec4>,
    memory: Vec<Vec4>,
    frame: Frame,
    callers: Vec<Frame>,
    /// The instruction whose result the caller will supply.
    awaited: Option<Value>,
    steps: u64,
}

impl ThreadMachine for Machine<'_> {
    fn restart(&mut self) {
        self.memory.fill(POISON);
        self.frame = Frame { body: self.program.bodies.len() - 1, ..Frame::default() };
        self.callers.clear();
        self.awaited = None;
        self.steps = 0;
    }

    fn resume(&mut self, group: &mut Group, thread: usize) -> Result<State, Fault> {
        let state = self.run(group, thread);
        group.threads[thread].iteration = self.frame.iteration;
        if let Some(trace) = &mut group.trace {
            trace.most_steps = trace.most_steps.max(self.steps);
        }
        state
    }
}

impl Machine<'_> {
    /// Constants and the addresses of variables are the same in every run, so they are set only once.
    fn define_if_fixed(&mut self, value: Value) {
        let inst = &self.program.shader[value];
        match inst.op {
            Op::Const(bits) if self.environment.is_widened && inst.scalar == Scalar::Float => {
                let round = |it| float_lane(NumberModel::F16.round(f32::from_bits(it)));
                self.define(value, bits.map(round));
            }
            Op::Const(bits) => self.define(value, bits.map(Some)),
            Op::DerefVar(_) => self.define_pointer(value, inst),
            _ => {}
        }
    }

    fn define_pointer(&mut self, value: Value, inst: &Inst) {
        self.values[value.index()] = self.deref(inst).map_or(POISON, |it| it.to_lanes());
    }

    fn run(&mut self, group: &mut Group, thread: usize) -> Result<State, Fault> {
        if self.program.is_too_large() {
            return Err(Fault::TooLarge);
        }
        if let (Some(value), State::Answered(answer)) =
            (self.awaited.take(), group.threads[thread].state)
        {
            self.define(value, answer);
            if let Some(trace) = &mut group.trace {
                self.trace_value(trace, thread, value);
            }
        }
        let (program, max_steps) = (self.program, self.environment.max_steps());
        let is_recorded = group.trace.as_ref().is_some_and(|it| it.records_thread(thread));
        let is_plain = group.trace.is_none() && self.environment.narrowed.is_empty();
        loop {
            if is_plain && self.callers.is_empty() {
                while let Some(Some(arithmetic)) = program.arithmetic.get(self.frame.next) {
                    arithmetic.run(&mut self.values);
                    (self.frame.next, self.steps) = (self.frame.next + 1, self.steps + 1);
                }
            }
            self.steps += 1;
            if self.steps > max_steps {
                return Err(Fault::Endless);
            }
            let position = self.frame.next;
            let Some(&value) = program.bodies[self.frame.body].0.get(position) else {
                match self.callers.pop() {
                    Some(caller) => self.frame = caller,
                    None => return Ok(State::Finished),
                }
                continue;
            };
            self.frame.next += 1;
            let op = &program.shader[value].op;
            if !is_recorded && matches!(op, Op::Const(_) | Op::DerefVar(_)) {
                continue;
            }
            let state = self.execute(value, position, group, thread)?;
            if let Some(trace) = &mut group.trace
                && (is_recorded || !matches!(op, Op::LoadDeref | Op::StoreDeref { .. }))
            {
                self.trace(trace, thread, value);
            }
            if let Some(state) = state {
                self.awaited = Some(value);
                return Ok(state);
            }
        }
    }

    /// Runs one instruction. If the thread must stop there, returns the state in which it stops.
    fn execute(
        &mut self,
        value: Value,
        position: usize,
        group: &mut Group,
        thread: usize,
    ) -> Result<Option<State>, Fault> {
        let program = self.program;
        let inst = &program.shader[value];
        let Frame { first_site, body, .. } = self.frame;
        let site = || first_site.saturating_add(program.inlined_positions[body][position]);
        let (body, structure) = &program.bodies[self.frame.body];
        let is_perturbed = matches!(program.model, NumberModel::Perturbed { .. });
        if is_perturbed && self.has_poison_address(inst) {
            return Err(Fault::PoisonAddress { at: value.as_u32() });
        }
        match inst.op {
            Op::Alu(op) => self.values[value.index()] = self.alu(op, value),
            Op::Undef => self.values[value.index()] = POISON,
            Op::Const(_) | Op::DerefVar(_) | Op::Phi | Op::DeclReg { .. } => {}
            Op::If => {
                if !self.condition(value)? {
                    self.frame.next = structure.partner(position) + 1;
                }
            }
            Op::Else | Op::EndIf | Op::Loop | Op::EndLoop | Op::Break | Op::Continue => {
                self.frame.count_iteration(inst.op);
                let first_phi = structure.edge_target(inst.op, position).unwrap_or(position) + 1;
                let incoming: SmallVec<[Vec4; 8]> =
                    inst.srcs.iter().map(|&it| self.read(it)).collect();
                self.frame.next = first_phi + incoming.len();
                for (phi, lanes) in body[first_phi..].iter().zip(incoming) {
                    self.values[phi.index()] = lanes;
                }
            }
            Op::Return => self.frame.next = body.len(),
            Op::Call(function) => {
                // A deref fills all four lanes, whatever its width.
                let arguments =
                    inst.srcs.iter().map(|src| self.values[src.value.index()]).collect();
                let (first_site, body, iteration) =
                    (site(), function.index(), self.frame.iteration);
                let callee = Frame { first_site, body, arguments, iteration, ..Frame::default() };
                self.callers.push(std::mem::replace(&mut self.frame, callee));
            }
            Op::LoadParam { index, .. } => {
                self.values[value.index()] = self.frame.arguments[index as usize];
            }
            Op::Tex(tex) => {
                let mut request = self.sample_request(tex, inst);
                if is_perturbed && tex.op != TexOp::Fetch && !tex.op.is_query() {
                    request.coordinate = legal::usable_coordinate(request.coordinate);
                }
                return Ok(Some(State::Sample { site: site(), request }));
            }
            Op::Derivative(axis) => {
                let high = self.read(inst.srcs[0]);
                let low = AluOp::Fneg.evaluate(&[high], inst.width, program.model);
                return Ok(Some(State::Derivative { site: site(), axis, high, low }));
            }
            Op::Terminate => return Ok(Some(State::Discarded)),
            Op::TerminateIf => return Ok(self.condition(value)?.then_some(State::Discarded)),
            Op::EmitVertex => return Ok(Some(State::EmitVertex)),
            Op::EndPrimitive => return Ok(Some(State::EndPrimitive)),
            Op::Barrier => return Ok(Some(State::Barrier)),
            Op::StoreDeref { .. }
            | Op::StoreOutput { .. }
            | Op::StorePerVertexOutput { .. }
            | Op::StoreReg { .. } => self.store(value, group, thread)?,
            Op::StoreShared { .. } | Op::StoreTessFactor => self.store_shared(value, group)?,
            Op::DerefArray(_) | Op::DerefStruct { .. } => self.define_pointer(value, inst),
            _ => self.define(value, self.load(inst, group, thread).unwrap_or(POISON)),
        }
        Ok(None)
    }

    fn alu(&self, op: AluOp, value: Value) -> Vec4 {
        let (inst, mut sources) = (&self.program.shader[value], [POISON; 4]);
        sources.iter_mut().zip(&inst.srcs).for_each(|(lanes, &src)| *lanes = self.read(src));
        // An operation that only passes a value on leaves its rounding to the one that uses it.
        if self.environment.narrowed.get(inst.origin.id() as usize) == Some(&true)
            && !(op.is_copy() || matches!(op, AluOp::Bcsel | AluOp::Fneg | AluOp::Fabs))
        {
            for (lanes, &src) in sources.iter_mut().zip(&inst.srcs) {
                if self.program.shader.scalar(src) == Scalar::Float {
                    *lanes = lanes
                        .map(|lane| Some(NumberModel::F16.round(f32::from_bits(lane?)).to_bits()));
                }
            }
            let result = |model| op.evaluate(&sources[..inst.srcs.len()], inst.width, model);
            if matches!(op, AluOp::Fsin | AluOp::Fcos | AluOp::Frcp | AluOp::Frsq | AluOp::Fexp2) {
                let round = |bits| NumberModel::F16.round_towards_zero(f32::from_bits(bits).into());
                return result(NumberModel::F32).map(|lane| Some(round(lane?).to_bits()));
            }
            return result(NumberModel::F16);
        }
        let sources = &mut sources[..inst.srcs.len()];
        match self.program.model {
            model @ NumberModel::Perturbed { .. } => {
                self.make_ties(value, sources);
                let lanes = op.evaluate_legally(sources, inst.width, model, self.environment);
                self.environment.held_exactly(inst.scalar, lanes)
            }
            model => op.evaluate(sources, inst.width, model),
        }
    }

    /// Sets a value that comes from outside the ALU, rounded as the number model would hold it.
    fn define(&mut self, value: Value, mut lanes: Vec4) {
        let model = self.program.model;
        if model != NumberModel::F32 && self.program.shader[value].scalar == Scalar::Float {
            lanes = lanes.map(|lane| Some(model.round(f32::from_bits(lane?)).to_bits()));
        }
        if let NumberModel::Perturbed { .. } = model {
            lanes = self.environment.held_exactly(self.program.shader[value].scalar, lanes);
        }
        self.values[value.index()] = lanes;
    }

    fn read(&self, src: Src) -> Vec4 {
        let whole = &self.values[src.value.index()];
        let lane = |index| {
            if index < src.width() { whole[usize::from(src.swizzle.lane(index))] } else { None }
        };
        [lane(0), lane(1), lane(2), lane(3)]
    }

    fn read_scalar(&self, src: Src) -> Lane {
        self.values[src.value.index()][usize::from(src.swizzle.lane(0))]
    }

    /// Reads an index or offset. On a chip that has only floats, it is a float without a fraction.
    fn read_index(&self, src: Src) -> Option<i32> {
        let shader = self.program.shader;
        // A constant index becomes part of an address, so the widened model must not round it.
        let exact = if self.environment.is_widened { shader.constant(src) } else { None };
        Some(shader.scalar(src).to_index(exact.or(self.read_scalar(src))?))
    }

    fn condition(&self, value: Value) -> Result<bool, Fault> {
        let src = self.program.shader[value].srcs[0];
        let bits = self.read_scalar(src).ok_or(Fault::PoisonBranch { at: value.as_u32() })?;
        Ok(self.program.shader.scalar(src).to_float(bits) != 0.0)
    }
}
