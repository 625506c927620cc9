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
    /// `splat`: a vector that repeats one lane.
    Splat,
    /// `vector`: it has several different lanes.
    Vector,
    /// `nonneg`: a float that is not below zero.
    NotNegative,
    /// `unit`: a float from 0 to 1.
    Unit,
    /// `whole`: a float with no fraction.
    Whole,
    /// `flag`: 0.0 or 1.0.
    Flag,
    /// `moderate`: float constants that are 0 or of magnitude 1/128 to 128. The product of two such is
    /// still a normal fp16 number.
    Moderate,
}

impl Condition {
    pub(super) fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "const" => Self::Constant,
            "var" => Self::Variable,
            "bool" => Self::Boolean,
            "splat" => Self::Splat,
            "vector" => Self::Vector,
            "nonneg" => Self::NotNegative,
            "unit" => Self::Unit,
            "whole" => Self::Whole,
            "flag" => Self::Flag,
            "moderate" => Self::Moderate,
            _ => return None,
        })
    }

    pub(super) fn holds(self, shader: &Shader, src: Src) -> bool {
        let range = || Range::of(shader, src);
        match self {
            Self::Constant => shader.is_constant(src),
            Self::Variable => !shader.is_constant(src),
            Self::Boolean => shader.scalar(src) == Scalar::Bool,
            Self::Splat => src.width() > 1 && src.is_splat(),
            Self::Vector => !src.is_splat(),
            Self::NotNegative => range().low >= 0.0,
            Self::Unit => range().within(0.0, 1.0),
            Self::Whole => range().is_integral,
            Self::Flag => matches!(range(), range if range.is_integral && range.within(0.0, 1.0)),
            Self::Moderate => (0..src.width()).all(|lane| {
                let magnitude = shader.constant_lane(src, lane).map(|it| f32::from_bits(it).abs());
                magnitude.is_some_and(|it| it == 0.0 || (1.0 / 128.0..=128.0).contains(&it))
            }),
        }
    }
}
