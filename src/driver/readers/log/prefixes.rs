//! Blanks what journalctl, logcat, a CI service or a mail program puts before every line of a log.

use std::borrow::Cow;

use base::source::lines;

/// Text with which a line of a log starts, so that whatever stands before it is a prefix.
const ANCHORS: [&str; 5] =
    ["shader: MESA_SHADER_", "--TGSI--", "bytecode ", "========prog", "========ppir"];
/// This many of the lines from an anchor on must have its prefix.
const EVIDENCE: usize = 4;
const LONGEST_PREFIX: usize = 256;

/// Replaces the prefixes by spaces, so that every offset stays valid.
pub fn without_prefixes(text: &str) -> Cow<'_, str> {
    let Some(example) = example(text) else { return text.into() };
    let (mut blanked, mut done) = (String::with_capacity(text.len()), 0);
    for line in lines(text) {
        let length = prefix_like(example, line.text).unwrap_or(0);
        blanked += &text[done..line.start];
        blanked.extend(std::iter::repeat_n(' ', length));
        done = line.start + length;
    }
    (blanked + &text[done..]).into()
}

/// The prefix of the first anchor. A comment's mark is none, since GLSL may quote a log.
fn example(text: &str) -> Option<&str> {
    let found =
        ANCHORS.iter().filter_map(|it| memchr::memmem::find(text.as_bytes(), it.as_bytes()));
    let anchor = found.min()?;
    let start = text[..anchor].rfind(['\n', '\r']).map_or(0, |end| end + 1);
    let prefix = text[start..anchor].trim();
    let is_plausible =
        (1..LONGEST_PREFIX).contains(&prefix.len()) && !prefix.starts_with(['/', '*', '#']);
    let is_repeated = || {
        let shared = lines(&text[start..])
            .take(EVIDENCE)
            .filter(|line| prefix_like(prefix, line.text).is_some());
        shared.count() == EVIDENCE
    };
    (is_plausible && is_repeated()).then_some(prefix)
}

/// The length of the line's prefix, if it has the shape of the `example`: the same punctuation, with
/// any words and numbers, and any blanks, in the places of the example's.
fn prefix_like(mut example: &str, line: &str) -> Option<usize> {
    let mut rest = line;
    while let Some(wanted) = example.chars().next() {
        rest = rest.trim_start();
        if wanted.is_alphanumeric() {
            rest =
                rest.strip_prefix(char::is_alphanumeric)?.trim_start_matches(char::is_alphanumeric);
            example = example.trim_start_matches(char::is_alphanumeric);
        } else {
            (rest, example) = (rest.strip_prefix(wanted)?, &example[wanted.len_utf8()..]);
        }
        example = example.trim_start();
    }
    Some(line.len() - rest.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOG: [&str; 5] = ["shader: MESA_SHADER_VERTEX", "name: GLSL1", "", "  000: 12 > 3", "}"];

    fn with_prefixes(prefixes: [&str; 2]) -> String {
        LOG.iter()
            .zip(prefixes.iter().cycle())
            .map(|(line, prefix)| format!("{}\n", format!("{prefix}{line}").trim_end()))
            .collect()
    }

    #[test]
    fn prefixes_of_one_shape_go_and_nothing_else_does() {
        for prefixes in [
            ["Dec 31 23:59:59 box glxgears[998]: ", "Jan  1 00:00:00 box glxgears[1002]: "],
            [
                "12-31 05:00:01.123   998  1002 I MESA    : ",
                "12-31 05:00:01.124 31998 31002 W MESA    : ",
            ],
            ["I/MESA    (  998): ", "D/MESA    (31002): "],
            ["2026-12-31T05:00:01.1234567Z ", "2026-12-31T05:00:02.0000001Z "],
            ["[    9.999] ", "[10000.001] "],
            ["> > ", ">> "],
        ] {
            let text = with_prefixes(prefixes);
            let blanked = without_prefixes(&text);
            assert_eq!(blanked.len(), text.len());
            assert!(blanked.lines().map(str::trim).eq(LOG.map(str::trim)), "{blanked}");
        }
        for text in [
            with_prefixes(["// ", "// "]),
            format!("Note: {}", with_prefixes(["", ""]).replace("name:", "x")),
        ] {
            assert_eq!(without_prefixes(&text), text);
        }
    }
}
