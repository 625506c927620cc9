//! The two lower bounds on the interval between iterations.

use view::counted;

use super::body::{Body, LoopEdge};
use crate::isa::Notation;
use crate::schedule::slot_groups;

pub struct Bound {
    pub words: u32,
    /// What sets it.
    pub text: String,
}

/// Every operation of an iteration needs a slot once in each interval.
pub fn resources(body: &Body) -> Bound {
    let bound = |(slots, name): (u16, String)| {
        let choices = body
            .insts
            .iter()
            .chain([&body.branch])
            .map(|it| body.machine.slots_for(it.operation.class()));
        let count = choices.filter(|choices| choices & !slots == 0).count() as u32;
        let words = count.div_ceil(slots.count_ones());
        Bound {
            words,
            text: format!(
                "Resource bound {words}: {} can only use {name}.",
                counted(count, "operation")
            ),
        }
    };
    let bounds = slot_groups(&body.machine).into_iter().rev().map(bound);
    bounds.max_by_key(|it| it.words).expect("a machine has slots")
}

/// A cycle of dependences must fit in the iterations that it spans.
pub fn recurrences(body: &Body, notation: Notation) -> Bound {
    let mut bound =
        Bound { words: 1, text: "Recurrence bound 1: no cycle of dependences needs more.".into() };
    while let Some(cycle) = cycle_longer_than(body, bound.words) {
        let latency: u32 = cycle.iter().map(|edge| edge.latency).sum();
        let iterations: u32 = cycle.iter().map(|edge| edge.iterations).sum();
        let names: Vec<_> = cycle
            .iter()
            .map(|it| format!("`{}`", body.insts[it.from].operation.text(notation)))
            .collect();
        bound.words = latency.div_ceil(iterations);
        bound.text = format!(
            "Recurrence bound {}: the cycle through {} takes {} over {}.",
            bound.words,
            names.join(", "),
            counted(latency, "word"),
            counted(iterations, "iteration"),
        );
    }
    bound
}

/// Finds a cycle that does not fit the interval. In Bellman and Ford's algorithm, a path that still
/// grows after a round for each node has such a cycle behind it.
fn cycle_longer_than(body: &Body, interval: u32) -> Option<Vec<LoopEdge>> {
    let count = body.insts.len();
    let (mut depths, mut causes, mut grown) = (vec![0; count], vec![None; count], None);
    for _ in 0..=count {
        grown = None;
        for &edge in &body.edges {
            if depths[edge.from] + edge.distance(interval) > depths[edge.to] {
                depths[edge.to] = depths[edge.from] + edge.distance(interval);
                (causes[edge.to], grown) = (Some(edge), Some(edge));
            }
        }
        grown?;
    }
    let mut backwards = std::iter::successors(grown, |edge| causes[edge.from]).skip(count + 1);
    let first = backwards.next()?;
    let mut cycle: Vec<_> =
        backwards.take_while(|edge| edge.to != first.to).chain([first]).collect();
    cycle.sort_by_key(|edge| edge.from);
    Some(cycle)
}
