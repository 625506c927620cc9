//! Scheduling: each block becomes clauses of groups, and each value gets its channel.
//!
//! Several strategies are tried on a block and the cheapest schedule is kept (`trials.rs`). A
//! strategy is an order of urgency (`priority.rs`); `list.rs` and `fill.rs` follow it, and `group.rs`
//! keeps the rules. A block can also describe itself (`problem.rs`) and lay out a schedule from the
//! exact search or from a student (`placer.rs`). An observed compilation keeps it for that
//! (`recorded.rs`).

mod emit;
mod fill;
mod graph;
mod group;
mod list;
mod placer;
mod ports;
mod priority;
mod problem;
mod recorded;
mod tracker;
mod trials;

use std::sync::Arc;

use backend::schedule::{Plan, Recorder};
use base::source::Failure;
use base::trace::{Context, Observer, PassInfo};
pub use group::lock;
use view::Decision;

use self::graph::{Graph, ValueFacts};
pub use self::group::Usage;
use self::recorded::PassInput;
use self::tracker::Tracker;
use self::trials::Scheduler;
use super::ir::{Inst, Phase, Program};

pub const SCHEDULE: PassInfo = PassInfo::required(
    "schedule",
    "Packs operations into groups and clauses, choosing slots and channels together.",
);

/// Schedules the program, and returns its instructions as they were. With a `pressure_limit`, it
/// keeps fewer scalars than that live, whatever that costs in groups.
pub fn schedule(
    program: &mut Program,
    context: &mut Context,
    recorder: &mut Recorder,
    pressure_limit: Option<u32>,
) -> Result<Vec<Inst>, Failure> {
    let insts = std::mem::take(&mut program.insts);
    let facts = ValueFacts::new(program, &insts);
    recorder.start_over();
    let input = recorder.is_recording().then(|| {
        let (program, settings) = (program.clone(), context.settings.clone());
        Arc::new(PassInput { program, insts: insts.clone(), facts: facts.clone(), settings })
    });
    let tracker = Tracker::new(program, &insts, &facts);
    let mut scheduler = Scheduler::new(program, tracker, pressure_limit);
    let (mut out, mut start) = (Vec::with_capacity(insts.len()), 0);
    for (block, run) in (0..).zip(insts.split_inclusive(|inst| matches!(inst, Inst::Flow(..)))) {
        let (body, flow) =
            run.split_at(run.len() - usize::from(matches!(run.last(), Some(Inst::Flow(..)))));
        if !body.is_empty() {
            let graph = Graph::new(program, &facts, body, start as u32, &context.settings);
            report_dependences(&graph, block, &mut context.observer);
            let entry = scheduler.tracker.save(&graph);
            let mut best = scheduler.best_trial(&graph, &entry, context)?;
            if let Some(input) = &input {
                let recorded = Arc::new(best.recorded(input, start..start + body.len(), entry));
                let groups = best.schedule.groups;
                if let Some(plan) =
                    recorder.record(block, groups, recorded.clone(), &context.observer)
                {
                    best.replace(&recorded, Plan { assignments: &plan, is_whole: true })?;
                }
            }
            let schedule = scheduler.adopt(&graph, best);
            emit::emit(&graph, &schedule, context, &mut out);
        }
        out.extend_from_slice(flow);
        start += run.len();
    }
    let channels: Vec<_> =
        program.values.keys().map(|value| scheduler.tracker.channel(value)).collect();
    for (info, channel) in program.values.values_mut().zip(channels) {
        (info.channel, info.pinned) = (channel.unwrap_or(info.channel), true);
    }
    (program.insts, program.phase) = (out, Phase::Scheduled);
    Ok(insts)
}

fn report_dependences(graph: &Graph, block: u32, observer: &mut Observer) {
    if !observer.is_attached() {
        return;
    }
    observer.report(|| Decision::Block { block });
    for &edge in graph.dependences.edges() {
        let [on, node] = [edge.from, edge.to].map(|node| graph.inst(node).origin());
        let distance = graph.separation(edge);
        if let (Some(on), Some(node)) = (on, node) {
            observer.report(|| Decision::Depends {
                node: node.id(),
                on: on.id(),
                kind: edge.kind,
                distance,
            });
        }
    }
}
