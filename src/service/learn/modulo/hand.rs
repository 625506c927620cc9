//! Judges a reservation table that was filled by hand.

use backend::schedule::OpId;
use backend::schedule::modulo::TableRejection;
use cranelift_entity::EntityRef;
use protocol::Program;
use protocol::learn::{Hand, Judgement, Place, Reason, Score};
use view::schedule::MAX_INTERVAL;

use super::ScheduledLoop;
use crate::learn::hand::{explain_missing_code, score, with_rescheduled};
use crate::learn::rules::{REGISTER_LIMIT, reason};
use crate::learn::scheduled::ScheduledStage;

impl ScheduledLoop<'_> {
    fn fits(&self, hand: &Hand) -> bool {
        hand.digest == self.problem.digest() && (1..=MAX_INTERVAL).contains(&hand.interval)
    }

    /// `compiled` is the stage as the compiler schedules it.
    pub fn judge(&self, program: &Program, compiled: &ScheduledStage, hand: &Hand) -> Judgement {
        if !self.fits(hand) {
            return Judgement::Outdated;
        }
        let places = match self.problem.check(hand.interval, &hand.places) {
            Ok(places) => places,
            Err(rejection) => {
                return Judgement::Refused(self.explain(hand.interval, &hand.places, &rejection));
            }
        };
        let Some(whole) = places.iter().copied().collect() else {
            return Judgement::Unfinished { places, words: Vec::new() };
        };
        let made = with_rescheduled(compiled, self.scheduler.compile_with(hand.interval, whole));
        let mut schedulers = made.code().into_iter().flat_map(|it| it.loop_schedulers());
        let attempt = schedulers
            .find(|it| it.problem.number == hand.block)
            .and_then(|it| it.problem.attempts.last());
        match attempt.map(|it| &it.outcome) {
            Some(Ok(kernel)) => {
                let score = score(program, [compiled, &made], &self.summary(), hand.interval)
                    .expect("both have code");
                let text = format!(
                    "An iteration starts every {} {}",
                    score.text,
                    self.describe_kernel(hand.interval, kernel)
                );
                Judgement::Scored(Box::new(Score { places, text, ..score }))
            }
            Some(Err(why)) => {
                let text = format!("The table breaks no rule, but it cannot become code: {why}.");
                Judgement::Refused(reason(text, Some(&REGISTER_LIMIT), [], []))
            }
            None => Judgement::Refused(explain_missing_code(&made)),
        }
    }

    /// The places that an operation could take, up to two stages past the last that is used.
    pub fn legal_places(&self, hand: &Hand, op: OpId) -> Option<Vec<Place>> {
        let operation = self.problem.operations.get(op).filter(|_| self.fits(hand))?;
        let mut places = self.problem.check(hand.interval, &hand.places).ok()?;
        let longest = self.problem.edges.iter().map(|edge| edge.latency).max().unwrap_or(0);
        let end = places.iter().flatten().map(|it| it.word).max().unwrap_or(0)
            + longest
            + 2 * hand.interval;
        let all = (0..end).flat_map(|word| {
            operation.possible_columns().map(move |it| Place { word, column: Some(it) })
        });
        let is_legal = |place: &Place| {
            places[op.index()] = Some(*place);
            self.problem.check(hand.interval, &places).is_ok()
        };
        Some(all.filter(is_legal).collect())
    }

    pub(super) fn explain(
        &self,
        interval: u32,
        places: &[Option<Place>],
        rejection: &TableRejection,
    ) -> Reason {
        let &TableRejection { op, rule, holder, edge } = rejection;
        let time = |op: OpId| places[op.index()].expect("a rule is broken by what is placed").word;
        let text = match (edge, holder) {
            (Some(edge), _) => {
                let (from, to) = (self.names.of(edge.from), self.names.of(edge.to));
                let first = i64::from(time(edge.from)) + edge.distance(interval);
                let consequence = match edge.from == edge.to {
                    true => format!("No place allows that at an interval of {interval}."),
                    false => format!(
                        "With {from} at time {}, the first time for {to} is {first}.",
                        time(edge.from)
                    ),
                };
                format!("{} {consequence}", self.dependence_text(&edge))
            }
            (_, Some(holder)) => format!(
                "{} at time {} and {} at time {} need the same slot of row {}. {}",
                self.names.of(op),
                time(op),
                self.names.of(holder),
                time(holder),
                time(op) % interval,
                rule.explanation
            ),
            _ => format!("{} cannot stand there. {}", self.names.of(op), rule.explanation),
        };
        reason(text, Some(rule), [op], holder.or(edge.map(|it| it.from)))
    }
}
