//! The arithmetic operations, with their numbers in each unit.

use std::sync::LazyLock;

use super::{Unit, UnitSet};

struct OpcodeInfo {
    name: &'static str,
    operands: usize,
    /// Its encoding in the multipliers, in the adders and in the combiner.
    numbers: [u8; 3],
    help: &'static str,
}

/// The unit does not have the operation.
const NO: u8 = u8::MAX;

macro_rules! opcodes {
    ($($opcode:ident $name:literal $operands:literal $numbers:expr, $help:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Opcode { $(#[doc = $help] $opcode),* }

        const ALL: &[Opcode] = &[$(Opcode::$opcode),*];
        const TABLE: &[OpcodeInfo] =
            &[$(OpcodeInfo { name: $name, operands: $operands, numbers: $numbers, help: $help }),*];
    };
}

opcodes! {
    Mov "mov" 1 [31, 31, 1], "A copy of a.";
    Mul "mul" 2 [0, NO, NO], "a * b. <<1 to <<3 scale it by 2, 4, 8 and <<5 to <<7 by 1/8, 1/4, 1/2.";
    Not "not" 1 [8, NO, NO], "1.0 if a is 0, else 0.0.";
    And "and" 2 [9, NO, NO], "1.0 if both a and b are true.";
    Or "or" 2 [10, NO, NO], "1.0 if a or b is true.";
    Xor "xor" 2 [11, NO, NO], "1.0 if just one of a and b is true.";
    Ne "ne" 2 [12, 8, NO], "1.0 if a != b, else 0.0.";
    Gt "gt" 2 [13, 9, NO], "1.0 if a > b, else 0.0.";
    Ge "ge" 2 [14, 10, NO], "1.0 if a >= b, else 0.0.";
    Eq "eq" 2 [15, 11, NO], "1.0 if a == b, else 0.0.";
    Min "min" 2 [16, 14, NO], "The smaller of a and b.";
    Max "max" 2 [17, 15, NO], "The larger of a and b.";
    Add "add" 2 [NO, 0, NO], "a + b";
    Fract "fract" 1 [NO, 4, NO], "a - floor(a)";
    Floor "floor" 1 [NO, 12, NO], "a rounded down.";
    Ceil "ceil" 1 [NO, 13, NO], "a rounded up.";
    Sum3 "sum3" 1 [NO, 16, NO], "a.x + a.y + a.z, in every lane.";
    Sum4 "sum4" 1 [NO, 17, NO], "The sum of the four lanes of a, in every lane.";
    Ddx "dFdx" 2 [NO, 20, NO], "a of the right pixel of the quad plus b of the left.";
    Ddy "dFdy" 2 [NO, 21, NO], "a of the upper pixel of the quad plus b of the lower.";
    Select "sel" 2 [NO, 23, NO], "a if the scalar multiplier's result is not 0, else b.";
    Rcp "rcp" 1 [NO, NO, 0], "1 / a, approximately.";
    Sqrt "sqrt" 1 [NO, NO, 2], "The square root of a, approximately.";
    Rsqrt "rsqrt" 1 [NO, NO, 3], "1 / sqrt(a), approximately.";
    Exp2 "exp2" 1 [NO, NO, 4], "2 to the power a, approximately.";
    Log2 "log2" 1 [NO, NO, 5], "The logarithm of a to base 2, approximately.";
    Sin "sin" 1 [NO, NO, 6], "The sine of a whole turns, approximately.";
    Cos "cos" 1 [NO, NO, 7], "The cosine of a whole turns, approximately.";
    Atan "atan" 1 [NO, NO, 8], "The first step of an arctangent. Its result is undocumented.";
    Atan2 "atan2" 2 [NO, NO, 9], "The first step of a two-argument arctangent. Its result is undocumented.";
    AtanFinish "atan_pt2" 1 [NO, NO, NO], "The last step of an arctangent. Its operand is undocumented.";
}

impl Opcode {
    fn info(self) -> &'static OpcodeInfo {
        &TABLE[self as usize]
    }

    pub fn name(self) -> &'static str {
        self.info().name
    }

    pub fn help(self) -> &'static str {
        self.info().help
    }

    pub fn operands(self) -> usize {
        self.info().operands
    }

    /// Its encoding in `unit`, if that unit has the operation. The combiner's multiply has none,
    /// since a [`CombinerForm`](super::CombinerForm) selects it.
    pub fn number(self, unit: Unit) -> Option<u8> {
        let column = match unit {
            Unit::VectorMultiply | Unit::ScalarMultiply => 0,
            Unit::ScalarAdd if self.summed_lanes().is_some() => return None,
            Unit::VectorAdd | Unit::ScalarAdd => 1,
            Unit::Combine => 2,
            _ => return None,
        };
        Some(self.info().numbers[column]).filter(|&number| number != NO)
    }

    /// The units that have an encoding for it, and are wide enough to write the lanes in `mask`.
    pub fn units(self, mask: u8) -> UnitSet {
        let wide_enough =
            |unit| mask.count_ones() == 1 || matches!(unit, Unit::VectorMultiply | Unit::VectorAdd);
        Unit::ARITHMETIC
            .into_iter()
            .filter(|&unit| wide_enough(unit) && self.number(unit).is_some())
            // The combiner's `mov` is only a guess, so it copies by multiplying.
            .filter(|&unit| (self, unit) != (Opcode::Mov, Unit::Combine))
            .collect()
    }

    pub fn from_name(name: &str) -> Option<Opcode> {
        ALL.iter().copied().find(|opcode| opcode.name() == name)
    }

    pub fn from_number(unit: Unit, number: u8) -> Option<Opcode> {
        if matches!(unit, Unit::VectorMultiply | Unit::ScalarMultiply) && number < 8 {
            return Some(Opcode::Mul);
        }
        // The simulator asks this for every operation that it runs.
        static BY_NUMBER: LazyLock<[[Option<Opcode>; 32]; Unit::ALL.len()]> = LazyLock::new(|| {
            Unit::ALL.map(|unit| {
                std::array::from_fn(|number| {
                    ALL.iter().copied().find(|opcode| opcode.number(unit) == Some(number as u8))
                })
            })
        });
        *BY_NUMBER[unit as usize].get(usize::from(number))?
    }

    /// The mask of the operand's lanes that a sum adds up.
    pub fn summed_lanes(self) -> Option<u8> {
        match self {
            Opcode::Sum3 => Some(0b0111),
            Opcode::Sum4 => Some(0b1111),
            _ => None,
        }
    }

    pub fn is_commutative(self) -> bool {
        use Opcode::*;
        matches!(self, Mul | And | Or | Xor | Ne | Eq | Min | Max | Add)
    }

    pub fn is_derivative(self) -> bool {
        matches!(self, Opcode::Ddx | Opcode::Ddy)
    }

    /// Whether it is a scalar function that only the combiner has.
    pub fn is_function(self) -> bool {
        self.number(Unit::VectorMultiply).is_none() && self.number(Unit::VectorAdd).is_none()
    }
}

/// What happens to a result on its way out of a unit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Modifier {
    #[default]
    None,
    Saturate,
    Positive,
    Truncate,
}

impl Modifier {
    pub fn from_number(number: u32) -> Self {
        [Self::None, Self::Saturate, Self::Positive, Self::Truncate][number as usize & 3]
    }

    pub fn suffix(self) -> &'static str {
        ["", ".sat", ".pos", ".int"][self as usize]
    }

    pub fn help(self) -> &'static str {
        [
            "The result is unchanged.",
            "The result is clamped to 0..1.",
            "A negative result becomes 0.",
            "The result is rounded towards zero.",
        ][self as usize]
    }
}
