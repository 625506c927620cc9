//! The std140 and std430 layouts of uniform blocks. Sizes and offsets count 32-bit scalars.

use crate::ir::Variable;
use crate::types::{Shape, Type};

#[derive(Clone, Copy, Default)]
pub struct BlockLayout {
    pub row_major: bool,
    /// Arrays, matrices and structs are not padded to whole slots.
    std430: bool,
}

impl BlockLayout {
    pub fn of(member: &Variable) -> Self {
        Self { row_major: member.decorations.row_major, std430: member.decorations.std430 }
    }

    /// The number of which the offset of a value of this type is a multiple.
    pub fn alignment(self, ty: &Type) -> u32 {
        let of_vector = |lanes: u8| u32::from(lanes).next_power_of_two();
        match ty {
            Type::Numeric(shape) if !shape.is_matrix() => of_vector(shape.rows),
            _ if !self.std430 => 4,
            Type::Numeric(it) => of_vector(if self.row_major { it.columns } else { it.rows }),
            Type::Array(array) => self.alignment(&array.element),
            _ => ty.members().iter().map(|it| self.alignment(&it.ty)).max().unwrap_or(1),
        }
    }

    pub fn size(self, ty: &Type) -> u32 {
        match ty {
            Type::Numeric(shape) if shape.is_matrix() => {
                let vectors = if self.row_major { shape.rows } else { shape.columns };
                self.alignment(ty) * u32::from(vectors)
            }
            Type::Numeric(shape) => shape.rows.into(),
            Type::Array(array) => {
                self.stride(&array.element).saturating_mul(array.length.unwrap_or(1))
            }
            _ => {
                let members = ty.members().iter();
                let end = members.fold(0, |end, it| self.align(end, &it.ty) + self.size(&it.ty));
                self.align(end, ty)
            }
        }
    }

    fn align(self, offset: u32, ty: &Type) -> u32 {
        offset.next_multiple_of(self.alignment(ty))
    }

    /// The distance from one element of an array to the next.
    pub fn stride(self, element: &Type) -> u32 {
        self.size(element).next_multiple_of(if self.std430 { self.alignment(element) } else { 4 })
    }

    pub fn member_offsets(self, ty: &Type) -> impl Iterator<Item = u32> {
        ty.members().iter().scan(0, move |end, member| {
            let offset = self.align(*end, &member.ty);
            *end = offset + self.size(&member.ty);
            Some(offset)
        })
    }

    /// The distances from one column to the next, and from one row to the next.
    pub fn steps(self, shape: Shape) -> (u32, u32) {
        match shape.is_matrix().then(|| self.alignment(&shape.into())) {
            Some(step) if self.row_major => (1, step),
            step => (step.unwrap_or(4), 1),
        }
    }
}

/// The scalars that a block's member takes, if the one before it ends at `end`. In an array of
/// blocks, each member is an array too.
pub fn place(member: &Variable, is_block_array: bool, end: u32) -> std::ops::Range<u32> {
    let ty = if is_block_array { member.ty.without_outer_array() } else { &member.ty };
    let layout = BlockLayout::of(member);
    let start = member.decorations.offset.map_or(layout.align(end, ty), |bytes| bytes / 4);
    start..start + layout.size(ty)
}
