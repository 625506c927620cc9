//! The Tune mode's data: whether a shader fits, what it costs, and what it draws.

mod verdict;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
pub use verdict::*;
pub use view::preview::{
    Band, Control, Difference, Image, Loss, LossPlace, Outline, PixelReport, Setup, Strip,
};

use crate::Program;
use crate::debug::RunValues;

/// What a link keeps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    pub setup: Setup,
    /// The pixel that was picked, from the bottom left.
    pub pixel: Option<[u32; 2]>,
    /// Whether the difference between the two pictures is shown in place of the fp32 one.
    pub shows_difference: bool,
    /// The user's own textures, by sampler.
    pub images: BTreeMap<String, ImageName>,
}

/// Names an image. Its pixels are too large for a link, and stay in the browser that it was given to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ImageName {
    pub file: String,
    pub size: [u32; 2],
    pub digest: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inspection {
    pub report: PixelReport,
    /// Absent if nothing was drawn at the pixel.
    pub values: Option<RunValues>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Drawn {
    /// It is present even if drawing then fails, so that the user can change the inputs.
    pub outline: Option<Outline>,
    pub strip: Result<Strip, String>,
}

/// Everything that decides what the preview draws.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scene {
    pub program: Program,
    pub setup: Setup,
    /// The user's own textures, by sampler.
    pub images: BTreeMap<String, Image>,
}
