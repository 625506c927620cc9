//! The textures that a shader samples when no test provides any.

use std::f32::consts::TAU;

use base::machine::sampler::{DepthMode, Filter, Image, Texture, Wrap};
use base::machine::{Dimension, SamplerType, Scalar};

const SIZE: u32 = 8;
const LAYERS: u32 = 3;

/// Makes a texture of smooth waves that differ by sampler, channel, level and layer. It repeats
/// without a seam, so a rounding error in a coordinate is only a small error in the texel.
pub fn built_in(ty: SamplerType, sampler: u32) -> Texture {
    let level = |level: u32| {
        let size = level_size(ty, level);
        Image::from_bits(size, |at| {
            let channel = |channel: u32| {
                let wave = |axis: usize| {
                    let phase = (channel * (axis as u32 + 2) + 5 * sampler) as f32;
                    libm::sinf(TAU * (at[axis] as f32 + 0.5) / size[axis] as f32 + phase)
                };
                let swell = 0.22 * wave(0) + 0.16 * wave(1) + 0.1 * wave(2);
                let byte = libm::roundf(256.0 * (0.5 + swell / (level + 1) as f32));
                if ty.scalar == Scalar::Float { (byte / 256.0).to_bits() } else { byte as u32 }
            };
            [0, 1, 2, 3].map(channel)
        })
    };
    filtered(ty, (0..=SIZE.ilog2()).map(level).collect())
}

fn level_size(ty: SamplerType, level: u32) -> [u32; 3] {
    let (side, layers) = (SIZE >> level, if ty.array { LAYERS } else { 1 });
    match ty.dimension {
        Dimension::D1 | Dimension::Buffer => [side, layers, 1],
        Dimension::D2 | Dimension::Rect | Dimension::Multisample => [side, side, layers],
        Dimension::D3 => [side; 3],
        Dimension::Cube => [side, side, 6 * layers],
    }
}

fn filtered(ty: SamplerType, levels: Vec<Image>) -> Texture {
    // OpenGL leaves it to each chip how a comparison is filtered.
    let filter = if ty.shadow { Filter::Nearest } else { Filter::Linear };
    Texture {
        magnify: filter,
        minify: filter,
        mipmap: Some(filter),
        wrap: [Wrap::Repeat; 3],
        depth_mode: ty.shadow.then_some(DepthMode::Luminance),
        ..Texture::new(levels)
    }
}

/// Makes a texture of the built-in size with the same texel everywhere, and no mipmaps.
pub fn plain(ty: SamplerType, texel: [u32; 4]) -> Texture {
    Texture { mipmap: None, ..filtered(ty, vec![Image::from_bits(level_size(ty, 0), |_| texel)]) }
}
