//! Lower bounds on a block's words, from its critical path and from the resources that it needs.

use std::cmp::Reverse;

use cranelift_entity::EntityRef;
use view::schedule::{Bound, BoundKind};
use view::{Sort, counted};

use super::{OpId, Port, Problem, Timing, UnitClass};

/// Slots that are all needed after a block's first `before` words and before its last `after`.
#[derive(Clone, Copy)]
pub struct Demand {
    pub slots: u32,
    pub before: u32,
    pub after: u32,
}

impl Demand {
    const NONE: Demand = Demand { slots: 0, before: u32::MAX, after: u32::MAX };

    fn join(self, other: Demand) -> Demand {
        let (before, after) = (self.before.min(other.before), self.after.min(other.after));
        Demand { slots: self.slots + other.slots, before, after }
    }
}

/// Something of which each word has a fixed number, and all that a block asks of it.
pub struct Resource {
    pub per_word: u32,
    pub demands: Vec<Demand>,
}

impl Resource {
    /// A resource whose slots may be given in any word.
    pub fn anywhere(per_word: u32, slots: u32) -> Self {
        Self { per_word, demands: vec![Demand { slots, before: 0, after: 0 }] }
    }

    fn words(&self, demand: Demand) -> u32 {
        demand.before + demand.slots.div_ceil(self.per_word) + demand.after
    }

    /// Joins the demands that together need most words. It tries all of them, every number of those
    /// that start latest, and every number of those that must end soonest.
    fn worst_demand(&self, critical_path: u32) -> Option<Demand> {
        let total = self.demands.iter().copied().reduce(Demand::join)?;
        let mut worst = Demand { before: 0, after: 0, ..total };
        for margin in [|it: &Demand| it.before, |it: &Demand| it.after] {
            let mut by_margin =
                vec![Demand::NONE; self.demands.iter().map(margin).max()? as usize + 1];
            for demand in &self.demands {
                by_margin[margin(demand) as usize] =
                    by_margin[margin(demand) as usize].join(*demand);
            }
            let mut joined = Demand::NONE;
            for alike in by_margin.into_iter().rev().filter(|it| it.slots > 0) {
                joined = joined.join(alike);
                // Margins that do not beat the critical path would only repeat that bound.
                if self.words(joined) > self.words(worst).max(critical_path) {
                    worst = joined;
                }
            }
        }
        Some(worst)
    }
}

/// No schedule of a block with this timing and these resources has fewer words.
pub fn lower_bound<N: EntityRef + Ord>(
    timing: &Timing<N>,
    resources: impl IntoIterator<Item = Resource>,
) -> u32 {
    let critical_path = timing.length();
    let words = |it: Resource| it.worst_demand(critical_path).map(|worst| it.words(worst));
    resources.into_iter().filter_map(words).fold(critical_path, u32::max)
}

impl Problem {
    /// The highest of the bounds that are quick to work out.
    pub fn simple_bound(&self) -> u32 {
        let timing = self.timing();
        let units = self.units.iter().map(|unit| Resource {
            per_word: unit.per_word,
            demands: demands(self, &timing, unit).map(|(_, demand)| demand).collect(),
        });
        let ports = self.ports.iter().map(|it| Resource::anywhere(it.per_word, distinct_items(it)));
        lower_bound(&timing, units.chain(ports))
    }

    /// Each bound with its explanation, highest first. Among equals the critical path comes first,
    /// and then the units.
    pub(super) fn bounds(&self, timing: &Timing) -> Vec<Bound> {
        let units = self.units.iter().filter_map(|unit| unit_bound(self, timing, unit));
        let ports = self.ports.iter().filter_map(port_bound);
        let mut bounds: Vec<_> =
            [path_bound(timing)].into_iter().chain(units).chain(ports).collect();
        bounds.order_by_key(|bound| Reverse(bound.words));
        // A unit may be a port too, and a wider set of units may hold only the same operations.
        let mut distinct: Vec<Bound> = Vec::new();
        for bound in bounds {
            let repeats = |it: &Bound| {
                it.name == bound.name
                    || (it.kind, &it.operations) == (bound.kind, &bound.operations)
            };
            if !distinct.iter().any(repeats) {
                distinct.push(bound);
            }
        }
        distinct
    }
}

fn path_bound(timing: &Timing) -> Bound {
    let operations: Vec<u32> = timing.critical_path().into_iter().map(OpId::as_u32).collect();
    let text = format!(
        "The longest chain of dependences has {}, and takes {} however many units there are.",
        counted(operations.len() as u32, "operation"),
        counted(timing.length(), "word"),
    );
    let name = "critical path".to_owned();
    Bound { kind: BoundKind::CriticalPath, name, words: timing.length(), text, operations }
}

/// The operations that need the unit, each with what it asks of it.
fn demands(
    problem: &Problem,
    timing: &Timing,
    unit: &UnitClass,
) -> impl Iterator<Item = (OpId, Demand)> {
    problem.operations.iter().filter_map(|(op, operation)| {
        let slots = Some(unit.total_slots(op)).filter(|&slots| slots > 0)?;
        let after = timing.height(op) - operation.occupancy.span;
        Some((op, Demand { slots, before: timing.depth(op), after }))
    })
}

fn unit_bound(problem: &Problem, timing: &Timing, unit: &UnitClass) -> Option<Bound> {
    let (users, demands): (Vec<OpId>, _) = demands(problem, timing, unit).unzip();
    let resource = Resource { per_word: unit.per_word, demands };
    let worst = resource.worst_demand(timing.length())?;
    let counted = std::iter::zip(users, &resource.demands)
        .filter(|(_, it)| it.before >= worst.before && it.after >= worst.after);
    let operations: Vec<u32> = counted.map(|(op, _)| op.as_u32()).collect();
    Some(Bound {
        kind: BoundKind::Unit,
        name: unit.name.clone(),
        words: resource.words(worst),
        text: describe_unit(unit, operations.len() as u32, worst),
        operations,
    })
}

fn describe_unit(unit: &UnitClass, operations: u32, demand: Demand) -> String {
    let Demand { slots, before, after } = demand;
    let demand = format!(
        "For {}, {} must give {}: at {} a word, that is {}.",
        counted(operations, "operation"),
        unit.name,
        counted(slots, "slot"),
        unit.per_word,
        counted(slots.div_ceil(unit.per_word), "word"),
    );
    let margins = [(before, "before"), (after, "after")].into_iter().filter(|it| it.0 > 0);
    let margins: Vec<_> =
        margins.map(|(words, side)| format!("{} {side}", counted(words, "word"))).collect();
    if margins.is_empty() {
        demand
    } else {
        format!("{demand} Dependences add {} them.", margins.join(" and "))
    }
}

fn distinct_items(port: &Port) -> u32 {
    let mut items: Vec<u64> = port.needs.iter().map(|&(_, item)| item).collect();
    items.order();
    items.dedup();
    items.len() as u32
}

fn port_bound(port: &Port) -> Option<Bound> {
    let items = distinct_items(port);
    let mut operations: Vec<u32> = port.needs.iter().map(|&(op, _)| op.as_u32()).collect();
    operations.dedup();
    let words = items.div_ceil(port.per_word);
    let text = format!(
        "The block needs {items} different {} through {}: at {} a word, that is {}.",
        port.items,
        port.name,
        port.per_word,
        counted(words, "word"),
    );
    let name = port.name.to_owned();
    (items > 1).then_some(Bound { kind: BoundKind::Port, name, words, text, operations })
}

#[cfg(test)]
mod tests {
    use super::super::{DependenceGraph, Occupancy};
    use super::*;

    #[test]
    fn slots_that_cannot_start_early_add_their_margin() {
        let timing = Timing::new(&DependenceGraph::<OpId>::new(1, &[]), |_| Occupancy::words(1));
        assert_eq!(lower_bound(&timing, []), 1);
        assert_eq!(lower_bound(&timing, [Resource::anywhere(2, 5)]), 3);
        let demands = [(1, 0), (4, 3)].map(|(slots, before)| Demand { slots, before, after: 1 });
        assert_eq!(lower_bound(&timing, [Resource { per_word: 2, demands: demands.into() }]), 6);
    }
}
