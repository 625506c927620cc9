//! Imports machine words that were not compiled here.

use backend::{DecodeError, ImportedWords, OriginOf};
use base::machine::Layout;

use crate::code::{CodeSource, MachineCode};
use crate::isa::disassemble::Provenance;
use crate::isa::{Binary, Chip};
use crate::sim::world::state;

impl MachineCode {
    pub fn import(chip: Chip, words: ImportedWords, origin: OriginOf) -> Result<Self, DecodeError> {
        let ImportedWords { dwords, mut layout, interface } = words;
        let start = layout.state.get(state::COPY_START).copied();
        let end = start.unwrap_or(dwords.len() as u32);
        let missing =
            DecodeError::Malformed { what: "copy shader", at: end, problem: "is missing" };
        let (own, copied) = dwords.split_at_checked(end as usize).ok_or(missing)?;
        let (binary, provenance) = decode(chip, own, origin)?;
        layout.state.entry(state::REGISTERS.into()).or_insert(binary.named_registers().max(1));
        layout.state.entry(state::STACK.into()).or_insert(binary.stack_entries().max(1));
        let copy = start.map(|start| {
            let (binary, provenance) = decode(chip, copied, &mut |at, it| origin(start + at, it))?;
            let registers = layout.state.get(state::COPY_REGISTERS).copied().unwrap_or(0);
            let state = [(state::REGISTERS.into(), registers), (state::STACK.into(), 1)].into();
            let (source, layout) =
                (CodeSource::Imported(interface.clone()), Layout { state, ..Layout::default() });
            let copy = Self::from_parts(source, copied.to_vec(), provenance, binary, layout);
            Ok::<_, DecodeError>(Box::new(copy))
        });
        let copy = copy.transpose()?;
        let source = CodeSource::Imported(interface);
        Ok(Self { copy, ..Self::from_parts(source, dwords, provenance, binary, layout) })
    }
}

fn decode(
    chip: Chip,
    dwords: &[u32],
    origin: OriginOf,
) -> Result<(Binary, Provenance), DecodeError> {
    let binary = Binary::decode(chip, dwords)?;
    let fetches = || binary.controls.iter().flat_map(|control| control.fetches());
    if binary.groups().count() + fetches().count() > dwords.len() {
        let problem = "has clauses that overlap";
        return Err(DecodeError::Malformed { what: "program", at: 0, problem });
    }
    let mut origins = vec![None; dwords.len()];
    let controls = (0..2 * binary.controls.len() as u32).step_by(2);
    for at in controls.chain(fetches().map(|fetch| fetch.at)) {
        origins[at as usize] = Some(origin(at, 0));
    }
    for group in binary.groups() {
        for (at, &(slot, _)) in (group.at..).step_by(2).zip(&group.insts) {
            origins[at as usize] = Some(origin(group.at, slot));
        }
    }
    Ok((binary, Provenance { origins, ..Provenance::default() }))
}
