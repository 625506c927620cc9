//! Does the division of projective texture lookups in the shader.

use base::trace::{Context, Pass, PassResult};
use smallvec::SmallVec;

use crate::{AluOp, Op, Rewrite, Shader, TexRole, rewrite};

pub const LOWER_PROJECTION: Pass<Shader> = Pass::required(
    "lower_projection",
    "Divides the coordinates of projective texture lookups by their last lane.",
    run,
);

fn run(shader: &mut Shader, context: &mut Context) -> PassResult {
    rewrite(shader, context, |builder, value| {
        let Op::Tex(tex) = builder.shader[value].op else { return Rewrite::Keep };
        let inst = builder.shader[value].clone();
        let Some(projector) = tex.source(&inst.srcs, TexRole::Projector) else {
            return Rewrite::Keep;
        };
        let inverse = builder.alu(AluOp::Frcp, &[projector]);
        let divide = |(role, src)| match role {
            TexRole::Projector => None,
            TexRole::Coord | TexRole::Comparator => {
                Some((role, builder.alu(AluOp::Fmul, &[src, inverse])))
            }
            _ => Some((role, src)),
        };
        let sources: SmallVec<[_; 6]> = tex.roles().zip(inst.srcs).filter_map(divide).collect();
        Rewrite::Replace(builder.tex(tex, &sources, inst.scalar, inst.width))
    })
}
