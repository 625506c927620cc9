//! Translates NIR's arithmetic to the IR's operators and built-in functions.

use base::machine::Scalar;
use nir::{AluOp, Inst, Src};
use smallvec::SmallVec;

use super::{Translated, Translator};
use crate::ir::{Op, Operation, Type, Value, Values};

/// The equivalent operation, and the type of its operands. An operation that takes any integer or
/// boolean uses the type `own`.
fn counterpart(op: AluOp, own: Scalar) -> Option<(Operation, Scalar)> {
    use AluOp::*;
    use Operation as O;
    use Scalar::*;
    let integer = if own == Uint { Uint } else { Int };
    let bits = if own == Bool { Bool } else { integer };
    Some(match op {
        Fneg => (O::Negation, Float),
        Fabs => (O::Abs, Float),
        Fsat => (O::Saturate, Float),
        Fsign => (O::Sign, Float),
        Ffloor => (O::Floor, Float),
        Fceil => (O::Ceil, Float),
        Ftrunc => (O::Trunc, Float),
        FroundEven => (O::Round, Float),
        Ffract => (O::Fract, Float),
        Fsqrt => (O::Sqrt, Float),
        Frsq => (O::InverseSqrt, Float),
        Fexp2 => (O::Exp2, Float),
        Flog2 => (O::Log2, Float),
        Fsin => (O::Sin, Float),
        Fcos => (O::Cos, Float),
        Fadd => (O::Add, Float),
        Fsub => (O::Sub, Float),
        Fmul => (O::Mul, Float),
        Fdiv => (O::Div, Float),
        Fmod => (O::GlslMod, Float),
        Fpow => (O::Pow, Float),
        Fmin => (O::Min, Float),
        Fmax => (O::Max, Float),
        Ffma => (O::Fma, Float),
        Flrp => (O::Mix, Float),
        Fdot2 | Fdot3 | Fdot4 => (O::Dot, Float),
        Flt | Slt => (O::Lt, Float),
        Fge | Sge => (O::Gte, Float),
        Feq | Seq => (O::Eq, Float),
        Fneu | Sne => (O::Neq, Float),
        Ilt => (O::Lt, Int),
        Ige => (O::Gte, Int),
        Ult => (O::Lt, Uint),
        Uge => (O::Gte, Uint),
        Ieq => (O::Eq, bits),
        Ine => (O::Neq, bits),
        Ineg => (O::Negation, Int),
        Iabs => (O::Abs, Int),
        Isign => (O::Sign, Int),
        Iadd => (O::Add, integer),
        Isub => (O::Sub, integer),
        Imul => (O::Mul, integer),
        Idiv => (O::Div, Int),
        Irem => (O::Mod, Int),
        Udiv => (O::Div, Uint),
        Umod => (O::Mod, Uint),
        Imin => (O::Min, Int),
        Imax => (O::Max, Int),
        Umin => (O::Min, Uint),
        Umax => (O::Max, Uint),
        Iand => (O::And, bits),
        Ior => (O::Or, bits),
        Ixor => (O::Xor, bits),
        Inot => (if own == Bool { O::Not } else { O::Complement }, bits),
        Ishl => (O::Shl, integer),
        Ishr => (O::Shr, Int),
        Ushr => (O::Shr, Uint),
        _ => return None,
    })
}

/// The types that a conversion takes and gives.
fn conversion(op: AluOp) -> Option<(Scalar, Scalar)> {
    use Scalar::*;
    Some(match op {
        AluOp::B2f => (Bool, Float),
        AluOp::B2i => (Bool, Int),
        AluOp::I2f => (Int, Float),
        AluOp::U2f => (Uint, Float),
        AluOp::F2i => (Float, Int),
        AluOp::F2u => (Float, Uint),
        _ => return None,
    })
}

impl Translator<'_> {
    pub(super) fn alu(&mut self, op: AluOp, inst: &Inst) -> Translated<Value> {
        let srcs = inst.srcs.as_slice();
        if let Some((operation, scalar)) = counterpart(op, self.operand_scalar(srcs)) {
            let result = self.operate(operation, scalar, srcs);
            let is_flag = matches!(op, AluOp::Slt | AluOp::Sge | AluOp::Seq | AluOp::Sne);
            return Ok(if is_flag { self.builder.convert(result, Scalar::Float) } else { result });
        }
        if let Some((from, to)) = conversion(op) {
            let operand = self.typed(srcs[0], from);
            return Ok(self.builder.convert(operand, to));
        }
        Ok(match op {
            AluOp::Mov | AluOp::Bitcast => self.typed(srcs[0], inst.scalar),
            AluOp::Vec2 | AluOp::Vec3 | AluOp::Vec4 => self.gather(srcs, inst.scalar),
            AluOp::Frcp => {
                let operands = [
                    self.builder.splat(Type::F32, 1f32.to_bits()),
                    self.typed(srcs[0], Scalar::Float),
                ];
                self.builder.compute(Operation::Div, &operands)
            }
            AluOp::Bcsel => {
                let condition = if srcs[0].is_splat() { srcs[0].lane(0) } else { srcs[0] };
                let [otherwise, chosen] =
                    [srcs[2], srcs[1]].map(|src| self.typed(src, inst.scalar));
                let condition = self.typed(condition, Scalar::Bool);
                self.builder.compute(Operation::Select, &[otherwise, chosen, condition])
            }
            AluOp::PackHalf | AluOp::UnpackHalfLow | AluOp::UnpackHalfHigh => self.halves(op, inst),
            _ => return Err(self.unsupported(format_args!("NIR's `{}`", op.name()))),
        })
    }

    /// The type of the first operand that is not a constant, since constants fit any type.
    fn operand_scalar(&self, srcs: &[Src]) -> Scalar {
        let computed = srcs.iter().find_map(|src| self.values[src.value]);
        let scalar = computed.and_then(|value| self.builder.ty(value).scalar());
        scalar.unwrap_or(self.shader.scalar(srcs[0]))
    }

    fn operate(&mut self, mut operation: Operation, scalar: Scalar, srcs: &[Src]) -> Value {
        use Operation::*;
        let mut srcs = SmallVec::<[Src; 3]>::from_slice(srcs);
        let shader = self.shader;
        let is_negated = |src: &Src| shader[src.value].alu_op() == Some(AluOp::Fneg);
        if let (Add, Scalar::Float, Some(at)) =
            (operation, scalar, srcs.iter().rposition(is_negated))
        {
            srcs.swap(at, 1);
            srcs[1] = shader[srcs[1].value].srcs[0].through(srcs[1].swizzle);
            operation = Sub;
        }
        // An operator takes a scalar beside a vector.
        let is_splat = |&src: &Src| src.is_splat() || shader.constant(src).is_some();
        if let (Add | Sub | Mul | Div | Mod, Some(at)) =
            (operation, srcs.iter().rposition(is_splat))
        {
            srcs[at] = srcs[at].lane(0);
        }
        let operand = |(index, &src): (usize, &Src)| {
            let is_count = index == 1 && matches!(operation, Shl | Shr);
            self.typed(src, if is_count { Scalar::Uint } else { scalar })
        };
        let operands: Values = srcs.iter().enumerate().map(operand).collect();
        self.builder.compute(operation, &operands)
    }

    /// Builds a vector of these scalars. Adjacent lanes from one value become one swizzle.
    fn gather(&mut self, scalars: &[Src], scalar: Scalar) -> Value {
        let shader = self.shader;
        let together = |a: &Src, b: &Src| {
            a.value == b.value && shader[a.value].width > 1 && shader.constant(*a).is_none()
        };
        let part = |run: &[Src]| {
            let lanes = run.iter().map(|src| src.swizzle.lane(0));
            self.typed(shader.whole(run[0].value).pick(lanes), scalar)
        };
        let parts: Values = scalars.chunk_by(together).map(part).collect();
        match parts[..] {
            [whole] => whole,
            _ => {
                self.builder.emit(Op::Construct, &parts, Type::Vector(scalar, scalars.len() as u8))
            }
        }
    }

    fn halves(&mut self, op: AluOp, inst: &Inst) -> Value {
        let lane = |lane| {
            if op == AluOp::PackHalf {
                let pair =
                    self.gather(&[inst.srcs[0].lane(lane), inst.srcs[1].lane(lane)], Scalar::Float);
                return self.builder.compute(Operation::Pack2x16, &[pair]);
            }
            let word = self.typed(inst.srcs[0].lane(lane), Scalar::Uint);
            let pair = self.builder.compute(Operation::Unpack2x16, &[word]);
            self.pick(pair, [u8::from(op == AluOp::UnpackHalfHigh)].into_iter())
        };
        let lanes: Values = (0..inst.width).map(lane).collect();
        match lanes[..] {
            [only] => only,
            _ => self.builder.emit(
                Op::Construct,
                &lanes,
                self.builder.ty(lanes[0]).with_width(inst.width),
            ),
        }
    }
}
