//! Results on standard output, and diagnostics on standard error.

use std::io::{self, ErrorKind, IsTerminal, Write};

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

pub fn is_coloured() -> bool {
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

pub fn diagnostics(compilation: &Compilation) -> String {
    super::diagnostics::render_all(&compilation.diagnostics, &compilation.sources)
}

/// Writes a warning that concerns no place in a file, in the format of `--diagnostics`.
pub fn warn(message: &str) {
    remark(&super::diagnostics::without_place("warning", message));
}

/// The line for a note, in the format of `--diagnostics`.
pub fn note(message: &str) -> String {
    super::diagnostics::without_place("note", message)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_note_cannot_steer_a_terminal() {
        assert_eq!(super::note("a\x1b[31m.txt"), "note: a\\u001b[31m.txt\n");
    }
}
