//! Turns a listing into words.
//!
//! The addresses in the text are only labels. Clauses stay where they were if they still fit, and
//! counts, jump targets and literals are worked out anew, so lines can be added and removed.

use backend::assembly::{Assembled, code_lines};
use backend::log::{self, Line};
use base::source::{Diagnostic, FileId, Span};
use cranelift_entity::EntityRef;
use view::{IntoTree, Sort};

use super::fields::{alu, clause, control};
use super::statement::{AluPrefix, Kind, Statement, lost_bits};
use super::{
    Binary, CLAUSE_UNITS, Chip, ControlOp, Format, GROUP_LITERALS, Instruction, PROGRAM_ALIGNMENT,
    SLOT_NAMES, Word,
};
use crate::sim::world::state;

/// The most dwords of padding that are kept before a clause, or at the end.
const MAX_PADDING: usize = 256;

/// The words of one listing, which is a stage's program or its copy shader.
#[derive(Default)]
pub struct Program {
    pub dwords: Vec<u32>,
    pub registers: u32,
    pub stack: u32,
    /// The span of each line, with the offset of its first dword.
    pub lines: Vec<(u32, Span)>,
    pub warnings: Vec<Diagnostic>,
}

pub fn assemble(chip: Chip, lines: &[Line]) -> Result<Assembled, Diagnostic> {
    let second = lines.iter().enumerate().filter(|(_, it)| it.text.starts_with("bytecode ")).nth(1);
    let (own, copy) = lines.split_at(second.map_or(lines.len(), |it| it.0));
    let Program { mut dwords, registers, stack, mut warnings, .. } = program(chip, own)?;
    let mut state = vec![(state::REGISTERS, registers), (state::STACK, stack)];
    if !copy.is_empty() {
        let copy = program(chip, copy)?;
        dwords.resize(dwords.len().next_multiple_of(PROGRAM_ALIGNMENT), 0);
        state.extend([
            (state::COPY_START, dwords.len() as u32),
            (state::COPY_REGISTERS, copy.registers),
        ]);
        dwords.extend(copy.dwords);
        warnings.extend(copy.warnings);
    }
    Ok(Assembled { dwords, state, warnings })
}

fn is_heading(line: &Line) -> bool {
    line.is_rule(b'-')
        || ["bytecode ", "shader ", "copy shader"].iter().any(|it| line.text.starts_with(it))
}

/// The words of a clause, with the offset in them of each of its lines.
#[derive(Default)]
struct Clause {
    dwords: Vec<u32>,
    lines: Vec<(usize, Span)>,
}

impl Clause {
    fn push(&mut self, statement: &Statement, word: Word, length: usize) {
        self.lines.push((self.dwords.len(), statement.span));
        self.dwords.extend((0..length).map(|index| word.dword(index)));
    }
}

pub fn program(chip: Chip, lines: &[Line]) -> Result<Program, Diagnostic> {
    let statements =
        Vec::from_iter(code_lines(lines).filter(|it| !is_heading(it)).map(Statement::of));
    let (mut program, mut controls) =
        (Program::default(), Vec::<(&Statement, Word, Clause)>::new());
    for run in statements.chunk_by(|_, next| next.kind != Kind::Control) {
        let (head, body) = (&run[0], &run[1..]);
        if head.kind != Kind::Control {
            return Err(head.error("expected a control-flow instruction, such as `ALU 1 @2`"));
        }
        let previous =
            controls.last_mut().filter(|it| ControlOp::of(it.1) == Some(ControlOp::AluExtension));
        let (word, extension) =
            head.control(previous.as_ref().map(|it| it.1), &mut program.warnings)?;
        match previous {
            Some((statement, word, _)) if statement.hex.is_none() => word.0 |= extension.0,
            None if extension != ControlOp::AluExtension.word() => {
                return Err(head.error("these cache sets need an `ALU_EXT` before the clause"));
            }
            _ => {}
        }
        controls.push((head, word, body_of(chip, (head, word), body, &mut program.warnings)?));
    }
    lay_out(&mut controls, &mut program);

    let heading = lines.iter().find(|it| it.text.starts_with("bytecode "));
    let stated = |rank| heading.and_then(|it| it.numbers().nth(rank)).unwrap_or(0);
    if (program.dwords.len()..program.dwords.len() + MAX_PADDING).contains(&(stated(0) as usize)) {
        program.dwords.resize(stated(0) as usize, 0);
    }
    let last = statements.last().map(|it| it.span);
    let binary = Binary::decode(chip, &program.dwords)
        .map_err(|why| Diagnostic::error(last, why.to_string()))?;
    if let Some((unreached, ..)) = controls.get(binary.controls.len()) {
        return Err(unreached.error("the program has ended before this line"));
    }
    let slots = binary.groups().flat_map(|group| &group.insts).map(|it| it.0);
    let written = statements.iter().filter_map(|it| {
        if let Kind::Alu(prefix) = it.kind { Some((it, prefix.slot)) } else { None }
    });
    for ((statement, written), slot) in written.zip(slots) {
        if statement.hex.is_none() && written.is_some_and(|it| it != slot) {
            let slot = SLOT_NAMES[usize::from(slot)];
            return Err(statement.error(format!("the hardware gives this operation slot {slot}, by its opcode and its destination's channel")));
        }
    }
    (program.registers, program.stack) = (stated(1).max(binary.named_registers()), stated(2));
    Ok(program)
}

fn body_of(
    chip: Chip,
    (head, word): (&Statement, Word),
    body: &[Statement],
    warnings: &mut Vec<Diagnostic>,
) -> Result<Clause, Diagnostic> {
    let (format, mut clause) = (ControlOp::of(word).map(ControlOp::format), Clause::default());
    let belongs = |it: &&Statement| match it.kind {
        Kind::Fetch => format == Some(Format::FetchClause),
        _ => format == Some(Format::AluClause),
    };
    if let Some(stray) = body.iter().find(|it| !belongs(it)) {
        return Err(stray.error("this line is in no clause of its kind"));
    }
    let most = match format {
        Some(Format::FetchClause) => {
            for statement in body {
                clause.push(statement, statement.fetch(chip, warnings)?, 4);
            }
            4 * 64
        }
        Some(Format::AluClause) => {
            let continues =
                |previous: &Statement, next: &Statement| match (previous.kind, next.kind) {
                    (_, Kind::Literal) => true,
                    // A driver may put the slots in the wrong order, which the legality checker reports.
                    (Kind::Alu(_), Kind::Alu(AluPrefix { starts_group: false, .. }))
                        if next.hex.and(previous.hex).is_some_and(|it| it.get(alu::LAST) == 0) =>
                    {
                        true
                    }
                    (Kind::Alu(previous), Kind::Alu(next)) => {
                        !next.starts_group && (next.slot.is_none() || previous.slot < next.slot)
                    }
                    _ => false,
                };
            body.chunk_by(continues)
                .try_for_each(|lines| group(chip, lines, &mut clause, warnings))?;
            2 * CLAUSE_UNITS
        }
        _ => return Ok(clause),
    };
    match clause.dwords.len() {
        0 => Err(head.error("this clause is empty")),
        length if length > most => Err(head.error("this clause is longer than its count can say")),
        _ => Ok(clause),
    }
}

fn group(
    chip: Chip,
    lines: &[Statement],
    clause: &mut Clause,
    warnings: &mut Vec<Diagnostic>,
) -> Result<(), Diagnostic> {
    let (insts, listed) = lines.split_at(lines.partition_point(|it| it.kind != Kind::Literal));
    let mut literals = listed.iter().map(Statement::literal).collect::<Result<Vec<_>, _>>()?;
    let read = Vec::from_iter(insts.iter().flat_map(|it| it.literals_read(chip, &literals)));
    for &value in &read {
        // A new value takes the place of one that nothing reads any more.
        match literals.iter().position(|it| !read.contains(it)) {
            _ if literals.contains(&value) => {}
            Some(free) => literals[free] = value,
            None if literals.len() < GROUP_LITERALS => literals.push(value),
            None => {
                return Err(
                    lines[0].error(format!("a group has room for {GROUP_LITERALS} literals"))
                );
            }
        }
    }
    let mut count = 0;
    for (index, statement) in insts.iter().enumerate() {
        let Kind::Alu(prefix) = statement.kind else { continue };
        let word = statement
            .alu(chip, prefix, &literals, warnings)?
            .with(alu::LAST, index + 1 == insts.len());
        count = Instruction::decode(word).map_or(0, |inst| inst.literals_needed()).max(count);
        clause.push(statement, word, 2);
    }
    clause.lines.extend((clause.dwords.len()..).zip(listed.iter().take(count).map(|it| it.span)));
    literals.resize(count, 0);
    literals.resize(count.next_multiple_of(2), 0);
    clause.dwords.extend(literals);
    Ok(())
}

/// Places the clauses after the control-flow instructions, in the order of their addresses.
fn lay_out(controls: &mut [(&Statement, Word, Clause)], program: &mut Program) {
    let fields = |word| match ControlOp::of(word).map(ControlOp::format) {
        Some(Format::AluClause) => (clause::ADDR, clause::COUNT, 2),
        _ => (control::ADDR, control::COUNT, 4),
    };
    let labels =
        controls.iter().zip(0u32..).filter_map(|(it, index)| Some((it.0.label?, index))).into_map();
    program.dwords.resize(2 * controls.len(), 0);
    let mut clauses = Vec::from_iter(controls.iter_mut().filter(|it| !it.2.dwords.is_empty()));
    clauses.order_by_key(|it| it.1.get(fields(it.1).0));
    for (_, word, clause) in clauses {
        let ((address, count, unit), end) = (fields(*word), program.dwords.len());
        let stated =
            Some(2 * word.get(address) as usize).filter(|it| (end..end + MAX_PADDING).contains(it));
        let start = stated.unwrap_or(end.next_multiple_of(unit));
        *word = word
            .with(address, start as u32 / 2)
            .with(count, (clause.dwords.len() / unit) as u32 - 1);
        program.dwords.resize(start, 0);
        program.dwords.extend(&clause.dwords);
        program.lines.extend(clause.lines.iter().map(|&(at, span)| ((start + at) as u32, span)));
    }
    for (index, (statement, word, _)) in controls.iter().enumerate() {
        let has_target = ControlOp::of(*word)
            .is_some_and(|op| op.jumps() || matches!(op, ControlOp::Pop | ControlOp::Push));
        let target = labels.get(&(2 * word.get(control::ADDR))).filter(|_| has_target);
        let word = target.map_or(*word, |&target| word.with(control::ADDR, target));
        program.dwords[2 * index..][..2].copy_from_slice(&[word.dword(0), word.dword(1)]);
        program.lines.push((2 * index as u32, statement.span));
    }
}

fn lines_of(text: &str) -> Vec<Line<'_>> {
    log::lines(text, Span::new(FileId::new(0), 0..text.len()))
}

/// Rewrites one program's listing without its hex, and names the fields that are lost with it.
pub fn without_hex(chip: Chip, listing: &str) -> String {
    let lines = lines_of(listing);
    let bare = |line: &Line| match Statement::of(line) {
        _ if is_heading(line) => line.text.to_string(),
        Statement { kind: Kind::Control, label: Some(label), whole_text, .. } => {
            format!("{label:04} {whole_text}")
        }
        Statement { kind, label, whole_text, .. } => {
            let starts_group = matches!(kind, Kind::Alu(prefix) if prefix.starts_group);
            let (group, rest) =
                whole_text.split_once(' ').filter(|_| starts_group).unwrap_or(("", whole_text));
            let label = label.map_or(String::new(), |it| format!("{it:04}"));
            format!(" {label:4} {group:>3} {}", view::single_spaced(rest))
        }
    };
    let bare = Vec::from_iter(lines.iter().map(bare));
    // Words that no text stands for keep their hex.
    let Ok(implied) = program(chip, &lines_of(&bare.join("\n"))) else { return listing.to_owned() };
    let complete = |(line, text): (&Line, &String)| {
        let Statement { kind, label, hex, .. } = Statement::of(line);
        let lost = label
            .zip(hex)
            .and_then(|(at, hex)| lost_bits(kind, implied.dwords.get(at as usize..)?, hex));
        lost.map_or(format!("{text}\n"), |list| format!("{text} {list}\n"))
    };
    lines.iter().zip(&bare).map(complete).collect()
}
