//! One operation, its operands, and the units that can do it.

use base::trace::Origin;
use cranelift_entity::entity_impl;
use nir::mask_lanes;
use smallvec::SmallVec;

use super::{BlockId, Reg, Row};
use crate::isa::{
    Condition, IDENTITY, Modifier, Opcode, Preparation, Selectors, Unit, UnitSet, VaryingInput,
    selected_lanes,
};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(u32);
entity_impl!(NodeId, "node ");

/// An operation. The comments list each one's operands in brackets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// Arithmetic. A product is scaled by 2 to the power `scale`. A select takes its condition from
    /// the node that targets the scalar multiplier's pipeline register.
    Alu {
        opcode: Opcode,
        scale: i8,
    },
    /// Up to four constants or uniforms. The scheduler packs together those that one word reads.
    Immediate(Row),
    /// Loads `lanes` varying values from `index * lanes`, or a built-in input, or the operand
    /// \[vector\].
    Varying {
        input: VaryingInput,
        preparation: Preparation,
        index: u8,
        lanes: u8,
    },
    /// \[\] or \[level\]. The coordinate is the node that targets the varying unit's pipeline register.
    Texture {
        sampler: u16,
        cube: bool,
        explicit_level: bool,
    },
    /// \[offset\]: a row of the indexed uniforms.
    LoadUniform {
        slot: u32,
    },
    /// \[\] or \[offset\]. `array` is the first slot that the access could reach.
    LoadStack {
        slot: u32,
        array: u32,
    },
    /// \[data\] or \[data, offset\]. Lanes outside the mask are overwritten with anything.
    StoreStack {
        slot: u32,
        array: u32,
    },
    /// Stores values that share a physical register. Operand `i` gives lane `i`, if the mask
    /// includes it.
    Spill {
        slot: u32,
    },
    /// \[a, b\], or \[\] if it is always taken.
    Branch {
        condition: Condition,
        target: BlockId,
    },
    /// \[a, b\]: a branch to the last block, which discards. It may appear in the middle of a
    /// block, since control never returns.
    DiscardIf(Condition),
    Discard,
    /// Reads the pixel's colour in the tile buffer. It fills a whole register, whatever its mask.
    FrameColor,
}

impl Op {
    pub const MOV: Op = Op::alu(Opcode::Mov);

    pub const fn alu(opcode: Opcode) -> Op {
        Op::Alu { opcode, scale: 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Register(Reg),
    Immediate(NodeId),
    /// This unit's result in the same word.
    Pipeline(Unit),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    None,
    Register(Reg),
    /// Before scheduling, such a node comes directly before its reader and the two share a word.
    Pipeline(Unit),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub source: Source,
    pub selectors: Selectors,
    pub absolute: bool,
    pub negate: bool,
}

impl Operand {
    pub fn whole(source: Source) -> Self {
        Self { source, selectors: IDENTITY, absolute: false, negate: false }
    }

    pub fn register(self) -> Option<Reg> {
        match self.source {
            Source::Register(register) => Some(register),
            _ => None,
        }
    }

    pub fn has_modifiers(self) -> bool {
        self.absolute || self.negate
    }

    pub fn negated(self) -> Self {
        Self { negate: !self.negate, ..self }
    }

    /// An operand that has, at every position, the value that this one has at `position`.
    pub fn broadcast(self, position: u8) -> Self {
        Self { selectors: [self.selectors[usize::from(position)]; 4], ..self }
    }

    /// The equivalent operand that reads `inner` directly, given that this one's register is a copy
    /// of `inner`.
    pub fn through(self, inner: Operand) -> Self {
        Self {
            source: inner.source,
            selectors: self.selectors.map(|lane| inner.selectors[usize::from(lane)]),
            absolute: self.absolute || inner.absolute,
            negate: self.negate ^ (inner.negate && !self.absolute),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub op: Op,
    pub target: Target,
    /// The positions that it computes or stores. A branch has only x, and a dead node has none.
    pub mask: u8,
    pub modifier: Modifier,
    pub operands: SmallVec<[Operand; 2]>,
    /// Only rewrites that keep every bit are allowed.
    pub exact: bool,
    pub origin: Origin,
}

impl Node {
    pub fn new(
        op: Op,
        target: Target,
        mask: u8,
        operands: impl IntoIterator<Item = Operand>,
        origin: Origin,
    ) -> Self {
        let operands = operands.into_iter().collect();
        Self { op, target, mask, modifier: Modifier::None, operands, exact: false, origin }
    }

    pub fn mov(target: Reg, mask: u8, source: Operand, origin: Origin) -> Self {
        Self::new(Op::MOV, Target::Register(target), mask, [source], origin)
    }

    /// Reads `source` wherever it read its copy.
    pub fn substitute(&mut self, copy: Reg, source: Operand) {
        let reading = self.operands.iter_mut().filter(|it| it.register() == Some(copy));
        reading.for_each(|operand| *operand = operand.through(source));
    }

    pub fn opcode(&self) -> Option<Opcode> {
        match self.op {
            Op::Alu { opcode, .. } => Some(opcode),
            _ => None,
        }
    }

    pub fn written(&self) -> Option<Reg> {
        match self.target {
            Target::Register(register) => Some(register),
            _ => None,
        }
    }

    /// Whether it passes its result to the next node in a pipeline register, so that the two must
    /// share a word. This applies only before scheduling.
    pub fn is_glued(&self) -> bool {
        matches!(self.target, Target::Pipeline(_))
    }

    /// The unit whose result it takes without naming it.
    pub fn implicit_input(&self) -> Option<Unit> {
        match self.op {
            Op::Texture { .. } => Some(Unit::Varying),
            Op::Alu { opcode: Opcode::Select, .. } => Some(Unit::ScalarMultiply),
            _ => None,
        }
    }

    /// Whether it loads a varying into a register, which can be done again at any time.
    pub fn is_reloadable(&self) -> bool {
        matches!(self.op, Op::Varying { .. }) && self.written().is_some()
    }

    /// Whether it needs the other threads of the quad to be still running.
    pub fn reads_neighbours(&self) -> bool {
        matches!(self.op, Op::Texture { .. }) || self.opcode().is_some_and(Opcode::is_derivative)
    }

    /// The positions at which an operand is read.
    pub fn positions(&self, operand: usize) -> u8 {
        match (self.op, operand) {
            (Op::Alu { opcode, .. }, _) => opcode.summed_lanes().unwrap_or(self.mask),
            (Op::Varying { .. } | Op::StoreStack { .. }, 0) => self.mask,
            (Op::Spill { .. }, _) => self.mask & 1 << operand,
            _ => 1,
        }
    }

    /// The lanes of its source that an operand reads.
    pub fn lanes_read(&self, operand: usize) -> u8 {
        selected_lanes(self.operands[operand].selectors, self.positions(operand))
    }

    /// The registers that it reads, each with its lanes.
    pub fn reads(&self) -> impl Iterator<Item = (Reg, u8)> {
        let operands = self.operands.iter().enumerate();
        operands.filter_map(|(index, operand)| Some((operand.register()?, self.lanes_read(index))))
    }

    /// Whether its operands must be general registers.
    pub fn needs_registers(&self) -> bool {
        !matches!(self.op, Op::Alu { .. } | Op::Branch { .. } | Op::DiscardIf(_))
    }

    /// Moves each result from position `i` to the positions in `positions[i]`.
    pub fn move_results(&mut self, positions: [u8; 4]) {
        let old_mask = self.mask;
        self.mask = mask_lanes(old_mask).fold(0, |mask, old| mask | positions[usize::from(old)]);
        if self.opcode().is_some_and(|opcode| opcode.summed_lanes().is_some()) {
            return;
        }
        for operand in &mut self.operands {
            let selectors = operand.selectors;
            for old in mask_lanes(old_mask).map(usize::from) {
                for new in mask_lanes(positions[old]) {
                    operand.selectors[usize::from(new)] = selectors[old];
                }
            }
        }
    }

    /// The operand that can be the scalar of the combiner's multiply.
    pub fn combiner_scalar(&self) -> Option<usize> {
        let plain = self.op == Op::alu(Opcode::Mul) && self.modifier == Modifier::None;
        let fits = |index: &usize| {
            self.lanes_read(*index).count_ones() == 1 && !self.operands[1 - index].absolute
        };
        if plain { (0..2).find(fits) } else { None }
    }

    /// The units that can do it. The combiner can also copy, if it is given a constant 1.
    pub fn units(&self) -> UnitSet {
        let opcode = match (self.op, self.target) {
            (_, Target::Pipeline(unit)) => return UnitSet::of(unit),
            (Op::Alu { opcode, .. }, _) => opcode,
            (Op::Varying { .. }, _) => return UnitSet::of(Unit::Varying),
            (Op::Texture { .. }, _) => return UnitSet::of(Unit::Texture),
            (Op::Immediate(_) | Op::LoadUniform { .. } | Op::LoadStack { .. }, _) => {
                return UnitSet::of(Unit::Load);
            }
            (Op::StoreStack { .. } | Op::Spill { .. } | Op::FrameColor, _) => {
                return UnitSet::of(Unit::Store);
            }
            (Op::Branch { .. } | Op::DiscardIf(_) | Op::Discard, _) => {
                return UnitSet::of(Unit::Branch);
            }
        };
        let mut units = opcode.units(self.mask);
        if self.combiner_scalar().is_some() {
            units = units.with(Unit::Combine);
        }
        units
    }

    /// Whether it is a `mov` with no output modifier.
    pub fn is_plain_copy(&self) -> bool {
        self.op == Op::MOV && self.modifier == Modifier::None
    }
}
