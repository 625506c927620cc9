//! Starting a new document, and the parts of opening one that have to wait for the compiler.

use protocol::message::{File, Opened};
use protocol::{Options, PassChoice, Program, State};

use super::Session;
use crate::action::Action;
use crate::learn;

impl Session {
    /// Forgets all that was about the text that has just been replaced. The target, the compiler's
    /// settings, the layout and a pin stay.
    pub(super) fn start_clean(&mut self) {
        self.choose_pass(None);
        let state = &mut self.state;
        state.title.clear();
        state.program.options.forget_document();
        (state.debug, state.tune, self.debug, self.tune) = Default::default();
        learn::forget_document(&mut state.learn);
        (self.logged_target, self.is_edited, self.checks.seeks_failure) = (None, false, true);
        self.change_program();
    }

    /// A machine's description takes effect at once. Shaders wait for the compiler to sort them.
    pub(super) fn open_files(&mut self, mut files: Vec<File>) {
        let mut targets = self.catalog.iter().flat_map(|it| &it.targets);
        let described = targets.find(|it| !it.machines.is_empty()).map(|it| it.choice.name.clone());
        if let Some(target) = described
            && let Some(index) = files.iter().position(|it| it.name.ends_with(".machine"))
        {
            self.state.program.options.machine = Some(files.remove(index).text);
            self.act(Action::SetTarget(target));
        }
        self.files = files;
    }

    /// The state that shows some files, once the compiler has sorted them. There is none if they
    /// belong to the program that is open.
    pub(super) fn state_of_files(&mut self, opened: Result<Opened, String>) -> Option<State> {
        let Opened { sources, includes, title, notice } = match opened {
            Ok(opened) => opened,
            Err(cause) => {
                self.notify(format!("Nothing was opened: {cause}."));
                return None;
            }
        };
        if sources.is_empty() {
            self.state.program.includes = includes;
            self.state.program.unify_line_ends();
            self.document += 1;
            self.deselect();
            self.change_program();
            return None;
        }
        self.opening_notice = notice;
        let shown = sources.iter().find(|source| source.stage == self.stage());
        Some(State {
            title,
            stage: Some(shown.or(sources.last())?.stage),
            program: Program {
                sources,
                includes,
                target: self.state.program.target.clone(),
                // Like the target, the machine says what the shader is compiled for.
                options: Options {
                    machine: self.state.program.options.machine.clone(),
                    ..Options::default()
                },
                logged: None,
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
