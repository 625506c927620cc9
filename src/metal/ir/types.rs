//! Types, and where their parts lie in a buffer.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use base::machine::{Dimension, SamplerType, Scalar};
use base::trace::Origin;
use cranelift_entity::{EntitySet, PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use super::Attributes;

/// A type that is part of another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TypeId(u32);
entity_impl!(TypeId, "type");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct StructId(u32);
entity_impl!(StructId, "struct");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    /// A scalar has width 1.
    Vector(Scalar, u8),
    /// Three lanes in 12 bytes.
    Packed(Scalar),
    Matrix {
        columns: u8,
        rows: u8,
    },
    /// `stride` is in bytes, where it is not that of the element's type.
    Array {
        element: TypeId,
        length: u32,
        stride: Option<u32>,
    },
    Struct(StructId),
    Pointer(Space, TypeId),
    /// GLSL's texture and sampler in one.
    Combined(SamplerType),
    Texture(SamplerType),
    Sampler {
        comparison: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Function,
    Private,
    Uniform,
    Handle,
}

impl Space {
    pub const ALL: [Space; 4] = [Space::Function, Space::Private, Space::Uniform, Space::Handle];

    pub fn name(self) -> &'static str {
        ["function", "private", "uniform", "handle"][self as usize]
    }

    pub fn is_writable(self) -> bool {
        matches!(self, Space::Function | Space::Private)
    }
}

#[derive(Clone, Debug)]
pub struct Struct {
    pub name: Arc<str>,
    pub align: u32,
    pub members: Vec<Member>,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub name: Arc<str>,
    pub ty: Type,
    pub offset: u32,
    /// The bytes that it takes, where they are more than its type's.
    pub size: Option<u32>,
    pub attributes: Attributes,
    pub origin: Option<Origin>,
}

impl Member {
    pub fn new(name: impl Into<Arc<str>>, ty: Type, origin: Option<Origin>) -> Self {
        let attributes = Attributes::default();
        Self { name: name.into(), ty, offset: 0, size: None, attributes, origin }
    }
}

impl Type {
    pub const BOOL: Type = Type::Vector(Scalar::Bool, 1);
    pub const F32: Type = Type::Vector(Scalar::Float, 1);
    pub const I32: Type = Type::Vector(Scalar::Int, 1);
    pub const U32: Type = Type::Vector(Scalar::Uint, 1);

    /// The type of a scalar's or vector's lanes.
    pub fn scalar(self) -> Option<Scalar> {
        match self {
            Type::Vector(scalar, _) => Some(scalar),
            _ => None,
        }
    }

    /// The lanes of a scalar or vector; 0 for anything else.
    pub fn width(self) -> u8 {
        match self {
            Type::Vector(_, width) => width,
            Type::Packed(_) => 3,
            _ => 0,
        }
    }

    pub fn with_scalar(self, scalar: Scalar) -> Type {
        Type::Vector(scalar, self.width())
    }

    pub fn with_width(self, width: u8) -> Type {
        self.scalar().map_or(self, |scalar| Type::Vector(scalar, width))
    }

    pub fn is_index(self) -> bool {
        self == Type::I32 || self == Type::U32
    }

    /// Which of Metal's three tables binds a resource of this type.
    pub fn resource_kind(self) -> &'static str {
        match self {
            Type::Combined(_) | Type::Texture(_) => "texture",
            Type::Sampler { .. } => "sampler",
            _ => "buffer",
        }
    }

    pub fn is_handle(self) -> bool {
        matches!(self, Type::Combined(_) | Type::Texture(_) | Type::Sampler { .. })
    }
}

#[derive(Clone, Debug, Default)]
pub struct Types {
    nested: PrimaryMap<TypeId, Type>,
    ids: FxHashMap<Type, TypeId>,
    structs: PrimaryMap<StructId, Struct>,
    /// For each struct, the slot at which each member starts, and then the total.
    member_slots: PrimaryMap<StructId, Vec<u32>>,
}

impl Types {
    fn id(&mut self, ty: Type) -> TypeId {
        *self.ids.entry(ty).or_insert_with(|| self.nested.push(ty))
    }

    pub fn pointer(&mut self, space: Space, pointee: Type) -> Type {
        Type::Pointer(space, self.id(pointee))
    }

    pub fn array(&mut self, element: Type, length: u32, stride: Option<u32>) -> Type {
        let stride = stride.filter(|&stride| stride != self.natural_stride(element));
        Type::Array { element: self.id(element), length, stride }
    }

    /// Declares a struct whose members keep their given offsets.
    pub fn declare(&mut self, declaration: Struct) -> Type {
        let mut starts = vec![0u32];
        for (index, member) in declaration.members.iter().enumerate() {
            starts.push(starts[index].saturating_add(self.slots(member.ty)));
        }
        self.member_slots.push(starts);
        Type::Struct(self.structs.push(declaration))
    }

    /// Declares a struct, and places its members as Metal would.
    pub fn declare_in_order(
        &mut self,
        name: impl Into<Arc<str>>,
        mut members: Vec<Member>,
    ) -> Type {
        let (mut end, mut align) = (0, 4);
        for member in &mut members {
            member.offset = round_up(end, self.align(member.ty));
            end = member.offset.saturating_add(self.size(member.ty));
            align = align.max(self.align(member.ty));
        }
        self.declare(Struct { name: name.into(), align, members })
    }

    pub fn pointee(&self, ty: Type) -> Option<(Space, Type)> {
        match ty {
            Type::Pointer(space, pointee) => Some((space, self[pointee])),
            _ => None,
        }
    }

    /// What a pointer refers to. Any other type is returned unchanged.
    pub fn without_pointer(&self, ty: Type) -> Type {
        self.pointee(ty).map_or(ty, |(_, pointee)| pointee)
    }

    /// The members of a struct; nothing for any other type.
    pub fn members(&self, ty: Type) -> &[Member] {
        match ty {
            Type::Struct(id) => &self[id].members,
            _ => &[],
        }
    }

    /// How many members, elements, columns or lanes an index can choose from.
    pub fn parts(&self, ty: Type) -> u32 {
        match ty {
            Type::Vector(_, 2..) | Type::Packed(_) => ty.width().into(),
            Type::Matrix { columns, .. } => columns.into(),
            Type::Array { length, .. } => length,
            _ => self.members(ty).len() as u32,
        }
    }

    pub fn part(&self, ty: Type, index: u32) -> Option<Type> {
        (index < self.parts(ty)).then(|| match ty {
            Type::Vector(scalar, _) | Type::Packed(scalar) => Type::Vector(scalar, 1),
            Type::Matrix { rows, .. } => Type::Vector(Scalar::Float, rows),
            Type::Array { element, .. } => self[element],
            _ => self.members(ty)[index as usize].ty,
        })
    }

    pub fn part_types(&self, ty: Type) -> impl Iterator<Item = Type> + '_ {
        (0..self.parts(ty)).filter_map(move |index| self.part(ty, index))
    }

    /// The number of interpreter slots that a value takes: one for each scalar, vector, column,
    /// pointer and handle.
    pub fn slots(&self, ty: Type) -> u32 {
        match ty {
            Type::Void => 0,
            Type::Matrix { .. } | Type::Array { .. } | Type::Struct(_) => {
                self.slot_of(ty, self.parts(ty))
            }
            _ => 1,
        }
    }

    /// The slot at which a part of a matrix, array or struct starts.
    pub fn slot_of(&self, ty: Type, index: u32) -> u32 {
        match ty {
            Type::Struct(id) => self.member_slots[id][index as usize],
            Type::Array { element, .. } => self.slots(self[element]).saturating_mul(index),
            _ => index,
        }
    }

    pub fn align(&self, ty: Type) -> u32 {
        match ty {
            Type::Vector(_, width) | Type::Matrix { rows: width, .. } => {
                4 * u32::from(width).next_power_of_two()
            }
            Type::Array { element, .. } => self.align(self[element]),
            Type::Struct(id) => self[id].align,
            _ => 4,
        }
    }

    pub fn size(&self, ty: Type) -> u32 {
        match ty {
            Type::Matrix { .. } | Type::Array { .. } => self.offset_of(ty, self.parts(ty)),
            Type::Struct(id) => {
                let last = self[id].members.last();
                round_up(last.map_or(0, |last| self.end_of(last)), self[id].align)
            }
            _ => 4 * u32::from(ty.width().max(1)),
        }
    }

    /// The byte after a member.
    pub fn end_of(&self, member: &Member) -> u32 {
        member.offset.saturating_add(member.size.unwrap_or_else(|| self.size(member.ty)))
    }

    fn natural_stride(&self, element: Type) -> u32 {
        round_up(self.size(element), self.align(element))
    }

    /// The byte at which a part starts.
    pub fn offset_of(&self, ty: Type, index: u32) -> u32 {
        match ty {
            Type::Struct(id) => self[id].members[index as usize].offset,
            Type::Array { element, stride, .. } => {
                stride.unwrap_or_else(|| self.natural_stride(self[element])).saturating_mul(index)
            }
            Type::Matrix { .. } => self.align(ty) * index,
            _ => 4 * index,
        }
    }

    /// The structs that these types contain or point to, each after those of its members.
    pub fn structs_within(&self, types: impl IntoIterator<Item = Type>) -> Vec<StructId> {
        let mut found = EntitySet::new();
        let mut worklist = Vec::new();
        for ty in types {
            worklist.push(ty);
            while let Some(ty) = worklist.pop() {
                match ty {
                    Type::Array { element: inner, .. } | Type::Pointer(_, inner) => {
                        worklist.push(self[inner]);
                    }
                    Type::Struct(id) if found.insert(id) => worklist.extend(self.part_types(ty)),
                    _ => {}
                }
            }
        }
        found.iter().collect()
    }

    /// The name in the IR's text.
    pub fn name(&self, ty: Type) -> String {
        match ty {
            Type::Void => "void".to_owned(),
            Type::Vector(scalar, 1) => scalar_name(scalar).to_owned(),
            Type::Vector(scalar, width) => format!("vec{width}<{}>", scalar_name(scalar)),
            Type::Packed(scalar) => format!("__packed_vec3<{}>", scalar_name(scalar)),
            Type::Matrix { columns, rows } => format!("mat{columns}x{rows}<f32>"),
            Type::Array { element, length, stride } => {
                let stride = stride.map(|stride| format!("@stride({stride}) ")).unwrap_or_default();
                format!("{stride}array<{}, {length}>", self.name(self[element]))
            }
            Type::Struct(id) => self[id].name.to_string(),
            Type::Pointer(space, pointee) => {
                let access = if space.is_writable() { "read_write" } else { "read" };
                format!("ptr<{}, {}, {access}>", space.name(), self.name(self[pointee]))
            }
            Type::Combined(sampler) => format!("glsl.{}", sampler.name()),
            Type::Texture(texture) if texture.shadow => texture_name(texture),
            Type::Texture(texture) => {
                format!("{}<{}>", texture_name(texture), scalar_name(texture.scalar))
            }
            Type::Sampler { comparison: false } => "sampler".to_owned(),
            Type::Sampler { comparison: true } => "sampler_comparison".to_owned(),
        }
    }
}

pub fn scalar_name(scalar: Scalar) -> &'static str {
    ["f32", "i32", "u32", "bool"][scalar as usize]
}

/// A texture type's name, without the type of its texels.
pub fn texture_name(texture: SamplerType) -> String {
    let dimension = match texture.dimension {
        Dimension::D1 => "1d",
        Dimension::D2 | Dimension::Rect => "2d",
        Dimension::D3 => "3d",
        Dimension::Cube => "cube",
        Dimension::Buffer => "buffer",
        Dimension::Multisample => "multisampled_2d",
    };
    let depth = if texture.shadow { "depth_" } else { "" };
    format!("texture_{depth}{dimension}{}", if texture.array { "_array" } else { "" })
}

fn round_up(bytes: u32, align: u32) -> u32 {
    bytes.checked_next_multiple_of(align).unwrap_or(u32::MAX)
}

impl Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.nested[id]
    }
}

impl Index<StructId> for Types {
    type Output = Struct;

    fn index(&self, id: StructId) -> &Struct {
        &self.structs[id]
    }
}

/// Names, sizes and attributes may be changed, but the members' types must not be.
impl IndexMut<StructId> for Types {
    fn index_mut(&mut self, id: StructId) -> &mut Struct {
        &mut self.structs[id]
    }
}
