//! A block as the shared bounds and search see it. Each task is one operation, in its last step's unit.

use base::trace::study::{self, Edge, Node, Port, Problem};
use cranelift_entity::EntityRef;
use view::{DependenceKind, Rule};

use super::graph::{Graph, Read, Step, Task};
use super::list::Strategy;
use crate::ir::{Immediate, Op, Program};
use crate::isa::{Unit, UnitSet};

static ENDS_BLOCK: Rule = Rule::new(
    "ends-block",
    "It ends the block, so the values that later blocks need must first be back in their registers.",
);

/// A gap that any two stages satisfy.
const ANY_STAGE: i32 = -8;
const STEP_COUNTS: [&[u8]; 3] = [&[], &[1], &[2]];

pub fn problem(program: &Program, graph: &Graph, strategy: Strategy) -> Problem {
    let priority_help = match strategy.priorities {
        Some(_) => {
            "The priority is the longest path from the operation to the block's end, counting eight for a word and one for a stage."
        }
        None => "Operations are tried in a fixed order, and the priority falls along it.",
    };
    Problem {
        block: graph.block,
        nodes: graph.tasks.values().map(|task| node(program, graph, task)).collect(),
        edges: edges(graph),
        units: units(graph),
        ports: ports(graph),
        priority_help,
    }
}

pub fn last_step<'a>(graph: &'a Graph, task: &Task) -> &'a Step {
    &graph.steps[task.steps().next_back().expect("a task has a step")]
}

fn node(program: &Program, graph: &Graph, task: &Task) -> Node {
    let step = last_step(graph, task);
    let op = program.nodes[step.node].op;
    let opcode = match op {
        Op::Alu { opcode, .. } => opcode.name(),
        Op::Texture { .. } => "texld",
        Op::Varying { .. } => "load.v",
        Op::Immediate(_) | Op::LoadUniform { .. } => "load.u",
        Op::LoadStack { .. } => "load.t",
        Op::StoreStack { .. } | Op::Spill { .. } => "store.t",
        Op::Branch { .. } => "branch",
        Op::DiscardIf(_) | Op::Discard => "discard",
    };
    let origin = |step| program.nodes[graph.steps[step].node].origin.id();
    let (units, is_last) = (step.all_units().iter(), graph.terminator == Some(step.task));
    Node {
        opcode,
        origins: task.steps().rev().map(origin).collect(),
        columns: units.clone().fold(0, |columns, unit| columns | 1 << unit as u16),
        stages: units.fold(0, |stages, unit| stages | 1 << unit.stage()),
        // A word cannot both stop and branch, so another follows.
        span: 1 + u32::from(graph.stops && is_last && op != Op::Discard),
        restraint: is_last.then_some(&ENDS_BLOCK),
    }
}

fn edges(graph: &Graph) -> Vec<Edge> {
    // A coordinate or a condition runs one stage before the step that takes it.
    let lead = |step: &Step| i32::from(last_step(graph, &graph.tasks[step.task]).node != step.node);
    let mut edges = Vec::new();
    for step in graph.steps.values() {
        for edge in step.edges.iter().filter(|edge| graph.steps[edge.from].task != step.task) {
            let earlier = &graph.steps[edge.from];
            let gap = i32::from(edge.is_strict()) + lead(step) - lead(earlier);
            let (from, to) = (earlier.task.as_u32(), step.task.as_u32());
            edges.push(Edge { from, to, kind: edge.kind, distance: 0, gap });
        }
    }
    if let Some(last) = graph.terminator {
        let sinks =
            graph.tasks.iter().filter(|(id, task)| *id != last && task.successors.is_empty());
        let (to, kind) = (last.as_u32(), DependenceKind::Order);
        edges.extend(sinks.map(|(id, _)| Edge {
            from: id.as_u32(),
            to,
            kind,
            distance: 0,
            gap: ANY_STAGE,
        }));
    }
    edges
}

/// Each set of units that some steps are confined to, and each union of such sets that overlap.
fn units(graph: &Graph) -> Vec<study::Unit> {
    let mut sets: Vec<UnitSet> = Vec::new();
    let mut pending: Vec<UnitSet> = graph.steps.values().rev().map(Step::all_units).collect();
    while let Some(set) = pending.pop() {
        if !sets.contains(&set) {
            let overlapping = sets.iter().filter(|other| other.without(set) != **other);
            pending.extend(
                overlapping.map(|other| other.iter().chain(set.iter()).collect::<UnitSet>()),
            );
            sets.push(set);
        }
    }
    sets.sort_by_key(|set| set.len());
    let unit = |set: UnitSet| {
        let is_confined = |&step: &_| graph.steps[step].all_units().without(set).is_empty();
        let demand = |task: &Task| STEP_COUNTS[task.steps().filter(is_confined).count().min(2)];
        let names: Vec<_> = set.iter().map(Unit::name).collect();
        study::Unit {
            name: format!("unit{} {}", if set.len() == 1 { "" } else { "s" }, names.join(", ")),
            per_word: set.len(),
            demands: graph.tasks.values().map(demand).collect(),
        }
    };
    sets.into_iter().map(unit).collect()
}

fn ports(graph: &Graph) -> Vec<Port> {
    let port = |name, items, per_word, is_local| Port {
        name,
        items,
        per_word,
        needs: Vec::new(),
        is_local,
    };
    let mut varyings = port("the varying unit", "varyings or coordinates", 1, false);
    let mut uniforms = port("the load unit", "uniform scalars", 4, true);
    let mut constants = port("the constant fields", "constants", 8, true);
    for (id, step) in graph.steps.iter() {
        let task = step.task.as_u32();
        if step.all_units() == UnitSet::of(Unit::Varying) {
            varyings.needs.push((task, (graph.values.len() + id.index()) as u64));
        }
        for read in &step.reads {
            match read {
                Read::Value(used) if graph.values[used.value].reload.is_some() => {
                    varyings.needs.push((task, used.value.index() as u64));
                }
                Read::Value(_) => {}
                Read::Immediate(row) => row.iter().for_each(|&value| match value {
                    Immediate::Uniform(index) => uniforms.needs.push((task, index.into())),
                    Immediate::Constant(bits) => constants.needs.push((task, bits.into())),
                    Immediate::Unused => {}
                }),
            }
        }
    }
    vec![varyings, uniforms, constants]
}
