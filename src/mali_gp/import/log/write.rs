//! Prints code that was compiled here in the form of Mesa's log.

use backend::log::Printout;
use backend::log::layout::LIMA_VIEWPORT;
use base::machine::{Layout, UniformWord};
use view::{Cell, IntoTree, Line};

use super::listing::Row;
use super::{CONSTANT, NODES, SLOTS};
use crate::isa::{FIRST_STORE_COLUMN, Unit};

pub fn write(printout: &Printout) -> String {
    let is_gpir = |first: &Line| first.text == NODES;
    let gpir = printout.lowered().find(|it| it.lines.first().is_some_and(is_gpir));
    let gpir = gpir.unwrap_or_default();
    let rows = || gpir.lines.iter().filter_map(|line| Some((line, Row::parse(&line.text)?)));
    let makers = rows().filter(|(_, row)| !row.operation.starts_with("st_"));
    let names = printout.names(makers.map(|(line, _)| line), |whole_row| whole_row);
    let mut lines = vec![NODES.to_owned()];
    for (line, row) in rows() {
        let name = line.origin.and_then(|it| names.get(&it)).map_or("new", String::as_str);
        lines.push(line.text.replacen(&format!(" {} pred", row.name), &format!(" {name} pred"), 1));
    }
    lines.push("-".repeat(28));
    if printout.is_like_mesa {
        lines.extend(constants(printout.code.layout()));
    }

    let mut numbers = rows().filter_map(|(line, row)| Some((line.origin?, row.number))).into_map();
    // Operations that the scheduler added get the next unused numbers.
    let mut next_number = numbers.values().max().map_or(0, |last| last + 1);
    let mut node = |cell: &Option<Cell>| {
        let origin = cell.as_ref()?.origin?;
        let number = *numbers.entry(origin).or_insert(next_number);
        next_number = next_number.max(number + 1);
        Some(number.to_string())
    };
    let loads = ["load0", "load1", "load2"].map(|name| format!("{name:16}")).concat();
    lines.extend([SLOTS.to_owned(), format!("     mul0 mul1 add0 add1 pass cmpl {loads}store")]);
    for (at, cells) in printout.words().iter().enumerate() {
        let units = Unit::IN_SLOT_TABLE
            .map(|it| format!("{:4} ", node(&cells[it as usize]).unwrap_or("null".into())));
        let stores = cells[FIRST_STORE_COLUMN..].iter().map(|it| node(it).unwrap_or_default());
        let (loads, stores) = (format!("{:16}", "|||").repeat(3), stores.collect::<Vec<_>>());
        lines.push(format!("{at:03}: {}{loads}{}", units.concat(), stores.join("|")));
    }
    lines.push("=".repeat(SLOTS.len()));
    for (at, word) in printout.code.dwords().chunks(4).enumerate() {
        let hex: String = word.iter().map(|dword| format!("{dword:08x} ")).collect();
        lines.push(format!("{at:03}: {hex}"));
    }
    format!("{}\n{}", lines.join("\n"), printout.code.assembly())
}

/// A line for each scalar of the memory above the viewport.
fn constants(layout: &Layout) -> impl Iterator<Item = String> {
    let from_viewport = layout.uniforms.iter().skip_while(|&&word| word != LIMA_VIEWPORT[0]);
    from_viewport.skip(LIMA_VIEWPORT.len()).map(|word| {
        let bits = if let UniformWord::Constant(bits) = word { *bits } else { 0 };
        format!("{CONSTANT}{bits:08x}")
    })
}
