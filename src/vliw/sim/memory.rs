//! The spaces of memory. What was never written, or does not exist, is poison.

use std::rc::Rc;

use base::machine::{Binding, Environment, Lane, Layout, Thread};
use rustc_hash::FxHashMap;

use crate::isa::{Address, Space};

#[derive(Clone)]
pub struct Memory<'a> {
    layout: &'a Layout,
    environment: &'a Environment,
    uniforms: Rc<[Lane]>,
    /// The thread's arrays, spilled values and arguments.
    private: FxHashMap<Address, Lane>,
}

impl Address {
    pub fn binding(self, bindings: &[Binding]) -> Option<&Binding> {
        bindings.iter().find(|it| (it.slot as i32, it.lane) == (self.offset, self.lane))
    }

    pub fn of_argument(index: u8) -> Self {
        Address { space: Space::Arguments, offset: index.into(), lane: 0 }
    }
}

impl<'a> Memory<'a> {
    pub fn new(layout: &'a Layout, environment: &'a Environment) -> Self {
        let uniforms = layout.upload(environment).into();
        Self { layout, environment, uniforms, private: FxHashMap::default() }
    }

    pub fn clear(&mut self) {
        self.private.clear();
    }

    pub fn load(&self, address: Address, thread: &Thread) -> Lane {
        let vector = u32::try_from(address.offset).ok();
        let scalar = || Some(vector?.checked_mul(4)? + u32::from(address.lane));
        match address.space {
            Space::Input => {
                let binding = address.binding(&self.layout.inputs)?;
                *thread.inputs[binding.location].get(usize::from(binding.component))?
            }
            Space::System => thread.system_values.get(vector? as usize)?[usize::from(address.lane)],
            Space::Uniform(0) => *self.uniforms.get(scalar()? as usize)?,
            Space::Uniform(buffer) => self.environment.scalar(buffer, scalar()?),
            Space::Output | Space::Spill | Space::Arguments | Space::Array(_) => {
                *self.private.get(&address)?
            }
        }
    }

    pub fn argument(&self, index: u8) -> Lane {
        *self.private.get(&Address::of_argument(index))?
    }

    /// A store to a space that is constant, or to an output that does not exist, does nothing.
    pub fn store(&mut self, address: Address, value: Lane, thread: &mut Thread) {
        match address.space {
            Space::Output => {
                if let Some(binding) = address.binding(&self.layout.outputs)
                    && let Some(lane) =
                        thread.outputs[binding.location].get_mut(usize::from(binding.component))
                {
                    *lane = value;
                }
            }
            Space::Spill | Space::Arguments | Space::Array(_) => {
                _ = self.private.insert(address, value)
            }
            Space::Input | Space::System | Space::Uniform(_) => {}
        }
    }
}
