//! The Tune mode's data: whether a shader fits, what it costs, and what it draws.

mod picture;
mod verdict;

pub use picture::*;
use serde::{Deserialize, Serialize};
pub use verdict::*;

use crate::PassChoice;
use crate::debug::Readings;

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
