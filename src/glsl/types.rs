//! GLSL's types. They compare by structure, so types from different units compare directly.

use std::fmt;
use std::sync::Arc;

use base::machine::{Interpolation, SamplerType, Scalar};
use nir::Precision;

use super::language::{Extension, Language, NEVER, since};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Void,
    Numeric(Shape),
    Sampler(SamplerType),
    Separate(Separate),
    Array(Arc<Array>),
    Struct(Arc<Struct>),
}

/// One half of a sampler, as Vulkan declares them. The checker joins each pair that is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Separate {
    Texture(SamplerType),
    Sampler { shadow: bool },
}

/// A scalar, a vector (one column) or a matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub scalar: Scalar,
    pub rows: u8,
    pub columns: u8,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Array {
    pub element: Type,
    /// The number of elements. It is `None` until a redeclaration, a layout or the linker gives it.
    pub length: Option<u32>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Struct {
    pub name: Arc<str>,
    pub members: Vec<Member>,
    summary: Summary,
}

#[derive(Clone, Debug, Eq)]
pub struct Member {
    pub name: Arc<str>,
    pub ty: Type,
    pub precision: Option<Precision>,
}

/// A precision is no part of a type. Only the linker compares it, and only for uniforms.
impl PartialEq for Member {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.ty == other.ty
    }
}

/// Totals over everything inside a type, which a struct keeps so that no query walks it again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Summary {
    pub scalars: u32,
    /// The number of scalars, vectors and matrix columns, each of which takes a slot.
    pub vectors: u32,
    pub samplers: u32,
    pub depth: u32,
    pub has_integer: bool,
    pub has_bool: bool,
    pub has_array: bool,
}

/// What qualifiers say about a variable, beside its storage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Decorations {
    pub interpolation: Option<Interpolation>,
    pub precision: Option<Precision>,
    pub centroid: bool,
    pub patch: bool,
    pub invariant: bool,
    pub precise: bool,
    pub row_major: bool,
    /// The variable is a member of a block that is packed by the rules of std430.
    pub std430: bool,
    /// Where a member starts in its block, in bytes, if its layout says.
    pub offset: Option<u32>,
    pub location: Option<u32>,
    /// The output is the second source of blending.
    pub is_second_source: bool,
    /// The texture unit of a sampler, or of the first in an array.
    pub binding: Option<u32>,
}

impl Shape {
    pub const fn vector(scalar: Scalar, rows: u8) -> Shape {
        Shape { scalar, rows, columns: 1 }
    }

    pub const fn matrix(columns: u8, rows: u8) -> Shape {
        Shape { scalar: Scalar::Float, rows, columns }
    }

    pub fn is_scalar(self) -> bool {
        self.rows == 1
    }

    pub fn is_matrix(self) -> bool {
        self.columns > 1
    }

    pub fn is_integer(self) -> bool {
        matches!(self.scalar, Scalar::Int | Scalar::Uint)
    }

    pub fn components(self) -> u32 {
        u32::from(self.rows * self.columns)
    }
}

impl From<Shape> for Type {
    fn from(shape: Shape) -> Type {
        Type::Numeric(shape)
    }
}

impl Type {
    pub const FLOAT: Type = Type::vector(Scalar::Float, 1);
    pub const INT: Type = Type::vector(Scalar::Int, 1);
    pub const BOOL: Type = Type::vector(Scalar::Bool, 1);
    pub const VEC4: Type = Type::vector(Scalar::Float, 4);

    pub const fn vector(scalar: Scalar, rows: u8) -> Type {
        Type::Numeric(Shape::vector(scalar, rows))
    }

    pub fn array(element: Type, length: Option<u32>) -> Type {
        Type::Array(Arc::new(Array { element, length }))
    }

    pub fn structure(name: Arc<str>, members: Vec<Member>) -> Type {
        let mut total = Summary::default();
        for member in members.iter().map(|member| member.ty.summary()) {
            total.scalars = total.scalars.saturating_add(member.scalars);
            total.vectors = total.vectors.saturating_add(member.vectors);
            total.samplers = total.samplers.saturating_add(member.samplers);
            total.depth = total.depth.max(member.depth + 1);
            total.has_integer |= member.has_integer;
            total.has_bool |= member.has_bool;
            total.has_array |= member.has_array;
        }
        Type::Struct(Arc::new(Struct { name, members, summary: total }))
    }

    pub fn shape(&self) -> Option<Shape> {
        if let Type::Numeric(shape) = self { Some(*shape) } else { None }
    }

    pub fn as_array(&self) -> Option<&Array> {
        if let Type::Array(array) = self { Some(array) } else { None }
    }

    pub fn is_array(&self) -> bool {
        self.as_array().is_some()
    }

    pub fn members(&self) -> &[Member] {
        if let Type::Struct(structure) = self { &structure.members } else { &[] }
    }

    /// The type without any array dimensions.
    pub fn innermost(&self) -> &Type {
        self.as_array().map_or(self, |array| array.element.innermost())
    }

    /// The length of each array dimension, outermost first.
    pub fn dimensions(&self) -> impl Iterator<Item = Option<u32>> {
        std::iter::successors(self.as_array(), |array| array.element.as_array())
            .map(|array| array.length)
    }

    /// The element type of an array. Any other type is returned as it is.
    pub fn without_outer_array(&self) -> &Type {
        self.as_array().map_or(self, |array| &array.element)
    }

    pub fn is_unsized(&self) -> bool {
        self.dimensions().any(|length| length.is_none())
    }

    /// The same type with `length` as the length of array dimension `depth`.
    pub fn with_length(&self, depth: usize, length: u32) -> Type {
        match (self.as_array(), depth) {
            (None, _) => self.clone(),
            (Some(array), 0) => Type::array(array.element.clone(), Some(length)),
            (Some(array), _) => {
                Type::array(array.element.with_length(depth - 1, length), array.length)
            }
        }
    }

    /// For an array, a matrix or a vector: the type that indexing gives, and the number of
    /// elements.
    pub fn elements(&self) -> Option<(Type, Option<u32>)> {
        match *self {
            Type::Array(ref array) => Some((array.element.clone(), array.length)),
            Type::Numeric(Shape { rows: 1, .. }) => None,
            Type::Numeric(Shape { scalar, rows, columns: 1 }) => {
                Some((Type::vector(scalar, 1), Some(rows.into())))
            }
            Type::Numeric(Shape { scalar, rows, columns }) => {
                Some((Type::vector(scalar, rows), Some(columns.into())))
            }
            _ => None,
        }
    }

    /// The totals of the type. An array without a length counts as one element.
    pub fn summary(&self) -> Summary {
        match self {
            Type::Void => Summary::default(),
            Type::Sampler(_) | Type::Separate(_) => Summary { samplers: 1, ..Summary::default() },
            Type::Numeric(shape) => Summary {
                scalars: shape.components(),
                vectors: shape.columns.into(),
                has_integer: shape.is_integer(),
                has_bool: shape.scalar == Scalar::Bool,
                ..Summary::default()
            },
            Type::Struct(structure) => structure.summary,
            Type::Array(array) => {
                let (element, length) = (array.element.summary(), array.length.unwrap_or(1));
                Summary {
                    scalars: element.scalars.saturating_mul(length),
                    vectors: element.vectors.saturating_mul(length),
                    samplers: element.samplers.saturating_mul(length),
                    depth: element.depth + 1,
                    has_array: true,
                    ..element
                }
            }
        }
    }

    /// Whether the type is `to`, or converts to it implicitly.
    pub fn converts_to(&self, to: &Type, language: &Language) -> bool {
        let (Type::Numeric(from), Type::Numeric(to)) = (self, to) else { return self == to };
        let converting = Extension::ImplicitConversions;
        let scalar_converts = match (from.scalar, to.scalar) {
            (Scalar::Int | Scalar::Uint, Scalar::Float) => {
                language.has(since(120, NEVER).or(converting))
            }
            (Scalar::Int, Scalar::Uint) => language.has(since(400, NEVER).or(converting)),
            (from, to) => from == to,
        };
        scalar_converts && (from.rows, from.columns) == (to.rows, to.columns)
    }

    pub fn is_separate(&self) -> bool {
        matches!(self.innermost(), Type::Separate(_))
    }

    pub fn has_sampler(&self) -> bool {
        self.summary().samplers > 0
    }

    /// Adds up one total, chosen by `size`, over the members before number `member`.
    pub fn before_member(&self, member: u32, size: fn(Summary) -> u32) -> u32 {
        self.members()[..member as usize].iter().map(|member| size(member.ty.summary())).sum()
    }

    /// Visits the scalar type and width of each scalar, vector and matrix column, in order.
    pub fn for_each_vector(&self, visit: &mut impl FnMut(Scalar, u8)) {
        match self {
            Type::Numeric(shape) => {
                (0..shape.columns).for_each(|_| visit(shape.scalar, shape.rows))
            }
            Type::Array(array) => {
                (0..array.length.unwrap_or(0)).for_each(|_| array.element.for_each_vector(visit));
            }
            _ => self.members().iter().for_each(|member| member.ty.for_each_vector(visit)),
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.columns, self.rows) {
            (1, 1) => f.write_str(["float", "int", "uint", "bool"][self.scalar as usize]),
            (1, rows) => write!(f, "{}vec{rows}", ["", "i", "u", "b"][self.scalar as usize]),
            (columns, rows) if columns == rows => write!(f, "mat{columns}"),
            (columns, rows) => write!(f, "mat{columns}x{rows}"),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Void => f.write_str("void"),
            Type::Numeric(shape) => shape.fmt(f),
            Type::Sampler(sampler) => f.write_str(&sampler.name()),
            Type::Separate(Separate::Texture(ty)) => {
                f.write_str(&ty.name().replace("sampler", "texture"))
            }
            Type::Separate(Separate::Sampler { shadow }) => {
                f.write_str(if *shadow { "samplerShadow" } else { "sampler" })
            }
            Type::Struct(structure) => f.write_str(&structure.name),
            Type::Array(_) => {
                self.innermost().fmt(f)?;
                self.dimensions().try_for_each(|length| match length {
                    Some(length) => write!(f, "[{length}]"),
                    None => f.write_str("[]"),
                })
            }
        }
    }
}
