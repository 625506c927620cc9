//! The dynamic data flow of one thread's run through machine words.

use std::collections::{BTreeMap, BTreeSet};

use backend::flow::{Effect, Flow, FlowInstruction, Place, Sink};
use base::machine::{Datum, Trace};
use smallvec::SmallVec;
use view::IntoTree;

pub struct Run<'a> {
    pub flow: &'a Flow,
    pub events: Vec<Event<'a>>,
    /// How often each instruction ran, by its address.
    pub executions: BTreeMap<u32, usize>,
}

/// One execution of an [`Effect`].
pub struct Event<'a> {
    pub step: &'a FlowInstruction,
    pub effect: &'a Effect,
    /// The index of the step in the trace.
    pub position: usize,
    /// How often the step had run before.
    pub iteration: usize,
    /// The operation's result, with all of its lanes.
    pub result: Option<Datum>,
    /// The indices of the events that wrote what this one reads.
    pub sources: SmallVec<[usize; 4]>,
    /// The first place that it reads although nothing has written there.
    pub unwritten: Option<Place>,
}

impl<'a> Run<'a> {
    pub fn new(flow: &'a Flow, trace: &Trace) -> Self {
        let steps = flow.instructions.iter().map(|step| (step.at, step)).into_map();
        let mut run = Self { flow, events: Vec::new(), executions: BTreeMap::new() };
        let mut writers = BTreeMap::<Place, usize>::new();
        for (position, traced) in trace.steps.iter().enumerate() {
            let Some(&step) = steps.get(&traced.at) else { continue };
            let executions = run.executions.entry(step.at).or_default();
            let iteration = std::mem::replace(executions, *executions + 1);
            for stage in step.stages() {
                let first = run.events.len();
                run.events.extend(stage.iter().map(|effect| {
                    let operation = traced.operations.iter().find(|it| it.column == effect.column);
                    let result = operation.map(|it| it.result).filter(|it| it.mask != 0);
                    // A conditional write may keep the old value, so it also depends on the last
                    // writer.
                    let kept = effect.sink.place().filter(|&it| effect.sink == Sink::MayWrite(it));
                    let sources = effect.sources().chain(kept);
                    let sources =
                        sources.filter_map(|place| writers.get(&place).copied()).collect();
                    let is_unwritten =
                        |it: &Place| !writers.contains_key(it) && !flow.given.contains(it);
                    let unwritten = effect.reads.iter().copied().find(is_unwritten);
                    Event { step, effect, position, iteration, result, sources, unwritten }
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

    pub fn final_event(&self) -> Option<usize> {
        self.events.len().checked_sub(1)
    }

    pub fn last(&self, is_wanted: impl Fn(&Event) -> bool) -> Option<usize> {
        self.events.iter().rposition(is_wanted)
    }

    /// Collects the `roots` and the events that they read from. The search goes further back only
    /// through events that are transparent.
    pub fn sources_of(
        &self,
        roots: impl IntoIterator<Item = usize>,
        is_transparent: impl Fn(&Event) -> bool,
    ) -> BTreeSet<usize> {
        let mut reached = roots.into_iter().into_set();
        let mut waiting: Vec<_> = reached.iter().copied().collect();
        while let Some(index) = waiting.pop() {
            let new = self.events[index].sources.iter().filter(|&&source| reached.insert(source));
            waiting.extend(new.filter(|&&source| is_transparent(&self.events[source])));
        }
        reached
    }
}
