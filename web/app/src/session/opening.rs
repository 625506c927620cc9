//! The parts of opening files or a link that have to wait for the compiler.

use protocol::message::File;
use protocol::{PassChoice, Program, Source, State};

use super::Session;

impl Session {
    /// The state that shows `files`, once the compiler has sorted them into stages.
    pub(super) fn state_of_files(
        &mut self,
        files: &[File],
        sources: Result<Vec<Source>, String>,
    ) -> Option<State> {
        let sources = match sources {
            Ok(sources) => sources,
            Err(cause) => {
                self.notify(format!("Nothing was opened: {cause}."));
                return None;
            }
        };
        let names: Vec<_> = files.iter().map(|file| file.name.as_str()).collect();
        let shown = sources.iter().find(|source| source.stage == self.stage());
        Some(State {
            title: names.join(", "),
            stage: Some(shown.or(sources.last())?.stage),
            program: Program {
                sources,
                target: self.state.program.target.clone(),
                ..Program::default()
            },
            panes: self.state.panes.clone(),
            mode: self.state.mode,
            ..State::default()
        })
    }

    /// Tells the user where the first results differ from what the sender of a link saw.
    pub(super) fn compare_with_link(&mut self) {
        let Some(link) = self.opened_link.take() else { return };
        if let (Some(then), Some(now)) = (&link.build, &self.state.build)
            && then.digest != now.digest
        {
            self.notify(format!(
                "This link was made by Slotscope {}, which emitted other machine code than this \
                 build of {} does. The panes may differ from what its sender saw.",
                then.version, now.version
            ));
        }
        if let (Some(wanted), Some(index)) = (&link.pass, self.pass_index()) {
            let found = PassChoice::of(&self.pass_names(), index);
            if (&found.name, found.run) != (&wanted.name, wanted.run) {
                self.notify(format!(
                    "The link's run of the pass {} no longer exists. This is the nearest.",
                    wanted.name
                ));
                self.state.pass = Some(found);
            }
        }
        if self.results.selected.as_ref().is_some_and(|selected| selected.moved) {
            self.notify("The link's selection no longer exists. This is the nearest.".into());
        }
    }
}
