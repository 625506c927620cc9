//! Keeps run-time indices inside their arrays, matrices and vectors.

use base::machine::Scalar;
use base::trace::{Context, Pass, PassResult};

use crate::ir::{Inst, Module, Op, Operation, rewrite};

pub const CLAMP_INDICES: Pass<Module> = Pass::optional(
    "clamp_indices",
    "Clamps run-time indices, so that a wrong one cannot reach other memory.",
    run,
);

fn run(module: &mut Module, context: &mut Context) -> PassResult {
    Ok(rewrite(module, &mut context.origins, |builder, inst| {
        let indices = match inst.op {
            Op::Access => 1..inst.operands.len(),
            Op::LoadVectorElement | Op::StoreVectorElement => 1..2,
            _ => return false,
        };
        let mut operands = inst.operands.clone();
        let mut ty = builder.module.types.without_pointer(builder.ty(operands[0]));
        for index in &mut operands[indices] {
            let last = builder.module.types.parts(ty) - 1;
            ty = builder.module.indexed_type(ty, *index).unwrap_or(ty);
            if builder.module.constant(*index).is_none() {
                let pair = [builder.convert(*index, Scalar::Uint), builder.index(last)];
                *index = builder.compute(Operation::Min, &pair);
            }
        }
        let changed = operands != inst.operands;
        if changed {
            builder.push(Inst { operands, ..inst.clone() });
        }
        changed
    }))
}
