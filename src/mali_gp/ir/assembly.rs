//! A scheduled program: its words, its data layout, and what each slot is for.

use std::ops::{Range, RangeInclusive};

use base::machine::{Executor, Interface, Layout, NumberModel, UniformWord};
use base::trace::{InvalidIr, Ir, Level, Origin, Snapshot};
use view::Listing;

use crate::ir::{NodeId, Variable};
use crate::isa::{self, FIRST_STORE_COLUMN, Instruction, Selector, Unit, WORD_LIMIT, field};
use crate::sim::Simulator;
use crate::views;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The slot is the node's main operation, and has the node's origin. The origins of the node's
    /// other slots derive from that.
    Node,
    /// The slot does a further part of the node's work.
    Step,
    /// The slot keeps the node's value alive, or fetches it early.
    Carry,
    /// The slot spills the node's value to memory.
    Spill,
}

#[derive(Clone, Copy, Debug)]
pub struct Note {
    pub node: NodeId,
    pub origin: Origin,
    pub purpose: Purpose,
    pub is_move: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct WordNotes {
    pub units: [Option<Note>; 6],
    pub stores: [Option<Note>; 4],
}

impl WordNotes {
    /// Each note, with its column in the grid.
    pub fn cells(&self) -> impl Iterator<Item = (usize, Note)> + use<> {
        let columns = (0..).zip(self.units).chain((FIRST_STORE_COLUMN..).zip(self.stores));
        columns.filter_map(|(column, note)| Some((column, note?)))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct BlockStart {
    pub word: usize,
    pub depth: u32,
}

/// The live range of a node's value, or of a variable, in one register component.
#[derive(Clone, Debug)]
pub struct Residence {
    pub lane: u8,
    pub words: RangeInclusive<usize>,
    pub node: NodeId,
    pub variable: Option<Variable>,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub struct Assembly {
    pub interface: Interface,
    pub layout: Layout,
    pub words: Vec<Instruction>,
    pub notes: Vec<WordNotes>,
    /// The start of each gpir block. An empty block starts where the next one does.
    pub blocks: Vec<BlockStart>,
    pub residences: Vec<Residence>,
    /// The vec4s of memory that hold spilled values. All those above them hold temporaries.
    pub spill_slots: Range<usize>,
    pub register_lanes: u32,
    pub loops: u32,
}

impl Assembly {
    /// The units of a word that read something that `matches`.
    pub fn readers(
        &self,
        at: usize,
        matches: impl Fn(Selector) -> bool,
    ) -> impl Iterator<Item = Unit> {
        let operations = self.words[at].operations();
        operations
            .filter(move |(_, it)| it.inputs.iter().any(|it| matches(it.selector)))
            .map(|(unit, _)| unit)
    }

    /// The stores with which a word spills values to memory.
    pub fn spills(&self, at: usize) -> impl Iterator<Item = Note> + use<> {
        self.notes[at].stores.into_iter().flatten().filter(|note| note.purpose == Purpose::Spill)
    }

    /// Whether a word branches on a constant, which may come to it through moves.
    pub fn always_jumps(&self, mut at: usize) -> bool {
        let mut unit = Unit::Pass;
        let branches = self.words[at].branch_target().is_some();
        while branches && self.words[at].is_move(unit) {
            let word = self.words[at];
            match word.operation(unit).map(|operation| operation.inputs[0].selector) {
                Some(Selector::Forward(producer, distance)) if usize::from(distance) <= at => {
                    (unit, at) = (producer, at - usize::from(distance));
                }
                Some(Selector::Memory(lane)) if word.memory_index() == Ok(None) => {
                    let scalar = 4 * word.get(field::MEMORY_ADDRESS) as usize + usize::from(lane);
                    let one = UniformWord::Constant(1f32.to_bits());
                    return self.layout.uniforms.get(scalar) == Some(&one);
                }
                _ => break,
            }
        }
        false
    }

    /// The first unit of a word that reads a spilled value.
    pub fn fill(&self, at: usize) -> Option<Unit> {
        let word = self.words[at];
        let is_spill_slot = self.spill_slots.contains(&(word.get(field::MEMORY_ADDRESS) as usize));
        if !is_spill_slot || word.memory_index() != Ok(None) {
            return None;
        }
        self.readers(at, |selector| matches!(selector, Selector::Memory(_))).next()
    }
}

impl Snapshot for Assembly {
    fn level(&self) -> Level {
        Level::Lowered
    }

    fn listing(&self) -> Listing {
        views::slot_table(self)
    }

    fn size(&self) -> usize {
        self.notes.iter().map(|notes| notes.cells().count()).sum()
    }

    fn executor(&self, _: NumberModel) -> Box<dyn Executor + '_> {
        Box::new(Simulator::new(&self.words, &self.layout, &self.interface))
    }
}

impl Ir for Assembly {
    /// A program over the limit cannot encode its branch targets, and is reported as an error anyway.
    fn validate(&self) -> Result<(), InvalidIr> {
        if self.words.len() > WORD_LIMIT {
            return Ok(());
        }
        match isa::violations(&self.words).first() {
            Some(violation) => Err(InvalidIr::new(
                format_args!("word {}", violation.at),
                format!("breaks {}", violation.rule.name),
            )),
            None => Ok(()),
        }
    }
}
