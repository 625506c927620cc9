//! Lays out a plan that names each operation's word, under the list scheduler's own rules.
//!
//! A plan says nothing of lanes, spills or loads, so the placer adds them. When an operation cannot
//! load an operand in its own word, the placer starts again with a prefetch of that operand.

use backend::schedule::{Assignment, Placed, Placer, Plan, Rejection};
use base::trace::Observer;

use super::fit::Goal;
use super::graph::{Graph, Use};
use super::list::{Schedule, Scheduler, Strategy};
use super::pressure::Remaining;
use super::word::{Refusal, Word, Work};
use crate::isa::{Unit, UnitSet, rules};

/// How many words ahead of its reader an operand may be fetched.
const MAX_PREFETCH_DISTANCE: u32 = 8;

/// Lays out plans for one block.
pub struct WordPlacer<'a> {
    pub graph: &'a Graph,
    pub remaining: Remaining,
    pub strategy: Strategy<'a>,
    /// The compiler's own schedule. Its loads suit a plan that is close to it, and it is itself a
    /// layout of any plan that is a part of it.
    pub compilers: &'a Schedule,
}

/// A load of `used` at the end of `word`, for an operation in word `due`.
#[derive(Clone, Copy)]
struct Prefetch {
    word: u32,
    used: Use,
    due: u32,
}

impl Prefetch {
    /// Every load of a varying or of a spilled value in the schedule.
    fn loads_of(schedule: &Schedule) -> Vec<Prefetch> {
        let mut loads = Vec::new();
        for (word, contents) in (0..).zip(&schedule.words) {
            for entry in &contents.entries {
                if let (Work::Reload(_) | Work::Fill(..), Some(used)) = (entry.work, entry.write) {
                    loads.push(Prefetch { word, used, due: word });
                }
            }
        }
        loads
    }
}

/// The assignment at which laying out a plan stopped.
struct Blocked {
    assignment: Assignment,
    rejection: Rejection,
    /// The operands that might let it go on if they were fetched earlier.
    missing: Vec<Use>,
}

impl Blocked {
    fn by(rule: &view::Rule, assignment: Assignment) -> Self {
        Self { assignment, rejection: assignment.rejected_by(rule), missing: Vec::new() }
    }
}

impl Placer for WordPlacer<'_> {
    fn place(&mut self, plan: Plan) -> Result<Placed, Rejection> {
        let schedule = self.lay_out(plan)?;
        let column =
            |&it: &Assignment| self.column(&schedule, it).expect("a placed operation has a unit");
        let columns = plan.assignments.iter().map(column).collect();
        Ok(Placed { words: schedule.length(self.graph), columns })
    }
}

impl WordPlacer<'_> {
    /// Only the schedule of a whole plan can be emitted.
    pub fn lay_out(&self, plan: Plan) -> Result<Schedule, Rejection> {
        let rejection = match self.lay_out_adding_prefetches(plan, Vec::new()) {
            Ok(schedule) => return Ok(schedule),
            Err(blocked) if blocked.missing.is_empty() => blocked.rejection,
            Err(blocked) => {
                match self.lay_out_adding_prefetches(plan, Prefetch::loads_of(self.compilers)) {
                    Ok(schedule) => return Ok(schedule),
                    Err(_) => blocked.rejection,
                }
            }
        };
        // Lanes and evictions are chosen greedily, so the compiler may have found room that these
        // tries did not.
        let is_compilers = |&it: &Assignment| {
            self.column(self.compilers, it)
                .is_some_and(|column| it.column.is_none_or(|it| it == column))
        };
        if plan.assignments.iter().all(is_compilers) {
            Ok(self.compilers.clone())
        } else {
            Err(rejection)
        }
    }

    /// The unit that an operation has in a schedule, if it is in the assignment's word.
    fn column(&self, schedule: &Schedule, it: Assignment) -> Option<u32> {
        let word = schedule.words.get(it.word as usize)?;
        Some(word.entries[self.entry(word, it)?].unit? as u32)
    }

    /// Adds prefetches until the plan fits. If it never does, tells of the try that got furthest.
    fn lay_out_adding_prefetches(
        &self,
        plan: Plan,
        mut prefetches: Vec<Prefetch>,
    ) -> Result<Schedule, Blocked> {
        let position = |it: &Blocked| plan.assignments.iter().position(|&a| a == it.assignment);
        let mut furthest: Option<Blocked> = None;
        loop {
            let blocked = match self.lay_out_with(plan, &prefetches) {
                Ok(schedule) => return Ok(schedule),
                Err(blocked) => blocked,
            };
            let due = blocked.assignment.word;
            let is_changed = fetch_one_earlier(&mut prefetches, &blocked.missing, due);
            let kept = furthest.filter(|it| position(it) >= position(&blocked)).unwrap_or(blocked);
            if !is_changed {
                return Err(kept);
            }
            furthest = Some(kept);
        }
    }

    fn lay_out_with(&self, plan: Plan, prefetches: &[Prefetch]) -> Result<Schedule, Blocked> {
        let observer = &mut Observer::default();
        let mut scheduler = Scheduler::new(self.graph, &self.remaining, self.strategy, observer);
        for (word, assignments) in plan.words() {
            if scheduler.word_number() < word {
                scheduler.close_word();
            }
            assignments.iter().try_for_each(|&it| self.place_one(&mut scheduler, it))?;
            self.move_to_named_units(&mut scheduler, assignments)?;
            for prefetch in prefetches.iter().filter(|prefetch| prefetch.word == word) {
                // What the compiler filled here may not have been spilled under this plan.
                let (state, value) = (&scheduler.state, prefetch.used.value);
                if !state.is_varying(value) && state.values[value].stacked.is_none() {
                    continue;
                }
                // If it does not fit, its reader is refused and it is tried a word earlier.
                _ = attempt_evicting(&mut scheduler, Goal::Fetch(prefetch.used));
            }
        }
        match plan.assignments.last() {
            Some(&last) if plan.is_whole => {
                scheduler.finish().ok_or_else(|| Blocked::by(rules::REGISTERS_FULL, last))
            }
            _ => Ok(scheduler.unfinished()),
        }
    }

    /// The word's entry for the operation's last part.
    fn entry(&self, word: &Word, it: Assignment) -> Option<usize> {
        word.find(Work::Part(self.graph.operations[it.op].parts().next_back()?))
    }

    fn place_one(&self, scheduler: &mut Scheduler, it: Assignment) -> Result<(), Blocked> {
        match self.attempt(scheduler, it) {
            // A spill found no earlier word with a free store unit, and took a word of its own.
            Ok(()) if scheduler.word_number() != it.word => {
                Err(Blocked::by(rules::REGISTERS_FULL, it))
            }
            Ok(()) => Ok(()),
            Err(refusal) => {
                let missing = self.missing(scheduler, it, refusal);
                Err(Blocked { missing, ..Blocked::by(refusal.rule(), it) })
            }
        }
    }

    /// Puts the operation in the open word. By the end of the terminator's word, every value that
    /// later blocks need must be back in its register.
    fn attempt(&self, scheduler: &mut Scheduler, it: Assignment) -> Result<(), Refusal> {
        let is_terminator = self.graph.terminator == Some(it.op);
        let still_spilled = |scheduler: &Scheduler| match scheduler.next_goal() {
            Some(Goal::Fetch(used)) if is_terminator => Some(used),
            _ => None,
        };
        // One reload may evict another value, so their number is limited.
        for _ in 0..self.graph.values.len() {
            let Some(used) = still_spilled(scheduler) else { break };
            attempt_evicting(scheduler, Goal::Fetch(used)).or(Err(Refusal::Absent(used)))?;
        }
        attempt_evicting(scheduler, Goal::Operation(it.op))?;
        still_spilled(scheduler).map_or(Ok(()), |used| Err(Refusal::Absent(used)))
    }

    /// The values that the operation, or another in its word, loads through the port that refused
    /// it.
    fn missing(&self, scheduler: &Scheduler, it: Assignment, refusal: Refusal) -> Vec<Use> {
        let (state, word) = (&scheduler.state, &scheduler.word);
        let wants_varying = match refusal {
            Refusal::Absent(used) => return vec![used],
            Refusal::VaryingPort => true,
            Refusal::LoadPort => false,
            _ => return Vec::new(),
        };
        let placed = word.entries.iter().filter_map(|entry| match entry.work {
            Work::Part(part) => Some(part),
            _ => None,
        });
        let parts = self.graph.operations[it.op].parts().chain(placed);
        let reads = parts.flat_map(|part| self.graph.parts[part].values_read());
        let is_loaded = |used: &Use| match wants_varying {
            true => state.is_varying(used.value),
            false => state.values[used.value].stacked.is_some(),
        };
        reads.filter(|used| is_loaded(used) && !state.is_available(word, *used)).collect()
    }

    /// Moves each operation of the open word to the unit that the plan names for it.
    fn move_to_named_units(
        &self,
        scheduler: &mut Scheduler,
        assignments: &[Assignment],
    ) -> Result<(), Blocked> {
        let (mut word, mut last) = (scheduler.word.clone(), None);
        for &it in assignments {
            let Some((column, index)) = it.column.zip(self.entry(&word, it)) else { continue };
            let unit = Unit::ALL[column as usize];
            let outcome = match (word.entries[index].units.contains(unit), unit) {
                (true, _) => {
                    word.entries[index].units = UnitSet::of(unit);
                    word.assign_units(0).map_err(Refusal::rule)
                }
                (false, Unit::Combine) if self.graph.is_like_mesa => Err(rules::LIKE_MESA),
                // The combiner copies by multiplying by 1, and no lane was left for the 1.
                (false, Unit::Combine) => Err(rules::CONSTANT_LANES),
                (false, _) => Err(rules::PIPELINE_REGISTER),
            };
            outcome.map_err(|rule| Blocked::by(rule, it))?;
            last = Some(it);
        }
        if let Some(it) = last {
            let settled = scheduler.state.settle(&mut word, 0);
            settled.map_err(|refusal| Blocked::by(refusal.rule(), it))?;
            scheduler.word = word;
        }
        Ok(())
    }
}

/// Puts the goal in the open word, evicting values if it needs their lanes.
fn attempt_evicting(scheduler: &mut Scheduler, goal: Goal) -> Result<(), Refusal> {
    loop {
        match scheduler.attempt(goal) {
            Err(Refusal::NoRoom(request, busy)) if scheduler.make_room(request, busy) => {}
            outcome => return outcome,
        }
    }
}

/// Takes the first of the `missing` operands of word `due` that can still be fetched a word earlier
/// than before, and does that. Returns whether there was one.
fn fetch_one_earlier(prefetches: &mut Vec<Prefetch>, missing: &[Use], due: u32) -> bool {
    for &used in missing {
        let is_same = |it: &Prefetch| it.due == due && it.used.value == used.value;
        let index = prefetches.iter().position(is_same).unwrap_or_else(|| {
            prefetches.push(Prefetch { word: due, used, due });
            prefetches.len() - 1
        });
        let prefetch = &mut prefetches[index];
        prefetch.used.lanes |= used.lanes;
        if prefetch.word > due.saturating_sub(MAX_PREFETCH_DISTANCE) {
            prefetch.word -= 1;
            return true;
        }
    }
    false
}
