//! Tests of the whole back end, and what they share.

mod generated;
mod machine;
mod mesa;
mod refusals;
mod shaders;
mod views;

use crate::backend::tests::{Given, clean, code, compile_alone, run_once};
use crate::driver::{Compilation, Target};
use crate::exec::invoke::Values;
use crate::machine::Executor;
use crate::source::Stage;
use crate::trace::Settings;

fn compile_with(source: &str, settings: Settings) -> Compilation {
    compile_alone(Target::Mali400, Stage::Vertex, source, settings)
}

fn compile_cleanly(source: &str, settings: Settings) -> Compilation {
    clean(compile_with(source, settings))
}

fn execute(executor: Box<dyn Executor + '_>, given: Given) -> Values {
    run_once(executor, given).unwrap()
}

/// One output vector of the machine code.
fn output(compilation: &Compilation, name: &str, given: Given) -> Vec<f64> {
    let values = execute(code(compilation).executor(), given);
    let lanes = values.into_iter().filter(|((vector, _), _)| &**vector == name);
    lanes.map(|(_, value)| value.expect("a value that was written")).collect()
}
