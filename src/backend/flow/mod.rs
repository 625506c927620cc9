//! The dataflow of machine words: what each reads and writes, scalar by scalar.
//!
//! Imported code has no IR, so this analysis provides its register chart, its reads of unwritten
//! values, and the words that feed each output.

mod chart;
mod liveness;

use base::machine::Location;
use base::trace::Origin;
use cranelift_entity::entity_impl;
use smallvec::SmallVec;
use view::{Sort, TransferKind};

/// Anything that holds one scalar: a lane of a register, of the pipeline or of memory.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place(u32);
entity_impl!(Place, "place");

pub struct Flow {
    pub instructions: Vec<FlowInstruction>,
    /// The number of lanes in the register file. They are the places with the lowest numbers.
    pub register_lanes: u32,
    /// The places that the hardware fills before the program starts.
    pub given: Vec<Place>,
    pub place_name: fn(Place) -> String,
}

/// One VLIW word, or one control-flow or fetch instruction.
#[derive(Default)]
pub struct FlowInstruction {
    /// Its address, as in [`Violation::at`](super::Violation::at).
    pub at: u32,
    /// The label of its row in the grid.
    pub label: String,
    /// Its name in a message, such as `instruction 7`.
    pub title: String,
    /// The indices of the instructions that can run next.
    pub next: SmallVec<[usize; 2]>,
    /// The effects are sorted by stage.
    pub effects: Vec<Effect>,
}

/// What one operation does for one lane.
#[derive(Clone)]
pub struct Effect {
    /// The effects of a stage all read before any of them writes.
    pub stage: u8,
    /// The operation's column in the grid.
    pub column: u8,
    pub lane: u8,
    pub origin: Origin,
    pub reads: Reads,
    /// The elements of an array, of which the operation reads one that an index chooses at run
    /// time.
    pub indexed_reads: Vec<Place>,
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
        Self {
            stage,
            column,
            lane: 0,
            origin,
            reads,
            indexed_reads: Vec::new(),
            sink,
            transfer: None,
        }
    }

    pub fn sources(&self) -> impl Iterator<Item = Place> + '_ {
        self.reads.iter().chain(&self.indexed_reads).copied()
    }
}

/// Finds the first and last instruction of each loop, given the branch target of each instruction.
pub fn loops(targets: impl Iterator<Item = Option<usize>>) -> Vec<(usize, usize)> {
    let jumps = targets.enumerate().filter_map(|(step, target)| Some((target?, step)));
    let mut loops: Vec<_> = jumps.filter(|(first, last)| first <= last).collect();
    loops.order_by_key(|&(first, last)| (first, std::cmp::Reverse(last)));
    loops.dedup_by_key(|it| it.0);
    loops
}

impl FlowInstruction {
    pub fn stages(&self) -> impl DoubleEndedIterator<Item = &[Effect]> {
        self.effects.chunk_by(|a, b| a.stage == b.stage)
    }
}
