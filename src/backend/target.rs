//! A target is a name and its back ends. Every other fact about it comes from those back ends.

use std::fmt;

use base::machine::NumberModel;
use base::source::Stage;
use base::trace::PlantedFault;

use crate::{Backend, IrReader, Machines};

/// One line of the list of targets.
pub struct TargetEntry {
    /// The name on the command line and in links.
    pub name: &'static str,
    pub title: &'static str,
    /// A stage is compiled by the back end that lists it.
    pub backends: &'static [&'static dyn Backend],
}

impl TargetEntry {
    /// The target that stops after the shared NIR passes.
    pub const NIR: Self = Self::new("nir", "NIR only", &[]);

    pub const fn new(
        name: &'static str,
        title: &'static str,
        backends: &'static [&'static dyn Backend],
    ) -> Self {
        Self { name, title, backends }
    }
}

/// The targets that a program is built with.
#[derive(Clone, Copy)]
pub struct Targets(pub &'static [TargetEntry]);

impl Targets {
    pub fn all(self) -> impl Iterator<Item = Target> + Clone {
        self.0.iter().map(move |entry| Target { entry, known: self })
    }

    pub fn find(self, name: &str) -> Option<Target> {
        self.all().find(|target| target.name() == name)
    }

    /// Looks a target up at compile time. A name that is not in the list fails the build.
    pub const fn named(self, name: &str) -> Target {
        let mut index = 0;
        while !self.0[index].name.eq_ignore_ascii_case(name) {
            index += 1;
        }
        Target { entry: &self.0[index], known: self }
    }

    /// The target that stops after the shared NIR passes.
    pub const fn nir(self) -> Target {
        Target { entry: &TargetEntry::NIR, known: self }
    }

    /// The readers of the back ends' own IRs, with one for each language.
    pub fn ir_readers(self) -> Vec<&'static dyn IrReader> {
        let mut readers: Vec<&dyn IrReader> = Vec::new();
        for reader in self.all().flat_map(Target::backends).filter_map(Backend::ir_reader) {
            if readers.iter().all(|earlier| earlier.language() != reader.language()) {
                readers.push(reader);
            }
        }
        readers
    }
}

/// What to compile for.
#[derive(Clone, Copy)]
pub struct Target {
    entry: &'static TargetEntry,
    known: Targets,
}

impl Target {
    pub fn name(self) -> &'static str {
        self.entry.name
    }

    pub fn title(self) -> &'static str {
        self.entry.title
    }

    /// The list that this target is from. Input is recognised against all of it, because a log or
    /// a text of IR may belong to another target than the chosen one.
    pub fn known(self) -> Targets {
        self.known
    }

    pub fn backends(self) -> impl Iterator<Item = &'static dyn Backend> {
        self.entry.backends.iter().copied()
    }

    pub fn backend(self, stage: Stage) -> Option<&'static dyn Backend> {
        self.backends().find(|backend| backend.stages().contains(&stage))
    }

    /// Whether it has no back end, so that its product is NIR.
    pub fn stops_at_nir(self) -> bool {
        self.entry.backends.is_empty()
    }

    /// Whether Mesa has a driver for it, whose conventions its code can keep to.
    pub fn has_mesa_driver(self) -> bool {
        self.backends().any(|backend| backend.log_format().is_some())
    }

    pub fn machines(self) -> Option<&'static dyn Machines> {
        self.backends().find_map(Backend::machines)
    }

    /// Whether it can run shaders of this stage at all.
    pub fn has_stage(self, stage: Stage) -> bool {
        self.stops_at_nir() || self.backend(stage).is_some()
    }

    /// Whether it can run NIR that passes vertices between stages through local memory.
    pub fn has_local_memory(self) -> bool {
        self.backends().all(Backend::has_local_memory)
    }

    pub fn number_model(self, stage: Stage) -> NumberModel {
        self.backend(stage).map_or(NumberModel::F32, Backend::number_model)
    }

    /// The faults that can be planted in its passes.
    pub fn faults(self) -> impl Iterator<Item = PlantedFault> {
        nir::faults::ALL.iter().chain(self.backends().flat_map(Backend::faults)).copied()
    }

    pub fn fault(self, name: &str) -> Option<PlantedFault> {
        self.faults().find(|fault| fault.name == name)
    }
}

impl PartialEq for Target {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Target {}

impl fmt::Debug for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
