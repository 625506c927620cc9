//! Decides whether something may go into a word, and if not, which rule forbids it.

use backend::schedule::OpId;

use super::graph::{Part, PartId, Read, Use, ValueId};
use super::state::State;
use super::word::{Entry, Refusal, Route, Word, Work};
use crate::ir::Immediate;
use crate::isa::{Opcode, Unit, UnitSet, Varying};

/// What the scheduler wants in a word.
#[derive(Clone, Copy, Debug)]
pub enum Goal {
    Operation(OpId),
    /// Loading a varying or a spilled value into a register, for a later word.
    Fetch(Use),
}

/// With this many registers empty, a varying is loaded with the lanes that later words want too.
const SPARE_REGISTERS: usize = 2;

impl State<'_> {
    /// Puts the goal in `word`, and settles every unit, port and register lane. If that is possible,
    /// an operation no longer counts as remaining. If not, `word` stays as it was.
    pub fn fit(&mut self, word: &mut Word, goal: Goal) -> Result<(), Refusal> {
        let mut extended;
        match goal {
            Goal::Fetch(used) => {
                extended = self.with_fetch(word, used)?;
                self.settle(&mut extended, word.entries.len())?;
            }
            Goal::Operation(id) => {
                self.check_units(word, id)?;
                self.check_ports(word, id)?;
                let operation = &self.graph.operations[id];
                extended = word.clone();
                operation.parts().try_for_each(|part| self.add_part(&mut extended, part))?;
                self.remaining.take(operation);
                let settled = self.settle(&mut extended, word.entries.len());
                settled.inspect_err(|_| self.remaining.put_back(operation))?;
            }
        }
        *word = extended;
        Ok(())
    }

    pub fn settle(&self, word: &mut Word, first_new: usize) -> Result<(), Refusal> {
        for index in 0..word.entries.len() {
            if let Work::Save(value, _) = word.entries[index].work {
                let lanes = self.remaining.live(value);
                let units =
                    if lanes == 0 { UnitSet::default() } else { self.copy_units(word, lanes) };
                let entry = &mut word.entries[index];
                (entry.units, entry.unit) = (units, entry.unit.filter(|_| lanes != 0));
                entry.write = (lanes != 0).then_some(Use { value, lanes });
            }
        }
        word.assign_units(first_new).map_err(|refusal| blame_copies(word, refusal))?;
        self.allocate(word)?;
        if self.graph.is_like_mesa && self.has_rare_form(word) {
            return Err(Refusal::NotLikeMesa);
        }
        Ok(())
    }

    pub fn is_available(&self, word: &Word, used: Use) -> bool {
        let computes = |entry: &Entry| match entry.work {
            Work::Part(part) => {
                self.graph.parts[part].write.is_some_and(|it| it.value == used.value)
            }
            _ => false,
        };
        used.lanes & !self.values[used.value].held == 0 || word.entries.iter().any(computes)
    }

    pub fn check_units(&self, word: &Word, operation: OpId) -> Result<(), Refusal> {
        let mut parts = self.graph.operations[operation].parts();
        parts.try_for_each(|part| check_part_units(word, &self.graph.parts[part]))
    }

    /// An operation gets one use of the varying unit and one of the load unit. Whatever else it
    /// needs from them must be fetched in an earlier word.
    fn check_ports(&self, word: &Word, operation: OpId) -> Result<(), Refusal> {
        let parts = || self.graph.operations[operation].parts().map(|part| &self.graph.parts[part]);
        let takes = |unit| parts().any(|part| part.units == UnitSet::of(unit));
        let is_uniform = |read: &Read| matches!(read, Read::Immediate(row) if row.iter().any(|it| it.is_uniform()));
        let (mut varying, mut spill) = (None, None);
        for part in parts() {
            for used in part.values_read().filter(|&used| !self.is_available(word, used)) {
                let (port, is_taken) = if self.is_varying(used.value) {
                    let is_rare = self.graph.is_like_mesa && takes(Unit::Load);
                    (
                        &mut varying,
                        takes(Unit::Varying) || is_rare || self.values[used.value].place.is_some(),
                    )
                } else {
                    let loads =
                        takes(Unit::Load) || parts().flat_map(|it| &it.reads).any(is_uniform);
                    let is_rare = self.graph.is_like_mesa && takes(Unit::Branch);
                    (&mut spill, loads || is_rare || part.needs_registers)
                };
                if is_taken || *port.get_or_insert(used.value) != used.value {
                    return Err(Refusal::Absent(self.all_lanes_touched(operation, used.value)));
                }
            }
            // Lanes that a write leaves alone must be in the register with it.
            if let Some(Use { value, lanes }) = part.write {
                let location = self.values[value];
                let is_spilled =
                    location.stacked.is_some() && !self.is_available(word, Use { value, lanes });
                if is_spilled && (location.live & !lanes != 0 || word.touches(value)) {
                    return Err(Refusal::Absent(Use { value, lanes: location.live }));
                }
            }
        }
        Ok(())
    }

    fn all_lanes_touched(&self, operation: OpId, value: ValueId) -> Use {
        let touches = self.graph.operations[operation].touches.iter();
        touches.copied().find(|used| used.value == value).unwrap_or(Use { value, lanes: 0 })
    }

    fn add_part(&self, word: &mut Word, id: PartId) -> Result<(), Refusal> {
        let part = &self.graph.parts[id];
        let mut entry = Entry::new(Work::Part(id), part.units, part.write);
        for edge in self.graph.part_dependences.edges_to(id) {
            if let Some(index) = word.find(Work::Part(edge.from)) {
                *(if edge.gap > 0 { &mut entry.after } else { &mut entry.not_before }) |=
                    1 << index;
            }
        }
        for (index, read) in part.reads.iter().enumerate() {
            entry.routes[index] = self.route(word, part, read, &mut entry.after)?;
        }
        if part.is_copy && can_multiply_by_one(word) {
            entry.units = entry.units.with(Unit::Combine);
        }
        if part.pipeline == Some(Unit::Load)
            && (word.immediates.loads_uniforms() || word.stack_slot.is_some())
        {
            return Err(Refusal::LoadPort);
        }
        match part.pipeline.zip(part.write) {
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
        part: &Part,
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
            return if part.needs_registers {
                Err(Refusal::PipelineRegister)
            } else {
                Ok(Route::Pipeline(unit))
            };
        }
        if self.is_available(word, used) {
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
            word.entries[index]
                .write
                .iter_mut()
                .for_each(|write| write.lanes |= Varying::loadable_mask(lanes));
            return Ok(index);
        }
        if word.is_reserved(Unit::Varying) {
            return Err(Refusal::VaryingPort);
        }
        let has_spare = self.busy.untouched_registers() >= SPARE_REGISTERS;
        let lanes = if has_spare { self.values[value].live } else { lanes };
        let write = Use { value, lanes: Varying::loadable_mask(lanes) };
        word.entries.push(Entry::new(Work::Reload(value), UnitSet::of(Unit::Varying), Some(write)));
        Ok(word.entries.len() - 1)
    }

    /// The units that can copy these lanes from a pipeline register.
    fn copy_units(&self, word: &mut Word, lanes: u8) -> UnitSet {
        let units = Opcode::Mov.units(lanes);
        if !self.graph.is_like_mesa && can_multiply_by_one(word) {
            units.with(Unit::Combine)
        } else {
            units
        }
    }

    fn with_fetch(&self, word: &Word, used: Use) -> Result<Word, Refusal> {
        let (value, location) = (used.value, self.values[used.value]);
        if word.touches(value) || location.place.is_some() {
            return Err(Refusal::Absent(used));
        }
        let mut word = word.clone();
        if let Some(stacked) = location.stacked {
            claim_stack_slot(&mut word, stacked.slot)?;
            let lanes = self.remaining.live(value);
            let units = self.copy_units(&mut word, lanes);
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

/// If units ran out in a word that keeps one for a copy, the copy is given as the reason.
fn blame_copies(word: &Word, refusal: Refusal) -> Refusal {
    let is_copy = |entry: &Entry| matches!(entry.work, Work::Save(..)) && entry.write.is_some();
    if word.entries.iter().any(is_copy) { Refusal::KeptForCopy } else { refusal }
}

/// Refuses a part early, before any matching, if all its units are needed by work that has no
/// others.
fn check_part_units(word: &Word, part: &Part) -> Result<(), Refusal> {
    let units = part.all_units();
    let competes = |entry: &&Entry| {
        !matches!(entry.work, Work::Save(..)) && entry.units.without(units).is_empty()
    };
    if word.entries.iter().filter(competes).count() < units.len() as usize {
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
