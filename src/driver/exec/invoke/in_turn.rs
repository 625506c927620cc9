//! Runs one invocation of each stage of a program, each on the outputs of the one before.

use base::machine::{Fault, Trace};
use base::source::Stage;

use super::{Assignments, NamedExecutor, Outputs, Values, plain_resources};
use crate::{Compilation, CompiledStage};

pub struct StageRun {
    pub outputs: Outputs,
    /// Only the simulator of a machine with known latencies counts them.
    pub cycles: Option<u64>,
}

/// `subject` gives the form of each stage that is to run, or none to skip the stage. The
/// compilation must have kept its records.
pub fn run_in_turn<'a>(
    compilation: &'a Compilation,
    assignments: Assignments<'a>,
    subject: impl Fn(&'a CompiledStage) -> Option<NamedExecutor<'a>>,
) -> impl Iterator<Item = (Stage, Result<StageRun, Fault>)> {
    let mut previous: Option<(NamedExecutor, Values)> = None;
    compilation.stages.iter().filter_map(move |compiled| {
        let (subject, stage) = (subject(compiled)?, compiled.stage);
        let source = NamedExecutor::source(compilation, stage)?;
        let table = &subject.interface().uniforms;
        let mut resources = plain_resources(table);
        assignments.set_uniforms(table, &mut resources.environment);
        assignments.set_textures(table, &mut resources.textures);
        let received =
            previous.take().map(|(producer, outputs)| source.receive(&producer, &outputs));
        let (mut inputs, mut trace) =
            (source.plain_inputs(&received.unwrap_or_default()), Trace::default());
        assignments.set_inputs(&mut inputs);
        let outputs = subject.run_traced(&inputs, &resources, &mut trace);
        let first = outputs.iter().flatten().flatten().next();
        previous = Some((source, first.cloned().unwrap_or_default()));
        Some((stage, outputs.map(|outputs| StageRun { outputs, cycles: trace.cycles })))
    })
}
