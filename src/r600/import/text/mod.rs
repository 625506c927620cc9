//! Reads sfn text, whether ours or Mesa's and from any phase, into a program that mirrors the text.

mod header;
mod instructions;
mod interface;
mod issuable;
mod logged;
mod operands;

use base::machine::Interface;
use base::source::{Diagnostic, Span, Stage};
use base::trace::{Origin, Origins};
use rustc_hash::FxHashMap;

pub use self::issuable::check_flattened;
pub use self::logged::{logged_length, read_logged};
use crate::ir::{self, Alu, Inst, Kind, Operand, Phase, Program, Value, Vector};
use crate::isa::Chip;

/// The error is a message, to which the caller adds the line.
type Parsed<T> = Result<T, String>;

/// The lines that are not blank, comments or headings, each with the byte at which it starts.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let starts =
        base::source::lines(text).map(|line| line.trim()).map(|line| (line.start, line.text));
    starts.filter(|(_, line)| {
        !line.is_empty() && !line.starts_with('#') && !line.starts_with("Shader")
    })
}

/// The stage of a text, if it is sfn.
pub fn stage(text: &str) -> Option<Stage> {
    let (_, first) = lines(text).next()?;
    Stage::ALL.into_iter().find(|stage| stage.short_name().to_ascii_uppercase() == first)
}

/// Reads a program. `chip` applies if the text names none. Each instruction's origin is its line.
pub fn read(
    text: &str,
    span: Span,
    chip: Chip,
    origins: &mut Origins,
) -> Result<Program, Diagnostic> {
    let stage = stage(text)
        .ok_or_else(|| Diagnostic::error(span, "sfn starts with VS, TCS, TES, GS or FS"))?;
    let mut program = Program::new(chip, Interface::new(stage, Default::default()));
    program.phase = phase(text);
    let mut reader = Reader::new(program, origins);
    let (mut in_body, mut last) = (false, span);
    for (start, line) in lines(text).skip(1) {
        last = Span::new(span.file, start..start + line.len());
        reader.origin = origins.source(last);
        let words: Vec<_> = line.split_whitespace().collect();
        let outcome = match in_body {
            true => reader.instruction(&words, origins),
            false if line == "SHADER" => {
                in_body = true;
                Ok(())
            }
            false => reader.header_line(&words),
        };
        outcome.map_err(|message| Diagnostic::error(last, message))?;
    }
    if !in_body || reader.group.is_some() {
        let missing = if in_body { "ALU_GROUP_END" } else { "SHADER" };
        return Err(Diagnostic::error(last, format!("the text ends without `{missing}`")));
    }
    reader.finish_interface();
    let program = reader.program;
    ir::check(&program).map_err(|ir::ValidationError { position, problem }| {
        let origin = program.insts.get(position).and_then(Inst::origin);
        let span = origin.and_then(|origin| origins.span(origin)).unwrap_or(last);
        Diagnostic::error(span, format!("this instruction {problem}"))
    })?;
    Ok(program)
}

/// Scheduled text has all of its ALU operations in groups, and allocated text no virtual names.
fn phase(text: &str) -> Phase {
    let (mut in_group, mut has_groups, mut has_virtual_names) = (false, false, false);
    for (_, line) in lines(text) {
        in_group = line == "ALU_GROUP_BEGIN" || in_group && line != "ALU_GROUP_END";
        // Interpolation and `CUBE` are groups from the start.
        let is_from_selection =
            ["ALU_", "ALU INTERP", "ALU CUBE"].iter().any(|it| line.starts_with(it));
        has_groups |= in_group && !is_from_selection || line.starts_with("BLOCK");
        if !in_group && (line.starts_with("ALU ") || line.starts_with("LDS")) {
            return Phase::Selected;
        }
        has_virtual_names |= line.split([' ', '|', '-']).any(|word| {
            let is_named = |prefix| {
                word.strip_prefix(prefix).is_some_and(|it: &str| it.starts_with(char::is_numeric))
            };
            is_named('S') || is_named('R') && word.contains('@') && !line.starts_with("REGISTERS")
        });
    }
    match (has_groups, has_virtual_names) {
        (false, _) => Phase::Selected,
        (true, true) => Phase::Scheduled,
        (true, false) => Phase::Allocated,
    }
}

struct Reader {
    program: Program,
    /// The origin of the current line.
    origin: Origin,
    header: header::Header,
    /// The value that each register number and channel names.
    names: FxHashMap<(u32, u8), Value>,
    /// The first element and the length of each lane of an array, by its number and channel.
    arrays: FxHashMap<(u32, u8), (Value, u32)>,
    group: Option<Vec<Alu>>,
    /// What `MOVA_INT` last loaded.
    address: Option<Operand>,
    gradients: [Vector; 2],
    /// Whether the text is a listing of a driver's log.
    is_logged: bool,
}

impl Reader {
    fn new(program: Program, origins: &mut Origins) -> Self {
        let (header, names, arrays, group, address, is_logged) = Default::default();
        let (origin, gradients) = (origins.synthetic(), [Vector::MASKED; 2]);
        Self { program, origin, header, names, arrays, group, address, gradients, is_logged }
    }

    fn is_written(&self) -> Vec<bool> {
        let mut is_written: Vec<_> =
            self.program.values.values().map(|it| it.kind == Kind::Ssa).collect();
        for inst in &self.program.insts {
            inst.for_each_write(|value, _| is_written[value.as_u32() as usize] = true);
        }
        is_written
    }
}

fn expected(what: &str, found: &str) -> String {
    format!("expected {what}, but found `{found:.40}`")
}

/// Parses a decimal or hexadecimal number that is at most `limit`.
fn number(text: &str, limit: u32) -> Parsed<u32> {
    let parsed = text
        .strip_prefix("0x")
        .map_or_else(|| text.parse(), |digits| u32::from_str_radix(digits, 16));
    parsed
        .ok()
        .filter(|&it| it <= limit)
        .ok_or_else(|| expected(&format!("a number up to {limit}"), text))
}

/// The value of the word `key:value`, if there is one.
fn option(words: &[&str], key: &str, limit: u32) -> Parsed<Option<u32>> {
    let value = words.iter().find_map(|word| word.strip_prefix(key)?.strip_prefix(':'));
    value.map(|value| number(value, limit)).transpose()
}
