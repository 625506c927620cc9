//! Finds which places have been written, and which are live, at each instruction.

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;
use view::Sort;

use super::{Effect, Flow, FlowInstruction, Place, Sink};

/// Each round settles one more level of loops. No real program nests so deep.
const MAX_ROUNDS: usize = 64;

#[derive(Clone, Default)]
pub struct Places(FixedBitSet);

/// The places that are live on each side of one instruction.
#[derive(Clone, Default)]
pub struct Liveness {
    pub before: Places,
    pub after: Places,
}

impl Places {
    pub fn contains(&self, place: Place) -> bool {
        self.0.contains(place.index())
    }

    fn insert(&mut self, place: Place) {
        self.0.grow_and_insert(place.index());
    }

    fn remove(&mut self, place: Place) {
        if self.contains(place) {
            self.0.remove(place.index());
        }
    }

    /// Adds the places of `other`, and returns whether any was new.
    fn add(&mut self, other: &Places) -> bool {
        let grows = !other.0.is_subset(&self.0);
        self.0.union_with(&other.0);
        grows
    }

    fn add_writes(&mut self, effects: &[Effect]) {
        effects.iter().filter_map(|it| it.sink.place()).for_each(|place| self.insert(place));
    }
}

/// Selects the effects from which liveness starts, such as the writes of outputs.
type Wanted<'a> = &'a dyn Fn(&Effect) -> bool;

/// Updates `live` from after an instruction to before it, and visits each effect that is wanted or
/// live.
fn step_back<'a>(
    instruction: &'a FlowInstruction,
    live: &mut Places,
    wanted: Wanted,
    mut visit: impl FnMut(&'a Effect),
) {
    for stage in instruction.stages().rev() {
        let matters =
            |it: &&Effect| wanted(it) || it.sink.place().is_some_and(|it| live.contains(it));
        let needed: Vec<_> = stage.iter().filter(matters).collect();
        for effect in stage {
            if let Sink::Write(place) = effect.sink {
                live.remove(place);
            }
        }
        for effect in needed {
            effect.sources().for_each(|place| live.insert(place));
            visit(effect);
        }
    }
}

impl Flow {
    /// For each instruction, the places that some path to it has written.
    pub(super) fn written_before(&self) -> Vec<Places> {
        let mut before = vec![Places::default(); self.instructions.len()];
        if let Some(start) = before.first_mut() {
            self.given.iter().for_each(|&place| start.insert(place));
        }
        for _ in 0..MAX_ROUNDS {
            let mut needs_another_round = false;
            for (index, instruction) in self.instructions.iter().enumerate() {
                let mut after = before[index].clone();
                after.add_writes(&instruction.effects);
                for &next in instruction.next.iter().filter(|&&next| next < self.instructions.len())
                {
                    needs_another_round |= before[next].add(&after) && next <= index;
                }
            }
            if !needs_another_round {
                break;
            }
        }
        before
    }

    /// For each instruction, the places before it and after it whose contents can reach a wanted effect.
    pub(super) fn liveness(&self, wanted: Wanted) -> Vec<Liveness> {
        let mut sets = vec![Liveness::default(); self.instructions.len()];
        for _ in 0..MAX_ROUNDS {
            let mut changed = false;
            for (index, instruction) in self.instructions.iter().enumerate().rev() {
                let mut live = Places::default();
                for successor in instruction.next.iter().filter_map(|&next| sets.get(next)) {
                    live.add(&successor.before);
                }
                sets[index].after.clone_from(&live);
                step_back(instruction, &mut live, wanted, |_| {});
                changed |= sets[index].before.add(&live);
            }
            if !changed {
                break;
            }
        }
        sets
    }

    /// The wanted effects and all that they depend on, each with the index of its instruction.
    pub fn feeding(&self, wanted: Wanted) -> Vec<(usize, &Effect)> {
        let mut found = Vec::new();
        for (index, Liveness { after: mut live, .. }) in
            self.liveness(wanted).into_iter().enumerate()
        {
            step_back(&self.instructions[index], &mut live, wanted, |it| found.push((index, it)));
        }
        found
    }

    /// Finds the reads of a place that no path has written, where the value can reach an output, a
    /// branch or an address. Other such reads are harmless, as when a partly written vector is
    /// spilled whole.
    pub fn unwritten_reads(&self) -> Vec<(usize, Place)> {
        let (written, reached) = (self.written_before(), self.reached());
        let mut found = Vec::new();
        for (index, effect) in self.feeding(&|effect| effect.sink.place().is_none()) {
            let earlier =
                self.instructions[index].effects.iter().filter(|it| it.stage < effect.stage);
            let is_unwritten = |&&place: &&Place| {
                !written[index].contains(place)
                    && earlier.clone().all(|it| it.sink.place() != Some(place))
            };
            if reached[index] {
                found.extend(effect.reads.iter().filter(is_unwritten).map(|&place| (index, place)));
            }
        }
        found.order();
        found.dedup();
        found
    }

    fn reached(&self) -> Vec<bool> {
        let (mut reached, mut waiting) = (vec![false; self.instructions.len()], vec![0]);
        while let Some(index) = waiting.pop() {
            if reached.get(index) == Some(&false) {
                reached[index] = true;
                waiting.extend(&self.instructions[index].next);
            }
        }
        reached
    }
}
