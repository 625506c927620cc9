//! The root component: joins the session to the workers, the editor, storage and the window.

use std::collections::BTreeMap;

use gloo_events::{EventListener, EventListenerOptions};
use gloo_timers::callback::Timeout;
use protocol::message::Pointer;
use protocol::{Mode, SourceSpan, State};
use wasm_bindgen::JsCast;
use web_sys::HashChangeEvent;
use yew::html::Scope;
use yew::prelude::*;

use crate::action::Action;
use crate::assistant::Assistant;
use crate::checker::Checker;
use crate::components::{self, Page};
use crate::connection::{Connection, Signal};
use crate::editor::{Editor, EditorEvent};
use crate::files::{self, Example};
use crate::jobs::Jobs;
use crate::results::Shared;
use crate::session::Session;
use crate::store::{self, Store};
use crate::{flush, tune, window};

/// The pause after which work is saved and checked.
const SETTLE_MILLISECONDS: u32 = 300;
/// How long the page waits for the answer to an edit before it draws without one.
const DRAW_DELAY_MILLISECONDS: u32 = 60;
/// Text up to this size is saved at each edit, since a page is not always told that it is closing.
const SMALL_SOURCE_BYTES: usize = 16 << 10;
/// This must match the style sheets.
const NARROW_SCREEN: &str = "(max-width: 820px)";

pub enum Message {
    Act(Action),
    Editor(EditorEvent),
    Compiler(Signal),
    Checker(Signal),
    Job(Signal),
    Assistant(Signal),
    Examples(Result<Vec<Example>, String>),
    /// Opens a state, but keeps the present layout.
    Open(Result<Box<State>, String>),
    ReadFiles(Vec<web_sys::File>),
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
    checker: Checker,
    jobs: Jobs,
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
    /// The address catches up with an edit only after the pause.
    address_is_behind: bool,
    /// For each address that was left before it caught up, the one that it would have become.
    late_addresses: BTreeMap<String, String>,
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
            checker: Checker::new(link.callback(Message::Checker)),
            jobs: Jobs::new(link.callback(Message::Job)),
            assistant: Assistant::new(editor.clone(), link.callback(Message::Assistant)),
            editor,
            act: link.callback(Message::Act),
            examples: Vec::new(),
            store: Store::default(),
            settling: Default::default(),
            touched: false,
            address_is_behind: false,
            late_addresses: BTreeMap::new(),
            settle_timer: None,
            draw_timer: None,
            main: NodeRef::default(),
            _listeners: listen(link),
        };
        if let Some(state) = store::last_state() {
            app.session.open(state);
            app.store.begin(&app.session.state);
        }
        if !store::is_reload() {
            app.open_address(&store::address());
        }
        link.send_future(async { Message::Examples(Example::all().await) });
        app.session.narrow = is_narrow();
        app.advance(link);
        app
    }

    fn update(&mut self, context: &Context<Self>, message: Message) -> bool {
        let edited_bytes = match &message {
            Message::Editor(EditorEvent::Edited(text)) => Some(text.len()),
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
    }

    fn view(&self, context: &Context<Self>) -> Html {
        flush::before_next_event();
        components::page(&Page {
            session: &self.session,
            verdict: self.checker.verdict(),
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
            Message::Checker(signal) => return self.checker.receive(signal),
            Message::Job(signal) => return self.jobs.receive(signal, &mut self.session),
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
            Message::ReadFiles(files) => link.send_future(async {
                Message::Act(
                    files::read(files).await.map_or_else(Action::Notify, Action::OpenFiles),
                )
            }),
            Message::AddressChanged { from, to } => {
                self.save();
                let latest = self.address_is_behind.then(|| store::address_of(&self.session.state));
                let caught_up = self.late_addresses.remove(&to);
                self.late_addresses.extend(latest.map(|latest| (from, latest)));
                self.address_is_behind = caught_up.is_some();
                self.open_address(&caught_up.unwrap_or(to));
            }
            Message::ScreenChanged => self.session.narrow = is_narrow(),
            Message::AnswerIsLate => {}
            Message::Settled => {
                self.address_is_behind = false;
                if self.touched {
                    store::replace_address(&self.session.state);
                }
                self.save();
                if self.session.is_current() && self.session.results.error_count() == 0 {
                    self.checker.check(&self.session.state.program);
                }
            }
            Message::Leaving => self.save(),
        }
        true
    }

    fn show_busy(&self) {
        if let Some(main) = self.main.cast::<web_sys::Element>() {
            let is_busy = !self.session.is_current() || self.compiler.is_busy();
            let _ = main.set_attribute("aria-busy", &is_busy.to_string());
        }
    }

    fn act(&mut self, action: Action) -> bool {
        self.address_is_behind |= matches!(action, Action::Edit(_));
        self.touched |= !matches!(action, Action::Point(_));
        self.session.act(action)
    }

    /// Returns whether there is anything new to draw.
    fn handle_editor(&mut self, event: EditorEvent) -> bool {
        let stage = self.session.source_stage();
        let text = |start, end| Pointer::Text(SourceSpan { stage, start, end });
        match event {
            EditorEvent::Edited(text) => self.act(Action::Edit(text)),
            EditorEvent::Selected { start, end } => self.act(Action::Select(text(start, end))),
            EditorEvent::Pointed(offset) => self.act(Action::Point(offset.map(|at| text(at, at)))),
            EditorEvent::Asked(request) => {
                // Until the compiler has been downloaded, a second worker would download it again.
                match self.session.catalog {
                    Some(_) => self.assistant.ask(request, self.session.stage()),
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
        self.jobs.advance(&self.session);
        let (state, is_current) = (&self.session.state, self.session.is_current());
        if self.session.document > 0 && (state, is_current) != (&self.settling.0, self.settling.1) {
            self.settling = (state.clone(), is_current);
            self.checker.keep_only(&state.program);
            let link = link.clone();
            let settle = move || link.send_message(Message::Settled);
            self.settle_timer = Some(Timeout::new(SETTLE_MILLISECONDS, settle));
        }
    }

    fn save(&mut self) {
        if self.session.document > 0 && self.store.save(&self.session.state).is_err() {
            let advice = if store::address_of(&self.session.state).len() <= store::MAX_ADDRESS_BYTES
            {
                "so your work is kept only in the address bar. Bookmark it, or delete some drafts"
            } else {
                "and your work is too long for the address bar. Download it from the source's menu"
            };
            self.session.notify(format!("This browser's storage is full or blocked, {advice}."));
        }
    }

    fn open(&mut self, mut state: State) {
        state.panes = self.session.state.panes.clone();
        // Pinning one file and opening another is how two are compared.
        let comparing = self.session.mode() == Mode::Compare;
        if comparing && state.compare.baseline.is_none() {
            state.compare = self.session.state.compare.clone();
            state.mode = self.session.state.mode;
        }
        if self.session.mode() == Mode::Learn && state.mode == Mode::Explore {
            state.mode = self.session.state.mode;
            state.learn.is_presenting = self.session.state.learn.is_presenting;
        }
        // What was said before anything was open, such as that a link is damaged, is still news.
        let mut notices = std::mem::take(&mut self.session.notices);
        if self.session.document > 0 {
            notices.clear();
            store::replace_address(&self.session.state);
            self.save();
            store::push_address(&state);
        }
        self.session.open(state);
        self.session.notices.append(&mut notices);
        self.store.begin(&self.session.state);
    }

    fn open_address(&mut self, address: &str) {
        match store::link_in(address) {
            Some(Ok(state)) => {
                self.session.open_link(state);
                self.store.begin(&self.session.state);
            }
            Some(Err(error)) => {
                self.session
                    .notify(format!("Nothing was opened, and your text is as it was: {error}."));
            }
            None => {}
        }
    }
}

fn narrow_screen() -> Option<web_sys::MediaQueryList> {
    window().match_media(NARROW_SCREEN).ok()?
}

fn is_narrow() -> bool {
    narrow_screen().is_some_and(|query| query.matches())
}

fn listen(link: &Scope<App>) -> Vec<EventListener> {
    let on = |target: &web_sys::EventTarget, name, handle: fn(&Event) -> Option<Message>| {
        let (link, options) = (link.clone(), EventListenerOptions::enable_prevent_default());
        EventListener::new_with_options(target, name, options, move |event| {
            link.send_message_batch(Vec::from_iter(handle(event)));
        })
    };
    let window = window();
    let mut listeners = vec![
        // From the event, as a pending save may already have replaced the address.
        on(&window, "hashchange", |event| {
            let event = event.dyn_ref::<HashChangeEvent>()?;
            Some(Message::AddressChanged { from: event.old_url(), to: event.new_url() })
        }),
        on(&window, "pagehide", |_| Some(Message::Leaving)),
        on(&window, "keydown", |event| {
            components::keys::shortcut(event.dyn_ref()?).map(Message::Act)
        }),
        on(&window, "dragover", |event| claim_files(event).and(None)),
        on(&window, "drop", |event| claim_files(event).map(Message::ReadFiles)),
    ];
    listeners.extend(
        narrow_screen().map(|query| on(&query, "change", |_| Some(Message::ScreenChanged))),
    );
    listeners.extend(flush::after_input_events());
    listeners
}

/// Keeps the browser from leaving the page for files that are dragged onto it.
fn claim_files(event: &Event) -> Option<Vec<web_sys::File>> {
    let transfer = event.dyn_ref::<DragEvent>()?.data_transfer()?;
    transfer.types().includes(&"Files".into(), 0).then(|| {
        event.prevent_default();
        files::list(transfer.files())
    })
}
