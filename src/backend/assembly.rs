//! What the assemblers share: bits that Mesa's syntax loses, and text that stands beside its hex.
//!
//! An assembler makes one choice for each bit that the text leaves open. Where a word differs from
//! that choice, its text ends in a list of fields, such as `{texl.explicit=1}`.

use base::source::cursor::{Cursor, Parsed, require};
use base::source::{Diagnostic, Span};

use crate::log::Line;

pub const LOST_BITS_HELP: &str =
    "Fields that Mesa's syntax does not show. The assembler reads them.";

#[derive(Default)]
pub struct Assembled {
    pub dwords: Vec<u32>,
    /// The entries of the layout's state that follow from the text.
    pub state: Vec<(&'static str, u32)>,
    pub warnings: Vec<Diagnostic>,
}

/// A field of an instruction. Its bits are counted from bit 0 of the first dword.
pub struct NamedField {
    pub name: String,
    pub low: u32,
    pub width: u32,
}

impl NamedField {
    fn bits(&self) -> impl DoubleEndedIterator<Item = (usize, u32)> + use<> {
        (self.low..self.low + self.width).map(|bit| (bit as usize / 32, bit % 32))
    }

    fn get(&self, dwords: &[u32]) -> u32 {
        self.bits().rfold(0, |value, (dword, bit)| value << 1 | dwords[dword] >> bit & 1)
    }

    fn set(&self, dwords: &mut [u32], value: u32) {
        for (rank, (dword, bit)) in self.bits().enumerate() {
            dwords[dword] = dwords[dword] & !(1 << bit) | (value >> rank & 1) << bit;
        }
    }
}

/// The fields, followed by a field for each single bit, since some bits have no other name.
fn with_single_bits(
    fields: impl Iterator<Item = NamedField>,
    dwords: usize,
) -> impl Iterator<Item = NamedField> {
    let bit = |low| NamedField { name: format!("bit{low}"), low, width: 1 };
    fields.chain((0..32 * dwords as u32).map(bit))
}

/// Lists the fields in which `actual` differs from the word that its text `implies`.
pub fn lost_bits(
    fields: impl Iterator<Item = NamedField>,
    mut implied: Vec<u32>,
    actual: &[u32],
) -> Option<String> {
    let mut list = Vec::new();
    for field in with_single_bits(fields, actual.len()) {
        if implied == actual {
            break;
        }
        let value = field.get(actual);
        if field.get(&implied) != value {
            field.set(&mut implied, value);
            list.push(format!("{}={value}", field.name));
        }
    }
    (!list.is_empty()).then(|| format!("{{{}}}", list.join(" ")))
}

/// Splits an instruction's text from the list of fields that may end it.
pub fn split_lost_bits(text: &str) -> (&str, &str) {
    let parts = text.trim_end().strip_suffix('}').and_then(|it| it.split_once('{'));
    parts.unwrap_or((text, ""))
}

/// Sets the fields of a `list`. That must not change the text, which `print` gives for any words.
pub fn restore_bits(
    fields: impl Iterator<Item = NamedField>,
    list: &str,
    dwords: &mut [u32],
    print: impl Fn(&[u32]) -> Option<String>,
) -> Parsed<()> {
    if list.trim().is_empty() {
        return Ok(());
    }
    let (fields, text) = (Vec::from_iter(with_single_bits(fields, dwords.len())), print(dwords));
    for item in list.split_whitespace() {
        let (name, value) = item.split_once('=').unwrap_or((item, ""));
        let field = fields.iter().find(|field| field.name == name);
        let field = field.ok_or_else(|| format!("this instruction has no field `{name:.40}`"))?;
        let mut value = Cursor(value);
        field.set(dwords, value.digits(u32::MAX >> (32 - field.width))?);
        value.expect_end()?;
    }
    require(print(dwords) == text, || {
        format!("`{{{list:.80}}}` contradicts the text before it; delete one of the two")
    })
}

/// The lines that are not comments.
pub fn code_lines<'a, 'b>(lines: &'a [Line<'b>]) -> impl Iterator<Item = &'a Line<'b>> {
    lines.iter().filter(|line| !["#", "//", ";"].iter().any(|it| line.text.starts_with(it)))
}

/// Compares the operations that are `written` beside some hex with those that the hex `encodes`.
/// `reprint` assembles the written ones and disassembles them again.
///
/// Mesa's releases spell some operands differently. So if the mnemonics agree, operands that cannot
/// be read are only a warning.
pub fn compare_with_hex(
    span: Span,
    written: &[&str],
    encodes: &[String],
    reprint: impl FnOnce() -> Parsed<Vec<String>>,
) -> Option<Diagnostic> {
    let encodes = Vec::from_iter(encodes.iter().map(|it| view::single_spaced(it)));
    if written.iter().map(|it| view::single_spaced(it)).eq(encodes.iter().cloned()) {
        return None;
    }
    let mnemonics =
        |texts: &[&str]| Vec::from_iter(texts.iter().map(|it| Cursor(it).name().to_owned()));
    let encoded = Vec::from_iter(encodes.iter().map(String::as_str));
    match reprint() {
        Ok(texts) if texts.iter().map(|it| view::single_spaced(it)).eq(encodes.iter().cloned()) => {
            None
        }
        Err(why) if mnemonics(written) == mnemonics(&encoded) => Some(Diagnostic::warning(
            span,
            format!("only the hex of this line counts, since its text cannot be read: {why}"),
        )),
        _ => {
            let message =
                format!("this text disagrees with its hex, which encodes `{}`", encodes.join(", "));
            Some(
                Diagnostic::error(span, message)
                    .with_help("change the text and the hex together, or make a patch"),
            )
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fields() -> impl Iterator<Item = NamedField> {
        [("shown", 0, 8), ("hidden", 30, 4)].into_iter().map(|(name, low, width)| NamedField {
            name: name.into(),
            low,
            width,
        })
    }

    #[test]
    fn lost_bits_come_back_by_field_or_singly_but_never_against_the_text() {
        let actual = [0x4000_0007, 0x0000_0102];
        let list = lost_bits(fields(), vec![7, 0], &actual).unwrap();
        assert_eq!(list, "{hidden=9 bit40=1}");
        let print = |dwords: &[u32]| Some((dwords[0] & 255).to_string());
        let mut dwords = [7, 0];
        restore_bits(fields(), split_lost_bits(&list).1, &mut dwords, print).unwrap();
        assert_eq!(dwords, actual);
        assert!(
            restore_bits(fields(), "shown=8", &mut dwords, print)
                .unwrap_err()
                .contains("contradicts")
        );
        assert!(restore_bits(fields(), "hidden=16", &mut dwords, print).is_err());
    }
}
