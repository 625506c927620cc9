//! Sine and cosine, for which the GP has no unit.

use base::trace::{Context, Pass, PassResult};
use nir::AluOp::{Fabs, Fadd, FcosTurns, Ffloor, Fmul, FsinTurns, Fsub};
use nir::{Builder, Rewrite, Shader, Src, rewrite};

pub const PASS: Pass<Shader> = Pass::required(
    "gp_lower_sine",
    "Computes sine and cosine by a polynomial over a quarter turn each way.",
    lower_sine,
);

/// The coefficients of u, u^3, u^5 and u^7 in a polynomial that gives the sine of u turns to within
/// 1e-6, for u from -1/4 to 1/4.
const COEFFICIENTS: [f32; 4] = [6.283_164, -41.337_143, 81.340_77, -70.993_43];

fn lower_sine(shader: &mut Shader, context: &mut Context) -> PassResult {
    rewrite(shader, context, |builder, value| {
        let inst = &builder.shader[value];
        let Some(op @ (FsinTurns | FcosTurns)) = inst.alu_op() else { return Rewrite::Keep };
        let turns = inst.srcs[0];
        Rewrite::Replace(cosine(builder, turns, if op == FsinTurns { 0.25 } else { 0.0 }))
    })
}

/// The cosine of `turns - delay`.
fn cosine(builder: &mut Builder, turns: Src, delay: f32) -> Src {
    let plus = |builder: &mut Builder, value: Src, constant: f32| {
        let constant = builder.float(constant);
        builder.alu(Fadd, &[value, constant])
    };
    // Range reduction maps the angle to a triangle wave between 1/4 and -1/4, whose sine is the
    // wanted cosine.
    let delayed = if delay == 0.0 { turns } else { plus(builder, turns, -delay) };
    let (whole, centred) = (builder.alu(Ffloor, &[delayed]), plus(builder, turns, -delay - 0.5));
    let sawtooth = builder.alu(Fsub, &[centred, whole]);
    let folded = builder.alu(Fabs, &[sawtooth]);
    let triangle = plus(builder, folded, -0.25);

    let square = builder.alu(Fmul, &[triangle, triangle]);
    let mut sum = builder.float(COEFFICIENTS[3]);
    for &coefficient in COEFFICIENTS[..3].iter().rev() {
        let product = builder.alu(Fmul, &[sum, square]);
        sum = plus(builder, product, coefficient);
    }
    builder.alu(Fmul, &[sum, triangle])
}
