//! Keeps integer arithmetic clear of what C++, and so Metal, leaves undefined: signed overflow,
//! division by zero, wide shifts, and floats that do not fit the integer they become.

use base::machine::Scalar;
use base::trace::{Context, Pass, PassResult};

use crate::ir::meaning::{INT_RANGE, UINT_RANGE};
use crate::ir::{Builder, Module, Op, Operation, Type, Value, Values, rewrite};

pub const GUARD_INTEGERS: Pass<Module> = Pass::required(
    "guard_integers",
    "Computes signed sums and products as unsigned, and guards divisors, shifts and conversions.",
    run,
);

fn run(module: &mut Module, context: &mut Context) -> PassResult {
    Ok(rewrite(module, &mut context.origins, |builder, inst| {
        let Some(&result) = inst.results.first() else { return false };
        let ty @ Type::Vector(Scalar::Int | Scalar::Uint, _) = builder.ty(result) else {
            return false;
        };
        let replacement = match inst.op {
            Op::Compute(operation) => guard(builder, operation, &inst.operands, ty),
            Op::Convert => clamped_conversion(builder, inst.operands[0], ty),
            _ => None,
        };
        replacement.inspect(|_| builder.finish_as(result)).is_some()
    }))
}

fn guard(
    builder: &mut Builder,
    operation: Operation,
    operands: &[Value],
    ty: Type,
) -> Option<Value> {
    use Operation::*;
    let is_signed = ty.scalar() == Some(Scalar::Int);
    Some(match (operation, operands) {
        (Add | Sub | Mul, _) if is_signed => as_unsigned(builder, operation, operands),
        (Negation, &[a]) => negate(builder, a),
        (Shl | Shr, &[a, count]) => {
            let is_small = all_lanes(builder, count, |count| count < 32);
            let mask = builder.splat(builder.ty(count), 31);
            let count = if is_small { count } else { builder.compute(And, &[count, mask]) };
            match operation {
                Shl if is_signed => as_unsigned(builder, Shl, &[a, count]),
                _ if is_small => return None,
                _ => builder.compute(operation, &[a, count]),
            }
        }
        (Div | Mod, &[a, b]) => {
            let is_safe = all_lanes(builder, b, |bits| bits != 0 && bits != u32::MAX);
            let divisor = if is_safe { b } else { safe_divisor(builder, a, b, ty) };
            match operation {
                // Metal's `%` is undefined for negative operands.
                Mod if is_signed => {
                    let quotient = builder.compute(Div, &[a, divisor]);
                    let product = builder.compute(Mul, &[quotient, divisor]);
                    builder.compute(Sub, &[a, product])
                }
                _ if is_safe => return None,
                _ => builder.compute(operation, &[a, divisor]),
            }
        }
        _ => return None,
    })
}

fn all_lanes(builder: &Builder, value: Value, test: impl Fn(u32) -> bool) -> bool {
    builder.module.lanes(value).is_some_and(|lanes| lanes.iter().copied().all(test))
}

fn as_unsigned(builder: &mut Builder, operation: Operation, operands: &[Value]) -> Value {
    let operands: Values = operands.iter().map(|&it| builder.bitcast(it, Scalar::Uint)).collect();
    let result = builder.compute(operation, &operands);
    builder.bitcast(result, Scalar::Int)
}

fn negate(builder: &mut Builder, value: Value) -> Value {
    let zero = builder.splat(Type::I32, 0);
    as_unsigned(builder, Operation::Sub, &[zero, value])
}

/// The divisor, but 1 where it is 0 or where the quotient would overflow.
fn safe_divisor(builder: &mut Builder, dividend: Value, divisor: Value, ty: Type) -> Value {
    let equals = |builder: &mut Builder, value, number: i32| {
        let operands = [builder.widen(value, ty.width()), builder.splat(ty, number as u32)];
        builder.compute(Operation::Eq, &operands)
    };
    let divisor = builder.widen(divisor, ty.width());
    let mut is_unsafe = equals(builder, divisor, 0);
    if ty.scalar() == Some(Scalar::Int) {
        let extremes = [equals(builder, dividend, i32::MIN), equals(builder, divisor, -1)];
        let overflows = builder.compute(Operation::And, &extremes);
        is_unsafe = builder.compute(Operation::Or, &[is_unsafe, overflows]);
    }
    let one = builder.splat(ty, 1);
    builder.compute(Operation::Select, &[divisor, one, is_unsafe])
}

fn clamped_conversion(builder: &mut Builder, value: Value, to: Type) -> Option<Value> {
    let from = Some(builder.ty(value)).filter(|ty| ty.scalar() == Some(Scalar::Float))?;
    let range = if to.scalar() == Some(Scalar::Int) { INT_RANGE } else { UINT_RANGE };
    let [low, high] = range.map(|end| builder.splat(from, end.to_bits()));
    let clamped = builder.compute(Operation::Clamp, &[value, low, high]);
    Some(builder.emit(Op::Convert, &[clamped], to))
}
