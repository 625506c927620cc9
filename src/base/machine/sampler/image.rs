//! A texture: its images and the state that says how they are read.

use super::image_axes;
use crate::machine::SamplerType;

/// One mipmap level. Array layers, and the six faces of a cube, lie along the first unused axis.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    pub size: [u32; 3],
    texels: Vec<[u32; 4]>,
}

impl Image {
    pub fn from_bits(size: [u32; 3], mut texel: impl FnMut([u32; 3]) -> [u32; 4]) -> Self {
        let [width, height, depth] = size;
        let place = |index| [index % width, index / width % height, index / width / height];
        Self {
            size,
            texels: (0..width * height * depth).map(|index| texel(place(index))).collect(),
        }
    }

    pub fn from_colours(size: [u32; 3], colour: impl Fn([u32; 3]) -> [f32; 4]) -> Self {
        Self::from_bits(size, |at| colour(at).map(f32::to_bits))
    }

    pub(super) fn texel(&self, [x, y, z]: [u32; 3]) -> Option<[u32; 4]> {
        let [width, height, depth] = self.size;
        let is_inside = x < width && y < height && z < depth;
        is_inside.then(|| self.texels[((z * height + y) * width + x) as usize])
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Texture {
    /// The mipmap levels, largest first. There is at least one.
    pub levels: Vec<Image>,
    /// A limit on the level ends the mipmaps, so they need not reach a single texel.
    pub ends_early: bool,
    pub magnify: Filter,
    pub minify: Filter,
    /// How minification chooses between levels. With `None`, only the first level is read.
    pub mipmap: Option<Filter>,
    pub wrap: [Wrap; 3],
    pub border: [f32; 4],
    pub comparison: Comparison,
    /// This is present for a depth texture, which holds its depth in the red channel.
    pub depth_mode: Option<DepthMode>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    Nearest,
    Linear,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrap {
    Repeat,
    MirroredRepeat,
    ClampToEdge,
    ClampToBorder,
}

/// The test of a shadow lookup. The reference value is its left operand, and the texel its right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Never,
    Less,
    Equal,
    LessOrEqual,
    Greater,
    NotEqual,
    GreaterOrEqual,
    Always,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DepthMode {
    Luminance,
    Intensity,
    Alpha,
    Red,
}

impl Texture {
    /// Makes a texture that reads the nearest texel of its first level and clamps to the edge.
    pub fn new(levels: Vec<Image>) -> Self {
        Self {
            levels,
            ends_early: false,
            magnify: Filter::Nearest,
            minify: Filter::Nearest,
            mipmap: None,
            wrap: [Wrap::ClampToEdge; 3],
            border: [0.0; 4],
            comparison: Comparison::Greater,
            depth_mode: None,
        }
    }

    /// Whether the level of detail can change a sample.
    pub fn level_matters(&self) -> bool {
        self.magnify != self.minify || (self.mipmap.is_some() && self.levels.len() > 1)
    }

    /// Whether the texture is complete in OpenGL's sense: a mipmap filter needs every level down to
    /// a single texel.
    pub(super) fn is_complete(&self, ty: SamplerType) -> bool {
        let ends_in_one_texel = |last: &Image| last.size[..image_axes(ty)].iter().all(|&n| n == 1);
        self.mipmap.is_none()
            || self.ends_early
            || !ty.dimension.has_mipmaps()
            || self.levels.last().is_some_and(ends_in_one_texel)
    }

    /// Turns a depth, or a comparison's result, into a colour.
    pub(super) fn spread(&self, texel: [u32; 4]) -> [u32; 4] {
        let (depth, one) = (texel[0], 1.0f32.to_bits());
        match self.depth_mode {
            None => texel,
            Some(DepthMode::Luminance) => [depth, depth, depth, one],
            Some(DepthMode::Intensity) => [depth; 4],
            Some(DepthMode::Alpha) => [0, 0, 0, depth],
            Some(DepthMode::Red) => [depth, 0, 0, one],
        }
    }
}

impl Wrap {
    /// Wraps a texel index into the image. `None` means the border colour.
    pub(super) fn apply(self, index: i64, size: u32) -> Option<u32> {
        let size = i64::from(size);
        let wrapped = match self {
            Wrap::Repeat => index.rem_euclid(size),
            Wrap::MirroredRepeat => {
                let index = index.rem_euclid(2 * size);
                index.min(2 * size - 1 - index)
            }
            Wrap::ClampToEdge => index.clamp(0, size - 1),
            Wrap::ClampToBorder => index,
        };
        (0..size).contains(&wrapped).then_some(wrapped as u32)
    }
}

impl Comparison {
    pub(super) fn holds(self, reference: f32, texel: f32) -> bool {
        match self {
            Comparison::Never => false,
            Comparison::Less => reference < texel,
            Comparison::Equal => reference == texel,
            Comparison::LessOrEqual => reference <= texel,
            Comparison::Greater => reference > texel,
            Comparison::NotEqual => reference != texel,
            Comparison::GreaterOrEqual => reference >= texel,
            Comparison::Always => true,
        }
    }
}
