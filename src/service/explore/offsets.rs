//! Converts between the compiler's spans, in bytes, and the editor's.

use base::source::{FileId, Span, Stage};
use cranelift_entity::EntityRef;
use driver::Request;
use protocol::SourceSpan;

/// The tables for the files of a request, each of which is named after the tab that holds it.
pub struct Offsets {
    /// The sources, and then the included files.
    files: Vec<FileOffsets>,
    sources: usize,
}

struct FileOffsets {
    stage: Option<Stage>,
    included: Option<String>,
    /// Pairs of an offset in bytes and the same offset in the editor's units. There is one for the
    /// start, and one after each character that the two count differently.
    anchors: Vec<(u32, u32)>,
}

impl Offsets {
    pub fn new(request: &Request) -> Self {
        let file = |stage, included, text| FileOffsets { stage, included, anchors: anchors(text) };
        let sources =
            request.files.iter().map(|it| file(Stage::from_file_name(&it.name), None, &it.text));
        let included = request.library.files.iter();
        let included =
            included.map(|it| file(Some(Stage::Fragment), Some(it.name.clone()), &it.text));
        Self { files: sources.chain(included).collect(), sources: request.files.len() }
    }

    /// A lone source holds every stage.
    pub fn file_of(&self, stage: Stage) -> Option<FileId> {
        let holds = |file: &FileOffsets| self.sources == 1 || file.stage == Some(stage);
        self.files[..self.sources].iter().position(holds).map(FileId::new)
    }

    /// The included file of this name, or without one the source of the stage.
    pub fn shown_file(&self, stage: Stage, name: Option<&str>) -> Option<FileId> {
        match name {
            Some(_) => {
                self.files.iter().position(|it| it.included.as_deref() == name).map(FileId::new)
            }
            None => self.file_of(stage),
        }
    }

    /// Text that the compiler added has no span in the editor.
    pub fn to_editor(&self, span: Span) -> Option<SourceSpan> {
        let FileOffsets { stage, included, anchors } = self.files.get(span.file.index())?;
        let convert = |offset: u32| {
            let (bytes, units) = anchors[anchors.partition_point(|anchor| anchor.0 <= offset) - 1];
            units + (offset - bytes)
        };
        let stage = (*stage)?;
        Some(SourceSpan {
            stage,
            file: included.clone(),
            start: convert(span.start),
            end: convert(span.end),
        })
    }

    /// The span may come from a link, so the result need not lie within the text.
    pub fn to_compiler(&self, span: &SourceSpan) -> Option<Span> {
        let file = self.shown_file(span.stage, span.file.as_deref())?;
        let anchors = &self.files[file.index()].anchors;
        let convert = |offset: u32| {
            let (bytes, units) = anchors[anchors.partition_point(|anchor| anchor.1 <= offset) - 1];
            bytes.saturating_add(offset - units)
        };
        Some(Span { file, start: convert(span.start), end: convert(span.end.max(span.start)) })
    }
}

fn anchors(text: &str) -> Vec<(u32, u32)> {
    let (mut anchors, mut units) = (vec![(0, 0)], 0);
    if text.is_ascii() && !text.contains('\r') {
        return anchors;
    }
    for (offset, character) in text.char_indices() {
        let ends_crlf = character == '\n' && text[..offset].ends_with('\r');
        units += if ends_crlf { 0 } else { character.len_utf16() as u32 };
        if ends_crlf || !character.is_ascii() {
            anchors.push(((offset + character.len_utf8()) as u32, units));
        }
    }
    anchors
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_characters_and_crlf_count_as_the_editor_counts_them() {
        let text = "é🎨\r\nword;";
        let file = driver::InputFile {
            name: "a.fs".into(),
            text: text.into(),
            stage: Some(Stage::Fragment),
        };
        let offsets = Offsets::new(&Request::new(vec![file], slotscope::targets::NIR));
        let word = Span::new(FileId::new(0), 8..12);
        assert_eq!(&text[word.bytes()], "word");
        let in_editor = SourceSpan { stage: Stage::Fragment, file: None, start: 4, end: 8 };
        assert_eq!(offsets.to_compiler(&in_editor), Some(word));
        assert_eq!(offsets.to_editor(word), Some(in_editor));
    }
}
