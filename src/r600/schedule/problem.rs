//! A block as the shared bounds and search see it.

use backend::schedule::{Edge, Occupancy, OpMap, Operation, Port, Problem, UnitClass};
use cranelift_entity::SecondaryMap;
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

pub fn problem(program: &Program, graph: &Graph, strategy: Strategy, ranking: &Ranking) -> Problem {
    let mut operations = graph.dependences.table(|id| operation(program.chip, graph.inst(id)));
    let mut links = SecondaryMap::new();
    for (id, node) in graph.nodes.iter() {
        if let Some(next) = node.next_link {
            links[next] = Some(id);
        }
        if ranking.is_held[node.head] {
            operations[id].deferral = Some(&DOT_PRODUCT);
        } else if node.head != id {
            operations[id].deferral = Some(&UNFUSED);
        }
    }
    let edges = graph.dependences.edges().iter();
    let edges = edges.map(|&edge| Edge { distance: graph.separation(edge), ..edge });
    Problem {
        graph: Problem::graph_of(&operations, edges.collect()),
        units: units(program.chip, graph, &operations),
        ports: ports(program, graph),
        operations,
        priority_help: priority_help(strategy, graph),
        same_word_help: "The two can be fused into a dot product, which adds up its products within one word.",
        links,
    }
}

/// The slot of the part that stands for an operation whose slots are fixed.
pub fn own_slot(inst: &Inst) -> u8 {
    inst.alus().iter().find(|alu| Some(alu.origin) == inst.origin()).map_or(0, |alu| alu.slot)
}

fn operation(chip: Chip, inst: &Inst) -> Operation {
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
            (alu.op.plain_name(), columns)
        }
        (_, Inst::Fetch(fetch)) => (if fetch.is_fill { "fill" } else { "fetch" }, 0),
        (_, Inst::Store(store)) => (if store.is_spill { "spill" } else { "store" }, 0),
        _ => ("export", 0),
    };
    let parts = inst.alus().iter().map(|alu| alu.origin).filter(|&it| Some(it) != inst.origin());
    let origins = inst.origin().into_iter().chain(parts).map(|origin| origin.id()).collect();
    let deferral = (columns == 0).then_some(&BETWEEN_CLAUSES);
    let occupancy = Occupancy::words((columns != 0).into());
    Operation { opcode, origins, columns, occupancy, deferral }
}

fn units(chip: Chip, graph: &Graph, operations: &OpMap<Operation>) -> Vec<UnitClass> {
    let unit = |name: &str, per_word, slots: fn(u8, u16) -> u8| {
        let demands = graph.nodes.values().zip(operations.values());
        let demands = demands.map(|(node, it)| WIDTHS[usize::from(slots(node.width, it.columns))]);
        UnitClass { name: name.to_owned(), per_word, demands: demands.collect() }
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
        let needs = graph.nodes.keys().zip(graph.insts).flat_map(|(node, inst)| {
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
    let has_fetch = graph.nodes.values().any(|node| node.class == Class::Fetch);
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
