//! May this go into this word, and if not, which rule forbids it?

use super::graph::{Read, Step, StepId, TaskId, Use, ValueId};
use super::state::State;
use super::word::{Entry, Refusal, Route, Word, Work};
use crate::ir::Immediate;
use crate::isa::{Opcode, Unit, UnitSet};

/// What the scheduler wants in a word.
#[derive(Clone, Copy, Debug)]
pub enum Goal {
    Task(TaskId),
    /// A varying or a spilled value, into a register for a later word.
    Fetch(Use),
}

/// With this many registers empty, a varying is loaded with the lanes that later words want too.
const ROOMY: usize = 2;

impl State<'_> {
    /// `word` with the goal in it, and every unit, port and register lane settled.
    /// If that is possible, a task no longer counts as remaining.
    pub fn fit(&mut self, word: &Word, goal: Goal) -> Result<Word, Refusal> {
        let task = match goal {
            Goal::Task(task) => task,
            Goal::Fetch(used) => {
                return self.settle(self.with_fetch(word, used)?, word.entries.len());
            }
        };
        self.check_ports(word, task)?;
        let mut extended = word.clone();
        for step in self.graph.tasks[task].steps() {
            self.add_step(&mut extended, step)?;
        }
        self.remaining.take(&self.graph.tasks[task]);
        let settled = self.settle(extended, word.entries.len());
        if settled.is_err() {
            self.remaining.put_back(&self.graph.tasks[task]);
        }
        settled
    }

    pub fn settle(&self, mut word: Word, first_new: usize) -> Result<Word, Refusal> {
        for index in 0..word.entries.len() {
            if let Work::Save(value, _) = word.entries[index].work {
                let lanes = self.remaining.live(value);
                let units =
                    if lanes == 0 { UnitSet::default() } else { copy_units(&mut word, lanes) };
                let entry = &mut word.entries[index];
                (entry.units, entry.unit) = (units, entry.unit.filter(|_| lanes != 0));
                entry.write = (lanes != 0).then_some(Use { value, lanes });
            }
        }
        word.assign_units(first_new).map_err(|refusal| blame_copies(&word, refusal))?;
        self.allocate(&mut word)?;
        Ok(word)
    }

    pub fn is_at_hand(&self, word: &Word, used: Use) -> bool {
        let computes = |entry: &Entry| match entry.work {
            Work::Step(step) => {
                self.graph.steps[step].write.is_some_and(|it| it.value == used.value)
            }
            _ => false,
        };
        used.lanes & !self.values[used.value].held == 0 || word.entries.iter().any(computes)
    }

    /// A task gets one use of the varying unit and one of the load unit. Whatever else it needs from
    /// them must be fetched in an earlier word.
    fn check_ports(&self, word: &Word, task: TaskId) -> Result<(), Refusal> {
        let steps = || self.graph.tasks[task].steps().map(|step| &self.graph.steps[step]);
        let takes = |unit| steps().any(|step| step.units == UnitSet::of(unit));
        steps().try_for_each(|step| check_units(word, step))?;
        let is_uniform = |read: &Read| matches!(read, Read::Immediate(row) if row.iter().any(|it| it.is_uniform()));
        let (mut varying, mut spill) = (None, None);
        for step in steps() {
            for used in step.values_read().filter(|&used| !self.is_at_hand(word, used)) {
                let (port, is_taken) = if self.is_varying(used.value) {
                    (&mut varying, takes(Unit::Varying) || self.values[used.value].place.is_some())
                } else {
                    let loads =
                        takes(Unit::Load) || steps().flat_map(|it| &it.reads).any(is_uniform);
                    (&mut spill, loads || step.needs_registers)
                };
                if is_taken || *port.get_or_insert(used.value) != used.value {
                    return Err(Refusal::Absent(self.all_lanes_touched(task, used.value)));
                }
            }
            // Lanes that a write leaves alone must be in the register with it.
            if let Some(Use { value, lanes }) = step.write {
                let whereabouts = self.values[value];
                let is_away =
                    whereabouts.stacked.is_some() && !self.is_at_hand(word, Use { value, lanes });
                if is_away && (whereabouts.live & !lanes != 0 || word.touches(value)) {
                    return Err(Refusal::Absent(Use { value, lanes: whereabouts.live }));
                }
            }
        }
        Ok(())
    }

    fn all_lanes_touched(&self, task: TaskId, value: ValueId) -> Use {
        let touches = self.graph.tasks[task].touches.iter();
        touches.copied().find(|used| used.value == value).unwrap_or(Use { value, lanes: 0 })
    }

    fn add_step(&self, word: &mut Word, id: StepId) -> Result<(), Refusal> {
        let step = &self.graph.steps[id];
        let mut entry = Entry::new(Work::Step(id), step.units, step.write);
        for edge in &step.edges {
            if let Some(index) = word.find(Work::Step(edge.from)) {
                *(if edge.is_strict() { &mut entry.after } else { &mut entry.not_before }) |=
                    1 << index;
            }
        }
        for (index, read) in step.reads.iter().enumerate() {
            entry.routes[index] = self.route(word, step, read, &mut entry.after)?;
        }
        if step.is_vector_copy && can_multiply_by_one(word) {
            entry.units = entry.units.with(Unit::Combine);
        }
        if step.units.len() > 1 && !matches!(entry.routes[0], Route::Register(_)) {
            entry.units = entry.units.without(UnitSet::of(Unit::Varying));
        }
        if step.pipeline == Some(Unit::Load)
            && (word.immediates.loads_uniforms() || word.stack_slot.is_some())
        {
            return Err(Refusal::LoadPort);
        }
        match step.pipeline.zip(step.write) {
            Some((unit, Use { value, .. })) => {
                let save = Entry::new(Work::Save(value, unit), UnitSet::default(), None);
                word.entries.extend([Entry { write: None, ..entry }, save]);
            }
            None => word.entries.push(entry),
        }
        Ok(())
    }

    /// Claims the port through which an operand comes.
    fn route(
        &self,
        word: &mut Word,
        step: &Step,
        read: &Read,
        after: &mut u16,
    ) -> Result<Route, Refusal> {
        let used = match *read {
            Read::Value(used) => used,
            Read::Immediate(row) => {
                let is_uniform = row.iter().any(|value| value.is_uniform());
                if is_uniform && (word.stack_slot.is_some() || word.is_reserved(Unit::Load)) {
                    return Err(Refusal::LoadPort);
                }
                let full = match (is_uniform, word.keeps_one) {
                    (true, _) => Refusal::LoadPort,
                    (_, true) => Refusal::ConstantForCopy,
                    _ => Refusal::ConstantLanes,
                };
                return Ok(Route::Immediate(word.immediates.claim(&row).ok_or(full)? as u8));
            }
        };
        let in_pipeline = word.entries.iter().find_map(|entry| match entry.work {
            Work::Save(value, unit) if value == used.value => Some(unit),
            _ => None,
        });
        if let Some(unit) = in_pipeline {
            return if step.needs_registers {
                Err(Refusal::PipelineRegister)
            } else {
                Ok(Route::Pipeline(unit))
            };
        }
        if self.is_at_hand(word, used) {
            return Ok(Route::Register(used));
        }
        if let Some(stacked) = self.values[used.value].stacked {
            claim_stack_slot(word, stacked.slot)?;
            return Ok(Route::Stack(stacked));
        }
        *after |= 1 << self.add_reload(word, used)?;
        Ok(Route::Register(used))
    }

    /// Has the varying unit load these lanes, and returns the index of that entry.
    fn add_reload(&self, word: &mut Word, Use { value, lanes }: Use) -> Result<usize, Refusal> {
        if let Some(index) = word.find(Work::Reload(value)) {
            word.entries[index].write.iter_mut().for_each(|write| write.lanes |= lanes);
            return Ok(index);
        }
        if word.is_reserved(Unit::Varying) {
            return Err(Refusal::VaryingPort);
        }
        let is_roomy = self.busy.untouched_registers() >= ROOMY;
        let write = Use { value, lanes: if is_roomy { self.values[value].live } else { lanes } };
        word.entries.push(Entry::new(Work::Reload(value), UnitSet::of(Unit::Varying), Some(write)));
        Ok(word.entries.len() - 1)
    }

    fn with_fetch(&self, word: &Word, used: Use) -> Result<Word, Refusal> {
        let (value, whereabouts) = (used.value, self.values[used.value]);
        if word.touches(value) || whereabouts.place.is_some() {
            return Err(Refusal::Absent(used));
        }
        let mut word = word.clone();
        if let Some(stacked) = whereabouts.stacked {
            claim_stack_slot(&mut word, stacked.slot)?;
            let lanes = self.remaining.live(value);
            let units = copy_units(&mut word, lanes);
            word.entries.push(Entry::new(
                Work::Fill(value, stacked),
                units,
                Some(Use { value, lanes }),
            ));
        } else {
            self.add_reload(&mut word, used)?;
        }
        Ok(word)
    }
}

/// Marks a refusal for want of units, in a word that keeps one for a copy.
fn blame_copies(word: &Word, refusal: Refusal) -> Refusal {
    let is_copy = |entry: &Entry| matches!(entry.work, Work::Save(..)) && entry.write.is_some();
    if word.entries.iter().any(is_copy) { Refusal::KeptForCopy } else { refusal }
}

/// A quick test, before any matching: are all of a step's units needed by work that has no others?
fn check_units(word: &Word, step: &Step) -> Result<(), Refusal> {
    let units = step.all_units();
    let is_rival = |entry: &&Entry| {
        !matches!(entry.work, Work::Save(..)) && entry.units.without(units).is_empty()
    };
    if word.entries.iter().filter(is_rival).count() < units.len() as usize {
        Ok(())
    } else if units == UnitSet::of(Unit::Varying) {
        Err(Refusal::VaryingPort)
    } else {
        Err(Refusal::UnitBusy)
    }
}

fn claim_stack_slot(word: &mut Word, slot: u32) -> Result<(), Refusal> {
    let is_busy = word.immediates.loads_uniforms() || word.is_reserved(Unit::Load);
    if is_busy || *word.stack_slot.get_or_insert(slot) != slot {
        Err(Refusal::LoadPort)
    } else {
        Ok(())
    }
}

/// Keeps a constant lane for a 1, if one is left.
fn can_multiply_by_one(word: &mut Word) -> bool {
    word.keeps_one = word.immediates.claim(&[Immediate::ONE; 4]).is_some();
    word.keeps_one
}

/// The units that can copy these lanes from a pipeline register.
fn copy_units(word: &mut Word, lanes: u8) -> UnitSet {
    let units = Opcode::Mov.units(lanes);
    if !units.contains(Unit::Combine) && can_multiply_by_one(word) {
        units.with(Unit::Combine)
    } else {
        units
    }
}
