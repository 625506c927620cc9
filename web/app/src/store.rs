//! Keeps the user's work: for a reload, and as drafts that outlive the opening of something else.
//! Everything is stored as a link, under keys that name their version.

use protocol::learn::{self, Bookmark, Hand};
use protocol::{Include, Source, State, link};
use view::{IntoTree, Sort};
use wasm_bindgen::JsValue;
use web_sys::Storage;

use crate::address::is_embedded;
use crate::window;

/// The key of the present state, both in the tab's storage and, for new tabs, in the browser's.
const CURRENT: &str = "slotscope.v1.current";
/// The key of a draft is this, followed by the time at which the draft was begun.
const DRAFT: &str = "slotscope.v1.draft.";
/// An edit that removes less than this is never taken for the loss of a text.
const SMALL_LOSS_BYTES: usize = 40;

#[derive(Clone, PartialEq)]
pub struct Draft {
    pub key: String,
    pub state: State,
}

impl Draft {
    /// When the draft was begun, in milliseconds since 1970.
    pub fn begun(&self) -> f64 {
        self.key[DRAFT.len()..].parse().unwrap_or_default()
    }
}

/// What the user has made, as opposed to how they look at it.
#[derive(Default, PartialEq)]
struct Work {
    sources: Vec<Source>,
    includes: Vec<Include>,
    hands: Vec<Hand>,
}

impl Work {
    fn of(state: &State) -> Self {
        let mut hands = state.learn.other_hands.clone();
        hands.extend(state.learn.hand.clone().filter(|hand| !hand.places.is_empty()));
        hands.order_by_key(|hand| (hand.digest, hand.block));
        Self {
            sources: state.program.sources.clone(),
            includes: state.program.includes.clone(),
            hands,
        }
    }

    /// Whether most of one of the texts is gone in `state`.
    fn is_lost_in(&self, state: &State) -> bool {
        let program = &state.program;
        let sources = self.sources.iter().map(|it| (&it.text, program.text(it.stage)));
        let includes = self
            .includes
            .iter()
            .map(|it| (&it.text, program.include(&it.name).map_or("", |it| &it.text)));
        sources.chain(includes).any(|(text, now)| {
            let kept = now.lines().into_set();
            let lost = text.lines().filter(|line| !kept.contains(line)).map(str::len);
            // Typing in a line changes it, so the longest line does not count.
            let lost = lost.clone().sum::<usize>() - lost.max().unwrap_or(0);
            lost >= SMALL_LOSS_BYTES.max(text.len() / 2)
        })
    }
}

#[derive(Default)]
pub struct Store {
    /// The work as it was last opened or saved, and the draft that then held it.
    work: Work,
    draft: Option<String>,
    /// What was last written to that draft.
    written: String,
}

impl Store {
    /// To be called when something is opened. It becomes a draft once it is edited.
    pub fn begin(&mut self, state: &State) {
        self.work = Work::of(state);
        self.draft = draft_of(&self.work);
    }

    /// Leaves the open draft as it is. The next change goes into a new one.
    pub fn end_draft(&mut self) {
        self.draft = None;
    }

    /// Fails if the browser's storage is full or blocked.
    pub fn save(&mut self, state: &State) -> Result<(), JsValue> {
        if is_embedded() {
            return Ok(());
        }
        let (link, work) = (link::encode(state), Work::of(state));
        if let Some(tab) = tab_storage().filter(|tab| tab.set_item(CURRENT, &link).is_err()) {
            // A reload then takes the address, rather than something older.
            let _ = tab.remove_item(CURRENT);
        }
        let storage = browser_storage().ok_or(JsValue::NULL)?;
        if work != self.work {
            let has_text = work.sources.iter().any(|source| !source.text.trim().is_empty());
            let lesson = state.learn.lesson.as_ref();
            if let Some(page) = lesson.filter(|_| work.hands != self.work.hands) {
                storage.set_item(&lesson_key(page), &link)?;
            }
            if has_text && (lesson.is_none() || work.sources != self.work.sources) {
                let key = self.key_for(state, &work, &storage);
                storage.set_item(&key, &link)?;
                (self.draft, self.written) = (Some(key), link.clone());
            }
            self.work = work;
        }
        storage.set_item(CURRENT, &link)
    }

    /// The open draft is overwritten only by a further step of the same work.
    fn key_for(&self, state: &State, work: &Work, storage: &Storage) -> String {
        // Another tab may have taken the draft further.
        let is_ours = |key: &String| {
            storage.get_item(key).is_ok_and(|stored| stored.as_ref() == Some(&self.written))
                || read(storage, key).is_some_and(|it| Work::of(&it) == self.work)
        };
        let pinned = state.compare.baseline.as_ref().map(|baseline| &baseline.sources);
        let leaves_pin = pinned == Some(&self.work.sources) && work.sources != self.work.sources;
        let open = self.draft.clone().filter(|_| !leaves_pin && !self.work.is_lost_in(state));
        open.filter(is_ours).or_else(|| draft_of(work)).unwrap_or_else(|| {
            let keys = (js_sys::Date::now() as u64..).map(|time| format!("{DRAFT}{time}"));
            let mut free = keys.filter(|key| !matches!(storage.get_item(key), Ok(Some(_))));
            free.next().expect("the keys do not end")
        })
    }

    /// The key of the draft that is open.
    pub fn draft(&self) -> Option<&str> {
        self.draft.as_deref()
    }
}

fn draft_of(work: &Work) -> Option<String> {
    drafts().into_iter().find(|draft| Work::of(&draft.state) == *work).map(|draft| draft.key)
}

fn lesson_key(Bookmark { name, page, .. }: &Bookmark) -> String {
    format!("slotscope.v1.lesson.{name}.{page}")
}

/// Gives a lesson's page the schedules that the student last made on it.
pub fn recall_lesson_hands(state: &mut learn::State) {
    let stored = || read(&browser_storage()?, &lesson_key(state.lesson.as_ref()?));
    if let Some(State { learn: stored, .. }) = stored() {
        (state.hand, state.other_hands) = (stored.hand.or(state.hand.take()), stored.other_hands);
    }
}

/// Whether this tab has saved its state, which may be newer than its address.
pub fn has_tab_state() -> bool {
    tab_storage().is_some_and(|tab| read(&tab, CURRENT).is_some())
}

pub fn browser_storage() -> Option<Storage> {
    window().local_storage().ok()?
}

fn tab_storage() -> Option<Storage> {
    if !is_embedded() { window().session_storage().ok()? } else { None }
}

fn read(storage: &Storage, key: &str) -> Option<State> {
    link::decode(&storage.get_item(key).ok()??).ok()
}

/// What this tab showed last, or else any tab.
pub fn last_state() -> Option<State> {
    [tab_storage(), browser_storage()].iter().flatten().find_map(|storage| read(storage, CURRENT))
}

/// The drafts, with the newest first.
pub fn drafts() -> Vec<Draft> {
    let Some(storage) = browser_storage() else { return Vec::new() };
    let keys = (0..storage.length().unwrap_or(0)).filter_map(|index| storage.key(index).ok()?);
    let mut drafts: Vec<_> = keys
        .filter(|key| key.starts_with(DRAFT))
        .filter_map(|key| Some(Draft { state: read(&storage, &key)?, key }))
        .collect();
    drafts.order_by(|a, b| b.key.cmp(&a.key));
    drafts
}

pub fn delete(draft: &Draft) {
    if let Some(storage) = browser_storage() {
        // A draft that cannot be removed stays in the list, which says as much.
        let _ = storage.remove_item(&draft.key);
    }
}
