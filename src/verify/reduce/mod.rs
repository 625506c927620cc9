//! Shrinks GLSL while it still shows the same mismatch, internal error or diagnostic.
//!
//! Each move offers candidates, and one is kept if it is smaller and the compiler says that it still
//! has the symptom. After a move that got anywhere, the cheap moves come again. All progress is in a
//! [`Progress`], so the work can stop after any candidate and go on elsewhere.

mod expressions;
pub(super) mod outline;
mod statements;
pub(super) mod symptom;
#[cfg(test)]
mod tests;
pub(super) mod tokens;
mod variables;

use base::source::Stage;
use driver::exec::invoke::Assignments;
use driver::{InputFile, Request, test_sections};
use view::reduction::Progress;

use self::outline::{Outline, Tokens};

/// Stretches of tokens, in order, each with the text that takes its place.
type Edit = Vec<(Tokens, String)>;
type Move = fn(&Outline) -> Vec<Edit>;

fn put(range: Tokens, text: String) -> Edit {
    vec![(range, text)]
}

fn cut(range: Tokens) -> Edit {
    put(range, String::new())
}

/// Each with what it works on, for people.
const MOVES: [(&str, Move); 13] = [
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
    /// A section's header; for one that is no shader, its whole text.
    pub heading: String,
    pub stage: Option<Stage>,
    pub tokens: Vec<String>,
}

impl Part {
    /// A section that is no shader counts as one token, which can only go.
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

    /// Nothing if the edit's stretches overlap.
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

    /// Every step makes it smaller, so the work ends. Directives and functions weigh enough that
    /// expanding them mostly pays.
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
    /// Its files are those of `progress`, some of which may be empty by now.
    request: Request,
    fixed: Assignments<'a>,
    pub progress: Progress,
}

impl<'a> Reducer<'a> {
    /// Fails if nothing is wrong with the program.
    pub fn start(request: &Request, fixed: Assignments<'a>) -> Result<Self, String> {
        let texts = request.files.iter().map(|file| file.text.clone()).collect();
        let request = thorough(request);
        let progress = Progress::new(symptom::diagnose(&request, fixed)?, texts);
        Ok(Self { request, fixed, progress })
    }

    /// `request` is the one that the work started with.
    pub fn resume(request: &Request, fixed: Assignments<'a>, progress: Progress) -> Self {
        let mut request = thorough(request);
        for (file, text) in request.files.iter_mut().zip(&progress.texts) {
            file.text.clone_from(text);
        }
        Self { request, fixed, progress }
    }

    /// The smallest program so far.
    pub fn best(&self) -> Request {
        let mut request = self.request.clone();
        request.files.retain(|file| !file.text.is_empty());
        request
    }

    /// Goes on until it has compiled so many candidates, or has done.
    pub fn work(&mut self, candidates: u32) {
        let end = self.progress.candidates.saturating_add(candidates);
        while self.progress.candidates < end && !self.progress.is_done {
            let Some(&(subject, make_edits)) = MOVES.get(self.progress.phase as usize) else {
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

    /// Stops at the first that is kept. Returns whether none is left.
    fn try_edits(
        &mut self,
        parts: &[Part],
        edits: impl Iterator<Item = (usize, Edit)>,
        end: u32,
    ) -> bool {
        let texts: Vec<_> = parts.iter().map(Part::text).collect();
        let weights: Vec<_> = parts.iter().zip(&texts).map(|(it, text)| it.weight(text)).collect();
        let is_untidy = self.with_texts(parts, &texts) != self.request.files;
        for (index, edit) in edits.skip(self.progress.position as usize) {
            if self.progress.candidates >= end {
                return false;
            }
            if let Some(part) = parts[index].edited(&edit) {
                let text = part.text();
                if part.weight(&text) < weights[index] || (is_untidy && edit.is_empty()) {
                    let mut texts = texts.clone();
                    texts[index] = text;
                    if self.keep(self.with_texts(parts, &texts)) {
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

    /// Takes the files for the best so far, if they show the symptom.
    fn keep(&mut self, files: Vec<InputFile>) -> bool {
        self.progress.candidates += 1;
        let earlier = std::mem::replace(&mut self.request.files, files);
        let candidate = self.best();
        if candidate.files.is_empty()
            || !symptom::shows(&candidate, self.fixed, &self.progress.symptom)
        {
            self.request.files = earlier;
            return false;
        }
        self.progress.texts = self.request.files.iter().map(|file| file.text.clone()).collect();
        self.progress.has_gained = true;
        true
    }
}

fn thorough(request: &Request) -> Request {
    let mut request = request.clone();
    (request.settings.record, request.settings.validate) = (true, true);
    request
}
