//! Narrows vectors to the lanes that are needed.

use base::trace::{Context, Pass, PassResult};
use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use smallvec::SmallVec;

use crate::liveness::{live_lanes, needed_source_lanes};
use crate::{
    AluOp, Builder, Inst, Op, Rewrite, Shader, Src, Structure, Swizzle, Value, mask_lanes, rewrite,
};

pub const SHRINK_VECTORS: Pass<Shader> = Pass::optional(
    "shrink_vectors",
    "Drops the lanes of a vector that nothing needs, and computes equal lanes once.",
    run,
);

/// A narrower form of a value.
#[derive(Clone, Copy)]
struct Narrowing {
    /// The old lanes that stay.
    kept: Swizzle,
    /// The new lane of each old lane. A lane that is not needed maps to lane x.
    moved_to: [u8; 4],
}

fn run(shader: &mut Shader, context: &mut Context) -> PassResult {
    let live = live_lanes(shader, needed_source_lanes);
    let mut read_whole = EntitySet::<Value>::with_capacity(shader.insts.len());
    for (_, inst) in shader.iter().filter(|(_, inst)| inst.alu_op().is_none() && !inst.op.is_edge())
    {
        read_whole.extend(inst.srcs.iter().map(|src| src.value));
    }
    let body = shader.body.clone();
    let structure = Structure::new(shader, &body);
    let mut narrowed = SecondaryMap::<Value, Option<Narrowing>>::new();
    narrowed.resize(shader.insts.len());
    // An edge comes before its phis and must know their new widths, so phis are narrowed first.
    for (value, inst) in shader.iter() {
        if matches!(inst.op, Op::Phi) && !read_whole.contains(value) {
            narrowed[value] = narrowing(inst, live[value.index()]);
        }
    }
    for (position, (_, inst)) in shader.iter().enumerate() {
        let Some(target) = structure.edge_target(inst.op, position) else { continue };
        let pairs = inst.srcs.iter().zip(&body[target + 1..]);
        read_whole
            .extend(pairs.filter(|(_, phi)| narrowed[**phi].is_none()).map(|(src, _)| src.value));
    }
    let mut next_position = 0;
    rewrite(shader, context, |builder, value| {
        let position = next_position;
        next_position += 1;
        let inst = &mut builder.shader[value];
        if let Some(target) = structure.edge_target(inst.op, position) {
            return narrow_edge(builder, value, &body[target + 1..], &narrowed);
        }
        for src in &mut inst.srcs {
            *src = relocate(*src, narrowed[src.value]);
        }
        if inst.width > 1 && !matches!(inst.op, Op::Phi) && !read_whole.contains(value) {
            narrowed[value] = narrowing(inst, live[value.index()]);
        }
        let Some(narrowing) = narrowed[value] else { return Rewrite::Keep };
        narrow(inst, narrowing.kept);
        Rewrite::Changed
    })
}

fn relocate(src: Src, narrowing: Option<Narrowing>) -> Src {
    let Some(Narrowing { moved_to, .. }) = narrowing else { return src };
    Src {
        swizzle: Swizzle::new(src.swizzle.lanes().map(|lane| moved_to[usize::from(lane)])),
        ..src
    }
}

fn narrow_edge(
    builder: &mut Builder,
    edge: Value,
    phis: &[Value],
    narrowed: &SecondaryMap<Value, Option<Narrowing>>,
) -> Rewrite {
    for (index, &phi) in phis.iter().enumerate().take(builder.shader[edge].srcs.len()) {
        let src = builder.shader[edge].srcs[index];
        let needed = narrowed[phi].map_or(src, |narrowing| src.through(narrowing.kept));
        builder.shader[edge].srcs[index] =
            builder.materialize(relocate(needed, narrowed[src.value]));
    }
    // When the sweep reaches the phis, they report the change.
    Rewrite::Keep
}

fn narrowing(inst: &Inst, live: u8) -> Option<Narrowing> {
    let mut needed = mask_lanes(live).filter(|&lane| lane < inst.width).peekable();
    let first = *needed.peek()?;
    let mut kept = SmallVec::<[u8; 4]>::new();
    let mut moved_to = [0; 4];
    if first_component(&mut inst.op.clone()).is_some() {
        kept.extend(first..=needed.last()?);
        kept.iter().for_each(|&lane| moved_to[usize::from(lane)] = lane - first);
    } else {
        let alike = |a: u8, b: u8| match inst.op {
            Op::Const(bits) => Some(bits[usize::from(a)] == bits[usize::from(b)]),
            Op::Phi | Op::Undef => Some(a == b),
            Op::Alu(op) if op.is_vec() => {
                Some(inst.srcs[usize::from(a)] == inst.srcs[usize::from(b)])
            }
            Op::Alu(op) if op.input_width().is_none() => {
                Some(inst.srcs.iter().all(|src| src.swizzle.lane(a) == src.swizzle.lane(b)))
            }
            _ => None,
        };
        alike(first, first)?;
        for lane in needed {
            let twin = kept.iter().position(|&other| alike(other, lane) == Some(true));
            moved_to[usize::from(lane)] = twin.unwrap_or(kept.len()) as u8;
            if twin.is_none() {
                kept.push(lane);
            }
        }
    }
    (kept.len() < inst.width.into()).then(|| Narrowing { kept: Swizzle::new(kept), moved_to })
}

/// If the operation loads a run of adjacent lanes, returns the component at which that starts.
fn first_component(op: &mut Op) -> Option<&mut u8> {
    match op {
        Op::LoadUniform { component, .. } | Op::LoadUbo { component, .. } => Some(component),
        _ => op.io_mut().map(|io| &mut io.component),
    }
}

fn narrow(inst: &mut Inst, kept: Swizzle) {
    inst.width = kept.width();
    match &mut inst.op {
        Op::Const(bits) => {
            let old = std::mem::take(bits);
            bits.iter_mut().zip(kept.lanes()).for_each(|(new, lane)| *new = old[usize::from(lane)]);
        }
        Op::Alu(op) if op.is_vec() => {
            *op = AluOp::vec(kept.width());
            inst.srcs = kept.lanes().map(|lane| inst.srcs[usize::from(lane)]).collect();
        }
        Op::Alu(_) => inst.srcs.iter_mut().for_each(|src| *src = src.through(kept)),
        op => {
            if let Some(component) = first_component(op) {
                *component += kept.lane(0);
            }
        }
    }
}
