//! Reads a listing of a driver's log so that it can be run.
//!
//! Mesa's listing declares no arrays and leaves out most of the interface, which comes from the log's
//! NIR instead. It is not held to the hardware's rules, since it is never encoded.

use backend::log::Line;
use base::machine::{Interface, Layout};
use base::source::{Diagnostic, Stage};
use base::trace::Origins;

use super::Reader;
use crate::ir::{self, Phase, Program};
use crate::isa::{Chip, SCRATCH_LIMIT};
use crate::sim::world::{Preload, hardware_preloads};

/// The number of lines, after `SHADER`, up to the end of the listing's last block.
pub fn logged_length(lines: &[Line]) -> usize {
    let is_after = |line: &Line| {
        line.is_rule(b'-')
            || ["Shader", "CHIPCLASS", "Unscheduled", "EE "]
                .iter()
                .any(|it| line.text.starts_with(it))
    };
    let lines = &lines[..lines.iter().take_while(|it| !is_after(it)).count()];
    lines.iter().rposition(|it| it.text.starts_with("BLOCK")).map_or(lines.len(), |last| last + 1)
}

pub fn read_logged(
    chip: Chip,
    body: &[Line],
    is_allocated: bool,
    (interface, layout): (&Interface, &Layout),
    origins: &mut Origins,
) -> Result<Program, Diagnostic> {
    let mut program = Program::new(chip, interface.clone());
    program.phase = if is_allocated { Phase::Allocated } else { Phase::Scheduled };
    (program.bindings, program.scratch) = (layout.clone(), SCRATCH_LIMIT);
    let mut reader = Reader { is_logged: true, ..Reader::new(program, origins) };
    for line in body.iter().filter(|it| !it.text.starts_with("BLOCK")) {
        reader.origin = origins.source(line.span);
        // Mesa 22 leaves out the blank before an unwritten destination.
        let text = line.text.replacen("__.", " __.", usize::from(line.text.contains("KILL")));
        let words = Vec::from_iter(text.split_whitespace());
        reader.instruction(&words, origins).map_err(|why| Diagnostic::error(line.span, why))?;
    }
    if reader.group.is_some() || !ir::nests(&reader.program) {
        return Err(Diagnostic::error(
            body.last().map(|it| it.span),
            "a group, a branch or a loop is left open",
        ));
    }
    let attributes = layout.inputs.iter().filter(|_| interface.stage == Stage::Vertex);
    let attributes =
        attributes.map(|it| (it.slot, it.lane, Preload::Attribute(it.location, it.component)));
    for (register, channel, preload) in attributes.chain(hardware_preloads(interface.stage, layout))
    {
        let value = reader.names.get(&(register, channel));
        reader.program.preloads.extend(value.map(|&value| (value, preload, reader.origin)));
    }
    Ok(reader.program)
}
