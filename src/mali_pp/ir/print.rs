//! ppir as text, with nodes and instruction rows written as in Mesa's dumps.

use base::machine::{Direction, UniformWord};
use base::trace::ListingWriter;
use cranelift_entity::{EntityRef, SecondaryMap};
use view::{Listing, TokenKind};

use super::{
    BlockId, Immediate, NodeId, Op, Operand, Phase, Program, Reg, Row, Source, Target, Word,
    in_pipeline_order,
};
use crate::isa::{
    Condition, LANES, MaskText, Opcode, Preparation, SwizzleText, Unit, VaryingInput,
};
use crate::views::glossary::GLOSSARY;

struct Printer<'a> {
    program: &'a Program,
    /// The only writer of each register that has just one. Such a register is printed as that
    /// node's number.
    only_writer: SecondaryMap<Reg, Option<NodeId>>,
    out: ListingWriter,
}

pub fn listing(program: &Program) -> Listing {
    let mut writers = SecondaryMap::<Reg, u32>::new();
    let mut only_writer = SecondaryMap::new();
    for (_, id) in program.iter() {
        if let Some(register) = program.nodes[id].written() {
            writers[register] += 1;
            let named = register.is_physical() || program.registers[register].variable;
            only_writer[register] = (writers[register] == 1 && !named).then_some(id);
        }
    }
    let mut printer = Printer { program, only_writer, out: ListingWriter::default() };
    if program.phase > Phase::Selected {
        let units: Vec<_> =
            Unit::ALL[..Unit::Constant0 as usize].iter().map(|it| it.name()).collect();
        let heading = format!("     {} const0|1", units.join(" "));
        printer.out.token(TokenKind::Comment, heading).end_line(None);
    }
    program.blocks.keys().for_each(|block| printer.block(block));
    for output in &program.outputs {
        let name = output.location.name(program.interface.stage, Direction::Output);
        printer.out.token(TokenKind::Name, name).plain(": ");
        printer.register(output.register);
        printer.out.end_line(None);
    }
    printer.out.finish_with(GLOSSARY)
}

fn pipeline_name(unit: Unit) -> &'static str {
    match unit {
        Unit::Constant0 => "^const0",
        Unit::Constant1 => "^const1",
        Unit::Texture => "^texture",
        Unit::Load => "^uniform",
        Unit::VectorMultiply => "^vmul",
        Unit::ScalarMultiply => "^fmul",
        _ => "^discard",
    }
}

fn immediate_unit(row: &Row) -> Unit {
    if row.iter().any(|value| value.is_uniform()) { Unit::Load } else { Unit::Constant0 }
}

impl Printer<'_> {
    fn block(&mut self, id: BlockId) {
        let block = &self.program.blocks[id];
        self.out.token(TokenKind::Label, format_args!("*** block {}", id.index()));
        self.out.plain(if block.stops { ", stop" } else { ", successors:" });
        for successor in self.program.successors(id) {
            self.out.plain(" ").token(TokenKind::Label, successor.index());
        }
        self.out.end_line(None);
        if self.program.phase == Phase::Selected {
            block.nodes.iter().for_each(|&node| self.node(node, 0));
        }
        for (number, word) in block.words.iter().enumerate() {
            self.word(number, word);
        }
    }

    fn word(&mut self, number: usize, word: &Word) {
        self.out.token(TokenKind::Label, format_args!("{number:03}:"));
        for (unit, slot) in Unit::ALL.into_iter().zip(word) {
            self.out.plain(if unit == Unit::Constant1 { " |" } else { "" });
            match slot.map(|id| (id, &self.program.nodes[id])) {
                Some((_, node)) if unit >= Unit::Constant0 => {
                    if let Op::Immediate(row) = node.op {
                        self.out.plain(" ");
                        self.row(&row, " ");
                    }
                }
                Some((id, node)) => {
                    self.out.plain(" ").linked(node.origin, |out| {
                        out.token(TokenKind::Value, format_args!("{:<4}", id.index()));
                    });
                }
                None if unit < Unit::Constant0 => _ = self.out.token(TokenKind::Comment, " null"),
                None => {}
            }
        }
        self.out.end_line(None);
        in_pipeline_order(word).for_each(|(_, id)| self.node(id, 5));
    }

    fn node(&mut self, id: NodeId, indent: usize) {
        let node = &self.program.nodes[id];
        self.out.pad_to(indent);
        self.target(id);
        match node.op {
            Op::Branch { condition, target } => self.branch(id, condition, target),
            Op::DiscardIf(condition) => {
                self.branch(id, condition, BlockId::new(self.program.blocks.len() - 1));
            }
            _ => {
                self.operation(id);
                for (index, operand) in node.operands.iter().enumerate() {
                    self.out.plain(if index == 0 { " " } else { ", " });
                    self.operand(operand);
                }
            }
        }
        self.out.end_line(node.origin);
        for operand in &node.operands {
            if let Source::Immediate(immediate) = operand.source {
                self.node(immediate, indent + 2);
            }
        }
    }

    fn target(&mut self, id: NodeId) {
        let node = &self.program.nodes[id];
        if node.written().is_none_or(|register| self.only_writer[register] != Some(id)) {
            self.out.token(TokenKind::Label, format_args!("(${:04}) ", id.index()));
        }
        let unit = match (node.target, node.op) {
            (Target::Register(register), _) => {
                self.register(register);
                self.out.written().token(TokenKind::Value, MaskText(node.mask)).plain(" = ");
                return;
            }
            (Target::Pipeline(unit), _) => unit,
            (Target::None, Op::Immediate(row)) => immediate_unit(&row),
            (Target::None, _) => return,
        };
        self.out.token(TokenKind::Value, pipeline_name(unit)).help(unit.help()).plain(" = ");
    }

    fn operation(&mut self, id: NodeId) {
        let node = &self.program.nodes[id];
        let (name, unit, number) = match node.op {
            Op::Alu { opcode, scale } => return self.arithmetic(id, opcode, scale),
            Op::Immediate(row) => {
                let unit = immediate_unit(&row);
                let name = if unit == Unit::Load { "ld_uni" } else { "const" };
                self.out.token(TokenKind::Opcode, name).help(unit.help()).plain(" (");
                self.row(&row, ", ");
                self.out.plain(")");
                return;
            }
            Op::Varying { input, preparation, index, lanes } => {
                return self.varying(node.is_glued(), input, preparation, index * lanes);
            }
            Op::Texture { sampler, .. } => ("ld_tex", Unit::Texture, Some(sampler.into())),
            Op::FrameColor => ("ld_color", Unit::Store, None),
            Op::LoadUniform { slot } => ("ld_uni", Unit::Load, Some(slot)),
            Op::LoadStack { slot, .. } => ("ld_temp", Unit::Load, Some(slot)),
            Op::StoreStack { slot, .. } | Op::Spill { slot } => {
                ("st_temp", Unit::Store, Some(slot))
            }
            Op::Discard | Op::DiscardIf(_) | Op::Branch { .. } => ("discard", Unit::Branch, None),
        };
        self.out.token(TokenKind::Opcode, name).help(unit.help());
        if let Some(number) = number {
            self.out.plain(" ").token(TokenKind::Number, number);
        }
    }

    fn arithmetic(&mut self, id: NodeId, opcode: Opcode, scale: i8) {
        let modifier = self.program.nodes[id].modifier;
        let prefix = ["", "clamp_frac ", "clamp_pos ", "round "][modifier as usize];
        self.out.token(TokenKind::Keyword, prefix).help(modifier.help());
        let name = match opcode {
            Opcode::Select => "select",
            Opcode::Ddx => "ddx",
            Opcode::Ddy => "ddy",
            _ => opcode.name(),
        };
        self.out.token(TokenKind::Opcode, name).help(opcode.help());
        if scale != 0 {
            self.out.token(TokenKind::Number, format_args!("<<{scale}"));
            self.out.help("The product is scaled by 2 to this power.");
        }
        if opcode == Opcode::Select {
            self.out.plain(" ").token(TokenKind::Value, "^fmul").plain(",");
        }
    }

    fn varying(&mut self, is_coordinate: bool, input: VaryingInput, how: Preparation, first: u8) {
        let name = match input {
            VaryingInput::Memory if is_coordinate => "ld_coords",
            VaryingInput::Memory => "ld_var",
            VaryingInput::Register => "ld_coords_reg",
            VaryingInput::FragCoord => "ld_fragcoord",
            VaryingInput::PointCoord => "ld_pointcoord",
            VaryingInput::FrontFacing => "ld_frontface",
        };
        let suffix = match how {
            Preparation::DivideByZ => ".perspective.z",
            Preparation::DivideByW => ".perspective.w",
            Preparation::Cube => ".cube",
            _ => "",
        };
        self.out
            .token(TokenKind::Opcode, format_args!("{name}{suffix}"))
            .help(Unit::Varying.help());
        if input == VaryingInput::Memory {
            self.out.plain(" ").token(TokenKind::Number, first);
            self.out.help("The first value's position among the varyings, four to a slot.");
        }
    }

    fn branch(&mut self, id: NodeId, condition: Condition, target: BlockId) {
        self.out.token(TokenKind::Opcode, "branch").help(Unit::Branch.help());
        if let [a, b] = &self.program.nodes[id].operands[..] {
            self.out.plain(" if (");
            self.operand(a);
            let relations = ["never", ">", "==", ">=", "<", "!=", "<=", "always"];
            self.out.plain(format_args!(" {} ", relations[usize::from(condition.0)]));
            self.operand(b);
            self.out.plain(")");
        }
        self.out.plain(" ").token(TokenKind::Label, target);
    }

    /// A uniform is written as its slot and lane in the API's buffer.
    fn row(&mut self, row: &Row, separator: &str) {
        let length =
            row.iter().rposition(|&value| value != Immediate::Unused).map_or(0, |it| it + 1);
        for (position, &value) in row[..length].iter().enumerate() {
            let word = match value {
                Immediate::Uniform(index) | Immediate::FixedUniform(index) => {
                    self.program.uniforms[index as usize]
                }
                _ => UniformWord::Unused,
            };
            self.out.plain(if position == 0 { "" } else { separator });
            if let UniformWord::Convert { buffer, index, .. } = word {
                let block = if buffer == 0 { String::new() } else { format!("{buffer}:") };
                let (slot, lane) = (index / 4, LANES[index as usize % 4]);
                self.out.token(TokenKind::Name, format_args!("{block}{slot}.{lane}"));
            } else {
                let number = value.constant().unwrap_or(0.0);
                self.out.token(TokenKind::Number, format_args!("{number:.6}"));
            }
        }
    }

    fn register(&mut self, register: Reg) {
        let writer = self.only_writer[register];
        self.out.linked(writer.map(|id| self.program.nodes[id].origin), |out| {
            match writer {
                Some(id) => out.token(TokenKind::Value, format_args!("${:04}", id.index())),
                None if register.is_physical() => {
                    out.token(TokenKind::Value, format_args!("${}", register.index()))
                }
                None => out.token(TokenKind::Value, register),
            };
        });
    }

    fn operand(&mut self, operand: &Operand) {
        self.out.plain(if operand.negate { "-" } else { "" });
        self.out.plain(if operand.absolute { "abs(" } else { "" });
        match operand.source {
            Source::Register(register) => self.register(register),
            Source::Pipeline(unit) => {
                self.out.token(TokenKind::Value, pipeline_name(unit)).help(unit.help());
            }
            Source::Immediate(id) => {
                if let Op::Immediate(row) = self.program.nodes[id].op {
                    let name = pipeline_name(immediate_unit(&row));
                    self.out.token(TokenKind::Value, name).help(immediate_unit(&row).help());
                    self.out.token(TokenKind::Label, format_args!(" (${:04})", id.index()));
                }
            }
        }
        self.out.token(TokenKind::Value, SwizzleText(operand.selectors));
        self.out.plain(if operand.absolute { ")" } else { "" });
    }
}
