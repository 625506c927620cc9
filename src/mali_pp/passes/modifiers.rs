//! Folds scaling, negation and clamping into the operations next to them.

use base::trace::{Context, Origins, Pass, PassResult};
use cranelift_entity::SecondaryMap;

use super::accesses::{Access, Accesses};
use crate::faults;
use crate::ir::{Node, NodeId, Op, Operand, Program, Reg};
use crate::isa::{Modifier, Opcode};

pub const FOLD_MODIFIERS: Pass<Program> = Pass::optional(
    "fold_modifiers",
    "Turns clamps, truncations and multiplications by 2, 4, 8 or their inverses into free modifiers of a neighbouring operation.",
    run,
);

const LARGEST_SCALE: i8 = 3;

struct Folder<'a> {
    program: &'a mut Program,
    origins: &'a mut Origins,
    accesses: SecondaryMap<Reg, Accesses>,
    loses_clamps: bool,
}

fn run(program: &mut Program, context: &mut Context) -> PassResult {
    let nodes: Vec<_> = program.iter().map(|(_, id)| id).collect();
    let accesses = Accesses::of_all(program);
    let may_scale = !program.interface.is_like_mesa();
    let loses_clamps = context.settings.has(faults::LOST_CLAMP);
    let mut folder = Folder { program, origins: &mut context.origins, accesses, loses_clamps };
    let mut changed = false;
    for &id in &nodes {
        if may_scale && let Some((operand, exponent)) = folder.scaling(id) {
            changed |= folder.scale_writers(id, operand, exponent);
        }
    }
    // The walk is backwards, so that a modifier travels up a chain of copies.
    for &id in nodes.iter().rev() {
        if folder.program.nodes[id].op == Op::MOV {
            changed |= folder.negate_writers(id);
            changed |= folder.modify_writers(id);
        }
    }
    program.sweep();
    Ok(changed)
}

fn can_scale(node: &Node, exponent: i8) -> bool {
    let in_range = |scale: i8| (scale + exponent).abs() <= LARGEST_SCALE;
    !node.exact && matches!(node.op, Op::Alu { opcode: Opcode::Mul, scale } if in_range(scale))
}

fn scale(node: &mut Node, exponent: i8) {
    if let Op::Alu { scale, .. } = &mut node.op {
        *scale += exponent;
    }
}

impl Folder<'_> {
    /// If the node multiplies an operand by a power of two, returns that operand and the exponent.
    fn scaling(&self, id: NodeId) -> Option<(Operand, i8)> {
        let node = Some(&self.program.nodes[id])
            .filter(|it| it.op == Op::alu(Opcode::Mul) && !it.exact)?;
        (0..2).find_map(|index| {
            let factor = self.program.constant(&node.operands[index], node.mask)?;
            let (fraction, exponent) = libm::frexpf(factor.abs());
            let other = node.operands[1 - index];
            let other = if factor < 0.0 { other.negated() } else { other };
            (fraction == 0.5).then_some((other, exponent as i8 - 1))
        })
    }

    /// Changes all writers of an operand, if `reader` alone reads it and each is `suitable`.
    fn change_writers(
        &mut self,
        reader: NodeId,
        operand: Operand,
        suitable: impl Fn(&Node) -> bool,
        change: impl Fn(&mut Node),
    ) -> bool {
        let register = operand.register().filter(|&it| !self.program.registers[it].variable);
        let Some(Accesses { writes, reads }) = register.map(|it| &self.accesses[it]) else {
            return false;
        };
        let nodes = &mut self.program.nodes;
        let is_live = |read: &&Access| nodes[read.node].mask != 0;
        if reads.iter().filter(is_live).any(|read| read.node != reader)
            || !writes.iter().all(|write| suitable(&nodes[write.node]))
        {
            return false;
        }
        let absorbed = nodes[reader].origin;
        for write in writes {
            let writer = &mut nodes[write.node];
            change(writer);
            writer.origin = self.origins.merge(writer.origin, absorbed);
        }
        true
    }

    /// Turns `(a * b) * 2` into one scaled multiply and a copy.
    fn scale_writers(&mut self, id: NodeId, operand: Operand, exponent: i8) -> bool {
        let suitable = |node: &Node| can_scale(node, exponent) && node.modifier == Modifier::None;
        let folded = self.change_writers(id, operand, suitable, |node| scale(node, exponent));
        if folded {
            let node = &mut self.program.nodes[id];
            (node.op, node.operands) = (Op::MOV, [operand].into_iter().collect());
        }
        folded
    }

    /// A copy that negates cannot be coalesced, but its source can often be computed negated.
    fn negate_writers(&mut self, id: NodeId) -> bool {
        let operand = self.program.nodes[id].operands[0];
        let negated_operands = |node: &Node| match node.opcode() {
            _ if node.modifier != Modifier::None || node.exact => 0,
            Some(Opcode::Mul | Opcode::Mov | Opcode::Rcp | Opcode::Sum3 | Opcode::Sum4) => 1,
            Some(Opcode::Add | Opcode::Select) => 2,
            _ => 0,
        };
        let negate = |node: &mut Node| {
            let count = negated_operands(node);
            node.operands[..count].iter_mut().for_each(|operand| *operand = operand.negated());
        };
        let folded = operand.negate
            && !operand.absolute
            && self.change_writers(id, operand, |node| negated_operands(node) > 0, negate);
        self.program.nodes[id].operands[0].negate ^= folded;
        folded
    }

    fn modify_writers(&mut self, id: NodeId) -> bool {
        let (operand, modifier) =
            (self.program.nodes[id].operands[0], self.program.nodes[id].modifier);
        let suitable = |node: &Node| node.opcode().is_some() && node.modifier == Modifier::None;
        let is_lost = self.loses_clamps && modifier == Modifier::Saturate;
        let moved = if is_lost { Modifier::None } else { modifier };
        let folded = modifier != Modifier::None
            && !operand.has_modifiers()
            && self.change_writers(id, operand, suitable, |node| node.modifier = moved);
        if folded {
            self.program.nodes[id].modifier = Modifier::None;
        }
        folded
    }
}
