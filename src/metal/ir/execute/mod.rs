//! Runs the IR after any pass.
//!
//! Functions do not recurse, so every value and variable has slots of its own in one array.

mod data;
mod flatten;
mod texture;

use std::ops::Range;

use base::machine::{
    Datum, Direction, Environment, Executor, Fault, Group, IndependentThreads, Interface,
    Invocation, NumberModel, POISON, State, Thread, ThreadMachine, Trace, Vec4,
};
use cranelift_entity::SecondaryMap;

use self::flatten::{Edge, FlatCode, FlatInst, Target};
use super::io::{InterfaceVariable, Place};
use super::{Inst, Module, Op, Type, Value, ValueKind};

pub struct Interpreter<'a> {
    module: &'a Module,
    model: NumberModel,
    code: FlatCode<'a>,
    /// The first slot of each value, and how many it has. Variables come after all values.
    slot_ranges: SecondaryMap<Value, (u32, u32)>,
    /// The contents of every slot before the first instruction. Literals and resources already have
    /// their values.
    initial: Vec<Vec4>,
    inputs: Vec<(usize, Place)>,
    outputs: Vec<OutputLane>,
}

/// Where one scalar of the entry point's result goes.
struct OutputLane {
    slot: usize,
    lane: usize,
    port: usize,
}

impl<'a> Interpreter<'a> {
    pub fn new(module: &'a Module, model: NumberModel) -> Self {
        let mut interpreter = Self {
            module,
            model,
            code: FlatCode::new(module),
            slot_ranges: SecondaryMap::new(),
            initial: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
        };
        module.values.keys().for_each(|value| interpreter.allocate(value));
        for parameter in &module.entry().parameters {
            let destination = interpreter.slots(parameter.value).start;
            for input in module.inputs_of(parameter) {
                let slot = destination + first_slot(module, module.ty(parameter.value), &input);
                match input.attributes.place(&module.interface, Direction::Input) {
                    Some(place) => interpreter.inputs.push((slot, place)),
                    None => interpreter.initial[slot] = data::resource(input.attributes.binding),
                }
            }
        }
        module.outputs().iter().for_each(|output| interpreter.connect(output));
        interpreter
    }

    fn allocate(&mut self, value: Value) {
        let (types, data) = (&self.module.types, &self.module[value]);
        let (start, count) = (self.initial.len(), types.slots(data.ty));
        self.slot_ranges[value] = (start as u32, count);
        let end = start + count as usize;
        match &data.kind {
            ValueKind::Lanes(lanes) => self.initial.push(lanes.map(Some)),
            ValueKind::Composite(parts) => {
                for &part in parts.iter().cycle().take(types.parts(data.ty) as usize) {
                    self.initial.extend_from_within(self.slots(part));
                }
            }
            _ => self.initial.resize(end, POISON),
        }
    }

    fn slots(&self, value: Value) -> Range<usize> {
        let (start, count) = self.slot_ranges[value];
        start as usize..(start + count) as usize
    }

    fn connect(&mut self, output: &InterfaceVariable) {
        let interface = &self.module.interface;
        let Some(Place::Slot(first)) = output.attributes.place(interface, Direction::Output) else {
            return;
        };
        let start = first_slot(self.module, self.module.entry().result, output);
        for (index, port) in interface.outputs.iter().enumerate() {
            let Some(slots_after) = port.location.0.checked_sub(first.0) else { continue };
            let scalar = 4 * usize::from(slots_after) + usize::from(port.component);
            let (slot, lane) = match output.ty {
                Type::Array { length, .. } if scalar < length as usize => (start + scalar, 0),
                ty if scalar < usize::from(ty.width()) => (start, scalar),
                _ => continue,
            };
            self.outputs.push(OutputLane { slot, lane, port: index });
        }
    }
}

fn first_slot(module: &Module, holder: Type, io_variable: &InterfaceVariable) -> usize {
    io_variable.member.map_or(0, |member| module.types.slot_of(holder, member) as usize)
}

impl Executor for Interpreter<'_> {
    fn interface(&self) -> &Interface {
        &self.module.interface
    }

    fn start<'a>(&'a self, environment: &'a Environment) -> Box<dyn Invocation + 'a> {
        let mut slots = self.initial.clone();
        for step in &self.code.list {
            let FlatInst::Run(Inst { op: Op::Var(binding), results, .. }) = step else { continue };
            let pointee = self.module.types.pointee(self.module.ty(results[0]));
            let pointer = match (binding, pointee) {
                (None, Some((_, ty))) => {
                    let start = slots.len();
                    slots.resize(start + self.module.types.slots(ty) as usize, POISON);
                    data::pointer(0, start as u32)
                }
                _ => data::resource(*binding),
            };
            slots[self.slots(results[0]).start] = pointer;
        }
        Box::new(IndependentThreads::new(Machine {
            program: self,
            environment,
            slots,
            in_transit: Vec::new(),
            next: 0,
            callers: Vec::new(),
            awaited: None,
            steps: 0,
        }))
    }
}

#[derive(Clone)]
struct Machine<'a> {
    program: &'a Interpreter<'a>,
    environment: &'a Environment,
    slots: Vec<Vec4>,
    /// The values on an edge, which are all read before any is written.
    in_transit: Vec<Vec4>,
    next: usize,
    /// For each call in progress, the step after it and its result.
    callers: Vec<(usize, Value)>,
    /// The sample or derivative whose result the thread is waiting for.
    awaited: Option<&'a Inst>,
    steps: u64,
}

impl ThreadMachine for Machine<'_> {
    fn restart(&mut self) {
        (self.next, self.steps, self.awaited) = (0, 0, None);
        self.callers.clear();
    }

    fn resume(&mut self, group: &mut Group, index: usize) -> Result<State, Fault> {
        let (program, thread) = (self.program, &mut group.threads[index]);
        if self.steps == 0 {
            for &(slot, place) in &program.inputs {
                self.slots[slot] = match place {
                    Place::Slot(location) => thread.inputs[location],
                    Place::System(value) => thread.system_values[value as usize],
                };
            }
        }
        if let (Some(inst), State::Answered(answer)) = (self.awaited.take(), thread.state) {
            self.set(inst.results[0], self.texture_result(inst, answer));
            if let Some(trace) = &mut group.trace {
                self.trace(trace, index, inst);
            }
        }
        loop {
            self.steps += 1;
            if self.steps > self.environment.max_steps() {
                return Err(Fault::Endless);
            }
            self.next += 1;
            match program.code.list[self.next - 1] {
                FlatInst::Jump(edge) => self.take_edge(edge),
                FlatInst::Branch(condition, edges) => {
                    self.take_edge(edges[usize::from(self.selector(condition)? == 0)]);
                }
                FlatInst::Run(inst) => {
                    if let Some(state) = self.run(inst, thread)? {
                        self.awaited = Some(inst);
                        return Ok(state);
                    }
                    if let Some(trace) = &mut group.trace {
                        self.trace(trace, index, inst);
                    }
                }
            }
        }
    }
}

impl Machine<'_> {
    fn get(&self, value: Value) -> Vec4 {
        self.slots[self.program.slot_ranges[value].0 as usize]
    }

    fn set(&mut self, value: Value, lanes: Vec4) {
        self.slots[self.program.slot_ranges[value].0 as usize] = lanes;
    }

    /// Records an instruction's result. A call is skipped, because it has no result until it
    /// returns.
    fn trace(&self, trace: &mut Trace, thread: usize, inst: &Inst) {
        trace.most_steps = trace.most_steps.max(self.steps);
        if let [result] = inst.results[..]
            && let Type::Vector(scalar, width) = self.program.module.ty(result)
            && !matches!(inst.op, Op::Call(_) | Op::Switch(_))
        {
            trace.record_value(
                thread,
                inst.origin.id(),
                Datum::vector(self.get(result), width, scalar),
            );
        }
    }

    fn selector(&self, value: Value) -> Result<u32, Fault> {
        self.get(value)[0].ok_or(Fault::PoisonBranch { at: value.as_u32() })
    }

    fn copy(&mut self, from: Value, to: usize) {
        self.slots.copy_within(self.program.slots(from), to);
    }

    fn take_edge(&mut self, edge: Edge) {
        let program = self.program;
        self.in_transit.clear();
        for &value in edge.from {
            self.in_transit.extend_from_slice(&self.slots[program.slots(value)]);
        }
        let mut rest = self.in_transit.as_slice();
        for (&from, &to) in edge.from.iter().zip(edge.to) {
            let (carried, after) = rest.split_at(program.slots(from).len());
            self.slots[program.slots(to).start..][..carried.len()].copy_from_slice(carried);
            rest = after;
        }
        self.next = program.code.position(edge.target);
    }

    /// Runs one instruction. Returns the thread's new state if it must wait or has ended.
    fn run(&mut self, inst: &Inst, thread: &mut Thread) -> Result<Option<State>, Fault> {
        let program = self.program;
        let site = self.site();
        match inst.op {
            Op::Texture(call) => {
                let request = self.sample_request(call, inst);
                return Ok(request.map(|request| State::Sample { site, request }));
            }
            Op::Compute(operation) if let Some(axis) = operation.derivative_axis() => {
                let high = self.get(inst.operands[0]);
                let low = high.map(|lane| Some((-f32::from_bits(lane?)).to_bits()));
                return Ok(Some(State::Derivative { site, axis, high, low }));
            }
            Op::Discard => return Ok(Some(State::Discarded)),
            Op::Unreachable => {
                return Err(Fault::Illegal { at: site, what: "reached `unreachable`".to_owned() });
            }
            Op::Switch(ref cases) => {
                let case = |wanted| cases.iter().find(|case| case.selectors.contains(&wanted));
                if let Some(case) = case(Some(self.selector(inst.operands[0])?)).or(case(None)) {
                    self.next = program.code.position(Target::Start(case.block));
                }
            }
            Op::Call(function) => {
                let function = &program.module.functions[function];
                for (&argument, parameter) in inst.operands.iter().zip(&function.parameters) {
                    self.copy(argument, program.slots(parameter.value).start);
                }
                self.callers.push((self.next, inst.results[0]));
                self.next = program.code.position(Target::Start(function.body));
            }
            Op::Return => return Ok(self.leave_function(inst.operands.first().copied(), thread)),
            _ => self.move_or_compute(inst)?,
        }
        Ok(None)
    }

    /// Callees follow their callers in the list, so threads that are inside a call count as earlier
    /// by their depth, and the others wait for them.
    fn site(&self) -> u32 {
        let outer_levels = self.program.module.order.len() - self.callers.len();
        (outer_levels * self.program.code.list.len() + self.next) as u32
    }

    fn leave_function(&mut self, returned: Option<Value>, thread: &mut Thread) -> Option<State> {
        let program = self.program;
        if let Some((next, result)) = self.callers.pop() {
            returned.into_iter().for_each(|value| self.copy(value, program.slots(result).start));
            self.next = next;
            return None;
        }
        let start = returned.map_or(0, |value| program.slots(value).start);
        for output in &program.outputs {
            let port = &program.module.interface.outputs[output.port];
            thread.outputs[port.location][usize::from(port.component)] =
                self.slots[start + output.slot][output.lane];
        }
        Some(State::Finished)
    }
}
