//! Functions of whole vectors and of matrices.

use nir::AluOp::*;
use nir::{Builder, Src};

use super::Vectors;
use super::transcendental::{by_sign, from, with};

pub fn length(b: &mut Builder, v: Src) -> Src {
    if v.width() == 1 {
        return b.alu(Fabs, &[v]);
    }
    let square = b.dot(v, v);
    b.alu(Fsqrt, &[square])
}

pub fn normalize(b: &mut Builder, v: Src) -> Src {
    if v.width() == 1 {
        return b.alu(Fsign, &[v]);
    }
    let square = b.dot(v, v);
    let scale = b.alu(Frsq, &[square]);
    b.alu(Fmul, &[v, scale])
}

/// Emits `p * q - r * s`.
fn difference_of_products(b: &mut Builder, [p, q, r, s]: [Src; 4]) -> Src {
    let products = [b.alu(Fmul, &[p, q]), b.alu(Fmul, &[r, s])];
    b.alu(Fsub, &products)
}

pub fn cross(b: &mut Builder, u: Src, v: Src) -> Src {
    let (next, last) = ([1, 2, 0], [2, 0, 1]);
    difference_of_products(b, [u.pick(next), v.pick(last), u.pick(last), v.pick(next)])
}

pub fn faceforward(b: &mut Builder, normal: Src, incident: Src, reference: Src) -> Src {
    let (facing, flipped) = (b.dot(reference, incident), b.alu(Fneg, &[normal]));
    by_sign(b, facing, normal, flipped)
}

pub fn reflect(b: &mut Builder, incident: Src, normal: Src) -> Src {
    let cosine = b.dot(normal, incident);
    let twice = with(b, Fmul, cosine, 2.0);
    let along_normal = b.alu(Fmul, &[normal, twice]);
    b.alu(Fsub, &[incident, along_normal])
}

pub fn refract(b: &mut Builder, incident: Src, normal: Src, eta: Src) -> Src {
    let cosine = b.dot(normal, incident);
    let cosine_squared = b.alu(Fmul, &[cosine, cosine]);
    let factors = [b.alu(Fmul, &[eta, eta]), from(b, Fsub, 1.0, cosine_squared)];
    let sine_squared = b.alu(Fmul, &factors);
    let radicand = from(b, Fsub, 1.0, sine_squared);
    let terms = [b.alu(Fmul, &[eta, cosine]), b.alu(Fsqrt, &[radicand])];
    let along_normal = b.alu(Fadd, &terms);
    let refracted = difference_of_products(b, [eta, incident, along_normal, normal]);
    let zero = b.float(0.0);
    by_sign(b, radicand, zero, refracted)
}

pub fn transpose(b: &mut Builder, matrix: &[Src]) -> Vectors {
    let row = |row| matrix.iter().map(|column| column.lane(row)).collect::<Vectors>();
    (0..matrix[0].width()).map(|index| b.vector(&row(index))).collect()
}

/// The cofactors of one column's entries: a vector orthogonal to all the other columns.
fn cofactors(b: &mut Builder, matrix: &[Src], column: usize) -> Src {
    let other = |step: usize| matrix[(column + step) % matrix.len()];
    let unsigned = match matrix.len() {
        2 => other(1).pick([1, 0]),
        3 => return cross(b, other(1), other(2)),
        _ => {
            // For each lane, these list the other three lanes in rising order.
            let [low, middle, high] = [[1, 0, 0, 0], [2, 2, 1, 1], [3, 3, 3, 2]];
            let (u, v, w) = (other(1), other(2), other(3));
            let [first, second, third] =
                [(middle, high), (low, high), (low, middle)].map(|(i, j)| {
                    difference_of_products(b, [v.pick(i), w.pick(j), v.pick(j), w.pick(i)])
                });
            let two_terms = difference_of_products(b, [u.pick(low), first, u.pick(middle), second]);
            let last_term = b.alu(Fmul, &[u.pick(high), third]);
            b.alu(Fadd, &[two_terms, last_term])
        }
    };
    let signs = [1.0f32, -1.0, 1.0, -1.0, 1.0].map(f32::to_bits);
    let signs = b.constant(base::machine::Scalar::Float, &signs[column % 2..][..matrix.len()]);
    b.alu(Fmul, &[unsigned, signs])
}

pub fn determinant(b: &mut Builder, matrix: &[Src]) -> Src {
    if let [u, v] = matrix {
        return difference_of_products(b, [u.lane(0), v.lane(1), u.lane(1), v.lane(0)]);
    }
    let cofactors = cofactors(b, matrix, 0);
    b.dot(matrix[0], cofactors)
}

pub fn inverse(b: &mut Builder, matrix: &[Src]) -> Vectors {
    let rows: Vectors = (0..matrix.len()).map(|column| cofactors(b, matrix, column)).collect();
    let determinant = b.dot(matrix[0], rows[0]);
    let scale = b.alu(Frcp, &[determinant]);
    let rows: Vectors = rows.iter().map(|&row| b.alu(Fmul, &[row, scale])).collect();
    transpose(b, &rows)
}
