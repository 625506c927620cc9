//! Writes diagnostics for people, for editors and for programs.

use std::sync::OnceLock;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use base::source::{Diagnostic, Severity, Sources, Span};
use serde_json::json;

use super::output::{cell, inert, is_coloured};

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// With the line of source, and help
    #[default]
    Full,
    /// One line each, as FILE:LINE:COLUMN: SEVERITY: MESSAGE
    Line,
    /// One JSON object on a line for each, with its span
    Json,
}

static FORMAT: OnceLock<Format> = OnceLock::new();

impl Format {
    /// Makes this the format of the whole run.
    pub fn choose(self) {
        FORMAT.get_or_init(|| self);
    }

    fn chosen() -> Self {
        FORMAT.get().copied().unwrap_or_default()
    }
}

/// A message that concerns no place in a file.
pub fn without_place(severity: &str, message: &str) -> String {
    match Format::chosen() {
        Format::Json => format!(
            "{}\n",
            json!({ "severity": severity, "message": message, "help": null, "span": null })
        ),
        _ => format!("{severity}: {}\n", inert(message)),
    }
}

pub fn render_all(diagnostics: &[Diagnostic], sources: &Sources) -> String {
    let renderer = if is_coloured() { Renderer::styled() } else { Renderer::plain() };
    let one = |diagnostic| match Format::chosen() {
        Format::Full => render(diagnostic, sources, &renderer),
        Format::Line => line(diagnostic, sources),
        Format::Json => object(diagnostic, sources).to_string(),
    };
    diagnostics.iter().map(|it| one(it) + "\n").collect()
}

fn severity(diagnostic: &Diagnostic) -> &'static str {
    match diagnostic.severity {
        Severity::Warning => "warning",
        Severity::Error => "error",
        Severity::Internal => "internal error",
    }
}

/// A diagnostic about the whole program goes to its first file, so that an editor can show it.
fn line(diagnostic: &Diagnostic, sources: &Sources) -> String {
    let place = match diagnostic.span.map(|span| (&sources[span.file].name, sources.position(span)))
    {
        Some((name, at)) => format!("{name}:{}:{}: ", at.line, at.column),
        None => sources.iter().next().map_or(String::new(), |(_, file)| format!("{}: ", file.name)),
    };
    let help = diagnostic.help.as_ref().map_or(String::new(), |help| format!("; {help}"));
    cell(&format!("{place}{}: {}{help}", severity(diagnostic), diagnostic.message))
}

fn object(diagnostic: &Diagnostic, sources: &Sources) -> serde_json::Value {
    let span = |span: Span| {
        let file = &sources[span.file];
        let [start, end] = [span.start, span.end].map(|offset| {
            let at = file.position(offset);
            json!({ "line": at.line, "column": at.column })
        });
        json!({ "file": file.name, "start": start, "end": end })
    };
    json!({
        "severity": severity(diagnostic),
        "message": diagnostic.message,
        "help": diagnostic.help,
        "span": diagnostic.span.map(span),
    })
}

fn render(diagnostic: &Diagnostic, sources: &Sources, renderer: &Renderer) -> String {
    let level = match diagnostic.severity {
        Severity::Warning => Level::WARNING,
        Severity::Error => Level::ERROR,
        Severity::Internal => Level::ERROR.with_name("internal error"),
    };
    let mut group = Group::with_title(level.primary_title(&diagnostic.message));
    if let Some(span) = diagnostic.span {
        let file = &sources[span.file];
        let bytes = file.line_at(span.start);
        let start =
            file.text.floor_char_boundary(span.start as usize).clamp(bytes.start, bytes.end);
        let (line_start, line) = (bytes.start, &file.text[bytes]);
        let end = line.floor_char_boundary((span.end as usize).max(start) - line_start);
        let snippet = Snippet::source(line)
            .line_start(file.position(span.start).line as usize)
            .path(cell(&file.name))
            .annotation(AnnotationKind::Primary.span(start - line_start..end));
        group = group.element(snippet);
    }
    let help = diagnostic.help.as_ref().map(|help| Level::HELP.message(inert(help)));
    renderer.render(&[group.elements(help)])
}
