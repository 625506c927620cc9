//! The pipeline around the shaders: primitives, tessellation, clipping, rasterisation and the frame.

mod assemble;
mod clip;
mod fragments;
mod frame;
mod raster;
mod tessellator;
mod vertices;

use std::fmt;

pub use assemble::Topology;
use base::machine::{Executor, Fault, Slots};
use base::source::Stage;
pub use clip::undo_viewport;
pub use fragments::Fragment;
pub use frame::{Frame, quantise};
pub use raster::Rectangle;
pub use tessellator::Levels;

use super::group::Resources;

/// The executors of a linked program.
pub struct Program<'a>(pub Vec<Box<dyn Executor + 'a>>);

impl Program<'_> {
    pub fn stage(&self, stage: Stage) -> Option<&dyn Executor> {
        self.0.iter().map(|executor| &**executor).find(|found| found.interface().stage == stage)
    }

    fn required(&self, stage: Stage) -> Result<&dyn Executor, DrawError> {
        self.stage(stage).ok_or(DrawError::MissingStage(stage))
    }
}

pub struct DrawCall {
    pub topology: Topology,
    /// The attributes of each vertex.
    pub vertices: Vec<Slots>,
    /// The `gl_VertexID` of the first vertex.
    pub first_vertex: u32,
    pub instances: u32,
    pub state: FixedState,
    pub resources: Resources,
}

/// The switches of the stages that are not programmable.
#[derive(Clone, Copy, Debug)]
pub struct FixedState {
    pub clip_planes: [bool; 8],
    pub program_point_size: bool,
    pub patch_vertices: u32,
    /// The tessellation levels of a program that has no control shader.
    pub default_levels: Levels,
}

impl Default for FixedState {
    fn default() -> Self {
        Self {
            clip_planes: [false; 8],
            program_point_size: false,
            patch_vertices: 3,
            default_levels: Levels { outer: [1.0; 4], inner: [1.0; 2] },
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum DrawError {
    Fault(Stage, Fault),
    /// The named output is poison where the fixed stages need it.
    Poison(&'static str),
    MissingStage(Stage),
    /// The stage cannot take the kind of primitive that reaches it.
    WrongPrimitive(Stage),
    TooManyVertices,
}

impl fmt::Display for DrawError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            DrawError::Fault(stage, fault) => write!(formatter, "{} shader: {fault}", stage.name()),
            DrawError::Poison(output) => {
                write!(
                    formatter,
                    "{output} is poison: it depends on a value that was never written"
                )
            }
            DrawError::MissingStage(stage) => {
                write!(formatter, "this draw needs a {} shader", stage.name())
            }
            DrawError::WrongPrimitive(stage) => {
                write!(formatter, "the {} shader takes another kind of primitive", stage.name())
            }
            DrawError::TooManyVertices => {
                write!(formatter, "the draw makes more than {MAX_VERTICES} vertices")
            }
        }
    }
}

/// The most vertices that one draw may read or make.
pub const MAX_VERTICES: usize = 1 << 18;
