//! What each unit computes, in fp16. The simulator and the ppir executor both use it.

use base::machine::{
    Axis, Binding, Environment, Fault, Layout, NumberModel, SampleKind, SampleRequest, State,
    SystemValue, Thread, UniformWord, cosine_of_turns, sine_of_turns,
};

use super::vector::{Number, UNWRITTEN, Vector};
use crate::isa::{Condition, Modifier, Opcode, Preparation, VaryingInput};

/// Rounds to the nearest fp16, and flushes subnormals to zero.
pub fn to_half(value: f32) -> f32 {
    NumberModel::F16.round(value)
}

/// The precision of the arithmetic. Only the check ever asks for more than fp16.
pub fn precision(environment: &Environment) -> NumberModel {
    if environment.is_widened { NumberModel::F32 } else { NumberModel::F16 }
}

/// Builds the uniform memory for one draw.
pub fn upload(layout: &Layout, environment: &Environment) -> Vec<Number> {
    let held = |(lane, word): (Option<u32>, &UniformWord)| {
        let value = f32::from_bits(lane?);
        let is_constant = matches!(word, UniformWord::Constant(_));
        Some(if is_constant { to_half(value) } else { precision(environment).round(value) })
    };
    layout.upload(environment).into_iter().zip(&layout.uniforms).map(held).collect()
}

/// Returns the maximum. It prefers a number to NaN and `b` between zeros, so that every host
/// agrees.
fn larger(a: f32, b: f32) -> f32 {
    if a > b || b.is_nan() { a } else { b }
}

fn smaller(a: f32, b: f32) -> f32 {
    -larger(-a, -b)
}

/// One lane of a function that only the combiner has.
fn function(model: NumberModel, opcode: Opcode, a: f32) -> Number {
    let wide = f64::from(a);
    Some(match opcode {
        Opcode::Rcp => model.round_towards_zero(1.0 / wide),
        Opcode::Sqrt => model.round(libm::sqrtf(a)),
        Opcode::Rsqrt => model.round_towards_zero(1.0 / libm::sqrt(wide)),
        Opcode::Exp2 => model.round_towards_zero(libm::exp2(wide)),
        Opcode::Log2 => model.round(libm::log2f(a)),
        Opcode::Sin => model.round_towards_zero(sine_of_turns(a)),
        Opcode::Cos => model.round_towards_zero(cosine_of_turns(a)),
        _ => return None,
    })
}

/// Computes any operation except a derivative. `condition` is the scalar multiplier's result. A
/// function takes the first lane in `mask`, and gives its result in all.
#[inline(always)]
pub fn compute(
    model: NumberModel,
    (opcode, scale, mask): (Opcode, i8, u8),
    [a, b]: [Vector; 2],
    condition: Number,
) -> Vector {
    let add = |x: Number, y: Number| Some(model.round(x? + y?));
    let exact = match opcode {
        Opcode::Mul => {
            let factor = f32::from_bits(((127 + i32::from(scale)) as u32) << 23);
            return a.arithmetic(b, model, |a, b| a * b * factor);
        }
        Opcode::Add => return a.arithmetic(b, model, |a, b| a + b),
        Opcode::Fract => a.map(|a| a - libm::floorf(a)),
        Opcode::Mov => return a,
        Opcode::Not => return a.map(|a| f32::from(a == 0.0)),
        Opcode::And => return a.combine(b, |a, b| f32::from(a != 0.0 && b != 0.0)),
        Opcode::Or => return a.combine(b, |a, b| f32::from(a != 0.0 || b != 0.0)),
        Opcode::Xor => return a.combine(b, |a, b| f32::from((a != 0.0) != (b != 0.0))),
        Opcode::Ne => return a.combine(b, |a, b| f32::from(a != b)),
        Opcode::Gt => return a.combine(b, |a, b| f32::from(a > b)),
        Opcode::Ge => return a.combine(b, |a, b| f32::from(a >= b)),
        Opcode::Eq => return a.combine(b, |a, b| f32::from(a == b)),
        Opcode::Min => return a.combine(b, smaller),
        Opcode::Max => return a.combine(b, larger),
        Opcode::Floor => return a.map(libm::floorf),
        Opcode::Ceil => return a.map(libm::ceilf),
        Opcode::Select => return condition.map_or(UNWRITTEN, |it| if it != 0.0 { a } else { b }),
        Opcode::Sum3 | Opcode::Sum4 => {
            let [x, y, z, w] = a.lanes();
            return Vector::splat(add(
                add(x, y),
                if opcode == Opcode::Sum3 { z } else { add(z, w) },
            ));
        }
        _ => {
            let operand = a.lane(mask.trailing_zeros() as usize % 4);
            return Vector::splat(operand.and_then(|it| function(model, opcode, it)));
        }
    };
    exact.rounded(model)
}

#[inline(always)]
pub fn modify(modifier: Modifier, vector: Vector) -> Vector {
    match modifier {
        Modifier::None => vector,
        Modifier::Saturate => vector.map(|it| smaller(larger(it, 0.0), 1.0)),
        Modifier::Positive => vector.map(|it| larger(it, 0.0)),
        Modifier::Truncate => vector.map(libm::truncf),
    }
}

pub fn is_taken(condition: Condition, [a, b]: [Number; 2], at: u32) -> Result<bool, Fault> {
    if condition == Condition::ALWAYS {
        return Ok(true);
    }
    let (a, b) = a.zip(b).ok_or(Fault::PoisonBranch { at })?;
    let orderings =
        [(a > b, Condition::GREATER), (a == b, Condition::EQUAL), (a < b, Condition::LESS)];
    Ok(orderings.iter().any(|(holds, bit)| *holds && condition.0 & bit.0 != 0))
}

/// The whole number in an address offset.
pub fn offset(value: Number, at: u32) -> Result<i64, Fault> {
    value.map(|value| i64::from(value as i32)).ok_or(Fault::PoisonAddress { at })
}

/// Reads `lanes` interpolated values from position `first` of the varyings, and repeats them to
/// fill a vector. They keep their full precision until they are written to a register.
pub fn interpolate(thread: &Thread, inputs: &[Binding], first: i64, lanes: u8) -> Vector {
    let mut values = [None; 4];
    for input in inputs {
        let position = i64::from(input.slot) * 4 + i64::from(input.lane) - first;
        if (0..lanes.into()).contains(&position) {
            let bits = thread.inputs[input.location][usize::from(input.component & 3)];
            values[position as usize] = bits.map(|bits| input.scalar.to_float(bits));
        }
    }
    [0, 1, 2, 3].map(|lane| values[lane % usize::from(lanes)]).into()
}

pub fn frame_color(model: NumberModel, thread: &Thread) -> Vector {
    Vector::from_bits(thread.system_values[SystemValue::LastColor as usize]).rounded(model)
}

/// Reads an input that the rasteriser generates.
pub fn special_input(thread: &Thread, input: VaryingInput) -> Vector {
    let value = |which: SystemValue| thread.system_values[which as usize];
    match input {
        VaryingInput::FragCoord => {
            let [x, y, z, inverse_w] = Vector::from_bits(value(SystemValue::FragCoord)).lanes();
            [x, y, z, inverse_w.map(|inverse_w| 1.0 / inverse_w)].into()
        }
        VaryingInput::PointCoord => Vector::from_bits(value(SystemValue::PointCoord)),
        VaryingInput::FrontFacing => {
            Vector::splat(value(SystemValue::FrontFacing)[0].map(|bits| f32::from(bits != 0)))
        }
        VaryingInput::Memory | VaryingInput::Register => UNWRITTEN,
    }
}

/// The varying unit's result. A cube direction is left for the sampler to resolve.
pub fn prepare(preparation: Preparation, vector: Vector) -> Vector {
    let divided = |divisor: Number| vector.combine(Vector::splat(divisor), |a, b| a / b);
    match preparation {
        Preparation::None | Preparation::Cube => vector,
        Preparation::DivideByZ => divided(vector.lane(2)),
        Preparation::DivideByW => divided(vector.lane(3)),
        Preparation::Normalize => {
            let squares: Number =
                vector.lanes()[..3].iter().map(|lane| lane.map(|it| it * it)).sum();
            divided(squares.map(libm::sqrtf))
        }
        Preparation::Unknown => UNWRITTEN,
    }
}

/// Builds the request for a texture sample. `level` is a bias unless `explicit` is set.
pub fn sample(site: u32, sampler: u32, coordinate: Vector, level: Number, explicit: bool) -> State {
    let level = level.map(f32::to_bits);
    let kind =
        if explicit { SampleKind::Level(level) } else { SampleKind::Implicit { bias: level } };
    let coordinate = coordinate.to_bits();
    let request =
        SampleRequest { sampler, kind, coordinate, reference: None, texel_offset: [0; 3] };
    State::Sample { site, request }
}

pub fn derivative(site: u32, opcode: Opcode, [high, low]: [Vector; 2]) -> State {
    let axis = if opcode == Opcode::Ddx { Axis::X } else { Axis::Y };
    State::Derivative { site, axis, high: high.to_bits(), low: low.to_bits() }
}

/// The reply to the sample or derivative at which the thread stopped, if there is one.
pub fn answer(model: NumberModel, thread: &Thread) -> Option<Vector> {
    match thread.state {
        State::Answered(lanes) => Some(Vector::from_bits(lanes).rounded(model)),
        _ => None,
    }
}
