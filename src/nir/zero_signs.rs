//! Finds the values for which the sign of a zero could change a result.
//!
//! -0 and +0 compare equal, so only a division or a look at the bits tells them apart. Rewrites
//! such as `x + 0` to `x` are safe wherever neither can follow.

use base::machine::{Interpolation, Scalar};
use base::source::Stage;
use base::trace::{Context, Pass, PassResult};
use cranelift_entity::EntitySet;

use crate::{AluOp, Inst, Op, Shader, Value};

pub const KEEP_ZERO_SIGNS: Pass<Shader> = Pass::required(
    "keep_zero_signs",
    "Marks as exact the arithmetic whose sign of zero a division or a bit cast could show.",
    run,
);

fn run(shader: &mut Shader, _: &mut Context) -> PassResult {
    let mut changed = false;
    for value in visible_zero_signs(shader).iter() {
        let inst = &mut shader[value];
        if inst.alu_op().is_some() && inst.scalar == Scalar::Float {
            changed |= !std::mem::replace(&mut inst.exact, true);
        }
    }
    Ok(changed)
}

pub fn visible_zero_signs(shader: &Shader) -> EntitySet<Value> {
    let mut visible = EntitySet::new();
    // Phis and variables are not told apart: once one of them matters, all that is stored does.
    if sweep(shader, &mut visible, false) {
        sweep(shader, &mut visible, true);
    }
    visible
}

/// Returns whether the sign matters in a phi or in a load of a variable.
fn sweep(shader: &Shader, visible: &mut EntitySet<Value>, includes_stores: bool) -> bool {
    let mut reaches_load = false;
    for (value, inst) in shader.iter().rev() {
        let is_visible = visible.contains(value);
        let sources = match inst.op {
            Op::Alu(AluOp::Frcp | AluOp::Bitcast | AluOp::PackHalf) => &inst.srcs[..],
            Op::Alu(AluOp::Fdiv) if !is_visible => &inst.srcs[1..],
            Op::Alu(op) if is_visible && passes_sign_on(shader, op, inst) => &inst.srcs[..],
            Op::StoreOutput { io, .. } => {
                let mut ports = shader.interface.outputs.iter();
                let is_flat = ports.any(|it| {
                    it.location == io.location && it.interpolation == Interpolation::Flat
                });
                // Interpolation loses the sign, but any other stage receives it.
                let is_copied = shader.interface.next_stage.is_some_and(|it| it != Stage::Fragment);
                &inst.srcs[..usize::from(is_flat || is_copied)]
            }
            Op::StorePerVertexOutput { .. } | Op::StoreShared { .. } => &inst.srcs[..1],
            Op::StoreDeref { .. } | Op::StoreReg { .. } if includes_stores => &inst.srcs[..],
            op if includes_stores && op.is_edge() => &inst.srcs[..],
            Op::Phi | Op::LoadDeref | Op::LoadReg { .. } => {
                reaches_load |= is_visible;
                continue;
            }
            _ => continue,
        };
        let floats = sources.iter().filter(|&&src| shader.scalar(src) == Scalar::Float);
        visible.extend(floats.map(|src| src.value));
    }
    reaches_load
}

/// Whether the sign of a zero operand can decide the sign of a zero result.
fn passes_sign_on(shader: &Shader, op: AluOp, inst: &Inst) -> bool {
    use AluOp::*;
    let is_not_zero = |&src| shader.constant(src).is_some_and(|bits| f32::from_bits(bits) != 0.0);
    match op {
        Fabs | Fsat | Fsign | Fexp2 | Flog2 | Fcos | FcosTurns | Slt | Sge | Seq | Sne => false,
        Fadd | Fsub => !inst.srcs.iter().any(is_not_zero),
        Fmul | Fdot2 | Fdot3 | Fdot4 => inst.srcs[0] != inst.srcs[1],
        _ => true,
    }
}
