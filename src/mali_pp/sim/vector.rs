//! The value of a register. A picture takes millions of operations, so poison is a NaN of its own,
//! and all four lanes are worked on at once without a branch. The methods are always inlined, since a
//! vector that is stored lane by lane and then loaded whole stalls the host.

use base::machine::{NumberModel, Vec4};

use crate::isa::Selectors;

/// `None` is poison.
pub type Number = Option<f32>;

const SIGN: u32 = 1 << 31;
/// With either sign, these bits are poison. Arithmetic gives only the NaN without a payload.
const POISON: u32 = 0x7fc0_0001;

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
        *self =
            Self::from_fn(|lane| if mask & 1 << lane != 0 { value.0[lane] } else { self.0[lane] });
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
        match model {
            NumberModel::F16 => self.map(|it| NumberModel::F16.round(it)),
            _ => self.map(|it| model.round(it)),
        }
    }
}
