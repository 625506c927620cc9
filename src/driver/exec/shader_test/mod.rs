//! Runs piglit's `.shader_test` files, and its compile-only tests with a `[config]` block.

mod attributes;
mod commands;
mod config;
mod picture;
mod probe;
mod requirements;
mod textures;

use attributes::VertexData;
use base::source::{FileId, Severity, Sources, Span, Stage};
use commands::Context;
pub(super) use picture::{draw, frame_size, supply_vertex_stage};
use requirements::Requirements;

use super::draw::Program;
use super::words::{Line, lines};
use crate::{Compilation, InputFile, Request, Section, Target};

/// The largest width or height of a frame or a texture.
const MAX_SIZE: u32 = 4096;

/// Why a test did not pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TestError {
    Failed(String),
    /// The test needs something that the target or the runner lacks.
    Skipped(String),
    /// The compiler broke one of its own invariants.
    Internal(String),
}

impl From<String> for TestError {
    fn from(reason: String) -> Self {
        TestError::Failed(reason)
    }
}

/// The sections of the first file of a program, if that is a `.shader_test`.
struct Script<'a> {
    sources: &'a Sources,
    file: FileId,
    sections: Vec<Section<'a>>,
}

impl<'a> Script<'a> {
    fn of(sources: &'a Sources) -> Option<Self> {
        let (file, source) = sources.iter().next()?;
        Some(Self { sources, file, sections: crate::test_sections(&source.name, &source.text)? })
    }

    fn lines(&self, name: &'static str) -> impl Iterator<Item = Line<'a>> {
        let named = self.sections.iter().filter(move |section| section.name == name);
        named.flat_map(|section| lines(self.sources, Span::new(self.file, section.body.clone())))
    }

    fn draws(&self) -> bool {
        self.lines("test").any(|line| line.words[0] == "draw")
    }
}

/// Runs the request's only file as a test. A test that passes returns a remark, which is usually
/// empty.
pub fn run(mut request: Request) -> Result<String, TestError> {
    request.settings.validate = true;
    let InputFile { name, text, .. } = request.files[0].clone();
    let mut sources = Sources::default();
    sources.add(name, text);
    let Some(script) = Script::of(&sources) else {
        return config::run(request).map(|()| String::new());
    };
    let requirements = Requirements::parse(script.lines("require"))?;
    check_sections(&script.sections, request.target)?;
    let commands: Vec<Line> = script.lines("test").collect();
    supply_vertex_stage(&mut request);

    let compilation = compile(&request)?;
    if commands.iter().any(|line| line.words == ["link", "error"]) {
        return expect_link_error(&compilation).map(|()| String::new());
    }
    if !compilation.succeeded() {
        return Err(first_error(&compilation).into());
    }
    if commands.is_empty() {
        return Err(TestError::Skipped("it compiles, but has no [test] commands".to_owned()));
    }
    let program = Program(compilation.stages.iter().filter_map(|stage| stage.executor()).collect());
    let vertex_data = VertexData::parse(script.lines("vertex data"))?;
    let mut context = Context::new(&program, requirements, vertex_data)
        .ok_or_else(|| "the program has no stage".to_owned())?;
    for line in &commands {
        context.execute(&line.words).map_err(|message| line.locate(message))?;
    }
    Ok(if script.draws() {
        interpreted_stages(&compilation, request.target)
    } else {
        String::new()
    })
}

fn check_sections(sections: &[Section], target: Target) -> Result<(), TestError> {
    const OTHER_SECTIONS: [&str; 4] =
        ["require", "test", "vertex data", "vertex shader passthrough"];
    for section in sections {
        let reason = match section.stage() {
            Some(stage) if target.has_stage(stage) => continue,
            Some(stage) => format!("{} has no {} stage", target.title(), stage.name()),
            None if OTHER_SECTIONS.contains(&section.name) => continue,
            None => format!("[{}] sections are not supported", section.name),
        };
        return Err(TestError::Skipped(reason));
    }
    Ok(())
}

fn add_stage(request: &mut Request, stage: Stage, text: String) {
    let name = format!("[default {} shader]", stage.name());
    request.files.push(InputFile { name, text, stage: Some(stage) });
}

fn compile(request: &Request) -> Result<Compilation, TestError> {
    let compilation = crate::compile(request);
    match compilation.diagnostics.iter().find(|found| found.severity == Severity::Internal) {
        Some(diagnostic) => Err(TestError::Internal(diagnostic.message.clone())),
        None => Ok(compilation),
    }
}

fn expect_link_error(compilation: &Compilation) -> Result<(), TestError> {
    if !compilation.units_compiled {
        Err(format!("expected a link error, not a compile error: {}", first_error(compilation))
            .into())
    } else if compilation.succeeded() {
        Err("the program links, but should not".to_owned().into())
    } else {
        Ok(())
    }
}

fn first_error(compilation: &Compilation) -> String {
    compilation.first_error().map_or_else(String::new, |error| match error.span {
        Some(span) => {
            format!("{}: {}", compilation.sources.line_name(span), error.message)
        }
        None => error.message.clone(),
    })
}

/// Names the stages that did not run as machine code, though the target is a chip.
fn interpreted_stages(compilation: &Compilation, target: Target) -> String {
    let stages = compilation.stages.iter().filter(|stage| stage.code().is_none());
    let names: Vec<_> = stages.map(|compiled| compiled.stage.short_name()).collect();
    if target.stops_at_nir() || names.is_empty() {
        return String::new();
    }
    format!("{} ran in the NIR interpreter", names.join(", "))
}
