//! Keeps the results in step with the state: asks whatever is wanted and not yet answered, and
//! drops the answers that come too late.

use std::collections::BTreeMap;

use protocol::message::{Answer, File, Question, View};
use protocol::{PassChoice, Program, Source, State};

use super::Session;
use crate::connection::Reply;
use crate::results::{Shared, Slot};

#[derive(Default)]
pub struct Ledger {
    /// The program that the worker holds.
    compiled: Option<Program>,
    /// The questions about it whose answers are in the results.
    answered: BTreeMap<Slot, Question>,
    sent: Vec<(Slot, Question)>,
    /// The state has moved on since the batch was sent.
    outdated: bool,
    /// The worker failed on this very state, and would again.
    failed: bool,
    discard: bool,
}

impl Ledger {
    pub fn outdate(&mut self) {
        (self.outdated, self.failed) = (true, false);
        self.answered.clear();
    }

    /// The results go when the next ones come, so that the panes do not flash empty.
    pub fn discard_results(&mut self) {
        self.outdate();
        self.compiled = None;
        self.discard = true;
    }
}

impl Session {
    pub fn is_batch_outdated(&self) -> bool {
        self.asking.outdated
    }

    /// Whether the results are about the program as it now stands.
    pub fn is_current(&self) -> bool {
        self.asking.failed || self.asking.answered.contains_key(&Slot::Overview)
    }

    pub fn has_failed(&self) -> bool {
        self.asking.failed
    }

    /// The next batch, if there is anything to ask. [`Session::hear`] takes its reply.
    pub fn next_questions(&mut self) -> Vec<Question> {
        let mut batch = Vec::new();
        if !self.asking.failed {
            if self.catalog.is_none() {
                batch.push((Slot::Catalog, Question::Catalog));
            } else if self.document > 0 {
                batch = self.questions_about_program();
            }
        }
        if !self.files.is_empty() {
            let (files, stage) = (std::mem::take(&mut self.files), self.state.stage.clone());
            batch = vec![(Slot::Files, Question::Recognise { files, stage })];
        }
        self.asking.outdated = false;
        self.asking.sent = batch;
        self.asking.sent.iter().map(|(_, question)| question.clone()).collect()
    }

    fn questions_about_program(&mut self) -> Vec<(Slot, Question)> {
        let stage = || self.state.stage.clone();
        let mut wanted = vec![(Slot::Overview, Question::Overview { stage: stage() })];
        let visible = self.panes().into_iter().filter(|&pane| self.is_visible(pane));
        let mut views: Vec<_> = visible.filter_map(|pane| self.view(pane)).collect();
        views.sort();
        views.dedup();
        for view in views {
            let (stage, pass) = (stage(), self.state.pass.clone());
            let question = match view {
                View::NirGraph => Question::Graph { stage, view, pass },
                View::CodeGraph => Question::Graph { stage, view, pass: None },
                View::History => Question::History { stage, pointer: self.selecting.clone() },
                _ => Question::View { stage, view },
            };
            wanted.push((Slot::View(view), question));
        }
        if let Some(pass) = self.state.pass.clone() {
            wanted.push((Slot::Pass, Question::Pass { stage: stage(), pass }));
        }
        if let Some(pointer) = self.selecting.clone() {
            wanted.push((Slot::Selected, Question::Explanation { stage: stage(), pointer }));
        }
        if let Some(pointer) = self.pointing.clone() {
            wanted.push((Slot::Pointed, Question::Relatives { stage: stage(), pointer }));
        }
        let mode = self.mode();
        let own = mode.tool().questions(self).into_iter().enumerate();
        wanted.extend(own.map(|(place, question)| (Slot::Tool(mode, place), question)));

        let Ledger { compiled, answered, .. } = &mut self.asking;
        answered.retain(|slot, _| {
            wanted.iter().any(|(wanted, _)| wanted == slot) || matches!(slot, Slot::View(_))
        });
        if compiled.as_ref() == Some(&self.state.program) {
            wanted.retain(|(slot, question)| answered.get(slot) != Some(question));
        } else {
            wanted.insert(0, (Slot::Compile, Question::Compile(self.state.program.clone())));
        }
        wanted
    }

    /// Returns the state that some files amount to, for the caller to open.
    pub fn hear(&mut self, reply: Reply) -> Option<State> {
        let sent = std::mem::take(&mut self.asking.sent);
        let answers = match reply {
            Reply::Answers(answers) => answers,
            Reply::Failed(cause) if !self.asking.outdated => {
                self.clear_if_discarded();
                self.results.fail(cause);
                (self.asking.compiled, self.asking.failed) = (None, true);
                return None;
            }
            Reply::Failed(_) | Reply::Lost => {
                self.asking.compiled = None;
                if let Some((_, Question::Recognise { files, .. })) = sent.into_iter().next() {
                    self.files = files;
                }
                return None;
            }
        };
        for ((slot, question), answer) in sent.into_iter().zip(answers) {
            match (question, answer) {
                (_, Answer::Catalog(catalog)) => {
                    self.catalog = Some(Shared::new(catalog));
                    self.fit_to_catalog();
                }
                (Question::Recognise { files, .. }, Answer::Sources(sources)) => {
                    return self.state_of_files(&files, sources);
                }
                (Question::Compile(_), _) if self.asking.outdated => self.asking.compiled = None,
                _ if self.asking.outdated => {}
                (question, answer) => self.accept(slot, question, answer),
            }
        }
        if self.is_current() {
            self.compare_with_link();
        }
        None
    }

    fn clear_if_discarded(&mut self) {
        if std::mem::take(&mut self.asking.discard) {
            self.results = self.results.successor();
        }
    }

    fn accept(&mut self, slot: Slot, question: Question, answer: Answer) {
        let is_withdrawn = match slot {
            Slot::Pass => self.state.pass.is_none(),
            Slot::Selected => self.selecting.is_none(),
            Slot::Pointed => self.pointing.is_none(),
            Slot::Tool(mode, place) => mode.tool().questions(self).get(place) != Some(&question),
            _ => false,
        };
        if is_withdrawn {
            return;
        }
        self.clear_if_discarded();
        match slot {
            Slot::Tool(mode, _) => mode.tool().hear(self, question.clone(), answer),
            _ => self.results.store(slot, answer),
        }
        if slot == Slot::Selected {
            self.state.selection =
                self.results.selected.as_ref().and_then(|it| it.selection.clone());
        }
        if let Question::Compile(program) = question {
            self.asking.answered.clear();
            self.asking.compiled = Some(program);
            self.take_for(self.results.outcome.as_ref().and_then(|it| it.taken_for.clone()));
            self.follow_log();
        } else {
            self.asking.answered.insert(slot, question);
        }
        self.state.build = self.results.outcome.as_ref().map(|outcome| outcome.build.clone());
    }

    fn state_of_files(
        &mut self,
        files: &[File],
        sources: Result<Vec<Source>, String>,
    ) -> Option<State> {
        let sources =
            sources.map_err(|cause| self.notify(format!("Nothing was opened: {cause}."))).ok()?;
        let names: Vec<_> = files.iter().map(|file| file.name.as_str()).collect();
        let has_same_stage = sources.iter().any(|source| source.stage == self.state.stage);
        Some(State {
            title: names.join(", "),
            stage: if has_same_stage { &self.state.stage } else { &sources.last()?.stage }.clone(),
            program: Program {
                sources,
                target: self.state.program.target.clone(),
                ..Program::default()
            },
            panes: self.state.panes.clone(),
            mode: self.state.mode.clone(),
            ..State::default()
        })
    }

    fn compare_with_link(&mut self) {
        let Some(promised) = self.promised.take() else { return };
        if let (Some(then), Some(now)) = (&promised.build, &self.state.build)
            && then.digest != now.digest
        {
            self.notify(format!(
                "This link was made by Slotscope {}, which emitted other machine code than this \
                 build of {} does. The panes may differ from what its sender saw.",
                then.version, now.version
            ));
        }
        if let (Some(wanted), Some(index)) = (&promised.pass, self.pass_index()) {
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
