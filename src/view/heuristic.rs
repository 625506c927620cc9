//! The orders in which a list scheduler can take ready operations.

use serde::{Deserialize, Serialize};

/// What a scheduler prefers when several operations are ready.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Heuristic {
    /// Try several and keep the shortest result.
    #[default]
    Best,
    SourceOrder,
    CriticalPath,
    RegisterPressure,
}

impl Heuristic {
    /// Each with its name on the command line and in links. The default is first.
    pub const NAMED: [(&str, Heuristic); 4] = [
        ("best", Heuristic::Best),
        ("source-order", Heuristic::SourceOrder),
        ("critical-path", Heuristic::CriticalPath),
        ("register-pressure", Heuristic::RegisterPressure),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }

    pub fn from_name(name: &str) -> Option<Heuristic> {
        Self::NAMED.into_iter().find(|named| named.0 == name).map(|named| named.1)
    }
}
