//! The steps of a modulo scheduler: each interval that it tried, and each move in it.

use backend::schedule::modulo::{Attempt, Kernel, Move};
use protocol::learn::{Step, TableChange};
use view::{Column, counted};

use super::ScheduledLoop;
use crate::learn::prose::agreeing;

impl ScheduledLoop<'_> {
    pub(super) fn steps(&self, columns: &[Column]) -> (Vec<Step>, Vec<TableChange>) {
        let (problem, mut steps) = (self.problem, Vec::new());
        let remark = |interval, text| {
            (
                Step { word: 0, choice: None, ready: Vec::new(), text },
                TableChange { interval, places: Vec::new() },
            )
        };
        let (plain, [highest, _]) = (counted(problem.plain_words, "word"), self.bounds());
        let text = format!(
            "Without overlap, an iteration takes {plain}. No interval can be below {}. {}",
            highest.words, highest.text
        );
        steps.push(remark(problem.bound(), text));
        for attempt @ Attempt { interval, moves, .. } in &problem.attempts {
            let text = format!(
                "The scheduler tries an interval of {interval}, so the table has {}. The branch will need row {}.",
                counted(*interval, "row"),
                problem.branch_row(*interval),
            );
            steps.push(remark(*interval, text));
            steps.extend(moves.iter().map(|it| self.step(*interval, it, columns)));
            // Stages that stayed empty at the start are dropped, which changes every time.
            let places = attempt
                .outcome
                .iter()
                .flat_map(|it| &it.places)
                .map(|(op, &it)| (op.as_u32(), Some(it)));
            let (step, change) = remark(*interval, self.outcome(attempt));
            steps.push((step, TableChange { places: places.collect(), ..change }));
        }
        let last = problem.attempts.last().map_or(problem.bound(), |it| it.interval);
        steps.extend(self.why_not_pipelined().map(|text| remark(last, text)));
        steps.into_iter().unzip()
    }

    fn step(&self, interval: u32, it: &Move, columns: &[Column]) -> (Step, TableChange) {
        let Move { op, earliest, displaced, overtaken, row } = it;
        let place = row.iter().find(|it| it.0 == *op).expect("it is in its row").1;
        let (time, slot) =
            (place.word, &columns[place.column.expect("it has a slot") as usize].name);
        let cause = match displaced {
            Some(other) => {
                format!("No row has a slot free for it, so it displaces {}.", self.names.of(*other))
            }
            None if time == *earliest => {
                "The operations in the table allow it no sooner.".to_owned()
            }
            None if *op == self.problem.branch() => format!(
                "It is ready at time {earliest}, and waits for the row that closes the kernel."
            ),
            None => format!(
                "It is ready at time {earliest}, but the rows until this one have no slot free for it."
            ),
        };
        let mut text = format!(
            "{} goes at time {time}, which is row {}, in slot {slot}. {cause}",
            self.names.of(*op),
            time % interval
        );
        if !overtaken.is_empty() {
            let (names, verb) =
                (self.names.list(overtaken), agreeing(overtaken.len(), "is", "are"));
            text += &format!(" {names} {verb} now too early, and must be placed again.");
        }
        let removed = displaced.iter().chain(overtaken).map(|op| (op.as_u32(), None));
        let places =
            removed.chain(row.iter().map(|&(op, place)| (op.as_u32(), Some(place)))).collect();
        (
            Step { word: time, choice: Some(op.as_u32()), ready: Vec::new(), text },
            TableChange { interval, places },
        )
    }

    /// What came of each interval.
    pub fn outcomes(&self) -> Vec<String> {
        self.problem
            .attempts
            .iter()
            .map(|it| self.outcome(it))
            .chain(self.why_not_pipelined())
            .collect()
    }

    fn outcome(&self, Attempt { interval, move_count, outcome, .. }: &Attempt) -> String {
        match outcome {
            Ok(kernel) => {
                format!("Interval {interval} works. {}", self.describe_kernel(*interval, kernel))
            }
            Err(why) => {
                format!("Interval {interval} fails after {}: {why}.", counted(*move_count, "move"))
            }
        }
    }

    pub(super) fn describe_kernel(
        &self,
        interval: u32,
        Kernel { stages, copies, pressure, .. }: &Kernel,
    ) -> String {
        let shape = match stages - 1 {
            0 => "An iteration has 1 stage, so there is no prologue.".to_owned(),
            early => format!(
                "An iteration has {stages} stages. A prologue of {} starts {}, the kernel runs all stages at once, and an epilogue finishes as many.",
                counted(early * interval, "word"),
                counted(early, "iteration"),
            ),
        };
        let copies = match copies {
            1 => String::new(),
            _ => format!(
                " The kernel is written out {copies} times, so that iterations can take turns at their registers."
            ),
        };
        format!(
            "{shape}{copies} It keeps {} live, against {} without overlap.",
            counted(*pressure, "value"),
            self.problem.plain_pressure
        )
    }

    /// There is no reason if the loop was pipelined.
    fn why_not_pipelined(&self) -> Option<String> {
        let (problem, plain) = (self.problem, counted(self.problem.plain_words, "word"));
        match (problem.kernel(), problem.attempts.last()) {
            (Some(_), _) => None,
            (None, Some(last)) if last.interval + 1 < problem.plain_words => {
                Some(format!("The scheduler gives up, and an iteration keeps its {plain}."))
            }
            _ => Some(format!(
                "The loop is not pipelined, as no interval beats its {plain} without overlap."
            )),
        }
    }
}
