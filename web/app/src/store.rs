//! Keeps the user's work: in the address bar, for a reload, and as drafts that outlive the opening
//! of something else. Everything is stored as a link, under keys that name their version.

use protocol::link::{self, LinkError};
use protocol::{Source, State};
use wasm_bindgen::JsValue;
use web_sys::Storage;

use crate::window;

/// The key of the present state, both in the tab's storage and, for new tabs, in the browser's.
const CURRENT: &str = "slotscope.v1.current";
/// The key of a draft is this, followed by the time at which the draft was begun.
const DRAFT: &str = "slotscope.v1.draft.";
const EMBED: &str = "?embed";
/// Browsers refuse addresses that are much longer.
pub const MAX_ADDRESS_BYTES: usize = 1_000_000;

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

#[derive(Default)]
pub struct Store {
    /// The text as it was last opened or saved, and the draft that then held it.
    sources: Vec<Source>,
    draft: Option<String>,
    /// What was last written to that draft.
    written: String,
}

impl Store {
    /// To be called when something is opened. It becomes a draft once it is edited.
    pub fn begin(&mut self, state: &State) {
        self.sources = state.program.sources.clone();
        let same_text = |draft: &Draft| draft.state.program.sources == self.sources;
        self.draft = drafts().into_iter().find(same_text).map(|draft| draft.key);
    }

    /// Fails if the browser's storage is full or blocked.
    pub fn save(&mut self, state: &State) -> Result<(), JsValue> {
        if is_embedded() {
            return Ok(());
        }
        let link = link::encode(state);
        if let Some(tab) = tab_storage().filter(|tab| tab.set_item(CURRENT, &link).is_err()) {
            // A reload then takes the address, rather than something older.
            let _ = tab.remove_item(CURRENT);
        }
        let storage = browser_storage().ok_or(JsValue::NULL)?;
        if state.program.sources != self.sources {
            // Another tab may have taken the draft further, and must not be overwritten.
            let is_ours = |key: &String| {
                storage.get_item(key).is_ok_and(|stored| stored.as_ref() == Some(&self.written))
                    || read(&storage, key).is_some_and(|it| it.program.sources == self.sources)
            };
            let key = self.draft.clone().filter(is_ours);
            let key = key.unwrap_or_else(|| format!("{DRAFT}{}", js_sys::Date::now()));
            storage.set_item(&key, &link)?;
            (self.sources, self.draft) = (state.program.sources.clone(), Some(key));
            self.written.clone_from(&link);
        }
        storage.set_item(CURRENT, &link)
    }

    /// The key of the draft that is open.
    pub fn draft(&self) -> Option<&str> {
        self.draft.as_deref()
    }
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
    drafts.sort_by(|a, b| b.key.cmp(&a.key));
    drafts
}

pub fn delete(draft: &Draft) {
    if let Some(storage) = browser_storage() {
        // A draft that cannot be removed stays in the list, which says as much.
        let _ = storage.remove_item(&draft.key);
    }
}

pub fn address() -> String {
    window().location().href().unwrap_or_default()
}

/// The state in an address, or `None` if the address has no fragment.
pub fn link_in(address: &str) -> Option<Result<State, LinkError>> {
    let (_, fragment) = address.split_once('#').filter(|(_, fragment)| !fragment.is_empty())?;
    Some(link::decode(fragment))
}

/// Whether this is a reload of a tab that saved its state, which may be newer than its address.
pub fn is_reload() -> bool {
    let entries =
        window().performance().map(|performance| performance.get_entries_by_type("navigation"));
    let kind =
        entries.and_then(|entries| js_sys::Reflect::get(&entries.get(0), &"type".into()).ok());
    kind.is_some_and(|kind| kind == "reload")
        && tab_storage().is_some_and(|tab| read(&tab, CURRENT).is_some())
}

/// The whole link to `state`.
pub fn address_of(state: &State) -> String {
    format!("{}#{}", page_address(), link::encode(state))
}

/// Whether the page is a frame in another, where it has no header and saves nothing.
pub fn is_embedded() -> bool {
    thread_local!(static IS_EMBEDDED: bool = page_address().ends_with(EMBED));
    IS_EMBEDDED.with(|it| *it)
}

pub fn embedded_address_of(state: &State) -> String {
    format!("{}{EMBED}#{}", site_address(), link::encode(state))
}

pub fn unembedded_address_of(state: &State) -> String {
    format!("{}#{}", site_address(), link::encode(state))
}

fn site_address() -> String {
    page_address().split('?').next().unwrap_or_default().to_owned()
}

pub fn page_address() -> String {
    address().split('#').next().unwrap_or_default().to_owned()
}

fn usable_address(state: &State) -> String {
    Some(address_of(state)).filter(|it| it.len() <= MAX_ADDRESS_BYTES).unwrap_or_else(page_address)
}

// A browser may refuse to change the address too often. It then catches up at the next change.

pub fn replace_address(state: &State) {
    let address = usable_address(state);
    let _ = window()
        .history()
        .and_then(|it| it.replace_state_with_url(&JsValue::NULL, "", Some(&address)));
}

/// The back button then returns to what was there.
pub fn push_address(state: &State) {
    // A frame shares the history of the page around it.
    if is_embedded() {
        return replace_address(state);
    }
    let address = usable_address(state);
    let _ = window()
        .history()
        .and_then(|it| it.push_state_with_url(&JsValue::NULL, "", Some(&address)));
}
