//! Counts the cycles that one invocation takes, on its machine and on machines that differ from it.

use base::source::Stage;
use view::cycles::CycleChart;

use super::invoke::{Assignments, NamedExecutor, run_in_turn};
use crate::{Compilation, Request, compile};

/// The error says why there is no count. The compilation must have kept its records.
pub fn count(compilation: &Compilation, stage: Stage, inputs: Assignments) -> Result<u64, String> {
    if !compilation.succeeded() {
        return Err("the shader does not compile".to_owned());
    }
    let mut runs = run_in_turn(compilation, inputs, |it| it.executor().map(NamedExecutor::new));
    let run = runs.find(|it| it.0 == stage).ok_or("the program has no such stage")?.1;
    run.map_err(|fault| fault.to_string())?.cycles.ok_or("this chip hides its latencies".to_owned())
}

/// Compiles and runs the shader for each machine along an axis. There is no chart if the target has
/// no such axis, or if its machine is impossible.
pub fn chart(
    mut request: Request,
    stage: Stage,
    inputs: Assignments,
    axis: &str,
) -> Option<CycleChart> {
    let machines = request.target.machines()?;
    let label = machines.axes().into_iter().find(|it| it.name == axis)?.label;
    let variations = machines.vary(request.settings.machine.as_deref(), axis)?;
    request.settings.record = true;
    let point = |(figure, machine)| {
        request.settings.machine = Some(machine);
        (figure, count(&compile(&request), stage, inputs).ok())
    };
    let points = variations.machines.into_iter().map(point).collect();
    Some(CycleChart { label, help: variations.help, own: variations.own, points })
}
