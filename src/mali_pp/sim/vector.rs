//! The value of a register. A picture takes millions of operations, so poison is a NaN of its own,
//! and all four lanes are worked on at once without a branch. The methods are always inlined, since a
//! vector that is stored lane by lane and then loaded whole stalls the host.

use base::machine::{NumberModel, Vec4};
use half::f16;
use wide::bytemuck::cast;
use wide::{f32x4, i32x4};

use crate::isa::Selectors;

/// `None` is poison.
pub type Number = Option<f32>;

const SIGN: u32 = 1 << 31;
/// The only NaN that arithmetic gives.
const PLAIN_NAN: u32 = 0x7fc0_0000;
/// With either sign, these bits are poison.
const POISON: u32 = PLAIN_NAN + 1;

#[derive(Clone, Copy)]
pub struct Vector([u32; 4]);

pub const UNWRITTEN: Vector = Vector([POISON; 4]);

#[inline(always)]
fn is_poison(bits: u32) -> bool {
    bits & !SIGN == POISON
}

impl Default for Vector {
    fn default() -> Self {
        UNWRITTEN
    }
}

impl From<[Number; 4]> for Vector {
    fn from(lanes: [Number; 4]) -> Self {
        Self::from_bits(lanes.map(|lane| lane.map(f32::to_bits)))
    }
}

impl Vector {
    /// A plain loop is inlined even in a build for size, which `array::from_fn` is not.
    #[inline(always)]
    fn from_fn(bits: impl Fn(usize) -> u32) -> Self {
        let mut lanes = [0; 4];
        for (lane, place) in lanes.iter_mut().enumerate() {
            *place = bits(lane);
        }
        Self(lanes)
    }

    pub fn splat(number: Number) -> Self {
        Self([Self::lane_bits(number.map(f32::to_bits)); 4])
    }

    pub fn from_bits(lanes: Vec4) -> Self {
        Self::from_fn(|lane| Self::lane_bits(lanes[lane]))
    }

    /// A NaN that happens to look like poison loses its payload.
    fn lane_bits(lane: Option<u32>) -> u32 {
        lane.map_or(POISON, |bits| bits - u32::from(is_poison(bits)))
    }

    pub fn to_bits(self) -> Vec4 {
        self.0.map(|bits| (!is_poison(bits)).then_some(bits))
    }

    pub fn lane(self, lane: usize) -> Number {
        (!is_poison(self.0[lane])).then(|| f32::from_bits(self.0[lane]))
    }

    pub fn lanes(self) -> [Number; 4] {
        [0, 1, 2, 3].map(|lane| self.lane(lane))
    }

    /// Applies an operand's swizzle and modifiers.
    #[inline(always)]
    pub fn swizzled(&self, selectors: Selectors, absolute: bool, negate: bool) -> Self {
        let (kept, flipped) = (!(SIGN * u32::from(absolute)), SIGN * u32::from(negate));
        Self::from_fn(|lane| self.0[usize::from(selectors[lane] & 3)] & kept ^ flipped)
    }

    #[inline(always)]
    pub fn write(&mut self, mask: u8, value: Self) {
        let written = (i32x4::splat(mask.into()) & i32x4::from_array([1, 2, 4, 8])).simd_gt(0);
        self.0 = cast(written.select(cast::<_, i32x4>(value.0), cast(self.0)));
    }

    /// Computes lane by lane. A lane is poison if either operand's is.
    #[inline(always)]
    pub fn combine(self, other: Self, compute: impl Fn(f32, f32) -> f32) -> Self {
        Self::from_fn(|lane| {
            let (a, b) = (self.0[lane], other.0[lane]);
            let result = compute(f32::from_bits(a), f32::from_bits(b)).to_bits();
            if is_poison(a) | is_poison(b) { POISON } else { result }
        })
    }

    #[inline(always)]
    pub fn map(self, compute: impl Fn(f32) -> f32) -> Self {
        self.combine(self, |a, _| compute(a))
    }

    #[inline(always)]
    pub fn rounded(self, model: NumberModel) -> Self {
        self.arithmetic(self, model, |a, _| a)
    }

    /// Computes all lanes at once, and rounds them. A lane is poison if either operand's is.
    #[inline(always)]
    pub fn arithmetic(
        self,
        other: Self,
        model: NumberModel,
        compute: impl Fn(f32x4, f32x4) -> f32x4,
    ) -> Self {
        let exact = compute(cast(self.0), cast(other.0));
        let rounded = match model {
            NumberModel::F16 => nearest_halves(cast(exact)),
            _ => cast(exact.to_array().map(|it| model.round(it))),
        };
        let (poison, magnitude) = (i32x4::splat(POISON as i32), i32x4::splat(i32::MAX));
        let is_poison = |it: Self| (cast::<_, i32x4>(it.0) & magnitude).simd_eq(poison);
        Self(cast((is_poison(self) | is_poison(other)).select(poison, rounded)))
    }
}

/// What [`NumberModel::F16`] does to one number, for the bits of four.
#[inline(always)]
fn nearest_halves(value: i32x4) -> i32x4 {
    let of = |it: f32| i32x4::splat(it.to_bits() as i32);
    let (bits, smallest) = (value & i32::MAX, f16::MIN_POSITIVE.to_f32_const());
    let rounded: i32x4 = (bits + 0xfff + (bits >> 13 & 1)) & !0x1fff;
    let is_normal = bits.simd_gt(of(smallest * (2047.0 / 2048.0)) - 1);
    let kept = rounded.max(of(smallest)) & is_normal;
    let bounded = rounded.simd_gt(of(65504.0)).select(of(f32::INFINITY), kept);
    bits.simd_gt(of(f32::INFINITY))
        .select(i32x4::splat(PLAIN_NAN as i32), bounded | value & i32::MIN)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn four_lanes_round_as_one_does_around_every_boundary() {
        for first in (0..=u32::MAX).step_by(1 << 11) {
            let lanes = [Some(first), Some(first + 2), Some(first + 0x7ff), None];
            let alone = |bits| NumberModel::F16.round(f32::from_bits(bits)).to_bits();
            let together = Vector::from_bits(lanes).rounded(NumberModel::F16).to_bits();
            assert_eq!(together, lanes.map(|lane| lane.map(alone)), "{first:#x}");
        }
    }
}
