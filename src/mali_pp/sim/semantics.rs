//! What each unit computes, in fp16. The simulator and the ppir executor both use it.

use base::machine::{
    Axis, Binding, Environment, Fault, Layout, NumberModel, SampleKind, SampleRequest, State,
    SystemValue, Thread, UniformWord, Vec4, cosine_of_turns, sine_of_turns,
};

use crate::isa::{Condition, Modifier, Opcode, Preparation, Selectors, VaryingInput};

/// `None` is poison.
pub type Number = Option<f32>;
pub type Vector = [Number; 4];

pub const UNWRITTEN: Vector = [None; 4];

/// Rounds to the nearest fp16, and flushes subnormals to zero.
pub fn to_half(value: f32) -> f32 {
    NumberModel::F16.round(value)
}

/// The precision of the arithmetic. Only the check ever asks for more than fp16.
pub fn precision(environment: &Environment) -> NumberModel {
    if environment.is_widened { NumberModel::F32 } else { NumberModel::F16 }
}

pub fn round_vector(model: NumberModel, vector: Vector) -> Vector {
    vector.map(|lane| Some(model.round(lane?)))
}

pub fn from_bits(lanes: Vec4) -> Vector {
    lanes.map(|lane| lane.map(f32::from_bits))
}

pub fn to_bits(vector: Vector) -> Vec4 {
    vector.map(|lane| lane.map(f32::to_bits))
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

/// Applies an operand's swizzle and modifiers.
pub fn swizzled(vector: &Vector, selectors: Selectors, absolute: bool, negate: bool) -> Vector {
    selectors.map(|lane| {
        let value = vector[usize::from(lane)]?;
        let value = if absolute { value.abs() } else { value };
        Some(if negate { -value } else { value })
    })
}

pub fn write_masked(target: &mut Vector, mask: u8, value: &Vector) {
    for lane in (0..4).filter(|lane| mask >> lane & 1 != 0) {
        target[lane] = value[lane];
    }
}

/// Returns the maximum. It prefers a number to NaN and `b` between zeros, so that every host
/// agrees.
fn larger(a: f32, b: f32) -> f32 {
    if a > b || b.is_nan() { a } else { b }
}

fn smaller(a: f32, b: f32) -> f32 {
    -larger(-a, -b)
}

fn compute_lane(model: NumberModel, (opcode, scale): (Opcode, i8), a: f32, b: f32) -> Number {
    let round = |value| model.round(value);
    let round_towards_zero = |value| model.round_towards_zero(value);
    let wide = f64::from(a);
    Some(match opcode {
        Opcode::Mov => a,
        Opcode::Mul => round(libm::scalbnf(a * b, scale.into())),
        Opcode::Add => round(a + b),
        Opcode::Not => f32::from(a == 0.0),
        Opcode::And => f32::from(a != 0.0 && b != 0.0),
        Opcode::Or => f32::from(a != 0.0 || b != 0.0),
        Opcode::Xor => f32::from((a != 0.0) != (b != 0.0)),
        Opcode::Ne => f32::from(a != b),
        Opcode::Gt => f32::from(a > b),
        Opcode::Ge => f32::from(a >= b),
        Opcode::Eq => f32::from(a == b),
        Opcode::Min => smaller(a, b),
        Opcode::Max => larger(a, b),
        Opcode::Fract => round(a - libm::floorf(a)),
        Opcode::Floor => libm::floorf(a),
        Opcode::Ceil => libm::ceilf(a),
        Opcode::Rcp => round_towards_zero(1.0 / wide),
        Opcode::Sqrt => round(libm::sqrtf(a)),
        Opcode::Rsqrt => round_towards_zero(1.0 / libm::sqrt(wide)),
        Opcode::Exp2 => round_towards_zero(libm::exp2(wide)),
        Opcode::Log2 => round(libm::log2f(a)),
        Opcode::Sin => round_towards_zero(sine_of_turns(a)),
        Opcode::Cos => round_towards_zero(cosine_of_turns(a)),
        _ => return None,
    })
}

/// Computes any operation except a derivative. `condition` is the scalar multiplier's result.
pub fn compute(
    model: NumberModel,
    (opcode, scale): (Opcode, i8),
    [a, b]: &[Vector; 2],
    condition: Number,
) -> Vector {
    let add = |x: Number, y: Number| Some(model.round(x? + y?));
    match opcode {
        Opcode::Sum3 => [add(add(a[0], a[1]), a[2]); 4],
        Opcode::Sum4 => [add(add(a[0], a[1]), add(a[2], a[3])); 4],
        Opcode::Select => condition.map_or(UNWRITTEN, |it| if it != 0.0 { *a } else { *b }),
        _ => std::array::from_fn(|lane| {
            let b = if opcode.operands() == 2 { b[lane]? } else { 0.0 };
            compute_lane(model, (opcode, scale), a[lane]?, b)
        }),
    }
}

pub fn modify(modifier: Modifier, vector: Vector) -> Vector {
    vector.map(|lane| {
        lane.map(|value| match modifier {
            Modifier::None => value,
            Modifier::Saturate => smaller(larger(value, 0.0), 1.0),
            Modifier::Positive => larger(value, 0.0),
            Modifier::Truncate => libm::truncf(value),
        })
    })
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
    let mut values = UNWRITTEN;
    for input in inputs {
        let position = i64::from(input.slot) * 4 + i64::from(input.lane) - first;
        if (0..lanes.into()).contains(&position) {
            let bits = thread.inputs[input.location][usize::from(input.component & 3)];
            values[position as usize] = bits.map(|bits| input.scalar.to_float(bits));
        }
    }
    std::array::from_fn(|lane| values[lane % usize::from(lanes)])
}

/// Reads an input that the rasteriser generates.
pub fn frame_color(model: NumberModel, thread: &Thread) -> Vector {
    round_vector(model, from_bits(thread.system_values[SystemValue::LastColor as usize]))
}

pub fn special_input(thread: &Thread, input: VaryingInput) -> Vector {
    let value = |which: SystemValue| thread.system_values[which as usize];
    match input {
        VaryingInput::FragCoord => {
            let [x, y, z, inverse_w] = from_bits(value(SystemValue::FragCoord));
            [x, y, z, inverse_w.map(|inverse_w| 1.0 / inverse_w)]
        }
        VaryingInput::PointCoord => from_bits(value(SystemValue::PointCoord)),
        VaryingInput::FrontFacing => {
            [value(SystemValue::FrontFacing)[0].map(|bits| f32::from(bits != 0)); 4]
        }
        VaryingInput::Memory | VaryingInput::Register => UNWRITTEN,
    }
}

/// The varying unit's result. A cube direction is left for the sampler to resolve.
pub fn prepare(preparation: Preparation, vector: Vector) -> Vector {
    let divided = |divisor: Number| vector.map(|lane| Some(lane? / divisor?));
    match preparation {
        Preparation::None | Preparation::Cube => vector,
        Preparation::DivideByZ => divided(vector[2]),
        Preparation::DivideByW => divided(vector[3]),
        Preparation::Normalize => {
            let squares: Number = vector[..3].iter().map(|lane| lane.map(|it| it * it)).sum();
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
    let coordinate = to_bits(coordinate);
    let request =
        SampleRequest { sampler, kind, coordinate, reference: None, texel_offset: [0; 3] };
    State::Sample { site, request }
}

pub fn derivative(site: u32, opcode: Opcode, [high, low]: [Vector; 2]) -> State {
    let axis = if opcode == Opcode::Ddx { Axis::X } else { Axis::Y };
    State::Derivative { site, axis, high: to_bits(high), low: to_bits(low) }
}

/// The reply to the sample or derivative at which the thread stopped, if there is one.
pub fn answer(model: NumberModel, thread: &Thread) -> Option<Vector> {
    match thread.state {
        State::Answered(lanes) => Some(round_vector(model, from_bits(lanes))),
        _ => None,
    }
}
