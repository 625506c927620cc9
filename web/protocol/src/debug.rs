//! The Debug mode's data: running a program, checking it, and shrinking a failure.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
pub use view::reduction::{Progress, Symptom};
use view::{Grid, OriginId, Text};

use crate::learn::KeptCode;
use crate::message::{Verdict, View};
use crate::{PassChoice, Program, Source, Stage, lenient};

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
    /// The inputs that `values` does not name are generated from this.
    pub seed: u32,
    /// The pixel of the quad, or the vertex, that is traced.
    pub thread: u32,
    /// Each is written `name=1,2,3`.
    pub values: Vec<String>,
}

/// A mismatch as it was found, so that it outlives the compiler that had it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Miscompile {
    /// The [`digest`] of the program.
    pub program: String,
    #[serde(with = "lenient::stage")]
    pub stage: Option<Stage>,
    pub summary: String,
    pub culprit: Option<Culprit>,
    /// The wrong machine words. Absent if the source itself holds them, or the target has none.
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

/// A digest of everything in a program that can change its code. Links store it.
pub fn digest(Program { sources, includes, target, options, logged }: &Program) -> String {
    let switches = [options.one_per_word, options.unoptimised].map(u32::from);
    let numbers = [options.register_limit, options.log_shader]
        .map(|it| it.map_or(0, |it| it.wrapping_add(1)));
    let unroll = options.unroll.map(|factor| format!("unroll {factor}"));
    let texts = sources.iter().flat_map(|source| [source.stage.short_name(), &source.text]);
    let texts = texts
        .chain([target.as_str()])
        .chain(options.disabled.iter().map(String::as_str))
        .chain(options.heuristic.map(|heuristic| heuristic.name()))
        .chain(options.fault.as_deref())
        .chain(options.input_kind.as_deref())
        .chain(unroll.as_deref())
        .chain(options.machine.as_deref())
        .chain(includes.iter().flat_map(|it| [it.name.as_str(), &it.text]))
        .chain(options.defines.iter().map(String::as_str))
        .chain(options.like_mesa.then_some("like_mesa"))
        .chain(logged.iter().filter(|_| options.external).map(|it| it.run.log.as_str()))
        .chain(options.patches.iter().map(|it| it.text.as_str()));
    let bytes = texts.flat_map(|text| text.bytes().chain([0]));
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

/// What to run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub stage: Stage,
    pub case: Case,
    /// The inputs that the program's options hold fixed.
    pub fixed: Vec<String>,
    /// A link's machine words, which run in place of the compiler's if the two now differ.
    pub kept: Option<KeptCode>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub inputs: Vec<Input>,
    /// The outputs of the source, as lines of `name = v v v v`.
    pub expected: Vec<String>,
    /// The outputs of the final code, in the same form.
    pub found: Vec<String>,
    pub values: RunValues,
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
    /// How many values it takes.
    pub count: u32,
    pub holds_integers: bool,
}

/// The values of one run, to show beside the lines of the panes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RunValues {
    /// Each table comes with the views in which it is shown.
    pub tables: Vec<(Vec<View>, Values)>,
    /// The values after the chosen pass.
    pub pass: Values,
    /// A value for each line of the stage's source that has one. Lines are counted from 1.
    pub lines: Vec<(u32, String)>,
}

/// The last value that each instruction made.
pub type Values = BTreeMap<OriginId, String>;

impl RunValues {
    /// The values to show in a view. Without a view, they are those after the chosen pass.
    pub fn of(&self, view: Option<View>) -> Option<&Values> {
        let Some(view) = view else { return Some(&self.pass) };
        self.tables.iter().find(|(views, _)| views.contains(&view)).map(|(_, values)| values)
    }
}

/// The machine just after one word.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MachineStep {
    /// The step that was asked for, or the nearest.
    pub index: u32,
    pub count: u32,
    /// Whether the run had more steps than were recorded.
    pub is_cut: bool,
    pub title: String,
    pub operations: Vec<Operation>,
    /// Registers come first, then pipeline registers, memory and outputs.
    pub storage: Vec<StorageRow>,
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
pub struct StorageRow {
    pub name: String,
    /// The heading that it goes under.
    pub group: Text,
    /// A lane that was never written is empty.
    pub lanes: [String; 4],
    /// A bit for each lane that this step wrote.
    pub written: u8,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckReport {
    /// The verdict on the whole program.
    pub verdict: Verdict,
    /// The result for each stage that compiles, or why the check could not start.
    pub stages: Result<Vec<StageCheck>, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StageCheck {
    pub stage: Stage,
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

/// The state of a reduction after one slice.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reduced {
    pub progress: Progress,
    /// The smallest program so far.
    pub program: Program,
}

/// What goes into a bug report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Export {
    /// A `.shader_test`, or why there is none.
    pub test: Result<String, String>,
    /// The report is in Markdown.
    pub report: String,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_digest_is_the_one_that_links_of_format_1_hold() {
        let text = "uniform float exposure;\nvoid main() {\n    \
                    gl_FragColor = clamp(vec4(0.5) * exposure, 0.0, 1.0);\n}\n";
        let mut program = Program { target: "mali400".into(), ..Program::default() };
        program.set_text(Stage::Fragment, text.into());
        program.options.fault = Some("pp-lost-clamp".into());
        assert_eq!(digest(&program), "d97e1a93");
    }
}
