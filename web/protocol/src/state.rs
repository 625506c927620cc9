//! Everything that decides what the page shows. A link holds one of these.

use serde::{Deserialize, Serialize};
use view::OriginId;

use crate::{Mode, Panes, Program, SourceSpan, Stage, compare, debug, learn, lenient, tune};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// The name of the example or file that the text started as.
    pub title: String,
    pub program: Program,
    /// The stage that was chosen. [`State::shown_stage`] gives one even if none was.
    #[serde(with = "lenient::stage")]
    pub stage: Option<Stage>,
    /// The included file that the editor shows in place of the source.
    pub file: Option<String>,
    pub pass: Option<PassChoice>,
    pub diff_style: DiffStyle,
    pub selection: Option<Selection>,
    pub panes: Panes,
    /// What the program compiled to when the link was made.
    pub build: Option<Build>,
    pub mode: Mode,
    pub tune: tune::State,
    pub compare: compare::State,
    pub debug: debug::State,
    pub learn: learn::State,
}

impl State {
    /// The chosen stage, or else the last that has text.
    pub fn shown_stage(&self) -> Stage {
        let with_text = || Stage::ALL.into_iter().rfind(|&stage| self.program.has_stage(stage));
        self.stage.or_else(with_text).unwrap_or(Stage::Fragment)
    }
}

/// One run of a pass, named so that it can be found in another version's pipeline.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct PassChoice {
    pub name: String,
    /// How many earlier runs have the same name.
    pub run: u32,
    /// How many earlier runs there are in all. It counts only when the name is gone.
    pub position: u32,
}

impl PassChoice {
    pub fn of(names: &[&str], index: usize) -> Self {
        let run = names[..index].iter().filter(|&&name| name == names[index]).count();
        Self { name: names[index].to_owned(), run: run as u32, position: index as u32 }
    }

    /// The index of this run, or else of the nearest.
    pub fn find(&self, names: &[&str]) -> Option<usize> {
        let runs = (0..names.len()).filter(|&index| names[index] == self.name);
        let by_name = runs.take((self.run as usize).saturating_add(1)).last();
        by_name.or_else(|| Some(names.len().checked_sub(1)?.min(self.position as usize)))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DiffStyle {
    SideBySide,
    /// The whole listing after the pass.
    Result,
    #[default]
    #[serde(other)]
    Inline,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Selection {
    /// Absent for code that no source text asked for.
    #[serde(deserialize_with = "lenient::span")]
    pub span: Option<SourceSpan>,
    /// Narrows the span to one instruction. It is ignored if it no longer comes from the span.
    pub origin: Option<OriginId>,
}

/// Identifies the compiler and the code that it emitted, so that a link can notice a change.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Build {
    pub version: String,
    /// The digest of the machine code of all stages.
    pub digest: String,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_is_found_by_name_and_run_and_otherwise_at_the_nearest() {
        let choice = PassChoice::of(&["inline", "fold", "cse", "fold", "lower"], 3);
        assert_eq!(choice.find(&["fold", "fold", "cse", "fold"]), Some(1));
        assert_eq!(choice.find(&["inline", "cse", "fold", "lower"]), Some(2));
        assert_eq!(choice.find(&["a", "b", "c", "d", "e"]), Some(3));
        assert_eq!(choice.find(&["a", "b"]), Some(1));
        assert_eq!(choice.find(&[]), None);
    }
}
