//! The targets, and the back end that each uses for each stage.

use super::{pipeline, readers};
use crate::backend::Backend;
use crate::source::{IS_STARTER, Stage};
use crate::trace::{PassInfo, PlantedFault};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// Stops after the shared NIR passes.
    Nir,
    Mali400,
    Evergreen,
    Cayman,
    Metal,
}

impl Target {
    pub const ALL: [Target; 5] =
        [Target::Mali400, Target::Evergreen, Target::Cayman, Target::Metal, Target::Nir];

    /// The name on the command line and in links.
    pub fn name(self) -> &'static str {
        ["nir", "mali400", "evergreen", "cayman", "metal"][self as usize]
    }

    pub fn title(self) -> &'static str {
        ["NIR only", "Mali-400", "Evergreen", "Cayman", "Metal"][self as usize]
    }

    pub fn from_name(name: &str) -> Option<Target> {
        Self::ALL.into_iter().find(|target| target.name() == name)
    }

    /// Whether the chip can run shaders of this stage at all.
    pub fn has_stage(self, stage: Stage) -> bool {
        !matches!(self, Target::Mali400 | Target::Metal)
            || matches!(stage, Stage::Vertex | Stage::Fragment)
    }

    /// Whether it can run NIR that is lowered for tessellation on Evergreen and Cayman.
    pub(super) fn has_local_memory(self) -> bool {
        matches!(self, Target::Nir | Target::Evergreen | Target::Cayman)
    }

    pub(crate) fn backend(self, stage: Stage) -> Option<&'static dyn Backend> {
        match (self, stage) {
            (Target::Mali400, Stage::Fragment) => Some(&crate::backend::mali_pp::PixelProcessor),
            _ if IS_STARTER => None,
            (Target::Mali400, Stage::Vertex) => Some(&crate::backend::mali_gp::MaliGp),
            (Target::Evergreen, _) => Some(&crate::backend::r600::EVERGREEN),
            (Target::Cayman, _) => Some(&crate::backend::r600::CAYMAN),
            (Target::Metal, Stage::Vertex | Stage::Fragment) => Some(&crate::backend::metal::Metal),
            (Target::Mali400 | Target::Metal | Target::Nir, _) => None,
        }
    }

    /// The faults that can be planted in its passes.
    pub fn faults(self) -> impl Iterator<Item = PlantedFault> {
        use PlantedFault::*;
        PlantedFault::ALL.iter().copied().filter(move |fault| match fault {
            UnturnedComparison | SwappedOperands | LastTurnLost => true,
            PpLostClamp | PpInvertedDiscard | GpLostNegation | GpForwardingDistance => {
                self == Target::Mali400
            }
            R600LostMagnitude | R600DroppedDependence | R600MissedInterference => {
                matches!(self, Target::Evergreen | Target::Cayman)
            }
        })
    }

    /// Every pass that any stage runs, once, in the order of its first run; last, those that only
    /// IR text needs.
    pub fn passes(self) -> Vec<PassInfo> {
        let backends = Stage::ALL.into_iter().filter_map(|stage| self.backend(stage));
        let mut passes: Vec<PassInfo> = Vec::new();
        for pass in pipeline::passes(self)
            .chain(backends.flat_map(Backend::passes))
            .chain(readers::passes(self))
        {
            if passes.iter().all(|earlier| earlier.name != pass.name) {
                passes.push(pass);
            }
        }
        passes
    }
}
