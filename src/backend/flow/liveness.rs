//! Which places hold something, and which of them matter, at each step.

use cranelift_entity::EntityRef;

use super::{Effect, Flow, Place, Sink, Step};

/// Each round settles one more level of loops. No real program nests so deep.
const MAX_ROUNDS: usize = 64;

#[derive(Clone, Default)]
pub struct Places(Vec<u64>);

impl Places {
    pub fn contains(&self, place: Place) -> bool {
        self.0.get(place.index() / 64).is_some_and(|bits| bits >> (place.index() % 64) & 1 != 0)
    }

    fn insert(&mut self, place: Place) {
        self.0.resize(self.0.len().max(place.index() / 64 + 1), 0);
        self.0[place.index() / 64] |= 1 << (place.index() % 64);
    }

    fn remove(&mut self, place: Place) {
        if let Some(bits) = self.0.get_mut(place.index() / 64) {
            *bits &= !(1 << (place.index() % 64));
        }
    }

    /// Returns whether it grew.
    fn add(&mut self, other: &Places) -> bool {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        let grows = self.0.iter().zip(&other.0).any(|(own, new)| new & !own != 0);
        self.0.iter_mut().zip(&other.0).for_each(|(own, new)| *own |= new);
        grows
    }

    fn add_writes(&mut self, effects: &[Effect]) {
        effects.iter().filter_map(|it| it.sink.place()).for_each(|place| self.insert(place));
    }
}

/// Says which effects matter in themselves.
type Wanted<'a> = &'a dyn Fn(&Effect) -> bool;

/// Takes `live` from after a step to before it, and visits the effects that matter.
fn step_back<'a>(
    step: &'a Step,
    live: &mut Places,
    wanted: Wanted,
    mut visit: impl FnMut(&'a Effect),
) {
    for stage in step.stages().rev() {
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
    /// For each step, the places that some path to it has written.
    pub(super) fn written_before(&self) -> Vec<Places> {
        let mut before = vec![Places::default(); self.steps.len()];
        if let Some(start) = before.first_mut() {
            self.given.iter().for_each(|&place| start.insert(place));
        }
        for _ in 0..MAX_ROUNDS {
            let mut goes_round = false;
            for (index, step) in self.steps.iter().enumerate() {
                let mut after = before[index].clone();
                after.add_writes(&step.effects);
                for &next in step.next.iter().filter(|&&next| next < self.steps.len()) {
                    goes_round |= before[next].add(&after) && next <= index;
                }
            }
            if !goes_round {
                break;
            }
        }
        before
    }

    /// For each step, the places before it and after it whose contents can reach a wanted effect.
    pub(super) fn live(&self, wanted: Wanted) -> Vec<[Places; 2]> {
        let mut sets = vec![[Places::default(), Places::default()]; self.steps.len()];
        for _ in 0..MAX_ROUNDS {
            let mut changed = false;
            for (index, step) in self.steps.iter().enumerate().rev() {
                let mut live = Places::default();
                for [before, _] in step.next.iter().filter_map(|&next| sets.get(next)) {
                    live.add(before);
                }
                sets[index][1].clone_from(&live);
                step_back(step, &mut live, wanted, |_| {});
                changed |= sets[index][0].add(&live);
            }
            if !changed {
                break;
            }
        }
        sets
    }

    /// The effects whose results can reach a wanted one, and those themselves, each with its step.
    pub fn feeding(&self, wanted: Wanted) -> Vec<(usize, &Effect)> {
        let mut found = Vec::new();
        for (index, [_, mut live]) in self.live(wanted).into_iter().enumerate() {
            step_back(&self.steps[index], &mut live, wanted, |it| found.push((index, it)));
        }
        found
    }

    /// The reads of a place that no path has written, if the value can leave the program or steer it.
    /// Others are harmless: a partly written vector is spilled whole, for one.
    pub fn unwritten_reads(&self) -> Vec<(usize, Place)> {
        let (written, reached) = (self.written_before(), self.reached());
        let mut found = Vec::new();
        for (index, effect) in self.feeding(&|effect| effect.sink.place().is_none()) {
            let earlier = self.steps[index].effects.iter().filter(|it| it.stage < effect.stage);
            let is_unwritten = |&&place: &&Place| {
                !written[index].contains(place)
                    && earlier.clone().all(|it| it.sink.place() != Some(place))
            };
            let places = effect.reads.iter().filter(is_unwritten).filter(|_| reached[index]);
            found.extend(places.map(|&place| (index, place)));
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    fn reached(&self) -> Vec<bool> {
        let (mut reached, mut waiting) = (vec![false; self.steps.len()], vec![0]);
        while let Some(index) = waiting.pop() {
            if reached.get(index) == Some(&false) {
                reached[index] = true;
                waiting.extend(&self.steps[index].next);
            }
        }
        reached
    }
}
