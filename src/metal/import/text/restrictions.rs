//! Refuses what is well typed, but has no place in its stage or in the targets.

use base::source::Stage;

use crate::ir::{Inst, Module, Op, ValidationError};

/// The module must be valid.
pub fn check(module: &Module) -> Result<(), ValidationError> {
    for inst in module.all_blocks().into_iter().flat_map(|block| &module[block].insts) {
        if module.interface.stage != Stage::Fragment && needs_fragment(&inst.op) {
            return Err(ValidationError::at(inst, "is allowed only in a fragment shader"));
        }
        if texel_offset(module, inst).iter().any(|&lane| i8::try_from(lane as i32).is_err()) {
            return Err(ValidationError::at(inst, "needs a texel offset from -128 to 127"));
        }
    }
    Ok(())
}

fn needs_fragment(op: &Op) -> bool {
    match op {
        Op::Compute(operation) => operation.derivative_axis().is_some(),
        _ => *op == Op::Discard,
    }
}

/// The lanes of a texture call's offset, which are none if the instruction has no such operand.
fn texel_offset<'a>(module: &'a Module, inst: &Inst) -> &'a [u32] {
    let Op::Texture(call) = inst.op else { return &[] };
    call.parse(module, &inst.operands).map_or(&[], |(_, operands)| operands.texel_offset(module))
}
