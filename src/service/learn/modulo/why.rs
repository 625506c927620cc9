//! Why a slot of a finished reservation table is empty, and why an operation is no earlier.

use backend::schedule::OpId;
use cranelift_entity::EntityRef;
use protocol::learn::{Place, Reason};

use super::ScheduledLoop;
use crate::learn::rules::reason;

/// The most earlier times that one answer explains.
const MAX_TIMES: usize = 4;

impl ScheduledLoop<'_> {
    /// The answer is the same for every empty slot.
    pub fn why_empty(&self) -> Option<Vec<Reason>> {
        let ((interval, _), [highest, _]) = (self.problem.kernel()?, self.bounds());
        let lead = "Each operation takes one slot of the table, and all have theirs. Only a shorter interval would leave fewer empty.";
        let mut reasons = vec![reason(lead.to_owned(), None, [], [])];
        if interval == highest.words {
            let text = format!("The interval is at its lower bound. {}", highest.text);
            reasons.push(reason(
                text,
                None,
                [],
                highest.operations.into_iter().map(OpId::from_u32),
            ));
        } else {
            let failures = self.outcomes().into_iter().rev().skip(1).take(MAX_TIMES);
            reasons.extend(failures.map(|text| reason(text, None, [], [])));
        }
        Some(reasons)
    }

    /// Tries the operation at each earlier time, until a dependence forbids it.
    pub fn why_no_earlier(&self, op: OpId) -> Option<Vec<Reason>> {
        let (interval, kernel) = self.problem.kernel()?;
        let (own, name) = (kernel.places.get(op)?.word, self.names.of(op));
        if own == 0 {
            return Some(vec![reason(
                format!("{name} is at the start of its iteration already."),
                None,
                [op],
                [],
            )]);
        }
        let (mut places, mut reasons): (Vec<_>, Vec<_>) =
            (kernel.places.values().copied().map(Some).collect(), Vec::new());
        let first = self.problem.edges.iter().filter(|it| it.to == op && it.from != op);
        let first =
            first.map(|it| (i64::from(kernel.places[it.from].word) + it.distance(interval), it));
        let binding = first.max_by_key(|it| it.0).filter(|it| it.0 > 0);
        for word in (binding.map_or(0, |it| it.0 as u32)..own).rev().take(MAX_TIMES) {
            places[op.index()] = Some(Place { word, column: None });
            reasons.push(match self.problem.check(interval, &places) {
                Ok(_) => {
                    let text = format!("{name} could stand at time {word}: By hand accepts it. The scheduler had placed it before the table took its final form.");
                    reason(text, None, [op], [])
                }
                Err(rejection) => {
                    let cause = self.explain(interval, &places, &rejection);
                    let others = if rejection.holder.is_some() { " No other slot of that row is free for it." } else { "" };
                    Reason { text: format!("Not at time {word}: {}{others}", cause.text), ..cause }
                }
            });
        }
        reasons.extend(binding.map(|(first, edge)| {
            let text =
                format!("{} So its first possible time is {first}.", self.dependence_text(edge));
            reason(text, Some(backend::schedule::DEPENDENCE), [op], [edge.from])
        }));
        Some(reasons)
    }
}
