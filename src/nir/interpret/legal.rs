//! What a legal implementation might compute, for the perturbed number model.
//!
//! GLSL defines the precision of some functions by the steps through which hardware computes them.
//! Taking those steps here gives the check a tolerance that comes from the source alone.

use std::f32::consts::TAU;

use base::machine::{Environment, Lane, NumberModel, Scalar, Vec4, float_lane};

use super::Machine;
use crate::{AluOp, Inst, Op, Value};

/// How far a sine or a cosine may be off, however small it is, in fp32 and in fp16.
const SINE_ERRORS: [f32; 2] = [1.0 / 131_072.0, 1.0 / 4096.0];
/// How far reducing the angle to one turn may move an fp32 sine, for each turn of the angle.
const REDUCTION_ERROR: f32 = TAU * f32::EPSILON;
/// An angle that is so large as to give this error leaves the sine undefined.
const USELESS_SINE_ERROR: f32 = 0.01;
/// A texture coordinate of this size has too little of a fraction left to choose a texel.
const LARGEST_COORDINATE: f32 = 65536.0;

fn float(lane: Lane) -> Option<f32> {
    lane.map(f32::from_bits)
}

/// A number from -1 to 1, which is the same for equal values within one run.
fn noise(bits: u32, seed: u32) -> f32 {
    ((bits ^ seed).wrapping_mul(0x9e37_79b9) >> 16) as f32 / 32768.0 - 1.0
}

impl AluOp {
    /// Like [`AluOp::evaluate`], but under a perturbed model it takes one of the ways that GLSL
    /// allows, and gives poison where GLSL defines no result.
    pub fn evaluate_legally(
        self,
        sources: &[Vec4],
        width: u8,
        model: NumberModel,
        environment: &Environment,
    ) -> Vec4 {
        use AluOp::*;
        let (op, run) = (self, |op: AluOp, sources: &[_]| op.evaluate(sources, width, model));
        let NumberModel::Perturbed { half, seed } = model else { return run(op, sources) };
        let quotient = |a, b| run(Fmul, &[a, run(Frcp, &[b])]);
        let (direct, is_stepwise) = (run(op, sources), model.takes_steps());
        let sine = |op, turns: [Lane; 4]| {
            let exact = run(op, &[turns]);
            std::array::from_fn(|index| {
                let reduction =
                    if half { 0.0 } else { REDUCTION_ERROR * float(turns[index])?.abs() };
                let (lane, error) = (exact[index], SINE_ERRORS[usize::from(half)] + reduction);
                let value = float(lane)?;
                if error > USELESS_SINE_ERROR {
                    return None;
                }
                // A small result may come out as exactly zero.
                let is_lost = value.abs() < error && (seed % 2 == 1 || seed % 16 == 8);
                // Noise would keep a result from underflowing where an accurate sine lets it.
                let noise = if seed.is_multiple_of(8) { 0.0 } else { noise(lane?, seed) };
                float_lane(if is_lost { 0.0 } else { value + error * noise })
            })
        };
        let result = match (op, sources) {
            // If a later term is added before these cancel, it is rounded at their magnitude.
            (Fadd | Fsub | Fmod, &[a, b]) if environment.may_regroup && !half => {
                std::array::from_fn(|lane| {
                    let size = float(a[lane])?.abs().max(float(b[lane])?.abs());
                    let value = float(direct[lane])?;
                    let error = if value.abs() < size / 4.0 { size * f32::EPSILON } else { 0.0 };
                    float_lane(value + error * noise(size.to_bits(), seed))
                })
            }
            (Fdiv, &[a, b]) if is_stepwise => quotient(a, b),
            (Fmod, &[a, b]) if is_stepwise => {
                run(Fsub, &[a, run(Fmul, &[b, run(Ffloor, &[quotient(a, b)])])])
            }
            (Fsqrt, &[a]) if is_stepwise => run(Frcp, &[run(Frsq, &[a])]),
            (Fpow, &[a, b]) if is_stepwise => run(Fexp2, &[run(Fmul, &[b, run(Flog2, &[a])])]),
            // Two values that are nearly equal may be rounded to the same, and then cancel wholly.
            (Fsub | Fadd, &[a, b]) if half => {
                let sign = if op == Fsub { 1.0 } else { -1.0 };
                std::array::from_fn(|lane| {
                    let [a, b] = model.compared([float(a[lane])?, sign * float(b[lane])?]);
                    if a == b && a != 0.0 { float_lane(0.0) } else { direct[lane] }
                })
            }
            (Fsin | Fcos, &[a]) => {
                let half = half || environment.is_widened;
                let scale = float_lane(NumberModel::Perturbed { half, seed }.round(1.0 / TAU));
                sine(if op == Fsin { FsinTurns } else { FcosTurns }, run(Fmul, &[a, [scale; 4]]))
            }
            (FsinTurns | FcosTurns, &[a]) => sine(op, a),
            (Fdot3 | Fdot4 | Fsum3 | Fsum4, _) => {
                let terms = if matches!(op, Fdot3 | Fsum3) { 3 } else { 4 };
                let mut rotated = [sources[0], sources[sources.len() - 1]];
                rotated.iter_mut().for_each(|it| it[..terms].rotate_left(seed as usize % terms));
                run(op, &rotated[..sources.len()])
            }
            _ => direct,
        };
        std::array::from_fn(|lane| {
            let operand = |source: usize| float(sources[source][lane]);
            let is_undefined = match op {
                Fdiv | Fmod => operand(1) == Some(0.0),
                Frcp | Frsq | Flog2 => operand(0) == Some(0.0),
                _ => false,
            };
            if is_undefined { None } else { direct[lane].and(result[lane]) }
        })
    }
}

impl Machine<'_> {
    /// Whether a load's address is undefined. A simulator stops there, so this model does too.
    pub(super) fn has_poison_address(&self, inst: &Inst) -> bool {
        let address = match inst.op {
            Op::DerefArray(_) | Op::LoadReg { .. } => &inst.srcs[1..],
            Op::LoadUniform { .. }
            | Op::LoadUbo { .. }
            | Op::LoadInput(_)
            | Op::LoadPerVertexInput(_) => &inst.srcs[..],
            _ => &[],
        };
        address.iter().any(|&src| self.read_scalar(src).is_none())
    }

    /// Makes an instruction's first operand equal to what it is compared with, at each of its ties.
    pub(super) fn make_ties(&self, value: Value, sources: &mut [Vec4]) {
        let shader = self.program.shader;
        for tie in self.environment.ties.iter().filter(|tie| tie.site.0 == value.as_u32()) {
            // A saturation has its upper bound in lanes 4 to 7. Any other lone operand meets zero.
            let (lane, bound) = (usize::from(tie.site.1 % 4), f32::from(tie.site.1 / 4));
            let other = if let [_, second] = sources { second[lane] } else { float_lane(bound) };
            if shader.scalar(shader[value].srcs[0]) == Scalar::Float
                && let Some((a, b)) = float(sources[0][lane]).zip(float(other))
                && (f64::from(a) - f64::from(b)).abs() <= tie.largest_gap
            {
                sources[0][lane] = other;
            }
        }
    }
}

/// Makes poison of the coordinates that are too large to sample at.
pub(super) fn usable_coordinate(coordinate: Vec4) -> Vec4 {
    coordinate.map(|lane| lane.filter(|&bits| f32::from_bits(bits).abs() < LARGEST_COORDINATE))
}
