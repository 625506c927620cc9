//! Each instruction split into its bit fields.

use base::trace::Origin;
use view::{EncodedRow, Encoding};

use crate::code::PixelCode;
use crate::isa::{self, Decoded};

pub fn encoding(code: &PixelCode) -> Encoding {
    let rows = code.instructions.iter().zip(&code.origins).map(|(decoded, origins)| {
        let Decoded { offset, instruction, .. } = decoded;
        EncodedRow {
            offset: *offset,
            dwords: code.dwords[*offset as usize..][..instruction.count().into()].to_vec(),
            fields: isa::bit_fields(instruction, |unit| origins[unit as usize].map(Origin::id)),
        }
    });
    Encoding { rows: rows.collect() }
}
