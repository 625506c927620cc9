//! NIR as text, in Mesa's syntax.
//!
//! A value is numbered by its instruction and a block by the control instruction before it, so no
//! number changes when a pass removes something else.

mod blocks;
mod declarations;
mod glossary;
mod instruction;
mod names;

use base::trace::{Exit, ListingWriter};
use blocks::Blocks;
use names::Names;
use view::{Listing, TokenKind};

use super::{Op, Shader, Value};

const INDENT: usize = 4;
/// Deeper nesting is not indented further, or a long `else if` chain would print quadratic text.
const MAX_DEPTH: usize = 32;

pub fn listing(shader: &Shader) -> Listing {
    let names = &Names::new(shader);
    let mut printer = Printer { shader, names, out: ListingWriter::default(), depth: 0 };
    printer.header();
    for (id, function) in &shader.functions {
        printer.function(
            &names.functions[id],
            &format!("({} params)", function.parameters),
            &function.body,
        );
    }
    printer.function("main", "() (entrypoint)", &shader.body);
    printer.out.finish_with(glossary::GLOSSARY)
}

struct Printer<'a> {
    shader: &'a Shader,
    names: &'a Names,
    out: ListingWriter,
    depth: usize,
}

impl Printer<'_> {
    fn margin(&self) -> usize {
        INDENT * self.depth.min(MAX_DEPTH)
    }

    fn indent(&mut self) -> &mut ListingWriter {
        let margin = self.margin();
        self.out.pad_to(margin)
    }

    fn function(&mut self, name: &str, signature: &str, body: &[Value]) {
        self.out.token(TokenKind::Keyword, "decl_function ").token(TokenKind::Name, name);
        self.out.plain(format_args!(" {signature}")).end_line(None);
        self.out.end_line(None);
        self.out.token(TokenKind::Keyword, "impl ").token(TokenKind::Name, name);
        self.out.plain(" {").end_line(None);
        self.depth = 1;
        self.temporaries(body);
        self.body(body);
        self.depth = 0;
        self.out.plain("}").end_line(None);
    }

    fn body(&mut self, body: &[Value]) {
        let blocks = Blocks::new(self.shader, body);
        self.label(&blocks, blocks::ENTRY);
        for (position, &value) in body.iter().enumerate() {
            let op = self.shader[value].op;
            if op.is_control() && !op.is_jump() {
                let block = blocks.containing(position);
                // The line of an `if` has the condition, and so belongs to the block before it.
                if op == Op::If {
                    self.successors(&blocks, block);
                    self.exits(&blocks, block);
                } else {
                    self.exits(&blocks, block);
                    self.successors(&blocks, block);
                }
                self.bracket(value);
                self.label(&blocks, Blocks::after(value));
            } else {
                self.instruction(value, &blocks, position);
            }
        }
        self.exits(&blocks, blocks.containing(body.len()));
        self.successors(&blocks, blocks.containing(body.len()));
        let exit = blocks::EXIT;
        self.indent().label(exit).exit(Exit::Stop);
        self.out.token(TokenKind::Label, format_args!("block b{exit}:")).end_line(None);
    }

    fn bracket(&mut self, value: Value) {
        let inst = &self.shader[value];
        if inst.op.closes_region() {
            self.depth -= 1;
        }
        self.indent();
        match inst.op {
            Op::If => {
                self.out.token(TokenKind::Keyword, "if ");
                self.source(inst.srcs[0]);
                self.out.plain(" {")
            }
            Op::Else => self.out.plain("} ").token(TokenKind::Keyword, "else").plain(" {"),
            Op::Loop => self.out.token(TokenKind::Keyword, "loop").plain(" {"),
            _ => self.out.plain("}"),
        }
        .end_line(inst.origin);
        if inst.op.opens_region() {
            self.depth += 1;
        }
    }

    fn label(&mut self, blocks: &Blocks, block: u32) {
        self.indent().label(block).token(TokenKind::Label, format_args!("block b{block}:"));
        self.block_comment("  // preds:", blocks.predecessors(block));
    }

    fn successors(&mut self, blocks: &Blocks, block: u32) {
        self.out.pad_to(self.margin() + self.opcode_column());
        self.block_comment("// succs:", blocks.successors(block));
    }

    fn exits(&mut self, blocks: &Blocks, block: u32) {
        // `Stop` keeps a block without successors from falling through to the next one.
        self.out.exit(Exit::Stop);
        blocks.successors(block).for_each(|next| _ = self.out.exit(Exit::Jump(next)));
    }

    fn block_comment(&mut self, heading: &str, blocks: impl Iterator<Item = u32>) {
        self.out.token(TokenKind::Comment, heading);
        blocks.for_each(|block| _ = self.out.token(TokenKind::Label, format_args!(" b{block}")));
        self.out.end_line(None);
    }
}
