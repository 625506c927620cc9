//! Prints code that was compiled here in the form of Mesa's log.

use backend::log::Printout;
use base::machine::fragment_result;
use view::{Cell, IntoTree, Line};

use super::{NODES, OUTPUTS, SLOTS, WORDS, listing};
use crate::isa::Unit;

const RULE: &str = "-----------------------";

pub fn write(printout: &Printout) -> String {
    let ppir = printout.lowered().next().unwrap_or_default();
    let number = |line: &Line| listing::defined(&line.text);
    // A load or a constant has the origin of the node that it serves.
    let makes_value = |line: &&Line| match operation(&line.text) {
        "" | "const" => false,
        name => name == "ld_tex" || !name.starts_with("ld_"),
    };
    let names = printout.names(ppir.lines.iter().filter(makes_value), operation);
    let mut lines = vec![NODES.to_owned()];
    for line in &ppir.lines {
        match line.origin.filter(|_| number(line).is_some()) {
            Some(origin) => {
                let name = names.get(&origin).map_or("new", String::as_str);
                lines.push(format!(" {} // NIR: {name}", line.text.trim()));
            }
            None if line.text.starts_with("***") => lines.push(line.text.clone()),
            None => {}
        }
    }
    lines.push("=".repeat(NODES.len()));

    let nodes = ppir.lines.iter().filter_map(|line| Some((line.origin?, number(line)?))).into_map();
    let node = |cell: &Option<Cell>| match cell.as_ref().and_then(|it| nodes.get(&it.origin?)) {
        Some(node) => format!("{node:<4} "),
        None => "null ".to_owned(),
    };
    let units = &Unit::ALL[..Unit::Constant0 as usize];
    let names: String = units.iter().map(|unit| format!("{} ", unit.name())).collect();
    lines.extend([SLOTS.to_owned(), format!("      {names}const0|1")]);
    for (index, cells) in printout.words().iter().enumerate() {
        let nodes: String = cells[..units.len()].iter().map(node).collect();
        lines.push(format!(" {index:03}: {nodes}|"));
    }
    lines.push("=".repeat(SLOTS.len()));
    lines.extend(output_registers(printout).into_iter().chain(words(printout)));
    lines.join("\n") + "\n"
}

/// The name of the operation in a line of ppir, or an empty string if the node has no result.
fn operation(node: &str) -> &str {
    node.split_once(" = ").and_then(|(_, rest)| rest.split(' ').next()).unwrap_or_default()
}

fn output_registers(printout: &Printout) -> Vec<String> {
    let outputs = printout.code.layout().outputs.iter().map(|output| {
        let name = if output.location == fragment_result::DEPTH { "DEPTH" } else { "COLOR0" };
        format!("OUTPUT_{name}: ${}", output.slot)
    });
    let mut lines: Vec<_> =
        [OUTPUTS.into()].into_iter().chain(outputs).chain([RULE.into()]).collect();
    lines.dedup();
    lines
}

fn words(printout: &Printout) -> Vec<String> {
    let (code, mut lines) = (printout.code, vec![WORDS.to_owned()]);
    for (index, (row, text)) in code.encoding().rows.iter().zip(code.assembly().lines).enumerate() {
        let mut label = format!("{index:03} (@{:6}): ", row.offset);
        for dwords in row.dwords.chunks(6) {
            let hex: String = dwords.iter().map(|dword| format!("{dword:08x} ")).collect();
            lines.push(std::mem::replace(&mut label, "    ".into()) + &hex);
        }
        lines.push(text.text);
    }
    lines.push(RULE.into());
    lines
}
