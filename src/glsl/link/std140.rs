//! The std140 layout of uniform blocks. Sizes and offsets count 32-bit scalars.

use crate::types::{Shape, Type};

/// The first offset from `offset` at which a value of this type may start.
pub fn align(offset: u32, ty: &Type) -> u32 {
    offset.next_multiple_of(match ty.shape() {
        Some(Shape { rows: rows @ (1 | 2), columns: 1, .. }) => rows.into(),
        _ => 4,
    })
}

pub fn size(ty: &Type, row_major: bool) -> u32 {
    match ty {
        Type::Numeric(shape) if shape.is_matrix() => {
            4 * u32::from(if row_major { shape.rows } else { shape.columns })
        }
        Type::Numeric(shape) => shape.rows.into(),
        Type::Array(array) => {
            stride(&array.element, row_major).saturating_mul(array.length.unwrap_or(1))
        }
        _ => {
            let end = ty
                .members()
                .iter()
                .fold(0, |end, member| align(end, &member.ty) + size(&member.ty, row_major));
            end.next_multiple_of(4)
        }
    }
}

/// The distance from one element of an array to the next.
pub fn stride(element: &Type, row_major: bool) -> u32 {
    size(element, row_major).next_multiple_of(4)
}

pub fn member_offsets(ty: &Type, row_major: bool) -> impl Iterator<Item = u32> {
    ty.members().iter().scan(0, move |end, member| {
        let offset = align(*end, &member.ty);
        *end = offset + size(&member.ty, row_major);
        Some(offset)
    })
}

/// The distances from one column to the next, and from one row to the next.
pub fn steps(shape: Shape, row_major: bool) -> (u32, u32) {
    if row_major && shape.is_matrix() { (1, 4) } else { (4, 1) }
}
