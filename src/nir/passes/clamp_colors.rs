//! The clamp that OpenGL applies to the built-in colours before they are interpolated.

use base::machine::varying;
use base::trace::{Context, Pass, PassResult};

use crate::{AluOp, Op, Rewrite, Shader, rewrite};

/// This pass runs on the last stage before the rasteriser.
pub const CLAMP_COLORS: Pass<Shader> = Pass::required(
    "clamp_colors",
    "Clamps gl_FrontColor and its kin to 0..1, as OpenGL asks.",
    run,
);

fn run(shader: &mut Shader, context: &mut Context) -> PassResult {
    use varying::{BACK_COLOR, BACK_SECONDARY_COLOR, COLOR, SECONDARY_COLOR};
    rewrite(shader, context, |builder, value| match builder.shader[value].op {
        Op::StoreOutput { io, .. }
            if [COLOR, SECONDARY_COLOR, BACK_COLOR, BACK_SECONDARY_COLOR]
                .contains(&io.location) =>
        {
            let color = builder.shader[value].srcs[0];
            builder.shader[value].srcs[0] = builder.alu(AluOp::Fsat, &[color]);
            Rewrite::Changed
        }
        _ => Rewrite::Keep,
    })
}
