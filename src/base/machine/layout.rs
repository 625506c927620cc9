//! What a driver must know, besides the words, to run a stage's machine code.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::sampler::SamplerState;
use super::{Environment, Interface, Lane, Location, Scalar, WindowY, float_lane};
use crate::source::Stage;

/// The key of [`Layout::state`] that is 1 if the rasteriser's y runs against GL's.
pub const ROWS_REVERSED: &str = "rows_reversed";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    /// The contents of the chip's uniform memory, one entry for each scalar. A uniform block that
    /// is not copied here is read from its own buffer.
    pub uniforms: Vec<UniformWord>,
    pub inputs: Vec<Binding>,
    pub outputs: Vec<Binding>,
    /// Render state that the words do not hold, such as the colour's register or the stack's size.
    pub state: BTreeMap<String, u32>,
}

/// What the driver puts in one scalar of uniform memory. The driver only copies and converts
/// values; all arithmetic stays on the GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum UniformWord {
    Unused,
    /// A scalar of one of the API's buffers, bit for bit.
    Copy {
        buffer: u32,
        index: u32,
    },
    /// A scalar of one of the API's buffers, converted to a float for a chip that has only floats.
    Convert {
        buffer: u32,
        index: u32,
        from: Scalar,
    },
    Constant(u32),
    ViewportScale(u8),
    ViewportOffset(u8),
}

/// Ties one scalar of the stage's interface to a scalar of the chip's input or output slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Binding {
    pub location: Location,
    pub component: u8,
    pub slot: u32,
    pub lane: u8,
    /// The type in which the thread holds the value.
    pub scalar: Scalar,
}

impl Layout {
    /// Adds to `state` the bits that stand for a true boolean in uniform memory, and for a fragment
    /// shader, which way it expects y to run.
    pub fn report_conventions(&mut self, interface: &Interface, true_bits: u32) {
        self.state.insert("true_bits".to_owned(), true_bits);
        if interface.stage == Stage::Fragment {
            let y = interface.window_y;
            self.state
                .insert(ROWS_REVERSED.to_owned(), (y == WindowY::ReversedAndTransformed).into());
            self.state.insert("y_transformed".to_owned(), (y != WindowY::Upwards).into());
        }
    }

    /// Adds to `state` what the driver must know about features that the shader emulates: the
    /// offset in buffer 0 of each sampler's hidden uniforms, and a mask of the varying slots whose
    /// values are multiplied by w.
    pub fn report_emulation(&mut self, interface: &Interface) {
        let hidden = interface.uniforms.uniforms.iter().filter(|it| SamplerState::of(it).is_some());
        self.state.extend(hidden.map(|uniform| (uniform.name.clone(), uniform.offset)));
        let varyings =
            if interface.stage == Stage::Fragment { &self.inputs } else { &self.outputs };
        let scaled = varyings.iter().filter(|it| interface.times_w.contains(&it.location));
        let slots = scaled.fold(0, |slots, it| slots | 1u32.unbounded_shl(it.slot));
        if slots != 0 {
            self.state.insert("times_w_slots".to_owned(), slots);
        }
    }

    /// The contents of uniform memory for one draw, in 32-bit scalars.
    pub fn upload(&self, environment: &Environment) -> Vec<Lane> {
        let value = |word: &UniformWord| match *word {
            UniformWord::Unused => None,
            UniformWord::Copy { buffer, index } => environment.scalar(buffer, index),
            UniformWord::Convert { buffer, index, from } => {
                float_lane(from.to_float(environment.scalar(buffer, index)?))
            }
            UniformWord::Constant(bits) => Some(bits),
            UniformWord::ViewportScale(axis) => {
                float_lane(*environment.viewport_scale.get(usize::from(axis))?)
            }
            UniformWord::ViewportOffset(axis) => {
                float_lane(*environment.viewport_offset.get(usize::from(axis))?)
            }
        };
        self.uniforms.iter().map(value).collect()
    }
}
