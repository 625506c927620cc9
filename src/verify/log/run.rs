//! One thread's run through machine words, with where each value came from.

use std::collections::{BTreeMap, BTreeSet};

use backend::flow::{Effect, Flow, FlowInstruction, Place, Sink};
use base::machine::{Datum, Trace};
use smallvec::SmallVec;

pub struct Run<'a> {
    flow: &'a Flow,
    pub events: Vec<Event<'a>>,
    /// How often each instruction ran.
    pub turns: BTreeMap<u32, usize>,
}

/// One effect, one time that it happened.
pub struct Event<'a> {
    pub step: &'a FlowInstruction,
    pub effect: &'a Effect,
    /// The step's place in the trace.
    pub position: usize,
    /// How often the step has run before.
    pub turn: usize,
    /// All lanes that the operation made.
    pub result: Option<Datum>,
    /// The events that wrote what it reads.
    pub sources: SmallVec<[usize; 4]>,
    pub unwritten: Option<Place>,
}

impl<'a> Run<'a> {
    pub fn new(flow: &'a Flow, trace: &Trace) -> Self {
        let steps: BTreeMap<_, _> = flow.instructions.iter().map(|step| (step.at, step)).collect();
        let mut run = Self { flow, events: Vec::new(), turns: BTreeMap::new() };
        let mut writers = BTreeMap::<Place, usize>::new();
        for (position, traced) in trace.steps.iter().enumerate() {
            let Some(&step) = steps.get(&traced.at) else { continue };
            let turns = run.turns.entry(step.at).or_default();
            let turn = std::mem::replace(turns, *turns + 1);
            for stage in step.stages() {
                let first = run.events.len();
                run.events.extend(stage.iter().map(|effect| {
                    let operation = traced.operations.iter().find(|it| it.column == effect.column);
                    let result = operation.map(|it| it.result).filter(|it| it.mask != 0);
                    // What it may leave as it was, it passes on.
                    let kept = effect.sink.place().filter(|&it| effect.sink == Sink::MayWrite(it));
                    let sources = effect.sources().chain(kept);
                    let sources =
                        sources.filter_map(|place| writers.get(&place).copied()).collect();
                    let is_unwritten =
                        |it: &Place| !writers.contains_key(it) && !flow.given.contains(it);
                    let unwritten = effect.reads.iter().copied().find(is_unwritten);
                    Event { step, effect, position, turn, result, sources, unwritten }
                }));
                let written = stage.iter().zip(first..);
                writers.extend(written.filter_map(|(it, index)| Some((it.sink.place()?, index))));
            }
        }
        run
    }

    pub fn name(&self, place: Place) -> String {
        (self.flow.place_name)(place)
    }

    pub fn last(&self, is_wanted: impl Fn(&Event) -> bool) -> Option<usize> {
        self.events.iter().rposition(is_wanted)
    }

    /// These events and their sources, and the sources of those that it `passes`, in order.
    pub fn sources_of(
        &self,
        roots: impl IntoIterator<Item = usize>,
        passes: impl Fn(&Event) -> bool,
    ) -> BTreeSet<usize> {
        let mut reached: BTreeSet<_> = roots.into_iter().collect();
        let mut waiting: Vec<_> = reached.iter().copied().collect();
        while let Some(index) = waiting.pop() {
            let new = self.events[index].sources.iter().filter(|&&source| reached.insert(source));
            waiting.extend(new.filter(|&&source| passes(&self.events[source])));
        }
        reached
    }
}
