//! Texture state that a shader reads from hidden uniforms, on a chip whose sampler cannot compare
//! depths or report sizes.

use super::{DepthMode, Filter, Texture, size};
use crate::machine::{SamplerType, Scalar, Uniform};

/// One hidden uniform of a sampler. The driver copies it from the state of the bound texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SamplerState {
    /// The integer size of the first level.
    Size,
    /// The result of a shadow lookup whose reference is less than the depth. With the next two, it
    /// encodes the comparison function and the depth mode.
    IfLess,
    IfEqual,
    IfGreater,
}

impl SamplerState {
    const ALL: [Self; 4] = [Self::Size, Self::IfLess, Self::IfEqual, Self::IfGreater];
    const PREFIX: &str = "gl_Sampler";

    fn member(self) -> &'static str {
        ["size", "ifLess", "ifEqual", "ifGreater"][self as usize]
    }

    /// The uniform that holds this state for `sampler`, placed at `slot` of buffer 0.
    pub fn uniform(self, sampler: u32, slot: u32) -> Uniform {
        let name = format!("{}{sampler}_{}", Self::PREFIX, self.member());
        let scalar = if self == Self::Size { Scalar::Int } else { Scalar::Float };
        Uniform { scalar, ..Uniform::vectors(&name, 0, 4 * slot, 1) }
    }

    /// Recognises a hidden uniform, and returns the state that it holds and its sampler's number.
    pub fn of(uniform: &Uniform) -> Option<(Self, u32)> {
        let (sampler, member) = uniform.name.strip_prefix(Self::PREFIX)?.split_once('_')?;
        Some((Self::ALL.into_iter().find(|it| it.member() == member)?, sampler.parse().ok()?))
    }

    pub fn value(self, texture: Option<&Texture>, ty: SamplerType) -> [u32; 4] {
        let Some(texture) = texture.filter(|texture| texture.is_complete(ty)) else {
            return [0, 0, 0, if self == Self::Size { 0 } else { 1.0f32.to_bits() }];
        };
        let reference = match self {
            Self::Size => return size(texture, ty, Some(0)).expect("a texture has a first level"),
            Self::IfLess => -1.0,
            Self::IfEqual => 0.0,
            Self::IfGreater => 1.0,
        };
        let result = f32::from(texture.comparison.holds(reference, 0.0)).to_bits();
        texture.spread([result, 0, 0, 1.0f32.to_bits()])
    }
}

impl Texture {
    /// The texture as it is bound for a shader that does its own depth comparison: a sample gives
    /// one unfiltered depth in lane x.
    pub fn raw_depth(&self) -> Texture {
        Texture {
            magnify: Filter::Nearest,
            minify: Filter::Nearest,
            mipmap: self.mipmap.map(|_| Filter::Nearest),
            depth_mode: Some(DepthMode::Red),
            ..self.clone()
        }
    }
}
