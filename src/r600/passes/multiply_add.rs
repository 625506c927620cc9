//! Fuses multiplies into the additions that read them. `MULADD_IEEE` rounds its product, so every
//! bit stays the same.

use base::trace::{Context, Pass, PassResult};
use cranelift_entity::EntityRef;

use super::definitions::{Definitions, block_numbers, fits};
use crate::ir::{Alu, Inst, Program, Source};
use crate::isa::Opcode;

pub const FUSE_MULTIPLY_ADD: Pass<Program> =
    Pass::optional("fuse_multiply_add", "Joins multiplies to the additions that read them.", run);

fn run(program: &mut Program, context: &mut Context) -> PassResult {
    let (definitions, blocks) = (Definitions::new(program), block_numbers(program));
    let mut uses = program.use_counts();
    let mut changed = false;
    for position in 0..program.insts.len() {
        let Inst::Alu(sum @ Alu { op: Opcode::Add | Opcode::AddInt, scale: 0, .. }) =
            program.insts[position]
        else {
            continue;
        };
        let candidate = |side: usize| {
            let value = sum.operands[side].value()?;
            definitions.position(value).filter(|&it| blocks[it] == blocks[position])?;
            let product = definitions.movable(program, sum.operands[side])?;
            let fused = fuse(sum, side, product).filter(|fused| fits(program, &[*fused]))?;

            Some(((uses[value.index()] == 1, side), fused, product))
        };
        let best = [0, 1].into_iter().filter_map(candidate).max_by_key(|(merit, ..)| *merit);
        if let Some((_, mut fused, product)) = best {
            product.dest.into_iter().for_each(|value| uses[value.index()] -= 1);
            product.for_each_read(|value, _| uses[value.index()] += 1);
            fused.origin = context.origins.merge(sum.origin, product.origin);
            (program.insts[position], changed) = (Inst::Alu(fused), true);
        }
    }
    Ok(changed)
}

/// Fuses `sum` with `product`, which defines its operand number `side`.
fn fuse(mut sum: Alu, side: usize, product: Alu) -> Option<Alu> {
    let (read, addend): (Source, _) = (sum.operands[side], sum.operands[1 - side]);
    let op = match (sum.op, product.op) {
        _ if read.absolute || product.modifies_result() => return None,
        (Opcode::Add, Opcode::MulIeee) => Opcode::MulAddIeee,
        (Opcode::Add, Opcode::Mul) => Opcode::MulAdd,
        (Opcode::AddInt, Opcode::MulUint24) => Opcode::MulAddUint24,
        _ => return None,
    };
    sum.rewrite(op, &[read.around(product.operands[0]), product.operands[1], addend]);
    sum.exact |= product.exact;
    Some(sum)
}
