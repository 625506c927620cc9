//! The types of variables.

use base::machine::{SamplerType, Scalar};
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::notation::SCALARS;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TypeId(u32);
entity_impl!(TypeId, "type");

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// A vector, or a scalar if the width is 1.
    Vector {
        scalar: Scalar,
        width: u8,
    },
    /// A matrix, which is indexed like an array of its columns.
    Matrix {
        column: TypeId,
        columns: u32,
    },
    Array {
        element: TypeId,
        length: u32,
    },
    Struct {
        name: String,
        members: Vec<Member>,
    },
    Sampler(SamplerType),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    pub name: String,
    pub ty: TypeId,
}

#[derive(Clone, Debug)]
struct Entry {
    ty: Type,
    slots: u32,
    samplers: u32,
}

/// Interned types: equal types have equal ids.
#[derive(Clone, Debug, Default)]
pub struct Types {
    entries: PrimaryMap<TypeId, Entry>,
    ids: FxHashMap<Type, TypeId>,
}

impl Types {
    pub fn intern(&mut self, ty: Type) -> TypeId {
        if let Some(&id) = self.ids.get(&ty) {
            return id;
        }
        let total = |size: fn(&Self, TypeId) -> u32| match &ty {
            Type::Matrix { column: element, columns: length } | Type::Array { element, length } => {
                size(self, *element).saturating_mul(*length)
            }
            Type::Struct { members, .. } => {
                members.iter().map(|member| size(self, member.ty)).fold(0, u32::saturating_add)
            }
            Type::Vector { .. } | Type::Sampler(_) => 0,
        };
        let slots = total(Self::slots) + u32::from(matches!(ty, Type::Vector { .. }));
        let samplers = total(Self::samplers) + u32::from(matches!(ty, Type::Sampler(_)));
        let id = self.entries.push(Entry { ty: ty.clone(), slots, samplers });
        self.ids.insert(ty, id);
        id
    }

    pub fn vector(&mut self, scalar: Scalar, width: u8) -> TypeId {
        self.intern(Type::Vector { scalar, width })
    }

    /// The number of slots in a value of this type. Each scalar, vector and matrix column takes
    /// one.
    pub fn slots(&self, ty: TypeId) -> u32 {
        self.entries[ty].slots
    }

    pub fn samplers(&self, ty: TypeId) -> u32 {
        self.entries[ty].samplers
    }

    /// The element type and length of an array or a matrix.
    pub fn elements(&self, ty: TypeId) -> Option<(TypeId, u32)> {
        match self[ty] {
            Type::Matrix { column: element, columns: length } | Type::Array { element, length } => {
                Some((element, length))
            }
            _ => None,
        }
    }

    /// The members of a struct. Any other type has none.
    pub fn members(&self, ty: TypeId) -> &[Member] {
        match &self[ty] {
            Type::Struct { members, .. } => members,
            _ => &[],
        }
    }

    /// The slots and the samplers that come before a member of a struct.
    pub(crate) fn member_offset(&self, ty: TypeId, member: u32) -> (u32, u32) {
        self.members(ty)[..member as usize].iter().fold((0, 0), |(slots, samplers), earlier| {
            (slots + self.slots(earlier.ty), samplers + self.samplers(earlier.ty))
        })
    }

    /// The scalar type and width of a scalar or vector.
    pub fn shape(&self, ty: TypeId) -> Option<(Scalar, u8)> {
        match self[ty] {
            Type::Vector { scalar, width } => Some((scalar, width)),
            _ => None,
        }
    }

    /// The name in GLSL.
    pub fn name(&self, ty: TypeId) -> String {
        match &self[ty] {
            Type::Vector { scalar, width } => vector_name(*scalar, *width),
            Type::Matrix { column, columns } => match self.shape(*column) {
                Some((_, rows)) if u32::from(rows) != *columns => format!("mat{columns}x{rows}"),
                _ => format!("mat{columns}"),
            },
            Type::Array { element, length } => {
                let inner = self.name(*element);
                let (base, rest) = inner.split_at(inner.find('[').unwrap_or(inner.len()));
                format!("{base}[{length}]{rest}")
            }
            Type::Struct { name, .. } => name.clone(),
            Type::Sampler(sampler) => sampler.name(),
        }
    }
}

pub(super) fn vector_name(scalar: Scalar, width: u8) -> String {
    match width {
        1 => SCALARS[scalar as usize].to_owned(),
        _ => format!("{}vec{width}", ["", "i", "u", "b"][scalar as usize]),
    }
}

impl std::ops::Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, ty: TypeId) -> &Type {
        &self.entries[ty].ty
    }
}
