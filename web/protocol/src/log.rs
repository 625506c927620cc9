//! What the page knows of a driver's log or of bare words: whose code it is, what else the text
//! holds, and how little of it a link needs.

use serde::{Deserialize, Serialize};
use view::OriginId;

use crate::{Stage, State, debug};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LogInfo {
    /// The chip that the text is for.
    pub target: String,
    /// The application's shaders come before the driver's.
    pub shaders: Vec<LogShader>,
    /// The stages whose code was read from the text. It is empty if the log's NIR was compiled.
    pub imported: Vec<ImportedStage>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LogShader {
    pub number: u32,
    pub stage: Stage,
    pub title: String,
    pub is_applications: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImportedStage {
    pub stage: Stage,
    /// Such as `Mesa's code`.
    pub label: String,
    pub title: String,
    /// The shader's number in the log. Bare words have none.
    pub number: Option<u32>,
    pub has_nir: bool,
    /// The ranges of the text that suffice to read this stage again, in the editor's units. If there
    /// are none, the whole text is needed.
    pub needed: Vec<(u32, u32)>,
    /// The shader's number in the trimmed text, if that holds other shaders too.
    pub number_when_trimmed: Option<u32>,
    /// The stage's origins are lower by this much when the trimmed text is read.
    pub first_origin: OriginId,
}

impl LogInfo {
    pub fn stage(&self, stage: Stage) -> Option<&ImportedStage> {
        self.imported.iter().find(|imported| imported.stage == stage)
    }
}

impl ImportedStage {
    /// The same view of a log that is cut down to this stage. The log is the text of `tab`.
    pub fn trim(&self, state: &State, tab: Stage) -> State {
        let (whole, mut state) = (debug::digest(&state.program), state.clone());
        state.program.sources.retain(|source| source.stage == tab);
        let ([source], false) = (&mut state.program.sources[..], self.needed.is_empty()) else {
            return state;
        };
        let units: Vec<u16> = source.text.encode_utf16().collect();
        let stretch = |&(start, end): &(u32, u32)| {
            let kept = units.get(start as usize..end as usize).unwrap_or_default();
            String::from_utf16_lossy(kept) + "\n"
        };
        source.text = self.needed.iter().map(stretch).collect();
        state.program.options.log_shader = self.number_when_trimmed;
        if let Some(found) = state.debug.miscompile.as_mut().filter(|it| it.program == whole) {
            found.program = debug::digest(&state.program);
        }
        // The digest is of all stages, and the words are in the link anyway.
        state.build = None;
        if let Some(selection) = &mut state.selection {
            selection.origin = selection.origin.and_then(|it| it.checked_sub(self.first_origin));
            if let Some(span) = &mut selection.span {
                (span.start, span.end) = (self.moved(span.start), self.moved(span.end));
            }
        }
        state
    }

    fn moved(&self, offset: u32) -> u32 {
        let before = |&(start, end): &(u32, u32)| offset.clamp(start, end + 1) - start;
        self.needed.iter().map(before).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Selection, SourceSpan};

    #[test]
    fn trimming_carries_the_selection_along() {
        let selection = |start, origin| {
            let span =
                Some(SourceSpan { stage: Stage::Fragment, file: None, start, end: start + 4 });
            Some(Selection { span, origin: Some(origin) })
        };
        let mut state = State { selection: selection(22, 50), ..State::default() };
        state.program.set_text(Stage::Fragment, "🎨 page\nnir\nnoise\nthe word\nmore".into());
        state.program.options.log_shader = Some(7);
        let needed = vec![(8, 11), (18, 26)];
        let imported = ImportedStage {
            stage: Stage::Fragment,
            label: String::new(),
            title: String::new(),
            number: None,
            has_nir: false,
            needed,
            number_when_trimmed: None,
            first_origin: 40,
        };
        let trimmed = imported.trim(&state, Stage::Fragment);
        assert_eq!(trimmed.program.text(Stage::Fragment), "nir\nthe word\n");
        assert_eq!(trimmed.selection, selection(8, 10));
        assert_eq!(trimmed.program.options.log_shader, None);
    }
}
