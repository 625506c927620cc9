//! Says enough about a draft to tell it from the others.

use protocol::State;
use view::capitalised;

const MOST_NAMES: usize = 3;
const MOST_CHARACTERS: usize = 80;

/// The text that was on show, or else any that there is.
fn text(state: &State) -> &str {
    let others = state.program.sources.iter().rev().map(|source| source.text.as_str());
    let mut texts = [state.program.text(state.shown_stage())].into_iter().chain(others);
    texts.find(|text| !text.trim().is_empty()).unwrap_or_default()
}

/// The title that it started with, or else what kind of text it is and what it declares.
pub fn name(state: &State) -> String {
    let has_hand = state.learn.hand.is_some() || !state.learn.other_hands.is_empty();
    if !state.title.is_empty() {
        return format!(
            "{} ({})",
            state.title,
            if has_hand { "scheduled by hand" } else { "edited" }
        );
    }
    let text = text(state);
    if text.contains("MESA_SHADER_") {
        return format!("Log or NIR for {}", state.program.target);
    }
    let is_input = |it: &&str| {
        ["uniform ", "varying ", "attribute ", "in "].iter().any(|word| it.starts_with(word))
    };
    let declarations =
        text.split(';').filter_map(|it| it.lines().last()).map(str::trim).filter(is_input);
    let declared =
        declarations.flat_map(|it| it.split(',')).filter_map(|it| it.split_whitespace().last());
    let (names, stage) =
        (Vec::from_iter(declared.take(MOST_NAMES)), capitalised(state.shown_stage().name()));
    if names.is_empty() {
        format!("{stage} shader")
    } else {
        format!("{stage} shader with {}", names.join(", "))
    }
}

/// The first line that is not the same in most shaders.
pub fn first_line(state: &State) -> String {
    let is_common = |line: &str| {
        let starts = ["#version", "#if", "#endif", "precision ", "[", "GLSL "];
        let is_bare_main = line.starts_with("void main") && !line.contains(';');
        !line.contains(char::is_alphanumeric)
            || is_bare_main
            || starts.iter().any(|it| line.starts_with(it))
    };
    let mut lines = text(state).lines().map(str::trim);
    let line =
        lines.clone().find(|line| !is_common(line)).or_else(|| lines.find(|it| !it.is_empty()));
    line.unwrap_or_default().chars().take(MOST_CHARACTERS).collect()
}
