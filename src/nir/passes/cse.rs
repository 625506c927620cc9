//! Common subexpression elimination.

use std::hash::{BuildHasher, Hash, Hasher};

use base::trace::{Context, Pass, PassResult};
use rustc_hash::{FxBuildHasher, FxHasher};

use crate::{AluOp, Inst, Op, Rewrite, Shader, Value, faults, rewrite};

pub const CSE: Pass<Shader> =
    Pass::simplifying("cse", "Computes once what several instructions compute alike.", run);

/// It is the same whichever way round the sources stand.
fn hash(inst: &Inst) -> usize {
    let mut hasher = FxHasher::default();
    match inst.op {
        Op::Alu(op) => op.hash(&mut hasher),
        op => op.hash(&mut hasher),
    }
    let sources = inst.srcs.iter().map(|src| FxBuildHasher.hash_one(src.bits()));
    hasher.write_u64(sources.fold(0, u64::wrapping_add));
    hasher.finish() as usize
}

fn are_alike(a: &Inst, b: &Inst, commutes: fn(AluOp) -> bool) -> bool {
    let are_swapped = || {
        a.alu_op().is_some_and(commutes)
            && (a.srcs[0], a.srcs[1], &a.srcs[2..]) == (b.srcs[1], b.srcs[0], &b.srcs[2..])
    };
    let is_same_operation = a.alu_op() == b.alu_op() && (a.alu_op().is_some() || a.op == b.op);
    is_same_operation
        && (a.width, a.scalar) == (b.width, b.scalar)
        && (a.srcs == b.srcs || are_swapped())
}

fn run(shader: &mut Shader, context: &mut Context) -> PassResult {
    let commutes: fn(AluOp) -> bool = match context.settings.has(faults::SWAPPED_OPERANDS) {
        true => |op| op.is_commutative() || matches!(op, AluOp::Fsub | AluOp::Flt | AluOp::Fge),
        false => AluOp::is_commutative,
    };
    // The latest of each set of like instructions, and its region, at or after the place of its hash.
    let mut seen = vec![None; (2 * shader.body.len()).next_power_of_two()];
    let mut is_open = vec![true];
    let mut open = vec![0];
    rewrite(shader, context, |builder, value| {
        let inst = &builder.shader[value];
        if matches!(inst.op, Op::Else | Op::EndIf | Op::EndLoop) {
            is_open[open.pop().unwrap_or(0)] = false;
        }
        if matches!(inst.op, Op::If | Op::Else | Op::Loop) {
            open.push(is_open.len());
            is_open.push(true);
        }
        if !inst.op.is_pure() {
            return Rewrite::Keep;
        }
        let (mut place, last) = (hash(inst), seen.len() - 1);
        let differs = |(other, _): (Value, u32)| !are_alike(&builder.shader[other], inst, commutes);
        while seen[place & last].is_some_and(differs) {
            place = place.wrapping_add(1);
        }
        let entry = &mut seen[place & last];
        let Some((first, _)) = entry.filter(|&(_, region)| is_open[region as usize]) else {
            *entry = Some((value, open.last().map_or(0, |&region| region as u32)));
            return Rewrite::Keep;
        };
        let (origin, exact) = (inst.origin, inst.exact);
        let survivor = &mut builder.shader[first];
        survivor.origin = builder.origins.merge(survivor.origin, origin);
        survivor.exact |= exact;
        Rewrite::Replace(builder.shader.whole(first))
    })
}
