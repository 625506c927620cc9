//! The GLSL front end: [`compile`] takes one unit to GLSL IR, [`link`] joins units into a
//! [`Program`], and [`Program::to_nir`] translates one of its stages.

mod assignments;
mod ast;
mod block_layout;
mod builtins;
mod check;
pub mod clues;
mod hoisting;
pub mod includes;
mod ir;
mod language;
mod lexer;
mod link;
mod names;
mod parse;
mod preprocess;
mod print;
mod recursion;
mod report;
mod shadertoy;
pub mod syntax;
#[cfg(test)]
mod tests;
mod to_nir;
mod types;
mod vocabulary;
mod words;

use std::collections::BTreeMap;
use std::sync::Arc;

use base::source::{Diagnostic, FileId, Sources, Span, Stage, limits};

pub use self::hoisting::{Candidate, Destination, candidates, spill_candidates};
pub use self::ir::Module;
pub use self::language::{Dialect, Version};
pub use self::link::{Program, link};
use self::names::Names;
use self::report::Report;
pub use self::vocabulary::{Parameter, Prototype, Vocabulary};

/// One compilation unit: what OpenGL calls a shader object.
#[derive(Clone, Debug)]
pub struct Unit {
    pub stage: Stage,
    pub span: Span,
    /// The version to use when there is no `#version` line. Without either, the unit is GLSL 1.10.
    pub default_version: Option<Version>,
    /// Predefined macros, each as its name and its replacement.
    pub defines: Vec<(String, String)>,
    pub dialect: Dialect,
    pub includes: Arc<Includes>,
    /// A file that is read before the unit's own code, as Shadertoy's Common is.
    pub prelude: Option<FileId>,
}

/// The file that each `#include` stands for, by the file that it is in and the name that it gives.
pub type Includes = BTreeMap<(FileId, String), FileId>;

impl Unit {
    pub fn new(stage: Stage, span: Span) -> Self {
        let (default_version, defines, includes, prelude) = Default::default();
        Self {
            stage,
            span,
            default_version,
            defines,
            dialect: Dialect::Standard,
            includes,
            prelude,
        }
    }
}

/// Compiles one unit to GLSL IR, or returns `None` after any error. A unit with syntax errors is
/// not checked further.
pub fn compile(
    unit: &Unit,
    sources: &Sources,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Module> {
    if unit.dialect != Dialect::Shadertoy {
        return compile_with_cubes(unit, &[], sources, diagnostics);
    }
    // Shadertoy keeps a channel's type outside the text, so a channel whose lookup fails to compile
    // may hold a cube map. Other programs run the same shaders as desktop GLSL.
    let mut failures = Vec::new();
    for unit in [unit, &Unit { default_version: Some(Version::DESKTOP_430), ..unit.clone() }] {
        let mut cubes = Vec::new();
        for _ in 0..2 {
            let mut found = Vec::new();
            if let Some(module) = compile_with_cubes(unit, &cubes, sources, &mut found) {
                diagnostics.append(&mut found);
                return Some(module);
            }
            cubes = shadertoy::channels_in_errors(&found, sources);
            failures.push(found);
            if cubes.is_empty() {
                break;
            }
        }
    }
    diagnostics.extend(failures.into_iter().min_by_key(Vec::len).into_iter().flatten());
    None
}

/// Compiles a unit, in which the Shadertoy channels named in `cubes` hold cube maps.
fn compile_with_cubes(
    unit: &Unit,
    cubes: &[&str],
    sources: &Sources,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Module> {
    let mut report = Report::new(diagnostics);
    let text = sources.text(unit.span);
    let start = Span { end: unit.span.start, ..unit.span };
    if text.len() > limits::SOURCE_BYTES {
        let message =
            format!("this shader is longer than the limit of {} bytes", limits::SOURCE_BYTES);
        report.error(start, message, "remove the parts that it does not use");
        return None;
    }
    let mut names = Names::new();
    let preprocess::Preprocessed { mut tokens, language, unroll_factors } =
        preprocess::preprocess(unit, sources, &mut names, &mut report).ok()?;
    if report.failed() {
        return None;
    }
    if unit.dialect == Dialect::Shadertoy {
        tokens = shadertoy::complete(tokens, cubes, &language, &mut names);
    }
    let ast = parse::parse(&tokens, &unroll_factors, &names, &language, &mut report);
    if report.failed() {
        return None;
    }
    let module = check::check(&ast, &names, language, start, &mut report);
    (!report.failed()).then_some(module)
}

/// Runs the preprocessor alone, so that it can be fuzzed by itself.
pub fn preprocess_only(span: Span, sources: &Sources, diagnostics: &mut Vec<Diagnostic>) {
    let unit = Unit::new(Stage::Fragment, span);
    let report = &mut Report::new(diagnostics);
    let _ = preprocess::preprocess(&unit, sources, &mut Names::new(), report);
}
