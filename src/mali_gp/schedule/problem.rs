//! A block as the shared bounds and search see it.

use backend::schedule::{self, Edge, Occupancy, Port, Problem, UnitClass};
use cranelift_entity::EntityRef;
use view::{DependenceKind, Rule};

use super::graph::{Graph, Kind, Operation, Source};
use crate::isa::{Destination, FIRST_STORE_COLUMN, Function, Opcode, Unit};

static STORE_RIDES: Rule = Rule::new(
    "store-rides",
    "A store is tried in the word that computes its value, and otherwise takes a move in a slot that others have left.",
);

pub fn problem(graph: &Graph) -> Problem {
    let describe = |operation: &Operation| schedule::Operation {
        opcode: opcode(operation.kind),
        origins: vec![operation.origin.id()],
        columns: columns(operation),
        occupancy: Occupancy::words(span(operation.kind)),
        deferral: operation.kind.is_store().then_some(&STORE_RIDES),
    };
    let operations = graph.operations.values().map(describe).collect();
    Problem {
        graph: Problem::graph_of(&operations, edges(graph)),
        operations,
        units: units(graph),
        ports: ports(graph),
        priority_help: "Operations are tried in the order that the heuristic worked out beforehand, and the priority falls along it.",
        same_word_help: "A store takes its value from a unit of its own word.",
        links: Default::default(),
    }
}

fn opcode(kind: Kind) -> &'static str {
    match kind {
        Kind::Alu(opcode) => opcode.name(),
        Kind::Move => "mov",
        Kind::Function(function) => function.seed().name(),
        Kind::SetAddress(_) => "address",
        Kind::Store { .. } => "store",
        Kind::Branch => "branch",
    }
}

/// The columns that can hold an operation. A function stands where its first step does.
pub fn columns(operation: &Operation) -> u16 {
    use Unit::*;
    let units: &[Unit] = match operation.kind {
        Kind::Store { lane, .. } => return 1 << (FIRST_STORE_COLUMN + usize::from(lane)),
        Kind::Alu(Opcode::Mul) => &[Mul0, Mul1],
        Kind::Alu(Opcode::Select) => &[Mul0],
        Kind::Alu(_) => &[Add0, Add1],
        Kind::Move if operation.inputs[0].negate => &[Add0, Add1, Mul0, Mul1],
        Kind::Move => &[Add0, Add1, Mul0, Mul1, Pass],
        Kind::Function(Function::Exp2) | Kind::Branch => &[Pass],
        Kind::Function(_) | Kind::SetAddress(_) => &[Complex],
    };
    units.iter().fold(0, |columns, &unit| columns | 1 << unit as u16)
}

fn span(kind: Kind) -> u32 {
    kind.multiplier_slots().len().max(pass_slots(kind).len()).max(1) as u32
}

fn pass_slots(kind: Kind) -> &'static [u8] {
    match kind {
        Kind::Function(Function::Log2) => &[0, 0, 0, 1],
        Kind::Function(Function::Exp2) | Kind::Branch => &[1],
        _ => &[],
    }
}

fn complex_slots(kind: Kind) -> &'static [u8] {
    match kind {
        Kind::Function(Function::Exp2) => &[0, 1],
        Kind::Function(_) | Kind::SetAddress(_) => &[1],
        _ => &[],
    }
}

fn edges(graph: &Graph) -> Vec<Edge> {
    let mut edges = graph.dependences.edges().to_vec();
    let Some(branch) = graph.branch() else { return edges };
    // The branch has the last word to itself, and stores must have landed when it is over.
    for (id, &Operation { kind, .. }) in graph.operations.iter() {
        if id != branch && (graph.dependences.edges_from(id).is_empty() || kind.is_store()) {
            let landing = if kind.is_store() { kind.latency() as u32 - 1 } else { 0 };
            edges.push(Edge::new(id, branch, DependenceKind::Order, span(kind).max(landing)));
        }
    }
    edges
}

fn units(graph: &Graph) -> Vec<UnitClass> {
    let unit = |name: &str, per_word, slots: fn(Kind) -> &'static [u8]| UnitClass {
        name: name.to_owned(),
        per_word,
        demands: graph.operations.values().map(|operation| slots(operation.kind)).collect(),
    };
    vec![
        unit("the multipliers", 2, Kind::multiplier_slots),
        unit("the adders", 2, Kind::adder_slots),
        unit("the complex unit", 1, complex_slots),
        unit("the pass unit", 1, pass_slots),
    ]
}

fn ports(graph: &Graph) -> Vec<Port> {
    // A move in an earlier word can fetch an input ahead.
    let fetched = |name, items, per_word, item: fn(Source) -> Option<u64>| {
        let needs = graph.operations.iter().flat_map(|(node, operation)| {
            operation.inputs.iter().filter_map(move |input| Some((node, item(input.source)?)))
        });
        Port { name, items, per_word, needs: needs.collect(), is_local: false }
    };
    let shared = |name, items, item: &dyn Fn(Kind) -> Option<u64>| {
        let needs = graph
            .operations
            .iter()
            .filter_map(|(node, operation)| Some((node, item(operation.kind)?)));
        Port { name, items, per_word: 1, needs: needs.collect(), is_local: true }
    };
    vec![
        fetched("the memory port", "uniforms and constants", 4, |source| match source {
            Source::Constant(bits) => Some(bits.into()),
            Source::Uniform(uniform) => Some(1 << 32 | uniform.index() as u64),
            _ => None,
        }),
        fetched("port 0", "attributes", 1, |source| match source {
            Source::Attribute { slot, .. } => Some(slot.into()),
            _ => None,
        }),
        shared("the adders' opcode field", "opcodes", &|kind| Some(kind.adder_opcode()? as u64)),
        shared("the stores of x and y", "destinations", &|kind| destination(kind, 0)),
        shared("the stores of z and w", "destinations", &|kind| destination(kind, 1)),
    ]
}

fn destination(kind: Kind, half: u8) -> Option<u64> {
    let Kind::Store { destination, lane } = kind else { return None };
    (lane / 2 == half).then_some(match destination {
        Destination::Register(number) => number.into(),
        Destination::Varying(number) => 1 << 8 | u64::from(number),
        Destination::Temporary => 2 << 8,
    })
}
