//! Assembly text, as Mesa's disassembler writes it.

use std::fmt::{self, Display, Write};

use base::trace::{Exit, ListingWriter, Origin};
use half::f16;
use nir::mask_lanes;
use view::{Listing, TokenKind};

use super::assemble::{NOP, lost_bits};
use super::{
    Access, Address, Alu, Branch, CombinerForm, Condition, Decoded, IDENTITY, Instruction, Lanes,
    Modifier, Opcode, Operand, Operation, Preparation, Selectors, Texture, Unit, Varying,
    VaryingInput,
};
use crate::views::glossary::GLOSSARY;
use backend::assembly::LOST_BITS_HELP;

pub const LANES: [char; 4] = ['x', 'y', 'z', 'w'];

/// Prints a write mask, or nothing if all lanes are written.
pub struct MaskText(pub u8);

impl Display for MaskText {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 == 15 { Ok(()) } else { write_lanes(formatter, mask_lanes(self.0)) }
    }
}

/// Prints a swizzle, or nothing for the identity.
pub struct SwizzleText(pub Selectors);

impl Display for SwizzleText {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 == IDENTITY { Ok(()) } else { write_lanes(formatter, self.0.into_iter()) }
    }
}

fn write_lanes(formatter: &mut fmt::Formatter, mut lanes: impl Iterator<Item = u8>) -> fmt::Result {
    formatter.write_char('.')?;
    lanes.try_for_each(|lane| formatter.write_char(LANES[usize::from(lane)]))
}

pub fn register_name(register: u8) -> &'static str {
    const NAMES: [&str; 16] = [
        "$0", "$1", "$2", "$3", "$4", "$5", "$6", "$7", "$8", "$9", "$10", "$11", "^const0",
        "^const1", "^texture", "^uniform",
    ];
    NAMES[usize::from(register)]
}

/// Prints one line for each instruction. `origin` gives an operation's origin from its
/// instruction's index and its unit.
pub fn disassemble(
    program: &[Decoded],
    dwords: &[u32],
    origin: impl Fn(usize, Unit) -> Option<Origin>,
) -> Listing {
    let mut out = ListingWriter::default();
    for (index, Decoded { offset, instruction, .. }) in program.iter().enumerate() {
        let mut separator = "";
        out.label(*offset);
        for (unit, operation) in instruction.iter() {
            out.plain(std::mem::replace(&mut separator, ", "));
            out.linked(origin(index, unit), |out| write_operation(out, unit, operation, *offset));
        }
        for (set, name, help) in [
            (instruction.sync, "sync", "Waits for the other three threads of the quad."),
            (instruction.stop, "stop", "The thread ends here, and its outputs are read."),
        ] {
            if set {
                out.plain(", ").token(TokenKind::Keyword, name).help(help);
            }
        }
        if instruction.stop {
            out.exit(Exit::Stop);
        } else if instruction.iter().next().is_none() && !instruction.sync {
            out.token(TokenKind::Opcode, NOP);
        }
        if let Some(list) = lost_bits(program, index, dwords) {
            out.plain(" ").token(TokenKind::Comment, list).help(LOST_BITS_HELP);
        }
        out.end_line(None);
    }
    out.finish_with(GLOSSARY)
}

/// The text of each operation and flag of the instruction at `offset`.
pub fn operation_texts(instruction: &Instruction, offset: u32) -> Vec<String> {
    let flags = [(instruction.sync, "sync"), (instruction.stop, "stop")].into_iter();
    let operations = instruction.iter().map(|(unit, it)| operation_text(unit, it, offset));
    operations.chain(flags.filter(|it| it.0).map(|it| it.1.to_owned())).collect()
}

/// The text of one operation of the instruction at `offset`.
pub fn operation_text(unit: Unit, operation: &Operation, offset: u32) -> String {
    let mut out = ListingWriter::default();
    write_operation(&mut out, unit, operation, offset);
    out.end_line(None);
    out.finish().lines.remove(0).text
}

fn write_operation(out: &mut ListingWriter, unit: Unit, operation: &Operation, offset: u32) {
    match operation {
        Operation::Varying(load) => varying(out, load),
        Operation::Texture(fetch) => texture(out, fetch),
        Operation::Load(access) => {
            match access.memory {
                Access::UNIFORMS => out.token(TokenKind::Opcode, "load.u"),
                Access::STACK => out.token(TokenKind::Opcode, "load.t"),
                other => out.token(TokenKind::Opcode, format_args!("load..u{other}")),
            };
            address(out.help(unit.help()).plain(" "), &access.address);
        }
        Operation::Alu(operation) => alu(out, unit, operation),
        Operation::Store(access) => store(out, access),
        Operation::Branch(jump) => branch(out, jump, offset),
        Operation::Constant(values) => {
            out.token(TokenKind::Keyword, unit.name()).help(unit.help());
            for value in values.map(f16::from_bits) {
                let text = match (value.is_nan(), value.is_sign_negative()) {
                    (true, true) => "-nan".to_owned(),
                    (true, false) => "nan".to_owned(),
                    _ => format!("{:.6}", value.to_f64()),
                };
                out.plain(" ").token(TokenKind::Number, text);
            }
        }
    }
}

fn source(out: &mut ListingWriter, operand: &Operand, name: impl Display, help: &'static str) {
    out.plain(if operand.negate { "-" } else { "" });
    out.plain(if operand.absolute { "abs(" } else { "" });
    out.token(TokenKind::Value, name).help(help);
    out.plain(if operand.absolute { ")" } else { "" });
}

fn register_help(register: u8) -> &'static str {
    Unit::of_pipeline_register(register)
        .map_or("A general register of four fp16 lanes.", Unit::help)
}

fn vector(out: &mut ListingWriter, operand: &Operand) {
    let (name, swizzle) = (register_name(operand.register), SwizzleText(operand.selectors));
    source(out, operand, format_args!("{name}{swizzle}"), register_help(operand.register));
}

fn scalar(out: &mut ListingWriter, operand: &Operand) {
    let (name, lane) = (register_name(operand.register), LANES[usize::from(operand.selectors[0])]);
    source(out, operand, format_args!("{name}.{lane}"), register_help(operand.register));
}

fn destination(out: &mut ListingWriter, Lanes { register, mask }: Lanes) {
    out.token(TokenKind::Value, format_args!("${register}{}", MaskText(mask))).written().plain(" ");
}

fn address(out: &mut ListingWriter, &Address { lanes, index, offset }: &Address) {
    let text = match lanes {
        4 => index.to_string(),
        2 => format!("{}.{}", index / 2, ["xy", "zw"][index as usize & 1]),
        _ => format!("{}.{}", index / 4, LANES[index as usize & 3]),
    };
    out.token(TokenKind::Number, text).help("The vec4 of this number, or these lanes of it.");
    if let Some(offset) = offset {
        scalar(out.plain("+"), &offset);
    }
}

fn varying(out: &mut ListingWriter, load: &Varying) {
    let (suffix, wrapper) = match load.preparation() {
        Preparation::DivideByZ => (".perspective.z", ""),
        Preparation::DivideByW => (".perspective.w", ""),
        Preparation::Unknown if load.input() != VaryingInput::FrontFacing => {
            (".perspective.unknown", "")
        }
        Preparation::Cube => ("", "cube("),
        Preparation::Normalize => ("", "normalize("),
        Preparation::None | Preparation::Unknown => ("", ""),
    };
    out.token(TokenKind::Opcode, format_args!("load{suffix}.v")).help(Unit::Varying.help());
    out.plain(" ");
    if load.destination.register == Varying::NO_REGISTER {
        out.token(TokenKind::Value, format_args!("^discard{}", MaskText(load.destination.mask)));
        out.help("No register: only the texture unit gets the result.").plain(" ");
    } else {
        destination(out, load.destination);
    }
    out.plain(wrapper);
    match load.input() {
        VaryingInput::Memory => address(out, &load.address),
        VaryingInput::Register => vector(out, &load.source),
        VaryingInput::FragCoord => drop(out.token(TokenKind::Name, "gl_FragCoord")),
        VaryingInput::PointCoord => drop(out.token(TokenKind::Name, "gl_PointCoord")),
        VaryingInput::FrontFacing => drop(out.token(TokenKind::Name, "gl_FrontFacing")),
    }
    out.plain(if wrapper.is_empty() { "" } else { ")" });
}

fn texture(out: &mut ListingWriter, fetch: &Texture) {
    let level = if fetch.level.is_some() { ".b" } else { "" };
    let kind = match fetch.kind {
        0 => String::new(),
        Texture::CUBE => ".cube".to_owned(),
        other => format!("_t{other}"),
    };
    out.token(TokenKind::Opcode, format_args!("texld{level}{kind}")).help(Unit::Texture.help());
    out.plain(" ").token(TokenKind::Number, fetch.sampler).help("The texture's number.");
    for (prefix, operand) in [("+", fetch.sampler_offset), (" ", fetch.level)] {
        if let Some(operand) = operand {
            scalar(out.plain(prefix), &operand);
        }
    }
}

fn alu(out: &mut ListingWriter, unit: Unit, alu: &Alu) {
    let opcode = alu.opcode(unit);
    match opcode {
        Some(opcode) => out.token(TokenKind::Opcode, opcode.name()).help(opcode.help()),
        None => out.token(TokenKind::Opcode, format_args!("op{}", alu.number)),
    };
    let modifier = |out: &mut ListingWriter| {
        if alu.modifier != Modifier::None {
            out.token(TokenKind::Keyword, alu.modifier.suffix()).help(alu.modifier.help());
        }
    };
    let modifier_comes_late = alu.form == CombinerForm::AtanFinish;
    if !modifier_comes_late {
        modifier(out);
    }
    let suffix = Unit::SUFFIXES[unit as usize - Unit::VectorMultiply as usize];
    out.token(TokenKind::Type, suffix).help(unit.help()).plain(" ");
    if modifier_comes_late {
        modifier(out);
    }
    if alu.destination.mask != 0 || unit == Unit::Combine {
        destination(out, alu.destination);
    }
    alu_operands(out, unit, alu, opcode.map_or(1, Opcode::operands));
}

fn alu_operands(out: &mut ListingWriter, unit: Unit, alu: &Alu, count: usize) {
    type Writer = fn(&mut ListingWriter, &Operand);
    let (write_a, write_b): (Writer, Writer) = match (unit, alu.form) {
        (Unit::VectorMultiply | Unit::VectorAdd, _) | (_, CombinerForm::AtanFinish) => {
            (vector, vector)
        }
        (_, CombinerForm::Multiply) => (scalar, vector),
        _ => (scalar, scalar),
    };
    let help = "The result of the multiplier above this adder.";
    match (alu.forwarded, unit) {
        (true, Unit::ScalarAdd) => source(out, &alu.a, "^s0", help),
        (true, _) => source(out, &alu.a, format_args!("^v0{}", SwizzleText(alu.a.selectors)), help),
        (false, _) => write_a(out, &alu.a),
    }
    if alu.scale(unit) != 0 {
        out.token(TokenKind::Number, format_args!("<<{}", alu.number)).help(Opcode::Mul.help());
    }
    if count == 2 {
        write_b(out.plain(" "), &alu.b);
    } else if unit == Unit::VectorMultiply {
        out.plain(" ");
    }
}

fn store(out: &mut ListingWriter, access: &Access) {
    out.token(TokenKind::Opcode, access.store_name());
    if access.reads_framebuffer() {
        out.help("Reads the framebuffer. Known only from reverse-engineering notes.");
        out.plain(" ").token(TokenKind::Value, format_args!("${}", access.data.register));
        return;
    }
    address(out.help(Unit::Store.help()).plain(" "), &access.address);
    let write = if access.address.lanes == 1 { scalar } else { vector };
    write(out.plain(" "), &access.data);
}

fn branch(out: &mut ListingWriter, jump: &Branch, offset: u32) {
    if jump.discard {
        out.token(TokenKind::Opcode, "discard").help("Ends the thread and drops the fragment.");
        out.exit(Exit::Stop);
        return;
    }
    let target = i64::from(offset) + i64::from(jump.target);
    if jump.condition == Condition::ALWAYS {
        out.exit(Exit::Jump(target as u32));
        out.token(TokenKind::Opcode, "branch").help("Goes to this offset, in 32-bit words.");
    } else {
        out.exit(Exit::Branch(target as u32));
        out.token(TokenKind::Opcode, format_args!("branch.{}", jump.condition.name()));
        out.help("Goes to this offset, in 32-bit words, if the two scalars compare so.");
        scalar(out.plain(" "), &jump.a);
        scalar(out.plain(" "), &jump.b);
    }
    out.plain(" ").token(TokenKind::Label, target);
}
