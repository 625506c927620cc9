//! What machine words read and write, scalar by scalar, as far as the words alone show it.
//!
//! It stands in for the IR of code that was not compiled here: it gives the register chart, the reads
//! of unwritten values, and the words that feed an output.

mod chart;
mod liveness;

use base::machine::Location;
use base::trace::Origin;
use cranelift_entity::entity_impl;
use smallvec::SmallVec;
use view::TransferKind;

/// Anything that holds one scalar: a lane of a register, of the pipeline or of memory.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place(u32);
entity_impl!(Place, "place");

pub struct Flow {
    pub steps: Vec<Step>,
    /// The first places are the register file's, and there are so many of them.
    pub register_lanes: u32,
    /// What the hardware has filled when the program starts.
    pub given: Vec<Place>,
    pub place_name: fn(Place) -> String,
}

/// One word, or one instruction outside the words.
#[derive(Default)]
pub struct Step {
    /// As a [`Violation`](super::Violation) counts.
    pub at: u32,
    /// As in the grid.
    pub label: String,
    /// What a sentence calls it, such as `instruction 7`.
    pub title: String,
    /// The steps that can follow.
    pub next: SmallVec<[usize; 2]>,
    /// In the order of their stages.
    pub effects: Vec<Effect>,
}

/// What one operation does for one lane.
#[derive(Clone)]
pub struct Effect {
    /// The effects of a stage all read before any of them writes.
    pub stage: u8,
    /// In the grid.
    pub column: u8,
    pub lane: u8,
    pub origin: Origin,
    pub reads: Reads,
    /// It also reads one of these, which an index picks.
    pub picks_from: Vec<Place>,
    pub sink: Sink,
    pub transfer: Option<TransferKind>,
}

pub type Reads = SmallVec<[Place; 4]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sink {
    Write(Place),
    /// An index or a predicate decides whether it is written.
    MayWrite(Place),
    /// A component of one of the stage's outputs.
    Output(Location, u8),
    /// Memory that another stage reads.
    Memory,
    /// The condition of a branch or a discard.
    Condition,
    Address,
}

impl Sink {
    pub fn place(self) -> Option<Place> {
        match self {
            Sink::Write(place) | Sink::MayWrite(place) => Some(place),
            _ => None,
        }
    }
}

impl Effect {
    pub fn new((stage, column): (u8, u8), origin: Origin, reads: Reads, sink: Sink) -> Self {
        Self { stage, column, lane: 0, origin, reads, picks_from: Vec::new(), sink, transfer: None }
    }

    pub fn sources(&self) -> impl Iterator<Item = Place> + '_ {
        self.reads.iter().chain(&self.picks_from).copied()
    }
}

/// The first and last step of each loop, given where each step may jump to.
pub fn loops(targets: impl Iterator<Item = Option<usize>>) -> Vec<(usize, usize)> {
    let jumps = targets.enumerate().filter_map(|(step, target)| Some((target?, step)));
    let mut loops: Vec<_> = jumps.filter(|(first, last)| first <= last).collect();
    loops.sort_by_key(|&(first, last)| (first, std::cmp::Reverse(last)));
    loops.dedup_by_key(|it| it.0);
    loops
}

impl Step {
    pub fn stages(&self) -> impl DoubleEndedIterator<Item = &[Effect]> {
        self.effects.chunk_by(|a, b| a.stage == b.stage)
    }
}
