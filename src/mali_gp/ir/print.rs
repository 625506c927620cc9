//! gpir as text, in the form of Mesa's node listing.
//!
//! The name column, where Mesa has an SSA number, says what a load or store refers to, and a negated
//! operand has a minus sign. Rows are numbered by node, so that they do not shift between passes.

use base::machine::UniformWord;
use base::trace::ListingWriter;
use cranelift_entity::{EntityRef, SecondaryMap};
use view::{Listing, TokenKind};

use super::{NodeId, Op, Program, Variable};
use crate::isa::{Function, Opcode, component_name, lane_name};
use crate::views::glossary::GLOSSARY;

pub fn listing(program: &Program) -> Listing {
    let mut readers = SecondaryMap::<NodeId, Vec<NodeId>>::new();
    for node in program.placed() {
        for operand in &program[node].operands {
            if readers[operand.node].last() != Some(&node) {
                readers[operand.node].push(node);
            }
        }
    }
    let mut writer = ListingWriter::default();
    writer.token(TokenKind::Comment, "======== node prog seq ========").end_line(None);
    for (index, block) in program.blocks.iter().enumerate() {
        if program.blocks.len() > 1 {
            writer.token(TokenKind::Label, format_args!("block {index}:")).end_line(None);
        }
        for &node in &block.nodes {
            for (position, operand) in program[node].operands.iter().enumerate() {
                let is_first_read = readers[operand.node][0] == node
                    && program[node].operands[..position].iter().all(|it| it.node != operand.node);
                if is_first_read && program[operand.node].op.is_invariant() {
                    row(&mut writer, program, operand.node, &readers[operand.node]);
                }
            }
            row(&mut writer, program, node, &readers[node]);
        }
        writer.token(TokenKind::Comment, "----------------------------").end_line(None);
    }
    writer.finish_with(GLOSSARY)
}

fn row(writer: &mut ListingWriter, program: &Program, id: NodeId, readers: &[NodeId]) {
    let node = &program[id];
    let (name, help) = describe(node.op);
    writer.token(TokenKind::Label, format_args!("{:03}:", id.index())).plain(' ');
    writer
        .token(TokenKind::Opcode, name)
        .help(help)
        .plain(' ')
        .token(TokenKind::Value, id)
        .written();
    writer.plain(' ').token(TokenKind::Name, subject(program, node.op));
    writer.plain(' ').token(TokenKind::Keyword, "pred");
    let link = |writer: &mut ListingWriter, other: NodeId| {
        writer.linked(program[other].origin, |writer| {
            writer.token(TokenKind::Value, other);
        });
    };
    for operand in &node.operands {
        link(writer.plain(if operand.negate { " -" } else { " " }), operand.node);
    }
    writer.plain(' ').token(TokenKind::Keyword, "succ");
    readers.iter().for_each(|&reader| link(writer.plain(' '), reader));
    writer.end_line(node.origin);
}

fn describe(op: Op) -> (&'static str, &'static str) {
    match op {
        Op::Const(_) => ("const", "A constant. The GP has no immediates, so it is put in memory."),
        Op::Attribute { .. } => ("ld_att", "A component of an attribute, fetched by port 0."),
        Op::Uniform(_) => ("ld_uni", "A scalar of a uniform, fetched by the memory port."),
        Op::IndexedUniform { .. } => ("ld_uni", "An element of a uniform array, by its index."),
        Op::LoadVariable(_) => ("ld_reg", "Reads a variable."),
        Op::LoadTemporary { .. } => ("ld_tmp", "Reads a temporary in memory."),
        Op::Move => ("mov", "A copy of a."),
        Op::Not => ("not", "1 - a"),
        Op::Alu(Opcode::Select) => ("select", "b if a is 0, else c."),
        Op::Alu(opcode) => (opcode.name(), opcode.help()),
        Op::Function(Function::Rcp) => ("rcp", "1 / a, by a group of three operations."),
        Op::Function(Function::Rsqrt) => ("rsqrt", "1 / sqrt(a), by a group of three operations."),
        Op::Function(Function::Exp2) => {
            ("exp2", "2 to the power a, by a group of four operations.")
        }
        Op::Function(Function::Log2) => ("log2", "log2(a), by a group of four operations."),
        Op::SetAddress(_) => ("st_of", "Puts an index in an address register."),
        Op::StoreVarying { .. } => ("st_var", "Writes a component of a varying."),
        Op::StoreVariable(_) => ("st_reg", "Writes a variable."),
        Op::StoreTemporary { .. } => ("st_tmp", "Writes a to the vec4 of memory at address b."),
        Op::Branch(_) => ("branch_cond", "Goes to the block if a is not 0."),
        Op::Jump(_) => ("branch_uncond", "Goes to the block."),
    }
}

fn subject(program: &Program, op: Op) -> String {
    let variable = |variable: Variable| match program.variables[variable] {
        Some(lane) => format!("{variable}={}", component_name(lane)),
        None => variable.to_string(),
    };
    match op {
        Op::Const(bits) => format!("{:?}", f32::from_bits(bits)),
        Op::Attribute { slot, lane } => format!("a{slot}.{}", lane_name(lane)),
        Op::Uniform(uniform) => uniform_name(program.uniforms[uniform]),
        Op::IndexedUniform { slot, lane } | Op::LoadTemporary { slot, lane, .. } => {
            format!("t[{slot}].{}", lane_name(lane))
        }
        Op::LoadVariable(it) | Op::StoreVariable(it) => variable(it),
        Op::SetAddress(register) => format!("addr{register}"),
        Op::StoreVarying { slot, lane } => format!("v{slot}.{}", lane_name(lane)),
        Op::StoreTemporary { lane, .. } => format!("t[addr0].{}", lane_name(lane)),
        Op::Branch(block) | Op::Jump(block) => format!("block{block}"),
        Op::Move | Op::Not | Op::Alu(_) | Op::Function(_) => "new".to_owned(),
    }
}

/// What the driver puts in a scalar of memory. `u3.y` is lane y of the API's slot 3.
pub fn uniform_name(word: UniformWord) -> String {
    match word {
        UniformWord::Unused => "-".to_owned(),
        UniformWord::Copy { buffer, index } | UniformWord::Convert { buffer, index, .. } => {
            let block = if buffer == 0 { String::new() } else { format!("block{buffer}.") };
            format!("{block}u{}.{}", index / 4, lane_name((index % 4) as u8))
        }
        UniformWord::Constant(bits) => format!("{:?}", f32::from_bits(bits)),
        UniformWord::ViewportScale(axis) => format!("scale.{}", lane_name(axis)),
        UniformWord::ViewportOffset(axis) => format!("offset.{}", lane_name(axis)),
    }
}
