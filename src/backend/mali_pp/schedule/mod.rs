//! Packs each block's nodes into words, and finds register lanes for their results as it goes.
//!
//! `graph` describes a block and `order` gives sequences to start from. `list` fills the words,
//! asking `fit` about each placement; that matches units in `word` and lanes in `allocate`, against
//! the register file in `state`. `evict` makes room, and `emit` writes the best trial back.

mod allocate;
mod emit;
mod evict;
mod fit;
mod graph;
mod list;
mod order;
mod pressure;
mod state;
mod word;

use slotscope_view::Decision;

use self::emit::Emitter;
use self::graph::{Graph, GraphBuilder};
use self::list::{Schedule, Strategy};
use self::order::Order;
use self::pressure::{Pressure, Remaining};
use super::ir::{BlockId, Op, Phase, Program, Word, in_pipeline_order};
use super::isa::{REGISTERS, Unit};
use super::regalloc::register_limit;
use crate::source::{Diagnostic, Failure};
use crate::trace::{Context, Heuristic, Observer, Pass, PassResult};

pub const SCHEDULE: Pass<Program> = Pass::required(
    "schedule_and_allocate",
    "Packs operations into instructions, giving each result free lanes and spilling what is needed last when there are none.",
    run,
);

pub fn knob(index: usize, default: i32) -> i32 {
    static KNOBS: std::sync::OnceLock<Vec<Option<i32>>> = std::sync::OnceLock::new();
    KNOBS.get_or_init(|| {
        (0..20).map(|i| std::env::var(format!("K{i}")).ok().map(|v| v.parse().unwrap())).collect()
    })[index]
        .unwrap_or(default)
}

fn run(program: &mut Program, context: &mut Context) -> PassResult {
    let mut graphs = GraphBuilder::new(program);
    for block in program.blocks.keys() {
        let graph = graphs.build(program, block);
        report_dependences(program, block, &graph, &mut context.observer);
        let schedule = schedule_block(program, &graph, context)?;
        program.stack_slots = program.stack_slots.max(schedule.stack_slots);
        let mut emitter = Emitter::new(program, context, &graph);
        let mut words: Vec<Word> = schedule.words.iter().map(|word| emitter.word(word)).collect();
        // A word cannot both stop and branch.
        let branches = |word: &Word| {
            word[Unit::Branch as usize].is_some_and(|it| program.nodes[it].op != Op::Discard)
        };
        if program.blocks[block].stops && words.last().is_none_or(branches) {
            words.push(Word::default());
        }
        program.blocks[block].nodes =
            words.iter().flat_map(in_pipeline_order).map(|(_, id)| id).collect();
        program.blocks[block].words = words;
    }
    program.phase = Phase::Scheduled;
    Ok(true)
}

fn report_dependences(program: &Program, block: BlockId, graph: &Graph, observer: &mut Observer) {
    if !observer.is_attached() {
        return;
    }
    observer.report(|| Decision::Block { block: block.as_u32() });
    for step in graph.steps.values() {
        for edge in &step.edges {
            let earlier = &graph.steps[edge.from];
            let soonest = earlier.units.iter().map(Unit::stage).min().unwrap_or(0)
                + u8::from(edge.is_strict());
            let may_share = step.units.iter().any(|unit| unit.stage() >= soonest);
            let [node, on] = [step, earlier].map(|it| program.nodes[it.node].origin.id());
            observer.report(|| Decision::Depends {
                node,
                on,
                kind: edge.kind,
                distance: u32::from(!may_share),
            });
        }
    }
}

fn schedule_block(
    program: &Program,
    graph: &Graph,
    context: &mut Context,
) -> Result<Schedule, Failure> {
    let limit = register_limit(&context.settings);
    for registers in limit..=REGISTERS {
        if let Some(schedule) = best_schedule(program, graph, registers, context) {
            if registers > limit {
                let message = format!(
                    "one operation needs more than {limit} registers, so its block has {registers}"
                );
                context.diagnostics.push(Diagnostic::warning(None, message));
            }
            return Ok(schedule);
        }
    }
    Err(Failure::internal("an operation fits in no word"))
}

fn best_schedule(
    program: &Program,
    graph: &Graph,
    registers: u8,
    context: &mut Context,
) -> Option<Schedule> {
    let (remaining, heights) = (Remaining::new(graph), graph.heights());
    let operands = order::operands_by_need(graph, &remaining);
    let source = Order::of_source(graph, &remaining);
    let depth_first = Order::depth_first(graph, &remaining, &operands);
    let delayed = source.delayed(graph, &remaining, &operands);
    let delayed_df = depth_first.delayed(graph, &remaining, &operands);
    let full = Pressure::of_registers(registers);
    let strategy = |order, priorities| Strategy {
        order,
        priorities,
        capacity: full - Pressure { lanes: knob(3, 2), halves: knob(4, 0) },
        registers,
        evicts_early: knob(2, 1) == 1,
    };
    let careful = |order, priorities| Strategy {
        order,
        priorities,
        capacity: full - Pressure { lanes: knob(8, 5), halves: 1 },
        registers,
        evicts_early: false,
    };
    let strategies = match context.settings.heuristic {
        Heuristic::SourceOrder => vec![strategy(&source, None)],
        Heuristic::CriticalPath => vec![strategy(&source, Some(&heights[..]))],
        Heuristic::RegisterPressure => vec![strategy(&depth_first, None)],
        Heuristic::Best => {
            let mut orders = [&depth_first, &source, &delayed, &delayed_df];
            if knob(18, 1) == 1 {
                orders.sort_by_cached_key(|order| {
                    order.excess(full - Pressure { lanes: 6, halves: 2 })
                });
            }
            let all: Vec<_> = [
                orders.map(|o| strategy(o, Some(&heights[..]))),
                orders.map(|o| strategy(o, None)),
                orders.map(|o| careful(o, Some(&heights[..]))),
                orders.map(|o| careful(o, None)),
            ]
            .concat();
            let mask = if orders[0].excess(full - Pressure { lanes: 4, halves: 1 }) > 0 {
                knob(0, 0x3300)
            } else {
                knob(5, 3)
            };
            (0..16).filter(|i| mask >> i & 1 != 0).map(|i| all[i]).collect()
        }
    };
    let bound = heights.iter().max().map_or(0, |height| height / 8 + 1) as usize;
    let mut best: Option<(Schedule, Strategy)> = None;
    for strategy in strategies {
        let trial =
            list::schedule(program, (graph, &remaining), strategy, &mut Observer::default());
        let cost = |schedule: &Schedule| {
            4 * schedule.words.len() + knob(9, 3) as usize * schedule.transfers()
        };
        best =
            best.into_iter().chain(trial.map(|it| (it, strategy))).min_by_key(|(it, _)| cost(it));
        if best.as_ref().is_some_and(|(schedule, _)| schedule.words.len() <= bound) {
            break;
        }
    }
    let (schedule, strategy) = best?;
    if context.observer.is_attached() {
        return list::schedule(program, (graph, &remaining), strategy, &mut context.observer);
    }
    Some(schedule)
}
