//! Shows the code of the user's own compiler, which `slotscope serve --compiler` runs.

use protocol::request::RunCompiler;
use protocol::{LoggedRun, Options, Program};

use super::Session;
use crate::action::Action;
use crate::query::Query;

impl Session {
    /// Whether the panes must wait for the server.
    pub fn awaits_compiler(&self) -> bool {
        let program = &self.state.program;
        self.has_compiler && program.options.external && program.current_run().is_none()
    }

    pub fn compiler_job(&self) -> Option<Query> {
        let program = Program { logged: None, ..self.state.program.clone() };
        (self.catalog.is_some() && self.awaits_compiler())
            .then(|| Query::new(RunCompiler { program }, Session::keep_run))
    }

    fn keep_run(&mut self, run: Option<LoggedRun>) {
        let Some(run) = run else {
            return self.compiler_failed("it cannot take this program".into());
        };
        let target = run.target.clone();
        let is_first = self.state.program.logged.replace(run).is_none();
        self.exchange.outdate();
        if target != self.state.program.target {
            self.act(Action::SetTarget(target));
            let label = self.target().map(|it| it.choice.label.clone()).unwrap_or_default();
            if !is_first {
                self.notify(format!("Your compiler makes code for {label}."));
            }
        }
    }

    pub fn compiler_failed(&mut self, cause: String) {
        self.notify(format!(
            "This is Slotscope’s code, since your compiler is out of reach: {cause}."
        ));
        self.act(Action::UseCompiler(false));
    }

    pub(super) fn use_compiler(&mut self, external: bool) {
        self.act(Action::ChoosePass(None));
        self.act(Action::SetOptions(Options { external, ..self.state.program.options.clone() }));
        self.state.debug = Default::default();
        self.change_subject();
    }

    /// Without the compiler, a log from a link holds only while the text and the target stay.
    pub(super) fn drop_stale_log(&mut self) {
        let program = &mut self.state.program;
        if !self.has_compiler && program.options.external && program.current_run().is_none() {
            program.options.external = false;
            self.notify("The other compiler’s log is for another text or chip, so this is Slotscope’s code.".into());
        }
    }
}
