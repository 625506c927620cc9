//! The Compare mode's data: two compilations side by side.

use serde::{Deserialize, Serialize};
use view::{Diff, Stats};

use crate::message::View;
use crate::{DiffStyle, Program};

/// What a link keeps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// What the open program is compared with. With no sources, it shares those of the open one.
    pub baseline: Option<Program>,
    /// What to call the baseline's source.
    pub label: String,
    pub view: Subject,
    /// If none was chosen, it depends on the width of the screen.
    pub style: Option<DiffStyle>,
}

impl State {
    /// The baseline, ready to be compiled.
    pub fn baseline_for(&self, open: &Program) -> Option<Program> {
        let mut baseline = self.baseline.clone()?;
        if baseline.sources.is_empty() {
            baseline.sources.clone_from(&open.sources);
            baseline.includes.clone_from(&open.includes);
            baseline.logged.clone_from(&open.logged);
            baseline.options.log_shader = open.options.log_shader;
        }
        Some(baseline)
    }
}

/// What is compared. An output is stored under its name after `--emit`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Subject {
    Schedule,
    Regalloc,
    Hex,
    Ir,
    Nir,
    GlslIr,
    Source,
    #[default]
    #[serde(rename = "", other)]
    Assembly,
}

impl Subject {
    /// The source is no view of the compiler's.
    pub fn view(self) -> Option<View> {
        Some(match self {
            Subject::Assembly => View::Assembly,
            Subject::Schedule => View::Schedule,
            Subject::Regalloc => View::Registers,
            Subject::Hex => View::Encoding,
            Subject::Ir => View::Lowered,
            Subject::Nir => View::Nir,
            Subject::GlslIr => View::GlslIr,
            Subject::Source => return None,
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub before: Measure,
    pub after: Measure,
    /// Absent unless both have the view. All its origins are those of the open program.
    pub diff: Option<Diff>,
    /// The diff is empty, but only because its view leaves out what differs in the code.
    pub differs_elsewhere: bool,
}

/// The figures of one stage. A stage that is over a limit has both figures and an error.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Measure {
    pub stats: Option<Stats>,
    pub error: Option<String>,
    /// Whose code it is, unless this compiler made it.
    pub author: Option<String>,
}
