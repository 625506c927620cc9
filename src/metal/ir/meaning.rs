//! Defines each operation in terms of NIR's operations. The interpreter evaluates these
//! definitions, and the translation to NIR emits them.

use std::f32::consts::{LN_2, LOG2_E, PI};

use base::machine::Scalar;
use nir::{AluOp, Swizzle};
use smallvec::{SmallVec, smallvec};

use super::{Operation, Type};

/// The floats nearest to the ends of the range of `i32` and of `u32`, from inside.
pub const INT_RANGE: [f32; 2] = [-2_147_483_648.0, 2_147_483_520.0];
pub const UINT_RANGE: [f32; 2] = [0.0, 4_294_967_040.0];

/// Applies NIR's operations to vectors, either by evaluating them or by emitting instructions.
pub trait AluBuilder {
    type Vector: Copy;

    /// Scalar operands are repeated to match the others.
    fn alu(&mut self, op: AluOp, operands: &[Self::Vector]) -> Self::Vector;
    fn constant(&mut self, scalar: Scalar, bits: u32) -> Self::Vector;
    fn pick(&mut self, vector: Self::Vector, lanes: Swizzle) -> Self::Vector;

    fn float(&mut self, value: f32) -> Self::Vector {
        self.constant(Scalar::Float, value.to_bits())
    }

    fn lane(&mut self, vector: Self::Vector, lane: u8) -> Self::Vector {
        self.pick(vector, Swizzle::new([lane]))
    }

    fn gather(&mut self, lanes: &[Self::Vector]) -> Self::Vector {
        self.alu(AluOp::vec(lanes.len() as u8), lanes)
    }

    fn dot(&mut self, a: Self::Vector, b: Self::Vector, width: u8) -> Self::Vector {
        let op = [AluOp::Fmul, AluOp::Fdot2, AluOp::Fdot3, AluOp::Fdot4][usize::from(width) - 1];
        self.alu(op, &[a, b])
    }
}

pub type Columns<A> = SmallVec<[<A as AluBuilder>::Vector; 4]>;

/// The one NIR operation that does the work, if there is one.
fn direct(operation: Operation, scalar: Scalar) -> Option<AluOp> {
    use AluOp::*;
    use Operation as O;
    let by_type = |float, int, uint| match scalar {
        Scalar::Float => float,
        Scalar::Int => int,
        Scalar::Uint | Scalar::Bool => uint,
    };
    Some(match operation {
        O::Add => by_type(Fadd, Iadd, Iadd),
        O::Sub => by_type(Fsub, Isub, Isub),
        O::Mul => by_type(Fmul, Imul, Imul),
        O::Div if scalar == Scalar::Float => Fdiv,
        O::And => Iand,
        O::Or => Ior,
        O::Xor => Ixor,
        O::Shl => Ishl,
        O::Shr => by_type(Ishr, Ishr, Ushr),
        O::Eq => by_type(Feq, Ieq, Ieq),
        O::Neq => by_type(Fneu, Ine, Ine),
        O::Lt => by_type(Flt, Ilt, Ult),
        O::Gte => by_type(Fge, Ige, Uge),
        O::Negation => by_type(Fneg, Ineg, Ineg),
        O::Complement | O::Not => Inot,
        O::Abs => by_type(Fabs, Iabs, Mov),
        O::Sign => by_type(Fsign, Isign, Isign),
        O::Min => by_type(Fmin, Imin, Umin),
        O::Max => by_type(Fmax, Imax, Umax),
        O::Saturate => Fsat,
        O::Floor => Ffloor,
        O::Ceil => Fceil,
        O::Trunc => Ftrunc,
        O::Round | O::MslRint => FroundEven,
        O::Fract => Ffract,
        O::Sqrt => Fsqrt,
        O::InverseSqrt => Frsq,
        O::Exp2 => Fexp2,
        O::Log2 => Flog2,
        O::Pow => Fpow,
        O::Sin => Fsin,
        O::Cos => Fcos,
        O::Mix => Flrp,
        O::GlslMod => Fmod,
        _ => return None,
    })
}

/// The factor by which `radians` or `degrees` scales.
pub fn angle_factor(operation: Operation) -> f32 {
    if operation == Operation::Radians { PI / 180.0 } else { 180.0 / PI }
}

/// Computes any operation on scalars and vectors, except a derivative. `ty` is the first operand's
/// type.
pub fn compute<A: AluBuilder>(
    builder: &mut A,
    operation: Operation,
    ty: Type,
    operands: &[A::Vector],
) -> A::Vector {
    use AluOp::*;
    use Operation as O;
    let scalar = ty.scalar().unwrap_or(Scalar::Float);
    if let Some(op) = direct(operation, scalar) {
        return builder.alu(op, operands);
    }
    let [a, b, c] = [0, 1, 2].map(|index: usize| operands[index.min(operands.len() - 1)]);
    let scaled = |builder: &mut A, vector, factor| {
        let factor = builder.float(factor);
        builder.alu(Fmul, &[vector, factor])
    };
    match operation {
        O::Div | O::Mod if scalar != Scalar::Float => divide(builder, operation, scalar, a, b),
        O::Mod | O::MslFmod => {
            let quotient = builder.alu(Fdiv, &[a, b]);
            let whole = builder.alu(Ftrunc, &[quotient]);
            let product = builder.alu(Fmul, &[b, whole]);
            builder.alu(Fsub, &[a, product])
        }
        O::Gt => compute(builder, O::Lt, ty, &[b, a]),
        O::Lte => compute(builder, O::Gte, ty, &[b, a]),
        O::Clamp => {
            let raised = compute(builder, O::Max, ty, &[a, b]);
            compute(builder, O::Min, ty, &[raised, c])
        }
        O::Exp => {
            let exponent = scaled(builder, a, LOG2_E);
            builder.alu(Fexp2, &[exponent])
        }
        O::Log => {
            let logarithm = builder.alu(Flog2, &[a]);
            scaled(builder, logarithm, LN_2)
        }
        O::Tan => {
            let ratio = [Fsin, Fcos].map(|op| builder.alu(op, &[a]));
            builder.alu(Fdiv, &ratio)
        }
        O::Radians | O::Degrees => scaled(builder, a, angle_factor(operation)),
        O::Fma => {
            let product = builder.alu(Fmul, &[a, b]);
            builder.alu(Fadd, &[product, c])
        }
        O::Step => {
            let reached = builder.alu(Fge, &[b, a]);
            builder.alu(B2f, &[reached])
        }
        O::Smoothstep => smoothstep(builder, [a, b], c),
        O::Select => builder.alu(Bcsel, &[c, b, a]),
        O::Any | O::All => {
            let first = builder.lane(a, 0);
            (1..ty.width()).fold(first, |so_far, lane| {
                let lane = builder.lane(a, lane);
                builder.alu(if operation == O::Any { Ior } else { Iand }, &[so_far, lane])
            })
        }
        O::Pack2x16 => {
            let halves = [0, 1].map(|lane| builder.lane(a, lane));
            builder.alu(PackHalf, &halves)
        }
        O::Unpack2x16 => {
            let halves = [UnpackHalfLow, UnpackHalfHigh].map(|op| builder.alu(op, &[a]));
            builder.gather(&halves)
        }
        _ => geometry(builder, operation, ty.width(), a, b),
    }
}

fn geometry<A: AluBuilder>(
    builder: &mut A,
    operation: Operation,
    width: u8,
    a: A::Vector,
    b: A::Vector,
) -> A::Vector {
    use AluOp::*;
    match operation {
        Operation::Length | Operation::Normalize => {
            let square = builder.dot(a, a, width);
            let length = builder.alu(Fsqrt, &[square]);
            if operation == Operation::Length { length } else { builder.alu(Fdiv, &[a, length]) }
        }
        Operation::Distance => {
            let gap = builder.alu(Fsub, &[a, b]);
            geometry(builder, Operation::Length, width, gap, gap)
        }
        Operation::Reflect => {
            let along = builder.dot(a, b, width);
            let twice = builder.alu(Fadd, &[along, along]);
            let shift = builder.alu(Fmul, &[twice, b]);
            builder.alu(Fsub, &[a, shift])
        }
        Operation::Cross => {
            let products = [[a, b], [b, a]].map(|[left, right]| {
                let left = builder.pick(left, Swizzle::new([1, 2, 0]));
                let right = builder.pick(right, Swizzle::new([2, 0, 1]));
                builder.alu(Fmul, &[left, right])
            });
            builder.alu(Fsub, &products)
        }
        _ => builder.dot(a, b, width),
    }
}

fn smoothstep<A: AluBuilder>(
    builder: &mut A,
    [low, high]: [A::Vector; 2],
    x: A::Vector,
) -> A::Vector {
    use AluOp::*;
    let distances = [x, high].map(|end| builder.alu(Fsub, &[end, low]));
    let ratio = builder.alu(Fdiv, &distances);
    let t = builder.alu(Fsat, &[ratio]);
    let (three, twice) = (builder.float(3.0), builder.alu(Fadd, &[t, t]));
    let factors = [builder.alu(Fmul, &[t, t]), builder.alu(Fsub, &[three, twice])];
    builder.alu(Fmul, &factors)
}

/// Integer division and remainder. A divisor of 0 counts as 1.
fn divide<A: AluBuilder>(
    builder: &mut A,
    operation: Operation,
    scalar: Scalar,
    dividend: A::Vector,
    divisor: A::Vector,
) -> A::Vector {
    let [zero, one] = [0, 1].map(|bits| builder.constant(scalar, bits));
    let is_zero = builder.alu(AluOp::Ieq, &[divisor, zero]);
    let divisor = builder.alu(AluOp::Bcsel, &[is_zero, one, divisor]);
    let op = match (operation, scalar) {
        (Operation::Div, Scalar::Int) => AluOp::Idiv,
        (Operation::Div, _) => AluOp::Udiv,
        (_, Scalar::Int) => AluOp::Irem,
        _ => AluOp::Umod,
    };
    builder.alu(op, &[dividend, divisor])
}

/// Computes `convert`. A float is first clamped to the range of the integer type.
pub fn convert<A: AluBuilder>(
    builder: &mut A,
    value: A::Vector,
    from: Type,
    to: Type,
) -> A::Vector {
    use AluOp::*;
    use Scalar::*;
    let (Some(source), Some(target)) = (from.scalar(), to.scalar()) else { return value };
    match (source, target) {
        (Float, Int | Uint) => {
            let (op, range) = if target == Int { (F2i, INT_RANGE) } else { (F2u, UINT_RANGE) };
            let [low, high] = range.map(|end| builder.float(end));
            let clamped = compute(builder, Operation::Clamp, from, &[value, low, high]);
            builder.alu(op, &[clamped])
        }
        (Float | Int | Uint, Bool) => {
            let zero = builder.constant(source, 0);
            compute(builder, Operation::Neq, from, &[value, zero])
        }
        (Int, Float) => builder.alu(I2f, &[value]),
        (Uint, Float) => builder.alu(U2f, &[value]),
        (Bool, Float) => builder.alu(B2f, &[value]),
        (Bool, Int | Uint) => builder.alu(B2i, &[value]),
        _ => value,
    }
}

/// Computes an operation that has a matrix operand. Each operand is given as its type and its
/// columns.
pub fn compute_matrices<A: AluBuilder>(
    builder: &mut A,
    operation: Operation,
    operands: &[(Type, Columns<A>)],
) -> Columns<A> {
    let ((left_type, left), (right_type, right)) = (&operands[0], &operands[operands.len() - 1]);
    let transform = |builder: &mut A, vector| {
        let term = |builder: &mut A, index: usize| {
            let factor = builder.lane(vector, index as u8);
            builder.alu(AluOp::Fmul, &[left[index], factor])
        };
        let first = term(builder, 0);
        (1..left.len()).fold(first, |sum, index| {
            let term = term(builder, index);
            builder.alu(AluOp::Fadd, &[sum, term])
        })
    };
    match (operation, *left_type, *right_type) {
        (Operation::Transpose, Type::Matrix { rows, .. }, _) => (0..rows)
            .map(|row| {
                let lanes: Columns<A> = left.iter().map(|&it| builder.lane(it, row)).collect();
                builder.gather(&lanes)
            })
            .collect(),
        (Operation::Mul, Type::Vector(_, width @ 2..), _) => {
            let lanes: Columns<A> =
                right.iter().map(|&it| builder.dot(left[0], it, width)).collect();
            smallvec![builder.gather(&lanes)]
        }
        (Operation::Mul, Type::Matrix { .. }, other) if other != Type::F32 => {
            right.iter().map(|&column| transform(builder, column)).collect()
        }
        _ => (0..left.len().max(right.len()))
            .map(|index| {
                let pair = [left, right].map(|columns| columns[index % columns.len()]);
                compute(builder, operation, Type::F32, &pair)
            })
            .collect(),
    }
}
