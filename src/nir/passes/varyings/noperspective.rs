//! `noperspective` varyings, for a rasteriser that always corrects for perspective.
//!
//! Interpolating `v * w` with perspective gives the screen-linear `v` times the pixel's own w, so
//! the vertex shader multiplies by w and the fragment shader by `gl_FragCoord.w`.

use base::machine::{Interpolation, Location, Port, Scalar, SystemValue, varying};
use base::source::Stage;
use base::trace::{Context, Pass, PassInfo, PassResult};

use crate::{AluOp, Op, Rewrite, Shader, Src, rewrite};

pub const MATCH_INTERPOLATION: PassInfo = PassInfo::required(
    "match_interpolation",
    "Agrees on which varyings are noperspective; none need be if the position's w is a constant.",
);

pub const LOWER_NOPERSPECTIVE: Pass<Shader> = Pass::required(
    "lower_noperspective",
    "Multiplies noperspective varyings by w before the rasteriser, and divides them after it.",
    |shader, context| match shader.stage() {
        Stage::Fragment => divide_inputs(shader, context),
        _ => multiply_outputs(shader, context),
    },
);

/// What the shader stores as the w of its position.
fn clip_w(shader: &Shader) -> Option<Src> {
    shader.iter().rev().find_map(|(_, inst)| match inst.op {
        Op::StoreOutput { io, mask } if io.location == varying::POSITION => {
            (mask << io.component & 8 != 0).then(|| inst.srcs[0].lane(3 - io.component))
        }
        _ => None,
    })
}

/// Makes the `noperspective` ports smooth, and returns their locations.
fn make_smooth(ports: &mut [Port]) -> Vec<Location> {
    let mut locations = Vec::new();
    for port in
        ports.iter_mut().filter(|it| it.interpolation.at_centre() == Interpolation::NoPerspective)
    {
        port.interpolation = Interpolation::Smooth;
        locations.push(port.location);
    }
    locations.dedup();
    locations
}

/// Copies the fragment shader's interpolation qualifiers to the producer's outputs. If the
/// position's w is constant, `noperspective` is the same as smooth and is dropped. Returns whether
/// the fragment shader changed.
pub fn match_interpolation(fragment: &mut Shader, producer: &mut Shader) -> bool {
    let is_affine = clip_w(producer).is_some_and(|w| producer.is_constant(w));
    let changed = is_affine && !make_smooth(&mut fragment.interface.inputs).is_empty();
    for output in &mut producer.interface.outputs {
        let input = fragment.interface.inputs.iter().find(|it| it.location == output.location);
        output.interpolation = input.map_or(output.interpolation, |input| input.interpolation);
    }
    changed
}

fn multiply_outputs(shader: &mut Shader, context: &mut Context) -> PassResult {
    let locations = make_smooth(&mut shader.interface.outputs);
    if locations.is_empty() {
        return Ok(false);
    }
    let Some(w) = clip_w(shader) else { return Ok(true) };
    // The stores move to the very end, where w is sure to be known.
    let is_scaled =
        |op: Op| matches!(op, Op::StoreOutput { io, .. } if locations.contains(&io.location));
    let (stores, mut body): (Vec<_>, Vec<_>) =
        shader.body.iter().partition(|&&value| is_scaled(shader[value].op));
    body.extend(stores);
    shader.body = body;
    rewrite(shader, context, |builder, value| {
        if !is_scaled(builder.shader[value].op) {
            return Rewrite::Keep;
        }
        let stored = builder.shader[value].srcs[0];
        builder.shader[value].srcs[0] = builder.alu(AluOp::Fmul, &[stored, w]);
        Rewrite::Changed
    })?;
    shader.interface.times_w = locations;
    Ok(true)
}

fn divide_inputs(shader: &mut Shader, context: &mut Context) -> PassResult {
    let locations = make_smooth(&mut shader.interface.inputs);
    if locations.is_empty() {
        return Ok(false);
    }
    rewrite(shader, context, |builder, value| {
        let inst = builder.shader[value].clone();
        if !matches!(inst.op, Op::LoadInput(io) if locations.contains(&io.location)) {
            return Rewrite::Keep;
        }
        let scaled = builder.emit(inst.op, &inst.srcs, inst.scalar, inst.width);
        let position = Op::LoadSystemValue(SystemValue::FragCoord);
        let inverse_w = builder.emit(position, &[], Scalar::Float, 4).lane(3);
        Rewrite::Replace(builder.alu(AluOp::Fmul, &[scaled, inverse_w]))
    })?;
    let interface = &mut shader.interface;
    if !interface.system_values.contains(&SystemValue::FragCoord) {
        interface.system_values.push(SystemValue::FragCoord);
    }
    interface.times_w = locations;
    Ok(true)
}
