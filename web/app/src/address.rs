//! The page's address, and the links that are built on it.

use std::collections::BTreeMap;

use protocol::State;
use protocol::link::{self, LinkError};
use wasm_bindgen::JsValue;

use crate::window;

const EMBED: &str = "?embed";
/// Browsers refuse addresses that are much longer.
pub const MAX_ADDRESS_BYTES: usize = 1_000_000;

pub fn address() -> String {
    window().location().href().unwrap_or_default()
}

/// The state in an address, or `None` if the address has no fragment.
pub fn link_in(address: &str) -> Option<Result<State, LinkError>> {
    let (_, fragment) = address.split_once('#').filter(|(_, fragment)| !fragment.is_empty())?;
    Some(link::decode(fragment))
}

pub fn is_reload() -> bool {
    let entries =
        window().performance().map(|performance| performance.get_entries_by_type("navigation"));
    let kind =
        entries.and_then(|entries| js_sys::Reflect::get(&entries.get(0), &"type".into()).ok());
    kind.is_some_and(|kind| kind == "reload")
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

/// Whether the address is the one that `slotscope serve --compiler` prints.
pub fn has_compiler() -> bool {
    page_address().split_once('?').is_some_and(|it| it.1 == protocol::request::COMPILER_PATH)
}

pub fn embedded_address_of(state: &State) -> String {
    format!("{}{EMBED}#{}", shared_site(), link::encode(state))
}

/// The link to `state` that is given to other people.
pub fn shared_address_of(state: &State) -> String {
    format!("{}#{}", shared_site(), link::encode(state))
}

/// The address on which shared links are built.
pub fn shared_site() -> String {
    let site = link::PUBLIC_ADDRESS.map_or_else(address, str::to_owned);
    site.split(['?', '#']).next().unwrap_or_default().to_owned()
}

/// Whether shared links lead to this computer alone.
pub fn shares_loopback() -> bool {
    let host = web_sys::Url::new(&shared_site()).map(|url| url.hostname()).unwrap_or_default();
    let is_number = host.parse::<std::net::Ipv4Addr>().is_ok_and(|it| it.is_loopback());
    is_number || host == "[::1]" || host == "localhost" || host.ends_with(".localhost")
}

fn page_address() -> String {
    address().split('#').next().unwrap_or_default().to_owned()
}

fn usable_address(state: &State) -> String {
    Some(address_of(state)).filter(|it| it.len() <= MAX_ADDRESS_BYTES).unwrap_or_else(page_address)
}

/// The page's entries in the browser's history.
pub struct History {
    /// The address as the page last wrote it or heard of it. After Back, the real one changes first.
    known: String,
    /// The address catches up with an edit only after a pause.
    pub is_behind: bool,
    /// For each address that was left before it caught up, the one that it would have become.
    late: BTreeMap<String, String>,
}

impl History {
    pub fn new() -> Self {
        Self { known: address(), is_behind: false, late: BTreeMap::new() }
    }

    /// Writes `state` into its own entry, and never into one that the user has just gone to.
    pub fn replace(&mut self, state: &State) {
        if address() == self.known {
            self.write(state, web_sys::History::replace_state_with_url);
        }
    }

    /// The back button then returns to what was there.
    pub fn push(&mut self, state: &State) {
        // A frame shares the history of the page around it.
        if is_embedded() {
            return self.replace(state);
        }
        self.write(state, web_sys::History::push_state_with_url);
    }

    /// Notes that the user has left `state` at the address `from`. Returns the address to open.
    pub fn arrive(&mut self, state: &State, from: String, to: String) -> String {
        let caught_up = self.late.remove(&to);
        if self.is_behind {
            self.late.insert(from, address_of(state));
        }
        if self.known != address() {
            self.known.clone_from(&to);
        }
        self.is_behind = caught_up.is_some();
        let Some(caught_up) = caught_up else { return to };
        if let Some(Ok(state)) = link_in(&caught_up) {
            self.replace(&state);
        }
        caught_up
    }

    fn write(&mut self, state: &State, change: Change) {
        let text = usable_address(state);
        // A browser may refuse to change the address too often. It then catches up at the next change.
        let written =
            window().history().and_then(|it| change(&it, &JsValue::NULL, "", Some(&text)));
        (self.known, self.is_behind) = (address(), written.is_err());
    }
}

type Change = fn(&web_sys::History, &JsValue, &str, Option<&str>) -> Result<(), JsValue>;
