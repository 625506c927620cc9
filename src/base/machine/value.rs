//! Run-time values and the number models that round them.

use std::f64::consts::TAU;

use half::f16;
use serde::{Deserialize, Serialize};

/// The bits of one scalar. `None` is poison: a value that was never written, or was computed from
/// one. It is harmless until it reaches an output, a branch or an address.
pub type Lane = Option<u32>;
pub type Vec4 = [Lane; 4];

pub const POISON: Vec4 = [None; 4];
/// The bits of a true boolean, except on chips that have only floats.
pub const TRUE: u32 = u32::MAX;

pub fn float_lane(value: f32) -> Lane {
    Some(value.to_bits())
}

/// The sine of an angle in turns. Hardware takes the whole turns out first, so its zeros are exact.
pub fn sine_of_turns(turns: f32) -> f64 {
    let turns = f64::from(turns);
    if libm::trunc(2.0 * turns) == 2.0 * turns { 0.0 * turns } else { libm::sin(TAU * turns) }
}

pub fn cosine_of_turns(turns: f32) -> f64 {
    let part = f64::from(turns) - libm::round(turns.into());
    if part.abs() == 0.25 { 0.0 } else { libm::cos(TAU * part) }
}

/// The type that says how to read the bits of a lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scalar {
    Float,
    Int,
    Uint,
    Bool,
}

impl Scalar {
    /// The name of the GLSL type that has `lanes` lanes of this scalar.
    pub fn type_name(self, lanes: usize) -> String {
        let (single, prefix) = match self {
            Scalar::Float => ("float", ""),
            Scalar::Int => ("int", "i"),
            Scalar::Uint => ("uint", "u"),
            Scalar::Bool => ("bool", "b"),
        };
        if lanes == 1 { single.to_owned() } else { format!("{prefix}vec{lanes}") }
    }

    /// The float that stands for these bits on a chip that has only floats.
    pub fn to_float(self, bits: u32) -> f32 {
        match self {
            Scalar::Float => f32::from_bits(bits),
            Scalar::Int => bits as i32 as f32,
            Scalar::Uint => bits as f32,
            Scalar::Bool => f32::from(bits != 0),
        }
    }

    /// The integer that these bits stand for, when they are used as an index.
    pub fn to_index(self, bits: u32) -> i32 {
        if self == Scalar::Float { f32::from_bits(bits) as i32 } else { bits as i32 }
    }
}

/// The precision of float arithmetic. Subnormal results are flushed to zero, except by some seeds
/// of the perturbed model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NumberModel {
    #[default]
    F32,
    /// Half precision, as the Mali-400 pixel processor computes.
    F16,
    /// Stands for any legal implementation, to show how far results may differ. The seed decides
    /// which way each inexact result is rounded. Under this model, NIR's interpreter gives poison
    /// for a result that GLSL leaves undefined.
    Perturbed { half: bool, seed: u32 },
}

impl NumberModel {
    /// Models the Mali-400's approximations, which tend to be one unit in the last place too small.
    pub fn round_towards_zero(self, value: f64) -> f32 {
        if self != NumberModel::F16 {
            return self.round(value as f32);
        }
        let nearest = f16::from_f32(value as f32);
        let overshot = nearest.is_finite() && nearest.to_f64().abs() > value.abs();
        self.round(f16::from_bits(nearest.to_bits() - u16::from(overshot)).to_f32())
    }

    #[inline(always)]
    pub fn round(self, value: f32) -> f32 {
        match self {
            NumberModel::F16 => nearest_half(value),
            NumberModel::F32 if value.is_nan() => f32::from_bits(NAN),
            NumberModel::F32 if value.abs() < f32::MIN_POSITIVE => 0f32.copysign(value),
            NumberModel::F32 => value,
            NumberModel::Perturbed { .. } if self.keeps_subnormal(value) => value,
            NumberModel::Perturbed { half, seed } => perturb(value, half, seed),
        }
    }

    /// GLSL allows either, and the simulator of the Mali-400 GP keeps them.
    fn keeps_subnormal(self, value: f32) -> bool {
        matches!(self, NumberModel::Perturbed { half: false, seed } if seed % 16 == 8)
            && value.is_subnormal()
    }

    /// Whether an operation such as division is computed in steps, each of which is rounded.
    pub fn takes_steps(self) -> bool {
        matches!(self, NumberModel::Perturbed { seed, .. } if seed % 3 != 2)
    }

    /// The operands as a comparison sees them. A different order of operations can make two inexact
    /// values equal on every run, which random rounding almost never does. Some seeds therefore
    /// make close operands equal.
    pub fn compared(self, [a, b]: [f32; 2]) -> [f32; 2] {
        // Operands are flushed to zero, as results are.
        let [a, b] =
            [a, b].map(|it| if self.keeps_subnormal(it) { it } else { NumberModel::F32.round(it) });
        let NumberModel::Perturbed { half, seed: seed @ FIRST_THOROUGH_SEED.. } = self else {
            return [a, b];
        };
        let tolerance = if half { 1.0 / 256.0 } else { 1.0 / 65536.0 };
        let are_whole = libm::truncf(a) == a && libm::truncf(b) == b;
        let are_made_equal =
            seed % 4 == 0 && !are_whole && (a - b).abs() <= tolerance * a.abs().min(b.abs());
        if are_made_equal { [a, a] } else { [a, b] }
    }
}

/// The sign and payload of a computed NaN differ between processors, so each becomes this one.
const NAN: u32 = 0x7fc0_0000;

/// Rounds a number to fp16, ties to even, and flushes subnormals. Unlike a conversion, this has no
/// branch, so it can be done for several lanes at once.
#[inline(always)]
fn nearest_half(value: f32) -> f32 {
    let bits_of = |magnitude: f32| magnitude.to_bits() as i32;
    let (bits, smallest) = (bits_of(value.abs()), f16::MIN_POSITIVE.to_f32_const());
    let rounded = bits.wrapping_add(0xfff + (bits >> 13 & 1)) & !0x1fff;
    // Below the normal range the steps are twice as large, so more is rounded up into it.
    let is_normal = bits >= bits_of(smallest * (2047.0 / 2048.0));
    let rounded = if is_normal { rounded.max(bits_of(smallest)) } else { 0 };
    let rounded = if rounded > bits_of(65504.0) { bits_of(f32::INFINITY) } else { rounded };
    let signed = rounded as u32 | value.to_bits() & 1 << 31;
    f32::from_bits(if bits > bits_of(f32::INFINITY) { NAN } else { signed })
}

/// Seeds below this one only round up or down. The later ones also try the differences that
/// rounding alone can miss.
const FIRST_THOROUGH_SEED: u32 = 16;

fn perturb(value: f32, half: bool, seed: u32) -> f32 {
    let model = if half { NumberModel::F16 } else { NumberModel::F32 };
    // Real rounding keeps close values together, which a random direction for each seldom does.
    if value.is_nan() || seed.is_multiple_of(8) {
        return model.round(value);
    }
    // An f32 counts as exact if its low bits are clear. Any other value moves by a few ulps.
    let inexact_bits = if half { 0x1fff } else { 0xf };
    let mixed = (value.to_bits() ^ seed.wrapping_mul(0x85eb_ca6b)).wrapping_mul(0x9e37_79b9);
    let chance = (mixed ^ mixed >> 15).wrapping_mul(0xc2b2_ae35);
    // One inexact f32 in sixteen has those bits clear by accident, and rounding would never move it.
    if !half && seed >= FIRST_THOROUGH_SEED && seed % 2 == 1 && value.to_bits() & 0xff != 0 {
        return model.round(f32::from_bits((value.to_bits() + (chance >> 28)).saturating_sub(8)));
    }
    // Coarser rounding makes close values equal, so that a rare 0 / 0 shows in few runs.
    if half && seed >= FIRST_THOROUGH_SEED && seed % 8 == 6 && value.to_bits() & inexact_bits != 0 {
        let dropped = 0x3fff << (seed / 8 % 2) | inexact_bits;
        return model.round(f32::from_bits((value.to_bits() + dropped / 2) & !dropped));
    }
    let goes_up = if seed % 8 == 4 { seed / 8 % 2 } else { chance >> 31 };
    model.round(f32::from_bits((value.to_bits() + goes_up * inexact_bits) & !inexact_bits))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_precision_rounds_to_even_overflows_and_flushes() {
        let round = |value| NumberModel::F16.round(value);
        assert_eq!(round(2049.0), 2048.0);
        assert_eq!(round(2051.0), 2052.0);
        assert_eq!(round(65520.0), f32::INFINITY);
        assert_eq!(round(-3e-5).to_bits(), (-0.0f32).to_bits());
    }

    #[test]
    fn half_precision_agrees_with_a_conversion_around_every_boundary() {
        for bits in (0..0x7f80_0000u32).step_by(1 << 11).flat_map(|it| [it, it + 1, it + 0x7ff]) {
            let converted = f16::from_f32(f32::from_bits(bits));
            let flushed = if converted.is_normal() || converted.is_infinite() {
                converted.to_f32()
            } else {
                0.0
            };
            assert_eq!(NumberModel::F16.round(f32::from_bits(bits)), flushed, "{bits:#x}");
        }
    }
}
