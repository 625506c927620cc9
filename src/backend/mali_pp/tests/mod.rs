//! Tests of the whole back end, and what they share.

mod generated;
mod machine;
mod mesa;
mod refusals;
mod shaders;
mod views;

use std::sync::Arc;

use super::sim::{STACK_SIZE, Simulator};
use crate::backend::Code;
use crate::driver::{Compilation, InputFile, Request, Target, compile};
use crate::exec::invoke::{Assignment, Assignments, Subject, Values, plain_resources};
use crate::machine::{
    Binding, Environment, Executor, Fault, Group, Interface, Layout, Scalar, State, Thread,
    UniformWord, fragment_result, varying,
};
use crate::source::Stage;
use crate::trace::Settings;

/// Compiles a lone fragment shader, validating and recording every pass.
fn compile_with(source: &str, settings: Settings) -> Compilation {
    let file = InputFile { name: "test.frag".to_owned(), text: source.to_owned(), stage: None };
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
    compilation.stage(Stage::Fragment).and_then(|stage| stage.code()).expect("machine code")
}

/// Varyings and uniforms, by name.
type Given<'a> = &'a [(&'a str, &'a [f64])];

/// The outputs of a quad's first pixel in order of name, or nothing if it is discarded.
fn shade(executor: Box<dyn Executor + '_>, given: Given) -> Option<Vec<f64>> {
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
    let outputs = subject.run(&inputs, &resources).unwrap().swap_remove(0)?;
    Some(outputs.into_values().map(|value| value.expect("a value that was written")).collect())
}

/// The state in which bare words stop, and the colour in `register`. The varying is in slot 0.
fn simulate(
    dwords: &[u32],
    register: u32,
    uniforms: &[f32],
    varying: [f32; 4],
) -> Result<(State, [Option<f32>; 4]), Fault> {
    let bind = |location, slot| {
        (0..4)
            .map(|lane| Binding { location, component: lane, slot, lane, scalar: Scalar::Float })
            .collect()
    };
    let layout = Layout {
        uniforms: uniforms.iter().map(|value| UniformWord::Constant(value.to_bits())).collect(),
        inputs: bind(varying::GENERIC, 0),
        outputs: bind(fragment_result::COLOR, register),
        state: [(STACK_SIZE.to_owned(), 64)].into(),
    };
    let (interface, environment) =
        (Interface::new(Stage::Fragment, Arc::default()), Environment::default());
    let simulator = Simulator::new(dwords, &layout, &interface);
    let mut group = Group { threads: vec![Thread::default()], ..Group::default() };
    group.threads[0].inputs[varying::GENERIC] = varying.map(|value| Some(value.to_bits()));
    let mut invocation = simulator.start(&environment);
    invocation.restart(1);
    invocation.resume(&mut group)?;
    let thread = &group.threads[0];
    Ok((thread.state, thread.outputs[fragment_result::COLOR].map(|lane| lane.map(f32::from_bits))))
}
