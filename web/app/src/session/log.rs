//! What follows from the text being a driver's log.

use protocol::log::{ImportedStage, LogInfo};
use protocol::{Options, State};

use super::Session;
use crate::action::Action;

impl Session {
    pub fn log(&self) -> Option<&LogInfo> {
        self.results.outcome.as_ref()?.log.as_ref()
    }

    /// The stage being shown, if its code was read and not compiled.
    pub fn imported(&self) -> Option<&ImportedStage> {
        self.log()?.stage(self.stage())
    }

    /// What a link to this view holds: of a log, only the shader being shown.
    pub fn shared_state(&self) -> State {
        match self.imported().filter(|_| self.is_current()) {
            Some(imported) => imported.trim(&self.state, self.source_stage()),
            None => self.state.clone(),
        }
    }

    /// Switches to the chip of a log that was just pasted, and forgets a shader that it lacks.
    pub(super) fn adopt_log_target(&mut self) {
        let target = self.log().map(|log| log.target.clone());
        let earlier = std::mem::replace(&mut self.logged_target, target.clone());
        let program = &self.state.program;
        let mut shaders = self.log().into_iter().flat_map(|log| &log.shaders);
        let is_gone = |number| !shaders.any(|shader| shader.number == number);
        // Only a saved state has a build at this point, and its target was chosen on purpose.
        let is_new = target != earlier && self.state.build.is_none();
        let target = target.filter(|target| is_new && *target != program.target);
        if program.options.log_shader.is_some_and(is_gone) {
            self.act(Action::SetOptions(Options { log_shader: None, ..program.options.clone() }));
        }
        if let Some(target) = target {
            self.act(Action::SetTarget(target));
        }
    }
}
