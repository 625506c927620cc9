//! What the page asks the compiler's worker, and what it hears back. Questions travel in batches,
//! and are answered in order. The worker keeps the last compilation, which the others are about.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::history::History;
use crate::{
    Build, PassChoice, Program, Selection, Source, SourceSpan, compare, debug, learn, tune,
};
use view::graph::Graph;
use view::{Choice, Diff, Encoding, Grid, Listing, OriginId, RegisterChart, Stats, Text};

pub fn to_bytes<T: Serialize>(batch: &[T]) -> Vec<u8> {
    postcard::to_allocvec(batch).expect("messages are plain data")
}

/// Fails only if the page and the worker come from different builds.
pub fn from_bytes<T: DeserializeOwned>(bytes: &[u8]) -> Option<Vec<T>> {
    postcard::from_bytes(bytes).ok()
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Question {
    Catalog,
    /// Which stages these files hold. Text that does not say is taken for `stage`.
    Recognise {
        files: Vec<File>,
        stage: String,
    },
    Compile(Program),
    Overview {
        stage: String,
    },
    View {
        stage: String,
        view: View,
    },
    Pass {
        stage: String,
        pass: PassChoice,
    },
    Relatives {
        stage: String,
        pointer: Pointer,
    },
    /// The relatives with their placements, which cost more.
    Explanation {
        stage: String,
        pointer: Pointer,
    },
    /// Of the NIR as it is after `pass` or at its last, or of the assembly.
    Graph {
        stage: String,
        view: View,
        pass: Option<PassChoice>,
    },
    History {
        stage: String,
        pointer: Option<Pointer>,
    },
    /// Compiles afresh, and runs every form of the program on the same inputs.
    Check(Program),
    Tune(tune::Question),
    Compare(compare::Question),
    Debug(debug::Question),
    Learn(learn::Question),
    /// For a lesson to quote.
    Facts {
        program: Program,
        stage: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Answer {
    Catalog(Catalog),
    Sources(Result<Vec<Source>, String>),
    Compiled(Outcome),
    Overview(Overview),
    Listing(Listing),
    Schedule(Grid),
    Registers(RegisterChart),
    Encoding(Encoding),
    Graph(Graph),
    History(History),
    Pass(PassDiff),
    Relatives(Relatives),
    Verdict(Verdict),
    Tune(tune::Answer),
    Compare(compare::Answer),
    Debug(debug::Answer),
    Learn(learn::Answer),
    Facts(learn::lesson::Facts),
    /// Compiling did not get that far.
    Nothing,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct File {
    pub name: String,
    pub bytes: Vec<u8>,
}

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

/// What this compiler offers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Catalog {
    pub targets: Vec<TargetInfo>,
    /// The first is the default.
    pub heuristics: Vec<Choice>,
    /// What a text can be taken for.
    pub kinds: Vec<Choice>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TargetInfo {
    pub choice: Choice,
    pub stages: Vec<Choice>,
    /// Each labelled with its description.
    pub optional_passes: Vec<Choice>,
    pub faults: Vec<debug::Fault>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub problems: Vec<Problem>,
    pub build: Build,
    pub log: Option<crate::log::LogInfo>,
    /// Absent if there is no text.
    pub taken_for: Option<TakenFor>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TakenFor {
    /// The label of a kind of text.
    pub kind: String,
    /// The stage under which one text is kept that is the whole program.
    pub holder: Option<String>,
    /// The stages that were found, in pipeline order.
    pub stages: Vec<String>,
    /// The holder has a lone shader of another stage.
    pub is_misplaced: bool,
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
    /// The compiler's own fault.
    Internal,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub span: SourceSpan,
    pub line: u32,
    pub column: u32,
}

/// One stage at a glance.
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
    /// From 1.
    pub line: u32,
    /// The slots that the line's operations fill, and the words that those are in. Where the
    /// target's code is text, they are the lines of that, and 0.
    pub slots: u32,
    pub words: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PassDiff {
    /// In [`Overview::passes`]: the run that was asked for, or the nearest.
    pub index: u32,
    pub diff: Diff,
}

/// Something pointed at or selected.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Pointer {
    Origin(OriginId),
    /// An empty span is a cursor, and stands for the expression around it.
    Text(SourceSpan),
    /// From an earlier compilation, perhaps by another compiler.
    Saved(Selection),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Relatives {
    /// What the pointer was taken to mean. Absent if it points at nothing that is compiled.
    pub selection: Option<Selection>,
    /// A saved selection is gone, and this is the nearest.
    pub moved: bool,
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
    /// It runs on into `other`, if there is one.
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

/// The result of running every form of a program on the same inputs. Each says what was compared.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    Agrees(String),
    Differs(String),
    Inconclusive(String),
}
