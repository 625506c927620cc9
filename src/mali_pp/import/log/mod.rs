//! The log of `LIMA_DEBUG=pp`.

mod listing;
mod write;

use std::collections::BTreeMap;

use backend::log::{
    Line, LogFormat, LoggedPass, LoggedShader, Nodes, Printout, Sections, hex_word, layout,
    section, sections,
};
use base::machine::{Direction, Layout, ROWS_REVERSED, fragment_result};
use base::source::Diagnostic;
use base::trace::{Origins, PassInfo};
use view::IntoTree;

use crate::PixelProcessor;
use crate::isa::{self, Access, Decoded, Operation, Unit};
use crate::sim::STACK_SIZE;

const NODES: &str = "========prog========";
const SLOTS: &str = "======ppir instr list======";
const ALLOCATION: &str = "======ppir regalloc result======";
const OUTPUTS: &str = "======ppir output regs======";
const WORDS: &str = "========ppir codegen========";

const PASSES: &[PassInfo] = &[
    PassInfo::required("log_ppir", "The ppir that the log shows first, as made from the NIR."),
    PassInfo::required("log_ppir_lowered", "The log's ppir after lowering, ready to be scheduled."),
];

impl LogFormat for PixelProcessor {
    fn signature(&self) -> &'static str {
        "========"
    }

    fn is_mark(&self, line: &str) -> bool {
        [NODES, SLOTS, WORDS].contains(&line)
    }

    fn complaint<'a>(&self, line: &'a str) -> Option<&'a str> {
        let is_failure = ["fail", "unsupported", "not support"].iter().any(|it| line.contains(it));
        (line.starts_with("ppir: ") && is_failure && !line.contains("spill")).then_some(line)
    }

    fn passes(&self) -> &'static [PassInfo] {
        PASSES
    }

    fn read(&self, shader: &LoggedShader, origins: &mut Origins) -> Sections {
        let (lines, mut found, mut nodes) = (shader.lines, Sections::default(), Nodes::default());
        let is_inside = |line: &Line| !line.text.starts_with("===") && !line.is_rule(b'-');
        let trees: Vec<_> = sections(lines, NODES, is_inside).take(PASSES.len()).collect();
        trees.iter().copied().flatten().for_each(|line| listing::describe(line, &mut nodes));
        let [slots, allocation, outputs, code] =
            [SLOTS, ALLOCATION, OUTPUTS, WORDS].map(|heading| section(lines, heading, is_inside));

        let (program, numbers) = read_words(code, &mut found);
        found.diagnostics = compare_texts(code, &program, lines.last());
        let (slots_of, allocated) = (rows(slots), rows(allocation));
        let mut sites = Vec::new();
        for (decoded, number) in program.iter().zip(numbers) {
            let rows = [allocated.get(&number).copied(), slots_of.get(&number).copied()];
            for (unit, node, line) in placed_nodes(decoded, rows) {
                nodes.mention(node, line);
                sites.push(((decoded.offset, unit as u8), node));
            }
        }
        let links = nodes.link(shader, origins);
        found
            .links
            .extend(sites.iter().filter_map(|(site, node)| Some((*site, *links.get(node)?))));
        let listings = trees.iter().map(|lines| listing::listing(lines, &links));
        found.listings = PASSES.iter().copied().zip(listings).map(LoggedPass::text_only).collect();
        found.layout = data_layout(shader, outputs, &program);
        trees.into_iter().chain([slots, allocation, outputs, code]).for_each(|it| found.keep(it));
        found
    }

    fn write(&self, printout: &Printout) -> String {
        write::write(printout)
    }
}

/// Reads the complete instructions, and the number by which the log's tables refer to each.
fn read_words(code: &[Line], found: &mut Sections) -> (Vec<Decoded>, Vec<u32>) {
    let mut numbers = Vec::new();
    for line in code {
        let mut words = &*line.text;
        if let Some((_, rest)) = line.text.split_once("):").filter(|it| it.0.contains('@')) {
            let [number, offset] = line.numbers().take(2).collect::<Vec<_>>()[..] else { break };
            if offset as usize != found.dwords.len() {
                break;
            }
            numbers.push(number);
            found.word_lines.insert(offset, line.span);
            words = rest;
        }
        let words: Option<Vec<_>> = words.split_whitespace().map(hex_word).collect();
        found.dwords.extend(words.into_iter().flatten());
    }
    let (program, cut) = isa::decode_prefix(&found.dwords);
    if let Some(cut) = cut {
        found.dwords.truncate(cut as usize);
    }
    let labelled = code.iter().filter(|line| line.text.contains("(@")).count();
    let leads_nowhere = |decoded: &Decoded| {
        let target =
            decoded.instruction.jump().map(|it| decoded.offset.saturating_add_signed(it.target));
        target.is_some_and(|it| it as usize >= found.dwords.len())
    };
    // The true last instruction gives 0 as the length of its successor.
    found.is_whole = program.len() == labelled
        && program.last().is_some_and(|last| last.instruction.next_count == 0)
        && !program.iter().any(leads_nowhere);
    (program, numbers)
}

/// An instruction's text is the first line after its hex. The log's `last` line may be cut short.
fn compare_texts(code: &[Line], program: &[Decoded], last: Option<&Line>) -> Vec<Diagnostic> {
    let is_hex = |line: &&Line| line.words().all(|word| hex_word(word).is_some());
    let instructions = code.split(|line| line.text.contains("(@")).skip(1).zip(program);
    let compare = |(lines, decoded): (&[Line], _)| {
        let text = lines.iter().find(|line| !is_hex(line));
        isa::compare_with_hex(
            text.filter(|it| last.is_none_or(|last| last.span != it.span))?,
            decoded,
        )
    };
    instructions.filter_map(compare).collect()
}

fn rows<'a, 'b>(table: &'a [Line<'b>]) -> BTreeMap<u32, &'a Line<'b>> {
    table.iter().filter_map(|line| Some((line.row()?.0, line))).into_map()
}

/// Finds the node in each unit of an instruction. The allocator's table lists nodes in the order of
/// their units, and includes spills and fills. The scheduler's table, which is the fallback, has a
/// column for each unit but lacks those.
fn placed_nodes<'a, 'b>(
    decoded: &Decoded,
    [allocated, slots]: [Option<&'a Line<'b>>; 2],
) -> Vec<(Unit, u32, &'a Line<'b>)> {
    let units = decoded.instruction.iter().map(|(unit, _)| unit);
    let units: Vec<_> = units.filter(|&unit| unit < Unit::Constant0).collect();
    if let Some(line) = allocated {
        let nodes = line.text.split('(').filter_map(|it| it.split_once('|')?.0.parse().ok());
        if nodes.clone().count() == units.len() {
            return units.into_iter().zip(nodes).map(|(unit, node)| (unit, node, line)).collect();
        }
    }
    let Some((line, (_, columns))) = slots.and_then(|line| Some((line, line.row()?))) else {
        return Vec::new();
    };
    let columns = Unit::ALL.into_iter().zip(columns).filter(|(unit, _)| units.contains(unit));
    columns.filter_map(|(unit, node)| Some((unit, node.parse().ok()?, line))).collect()
}

fn data_layout(shader: &LoggedShader, outputs: &[Line], program: &[Decoded]) -> Layout {
    let register = |name: &str| {
        let line = outputs.iter().find(|line| line.text.starts_with(name))?;
        line.text.split_once('$')?.1.parse().ok()
    };
    // Older versions name no register, and leave the colour in the first.
    let output_register = |location| match location {
        fragment_result::DEPTH => register("OUTPUT_DEPTH"),
        _ if location > fragment_result::DATA => register("OUTPUT_COLOR1"),
        _ => register("OUTPUT_COLOR0").or(Some(0)),
    };
    let operations = program.iter().flat_map(|decoded| decoded.instruction.iter());
    let depths = operations.filter_map(|(_, operation)| match operation {
        Operation::Load(it) | Operation::Store(it) if it.memory == Access::STACK => {
            u32::try_from(-it.address.index * i32::from(it.address.lanes)).ok()
        }
        _ => None,
    });
    let (interface, varyings) = (shader.interface, layout::slots(shader, Direction::Input));
    Layout {
        uniforms: layout::float_uniforms(&interface.uniforms),
        inputs: layout::bind(&interface.inputs, |location| varyings.get(&location).copied()),
        outputs: layout::bind(&interface.outputs, output_register),
        state: [(STACK_SIZE, depths.max().unwrap_or(0).div_ceil(4)), (ROWS_REVERSED, 1)]
            .map(|(key, value)| (key.to_owned(), value))
            .into(),
    }
}
