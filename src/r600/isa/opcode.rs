//! The table of ALU opcodes: encoding, units, help and evaluation, each declared once.

use base::machine::{cosine_of_turns, sine_of_turns};
use half::f16;

use super::Chip;

/// The slots in which an opcode can run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Units {
    Any,
    Vector,
    Trans,
    /// Only slot x.
    First,
    /// The operation is repeated in this many slots from x, which all give the same result.
    Replicated(u8),
    /// The slots in this mask work together, each on its own operands.
    Joined(u8),
    Absent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Equal,
    Greater,
    GreaterOrEqual,
    NotEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    Float,
    Signed,
    Unsigned,
}

/// What a comparison does with its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// 1.0 or 0.0.
    Number,
    /// All ones or all zeros.
    Mask,
    Predicate,
    Kill,
    /// a is compared with zero, and chooses b or c.
    Choice,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Comparison(pub Condition, pub Domain, pub Outcome);

#[derive(Clone, Copy)]
pub enum Evaluation {
    Arithmetic(fn(f32, f32, f32) -> f32),
    Bits(fn(u32, u32, u32) -> u32),
    ToFloat(fn(u32) -> f32),
    FromFloat(fn(f32) -> u32),
    /// A function of an angle in turns, which is defined up to 256 turns.
    Periodic(fn(f32) -> f64),
    Compare(Comparison),
    Move,
    /// The product of a and b, added to those of other slots.
    Dot(fn(f32, f32, f32) -> f32),
    /// A float operation that depends on other slots or on fragment parameters.
    Cooperative,
    /// The operation has no result that can be simulated.
    Effect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    Op2(u16),
    Op3(u16),
    Lds(u16),
}

struct Info {
    name: &'static str,
    code: Code,
    operands: u8,
    /// The slots that can run it on Evergreen, and those on Cayman.
    units: [Units; 2],
    help: &'static str,
    evaluation: Evaluation,
}

macro_rules! opcodes {
    ($($op:ident $name:literal $form:ident($code:literal) $operands:literal $units:ident $help:literal $evaluation:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Opcode { $(#[doc = $help] $op),* }

        impl Opcode {
            pub const ALL: &[Opcode] = &[$(Opcode::$op),*];

            pub(super) fn from_code(code: Code) -> Option<Opcode> {
                match code {
                    $(Code::$form($code) => Some(Opcode::$op),)*
                    _ => None,
                }
            }
        }

        static TABLE: &[Info] = {
            use {Condition::*, Domain::*, Evaluation::*, Outcome::*};
            &[$(Info {
                name: $name,
                code: Code::$form($code),
                operands: $operands,
                units: $units,
                help: $help,
                evaluation: $evaluation,
            }),*]
        };
    };
}

const ANY: [Units; 2] = [Units::Any, Units::Vector];
const VECTOR: [Units; 2] = [Units::Vector; 2];
const FIRST: [Units; 2] = [Units::First; 2];
const TRANSCENDENTAL: [Units; 2] = [Units::Trans, Units::Replicated(3)];
const MULTIPLIER: [Units; 2] = [Units::Trans, Units::Replicated(4)];
const CONVERTER: [Units; 2] = [Units::Trans, Units::Vector];
const ALL_FOUR: [Units; 2] = [Units::Joined(0b1111); 2];
const LOW_PAIR: [Units; 2] = [Units::Joined(0b0011); 2];
const HIGH_PAIR: [Units; 2] = [Units::Joined(0b1100); 2];
const EVERGREEN_ANY: [Units; 2] = [Units::Any, Units::Absent];
const EVERGREEN_TRANS: [Units; 2] = [Units::Trans, Units::Absent];

const fn test(condition: Condition, domain: Domain, outcome: Outcome) -> Evaluation {
    Evaluation::Compare(Comparison(condition, domain, outcome))
}

opcodes! {
    Add "ADD" Op2(0x00) 2 ANY "a + b" Arithmetic(|a, b, _| a + b);
    Mul "MUL" Op2(0x01) 2 ANY "a * b, but 0 if either is 0, even against infinity." Arithmetic(legacy_product);
    MulIeee "MUL_IEEE" Op2(0x02) 2 ANY "a * b" Arithmetic(|a, b, _| a * b);
    Max "MAX" Op2(0x03) 2 ANY "a if a >= b, else b." Arithmetic(|a, b, _| if a >= b { a } else { b });
    Min "MIN" Op2(0x04) 2 ANY "a if a < b, else b." Arithmetic(|a, b, _| if a < b { a } else { b });
    MaxDx10 "MAX_DX10" Op2(0x05) 2 ANY "The larger of a and b; a NaN yields the other." Arithmetic(|a, b, _| if a >= b || b.is_nan() { a } else { b });
    MinDx10 "MIN_DX10" Op2(0x06) 2 ANY "The smaller of a and b; a NaN yields the other." Arithmetic(|a, b, _| if a < b || b.is_nan() { a } else { b });
    SetE "SETE" Op2(0x08) 2 ANY "1.0 if a == b, else 0.0." test(Equal, Float, Number);
    SetGt "SETGT" Op2(0x09) 2 ANY "1.0 if a > b, else 0.0." test(Greater, Float, Number);
    SetGe "SETGE" Op2(0x0a) 2 ANY "1.0 if a >= b, else 0.0." test(GreaterOrEqual, Float, Number);
    SetNe "SETNE" Op2(0x0b) 2 ANY "1.0 if a != b, else 0.0." test(NotEqual, Float, Number);
    SetEDx10 "SETE_DX10" Op2(0x0c) 2 ANY "All ones if the floats a == b, else 0." test(Equal, Float, Mask);
    SetGtDx10 "SETGT_DX10" Op2(0x0d) 2 ANY "All ones if the floats a > b, else 0." test(Greater, Float, Mask);
    SetGeDx10 "SETGE_DX10" Op2(0x0e) 2 ANY "All ones if the floats a >= b, else 0." test(GreaterOrEqual, Float, Mask);
    SetNeDx10 "SETNE_DX10" Op2(0x0f) 2 ANY "All ones if the floats a != b, else 0." test(NotEqual, Float, Mask);
    Fract "FRACT" Op2(0x10) 1 ANY "a - floor(a)" Arithmetic(|a, _, _| a - libm::floorf(a));
    Trunc "TRUNC" Op2(0x11) 1 ANY "a rounded towards zero." Arithmetic(|a, _, _| libm::truncf(a));
    Ceil "CEIL" Op2(0x12) 1 ANY "a rounded up." Arithmetic(|a, _, _| libm::ceilf(a));
    Rndne "RNDNE" Op2(0x13) 1 ANY "a rounded to nearest, ties to even." Arithmetic(|a, _, _| libm::rintf(a));
    Floor "FLOOR" Op2(0x14) 1 ANY "a rounded down." Arithmetic(|a, _, _| libm::floorf(a));
    AshrInt "ASHR_INT" Op2(0x15) 2 ANY "a shifted right by b, keeping its sign." Bits(|a, b, _| (a as i32).wrapping_shr(b) as u32);
    LshrInt "LSHR_INT" Op2(0x16) 2 ANY "a shifted right by b, filling with zeros." Bits(|a, b, _| a.wrapping_shr(b));
    LshlInt "LSHL_INT" Op2(0x17) 2 ANY "a shifted left by b." Bits(|a, b, _| a.wrapping_shl(b));
    Mov "MOV" Op2(0x19) 1 ANY "A copy of a." Move;
    Nop "ALU_NOP" Op2(0x1a) 0 ANY "Nothing. It occupies a vector slot, so that the next instruction goes to t." Effect;
    PredSetGtUint "PRED_SETGT_UINT" Op2(0x1e) 2 ANY "Keeps the lanes where a > b, unsigned." test(Greater, Unsigned, Predicate);
    PredSetGeUint "PRED_SETGE_UINT" Op2(0x1f) 2 ANY "Keeps the lanes where a >= b, unsigned." test(GreaterOrEqual, Unsigned, Predicate);
    PredSetE "PRED_SETE" Op2(0x20) 2 ANY "Keeps the lanes where the floats a == b." test(Equal, Float, Predicate);
    PredSetGt "PRED_SETGT" Op2(0x21) 2 ANY "Keeps the lanes where the floats a > b." test(Greater, Float, Predicate);
    PredSetGe "PRED_SETGE" Op2(0x22) 2 ANY "Keeps the lanes where the floats a >= b." test(GreaterOrEqual, Float, Predicate);
    PredSetNe "PRED_SETNE" Op2(0x23) 2 ANY "Keeps the lanes where the floats a != b." test(NotEqual, Float, Predicate);
    KillE "KILLE" Op2(0x2c) 2 ANY "Discards the fragment if the floats a == b." test(Equal, Float, Kill);
    KillGt "KILLGT" Op2(0x2d) 2 ANY "Discards the fragment if the floats a > b." test(Greater, Float, Kill);
    KillGe "KILLGE" Op2(0x2e) 2 ANY "Discards the fragment if the floats a >= b." test(GreaterOrEqual, Float, Kill);
    KillNe "KILLNE" Op2(0x2f) 2 ANY "Discards the fragment if the floats a != b." test(NotEqual, Float, Kill);
    AndInt "AND_INT" Op2(0x30) 2 ANY "a AND b, bit by bit." Bits(|a, b, _| a & b);
    OrInt "OR_INT" Op2(0x31) 2 ANY "a OR b, bit by bit." Bits(|a, b, _| a | b);
    XorInt "XOR_INT" Op2(0x32) 2 ANY "a XOR b, bit by bit." Bits(|a, b, _| a ^ b);
    NotInt "NOT_INT" Op2(0x33) 1 ANY "NOT a, bit by bit." Bits(|a, _, _| !a);
    AddInt "ADD_INT" Op2(0x34) 2 ANY "a + b, wrapping." Bits(|a, b, _| a.wrapping_add(b));
    SubInt "SUB_INT" Op2(0x35) 2 ANY "a - b, wrapping." Bits(|a, b, _| a.wrapping_sub(b));
    MaxInt "MAX_INT" Op2(0x36) 2 ANY "The larger of a and b, signed." Bits(|a, b, _| (a as i32).max(b as i32) as u32);
    MinInt "MIN_INT" Op2(0x37) 2 ANY "The smaller of a and b, signed." Bits(|a, b, _| (a as i32).min(b as i32) as u32);
    MaxUint "MAX_UINT" Op2(0x38) 2 ANY "The larger of a and b, unsigned." Bits(|a, b, _| a.max(b));
    MinUint "MIN_UINT" Op2(0x39) 2 ANY "The smaller of a and b, unsigned." Bits(|a, b, _| a.min(b));
    SetEInt "SETE_INT" Op2(0x3a) 2 ANY "All ones if the integers a == b, else 0." test(Equal, Signed, Mask);
    SetGtInt "SETGT_INT" Op2(0x3b) 2 ANY "All ones if a > b, signed, else 0." test(Greater, Signed, Mask);
    SetGeInt "SETGE_INT" Op2(0x3c) 2 ANY "All ones if a >= b, signed, else 0." test(GreaterOrEqual, Signed, Mask);
    SetNeInt "SETNE_INT" Op2(0x3d) 2 ANY "All ones if the integers a != b, else 0." test(NotEqual, Signed, Mask);
    SetGtUint "SETGT_UINT" Op2(0x3e) 2 ANY "All ones if a > b, unsigned, else 0." test(Greater, Unsigned, Mask);
    SetGeUint "SETGE_UINT" Op2(0x3f) 2 ANY "All ones if a >= b, unsigned, else 0." test(GreaterOrEqual, Unsigned, Mask);
    KillGtUint "KILLGT_UINT" Op2(0x40) 2 ANY "Discards the fragment if a > b, unsigned." test(Greater, Unsigned, Kill);
    KillGeUint "KILLGE_UINT" Op2(0x41) 2 ANY "Discards the fragment if a >= b, unsigned." test(GreaterOrEqual, Unsigned, Kill);
    PredSetEInt "PRED_SETE_INT" Op2(0x42) 2 ANY "Keeps the lanes where the integers a == b." test(Equal, Signed, Predicate);
    PredSetGtInt "PRED_SETGT_INT" Op2(0x43) 2 ANY "Keeps the lanes where a > b, signed." test(Greater, Signed, Predicate);
    PredSetGeInt "PRED_SETGE_INT" Op2(0x44) 2 ANY "Keeps the lanes where a >= b, signed." test(GreaterOrEqual, Signed, Predicate);
    PredSetNeInt "PRED_SETNE_INT" Op2(0x45) 2 ANY "Keeps the lanes where the integers a != b." test(NotEqual, Signed, Predicate);
    KillEInt "KILLE_INT" Op2(0x46) 2 ANY "Discards the fragment if the integers a == b." test(Equal, Signed, Kill);
    KillGtInt "KILLGT_INT" Op2(0x47) 2 ANY "Discards the fragment if a > b, signed." test(Greater, Signed, Kill);
    KillGeInt "KILLGE_INT" Op2(0x48) 2 ANY "Discards the fragment if a >= b, signed." test(GreaterOrEqual, Signed, Kill);
    KillNeInt "KILLNE_INT" Op2(0x49) 2 ANY "Discards the fragment if the integers a != b." test(NotEqual, Signed, Kill);
    FltToInt "FLT_TO_INT" Op2(0x50) 1 VECTOR "a as a signed integer. Cayman truncates; Evergreen is believed to round to nearest." FromFloat(|a| a as i32 as u32);
    BfrevInt "BFREV_INT" Op2(0x51) 1 ANY "The bits of a, reversed." Bits(|a, _, _| a.reverse_bits());
    AddcUint "ADDC_UINT" Op2(0x52) 2 ANY "The carry of a + b." Bits(|a, b, _| a.overflowing_add(b).1.into());
    SubbUint "SUBB_UINT" Op2(0x53) 2 ANY "The borrow of a - b." Bits(|a, b, _| (a < b).into());
    GroupBarrier "GROUP_BARRIER" Op2(0x54) 0 FIRST "Waits for the other wavefronts of the patch." Effect;
    SetCfIdx0 "SET_CF_IDX0" Op2(0x58) 0 EVERGREEN_ANY "Copies AR to the first resource index register." Effect;
    SetCfIdx1 "SET_CF_IDX1" Op2(0x59) 0 EVERGREEN_ANY "Copies AR to the second resource index register." Effect;
    ExpIeee "EXP_IEEE" Op2(0x81) 1 TRANSCENDENTAL "2 to the power a." Arithmetic(|a, _, _| libm::exp2f(a));
    LogClamped "LOG_CLAMPED" Op2(0x82) 1 TRANSCENDENTAL "The logarithm of a to base 2, kept finite." Arithmetic(|a, _, _| finite(libm::log2f(a), f32::MAX));
    LogIeee "LOG_IEEE" Op2(0x83) 1 TRANSCENDENTAL "The logarithm of a to base 2." Arithmetic(|a, _, _| libm::log2f(a));
    RecipClamped "RECIP_CLAMPED" Op2(0x84) 1 TRANSCENDENTAL "1 / a, kept finite." Arithmetic(|a, _, _| finite(1.0 / a, f32::MAX));
    RecipFf "RECIP_FF" Op2(0x85) 1 TRANSCENDENTAL "1 / a, with 0 for infinity." Arithmetic(|a, _, _| finite(1.0 / a, 0.0));
    RecipIeee "RECIP_IEEE" Op2(0x86) 1 TRANSCENDENTAL "1 / a" Arithmetic(|a, _, _| 1.0 / a);
    RecipSqrtClamped "RECIPSQRT_CLAMPED" Op2(0x87) 1 TRANSCENDENTAL "1 / sqrt(a), kept finite." Arithmetic(|a, _, _| finite(inverse_root(a), f32::MAX));
    RecipSqrtFf "RECIPSQRT_FF" Op2(0x88) 1 TRANSCENDENTAL "1 / sqrt(a), with 0 for infinity." Arithmetic(|a, _, _| finite(inverse_root(a), 0.0));
    RecipSqrtIeee "RECIPSQRT_IEEE" Op2(0x89) 1 TRANSCENDENTAL "1 / sqrt(a)" Arithmetic(|a, _, _| inverse_root(a));
    SqrtIeee "SQRT_IEEE" Op2(0x8a) 1 TRANSCENDENTAL "The square root of a." Arithmetic(|a, _, _| libm::sqrtf(a));
    Sin "SIN" Op2(0x8d) 1 TRANSCENDENTAL "The sine of a whole turns. AMD's manual allows up to 256." Periodic(sine_of_turns);
    Cos "COS" Op2(0x8e) 1 TRANSCENDENTAL "The cosine of a whole turns. AMD's manual allows up to 256." Periodic(cosine_of_turns);
    MulloInt "MULLO_INT" Op2(0x8f) 2 MULTIPLIER "The low word of a * b." Bits(|a, b, _| a.wrapping_mul(b));
    MulhiInt "MULHI_INT" Op2(0x90) 2 MULTIPLIER "The high word of a * b, signed." Bits(|a, b, _| ((i64::from(a as i32) * i64::from(b as i32)) >> 32) as u32);
    MulloUint "MULLO_UINT" Op2(0x91) 2 MULTIPLIER "The low word of a * b." Bits(|a, b, _| a.wrapping_mul(b));
    MulhiUint "MULHI_UINT" Op2(0x92) 2 MULTIPLIER "The high word of a * b, unsigned." Bits(|a, b, _| high_product(a, b));
    RecipInt "RECIP_INT" Op2(0x93) 1 EVERGREEN_TRANS "About 2^32 / a, signed. Its rounding is unknown, so it is simulated as undefined." Effect;
    RecipUint "RECIP_UINT" Op2(0x94) 1 EVERGREEN_TRANS "About 2^32 / a, unsigned. Its rounding is unknown, so it is simulated as undefined." Effect;
    FltToUint "FLT_TO_UINT" Op2(0x9a) 1 CONVERTER "a as an unsigned integer. Cayman truncates; Evergreen is believed to round to nearest." FromFloat(|a| a as u32);
    IntToFlt "INT_TO_FLT" Op2(0x9b) 1 CONVERTER "The signed integer a as a float." ToFloat(|a| a as i32 as f32);
    UintToFlt "UINT_TO_FLT" Op2(0x9c) 1 CONVERTER "The unsigned integer a as a float." ToFloat(|a| a as f32);
    BfmInt "BFM_INT" Op2(0xa0) 2 VECTOR "A mask of a ones, shifted left by b." Bits(|a, b, _| (1u32.wrapping_shl(a) - 1).wrapping_shl(b));
    Flt32ToFlt16 "FLT32_TO_FLT16" Op2(0xa2) 1 VECTOR "a as an fp16 in the low half." FromFloat(|a| f16::from_f32(a).to_bits().into());
    Flt16ToFlt32 "FLT16_TO_FLT32" Op2(0xa3) 1 VECTOR "The fp16 in the low half of a." ToFloat(|a| f16::from_bits(a as u16).to_f32());
    Ubyte0Flt "UBYTE0_FLT" Op2(0xa4) 1 VECTOR "Byte 0 of a as a float." ToFloat(|a| a.to_le_bytes()[0].into());
    Ubyte1Flt "UBYTE1_FLT" Op2(0xa5) 1 VECTOR "Byte 1 of a as a float." ToFloat(|a| a.to_le_bytes()[1].into());
    Ubyte2Flt "UBYTE2_FLT" Op2(0xa6) 1 VECTOR "Byte 2 of a as a float." ToFloat(|a| a.to_le_bytes()[2].into());
    Ubyte3Flt "UBYTE3_FLT" Op2(0xa7) 1 VECTOR "Byte 3 of a as a float." ToFloat(|a| a.to_le_bytes()[3].into());
    BcntInt "BCNT_INT" Op2(0xaa) 1 VECTOR "The number of set bits in a." Bits(|a, _, _| a.count_ones());
    FfbhUint "FFBH_UINT" Op2(0xab) 1 VECTOR "The leading zeros of a; -1 for 0." Bits(|a, _, _| found(a.leading_zeros()));
    FfblInt "FFBL_INT" Op2(0xac) 1 VECTOR "The trailing zeros of a; -1 for 0." Bits(|a, _, _| found(a.trailing_zeros()));
    FfbhInt "FFBH_INT" Op2(0xad) 1 VECTOR "The leading bits of a that equal its sign; -1 if all do." Bits(|a, _, _| found(a.leading_zeros().max(a.leading_ones())));
    DotIeee "DOT_IEEE" Op2(0xaf) 2 VECTOR "a * b plus the result of the next higher slot." Dot(|a, b, _| a * b);
    FltToIntFloor "FLT_TO_INT_FLOOR" Op2(0xb1) 1 VECTOR "floor(a) as a signed integer, according to AMD's manual." FromFloat(|a| libm::floorf(a) as i32 as u32);
    MulhiUint24 "MULHI_UINT24" Op2(0xb2) 2 VECTOR "The high word of the product of the low 24 bits." Bits(|a, b, _| high_product(a & LOW_24, b & LOW_24));
    MulUint24 "MUL_UINT24" Op2(0xb5) 2 VECTOR "The product of the low 24 bits of a and b." Bits(|a, b, _| product_24(a, b));
    Dot4 "DOT4" Op2(0xbe) 2 ALL_FOUR "The sum of the four slots' a * b, where 0 times anything is 0." Dot(legacy_product);
    Dot4Ieee "DOT4_IEEE" Op2(0xbf) 2 ALL_FOUR "The sum of the four slots' a * b." Dot(|a, b, _| a * b);
    Cube "CUBE" Op2(0xc0) 2 ALL_FOUR "A direction as (t, s, twice the major component, cube face)." Cooperative;
    Max4 "MAX4" Op2(0xc1) 1 ALL_FOUR "The largest of the four slots' a." Cooperative;
    MovaInt "MOVA_INT" Op2(0xcc) 1 FIRST "Loads the address register, for the rest of the clause." Bits(|a, _, _| a);
    DotLegacy "DOT" Op2(0xd0) 2 VECTOR "a * b plus the result of the next higher slot, where 0 times anything is 0." Dot(legacy_product);
    InterpXy "INTERP_XY" Op2(0xd6) 2 ALL_FOUR "Interpolates x and y of a parameter, with J in slots x and z and I in y and w." Cooperative;
    InterpZw "INTERP_ZW" Op2(0xd7) 2 ALL_FOUR "Interpolates z and w of a parameter, with J in slots x and z and I in y and w." Cooperative;
    InterpX "INTERP_X" Op2(0xd8) 2 LOW_PAIR "Interpolates x of a parameter, with J in slot x and I in y." Cooperative;
    InterpZ "INTERP_Z" Op2(0xd9) 2 HIGH_PAIR "Interpolates z of a parameter, with J in slot z and I in w." Cooperative;
    InterpLoadP0 "INTERP_LOAD_P0" Op2(0xe0) 1 VECTOR "A parameter at the first vertex, which is a flat input's value." Cooperative;
    InterpLoadP10 "INTERP_LOAD_P10" Op2(0xe1) 1 VECTOR "A parameter's change from the first vertex to the second." Cooperative;
    InterpLoadP20 "INTERP_LOAD_P20" Op2(0xe2) 1 VECTOR "A parameter's change from the first vertex to the third." Cooperative;

    BfeUint "BFE_UINT" Op3(0x04) 3 VECTOR "The c bits of a from bit b." Bits(|a, b, c| extract(a.into(), b, c, false));
    BfeInt "BFE_INT" Op3(0x05) 3 VECTOR "The c bits of a from bit b, sign-extended." Bits(|a, b, c| extract((a as i32).into(), b, c, true));
    BfiInt "BFI_INT" Op3(0x06) 3 VECTOR "The bits of b where a has ones, of c elsewhere." Bits(|a, b, c| a & b | !a & c);
    Fma "FMA" Op3(0x07) 3 VECTOR "a * b + c with one rounding. AMD's manual gives it to Cypress and Cayman only." Arithmetic(libm::fmaf);
    BitAlignInt "BIT_ALIGN_INT" Op3(0x0c) 3 VECTOR "The 64 bits a:b shifted right by c, according to AMD's manual." Bits(|a, b, c| ((u64::from(a) << 32 | u64::from(b)) >> (c & 31)) as u32);
    MulAddUint24 "MULADD_UINT24" Op3(0x10) 3 VECTOR "The product of the low 24 bits of a and b, plus c." Bits(|a, b, c| product_24(a, b).wrapping_add(c));
    MulAdd "MULADD" Op3(0x14) 3 ANY "a * b + c, where 0 times anything is 0." Arithmetic(legacy_sum);
    MulAddM2 "MULADD_M2" Op3(0x15) 3 ANY "(a * b + c) * 2, where 0 times anything is 0." Arithmetic(|a, b, c| legacy_sum(a, b, c) * 2.0);
    MulAddM4 "MULADD_M4" Op3(0x16) 3 ANY "(a * b + c) * 4, where 0 times anything is 0." Arithmetic(|a, b, c| legacy_sum(a, b, c) * 4.0);
    MulAddD2 "MULADD_D2" Op3(0x17) 3 ANY "(a * b + c) / 2, where 0 times anything is 0." Arithmetic(|a, b, c| legacy_sum(a, b, c) * 0.5);
    MulAddIeee "MULADD_IEEE" Op3(0x18) 3 ANY "a * b + c. AMD's manual says that the product is rounded first." Arithmetic(|a, b, c| flush(a * b) + c);
    CndE "CNDE" Op3(0x19) 3 ANY "b if the float a == 0, else c." test(Equal, Float, Choice);
    CndGt "CNDGT" Op3(0x1a) 3 ANY "b if the float a > 0, else c." test(Greater, Float, Choice);
    CndGe "CNDGE" Op3(0x1b) 3 ANY "b if the float a >= 0, else c." test(GreaterOrEqual, Float, Choice);
    CndEInt "CNDE_INT" Op3(0x1c) 3 ANY "b if the integer a == 0, else c." test(Equal, Signed, Choice);
    CndGtInt "CNDGT_INT" Op3(0x1d) 3 ANY "b if the integer a > 0, else c." test(Greater, Signed, Choice);
    CndGeInt "CNDGE_INT" Op3(0x1e) 3 ANY "b if the integer a >= 0, else c." test(GreaterOrEqual, Signed, Choice);

    LdsWrite "LDS_WRITE" Lds(0x0d) 2 FIRST "Stores b at byte a of local memory." Effect;
    LdsWriteRel "LDS_WRITE_REL" Lds(0x0e) 3 FIRST "Stores b at byte a of local memory, and c a few dwords further." Effect;
    LdsWrite2 "LDS_WRITE2" Lds(0x0f) 3 FIRST "Stores two dwords in local memory, according to AMD's manual." Effect;
    LdsReadRet "LDS_READ_RET" Lds(0x32) 1 FIRST "Appends the dword at byte a of local memory to queue A." Effect;
    LdsRead2Ret "LDS_READ2_RET" Lds(0x34) 2 FIRST "Appends the dwords at a and b to queues A and B, according to AMD's manual." Effect;
}

const LOW_24: u32 = 0xff_ffff;

/// Subnormal floats are zeros to this hardware.
pub fn flush(value: f32) -> f32 {
    if value.is_subnormal() { 0f32.copysign(value) } else { value }
}

fn legacy_product(a: f32, b: f32, _: f32) -> f32 {
    if a == 0.0 || b == 0.0 { 0.0 } else { flush(a * b) }
}

fn legacy_sum(a: f32, b: f32, c: f32) -> f32 {
    legacy_product(a, b, 0.0) + c
}

fn finite(value: f32, replacement: f32) -> f32 {
    if value.is_infinite() { replacement.copysign(value) } else { value }
}

fn inverse_root(a: f32) -> f32 {
    (1.0 / libm::sqrt(a.into())) as f32
}

fn high_product(a: u32, b: u32) -> u32 {
    ((u64::from(a) * u64::from(b)) >> 32) as u32
}

fn product_24(a: u32, b: u32) -> u32 {
    (a & LOW_24).wrapping_mul(b & LOW_24)
}

fn found(position: u32) -> u32 {
    if position == 32 { u32::MAX } else { position }
}

fn extract(bits: i64, offset: u32, width: u32, signed: bool) -> u32 {
    let unused = 64 - (width & 31);
    let Some(field) = (bits >> (offset & 31)).checked_shl(unused) else { return 0 };
    if signed { (field >> unused) as u32 } else { (field as u64 >> unused) as u32 }
}

impl Comparison {
    pub fn holds(self, a: u32, b: u32) -> bool {
        let order = match self.1 {
            Domain::Float => flush(f32::from_bits(a)).partial_cmp(&flush(f32::from_bits(b))),
            Domain::Signed => Some((a as i32).cmp(&(b as i32))),
            Domain::Unsigned => Some(a.cmp(&b)),
        };
        order.map_or(self.0 == Condition::NotEqual, |order| match self.0 {
            Condition::Equal => order.is_eq(),
            Condition::Greater => order.is_gt(),
            Condition::GreaterOrEqual => order.is_ge(),
            Condition::NotEqual => order.is_ne(),
        })
    }

    pub fn opcode(self) -> Option<Opcode> {
        Opcode::ALL.iter().copied().find(|op| op.comparison() == Some(self))
    }
}

impl Opcode {
    fn info(self) -> &'static Info {
        &TABLE[self as usize]
    }

    pub fn name(self) -> &'static str {
        self.info().name
    }

    pub fn from_name(name: &str) -> Option<Opcode> {
        Opcode::ALL.iter().copied().find(|op| op.name() == name)
    }

    /// The name without the suffix that says how it treats NaNs and infinities.
    pub fn plain_name(self) -> &'static str {
        self.name().trim_end_matches("_IEEE").trim_end_matches("_DX10")
    }

    pub fn help(self) -> &'static str {
        self.info().help
    }

    pub(super) fn code(self) -> Code {
        self.info().code
    }

    pub fn operands(self) -> usize {
        self.info().operands.into()
    }

    pub fn units(self, chip: Chip) -> Units {
        self.info().units[usize::from(!chip.has_trans_slot)]
    }

    pub fn evaluation(self) -> Evaluation {
        self.info().evaluation
    }

    /// The three-operand form has no `abs` and no output scale, and always writes.
    pub fn is_op3(self) -> bool {
        matches!(self.code(), Code::Op3(_))
    }

    pub fn is_lds(self) -> bool {
        matches!(self.code(), Code::Lds(_))
    }

    pub fn comparison(self) -> Option<Comparison> {
        match self.evaluation() {
            Evaluation::Compare(comparison) => Some(comparison),
            _ => None,
        }
    }

    pub fn has_outcome(self, outcome: Outcome) -> bool {
        self.comparison().is_some_and(|comparison| comparison.2 == outcome)
    }

    pub fn interpolates(self) -> bool {
        matches!(self, Opcode::InterpXy | Opcode::InterpZw | Opcode::InterpX | Opcode::InterpZ)
    }

    /// Whether it gives a result in this slot. Half of an interpolation's slots give none.
    pub fn yields_in(self, slot: u8) -> bool {
        match self {
            Opcode::InterpXy => slot < 2,
            Opcode::InterpZw => slot >= 2,
            Opcode::InterpX | Opcode::InterpZ => slot.is_multiple_of(2),
            _ => true,
        }
    }

    /// Whether it reduces four slots to one result, which is forwarded in PV.x whichever slot
    /// writes it.
    pub fn is_reduction(self) -> bool {
        matches!(self, Opcode::Dot4 | Opcode::Dot4Ieee | Opcode::Max4)
    }

    /// Whether it adds the result of the next higher slot to its own product.
    pub fn is_chain_link(self) -> bool {
        matches!(self, Opcode::DotIeee | Opcode::DotLegacy)
    }

    /// Whether `next`, in the next higher slot, can give this link the rest of its sum.
    pub fn chains_to(self, next: Opcode) -> bool {
        next == self || matches!(next, Opcode::Mul | Opcode::MulIeee)
    }

    /// Whether `neg` and `abs` mean anything on its operands.
    pub fn reads_float(self) -> bool {
        match self.evaluation() {
            Evaluation::Compare(Comparison(_, domain, _)) => domain == Domain::Float,
            Evaluation::Bits(_) | Evaluation::ToFloat(_) | Evaluation::Effect => false,
            Evaluation::Cooperative => matches!(self, Opcode::Cube | Opcode::Max4),
            _ => true,
        }
    }

    /// Whether clamping and output scales mean anything on its result.
    pub fn gives_float(self) -> bool {
        match self.evaluation() {
            Evaluation::Compare(Comparison(_, domain, outcome)) => {
                domain == Domain::Float && matches!(outcome, Outcome::Number | Outcome::Choice)
            }
            Evaluation::Bits(_) | Evaluation::FromFloat(_) => false,
            Evaluation::Effect | Evaluation::Cooperative => false,
            _ => true,
        }
    }
}
