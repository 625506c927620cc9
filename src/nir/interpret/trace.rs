//! Records in a trace each instruction's result, and which way each comparison and branch went.

use base::machine::{Datum, Trace};
use cranelift_entity::EntityRef;

use super::Machine;
use crate::{AluOp, Op, Value};

impl Machine<'_> {
    /// Records the instruction `value`, which has just run.
    pub(super) fn trace(&self, trace: &mut Trace, thread: usize, value: Value) {
        use AluOp::*;
        let inst = &self.program.shader[value];
        match inst.op {
            Op::If | Op::TerminateIf => {
                let holds = self.condition(value) == Ok(true);
                trace.record_condition(thread, (value.as_u32(), 0), holds, [0.0; 2]);
            }
            Op::Else | Op::EndIf | Op::Loop | Op::EndLoop | Op::Break | Op::Continue => {
                let body = self.program.bodies[self.frame.body].0;
                let phis = &body[self.frame.next - inst.srcs.len()..self.frame.next];
                phis.iter().for_each(|&phi| self.trace_value(trace, thread, phi));
            }
            Op::Alu(Slt | Sge | Seq | Sne | Flt | Fge | Feq | Fneu | Ilt | Ige | Ieq | Ine)
            | Op::Alu(Ult | Uge) => {
                self.trace_comparison(trace, thread, value);
                self.trace_value(trace, thread, value);
            }
            Op::Alu(Bcsel) => {
                if let Some(condition) = self.read_scalar(inst.srcs[0]) {
                    trace.record_condition(thread, (value.as_u32(), 0), condition != 0, [0.0; 2]);
                }
                self.trace_value(trace, thread, value);
            }
            // These have no number as a result, or get it later: a phi from its edge, and a sample
            // or a derivative when the thread resumes.
            Op::DerefVar(_) | Op::DerefArray(_) | Op::DerefStruct { .. } | Op::DeclReg { .. } => {}
            Op::LoadParam { .. } | Op::Phi | Op::Tex(_) | Op::Derivative(_) => {}
            _ => self.trace_value(trace, thread, value),
        }
    }

    pub(super) fn trace_value(&self, trace: &mut Trace, thread: usize, value: Value) {
        let inst = &self.program.shader[value];
        let datum = Datum::vector(self.values[value.index()], inst.width, inst.scalar);
        trace.record_value(thread, inst.origin.id(), datum);
    }

    fn trace_comparison(&self, trace: &mut Trace, thread: usize, value: Value) {
        let shader = self.program.shader;
        let [a, b] = [0, 1].map(|index| self.read(shader[value].srcs[index]));
        let scalar = shader.scalar(shader[value].srcs[0]);
        for lane in 0..shader[value].width {
            let lanes = [a, b, self.values[value.index()]].map(|it| it[usize::from(lane)]);
            if let [Some(a), Some(b), Some(result)] = lanes {
                let operands = [a, b].map(|bits| scalar.to_float(bits).into());
                trace.record_condition(thread, (value.as_u32(), lane), result != 0, operands);
            }
        }
    }
}
