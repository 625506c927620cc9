//! The listing of the IR.

use base::trace::ListingWriter;
use view::{Listing, Sort, TokenKind, counted};

use super::{Inst, Phase, Program};
use crate::isa::Notation;

impl Program {
    pub fn notation(&self) -> Notation {
        Notation { register: if self.phase == Phase::Allocated { "r" } else { "v" }, target: "b" }
    }
}

pub fn listing(program: &Program) -> Listing {
    let mut writer = ListingWriter::default();
    for block in &program.blocks {
        writer.label(block.label).token(TokenKind::Label, format!("b{}:", block.label));
        if let Some(length) = block.length {
            writer.token(TokenKind::Comment, format!(" ; {}", counted(length, "word")));
        }
        writer.end_line(None);
        for note in &block.notes {
            writer.token(TokenKind::Comment, format!("    ; {note}")).end_line(None);
        }
        let mut insts = block.insts.clone();
        if block.length.is_some() {
            insts.order_by_key(|inst| inst.place);
        }
        for (index, Inst { operation, origin, place }) in insts.iter().enumerate() {
            writer.pad_to(4);
            if block.length.is_some() {
                writer.token(TokenKind::Label, place.word).pad_to(8);
                writer.token(TokenKind::Type, program.machine.slot_name(place.slot)).pad_to(14);
            }
            operation.write(&mut writer, program.notation());
            if index + 1 == insts.len()
                && let Some(exit) = block.insts[index].operation.exit()
            {
                writer.exit(exit);
            }
            writer.end_line(*origin);
        }
    }
    writer.finish()
}
