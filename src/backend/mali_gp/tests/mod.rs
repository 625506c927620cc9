//! Tests of the whole back end, and what they share.

mod generated;
mod machine;
mod mesa;
mod refusals;
mod shaders;
mod views;

use crate::backend::Code;
use crate::driver::{Compilation, InputFile, Request, Target, compile};
use crate::exec::invoke::{Assignment, Assignments, Subject, Values, plain_resources};
use crate::machine::Executor;
use crate::source::Stage;
use crate::trace::Settings;

/// Compiles a lone vertex shader, validating and recording every pass.
fn compile_with(source: &str, settings: Settings) -> Compilation {
    let file = InputFile { name: "test.vert".to_owned(), text: source.to_owned(), stage: None };
    let mut request = Request::new(vec![file], Target::Mali400);
    request.settings = Settings { validate: true, record: true, ..settings };
    compile(&request)
}

fn compile_cleanly(source: &str, settings: Settings) -> Compilation {
    let compilation = compile_with(source, settings);
    assert!(compilation.succeeded(), "{:?}\n{source}", compilation.diagnostics);
    compilation
}

fn code(compilation: &Compilation) -> &dyn Code {
    compilation.stage(Stage::Vertex).and_then(|stage| stage.code()).expect("machine code")
}

/// Runs one vertex, with attributes and uniforms given by name.
fn execute(executor: Box<dyn Executor + '_>, given: &[(&str, &[f64])]) -> Values {
    let assign = |&(name, values): &(&str, &[f64])| Assignment {
        name: name.to_owned(),
        values: values.to_vec(),
    };
    let assignments: Vec<_> = given.iter().map(assign).collect();
    let subject = Subject::new(executor);
    let table = &subject.interface().uniforms;
    let (mut resources, mut inputs) =
        (plain_resources(table), subject.plain_inputs(&Values::new()));
    Assignments(&assignments).set_uniforms(table, &mut resources.environment);
    Assignments(&assignments).set_inputs(&mut inputs);
    subject.run(&inputs, &resources).unwrap().swap_remove(0).unwrap()
}

/// One output vector of the machine code.
fn output(compilation: &Compilation, name: &str, given: &[(&str, &[f64])]) -> Vec<f64> {
    let values = execute(code(compilation).executor(), given);
    let lanes = values.into_iter().filter(|((vector, _), _)| &**vector == name);
    lanes.map(|(_, value)| value.expect("a value that was written")).collect()
}
