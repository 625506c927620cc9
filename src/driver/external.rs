//! Hands a program to another compiler, and imports the log that it prints.

use std::fmt::Debug;
use std::sync::Arc;

use base::source::{Diagnostic, Sources, lines};
use glsl::{Unit, Version};
use view::external::{CompilerRun, Ending};

use crate::input::{Inputs, find_inputs};
use crate::readers::log::{self, Log};
use crate::{Compilation, InputFile, InputKind, Request, Target};

/// The name of the compiler's output in diagnostics.
const LOG_NAME: &str = "the compiler's log";

/// The requirement by which a test asks for separate shader objects.
pub const SEPARABLE: &str = "SSO ENABLED";

pub trait Compiler: Debug + Send + Sync {
    /// Compiles the text of a `.shader_test`.
    fn run(&self, test: &str, target: Target) -> CompilerRun;

    /// Whether it can compile any program, as opposed to being the record of one run.
    fn is_live(&self) -> bool {
        true
    }
}

impl Compiler for CompilerRun {
    fn run(&self, _: &str, _: Target) -> CompilerRun {
        self.clone()
    }

    fn is_live(&self) -> bool {
        false
    }
}

/// What the other compiler was given, and what it printed.
pub struct External {
    pub test: InputFile,
    pub log: InputFile,
    /// Whether the compilation holds the last variant of every stage, and so the test's program.
    pub is_whole_program: bool,
}

/// Writes a request's GLSL as one `.shader_test`.
pub fn shader_test(request: &Request) -> Result<String, Diagnostic> {
    read_as_test(&request.self_contained(), &mut Sources::default()).1
}

/// Finds what the files of a self-contained request hold, and writes that as a test.
fn read_as_test(request: &Request, sources: &mut Sources) -> (Inputs, Result<String, Diagnostic>) {
    let mut diagnostics = Vec::new();
    let inputs = find_inputs(request, sources, &mut diagnostics);
    let test =
        diagnostics.into_iter().next().map_or_else(|| test_of(request, &inputs, sources), Err);
    (inputs, test)
}

fn test_of(request: &Request, inputs: &Inputs, sources: &Sources) -> Result<String, Diagnostic> {
    let is_unfit = |kind: &InputKind| {
        !kind.is_glsl()
            || matches!(kind, InputKind::Shadertoy | InputKind::Vulkan | InputKind::Slang)
    };
    if let Some(kind) = inputs.detected.iter().map(|it| it.kind).find(is_unfit) {
        return Err(Diagnostic::error(
            None,
            format!("another compiler takes only GLSL, and this is read as “{}”", kind.title()),
        ));
    }
    if let ([only], [], Some((_, file))) =
        (&inputs.detected[..], &request.defines[..], sources.iter().next())
        && only.kind == InputKind::ShaderTest
    {
        return Ok(lines(&file.text).flat_map(|line| [line.text, "\n"]).collect());
    }
    let sections = inputs
        .units
        .iter()
        .map(|unit| format!("\n[{} shader]\n{}", unit.stage.name(), whole_text(unit, sources)));
    // A driver's linker would drop all the varyings of a lone stage.
    let separable = if inputs.stages.len() == 1 { format!("{SEPARABLE}\n") } else { String::new() };
    Ok(format!("[require]\nGLSL >= 1.10\n{separable}{}", String::from_iter(sections)))
}

/// A unit's text with its version and its macros written in.
fn whole_text(unit: &Unit, sources: &Sources) -> String {
    let text: String = lines(sources.text(unit.span)).flat_map(|line| [line.text, "\n"]).collect();
    let (version, rest) = text.split_at(glsl::syntax::after_version(&text));
    let Version { number, es } = unit.default_version.unwrap_or(Version::DESKTOP_110);
    let default = format!("#version {number}{}\n", if es && number > 100 { " es" } else { "" });
    let macros = unit.defines.iter().map(|(name, value)| format!("#define {name} {value}\n"));
    format!(
        "{}{}{rest}",
        if version.is_empty() { &default } else { version },
        String::from_iter(macros)
    )
}

pub fn compile(request: &Request, compiler: &dyn Compiler) -> Compilation {
    let request = &request.self_contained();
    let mut sources = Sources::default();
    let (inputs, test) = read_as_test(request, &mut sources);
    let test = match test {
        Ok(test) => test,
        Err(error) => return Compilation::failed(sources, inputs.detected, &inputs.stages, error),
    };
    let run = compiler.run(&test, request.target);
    let file = sources.add(LOG_NAME, log::without_prefixes(&run.log));
    let log = Log::of(&sources[file].text, request.target.known());
    let is_compiled = |log: &&Log| log.chosen(None).iter().any(|it| !it.is_drivers());
    let mut compilation = match (log.as_ref().filter(is_compiled), &run.ending) {
        (Some(log), Ending::Succeeded | Ending::Failed(_)) => {
            Compilation::of_log(request, (sources, inputs.detected), file, log)
        }
        _ => {
            let error = failure(&run.ending, &sources[file].text, request.target);
            Compilation::failed(sources, inputs.detected, &inputs.stages, error)
        }
    };
    if request.log_shader.is_none() && compilation.succeeded() {
        // A driver may add a stage of its own.
        compilation.stages.retain(|it| inputs.stages.contains(&it.stage));
        for stage in inputs.stages {
            let imported = compilation.stage(stage).and_then(|it| it.imported.as_ref());
            if imported.is_none_or(|it| !it.is_whole) {
                let reason = imported
                    .and_then(|it| it.complaints.first())
                    .map_or(String::new(), |it| format!(": {it}"));
                let message =
                    format!("the compiler printed no code for the {} shader{reason}", stage.name());
                compilation.diagnostics.push(Diagnostic::error(None, message));
            }
        }
    }
    let file = |name: &str, text| InputFile { name: name.into(), text, stage: None };
    let (test, log) = (file("given.shader_test", test), file(LOG_NAME, run.log));
    compilation.external =
        Some(Arc::new(External { test, log, is_whole_program: request.log_shader.is_none() }));
    compilation
}

/// Says why a run gave no code. The message is the same for all programs that fail in the same way.
fn failure(ending: &Ending, log: &str, target: Target) -> Diagnostic {
    let said = |words: &[&str]| {
        let mut lines = words
            .iter()
            .flat_map(|word| lines(log).filter(|it| it.text.to_ascii_lowercase().contains(*word)));
        lines.next().map_or(String::new(), |line| format!(": {:.200}", line.text.trim()))
    };
    if let Some((_, chips)) = log::unsupported_chip(log, target.known()) {
        return Diagnostic::error(
            None,
            format!("the compiler's log is from another chip: {chips} are not targets"),
        );
    }
    let (message, help) = match ending {
        Ending::Crashed(signal) => (
            format!("the compiler crashed{}", said(&["assert", "unreachable", "terminate called"])),
            format!("it was ended by signal {signal}"),
        ),
        Ending::TimedOut(seconds) => (
            "the compiler hangs".to_owned(),
            format!("it was stopped after {seconds} s; --compiler-timeout gives it longer"),
        ),
        Ending::Failed(status) => (
            format!("the compiler refused the program{}", said(&["error", "fail", ""])),
            format!("it ended with status {status}"),
        ),
        Ending::Succeeded => (
            "the compiler printed no code".to_owned(),
            "it must print a driver's log, as under R600_DEBUG=vs,ps or LIMA_DEBUG=pp,gp"
                .to_owned(),
        ),
        Ending::Broken(why) => return Diagnostic::error(None, why),
    };
    Diagnostic::error(None, message).with_help(help)
}
