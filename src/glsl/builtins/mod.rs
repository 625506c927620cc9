//! What the language provides: operators, constructors, functions and variables.
//!
//! Each computation is written once, as code that builds NIR. Translation runs that code, and
//! constant folding runs it and evaluates the result. Nothing is set up until a shader names it.

mod bits;
mod fold;
mod functions;
mod geometry;
mod operators;
mod signatures;
mod textures;
mod transcendental;
pub mod variables;

use base::machine::Scalar;
use nir::{Builder, Src};
use smallvec::SmallVec;

pub use self::fold::{Folder, Scalars};
pub use self::functions::{Function, NAMES};
pub use self::signatures::{
    Callee, Overload, Signature, function_candidates, generic_types, glsl_spelling, overloads,
    unsupported_function,
};
pub use self::textures::TextureCall;
use super::ast::{BinaryOp, UnaryOp};
use super::types::Type;

/// A value of any type, flattened into its scalars, vectors and matrix columns, in order.
pub type Vectors = SmallVec<[Src; 4]>;

#[derive(Clone)]
pub struct Operand {
    /// The operand's scalar type in GLSL, which is needed because NIR does not tell `int` from
    /// `uint`. It is meaningless for a struct.
    pub scalar: Scalar,
    pub vectors: Vectors,
}

impl Operand {
    pub fn new(ty: &Type, vectors: Vectors) -> Self {
        Self { scalar: ty.innermost().shape().map_or(Scalar::Float, |shape| shape.scalar), vectors }
    }
}

/// A computation without side effects.
#[derive(Clone, Copy)]
pub enum Operation {
    Unary(UnaryOp),
    Binary(BinaryOp),
    /// A constructor, or an implicit conversion.
    Construct,
    Function(&'static Function),
}

impl Operation {
    pub fn emit(self, builder: &mut Builder, operands: &[Operand], result: &Type) -> Vectors {
        match self {
            Operation::Unary(op) => operators::unary(builder, op, &operands[0]),
            Operation::Binary(op) => operators::binary(builder, op, &operands[0], &operands[1]),
            Operation::Construct => match result.shape() {
                Some(shape) => operators::construct(builder, shape, operands),
                None => {
                    operands.iter().flat_map(|operand| operand.vectors.iter().copied()).collect()
                }
            },
            Operation::Function(function) => function.emit(builder, operands),
        }
    }
}

pub fn constant(builder: &mut Builder, ty: &Type, mut scalars: &[u32]) -> Vectors {
    let mut vectors = Vectors::new();
    ty.for_each_vector(&mut |scalar, width| {
        let (lanes, rest) = scalars.split_at(width.into());
        vectors.push(builder.constant(scalar, lanes));
        scalars = rest;
    });
    vectors
}
