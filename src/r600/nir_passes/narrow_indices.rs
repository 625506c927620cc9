//! Computes array indices with the 24-bit multiplier, which is one vector slot. A full multiply takes
//! slot t, or on Cayman a whole group.
//!
//! Sums and products keep their low 24 bits correct whatever the signs, and an index that is in
//! range has no higher bits. So one mask at the end makes the result exact.

use base::trace::{Context, Pass, PassResult};
use cranelift_entity::EntitySet;
use nir::{AluOp, Inst, Op, Rewrite, Shader, Value, rewrite};

pub const NARROW_INDICES: Pass<Shader> = Pass::optional(
    "narrow_indices",
    "Uses the cheap 24-bit multiply where a product only goes into array indices.",
    run,
);

/// Which source of the instruction is an index.
fn index_source(inst: &Inst) -> Option<usize> {
    let index = match inst.op {
        Op::LoadUniform { .. } => 0,
        Op::LoadUbo { .. } | Op::LoadReg { .. } => 1,
        Op::StoreReg { .. } => 2,
        _ => return None,
    };
    (index < inst.srcs.len()).then_some(index)
}

fn keeps_low_bits(inst: &Inst) -> bool {
    matches!(inst.op, Op::Alu(AluOp::Iadd | AluOp::Isub | AluOp::Imul))
}

fn run(shader: &mut Shader, context: &mut Context) -> PassResult {
    if !shader.iter().any(|(_, inst)| inst.op == Op::Alu(AluOp::Imul)) {
        return Ok(false);
    }
    let mut needs_all_bits = EntitySet::<Value>::new();
    for (value, inst) in shader.iter().rev() {
        if !keeps_low_bits(inst) || needs_all_bits.contains(value) {
            let whole =
                inst.srcs.iter().enumerate().filter(|&(it, _)| index_source(inst) != Some(it));
            needs_all_bits.extend(whole.map(|(_, src)| src.value));
        }
    }
    let mut narrowed = EntitySet::<Value>::new();
    rewrite(shader, context, |builder, value| {
        let inst = &builder.shader[value];
        let is_shift = |&src| builder.shader.constant(src).is_some_and(u32::is_power_of_two);
        if inst.op == Op::Alu(AluOp::Imul)
            && !needs_all_bits.contains(value)
            && !inst.srcs.iter().any(is_shift)
        {
            narrowed.insert(value);
            builder.shader[value].op = Op::Alu(AluOp::Umul24);
            return Rewrite::Changed;
        }
        if keeps_low_bits(inst) && inst.srcs.iter().any(|src| narrowed.contains(src.value)) {
            narrowed.insert(value);
        }
        let Some(index) = index_source(inst).filter(|&it| narrowed.contains(inst.srcs[it].value))
        else {
            return Rewrite::Keep;
        };
        let (wide, mask) = (inst.srcs[index], builder.int(0xff_ffff));
        builder.shader[value].srcs[index] = builder.alu(AluOp::Iand, &[wide, mask]);
        Rewrite::Changed
    })
}
