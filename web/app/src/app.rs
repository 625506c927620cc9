//! The root component: joins the session to the workers, the editor, storage and the window.

use gloo_events::EventListener;
use gloo_timers::callback::Timeout;
use protocol::learn::lesson::Lesson;
use protocol::link::{self, LinkError};
use protocol::message::Pointer;
use protocol::{Mode, Panes, SourceSpan, State};
use yew::html::Scope;
use yew::prelude::*;

use crate::action::Action;
use crate::assistant::Assistant;
use crate::components::{self, Page};
use crate::connection::{Connection, Signal};
use crate::editor::{Editor, EditorEvent};
use crate::files::{self, Example};
use crate::jobs::{self, Jobs};
use crate::listeners::{is_narrow, listen};
use crate::results::Shared;
use crate::session::Session;
use crate::store::{self, Store};
use crate::{address, flush, focus, tune};

/// The pause after which work is saved and checked.
const SETTLE_MILLISECONDS: u32 = 300;
/// How long the page waits for the answer to an edit before it draws without one.
const DRAW_DELAY_MILLISECONDS: u32 = 60;
/// Text up to this size is saved at each edit, since a page is not always told that it is closing.
const SMALL_SOURCE_BYTES: usize = 16 << 10;

pub enum Message {
    Act(Action),
    Editor(EditorEvent),
    Compiler(Signal),
    Checker(Signal),
    Job(Signal),
    External(Signal),
    Assistant(Signal),
    Examples(Result<Vec<Example>, String>),
    /// Opens a state, but keeps the present layout and pin.
    Open(Result<Box<State>, String>),
    /// Opens the pinned side of a comparison, which brings its own pin.
    Swap(Box<State>),
    PastedLink(String),
    /// The pixels of the image with this digest, if the browser has them.
    ImageFound(String, Option<Vec<u8>>),
    ReadFiles(Vec<web_sys::File>),
    /// A promise of the files in the folders that were dropped.
    ReadFolders(js_sys::Promise),
    AddressChanged {
        from: String,
        to: String,
    },
    ScreenChanged,
    AnswerIsLate,
    Settled,
    Leaving,
}

impl Message {
    pub fn open(state: Result<State, String>) -> Self {
        Self::Open(state.map(Box::new))
    }
}

pub struct App {
    session: Session,
    compiler: Connection,
    checker: Jobs,
    jobs: Jobs,
    external: Jobs,
    assistant: Assistant,
    editor: Shared<Editor>,
    /// Made once, so that a pane whose contents are the same is not drawn again.
    act: Callback<Action>,
    examples: Vec<Example>,
    store: Store,
    /// The state as it was when the pause began, and whether it had been compiled.
    settling: (State, bool),
    /// Until the user does something, the address stays as they gave it.
    touched: bool,
    history: address::History,
    settle_timer: Option<Timeout>,
    /// Runs while there is an edit that the page has not drawn.
    draw_timer: Option<Timeout>,
    main: NodeRef,
    _listeners: Vec<EventListener>,
}

impl Component for App {
    type Message = Message;
    type Properties = ();

    fn create(context: &Context<Self>) -> Self {
        let link = context.link();
        let editor = Shared::new(Editor::create(link.callback(Message::Editor)));
        let mut app = Self {
            session: Session::default(),
            compiler: Connection::new("compiler", link.callback(Message::Compiler)),
            checker: Jobs::new(jobs::CHECK, link.callback(Message::Checker)),
            jobs: Jobs::new(jobs::TOOL, link.callback(Message::Job)),
            external: Jobs::new(jobs::COMPILER, link.callback(Message::External)),
            assistant: Assistant::new(editor.clone(), link.callback(Message::Assistant)),
            editor,
            act: link.callback(Message::Act),
            examples: Vec::new(),
            store: Store::default(),
            settling: Default::default(),
            touched: false,
            history: address::History::new(),
            settle_timer: None,
            draw_timer: None,
            main: NodeRef::default(),
            _listeners: listen(link),
        };
        app.session.has_compiler = address::has_compiler();
        if let Some(mut state) = store::last_state() {
            // Whoever has just started a server with a compiler has come for its code.
            state.program.options.external |= app.session.has_compiler && !address::is_reload();
            app.session.open(state);
            app.store.begin(&app.session.state);
        }
        if !(address::is_reload() && store::has_tab_state()) {
            app.open_address(&address::address());
        }
        link.send_future(async { Message::Examples(Example::all().await) });
        app.session.narrow = is_narrow();
        app.advance(link);
        app
    }

    fn update(&mut self, context: &Context<Self>, message: Message) -> bool {
        let edited_bytes = match &message {
            Message::Editor(EditorEvent::Edited(text) | EditorEvent::Replaced(text)) => {
                Some(text.len())
            }
            _ => None,
        };
        let changed = self.handle(context.link(), message);
        self.advance(context.link());
        self.show_busy();
        let Some(bytes) = edited_bytes else { return changed };
        // The worker compiles meanwhile.
        if bytes <= SMALL_SOURCE_BYTES {
            self.save();
        }
        // The editor shows the edit by itself, so the rest is drawn once, with the answer.
        let link = context.link().clone();
        let draw = move || link.send_message(Message::AnswerIsLate);
        self.draw_timer.get_or_insert_with(|| Timeout::new(DRAW_DELAY_MILLISECONDS, draw));
        false
    }

    fn rendered(&mut self, _: &Context<Self>, _: bool) {
        self.draw_timer = None;
        self.show_busy();
        focus::restore();
    }

    fn view(&self, context: &Context<Self>) -> Html {
        flush::before_next_event();
        components::page(&Page {
            session: &self.session,
            verdict: self.session.verdict(),
            editor: &self.editor,
            examples: &self.examples,
            store: &self.store,
            act: self.act.clone(),
            app: context.link(),
            main: &self.main,
        })
    }
}

impl App {
    /// Returns whether there is anything new to draw.
    fn handle(&mut self, link: &Scope<Self>, message: Message) -> bool {
        match message {
            Message::Act(action) => return self.act(action),
            Message::Editor(event) => return self.handle_editor(event),
            Message::Compiler(Signal::Loading(percent)) => {
                self.session.download_percent = percent;
                return self.session.results.outcome.is_none();
            }
            Message::Compiler(signal) => {
                let Some(reply) = self.compiler.receive(signal) else { return false };
                if let Some(state) = self.session.receive(reply) {
                    self.open(state);
                }
            }
            Message::Checker(signal) => return self.checker.receive(signal, &mut self.session),
            Message::Job(signal) => return self.jobs.receive(signal, &mut self.session),
            Message::External(signal) => return self.external.receive(signal, &mut self.session),
            Message::Assistant(signal) => {
                self.assistant.receive(signal);
                return false;
            }
            Message::Examples(Ok(examples)) => {
                if self.session.document == 0
                    && let Some(first) = examples.first()
                {
                    let loading = first.clone().load();
                    link.send_future(async { Message::open(loading.await) });
                }
                self.examples = examples;
            }
            Message::Open(Ok(state)) => self.open(*state),
            Message::Swap(state) => self.turn_to(*state),
            Message::PastedLink(text) => match link::decode(&text) {
                Ok(state) => {
                    self.leave_for(&state);
                    self.open_link(state);
                }
                Err(error) => self.refuse_link(error),
            },
            Message::ImageFound(digest, pixels) => {
                tune::images::receive(&mut self.session, digest, pixels)
            }
            Message::Examples(Err(cause)) | Message::Open(Err(cause)) => {
                if self.session.document == 0 {
                    self.open(State::default());
                }
                self.session.notify(cause);
            }
            Message::ReadFiles(mut files)
                if self.session.mode() == Mode::Tune
                    && files.first().is_some_and(tune::is_image) =>
            {
                let loading = tune::load_image(files.swap_remove(0), None);
                link.send_future(async { Message::Act(loading.await) });
            }
            Message::ReadFolders(listing) => link.send_future(async {
                files::of_folders(listing)
                    .await
                    .map_or_else(|cause| Message::Act(Action::Notify(cause)), Message::ReadFiles)
            }),
            Message::ReadFiles(files) => link.send_future(async {
                match files::read(files).await {
                    Ok(files) => Lesson::open_file(&files)
                        .map_or(Message::Act(Action::OpenFiles(files)), Message::open),
                    Err(cause) => Message::Act(Action::Notify(cause)),
                }
            }),
            Message::AddressChanged { from, to } => {
                self.save();
                let to = self.history.arrive(&self.session.state, from, to);
                self.open_address(&to);
            }
            Message::ScreenChanged => self.session.narrow = is_narrow(),
            Message::AnswerIsLate => {}
            Message::Settled => {
                if self.touched {
                    self.history.replace(&self.session.state);
                }
                self.save();
                self.session.pause();
            }
            Message::Leaving => self.save(),
        }
        true
    }

    fn show_busy(&self) {
        if let Some(main) = self.main.cast::<web_sys::Element>() {
            let is_busy = !self.session.is_current() || self.compiler.is_busy();
            let _ = main.set_attribute("aria-busy", &is_busy.to_string());
            let is_counting = crate::learn::cycles::job(&self.session).is_some();
            let is_checking = self.session.is_typing || self.checker.is_busy() || is_counting;
            let _ = main.set_attribute("data-checking", &is_checking.to_string());
        }
    }

    fn act(&mut self, action: Action) -> bool {
        use Action::*;
        self.history.is_behind |= matches!(action, Edit(_) | Replace(_) | SetPatch(..));
        self.touched |= !matches!(action, Point(_));
        // Once the user has gone somewhere, a late verdict must not take them elsewhere.
        let is_move = matches!(
            action,
            Edit(_) | SetPatch(..) | SetStage(_) | PickShader(_) | Select(_) | ChoosePass(_)
        );
        self.session.checks.seeks_failure &= !is_move;
        self.session.act(action)
    }

    /// The old text keeps its draft, and the back button returns to it.
    fn replace_text(&mut self, text: String) -> bool {
        let had_text = self.session.state.program.has_stage(self.session.source_stage());
        if had_text {
            let old = self.session.state.clone();
            self.leave_for(&old);
        }
        self.store.end_draft();
        self.act(Action::Replace(text));
        self.history.replace(&self.session.state);
        true
    }

    /// Returns whether there is anything new to draw.
    fn handle_editor(&mut self, event: EditorEvent) -> bool {
        let shown = self.session.shown_span(0, 0);
        let text = |start, end| Pointer::Text(SourceSpan { start, end, ..shown.clone() });
        match event {
            EditorEvent::Edited(text) => self.act(Action::Edit(text)),
            EditorEvent::Replaced(text) if shown.file.is_some() => self.act(Action::Edit(text)),
            EditorEvent::Replaced(text) => self.replace_text(text),
            EditorEvent::Selected { start, end } => self.act(Action::Select(text(start, end))),
            EditorEvent::Pointed(offset) => self.act(Action::Point(offset.map(|at| text(at, at)))),
            EditorEvent::Asked(request) => {
                // Until the compiler has been downloaded, a second worker would download it again.
                match self.session.catalog {
                    Some(_) => self.assistant.ask(
                        request,
                        &self.session.state.program,
                        self.session.stage(),
                    ),
                    None => self.assistant.decline(request),
                }
                false
            }
        }
    }

    /// Starts whatever work the present state calls for.
    fn advance(&mut self, link: &Scope<Self>) {
        if !self.compiler.is_busy() {
            let requests = self.session.next_requests();
            if !requests.is_empty() {
                self.compiler.send(&requests);
            }
        } else if self.session.is_batch_outdated() {
            self.compiler.outdate();
        }
        for digest in tune::images::to_find(&mut self.session) {
            link.send_future(async {
                let pixels = tune::images::find(&digest).await;
                Message::ImageFound(digest, pixels)
            });
        }
        self.jobs.advance(&self.session);
        self.external.advance(&self.session);
        self.checker.advance(&self.session);
        let (state, is_current) = (&self.session.state, self.session.is_current());
        if self.session.document > 0 && (state, is_current) != (&self.settling.0, self.settling.1) {
            self.settling = (state.clone(), is_current);

            let link = link.clone();
            let settle = move || link.send_message(Message::Settled);
            self.settle_timer = Some(Timeout::new(SETTLE_MILLISECONDS, settle));
        }
    }

    fn save(&mut self) {
        if self.session.document > 0 && self.store.save(&self.session.state).is_err() {
            if self.touched {
                self.history.replace(&self.session.state);
            }
            let advice = if address::address_of(&self.session.state).len()
                <= address::MAX_ADDRESS_BYTES
            {
                "so your work is kept only in the address bar. Bookmark it, or delete some drafts"
            } else {
                "and your work is too long for the address bar. Download it from the source's menu"
            };
            self.session.notify(format!("This browser's storage is full or blocked, {advice}."));
        }
    }

    fn open(&mut self, mut state: State) {
        let present = &self.session.state;
        state.panes = Panes { front: None, ..present.panes.clone() };
        // Pinning one file and opening another is how two are compared.
        let has_pin = present.compare.baseline.as_ref().is_some_and(|it| !it.sources.is_empty());
        let is_comparing = present.mode == Mode::Compare;
        if has_pin
            || is_comparing
                && (present.compare.baseline.is_some() || state.compare.baseline.is_none())
        {
            state.compare = present.compare.clone();
        }
        let keeps_mode = is_comparing || present.mode == Mode::Learn && state.mode == Mode::Explore;
        if keeps_mode && state.learn.lesson.is_none() {
            (state.mode, state.learn.is_presenting) = (present.mode, present.learn.is_presenting);
        }
        self.turn_to(state);
    }

    fn turn_to(&mut self, state: State) {
        // What was said before anything was open, such as that a link is damaged, is still news.
        let is_first = self.session.document == 0;
        let notices = if is_first { std::mem::take(&mut self.session.notices) } else { Vec::new() };
        self.leave_for(&state);
        let is_new = state.build.is_none() && state.learn.lesson.is_none();
        self.session.open(state);
        (self.session.checks.seeks_failure, self.session.seeks_stage) = (is_new, is_new);
        self.session.notices.extend(notices);
        self.store.begin(&self.session.state);
    }

    /// Saves what is open, and adds `next` to the browser's history after it.
    fn leave_for(&mut self, next: &State) {
        if self.session.document > 0 {
            self.history.replace(&self.session.state);
            self.save();
            self.history.push(next);
        }
    }

    fn open_address(&mut self, address: &str) {
        match address::link_in(address) {
            Some(Ok(state)) => self.open_link(state),
            Some(Err(error)) => self.refuse_link(error),
            None => {}
        }
    }

    fn open_link(&mut self, mut state: State) {
        // A student who follows the link to their homework again finds their work.
        let is_set = state.learn.lesson.as_ref().is_some_and(|it| !it.text.is_empty());
        if is_set
            && state.learn.hand.as_ref().is_some_and(|it| it.places.is_empty())
            && state.learn.other_hands.is_empty()
        {
            store::recall_lesson_hands(&mut state.learn);
        }
        self.session.open_link(state);
        self.store.begin(&self.session.state);
    }

    fn refuse_link(&mut self, error: LinkError) {
        self.session.notify(format!("Nothing was opened, and your text is as it was: {error}."));
    }
}
