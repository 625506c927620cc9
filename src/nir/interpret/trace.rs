//! Records in a trace each instruction's result, and which way each comparison and branch went.

use base::machine::{Choice, Datum, Lane, Scalar, Trace, float_lane};
use cranelift_entity::EntityRef;

use super::Machine;
use crate::{AluOp, Op, Value};

impl Machine<'_> {
    /// Records the instruction `value`, which has just run.
    pub(super) fn trace(&self, trace: &mut Trace, thread: usize, value: Value) {
        let inst = &self.program.shader[value];

        self.trace_choice(trace, thread, value);
        if let Op::Alu(_) = inst.op {
            trace.record_result(value.index(), &self.values[value.index()][..inst.width.into()]);
        }
        if !trace.records_thread(thread) {
            return;
        }
        match inst.op {
            Op::Else | Op::EndIf | Op::Loop | Op::EndLoop | Op::Break | Op::Continue => {
                let body = self.program.bodies[self.frame.body].0;
                let phis = &body[self.frame.next - inst.srcs.len()..self.frame.next];
                phis.iter().for_each(|&phi| self.trace_value(trace, thread, phi));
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

    fn trace_choice(&self, trace: &mut Trace, thread: usize, value: Value) {
        use AluOp::*;
        let (shader, inst) = (self.program.shader, &self.program.shader[value]);
        let operand = |index: usize| self.read(inst.srcs[index]);
        let mut compare = |choice: Choice, first_lane: u8, [a, b]: [[Lane; 4]; 2]| {
            let datum = Datum::vector(a, inst.width, shader.scalar(inst.srcs[0]));
            for lane in 0..inst.width {
                let lanes = [a, b, self.values[value.index()]].map(|it| it[usize::from(lane)]);
                let [Some(a), Some(b), Some(result)] = lanes else { continue };
                let operands @ [a, b] = [a, b].map(|bits| datum.number(bits));
                let holds = if choice == Choice::Clamp { a < b } else { result != 0 };
                trace.record_condition(
                    thread,
                    (value.as_u32(), first_lane + lane),
                    choice,
                    holds,
                    operands,
                );
            }
        };
        let (index, length) = match inst.op {
            Op::Alu(
                Slt | Sge | Seq | Sne | Flt | Fge | Feq | Fneu | Ilt | Ige | Ieq | Ine | Ult | Uge,
            ) => {
                let choice = match shader.scalar(inst.srcs[0]) {
                    Scalar::Bool => Choice::Branch,
                    scalar => Choice::Comparison { is_integer: scalar != Scalar::Float },
                };
                return compare(choice, 0, [operand(0), operand(1)]);
            }
            Op::Alu(Fmin | Fmax | Imin | Imax | Umin | Umax) => {
                return compare(Choice::Clamp, 0, [operand(0), operand(1)]);
            }
            Op::Alu(Fsat) => {
                compare(Choice::Clamp, 0, [operand(0), [float_lane(0.0); 4]]);
                return compare(Choice::Clamp, 4, [operand(0), [float_lane(1.0); 4]]);
            }
            Op::Alu(Fabs | Iabs) => return compare(Choice::Clamp, 0, [operand(0), [Some(0); 4]]),
            Op::Alu(Fsign | Isign | Fcsel | FcselGt | FcselGe | IcselGt | IcselGe) => {
                let is_integer = shader.scalar(inst.srcs[0]) != Scalar::Float;
                return compare(Choice::Comparison { is_integer }, 0, [operand(0), [Some(0); 4]]);
            }
            Op::If | Op::TerminateIf | Op::Alu(Bcsel) => {
                if let Ok(holds) = self.condition(value) {
                    trace.record_condition(
                        thread,
                        (value.as_u32(), 0),
                        Choice::Branch,
                        holds,
                        [0.0; 2],
                    );
                }
                return;
            }
            Op::DerefArray(_) => {
                let array =
                    shader.pointee(inst.srcs[0].value).and_then(|it| shader.types.elements(it));
                (inst.srcs[1], array.map_or(0, |(_, length)| length))
            }
            Op::LoadUniform { range, .. } => (inst.srcs[0], range),
            Op::LoadUbo { .. } => {
                let buffer = self.read_index(inst.srcs[0]);
                let scalars = buffer.and_then(|it| self.environment.buffers.get(it as usize));
                (inst.srcs[1], scalars.map_or(0, |it| it.len() as u32 / 4))
            }
            _ => return,
        };
        if !matches!(shader[index.value].op, Op::Const(_))
            && let Some(index) = self.read_index(index)
        {
            let (site, choice) = ((value.as_u32(), 0), Choice::Index { length });
            trace.record_condition(thread, site, choice, false, [index.into(), 0.0]);
        }
    }
}
