//! Bare machine words, written in hex.

use std::ops::Range;

use backend::log::Sections;
use base::machine::Interface;
use base::source::{Diagnostic, Failure, FileId, Sources, Span, Stage, lines};
use base::trace::Runner;
use view::IntoTree;

use super::log::{Imported, import_words};
use super::{Entry, ReadOptions};

/// Reads each dword, with the bytes of its line. A line may start with a label that ends in a
/// colon, and may end in a comment.
pub fn parse(text: &str) -> Result<Vec<(u32, Range<usize>)>, String> {
    let mut dwords = Vec::new();
    for (line, number) in lines(text).zip(1..) {
        let bytes = line.start..line.start + line.text.trim_end().len();
        let code = line.text.split(['#', ';', '/', '`']).next().unwrap_or_default();
        let code = code.rsplit(':').next().unwrap_or_default();
        let is_separator = |c: char| c.is_whitespace() || c == ',';
        for word in code.split(is_separator).filter(|word| !word.is_empty()) {
            let digits = word.strip_prefix("0x").or(word.strip_prefix("0X"));
            // Without a prefix, a shorter number is more likely an offset or a byte than a word.
            let digits = digits.or((word.len() == 8).then_some(word));
            let dword = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok());
            let why = || format!("line {number}: `{word}` is not a word of eight hex digits");
            dwords.push((dword.ok_or_else(why)?, bytes.clone()));
        }
    }
    Ok(dwords)
}

/// Machine words do not name their stage. They get the one that was asked for, unless only another
/// stage's processor can decode them. The list is empty if the text is not hex.
pub fn stages(text: &str, options: ReadOptions) -> Vec<Stage> {
    let dwords: Vec<_> = parse(text).into_iter().flatten().map(|it| it.0).collect();
    if dwords.is_empty() {
        return Vec::new();
    }
    let decodes = |stage: &Stage| {
        options.target.backend(*stage).is_some_and(|backend| backend.disassemble(&dwords).is_ok())
    };
    let first = options.stage.unwrap_or(Stage::Fragment);
    vec![[first, Stage::Fragment, Stage::Vertex].into_iter().find(decodes).unwrap_or(first)]
}

pub fn read(
    sources: &Sources,
    file: FileId,
    options: ReadOptions,
    runner: &mut Runner,
) -> Result<Vec<Entry>, Failure> {
    let text = &sources[file].text;
    let stage = stages(text, options).pop().unwrap_or(Stage::Fragment);
    let backend = options.target.backend(stage).ok_or_else(|| {
        Diagnostic::error(Span::new(file, 0..0), "these are machine words, which need a chip")
            .with_help("choose the target that they are for")
    })?;
    let words = parse(text).map_err(Failure::Internal)?;
    let lines = words
        .iter()
        .step_by(backend.dwords_per_address())
        .map(|(_, line)| Span::new(file, line.clone()));
    let found = Sections {
        word_lines: (0..).zip(lines).into_map(),
        dwords: words.iter().map(|word| word.0).collect(),
        is_whole: true,
        ..Sections::default()
    };
    runner.stage = stage;
    let imported = Imported { title: format!("{} shader", stage.name()), ..Imported::default() };
    let interface = Interface::new(stage, Default::default());
    let compiled = import_words(backend, interface, found, imported, runner)?;
    Ok(vec![Entry::Imported(Box::new(compiled))])
}
