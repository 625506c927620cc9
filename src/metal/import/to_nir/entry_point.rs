//! Translates the entry point's parameters and results to NIR's inputs and outputs.

use base::machine::{Direction, Location};
use nir::{Mode, Src, Variable};

use super::{Item, Translated, Translator};
use crate::ir::io::{InterfaceVariable, Place};
use crate::ir::{Parameter, Type};

impl Translator<'_> {
    pub(super) fn entry_point(&mut self) -> Translated {
        let (module, entry) = (self.module, self.module.entry());
        let (pending, none) = (self.builder.deref_var(self.pending_jump), self.builder.int(0));
        self.builder.store(pending, none);
        self.block(module.root)?;
        for parameter in &entry.parameters {
            self.items[parameter.value] = self.parameter(parameter);
        }
        self.builder.origin = entry.origin;
        let result = self.inline(entry)?;
        for output in module.outputs() {
            if let Some(Place::Slot(location)) =
                output.attributes.place(&module.interface, Direction::Output)
            {
                let deref = self.port(&output, location, Mode::Output);
                let value =
                    output.member.map_or(result.clone(), |it| self.part(&result, entry.result, it));
                self.write(deref, output.ty, &value);
            }
        }
        Ok(())
    }

    fn parameter(&mut self, parameter: &Parameter) -> Item {
        let module = self.module;
        let receive = |input: &InterfaceVariable| match input
            .attributes
            .place(&module.interface, Direction::Input)
        {
            Some(Place::Slot(location)) => {
                let deref = self.port(input, location, Mode::Input);
                Item::Vector(self.builder.load(deref))
            }
            Some(Place::System(value)) => {
                let (scalar, width) = value.shape();
                Item::Vector(self.builder.emit(nir::Op::LoadSystemValue(value), &[], scalar, width))
            }
            None => self.variable(parameter.value, input.attributes.binding, None),
        };
        let mut parts: Vec<_> = module.inputs_of(parameter).iter().map(receive).collect();
        match module.ty(parameter.value) {
            Type::Struct(_) => Item::composite(parts),
            _ => parts.pop().unwrap_or(Item::Nothing),
        }
    }

    /// The deref of a new input or output variable.
    fn port(&mut self, io_variable: &InterfaceVariable, location: Location, mode: Mode) -> Src {
        self.builder.origin = io_variable.origin.unwrap_or(self.builder.origin);
        let variable = Variable {
            location: location.0.into(),
            interpolation: io_variable.attributes.interpolation,
            compact: matches!(io_variable.ty, Type::Array { .. }),
            invariant: io_variable.attributes.invariant,
            ..Variable::new(io_variable.name.clone(), self.nir_type(io_variable.ty), mode)
        };
        let variable = self.builder.shader.variables.push(variable);
        self.builder.deref_var(variable)
    }
}
