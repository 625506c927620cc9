//! Operators, conversions and constructors as NIR.

use base::machine::Scalar;
use nir::AluOp::{self, *};
use nir::{Builder, Src};
use smallvec::{SmallVec, smallvec};

use super::{Operand, Vectors};
use crate::ast::{BinaryOp, UnaryOp};
use crate::types::Shape;

/// Chooses the float, signed or unsigned form of an operation. Booleans take the unsigned form.
pub fn by_type(scalar: Scalar, [float, signed, unsigned]: [AluOp; 3]) -> AluOp {
    match scalar {
        Scalar::Float => float,
        Scalar::Int => signed,
        Scalar::Uint | Scalar::Bool => unsigned,
    }
}

pub fn unary(b: &mut Builder, op: UnaryOp, operand: &Operand) -> Vectors {
    let op = match op {
        UnaryOp::Plus => return operand.vectors.clone(),
        UnaryOp::Negate => by_type(operand.scalar, [Fneg, Ineg, Ineg]),
        UnaryOp::Not | UnaryOp::BitNot => Inot,
    };
    operand.vectors.iter().map(|&column| b.alu(op, &[column])).collect()
}

pub fn binary(b: &mut Builder, op: BinaryOp, left: &Operand, right: &Operand) -> Vectors {
    let (first, second) = (&left.vectors[..], &right.vectors[..]);
    match op {
        BinaryOp::Comma => right.vectors.clone(),
        BinaryOp::Equal | BinaryOp::NotEqual => smallvec![compare_whole(b, op, first, second)],
        BinaryOp::Multiply if first.len() > 1 && second[0].width() > 1 => {
            second.iter().map(|&column| transform(b, first, column)).collect()
        }
        BinaryOp::Multiply if second.len() > 1 && first[0].width() > 1 => {
            let lanes: Vectors = second.iter().map(|&column| b.dot(first[0], column)).collect();
            smallvec![b.vector(&lanes)]
        }
        _ => {
            let column = |vectors: &[Src], index: usize| vectors[index.min(vectors.len() - 1)];
            (0..first.len().max(second.len()))
                .map(|index| {
                    lanewise(b, op, left.scalar, column(first, index), column(second, index))
                })
                .collect()
        }
    }
}

pub fn lanewise(b: &mut Builder, op: BinaryOp, scalar: Scalar, left: Src, right: Src) -> Src {
    let forms = match op {
        BinaryOp::Add => [Fadd, Iadd, Iadd],
        BinaryOp::Subtract => [Fsub, Isub, Isub],
        BinaryOp::Multiply => [Fmul, Imul, Imul],
        BinaryOp::Divide => [Fdiv, Idiv, Udiv],
        BinaryOp::Remainder => [Fmod, Irem, Umod],
        BinaryOp::Less | BinaryOp::Greater => [Flt, Ilt, Ult],
        BinaryOp::GreaterEqual | BinaryOp::LessEqual => [Fge, Ige, Uge],
        BinaryOp::Equal => [Feq, Ieq, Ieq],
        BinaryOp::NotEqual => [Fneu, Ine, Ine],
        BinaryOp::And | BinaryOp::BitAnd => [Iand; 3],
        BinaryOp::Or | BinaryOp::BitOr => [Ior; 3],
        BinaryOp::Xor | BinaryOp::BitXor => [Ixor; 3],
        BinaryOp::ShiftLeft => [Ishl; 3],
        BinaryOp::ShiftRight => [Ishr, Ishr, Ushr],
        BinaryOp::Comma => return right,
    };
    let swapped = matches!(op, BinaryOp::Greater | BinaryOp::LessEqual);
    b.alu(by_type(scalar, forms), &if swapped { [right, left] } else { [left, right] })
}

/// Combines all lanes into one, in pairs, which keeps the dependence chain short.
pub fn reduce(b: &mut Builder, op: AluOp, vector: Src) -> Src {
    let width = vector.width();
    if width == 1 {
        return vector;
    }
    let half = width.div_ceil(2);
    let halves = [reduce(b, op, vector.pick(0..half)), reduce(b, op, vector.pick(half..width))];
    b.alu(op, &halves)
}

fn compare_whole(b: &mut Builder, op: BinaryOp, first: &[Src], second: &[Src]) -> Src {
    let combine = if op == BinaryOp::Equal { Iand } else { Ior };
    let mut result = None;
    for (&left, &right) in first.iter().zip(second) {
        let lanes = lanewise(b, op, b.shader.scalar(left), left, right);
        let answer = reduce(b, combine, lanes);
        result = Some(result.map_or(answer, |so_far| b.alu(combine, &[so_far, answer])));
    }
    result.unwrap_or_else(|| b.boolean(op == BinaryOp::Equal))
}

/// Multiplies a matrix by a column vector.
fn transform(b: &mut Builder, matrix: &[Src], vector: Src) -> Src {
    let mut sum = b.alu(Fmul, &[matrix[0], vector.lane(0)]);
    for (lane, &column) in matrix.iter().enumerate().skip(1) {
        let product = b.alu(Fmul, &[column, vector.lane(lane as u8)]);
        sum = b.alu(Fadd, &[sum, product]);
    }
    sum
}

fn convert(b: &mut Builder, value: Src, from: Scalar, to: Scalar) -> Src {
    let op = match (from, to) {
        (Scalar::Int, Scalar::Float) => I2f,
        (Scalar::Uint, Scalar::Float) => U2f,
        (Scalar::Bool, Scalar::Float) => B2f,
        (Scalar::Float, Scalar::Int) => F2i,
        (Scalar::Float, Scalar::Uint) => F2u,
        (Scalar::Bool, Scalar::Int | Scalar::Uint) => B2i,
        (Scalar::Float | Scalar::Int | Scalar::Uint, Scalar::Bool) => {
            let zero = b.constant(from, &[0]);
            return lanewise(b, BinaryOp::NotEqual, from, value, zero);
        }
        _ => return value,
    };
    b.alu(op, &[value])
}

pub fn construct(b: &mut Builder, shape: Shape, operands: &[Operand]) -> Vectors {
    match operands {
        [only] if only.vectors[0].width() == 1 => {
            let value = convert(b, only.vectors[0], only.scalar, shape.scalar);
            if shape.is_matrix() {
                pad_matrix(b, shape, &[], value)
            } else {
                smallvec![value.broadcast(shape.rows)]
            }
        }
        [only] if only.vectors.len() > 1 && shape.is_matrix() => {
            let one = b.float(1.0);
            pad_matrix(b, shape, &only.vectors, one)
        }
        _ => {
            let mut lanes = SmallVec::<[Src; 16]>::new();
            for operand in operands {
                for &vector in &operand.vectors {
                    let taken = vector.width().min(shape.components() as u8 - lanes.len() as u8);
                    if taken > 0 {
                        let converted =
                            convert(b, vector.pick(0..taken), operand.scalar, shape.scalar);
                        lanes.extend((0..taken).map(|lane| converted.lane(lane)));
                    }
                }
            }
            lanes.chunks(shape.rows.into()).map(|column| b.vector(column)).collect()
        }
    }
}

/// Builds a matrix of `shape` from the columns in `corner`. They are cut to fit, or extended with
/// `diagonal` on the diagonal and zeros elsewhere.
fn pad_matrix(b: &mut Builder, shape: Shape, corner: &[Src], diagonal: Src) -> Vectors {
    let zero = b.float(0.0);
    let entry = |column: u8, row: u8| match corner.get(usize::from(column)) {
        Some(given) if row < given.width() => given.lane(row),
        _ if row == column => diagonal,
        _ => zero,
    };
    let column = |column| (0..shape.rows).map(|row| entry(column, row)).collect::<Vectors>();
    (0..shape.columns).map(|index| b.vector(&column(index))).collect()
}
