//! ppir: the pixel processor's own IR, from instruction selection to just before encoding.
//!
//! Nodes read and write lanes of virtual registers. It is not SSA: a vector may be written lane by
//! lane, and a variable many times. Scheduling groups the nodes of each block into words, and
//! `validate.rs` lists what holds in each phase.

mod execute;
mod immediates;
mod node;
mod print;
mod validate;

use backend::flow;
use base::machine::{Binding, Executor, Interface, Location, NumberModel, UniformWord};
use base::trace::{InvalidIr, Ir, Level, Origin, Origins, Snapshot};
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use view::Listing;

pub use self::immediates::{Immediate, ImmediatePorts, Row};
pub use self::node::{Node, NodeId, Op, Operand, Source, Target};
use crate::isa::{self, MaskText, Selectors, Unit, selected_lanes};

/// A register. The first six are the physical ones, which appear only after registers are assigned.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(u32);
entity_impl!(Reg, "reg_");

impl Reg {
    pub fn physical(number: u8) -> Self {
        Self(number.into())
    }

    pub fn is_physical(self) -> bool {
        self.0 < isa::REGISTERS.into()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId(u32);
entity_impl!(BlockId, "block_");

#[derive(Clone, Copy, Debug, Default)]
pub struct Register {
    /// A lane may be written more than once, so a read may not be moved freely.
    pub variable: bool,
    /// Each lane must be assigned the same lane of a physical register, because outputs, stores and
    /// varyings cannot swizzle.
    pub in_order: bool,
    pub place: Option<Place>,
}

/// The physical location of a virtual register. Its lanes may be any lanes of one physical
/// register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub register: u8,
    /// The physical lane of each virtual lane.
    pub lanes: Selectors,
}

impl Place {
    /// The text of the physical lanes that hold the virtual lanes in `mask`, such as `$2.zw`.
    pub fn name(self, mask: u8) -> String {
        format!("${}{}", self.register, MaskText(selected_lanes(self.lanes, mask)))
    }
}

/// One instruction: a node or a gap for each [`Unit`].
pub type Word = [Option<NodeId>; Unit::COUNT];

/// The nodes of a word, earliest stage first.
pub fn in_pipeline_order(word: &Word) -> impl Iterator<Item = (Unit, NodeId)> {
    Unit::in_pipeline_order().filter_map(|unit| Some((unit, word[unit as usize]?)))
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    /// A branch can only be the last node. After scheduling, these are the nodes of `words` in
    /// pipeline order.
    pub nodes: Vec<NodeId>,
    pub words: Vec<Word>,
    /// The thread ends here. Otherwise it goes on to the next block, unless a branch is taken.
    pub stops: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Output {
    pub location: Location,
    pub register: Reg,
    pub mask: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Selected,
    Scheduled,
    Assigned,
}

#[derive(Clone, Debug)]
pub struct Program {
    pub interface: Interface,
    pub phase: Phase,
    /// Every node that was ever made. Those in no block are immediates, or dead.
    pub nodes: PrimaryMap<NodeId, Node>,
    pub registers: PrimaryMap<Reg, Register>,
    /// The blocks in layout order. If the shader has a conditional discard, the last block holds
    /// only the discard that it branches to.
    pub blocks: PrimaryMap<BlockId, Block>,
    pub inputs: Vec<Binding>,
    pub outputs: Vec<Output>,
    /// What each [`Immediate::Uniform`] stands for.
    pub uniforms: Vec<UniformWord>,
    /// The start of uniform memory: the arrays that are indexed at run time, or all of it if its layout
    /// is Mesa's.
    pub indexed_uniforms: Vec<Row>,
    pub stack_slots: u32,
    /// The first stack slots hold arrays, and the rest spills.
    pub array_slots: u32,
}

impl Program {
    pub fn new(interface: Interface) -> Self {
        Self {
            interface,
            phase: Phase::Selected,
            nodes: PrimaryMap::new(),
            registers: (0..isa::REGISTERS).map(|_| Register::default()).collect(),
            blocks: PrimaryMap::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            uniforms: Vec::new(),
            indexed_uniforms: Vec::new(),
            stack_slots: 0,
            array_slots: 0,
        }
    }

    /// Whether the rasteriser's y runs against GL's, which swaps the operands of `dFdy`.
    pub fn reverses_rows(&self) -> bool {
        self.interface.window_y == base::machine::WindowY::ReversedAndTransformed
    }

    pub fn temporary(&mut self) -> Reg {
        self.registers.push(Register::default())
    }

    pub fn in_order_temporary(&mut self) -> Reg {
        self.registers.push(Register { in_order: true, ..Register::default() })
    }

    /// Adds a node, and gives it a fresh origin that derives from `node.origin`.
    pub fn add(&mut self, mut node: Node, origins: &mut Origins) -> NodeId {
        node.origin = origins.made_from(node.origin);
        self.nodes.push(node)
    }

    /// An operand that reads `row`.
    pub fn immediate(&mut self, row: Row, origin: Origin, origins: &mut Origins) -> Operand {
        let node = self.add(Node::new(Op::Immediate(row), Target::None, 15, [], origin), origins);
        Operand::whole(Source::Immediate(node))
    }

    /// The values that an immediate operand gives the positions in `mask`.
    pub fn immediate_row(&self, operand: &Operand, mask: u8) -> Option<Row> {
        let Source::Immediate(node) = operand.source else { return None };
        let Op::Immediate(row) = self.nodes[node].op else { return None };
        Some(std::array::from_fn(|position| match mask >> position & 1 {
            0 => Immediate::Unused,
            _ => row[usize::from(operand.selectors[position])],
        }))
    }

    /// The constant that an operand has at all positions in `mask`, modifiers applied.
    pub fn constant(&self, operand: &Operand, mask: u8) -> Option<f32> {
        let row = self.immediate_row(operand, mask)?;
        let first = row[mask.trailing_zeros() as usize % 4];
        let value = first.constant()?;
        let value = if operand.absolute { value.abs() } else { value };
        let all_equal = row.iter().all(|&lane| lane == first || lane == Immediate::Unused);
        all_equal.then_some(if operand.negate { -value } else { value })
    }

    /// The condition and target of the branch that ends the block.
    pub fn branch(&self, block: BlockId) -> Option<(isa::Condition, BlockId)> {
        match self.nodes[*self.blocks[block].nodes.last()?].op {
            Op::Branch { condition, target } => Some((condition, target)),
            _ => None,
        }
    }

    pub fn successors(&self, block: BlockId) -> impl Iterator<Item = BlockId> + use<> {
        let branch = self.branch(block);
        let jumps = branch.is_some_and(|(condition, _)| condition == isa::Condition::ALWAYS);
        let next = (!jumps && !self.blocks[block].stops).then(|| BlockId::new(block.index() + 1));
        next.into_iter().chain(branch.map(|(_, target)| target))
    }

    /// The first and last block of each loop, in order of the first.
    pub fn loops(&self) -> Vec<(BlockId, BlockId)> {
        let targets = self.blocks.keys().map(|block| Some(self.branch(block)?.1.index()));
        let blocks = |(first, last)| (BlockId::new(first), BlockId::new(last));
        flow::loops(targets).into_iter().map(blocks).collect()
    }

    /// The nodes of all blocks, in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (BlockId, NodeId)> {
        let blocks = self.blocks.iter();
        blocks.flat_map(|(id, block)| block.nodes.iter().map(move |&node| (id, node)))
    }

    /// The words of all blocks, in order.
    pub fn words(&self) -> impl Iterator<Item = &Word> {
        self.blocks.values().flat_map(|block| &block.words)
    }

    pub fn node_in(&self, word: &Word, unit: Unit) -> Option<&Node> {
        word[unit as usize].map(|id| &self.nodes[id])
    }

    /// Whether the node accesses a spill slot, rather than an array, on the stack.
    pub fn is_spill_or_fill(&self, node: &Node) -> bool {
        match node.op {
            Op::LoadStack { slot, .. } | Op::StoreStack { slot, .. } | Op::Spill { slot } => {
                slot >= self.array_slots
            }
            _ => false,
        }
    }

    /// Splits unscheduled nodes into the runs that must share a word.
    pub fn tasks<'a>(&self, nodes: &'a [NodeId]) -> Vec<&'a [NodeId]> {
        nodes.split_inclusive(|&id| !self.nodes[id].is_glued()).collect()
    }

    /// Takes the nodes whose mask has become empty out of their blocks.
    pub fn sweep(&mut self) {
        let nodes = &self.nodes;
        self.blocks.values_mut().for_each(|block| block.nodes.retain(|&id| nodes[id].mask != 0));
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
        self.iter().filter(|&(_, node)| !matches!(self.nodes[node].op, Op::Immediate(_))).count()
    }

    fn executor(&self, _: NumberModel) -> Box<dyn Executor + '_> {
        Box::new(execute::Interpreter::new(self))
    }
}

impl Ir for Program {
    fn validate(&self) -> Result<(), InvalidIr> {
        validate::validate(self)
    }
}
