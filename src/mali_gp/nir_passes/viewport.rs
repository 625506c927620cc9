//! The perspective divide and the viewport transform, which the GP leaves to the shader.

use base::machine::{Scalar, varying};
use base::trace::{Context, Pass, PassResult};
use nir::AluOp::{Fadd, Fmax, Fmin, Fmul, Frcp};
use nir::{Builder, Io, Op, Rewrite, Shader, Src, Value, mask_lanes, rewrite};

pub const PASS: Pass<Shader> = Pass::required(
    "gp_viewport",
    "Divides the position by w and applies the viewport, which no other hardware does on this chip.",
    transform_position,
);

/// The rasteriser takes 1 / w up to this magnitude.
const INVERSE_W_LIMIT: f32 = 32768.0;

fn position_store(shader: &Shader, value: Value) -> Option<(Io, u8)> {
    match shader[value].op {
        Op::StoreOutput { io, mask } if io.location == varying::POSITION => Some((io, mask)),
        _ => None,
    }
}

fn transform_position(shader: &mut Shader, context: &mut Context) -> PassResult {
    let Some(&last) = shader.body.iter().rfind(|&&it| position_store(shader, it).is_some()) else {
        return Ok(false);
    };
    shader.interface.window_space_position = true;
    let mut lanes = [None; 4];
    rewrite(shader, context, |builder, value| {
        let Some((io, mask)) = position_store(builder.shader, value) else { return Rewrite::Keep };
        let (stored, offset) = (builder.shader[value].srcs[0], builder.shader[value].srcs[1]);
        for lane in mask_lanes(mask) {
            lanes[usize::from(io.component + lane)] = Some(stored.lane(lane));
        }
        if value == last {
            let clip = lanes.map(|lane| lane.unwrap_or_else(|| builder.undef(Scalar::Float, 1)));
            let window = to_window(builder, clip);
            let store = Op::StoreOutput { io: Io { component: 0, ..io }, mask: 0b1111 };
            builder.effect(store, &[window, offset]);
        }
        Rewrite::Remove
    })
}

/// Transforms a clip position to window space. The viewport scale is multiplied into whichever
/// factor is likely to be ready first: an attribute, or else 1 / w. The steps are exact, so that
/// two shaders which agree on a position also agree on its pixels.
fn to_window(builder: &mut Builder, [x, y, z, w]: [Src; 4]) -> Src {
    builder.exact = true;
    let (low, high) = (builder.float(-INVERSE_W_LIMIT), builder.float(INVERSE_W_LIMIT));
    let inverse = builder.alu(Frcp, &[w]);
    let inverse = builder.alu(Fmax, &[inverse, low]);
    let inverse = builder.alu(Fmin, &[inverse, high]);
    let scale = builder.emit(Op::LoadViewportScale, &[], Scalar::Float, 3);
    let offset = builder.emit(Op::LoadViewportOffset, &[], Scalar::Float, 3);
    let mut window = [x, y, z, inverse];
    for axis in 0..3 {
        let (clip, scale, offset) =
            (window[usize::from(axis)], scale.lane(axis), offset.lane(axis));
        let is_early =
            matches!(builder.shader[builder.shader.chase(clip, 0).value].op, Op::LoadInput(_));
        let [first, second] = if is_early { [clip, inverse] } else { [inverse, clip] };
        window[usize::from(axis)] = if builder.shader.constant(clip) == Some(0) {
            offset
        } else {
            let scaled = builder.alu(Fmul, &[first, scale]);
            let divided = builder.alu(Fmul, &[scaled, second]);
            builder.alu(Fadd, &[divided, offset])
        };
    }
    builder.vector(&window)
}
