//! Machine words as text, in the syntax of Mesa's listings.

use std::fmt::{self, Display, Write};

use base::trace::{Exit, ListingWriter, Origin};
use view::{Listing, TokenKind};

use super::fields::{clause, control, export, fetch, scratch, texture, vertex};
use super::{
    Binary, Body, Chip, Control, ControlOp, DISCARD_REGISTER, ExportKind, FIRST_TEMPORARY, Fetch,
    FetchOp, Field, Format, Group, Instruction, Opcode, Operand, SLOT_NAMES, Select, TRANS, Word,
    channel_name,
};
use crate::views::glossary::GLOSSARY;

/// The origins of machine code, by dword. An instruction's first dword has the instruction's
/// origin, and a literal has that of its first reader.
#[derive(Clone, Debug, Default)]
pub struct Provenance {
    pub origins: Vec<Option<Origin>>,
    /// The origin of each operand of an ALU instruction, by 64-bit unit.
    pub operands: Vec<[Option<Origin>; 3]>,
}

impl Provenance {
    pub fn at(&self, dword: u32) -> Option<Origin> {
        self.origins.get(dword as usize).copied().flatten()
    }

    fn operands_at(&self, dword: u32) -> [Option<Origin>; 3] {
        self.operands.get(dword as usize / 2).copied().unwrap_or_default()
    }
}

/// Prints a program. The header shows its number of `registers` and of `stack` entries.
pub fn listing(
    binary: &Binary,
    dwords: &[u32],
    (registers, stack): (u32, u32),
    provenance: &Provenance,
) -> Listing {
    let mut out = ListingWriter::default();
    let size = format!("{} dw -- {registers} gprs -- {stack} nstack", binary.dwords);
    out.token(TokenKind::Comment, format_args!("bytecode {size} -------------")).end_line(None);
    out.token(TokenKind::Comment, format_args!("shader 0 -- {}", &binary.chip.name[..1]));
    out.end_line(None);
    let mut number = 0;
    for (at, control) in (0..).step_by(2).zip(&binary.controls) {
        write_dwords(out.label(at), "", dwords, at, 2);
        write_control(out.plain("  "), control, 24);
        if let Some(exit) = exit(control) {
            out.exit(exit);
        }
        out.end_line(provenance.at(at));
        for group in control.groups() {
            number += 1;
            write_group(&mut out, binary.chip, dwords, (number, group), provenance);
        }
        for fetch in control.fetches() {
            write_dwords(&mut out, " ", dwords, fetch.at, 3);
            write_fetch(out.plain("   "), binary.chip, fetch, 50);
            out.end_line(provenance.at(fetch.at));
        }
    }
    out.token(TokenKind::Comment, "-".repeat(38)).end_line(None);
    out.finish_with(GLOSSARY)
}

/// Where the wavefront may jump. An inactive lane follows the wavefront, so masking is not an exit.
fn exit(control: &Control) -> Option<Exit> {
    use ControlOp::{Else, End, Jump, LoopBreak, LoopContinue, LoopEnd, LoopStart, Return};
    let can_end =
        matches!(control.op.format(), Format::Plain | Format::Export | Format::MemoryWrite);
    match control.op {
        Jump | Else | LoopStart | LoopEnd | LoopBreak | LoopContinue => {
            Some(Exit::Branch(2 * control.word.get(control::ADDR)))
        }
        End | Return => Some(Exit::Stop),
        _ => (can_end && control.word.has(control::END_OF_PROGRAM)).then_some(Exit::Stop),
    }
}

/// What `write` writes, with runs of spaces reduced to one.
pub fn compact(write: impl FnOnce(&mut ListingWriter)) -> String {
    let mut out = ListingWriter::default();
    write(&mut out);
    view::single_spaced(out.open_line())
}

fn write_dwords(out: &mut ListingWriter, indent: &str, dwords: &[u32], at: u32, count: usize) {
    out.token(TokenKind::Label, format_args!("{indent}{at:04}"));
    for dword in &dwords[at as usize..][..count] {
        out.token(TokenKind::Comment, format_args!(" {dword:08X}"));
    }
}

/// Writes `label` and the field's value, unless that is zero.
fn write_if_set(out: &mut ListingWriter, word: Word, label: &str, field: Field) {
    if word.has(field) {
        out.plain(format_args!("{label}{} ", word.get(field))).help(field.help);
    }
}

fn write_flag(out: &mut ListingWriter, word: Word, name: &str, field: Field) {
    if word.has(field) {
        out.token(TokenKind::Keyword, format_args!("{name} ")).help(field.help);
    }
}

/// Prints a control-flow instruction, whose name starts at `column`.
pub fn write_control(out: &mut ListingWriter, control: &Control, column: usize) {
    let (op, word) = (control.op, control.word);
    out.token(TokenKind::Keyword, op.name()).help(op.help());
    match op.format() {
        Format::AluExtension => return,
        Format::AluClause => return write_alu_clause(out, control),
        Format::Export | Format::MemoryWrite => return write_export(out, control, column),
        Format::FetchClause => out.plain(format_args!(" {}", word.get(control::COUNT) + 1)),
        _ => out,
    };
    out.token(TokenKind::Label, format_args!(" @{} ", 2 * word.get(control::ADDR)));
    if op.format() == Format::Plain {
        write_if_set(out, word, "CND:", control::COND);
        write_if_set(out, word, "POP:", control::POP_COUNT);
        write_if_set(out, word, "STREAM", control::COUNT);
    }
    write_flag(out, word, "VPM", control::VALID_PIXEL_MODE);
    write_flag(out, word, "EOP", control::END_OF_PROGRAM);
}

fn write_alu_clause(out: &mut ListingWriter, control: &Control) {
    let Body::Alu { locks, .. } = &control.body else { return };
    out.plain(format_args!(" {}", control.word.get(clause::COUNT) + 1));
    out.help("The clause's instructions and pairs of literals.");
    out.token(TokenKind::Label, format_args!(" @{} ", 2 * control.word.get(clause::ADDR)));
    for (set, lock) in locks.iter().enumerate().filter(|(_, lock)| lock.lines != 0) {
        let range = lock.constants();
        out.plain(format_args!("KC{set}[CB{}:{}-{}", lock.bank, range.start, range.end))
            .help("A set of the constant cache: the buffer, and the constants that it locks.");
        if lock.index != 0 {
            out.plain(format_args!(" CF_INDEX_{}", lock.index - 1));
        }
        out.plain("] ");
    }
}

/// Formats a range as `first` or `first-last`.
fn run_of(first: u32, extra: u32) -> String {
    if extra == 0 { first.to_string() } else { format!("{first}-{}", first + extra) }
}

fn selector_names(selectors: impl IntoIterator<Item = u8>) -> String {
    selectors.into_iter().map(channel_name).collect()
}

fn write_export(out: &mut ListingWriter, control: &Control, column: usize) {
    let (word, is_export) = (control.word, control.op.format() == Format::Export);
    let (kind, burst) = (word.get(export::TYPE) as usize, word.get(export::BURST));
    let (kind_name, channels) = if is_export {
        let name = ExportKind::ALL.get(kind).map_or("?", |kind| kind.name());
        (name, selector_names(word.selectors(export::SELECTORS)))
    } else {
        let mask = word.get(export::COMP_MASK);
        let selectors = (0..4).map(|channel| if mask >> channel & 1 != 0 { channel } else { 7 });
        (export::WRITE_TYPES[kind], selector_names(selectors))
    };
    let targets = run_of(word.get(export::ARRAY_BASE), burst);
    out.plain(" ").pad_to(column + 19).plain(format_args!("{kind_name:5} {targets} "));
    let registers = run_of(word.get(export::GPR), burst);
    out.pad_to(column + 31).token(TokenKind::Value, format_args!("R{registers}.{channels}"));
    if !is_export && kind as u32 & export::INDEXED != 0 {
        out.token(TokenKind::Value, format_args!(" R{}.xyz", word.get(export::INDEX_GPR)));
    }
    out.pad_to(column + 43).plain(format_args!(" ES:{} ", word.get(export::ELEM_SIZE)));
    if is_export {
        write_flag(out, word, "MARK", export::MARK);
    } else if word.get(export::ARRAY_SIZE) != export::UNBOUNDED {
        out.plain(format_args!("AS:{} ", word.get(export::ARRAY_SIZE)));
    }
    if !word.has(control::BARRIER) {
        out.plain("NO_BARRIER ");
    }
    write_flag(out, word, "EOP", control::END_OF_PROGRAM);
    if control.op == ControlOp::Scratch {
        out.plain("MARK ");
    }
}

fn write_group(
    out: &mut ListingWriter,
    chip: Chip,
    dwords: &[u32],
    (number, group): (u32, &Group),
    provenance: &Provenance,
) {
    for (at, &(slot, ref inst)) in (group.at..).step_by(2).zip(&group.insts) {
        write_dwords(out, " ", dwords, at, 2);
        let number = if at == group.at { number.to_string() } else { String::new() };
        out.token(TokenKind::Label, format_args!("  {number:>4} "));
        let flag = |is_set, letter| if is_set { letter } else { ' ' };
        out.plain(format_args!(
            "{}:{}{} {} ",
            SLOT_NAMES[usize::from(slot)],
            flag(inst.updates_mask, 'M'),
            flag(inst.updates_predicate, 'P'),
            inst.predicate.map_or(' ', |value| if value { '1' } else { '0' }),
        ));
        let line = AluLine { chip, slot, inst, literals: &group.literals };
        line.write(out, provenance.operands_at(at));
        out.end_line(provenance.at(at));
    }
    for (at, &bits) in (group.literals_at()..).zip(&group.literals) {
        write_dwords(out, " ", dwords, at, 1);
        out.pad_to(60).token(TokenKind::Number, format_args!(" {} ({})", Fixed(bits), bits as i32));
        out.end_line(provenance.at(at));
    }
}

/// An ALU instruction in its group.
pub struct AluLine<'a> {
    pub chip: Chip,
    pub slot: u8,
    pub inst: &'a Instruction,
    pub literals: &'a [u32],
}

impl AluLine<'_> {
    pub fn write(&self, out: &mut ListingWriter, makers: [Option<Origin>; 3]) {
        let inst = self.inst;
        let scale = ["", "*2", "*4", "/2"][usize::from(inst.scale)];
        let clamp = if inst.clamp { "_sat" } else { "" };
        out.token(TokenKind::Opcode, inst.op.name()).help(inst.op.help());
        for modifier in [scale, clamp].into_iter().filter(|it| !it.is_empty()) {
            out.token(TokenKind::Keyword, modifier);
        }
        out.plain(" ").pad_to(60);
        let channel = channel_name(inst.channel);
        let mut swizzle_column = 75;
        let destination = if inst.op == Opcode::MovaInt && self.chip.names_address_register {
            let names = ["AR", "PC", "CF_IDX0", "CF_IDX1"];
            let name = *names.get(usize::from(inst.register)).unwrap_or(&"??");
            swizzle_column += name.len();
            name.to_string()
        } else if !inst.writes {
            format!("__.{channel}")
        } else if inst.register == DISCARD_REGISTER && !inst.relative {
            format!("{}.{channel}", if self.slot == TRANS { "PS" } else { "PV" })
        } else {
            format!("{}.{channel}", register_name(inst.register, inst.relative))
        };
        out.token(TokenKind::Value, destination);
        if inst.writes {
            out.written();
        }
        for (index, source) in inst.sources().iter().enumerate() {
            out.plain(if index == 0 { ",  " } else { ", " });
            out.linked(makers[index], |out| write_operand(out, source, self.literals));
        }
        if inst.bank_swizzle != 0 {
            out.pad_to(swizzle_column).plain(format_args!("  BS:{}", inst.bank_swizzle));
            out.help(super::fields::alu::BANK_SWIZZLE.help);
        }
    }
}

pub fn register_name(register: u8, relative: bool) -> String {
    match register.checked_sub(FIRST_TEMPORARY) {
        _ if relative => format!("R[{register}+AR]"),
        Some(temporary) => format!("T{temporary}"),
        None => format!("R{register}"),
    }
}

/// One channel of a register, such as `R2.x`.
pub fn lane_name(register: u8, channel: u8) -> String {
    format!("{}.{}", register_name(register, false), channel_name(channel))
}

pub fn write_operand(out: &mut ListingWriter, source: &Operand, literals: &[u32]) {
    let channel = channel_name(source.channel);
    let (text, help) = match source.select {
        Select::Register(register) => {
            let help = (register >= FIRST_TEMPORARY)
                .then_some("A clause temporary: it lasts for this clause and costs no register.");
            (format!("{}.{channel}", register_name(register, source.relative)), help)
        }
        Select::Cache { set, constant } => {
            let help = "A constant in one of the cache sets that the clause locks.";
            (format!("KC{set}[{constant}].{channel}"), Some(help))
        }
        Select::Queue { queue, pops } => {
            let (queue, pop) = (['A', 'B'][usize::from(queue)], if pops { "_POP" } else { "" });
            (format!("LDS_OQ_{queue}{pop}.{channel}"), Some("What local memory returned."))
        }
        Select::Inline(inline) => (inline.name().to_string(), Some("An inline constant.")),
        Select::Literal => {
            let bits = literals[usize::from(source.channel)];
            (format!("[0x{bits:08X} {}]", Fixed(bits)), Some("A literal after the group."))
        }
        Select::PreviousVector => {
            (format!("PV.{channel}"), Some("What this vector slot gave in the previous group."))
        }
        Select::PreviousScalar => ("PS".into(), Some("What slot t gave in the previous group.")),
        Select::Parameter(index) => (format!("Param{index}"), Some("A fragment parameter.")),
        Select::Other(code) => (format!("??IMM_{code}"), None),
    };
    let is_number = matches!(source.select, Select::Inline(_) | Select::Literal);
    let kind = if is_number { TokenKind::Number } else { TokenKind::Value };
    let modifier = |out: &mut ListingWriter, is_set: bool, sign: char| {
        if is_set {
            out.plain(sign);
        }
    };
    modifier(out, source.negate, '-');
    modifier(out, source.absolute, '|');
    out.token(kind, text);
    if let Some(help) = help {
        out.help(help);
    }
    modifier(out, source.absolute, '|');
}

/// A float's bits, as C's `%f` prints them.
pub struct Fixed(pub u32);

impl Display for Fixed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = f32::from_bits(self.0);
        if !value.is_nan() {
            return write!(formatter, "{:.6}", f64::from(value));
        }
        if value.is_sign_negative() {
            formatter.write_char('-')?;
        }
        formatter.write_str("nan")
    }
}

/// Prints a fetch, with its destination starting at `column`.
pub fn write_fetch(out: &mut ListingWriter, chip: Chip, fetch: &Fetch, column: usize) {
    let (word, format) = (fetch.word, fetch.op.format());
    out.token(TokenKind::Opcode, fetch.op.name()).help(fetch.op.help()).plain(" ");
    let (source, selectors) = fetch.source();
    let channels = match format {
        Format::Texture => selector_names(selectors),
        Format::Factor => selector_names(selectors.into_iter().take(3)),
        Format::Scratch => {
            selector_names([fetch::SRC_SEL, scratch::SRC_SEL_Y].map(|field| word.get(field) as u8))
        }
        _ => selector_names([selectors[0]]),
    };
    if format != Format::Factor {
        let (register, components) = fetch.destination();
        out.pad_to(column);
        out.token(TokenKind::Value, format_args!("R{register}.{}", selector_names(components)));
        out.written();
    }
    out.plain(", ").token(TokenKind::Value, format_args!("R{source}.{channels}"));
    match format {
        Format::Texture => write_texture_state(out, word),
        Format::Factor => {}
        _ => write_buffer_state(out, chip, fetch),
    }
}

fn write_index_register(out: &mut ListingWriter, word: Word, field: Field, texts: [&str; 2]) {
    if word.has(field) {
        out.plain(format_args!("{}Q_CF_INDEX_{}{}", texts[0], word.get(field) - 1, texts[1]));
    }
}

fn write_texture_state(out: &mut ListingWriter, word: Word) {
    out.plain(format_args!(",  RID:{} ", word.get(fetch::RESOURCE))).help(fetch::RESOURCE.help);
    write_index_register(out, word, texture::RESOURCE_INDEX, ["R", ""]);
    out.plain(format_args!(", SID:{}  ", word.get(texture::SAMPLER))).help(texture::SAMPLER.help);
    write_index_register(out, word, texture::SAMPLER_INDEX, ["S", " "]);
    write_if_set(out, word, "LB:", texture::LOD_BIAS);
    let units = texture::NORMALIZED.map(|field| if word.has(field) { 'N' } else { 'U' });
    out.plain(format_args!("CT:{} ", String::from_iter(units)))
        .help("Whether each coordinate is normalised (N) or in texels (U).");
    for (axis, field) in ['X', 'Y', 'Z'].into_iter().zip(texture::OFFSETS) {
        if word.has(field) {
            out.plain(format_args!("O{axis}:{} ", word.signed(field))).help(field.help);
        }
    }
}

fn write_buffer_state(out: &mut ListingWriter, chip: Chip, fetch: &Fetch) {
    let word = fetch.word;
    let is_scratch = fetch.op == FetchOp::ReadScratch;
    if is_scratch {
        out.plain(",  RID:0  ");
        write_flag(out, word, "UNCACHED", scratch::UNCACHED);
        write_if_set(out, word, "INDEXED:", scratch::INDEXED);
        for field in [scratch::ELEM_SIZE, scratch::ARRAY_BASE, scratch::ARRAY_SIZE] {
            out.plain(format_args!("{}:{} ", field.name, word.get(field))).help(field.help);
        }
    } else {
        if word.has(vertex::OFFSET) {
            out.token(TokenKind::Number, format_args!(" +{}b", word.get(vertex::OFFSET)));
        }
        let kind = ["VERTEX", "INSTANCE", "", ""][word.get(vertex::FETCH_TYPE) as usize];
        out.plain(format_args!(",  RID:{} {kind} ", word.get(fetch::RESOURCE)));
        if chip.has_vertex_clause {
            write_if_set(out, word, "MFC:", vertex::MEGA_FETCH_COUNT);
        }
        write_index_register(out, word, vertex::RESOURCE_INDEX, ["S", " "]);
    }
    let from_resource = !is_scratch && word.has(vertex::USE_CONST_FIELDS);
    let [data, number, signed, mode] =
        [fetch::DATA_FORMAT, fetch::NUM_FORMAT, fetch::SIGNED, fetch::SRF_MODE]
            .map(|it| word.get(it));
    out.plain(format_args!("UCF:{} ", u8::from(from_resource)));
    out.plain(format_args!("FMT(DTA:{data} NUM:{number} COMP:{signed} MODE:{mode})"));
}
