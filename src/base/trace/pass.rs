//! Passes and pipelines as data, and what an IR must offer to be in one.

use std::fmt;
use std::sync::Arc;

use view::Listing;

use super::Context;
use crate::machine::{Executor, NumberModel};
use crate::source::Failure;

/// Which pane shows an IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Nir,
    /// A back end's own IR, before or after scheduling and allocation.
    Lowered,
}

/// A program between two passes.
pub trait Snapshot: Send + Sync {
    fn level(&self) -> Level;
    /// Prints the program. The numbers in the text must not shift when an unrelated instruction is
    /// removed, or diffs would fill with noise.
    fn listing(&self) -> Listing;
    /// The number of operations.
    fn size(&self) -> usize;
    /// Makes an executor for the program. A back end's IR computes with its chip's precision
    /// whatever `model` is.
    fn executor(&self, model: NumberModel) -> Box<dyn Executor + '_>;

    /// The numbers that the program spells out, if its IR knows their types.
    fn constants(&self) -> Vec<f64> {
        Vec::new()
    }

    /// Whether the snapshot can be executed. Some listings from a log are only text.
    fn runs(&self) -> bool {
        true
    }
}

/// A broken invariant of an IR. The pass runner turns it into an internal error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InvalidIr {
    /// The instruction, node, block or word at fault, as the IR's listing names it.
    pub entity: String,
    /// The rest of the sentence that starts with the entity, such as "follows a jump".
    pub problem: String,
}

impl InvalidIr {
    pub fn new(entity: impl fmt::Display, problem: impl Into<String>) -> Self {
        Self { entity: entity.to_string(), problem: problem.into() }
    }
}

impl fmt::Display for InvalidIr {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.entity, self.problem)
    }
}

/// An intermediate representation that passes can transform.
pub trait Ir: Snapshot + Clone + 'static {
    /// Checks the IR's invariants, and reports the first that is broken.
    fn validate(&self) -> Result<(), InvalidIr>;

    /// Copies the IR for a pass record. Most snapshots are never looked at, so this should be
    /// cheap.
    fn snapshot(&self) -> Arc<dyn Snapshot> {
        Arc::new(self.clone())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PassInfo {
    /// The pass's name, which is in snake case and unique within its target.
    pub name: &'static str,
    /// What the pass does, in one sentence.
    pub description: &'static str,
    /// The pass may be switched off, because the code is correct without it.
    pub optional: bool,
    /// The pass folds, shares or simplifies arithmetic, so it is left out when optimisation is off.
    /// Passes that only remove copies and dead code still run, which leaves the source's own
    /// operations to be scheduled.
    pub simplifies: bool,
}

impl PassInfo {
    pub const fn required(name: &'static str, description: &'static str) -> Self {
        Self { name, description, optional: false, simplifies: false }
    }

    pub const fn optional(name: &'static str, description: &'static str) -> Self {
        Self { optional: true, ..Self::required(name, description) }
    }
}

/// Whether the pass changed anything.
pub type PassResult = Result<bool, Failure>;

pub struct Pass<I> {
    pub info: PassInfo,
    pub run: fn(&mut I, &mut Context) -> PassResult,
    /// In a repeated group, a change that it makes may give work to the passes before it.
    pub restarts: bool,
}

impl<I> Pass<I> {
    /// The same pass, for one whose changes help only the passes after it in a repeated group.
    pub const fn without_restart(self) -> Self {
        Self { restarts: false, ..self }
    }

    pub const fn required(
        name: &'static str,
        description: &'static str,
        run: fn(&mut I, &mut Context) -> PassResult,
    ) -> Self {
        Self { info: PassInfo::required(name, description), run, restarts: true }
    }

    pub const fn optional(
        name: &'static str,
        description: &'static str,
        run: fn(&mut I, &mut Context) -> PassResult,
    ) -> Self {
        Self { info: PassInfo::optional(name, description), run, restarts: true }
    }

    /// An optional pass that [simplifies arithmetic](PassInfo::simplifies).
    pub const fn simplifying(
        name: &'static str,
        description: &'static str,
        run: fn(&mut I, &mut Context) -> PassResult,
    ) -> Self {
        let info = PassInfo { simplifies: true, ..PassInfo::optional(name, description) };
        Self { info, run, restarts: true }
    }
}

/// One entry of a pipeline.
pub enum Step<I: 'static> {
    Once(Pass<I>),
    /// Runs these passes in a cycle, until none of them has work left for another.
    Repeat(&'static [Pass<I>]),
}

/// The passes of a pipeline, in order.
pub fn pass_infos<I>(steps: &[Step<I>]) -> impl Iterator<Item = PassInfo> + '_ {
    let passes = steps.iter().flat_map(|step| match step {
        Step::Once(pass) => std::slice::from_ref(pass),
        Step::Repeat(passes) => passes,
    });
    passes.map(|pass| pass.info)
}
