//! Turns assembly into words.
//!
//! A word starts at a label such as `007:`. Results and branch targets are named after the labels,
//! so a word can be added under any number that is still free.

use std::collections::BTreeMap;

use backend::assembly::{self, NamedField, code_lines, restore_bits, split_lost_bits};
use backend::log::Line;
use base::source::cursor::{Cursor, Parsed, require};
use base::source::{Diagnostic, Span};

use super::disassemble::{EARLIER, word_texts};
use super::parse::{self, Statement};
use super::{FIELDS, Instruction, WORD_LIMIT, encode};

/// The text of one word.
struct Word<'a> {
    label: i32,
    span: Span,
    /// Each operation, with the span of its line.
    operations: Vec<(&'a str, Span)>,
    lost_bits: &'a str,
}

fn words<'a>(lines: impl Iterator<Item = &'a Line<'a>>) -> Result<Vec<Word<'a>>, Diagnostic> {
    let mut words: Vec<Word> = Vec::new();
    for line in lines {
        let mut cursor = Cursor(&line.text);
        if let (Ok(label), true) = (cursor.digits(1 << 20), cursor.eat(":")) {
            words.push(Word {
                label: label as i32,
                span: line.span,
                operations: Vec::new(),
                lost_bits: "",
            });
        } else {
            cursor = Cursor(&line.text);
        }
        let word = words.last_mut().ok_or_else(|| {
            Diagnostic::error(line.span, "a word starts with a label, such as `000:`")
        })?;
        let (text, lost_bits) = split_lost_bits(cursor.rest());
        word.operations.extend(Some((text.trim(), line.span)).filter(|it| !it.0.is_empty()));
        word.lost_bits = if lost_bits.is_empty() { word.lost_bits } else { lost_bits };
    }
    Ok(words)
}

pub fn assemble(lines: &[Line]) -> Result<Vec<u32>, Diagnostic> {
    let (words, mut positions) = (words(code_lines(lines))?, BTreeMap::new());
    for (word, at) in words.iter().zip(0..) {
        if positions.insert(word.label, at).is_some() {
            return Err(Diagnostic::error(
                word.span,
                format!("another word has the label {}", word.label),
            ));
        }
    }
    let position = |label| positions.get(&label).copied().unwrap_or(label);
    let mut program: Vec<Instruction> = Vec::new();
    for (at, Word { span, operations, lost_bits, .. }) in words.iter().enumerate() {
        let parse = |&(text, span)| {
            parse::statement(text, at, &position).map_err(|why| Diagnostic::error(span, why))
        };
        let statements = operations.iter().map(parse).collect::<Result<Vec<_>, _>>()?;
        let (previous, fail) = (before(&program, at), |why| Diagnostic::error(*span, why));
        let mut dwords = build(&statements, previous).map_err(fail)?.dwords();
        let print = |dwords: &[u32]| {
            Some(word_texts(&[previous, Instruction::from_dwords(dwords)], 1).concat())
        };
        restore_bits(fields(), lost_bits, &mut dwords, print).map_err(fail)?;
        program.push(Instruction::from_dwords(&dwords));
    }
    Ok(encode(&program))
}

fn before(program: &[Instruction], at: usize) -> Instruction {
    at.checked_sub(1).map_or(Instruction::EMPTY, |at| program[at])
}

fn build(statements: &[Statement], previous: Instruction) -> Parsed<Instruction> {
    let mut word = Instruction::EMPTY;
    let operations = statements
        .iter()
        .filter_map(|it| if let Statement::Operation(it) = it { Some(it) } else { None });
    let ports =
        parse::choose_ports(operations.clone().flat_map(|it| &it.inputs), previous.port0())?;
    ports.set(&mut word);
    for statement in statements {
        match *statement {
            Statement::Operation(ref operation) => operation.set(&mut word, &ports)?,
            Statement::Branch(target) => {
                require(target < WORD_LIMIT, || {
                    format!("a branch reaches only {WORD_LIMIT} words")
                })?;
                word.set_branch(target);
            }
            Statement::Mode(mode) => word.set(super::field::MODE, mode),
            Statement::Nop => {}
        }
    }
    operations.into_iter().try_for_each(|operation| operation.verify(word, &ports))?;
    Ok(word)
}

/// The word that the text of `program[at]` stands for.
fn implied(texts: &[&str], program: &[Instruction], at: usize) -> Parsed<Instruction> {
    let statements = texts.iter().map(|text| parse::statement(text, at, &|label| label));
    build(&statements.collect::<Parsed<Vec<_>>>()?, before(program, at))
}

fn fields() -> impl Iterator<Item = NamedField> {
    FIELDS.iter().map(|it| NamedField { name: it.name.into(), low: it.low_bit, width: it.width })
}

/// The fields that the text of `program[at]` does not give.
pub fn lost_bits(program: &[Instruction], at: usize) -> Option<String> {
    let texts = word_texts(program, at);
    let implied = implied(&Vec::from_iter(texts.iter().map(String::as_str)), program, at).ok()?;
    assembly::lost_bits(fields(), implied.dwords().into(), &program[at].dwords())
}

/// Compares a log's assembly with the words that its hex encodes. If the log `is_cut` after these
/// lines, its last word may be incomplete.
pub fn compare_with_hex(lines: &[Line], program: &[Instruction], is_cut: bool) -> Vec<Diagnostic> {
    let words = words(lines.iter()).unwrap_or_default();
    let compare = |Word { label, span, operations, .. }: &Word| {
        let at = Some(*label as usize).filter(|&at| at < program.len())?;
        let (written, encoded) =
            (Vec::from_iter(operations.iter().map(|it| it.0)), word_texts(program, at));
        // Mesa has no mark for an earlier fetch.
        let is_marked = written.iter().any(|it| it.contains(EARLIER));
        let encoded = Vec::from_iter(
            encoded.into_iter().map(|it| if is_marked { it } else { it.replace(EARLIER, "") }),
        );
        let differing =
            operations.iter().zip(&encoded).find(|(it, text)| view::single_spaced(it.0) != **text);
        if is_cut
            && at + 1 == words.len()
            && encoded.join(" ").starts_with(&view::single_spaced(&written.join(" ")))
        {
            return None;
        }
        let reprint =
            || Ok(word_texts(&[&program[..at], &[implied(&written, program, at)?]].concat(), at));
        assembly::compare_with_hex(
            differing.map_or(*span, |it| it.0.1),
            &written,
            &encoded,
            reprint,
        )
    };
    words.iter().filter_map(compare).collect()
}
