//! Finds the listings of machine code in a log, and reads their words.

use backend::log::{Line, hex_word};
use base::source::Diagnostic;

use crate::isa::assemble::{self, Program};
use crate::isa::statement::Statement;
use crate::isa::{Binary, Chip};

pub const HEADING: &str = "bytecode ";
/// Up to Mesa 23.2, the optimiser sb prints some listings, in a syntax of its own.
pub const SB_HEADING: &str = "===== SHADER #";

/// The listings of the programs that would run. What sb optimises, it prints twice.
pub fn listings<'a, 'b>(lines: &'a [Line<'b>]) -> Vec<&'a [Line<'b>]> {
    let is_heading = |line: &Line| [HEADING, SB_HEADING].iter().any(|it| line.text.starts_with(it));
    let is_end = |line: &Line| {
        is_heading(line) || line.is_rule(b'-') || line.text.starts_with("===== SHADER_END")
    };
    let mut listings = Vec::new();
    for (start, heading) in lines.iter().enumerate().filter(|it| is_heading(it.1)) {
        if heading.text.contains(" OPT ") {
            listings.pop();
        }
        listings.push(
            &lines[start..][..1 + lines[start + 1..].iter().take_while(|it| !is_end(it)).count()],
        );
    }
    listings
}

/// Returns `None` if a line is missing. The log's `last` line may be cut short.
pub fn read(
    chip: Chip,
    listing: &[Line],
    last: Option<&Line>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Program> {
    if listing[0].text.starts_with(SB_HEADING) {
        return read_hex(chip, listing.get(1)?, listing);
    }
    let logged = read_hex(chip, &listing[0], listing);
    let is_edited = listing.iter().any(|line| Statement::of(line).is_written_by_hand());
    let is_cut = listing.last().map(|it| it.span) == last.map(|it| it.span);
    let lacks_text =
        listing.iter().map(Statement::of).any(|it| it.hex.is_some() && it.whole_text.is_empty());
    if !is_edited && (is_cut || lacks_text || logged.is_none()) {
        return logged;
    }
    let is_code = |line: &&Line| {
        let statement = Statement::of(line);
        statement.hex.is_some() || statement.is_written_by_hand() || line.text.starts_with(HEADING)
    };
    match assemble::program(chip, &Vec::from_iter(listing.iter().filter(is_code).cloned())) {
        Ok(mut assembled) => {
            diagnostics.append(&mut assembled.warnings);
            if is_edited { Some(assembled) } else { logged }
        }
        Err(error) => {
            diagnostics.push(error);
            logged
        }
    }
}

/// Takes each dword from the address that its line gives. Padding appears in no line, and is set to zero.
fn read_hex(chip: Chip, sizes: &Line, listing: &[Line]) -> Option<Program> {
    let [size, registers, stack] = sizes.numbers().collect::<Vec<_>>()[..] else { return None };
    let size = Some(size as usize).filter(|&size| size <= 8 * listing.len())?;
    let (mut dwords, mut lines) = (vec![None; size], Vec::new());
    for line in listing {
        let mut words = line.words();
        let Some(at) = words.next().and_then(|it| it.parse::<u32>().ok()) else { continue };
        let slots = dwords.iter_mut().skip(at as usize);
        slots.zip(words.map_while(hex_word)).for_each(|(slot, dword)| *slot = Some(dword));
        lines.push((at, line.span));
    }
    let filled: Vec<_> = dwords.iter().map(|dword| dword.unwrap_or(0)).collect();
    let binary = Binary::decode(chip, &filled).ok()?;
    let fetches = binary.controls.iter().flat_map(|it| it.fetches()).map(|it| it.at..it.at + 3);
    let groups = binary.groups().map(|it| it.at..it.literals_at() + it.literals.len() as u32);
    let mut needed = (0..2 * binary.controls.len() as u32).chain(fetches.chain(groups).flatten());
    let is_whole = needed.all(|at| dwords[at as usize].is_some());
    is_whole.then_some(Program { dwords: filled, registers, stack, lines, warnings: Vec::new() })
}
