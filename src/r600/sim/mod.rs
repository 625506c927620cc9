//! The simulator: machine words run on several lanes in step, under the hardware's mask stack.

pub mod alu;
mod copy;
pub mod fetch;
mod lane;
pub mod local;
mod masks;
#[cfg(test)]
mod tests;
pub mod trace;
mod wavefront;
pub mod world;

use backend::DecodeError;
use base::machine::{Environment, Executor, Interface, Invocation, Layout};

use self::wavefront::Wavefront;
use crate::isa::{Binary, Chip};

pub struct Simulator<'a> {
    chip: Chip,
    /// The decoded program, or the reason that the words are not one.
    binary: Result<Binary, DecodeError>,
    copy: Option<copy::CopyShader>,
    layout: &'a Layout,
    interface: &'a Interface,
}

impl<'a> Simulator<'a> {
    pub fn new(chip: Chip, dwords: &[u32], layout: &'a Layout, interface: &'a Interface) -> Self {
        let copy = copy::CopyShader::find(chip, dwords, layout);
        Self { chip, binary: Binary::decode(chip, dwords), copy, layout, interface }
    }
}

impl Executor for Simulator<'_> {
    fn interface(&self) -> &Interface {
        self.interface
    }

    /// A position export never reaches the interpolator.
    fn sends_clip_distances_twice(&self) -> bool {
        true
    }

    fn start<'a>(&'a self, environment: &'a Environment) -> Box<dyn Invocation + 'a> {
        let wavefront =
            |binary, layout| Wavefront::new(self.chip, binary, layout, self.interface, environment);
        let mut main = wavefront(&self.binary, self.layout);
        main.copy = self.copy.as_ref().map(|copy| Box::new(wavefront(&copy.binary, &copy.layout)));
        Box::new(main)
    }
}
