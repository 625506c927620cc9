//! Which text the editor shows. A text that is a whole program is shown for every stage in it.

use protocol::message::Recognition;
use protocol::{Include, Patch, SourceSpan, Stage, State};

use super::Session;
use crate::results::Shared;

impl Session {
    /// The stage whose output the panes show.
    pub fn stage(&self) -> Stage {
        self.state.shown_stage()
    }

    pub fn recognition(&self) -> Option<&Recognition> {
        self.recognition.as_ref()
    }

    /// The tab whose text is compiled alone, if there is one.
    pub fn sole_tab(&self) -> Option<Stage> {
        self.recognition.as_ref()?.sole_tab
    }

    /// The stage under which the editor's text is kept, and which its spans name.
    pub fn source_stage(&self) -> Stage {
        self.sole_tab().unwrap_or_else(|| self.stage())
    }

    /// The user's edit of a stage's assembly, whether or not it still applies.
    pub fn patch(&self, stage: Stage) -> Option<&Patch> {
        self.state.program.options.patches.iter().find(|it| it.stage == stage)
    }

    /// Whether the stage has a patch that still fits its code.
    pub fn is_patched(&self, stage: Stage) -> bool {
        let outcome = self.results.outcome.as_ref();
        self.patch(stage).is_some() && outcome.is_none_or(|it| !it.stale_patches.contains(&stage))
    }

    /// The included file that the editor shows, if it shows one.
    pub fn file(&self) -> Option<&str> {
        self.state.file.as_deref()
    }

    pub fn shown_text(&self) -> &str {
        let program = &self.state.program;
        let included = self.file().and_then(|name| program.include(name));
        included.map_or(program.text(self.source_stage()), |it| &it.text)
    }

    /// A stretch of the text that the editor shows.
    pub fn shown_span(&self, start: u32, end: u32) -> SourceSpan {
        SourceSpan { stage: self.source_stage(), file: self.state.file.clone(), start, end }
    }

    pub(super) fn set_shown_text(&mut self, text: String) {
        let (stage, State { program, file, .. }) = (self.source_stage(), &mut self.state);
        match program.includes.iter_mut().find(|it| Some(&it.name) == file.as_ref()) {
            Some(included) => included.text = text,
            None => program.set_text(stage, text),
        }
    }

    pub(super) fn show_file(&mut self, file: Option<String>) {
        if file != self.state.file {
            (self.state.file, self.cursor_request, self.scroll_request) = (file, None, None);
            // The costs beside the lines are those of the other text.
            self.exchange.outdate();
        }
    }

    pub(super) fn add_and_show_file(&mut self, name: String) {
        if self.state.program.include(&name).is_none() {
            self.state.program.includes.push(Include { name: name.clone(), text: String::new() });
            self.change_program();
        }
        self.show_file(Some(name));
    }

    /// The stages that were found in the sole tab's text.
    pub(super) fn sole_tab_stages(&self) -> Option<&[Stage]> {
        let Recognition { sole_tab, stages, .. } = self.recognition.as_ref()?;
        (sole_tab.is_some() && !stages.is_empty()).then_some(stages)
    }

    pub fn has_stage(&self, stage: Stage) -> bool {
        match self.sole_tab_stages() {
            Some(stages) => stages.contains(&stage),
            None => self.state.program.has_stage(stage),
        }
    }

    /// The editor keeps its text, and the panes move to a stage that the text has.
    pub(super) fn set_recognition(&mut self, recognition: Option<Recognition>) {
        let shown = self.source_stage();
        self.recognition = recognition;
        match self.sole_tab_stages() {
            Some(stages) if stages.contains(&self.stage()) => {}
            Some(&[.., last]) => self.set_stage(last),
            _ => self.set_stage(shown),
        }
    }

    /// Scrolls the editor to the stage that the user has chosen, in a text that holds several.
    pub(super) fn scroll_to_stage(&mut self) {
        let overview = self.results.overview.as_ref().filter(|it| !it.stale);
        if std::mem::take(&mut self.seeks_stage) && self.state.file.is_none() {
            self.scroll_request = overview.and_then(|it| it.value.text_start).map(Shared::new);
        }
    }

    /// Moves the editor's text to the tab of `stage`.
    pub(super) fn move_source(&mut self, stage: Stage) {
        let from = self.source_stage();
        let sources = &mut self.state.program.sources;
        sources.retain(|source| source.stage != stage);
        for source in sources.iter_mut().filter(|source| source.stage == from) {
            source.stage = stage;
        }
        self.recognition = None;
        self.change_program();
    }
}
