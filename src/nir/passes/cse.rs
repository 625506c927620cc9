//! Common subexpression elimination.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};
use smallvec::SmallVec;

use crate::machine::Scalar;
use crate::nir::{AluOp, Inst, Op, Rewrite, Shader, Src, Value, rewrite};
use crate::trace::{Context, Pass, PassResult, PlantedFault};

pub const CSE: Pass<Shader> =
    Pass::optional("cse", "Computes once what several instructions compute alike.", run);

/// Equal keys mean equal results.
fn key(inst: &Inst, commutes: fn(AluOp) -> bool) -> (Op, u8, Scalar, SmallVec<[Src; 4]>) {
    let mut srcs = SmallVec::from_slice(&inst.srcs);
    if inst.alu_op().is_some_and(commutes) && srcs[0] > srcs[1] {
        srcs.swap(0, 1);
    }
    (inst.op, inst.width, inst.scalar, srcs)
}

fn run(shader: &mut Shader, context: &mut Context) -> PassResult {
    let commutes: fn(AluOp) -> bool = match context.settings.has(PlantedFault::SwappedOperands) {
        true => |op| op.is_commutative() || matches!(op, AluOp::Fsub | AluOp::Flt | AluOp::Fge),
        false => AluOp::is_commutative,
    };
    // By the hash of its key: the latest such instruction, and its region.
    let mut seen = FxHashMap::<u64, (Value, usize)>::default();
    seen.reserve(shader.body.len());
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
        let (key_here, mut hasher) = (key(inst, commutes), FxHasher::default());
        key_here.hash(&mut hasher);
        let here = (value, open.last().copied().unwrap_or(0));
        let entry = seen.entry(hasher.finish()).or_insert(here);
        let (first, region) = *entry;
        if first == value || !is_open[region] || key(&builder.shader[first], commutes) != key_here {
            *entry = here;
            return Rewrite::Keep;
        }
        let (origin, exact) = (inst.origin, inst.exact);
        let survivor = &mut builder.shader[first];
        survivor.origin = builder.origins.merge(survivor.origin, origin);
        survivor.exact |= exact;
        Rewrite::Replace(builder.shader.whole(first))
    })
}
