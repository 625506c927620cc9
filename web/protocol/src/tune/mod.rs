//! The Tune mode's data: whether a shader fits, what it costs, and what it draws.

mod verdict;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
pub use verdict::*;
pub use view::preview::{Band, Control, Image, Loss, Outline, PixelReport, Setup, Strip};

use crate::debug::Readings;
use crate::{PassChoice, Program};

/// What a link keeps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    pub setup: Setup,
    /// The pixel that was picked, from the bottom left.
    pub pixel: Option<[u32; 2]>,
    /// In the place of the fp32 picture.
    pub shows_difference: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Question {
    Verdict {
        stage: String,
    },
    /// It is about the program that the worker holds, whatever the scene's.
    Pixel {
        scene: Scene,
        at: [u32; 2],
        /// Whose values are wanted besides those of the panes.
        pass: Option<PassChoice>,
    },
    /// It brings its own program, so any worker can answer.
    Draw {
        scene: Scene,
        band: Band,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Answer {
    Verdict(Verdict),
    Pixel(PixelReport, Option<Readings>),
    /// The first part is there even when drawing then fails.
    Drawn(Option<Outline>, Result<Strip, String>),
}

/// Everything that decides what the preview draws.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scene {
    pub program: Program,
    pub setup: Setup,
    /// The user's own textures, by sampler.
    pub images: BTreeMap<String, Image>,
}
