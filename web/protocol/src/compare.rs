//! The Compare mode's data: two compilations side by side.

use serde::{Deserialize, Serialize};

use crate::message::View;
use crate::{DiffStyle, Program};
use view::{Diff, Stats};

/// What a link keeps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// What the open program is compared with. With no sources, it shares those of the open one.
    pub baseline: Option<Program>,
    /// What to call the baseline's source.
    pub label: String,
    /// The output that is compared, by its name after `--emit`, or `source`. Empty for `asm`.
    pub view: String,
    /// Without one, the room decides.
    pub style: Option<DiffStyle>,
}

impl State {
    /// The baseline, ready to be compiled.
    pub fn baseline_for(&self, open: &Program) -> Option<Program> {
        let mut baseline = self.baseline.clone()?;
        if baseline.sources.is_empty() {
            baseline.sources.clone_from(&open.sources);
            baseline.options.log_shader = open.options.log_shader;
        }
        Some(baseline)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Question {
    /// Compares the compiled program with the baseline. No view means their sources.
    Against { baseline: Program, stage: String, view: Option<View> },
    /// Compiles afresh.
    Measure { program: Program, stage: String },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Answer {
    Against(Box<Comparison>),
    Measure(Measure),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub before: Measure,
    pub after: Measure,
    /// Absent unless both have the view. All its origins are those of the open program.
    pub diff: Option<Diff>,
}

/// What one stage came to. One that is over a limit has both figures and an error.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Measure {
    pub stats: Option<Stats>,
    pub error: Option<String>,
    /// Whose code it is, unless this compiler made it.
    pub author: Option<String>,
}
