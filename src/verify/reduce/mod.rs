//! Shrinks GLSL while it still shows the same mismatch, internal error or diagnostic.
//!
//! Each transform proposes edits. An edit is kept if it makes the program smaller and the symptom
//! and the [`quality`] stay. After a transform has made progress, the search starts again from the cheapest one. All
//! state is in a [`Progress`], so the work can stop after any candidate and resume in another
//! worker.

mod defines;
mod expressions;
pub(super) mod outline;
mod quality;
mod statements;
pub(super) mod symptom;
#[cfg(test)]
mod tests;
pub(super) mod tokens;
mod variables;

use base::source::Stage;
use driver::exec::invoke::Assignments;
use driver::{InputFile, Request, test_sections};
use view::reduction::{Progress, Quality};

use self::outline::{Outline, Tokens};
use self::quality::quality;
use self::symptom::NothingToReduce;

/// An edit is a list of token ranges in ascending order, each with the text that replaces it.
type Edit = Vec<(Tokens, String)>;
type Transform = fn(&Outline) -> Vec<Edit>;

fn put(range: Tokens, text: String) -> Edit {
    vec![(range, text)]
}

fn cut(range: Tokens) -> Edit {
    put(range, String::new())
}

/// The transforms, cheapest first, each with the name that the progress display shows.
const TRANSFORMS: [(&str, Transform); 13] = [
    ("whole shaders", |outline| vec![cut(0..outline.tokens.len()), Edit::new()]),
    ("statements", statements::remove_statements),
    ("directives", statements::resolve_directives),
    ("branches and loops", statements::unwrap_statements),
    ("outputs", variables::shorten_outputs),
    ("functions", variables::inline_functions),
    ("variables", variables::make_uniforms),
    ("expressions", expressions::shrink_expressions),
    ("variables", variables::inline_variables),
    ("variables", variables::merge_variables),
    ("expressions", expressions::replace_expressions),
    ("tokens", statements::remove_tokens),
    ("declarations", statements::join_declarations),
];

/// A file, or one section of a `.shader_test`.
#[derive(Clone)]
pub(super) struct Part {
    file: usize,
    /// The header of a shader's section, or the whole text of any other section.
    pub heading: String,
    pub stage: Option<Stage>,
    pub tokens: Vec<String>,
}

impl Part {
    /// A section that is not a shader is represented by this one token, so it can only be removed
    /// whole.
    const OTHER_SECTION: &str = "#section";

    pub fn is_shader(&self) -> bool {
        self.tokens != [Self::OTHER_SECTION]
    }

    fn text(&self) -> String {
        match &self.tokens[..] {
            [] => String::new(),
            _ if !self.is_shader() => self.heading.clone(),
            all => self.heading.clone() + &tokens::print(all.iter().map(String::as_str)),
        }
    }

    /// Returns `None` if the edit's ranges overlap.
    fn edited(&self, edit: &Edit) -> Option<Part> {
        let (mut tokens, mut next) = (Vec::with_capacity(self.tokens.len()), 0);
        for (range, text) in edit {
            tokens.extend_from_slice(self.tokens.get(next..range.start)?);
            tokens.extend(tokens::lex(text));
            next = range.end;
        }
        tokens.extend_from_slice(self.tokens.get(next..)?);
        Some(Part { tokens, heading: self.heading.clone(), ..*self })
    }

    /// The measure that every kept edit lowers, which is why the reduction ends. Directives and
    /// functions weigh enough that expanding them usually lowers it.
    fn weight(&self, text: &str) -> (usize, usize) {
        let directives = self.tokens.iter().filter(|token| token.starts_with('#')).count();
        let functions = Outline::new(&self.tokens).functions.len();
        (self.tokens.len() + 8 * text.lines().count() + 64 * (directives + functions), text.len())
    }
}

pub(super) fn parts(files: &[InputFile]) -> Vec<Part> {
    let mut parts = Vec::new();
    for (file, InputFile { name, text, stage }) in files.iter().enumerate() {
        let Some(sections) = test_sections(name, text) else {
            let stage = stage.or(Stage::from_file_name(name));
            parts.push(Part { file, heading: String::new(), stage, tokens: tokens::lex(text) });
            continue;
        };
        for section in sections {
            let (mut heading, body) =
                (format!("[{}]\n", section.name), &text[section.body.clone()]);
            let mut tokens = tokens::lex(body);
            if section.stage().is_none() {
                let lines = body.lines().map(str::trim).filter(|line| !line.is_empty());
                heading.extend(lines.filter(|it| !it.starts_with('#')).flat_map(|it| [it, "\n"]));
                tokens = vec![Part::OTHER_SECTION.to_owned()];
            }
            parts.push(Part { file, heading, stage: section.stage(), tokens });
        }
    }
    parts
}

pub struct Reducer<'a> {
    /// The request's files hold the texts of `progress`, some of which may be empty by now.
    request: Request,
    fixed: Assignments<'a>,
    pub progress: Progress,
}

impl<'a> Reducer<'a> {
    /// Fails if nothing is wrong with the program.
    pub fn start(request: &Request, fixed: Assignments<'a>) -> Result<Self, NothingToReduce> {
        let request = with_records(request);
        let texts = request.files.iter().map(|file| file.text.clone()).collect();
        let symptom = symptom::diagnose(&request, fixed)?;
        let quality = quality(&request, fixed, &symptom, Quality::default());
        let progress =
            Progress::new(symptom, quality.expect("no quality is below the default"), texts);
        Ok(Self { request, fixed, progress })
    }

    /// `request` is the one that the work started with.
    pub fn resume(request: &Request, fixed: Assignments<'a>, progress: Progress) -> Self {
        let mut request = with_records(request);
        for (file, text) in request.files.iter_mut().zip(&progress.texts) {
            file.text.clone_from(text);
        }
        Self { request, fixed, progress }
    }

    /// The smallest program so far, with the request's macros written into its text so that it needs
    /// no `-D` options.
    pub fn result(&self) -> Request {
        let mut request = self.best();
        let macros = std::mem::take(&mut request.defines);
        for file in &mut request.files {
            defines::insert(file, &macros);
        }
        request
    }

    /// The smallest program so far, without the files that have become empty.
    fn best(&self) -> Request {
        let mut request = self.request.clone();
        request.files.retain(|file| !file.text.is_empty());
        request
    }

    /// Works until it has compiled this many more candidates, or until no edit is left.
    pub fn work(&mut self, candidates: u32) {
        let end = self.progress.candidates.saturating_add(candidates);
        while self.progress.candidates < end && !self.progress.is_done {
            let Some(&(subject, make_edits)) = TRANSFORMS.get(self.progress.phase as usize) else {
                self.progress.is_done = true;
                return;
            };
            self.progress.subject = subject.into();
            let parts = parts(&self.request.files);
            let edits = parts.iter().enumerate().rev().flat_map(|(index, part)| {
                make_edits(&Outline::new(&part.tokens)).into_iter().map(move |edit| (index, edit))
            });
            if self.try_edits(&parts, edits, end) {
                let Progress { phase, has_gained, .. } = self.progress;
                self.progress.phase = if has_gained { 0 } else { phase + 1 };
                (self.progress.position, self.progress.has_gained) = (0, false);
            }
        }
    }

    /// Tries edits until one is kept or the count of candidates reaches `end`. Returns true if it
    /// ran out of edits instead.
    fn try_edits(
        &mut self,
        parts: &[Part],
        edits: impl Iterator<Item = (usize, Edit)>,
        end: u32,
    ) -> bool {
        let texts: Vec<_> = parts.iter().map(Part::text).collect();
        let weights: Vec<_> = parts.iter().zip(&texts).map(|(it, text)| it.weight(text)).collect();
        let needs_reformatting = self.with_texts(parts, &texts) != self.request.files;
        for (index, edit) in edits.skip(self.progress.position as usize) {
            if self.progress.candidates >= end {
                return false;
            }
            if let Some(part) = parts[index].edited(&edit) {
                let text = part.text();
                if part.weight(&text) < weights[index] || (needs_reformatting && edit.is_empty()) {
                    let mut texts = texts.clone();
                    texts[index] = text;
                    if self.accept_if_failing(self.with_texts(parts, &texts)) {
                        return false;
                    }
                }
            }
            self.progress.position += 1;
        }
        true
    }

    fn with_texts(&self, parts: &[Part], texts: &[String]) -> Vec<InputFile> {
        let file = |(index, InputFile { name, stage, .. }): (usize, &InputFile)| {
            let own = parts.iter().zip(texts).filter(|(part, _)| part.file == index);
            let text = own.map(|(_, text)| text.as_str()).collect();
            InputFile { name: name.clone(), text, stage: *stage }
        };
        self.request.files.iter().enumerate().map(file).collect()
    }

    /// Makes these files the best so far if they show the symptom, and returns whether they do.
    fn accept_if_failing(&mut self, files: Vec<InputFile>) -> bool {
        self.progress.candidates += 1;
        let earlier = std::mem::replace(&mut self.request.files, files);
        let candidate = self.best();
        let (fixed, symptom) = (self.fixed, &self.progress.symptom);
        let shows = !candidate.files.is_empty() && symptom::shows(&candidate, fixed, symptom);
        let quality =
            if shows { quality(&candidate, fixed, symptom, self.progress.quality) } else { None };
        let Some(quality) = quality else {
            self.request.files = earlier;
            return false;
        };
        self.progress.quality = quality;
        self.progress.texts = self.request.files.iter().map(|file| file.text.clone()).collect();
        self.progress.has_gained = true;
        true
    }
}

/// The check needs the pass records, and the validator finds internal errors. Included text is
/// written in, so that it can be edited and exported with the rest.
pub(super) fn with_records(request: &Request) -> Request {
    let mut request = request.self_contained();
    (request.settings.record, request.settings.validate) = (true, true);
    request
}
