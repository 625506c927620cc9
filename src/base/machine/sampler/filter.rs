//! Chooses and blends the texels around a coordinate.

use super::{Filter, Image, Texture, Wrap, image_axes};
use crate::machine::{Dimension, SamplerType, Scalar};

pub struct Lookup<'a> {
    pub texture: &'a Texture,
    pub ty: SamplerType,
    pub coordinate: [f32; 4],
    /// The array layer or cube face.
    pub layer: u32,
    pub offset: [i32; 3],
    pub reference: Option<f32>,
}

impl Lookup<'_> {
    pub fn at_level(&self, level: f32) -> [u32; 4] {
        let Texture { levels, magnify, minify, mipmap, .. } = self.texture;
        if level <= 0.0 || level.is_nan() {
            return self.in_image(&levels[0], *magnify);
        }
        let level = level.min((levels.len() - 1) as f32);
        let in_level = |level: f32| self.in_image(&levels[level as usize], *minify);
        let mipmap = if self.ty.dimension.has_mipmaps() { *mipmap } else { None };
        match mipmap.map(|filter| self.usable(filter)) {
            None => in_level(0.0),
            Some(Filter::Nearest) => in_level(libm::ceilf(level - 0.5)),
            Some(Filter::Linear) => {
                let lower = libm::floorf(level);
                blend(in_level(lower), in_level(libm::ceilf(level)), level - lower)
            }
        }
    }

    /// The filter that really applies. Integer texels cannot be blended, so they are never
    /// filtered.
    fn usable(&self, filter: Filter) -> Filter {
        if self.ty.scalar == Scalar::Float { filter } else { Filter::Nearest }
    }

    /// The texels of the first level that a bilinear filter blends, in the order of `textureGather`.
    pub fn footprint(&self, is_unshifted: bool) -> [[u32; 4]; 4] {
        let image = &self.texture.levels[0];
        let ([x, y, z], _) = self.first_texel(image, !is_unshifted);
        [(0, 1), (1, 1), (1, 0), (0, 0)]
            .map(|(right, up)| self.texel(image, [x + right, y + up, z]))
    }

    fn in_image(&self, image: &Image, filter: Filter) -> [u32; 4] {
        let is_linear = self.usable(filter) == Filter::Linear;
        let (first, fractions) = self.first_texel(image, is_linear);
        self.blend_axes(image, first, &fractions[..if is_linear { image_axes(self.ty) } else { 0 }])
    }

    /// The lowest texel that is read, and how far the coordinate lies beyond it.
    fn first_texel(&self, image: &Image, is_linear: bool) -> ([i64; 3], [f32; 3]) {
        let (mut first, mut fractions) = ([0; 3], [0.0; 3]);
        for axis in 0..image_axes(self.ty) {
            let scale = if self.ty.dimension == Dimension::Rect { 1 } else { image.size[axis] };
            let texels = self.coordinate[axis] * scale as f32 - if is_linear { 0.5 } else { 0.0 };
            let texels = if texels.is_nan() { 0.0 } else { texels.clamp(-1e9, 1e9) };
            let whole = libm::floorf(texels);
            first[axis] = whole as i64 + i64::from(self.offset[axis]);
            fractions[axis] = texels - whole;
        }
        (first, fractions)
    }

    /// Blends with the next texel along each axis that has a fraction.
    fn blend_axes(&self, image: &Image, first: [i64; 3], fractions: &[f32]) -> [u32; 4] {
        let Some((&fraction, rest)) = fractions.split_last() else {
            return self.texel(image, first);
        };
        let mut second = first;
        second[rest.len()] += 1;
        blend(self.blend_axes(image, first, rest), self.blend_axes(image, second, rest), fraction)
    }

    fn texel(&self, image: &Image, index: [i64; 3]) -> [u32; 4] {
        let stored = self.wrap(image, index).and_then(|at| image.texel(at));
        let mut texel = stored.unwrap_or(self.texture.border.map(f32::to_bits));
        if let Some(reference) = self.reference {
            let holds = self.texture.comparison.holds(reference, f32::from_bits(texel[0]));
            texel[0] = f32::from(holds).to_bits();
        }
        texel
    }

    fn wrap(&self, image: &Image, index: [i64; 3]) -> Option<[u32; 3]> {
        let axes = image_axes(self.ty);
        let mut at = [0; 3];
        for axis in 0..axes {
            let is_cube = self.ty.dimension == Dimension::Cube;
            let wrap = if is_cube { Wrap::ClampToEdge } else { self.texture.wrap[axis] };
            at[axis] = wrap.apply(index[axis], image.size[axis])?;
        }
        if let Some(layer) = at.get_mut(axes) {
            *layer = self.layer;
        }
        Some(at)
    }
}

fn blend(from: [u32; 4], to: [u32; 4], fraction: f32) -> [u32; 4] {
    std::array::from_fn(|lane| {
        let (from, to) = (f32::from_bits(from[lane]), f32::from_bits(to[lane]));
        (from + (to - from) * fraction).to_bits()
    })
}
