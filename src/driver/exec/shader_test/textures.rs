//! The `texture` and `texparameter` commands.

use std::collections::BTreeMap;
use std::sync::Arc;

use base::machine::sampler::{Comparison, DepthMode, Filter, Image, Texture, Wrap};
use base::machine::{Dimension, SamplerType};

use super::MAX_SIZE;
use crate::exec::draw::quantise;
use crate::exec::words::{named, number, numbers};

const RED: [f32; 4] = [1.0, 0.0, 0.0, 1.0];
const RGBW: [[f32; 4]; 4] = [RED, [0.0, 1.0, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0], [1.0; 4]];

const TARGETS: &[(&str, Dimension)] =
    &[("1D", Dimension::D1), ("2D", Dimension::D2), ("Rect", Dimension::Rect)];
const FILTERS: &[(&str, Filter)] = &[("nearest", Filter::Nearest), ("linear", Filter::Linear)];
const WRAPS: &[(&str, Wrap)] = &[
    ("repeat", Wrap::Repeat),
    ("mirrored_repeat", Wrap::MirroredRepeat),
    ("clamp_to_edge", Wrap::ClampToEdge),
    ("clamp_to_border", Wrap::ClampToBorder),
];
const COMPARISONS: &[(&str, Comparison)] = &[
    ("never", Comparison::Never),
    ("less", Comparison::Less),
    ("equal", Comparison::Equal),
    ("lequal", Comparison::LessOrEqual),
    ("greater", Comparison::Greater),
    ("notequal", Comparison::NotEqual),
    ("gequal", Comparison::GreaterOrEqual),
    ("always", Comparison::Always),
];
const DEPTH_MODES: &[(&str, DepthMode)] = &[
    ("luminance", DepthMode::Luminance),
    ("intensity", DepthMode::Intensity),
    ("alpha", DepthMode::Alpha),
    ("red", DepthMode::Red),
];

/// Each unit holds one texture of each dimension.
#[derive(Default)]
pub struct TextureUnits {
    bound: BTreeMap<(u32, u8), Arc<Texture>>,
    /// The first and the last level that may be read, for the units that limit them.
    level_ranges: BTreeMap<u32, (usize, usize)>,
    last_named: u32,
}

impl TextureUnits {
    pub fn bound(&self, unit: u32, ty: SamplerType, glsl_version: f32) -> Option<Arc<Texture>> {
        // No command makes an array texture.
        if ty.array {
            return None;
        }
        let mut texture = self.bound.get(&(unit, ty.dimension as u8))?.clone();
        if let Some(&(first, last)) = self.level_ranges.get(&unit) {
            let texture = Arc::make_mut(&mut texture);
            let levels = texture.levels.get(first..=last.min(texture.levels.len() - 1));
            texture.ends_early = last < texture.levels.len();
            texture.levels = levels.filter(|it| !it.is_empty())?.to_vec();
        }
        // From GLSL 1.30 on, a comparison gives one float, whatever the depth mode.
        if ty.shadow && glsl_version >= 1.30 && texture.depth_mode == Some(DepthMode::Alpha) {
            Arc::make_mut(&mut texture).depth_mode = Some(DepthMode::Luminance);
        }
        Some(texture)
    }

    /// Makes the texture that a `texture KIND UNIT ...` command describes.
    pub fn create(
        &mut self,
        kind: &str,
        unit: &str,
        rest: &[&str],
        is_es: bool,
    ) -> Result<(), String> {
        let (dimension, texture) = match (kind, rest) {
            ("rgbw", _) => (Dimension::D2, quadrants(size(rest)?, RGBW)),
            ("miptree", _) => (Dimension::D2, miptree()),
            ("checkerboard", ["0", rest @ ..]) => (Dimension::D2, checkerboard(rest, is_es)?),
            ("shadow1D", [width, ..]) => (Dimension::D1, depth_ramp(size(&[width, "1"])?)),
            ("shadow2D", _) => (Dimension::D2, depth_ramp(size(rest)?)),
            ("shadowRect", _) => (Dimension::Rect, depth_ramp(size(rest)?)),
            _ => return Err(format!("cannot make a `{kind}` texture from these arguments")),
        };
        self.last_named = number(unit)?;
        self.level_ranges.remove(&self.last_named);
        self.bound.insert((self.last_named, dimension as u8), Arc::new(texture));
        Ok(())
    }

    pub fn set_parameter(&mut self, target: &str, name: &str, value: &str) -> Result<(), String> {
        let Some(texture) = self.bound.get_mut(&(self.last_named, named(TARGETS, target)? as u8))
        else {
            return Err(format!("unit {} has no {target} texture", self.last_named));
        };
        let texture = Arc::make_mut(texture);
        match name {
            "mag" => texture.magnify = named(FILTERS, value)?,
            "min" => {
                let parts = value.split_once("_mipmap_");
                texture.minify = named(FILTERS, parts.map_or(value, |(within, _)| within))?;
                texture.mipmap = parts.map(|(_, between)| named(FILTERS, between)).transpose()?;
            }
            "base_level" | "max_level" => {
                let (first, last) =
                    self.level_ranges.entry(self.last_named).or_insert((0, usize::MAX));
                *(if name == "base_level" { first } else { last }) = number(value)?;
            }
            "wrap_s" => texture.wrap[0] = named(WRAPS, value)?,
            "wrap_t" => texture.wrap[1] = named(WRAPS, value)?,
            "compare_func" => texture.comparison = named(COMPARISONS, value)?,
            "depth_mode" => {
                let mode = named(DEPTH_MODES, value)?;
                texture.depth_mode = texture.depth_mode.and(Some(mode));
            }
            _ => return Err(format!("unknown texture parameter `{name}`")),
        }
        Ok(())
    }
}

fn size(words: &[&str]) -> Result<[u32; 3], String> {
    match numbers(words)? {
        [width @ 1..=MAX_SIZE, height @ 1..=MAX_SIZE] => Ok([width, height, 1]),
        _ => Err(format!("a texture is 1 to {MAX_SIZE} texels each way")),
    }
}

/// `colours` go bottom left, bottom right, top left, top right.
fn quadrants(size: [u32; 3], colours: [[f32; 4]; 4]) -> Texture {
    // A texel has eight bits a channel.
    let colours = colours.map(|colour| colour.map(|channel| f32::from(quantise(channel)) / 255.0));
    let quadrant = |x, y| usize::from(x >= size[0] / 2) + 2 * usize::from(y >= size[1] / 2);
    Texture::new(vec![Image::from_colours(size, |[x, y, _]| colours[quadrant(x, y)])])
}

fn miptree() -> Texture {
    let level = |level: usize| Image::from_colours([8 >> level, 8 >> level, 1], |_| RGBW[level]);
    Texture { mipmap: Some(Filter::Nearest), ..Texture::new((0..4).map(level).collect()) }
}

fn checkerboard(words: &[&str], is_es: bool) -> Result<Texture, String> {
    let [_, _, r, g, b, a, second @ ..] = numbers::<f32, 10>(words)?;
    let first = [r, g, b, a];
    let wrap = if is_es { Wrap::ClampToEdge } else { Wrap::ClampToBorder };
    let texture = quadrants(size(words)?, [first, second, second, first]);
    Ok(Texture { wrap: [wrap; 3], border: RED, ..texture })
}

fn depth_ramp(size: [u32; 3]) -> Texture {
    let last_column = (size[0] - 1).max(1) as f32;
    let image = Image::from_colours(size, |[x, ..]| [x as f32 / last_column, 0.0, 0.0, 1.0]);
    Texture { depth_mode: Some(DepthMode::Luminance), ..Texture::new(vec![image]) }
}
