//! The textures of a preview: a few that are computed, and the user's own images.

use std::f32::consts::TAU;
use std::sync::{Arc, OnceLock};

use base::machine::sampler::{Filter, Image, Texture, Wrap};
use base::machine::{Dimension, SamplerType, SamplerUniform, Scalar};
use libm::{cosf, hypotf, roundf, sinf};
use view::preview;

use super::Preview;
use crate::exec::invoke::plain_resources;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuiltInTexture {
    Landscape,
    /// The landscape in few pixels and few colours, as an old console would show it.
    PixelArt,
    Checker,
    Noise,
    /// A normal map.
    Bumps,
}

type Colour = [f32; 3];

impl BuiltInTexture {
    pub const ALL: [BuiltInTexture; 5] =
        [Self::Landscape, Self::PixelArt, Self::Checker, Self::Noise, Self::Bumps];

    pub fn name(self) -> &'static str {
        ["landscape", "pixel-art", "checker", "noise", "bumps"][self as usize]
    }

    pub fn from_name(name: &str) -> Option<BuiltInTexture> {
        Self::ALL.into_iter().find(|texture| texture.name() == name)
    }

    fn side(self) -> u32 {
        [256, 64, 128, 256, 128][self as usize]
    }

    /// Each image is computed once and kept, since every band of a picture needs it.
    fn image(self) -> &'static Image {
        static IMAGES: [OnceLock<Image>; BuiltInTexture::ALL.len()] =
            [const { OnceLock::new() }; _];
        IMAGES[self as usize].get_or_init(|| {
            let eight_bits = |channel: f32| roundf(channel.clamp(0.0, 1.0) * 255.0) / 255.0;
            let texel = |[x, y, _]: [u32; 3]| self.texel(x, y).map(eight_bits);
            Image::from_colours([self.side(), self.side(), 1], texel)
        })
    }

    fn texel(self, x: u32, y: u32) -> [f32; 4] {
        let [u, v] = [x, y].map(|at| (at as f32 + 0.5) / self.side() as f32);
        let [red, green, blue] = match self {
            Self::Landscape => landscape(u, v, 1.0 / 256.0),
            Self::PixelArt => landscape(u, v, 1e-6).map(|channel| roundf(channel * 7.0) / 7.0),
            Self::Checker if (x / 16 + y / 16).is_multiple_of(2) => [0.92; 3],
            Self::Checker => [0.15 + 0.7 * u, 0.15 + 0.5 * v, 0.45],
            Self::Noise => {
                return scramble(x + (y << 16)).to_le_bytes().map(|it| f32::from(it) / 255.0);
            }
            Self::Bumps => {
                let [x, y] = [u, v].map(|at| 0.45 * sinf(6.0 * TAU * at));
                [x, y, libm::sqrtf(1.0 - x * x - y * y)].map(|lane| 0.5 + 0.5 * lane)
            }
        };
        [red, green, blue, 1.0]
    }
}

fn scramble(seed: u32) -> u32 {
    (0..3).fold(seed ^ 0x5bd1_e995, |bits, _| (bits ^ bits >> 15).wrapping_mul(0x9e37_79b1))
}

/// Draws three ridges before a low sun. Edges are `blur` wide, and the picture repeats sideways.
fn landscape(u: f32, v: f32, blur: f32) -> Colour {
    let mix = |from: Colour, to: Colour, share: f32| -> Colour {
        std::array::from_fn(|lane| from[lane] + (to[lane] - from[lane]) * share.clamp(0.0, 1.0))
    };
    let dusk = mix([1.0, 0.72, 0.36], [0.87, 0.36, 0.48], (v - 0.35) * 3.2);
    let sky = mix(dusk, [0.16, 0.2, 0.48], (v - 0.62) * 2.6);
    let from_sun = hypotf(u - 0.64, v - 0.6);
    let glow = mix(sky, [1.0, 0.85, 0.55], 0.5 - 2.0 * from_sun);
    let mut colour = mix(glow, [1.0, 0.97, 0.82], 0.5 + (0.11 - from_sun) / blur);
    let ridges = [(0.47, [0.5, 0.3, 0.52]), (0.33, [0.2, 0.3, 0.48]), (0.17, [0.05, 0.24, 0.28])];
    for ((height, ground), phase) in ridges.into_iter().zip([0.4, 2.3, 4.9]) {
        let wave = |turns: f32| sinf(TAU * turns * u + phase * turns);
        let peaks =
            0.09 * (0.6 - cosf(TAU * u + phase).abs()) + 0.025 * wave(3.0) + 0.008 * wave(11.0);
        let depth = height + peaks - v;
        colour = mix(colour, mix(ground, [0.62, 0.5, 0.6], 1.6 * depth), 0.5 + depth / blur);
    }
    colour
}

/// Whether a flat picture can stand in for the sampler's texture.
pub fn is_picture(ty: SamplerType) -> bool {
    let is_flat = matches!(ty.dimension, Dimension::D2 | Dimension::Rect);
    is_flat && !ty.array && !ty.shadow && ty.scalar == Scalar::Float
}

/// Converts a user's image. Returns `None` if its bytes do not fill its size.
fn own_image(image: &preview::Image) -> Option<Image> {
    let ([width, height], (texels, _)) = (image.size, image.bytes.as_chunks::<4>());
    let texel = |[x, y, _]: [u32; 3]| {
        texels[((height - 1 - y) * width + x) as usize].map(|byte| f32::from(byte) / 255.0)
    };
    let is_whole =
        !texels.is_empty() && texels.len() as u64 == u64::from(width) * u64::from(height);
    is_whole.then(|| Image::from_colours([width, height, 1], texel))
}

impl Preview<'_> {
    pub(super) fn built_in(&self, sampler: &SamplerUniform) -> BuiltInTexture {
        let name = sampler.name.to_ascii_lowercase();
        match self.setup.textures.get(&sampler.name).and_then(|it| BuiltInTexture::from_name(it)) {
            Some(chosen) => chosen,
            None if name.contains("normal") || name.contains("bump") => BuiltInTexture::Bumps,
            None if name.contains("noise") => BuiltInTexture::Noise,
            None if self.is_emulated() => BuiltInTexture::PixelArt,
            None => BuiltInTexture::Landscape,
        }
    }

    /// The size of the named sampler's texture, or of the first sampler's if there is no such name.
    pub(super) fn texture_size(&self, name: &str) -> [u32; 2] {
        let samplers = &self.table().samplers;
        let sampler = samplers.iter().find(|sampler| sampler.name == name).or(samplers.first());
        let size = |sampler: &SamplerUniform| match self.images.get(&sampler.name) {
            Some(image) => image.size,
            None => [self.built_in(sampler).side(); 2],
        };
        sampler.map_or(self.size(), size)
    }

    /// With no mipmaps, a lookup is defined even where neighbouring pixels take other branches.
    pub(super) fn textures(&self) -> Vec<Option<Arc<Texture>>> {
        let (filter, wrap) = match self.is_emulated() {
            true => (Filter::Nearest, Wrap::ClampToEdge),
            false => (Filter::Linear, Wrap::Repeat),
        };
        let samplers = &self.table().samplers;
        let needs_others = samplers.iter().any(|sampler| !is_picture(sampler.ty));
        let mut textures = if needs_others {
            plain_resources(self.table()).textures
        } else {
            vec![None; samplers.len()]
        };
        textures.iter_mut().flatten().for_each(|texture| Arc::make_mut(texture).mipmap = None);
        for (texture, sampler) in
            textures.iter_mut().zip(samplers).filter(|(_, it)| is_picture(it.ty))
        {
            let own = self.images.get(&sampler.name).and_then(own_image);
            let plain =
                Texture::new(vec![own.unwrap_or_else(|| self.built_in(sampler).image().clone())]);
            *texture = Some(Arc::new(Texture {
                magnify: filter,
                minify: filter,
                wrap: [wrap; 3],
                ..plain
            }));
        }
        textures
    }
}
