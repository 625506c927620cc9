//! Runs gpir, with the simulator's arithmetic.

use base::machine::{
    Datum, Environment, Executor, Fault, Group, IndependentThreads, Interface, Invocation, Lane,
    Layout, POISON, State, ThreadMachine, Trace, Vec4, float_lane,
};
use cranelift_entity::EntityRef;

use super::{NodeId, Op, Program};
use crate::isa::{MEMORY_SLOTS, Opcode, REGISTERS};
use crate::sim::operations::{compute, compute_function, negated};
use crate::sim::{deliver_varyings, fetch_attributes, memory_slot, store_slot};

pub struct Interpreter<'a>(pub &'a Program);

impl Executor for Interpreter<'_> {
    fn interface(&self) -> &Interface {
        &self.0.interface
    }

    fn start<'a>(&'a self, environment: &'a Environment) -> Box<dyn Invocation + 'a> {
        let program = self.0;
        let mut memory = program.layout.upload(environment);
        memory.resize(4 * MEMORY_SLOTS, None);
        let scalars =
            Layout { uniforms: program.uniforms.values().copied().collect(), ..Layout::default() };
        let uniforms = scalars.upload(environment);
        Box::new(IndependentThreads::new(Draw {
            program,
            memory,
            uniforms,
            max_steps: environment.max_steps(),
        }))
    }
}

#[derive(Clone)]
struct Draw<'a> {
    program: &'a Program,
    memory: Vec<Lane>,
    uniforms: Vec<Lane>,
    max_steps: u64,
}

impl ThreadMachine for Draw<'_> {
    /// A vertex never yields, so there is no state to reset.
    fn restart(&mut self) {}

    fn resume(&mut self, group: &mut Group, index: usize) -> Result<State, Fault> {
        let (program, thread) = (self.program, &mut group.threads[index]);
        let attributes = fetch_attributes(&program.layout, thread);
        let invariant = |op| match op {
            Op::Const(bits) => Some(bits),
            Op::Attribute { slot, lane } => attributes[usize::from(slot)][usize::from(lane)],
            Op::Uniform(uniform) => self.uniforms[uniform.index()],
            _ => None,
        };
        let mut vertex = Vertex {
            program,
            values: program.nodes.values().map(|node| invariant(node.op)).collect(),
            variables: vec![None; 4 * REGISTERS + program.variables.len()],
            memory: self.memory.clone(),
            varyings: [POISON; 16],
        };
        vertex.run(self.max_steps, group.trace.as_deref_mut(), index)?;
        deliver_varyings(&program.layout, &vertex.varyings, thread);
        Ok(State::Finished)
    }
}

struct Vertex<'a> {
    program: &'a Program,
    values: Vec<Lane>,
    /// The values of the register components, followed by those of the variables that have no
    /// register yet.
    variables: Vec<Lane>,
    memory: Vec<Lane>,
    varyings: [Vec4; 16],
}

impl Vertex<'_> {
    fn run(
        &mut self,
        max_steps: u64,
        mut trace: Option<&mut Trace>,
        thread: usize,
    ) -> Result<(), Fault> {
        let (mut at, mut steps) = (0, 0);
        while let Some(block) = self.program.blocks.get(at) {
            at += 1;
            for &node in &block.nodes {
                at = self.step(node)?.unwrap_or(at);
                if self.program[node].op.has_result()
                    && let Some(trace) = trace.as_mut()
                {
                    let value = Datum::floats([self.values[node.index()]; 4], 1);
                    trace.record_value(thread, self.program[node].origin.id(), value);
                }
            }
            steps += block.nodes.len() as u64;
            if steps > max_steps {
                return Err(Fault::Endless);
            }
        }
        Ok(())
    }

    /// Executes one node, and gives the block that it jumps to.
    fn step(&mut self, id: NodeId) -> Result<Option<usize>, Fault> {
        let (program, at) = (self.program, id.as_u32());
        // A load without an index reads as if it had the index 0.
        let mut inputs = [Some(0); 3];
        for (input, operand) in inputs.iter_mut().zip(&program[id].operands) {
            let value = self.values[operand.node.index()];
            *input = if operand.negate { negated(value) } else { value };
        }
        let cell = |variable: super::Variable| {
            program.variables[variable].map_or(4 * REGISTERS + variable.index(), usize::from)
        };
        let result = &mut self.values[id.index()];
        match program[id].op {
            Op::Const(_) | Op::Attribute { .. } | Op::Uniform(_) => {}
            Op::IndexedUniform { slot, lane } | Op::LoadTemporary { slot, lane, .. } => {
                let slot = memory_slot(slot.into(), inputs[0]);
                *result = slot.and_then(|slot| self.memory[4 * slot + usize::from(lane)]);
            }
            Op::LoadVariable(variable) => *result = self.variables[cell(variable)],
            Op::Move | Op::SetAddress(_) => *result = inputs[0],
            Op::Not => *result = compute(Opcode::Add, &[float_lane(1.0), negated(inputs[0])]),
            Op::Alu(opcode) => *result = compute(opcode, &inputs),
            Op::Function(function) => *result = inputs[0].map(|x| compute_function(function, x)),
            Op::StoreVarying { slot, lane } => {
                self.varyings[usize::from(slot)][usize::from(lane)] = inputs[0];
            }
            Op::StoreVariable(variable) => self.variables[cell(variable)] = inputs[0],
            Op::StoreTemporary { lane, .. } => {
                self.memory[4 * store_slot(inputs[1], at)? + usize::from(lane)] = inputs[0];
            }
            Op::Branch(target) => {
                let condition = inputs[0].ok_or(Fault::PoisonBranch { at })?;
                return Ok((f32::from_bits(condition) != 0.0).then_some(target));
            }
            Op::Jump(target) => return Ok(Some(target)),
        }
        Ok(None)
    }
}
