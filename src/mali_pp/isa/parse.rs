//! Reads the text of one operation, as the disassembler writes it.

use base::source::cursor::{Cursor, Parsed, lanes, require};
use half::f16;

use super::{
    Access, Address, Alu, Branch, CombinerForm, Condition, IDENTITY, Lanes, Modifier, Opcode,
    Operand, Operation, Preparation, Texture, Unit, Varying, VaryingInput, register_name,
};

/// A branch's target is left as the text has it, which is an offset from the start of the program.
pub fn operation(text: &str) -> Parsed<(Unit, Operation)> {
    let mut cursor = Cursor(text);
    let name = cursor.name();
    let rest = &mut cursor;
    let parsed = match name {
        "const0" => (Unit::Constant0, constants(rest)?),
        "const1" => (Unit::Constant1, constants(rest)?),
        "load.u" => (Unit::Load, load(Access::UNIFORMS, rest)?),
        "load.t" => (Unit::Load, load(Access::STACK, rest)?),
        "store.t" => (Unit::Store, store(rest)?),
        "fb_color" => (Unit::Store, framebuffer(Access::FRAMEBUFFER_COLOR, rest)?),
        "fb_depth" => (Unit::Store, framebuffer(Access::FRAMEBUFFER_DEPTH, rest)?),
        "discard" => {
            let discard =
                Branch { discard: true, condition: Condition::ALWAYS, ..Branch::default() };
            (Unit::Branch, Operation::Branch(discard))
        }
        _ => {
            let mut suffix = Cursor(name);
            if suffix.eat("load..u") {
                (Unit::Load, load(suffix.digits(3)? as u8, rest)?)
            } else if suffix.eat("load") {
                (Unit::Varying, varying(suffix.0, rest)?)
            } else if suffix.eat("texld") {
                (Unit::Texture, texture(suffix, rest)?)
            } else if suffix.eat("branch") {
                (Unit::Branch, branch(suffix, rest)?)
            } else {
                alu(name, rest)?
            }
        }
    };
    cursor.expect_end().map(|()| parsed)
}

fn constants(cursor: &mut Cursor) -> Parsed<Operation> {
    let mut values = [0; 4];
    for value in &mut values {
        let before = *cursor;
        let number = cursor.name().parse().map_err(|_| before.expected("four numbers"))?;
        *value = f16::from_f64(number).to_bits();
    }
    Ok(Operation::Constant(values))
}

/// Reads the lanes after a dot. It gives `None` if there is no dot.
fn dotted(cursor: &mut Cursor) -> Parsed<Option<Vec<u8>>> {
    let Some(rest) = cursor.0.strip_prefix('.') else { return Ok(None) };
    let letters;
    (letters, cursor.0) =
        rest.split_at(rest.find(|it: char| !it.is_alphanumeric()).unwrap_or(rest.len()));
    if letters.is_empty() { Ok(Some(Vec::new())) } else { lanes(letters).map(Some) }
}

fn mask(cursor: &mut Cursor) -> Parsed<u8> {
    Ok(dotted(cursor)?.map_or(15, |lanes| lanes.into_iter().fold(0, |mask, lane| mask | 1 << lane)))
}

fn destination(cursor: &mut Cursor) -> Parsed<Lanes> {
    cursor.expect("$")?;
    Ok(Lanes { register: cursor.digits(15)? as u8, mask: mask(cursor)? })
}

/// Reads an operand of this many lanes. One of the names of `forwarder` may stand for its register,
/// and the flag says that it did.
fn source(cursor: &mut Cursor, width: usize, forwarder: Option<&str>) -> Parsed<(Operand, bool)> {
    let (negate, absolute) = (cursor.eat("-"), cursor.eat("abs("));
    let is_forwarded = forwarder.is_some_and(|name| cursor.eat(name));
    let register = if is_forwarded {
        0
    } else if cursor.eat("$") {
        cursor.digits(15)? as u8
    } else {
        (12..16)
            .find(|&it| cursor.eat(register_name(it)))
            .ok_or_else(|| cursor.expected("a register"))?
    };
    let selectors = match (dotted(cursor)?.as_deref(), width) {
        (None, 4) => IDENTITY,
        (None, 1) if is_forwarded => [0; 4],
        (Some(&[lane]), 1) => [lane; 4],
        (Some(&[x, y, z, w]), 4) => [x, y, z, w],
        (_, 1) => return Err("this operand takes one lane, as in `$0.x`".into()),
        _ => return Err("this operand takes four lanes, as in `$0.xxyy`".into()),
    };
    if absolute {
        cursor.expect(")")?;
    }
    Ok((Operand { register, selectors, absolute, negate }, is_forwarded))
}

/// Reads an operand whose field has no room for a sign.
fn plain(cursor: &mut Cursor, width: usize) -> Parsed<Operand> {
    let (operand, _) = source(cursor, width, None)?;
    require(!operand.negate && !operand.absolute, || "this operand takes no `-` or `abs`".into())?;
    Ok(operand)
}

fn address(cursor: &mut Cursor, is_stack: bool) -> Parsed<Address> {
    let vector = cursor.signed_digits(1 << 15)?;
    let (lanes, part) = match dotted(cursor)?.as_deref() {
        None => (4, 0),
        Some(&[first @ (0 | 2), second]) if second == first + 1 => (2, first / 2),
        Some(&[lane]) => (1, lane),
        _ => return Err("an address ends in one lane, `.xy`, `.zw` or nothing".into()),
    };
    // The text rounds towards zero, and the stack lies below it.
    let is_rounded_up = part != 0 && (vector < 0 || vector == 0 && is_stack);
    let index = (vector - i32::from(is_rounded_up)) * i32::from(4 / lanes) + i32::from(part);
    require(i16::try_from(index).is_ok(), || "this address does not fit its field".into())?;
    let offset = cursor.eat("+").then(|| plain(cursor, 1)).transpose()?;
    Ok(Address { lanes, index, offset })
}

fn load(memory: u8, cursor: &mut Cursor) -> Parsed<Operation> {
    let address = address(cursor, memory == Access::STACK)?;
    Ok(Operation::Load(Access { memory, address, ..Access::default() }))
}

fn store(cursor: &mut Cursor) -> Parsed<Operation> {
    let address = address(cursor, true)?;
    let data = plain(cursor, if address.lanes == 1 { 1 } else { 4 })?;
    require(address.lanes == 1 || data.selectors == IDENTITY, || "a store cannot swizzle".into())?;
    Ok(Operation::Store(Access { memory: Access::STACK, address, data }))
}

fn framebuffer(memory: u8, cursor: &mut Cursor) -> Parsed<Operation> {
    let data = Operand { register: destination(cursor)?.register, ..Operand::default() };
    Ok(Operation::Store(Access { memory, data, ..Access::default() }))
}

fn varying(suffix: &str, cursor: &mut Cursor) -> Parsed<Operation> {
    let division = match suffix {
        ".v" => Preparation::None,
        ".perspective.z.v" => Preparation::DivideByZ,
        ".perspective.w.v" => Preparation::DivideByW,
        ".perspective.unknown.v" => Preparation::Unknown,
        _ => return Err(format!("there is no operation `load{suffix:.40}`")),
    };
    let destination = match cursor.eat("^discard") {
        true => Lanes { register: Varying::NO_REGISTER, mask: mask(cursor)? },
        false => destination(cursor)?,
    };
    let wrappers = [("cube(", Preparation::Cube), ("normalize(", Preparation::Normalize)];
    let wrapper = wrappers.into_iter().find(|it| division == Preparation::None && cursor.eat(it.0));
    let mut load = Varying { destination, ..Varying::default() };
    let built_ins = [
        ("gl_FragCoord", VaryingInput::FragCoord, 4),
        ("gl_PointCoord", VaryingInput::PointCoord, 2),
        ("gl_FrontFacing", VaryingInput::FrontFacing, 1),
    ];
    let input = if let Some((_, input, lanes)) = built_ins.into_iter().find(|it| cursor.eat(it.0)) {
        load.address.lanes = lanes;
        input
    } else if cursor.rest().starts_with(|it: char| it.is_ascii_digit()) {
        load.address = address(cursor, false)?;
        require(load.address.index < 64, || "this address does not fit its field".into())?;
        // In the offset's field, the number of `^uniform` means that there is no offset.
        require(load.address.offset.is_none_or(|it| it.register != Varying::NO_REGISTER), || {
            "a varying's offset cannot be `^uniform`".into()
        })?;
        VaryingInput::Memory
    } else {
        load.source = source(cursor, 4, None)?.0;
        VaryingInput::Register
    };
    if wrapper.is_some() {
        cursor.expect(")")?;
    }
    let form = Varying::form_of(input, wrapper.map_or(division, |it| it.1));
    Ok(Operation::Varying(Varying {
        form: form.ok_or("the varying unit has no such form")?,
        ..load
    }))
}

fn texture(mut suffix: Cursor, cursor: &mut Cursor) -> Parsed<Operation> {
    let has_level = suffix.eat(".b");
    let kind = match suffix.eat("_t") {
        true => suffix.digits(31)? as u8,
        false => Texture::CUBE * u8::from(suffix.eat(".cube")),
    };
    suffix.expect_end()?;
    let sampler = cursor.digits(4095)? as u16;
    let sampler_offset = cursor.eat("+").then(|| plain(cursor, 1)).transpose()?;
    let level = has_level.then(|| plain(cursor, 1)).transpose()?;
    Ok(Operation::Texture(Texture { sampler, sampler_offset, kind, level, explicit_level: false }))
}

fn branch(mut suffix: Cursor, cursor: &mut Cursor) -> Parsed<Operation> {
    let mut jump = Branch { condition: Condition::ALWAYS, ..Branch::default() };
    if suffix.eat(".") {
        let condition = (0..7).map(Condition).find(|it| it.name() == suffix.0);
        jump.condition = condition.ok_or_else(|| suffix.expected("a condition"))?;
        (jump.a, jump.b) = (plain(cursor, 1)?, plain(cursor, 1)?);
    } else {
        suffix.expect_end()?;
    }
    Ok(Operation::Branch(Branch { target: cursor.signed_digits(1 << 27)?, ..jump }))
}

fn modifier(cursor: &mut Cursor) -> Modifier {
    (1..4).map(Modifier::from_number).find(|it| cursor.eat(it.suffix())).unwrap_or_default()
}

fn alu(name: &str, cursor: &mut Cursor) -> Parsed<(Unit, Operation)> {
    let unknown = || format!("there is no operation `{name:.40}`");
    let mut parts = Cursor(name);
    let (mnemonic, mut alu) =
        (parts.word(), Alu { modifier: modifier(&mut parts), ..Alu::default() });
    let units = Unit::SUFFIXES.into_iter().zip(Unit::ARITHMETIC);
    let unit = units.into_iter().find(|it| it.0 == parts.0).ok_or_else(unknown)?.1;
    let opcode = Opcode::from_name(mnemonic);
    alu.form = match (unit, opcode) {
        (Unit::Combine, Some(Opcode::Mul)) => CombinerForm::Multiply,
        (Unit::Combine, Some(Opcode::AtanFinish)) => CombinerForm::AtanFinish,
        (Unit::Combine, Some(Opcode::Atan | Opcode::Atan2)) => CombinerForm::AtanStart,
        _ => CombinerForm::Function,
    };
    alu.number = match (alu.form, opcode) {
        (CombinerForm::Multiply | CombinerForm::AtanFinish, _) => 0,
        (_, Some(opcode)) => opcode.number(unit).ok_or_else(unknown)?,
        (_, None) => {
            let number = mnemonic.strip_prefix("op").and_then(|it| it.parse().ok());
            number
                .filter(|&it| it < if unit == Unit::Combine { 16 } else { 32 })
                .ok_or_else(unknown)?
        }
    };
    if alu.form == CombinerForm::AtanFinish {
        alu.modifier = modifier(cursor);
    }
    let has_vector_result = match alu.form {
        CombinerForm::Multiply | CombinerForm::AtanStart => true,
        _ => matches!(unit, Unit::VectorMultiply | Unit::VectorAdd),
    };
    require(
        alu.modifier == Modifier::None || !(has_vector_result && unit == Unit::Combine),
        unknown,
    )?;
    let count = opcode.map_or(1, Opcode::operands);
    if cursor.0.split_whitespace().count() > count || unit == Unit::Combine {
        alu.destination = destination(cursor)?;
        require(has_vector_result || alu.destination.mask.count_ones() == 1, || {
            "this operation writes one lane".into()
        })?;
    }
    let (widths, forwarder) = match (unit, alu.form) {
        (Unit::VectorAdd, _) => ([4, 4], Some("^v0")),
        (Unit::ScalarAdd, _) => ([1, 1], Some("^s0")),
        (Unit::VectorMultiply, _) | (_, CombinerForm::AtanFinish) => ([4, 4], None),
        (_, CombinerForm::Multiply) => ([1, 4], None),
        _ => ([1, 1], None),
    };
    (alu.a, alu.forwarded) = match alu.form {
        CombinerForm::AtanFinish => (plain(cursor, 4)?, false),
        _ => source(cursor, widths[0], forwarder)?,
    };
    if opcode == Some(Opcode::Mul) && unit != Unit::Combine && cursor.eat("<<") {
        alu.number = cursor.digits(7)? as u8;
    }
    if count == 2 {
        alu.b = match alu.form {
            CombinerForm::Multiply => plain(cursor, 4)?,
            _ => source(cursor, widths[1], None)?.0,
        };
    }
    Ok((unit, Operation::Alu(alu)))
}
