//! The table of ALU operations: names, types, properties and evaluation, each declared once.

use base::machine::{
    Lane, NumberModel, POISON, Scalar, TRUE, Vec4, cosine_of_turns, sine_of_turns,
};
use half::f16;

/// The type of an operation's result.
#[derive(Clone, Copy)]
enum Output {
    Float,
    Int,
    Uint,
    Bool,
    /// The result has the type of the source at this index.
    Like(usize),
}

/// How an operation computes its result. All but the last three variants work lane by lane.
#[derive(Clone, Copy)]
enum Evaluation {
    /// A function of floats, whose result the number model rounds.
    Arithmetic(fn(f32, f32, f32) -> f32),
    /// A function of several arithmetic steps, which rounds each step with its last argument.
    Compound(fn(f32, f32, f32, &dyn Fn(f32) -> f32) -> f32),
    Compare(fn(f32, f32) -> bool),
    Signed(fn(i32, i32, i32) -> i32),
    Bits(fn(u32, u32, u32) -> u32),
    /// Gives the second source if the first passes the test, and otherwise the third. The source
    /// that is not chosen may be poison.
    Select(fn(u32) -> bool),
    /// Builds a vector from this many scalars.
    Gather(u8),
    /// Multiplies the sources, and adds up this many lanes of the product.
    Sum(u8),
    Cube,
}

struct AluInfo {
    name: &'static str,
    sources: usize,
    output: Output,
    /// The first two sources may be swapped.
    commutative: bool,
    help: &'static str,
    evaluation: Evaluation,
}

macro_rules! alu_ops {
    ($($op:ident $name:literal $sources:literal $output:expr, $order:ident $help:literal $evaluation:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum AluOp { $(#[doc = $help] $op),* }

        impl AluOp {
            pub const ALL: &[AluOp] = &[$(AluOp::$op),*];
        }

        static TABLE: &[AluInfo] = {
            use {Evaluation::*, Output::*};
            const COMMUTES: bool = true;
            const ORDERED: bool = false;
            &[$(AluInfo {
                name: $name,
                sources: $sources,
                output: $output,
                commutative: $order,
                help: $help,
                evaluation: $evaluation,
            }),*]
        };
    };
}

alu_ops! {
    Mov "mov" 1 Like(0), ORDERED "A copy of a." Bits(|a, _, _| a);
    Bitcast "bitcast" 1 Like(0), ORDERED "The bits of a, meant as another type." Bits(|a, _, _| a);
    Vec2 "vec2" 2 Like(0), ORDERED "Two scalars as a vector." Gather(2);
    Vec3 "vec3" 3 Like(0), ORDERED "Three scalars as a vector." Gather(3);
    Vec4 "vec4" 4 Like(0), ORDERED "Four scalars as a vector." Gather(4);

    Fneg "fneg" 1 Float, ORDERED "-a" Bits(|a, _, _| a ^ SIGN);
    Fabs "fabs" 1 Float, ORDERED "The magnitude of a." Bits(|a, _, _| a & !SIGN);
    Fsat "fsat" 1 Float, ORDERED "a clamped to 0..1; NaN gives 0." Arithmetic(|a, _, _| min(max(a, 0.0), 1.0));
    Fsign "fsign" 1 Float, ORDERED "-1, 0 or 1, by the sign of a." Arithmetic(|a, _, _| sign(a));
    Ffloor "ffloor" 1 Float, ORDERED "a rounded down." Arithmetic(|a, _, _| libm::floorf(a));
    Fceil "fceil" 1 Float, ORDERED "a rounded up." Arithmetic(|a, _, _| libm::ceilf(a));
    Ftrunc "ftrunc" 1 Float, ORDERED "a rounded towards zero." Arithmetic(|a, _, _| libm::truncf(a));
    FroundEven "fround_even" 1 Float, ORDERED "a rounded to nearest, ties to even." Arithmetic(|a, _, _| libm::rintf(a));
    Ffract "ffract" 1 Float, ORDERED "a - floor(a)" Arithmetic(|a, _, _| a - libm::floorf(a));
    Frcp "frcp" 1 Float, ORDERED "1 / a" Arithmetic(|a, _, _| 1.0 / a);
    Fsqrt "fsqrt" 1 Float, ORDERED "The square root of a." Arithmetic(|a, _, _| libm::sqrtf(a));
    Frsq "frsq" 1 Float, ORDERED "1 / sqrt(a)" Arithmetic(|a, _, _| (1.0 / libm::sqrt(a.into())) as f32);
    Fexp2 "fexp2" 1 Float, ORDERED "2 to the power a." Arithmetic(|a, _, _| libm::exp2f(a));
    Flog2 "flog2" 1 Float, ORDERED "The logarithm of a to base 2." Arithmetic(|a, _, _| libm::log2f(a));
    Fsin "fsin" 1 Float, ORDERED "The sine of a radians." Arithmetic(|a, _, _| libm::sinf(a));
    Fcos "fcos" 1 Float, ORDERED "The cosine of a radians." Arithmetic(|a, _, _| libm::cosf(a));
    FsinTurns "fsin_normalized_2_pi" 1 Float, ORDERED "The sine of a whole turns." Arithmetic(|a, _, _| sine_of_turns(a) as f32);
    FcosTurns "fcos_normalized_2_pi" 1 Float, ORDERED "The cosine of a whole turns." Arithmetic(|a, _, _| cosine_of_turns(a) as f32);
    Fadd "fadd" 2 Float, COMMUTES "a + b" Arithmetic(|a, b, _| a + b);
    Fsub "fsub" 2 Float, ORDERED "a - b" Arithmetic(|a, b, _| a - b);
    Fmul "fmul" 2 Float, COMMUTES "a * b" Arithmetic(|a, b, _| a * b);
    Fmulz "fmulz" 2 Float, COMMUTES "a * b, but 0 if either is 0, even against infinity." Arithmetic(|a, b, _| if a == 0.0 || b == 0.0 { 0.0 } else { a * b });
    Fdiv "fdiv" 2 Float, ORDERED "a / b" Arithmetic(|a, b, _| a / b);
    Fmod "fmod" 2 Float, ORDERED "a - b * floor(a / b)" Compound(|a, b, _, round| a - round(b * libm::floorf(round(a / b))));
    Fpow "fpow" 2 Float, ORDERED "a to the power b." Arithmetic(|a, b, _| libm::powf(a, b));
    Fmin "fmin" 2 Float, COMMUTES "The smaller of a and b." Arithmetic(|a, b, _| min(a, b));
    Fmax "fmax" 2 Float, COMMUTES "The larger of a and b." Arithmetic(|a, b, _| max(a, b));
    Ffma "ffma" 3 Float, COMMUTES "a * b + c, with the product rounded." Compound(|a, b, c, round| round(a * b) + c);
    Flrp "flrp" 3 Float, ORDERED "a * (1 - c) + b * c" Compound(|a, b, c, round| round(a * round(1.0 - c)) + round(b * c));
    Fdot2 "fdot2" 2 Float, COMMUTES "The dot product of two lanes." Sum(2);
    Fdot3 "fdot3" 2 Float, COMMUTES "The dot product of three lanes." Sum(3);
    Fdot4 "fdot4" 2 Float, COMMUTES "The dot product of four lanes." Sum(4);
    Fsum3 "fsum3" 1 Float, ORDERED "The sum of three lanes." Sum(3);
    Fsum4 "fsum4" 1 Float, ORDERED "The sum of four lanes." Sum(4);
    Cube "cube_amd" 1 Float, ORDERED "A direction as (t, s, twice the major component, cube face)." Evaluation::Cube;

    Slt "slt" 2 Float, ORDERED "1.0 if a < b, else 0.0." Compare(|a, b| a < b);
    Sge "sge" 2 Float, ORDERED "1.0 if a >= b, else 0.0." Compare(|a, b| a >= b);
    Seq "seq" 2 Float, COMMUTES "1.0 if a == b, else 0.0." Compare(|a, b| a == b);
    Sne "sne" 2 Float, COMMUTES "1.0 if a != b, else 0.0." Compare(|a, b| a != b);
    Flt "flt" 2 Bool, ORDERED "a < b, for floats." Compare(|a, b| a < b);
    Fge "fge" 2 Bool, ORDERED "a >= b, for floats." Compare(|a, b| a >= b);
    Feq "feq" 2 Bool, COMMUTES "a == b, for floats." Compare(|a, b| a == b);
    Fneu "fneu" 2 Bool, COMMUTES "a != b, for floats." Compare(|a, b| a != b);
    Ilt "ilt" 2 Bool, ORDERED "a < b, signed." Signed(|a, b, _| -i32::from(a < b));
    Ige "ige" 2 Bool, ORDERED "a >= b, signed." Signed(|a, b, _| -i32::from(a >= b));
    Ieq "ieq" 2 Bool, COMMUTES "a == b, for integers or booleans." Signed(|a, b, _| -i32::from(a == b));
    Ine "ine" 2 Bool, COMMUTES "a != b, for integers or booleans." Signed(|a, b, _| -i32::from(a != b));
    Ult "ult" 2 Bool, ORDERED "a < b, unsigned." Bits(|a, b, _| TRUE * u32::from(a < b));
    Uge "uge" 2 Bool, ORDERED "a >= b, unsigned." Bits(|a, b, _| TRUE * u32::from(a >= b));

    Bcsel "bcsel" 3 Like(1), ORDERED "b if a is true, else c." Select(|a| a != 0);
    Fcsel "fcsel" 3 Like(1), ORDERED "b if the float a is not 0, else c." Select(|a| f32::from_bits(a) != 0.0);
    FcselGt "fcsel_gt" 3 Like(1), ORDERED "b if the float a > 0, else c." Select(|a| f32::from_bits(a) > 0.0);
    FcselGe "fcsel_ge" 3 Like(1), ORDERED "b if the float a >= 0, else c." Select(|a| f32::from_bits(a) >= 0.0);
    IcselGt "i32csel_gt" 3 Like(1), ORDERED "b if the integer a > 0, else c." Select(|a| a as i32 > 0);
    IcselGe "i32csel_ge" 3 Like(1), ORDERED "b if the integer a >= 0, else c." Select(|a| a as i32 >= 0);

    Ineg "ineg" 1 Like(0), ORDERED "-a" Signed(|a, _, _| a.wrapping_neg());
    Iabs "iabs" 1 Int, ORDERED "The magnitude of a." Signed(|a, _, _| a.wrapping_abs());
    Isign "isign" 1 Int, ORDERED "-1, 0 or 1, by the sign of a." Signed(|a, _, _| a.signum());
    Iadd "iadd" 2 Like(0), COMMUTES "a + b, wrapping." Bits(|a, b, _| a.wrapping_add(b));
    Isub "isub" 2 Like(0), ORDERED "a - b, wrapping." Bits(|a, b, _| a.wrapping_sub(b));
    Imul "imul" 2 Like(0), COMMUTES "a * b, wrapping." Bits(|a, b, _| a.wrapping_mul(b));
    Idiv "idiv" 2 Int, ORDERED "a / b, signed, towards zero." Signed(|a, b, _| if b == 0 { 0 } else { a.wrapping_div(b) });
    Irem "irem" 2 Int, ORDERED "The remainder of a / b, with the sign of a." Signed(|a, b, _| a.checked_rem(b).unwrap_or(0));
    Udiv "udiv" 2 Uint, ORDERED "a / b, unsigned." Bits(|a, b, _| a.checked_div(b).unwrap_or(0));
    Umod "umod" 2 Uint, ORDERED "The remainder of a / b, unsigned." Bits(|a, b, _| a.checked_rem(b).unwrap_or(0));
    UmulHigh "umul_high" 2 Uint, COMMUTES "The upper half of the unsigned 64-bit product." Bits(|a, b, _| ((u64::from(a) * u64::from(b)) >> 32) as u32);
    Umul24 "umul24" 2 Uint, COMMUTES "The product of the low 24 bits of a and b." Bits(|a, b, _| multiply_24(a, b));
    Umad24 "umad24" 3 Uint, COMMUTES "The product of the low 24 bits of a and b, plus c." Bits(|a, b, c| multiply_24(a, b).wrapping_add(c));
    Imin "imin" 2 Int, COMMUTES "The smaller of a and b, signed." Signed(|a, b, _| a.min(b));
    Imax "imax" 2 Int, COMMUTES "The larger of a and b, signed." Signed(|a, b, _| a.max(b));
    Umin "umin" 2 Uint, COMMUTES "The smaller of a and b, unsigned." Bits(|a, b, _| a.min(b));
    Umax "umax" 2 Uint, COMMUTES "The larger of a and b, unsigned." Bits(|a, b, _| a.max(b));
    Iand "iand" 2 Like(0), COMMUTES "a AND b, for bits or booleans." Bits(|a, b, _| a & b);
    Ior "ior" 2 Like(0), COMMUTES "a OR b, for bits or booleans." Bits(|a, b, _| a | b);
    Ixor "ixor" 2 Like(0), COMMUTES "a XOR b, for bits or booleans." Bits(|a, b, _| a ^ b);
    Inot "inot" 1 Like(0), ORDERED "NOT a, for bits or booleans." Bits(|a, _, _| !a);
    BitfieldSelect "bitfield_select" 3 Like(1), ORDERED "The bits of b where a has ones, of c elsewhere." Bits(|a, b, c| a & b | !a & c);
    Bfm "bfm" 2 Uint, ORDERED "A mask of a ones, shifted left by b; both count modulo 32." Bits(|a, b, _| mask(a).wrapping_shl(b));
    Ubfe "ubfe" 3 Uint, ORDERED "The c bits of a from bit b; both count modulo 32." Bits(|a, b, c| a.wrapping_shr(b) & mask(c));
    Ibfe "ibfe" 3 Int, ORDERED "The c bits of a from bit b, sign-extended; both count modulo 32." Signed(signed_field);
    BitfieldReverse "bitfield_reverse" 1 Like(0), ORDERED "The bits of a in reverse order." Bits(|a, _, _| a.reverse_bits());
    BitCount "bit_count" 1 Int, ORDERED "The number of ones in a." Bits(|a, _, _| a.count_ones());
    FindLsb "find_lsb" 1 Int, ORDERED "The number of zeros below the lowest one of a; -1 for 0." Bits(|a, _, _| found(a.trailing_zeros()));
    UfindMsbRev "ufind_msb_rev" 1 Int, ORDERED "The number of zeros above the highest one of a; -1 for 0." Bits(|a, _, _| found(a.leading_zeros()));
    IfindMsbRev "ifind_msb_rev" 1 Int, ORDERED "The number of leading bits of a that equal its sign; -1 if all do." Bits(|a, _, _| found(a.leading_zeros().max(a.leading_ones())));
    ImulHigh "imul_high" 2 Int, COMMUTES "The upper half of the signed 64-bit product." Signed(|a, b, _| ((i64::from(a) * i64::from(b)) >> 32) as i32);
    UaddCarry "uadd_carry" 2 Uint, COMMUTES "The carry of a + b." Bits(|a, b, _| a.overflowing_add(b).1.into());
    UsubBorrow "usub_borrow" 2 Uint, ORDERED "The borrow of a - b." Bits(|a, b, _| (a < b).into());
    Ishl "ishl" 2 Like(0), ORDERED "a shifted left by b." Bits(|a, b, _| a.wrapping_shl(b));
    Ishr "ishr" 2 Int, ORDERED "a shifted right by b, keeping its sign." Signed(|a, b, _| a.wrapping_shr(b as u32));
    Ushr "ushr" 2 Uint, ORDERED "a shifted right by b, filling with zeros." Bits(|a, b, _| a.wrapping_shr(b));

    B2f "b2f32" 1 Float, ORDERED "1.0 if a is true, else 0.0." Bits(|a, _, _| f32::from(a != 0).to_bits());
    B2i "b2i32" 1 Int, ORDERED "1 if a is true, else 0." Bits(|a, _, _| u32::from(a != 0));
    I2f "i2f32" 1 Float, ORDERED "A signed integer as a float." Bits(|a, _, _| (a as i32 as f32).to_bits());
    U2f "u2f32" 1 Float, ORDERED "An unsigned integer as a float." Bits(|a, _, _| (a as f32).to_bits());
    F2i "f2i32" 1 Int, ORDERED "A float as a signed integer, towards zero." Bits(|a, _, _| f32::from_bits(a) as i32 as u32);
    F2u "f2u32" 1 Uint, ORDERED "A float as an unsigned integer, towards zero." Bits(|a, _, _| f32::from_bits(a) as u32);
    PackHalf "pack_half_2x16_split" 2 Uint, ORDERED "a and b as the low and the high fp16 of a word." Bits(|a, b, _| to_half(a) | to_half(b) << 16);
    UnpackHalfLow "unpack_half_2x16_split_x" 1 Float, ORDERED "The low fp16 of a word." Bits(|a, _, _| from_half(a));
    UnpackHalfHigh "unpack_half_2x16_split_y" 1 Float, ORDERED "The high fp16 of a word." Bits(|a, _, _| from_half(a >> 16));
}

const SIGN: u32 = 1 << 31;

/// The smaller of two floats. Unlike `f32::min`, it orders -0 below +0 on every processor.
fn min(a: f32, b: f32) -> f32 {
    if b.is_nan() || (!a.is_nan() && a.total_cmp(&b).is_le()) { a } else { b }
}

fn max(a: f32, b: f32) -> f32 {
    -min(-a, -b)
}

fn sign(a: f32) -> f32 {
    f32::from(a > 0.0) - f32::from(a < 0.0)
}

fn mask(bits: u32) -> u32 {
    1u32.wrapping_shl(bits) - 1
}

fn signed_field(word: i32, offset: i32, bits: i32) -> i32 {
    let unused = 32 - (bits as u32 & 31);
    word.wrapping_shr(offset as u32).checked_shl(unused).map_or(0, |field| field >> unused)
}

/// A count of 32 means that a search found no bit.
fn found(count: u32) -> u32 {
    if count == 32 { u32::MAX } else { count }
}

fn multiply_24(a: u32, b: u32) -> u32 {
    (a & 0xff_ffff).wrapping_mul(b & 0xff_ffff)
}

fn to_half(float: u32) -> u32 {
    f16::from_f32(f32::from_bits(float)).to_bits().into()
}

/// A NaN loses its sign and payload, as in any other float operation.
fn from_half(bits: u32) -> u32 {
    NumberModel::F32.round(f16::from_bits(bits as u16).to_f32()).to_bits()
}

/// Evaluates `cube_amd`: a direction becomes t, s, twice the major component, and the face.
fn cube_face([x, y, z]: [f32; 3]) -> [f32; 4] {
    if z.abs() >= x.abs() && z.abs() >= y.abs() {
        if z < 0.0 { [-y, -x, 2.0 * z, 5.0] } else { [-y, x, 2.0 * z, 4.0] }
    } else if y.abs() >= x.abs() {
        if y < 0.0 { [-z, x, 2.0 * y, 3.0] } else { [z, x, 2.0 * y, 2.0] }
    } else if x < 0.0 {
        [-y, z, 2.0 * x, 1.0]
    } else {
        [-y, -z, 2.0 * x, 0.0]
    }
}

impl AluOp {
    fn info(self) -> &'static AluInfo {
        &TABLE[self as usize]
    }

    pub fn name(self) -> &'static str {
        self.info().name
    }

    pub fn from_name(name: &str) -> Option<AluOp> {
        AluOp::ALL.iter().copied().find(|op| op.name() == name)
    }

    pub fn help(self) -> &'static str {
        self.info().help
    }

    pub fn sources(self) -> usize {
        self.info().sources
    }

    /// Whether the first two sources may be swapped.
    pub fn is_commutative(self) -> bool {
        self.info().commutative
    }

    /// The operation that makes a vector of `width` scalars.
    pub fn vec(width: u8) -> AluOp {
        [AluOp::Mov, AluOp::Vec2, AluOp::Vec3, AluOp::Vec4][usize::from(width) - 1]
    }

    pub fn is_vec(self) -> bool {
        matches!(self, AluOp::Vec2 | AluOp::Vec3 | AluOp::Vec4)
    }

    /// Whether the operation only moves lanes, as `mov` and `vecN` do.
    pub(crate) fn is_copy(self) -> bool {
        self == AluOp::Mov || self.is_vec()
    }

    /// The number of lanes that the operation reads of each source, or `None` if it works lane by
    /// lane.
    pub fn input_width(self) -> Option<u8> {
        match self.info().evaluation {
            Evaluation::Gather(_) => Some(1),
            Evaluation::Sum(lanes) => Some(lanes),
            Evaluation::Cube => Some(3),
            _ => None,
        }
    }

    /// The number of lanes in the result, or `None` if the operation works lane by lane.
    pub fn output_width(self) -> Option<u8> {
        match self.info().evaluation {
            Evaluation::Gather(lanes) => Some(lanes),
            Evaluation::Sum(_) => Some(1),
            Evaluation::Cube => Some(4),
            _ => None,
        }
    }

    pub fn result_scalar(self, source_scalar: impl FnOnce(usize) -> Scalar) -> Scalar {
        match self.info().output {
            Output::Float => Scalar::Float,
            Output::Int => Scalar::Int,
            Output::Uint => Scalar::Uint,
            Output::Bool => Scalar::Bool,
            Output::Like(index) => source_scalar(index),
        }
    }

    /// Computes the first `width` lanes of the result, from sources that are already swizzled.
    pub fn evaluate(self, sources: &[Vec4], width: u8, model: NumberModel) -> Vec4 {
        let mut result = POISON;
        match self.info().evaluation {
            Evaluation::Gather(_) => {
                result.iter_mut().zip(sources).for_each(|(lane, source)| *lane = source[0]);
            }
            Evaluation::Sum(lanes) => result[0] = sum_of_products(sources, lanes, model),
            Evaluation::Cube => {
                if let [Some(x), Some(y), Some(z), _] = sources[0] {
                    result =
                        cube_face([x, y, z].map(f32::from_bits)).map(|lane| Some(lane.to_bits()));
                }
            }
            _ => {
                for (index, lane) in result.iter_mut().enumerate().take(width.into()) {
                    let operand =
                        |source: usize| sources.get(source).map_or(Some(0), |it| it[index]);
                    *lane = self.evaluate_lane([operand(0), operand(1), operand(2)], model);
                }
            }
        }
        // Chips differ in how they treat a NaN, so the model of any legal implementation gives
        // poison.
        if matches!(model, NumberModel::Perturbed { .. })
            && let Evaluation::Arithmetic(_) | Evaluation::Compound(_) | Evaluation::Sum(_) =
                self.info().evaluation
        {
            result = result.map(|lane| lane.filter(|&bits| !f32::from_bits(bits).is_nan()));
        }
        result
    }

    /// If the operation is a plain function of floats in each lane, that function. Its result is yet
    /// to be rounded.
    pub(crate) fn arithmetic(self) -> Option<fn(f32, f32, f32) -> f32> {
        match self.info().evaluation {
            Evaluation::Arithmetic(compute) => Some(compute),
            _ => None,
        }
    }

    /// Whether GLSL leaves the result undefined for these operands, although the table gives one.
    pub(crate) fn is_undefined_for(self, a: u32, b: u32) -> bool {
        let (x, y) = (f32::from_bits(a), f32::from_bits(b));
        match self {
            AluOp::Fpow => x < 0.0 || (x == 0.0 && y <= 0.0),
            AluOp::Idiv | AluOp::Udiv | AluOp::Umod => b == 0,
            AluOp::Irem => (a as i32) < 0 || b as i32 <= 0,
            AluOp::Ishl | AluOp::Ishr | AluOp::Ushr => b >= 32,
            AluOp::F2i => !(-2_147_483_648.0..2_147_483_648.0).contains(&x),
            AluOp::F2u => x <= -1.0 || x >= 4_294_967_296.0,
            _ => false,
        }
    }

    fn evaluate_lane(self, [a, b, c]: [Lane; 3], model: NumberModel) -> Lane {
        let info = self.info();
        if let Evaluation::Select(test) = info.evaluation {
            return if test(a?) { b } else { c };
        }
        let (a, b, c) = (a?, b?, c?);
        if matches!(model, NumberModel::Perturbed { .. }) && self.is_undefined_for(a, b) {
            return None;
        }
        let [x, y, z] = [a, b, c].map(f32::from_bits);
        let compare = |holds: fn(f32, f32) -> bool| {
            let [x, y] = model.compared([x, y]);
            holds(x, y)
        };
        Some(match (info.evaluation, info.output) {
            (Evaluation::Arithmetic(compute), _) => model.round(compute(x, y, z)).to_bits(),
            (Evaluation::Compound(compute), _) => {
                model.round(compute(x, y, z, &|step| model.round(step))).to_bits()
            }
            (Evaluation::Compare(holds), Output::Float) => f32::from(compare(holds)).to_bits(),
            (Evaluation::Compare(holds), _) => TRUE * u32::from(compare(holds)),
            (Evaluation::Signed(compute), _) => compute(a as i32, b as i32, c as i32) as u32,
            (Evaluation::Bits(compute), _) => compute(a, b, c),
            _ => return None,
        })
    }
}

fn sum_of_products(sources: &[Vec4], lanes: u8, model: NumberModel) -> Lane {
    let mut sum = -0.0;
    for lane in 0..usize::from(lanes) {
        let mut product = 1.0;
        for source in sources {
            product *= f32::from_bits(source[lane]?);
        }
        sum = model.round(sum + model.round(product));
    }
    Some(sum.to_bits())
}

/// A set of operations. It is a single integer so that targets can declare sets as constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AluOpSet(u128);

impl AluOpSet {
    pub const EMPTY: Self = Self(0);
    /// The operations behind GLSL 4.00's integer functions, which few processors have.
    pub const BIT_FUNCTIONS: Self = {
        use AluOp::*;
        Self::of(&[
            Bfm,
            Ubfe,
            Ibfe,
            BitfieldReverse,
            BitCount,
            FindLsb,
            UfindMsbRev,
            IfindMsbRev,
            ImulHigh,
            UaddCarry,
            UsubBorrow,
        ])
    };

    pub const fn with(self, op: AluOp) -> Self {
        Self(self.0 | 1 << op as u32)
    }

    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub const fn of(ops: &[AluOp]) -> Self {
        match ops {
            [] => Self(0),
            [first, rest @ ..] => Self::of(rest).with(*first),
        }
    }

    pub fn contains(self, op: AluOp) -> bool {
        self.0 >> op as u32 & 1 != 0
    }
}
