//! What each opcode computes.
//!
//! The bits that pass between the steps of rcp, rsqrt, exp2 and log2 are undocumented. So those
//! steps pass on tokens that remember their argument, and only the right sequence yields a number.

use base::machine::Lane;
use view::Rule;

use crate::isa::{Function, Opcode, rules};

/// What a unit puts out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    Poison,
    Argument(Argument),
    Seed(Function, Argument),
    Helper(Argument),
    RawLogarithm(u32),
}

/// What a function can start from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    Number(u32),
    /// The result of `preexp2`.
    Converted(u32),
}

impl From<Lane> for Signal {
    fn from(lane: Lane) -> Self {
        lane.map_or(Signal::Poison, |bits| Signal::Argument(Argument::Number(bits)))
    }
}

impl Signal {
    /// The signal as a number. It is an error if the signal is a partial result of a function.
    pub fn number(self) -> Result<Lane, &'static Rule> {
        match self {
            Signal::Poison => Ok(None),
            Signal::Argument(Argument::Number(bits)) => Ok(Some(bits)),
            _ => Err(rules::FUNCTION_GROUP),
        }
    }
}

pub fn negated(lane: Lane) -> Lane {
    lane.map(|bits| bits ^ 1 << 31)
}

/// Gives every NaN the same bits, because the sign and payload of a computed NaN differ between
/// hosts.
fn canonical(value: f32) -> u32 {
    if value.is_nan() { 0x7fc0_0000 } else { value.to_bits() }
}

/// Returns the minimum. It prefers -0 to +0, and a number to NaN.
fn min(a: f32, b: f32) -> f32 {
    if a.is_nan() || b < a || (b == a && b.is_sign_negative()) { b } else { a }
}

fn max(a: f32, b: f32) -> f32 {
    -min(-a, -b)
}

/// An operation on numbers. Any opcode that does no arithmetic repeats its input.
pub fn compute(opcode: Opcode, inputs: &[Lane]) -> Lane {
    let input = |index: usize| inputs[index].map(f32::from_bits);
    let a = input(0)?;
    Some(canonical(match opcode {
        Opcode::Add => a + input(1)?,
        Opcode::Mul => a * input(1)?,
        Opcode::Floor => libm::floorf(a),
        Opcode::Sign => f32::from(a > 0.0) - f32::from(a < 0.0),
        Opcode::GreaterEqual => f32::from(a >= input(1)?),
        Opcode::Less => f32::from(a < input(1)?),
        Opcode::Min => min(a, input(1)?),
        Opcode::Max => max(a, input(1)?),
        Opcode::Clamp => min(max(a, input(1)?), input(2)?),
        Opcode::Select => input(if a == 0.0 { 1 } else { 2 })?,
        _ => a,
    }))
}

/// Computes a transcendental function, as its whole group of operations does.
pub fn compute_function(function: Function, argument: u32) -> u32 {
    let argument = f32::from_bits(argument);
    canonical(match function {
        Function::Rcp => 1.0 / argument,
        Function::Rsqrt => (1.0 / libm::sqrt(argument.into())) as f32,
        Function::Exp2 => libm::exp2f(argument),
        Function::Log2 => libm::log2f(argument),
    })
}

/// Any operation, on numbers or tokens.
pub fn evaluate(opcode: Opcode, inputs: &[Signal]) -> Result<Signal, &'static Rule> {
    use Opcode::*;
    if let PreExp2 | PostLog2 | Complex1 | Complex2 | Exp2 | Log2 | Rsqrt | Rcp = opcode {
        if inputs.contains(&Signal::Poison) {
            return Ok(Signal::Poison);
        }
        return function_step(opcode, inputs).ok_or(rules::FUNCTION_GROUP);
    }
    let mut numbers = [None; 4];
    for (number, input) in numbers.iter_mut().zip(inputs) {
        *number = input.number()?;
    }
    Ok(compute(opcode, &numbers).into())
}

fn function_step(opcode: Opcode, inputs: &[Signal]) -> Option<Signal> {
    use Argument::{Converted, Number};
    match (opcode, inputs) {
        (Opcode::PreExp2, &[Signal::Argument(Number(bits))]) => {
            Some(Signal::Argument(Converted(bits)))
        }
        (Opcode::PostLog2, &[Signal::RawLogarithm(bits)]) => {
            Some(Some(compute_function(Function::Log2, bits)).into())
        }
        (Opcode::Complex2, &[Signal::Argument(first), Signal::Argument(second)]) => {
            (first == second).then_some(Signal::Helper(first))
        }
        (Opcode::Complex1, &[seed @ Signal::Seed(function, argument), ..]) => {
            let (Number(bits) | Converted(bits)) = argument;
            let expected = [seed, Signal::Helper(argument), seed, Signal::Argument(argument)];
            (inputs == expected).then(|| match function {
                Function::Log2 => Signal::RawLogarithm(bits),
                _ => Some(compute_function(function, bits)).into(),
            })
        }
        (_, &[Signal::Argument(argument)]) => {
            let function = Function::of_seed(opcode)?;
            let suits = matches!(argument, Converted(_)) == (function == Function::Exp2);
            suits.then_some(Signal::Seed(function, argument))
        }
        _ => None,
    }
}
