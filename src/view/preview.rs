//! The preview: what is drawn, and what comes of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Choice, OriginId};

/// What the user has chosen. Whatever is absent is guessed from the shader.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Setup {
    pub size: Option<[u32; 2]>,
    pub shape: Option<String>,
    /// The values of uniforms and inputs, by name.
    pub values: BTreeMap<String, Vec<f64>>,
    /// The built-in texture of each sampler, by their names.
    pub textures: BTreeMap<String, String>,
}

/// RGBA bytes, from the top row down.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    pub size: [u32; 2],
    pub bytes: Vec<u8>,
}

/// Some rows of the frame, of which every `stride`th row and column is shaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Band {
    pub stride: u32,
    /// Both count shaded rows, from the top.
    pub first_row: u32,
    pub rows: u32,
}

/// The shaded pixels of a band, as in an [`Image`]. They are opaque where something was drawn.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Strip {
    pub machine: Vec<u8>,
    /// The same program in fp32. Empty unless the chip has less.
    pub exact: Vec<u8>,
    /// Pixels whose colour depends on a value that was never written. They are hatched.
    pub undefined: u32,
}

/// What a scene offers to be changed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    pub size: [u32; 2],
    /// The text's own `[test]` section draws the picture, so there is nothing to change.
    pub is_scripted: bool,
    pub shape: String,
    pub shapes: Vec<Choice>,
    pub controls: Vec<Control>,
    /// Each sampler's name, and that of its built-in texture.
    pub samplers: Vec<(String, String)>,
    pub textures: Vec<Choice>,
}

/// One uniform.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Control {
    pub name: String,
    /// Its type, or what a `#pragma parameter` calls it.
    pub label: String,
    /// What it holds unless the user says otherwise.
    pub values: Vec<f64>,
    /// The least, most and step of a slider.
    pub range: [f64; 3],
    pub holds_integers: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PixelReport {
    pub at: [u32; 2],
    /// The colour's lanes as text, or what happened instead.
    pub machine: String,
    pub exact: Option<String>,
    pub loss: Option<Loss>,
}

/// Where the result in fp16 starts to differ from that in fp32.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loss {
    /// The lines that must be computed in fp32 to mend the pixel, with the one where the error grows
    /// most first. There are none if no few lines do.
    pub places: Vec<LossPlace>,
    /// What happens there, with the numbers.
    pub cause: String,
    pub advice: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LossPlace {
    pub origin: OriginId,
    pub line: u32,
    /// The line in words.
    pub place: String,
    pub expression: String,
}

/// How a picture differs visibly from the same one in fp32.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Difference {
    /// The share of the pixels that differ.
    pub share: f64,
    /// The pixel that differs most, with its neighbours. It is counted from the bottom left.
    pub worst: [u32; 2],
}

impl Difference {
    /// The largest difference, out of 255, that rounding alone explains.
    const HARMLESS: u8 = 3;

    /// The pictures are RGBA bytes, from the top row down.
    pub fn of(machine: &[u8], exact: &[u8], [width, height]: [u32; 2]) -> Option<Self> {
        let gap = |(a, b): (&[u8], &[u8])| a.iter().zip(b).map(|(a, b)| a.abs_diff(*b)).max();
        let gaps = Vec::from_iter(machine.chunks(4).zip(exact.chunks(4)).filter_map(gap));
        let differing = (0..).zip(&gaps).filter(|&(_, &gap)| gap > Self::HARMLESS);
        // A lone pixel on an edge flips with any rounding, so one among wrong neighbours says more.
        let least_around = |at: u32| {
            let near = |centre: u32, size| centre.saturating_sub(1)..(centre + 2).min(size);
            let row = |y| near(at % width, width).map(move |x| (y * width + x) as usize);
            near(at / width, height).flat_map(row).filter_map(|it| gaps.get(it)).min()
        };
        let (worst, _) = differing.clone().max_by_key(|&(at, gap)| (least_around(at), gap))?;
        Some(Difference {
            share: differing.count() as f64 / f64::from(width * height),
            worst: [worst % width, height - 1 - worst / width],
        })
    }
}
