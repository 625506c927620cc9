//! Reads the text of one instruction, as the disassembler writes it.

use base::source::cursor::{Cursor, Parsed, require};

use super::fields::{clause, control, export, factor, fetch, scratch, texture, vertex};
use super::{
    Chip, ControlOp, DISCARD_REGISTER, ExportKind, FIRST_TEMPORARY, FetchOp, Field, Format, Inline,
    Instruction, LINE_CONSTANTS, Opcode, Operand, SELECT_NONE, SELECTOR_NAMES, Select, Word,
};

/// Reads the selectors after a dot, of which there must be `count`. Those that are not given are masked.
fn selectors(cursor: &mut Cursor, count: usize) -> Parsed<[u8; 4]> {
    cursor.expect(".")?;
    let (before, mut all) = (*cursor, [SELECT_NONE; 4]);
    let letters = cursor.take_while(|it| SELECTOR_NAMES.contains(&it));
    require(letters.len() == count, || {
        before.expected(&format!("{count} of x, y, z, w, 0, 1 and _"))
    })?;
    for (selector, letter) in all.iter_mut().zip(letters.chars()) {
        *selector = SELECTOR_NAMES.iter().take_while(|&&it| it != letter).count() as u8;
    }
    Ok(all)
}

fn channel(cursor: &mut Cursor) -> Parsed<u8> {
    let [channel, ..] = selectors(cursor, 1)?;
    require(channel < 4, || "expected one of the channels x, y, z and w".into()).map(|()| channel)
}

/// Reads a register of the ALU, and says whether it is relative.
fn register(cursor: &mut Cursor) -> Parsed<(u8, bool)> {
    if cursor.eat("T") {
        return Ok((FIRST_TEMPORARY + cursor.digits(3)? as u8, false));
    }
    require(cursor.eat("R"), || cursor.expected("a register"))?;
    let (is_relative, number) = (cursor.eat("["), cursor.digits(127)? as u8);
    if is_relative {
        cursor.expect("+AR]")?;
    }
    Ok((number, is_relative))
}

/// Reads an ALU instruction from its mnemonic on. Each literal operand's value is returned too,
/// since the group decides its channel.
pub fn alu(text: &str, chip: Chip) -> Parsed<(Instruction, [Option<u32>; 3])> {
    let mut cursor = Cursor(text);
    let name = cursor.name();
    let (name, clamp) = name.strip_suffix("_sat").map_or((name, false), |it| (it, true));
    let scaled = ["*2", "*4", "/2"]
        .into_iter()
        .zip(1..)
        .find_map(|(it, scale)| Some((name.strip_suffix(it)?, scale)));
    let (name, scale) = scaled.unwrap_or((name, 0));
    let op =
        Opcode::from_name(name).ok_or_else(|| format!("there is no operation `{name:.40}`"))?;
    let mut inst = Instruction { clamp, scale, ..Instruction::new(op) };
    let addresses = ["AR", "PC", "CF_IDX0", "CF_IDX1"];
    if op == Opcode::MovaInt && chip.names_address_register {
        let number = addresses.into_iter().position(|it| cursor.eat(it));
        inst.register = number.ok_or_else(|| cursor.expected("AR, CF_IDX0 or CF_IDX1"))? as u8;
    } else {
        inst.writes = !cursor.eat("__");
        if cursor.eat("PV") || cursor.eat("PS") {
            inst.register = DISCARD_REGISTER;
        } else if inst.writes {
            (inst.register, inst.relative) = register(&mut cursor)?;
        }
        inst.channel = channel(&mut cursor)?;
    }
    let mut literals = [None; 3];
    for (index, literal) in literals.iter_mut().enumerate().take(op.operands()) {
        require(cursor.eat(","), || format!("{name} takes {} operands", op.operands()))?;
        (inst.operands[index], *literal) = operand(&mut cursor, &inst)?;
    }
    if cursor.eat("BS:") {
        inst.bank_swizzle = cursor.digits(7)? as u8;
    }
    cursor.expect_end()?;
    require(Instruction::decode(inst.encode()) == Some(inst), || {
        format!("{name} has no room for one of these modifiers, or for this destination")
    })?;
    Ok((inst, literals))
}

fn operand(cursor: &mut Cursor, inst: &Instruction) -> Parsed<(Operand, Option<u32>)> {
    // `-1` is a constant of its own, and `-1.0` is a negated one.
    let is_minus_one = cursor.rest().starts_with("-1") && !cursor.rest().starts_with("-1.");
    let (negate, absolute) = (!is_minus_one && cursor.eat("-"), cursor.eat("|"));
    let (mut operand, mut literal) =
        (Operand { negate, absolute, ..Operand::new(Select::Literal, 0) }, None);
    let inlines =
        [Inline::One, Inline::Half, Inline::Zero, Inline::IntegerOne, Inline::IntegerMinusOne];
    if cursor.eat("[") {
        literal = Some(literal_operand(cursor)?);
    } else if let Some(inline) = inlines.into_iter().find(|it| cursor.eat(it.name())) {
        operand.select = Select::Inline(inline);
    } else if cursor.eat("PS") {
        operand.select = Select::PreviousScalar;
    } else if cursor.eat("Param") {
        (operand.select, operand.channel) =
            (Select::Parameter(cursor.digits(31)? as u8), inst.channel);
    } else if cursor.eat("??IMM_") {
        operand.select = Select::Other(cursor.digits(511)? as u16);
    } else {
        operand.select = if cursor.eat("PV") {
            Select::PreviousVector
        } else if cursor.eat("KC") {
            let set = cursor.digits(3)? as u8;
            cursor.expect("[")?;
            let constant = cursor.digits(31)? as u8;
            cursor.expect("]").map(|()| Select::Cache { set, constant })?
        } else if cursor.eat("LDS_OQ_") {
            let queue = ["A", "B"].into_iter().position(|it| cursor.eat(it));
            Select::Queue {
                queue: queue.ok_or("expected the queue A or B")? as u8,
                pops: cursor.eat("_POP"),
            }
        } else {
            let number;
            (number, operand.relative) = register(cursor)?;
            Select::Register(number)
        };
        operand.channel = channel(cursor)?;
    }
    if absolute {
        cursor.expect("|")?;
    }
    Ok((operand, literal))
}

/// Reads what follows the `[` of `[0x40000000 2.000000]`. Either of the two may be left out.
fn literal_operand(cursor: &mut Cursor) -> Parsed<u32> {
    let bits = cursor.rest().starts_with("0x").then(|| cursor.number()).transpose()?;
    let text = cursor.take_while(|it| it != ']').trim();
    cursor.expect("]")?;
    let value = text.parse::<f32>().ok().map(f32::to_bits);
    let shown = |bits| super::disassemble::Fixed(bits).to_string();
    match (bits, value) {
        (Some(bits), _) if text.is_empty() || text == shown(bits) || value == Some(bits) => {
            Ok(bits)
        }
        (Some(bits), _) => {
            Err(format!("0x{bits:08X} is {}, not `{text:.40}`; delete one of the two", shown(bits)))
        }
        (None, value) => value.ok_or_else(|| Cursor(text).expected("a number")),
    }
}

/// Reads options such as `POP:1` and `EOP` to the end of the text. A name that ends in a colon, or
/// whose field has several bits, takes a number.
fn options(cursor: &mut Cursor, mut word: Word, known: &[(&str, Field)]) -> Parsed<Word> {
    loop {
        cursor.take_while(|it| " \t,()".contains(it));
        let Some(&(name, field)) = known.iter().find(|it| cursor.eat(it.0)) else {
            return Ok(word);
        };
        let value = match field.meaning {
            super::Meaning::Signed => cursor.signed_digits(field.mask())? as u32,
            _ if name.ends_with("INDEX_") => cursor.digits(2)? + 1,
            _ if name.ends_with(':') || field.width > 1 => cursor.digits(field.mask())?,
            _ => 1,
        };
        word = word.with(field, value);
    }
}

/// Reads a control-flow instruction. The second word is the `ALU_EXT` that a clause's cache sets need.
pub fn control(op: ControlOp, mut cursor: Cursor) -> Parsed<(Word, Word)> {
    let (mut word, mut extension) = (op.word(), ControlOp::AluExtension.word());
    let address = |cursor: &mut Cursor, field: Field| {
        cursor.expect("@")?;
        let dword = cursor.digits(2 * field.mask())?;
        require(dword.is_multiple_of(2), || "an address is an even number".into())
            .map(|()| dword / 2)
    };
    let flags = [("VPM", control::VALID_PIXEL_MODE), ("EOP", control::END_OF_PROGRAM)];
    match op.format() {
        Format::AluExtension => {}
        Format::AluClause => {
            word = word.with(clause::COUNT, cursor.digits(128)?.saturating_sub(1));
            word = word.with(clause::ADDR, address(&mut cursor, clause::ADDR)?);
            while cursor.eat("KC") {
                lock(&mut cursor, [&mut word, &mut extension])?;
            }
        }
        Format::Export | Format::MemoryWrite => word = send(op, &mut cursor)?,
        format => {
            if format == Format::FetchClause {
                word = word.with(control::COUNT, cursor.digits(64)?.saturating_sub(1));
            }
            word = word.with(control::ADDR, address(&mut cursor, control::ADDR)?);
            let numbers =
                [("CND:", control::COND), ("POP:", control::POP_COUNT), ("STREAM", control::COUNT)];
            word = options(&mut cursor, word, &[&numbers[..], &flags].concat())?;
        }
    }
    cursor.expect_end().map(|()| (word, extension))
}

/// Reads what follows the `KC` of `KC0[CB0:0-16]`.
fn lock(cursor: &mut Cursor, words: [&mut Word; 2]) -> Parsed<()> {
    let set = cursor.digits(3)? as usize;
    cursor.expect("[CB")?;
    let bank = cursor.digits(15)?;
    cursor.expect(":")?;
    let first = cursor.digits(255 * LINE_CONSTANTS)?;
    cursor.expect("-")?;
    let lines = cursor.digits(u32::MAX)?.wrapping_sub(first);
    require(first.is_multiple_of(LINE_CONSTANTS) && [16, 32].contains(&lines), || {
        "a cache set holds 16 or 32 constants, from a multiple of 16".into()
    })?;
    let values = [bank, lines / LINE_CONSTANTS, first / LINE_CONSTANTS].map(|it| it as u8);
    *words[set / 2] = words[set / 2].with_each(clause::SETS[set % 2], values);
    *words[1] = options(cursor, *words[1], &[("CF_INDEX_", clause::INDICES[set])])?;
    cursor.expect("]")
}

/// Reads `first` or `first-last`, and gives the first and how many follow it.
fn run(cursor: &mut Cursor, field: Field) -> Parsed<(u32, u32)> {
    let first = cursor.digits(field.mask())?;
    let last = if cursor.eat("-") { cursor.digits(first + 15)? } else { first };
    Ok((first, last.checked_sub(first).ok_or("a range must rise")?))
}

fn send(op: ControlOp, cursor: &mut Cursor) -> Parsed<Word> {
    let is_export = op.format() == Format::Export;
    let export_kinds =
        [ExportKind::Pixel.name(), ExportKind::Position.name(), ExportKind::Parameter.name(), "?"];
    let (kinds, name) = (if is_export { export_kinds } else { export::WRITE_TYPES }, cursor.name());
    let kind = kinds
        .iter()
        .position(|&it| it == name)
        .ok_or_else(|| Cursor(name).expected(&kinds[..3].join(", ")))?;
    let (base, burst) = run(cursor, export::ARRAY_BASE)?;
    cursor.expect("R")?;
    let (register, registers) = run(cursor, export::GPR)?;
    require(burst == registers, || "there must be as many registers as targets".into())?;
    let selectors = selectors(cursor, 4)?;
    let mut word = (op.word().with(export::TYPE, kind as u32).with(export::ARRAY_BASE, base))
        .with(export::GPR, register)
        .with(export::BURST, burst);
    if is_export {
        word = word.with_each(export::SELECTORS, selectors);
    } else {
        let kept = (0..4).filter(|&channel| selectors[usize::from(channel)] != SELECT_NONE);
        require(kept.clone().all(|it| selectors[usize::from(it)] == it), || {
            "a write to memory cannot swizzle".into()
        })?;
        word = word.with(export::COMP_MASK, kept.fold(0u32, |mask, it| mask | 1 << it));
        word = word.with(export::ARRAY_SIZE, export::UNBOUNDED);
        if kind as u32 & export::INDEXED != 0 {
            cursor.expect("R")?;
            word = word.with(export::INDEX_GPR, cursor.digits(127)?);
            // Mesa 22 prints the register alone.
            cursor.eat(".xyz");
        }
    }
    let known = [
        ("ES:", export::ELEM_SIZE),
        ("MARK", export::MARK),
        ("EOP", control::END_OF_PROGRAM),
        ("AS:", export::ARRAY_SIZE),
    ];
    let known = &known[..if is_export { 3 } else { 4 }];
    word = options(cursor, word, known)?.with(control::BARRIER, !cursor.eat("NO_BARRIER"));
    options(cursor, word, known)
}

pub fn fetch(op: FetchOp, mut cursor: Cursor, chip: Chip) -> Parsed<Word> {
    let (mut word, format, cursor) = (op.word(), op.format(), &mut cursor);
    if format != Format::Factor {
        cursor.expect("R")?;
        word = word
            .with(fetch::DST_GPR, cursor.digits(127)?)
            .with_each(fetch::DESTINATION, selectors(cursor, 4)?);
    }
    cursor.expect(",")?;
    cursor.expect("R")?;
    let source = cursor.digits(127)?;
    let formats = [
        ("FMT(DTA:", fetch::DATA_FORMAT),
        ("NUM:", fetch::NUM_FORMAT),
        ("COMP:", fetch::SIGNED),
        ("MODE:", fetch::SRF_MODE),
    ];
    word = match format {
        Format::Factor => {
            let [x, y, z, _] = selectors(cursor, 3)?;
            word.with(factor::SRC_GPR, source)
                .with_each(factor::SOURCE, [x, y, z])
                .with(factor::DST_SEL, u32::MAX)
        }
        Format::Texture => {
            let word =
                word.with(fetch::SRC_GPR, source).with_each(texture::SOURCE, selectors(cursor, 4)?);
            texture_state(cursor, word)?
        }
        Format::Scratch => {
            let [x, y, ..] = selectors(cursor, 2)?;
            word = word
                .with(fetch::SRC_GPR, source)
                .with_each([fetch::SRC_SEL, scratch::SRC_SEL_Y], [x, y]);
            cursor.expect(",")?;
            cursor.expect("RID:0")?;
            let known = [
                ("UNCACHED", scratch::UNCACHED),
                ("INDEXED:", scratch::INDEXED),
                ("ELEM_SIZE:", scratch::ELEM_SIZE),
                ("ARRAY_BASE:", scratch::ARRAY_BASE),
                ("ARRAY_SIZE:", scratch::ARRAY_SIZE),
            ];
            word = options(cursor, word, &known)?;
            cursor.expect("UCF:0")?;
            options(cursor, word, &formats)?
        }
        _ => {
            let [index, ..] = selectors(cursor, 1)?;
            word = word
                .with(fetch::SRC_GPR, source)
                .with(fetch::SRC_SEL, if index < 4 { index } else { 0 });
            if cursor.eat("+") {
                word = word.with(vertex::OFFSET, cursor.digits(vertex::OFFSET.mask())?);
                cursor.expect("b")?;
            }
            word = options(cursor, word, &[("RID:", fetch::RESOURCE)])?;
            let kind = ["VERTEX", "INSTANCE"].into_iter().position(|it| cursor.eat(it));
            word = word.with(vertex::FETCH_TYPE, kind.map_or(vertex::PLAIN_INDEX, |it| it as u32));
            let known = [
                ("MFC:", vertex::MEGA_FETCH_COUNT),
                ("SQ_CF_INDEX_", vertex::RESOURCE_INDEX),
                ("UCF:", vertex::USE_CONST_FIELDS),
            ];
            options(
                cursor,
                word.with(vertex::MEGA_FETCH, chip.has_vertex_clause),
                &[&known[..], &formats].concat(),
            )?
        }
    };
    cursor.expect_end().map(|()| word)
}

fn texture_state(cursor: &mut Cursor, word: Word) -> Parsed<Word> {
    let known = [
        ("RID:", fetch::RESOURCE),
        ("RQ_CF_INDEX_", texture::RESOURCE_INDEX),
        ("SID:", texture::SAMPLER),
        ("SQ_CF_INDEX_", texture::SAMPLER_INDEX),
        ("LB:", Field { meaning: super::Meaning::Number, ..texture::LOD_BIAS }),
    ];
    let mut word = options(cursor, word, &known)?;
    cursor.expect("CT:")?;
    for field in texture::NORMALIZED {
        let is_normalised = cursor.eat("N");
        require(is_normalised || cursor.eat("U"), || "`CT:` takes four of N and U".into())?;
        word = word.with(field, is_normalised);
    }
    let [x, y, z] = texture::OFFSETS;
    options(cursor, word, &[("OX:", x), ("OY:", y), ("OZ:", z)])
}
