//! The state of the page, free of the browser: what the user has chosen, and what follows from it.

mod check;
mod exchange;
mod external;
mod log;
mod opening;
mod panes;
mod queries;
#[cfg(test)]
mod tests;
mod texts;

use protocol::message::{Catalog, File, PassRun, Pointer, Recognition, TargetInfo};
use protocol::{Options, Pane, PassChoice, Program, Selection, SourceSpan, Stage, State};
use view::Choice;

use self::queries::Slot;
use crate::action::Action;
use crate::results::{Results, Shared};
use crate::{compare, debug, layout, learn, tune};

#[derive(Default)]
pub struct Session {
    pub state: State,
    pub catalog: Option<Shared<Catalog>>,
    /// How much of the compiler has been downloaded.
    pub download_percent: u8,
    pub results: Results,
    pub notices: Vec<String>,
    /// Counts the programs that were opened, so that the editor knows when to replace its text.
    pub document: u32,
    pub cursor_request: Option<Shared<SourceSpan>>,
    /// The offset that the editor is to scroll to its top.
    pub scroll_request: Option<Shared<u32>>,
    /// It is set from an edit until the next pause.
    pub is_typing: bool,
    /// There have been problems since the last pause, so that their pane does not come and go.
    pub had_problems: bool,
    pub checks: check::Checks,
    /// The page's server runs a compiler of the user's own.
    pub has_compiler: bool,
    /// The screen has room for the source and one other pane only.
    pub narrow: bool,
    pub tune: tune::Model,
    pub compare: compare::Model,
    pub debug: debug::Model,
    pub learn: learn::Model,
    recognition: Option<Recognition>,
    /// The text has been edited since the document began.
    is_edited: bool,
    /// The chip of the log that was last seen in the text.
    logged_target: Option<String>,
    /// The editor is to scroll to the stage on show, once its place is known.
    pub seeks_stage: bool,
    /// What was clicked. The compiler resolves it to the state's selection.
    selecting: Option<Pointer>,
    /// The editor is to show the file of what was clicked, once that is known.
    follows_selection: bool,
    /// What the mouse is over.
    pointing: Option<Pointer>,
    /// Files that wait to be sent to the worker, which sorts them into stages.
    files: Vec<File>,
    /// What to say about those files, once they are open.
    opening_notice: Option<String>,
    /// The state of a link that was just opened, until the first results are compared with it.
    opened_link: Option<State>,
    exchange: exchange::Exchange,
}

impl Session {
    pub fn open(&mut self, mut state: State) {
        state.program.unify_line_ends();
        self.selecting = state.selection.clone().map(Pointer::Saved);
        // It is settled now, so that typing in a tab cannot move the panes to another stage.
        state.stage = Some(state.shown_stage());
        // Only a saved state has a build, and it keeps the code that was chosen for it.
        state.program.options.external |=
            self.has_compiler && state.build.is_none() && state.learn.lesson.is_none();
        state.file.take_if(|name| state.program.include(name).is_none());
        self.state = state;
        self.document += 1;
        (self.recognition, self.logged_target, self.is_edited) = (None, None, false);
        self.notices = self.opening_notice.take().into_iter().collect();
        (self.tune, self.compare, self.debug, self.learn) = Default::default();
        (self.opened_link, self.cursor_request, self.scroll_request) = (None, None, None);
        (self.is_typing, self.seeks_stage, self.checks.seeks_failure) = (false, false, false);
        self.fit_to_catalog();
        self.drop_stale_log();
        self.change_subject();
    }

    /// Opens a state, and says so if it cannot be shown as its maker saw it.
    pub fn open_link(&mut self, state: State) {
        self.open(state.clone());
        self.opened_link = Some(state);
    }

    pub fn target(&self) -> Option<&TargetInfo> {
        let targets = &self.catalog.as_ref()?.targets;
        targets.iter().find(|target| target.choice.name == self.state.program.target)
    }

    /// The stages to offer: those of the target and any others with text, or those of a sole tab.
    pub fn stages(&self) -> Vec<Stage> {
        if let Some(stages) = self.sole_tab_stages() {
            return stages.to_vec();
        }
        let is_supported = |stage| self.target().is_some_and(|it| it.stages.contains(&stage));
        Stage::ALL.into_iter().filter(|&it| is_supported(it) || self.has_stage(it)).collect()
    }

    /// Whether the last compilation gave machine code or read a log, so that there is a check to report.
    pub fn has_code(&self) -> bool {
        self.results.measured.as_ref().is_some_and(|kept| !kept.stale) || self.log().is_some()
    }

    pub fn is_selecting_text(&self) -> bool {
        matches!(self.selecting, Some(Pointer::Text(_)))
    }

    /// Returns whether there is anything new to draw.
    pub fn act(&mut self, action: Action) -> bool {
        match action {
            Action::Edit(text) => {
                self.set_shown_text(text);
                (self.is_typing, self.is_edited, self.scroll_request) = (true, true, None);
                self.deselect();
                self.change_program();
            }
            Action::Replace(text) => {
                self.act(Action::Edit(text));
                self.start_clean();
            }
            Action::OpenFiles(files) => self.open_files(files),
            Action::SetTarget(target) => {
                self.state.program.target = target;
                self.choose_pass(None);
                self.fit_to_catalog();
                self.widen_selection();
                self.change_program();
                self.change_subject();
            }
            Action::SetOptions(options) => {
                let is_off = |pass: &PassChoice| options.disabled.contains(&pass.name);
                if self.state.pass.as_ref().is_some_and(is_off) {
                    self.choose_pass(None);
                }
                self.state.program.options = options;
                self.widen_selection();
                self.change_program();
            }
            Action::ShowFile(name) => self.add_and_show_file(name),
            Action::RemoveFile(name) => {
                self.state.program.includes.retain(|it| it.name != name);
                self.show_file(None);
                self.deselect();
                self.change_program();
            }
            Action::SetStage(stage) => {
                self.show_file(None);
                self.set_stage(stage);
                self.seeks_stage = true;
                if self.is_current() {
                    self.scroll_to_stage();
                }
            }
            Action::UseCompiler(external) => self.use_compiler(external),
            Action::SetPatch(stage, patch) => {
                let patches = &mut self.state.program.options.patches;
                patches.retain(|it| it.stage != stage);
                self.is_typing = patch.is_some();
                patches.extend(patch);
                self.deselect();
                self.change_program();
            }
            Action::PickShader(number) => self.pick_shader(number),
            Action::MoveSource(stage) => self.move_source(stage),
            Action::Retry => self.exchange.outdate(),
            Action::Point(pointer) => return self.point(pointer),
            Action::Select(pointer) => {
                self.follows_selection = matches!(pointer, Pointer::Origin(_));
                self.selecting = Some(pointer);
            }
            Action::GoTo(span) => {
                self.show_file(span.file.clone());
                if self.sole_tab().is_none() && span.file.is_none() {
                    self.set_stage(span.stage);
                }
                self.reveal(Pane::Source);
                self.cursor_request = Some(Shared::new(span));
            }
            Action::Escape if self.state.selection.is_some() => self.deselect(),
            Action::Escape if self.state.pass.is_some() => self.choose_pass(None),
            Action::Escape => self.state.panes.maximised = None,
            Action::ChoosePass(index) => self.choose_pass(index),
            Action::PreviousPass => {
                let end = self.pass_index().unwrap_or(self.results.passes().len());
                self.step_to((0..end).rev());
            }
            Action::NextPass => {
                let start = self.pass_index().map_or(0, |index| index + 1);
                self.step_to(start..self.results.passes().len());
            }
            Action::SetDiffStyle(style) => self.state.diff_style = style,
            Action::ToggleClosed(pane) => self.toggle_closed(pane),
            Action::ToggleMaximised(pane) => self.toggle_maximised(pane),
            Action::ShowTab(pane, tab) => self.show_tab(pane, tab),
            Action::Bring(pane) => self.bring(pane),
            Action::Reveal(pane) => self.reveal(pane),
            Action::ShowView(view) => self.show_view(view),
            Action::Resize(shares) => {
                let shares = shares.map(|(name, share)| (self.mode().size_key(name), share));
                self.state.panes.sizes.extend(shares);
            }
            Action::ResetLayout => self.state.panes = Default::default(),
            Action::SetMode(mode) => {
                self.set_mode(mode);
                self.follow_check();
            }
            Action::Tune(action) => tune::act(self, action),
            Action::Compare(action) => compare::act(self, action),
            Action::Debug(action) => debug::act(self, action),
            Action::Learn(action) => learn::act(self, action),
            Action::Notify(notice) => self.notify(notice),
            Action::DismissNotices => self.notices.clear(),
        }
        true
    }

    /// The user has stopped typing, or whatever else they were doing.
    pub fn pause(&mut self) {
        (self.is_typing, self.had_problems) = (false, !self.results.problems().is_empty());
    }

    /// The program's options, without those that mean nothing to its target. The state keeps them
    /// for when the target is changed back.
    pub fn effective_options(&self, Program { target, options, .. }: &Program) -> Options {
        let mut options = options.clone();
        let Some(catalog) = &self.catalog else { return options };
        let has = |choices: &[Choice], name: &String| choices.iter().any(|it| it.name == *name);
        options.input_kind.take_if(|kind| !has(&catalog.kinds, kind));
        if let Some(target) = catalog.targets.iter().find(|it| it.choice.name == *target) {
            options.disabled.retain(|pass| has(&target.optional_passes, pass));
            options.fault.take_if(|name| target.faults.iter().all(|it| it.name != *name));
            options.machine.take_if(|_| target.machines.is_empty());
        }
        options
    }

    pub fn notify(&mut self, notice: String) {
        if !self.notices.contains(&notice) {
            self.notices.push(notice);
        }
    }

    fn change_program(&mut self) {
        (self.state.build, self.opened_link) = (None, None);
        self.drop_stale_log();
        self.point(None);
        self.exchange.outdate();
    }

    /// Changes to another program, target or stage, for which the old results cannot stand in.
    fn change_subject(&mut self) {
        self.point(None);
        self.results.is_obsolete = true;
        self.exchange.restart();
    }

    fn set_stage(&mut self, stage: Stage) {
        if stage != self.stage() {
            self.state.stage = Some(stage);
            self.cursor_request = None;
            learn::set_hand_aside(&mut self.state.learn);
            self.deselect();
            self.choose_pass(None);
            self.change_subject();
        }
    }

    /// Replaces a target or a stage that this compiler lacks.
    fn fit_to_catalog(&mut self) {
        let Some(catalog) = self.catalog.clone() else { return };
        if let (None, Some(first)) = (self.target(), catalog.targets.first()) {
            let unknown =
                std::mem::replace(&mut self.state.program.target, first.choice.name.clone());
            if !unknown.is_empty() {
                let label = &first.choice.label;
                self.notify(format!("There is no target called “{unknown}”, so this is {label}."));
            }
        }
        let stages = self.stages();
        if !stages.contains(&self.stage()) {
            let with_text = stages.iter().rfind(|&&stage| self.state.program.has_stage(stage));
            if let Some(&stage) = with_text.or(stages.last()) {
                self.state.stage = Some(stage);
                self.change_subject();
            }
        }
    }

    fn point(&mut self, pointer: Option<Pointer>) -> bool {
        self.pointing = pointer;
        self.pointing.is_none() && self.results.pointed.take().is_some()
    }

    pub fn deselect(&mut self) {
        (self.selecting, self.state.selection, self.results.selected) = (None, None, None);
        self.exchange.forget(Slot::Selected);
    }

    /// Origins mean nothing in another compilation, but the source text behind them does.
    fn widen_selection(&mut self) {
        let span = self.state.selection.take().and_then(|selection| selection.span);
        // A click in the source may not have been answered yet.
        let clicked = self.selecting.take().filter(|pointer| matches!(pointer, Pointer::Text(_)));
        self.deselect();
        let saved = span.map(|span| Pointer::Saved(Selection { span: Some(span), origin: None }));
        self.selecting = saved.or(clicked);
    }

    fn pass_names(&self) -> Vec<&str> {
        self.results.passes().iter().map(|pass| &*pass.name).collect()
    }

    pub fn pass_index(&self) -> Option<usize> {
        self.state.pass.as_ref()?.find(&self.pass_names())
    }

    fn choose_pass(&mut self, index: Option<usize>) {
        let Some((index, run)) = index.and_then(|at| Some((at, self.results.passes().get(at)?)))
        else {
            (self.state.pass, self.results.pass) = (None, None);
            self.exchange.forget(Slot::Pass);
            return;
        };
        let pane = layout::pane_showing(run.view);
        self.state.pass = Some(PassChoice::of(&self.pass_names(), index));
        if let Some(pane) = pane {
            // The graph follows the pass too.
            if self.tab(pane) != panes::GRAPH_TAB {
                self.show_tab(pane, 0);
            }
            self.reveal(pane);
        }
    }

    /// Chooses the first of these passes that changed something, and that this mode can show.
    fn step_to(&mut self, mut indices: impl Iterator<Item = usize>) {
        let is_stop = |run: &PassRun| {
            run.changed && layout::pane_showing(run.view).is_some_and(|pane| self.applies(pane))
        };
        if let Some(index) = indices.find(|&index| is_stop(&self.results.passes()[index])) {
            self.choose_pass(Some(index));
        }
    }
}
