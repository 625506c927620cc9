//! The IR: the machine's own operations, on as many registers as it takes, in basic blocks.
//!
//! It is not in SSA form. Until the `schedule` pass it means what it would if each instruction
//! finished before the next began.

mod lifetimes;
mod linear;
mod print;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use base::machine::{Executor, Interface, Layout, NumberModel};
use base::trace::{InvalidIr, Ir, Level, Origin, Snapshot};
pub use lifetimes::Lifetimes;
pub use linear::{Linear, LinearValues, Root};
use rustc_hash::FxHashMap;
use view::{Listing, Sort};

use crate::isa::{Issued, Opcode, Operation, Register, Word, negated, violations};
use crate::machine::{Class, Machine};
use crate::sim::Simulator;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// It counts from the block's first word.
    pub word: u32,
    pub slot: u8,
}

#[derive(Clone, Copy)]
pub struct Inst {
    pub operation: Operation,
    pub origin: Origin,
    /// It has a meaning once the block has a length.
    pub place: Place,
}

impl Inst {
    pub fn new(operation: Operation, origin: Origin) -> Self {
        Self { operation, origin, place: Place::default() }
    }

    /// The branch that goes to `target` when this conditional one is not taken.
    pub fn inverted(mut self, target: u32) -> Option<Inst> {
        let Opcode::Branch(comparison, _) = self.operation.opcode else { return None };
        self.operation.opcode = Opcode::Branch(negated(comparison)?, target);
        Some(self)
    }
}

/// Only its last instruction may branch. Unless that always does, control goes on to the next block.
#[derive(Clone, Default)]
pub struct Block {
    pub label: u32,
    pub insts: Vec<Inst>,
    /// The number of words, once the instructions have their places.
    pub length: Option<u32>,
    /// What passes have to say about the block. The listing shows it.
    pub notes: Vec<String>,
}

impl Block {
    pub fn target(&self) -> Option<u32> {
        self.insts.last()?.operation.opcode.target()
    }

    pub fn target_mut(&mut self) -> Option<&mut u32> {
        self.insts.last_mut()?.operation.opcode.target_mut()
    }

    pub fn falls_through(&self) -> bool {
        !self.insts.last().is_some_and(|it| matches!(it.operation.opcode, Opcode::Jump(_)))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Selected,
    Scheduled,
    Allocated,
}

#[derive(Clone)]
pub struct Program {
    pub machine: Machine,
    pub interface: Arc<Interface>,
    pub layout: Arc<Layout>,
    /// The last block never branches.
    pub blocks: Vec<Block>,
    pub phase: Phase,
    /// How many registers and labels have been handed out.
    pub registers: u32,
    pub labels: u32,
}

impl Program {
    pub fn new_register(&mut self) -> Register {
        self.registers += 1;
        Register::from_u32(self.registers - 1)
    }

    pub fn new_label(&mut self) -> u32 {
        self.labels += 1;
        self.labels - 1
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.iter().flat_map(|block| &block.insts)
    }

    pub fn insts_mut(&mut self) -> impl Iterator<Item = &mut Inst> {
        self.blocks.iter_mut().flat_map(|block| &mut block.insts)
    }

    /// The position of the block that has each label.
    pub fn positions(&self) -> FxHashMap<u32, usize> {
        self.blocks.iter().enumerate().map(|(position, block)| (block.label, position)).collect()
    }

    /// The blocks of each loop that holds no other, in order.
    pub fn innermost_loops(&self) -> Vec<Range<usize>> {
        let positions = self.positions();
        let targets = self.blocks.iter().map(|block| Some(positions[&block.target()?]));
        let loops = backend::flow::loops(targets);
        let is_innermost = |&(index, &(_, last)): &(usize, &(usize, usize))| {
            loops.get(index + 1).is_none_or(|next| next.0 > last)
        };
        loops.iter().enumerate().filter(is_innermost).map(|(_, it)| it.0..it.1 + 1).collect()
    }

    /// The machine on which [`Self::words`] runs. Before scheduling, nothing on it is delayed.
    pub fn timing(&self) -> Machine {
        match self.phase {
            Phase::Selected => {
                Machine { latencies: [1; Class::TIMED], branch_delay: 0, ..self.machine }
            }
            Phase::Scheduled | Phase::Allocated => self.machine,
        }
    }

    /// The number of each block's first word, and then the number of words.
    pub fn starts(&self) -> Vec<u32> {
        let mut starts = vec![0];
        for block in &self.blocks {
            let has_own_word = self.phase == Phase::Selected && block.target().is_some();
            let length = block.length.map(|it| it + u32::from(has_own_word));
            starts.push(starts[starts.len() - 1] + length.unwrap_or(block.insts.len() as u32));
        }
        starts
    }

    /// The program as a list of words. Before scheduling, each instruction is a word. A pipelined
    /// block has its words already, but as no branch is delayed yet, its branch follows them.
    pub fn words(&self) -> Vec<Word> {
        let (starts, positions) = (self.starts(), self.positions());
        let mut words = vec![Word::new(); starts[self.blocks.len()] as usize];
        for (block, start) in self.blocks.iter().zip(&starts) {
            for (index, &Inst { mut operation, origin, place }) in (0..).zip(&block.insts) {
                if let Some(target) = operation.opcode.target_mut() {
                    *target = starts[positions[target]];
                }
                let is_undelayed =
                    self.phase == Phase::Selected && operation.opcode.target().is_some();
                let word = start
                    + block.length.map_or(index, |end| if is_undelayed { end } else { place.word });
                words[word as usize].push(Issued {
                    slot: place.slot,
                    operation,
                    origin: Some(origin),
                });
            }
        }
        words.iter_mut().for_each(|word| word.order_by_key(|it| it.slot));
        words
    }
}

impl Snapshot for Program {
    fn level(&self) -> Level {
        Level::Lowered
    }

    fn listing(&self) -> Listing {
        print::listing(self)
    }

    fn size(&self) -> usize {
        self.insts().count()
    }

    fn executor(&self, _: NumberModel) -> Box<dyn Executor + '_> {
        let (machine, words) = (self.timing(), Cow::Owned(self.words()));
        Box::new(Simulator {
            machine,
            words,
            layout: &self.layout,
            interface: &self.interface,
            is_ir: true,
        })
    }
}

impl Ir for Program {
    fn validate(&self) -> Result<(), InvalidIr> {
        let positions = self.positions();
        for (position, block) in self.blocks.iter().enumerate() {
            let operations = || block.insts.iter().map(|it| it.operation);
            let problem = if positions[&block.label] != position {
                "shares its label"
            } else if operations().rev().skip(1).any(|it| it.opcode.target().is_some()) {
                "branches before its end"
            } else if block.target().is_some_and(|it| !positions.contains_key(&it)) {
                "branches to no block"
            } else if block.target().is_some() && position + 1 == self.blocks.len() {
                "is the last, but branches"
            } else if operations().any(|it| it.excess_constant().is_some()) {
                "has an operation with too many constants"
            } else if self.phase != Phase::Selected && block.length.is_none() {
                "is not scheduled"
            } else {
                continue;
            };
            return Err(InvalidIr::new(format!("b{}", block.label), problem));
        }
        match violations(&self.timing(), &self.words()).first() {
            Some(it) => {
                Err(InvalidIr::new(format!("word {}", it.at), format!("breaks {}", it.rule.name)))
            }
            None => Ok(()),
        }
    }
}
