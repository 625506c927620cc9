//! Faults on purpose: mistakes that a pass can be told to make. They teach, and they prove that the
//! check can fail.

/// The pass that a fault breaks asks [`Settings::has`](super::Settings::has) at one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlantedFault {
    UnturnedComparison,
    SwappedOperands,
    LastTurnLost,
    PpLostClamp,
    PpInvertedDiscard,
    GpLostNegation,
    GpForwardingDistance,
    R600LostMagnitude,
    R600DroppedDependence,
    R600MissedInterference,
}

pub struct FaultInfo {
    /// On the command line and in links.
    pub name: &'static str,
    pub pass: &'static str,
    /// One sentence.
    pub description: &'static str,
    /// A shader that shows the fault: its path in the project, and its text.
    pub example_path: &'static str,
    pub example: &'static str,
}

macro_rules! faults {
    ($($fault:ident $name:literal $extension:literal $pass:literal $description:literal;)*) => {
        impl PlantedFault {
            pub const ALL: &[PlantedFault] = &[$(PlantedFault::$fault),*];

            pub fn info(self) -> FaultInfo {
                match self {
                    $(PlantedFault::$fault => FaultInfo {
                        name: $name,
                        pass: $pass,
                        description: $description,
                        example_path: concat!("static/faults/", $name, $extension),
                        example: include_str!(concat!("../../static/faults/", $name, $extension)),
                    }),*
                }
            }
        }
    };
}

faults! {
    UnturnedComparison "unturned-comparison" ".frag" "algebraic"
        "A wrong algebraic rule: -a < -b becomes a < b.";
    SwappedOperands "swapped-operands" ".frag" "cse"
        "Subtractions and comparisons are taken to commute, so b - a reuses a - b.";
    LastTurnLost "last-turn-lost" ".frag" "unroll"
        "A loop is written out one turn short.";
    PpLostClamp "pp-lost-clamp" ".frag" "fold_modifiers"
        "A lost modifier: a clamp is removed, but the operation before it does not take it on.";
    PpInvertedDiscard "pp-inverted-discard" ".frag" "fuse_conditions"
        "A comparison that moves into a discard gets the opposite condition.";
    GpLostNegation "gp-lost-negation" ".vert" "gp_simplify"
        "A lost modifier: the sign that is taken out of a product's factors is not put back.";
    GpForwardingDistance "gp-forwarding-distance" ".vert" "gp_schedule"
        "A forwarding distance is off by one: a result from two words back is read from one.";
    R600LostMagnitude "r600-lost-magnitude" ".frag" "copy_prop_forward"
        "A lost modifier: reading through a move forgets that it takes the magnitude.";
    R600DroppedDependence "r600-dropped-dependence" ".frag" "schedule"
        "A write-after-read edge is dropped, so a variable can be overwritten before it is read.";
    R600MissedInterference "r600-missed-interference" ".frag" "allocate_registers"
        "A missed interference: a register is handed on one group before its last read.";
}
