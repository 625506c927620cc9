//! The Debug mode's data: running a program, checking it, and shrinking a failure.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use view::reduction::{Progress, Symptom};

use crate::learn::KeptCode;
use crate::message::{Verdict, View};
use crate::{PassChoice, Program, Source};
use view::{Grid, OriginId, Text};

/// What a link keeps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    pub case: Case,
    /// How many steps come before the one that the debugger shows.
    pub step: u32,
    pub miscompile: Option<Miscompile>,
}

/// One set of inputs. The program's own fixed inputs overrule it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Case {
    /// Makes whatever the values leave open.
    pub seed: u32,
    /// The pixel of the quad, or the vertex, that is followed.
    pub thread: u32,
    /// Each as `name=1,2,3`.
    pub values: Vec<String>,
}

/// A mismatch as it was found, so that it outlives the compiler that had it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Miscompile {
    /// The [`digest`] of the program.
    pub program: String,
    pub stage: String,
    pub summary: String,
    pub culprit: Option<Culprit>,
    /// Absent where the source holds the words itself, or the target has none.
    pub code: Option<KeptCode>,
}

/// The operation at which a run first goes wrong.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Culprit {
    pub text: String,
    /// Its step, and its column in the grid.
    pub place: Option<(u32, u32)>,
}

/// Changes with whatever the user can do to change the code.
pub fn digest(Program { sources, target, options }: &Program) -> String {
    let switches = [options.one_per_word, options.unoptimised].map(u32::from);
    let numbers = [options.register_limit, options.log_shader]
        .map(|it| it.map_or(0, |it| it.wrapping_add(1)));
    let texts = sources.iter().flat_map(|it| [&it.stage, &it.text]).chain([target]);
    let texts = texts.chain(&options.disabled).chain(&options.heuristic).chain(&options.fault);
    let bytes = texts.chain(&options.taken_for).flat_map(|text| text.bytes().chain([0]));
    let bytes = bytes.chain(switches.into_iter().chain(numbers).flat_map(u32::to_le_bytes));
    format!("{:08x}", view::Fnv::BITS_32.digest(bytes))
}

/// A mistake that a pass can make on purpose.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    pub name: String,
    pub pass: String,
    pub description: String,
    /// A shader that shows it.
    pub example: Source,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Question {
    /// With the values after this pass too.
    Run(Setup, Option<PassChoice>),
    Step(Setup, u32),
    /// The rest are jobs.
    Check(Program),
    /// A slice of the work; the first has no progress.
    Reduce(Program, Option<Progress>),
    /// `page` is the address on which links are built.
    Export {
        state: Box<crate::State>,
        page: String,
    },
}

/// What to run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub target: String,
    pub stage: String,
    pub case: Case,
    pub fixed: Vec<String>,
    /// They run in the place of the compiler's words, if those are others by now.
    pub kept: Option<KeptCode>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Answer {
    Run(Result<Box<Run>, String>),
    Step(Step),
    Check(Vec<StageCheck>),
    /// With the smallest program so far.
    Reduce(Box<Result<(Progress, Program), String>>),
    Export(Export),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub inputs: Vec<Input>,
    /// What the source gives and what the final code does, each as lines of `name = v v v v`.
    pub expected: Vec<String>,
    pub found: Vec<String>,
    pub readings: Readings,
    /// The schedule of the kept words, if those ran.
    pub kept: Option<Grid>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Input {
    pub name: String,
    /// The heading that it goes under.
    pub group: Text,
    /// As it would be typed. Empty for a texture that is not of one colour.
    pub value: String,
}

/// The values of one run, to show beside the lines of the panes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Readings {
    /// Each with the views that it serves.
    pub tables: Vec<(Vec<View>, Values)>,
    /// After the chosen pass.
    pub pass: Values,
    /// For the stage's source, by line from 1.
    pub lines: Vec<(u32, String)>,
}

/// The last value that each instruction made.
pub type Values = BTreeMap<OriginId, String>;

impl Readings {
    /// Without a view, those after the chosen pass.
    pub fn of(&self, view: Option<View>) -> Option<&Values> {
        let Some(view) = view else { return Some(&self.pass) };
        self.tables.iter().find(|(views, _)| views.contains(&view)).map(|(_, values)| values)
    }
}

/// The machine just after one word.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// The one that was asked for, or the nearest.
    pub index: u32,
    pub count: u32,
    /// The run was longer than the steps that were kept.
    pub is_cut: bool,
    pub title: String,
    pub operations: Vec<Operation>,
    /// Registers first, then pipeline registers, memory and outputs.
    pub holdings: Vec<Holding>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Operation {
    pub column: u32,
    pub unit: String,
    pub text: String,
    pub origin: Option<OriginId>,
    /// Such as `$1.xy = 0.5 2`.
    pub reads: Vec<String>,
    pub result: String,
}

/// A register, or a vector of memory, that holds something.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Holding {
    pub name: String,
    /// The heading that it goes under.
    pub group: Text,
    /// Empty where nothing was written.
    pub lanes: [String; 4],
    /// The lanes that this step wrote.
    pub written: u8,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StageCheck {
    pub stage: String,
    pub verdict: Verdict,
    pub finding: Option<Finding>,
}

/// A mismatch, and what to select to see it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub miscompile: Miscompile,
    pub case: Case,
    pub pass: Option<PassChoice>,
    pub origin: Option<OriginId>,
}

impl Finding {
    /// The state that opens on the failing inputs, at the step that goes wrong.
    pub fn state(&self) -> State {
        let place = self.miscompile.culprit.as_ref().and_then(|culprit| culprit.place);
        let (case, miscompile) = (self.case.clone(), Some(self.miscompile.clone()));
        State { case, step: place.map_or(0, |(step, _)| step), miscompile }
    }
}

/// What goes into a bug report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Export {
    /// A `.shader_test`, or why there is none.
    pub test: Result<String, String>,
    /// Markdown.
    pub report: String,
}
