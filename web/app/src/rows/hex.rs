//! Machine code, a dword a row, with its bits split into fields.

use view::{BitField, EncodedRow, Encoding, OriginId, Text, counted};
use yew::prelude::*;

use super::{Frame, RowSource, SMALL_CHARACTER, distinct, origin_attribute, tint};

/// The width of the offset, the hex digits and the bits, with the gaps between them.
const WIDTH: f64 = (4.0 + 8.0 + 32.0) * SMALL_CHARACTER + 40.0;

pub struct HexRows {
    encoding: Encoding,
    /// For each row, its instruction and which of that one's dwords it is.
    dwords: Vec<(usize, u32)>,
    /// The units in order of appearance, which gives each its colour.
    units: Vec<Text>,
}

/// Some bits of one dword: the whole or a part of a field, or padding.
#[derive(Debug, PartialEq)]
struct Piece<'a> {
    low_bit: u32,
    width: u32,
    field: Option<&'a BitField>,
}

/// Covers one dword of an instruction, from its highest bit down.
fn pieces(instruction: &EncodedRow, dword: u32) -> Vec<Piece<'_>> {
    let (base, mut covered, mut pieces) = (dword * 32, 0, Vec::new());
    let mut cover_to = |end: u32, field| {
        let end = end.saturating_sub(base).min(32);
        if end > covered {
            pieces.push(Piece { low_bit: covered, width: end - covered, field });
            covered = end;
        }
    };
    for field in &instruction.fields {
        cover_to(field.low_bit, None);
        cover_to(field.low_bit + field.width, Some(field));
    }
    cover_to(base + 32, None);
    pieces.reverse();
    pieces
}

impl HexRows {
    pub fn new(encoding: Encoding) -> Self {
        let (mut dwords, mut units) = (Vec::new(), Vec::new());
        for (index, instruction) in encoding.rows.iter().enumerate() {
            dwords.extend((0..instruction.dwords.len() as u32).map(|dword| (index, dword)));
            for field in &instruction.fields {
                if !units.contains(&field.unit) {
                    units.push(field.unit.clone());
                }
            }
        }
        Self { encoding, dwords, units }
    }

    fn unit_tint(&self, unit: &Text) -> Option<&'static str> {
        self.units.iter().position(|known| known == unit).map(tint)
    }

    fn piece(&self, piece: &Piece, value: u32, frame: &Frame) -> Html {
        let bits = (u64::from(value) >> piece.low_bit) & ((1 << piece.width) - 1);
        let digits = format!("{bits:0width$b}", width = piece.width as usize);
        let Some(field) = piece.field else {
            return html! { <span class="padding">{digits}</span> };
        };
        let place = match field.width {
            1 => format!("Bit {}.", field.low_bit),
            width => format!("Bits {}–{}.", field.low_bit, field.low_bit + width - 1),
        };
        html! {
            <span
                class={classes!("field", self.unit_tint(&field.unit), frame.marks.light(field.origin))}
                data-origin={origin_attribute(field.origin)}
                data-title={format!("{} · {} = {}", field.unit, field.name, field.meaning)}
                data-help={format!("{} {place}", field.help)}
            >{digits}</span>
        }
    }
}

impl RowSource for HexRows {
    fn row_count(&self) -> usize {
        self.dwords.len()
    }

    fn row_height(&self) -> f64 {
        19.0
    }

    fn width(&self, room: f64) -> f64 {
        WIDTH.max(room)
    }

    fn origins(&self, row: usize) -> Vec<OriginId> {
        let (index, dword) = self.dwords[row];
        distinct(pieces(&self.encoding.rows[index], dword).iter().map(|piece| piece.field?.origin))
    }

    fn text(&self, row: usize) -> String {
        let (index, dword) = self.dwords[row];
        let instruction = &self.encoding.rows[index];
        let fields = pieces(instruction, dword).into_iter().filter_map(|piece| piece.field);
        let names: String =
            fields.map(|it| format!(" {} {} {}", it.unit, it.name, it.meaning)).collect();
        format!("{:08x}{names}", instruction.dwords[dword as usize])
    }

    fn file(&self) -> (&'static str, String) {
        ("txt", self.encoding.text())
    }

    fn header(&self, _: &Frame) -> Html {
        html! {
            <div class="dword heads">
                <span class="step" data-help="The offset, in 32-bit dwords.">{"#"}</span>
                <span data-help="The dword in hexadecimal.">{"dword   "}</span>
                <span data-help="The same dword in binary, from the highest bit. Point at a field to see what it means.">{format!("{:32}", "fields")}</span>
                <span class="owners" data-help="The units that the fields belong to.">{"units"}</span>
            </div>
        }
    }

    fn row(&self, row: usize, frame: &Frame) -> Html {
        let (index, dword) = self.dwords[row];
        let instruction = &self.encoding.rows[index];
        let (value, pieces) = (instruction.dwords[dword as usize], pieces(instruction, dword));
        let units = distinct(pieces.iter().map(|piece| Some(&piece.field?.unit)));
        html! {
            <div class={classes!("dword", (dword == 0).then_some("first"))}>
                <span class="step">{instruction.offset + dword}</span>
                <span class="digits">{format!("{value:08x}")}</span>
                <span class="bits">{for pieces.iter().map(|piece| self.piece(piece, value, frame))}</span>
                <span class="owners">
                    for unit in units {
                        <span class={self.unit_tint(unit)}>{&**unit}</span>
                    }
                </span>
            </div>
        }
    }

    fn caption(&self) -> Html {
        html! { <span>{counted(self.dwords.len() as u32 * 4, "byte")}</span> }
    }
}

#[cfg(test)]
mod tests {
    use wasm_bindgen_test::wasm_bindgen_test;

    use super::*;

    #[wasm_bindgen_test]
    fn a_field_across_two_dwords_is_split_and_the_rest_is_padding() {
        let field = BitField {
            unit: "add".into(),
            name: "source".into(),
            low_bit: 28,
            width: 10,
            meaning: String::new(),
            help: "".into(),
            origin: None,
        };
        let instruction = EncodedRow { offset: 0, dwords: vec![0, 0], fields: vec![field] };
        let shape = |dword| -> Vec<_> {
            let pieces = pieces(&instruction, dword).into_iter();
            pieces.map(|piece| (piece.low_bit, piece.width, piece.field.is_some())).collect()
        };
        assert_eq!(shape(0), [(28, 4, true), (0, 28, false)]);
        assert_eq!(shape(1), [(6, 26, false), (0, 6, true)]);
    }
}
