//! Lower bounds on a block's words: from its critical path, from each unit and from each port.

use std::cmp::Reverse;

use base::trace::study::{Port, Problem, Unit};
use view::counted;
use view::schedule::{Bound, BoundKind};

use super::Timing;

/// Highest first. Of equals the critical path is first, then the units.
pub fn bounds(problem: &Problem, timing: &Timing) -> Vec<Bound> {
    let units = problem.units.iter().filter_map(|unit| unit_bound(problem, timing, unit));
    let ports = problem.ports.iter().filter_map(port_bound);
    let mut bounds: Vec<_> = [path_bound(timing)].into_iter().chain(units).chain(ports).collect();
    bounds.sort_by_key(|bound| Reverse(bound.words));
    bounds
}

fn path_bound(timing: &Timing) -> Bound {
    let text = format!(
        "The longest chain of dependences has {}, and takes {} however many units there are.",
        counted(timing.path.len() as u32, "operation"),
        counted(timing.length, "word"),
    );
    let (name, operations) = ("critical path".to_owned(), timing.path.clone());
    Bound { kind: BoundKind::CriticalPath, name, words: timing.length, text, operations }
}

/// Slots that are all needed after the first `before` words and before the last `after`.
#[derive(Clone, Copy)]
struct Window {
    slots: u32,
    before: u32,
    after: u32,
}

impl Window {
    fn join(self, other: Window) -> Window {
        let (before, after) = (self.before.min(other.before), self.after.min(other.after));
        Window { slots: self.slots + other.slots, before, after }
    }
}

/// Tries the operations that start latest, and those that must end soonest, in every number.
fn unit_bound(problem: &Problem, timing: &Timing, unit: &Unit) -> Option<Bound> {
    let window = |(node, demand): (u32, &&[u8])| {
        let slots = demand.iter().copied().map(u32::from).sum();
        let after = timing.tail(node) - problem.node(node).span;
        (slots > 0).then(|| (node, Window { slots, before: timing.head(node), after }))
    };
    let mut users: Vec<_> = (0..).zip(&unit.demands).filter_map(window).collect();
    let words = |it: Window| it.before + it.slots.div_ceil(unit.per_word) + it.after;
    let mut best =
        Window { before: 0, after: 0, ..users.iter().map(|it| it.1).reduce(Window::join)? };
    for margin in [|it: Window| it.before, |it: Window| it.after] {
        users.sort_by_key(|&(_, window)| Reverse(margin(window)));
        let mut joined = Window { slots: 0, before: u32::MAX, after: u32::MAX };
        for alike in users.chunk_by(|a, b| margin(a.1) == margin(b.1)) {
            joined = alike.iter().fold(joined, |joined, &(_, window)| joined.join(window));
            // Margins that do not beat the critical path would only repeat it.
            best = if words(joined) > words(best).max(timing.length) { joined } else { best };
        }
    }
    users.retain(|(_, window)| window.before >= best.before && window.after >= best.after);
    let mut operations: Vec<u32> = users.iter().map(|&(node, _)| node).collect();
    operations.sort_unstable();
    let text = describe_unit(unit, operations.len() as u32, best);
    Some(Bound {
        kind: BoundKind::Unit,
        name: unit.name.clone(),
        words: words(best),
        text,
        operations,
    })
}

fn describe_unit(unit: &Unit, operations: u32, Window { slots, before, after }: Window) -> String {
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

fn port_bound(port: &Port) -> Option<Bound> {
    let mut items: Vec<u64> = port.needs.iter().map(|&(_, item)| item).collect();
    items.sort_unstable();
    items.dedup();
    let mut operations: Vec<u32> = port.needs.iter().map(|&(node, _)| node).collect();
    operations.dedup();
    let words = (items.len() as u32).div_ceil(port.per_word);
    let text = format!(
        "The block needs {} different {} through {}: at {} a word, that is {}.",
        items.len(),
        port.items,
        port.name,
        port.per_word,
        counted(words, "word"),
    );
    let name = port.name.to_owned();
    (items.len() > 1).then_some(Bound { kind: BoundKind::Port, name, words, text, operations })
}
