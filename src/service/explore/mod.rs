//! The Explore mode: every view of one compilation, and what relates them.

mod catalog;
mod compact;
mod graph;
mod history;
mod log;
mod offsets;
mod overview;
mod reasons;
mod relatives;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;

use backend::Code;
use base::source::{Diagnostic, FileId, Severity, Span, Stage};
use base::trace::{self, Level, PassRecord};
use driver::{Compilation, CompiledStage, Request, Target, Targets};
use protocol::message::{self, ListingKind, Outcome, PassDiff, Place, Problem, View};
use protocol::{Build, PassChoice, Program};
use view::graph::Graph;
use view::{Decision, Encoding, Grid, IntoTree, Listing, OriginId, RegisterChart};

pub use self::catalog::catalog;
pub use self::compact::compact;
pub use self::offsets::Offsets;
use crate::program::{Tabs, recording_request};

/// A compilation with every pass and decision recorded, and the tables that its views share.
pub struct Analysis {
    pub program: Program,
    pub compilation: Arc<Compilation>,
    pub target: Target,
    offsets: Offsets,
    /// The source text of each origin.
    spans: Vec<Option<Span>>,
    stages: BTreeMap<Stage, StageViews>,
}

/// The views of a stage that other views depend on.
struct StageViews {
    /// It is printed at once, because printing adds origins, and their numbers must not depend on
    /// which panes are open.
    glsl_ir: Option<Listing>,
    /// It is empty if there is no machine code.
    grid: Grid,
    /// Where the target's code is text, the origins of its lines.
    statements: Vec<OriginId>,
    /// For each origin, whether it had a part in an operation of the grid.
    survives: Vec<bool>,
}

/// There is no analysis of a program that has no text, or whose target does not exist.
pub fn compile(program: &Program, targets: Targets) -> (Option<Analysis>, Outcome) {
    let request = match recording_request(program, targets) {
        Ok(request) if request.files.is_empty() => return (None, Outcome::default()),
        Ok(request) => request,
        Err(message) => {
            let severity = message::Severity::Error;
            let problem = Problem { severity, message, help: None, place: None };
            return (None, Outcome { problems: vec![problem], ..Outcome::default() });
        }
    };
    let analysis = Analysis::new(program, &request);
    let compilation = &analysis.compilation;
    let outcome = Outcome {
        machine_error: None,
        stale_patches: request
            .patches
            .iter()
            .filter(|it| it.is_stale(compilation))
            .map(|it| it.stage)
            .collect(),
        problems: compilation.diagnostics.iter().map(|it| analysis.problem(it)).collect(),
        build: build(compilation),
        log: log::log_info(&analysis, &request),
        recognition: Tabs::of(program, targets).recognition(&compilation.detected, targets),
    };
    (Some(analysis), outcome)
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

impl Analysis {
    fn new(program: &Program, request: &Request) -> Self {
        let mut compilation = driver::compile(request);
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
        let stages = compilation.stages.iter().zip(listings).map(views).into_map();
        let (offsets, spans) = (Offsets::new(request), compilation.origins.spans());
        let (program, compilation) = (program.clone(), Arc::new(compilation));
        Self { program, compilation, target: request.target, offsets, spans, stages }
    }

    /// The file that holds a stage's text.
    pub fn file_of(&self, stage: Stage) -> Option<FileId> {
        self.offsets.file_of(stage)
    }

    fn code(&self, stage: Stage) -> Option<&dyn Code> {
        self.compilation.stage(stage)?.code()
    }

    pub fn listing(&self, stage: Stage, kind: ListingKind) -> Option<Listing> {
        let ir = |view| {
            let records: Vec<_> = self.compilation.records_of(stage).collect();
            Some(records[shown_record(&records, view)?].snapshot.listing())
        };
        match kind {
            ListingKind::GlslIr => self.stages.get(&stage)?.glsl_ir.clone(),
            ListingKind::Nir => ir(View::Nir),
            ListingKind::Lowered => ir(View::Lowered),
            ListingKind::Assembly => self.code(stage).map(Code::assembly),
        }
    }

    pub fn schedule(&self, stage: Stage) -> Option<&Grid> {
        self.code(stage).map(|_| &self.stages[&stage].grid)
    }

    pub fn registers(&self, stage: Stage) -> Option<RegisterChart> {
        self.code(stage).map(Code::registers)
    }

    pub fn encoding(&self, stage: Stage) -> Option<Encoding> {
        self.code(stage).map(Code::encoding)
    }

    pub fn code_graph(&self, stage: Stage) -> Option<Graph> {
        Some(graph::graph(self.code(stage)?.assembly()))
    }

    /// The graph of the last NIR up to and including `pass`.
    pub fn nir_graph(&self, stage: Stage, pass: Option<&PassChoice>) -> Option<Graph> {
        let mut records: Vec<_> = self.compilation.records_of(stage).collect();
        if let Some(index) = pass.and_then(|pass| find_pass(&records, pass)) {
            records.truncate(index + 1);
        }
        let last = records.iter().rfind(|record| view_of(record) == View::Nir)?;
        Some(graph::graph(last.snapshot.listing()))
    }

    pub fn pass_diff(&self, stage: Stage, choice: &PassChoice) -> Option<PassDiff> {
        let records: Vec<_> = self.compilation.records_of(stage).collect();
        let index = find_pass(&records, choice)?;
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
        // The editor cannot point into a patch, or into the log of the user's own compiler.
        let elsewhere = diagnostic.span.filter(|_| place.is_none()).map(|span| {
            let sources = &self.compilation.sources;
            format!("{}, line {}: ", sources[span.file].name, sources.position(span).line)
        });
        Problem {
            severity,
            message: elsewhere.unwrap_or_default() + &diagnostic.message,
            help: diagnostic.help.clone(),
            place,
        }
    }
}

/// The index of the chosen run of a pass, or of the nearest.
pub fn find_pass(records: &[&PassRecord], choice: &PassChoice) -> Option<usize> {
    choice.find(&Vec::from_iter(records.iter().map(|record| record.info.name)))
}

/// The index of the record that a view shows. It is the last before scheduling, because a scheduled
/// IR only repeats what the grid shows better.
pub fn shown_record(records: &[&PassRecord], view: View) -> Option<usize> {
    let own = || (0..records.len()).filter(|&index| view_of(records[index]) == view);
    own().take_while(|&index| !schedules(records[index])).last().or_else(|| own().next())
}

/// Whether the pass placed operations in words.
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
