//! A block as the shared bounds and search see it.

use base::trace::study::{Edge, Node, Port, Problem, Unit};
use view::Rule;

use super::graph::{Class, Graph};
use super::group::Shape;
use super::priority::{Order, Ranking, Strategy};
use crate::ir::{Inst, Operand, Program, Source};
use crate::isa::{CONSTANT_PORTS, Chip, GROUP_LITERALS, TRANS};

static DOT_PRODUCT: Rule = Rule::new(
    "dot-product",
    "It is part of a sum of products, which waits for all its operands so as to run in one word.",
);
static UNFUSED: Rule = Rule::new(
    "unfused",
    "It could share a word with the product that it adds to only as a dot product, which the scheduler chose not to form.",
);
static BETWEEN_CLAUSES: Rule = Rule::new(
    "between-clauses",
    "A fetch or an export ends the ALU clause, so it waits until it is urgent or the clause ends anyway.",
);

const VECTOR_COLUMNS: u16 = 0b1111;
const WIDTHS: [&[u8]; 6] = [&[], &[1], &[2], &[3], &[4], &[5]];

pub fn problem(
    block: u32,
    program: &Program,
    graph: &Graph,
    (strategy, ranking): (Strategy, &Ranking),
) -> Problem {
    let mut nodes: Vec<_> = graph.insts.iter().map(|inst| node(program.chip, inst)).collect();
    for (index, link) in (0..).zip(&graph.nodes) {
        let unfused = (link.head != index).then_some(&UNFUSED);
        let fusion = ranking.is_held[link.head as usize].then_some(&DOT_PRODUCT).or(unfused);
        let node = &mut nodes[index as usize];
        node.restraint = node.restraint.or(fusion);
    }
    let edges = graph.edges.iter().map(|&edge| Edge {
        from: edge.from,
        to: edge.to,
        kind: edge.kind,
        distance: graph.separation(edge),
        gap: 0,
    });
    Problem {
        block,
        edges: edges.collect(),
        units: units(program.chip, graph, &nodes),
        ports: ports(program, graph),
        nodes,
        priority_help: priority_help(strategy, graph),
    }
}

/// The slot of the part that stands for an operation whose slots are fixed.
pub fn own_slot(inst: &Inst) -> u8 {
    inst.alus().iter().find(|alu| Some(alu.origin) == inst.origin()).map_or(0, |alu| alu.slot)
}

fn node(chip: Chip, inst: &Inst) -> Node {
    let (opcode, columns) = match (inst.alus().first(), inst) {
        (Some(alu), _) => {
            let columns = match Shape::of(chip, alu.op) {
                Shape::Single { vector, trans } => {
                    (VECTOR_COLUMNS * u16::from(vector))
                        | u16::from(trans && chip.has_trans_slot) << TRANS
                }
                Shape::Fixed(_) => 1 << own_slot(inst),
                _ => VECTOR_COLUMNS,
            };
            (alu.op.name().trim_end_matches("_IEEE").trim_end_matches("_DX10"), columns)
        }
        (_, Inst::Fetch(fetch)) => (if fetch.is_fill { "fill" } else { "fetch" }, 0),
        (_, Inst::Store(store)) => (if store.is_spill { "spill" } else { "store" }, 0),
        _ => ("export", 0),
    };
    let parts = inst.alus().iter().map(|alu| alu.origin).filter(|&it| Some(it) != inst.origin());
    let origins = inst.origin().into_iter().chain(parts).map(|origin| origin.id()).collect();
    let restraint = (columns == 0).then_some(&BETWEEN_CLAUSES);
    Node { opcode, origins, columns, stages: 1, span: (columns != 0).into(), restraint }
}

fn units(chip: Chip, graph: &Graph, nodes: &[Node]) -> Vec<Unit> {
    let unit = |name: &str, per_word, slots: fn(u8, u16) -> u8| {
        let demands = graph.nodes.iter().zip(nodes);
        let demands = demands.map(|(it, node)| WIDTHS[usize::from(slots(it.width, node.columns))]);
        Unit { name: name.to_owned(), per_word, demands: demands.collect() }
    };
    let vector_only = |width, columns| if columns >> TRANS == 0 { width } else { 0 };
    let mut units = vec![
        unit("slots x to w", 4, vector_only),
        unit("slot y for a wide operation", 1, |width, _| (width > 2).into()),
    ];
    if chip.has_trans_slot {
        units.insert(0, unit("all five slots", 5, |width, _| width));
        units.push(unit("slot t", 1, |_, columns| (columns == 1 << TRANS).into()));
    }
    units
}

fn ports(program: &Program, graph: &Graph) -> Vec<Port> {
    let port = |name, items, per_word: usize, item: &dyn Fn(Source) -> Option<u64>| {
        let needs = (0..).zip(graph.insts).flat_map(|(node, inst)| {
            let sources = inst.alus().iter().flat_map(|alu| alu.sources());
            sources.filter_map(move |&source| Some((node, item(source)?)))
        });
        Port { name, items, per_word: per_word as u32, needs: needs.collect(), is_local: true }
    };
    let constant = |source: Source, width: u32| match source.operand {
        Operand::Constant { buffer, index } => {
            Some(u64::from(buffer) << 32 | u64::from(index / width))
        }
        _ => None,
    };
    let parameter = |source: Source| match source.operand {
        Operand::Parameter { index, .. } => Some(index.into()),
        _ => None,
    };
    let constants = if program.uniforms_float {
        port("the constant ports", "uniform scalars", 2 * CONSTANT_PORTS, &|it| constant(it, 1))
    } else {
        port("the constant ports", "halves of uniforms", CONSTANT_PORTS, &|it| constant(it, 2))
    };
    vec![
        constants,
        port("the literal slots", "literals", GROUP_LITERALS, &|it| it.literal().map(u64::from)),
        port("the parameter port", "varyings", 1, &parameter),
    ]
}

fn priority_help(strategy: Strategy, graph: &Graph) -> &'static str {
    let has_fetch = graph.nodes.iter().any(|node| node.class == Class::Fetch);
    match strategy.order {
        Order::Source => {
            "Operations are tried in source order; the priority falls by one for every four."
        }
        Order::CriticalPath if strategy.batches_fetches && has_fetch => {
            "The priority is the words on the longest path from the operation to the block's end. What a fetch waits for goes first, whatever its priority."
        }
        Order::CriticalPath => {
            "The priority is the words on the longest path from the operation to the block's end."
        }
        Order::Deadline | Order::LateSource | Order::Refined => {
            "The priority is how many words before the end the operation stood in a trial schedule made backwards."
        }
    }
}
