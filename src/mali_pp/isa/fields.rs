//! Where every bit of an instruction lies.
//!
//! Each layout is one function that passes its values through a [`Codec`], so the same lines
//! encode, decode and explain it.

use half::f16;

use super::disassemble::{LANES, MaskText, register_name};
use super::{
    Access, Address, Alu, Branch, CombinerForm, Condition, IDENTITY, Instruction, Lanes, Modifier,
    Opcode, Operand, Operation, Texture, Unit, Varying, VaryingInput,
};

pub struct Field {
    pub name: &'static str,
    /// The position of the lowest bit, counted from the start of the unit's bits.
    pub low: u32,
    pub width: u32,
    pub meaning: Meaning,
    pub help: &'static str,
}

pub trait Codec {
    /// Transfers one field. An encoder stores `value` and a decoder ignores it; both return the
    /// field's contents.
    fn transfer(&mut self, field: Field, value: u32) -> u32;

    fn byte(&mut self, field: Field, value: &mut u8) {
        *value = self.transfer(field, (*value).into()) as u8;
    }

    fn flag(&mut self, name: &'static str, bit: u32, help: &'static str, value: &mut bool) {
        *value = self.transfer(field(name, bit, 1, Meaning::Flag, help), (*value).into()) != 0;
    }

    fn signed(&mut self, field: Field, value: &mut i32) {
        let spare = 32 - field.width;
        *value = (self.transfer(field, (*value as u32) << spare >> spare) as i32) << spare >> spare;
    }
}

const fn field(
    name: &'static str,
    low: u32,
    width: u32,
    meaning: Meaning,
    help: &'static str,
) -> Field {
    Field { name, low, width, meaning, help }
}

/// How a field's value is explained to the user.
#[derive(Clone, Copy)]
pub enum Meaning {
    Number,
    Signed,
    Flag,
    Register,
    Scalar,
    Swizzle,
    Mask,
    Half,
    Modifier,
    Condition,
    Units,
    Opcode(Unit),
    OneOf(&'static [&'static str]),
}

impl Field {
    pub fn describe(&self, value: u32) -> String {
        let lane = |selector: u32| LANES[selector as usize & 3];
        match self.meaning {
            Meaning::Number => value.to_string(),
            Meaning::Signed => {
                ((value as i32) << (32 - self.width) >> (32 - self.width)).to_string()
            }
            Meaning::Flag => if value == 0 { "no" } else { "yes" }.to_owned(),
            Meaning::Register => register_name(value as u8).to_owned(),
            Meaning::Scalar => format!("{}.{}", register_name(value as u8 / 4), lane(value)),
            Meaning::Swizzle => (0..4).map(|position| lane(value >> (2 * position))).collect(),
            Meaning::Mask if value == 0 => "none".to_owned(),
            Meaning::Mask if value == 15 => ".xyzw".to_owned(),
            Meaning::Mask => MaskText(value as u8).to_string(),
            Meaning::Half => f16::from_bits(value as u16).to_f32().to_string(),
            Meaning::Modifier if value == 0 => "none".to_owned(),
            Meaning::Modifier => Modifier::from_number(value).suffix().to_owned(),
            Meaning::Condition => Condition(value as u8).name().to_owned(),
            Meaning::Units => {
                let present = Unit::ALL.into_iter().filter(|&unit| value >> unit as u32 & 1 != 0);
                present.map(Unit::name).collect::<Vec<_>>().join(" ")
            }
            Meaning::Opcode(unit) => {
                Opcode::from_number(unit, value as u8).map_or("unknown", Opcode::name).to_owned()
            }
            Meaning::OneOf(names) => names.get(value as usize).unwrap_or(&"unknown").to_string(),
        }
    }
}

/// Transfers the control word, and returns the instruction length that it states.
pub fn control(codec: &mut impl Codec, instruction: &mut Instruction) -> u8 {
    let mut count = instruction.count();
    let help = "The instruction's length in 32-bit words, this one included.";
    codec.byte(field("count", 0, 5, Meaning::Number, help), &mut count);
    codec.flag("stop", 5, "The thread ends after this instruction.", &mut instruction.stop);
    let help = "Waits for the rest of the quad, as texture fetches and derivatives must.";
    codec.flag("sync", 6, help, &mut instruction.sync);
    let present = instruction.iter().fold(0, |bits, (unit, _)| bits | 1 << unit as u32);
    let help = "One bit for each unit whose field follows.";
    let present = codec.transfer(field("fields", 7, 12, Meaning::Units, help), present);
    for unit in Unit::ALL.into_iter().filter(|&unit| present >> unit as u32 & 1 != 0) {
        instruction.operations[unit as usize].get_or_insert_with(|| blank(unit));
    }
    let help = "The length of the next instruction in memory.";
    codec.byte(field("next_count", 19, 6, Meaning::Number, help), &mut instruction.next_count);
    codec.flag("prefetch", 25, "Fetches the next instruction early.", &mut instruction.prefetch);
    count
}

fn blank(unit: Unit) -> Operation {
    match unit {
        Unit::Varying => Operation::Varying(Varying::default()),
        Unit::Texture => Operation::Texture(Texture::default()),
        Unit::Load => Operation::Load(Access::default()),
        Unit::Store => Operation::Store(Access::default()),
        Unit::Branch => Operation::Branch(Branch::default()),
        Unit::Constant0 | Unit::Constant1 => Operation::Constant([0; 4]),
        _ => Operation::Alu(Alu::default()),
    }
}

pub fn operation(codec: &mut impl Codec, unit: Unit, operation: &mut Operation) {
    match operation {
        Operation::Varying(load) => varying(codec, load),
        Operation::Texture(fetch) => texture(codec, fetch),
        Operation::Load(access) => {
            let memories = Meaning::OneOf(&["uniforms", "unknown", "unknown", "stack"]);
            codec.byte(field("memory", 0, 2, memories, "What is read."), &mut access.memory);
            address(codec, &mut access.address);
        }
        Operation::Alu(alu) if unit == Unit::Combine => combiner(codec, alu),
        Operation::Alu(alu) => multiplier_or_adder(codec, unit, alu),
        Operation::Store(access) => store(codec, access),
        Operation::Branch(jump) => branch(codec, jump),
        Operation::Constant(values) => {
            for ((low, name), value) in (0..).step_by(16).zip(["x", "y", "z", "w"]).zip(values) {
                let lane = field(name, low, 16, Meaning::Half, "An fp16 constant.");
                *value = codec.transfer(lane, (*value).into()) as u16;
            }
        }
    }
}

/// The names of an operand's register, swizzle, abs and neg fields.
type OperandNames = [&'static str; 4];
const A: OperandNames = ["a", "a swizzle", "a abs", "a neg"];
const B: OperandNames = ["b", "b swizzle", "b abs", "b neg"];

fn register(codec: &mut impl Codec, name: &'static str, low: u32, number: &mut u8) {
    let help = "A register: 0 to 5 are general, 12 to 15 the pipeline's.";
    codec.byte(field(name, low, 4, Meaning::Register, help), number);
}

fn swizzle(codec: &mut impl Codec, name: &'static str, low: u32, operand: &mut Operand) {
    let packed = operand.selectors.iter().rfold(0, |bits, &lane| bits << 2 | u32::from(lane));
    let help = "For each lane of the result, the lane that is read.";
    let packed = codec.transfer(field(name, low, 8, Meaning::Swizzle, help), packed);
    operand.selectors = IDENTITY.map(|position| (packed >> (2 * position) & 3) as u8);
}

fn scalar(codec: &mut impl Codec, name: &'static str, low: u32, operand: &mut Operand) {
    let number = operand.register * 4 + operand.selectors[0];
    let help = "One lane of a register: four times the register's number, plus the lane.";
    let number = codec.transfer(field(name, low, 6, Meaning::Scalar, help), number.into()) as u8;
    (operand.register, operand.selectors) = (number / 4, [number % 4; 4]);
}

/// A scalar operand that counts only if the flag at `bit` is set.
fn optional_scalar(
    codec: &mut impl Codec,
    [name, flag]: [&'static str; 2],
    (low, bit): (u32, u32),
    help: &'static str,
    operand: &mut Option<Operand>,
) {
    let (mut value, mut present) = (operand.unwrap_or_default(), operand.is_some());
    scalar(codec, name, low, &mut value);
    codec.flag(flag, bit, help, &mut present);
    *operand = present.then_some(value);
}

fn signs(codec: &mut impl Codec, names: OperandNames, bits: (u32, u32), operand: &mut Operand) {
    codec.flag(names[2], bits.0, "Takes the operand's magnitude.", &mut operand.absolute);
    codec.flag(names[3], bits.1, "Negates the operand, after abs.", &mut operand.negate);
}

fn vector_destination(codec: &mut impl Codec, (low, mask_low): (u32, u32), lanes: &mut Lanes) {
    register(codec, "destination", low, &mut lanes.register);
    let mask = field("mask", mask_low, 4, Meaning::Mask, "The lanes that are written.");
    codec.byte(mask, &mut lanes.mask);
}

fn scalar_destination(codec: &mut impl Codec, low: u32, lanes: &mut Lanes) {
    let selectors = [lanes.mask.trailing_zeros() as u8 % 4; 4];
    let mut lane = Operand { register: lanes.register, selectors, ..Operand::default() };
    scalar(codec, "destination", low, &mut lane);
    *lanes = Lanes { register: lane.register, mask: 1 << lane.selectors[0] };
}

fn modifier(codec: &mut impl Codec, low: u32, alu: &mut Alu) {
    let help = "Clamps the result to 0..1, to 0 and above, or truncates it.";
    let number =
        codec.transfer(field("modifier", low, 2, Meaning::Modifier, help), alu.modifier as u32);
    alu.modifier = Modifier::from_number(number);
}

fn opcode(codec: &mut impl Codec, unit: Unit, (low, width): (u32, u32), alu: &mut Alu) {
    let help = "The operation. A multiplier's 1 to 7 multiply and scale by a power of two.";
    codec.byte(field("opcode", low, width, Meaning::Opcode(unit), help), &mut alu.number);
}

fn multiplier_or_adder(codec: &mut impl Codec, unit: Unit, alu: &mut Alu) {
    let tail = if unit.is_scalar() {
        for (names, low, operand) in [(A, 0, &mut alu.a), (B, 8, &mut alu.b)] {
            scalar(codec, names[0], low, operand);
            signs(codec, names, (low + 6, low + 7), operand);
        }
        let mut writes = alu.destination.mask != 0;
        scalar_destination(codec, 16, &mut alu.destination);
        codec.flag("write", 22, "Writes the result to the destination.", &mut writes);
        alu.destination.mask *= u8::from(writes);
        23
    } else {
        for (names, low, operand) in [(A, 0, &mut alu.a), (B, 14, &mut alu.b)] {
            register(codec, names[0], low, &mut operand.register);
            swizzle(codec, names[1], low + 4, operand);
            signs(codec, names, (low + 12, low + 13), operand);
        }
        vector_destination(codec, (28, 32), &mut alu.destination);
        36
    };
    modifier(codec, tail, alu);
    opcode(codec, unit, (tail + 2, 5), alu);
    if unit.forwarder().is_some() {
        let help = "Operand a is the result of the multiplier above this adder.";
        codec.flag("mul_in", tail + 7, help, &mut alu.forwarded);
    }
}

fn combiner(codec: &mut impl Codec, alu: &mut Alu) {
    use CombinerForm::*;
    let forms = Meaning::OneOf(&["function", "atan start", "atan finish", "scalar times vector"]);
    let help = "Bit 0: the destination is a vector. Bit 1: an operand is a vector.";
    let form = codec.transfer(field("form", 0, 2, forms, help), alu.form as u32);
    alu.form = [Function, AtanStart, AtanFinish, Multiply][form as usize];
    match alu.form {
        Function | AtanStart => opcode(codec, Unit::Combine, (2, 4), alu),
        AtanFinish | Multiply => {
            let (names, vector) =
                if alu.form == Multiply { (B, &mut alu.b) } else { (A, &mut alu.a) };
            swizzle(codec, names[1], 2, vector);
            register(codec, names[0], 10, &mut vector.register);
        }
    }
    if alu.form == AtanStart {
        signs(codec, B, (6, 7), &mut alu.b);
        scalar(codec, B[0], 8, &mut alu.b);
    }
    if alu.form != AtanFinish {
        signs(codec, A, (14, 15), &mut alu.a);
        scalar(codec, A[0], 16, &mut alu.a);
    }
    if matches!(alu.form, Function | AtanFinish) {
        modifier(codec, 22, alu);
        scalar_destination(codec, 24, &mut alu.destination);
    } else {
        vector_destination(codec, (26, 22), &mut alu.destination);
    }
}

fn varying(codec: &mut impl Codec, load: &mut Varying) {
    const FORMS: &[&str] = &[
        "varying",
        "unknown",
        "varying / z",
        "varying / w",
        "register",
        "unknown",
        "register / z",
        "register / w",
        "cube of a varying",
        "cube of a register",
        "normalize",
        "gl_FragCoord",
        "gl_PointCoord",
        "gl_FrontFacing",
    ];
    let help = "What is read, and how it is prepared as a texture coordinate.";
    codec.byte(field("form", 0, 4, Meaning::OneOf(FORMS), help), &mut load.form);
    if load.input() == VaryingInput::Register {
        register(codec, A[0], 10, &mut load.source.register);
        signs(codec, A, (15, 14), &mut load.source);
        swizzle(codec, A[1], 16, &mut load.source);
    } else {
        varying_address(codec, &mut load.address);
    }
    vector_destination(codec, (24, 28), &mut load.destination);
}

fn varying_address(codec: &mut impl Codec, address: &mut Address) {
    const NO_OFFSET: u8 = 15;
    let sizes = Meaning::OneOf(&["1", "2", "4", "4"]);
    let size = field("size", 5, 2, sizes, "How many values are read.");
    address.lanes =
        [1, 2, 4, 4][codec.transfer(size, address.lanes.saturating_sub(1).into()) as usize];
    let mut offset =
        address.offset.unwrap_or(Operand { register: NO_OFFSET, ..Operand::default() });
    let help = "The register that holds an addend to the index; 15 for none.";
    codec.byte(field("offset", 10, 4, Meaning::Number, help), &mut offset.register);
    let lanes = Meaning::OneOf(&["x", "y", "z", "w"]);
    codec.byte(field("offset lane", 16, 2, lanes, "The addend's lane."), &mut offset.selectors[0]);
    offset.selectors = [offset.selectors[0]; 4];
    address.offset = (offset.register != NO_OFFSET).then_some(offset);
    let index = field("index", 18, 6, Meaning::Number, "Which varying, in units of the size.");
    address.index = codec.transfer(index, address.index as u32) as i32;
}

fn texture(codec: &mut impl Codec, fetch: &mut Texture) {
    let help = "The level operand is used.";
    optional_scalar(codec, ["level", "use level"], (0, 18), help, &mut fetch.level);
    let help =
        "Adds the offset to the sampler's number. Known only from reverse-engineering notes.";
    optional_scalar(codec, ["offset", "use offset"], (6, 29), help, &mut fetch.sampler_offset);
    let help = "The level operand is the level itself, not a bias.";
    codec.flag("explicit", 17, help, &mut fetch.explicit_level);
    let help = "31 for a cube map; with 0 the texture's descriptor decides.";
    codec.byte(field("type", 24, 5, Meaning::Number, help), &mut fetch.kind);
    let sampler = field("sampler", 30, 12, Meaning::Number, "The sampler's number.");
    fetch.sampler = codec.transfer(sampler, fetch.sampler.into()) as u16;
    let help = "Always 0x39001; its meaning is unknown.";
    codec.transfer(field("fixed", 42, 20, Meaning::Number, help), 0x39001);
}

fn address(codec: &mut impl Codec, address: &mut Address) {
    let size = field("size", 10, 2, Meaning::OneOf(&["1", "2", "4"]), "How many values move.");
    address.lanes = [1, 2, 4, 1][codec.transfer(size, (address.lanes / 2).into()) as usize];
    let help =
        "Adds the offset to the index. For a store, known only from reverse-engineering notes.";
    optional_scalar(codec, ["offset", "use offset"], (18, 24), help, &mut address.offset);
    let help = "The address, in units of the size. The stack lies below 0.";
    codec.signed(field("index", 25, 16, Meaning::Signed, help), &mut address.index);
}

fn store(codec: &mut impl Codec, access: &mut Access) {
    let help = "3 stores to the stack; 14 and 15 read the framebuffer's depth and colour.";
    codec.byte(field("memory", 0, 4, Meaning::Number, help), &mut access.memory);
    if access.reads_framebuffer() {
        register(codec, "destination", 6, &mut access.data.register);
        codec.transfer(field("fixed", 10, 31, Meaning::Number, "Always 2."), 2);
        return;
    }
    scalar(codec, "source", 4, &mut access.data);
    address(codec, &mut access.address);
    if access.address.lanes > 1 {
        access.data.selectors = IDENTITY;
    }
}

fn branch(codec: &mut impl Codec, jump: &mut Branch) {
    let help = "3 in a discard, 0 in a branch.";
    let discard = field("discard", 0, 2, Meaning::Flag, help);
    jump.discard = codec.transfer(discard, 3 * u32::from(jump.discard)) == 3;
    let help = "Taken if a > b (bit 0), if a == b (bit 1), if a < b (bit 2).";
    codec.byte(field("condition", 16, 3, Meaning::Condition, help), &mut jump.condition.0);
    if jump.discard {
        codec.transfer(field("fixed", 19, 4, Meaning::Number, "Always 15 in a discard."), 15);
        return;
    }
    scalar(codec, B[0], 4, &mut jump.b);
    scalar(codec, A[0], 10, &mut jump.a);
    let help = "Where to go, in 32-bit words from the start of this instruction.";
    codec.signed(field("target", 41, 27, Meaning::Signed, help), &mut jump.target);
    let help = "The length of the instruction at the target.";
    codec.byte(field("target count", 68, 5, Meaning::Number, help), &mut jump.target_count);
}
