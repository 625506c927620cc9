//! Warns about the constants that fp16 cannot hold, and the loop counters that cannot reach theirs.

use std::collections::BTreeSet;

use base::machine::{NumberModel, Scalar};
use base::source::Diagnostic;
use base::trace::{Context, Pass, PassResult};
use nir::{AluOp, Inst, Op, Shader, Src, Structure, phis_after};
use rustc_hash::FxHashMap;

pub const CHECK_CONSTANTS: Pass<Shader> = Pass::required(
    "check_constants",
    "Warns about each constant that half precision cannot hold, and each loop that it cannot count.",
    run,
);

fn run(shader: &mut Shader, context: &mut Context) -> PassResult {
    let (steps, mut reported) = (counter_steps(shader), BTreeSet::new());
    for (_, inst) in shader.iter() {
        // A constant address is resolved while compiling, so it never becomes an fp16.
        if matches!(inst.op, Op::LoadUniform { .. } | Op::LoadUbo { .. }) {
            continue;
        }
        let constants =
            inst.srcs.iter().flat_map(|&src| constants(shader, src).map(move |it| (src, it)));
        let mut problems = constants.filter_map(|(src, value)| {
            let step = step_of_compared_counter(shader, inst, &steps);
            step.and_then(|step| unreachable_bound(value, step))
                .or_else(|| lost_constant(value, shader.scalar(src)))
        });
        let Some((message, help)) = problems.next() else { continue };
        // Inlining and unrolling repeat an expression, which needs only one warning.
        let span = context.origins.span(inst.origin);
        if reported.insert((span.map(|it| (it.file, it.start, it.end)), message.clone())) {
            context.diagnostics.push(Diagnostic::warning(span, message).with_help(help));
        }
    }
    Ok(false)
}

fn constants(shader: &Shader, src: Src) -> impl Iterator<Item = f32> {
    let lanes = (0..src.width()).filter_map(move |lane| shader.constant_lane(src, lane));
    lanes.map(move |bits| shader.scalar(src).to_float(bits))
}

type Warning = (String, &'static str);

fn lost_constant(value: f32, scalar: Scalar) -> Option<Warning> {
    let held = NumberModel::F16.round(value);
    let help = if held.is_infinite() && value.is_finite() {
        "its largest number is 65504: rescale the values, or compute this in the vertex shader"
    } else if held == 0.0 && value != 0.0 {
        "its smallest number is 0.000061: rescale the values, or use a larger constant"
    } else if scalar != Scalar::Float && held != value {
        "it holds every integer only up to 2048"
    } else {
        return None;
    };
    let text =
        if (1e-4..1e9).contains(&value.abs()) { format!("{value}") } else { format!("{value:e}") };
    Some((format!("the constant {text} becomes {held} in the Mali-400 PP's half precision"), help))
}

/// A counter stops moving once its step is at most half the gap between two fp16 numbers.
fn unreachable_bound(bound: f32, step: f32) -> Option<Warning> {
    let last = libm::ldexpf(1.0, libm::frexpf(step.abs() * (1.0 - f32::EPSILON)).1 + 11);
    (bound.abs() > last && bound.signum() == step.signum()).then(|| {
        let last = last.copysign(step);
        let message = format!(
            "this loop's counter sticks at {last} in the Mali-400 PP's half precision, and never reaches {bound}"
        );
        (message, "split the loop into two nested ones, or take larger steps")
    })
}

/// For each loop counter and its increment, the constant that a turn of the loop adds.
fn counter_steps(shader: &Shader) -> FxHashMap<nir::Value, f32> {
    let (body, mut steps) = (&shader.body, FxHashMap::default());
    for (target, edge) in Structure::new(shader, body).edges(shader, body) {
        if shader[body[target]].op != Op::Loop {
            continue;
        }
        for (&phi, &next) in
            body[phis_after(shader, body, target)].iter().zip(&shader[body[edge]].srcs)
        {
            let sum = &shader[shader.chase(next, 0).value];
            if matches!(sum.alu_op(), Some(AluOp::Fadd | AluOp::Iadd))
                && sum.srcs.iter().any(|src| src.value == phi)
                && let Some(step) = sum.srcs.iter().flat_map(|&src| constants(shader, src)).next()
            {
                steps.extend([(phi, step), (next.value, step)]);
            }
        }
    }
    steps
}

fn step_of_compared_counter(
    shader: &Shader,
    inst: &Inst,
    steps: &FxHashMap<nir::Value, f32>,
) -> Option<f32> {
    if inst.scalar != Scalar::Bool {
        return None;
    }
    inst.srcs.iter().find_map(|&src| steps.get(&shader.chase(src, 0).value).copied())
}
