//! Answers the page's questions about one compilation, which it keeps between them.

mod compact;
mod graph;
mod history;
mod log;
mod offsets;
mod overview;
mod program;
mod reasons;
mod relatives;
mod tabs;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;

use backend::Code;
use base::source::{Diagnostic, FileId, Severity, Span, Stage};
use base::trace::{self, Level, PassRecord};
pub use compact::compact;
use driver::{Compilation, CompiledStage, Request, Targets, compile};
use offsets::Offsets;
pub use program::request;
use protocol::message::{Answer, Outcome, PassDiff, Place, Problem, Question, View};
use protocol::{Build, PassChoice, Program, message};
use tabs::Tabs;
pub use tabs::sources_of;
use view::{Decision, Grid, Listing, OriginId};

/// The compiler as the page sees it.
pub struct Explorer {
    pub(crate) targets: Targets,
    compiled: Option<Compiled>,
    /// Counts the compilations, so that a tool can tell when what it has kept is out of date.
    pub(crate) generation: u32,
}

impl Explorer {
    pub fn new(targets: Targets) -> Self {
        Self { targets, compiled: None, generation: 0 }
    }

    pub fn answer(&mut self, question: Question) -> Answer {
        self.try_answer(question).unwrap_or(Answer::Nothing)
    }

    /// The last compilation, with every pass and decision recorded.
    pub(crate) fn compilation(&self) -> Option<&Compilation> {
        Some(&self.compiled.as_ref()?.compilation)
    }

    /// The last compilation, if it was of this program.
    pub(crate) fn compilation_of(&self, program: &Program) -> Option<Arc<Compilation>> {
        let compiled = self.compiled.as_ref().filter(|it| it.program == *program)?;
        Some(compiled.compilation.clone())
    }

    /// The file that holds a stage's text.
    pub(crate) fn file_of(&self, stage: Stage) -> Option<FileId> {
        self.compiled.as_ref()?.offsets.file_of(stage)
    }

    fn try_answer(&mut self, question: Question) -> Option<Answer> {
        let stage_named = |name: String| Stage::from_short_name(&name);
        Some(match question {
            Question::Catalog => Answer::Catalog(program::catalog(self.targets)),
            Question::Recognise { files, stage } => {
                Answer::Sources(sources_of(&files, stage_named(stage), self.targets))
            }
            Question::Compile(program) => Answer::Compiled(self.compile(&program)),
            Question::Overview { stage } => {
                Answer::Overview(overview::overview(self.compiled.as_ref()?, stage_named(stage)?)?)
            }
            Question::View { stage, view } => {
                self.compiled.as_ref()?.view(stage_named(stage)?, view)?
            }
            Question::Pass { stage, pass } => {
                Answer::Pass(self.compiled.as_ref()?.pass(stage_named(stage)?, &pass)?)
            }
            Question::Relatives { stage, pointer } => Answer::Relatives(relatives::relatives(
                self.compiled.as_ref()?,
                stage_named(stage)?,
                &pointer,
            )?),
            Question::Explanation { stage, pointer } => Answer::Relatives(relatives::explanation(
                self.compiled.as_ref()?,
                stage_named(stage)?,
                &pointer,
            )?),
            Question::Graph { stage, view, pass } => Answer::Graph(graph::graph(
                self.compiled.as_ref()?.listing_behind(stage_named(stage)?, view, pass)?,
            )),
            Question::History { stage, pointer } => Answer::History(history::history(
                self.compiled.as_ref()?,
                stage_named(stage)?,
                pointer.as_ref(),
            )?),
            // Executing is above the driver, so the studio answers the rest.
            _ => return None,
        })
    }

    fn compile(&mut self, program: &Program) -> Outcome {
        self.compiled = None;
        self.generation += 1;
        let mut request = match request(program, self.targets) {
            Ok(request) if !request.files.is_empty() => request,
            Ok(_) => return Outcome::default(),
            Err(message) => {
                let problem = Problem {
                    severity: message::Severity::Error,
                    message,
                    help: None,
                    place: None,
                };
                return Outcome { problems: vec![problem], ..Outcome::default() };
            }
        };
        let settings = &mut request.settings;
        (settings.validate, settings.record, settings.observe) = (true, true, true);
        let compiled = self.compiled.insert(Compiled::new(program, &request));
        let problems =
            compiled.compilation.diagnostics.iter().map(|it| compiled.problem(it)).collect();
        let taken_for = Tabs::of(program, self.targets).taken_for(&compiled.compilation.detected);
        Outcome {
            problems,
            build: build(&compiled.compilation),
            log: log::log_info(compiled, &request),
            taken_for,
        }
    }
}

fn codes(compilation: &Compilation) -> impl Iterator<Item = (Stage, &dyn Code)> {
    compilation.stages.iter().filter_map(|compiled| Some((compiled.stage, compiled.code()?)))
}

/// This compiler's version, and the FNV-1a hash of all the machine code.
pub fn build(compilation: &Compilation) -> Build {
    let digest = view::Fnv::BITS_64.digest(codes(compilation).flat_map(|(stage, code)| {
        stage.short_name().bytes().chain(code.dwords().iter().flat_map(|dword| dword.to_le_bytes()))
    }));
    Build { version: env!("CARGO_PKG_VERSION").into(), digest: format!("{digest:016x}") }
}

struct Compiled {
    program: Program,
    compilation: Arc<Compilation>,
    offsets: Offsets,
    /// The source text of each origin.
    spans: Vec<Option<Span>>,
    stages: BTreeMap<Stage, StageViews>,
}

/// The views of a stage that other answers depend on.
struct StageViews {
    /// Printing it adds origins, whose numbers must not depend on which panes are open.
    glsl_ir: Option<Listing>,
    /// Empty without machine code.
    grid: Grid,
    /// Where the target's code is text, the origins of its lines.
    statements: Vec<OriginId>,
    /// For each origin, whether it had a part in an operation of the grid.
    survives: Vec<bool>,
}

impl Compiled {
    fn new(program: &Program, request: &Request) -> Self {
        let mut compilation = compile(request);
        let present: Vec<_> = compilation.stages.iter().map(|compiled| compiled.stage).collect();
        let listings: Vec<_> = present.iter().map(|&stage| compilation.glsl_ir(stage)).collect();
        let views = |(compiled, glsl_ir): (&CompiledStage, _)| {
            let grid = compiled.code().map(Code::schedule).unwrap_or_default();
            let is_text = |code: &&dyn Code| code.dwords().is_empty();
            let text = compiled.code().filter(is_text).map(Code::assembly).unwrap_or_default();
            let statements: Vec<_> = text.lines.iter().filter_map(|line| line.origin).collect();
            let mut placed = statements.clone();
            placed.extend(reasons::cells(&grid).filter_map(|(_, cell)| cell.origin));
            let survives = compilation.origins.relatives(&placed);
            (compiled.stage, StageViews { glsl_ir, grid, statements, survives })
        };
        let mut stages = BTreeMap::new();
        stages.extend(compilation.stages.iter().zip(listings).map(views));
        let (offsets, spans) = (Offsets::new(&request.files), compilation.origins.spans());
        Self {
            program: program.clone(),
            compilation: Arc::new(compilation),
            offsets,
            spans,
            stages,
        }
    }

    fn view(&self, stage: Stage, view: View) -> Option<Answer> {
        let (views, code) = (self.stages.get(&stage)?, self.compilation.stage(stage)?.code());
        Some(match view {
            View::GlslIr => Answer::Listing(views.glsl_ir.clone()?),
            View::Nir | View::Lowered => {
                let records: Vec<_> = self.compilation.records_of(stage).collect();
                Answer::Listing(records[shown_record(&records, view)?].snapshot.listing())
            }
            View::Assembly => Answer::Listing(code?.assembly()),
            View::Registers => Answer::Registers(code?.registers()),
            View::Encoding => Answer::Encoding(code?.encoding()),
            View::Schedule => code.map(|_| Answer::Schedule(views.grid.clone()))?,
            View::NirGraph | View::CodeGraph | View::History => return None,
        })
    }

    /// What a graph is drawn from.
    fn listing_behind(
        &self,
        stage: Stage,
        graph: View,
        pass: Option<PassChoice>,
    ) -> Option<Listing> {
        if graph == View::CodeGraph {
            return Some(self.compilation.stage(stage)?.code()?.assembly());
        }
        let mut records: Vec<_> = self.compilation.records_of(stage).collect();
        let names: Vec<_> = records.iter().map(|record| record.info.name).collect();
        if let Some(index) = pass.and_then(|pass| pass.find(&names)) {
            records.truncate(index + 1);
        }
        Some(records.iter().rfind(|it| view_of(it) == View::Nir)?.snapshot.listing())
    }

    fn pass(&self, stage: Stage, choice: &PassChoice) -> Option<PassDiff> {
        let records: Vec<_> = self.compilation.records_of(stage).collect();
        let names: Vec<_> = records.iter().map(|record| record.info.name).collect();
        let index = choice.find(&names)?;
        let after = records[index].snapshot.listing();
        let before: Option<Listing> = predecessor(&records, index).map(|it| it.snapshot.listing());
        Some(PassDiff {
            index: index as u32,
            diff: trace::diff(before.as_ref().unwrap_or(&after), &after),
        })
    }

    fn problem(&self, diagnostic: &Diagnostic) -> Problem {
        let place = diagnostic.span.and_then(|span| {
            let position = self.compilation.sources.position(span);
            Some(Place {
                span: self.offsets.to_editor(span)?,
                line: position.line,
                column: position.column,
            })
        });
        let severity = match diagnostic.severity {
            Severity::Warning => message::Severity::Warning,
            Severity::Error => message::Severity::Error,
            Severity::Internal => message::Severity::Internal,
        };
        Problem {
            severity,
            message: diagnostic.message.clone(),
            help: diagnostic.help.clone(),
            place,
        }
    }
}

/// The index of the record that stands for an IR.
pub fn shown_record(records: &[&PassRecord], view: View) -> Option<usize> {
    let own = || (0..records.len()).filter(|&index| view_of(records[index]) == view);
    own().take_while(|&index| !schedules(records[index])).last().or_else(|| own().next())
}

/// Once scheduled, an IR repeats what the grid shows better.
fn schedules(record: &PassRecord) -> bool {
    record.decisions.iter().any(|decision| matches!(decision, Decision::Placed { .. }))
}

fn view_of(record: &PassRecord) -> View {
    match record.snapshot.level() {
        Level::Nir => View::Nir,
        Level::Lowered => View::Lowered,
    }
}

/// The record before a pass, unless that pass made a new IR.
fn predecessor<'a>(records: &[&'a PassRecord], index: usize) -> Option<&'a PassRecord> {
    Some(records[index.checked_sub(1)?]).filter(|before| view_of(before) == view_of(records[index]))
}
