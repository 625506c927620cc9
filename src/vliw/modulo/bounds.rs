//! The two lower bounds on the interval between iterations.

use backend::schedule::OpId;
use backend::schedule::modulo::{Recurrence, ResourceBound};
use cranelift_entity::EntityRef;
use view::Sort;

use super::body::Body;
use crate::schedule::slot_groups;

pub fn resources(body: &Body) -> ResourceBound {
    let choices = body.choices();
    let bound = |(group, slots): (u16, String)| {
        let confined = (0..choices.len()).filter(|&op| choices[op] & !group == 0);
        let operations = confined.map(OpId::new).collect();
        ResourceBound { slots, per_word: group.count_ones(), operations }
    };
    let bounds = slot_groups(&body.machine).into_iter().rev().map(bound);
    bounds.max_by_key(ResourceBound::words).expect("a machine has slots")
}

pub fn recurrence(body: &Body) -> Recurrence {
    // No interval is as short as 0, so that finds any cycle that takes time.
    let (mut tightest, mut interval) = (Recurrence::default(), 0);
    while let Some(cycle) = cycle_longer_than(body, interval) {
        (interval, tightest) = (cycle.words(), cycle);
    }
    tightest
}

/// Finds a cycle that does not fit the interval. In Bellman and Ford's algorithm, a path that still
/// grows after a round for each node has such a cycle behind it.
fn cycle_longer_than(body: &Body, interval: u32) -> Option<Recurrence> {
    let count = body.insts.len();
    let (mut depths, mut causes, mut grown) = (vec![0; count], vec![None; count], None);
    for _ in 0..=count {
        grown = None;
        for &edge in &body.edges {
            let depth = depths[edge.from.index()] + edge.distance(interval);
            if depth > depths[edge.to.index()] {
                depths[edge.to.index()] = depth;
                (causes[edge.to.index()], grown) = (Some(edge), Some(edge));
            }
        }
        grown?;
    }
    let mut backwards =
        std::iter::successors(grown, |edge| causes[edge.from.index()]).skip(count + 1);
    let first = backwards.next()?;
    let mut cycle: Vec<_> =
        backwards.take_while(|edge| edge.to != first.to).chain([first]).collect();
    cycle.order_by_key(|edge| edge.from);
    Some(Recurrence(cycle))
}
