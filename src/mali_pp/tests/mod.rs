//! Tests of the whole back end, and what they share.

mod division;
mod generated;
mod machine;
mod mesa;
mod passes;
mod refusals;
mod shaders;
mod views;

use std::sync::Arc;

use backend::{TargetEntry, Targets};
use base::machine::{
    Binding, Environment, Executor, Fault, Group, Interface, Layout, Scalar, State, Thread,
    UniformWord, fragment_result, varying,
};
use base::source::Stage;
use base::trace::Settings;
use driver::{Compilation, Target};
use testing::{Given, clean, code, compile_alone, shade};

use crate::sim::{STACK_SIZE, Simulator};

const TARGETS: Targets = Targets(&[TargetEntry::new(
    "mali400",
    "Mali-400",
    &[&crate::PixelProcessor, &mali_gp::GeometryProcessor],
)]);
const MALI400: Target = TARGETS.named("mali400");

fn compile_with(source: &str, settings: Settings) -> Compilation {
    compile_alone(MALI400, Stage::Fragment, source, settings)
}

fn compile_cleanly(source: &str, settings: Settings) -> Compilation {
    clean(compile_with(source, settings))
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
