//! Results on standard output, and diagnostics on standard error.

use std::io::{self, ErrorKind, IsTerminal, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use base::source::{Diagnostic, Severity, Sources};
use driver::Compilation;

use super::{Error, Status};

/// Prints text, in which nothing can steer a terminal.
pub fn print(text: impl AsRef<[u8]>) -> Result<(), Error> {
    print_bytes(inert(&String::from_utf8_lossy(text.as_ref())).as_bytes())
}

/// Spells out control characters as JSON does, so that a JSON string keeps its value.
pub fn inert(text: &str) -> String {
    let reorders =
        |character| matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() && !matches!(character, '\n' | '\t') || reorders(character) {
            shown += &format!("\\u{:04x}", u32::from(character));
        } else {
            shown.push(character);
        }
    }
    shown
}

pub fn print_bytes(bytes: &[u8]) -> Result<(), Error> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        // The reader has gone, as `head` does. The work goes on, so that the exit status is true.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => {}
        Err(error) => return Err(Error::input(format!("cannot write the output: {error}"))),
        Ok(()) => {}
    }
    Ok(())
}

/// Writes to standard error. If that fails, there is nowhere left to say so.
pub fn remark(text: &str) {
    // The only escapes left in a rendered diagnostic are its colours.
    let shown = match is_coloured() {
        true => text.split('\x1b').map(inert).collect::<Vec<_>>().join("\x1b"),
        false => inert(text),
    };
    let _ = io::stderr().write_all(shown.as_bytes());
}

fn is_coloured() -> bool {
    io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none()
}

/// Text that stays in one cell of a line and cannot steer a terminal.
pub fn cell(text: &str) -> String {
    text.replace(char::is_control, " ")
}

pub fn status_of(compilation: &Compilation) -> Status {
    match compilation.succeeded() {
        true => Status::Done,
        false if compilation.has_internal_error() => Status::Internal,
        false => Status::Failed,
    }
}

/// Each diagnostic with its place and its source line.
pub fn diagnostics(compilation: &Compilation) -> String {
    render_all(&compilation.diagnostics, &compilation.sources)
}

pub fn render_all(diagnostics: &[Diagnostic], sources: &Sources) -> String {
    let renderer = if is_coloured() { Renderer::styled() } else { Renderer::plain() };
    let render = |diagnostic| render(diagnostic, sources, &renderer) + "\n";
    diagnostics.iter().map(render).collect()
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
