//! The table of built-in functions other than texture lookups: name, signatures and formula.

use std::f32::consts::PI;

use base::machine::{Axis, Scalar};
use nir::AluOp::{self, *};
use nir::{Builder, Op, Src};
use smallvec::smallvec;

use super::geometry::{self, cross, faceforward, length, normalize, reflect, refract};
use super::operators::{by_type, lanewise, reduce};
use super::transcendental::*;
use super::{Operand, Vectors, bits};
use crate::ast::BinaryOp;
use crate::language::{Extension, NEVER, Since, since};

pub struct Function {
    pub name: &'static str,
    pub since: Since,
    /// The function's signatures, separated by spaces, in the notation of `signatures.rs`.
    pub(super) signatures: &'static str,
    pub(super) formula: Formula,
    /// The exact function, which folds constant arguments where the formula is only an
    /// approximation.
    pub(super) exact: Option<fn(f64, f64) -> f64>,
}

#[derive(Clone, Copy)]
pub(super) enum Formula {
    Alu(AluOp),
    /// One operation each for float, signed and unsigned operands.
    Typed([AluOp; 3]),
    Compare(BinaryOp),
    Vector(fn(&mut Builder, &[Src]) -> Src),
    /// Like `Vector`, but only a fragment shader can compute it.
    Derivative(fn(&mut Builder, Src) -> Src),
    General(fn(&mut Builder, &[Operand]) -> Vectors),
}

impl Function {
    pub(super) fn emit(&self, b: &mut Builder, operands: &[Operand]) -> Vectors {
        let scalar = operands[0].scalar;
        let x: Vectors = operands.iter().map(|operand| operand.vectors[0]).collect();
        smallvec![match self.formula {
            Formula::Alu(op) => b.alu(op, &x),
            Formula::Typed(forms) => b.alu(by_type(scalar, forms), &x),
            Formula::Compare(op) => lanewise(b, op, scalar, x[0], x[1]),
            Formula::Vector(formula) => formula(b, &x),
            Formula::Derivative(formula) => formula(b, x[0]),
            Formula::General(formula) => return formula(b, operands),
        }]
    }

    /// Whether the function has `out` parameters. Their values follow its result.
    pub fn has_outputs(&self) -> bool {
        self.outputs() > 0
    }

    pub fn outputs(&self) -> usize {
        self.signatures.split_once('>').map_or(0, |(_, letters)| letters.len())
    }
}

const ALWAYS: Since = Since::ALWAYS;
const MODERN: Since = Since::MODERN;
/// The integer overloads are specified from GLSL 1.30, but drivers have them in every version. In
/// 1.20 they must win over the float overloads, which integers also convert to.
const INTEGER_FORMS: Since = since(120, 300).tolerated();
const DERIVATIVES: Since = since(110, 300).or(Extension::StandardDerivatives);
const BIT_ENCODING: Since = since(330, 300).or(Extension::ShaderBitEncoding);
const EXTENDED: Since = Since::GPU_SHADER_5;
const UNORM_PAIRS: Since = since(400, 300).or(Extension::GpuShader5);
/// A coarse derivative may be as exact as a fine one, so all are fine.
const CONTROLLED: Since = since(450, NEVER).or(Extension::DerivativeControl);
const MIN: [AluOp; 3] = [Fmin, Imin, Umin];
const MAX: [AluOp; 3] = [Fmax, Imax, Umax];
const ORDERED: &str = "C=VV C=JJ C=WW";

macro_rules! functions {
    ($($name:literal { $($since:expr, $signatures:expr, $formula:expr $(, $exact:expr)?);+ })*) => {
        pub const NAMES: &[&str] = &[$($name),*];

        pub fn functions_named(name: &str) -> &'static [Function] {
            use Formula::*;
            match name {
                $($name => const { &[$(Function {
                    name: $name,
                    since: $since,
                    signatures: $signatures,
                    formula: $formula,
                    exact: functions!(@exact $($exact)?),
                }),+] },)*
                _ => &[],
            }
        }
    };
    (@exact) => { None };
    (@exact $exact:expr) => { Some($exact) };
}

functions! {
    "radians" { ALWAYS, "F=F", Vector(|b, x| with(b, Fmul, x[0], PI / 180.0)) }
    "degrees" { ALWAYS, "F=F", Vector(|b, x| with(b, Fmul, x[0], 180.0 / PI)) }
    "sin" { ALWAYS, "F=F", Alu(Fsin) }
    "cos" { ALWAYS, "F=F", Alu(Fcos) }
    "tan" { ALWAYS, "F=F", Vector(|b, x| tan(b, x[0])), |x, _| libm::tan(x) }
    "asin" { ALWAYS, "F=F", Vector(|b, x| asin(b, x[0])), |x, _| libm::asin(x) }
    "acos" { ALWAYS, "F=F", Vector(|b, x| acos(b, x[0])), |x, _| libm::acos(x) }
    "atan" { ALWAYS, "F=F", Vector(|b, x| atan(b, x[0])), |x, _| libm::atan(x);
             ALWAYS, "F=FF", Vector(|b, x| atan2(b, x[0], x[1])), libm::atan2 }
    "sinh" { MODERN, "F=F", Vector(|b, x| hyperbolic(b, Fsub, x[0])), |x, _| libm::sinh(x) }
    "cosh" { MODERN, "F=F", Vector(|b, x| hyperbolic(b, Fadd, x[0])), |x, _| libm::cosh(x) }
    "tanh" { MODERN, "F=F", Vector(|b, x| tanh(b, x[0])), |x, _| libm::tanh(x) }
    "asinh" { MODERN, "F=F", Vector(|b, x| asinh(b, x[0])), |x, _| libm::asinh(x) }
    "acosh" { MODERN, "F=F", Vector(|b, x| inverse_hyperbolic(b, x[0], -1.0)), |x, _| libm::acosh(x) }
    "atanh" { MODERN, "F=F", Vector(|b, x| atanh(b, x[0])), |x, _| libm::atanh(x) }

    "pow" { ALWAYS, "F=FF", Alu(Fpow) }
    "exp" { ALWAYS, "F=F", Vector(|b, x| exp(b, x[0])), |x, _| libm::exp(x) }
    "log" { ALWAYS, "F=F", Vector(|b, x| log(b, x[0])), |x, _| libm::log(x) }
    "exp2" { ALWAYS, "F=F", Alu(Fexp2) }
    "log2" { ALWAYS, "F=F", Alu(Flog2) }
    "sqrt" { ALWAYS, "F=F", Alu(Fsqrt) }
    "inversesqrt" { ALWAYS, "F=F", Alu(Frsq) }

    "abs" { ALWAYS, "F=F", Alu(Fabs); INTEGER_FORMS, "I=I", Alu(Iabs) }
    "sign" { ALWAYS, "F=F", Alu(Fsign); INTEGER_FORMS, "I=I", Alu(Isign) }
    "floor" { ALWAYS, "F=F", Alu(Ffloor) }
    "ceil" { ALWAYS, "F=F", Alu(Fceil) }
    "fract" { ALWAYS, "F=F", Alu(Ffract) }
    "trunc" { MODERN, "F=F", Alu(Ftrunc) }
    "round" { MODERN, "F=F", Alu(FroundEven) }
    "roundEven" { MODERN, "F=F", Alu(FroundEven) }
    "mod" { ALWAYS, "F=FF V=Vf", Alu(Fmod) }
    "modf" { MODERN, "F=F>F", General(|b, x| modf(b, x[0].vectors[0])) }
    "min" { ALWAYS, "F=FF V=Vf", Alu(Fmin); INTEGER_FORMS, "I=II J=Ji U=UU W=Wu", Typed(MIN) }
    "max" { ALWAYS, "F=FF V=Vf", Alu(Fmax); INTEGER_FORMS, "I=II J=Ji U=UU W=Wu", Typed(MAX) }
    "clamp" { ALWAYS, "F=FFF V=Vff", General(clamp); INTEGER_FORMS, "I=III J=Jii U=UUU W=Wuu", General(clamp) }
    "mix" { ALWAYS, "F=FFF V=VVf", Alu(Flrp); MODERN, "F=FFB", Vector(choose);
            since(450, 310), "I=IIB U=UUB B=BBB", Vector(choose) }
    "step" { ALWAYS, "F=FF V=fV", Vector(step) }
    "smoothstep" { ALWAYS, "F=FFF V=ffV", Vector(|b, x| smoothstep(b, x[0], x[1], x[2])) }
    "fma" { Since::LATE_GPU_SHADER_5, "F=FFF", Alu(Ffma) }
    "isnan" { MODERN, "B=F", Vector(|b, x| exactly(b, |b| b.alu(Fneu, &[x[0], x[0]]))) }
    "isinf" { MODERN, "B=F", Vector(|b, x| exactly(b, |b| is_infinite(b, x[0]))) }

    "floatBitsToInt" { BIT_ENCODING, "I=F", Vector(|b, x| b.bitcast(x[0], Scalar::Int)) }
    "floatBitsToUint" { BIT_ENCODING, "U=F", Vector(|b, x| b.bitcast(x[0], Scalar::Uint)) }
    "intBitsToFloat" { BIT_ENCODING, "F=I", Vector(|b, x| b.bitcast(x[0], Scalar::Float)) }
    "uintBitsToFloat" { BIT_ENCODING, "F=U", Vector(|b, x| b.bitcast(x[0], Scalar::Float)) }
    "packUnorm2x16" { UNORM_PAIRS, "u=2", Vector(|b, x| pack(b, x[0], Scalar::Uint)) }
    "packSnorm2x16" { since(420, 300), "u=2", Vector(|b, x| pack(b, x[0], Scalar::Int)) }
    "packUnorm4x8" { EXTENDED, "u=4", Vector(|b, x| pack(b, x[0], Scalar::Uint)) }
    "packSnorm4x8" { EXTENDED, "u=4", Vector(|b, x| pack(b, x[0], Scalar::Int)) }
    "unpackUnorm2x16" { UNORM_PAIRS, "2=u", Vector(|b, x| unpack(b, x[0], 2, Scalar::Uint)) }
    "unpackSnorm2x16" { since(420, 300), "2=u", Vector(|b, x| unpack(b, x[0], 2, Scalar::Int)) }
    "unpackUnorm4x8" { EXTENDED, "4=u", Vector(|b, x| unpack(b, x[0], 4, Scalar::Uint)) }
    "unpackSnorm4x8" { EXTENDED, "4=u", Vector(|b, x| unpack(b, x[0], 4, Scalar::Int)) }
    "packHalf2x16" { since(420, 300), "u=2", Vector(|b, x| b.alu(PackHalf, &[x[0].lane(0), x[0].lane(1)])) }
    "unpackHalf2x16" { since(420, 300), "2=u", Vector(unpack_halves) }

    "bitfieldExtract" { EXTENDED, "I=Iii", Vector(|b, x| bits::extract(b, Ibfe, x));
                        EXTENDED, "U=Uii", Vector(|b, x| bits::extract(b, Ubfe, x)) }
    "bitfieldInsert" { EXTENDED, "I=IIii U=UUii", Vector(bits::insert) }
    "bitfieldReverse" { EXTENDED, "I=I U=U", Alu(BitfieldReverse) }
    "bitCount" { EXTENDED, "I=I I=U", Alu(BitCount) }
    "findLSB" { EXTENDED, "I=I I=U", Alu(FindLsb) }
    "findMSB" { EXTENDED, "I=I", Vector(|b, x| bits::find_msb(b, IfindMsbRev, x[0]));
                EXTENDED, "I=U", Vector(|b, x| bits::find_msb(b, UfindMsbRev, x[0])) }
    "uaddCarry" { EXTENDED, "U=UU>U", General(|b, x| bits::each(b, [Iadd, UaddCarry], x)) }
    "usubBorrow" { EXTENDED, "U=UU>U", General(|b, x| bits::each(b, [Isub, UsubBorrow], x)) }
    "umulExtended" { EXTENDED, "v=UU>UU", General(|b, x| bits::each(b, [UmulHigh, Imul], x)) }
    "imulExtended" { EXTENDED, "v=II>II", General(|b, x| bits::each(b, [ImulHigh, Imul], x)) }
    "ldexp" { EXTENDED, "F=FI", Vector(|b, x| exactly(b, |b| bits::ldexp(b, x[0], x[1]))) }
    "frexp" { EXTENDED, "F=F>I", General(|b, x| bits::frexp(b, x[0].vectors[0])) }

    "length" { ALWAYS, "f=F", Vector(|b, x| length(b, x[0])) }
    "distance" { ALWAYS, "f=FF", Vector(distance) }
    "dot" { ALWAYS, "f=FF", Vector(|b, x| b.dot(x[0], x[1])) }
    "cross" { ALWAYS, "3=33", Vector(|b, x| cross(b, x[0], x[1])) }
    "normalize" { ALWAYS, "F=F", Vector(|b, x| normalize(b, x[0])) }
    "faceforward" { ALWAYS, "F=FFF", Vector(|b, x| faceforward(b, x[0], x[1], x[2])) }
    "reflect" { ALWAYS, "F=FF", Vector(|b, x| reflect(b, x[0], x[1])) }
    "refract" { ALWAYS, "F=FFf", Vector(|b, x| refract(b, x[0], x[1], x[2])) }

    "matrixCompMult" { ALWAYS, "M=MM", General(multiply_entries) }
    "outerProduct" { since(120, 300), "P=VR", General(outer_product) }
    "transpose" { since(120, 300), "T=M", General(|b, x| geometry::transpose(b, &x[0].vectors)) }
    "determinant" { since(150, 300), "f=S", General(|b, x| smallvec![geometry::determinant(b, &x[0].vectors)]) }
    "inverse" { since(140, 300), "S=S", General(|b, x| geometry::inverse(b, &x[0].vectors)) }

    "lessThan" { ALWAYS, ORDERED, Compare(BinaryOp::Less) }
    "lessThanEqual" { ALWAYS, ORDERED, Compare(BinaryOp::LessEqual) }
    "greaterThan" { ALWAYS, ORDERED, Compare(BinaryOp::Greater) }
    "greaterThanEqual" { ALWAYS, ORDERED, Compare(BinaryOp::GreaterEqual) }
    "equal" { ALWAYS, "C=VV C=JJ C=WW C=CC", Compare(BinaryOp::Equal) }
    "notEqual" { ALWAYS, "C=VV C=JJ C=WW C=CC", Compare(BinaryOp::NotEqual) }
    "any" { ALWAYS, "b=C", Vector(|b, x| reduce(b, Ior, x[0])) }
    "all" { ALWAYS, "b=C", Vector(|b, x| reduce(b, Iand, x[0])) }
    "not" { ALWAYS, "C=C", Alu(Inot) }

    "dFdx" { DERIVATIVES, "F=F", Derivative(|b, x| derivative(b, Axis::X, x)) }
    "dFdy" { DERIVATIVES, "F=F", Derivative(|b, x| derivative(b, Axis::Y, x)) }
    "fwidth" { DERIVATIVES, "F=F", Derivative(fwidth) }
    "dFdxFine" { CONTROLLED, "F=F", Derivative(|b, x| derivative(b, Axis::X, x)) }
    "dFdyFine" { CONTROLLED, "F=F", Derivative(|b, x| derivative(b, Axis::Y, x)) }
    "fwidthFine" { CONTROLLED, "F=F", Derivative(fwidth) }
    "dFdxCoarse" { CONTROLLED, "F=F", Derivative(|b, x| derivative(b, Axis::X, x)) }
    "dFdyCoarse" { CONTROLLED, "F=F", Derivative(|b, x| derivative(b, Axis::Y, x)) }
    "fwidthCoarse" { CONTROLLED, "F=F", Derivative(fwidth) }

    // GLSL 4.40 defines noise to be zero, which is what drivers always gave.
    "noise1" { since(110, NEVER), "f=F", Vector(|b, _| b.float(0.0)) }
    "noise2" { since(110, NEVER), "2=F", Vector(|b, _| b.float(0.0).broadcast(2)) }
    "noise3" { since(110, NEVER), "3=F", Vector(|b, _| b.float(0.0).broadcast(3)) }
    "noise4" { since(110, NEVER), "4=F", Vector(|b, _| b.float(0.0).broadcast(4)) }
}

fn modf(b: &mut Builder, x: Src) -> Vectors {
    let whole = b.alu(Ftrunc, &[x]);
    smallvec![b.alu(Fsub, &[x, whole]), whole]
}

fn clamp(b: &mut Builder, operands: &[Operand]) -> Vectors {
    let scalar = operands[0].scalar;
    let [x, low, high] = [0, 1, 2].map(|index| operands[index].vectors[0]);
    let limits = (b.shader.constant(low), b.shader.constant(high));
    if scalar == Scalar::Float && limits == (Some(0), Some(1f32.to_bits())) {
        return smallvec![b.alu(Fsat, &[x])];
    }
    let raised = b.alu(by_type(scalar, MAX), &[x, low]);
    smallvec![b.alu(by_type(scalar, MIN), &[raised, high])]
}

fn choose(b: &mut Builder, x: &[Src]) -> Src {
    b.alu(Bcsel, &[x[2], x[1], x[0]])
}

fn step(b: &mut Builder, x: &[Src]) -> Src {
    let reached = b.alu(Fge, &[x[1], x[0]]);
    b.alu(B2f, &[reached])
}

fn smoothstep(b: &mut Builder, low: Src, high: Src, x: Src) -> Src {
    let distances = [b.alu(Fsub, &[x, low]), b.alu(Fsub, &[high, low])];
    let fraction = b.alu(Fdiv, &distances);
    let t = b.alu(Fsat, &[fraction]);
    let falling = with(b, Fmul, t, -2.0);
    let factors = [b.alu(Fmul, &[t, t]), with(b, Fadd, falling, 3.0)];
    b.alu(Fmul, &factors)
}

/// Emits instructions as `exact`. Tests for NaN and infinity need that, because the optimiser may
/// otherwise assume that there are none.
fn exactly(b: &mut Builder, emit: impl FnOnce(&mut Builder) -> Src) -> Src {
    let before = std::mem::replace(&mut b.exact, true);
    let result = emit(b);
    b.exact = before;
    result
}

fn is_infinite(b: &mut Builder, x: Src) -> Src {
    let magnitude = b.alu(Fabs, &[x]);
    with(b, Feq, magnitude, f32::INFINITY)
}

/// For a word packed into `lanes` fields, the number of bits in a field and the field value that
/// stands for 1.0.
fn field_format(lanes: u8, field: Scalar) -> (u32, f32) {
    let bits = 32 / u32::from(lanes);
    (bits, ((1u32 << (bits - u32::from(field == Scalar::Int))) - 1) as f32)
}

fn pack(b: &mut Builder, x: Src, field: Scalar) -> Src {
    let (bits, scale) = field_format(x.width(), field);
    let raised = with(b, Fmax, x, if field == Scalar::Int { -1.0 } else { 0.0 });
    let clamped = with(b, Fmin, raised, 1.0);
    let scaled = with(b, Fmul, clamped, scale);
    let rounded = b.alu(FroundEven, &[scaled]);
    let mut fields = b.alu(F2i, &[rounded]);
    if field == Scalar::Int {
        let mask = b.int((1 << bits) - 1);
        fields = b.alu(Iand, &[fields, mask]);
    }
    let shifts = b.constant(Scalar::Int, &[0, bits, 2 * bits, 3 * bits][..x.width().into()]);
    let placed = b.alu(Ishl, &[fields, shifts]);
    reduce(b, Ior, placed)
}

fn unpack(b: &mut Builder, word: Src, lanes: u8, field: Scalar) -> Src {
    let (bits, scale) = field_format(lanes, field);
    let shifts = b.constant(Scalar::Int, &[3 * bits, 2 * bits, bits, 0][usize::from(4 - lanes)..]);
    let (at_top, down) = (b.alu(Ishl, &[word, shifts]), b.int(32 - bits as i32));
    let fields = lanewise(b, BinaryOp::ShiftRight, field, at_top, down);
    let floats = b.alu(I2f, &[fields]);
    let fractions = with(b, Fdiv, floats, scale);
    if field == Scalar::Int { with(b, Fmax, fractions, -1.0) } else { fractions }
}

fn unpack_halves(b: &mut Builder, x: &[Src]) -> Src {
    let halves = [UnpackHalfLow, UnpackHalfHigh].map(|op| b.alu(op, x));
    b.vector(&halves)
}

fn distance(b: &mut Builder, x: &[Src]) -> Src {
    let difference = b.alu(Fsub, x);
    length(b, difference)
}

fn multiply_entries(b: &mut Builder, x: &[Operand]) -> Vectors {
    x[0].vectors
        .iter()
        .zip(&x[1].vectors)
        .map(|(&left, &right)| b.alu(Fmul, &[left, right]))
        .collect()
}

fn outer_product(b: &mut Builder, x: &[Operand]) -> Vectors {
    let (column, row) = (x[0].vectors[0], x[1].vectors[0]);
    (0..row.width()).map(|lane| b.alu(Fmul, &[column, row.lane(lane)])).collect()
}

fn derivative(b: &mut Builder, axis: Axis, x: Src) -> Src {
    b.emit(Op::Derivative(axis), &[x], Scalar::Float, x.width())
}

fn fwidth(b: &mut Builder, x: Src) -> Src {
    let slopes = [Axis::X, Axis::Y].map(|axis| derivative(b, axis, x));
    let magnitudes = slopes.map(|slope| b.alu(Fabs, &[slope]));
    b.alu(Fadd, &magnitudes)
}
