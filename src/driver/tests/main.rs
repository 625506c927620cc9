//! What the tests of the readers share: compiling text, and running it on seeded inputs.

mod mesa_nir;
mod round_trip;
mod sfn;

use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use base::machine::{Fault, Scalar, SystemValue, UniformTable, float_lane};
use driver::exec::invoke::{
    Assignments, Inputs, NamedExecutor, Outputs, key, plain_resources, to_bits,
};
use driver::{Compilation, InputFile, InputKind, Request, Target, compile};
use testing::files_below;
use verify::{Verdict, check};

fn compile_text(text: &str, target: Target) -> Compilation {
    compile_as(text, target, None)
}

fn compile_as(text: &str, target: Target, kind: Option<InputKind>) -> Compilation {
    let file = InputFile { name: "input.txt".into(), text: text.into(), stage: None };
    let mut request = Request { kind, ..Request::new(vec![file], target) };
    (request.settings.record, request.settings.validate) = (true, true);
    compile(&request)
}

fn own_shaders() -> Vec<PathBuf> {
    let files = files_below(&testing::project_path("tests/shaders"));
    files.into_iter().filter(|path| is_shader_test(path)).collect()
}

fn is_shader_test(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "shader_test")
}

/// A number that depends only on `name`. Integers are small enough to be indices.
fn seeded(name: impl Hash, scalar: Scalar) -> f64 {
    let mut hasher = rustc_hash::FxHasher::default();
    name.hash(&mut hasher);
    let random = hasher.finish() >> 20;
    if scalar == Scalar::Float { (random % 31) as f64 / 8.0 - 1.8125 } else { (random % 2) as f64 }
}

/// Inputs go by name and uniforms by place, so two forms of one shader get the same.
fn run_seeded(program: &NamedExecutor, table: &UniformTable, seed: u32) -> Result<Outputs, Fault> {
    let mut resources = plain_resources(table);
    for uniform in table.uniforms.iter().filter(|uniform| uniform.initial.is_empty()) {
        for index in uniform.indices() {
            let value = seeded((seed, uniform.buffer, index), uniform.scalar);
            resources.environment.buffers[uniform.buffer as usize][index as usize] =
                to_bits(value, uniform.scalar);
        }
    }
    let (threads, sets) = program.group_shape();
    let values = (0..sets).map(|set| {
        let value = |port| (key(port), Some(seeded((seed, set, key(port)), port.scalar)));
        program.inputs.iter().map(value).collect()
    });
    let mut inputs = Inputs::new(program.interface().stage, threads, values.collect());
    for (thread, values) in inputs.system_values.iter_mut().enumerate() {
        let (u, v) = [(1.0, 0.0), (0.0, 1.0), (0.0, 0.0), (0.25, 0.5)][thread % 4];
        values[SystemValue::TessCoord as usize] = [u, v, 1.0 - u - v, 0.0].map(float_lane);
        values[SystemValue::VertexId as usize][0] = Some(thread as u32);
    }
    program.run(&inputs, &resources)
}

/// Describes the first stage on which the check does not agree, if there is one.
fn disagreement(compilation: &Compilation, target: Target) -> Option<String> {
    let verdicts = check(compilation, target, Assignments::default());
    assert_eq!(verdicts.len(), compilation.stages.len(), "a stage was not checked");
    verdicts.into_iter().find_map(|(_, verdict)| match verdict {
        Verdict::Agree { .. } => None,
        Verdict::Mismatch(mismatch) => Some(mismatch.summary),
        Verdict::Inconclusive { reason, .. } => Some(format!("inconclusive: {reason}")),
    })
}

/// The line and the message of the first error.
fn first_error(text: &str, target: Target) -> (u32, String) {
    let compilation = compile_text(text, target);
    assert!(!compilation.has_internal_error(), "{:?}", compilation.diagnostics);
    let error = compilation.diagnostics.iter().find(|it| it.is_error()).expect("an error");
    (compilation.sources.position(error.span.expect("a span")).line, error.message.clone())
}

/// Each text that leaves out one line of `text`, or one word.
fn damaged(text: &str) -> impl Iterator<Item = String> {
    let lines = text.split_inclusive('\n');
    let words = text.split_inclusive([' ', '\n', '(', '[', '.']);
    [lines.collect::<Vec<_>>(), words.collect()].into_iter().flat_map(|parts| {
        (0..parts.len())
            .filter(|&it| !parts[it].trim().is_empty())
            .map(|it| parts[..it].concat() + &parts[it + 1..].concat())
            .collect::<Vec<_>>()
    })
}
