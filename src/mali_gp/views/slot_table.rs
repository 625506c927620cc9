//! The schedule as text, in the form of Mesa's table of node numbers.
//!
//! A slot that the scheduler added shows the node whose value it carries, after a `>`. The ports
//! show the vec4 that they fetch.

use base::trace::ListingWriter;
use view::{Listing, TokenKind};

use super::grid::port_texts;
use super::word_label;
use crate::ir::assembly::{Assembly, Note, Purpose};
use crate::isa::Unit;
use crate::views::glossary::GLOSSARY;

const HEADER: &str =
    "     mul0 mul1 add0 add1 pass cmpl load0           load1           load2           store";

pub fn slot_table(assembly: &Assembly) -> Listing {
    let mut writer = ListingWriter::default();
    writer.token(TokenKind::Comment, "========prog instr========").end_line(None);
    writer.token(TokenKind::Keyword, HEADER).end_line(None);
    for (at, notes) in assembly.notes.iter().enumerate() {
        writer.token(TokenKind::Label, format_args!("{}:", word_label(at)));
        for (index, unit) in Unit::IN_SLOT_TABLE.into_iter().enumerate() {
            writer.plain(' ').pad_to(5 + 5 * index);
            let is_partner = unit == Unit::Mul1
                && assembly.words[at].operation(Unit::Mul0).is_some_and(|it| it.inputs.len() > 2);
            match notes.units[if is_partner { Unit::Mul0 } else { unit } as usize] {
                Some(note) => node(&mut writer, note),
                None => _ = writer.token(TokenKind::Comment, "null"),
            }
        }
        for (index, text) in port_texts(assembly, at).into_iter().enumerate() {
            writer.plain(' ').pad_to(35 + 16 * index);
            writer.token(TokenKind::Value, text.as_deref().unwrap_or("|||"));
        }
        writer.plain(' ').pad_to(83);
        for (lane, note) in notes.stores.into_iter().enumerate() {
            if lane > 0 {
                writer.plain('|');
            }
            note.into_iter().for_each(|note| node(&mut writer, note));
        }
        writer.end_line(None);
        let next = at + 1;
        if next == assembly.words.len()
            || assembly.blocks.binary_search_by_key(&next, |it| it.word).is_ok()
        {
            writer.token(TokenKind::Comment, "-----------------------").end_line(None);
        }
    }
    writer.token(TokenKind::Comment, "==========================").end_line(None);
    writer.finish_with(GLOSSARY)
}

fn node(writer: &mut ListingWriter, note: Note) {
    let mark = if matches!(note.purpose, Purpose::Carry | Purpose::Spill) { ">" } else { "" };
    writer.linked(note.origin, |writer| {
        writer.token(TokenKind::Value, format_args!("{mark}{}", note.node));
    });
}
