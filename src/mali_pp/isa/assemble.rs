//! Turns assembly into words. Each line is one instruction.
//!
//! A branch names its target by offset. A line may start with a label such as `12:`, which then
//! stands for that offset wherever the line comes to lie.

use std::collections::BTreeMap;

use backend::assembly::{self, NamedField, code_lines, restore_bits, split_lost_bits};
use backend::log::Line;
use base::source::Diagnostic;
use base::source::cursor::{Parsed, require};

use super::disassemble::operation_texts;
use super::{Branch, Decoded, Instruction, Operation, Unit, bit_fields, decode, encode, parse};

/// The text of an instruction that has nothing in it.
pub const NOP: &str = "nop";
/// A branch's distance is a signed field of 27 bits.
const BRANCH_REACH: i32 = 1 << 26;

pub fn assemble(lines: &[Line]) -> Result<Vec<u32>, Diagnostic> {
    let (mut parsed, mut offset) = (Vec::new(), 0);
    let (mut starts, mut labels) = (BTreeMap::new(), BTreeMap::new());
    for line in code_lines(lines) {
        let label =
            line.text.split_once(':').and_then(|(it, rest)| Some((it.parse::<i32>().ok()?, rest)));
        let (text, lost) = split_lost_bits(label.map_or(&line.text, |it| it.1));
        let instruction = instruction(text).map_err(|why| Diagnostic::error(line.span, why))?;
        let place = (offset, instruction.count());
        starts.insert(offset, place);
        if let Some((label, _)) = label
            && labels.insert(label, place).is_some()
        {
            return Err(Diagnostic::error(
                line.span,
                format!("another line has the label {label}"),
            ));
        }
        parsed.push((line, lost, offset, instruction));
        offset += i32::from(place.1);
    }
    let targets = if labels.is_empty() { starts } else { labels };
    let mut dwords = Vec::new();
    for (index, (line, lost, offset, instruction)) in parsed.iter().enumerate() {
        let (mut instruction, fail) =
            (instruction.clone(), |why| Diagnostic::error(line.span, why));
        link(&mut instruction, parsed.get(index + 1).map(|next| &next.3));
        if let Some(jump) = jump(&mut instruction) {
            // Words from elsewhere may branch to where no instruction is, and the rules then say so.
            let (target, count) = targets.get(&jump.target).copied().unwrap_or((jump.target, 0));
            (jump.target, jump.target_count) = (target - offset, count);
            if !(-BRANCH_REACH..BRANCH_REACH).contains(&jump.target) {
                return Err(fail("this target does not fit its field".to_owned()));
            }
        }
        let start = dwords.len();
        encode(&instruction, &mut dwords);
        let print = |dwords: &[u32]| {
            Some(operation_texts(&decode(dwords).ok()?[0].instruction, 0).concat())
        };
        restore_bits(fields(&instruction), lost, &mut dwords[start..], print).map_err(fail)?;
    }
    Ok(dwords)
}

fn operations(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim).filter(|it| !it.is_empty() && *it != NOP)
}

fn instruction(text: &str) -> Parsed<Instruction> {
    let mut instruction = Instruction::default();
    for text in operations(text) {
        match text {
            "sync" => instruction.sync = true,
            "stop" => instruction.stop = true,
            _ => {
                let (unit, operation) = parse::operation(text)?;
                let earlier = instruction.operations[unit as usize].replace(operation);
                require(earlier.is_none(), || {
                    format!("two operations need the unit {}", unit.name())
                })?;
            }
        }
    }
    Ok(instruction)
}

fn link(instruction: &mut Instruction, next: Option<&Instruction>) {
    (instruction.next_count, instruction.prefetch) =
        (next.map_or(0, Instruction::count), next.is_some());
}

fn jump(instruction: &mut Instruction) -> Option<&mut Branch> {
    match &mut instruction.operations[Unit::Branch as usize] {
        Some(Operation::Branch(jump)) if !jump.discard => Some(jump),
        _ => None,
    }
}

fn fields(instruction: &Instruction) -> impl Iterator<Item = NamedField> {
    bit_fields(instruction, |_| None).into_iter().map(|field| NamedField {
        name: format!("{}.{}", field.unit, field.name.replace(' ', "_")),
        low: field.low_bit,
        width: field.width,
    })
}

/// The fields that the text of `program[index]` does not give.
pub fn lost_bits(program: &[Decoded], index: usize, dwords: &[u32]) -> Option<String> {
    let decoded @ Decoded { offset, instruction: actual, .. } = &program[index];
    let mut implied = instruction(&operation_texts(actual, *offset).join(",")).ok()?;
    link(&mut implied, program.get(index + 1).map(|next| &next.instruction));
    if let Some(jump) = jump(&mut implied) {
        jump.target -= *offset as i32;
        let target = decoded.find_target(program, jump.target);
        jump.target_count = target.map_or(0, |it| program[it].instruction.count());
    }
    let mut words = Vec::new();
    encode(&implied, &mut words);
    let actual = &dwords[*offset as usize..][..words.len()];
    (words != actual).then(|| assembly::lost_bits(fields(&implied), words, actual))?
}

/// Compares a log's line of assembly with the instruction that its hex encodes.
pub fn compare_with_hex(line: &Line, decoded: &Decoded) -> Option<Diagnostic> {
    let (text, _) = split_lost_bits(&line.text);
    let encoded = operation_texts(&decoded.instruction, decoded.offset);
    let reprint = || Ok(operation_texts(&instruction(text)?, 0));
    assembly::compare_with_hex(line.span, &Vec::from_iter(operations(text)), &encoded, reprint)
}
