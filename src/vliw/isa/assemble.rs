//! Reads what [`Binary::listing`] prints.
//!
//! A label starts a word, and may be any name. So words can be added without renumbering others.

use backend::assembly::code_lines;
use backend::log::Line;
use base::source::Diagnostic;
use base::source::cursor::{Cursor, Parsed, integer, items, lanes, require};
use rustc_hash::FxHashMap;

use super::opcode::TABLE;
use super::{
    Address, Binary, Guard, Issued, Lookup, MAX_NUMBER, MAX_WORDS, Opcode, Operand, Operation,
    Register, Space,
};
use crate::machine::Machine;

type Labels<'a> = FxHashMap<&'a str, u32>;

pub fn assemble(lines: &[Line]) -> Result<Binary, Diagnostic> {
    let (header, body): (Vec<_>, Vec<_>) =
        code_lines(lines).partition(|it| it.text.starts_with('.'));
    let description: Vec<_> = header.iter().map(|line| &line.text[1..]).collect();
    let machine = Machine::parse(&description.join("\n")).map_err(|error| {
        let line = error.line.and_then(|it| header.get(it).copied()).or(lines.first());
        Diagnostic::error(line.map(|it| it.span), error.message).with_help(
            "a program starts with its machine's description, with a dot before each line",
        )
    })?;
    let mut labels = Labels::default();
    for line in &body {
        if let Some((label, _)) = line.text.split_once(':')
            && labels.insert(label.trim(), labels.len() as u32).is_some()
        {
            return Err(Diagnostic::error(line.span, format!("`{label:.40}` labels two words")));
        }
    }
    let mut binary = Binary { machine, words: Vec::new() };
    for (index, line) in body.iter().enumerate() {
        let is_last = index + 1 == body.len();
        let read = binary.read_line(&line.text, is_last, &labels);
        read.map_err(|message| Diagnostic::error(line.span, message))?;
    }
    Ok(binary)
}

impl Binary {
    fn read_line(&mut self, text: &str, is_last: bool, labels: &Labels) -> Parsed<()> {
        let labelled = text.split_once(':').map(|it| it.1);
        let mut line = Cursor(labelled.unwrap_or(text));
        if line.rest() == "end" {
            return require(is_last, || "`end` must be the last line".to_owned());
        }
        if labelled.is_some() {
            let has_room = self.words.len() < MAX_WORDS as usize;
            require(has_room, || format!("a program has at most {MAX_WORDS} words"))?;
            self.words.push(Vec::new());
        }
        let word = self.words.last_mut().ok_or("the first word needs a label, such as `0:`")?;
        if matches!(line.rest(), "" | "nop") {
            return Ok(());
        }
        let (before, name) = (line, line.name());
        let slot = self.machine.slots().find(|&slot| self.machine.slot_name(slot) == name);
        let slot = slot.ok_or_else(|| before.expected("the name of one of the machine's slots"))?;
        let operation = read_operation(line, labels)?;
        operation
            .check_encodable(&self.machine, slot)
            .map_err(|it| format!("this operation {it}"))?;
        match word.binary_search_by_key(&slot, |it| it.slot) {
            Ok(_) => return Err(format!("this word has two operations for {name}")),
            Err(position) => word.insert(position, Issued { slot, operation, origin: None }),
        }
        Ok(())
    }
}

fn read_operation(mut line: Cursor, labels: &Labels) -> Parsed<Operation> {
    let guard = line.group()?.map(|text| {
        let name = text.trim().strip_prefix('!');
        read_register(name.unwrap_or(text))
            .map(|register| Guard { register, sense: name.is_none() })
    });
    let (dest, rest) = line.0.split_once('=').map_or((None, line.0), |it| (Some(it.0), it.1));
    let mut line = Cursor(rest);
    let (before, name) = (line, line.name());
    let entry = TABLE.iter().find(|entry| entry.0 == name);
    let mut opcode = entry.ok_or_else(|| before.expected("an operation"))?.1;
    require(dest.is_some() == opcode.has_result(), || match dest {
        Some(_) => format!("`{name}` has no result"),
        None => format!("`{name}` needs a register for its result, as in `r1 = {name} ...`"),
    })?;
    let (mut items, mut sources) = (items(line.0), Vec::new());
    let missing = || format!("`{name}` lacks an operand");
    let mut texts: Vec<&str>;
    match &mut opcode {
        Opcode::Load(address) | Opcode::Store(address) => {
            sources.push(read_address(Cursor(items.next().ok_or_else(missing)?), address)?);
            texts = items.collect();
        }
        Opcode::Lookup(lookup) => texts = read_lookup(items, lookup)?,
        Opcode::Jump(target) | Opcode::Branch(_, target) => {
            texts = items.collect();
            let label = texts.pop().ok_or_else(missing)?;
            *target = *labels.get(label).ok_or_else(|| format!("`{label:.40}` labels no word"))?;
        }
        Opcode::Alu(_) | Opcode::Derivative(_) | Opcode::Discard => texts = items.collect(),
    }
    texts.into_iter().try_for_each(|text| read_operand(text).map(|it| sources.push(it)))?;
    require(sources.len() >= opcode.operands(), missing)?;
    require(sources.len() == opcode.operands(), || format!("`{name}` has too many operands"))?;
    let dest = dest.map(read_register).transpose()?;
    Ok(Operation { guard: guard.transpose()?, ..Operation::new(opcode, dest, &sources) })
}

fn read_register(text: &str) -> Parsed<Register> {
    let number = text.trim().strip_prefix('r').and_then(|it| it.parse::<u16>().ok());
    number.map(|it| Register(it.into())).ok_or_else(|| Cursor(text).expected("a register"))
}

fn read_operand(text: &str) -> Parsed<Operand> {
    if text.starts_with('r') {
        return read_register(text).map(Operand::Register);
    }
    // A whole number that overflows must not pass for a float.
    let is_whole = text.trim_start_matches(['+', '-']).bytes().all(|it| it.is_ascii_digit());
    let float = || text.parse().ok().filter(|_| !is_whole).map(f32::to_bits);
    let bits = integer(text).or_else(float);
    bits.map(Operand::Constant)
        .ok_or_else(|| Cursor(text).expected("a register or a 32-bit number"))
}

/// Reads what ends an address or a sampler, such as `.x`.
fn read_lane(mut text: Cursor) -> Parsed<u8> {
    text.expect(".")?;
    match lanes(text.rest())?[..] {
        [lane] => Ok(lane),
        _ => Err(text.expected("one of x, y, z and w")),
    }
}

/// Reads a text such as `array0[r1+2].x`, and returns its index.
fn read_address(mut text: Cursor, address: &mut Address) -> Parsed<Operand> {
    let (before, name) = (text, text.take_while(|it| it.is_ascii_alphabetic()));
    let code = Space::all(0).iter().position(|space| space.name() == name);
    let code = code.ok_or_else(|| before.expected("an address, such as `array0[r1+2].x`"))?;
    let number = Space::all(0)[code].number().map_or(Ok(0), |_| text.digits(MAX_NUMBER))?;
    text.expect("[")?;
    let index = match text.rest().starts_with('r') {
        true => Operand::Register(read_register(text.word())?),
        false => Operand::ZERO,
    };
    let offset = text.take_while(|it| it != ']').replace(' ', "");
    let offset = match offset.parse() {
        Ok(offset) => offset,
        Err(_) if offset.is_empty() && index != Operand::ZERO => 0,
        Err(_) => return Err(Cursor(&offset).expected("an offset")),
    };
    text.expect("]")?;
    *address = Address { space: Space::all(number)[code], offset, lane: read_lane(text)? };
    Ok(index)
}

/// Reads a lookup's sampler and options, and returns its operands.
fn read_lookup<'a>(
    mut texts: impl Iterator<Item = &'a str>,
    lookup: &mut Lookup,
) -> Parsed<Vec<&'a str>> {
    let mut sampler = Cursor(texts.next().unwrap_or_default());
    sampler.expect("sampler")?;
    (lookup.sampler, lookup.channel) = (sampler.digits(MAX_NUMBER)?, read_lane(sampler)?);
    let mut operands = Vec::new();
    for text in texts {
        let mut option = Cursor(text);
        match option.word() {
            "indexed" => lookup.is_indexed = true,
            "more" => {
                let count = option.required_group()?.trim().parse().ok().filter(|&it| it < 16);
                lookup.more = count.ok_or("`more` takes a number up to 15")?;
            }
            "offset" => {
                let numbers: Option<Vec<i8>> =
                    items(option.required_group()?).map(|it| it.parse().ok()).collect();
                let numbers = numbers.and_then(|it| it.try_into().ok());
                lookup.texel_offset =
                    numbers.ok_or("`offset` takes three numbers from -128 to 127")?;
            }
            _ => {
                operands.push(text);
                continue;
            }
        }
        option.expect_end()?;
    }
    operands.resize(operands.len().max(3), "0");
    Ok(operands)
}
