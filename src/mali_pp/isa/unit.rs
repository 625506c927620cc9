//! The units of the pipeline. Each has one optional field in an instruction.

/// The units are listed in the order of their fields in an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unit {
    Varying,
    Texture,
    Load,
    VectorMultiply,
    ScalarMultiply,
    VectorAdd,
    ScalarAdd,
    Combine,
    Store,
    Branch,
    Constant0,
    Constant1,
}

struct UnitInfo {
    name: &'static str,
    stage: u8,
    bits: u32,
    help: &'static str,
}

const fn unit(name: &'static str, stage: u8, bits: u32, help: &'static str) -> UnitInfo {
    UnitInfo { name, stage, bits, help }
}

#[rustfmt::skip]
const TABLE: [UnitInfo; Unit::COUNT] = [
    unit("vary", 1, 34, "Varying unit: interpolates a varying, or gives the texture unit its coordinate."),
    unit("texl", 2, 62, "Texture unit: samples at the varying unit's result. The texel is ^texture until the instruction ends."),
    unit("unif", 3, 41, "Load unit: reads four uniform or stack values. They are ^uniform until the instruction ends."),
    unit("vmul", 4, 43, "Vector multiplier v0: multiplies or compares up to four lanes."),
    unit("smul", 4, 30, "Scalar multiplier s0: multiplies or compares one lane, and gives a select its condition."),
    unit("vadd", 5, 44, "Vector adder v1: adds, rounds, compares or selects up to four lanes. It sees the multipliers' results."),
    unit("sadd", 5, 31, "Scalar adder s1: adds, rounds, compares or selects one lane. It sees the multipliers' results."),
    unit("comb", 6, 30, "Combiner s2: one scalar function, or a scalar times a vector. It sees the adders' results."),
    unit("stor", 6, 41, "Store unit: writes a register to the thread's stack."),
    unit("brch", 6, 73, "Branch unit: compares two scalars and jumps, or discards the fragment."),
    unit("const0", 0, 64, "Four fp16 constants that any arithmetic unit of the instruction may read."),
    unit("const1", 0, 64, "Four more fp16 constants."),
];

impl Unit {
    pub const COUNT: usize = 12;
    pub const ALL: [Unit; Unit::COUNT] = {
        use Unit::*;
        [
            Varying,
            Texture,
            Load,
            VectorMultiply,
            ScalarMultiply,
            VectorAdd,
            ScalarAdd,
            Combine,
            Store,
            Branch,
            Constant0,
            Constant1,
        ]
    };
    /// The units that compute.
    pub const ARITHMETIC: [Unit; 5] = {
        use Unit::*;
        [VectorMultiply, ScalarMultiply, VectorAdd, ScalarAdd, Combine]
    };

    /// What follows the mnemonic of an operation in each of [`Unit::ARITHMETIC`].
    pub const SUFFIXES: [&str; 5] = [".v0", ".s0", ".v1", ".s1", ".s2"];

    /// All units, earliest stage first.
    pub fn in_pipeline_order() -> impl Iterator<Item = Unit> {
        let (others, constants) = Unit::ALL.split_at(Unit::Constant0 as usize);
        constants.iter().chain(others).copied()
    }

    pub fn name(self) -> &'static str {
        TABLE[self as usize].name
    }

    pub fn help(self) -> &'static str {
        TABLE[self as usize].help
    }

    /// A unit sees what earlier stages of its instruction wrote, and nothing of its own stage.
    pub fn stage(self) -> u8 {
        TABLE[self as usize].stage
    }

    pub fn bits(self) -> u32 {
        TABLE[self as usize].bits
    }

    /// Whether it is one of the one-lane multiplier and adder.
    pub fn is_scalar(self) -> bool {
        matches!(self, Unit::ScalarMultiply | Unit::ScalarAdd)
    }

    /// The multiplier whose result this adder can read without a register.
    pub fn forwarder(self) -> Option<Unit> {
        match self {
            Unit::VectorAdd => Some(Unit::VectorMultiply),
            Unit::ScalarAdd => Some(Unit::ScalarMultiply),
            _ => None,
        }
    }

    /// The register number under which later stages read its result.
    pub fn pipeline_register(self) -> Option<u8> {
        match self {
            Unit::Constant0 => Some(12),
            Unit::Constant1 => Some(13),
            Unit::Texture => Some(14),
            Unit::Load => Some(15),
            _ => None,
        }
    }

    pub fn of_pipeline_register(register: u8) -> Option<Unit> {
        Unit::ALL.into_iter().find(|unit| unit.pipeline_register() == Some(register))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct UnitSet(u16);

impl UnitSet {
    pub fn of(unit: Unit) -> Self {
        Self(1 << unit as u16)
    }

    pub fn with(self, unit: Unit) -> Self {
        Self(self.0 | 1 << unit as u16)
    }

    pub fn without(self, other: UnitSet) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn contains(self, unit: Unit) -> bool {
        self.0 >> unit as u16 & 1 != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn len(self) -> u32 {
        self.0.count_ones()
    }

    pub fn iter(self) -> impl Iterator<Item = Unit> + Clone {
        let mut bits = self.0;
        std::iter::from_fn(move || {
            let unit = Unit::ALL.get(bits.trailing_zeros() as usize)?;
            bits &= bits - 1;
            Some(*unit)
        })
    }
}

impl FromIterator<Unit> for UnitSet {
    fn from_iter<I: IntoIterator<Item = Unit>>(units: I) -> Self {
        units.into_iter().fold(Self::default(), Self::with)
    }
}
