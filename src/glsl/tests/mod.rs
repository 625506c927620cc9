//! The front end at work. Shaders are judged by their messages, or by running their NIR.

mod built_ins;
mod diagnostics;
mod execution;
mod limits;
mod linking;
mod listing;
mod preprocessor;
mod rules;

use base::source::{Diagnostic, Sources, Stage};
use driver::exec::invoke::{Assignment, Assignments, NamedExecutor, plain_resources};
use driver::{InputFile, Request, Targets};

use super::{Program, Unit, compile, link};

struct Outcome {
    sources: Sources,
    diagnostics: Vec<Diagnostic>,
    compiled: bool,
    program: Option<Program>,
}

fn units(texts: &[(Stage, &str)], sources: &mut Sources) -> Vec<Unit> {
    let unit = |&(stage, text): &(Stage, &str)| {
        let file = sources.add("test", text);
        Unit::new(stage, sources.whole(file))
    };
    texts.iter().map(unit).collect()
}

fn build(texts: &[(Stage, &str)]) -> Outcome {
    let (mut sources, mut diagnostics) = (Sources::default(), Vec::new());
    let units = units(texts, &mut sources);
    let modules: Option<_> =
        units.iter().map(|unit| compile(unit, &sources, &mut diagnostics)).collect();
    let compiled = modules.is_some();
    let program = modules.and_then(|modules| link(modules, Default::default(), &mut diagnostics));
    Outcome { sources, diagnostics, compiled, program }
}

impl Outcome {
    fn first_error(&self) -> &str {
        self.diagnostics.iter().find(|it| it.is_error()).map_or("", |it| &it.message)
    }

    /// A line for each diagnostic: its position, the text that it points at, its message and help.
    fn described(&self) -> Vec<String> {
        let describe = |diagnostic: &Diagnostic| {
            let (span, help) = (diagnostic.span.unwrap(), diagnostic.help.as_ref().unwrap());
            let (position, text) = (self.sources.position(span), self.sources.text(span));
            format!("{}:{} [{text}] {}; {help}", position.line, position.column, diagnostic.message)
        };
        self.diagnostics.iter().map(describe).collect()
    }

    #[track_caller]
    fn program(&self) -> &Program {
        self.program.as_ref().unwrap_or_else(|| panic!("{:#?}", self.described()))
    }
}

fn fragment(text: &str) -> Outcome {
    build(&[(Stage::Fragment, text)])
}

/// Runs the NIR of one stage's units as the front end emits it, and gives all lanes of its outputs.
#[track_caller]
fn run(stage: Stage, texts: &[&str], assignments: &str) -> Vec<f64> {
    let file =
        |text: &&str| InputFile { name: "test".into(), text: text.to_string(), stage: Some(stage) };
    let mut request = Request::new(texts.iter().map(file).collect(), Targets(&[]).nir());
    (request.settings.record, request.settings.validate) = (true, true);
    let compilation = driver::compile(&request);
    assert!(compilation.succeeded(), "{:?} in {texts:?}", compilation.diagnostics);
    let subject = NamedExecutor::source(&compilation, stage).unwrap();
    let assignments: Vec<Assignment> =
        assignments.split_whitespace().map(|it| it.parse().unwrap()).collect();
    let uniforms = &subject.interface().uniforms;
    let mut resources = plain_resources(uniforms);
    Assignments(&assignments).set_uniforms(uniforms, &mut resources.environment);
    let outputs = subject.run(&subject.plain_inputs(&Default::default()), &resources).unwrap();
    outputs[0].iter().flat_map(|it| it.values().copied().flatten()).collect()
}

/// Runs `main` in a fragment shader with the uniforms `u` and `n` and the output `result`.
#[track_caller]
fn shade(declarations: &str, main: &str, assignments: &str) -> Vec<f64> {
    let head = "#version 420\nuniform vec4 u; uniform ivec4 n; out vec4 result;";
    run(
        Stage::Fragment,
        &[&format!("{head}\n{declarations}\nvoid main() {{ {main} }}")],
        assignments,
    )
}
