//! A block as the shared bounds and search see it. An operation stands in the unit of its last
//! part.

use backend::schedule::{self, Edge, Occupancy, OpId, Port, Problem, UnitClass};
use cranelift_entity::EntityRef;
use view::{DependenceKind, Rule, Sort};

use super::graph::{Graph, Operation, Part, Read, stages};
use super::search::Priority;
use crate::ir::{Immediate, Op};
use crate::isa::{Unit, UnitSet};

static ENDS_BLOCK: Rule = Rule::new(
    "ends-block",
    "It ends the block, so the values that later blocks need must first be back in their registers.",
);

/// A gap that any two stages satisfy.
const ANY_STAGE: i8 = -8;
const PART_COUNTS: [&[u8]; 3] = [&[], &[1], &[2]];

pub fn problem(graph: &Graph, priority: Priority) -> Problem {
    let priority_help = match priority {
        Priority::Deadline => {
            "The priority is how long before the end the operation stood in a trial schedule made backwards, counting eight for a word and one for a stage."
        }
        Priority::Height => {
            "The priority is the longest path from the operation to the block's end, counting eight for a word and one for a stage."
        }
        Priority::Order => {
            "Operations are tried in a fixed order, and the priority falls along it."
        }
    };
    let operations = graph.dependences.table(|id| describe(graph, id));
    Problem {
        graph: Problem::graph_of(&operations, edges(graph)),
        operations,
        units: units(graph),
        ports: ports(graph),
        priority_help,
        same_word_help: "The units of a word run one after another, so a later one can read an earlier one's result.",
        links: Default::default(),
    }
}

fn describe(graph: &Graph, id: OpId) -> schedule::Operation {
    let part = graph.last_part(id);
    let opcode = match part.op {
        Op::Alu { opcode, .. } => opcode.name(),
        Op::Texture { .. } => "texld",
        Op::Varying { .. } => "load.v",
        Op::Immediate(_) | Op::LoadUniform { .. } => "load.u",
        Op::FrameColor => "fb_color",
        Op::LoadStack { .. } => "load.t",
        Op::StoreStack { .. } | Op::Spill { .. } => "store.t",
        Op::Branch { .. } => "branch",
        Op::DiscardIf(_) | Op::Discard => "discard",
    };
    let (units, is_terminator) = (part.all_units(), graph.terminator == Some(id));
    // A word cannot both stop and branch, so another follows.
    let span = 1 + u32::from(graph.stops && is_terminator && part.op != Op::Discard);
    schedule::Operation {
        opcode,
        origins: graph.operations[id].parts().rev().map(|it| graph.parts[it].origin.id()).collect(),
        columns: units.iter().fold(0, |columns, unit| columns | 1 << unit as u16),
        occupancy: Occupancy { stages: stages(units), span },
        deferral: is_terminator.then_some(&ENDS_BLOCK),
    }
}

fn edges(graph: &Graph) -> Vec<Edge> {
    // A coordinate or a condition runs one stage before the part that takes it.
    let lead = |part: &Part| i8::from(graph.last_part(part.operation).node != part.node);
    let mut edges = Vec::new();
    for edge in graph.part_dependences.edges() {
        let (earlier, later) = (&graph.parts[edge.from], &graph.parts[edge.to]);
        if earlier.operation != later.operation {
            let gap = edge.gap + lead(later) - lead(earlier);
            edges.push(Edge { gap, ..Edge::new(earlier.operation, later.operation, edge.kind, 0) });
        }
    }
    if let Some(last) = graph.terminator {
        for sink in graph.operations.keys().filter(|&id| id != last && graph.is_sink(id)) {
            edges.push(Edge { gap: ANY_STAGE, ..Edge::new(sink, last, DependenceKind::Order, 0) });
        }
    }
    edges
}

/// Each set of units that some parts are confined to, and each union of such sets that overlap.
fn units(graph: &Graph) -> Vec<UnitClass> {
    let mut sets: Vec<UnitSet> = Vec::new();
    let mut pending: Vec<UnitSet> = graph.parts.values().rev().map(Part::all_units).collect();
    while let Some(set) = pending.pop() {
        if !sets.contains(&set) {
            let overlapping = sets.iter().filter(|other| other.without(set) != **other);
            pending.extend(
                overlapping.map(|other| other.iter().chain(set.iter()).collect::<UnitSet>()),
            );
            sets.push(set);
        }
    }
    sets.order_by_key(|set| set.len());
    let unit = |set: UnitSet| {
        let is_confined = |&part: &_| graph.parts[part].all_units().without(set).is_empty();
        let demand = |operation: &Operation| {
            PART_COUNTS[operation.parts().filter(is_confined).count().min(2)]
        };
        let names: Vec<_> = set.iter().map(Unit::name).collect();
        UnitClass {
            name: match names[..] {
                [only] => format!("the {only} unit"),
                _ => format!("units {}", names.join(", ")),
            },
            per_word: set.len(),
            demands: graph.operations.values().map(demand).collect(),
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
    for (id, part) in graph.parts.iter() {
        let operation = part.operation;
        if part.all_units() == UnitSet::of(Unit::Varying) {
            varyings.needs.push((operation, (graph.values.len() + id.index()) as u64));
        }
        for read in &part.reads {
            match read {
                Read::Value(used) if graph.values[used.value].reload.is_some() => {
                    varyings.needs.push((operation, used.value.index() as u64));
                }
                Read::Value(_) => {}
                Read::Immediate(row) => row.iter().for_each(|&value| match value {
                    Immediate::Uniform(index) | Immediate::FixedUniform(index) => {
                        uniforms.needs.push((operation, index.into()))
                    }
                    Immediate::Constant(bits) => constants.needs.push((operation, bits.into())),
                    Immediate::Unused => {}
                }),
            }
        }
    }
    vec![varyings, uniforms, constants]
}
