//! The data of the Explore mode, on which the other modes build.

use serde::{Deserialize, Serialize};
use view::{Choice, Diff, OriginId, Stats, Text};

use crate::{Build, Selection, SourceSpan, Stage, debug};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct File {
    pub name: String,
    pub text: String,
}

/// Something that a pane can show of a compiled stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum View {
    GlslIr,
    Nir,
    Lowered,
    Assembly,
    Schedule,
    Registers,
    Encoding,
    NirGraph,
    CodeGraph,
    History,
}

/// The views that are listings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ListingKind {
    GlslIr,
    Nir,
    Lowered,
    Assembly,
}

/// What this compiler offers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Catalog {
    pub targets: Vec<TargetInfo>,
    /// The kinds of input that the compiler reads, such as GLSL, NIR or a driver's log.
    pub kinds: Vec<Choice>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TargetInfo {
    pub choice: Choice,
    pub stages: Vec<Stage>,
    /// The label of each is its description.
    pub optional_passes: Vec<Choice>,
    pub faults: Vec<debug::Fault>,
    /// The optional passes that have a switch above the board.
    pub switches: Vec<Choice>,
    /// The presets of a target whose machine is data, with the default first. The label of each is
    /// its description.
    pub machines: Vec<Choice>,
    /// What a chart of cycles can vary.
    pub axes: Vec<Choice>,
}

/// How a compilation went.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub problems: Vec<Problem>,
    pub build: Build,
    pub log: Option<crate::log::LogInfo>,
    /// Absent if there is no text.
    pub recognition: Option<Recognition>,
    /// Why the machine that the options describe is impossible.
    pub machine_error: Option<String>,
    /// The stages whose patches were made for other code, and so are not applied.
    pub stale_patches: Vec<Stage>,
}

/// What the program's text was recognised as.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recognition {
    /// The label of the kind of input.
    pub kind: String,
    /// The tab whose text is compiled alone, because it is a whole program or is of another stage.
    pub sole_tab: Option<Stage>,
    /// The stages that were found, in pipeline order.
    pub stages: Vec<Stage>,
    /// Whether the sole tab holds one shader that belongs under another tab.
    pub is_misplaced: bool,
    /// The name of a file that the program would read if it had one.
    pub wanted_file: Option<String>,
    /// Whether the text is a driver's log, whose NIR was compiled because it has no code for the target.
    pub is_substitute: bool,
    /// Why this text cannot be reduced, or exported as a test, whatever is wrong with it.
    pub why_no_reduction: Option<String>,
    pub why_no_test: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub severity: Severity,
    pub message: String,
    pub help: Option<String>,
    pub place: Option<Place>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Severity {
    Warning,
    Error,
    /// A bug in the compiler.
    Internal,
}

/// What some files are to the page.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Opened {
    /// There are none if the files only belong to the program that is open.
    pub sources: Vec<crate::Source>,
    pub includes: Vec<crate::Include>,
    /// The names of the files that became the sources.
    pub title: String,
    pub notice: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub span: SourceSpan,
    pub line: u32,
    pub column: u32,
}

/// A stage's figures, its passes and the cost of each source line.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    /// Absent without machine code.
    pub stats: Option<Stats>,
    pub passes: Vec<PassRun>,
    /// The index of the pass that left the lowered IR as its view shows it.
    pub lowered_by: Option<u32>,
    /// The views that this target does not make, as opposed to those that an error prevented.
    pub lacks: Vec<View>,
    /// The source lines that became machine code, in order.
    pub costs: Vec<LineCost>,
    /// For each origin, the index of its line in `costs`.
    pub origin_lines: Vec<Option<u32>>,
    /// Where the stage starts in a text that holds several, in the editor's units.
    pub text_start: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PassRun {
    pub name: Text,
    pub description: Text,
    pub optional: bool,
    pub changed: bool,
    /// The view whose IR the pass leaves.
    pub view: View,
    /// Operations after the pass.
    pub size: u32,
    /// Absent if the pass made a new IR.
    pub size_change: Option<i32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LineCost {
    /// Lines are counted from 1.
    pub line: u32,
    /// The slots that the line's operations fill. If the target's code is text, its lines.
    pub slots: u32,
    /// The words that hold those slots. It is 0 if the target's code is text.
    pub words: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PassDiff {
    /// The index in [`Overview::passes`] of the run that was asked for, or of the nearest.
    pub index: u32,
    pub diff: Diff,
}

/// Something pointed at or selected.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Pointer {
    Origin(OriginId),
    /// An empty span is a cursor, and stands for the expression around it.
    Text(SourceSpan),
    /// A selection from an earlier compilation, perhaps by another version of the compiler.
    Saved(Selection),
}

/// Everything that a pointer's subject came from or became, to be highlighted in every pane.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Relatives {
    /// What the pointer resolved to. Absent if it points at nothing that is compiled.
    pub selection: Option<Selection>,
    /// Whether a saved selection no longer exists, so that the nearest was taken.
    pub moved: bool,
    /// The stage that the pointer's text belongs to, if it is not the one that was asked about.
    pub other_stage: Option<Stage>,
    /// In ascending order.
    pub origins: Vec<OriginId>,
    pub spans: Vec<SourceSpan>,
    /// The first few of the machine operations among them, and how many there are in all.
    pub placements: Vec<Placement>,
    pub operation_count: u32,
}

impl Relatives {
    pub fn contains(&self, origin: OriginId) -> bool {
        self.origins.binary_search(&origin).is_ok()
    }
}

/// A filled cell of the schedule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Operation {
    pub origin: Option<OriginId>,
    pub word: String,
    pub unit: Text,
    pub text: String,
}

/// Where an operation went, and why.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Placement {
    pub operation: Operation,
    pub detail: String,
    pub help: Option<Text>,
    pub reasons: Vec<Reason>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reason {
    pub kind: ReasonKind,
    /// If there is an `other` operation, its name completes this sentence.
    pub text: String,
    pub other: Option<Operation>,
    /// The name of the rule that it cites.
    pub rule: Option<Text>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ReasonKind {
    ForwardedFrom,
    ForwardedTo,
    Dependence,
    Refusal,
    Choice,
    Register,
}

/// The result of running every form of a program on the same inputs. Each holds whole sentences.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    Agrees(String),
    Differs(String),
    Inconclusive(String),
}
