//! Tests of the whole back end, and what they share.

mod generated;
mod machine;
mod mesa;
mod passes;
mod refusals;
mod shaders;
mod views;

use backend::{TargetEntry, Targets};
use base::machine::Executor;
use base::source::Stage;
use base::trace::Settings;
use driver::exec::invoke::Values;
use driver::{Compilation, Target};
use testing::{Given, clean, code, compile_alone, run_once};

const TARGETS: Targets = Targets(&[TargetEntry::new(
    "mali400",
    "Mali-400",
    &[&mali_pp::PixelProcessor, &crate::GeometryProcessor],
)]);
const MALI400: Target = TARGETS.named("mali400");

fn compile_with(source: &str, settings: Settings) -> Compilation {
    compile_alone(MALI400, Stage::Vertex, source, settings)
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
