//! Prints operations, for the IR and for the assembly.

use base::trace::{Exit, ListingWriter};
use view::{Listing, TokenKind};

use super::{Address, Binary, Lookup, Opcode, Operand, Operation};
use crate::machine::Class;

/// The prefixes of registers and of branch targets.
#[derive(Clone, Copy)]
pub struct Notation {
    pub register: &'static str,
    pub target: &'static str,
}

impl Notation {
    pub const ASSEMBLY: Notation = Notation { register: "r", target: "" };
}

/// The opcode only decides whether a constant reads better as an integer or as a float.
pub fn operand_text(operand: Operand, opcode: Opcode, notation: Notation) -> String {
    match operand {
        Operand::Register(register) => format!("{}{}", notation.register, register.as_u32()),
        Operand::Constant(bits) => {
            let (float, class) = (f32::from_bits(bits), opcode.class());
            let is_float = float.is_normal() || float.is_infinite() || bits == 1 << 31;
            match is_float && !matches!(class, Class::Integer | Class::Multiply) {
                true => format!("{float:?}"),
                false => (bits as i32).to_string(),
            }
        }
    }
}

impl Operation {
    pub fn write(&self, writer: &mut ListingWriter, notation: Notation) {
        let write_operand = |writer: &mut ListingWriter, operand: Operand| {
            let kind = operand.register().map_or(TokenKind::Number, |_| TokenKind::Value);
            writer.token(kind, operand_text(operand, self.opcode, notation));
        };
        if let Some(guard) = self.guard {
            writer.plain(if guard.sense { "(" } else { "(!" });
            write_operand(writer, Operand::Register(guard.register));
            writer.help("The guard. The operation runs only if it is true, or with `!` false.");
            writer.plain(") ");
        }
        if let Some(dest) = self.dest {
            write_operand(writer, Operand::Register(dest));
            writer.written().plain(" = ");
        }
        writer.token(TokenKind::Opcode, self.opcode.mnemonic()).help(self.opcode.help()).plain(" ");
        let mut operands = &self.sources[..self.opcode.operands()];
        let mut separator = ", ";
        match self.opcode {
            Opcode::Load(Address { space, offset, lane })
            | Opcode::Store(Address { space, offset, lane }) => {
                let number = space.number().map(|it| it.to_string()).unwrap_or_default();
                writer.token(TokenKind::Name, format!("{}{number}", space.name())).plain("[");
                if operands[0] == Operand::ZERO {
                    writer.token(TokenKind::Number, offset);
                } else {
                    write_operand(writer, operands[0]);
                    if offset != 0 {
                        writer.token(TokenKind::Number, format!("{offset:+}"));
                    }
                }
                writer.plain(format!("].{}", nir::letters([lane].into_iter())));
                operands = &operands[1..];
            }
            Opcode::Lookup(Lookup { sampler, channel, .. }) => {
                writer.token(TokenKind::Name, format!("sampler{sampler}"));
                writer.plain(format!(".{}", nir::letters([channel].into_iter())));
                let used = operands.iter().rposition(|&it| it != Operand::ZERO);
                operands = &operands[..used.map_or(0, |last| last + 1)];
            }
            _ => separator = "",
        }
        for &operand in operands {
            writer.plain(std::mem::replace(&mut separator, ", "));
            write_operand(writer, operand);
        }
        if let Opcode::Lookup(lookup) = self.opcode {
            write_options(writer, lookup);
        }
        if let Some(target) = self.opcode.target() {
            writer.plain(separator).token(TokenKind::Label, format!("{}{target}", notation.target));
        }
    }

    pub fn text(&self, notation: Notation) -> String {
        let mut writer = ListingWriter::default();
        self.write(&mut writer, notation);
        writer.end_line(None);
        writer.finish().lines.swap_remove(0).text
    }

    /// How control leaves the operation, for a listing's graph.
    pub fn exit(&self) -> Option<Exit> {
        match (self.opcode, self.guard) {
            (Opcode::Jump(target), None) => Some(Exit::Jump(target)),
            _ => self.opcode.target().map(Exit::Branch),
        }
    }
}

fn write_options(writer: &mut ListingWriter, lookup: Lookup) {
    let mut option = |text: String, help| {
        writer.plain(", ").token(TokenKind::Keyword, text).help(help);
    };
    if lookup.texel_offset != [0; 3] {
        let [x, y, z] = lookup.texel_offset;
        option(format!("offset({x}, {y}, {z})"), "Moves the lookup by so many texels.");
    }
    if lookup.more > 0 {
        option(format!("more({})", lookup.more), "So many more operands are in `arguments`.");
    }
    if lookup.is_indexed {
        option("indexed".to_owned(), "The last operand is added to the sampler's number.");
    }
}

impl Binary {
    pub fn listing(&self) -> Listing {
        let mut writer = ListingWriter::default();
        for line in self.machine.to_string().lines() {
            writer.token(TokenKind::Comment, format!(".{line}")).end_line(None);
        }
        for (at, word) in self.words.iter().enumerate() {
            writer.label(at as u32).token(TokenKind::Label, format!("{at}:"));
            if word.is_empty() {
                writer.pad_to(7).token(TokenKind::Keyword, "nop").help("A word with no operation.");
            }
            for (index, issued) in word.iter().enumerate() {
                if index > 0 {
                    writer.end_line(word[index - 1].origin);
                }
                writer.pad_to(7).token(TokenKind::Type, self.machine.slot_name(issued.slot));
                issued.operation.write(writer.pad_to(13), Notation::ASSEMBLY);
            }
            let delayed = at.checked_sub(self.machine.branch_delay as usize);
            for issued in delayed.map_or(&[][..], |it| &self.words[it]) {
                issued.operation.exit().into_iter().for_each(|exit| _ = writer.exit(exit));
            }
            writer.end_line(word.last().and_then(|it| it.origin));
        }
        // A branch may go to the end of the program.
        let end = self.words.len() as u32;
        writer.label(end).token(TokenKind::Label, format!("{end}:")).pad_to(7);
        writer.token(TokenKind::Keyword, "end").exit(Exit::Stop).end_line(None);
        writer.finish()
    }
}
