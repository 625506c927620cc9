//! Turns dot products that read across the same vectors into one sum of scaled vectors.
//!
//! `dot(w, vec3(a.x, b.x, c.x))` takes a multiplication for each register that it reads, and so do
//! its siblings for y and z. Together they are `w.x * a + w.y * b + w.z * c`.

use base::trace::{Context, Pass, PassResult};
use nir::{AluOp, Builder, Rewrite, Shader, Src, Value, rewrite};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub const TRANSPOSE_SUMS: Pass<Shader> = Pass::simplifying(
    "transpose_sums",
    "Turns dot products that take one lane from each of the same vectors into one sum of scaled vectors.",
    run,
);

/// The two scalar factors of each term of a dot product.
type Terms = SmallVec<[[Src; 2]; 4]>;
type Group = SmallVec<[Value; 4]>;

fn terms(shader: &Shader, sum: Value) -> Option<Terms> {
    shader[sum].alu_op().filter(|op| matches!(op, AluOp::Fsum3 | AluOp::Fsum4))?;
    let summed = shader[sum].srcs[0];
    let product = Some(&shader[summed.value]).filter(|it| it.alu_op() == Some(AluOp::Fmul))?;
    let term = |lane| [0, 1].map(|side| shader.chase(product.srcs[side], lane));
    let terms: Terms = summed.swizzle.lanes().map(term).collect();
    let reads_across = |side: usize| {
        terms.array_windows().all(|[a, b]: &[[Src; 2]; 2]| a[side].value != b[side].value)
    };
    (!product.exact && !shader[sum].exact && (reads_across(0) || reads_across(1))).then_some(terms)
}

fn run(shader: &mut Shader, context: &mut Context) -> PassResult {
    // The first member of the latest group that reads each list of values, within this block.
    let mut open = FxHashMap::<SmallVec<[[Value; 2]; 4]>, Value>::default();
    let mut groups = FxHashMap::<Value, Group>::default();
    for (value, inst) in shader.iter() {
        if inst.op.is_control() {
            open.clear();
        }
        let Some(terms) = terms(shader, value) else { continue };
        let first =
            open.entry(terms.iter().map(|term| term.map(|it| it.value)).collect()).or_insert(value);
        if groups.get(first).is_some_and(|group| group.len() == 4) {
            *first = value;
        }
        groups.entry(*first).or_default().push(value);
    }
    groups.retain(|_, group| group.len() > 1);
    if groups.is_empty() {
        return Ok(false);
    }
    rewrite(shader, context, |builder, value| {
        let Some(group) = groups.get(&value) else { return Rewrite::Keep };
        merge(builder, group);
        Rewrite::Changed
    })
}

/// Emits the sum of vectors, and turns each member into a copy of its lane.
fn merge(builder: &mut Builder, members: &[Value]) {
    let all = Vec::from_iter(members.iter().filter_map(|&it| terms(builder.shader, it)));
    for &member in &members[1..] {
        builder.origin = builder.origins.merge(builder.origin, builder.shader[member].origin);
    }
    let product = |builder: &mut Builder, index: usize| {
        let factors = [0, 1].map(|side| {
            builder.vector(&Vec::from_iter(all.iter().map(|terms| terms[index][side])))
        });
        builder.alu(AluOp::Fmul, &factors)
    };
    // The terms are added in pairs, as the hardware's sum does, so every bit of the result stays.
    let pair = |builder: &mut Builder, first: usize| {
        let terms = [first, first + 1].map(|index| product(builder, index));
        builder.alu(AluOp::Fadd, &terms)
    };
    let low = pair(builder, 0);
    let high = if all[0].len() == 4 { pair(builder, 2) } else { product(builder, 2) };
    let sum = builder.alu(AluOp::Fadd, &[low, high]);
    for (lane, &member) in (0..).zip(members) {
        builder.shader[member].become_alu(AluOp::Mov, &[sum.lane(lane)]);
    }
}
