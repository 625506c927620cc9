//! gpir: scalar operations in basic blocks.
//!
//! At first, a node's result can be used anywhere that the node dominates, and any operand can be
//! negated. Later passes restrict this, one [`Form`] at a time, to what the scheduler accepts. A
//! load takes no slot, because each reader fetches the value for itself.

pub mod assembly;
mod execute;
mod print;
mod validate;

use std::ops::{Index, IndexMut};

use base::machine::{Executor, Interface, Layout, NumberModel, UniformWord};
use base::trace::{InvalidIr, Ir, Level, Origin, Snapshot};
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use view::Listing;

pub use self::print::uniform_name;
use crate::isa::{Function, MEMORY_SLOTS, Opcode};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(u32);
entity_impl!(NodeId, "");

/// An assignable scalar, which is how a value gets from one block to another.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Variable(u32);
entity_impl!(Variable, "reg");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct UniformId(u32);
entity_impl!(UniformId, "uniform");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Operand {
    pub node: NodeId,
    pub negate: bool,
}

impl From<NodeId> for Operand {
    fn from(node: NodeId) -> Self {
        Self { node, negate: false }
    }
}

impl std::ops::Neg for Operand {
    type Output = Operand;

    fn neg(self) -> Operand {
        self.negated_if(true)
    }
}

impl Operand {
    pub fn negated_if(self, negate: bool) -> Operand {
        Operand { node: self.node, negate: self.negate != negate }
    }
}

/// An operation. The comments list each one's operands in brackets. Conditions are 0.0 or 1.0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Const(u32),
    Attribute {
        slot: u8,
        lane: u8,
    },
    /// A scalar whose place in memory the scheduler will choose.
    Uniform(UniformId),
    /// \[index\]: an element of a uniform array, counted from the vec4 `slot`.
    IndexedUniform {
        slot: u16,
        lane: u8,
    },
    LoadVariable(Variable),
    /// \[\] or \[index\]. `array` is the first vec4 of what the load can reach.
    LoadTemporary {
        array: u16,
        slot: u16,
        lane: u8,
    },

    Move,
    Not,
    /// An operation of the adders or multipliers, with its operands in the disassembly's order.
    Alu(Opcode),
    Function(Function),
    /// \[index\]: sets this address register, for the loads that have this node as their operand.
    SetAddress(u8),

    /// \[value\]
    StoreVarying {
        slot: u8,
        lane: u8,
    },
    /// \[value\]
    StoreVariable(Variable),
    /// \[value, address\]
    StoreTemporary {
        array: u16,
        lane: u8,
    },
    /// \[condition\]: branches to this block.
    Branch(usize),
    Jump(usize),
}

/// Storage that can be written more than once, so that its loads and stores have an order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Variable(Variable),
    /// One lane of all elements of an array.
    Temporary {
        array: u16,
        lane: u8,
    },
    Address(u8),
}

impl Op {
    /// Whether it has one value for the whole run. Such nodes belong to no block.
    pub fn is_invariant(self) -> bool {
        matches!(self, Op::Const(_) | Op::Attribute { .. } | Op::Uniform(_))
    }

    pub fn is_load(self) -> bool {
        self.is_invariant() || self.reads().is_some() || matches!(self, Op::IndexedUniform { .. })
    }

    pub fn has_result(self) -> bool {
        let is_store = matches!(
            self,
            Op::StoreVarying { .. } | Op::StoreVariable(_) | Op::StoreTemporary { .. }
        );
        !is_store && self.target().is_none()
    }

    pub fn target(self) -> Option<usize> {
        match self {
            Op::Branch(target) | Op::Jump(target) => Some(target),
            _ => None,
        }
    }

    pub fn reads(self) -> Option<Place> {
        match self {
            Op::LoadVariable(variable) => Some(Place::Variable(variable)),
            Op::LoadTemporary { array, lane, .. } => Some(Place::Temporary { array, lane }),
            _ => None,
        }
    }

    pub fn writes(self) -> Option<Place> {
        match self {
            Op::StoreVariable(variable) => Some(Place::Variable(variable)),
            Op::StoreTemporary { array, lane } => Some(Place::Temporary { array, lane }),
            Op::SetAddress(register) => Some(Place::Address(register)),
            _ => None,
        }
    }

    /// Whether the hardware can negate its operands.
    pub fn can_negate(self) -> bool {
        matches!(self, Op::Move | Op::Alu(_)) && self != Op::Alu(Opcode::Select)
    }
}

pub type Operands = SmallVec<[Operand; 3]>;

#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    pub operands: Operands,
    /// Only rewrites that keep every bit are allowed.
    pub exact: bool,
    pub origin: Origin,
}

/// A basic block. It falls through to the next one unless it ends in a jump.
#[derive(Clone, Debug, Default)]
pub struct Block {
    pub nodes: Vec<NodeId>,
    /// How many ifs and loops are around it. At depth 0 it runs exactly once.
    pub depth: u32,
    /// A bit for each register component that a variable holds somewhere in this block.
    pub reserved_lanes: u64,
}

/// How far a program has come. Each form keeps the rules of those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    Free,
    /// An operand is invariant or in its reader's block, and no store comes between a load and its reader.
    Local,
    /// Every variable has a register component.
    Allocated,
    /// There is no `Not`, and only adders and products negate.
    Legal,
    /// Every index is a `SetAddress` that is still in force where the load is read.
    Addressed,
}

#[derive(Clone, Debug)]
pub struct Program {
    pub interface: Interface,
    /// The attributes, the varyings, and the uniform arrays that are indexed at run time.
    pub layout: Layout,
    pub form: Form,
    /// Every node that was ever made. Those that no block holds or reads are dead.
    pub nodes: PrimaryMap<NodeId, Node>,
    pub blocks: Vec<Block>,
    pub uniforms: PrimaryMap<UniformId, UniformWord>,
    /// The register component of each variable, counted from `$0.x`, once it is allocated.
    pub variables: PrimaryMap<Variable, Option<u8>>,
    /// Temporaries take memory from this vec4 to the end.
    pub first_temporary: usize,
    pub loops: u32,
    invariants: FxHashMap<Op, NodeId>,
}

impl Program {
    pub fn new(interface: Interface) -> Self {
        Self {
            interface,
            layout: Layout::default(),
            form: Form::Free,
            nodes: PrimaryMap::new(),
            blocks: vec![Block::default()],
            uniforms: PrimaryMap::new(),
            variables: PrimaryMap::new(),
            first_temporary: MEMORY_SLOTS,
            loops: 0,
            invariants: FxHashMap::default(),
        }
    }

    /// Creates a node without placing it in a block.
    pub fn add(&mut self, op: Op, operands: &[Operand], origin: Origin) -> NodeId {
        self.nodes.push(Node { op, operands: Operands::from_slice(operands), exact: false, origin })
    }

    /// The one node for a constant, an attribute or a uniform.
    pub fn invariant(&mut self, op: Op, origin: impl FnOnce() -> Origin) -> Operand {
        if let Some(&node) = self.invariants.get(&op) {
            return node.into();
        }
        let node = self.add(op, &[], origin());
        self.invariants.insert(op, node);
        node.into()
    }

    pub fn constant(&self, operand: Operand) -> Option<f32> {
        let Op::Const(bits) = self[operand.node].op else { return None };
        Some(f32::from_bits(bits ^ u32::from(operand.negate) << 31))
    }

    /// Reserves vec4s for temporaries and returns the first, or `None` if they would overlap the
    /// uniform arrays.
    pub fn reserve_temporaries(&mut self, slots: usize) -> Option<u16> {
        let first = self.first_temporary.checked_sub(slots)?;
        (4 * first >= self.layout.uniforms.len()).then(|| {
            self.first_temporary = first;
            first as u16
        })
    }

    /// The nodes of all blocks, in order.
    pub fn placed(&self) -> impl DoubleEndedIterator<Item = NodeId> + '_ {
        self.blocks.iter().flat_map(|block| block.nodes.iter().copied())
    }

    /// The branch or jump that ends a block.
    pub fn exit(&self, block: usize) -> Option<NodeId> {
        self.blocks[block].nodes.last().copied().filter(|&node| self[node].op.target().is_some())
    }

    pub fn successors(&self, block: usize) -> impl Iterator<Item = usize> + use<> {
        let exit = self.exit(block).map(|node| self[node].op);
        let falls_through = !matches!(exit, Some(Op::Jump(_))) && block + 1 < self.blocks.len();
        falls_through.then_some(block + 1).into_iter().chain(exit.and_then(Op::target))
    }

    pub fn reachable_blocks(&self) -> Vec<bool> {
        let mut is_reached = vec![false; self.blocks.len()];
        let mut pending = vec![0];
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut is_reached[block], true) {
                pending.extend(self.successors(block));
            }
        }
        is_reached
    }

    pub fn predecessors(&self) -> Vec<SmallVec<[usize; 2]>> {
        let mut predecessors = vec![SmallVec::new(); self.blocks.len()];
        for block in 0..self.blocks.len() {
            self.successors(block).for_each(|successor| predecessors[successor].push(block));
        }
        predecessors
    }
}

impl Index<NodeId> for Program {
    type Output = Node;

    fn index(&self, node: NodeId) -> &Node {
        &self.nodes[node]
    }
}

impl IndexMut<NodeId> for Program {
    fn index_mut(&mut self, node: NodeId) -> &mut Node {
        &mut self.nodes[node]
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
        self.placed().filter(|&node| !self[node].op.is_load()).count()
    }

    fn executor(&self, _: NumberModel) -> Box<dyn Executor + '_> {
        Box::new(execute::Interpreter(self))
    }
}

impl Ir for Program {
    fn validate(&self) -> Result<(), InvalidIr> {
        validate::validate(self)
    }
}
