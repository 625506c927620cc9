//! The sfn listings that `R600_NIR_DEBUG=steps` adds to a log.

use std::sync::Arc;

use backend::log::{self, Line, LoggedPass, Sections};
use base::machine::Interface;
use base::source::{Diagnostic, Stage};
use base::trace::{Origins, Snapshot};
use view::{Listing, TokenKind};

use super::PASSES;
use crate::import::text;
use crate::isa::Chip;

/// What follows `Shader after`, for each of [`PASSES`] but the allocator, whose listing has no heading.
const HEADINGS: [&str; 4] = ["conversion", "optimization", "splitting", "scheduling"];
const ALLOCATOR: usize = 4;

/// Adds each listing to what was `found`, whose layout it runs with.
pub fn read(
    chip: Chip,
    lines: &[Line],
    interface: &Interface,
    found: &mut Sections,
    origins: &mut Origins,
) {
    let (mut pass, mut start, mut has_steps) = (None, 0, false);
    for (index, line) in lines.iter().enumerate() {
        if let Some((_, step)) = line.text.split_once("Shader after ") {
            (pass, start, has_steps) =
                (HEADINGS.iter().position(|it| step.starts_with(it)), index, true);
        } else if line.text.starts_with("CHIPCLASS") && pass.is_none() {
            start = index.saturating_sub(1);
        } else if line.text == "SHADER" && has_steps {
            let length = text::logged_length(&lines[index + 1..]);
            let (whole, body) = (&lines[start..=index + length], &lines[index + 1..][..length]);
            let pass = pass.take().unwrap_or(ALLOCATOR);
            let program = text::read_logged(
                chip,
                body,
                pass == ALLOCATOR,
                (interface, &found.layout),
                origins,
            );
            let program = program.map_err(|Diagnostic { span, message, .. }| {
                found.diagnostics.push(Diagnostic::warning(
                    span,
                    format!("this sfn is shown, but cannot be run: {message}"),
                ));
            });
            // Only the words of its copy shader say where a geometry shader's outputs go.
            let program = program.ok().filter(|_| interface.stage != Stage::Geometry);
            let program = program.map(|it| Arc::new(it) as Arc<dyn Snapshot>);
            found.listings.push(LoggedPass {
                info: PASSES[pass],
                listing: listing(whole, origins),
                program,
            });
            found.keep(whole);
            start = index + length;
        }
    }
}

pub fn listing(lines: &[Line], origins: &mut Origins) -> Listing {
    let classify = |word: &str, _: &[&str]| {
        let kind = match word {
            _ if word.starts_with(|c: char| c.is_ascii_digit()) => TokenKind::Number,
            _ if word.contains('.') => TokenKind::Value,
            _ if word.len() > 1 && !word.contains(char::is_lowercase) => TokenKind::Opcode,
            _ => TokenKind::Plain,
        };
        (kind, None)
    };
    log::listing(lines, |line| Some(origins.source(line.span)), &classify)
}
