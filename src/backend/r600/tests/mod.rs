//! Tests of the whole back end, and what they share.

mod refusals;
mod shaders;
mod views;

use crate::backend::Code;
use crate::driver::{Compilation, InputFile, Request, Target, compile};
use crate::exec::invoke::{Assignment, Assignments, Subject, Values, plain_resources};
use crate::hunt::{Verdict, check};
use crate::source::Stage;
use crate::trace::Settings;

const CHIPS: [Target; 2] = [Target::Evergreen, Target::Cayman];

type Given<'a> = &'a [(&'a str, &'a [f64])];

/// Compiles a lone fragment shader of GLSL 3.30, validating and recording every pass.
fn try_compile(target: Target, body: &str, settings: Settings) -> Compilation {
    let text = format!("#version 330\nout vec4 colour;\n{body}");
    let file = InputFile { name: "test.frag".to_owned(), text, stage: None };
    let mut request = Request::new(vec![file], target);
    request.settings = Settings { validate: true, record: true, ..settings };
    compile(&request)
}

fn compile_with(target: Target, body: &str, settings: Settings) -> Compilation {
    let compilation = try_compile(target, body, settings);
    assert!(compilation.succeeded(), "{:?}\n{body}", compilation.diagnostics);
    compilation
}

fn compile_plainly(target: Target, body: &str) -> Compilation {
    compile_with(target, body, Settings::default())
}

fn code(compilation: &Compilation) -> &dyn Code {
    compilation.stage(Stage::Fragment).and_then(|stage| stage.code()).expect("machine code")
}

/// What the machine code writes, with inputs and uniforms given by name.
fn colour(compilation: &Compilation, given: Given) -> Vec<f64> {
    let assign = |&(name, values): &(&str, &[f64])| Assignment {
        name: name.to_owned(),
        values: values.to_vec(),
    };
    let assignments: Vec<_> = given.iter().map(assign).collect();
    let subject = Subject::new(code(compilation).executor());
    let table = &subject.interface().uniforms;
    let (mut resources, mut inputs) =
        (plain_resources(table), subject.plain_inputs(&Values::new()));
    Assignments(&assignments).set_uniforms(table, &mut resources.environment);
    Assignments(&assignments).set_inputs(&mut inputs);
    let values = subject.run(&inputs, &resources).unwrap().swap_remove(0).unwrap();
    values.into_values().map(|value| value.expect("a value that was written")).collect()
}

/// Holds every pass, and the machine words, to the shader's first NIR on seeded inputs.
fn assert_agrees(target: Target, body: &str, settings: Settings) {
    let compilation = compile_with(target, body, settings.clone());
    let verdicts = check(&compilation, target, Assignments(&[]));
    assert!(
        matches!(verdicts[..], [(_, Verdict::Agree { .. })]),
        "{verdicts:?}\n{target:?} {settings:?}\n{body}"
    );
}
