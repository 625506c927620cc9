//! The table of opcodes.

use super::Unit;

/// The units that share one opcode field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Adders,
    Multipliers,
    Pass,
    Complex,
}

impl Family {
    pub fn of(unit: Unit) -> Family {
        match unit {
            Unit::Add0 | Unit::Add1 => Family::Adders,
            Unit::Mul0 | Unit::Mul1 => Family::Multipliers,
            Unit::Pass => Family::Pass,
            Unit::Complex => Family::Complex,
        }
    }
}

struct OpcodeInfo {
    opcode: Opcode,
    family: Family,
    code: u32,
    name: &'static str,
    help: &'static str,
}

macro_rules! opcodes {
    ($($opcode:ident $family:ident $code:literal $name:literal $help:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Opcode { $(#[doc = $help] $opcode),* }

        const TABLE: &[OpcodeInfo] = &[$(OpcodeInfo {
            opcode: Opcode::$opcode,
            family: Family::$family,
            code: $code,
            name: $name,
            help: $help,
        }),*];
    };
}

opcodes! {
    Add Adders 0 "add" "a + b";
    Floor Adders 1 "floor" "a rounded down.";
    Sign Adders 2 "sign" "-1, 0 or 1, by the sign of a.";
    GreaterEqual Adders 4 "ge" "1 if a >= b, else 0.";
    Less Adders 5 "lt" "1 if a < b, else 0.";
    Min Adders 6 "min" "The smaller of a and b; for booleans, AND.";
    Max Adders 7 "max" "The larger of a and b; for booleans, OR.";

    Mul Multipliers 0 "mul" "a * b";
    Complex1 Multipliers 1 "complex1" "Finishes a function on both multipliers. The result can be read exactly two words later.";
    Complex2 Multipliers 3 "complex2" "Makes the helper value that complex1 needs in the next word.";
    Select Multipliers 4 "sel" "On both multipliers: the second operand if the first is 0, else the third.";

    PassMove Pass 2 "mov" "Repeats a value, which keeps it in flight for two more words.";
    PreExp2 Pass 4 "preexp2" "Converts the argument of exp2 for the complex unit.";
    PostLog2 Pass 5 "postlog2" "Converts the result of complex1 into a logarithm.";
    Clamp Pass 6 "clamp" "Clamps to x and y of the memory port.";

    Exp2 Complex 2 "exp2" "Looks up the seed from which complex1 makes 2 to the power a.";
    Log2 Complex 3 "log2" "Looks up the seed from which complex1 makes the logarithm of a.";
    Rsqrt Complex 4 "rsqrt" "Looks up the seed from which complex1 makes 1 / sqrt(a).";
    Rcp Complex 5 "rcp" "Looks up the seed from which complex1 makes 1 / a.";
    ComplexMove Complex 9 "mov" "Repeats a value, which keeps it in flight for one more word.";
    SetAddress0 Complex 12 "mov" "Sets addr0, the address of a store to memory.";
    SetAddress1 Complex 13 "mov" "Sets addr1, which indexes fetches from four words later.";
    SetAddress2 Complex 14 "mov" "Sets addr2, which indexes fetches from four words later.";
    SetAddress3 Complex 15 "mov" "Sets addr3, which indexes fetches from four words later.";
}

impl Opcode {
    /// The opcodes that set an address register, indexed by that register.
    pub const SET_ADDRESS: [Opcode; 4] =
        [Opcode::SetAddress0, Opcode::SetAddress1, Opcode::SetAddress2, Opcode::SetAddress3];

    pub fn decode(family: Family, code: u32) -> Option<Opcode> {
        let info = TABLE.iter().find(|info| info.family == family && info.code == code)?;
        Some(info.opcode)
    }

    pub fn family(self) -> Family {
        TABLE[self as usize].family
    }

    pub fn code(self) -> u32 {
        TABLE[self as usize].code
    }

    pub fn name(self) -> &'static str {
        TABLE[self as usize].name
    }

    pub fn help(self) -> &'static str {
        TABLE[self as usize].help
    }

    /// The address register that it sets.
    pub fn address_register(self) -> Option<usize> {
        Opcode::SET_ADDRESS.iter().position(|&opcode| opcode == self)
    }

    pub fn takes_both_multipliers(self) -> bool {
        matches!(self, Opcode::Complex1 | Opcode::Select)
    }

    /// Whether the two inputs may be swapped.
    pub fn commutes(self) -> bool {
        matches!(self, Opcode::Add | Opcode::Min | Opcode::Max | Opcode::Mul)
    }
}

/// What a group of operations around `complex1` computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    Rcp,
    Rsqrt,
    Exp2,
    Log2,
}

impl Function {
    pub fn seed(self) -> Opcode {
        [Opcode::Rcp, Opcode::Rsqrt, Opcode::Exp2, Opcode::Log2][self as usize]
    }

    /// The number of words from the group's first operation to the first word that can read its
    /// result.
    pub fn latency(self) -> usize {
        if matches!(self, Function::Rcp | Function::Rsqrt) { 3 } else { 4 }
    }

    pub fn of_seed(opcode: Opcode) -> Option<Function> {
        let all = [Function::Rcp, Function::Rsqrt, Function::Exp2, Function::Log2];
        all.into_iter().find(|function| function.seed() == opcode)
    }
}
