//! Lays out a plan that names each task's word, under the list scheduler's own rules.
//!
//! It adds what a plan does not hold: lanes, spills, and loads. When a task cannot get an operand in
//! its own word, the plan starts again with an errand that fetches the operand earlier.

use backend::study::{Followed, Move, Plan};
use base::trace::Observer;
use base::trace::study::Breach;
use cranelift_entity::EntityRef;

use super::fit::Goal;
use super::graph::{Graph, TaskId, Use};
use super::list::{Schedule, Scheduler, Strategy};
use super::pressure::Remaining;
use super::word::{Refusal, Word, Work};
use crate::ir::{Op, Program};
use crate::isa::{Unit, UnitSet, rules};

/// How many words ahead of its reader an operand may be fetched.
const REACH: u32 = 8;

/// What every plan for one block starts from.
pub struct Desk<'a> {
    pub program: &'a Program,
    pub graph: &'a Graph,
    pub remaining: &'a Remaining,
    pub strategy: Strategy<'a>,
    pub compiled: &'a Schedule,
}

/// Fetches `used` at the end of `word`, for a task in word `due`.
#[derive(Clone, Copy)]
struct Errand {
    word: u32,
    used: Use,
    due: u32,
}

/// A refusal, and the operands whose absence may have caused it.
struct Stuck {
    breach: Breach,
    reader: Move,
    missing: Vec<Use>,
}

impl From<(Move, Breach)> for Stuck {
    fn from((reader, breach): (Move, Breach)) -> Self {
        Self { breach, reader, missing: Vec::new() }
    }
}

impl Desk<'_> {
    /// There is a schedule only for a whole plan.
    pub fn follow(&self, plan: Plan) -> Result<(Option<Schedule>, Followed), Breach> {
        self.follow_from(plan, Vec::new()).or_else(|stuck| match stuck.missing.is_empty() {
            true => Err(stuck.breach),
            false => self.follow_from(plan, self.compilers_errands()).or(Err(stuck.breach)),
        })
    }

    /// The compiler's own loads, which suit a plan that is close to its schedule.
    fn compilers_errands(&self) -> Vec<Errand> {
        let of_word = |(word, contents): (u32, &Word)| {
            let loads = contents
                .entries
                .iter()
                .filter(|it| matches!(it.work, Work::Reload(_) | Work::Fill(..)));
            loads
                .filter_map(|it| Some(Errand { word, used: it.write?, due: word }))
                .collect::<Vec<_>>()
        };
        (0..).zip(&self.compiled.words).flat_map(of_word).collect()
    }

    /// Adds errands until the plan fits. If it never does, gives the furthest that it got.
    fn follow_from(
        &self,
        plan: Plan,
        mut errands: Vec<Errand>,
    ) -> Result<(Option<Schedule>, Followed), Stuck> {
        let mut furthest: Option<Stuck> = None;
        loop {
            let stuck = match self.try_with(plan, &errands) {
                Ok(laid_out) => return Ok(laid_out),
                Err(stuck) => stuck,
            };
            let is_hopeful =
                stuck.missing.iter().any(|&it| send(&mut errands, it, stuck.reader.word));
            let position = |it: &Stuck| plan.moves.iter().position(|&other| other == it.reader);
            let kept = furthest.filter(|it| position(it) >= position(&stuck)).unwrap_or(stuck);
            if !is_hopeful {
                return Err(kept);
            }
            furthest = Some(kept);
        }
    }

    /// With the word that must follow a branch in order to stop.
    pub fn length(&self, schedule: &Schedule) -> u32 {
        let branches = |word: &Word| {
            let work = word.in_unit(Unit::Branch).map(|index| word.entries[index].work);
            matches!(work, Some(Work::Step(step))
                if self.program.nodes[self.graph.steps[step].node].op != Op::Discard)
        };
        let needs_stop = self.graph.stops && schedule.words.last().is_none_or(branches);
        schedule.words.len() as u32 + u32::from(needs_stop)
    }

    fn try_with(
        &self,
        plan: Plan,
        errands: &[Errand],
    ) -> Result<(Option<Schedule>, Followed), Stuck> {
        let (block, observer) = ((self.graph, self.remaining), &mut Observer::default());
        let mut scheduler = Scheduler::new(self.program, block, self.strategy, observer);
        for (word, moves) in plan.words() {
            if scheduler.word_number() < word {
                scheduler.close_word();
            }
            moves.iter().try_for_each(|&it| self.place(&mut scheduler, it))?;
            self.hold_to_units(&mut scheduler, moves)?;
            for errand in errands.iter().filter(|errand| errand.word == word) {
                _ = reach(&mut scheduler, Goal::Fetch(errand.used));
            }
        }
        let Some(&last) = plan.moves.last().filter(|_| plan.is_whole) else {
            let words = scheduler.state.words.iter().chain([&scheduler.word]);
            return Ok((None, self.followed(plan, &words.collect::<Vec<_>>(), 0)));
        };
        let schedule = scheduler.finish().ok_or((last, last.breach(&rules::REGISTERS_FULL)))?;
        let words: Vec<_> = schedule.words.iter().collect();
        let followed = self.followed(plan, &words, self.length(&schedule));
        Ok((Some(schedule), followed))
    }

    fn followed(&self, plan: Plan, words: &[&Word], length: u32) -> Followed {
        let column = |it: &Move| {
            let word = words[it.word as usize];
            let unit = self.entry(word, *it).and_then(|index| word.entries[index].unit);
            unit.map_or(0, |unit| unit as u32)
        };
        Followed { words: length, columns: plan.moves.iter().map(column).collect() }
    }

    /// The entry of the task's last step.
    fn entry(&self, word: &Word, it: Move) -> Option<usize> {
        word.find(Work::Step(self.graph.tasks[task(it)].steps().next_back()?))
    }

    fn place(&self, scheduler: &mut Scheduler, it: Move) -> Result<(), Stuck> {
        let is_last = self.graph.terminator == Some(task(it));
        let away = |scheduler: &Scheduler| match scheduler.next_goal() {
            Some(Goal::Fetch(used)) if is_last => Some(used),
            _ => None,
        };
        let mut outcome = Ok(());
        for _ in 0..self.graph.values.len() {
            let Some(used) = away(scheduler).filter(|_| outcome.is_ok()) else { break };
            outcome = reach(scheduler, Goal::Fetch(used)).or(Err(Refusal::Absent(used)));
        }
        outcome = outcome.and_then(|()| reach(scheduler, Goal::Task(task(it))));
        outcome = outcome.and(away(scheduler).map_or(Ok(()), |used| Err(Refusal::Absent(used))));
        match outcome {
            // A spill found no earlier word to ride in, and took one of its own.
            Ok(()) if scheduler.word_number() != it.word => {
                Err((it, it.breach(&rules::REGISTERS_FULL)).into())
            }
            Ok(()) => Ok(()),
            Err(refusal) => {
                let missing = self.missing(scheduler, it, refusal);
                Err(Stuck { breach: it.breach(&refusal.rule()), reader: it, missing })
            }
        }
    }

    /// What the task, or another in its word, loads through the port that refused it.
    fn missing(&self, scheduler: &Scheduler, it: Move, refusal: Refusal) -> Vec<Use> {
        let (state, word) = (&scheduler.state, &scheduler.word);
        let wants_varying = match refusal {
            Refusal::Absent(used) => return vec![used],
            Refusal::VaryingPort => true,
            Refusal::LoadPort => false,
            _ => return Vec::new(),
        };
        let placed = word.entries.iter().filter_map(|entry| match entry.work {
            Work::Step(step) => Some(step),
            _ => None,
        });
        let steps = self.graph.tasks[task(it)].steps().chain(placed);
        let reads = steps.flat_map(|step| self.graph.steps[step].values_read());
        let is_loaded = |used: &Use| match wants_varying {
            true => state.is_varying(used.value),
            false => state.values[used.value].stacked.is_some(),
        };
        reads.filter(|used| is_loaded(used) && !state.is_at_hand(word, *used)).collect()
    }

    /// Moves each task of the open word to the unit that the plan names.
    fn hold_to_units(&self, scheduler: &mut Scheduler, moves: &[Move]) -> Result<(), Stuck> {
        let (mut word, mut last) = (scheduler.word.clone(), None);
        for &it in moves {
            let Some((column, index)) = it.column.zip(self.entry(&word, it)) else { continue };
            let unit = Unit::ALL[column as usize];
            let outcome = match (word.entries[index].units.contains(unit), unit) {
                (true, _) => {
                    word.entries[index].units = UnitSet::of(unit);
                    word.assign_units(0).map_err(Refusal::rule)
                }
                (false, Unit::Combine) => Err(rules::CONSTANT_LANES),
                (false, _) => Err(rules::PIPELINE_REGISTER),
            };
            outcome.map_err(|rule| (it, it.breach(&rule)))?;
            last = Some(it);
        }
        if let Some(it) = last {
            let settled = scheduler.state.settle(word, 0);
            scheduler.word = settled.map_err(|refusal| (it, it.breach(&refusal.rule())))?;
        }
        Ok(())
    }
}

fn task(it: Move) -> TaskId {
    TaskId::new(it.node as usize)
}

/// Puts the goal in the open word, evicting if need be.
fn reach(scheduler: &mut Scheduler, goal: Goal) -> Result<(), Refusal> {
    loop {
        match scheduler.attempt(goal) {
            Err(Refusal::NoRoom(request, busy)) if scheduler.make_room(request, busy) => {}
            outcome => return outcome,
        }
    }
}

/// Adds an errand for word `due`, or makes the one that failed a word earlier. False if it cannot.
fn send(errands: &mut Vec<Errand>, used: Use, due: u32) -> bool {
    let is_same = |it: &Errand| it.due == due && it.used.value == used.value;
    let index = errands.iter().position(is_same).unwrap_or_else(|| {
        errands.push(Errand { word: due, used, due });
        errands.len() - 1
    });
    let errand = &mut errands[index];
    errand.used.lanes |= used.lanes;
    let can_be_earlier = errand.word > due.saturating_sub(REACH);
    errand.word -= u32::from(can_be_earlier);
    can_be_earlier
}
