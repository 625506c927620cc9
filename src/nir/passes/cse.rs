//! Common subexpression elimination.
//!
//! One sweep keeps a table with the latest instruction that computes each expression. An
//! instruction reuses that one if its region (an arm, a loop body or the function) is still open,
//! which in structured control flow means that it dominates.

use std::hash::{BuildHasher, Hash, Hasher};

use base::trace::{Context, Pass, PassResult};
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rustc_hash::{FxBuildHasher, FxHasher};

use crate::{AluOp, Inst, Op, Rewrite, Shader, Value, faults, rewrite};

pub const CSE: Pass<Shader> =
    Pass::simplifying("cse", "Computes once what several instructions compute alike.", run)
        .without_restart();

/// Hashes an instruction. The order of the sources does not matter, so that `a + b` finds `b + a`.
fn hash(inst: &Inst) -> u64 {
    let mut hasher = FxHasher::default();
    match inst.op {
        Op::Alu(op) => op.hash(&mut hasher),
        op => op.hash(&mut hasher),
    }
    let sources = inst.srcs.iter().map(|src| FxBuildHasher.hash_one(src.bits()));
    hasher.write_u64(sources.fold(0, u64::wrapping_add));
    hasher.finish()
}

fn are_equivalent(a: &Inst, b: &Inst, commutes: fn(AluOp) -> bool) -> bool {
    let are_swapped = || {
        a.alu_op().is_some_and(commutes)
            && (a.srcs[0], a.srcs[1], &a.srcs[2..]) == (b.srcs[1], b.srcs[0], &b.srcs[2..])
    };
    let is_same_operation = a.alu_op() == b.alu_op() && (a.alu_op().is_some() || a.op == b.op);
    is_same_operation
        && (a.width, a.scalar) == (b.width, b.scalar)
        && (a.srcs == b.srcs || are_swapped())
}

/// An instruction whose result can be reused for as long as its region is open.
#[derive(Clone, Copy)]
struct Available {
    value: Value,
    region: u32,
}

fn run(shader: &mut Shader, context: &mut Context) -> PassResult {
    let commutes: fn(AluOp) -> bool = match context.settings.has(faults::SWAPPED_OPERANDS) {
        true => |op| op.is_commutative() || matches!(op, AluOp::Fsub | AluOp::Flt | AluOp::Fge),
        false => AluOp::is_commutative,
    };
    let mut table = HashTable::<Available>::with_capacity(shader.body.len());
    let mut is_open = vec![true];
    let mut open_regions = vec![0];
    rewrite(shader, context, |builder, value| {
        let inst = &builder.shader[value];
        if inst.op.closes_region() {
            is_open[open_regions.pop().expect("regions are well nested")] = false;
        }
        if inst.op.opens_region() {
            open_regions.push(is_open.len());
            is_open.push(true);
        }
        if !inst.op.is_pure() {
            return Rewrite::Keep;
        }
        let region = *open_regions.last().expect("the function's own region never closes") as u32;
        let entry = table.entry(
            hash(inst),
            |other| are_equivalent(&builder.shader[other.value], inst, commutes),
            |other| hash(&builder.shader[other.value]),
        );
        let first = match entry {
            Entry::Occupied(found) if is_open[found.get().region as usize] => found.get().value,
            _ => {
                entry.insert(Available { value, region });
                return Rewrite::Keep;
            }
        };
        let (origin, exact) = (inst.origin, inst.exact);
        let survivor = &mut builder.shader[first];
        survivor.origin = builder.origins.merge(survivor.origin, origin);
        survivor.exact |= exact;
        Rewrite::Replace(builder.shader.whole(first))
    })
}
