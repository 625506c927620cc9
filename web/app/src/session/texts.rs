//! Which text the editor shows. One that is a whole program is shown for every stage in it.

use protocol::message::TakenFor;

use super::Session;

impl Session {
    pub fn taken_for(&self) -> Option<&TakenFor> {
        self.taken_for.as_ref()
    }

    /// The stage under which a text is kept that is the whole program.
    pub fn holder(&self) -> Option<&String> {
        self.taken_for.as_ref()?.holder.as_ref()
    }

    /// The stage under which the text on show is kept, and which its spans name.
    pub fn source_stage(&self) -> &str {
        // A link may name no stage, and the catalog that decides it comes only with the compiler.
        let fallback = self.state.program.sources.last().filter(|_| self.state.stage.is_empty());
        self.holder().or(fallback.map(|source| &source.stage)).unwrap_or(&self.state.stage)
    }

    /// The stages that a whole program was found to have.
    pub(super) fn held_stages(&self) -> Option<&[String]> {
        let taken = self.taken_for.as_ref().filter(|taken| !taken.stages.is_empty())?;
        taken.holder.is_some().then_some(&taken.stages)
    }

    pub fn has_stage(&self, stage: &str) -> bool {
        let has_text = self.state.program.has_stage(stage);
        self.held_stages().map_or(has_text, |stages| stages.iter().any(|held| held == stage))
    }

    /// Keeps the same text on show, and a stage that it has.
    pub(super) fn take_for(&mut self, taken_for: Option<TakenFor>) {
        let shown = self.source_stage().to_owned();
        self.taken_for = taken_for;
        match self.held_stages() {
            Some(stages) if stages.contains(&self.state.stage) => {}
            Some([.., last]) => self.set_stage(last.clone()),
            _ => self.set_stage(shown),
        }
    }

    /// Files the text on show under the stage that it is.
    pub(super) fn move_source(&mut self, stage: String) {
        let from = self.source_stage().to_owned();
        let sources = &mut self.state.program.sources;
        sources.retain(|source| source.stage != stage);
        for source in sources.iter_mut().filter(|source| source.stage == from) {
            source.stage.clone_from(&stage);
        }
        self.taken_for = None;
        self.change_program();
    }
}
