//! What another compiler did with a program.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct CompilerRun {
    /// All that it printed.
    pub log: String,
    pub ending: Ending,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    #[default]
    Succeeded,
    /// It ended with this status.
    Failed(i32),
    /// It was ended by this signal.
    Crashed(i32),
    /// It was stopped after this many seconds.
    TimedOut(u32),
    /// It could not be run, or was stopped, for this reason.
    Broken(String),
}
