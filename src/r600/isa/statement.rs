//! One line of a listing: its label, its hex and its text, any of which may be missing.
//!
//! The hex holds all the bits, so it counts if it is there, and the text must then agree with it.

use backend::assembly::{self, NamedField, compare_with_hex, restore_bits, split_lost_bits};
use backend::log::{Line, hex_word};
use base::source::cursor::{Cursor, Parsed, require};
use base::source::{Diagnostic, Span};

use super::decode::decode_locks;
use super::disassemble::{AluLine, compact, write_control, write_fetch};
use super::{
    Body, Chip, Control, ControlOp, Fetch, FetchOp, Format, Instruction, SLOT_NAMES, Select, Word,
    parse,
};

pub struct Statement<'a> {
    pub span: Span,
    /// The address that the line had when it was printed.
    pub label: Option<u32>,
    pub hex: Option<Word>,
    pub kind: Kind,
    /// All that follows the hex.
    pub whole_text: &'a str,
    /// The text from the mnemonic on, and the fields that it loses.
    text: &'a str,
    lost_bits: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Control,
    Fetch,
    Literal,
    Alu(AluPrefix),
}

/// What stands before the mnemonic of an ALU instruction.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct AluPrefix {
    pub starts_group: bool,
    pub slot: Option<u8>,
    updates_mask: bool,
    updates_predicate: bool,
    predicate: Option<bool>,
}

/// Reads the next word if `read` accepts it.
fn next<'a, T>(cursor: &mut Cursor<'a>, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
    let mut after = *cursor;
    read(after.name()).inspect(|_| *cursor = after)
}

impl<'a> Statement<'a> {
    pub fn of(line: &'a Line) -> Self {
        let mut cursor = Cursor(&line.text);
        let label = next(&mut cursor, |it| it.parse().ok().filter(|_| (4..8).contains(&it.len())));
        let dwords = Vec::from_iter(std::iter::from_fn(|| next(&mut cursor, hex_word)).take(4));
        let whole_text = cursor.rest();
        let mut prefix = AluPrefix {
            starts_group: next(&mut cursor, |it| it.parse::<u32>().ok()).is_some(),
            ..AluPrefix::default()
        };
        prefix.slot =
            SLOT_NAMES.iter().position(|name| cursor.eat(&format!("{name}:"))).map(|it| it as u8);
        if let Some(flags) = next(&mut cursor, |it| ["M", "P", "MP"].contains(&it).then_some(it)) {
            (prefix.updates_mask, prefix.updates_predicate) =
                (flags.contains('M'), flags.contains('P'));
        }
        prefix.predicate = next(&mut cursor, |it| ["0", "1"].contains(&it).then_some(it == "1"));
        let (text, lost_bits) = split_lost_bits(cursor.rest());
        let name = cursor.name();
        let kind = match () {
            _ if prefix != AluPrefix::default() => Kind::Alu(prefix),
            _ if dwords.len() == 1 || dwords.is_empty() && name.parse::<f32>().is_ok() => {
                Kind::Literal
            }
            _ if dwords.len() > 2 || FetchOp::from_name(name).is_some() => Kind::Fetch,
            _ if ControlOp::from_name(name).is_some() || !text.contains(',') => Kind::Control,
            _ => Kind::Alu(prefix),
        };
        let hex = (!dwords.is_empty()).then(|| Word::from_dwords(&dwords));
        Self { span: line.span, label, hex, kind, whole_text, text: text.trim(), lost_bits }
    }

    /// Whether this is an instruction without hex, as opposed to some other program's output.
    pub fn is_written_by_hand(&self) -> bool {
        let name = Cursor(self.text).name();
        let has_slot = matches!(self.kind, Kind::Alu(AluPrefix { slot: Some(_), .. }));
        let is_named = ControlOp::from_name(name).is_some() || FetchOp::from_name(name).is_some();
        self.hex.is_none()
            && (has_slot || is_named || self.kind == Kind::Literal && self.literal().is_ok())
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.span, message)
    }

    /// Chooses between the hex and the word that was `parsed`. `print` gives the text of a word.
    fn word(
        &self,
        parsed: Parsed<(Word, Format)>,
        print: impl Fn(Word, bool) -> Option<String>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Word, Diagnostic> {
        let Some(hex) = self.hex else {
            let (word, format) = parsed.map_err(|why| self.error(why))?;
            let mut dwords = [0, 1, 2, 3].map(|index| word.dword(index));
            let print = |dwords: &[u32]| print(Word::from_dwords(dwords), false);
            restore_bits(fields(format), self.lost_bits, &mut dwords, print)
                .map_err(|why| self.error(why))?;
            return Ok(Word::from_dwords(&dwords));
        };
        let encoded = print(hex, true)
            .ok_or_else(|| self.error("this hex is no instruction that the chip has"))?;
        let written = match self.kind {
            Kind::Alu(prefix) => prefix.after(self.text),
            _ => self.text.to_owned(),
        };
        let reprint = || Ok(Vec::from_iter(print(parsed?.0, false)));
        match compare_with_hex(self.span, &[&written], &[encoded], reprint) {
            Some(error) if error.is_error() && !self.text.is_empty() => {
                return Err(error.with_help("delete the line's hex to have its text assembled"));
            }
            Some(warning) if !warning.is_error() => warnings.push(warning),
            _ => {}
        }
        Ok(hex)
    }

    /// Gives the word, and the `ALU_EXT` that its text implies. `previous` is the instruction before it.
    pub fn control(
        &self,
        previous: Option<Word>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<(Word, Word), Diagnostic> {
        let mut cursor = Cursor(self.text);
        let name = cursor.name();
        let op =
            ControlOp::from_name(name).ok_or_else(|| format!("there is no operation `{name:.40}`"));
        let parsed = op.and_then(|op| Ok((parse::control(op, cursor)?, op.format())));
        let extension = parsed.as_ref().map_or(ControlOp::AluExtension.word(), |it| it.0.1);
        let print = |word, is_hex| {
            let locks = decode_locks(word, if is_hex { previous } else { Some(extension) });
            let control = Control {
                op: ControlOp::of(word)?,
                word,
                body: Body::Alu { locks, groups: Vec::new() },
            };
            Some(compact(|out| write_control(out, &control, 0)))
        };
        Ok((
            self.word(parsed.map(|(words, format)| (words.0, format)), print, warnings)?,
            extension,
        ))
    }

    pub fn fetch(&self, chip: Chip, warnings: &mut Vec<Diagnostic>) -> Result<Word, Diagnostic> {
        let mut cursor = Cursor(self.text);
        let name = cursor.name();
        let op =
            FetchOp::from_name(name).ok_or_else(|| format!("there is no operation `{name:.40}`"));
        let parsed = op.and_then(|op| Ok((parse::fetch(op, cursor, chip)?, op.format())));
        let print = |word, _| {
            let fetch = Fetch { at: 0, op: FetchOp::of(word)?, word };
            Some(compact(|out| write_fetch(out, chip, &fetch, 0)))
        };
        self.word(parsed, print, warnings)
    }

    /// Reads a line such as `2.000000 (1073741824)`.
    pub fn literal(&self) -> Result<u32, Diagnostic> {
        let written =
            self.text.split_once('(').and_then(|it| it.1.strip_suffix(')')?.parse::<i32>().ok());
        match (self.hex.map(|it| it.dword(0)), written.map(|it| it as u32)) {
            (Some(hex), Some(written)) if hex != written => Err(self
                .error(format!("this text disagrees with its hex, which encodes {}", hex as i32))),
            (hex, written) => hex.or(written).ok_or_else(|| {
                self.error("a literal's line ends in its bits, as in `2.000000 (1073741824)`")
            }),
        }
    }

    /// The values of the literals that an ALU instruction reads, given those that its group lists.
    pub fn literals_read(&self, chip: Chip, listed: &[u32]) -> Vec<u32> {
        let Some(inst) = self.hex.and_then(Instruction::decode) else {
            return parse::alu(self.text, chip).into_iter().flat_map(|it| it.1).flatten().collect();
        };
        let literals = inst.sources().iter().filter(|it| it.select == Select::Literal);
        literals.filter_map(|it| listed.get(usize::from(it.channel)).copied()).collect()
    }

    /// Reads an ALU instruction of a group that has these `literals`.
    pub fn alu(
        &self,
        chip: Chip,
        prefix: AluPrefix,
        literals: &[u32],
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Word, Diagnostic> {
        // Text that stands beside hex may name a literal that the group lacks.
        let mut written = literals.to_vec();
        let parsed = parse::alu(self.text, chip).and_then(|(mut inst, values)| {
            for (operand, value) in
                inst.operands.iter_mut().zip(values).filter_map(|(it, value)| Some((it, value?)))
            {
                operand.channel = literals.iter().position(|&it| it == value).unwrap_or_else(|| {
                    written = vec![value; 4];
                    0
                }) as u8;
            }
            let AluPrefix { updates_mask, updates_predicate, predicate, .. } = prefix;
            require(inst.format() == Format::Op2 || !(updates_mask || updates_predicate), || {
                "this operation sets no predicate".into()
            })?;
            Ok((
                Instruction { updates_mask, updates_predicate, predicate, ..inst }.encode(),
                inst.format(),
            ))
        });
        let print = |word, is_hex| {
            let (inst, mut literals) = (
                Instruction::decode(word)?,
                if is_hex { literals.to_vec() } else { written.clone() },
            );
            literals.resize(4, 0);
            let Instruction { updates_mask, updates_predicate, predicate, .. } = inst;
            let line =
                AluLine { chip, slot: prefix.slot.unwrap_or(0), inst: &inst, literals: &literals };
            Some(
                AluPrefix { updates_mask, updates_predicate, predicate, ..prefix }
                    .after(&compact(|out| line.write(out, [None; 3]))),
            )
        };
        self.word(parsed, print, warnings)
    }
}

impl AluPrefix {
    /// Puts the flags after an instruction's text, so that the mnemonic still comes first.
    fn after(self, text: &str) -> String {
        let flags = [
            (self.updates_mask, " M"),
            (self.updates_predicate, " P"),
            (self.predicate == Some(false), " if 0"),
            (self.predicate == Some(true), " if 1"),
        ];
        flags.into_iter().filter(|it| it.0).fold(text.to_owned(), |text, (_, flag)| text + flag)
    }
}

fn fields(format: Format) -> impl Iterator<Item = NamedField> {
    format.fields().map(|it| NamedField { name: it.name.into(), low: it.low, width: it.width })
}

/// Lists the fields in which the `actual` word of a statement differs from the one that its text `implies`.
pub fn lost_bits(kind: Kind, implied: &[u32], actual: Word) -> Option<String> {
    let format = match kind {
        Kind::Control => ControlOp::of(actual)?.format(),
        Kind::Fetch => FetchOp::of(actual)?.format(),
        Kind::Alu(_) => Instruction::decode(actual)?.format(),
        Kind::Literal => return None,
    };
    let length = if kind == Kind::Fetch { 3 } else { 2 };
    let actual = Vec::from_iter((0..length).map(|index| actual.dword(index)));
    assembly::lost_bits(fields(format), implied.get(..length)?.to_vec(), &actual)
}
