//! Permalinks: a [`State`] as JSON, compressed with zlib, in base64url, after the format's version.

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit};
use percent_encoding::percent_decode_str;

use serde::Serialize;
use serde_json::Value;

use crate::{Program, State};

/// Where this build of the site is published, if its builder has said so.
pub const PUBLIC_ADDRESS: Option<&str> = option_env!("SLOTSCOPE_ADDRESS");

const FORMAT: u32 = 1;
const COMPRESSION_LEVEL: u8 = 9;
/// A link that has passed through two mail programs may have been percent-encoded by each.
const MAX_ESCAPINGS: usize = 2;
/// The most that a link may inflate to.
const MAX_STATE_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkError {
    NotALink,
    UnknownFormat(u32),
    Truncated,
    Damaged,
    TooLarge,
}

impl fmt::Display for LinkError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotALink => write!(formatter, "this is not a Slotscope link: it lacks `#v1.`"),
            Self::UnknownFormat(format) => {
                write!(formatter, "this link is in format {format}, which needs a newer Slotscope")
            }
            Self::Truncated => {
                write!(formatter, "this link is truncated: its end was lost when it was copied")
            }
            Self::Damaged => write!(formatter, "this link is damaged: part of it was changed"),
            Self::TooLarge => {
                write!(formatter, "this link holds more than {} MiB", MAX_STATE_BYTES >> 20)
            }
        }
    }
}

impl std::error::Error for LinkError {}

/// The part of the link after `#`.
pub fn encode(state: &State) -> String {
    let mut json = to_json(state);
    if let Some(baseline) = json.pointer_mut("/compare/baseline") {
        remove_defaults(baseline, &to_json(&Program::default()));
    }
    if let Some(span) = json.pointer_mut("/selection/span") {
        remove_defaults(span, &serde_json::json!({ "file": null }));
    }
    remove_defaults(&mut json, &to_json(&State::default()));
    encode_json(json.to_string().as_bytes())
}

/// The way through text keeps an `f32` short, where `to_value` would widen it.
fn to_json(value: &impl Serialize) -> Value {
    let text = serde_json::to_vec(value).expect("a state has only strings for keys");
    serde_json::from_slice(&text).expect("JSON was just written")
}

fn remove_defaults(json: &mut Value, defaults: &Value) {
    if let (Value::Object(fields), Value::Object(defaults)) = (json, defaults) {
        for (name, default) in defaults {
            match fields.get_mut(name) {
                Some(field) if field == default => drop(fields.remove(name)),
                Some(field) => remove_defaults(field, default),
                None => {}
            }
        }
    }
}

/// Whether a pasted text is a link, rather than a shader or a log that may mention one.
pub fn is_link(text: &str) -> bool {
    let text = text.trim_start_matches(|it: char| it.is_whitespace() || "<>\"'(".contains(it));
    let starts_as_one = ["http", "#v1."].iter().any(|start| text.starts_with(start));
    let first_word = text.split_whitespace().next().unwrap_or_default();
    starts_as_one && decode(first_word) != Err(LinkError::NotALink) && !text.contains([';', '{'])
}

fn encode_json(json: &[u8]) -> String {
    format!("v{FORMAT}.{}", URL_SAFE_NO_PAD.encode(compress_to_vec_zlib(json, COMPRESSION_LEVEL)))
}

/// Takes a whole link or its fragment, even after a mail program has escaped, wrapped or quoted it.
pub fn decode(link: &str) -> Result<State, LinkError> {
    let unescape = |text: String, _| percent_decode_str(&text).decode_utf8_lossy().into_owned();
    let link = (0..MAX_ESCAPINGS).fold(link.to_owned(), unescape);
    let fragment = link.split_once('#').map_or(link.as_str(), |(_, fragment)| fragment).trim();
    let parts = fragment.strip_prefix('v').and_then(|rest| rest.split_once('.'));
    let (format, data) = parts.ok_or(LinkError::NotALink)?;
    match format.parse() {
        Ok(FORMAT) => {}
        Ok(other) => return Err(LinkError::UnknownFormat(other)),
        Err(_) => return Err(LinkError::NotALink),
    }
    let json = decompress_to_vec_zlib_with_limit(&compressed_bytes(data)?, MAX_STATE_BYTES)
        .map_err(|error| match error.status {
            TINFLStatus::HasMoreOutput => LinkError::TooLarge,
            TINFLStatus::FailedCannotMakeProgress => LinkError::Truncated,
            _ => LinkError::Damaged,
        })?;
    serde_json::from_slice(&json).map_err(|_| LinkError::Damaged)
}

/// The stream marks its own end and has a checksum, so whatever else is in the text can be ignored.
fn compressed_bytes(data: &str) -> Result<Vec<u8>, LinkError> {
    let is_digit = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
    let mut digits: Vec<u8> = data.bytes().filter(is_digit).collect();
    let whole_bytes = digits.len() * 6 / 8;
    digits.resize(digits.len().next_multiple_of(4), b'A');
    let mut bytes = URL_SAFE_NO_PAD.decode(digits).map_err(|_| LinkError::Damaged)?;
    bytes.truncate(whole_bytes);
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        Build, DiffStyle, Heuristic, Mode, Pane, PassChoice, Selection, SourceSpan, Stage,
    };

    fn sample() -> State {
        let span = SourceSpan { stage: Stage::Fragment, file: None, start: 5, end: 9 };
        let mut state = State {
            title: "Grüße".into(),
            stage: Some(Stage::Fragment),
            pass: Some(PassChoice { name: "cse".into(), run: 1, position: 7 }),
            diff_style: DiffStyle::SideBySide,
            selection: Some(Selection { span: Some(span), origin: Some(12) }),
            build: Some(Build { version: "0.1.0".into(), digest: "0123abcd".into() }),
            ..State::default()
        };
        state.program.target = "cayman".into();
        state.program.options.disabled.push("unroll".into());
        state.program.set_text(Stage::Fragment, "void main() {} // 🎨".into());
        state.panes.closed.insert(Pane::Hex);
        state.panes.sizes.insert("source".into(), 0.5);
        state
    }

    #[test]
    fn a_state_survives_a_link_even_when_wrapped_and_punctuated() {
        let fragment = encode(&sample());
        assert_eq!(decode(&fragment), Ok(sample()));
        let (start, end) = fragment.split_at(40);
        let escaped = fragment.replace('.', "%2E").replace('-', "%2d").replace('_', "%5F");
        for link in [
            format!("http://localhost/a/#{start}\n  {end})."),
            format!("> <http://localhost/#{start}\r\n> {end}>!"),
            format!("http://localhost/#{start}%0A%20{end}%22_ and then"),
            format!("http%3A%2F%2Flocalhost%2F%23{escaped}?”"),
            format!("http://localhost/#{start}%250A{end}"),
        ] {
            assert_eq!(decode(&link), Ok(sample()), "{link}");
        }
    }

    #[test]
    fn defaults_are_left_out_at_every_depth() {
        let mut state = sample();
        state.compare.baseline = Some(Program::default());
        let fragment = encode(&state);
        let json =
            decompress_to_vec_zlib_with_limit(&compressed_bytes(&fragment[3..]).unwrap(), 9999);
        let json = String::from_utf8(json.unwrap()).unwrap();
        assert!(!["null", "false", "[]", "learn"].iter().any(|it| json.contains(it)), "{json}");
        assert_eq!(decode(&fragment), Ok(state));
    }

    #[test]
    fn a_link_is_told_from_text_that_mentions_one() {
        let link = format!("https://example.org/#{}", encode(&sample()));
        for text in [&link, &format!("> <{link}>\n"), &link[..50], &link[20..]] {
            assert!(is_link(text), "{text}");
        }
        for text in [
            &format!("// {link}"),
            &format!("{link}\nvoid main() {{}}"),
            "https://example.org/#top",
            "#version 100",
        ] {
            assert!(!is_link(text), "{text}");
        }
    }

    #[test]
    fn links_of_format_1_still_open() {
        assert_eq!(decode(include_str!("links/v1.txt")), Ok(sample()));
    }

    #[test]
    fn unknown_fields_are_ignored_and_missing_ones_take_defaults() {
        let json = br#"{"stage": "vs", "diff_style": "3d", "lesson": 4, "program": {"x": []}}"#;
        assert_eq!(
            decode(&encode_json(json)),
            Ok(State { stage: Some(Stage::Vertex), ..State::default() })
        );
    }

    #[test]
    fn unknown_names_are_ignored() {
        let json = br#"{
            "program": {
                "sources": [{"stage": "cs", "text": "a"}, {"stage": "vs", "text": "b"}, {}],
                "options": {"heuristic": "random"}
            },
            "stage": "cs", "mode": "profile", "compare": {"view": "spirv"},
            "selection": {"span": {"stage": "cs", "start": 1, "end": 2}},
            "panes": {"closed": ["chat", "hex"], "maximised": "chat", "graph": ["chat"]}
        }"#;
        let mut expected = State { selection: Some(Selection::default()), ..State::default() };
        expected.program.set_text(Stage::Vertex, "b".into());
        expected.panes.closed.insert(Pane::Hex);
        assert_eq!(expected.shown_stage(), Stage::Vertex);
        assert_eq!(decode(&encode_json(json)), Ok(expected));
    }

    #[test]
    fn names_are_stored_as_format_1_has_them() {
        let mut state = State::default();
        let stored = |state: &State, path| {
            serde_json::to_value(state).unwrap().pointer(path).unwrap().to_string()
        };
        for path in ["/stage", "/mode", "/compare/view"] {
            assert_eq!(stored(&state, path), r#""""#);
        }
        state.mode = Mode::Learn;
        state.program.options.heuristic = Some(Heuristic::CriticalPath);
        state.program.options.input_kind = Some("nir".into());
        state.panes.closed = [Pane::Source, Pane::Nir, Pane::Hex].into();
        assert_eq!(stored(&state, "/mode"), r#""learn""#);
        assert_eq!(stored(&state, "/program/options/heuristic"), r#""critical-path""#);
        assert_eq!(stored(&state, "/program/options/taken_for"), r#""nir""#);
        assert_eq!(stored(&state, "/panes/closed"), r#"["hex","nir","source"]"#);
    }

    #[test]
    fn no_cut_or_wrong_character_opens_another_state() {
        let fragment = encode(&sample());
        for at in 3..fragment.len() {
            assert_eq!(decode(&fragment[..at]), Err(LinkError::Truncated));
            let altered = decode(&format!("{}A{}", &fragment[..at], &fragment[at + 1..]));
            assert!(altered.is_err() || altered == Ok(sample()));
        }
    }

    #[test]
    fn other_failures_are_named() {
        assert_eq!(decode("http://localhost/#top"), Err(LinkError::NotALink));
        assert_eq!(decode("#v2.AAAA"), Err(LinkError::UnknownFormat(2)));
        let huge = encode_json(&vec![b' '; MAX_STATE_BYTES + 1]);
        assert_eq!(decode(&huge), Err(LinkError::TooLarge));
    }
}
