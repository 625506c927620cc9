//! The decoded form of an instruction.

use smallvec::{SmallVec, smallvec};

use super::{Modifier, Opcode, Unit};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Instruction {
    pub stop: bool,
    pub sync: bool,
    pub prefetch: bool,
    /// The length of the next instruction in memory.
    pub next_count: u8,
    /// The operation of each unit, indexed by [`Unit`].
    pub operations: [Option<Operation>; Unit::COUNT],
}

impl Instruction {
    pub fn get(&self, unit: Unit) -> Option<&Operation> {
        self.operations[unit as usize].as_ref()
    }

    /// The operations that are present, in the order of their fields.
    pub fn iter(&self) -> impl Iterator<Item = (Unit, &Operation)> {
        Unit::ALL.into_iter().filter_map(|unit| Some((unit, self.get(unit)?)))
    }

    /// The length in dwords, control word included.
    pub fn count(&self) -> u8 {
        1 + self.iter().map(|(unit, _)| unit.bits()).sum::<u32>().div_ceil(32) as u8
    }

    /// Its branch, unless that is a discard.
    pub fn jump(&self) -> Option<&Branch> {
        match self.get(Unit::Branch)? {
            Operation::Branch(branch) if !branch.discard => Some(branch),
            _ => None,
        }
    }

    pub fn discards(&self) -> bool {
        matches!(self.get(Unit::Branch), Some(Operation::Branch(branch)) if branch.discard)
    }

    /// Whether control can continue to the next instruction in memory.
    pub fn falls_through(&self) -> bool {
        let always_leaves = matches!(self.get(Unit::Branch),
            Some(Operation::Branch(branch)) if branch.condition == Condition::ALWAYS);
        !self.stop && !always_leaves
    }

    /// Whether it looks at the neighbouring threads.
    pub fn needs_sync(&self) -> bool {
        self.iter().any(|(unit, operation)| match operation {
            Operation::Texture(_) => true,
            Operation::Alu(alu) => alu.opcode(unit).is_some_and(Opcode::is_derivative),
            _ => false,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Varying(Varying),
    Texture(Texture),
    Load(Access),
    /// An operation of a multiplier, an adder or the combiner.
    Alu(Alu),
    Store(Access),
    Branch(Branch),
    Constant([u16; 4]),
}

/// For each lane of a result, the lane of the operand that it reads.
pub type Selectors = [u8; 4];
pub const IDENTITY: Selectors = [0, 1, 2, 3];

/// A scalar operand has its lane in all four selectors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Operand {
    pub register: u8,
    pub selectors: Selectors,
    pub absolute: bool,
    pub negate: bool,
}

/// Some lanes of one register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lanes {
    pub register: u8,
    pub mask: u8,
}

impl Lanes {
    pub fn overlaps(self, other: Lanes) -> bool {
        self.register == other.register && self.mask & other.mask != 0
    }
}

/// The mask of the lanes that `selectors` picks for the positions in `mask`.
pub fn selected_lanes(selectors: Selectors, mask: u8) -> u8 {
    let [x, y, z, w] = selectors;
    (mask & 1) << x | (mask >> 1 & 1) << y | (mask >> 2 & 1) << z | (mask >> 3 & 1) << w
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Alu {
    /// The opcode as this unit numbers it.
    pub number: u8,
    /// The layout of the combiner's field. Other units ignore it.
    pub form: CombinerForm,
    pub a: Operand,
    pub b: Operand,
    /// `a` is the matching multiplier's result, whatever its register.
    pub forwarded: bool,
    pub destination: Lanes,
    pub modifier: Modifier,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CombinerForm {
    #[default]
    Function,
    AtanStart,
    AtanFinish,
    /// The scalar `a` times the vector `b`.
    Multiply,
}

impl Alu {
    pub fn opcode(&self, unit: Unit) -> Option<Opcode> {
        match self.form {
            CombinerForm::Multiply => Some(Opcode::Mul),
            CombinerForm::AtanFinish => Some(Opcode::AtanFinish),
            _ => Opcode::from_number(unit, self.number),
        }
    }

    /// The multipliers whose results it takes without a register, when it runs in `unit`.
    pub fn multipliers_read(&self, unit: Unit) -> impl Iterator<Item = Unit> + use<> {
        let operand = if self.forwarded { unit.forwarder() } else { None };
        let condition = (self.opcode(unit) == Some(Opcode::Select)).then_some(Unit::ScalarMultiply);
        operand.into_iter().chain(condition)
    }

    /// The power of two by which a multiplier scales its product.
    pub fn scale(&self, unit: Unit) -> i8 {
        let scales = unit != Unit::Combine && self.opcode(unit) == Some(Opcode::Mul);
        if scales { (self.number as i8) << 5 >> 5 } else { 0 }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Varying {
    /// The code that selects both [`Varying::input`] and [`Varying::preparation`].
    pub form: u8,
    pub address: Address,
    pub source: Operand,
    pub destination: Lanes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VaryingInput {
    Memory,
    Register,
    FragCoord,
    PointCoord,
    FrontFacing,
}

/// What the varying unit does to its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preparation {
    None,
    DivideByZ,
    DivideByW,
    Cube,
    Normalize,
    Unknown,
}

const VARYING_FORMS: [(VaryingInput, Preparation); 16] = [
    (VaryingInput::Memory, Preparation::None),
    (VaryingInput::Memory, Preparation::Unknown),
    (VaryingInput::Memory, Preparation::DivideByZ),
    (VaryingInput::Memory, Preparation::DivideByW),
    (VaryingInput::Register, Preparation::None),
    (VaryingInput::Register, Preparation::Unknown),
    (VaryingInput::Register, Preparation::DivideByZ),
    (VaryingInput::Register, Preparation::DivideByW),
    (VaryingInput::Memory, Preparation::Cube),
    (VaryingInput::Register, Preparation::Cube),
    (VaryingInput::Register, Preparation::Normalize),
    (VaryingInput::FragCoord, Preparation::None),
    (VaryingInput::PointCoord, Preparation::None),
    (VaryingInput::FrontFacing, Preparation::None),
    (VaryingInput::FrontFacing, Preparation::Unknown),
    (VaryingInput::FrontFacing, Preparation::Unknown),
];

impl Varying {
    /// The destination that only feeds the texture unit.
    pub const NO_REGISTER: u8 = 15;

    /// The smallest mask that covers `mask` and starts at lane x without a gap.
    pub fn loadable_mask(mask: u8) -> u8 {
        u8::MAX.unbounded_shr(mask.leading_zeros())
    }

    pub fn form_of(input: VaryingInput, preparation: Preparation) -> Option<u8> {
        VARYING_FORMS.iter().position(|&form| form == (input, preparation)).map(|form| form as u8)
    }

    pub fn input(&self) -> VaryingInput {
        VARYING_FORMS[usize::from(self.form)].0
    }

    pub fn preparation(&self) -> Preparation {
        VARYING_FORMS[usize::from(self.form)].1
    }
}

/// An access covers `lanes` values from `(index + offset) * lanes`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Address {
    /// The size of the access, which is 1, 2 or 4 lanes.
    pub lanes: u8,
    pub index: i32,
    pub offset: Option<Operand>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Texture {
    pub sampler: u16,
    pub sampler_offset: Option<Operand>,
    pub kind: u8,
    pub level: Option<Operand>,
    /// `level` is the level itself, not a bias.
    pub explicit_level: bool,
}

impl Texture {
    pub const CUBE: u8 = 31;
}

/// A load, a store, or the framebuffer read that shares the store's field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Access {
    pub memory: u8,
    pub address: Address,
    /// What a store writes, or the register that a framebuffer read fills.
    pub data: Operand,
}

impl Access {
    pub const UNIFORMS: u8 = 0;
    pub const STACK: u8 = 3;
    pub const FRAMEBUFFER_DEPTH: u8 = 14;
    pub const FRAMEBUFFER_COLOR: u8 = 15;

    /// What a framebuffer read writes.
    pub fn whole_register(&self) -> Lanes {
        Lanes { register: self.data.register, mask: 15 }
    }

    pub fn reads_framebuffer(&self) -> bool {
        self.memory >= Self::FRAMEBUFFER_DEPTH
    }

    /// The mnemonic that it has in the store unit.
    pub fn store_name(&self) -> &'static str {
        match self.memory {
            Self::FRAMEBUFFER_COLOR => "fb_color",
            Self::FRAMEBUFFER_DEPTH => "fb_depth",
            _ => "store.t",
        }
    }
}

/// The orderings of a branch's operands for which it is taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Condition(pub u8);

impl Condition {
    pub const GREATER: Self = Self(1);
    pub const EQUAL: Self = Self(2);
    pub const GREATER_OR_EQUAL: Self = Self(3);
    pub const LESS: Self = Self(4);
    pub const NOT_EQUAL: Self = Self(5);
    pub const ALWAYS: Self = Self(7);

    pub fn inverse(self) -> Self {
        Self(self.0 ^ Self::ALWAYS.0)
    }

    pub fn name(self) -> &'static str {
        ["nv", "gt", "eq", "ge", "lt", "ne", "le", "always"][usize::from(self.0)]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Branch {
    pub discard: bool,
    pub condition: Condition,
    pub a: Operand,
    pub b: Operand,
    /// The distance in dwords from the start of this instruction.
    pub target: i32,
    pub target_count: u8,
}

impl Operation {
    /// The register lanes that it reads. A forwarded operand reads none.
    pub fn reads(&self, unit: Unit) -> SmallVec<[Lanes; 2]> {
        let (operands, mask): (SmallVec<[Option<Operand>; 2]>, u8) = match *self {
            Operation::Varying(varying) if varying.input() == VaryingInput::Register => {
                let copies = varying.destination.register != Varying::NO_REGISTER;
                (
                    smallvec![Some(varying.source)],
                    if copies { varying.destination.mask } else { 15 },
                )
            }
            Operation::Varying(Varying { address, .. })
            | Operation::Load(Access { address, .. }) => (smallvec![address.offset], 1),
            Operation::Texture(texture) => (smallvec![texture.level, texture.sampler_offset], 1),
            Operation::Alu(alu) => {
                let opcode = alu.opcode(unit).unwrap_or(Opcode::Mov);
                let written = Some(alu.destination.mask).filter(|&mask| mask != 0);
                let a = (!alu.forwarded).then_some(alu.a);
                let b = (opcode.operands() == 2).then_some(alu.b);
                (smallvec![a, b], opcode.summed_lanes().or(written).unwrap_or(15))
            }
            Operation::Store(store) if !store.reads_framebuffer() => {
                (smallvec![Some(store.data), store.address.offset], (1 << store.address.lanes) - 1)
            }
            Operation::Branch(branch) if branch.condition != Condition::ALWAYS => {
                (smallvec![Some(branch.a), Some(branch.b)], 1)
            }
            _ => (SmallVec::new(), 0),
        };
        let lanes = |Operand { register, selectors, .. }| Lanes {
            register,
            mask: selected_lanes(selectors, mask),
        };
        operands.into_iter().flatten().map(lanes).collect()
    }

    /// The register lanes that it writes.
    pub fn writes(&self) -> Option<Lanes> {
        let lanes = match *self {
            Operation::Varying(Varying { destination, .. }) => {
                Some(destination).filter(|lanes| lanes.register != Varying::NO_REGISTER)
            }
            Operation::Alu(alu) => Some(alu.destination),
            Operation::Store(read) if read.reads_framebuffer() => {
                let mask = if read.memory == Access::FRAMEBUFFER_COLOR { 15 } else { 1 };
                Some(Lanes { register: read.data.register, mask })
            }
            _ => None,
        };
        lanes.filter(|lanes| lanes.mask != 0)
    }
}
