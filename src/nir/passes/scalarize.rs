//! Splits vector operations into scalar ones.

use base::trace::{Context, Pass, PassResult};
use cranelift_entity::EntitySet;
use smallvec::SmallVec;

use crate::{AluOp, Builder, Inst, Op, Rewrite, Shader, Src, Structure, Value, rewrite};

/// Loads and constants stay vectors, and dot products stay whole.
pub const SCALARIZE: Pass<Shader> = Pass::required(
    "scalarize",
    "Splits every vector operation and phi into one for each lane.",
    run,
);

fn run(shader: &mut Shader, context: &mut Context) -> PassResult {
    Ok(split_phis(shader, context) | split_operations(shader, context, &EntitySet::new())?)
}

/// Splits each operation that works lane by lane, unless it is to be `kept`.
pub fn split_operations(
    shader: &mut Shader,
    context: &mut Context,
    kept: &EntitySet<Value>,
) -> PassResult {
    rewrite(shader, context, |builder, value| {
        let inst = &builder.shader[value];
        let by_lane = |op: &AluOp| {
            inst.width > 1
                && *op != AluOp::Mov
                && op.input_width().is_none()
                && !kept.contains(value)
        };
        let Some(op) = inst.alu_op().filter(by_lane) else { return Rewrite::Keep };
        let (srcs, width, scalar) = (inst.srcs.clone(), inst.width, inst.scalar);
        let lane_of = |lane| {
            let srcs: SmallVec<[Src; 3]> =
                srcs.iter().map(|&it| builder.shader.chase(it, lane)).collect();
            builder.emit(Op::Alu(op), &srcs, scalar, 1)
        };
        let lanes: SmallVec<[Src; 4]> = (0..width).map(lane_of).collect();
        Rewrite::Replace(builder.vector(&lanes))
    })
}

fn split_phis(shader: &mut Shader, context: &mut Context) -> bool {
    let splits = |inst: &Inst| inst.op == Op::Phi && inst.width > 1;
    let mut chosen = EntitySet::<Value>::new();
    chosen.extend(shader.iter().filter(|(_, inst)| splits(inst)).map(|(value, _)| value));
    if chosen.is_empty() {
        return false;
    }
    let structure = Structure::new(shader, &shader.body);
    let Some((body, mut builder)) = Builder::rebuild(shader, &mut context.origins) else {
        return false;
    };
    // A split phi becomes the vector of its lanes, and moves behind the phis.
    let mut vectors = Vec::new();
    for (position, &value) in body.iter().enumerate() {
        let Inst { op, srcs, width, scalar, origin, .. } = builder.shader[value].clone();
        builder.origin = origin;
        if chosen.contains(value) {
            let lanes: SmallVec<[Src; 4]> =
                (0..width).map(|_| builder.emit(Op::Phi, &[], scalar, 1)).collect();
            builder.shader[value].become_alu(AluOp::vec(width), &lanes);
            vectors.push(value);
            continue;
        }
        if op != Op::Phi {
            builder.body.append(&mut vectors);
        }
        if let Some(target) = structure.edge_target(op, position) {
            let mut split = SmallVec::new();
            for (src, &phi) in srcs.into_iter().zip(&body[target + 1..]) {
                if chosen.contains(phi) {
                    split.extend((0..src.width()).map(|lane| builder.materialize(src.lane(lane))));
                } else {
                    split.push(src);
                }
            }
            builder.shader[value].srcs = split;
        }
        builder.body.push(value);
    }
    builder.finish();
    true
}
