//! The simulator: machine words run on several lanes in step, under the hardware's mask stack.

pub mod alu;
pub mod fetch;
mod lane;
mod masks;
#[cfg(test)]
mod tests;
mod wavefront;
pub mod world;

use super::isa::{Binary, Chip};
use crate::machine::{Environment, Executor, Interface, Invocation, Layout};

pub struct Simulator<'a> {
    /// Or why the words are not a program.
    binary: Result<Binary, String>,
    layout: &'a Layout,
    interface: &'a Interface,
}

impl<'a> Simulator<'a> {
    pub fn new(chip: Chip, dwords: &[u32], layout: &'a Layout, interface: &'a Interface) -> Self {
        Self { binary: Binary::decode(chip, dwords), layout, interface }
    }
}

impl Executor for Simulator<'_> {
    fn interface(&self) -> &Interface {
        self.interface
    }

    fn start<'a>(&'a self, environment: &'a Environment) -> Box<dyn Invocation + 'a> {
        Box::new(wavefront::Wavefront::new(self, environment))
    }
}
