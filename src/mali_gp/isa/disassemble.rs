//! Disassembles words in Mesa's syntax.

use base::trace::{Exit, ListingWriter, Origin};
use view::{Listing, TokenKind};

use super::assemble::lost_bits;
use super::{
    Destination, Family, Input, Instruction, Opcode, Operation, Port0, Selector, Unit, field,
    lane_name,
};
use crate::views::glossary::GLOSSARY;
use backend::assembly::LOST_BITS_HELP;

/// Marks what port 0 fetched in the word before, which Mesa's syntax does not tell from a new fetch.
pub const EARLIER: &str = "'";
const MOVE_HELP: &str = "Repeats a value, to keep it in flight or to bring it to a store.";

/// Where the parts of one word came from.
#[derive(Clone, Copy, Debug, Default)]
pub struct Annotations {
    pub units: [Option<Origin>; 6],
    pub stores: [Option<Origin>; 4],
    /// The word's branch has a constant condition, which the words alone do not show.
    pub always_jumps: bool,
}

/// Prints a program. `annotations` has an entry for each word, or is empty.
pub fn disassemble(program: &[Instruction], annotations: &[Annotations]) -> Listing {
    let mut writer = ListingWriter::default();
    for at in 0..program.len() {
        Printer { program, annotations, at, writer: &mut writer }.word();
        if let Some(list) = lost_bits(program, at) {
            writer.plain('\t').token(TokenKind::Comment, list).help(LOST_BITS_HELP).end_line(None);
        }
    }
    writer.finish_with(GLOSSARY)
}

/// The lines of one word, without its label.
pub fn word_texts(program: &[Instruction], at: usize) -> Vec<String> {
    let mut writer = ListingWriter::default();
    Printer { program, annotations: &[], at, writer: &mut writer }.word();
    let lines = writer.finish().lines;
    lines.iter().map(|line| line.text.rsplit('\t').next().unwrap_or_default().to_owned()).collect()
}

/// What stands before the number of an opcode whose meaning is unknown.
pub fn raw_prefix(family: Family) -> &'static str {
    ["op", "unknown", "unk", "unk"][family as usize]
}

/// The assembly text of one unit's operation.
pub fn describe_operation(program: &[Instruction], at: usize, unit: Unit) -> String {
    let mut writer = ListingWriter::default();
    if let Some(operation) = program[at].operation(unit) {
        Printer { program, annotations: &[], at, writer: &mut writer }.operation(unit, &operation);
    }
    writer.end_line(None);
    writer.finish().lines.remove(0).text
}

/// What a selector means to `unit` in word `at`.
pub fn describe_input(program: &[Instruction], at: usize, unit: Unit, input: Selector) -> String {
    let port0 = |word: Instruction, lane| match word.port0() {
        Port0::Attribute(number) => format!("a{number}.{}", lane_name(lane)),
        Port0::Register(number) => format!("${number}.{}", lane_name(lane)),
    };
    let word = program[at];
    match input {
        Selector::Port0(lane) => port0(word, lane),
        Selector::EarlierPort0(lane) => {
            port0(at.checked_sub(1).map_or(Instruction::EMPTY, |at| program[at]), lane) + EARLIER
        }
        Selector::Port1(lane) => format!("${}.{}", word.get(field::PORT1_ADDRESS), lane_name(lane)),
        Selector::Memory(lane) => {
            let index = match word.memory_index() {
                Ok(None) => String::new(),
                Ok(Some(register)) => format!("+addr{register}"),
                Err(code) => format!("+unk{code}"),
            };
            format!("t[{}{index}].{}", word.get(field::MEMORY_ADDRESS), lane_name(lane))
        }
        Selector::Forward(producer, distance) => {
            format!("^{}", 6 * (at as i64 - i64::from(distance)) + producer as i64)
        }
        Selector::Identity if Family::of(unit) == Family::Adders => "0".to_owned(),
        Selector::Identity => "1".to_owned(),
        Selector::Unused => "unused".to_owned(),
        Selector::Unknown(number) => format!("unknown{number}"),
    }
}

struct Printer<'a> {
    program: &'a [Instruction],
    annotations: &'a [Annotations],
    at: usize,
    writer: &'a mut ListingWriter,
}

impl Printer<'_> {
    fn origin(&self, at: usize, unit: Unit) -> Option<Origin> {
        self.annotations.get(at)?.units[unit as usize]
    }

    fn word(&mut self) {
        let word = self.program[self.at];
        self.writer.label(self.at as u32).token(TokenKind::Label, format_args!("{:03}:", self.at));
        let mut is_empty = true;
        for unit in [Unit::Add0, Unit::Add1, Unit::Mul0, Unit::Mul1, Unit::Complex, Unit::Pass] {
            if let Some(operation) = word.operation(unit) {
                self.writer.plain('\t');
                self.operation(unit, &operation);
                self.writer.end_line(self.origin(self.at, unit));
                is_empty = false;
            } else if unit == Unit::Complex
                && word.get(field::COMPLEX_SOURCE) != field::COMPLEX_SOURCE.idle
            {
                self.writer.plain('\t');
            }
        }
        let branch_origin = word.branch_target().and(self.origin(self.at, Unit::Pass));
        if let Some(target) = word.branch_target() {
            self.writer.plain('\t').token(TokenKind::Opcode, "branch").help(field::BRANCH.help);
            self.writer.plain(' ');
            self.result(Unit::Pass);
            self.writer.plain(' ').token(TokenKind::Label, format_args!("{target:03}"));
            let always = self.annotations.get(self.at).is_some_and(|it| it.always_jumps);
            self.writer.exit(if always { Exit::Jump } else { Exit::Branch }(target as u32));
            self.writer.end_line(branch_origin);
            is_empty = false;
        }
        if word.is_set(field::MODE) {
            self.writer.plain('\t').token(TokenKind::Keyword, "unknown_1").help(field::MODE.help);
            self.writer.plain(' ').token(TokenKind::Number, word.get(field::MODE));
            self.writer.end_line(branch_origin);
        } else if is_empty {
            self.writer.plain('\t').token(TokenKind::Opcode, "nop").end_line(None);
        }
    }

    fn operation(&mut self, unit: Unit, operation: &Operation) {
        let is_move = self.program[self.at].is_move(unit);
        let (name, help) = match (operation.opcode, Family::of(unit)) {
            (_, Family::Adders | Family::Multipliers) if is_move => ("mov".to_owned(), MOVE_HELP),
            (Ok(opcode), _) => (opcode.name().to_owned(), opcode.help()),
            (Err(code), family) => {
                (format!("{}{code}", raw_prefix(family)), "Nobody knows what this opcode does.")
            }
        };
        let on_both = unit == Unit::Mul0 && operation.inputs.len() > 2;
        let unit_name = if on_both { "m01" } else { unit.name() };
        self.writer.token(TokenKind::Opcode, format_args!("{name}.{unit_name}")).help(help);
        self.writer.plain(' ');
        self.result(unit);
        self.writer.written();
        self.destinations(unit);
        if let Some(register) = operation.opcode.ok().and_then(Opcode::address_register) {
            self.writer.plain('/').token(TokenKind::Value, format_args!("addr{register}"));
        }
        let shown = if is_move { 1 } else { operation.inputs.len() };
        for &input in &operation.inputs[..shown] {
            self.input(unit, input);
        }
    }

    fn result(&mut self, unit: Unit) {
        self.writer.token(TokenKind::Value, format_args!("^{}", 6 * self.at + unit as usize));
    }

    fn destinations(&mut self, unit: Unit) {
        let word = self.program[self.at];
        for half in 0..2 {
            let lanes =
                (2 * half..2 * half + 2).filter(|&lane| word.stored(lane) == Some(Ok(unit)));
            let Some(first) = lanes.clone().next() else { continue };
            let letters: String = lanes.map(lane_name).collect();
            let origin = self.annotations.get(self.at).and_then(|it| it.stores[usize::from(first)]);
            self.writer.plain('/').linked(origin, |writer| {
                let place = word.destination(half);
                writer.token(TokenKind::Value, format_args!("{place}.{letters}"));
                if let Destination::Register(_) = place {
                    writer.written();
                }
            });
        }
    }

    fn input(&mut self, unit: Unit, Input { selector, negate }: Input) {
        let producer = match selector {
            Selector::Forward(producer, distance) => {
                self.at.checked_sub(distance.into()).and_then(|at| self.origin(at, producer))
            }
            _ => None,
        };
        let kind =
            if selector == Selector::Identity { TokenKind::Number } else { TokenKind::Value };
        let text = describe_input(self.program, self.at, unit, selector);
        self.writer.plain(if negate { " -" } else { " " }).linked(producer, |writer| {
            writer.token(kind, text);
            if let Selector::EarlierPort0(_) = selector {
                writer.help("Fetched one word earlier. Known only from the 2013 lima notes.");
            }
        });
    }
}

impl std::fmt::Display for Destination {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Destination::Register(number) => write!(formatter, "${number}"),
            Destination::Varying(number) => write!(formatter, "v{number}"),
            Destination::Temporary => write!(formatter, "t[addr0]"),
        }
    }
}
