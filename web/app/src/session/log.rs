//! What follows from the text being a driver's log.

use protocol::log::{ImportedStage, LogInfo};
use protocol::message::Verdict;
use protocol::{Options, State};

use super::Session;
use crate::action::Action;

impl Session {
    pub fn log(&self) -> Option<&LogInfo> {
        self.results.outcome.as_ref()?.log.as_ref()
    }

    /// Whether the code on show is that of the user's own compiler.
    pub fn is_external(&self) -> bool {
        self.state.program.options.external && self.is_glsl()
    }

    /// Whether another compiler could take the text. The same texts can be reduced.
    pub fn is_glsl(&self) -> bool {
        self.recognition().is_none_or(|it| it.why_no_reduction.is_none())
    }

    /// The stage being shown, if its code was read and not compiled.
    pub fn imported(&self) -> Option<&ImportedStage> {
        self.log()?.stage(self.stage())
    }

    /// The log's shader on show, if a link may leave the rest out without changing the verdict.
    pub fn sole_shared_shader(&self) -> Option<&ImportedStage> {
        let (shown, verdicts) =
            (self.imported().filter(|_| !self.is_external())?, self.shader_verdicts()?);
        let is_dispensable = |number| {
            shown.number == Some(number)
                || matches!(verdicts.get(&number), Some(Verdict::Agrees(_)))
        };
        let mut own = self.log()?.shaders.iter().filter(|it| it.is_applications);
        let has_fixed_inputs = !self.state.program.options.inputs.is_empty();
        (self.is_current()
            && !has_fixed_inputs
            && self.state.program.options.patches.is_empty()
            && own.all(|it| is_dispensable(it.number)))
        .then_some(shown)
    }

    /// What a link to this view holds.
    pub fn shared_state(&self) -> State {
        match self.sole_shared_shader() {
            Some(imported) => imported.trim(&self.state, self.source_stage()),
            None => {
                let mut state = self.state.clone();
                let has_use = state
                    .compare
                    .baseline
                    .iter()
                    .chain([&state.program])
                    .any(|it| it.options.external);
                state.program.logged.take_if(|_| !has_use);
                state
            }
        }
    }

    pub(super) fn pick_shader(&mut self, log_shader: Option<u32>) {
        self.deselect();
        self.act(Action::ChoosePass(None));
        self.act(Action::SetOptions(Options { log_shader, ..self.state.program.options.clone() }));
        (self.state.debug, self.seeks_stage) = (Default::default(), true);
        self.change_subject();
    }

    /// Starts a log that was just pasted on its own chip, and forgets a shader that it lacks.
    pub(super) fn adopt_log(&mut self) {
        let target = self.log().filter(|_| !self.is_external()).map(|log| log.target.clone());
        let earlier = std::mem::replace(&mut self.logged_target, target.clone());
        let mut shaders = self.log().into_iter().flat_map(|log| &log.shaders);
        let is_gone = |number| !shaders.any(|shader| shader.number == number);
        if self.state.program.options.log_shader.is_some_and(is_gone) {
            self.pick_shader(None);
        }
        // Only a saved state has a build at this point, and its target was chosen on purpose.
        let is_new = target != earlier && self.state.build.is_none();
        let Some(target) = target.filter(|_| is_new) else { return };
        // A log that is pasted into a blank tab sets the other tabs aside, and so is a new document too.
        if self.is_edited {
            self.start_clean();
            self.logged_target = Some(target.clone());
        }
        self.checks.seeks_failure = true;
        if target != self.state.program.target {
            self.act(Action::SetTarget(target));
        }
    }
}
