//! One 128-bit word, with accessors for its operations, ports, stores and branch.

use backend::DecodeError;
use smallvec::{SmallVec, smallvec};

use super::field::*;
use super::{FIELDS, Family, Field, Opcode, Selector, Unit};

const MODE_TEMPORARY: u32 = 12;
const MODE_BRANCH: u32 = 13;

/// The input fields of the adders and multipliers, in the order of [`Unit`].
const INPUTS: [[&Field; 2]; 4] =
    [[ADD0_A, ADD0_B], [ADD1_A, ADD1_B], [MUL0_A, MUL0_B], [MUL1_A, MUL1_B]];
const ADD_NEGATES: [[&Field; 2]; 2] =
    [[ADD0_A_NEGATE, ADD0_B_NEGATE], [ADD1_A_NEGATE, ADD1_B_NEGATE]];
const MUL_NEGATES: [&Field; 2] = [MUL0_NEGATE, MUL1_NEGATE];
pub const STORE_SOURCES: [&Field; 4] = [STORE_X, STORE_Y, STORE_Z, STORE_W];
const STORE_DESTINATIONS: [[&Field; 3]; 2] = [
    [STORE0_TEMPORARY, STORE0_VARYING, STORE0_ADDRESS],
    [STORE1_TEMPORARY, STORE1_VARYING, STORE1_ADDRESS],
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction(u128);

/// What one unit does in one word.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operation {
    /// The opcode, or its raw code if that has no known meaning.
    pub opcode: Result<Opcode, u32>,
    /// The inputs in the order of the disassembly. A negated product has its second input negated.
    pub inputs: SmallVec<[Input; 4]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Input {
    pub selector: Selector,
    pub negate: bool,
}

impl From<Selector> for Input {
    fn from(selector: Selector) -> Self {
        Self { selector, negate: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Port0 {
    Attribute(u8),
    Register(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    Register(u8),
    Varying(u8),
    /// The vec4 of memory at `addr0`.
    Temporary,
}

pub fn decode(dwords: &[u32]) -> Result<Vec<Instruction>, DecodeError> {
    if dwords.is_empty() || !dwords.len().is_multiple_of(4) {
        return Err(DecodeError::PartialWord { dwords: dwords.len(), dwords_per_word: 4 });
    }
    Ok(dwords.chunks(4).map(Instruction::from_dwords).collect())
}

pub fn encode(program: &[Instruction]) -> Vec<u32> {
    program.iter().flat_map(|instruction| instruction.dwords()).collect()
}

pub fn opcode_field(family: Family) -> &'static Field {
    [ADD_OPCODE, MUL_OPCODE, PASS_OPCODE, COMPLEX_OPCODE][family as usize]
}

impl Instruction {
    pub const EMPTY: Instruction = {
        let (mut bits, mut index) = (0, 0);
        while index < FIELDS.len() {
            bits |= (FIELDS[index].idle as u128) << FIELDS[index].low_bit;
            index += 1;
        }
        Instruction(bits)
    };

    pub fn from_dwords(dwords: &[u32]) -> Self {
        Self(dwords.iter().rfold(0, |bits, &dword| bits << 32 | u128::from(dword)))
    }

    pub fn dwords(self) -> [u32; 4] {
        [0, 32, 64, 96].map(|shift| (self.0 >> shift) as u32)
    }

    pub fn get(self, field: &Field) -> u32 {
        (self.0 >> field.low_bit) as u32 & ((1 << field.width) - 1)
    }

    pub fn is_set(self, field: &Field) -> bool {
        self.get(field) != 0
    }

    /// Sets a field. Bits of `value` that do not fit are dropped.
    pub fn set(&mut self, field: &Field, value: u32) {
        let mask = ((1u128 << field.width) - 1) << field.low_bit;
        self.0 = self.0 & !mask | u128::from(value) << field.low_bit & mask;
    }

    pub fn opcode(self, family: Family) -> Result<Opcode, u32> {
        let code = self.get(opcode_field(family));
        Opcode::decode(family, code).ok_or(code)
    }

    /// The unit's operation. It is `None` if the unit is idle, or if it is `m1` and `m0`'s
    /// operation takes both.
    pub fn operation(self, unit: Unit) -> Option<Operation> {
        match Family::of(unit) {
            Family::Adders => self.adder_operation(unit),
            Family::Multipliers => self.multiplier_operation(unit),
            family => {
                let field = if unit == Unit::Pass { PASS_SOURCE } else { COMPLEX_SOURCE };
                let source = Selector::decode(self.get(field));
                let is_off = unit == Unit::Complex && !self.is_set(COMPLEX_OPCODE);
                if is_off || source == Selector::Unused {
                    return None;
                }
                let mut operation =
                    Operation { opcode: self.opcode(family), inputs: smallvec![source.into()] };
                if operation.opcode == Ok(Opcode::Clamp) {
                    operation.inputs.extend([0, 1].map(|lane| Selector::Memory(lane).into()));
                }
                Some(operation)
            }
        }
    }

    pub fn operations(self) -> impl Iterator<Item = (Unit, Operation)> {
        Unit::ALL.into_iter().filter_map(move |unit| Some((unit, self.operation(unit)?)))
    }

    /// The two input fields of an adder or multiplier.
    pub fn selectors(self, unit: Unit) -> [Selector; 2] {
        let [first, second] = INPUTS[unit as usize];
        [Selector::decode(self.get(first)), Selector::decode_second(self.get(second))]
    }

    fn adder_operation(self, unit: Unit) -> Option<Operation> {
        let selectors = self.selectors(unit);
        if selectors[0] == Selector::Unused {
            return None;
        }
        let opcode = self.opcode(Family::Adders);
        let count = if matches!(opcode, Ok(Opcode::Floor | Opcode::Sign) | Err(_)) { 1 } else { 2 };
        let inputs = (0..count).map(|index| Input {
            selector: selectors[index],
            negate: self.is_set(ADD_NEGATES[unit as usize][index]),
        });
        Some(Operation { opcode, inputs: inputs.collect() })
    }

    fn multiplier_operation(self, unit: Unit) -> Option<Operation> {
        let opcode = self.opcode(Family::Multipliers);
        if let Ok(Opcode::Mul | Opcode::Complex2) = opcode {
            let [first, second] = self.selectors(unit);
            if first == Selector::Unused || second == Selector::Unused {
                return None;
            }
            let negate = self.is_set(MUL_NEGATES[usize::from(unit == Unit::Mul1)]);
            return Some(Operation {
                opcode: if unit == Unit::Mul0 { opcode } else { Ok(Opcode::Mul) },
                inputs: smallvec![first.into(), Input { selector: second, negate }],
            });
        }
        let ([a, b], [c, d]) = (self.selectors(Unit::Mul0), self.selectors(Unit::Mul1));
        let selectors: &[_] = if opcode == Ok(Opcode::Select) { &[b, a, c] } else { &[a, b, c, d] };
        let inputs = selectors.iter().map(|&selector| selector.into()).collect();
        (unit == Unit::Mul0).then_some(Operation { opcode, inputs })
    }

    /// Whether the unit only repeats a value, perhaps negated by an adder.
    pub fn is_move(self, unit: Unit) -> bool {
        let Some(operation) = self.operation(unit) else { return false };
        match Family::of(unit) {
            Family::Adders => {
                self.selectors(unit)[1] == Selector::Identity
                    && self.is_set(ADD_NEGATES[unit as usize][1])
            }
            Family::Multipliers => {
                matches!(operation.opcode, Ok(Opcode::Mul | Opcode::Complex2))
                    && operation.inputs[1] == Selector::Identity.into()
            }
            _ => matches!(operation.opcode, Ok(Opcode::PassMove | Opcode::ComplexMove)),
        }
    }

    /// The inverse of [`Instruction::operation`], except that either input may negate a product.
    pub fn set_operation(&mut self, unit: Unit, opcode: Opcode, inputs: &[Input]) {
        if opcode != Opcode::Mul {
            self.set(opcode_field(opcode.family()), opcode.code());
        }
        let fields: &[&Field] = match (unit, opcode) {
            (_, Opcode::Select) => &[MUL0_B, MUL0_A, MUL1_A],
            (_, Opcode::Complex1) => &[MUL0_A, MUL0_B, MUL1_A, MUL1_B],
            (Unit::Pass, _) => &[PASS_SOURCE],
            (Unit::Complex, _) => &[COMPLEX_SOURCE],
            _ => &INPUTS[unit as usize],
        };
        for (index, field) in fields.iter().enumerate() {
            // Mesa leaves 0 in the input that floor and sign ignore, so that is known to work.
            self.set(field, inputs.get(index).map_or(0, |input| input.selector.code()));
        }
        if opcode == Opcode::Mul {
            let negate = inputs[0].negate != inputs[1].negate;
            self.set(MUL_NEGATES[usize::from(unit == Unit::Mul1)], negate.into());
        } else if opcode.family() == Family::Adders {
            for (field, input) in ADD_NEGATES[unit as usize].iter().zip(inputs) {
                self.set(field, input.negate.into());
            }
        }
    }

    pub fn port0(self) -> Port0 {
        let number = self.get(PORT0_ADDRESS) as u8;
        if self.is_set(PORT0_ATTRIBUTE) {
            Port0::Attribute(number)
        } else {
            Port0::Register(number)
        }
    }

    pub fn set_port0(&mut self, port: Port0) {
        let (Port0::Attribute(number) | Port0::Register(number)) = port;
        self.set(PORT0_ADDRESS, number.into());
        self.set(PORT0_ATTRIBUTE, matches!(port, Port0::Attribute(_)).into());
    }

    /// The address register that the memory port adds, or the code if it is unknown.
    pub fn memory_index(self) -> Result<Option<usize>, u32> {
        match self.get(MEMORY_OFFSET) {
            code @ 1..=3 => Ok(Some(code as usize)),
            code if code == MEMORY_OFFSET.idle => Ok(None),
            code => Err(code),
        }
    }

    /// The unit whose result is stored to `lane`, or the code if it is unknown.
    pub fn stored(self, lane: u8) -> Option<Result<Unit, u32>> {
        let field = STORE_SOURCES[usize::from(lane)];
        let code = self.get(field);
        (code != field.idle).then(|| Unit::from_store_code(code).ok_or(code))
    }

    /// Each lane that is stored from a known unit.
    pub fn stores(self) -> impl Iterator<Item = (Destination, u8, Unit)> {
        (0..4).filter_map(move |lane| {
            Some((self.destination(lane / 2), lane, self.stored(lane)?.ok()?))
        })
    }

    pub fn destination(self, half: u8) -> Destination {
        let [temporary, varying, address] = STORE_DESTINATIONS[usize::from(half)];
        match (self.is_set(temporary), self.is_set(varying)) {
            (true, _) => Destination::Temporary,
            (false, true) => Destination::Varying(self.get(address) as u8),
            (false, false) => Destination::Register(self.get(address) as u8),
        }
    }

    pub fn set_store(&mut self, destination: Destination, lane: u8, unit: Unit) {
        self.set(STORE_SOURCES[usize::from(lane)], unit.store_code());
        let [temporary, varying, address] = STORE_DESTINATIONS[usize::from(lane / 2)];
        match destination {
            Destination::Register(number) => self.set(address, number.into()),
            Destination::Varying(number) => {
                self.set(varying, 1);
                self.set(address, number.into());
            }
            Destination::Temporary => {
                self.set(temporary, 1);
                self.set(MODE, MODE_TEMPORARY);
            }
        }
    }

    pub fn branch_target(self) -> Option<usize> {
        let high = if self.is_set(TARGET_LOW) { 0 } else { 256 };
        self.is_set(BRANCH).then_some(self.get(TARGET) as usize + high)
    }

    pub fn set_branch(&mut self, target: usize) {
        self.set(BRANCH, 1);
        self.set(MODE, MODE_BRANCH);
        self.set(TARGET, target as u32);
        self.set(TARGET_LOW, (target < 256).into());
    }

    /// Whether `mode` is what the branch and the stores need.
    pub fn mode_agrees(self) -> bool {
        let writes_memory = self.is_set(STORE0_TEMPORARY) || self.is_set(STORE1_TEMPORARY);
        match (self.is_set(BRANCH), writes_memory) {
            (true, true) => false,
            (true, false) => self.get(MODE) == MODE_BRANCH,
            (false, true) => self.get(MODE) == MODE_TEMPORARY,
            (false, false) => self.get(MODE) == MODE.idle,
        }
    }
}
