//! The errors for a shader that exceeds the chip's limits, and the limit on its registers.

use base::source::{Diagnostic, Span};
use base::trace::{Context, Settings};

use crate::ir::assembly::Assembly;
use crate::isa::{MEMORY_SLOTS, REGISTERS, WORD_LIMIT};

/// The error for a program that is too long, located at the first operation that does not fit.
pub fn too_long(assembly: &Assembly, context: &Context) -> Diagnostic {
    let mut excess = assembly.notes[WORD_LIMIT..].iter().flat_map(|notes| notes.cells());
    let span = excess.find_map(|(_, note)| context.origins.span(note.origin));
    let words = assembly.words.len();
    let message =
        format!("the vertex shader takes {words} words, but the Mali-400 GP holds {WORD_LIMIT}");
    Diagnostic::error(span, message)
        .with_help("do less for each vertex, or repeat work in a loop whose count is a uniform")
}

pub fn out_of_memory(span: Option<Span>) -> Diagnostic {
    let message = format!(
        "uniforms, constants and temporaries need more than the {MEMORY_SLOTS} vec4s of the Mali-400 GP's memory"
    );
    Diagnostic::error(span, message)
        .with_help("use smaller arrays; each element takes a whole vec4")
}

pub fn cannot_spill(span: Option<Span>) -> Diagnostic {
    let message = "the vertex shader is over the limit of the Mali-400 GP's registers or memory, and code like Mesa's cannot spill";
    Diagnostic::error(span, message)
        .with_help("keep fewer values live at once, or use smaller arrays")
        .over_limit()
}

/// The register components that the settings allow.
pub fn register_lanes(settings: &Settings) -> usize {
    4 * settings.register_limit.map_or(REGISTERS, |limit| (limit as usize).clamp(1, REGISTERS))
}
