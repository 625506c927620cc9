//! What a rule can ask of a variable.

use base::machine::Scalar;

use crate::range::Range;
use crate::{Shader, Src};

#[derive(Clone, Copy)]
pub(super) enum Condition {
    /// `const`: every lane is a constant.
    Constant,
    /// `var`: some lane is not.
    Variable,
    /// `bool`: a boolean, not yet lowered to a float.
    Boolean,
    /// `moderate`: float constants of magnitude 1/128 to 128. The product of two such is still a
    /// normal fp16 number.
    Moderate,
    /// A test of a float's range.
    InRange(fn(Range) -> bool),
}

impl Condition {
    pub(super) fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "const" => Self::Constant,
            "var" => Self::Variable,
            "bool" => Self::Boolean,
            "moderate" => Self::Moderate,
            // These two admit NaN.
            "nonneg" => Self::InRange(|range| range.low >= 0.0),
            "whole" => Self::InRange(|range| range.is_integral),
            "number" => Self::InRange(|range| !range.may_be_nan),
            "finite" => Self::InRange(Range::is_finite),
            "unit" => Self::InRange(|range| range.within(0.0, 1.0)),
            "flag" => Self::InRange(|range| range.is_integral && range.within(0.0, 1.0)),
            _ => return None,
        })
    }

    pub(super) fn holds(self, shader: &Shader, src: Src) -> bool {
        match self {
            Self::Constant => shader.is_constant(src),
            Self::Variable => !shader.is_constant(src),
            Self::Boolean => shader.scalar(src) == Scalar::Bool,
            Self::Moderate => (0..src.width())
                .all(|lane| shader.constant_lane(src, lane).is_some_and(is_moderate)),
            Self::InRange(test) => test(Range::of(shader, src)),
        }
    }
}

pub(super) fn is_moderate(bits: u32) -> bool {
    (1.0 / 128.0..=128.0).contains(&f32::from_bits(bits).abs())
}
