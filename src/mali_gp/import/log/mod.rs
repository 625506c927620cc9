//! The log of `LIMA_DEBUG=gp`.

mod listing;
mod write;

use backend::log::{
    Line, LogFormat, LoggedPass, LoggedShader, Name, Node, Nodes, Printout, Role, Sections,
    hex_word, layout, section, sections,
};
use base::machine::{Direction, Layout, UniformWord};
use base::trace::{Origins, PassInfo};
use nir::Op;
use view::IntoTree;

use crate::GeometryProcessor;
use crate::isa::{self, FIRST_STORE_COLUMN, Unit};

const NODES: &str = "======== node prog seq ========";
const SLOTS: &str = "========prog instr========";
/// Our constants need not stand in the NIR, so a log without a layout section states their bits.
const CONSTANT: &str = "gpir: constant ";

const PASSES: &[PassInfo] = &[
    PassInfo::required("log_gpir", "The gpir that the log shows first, as made from the NIR."),
    PassInfo::required("log_gpir_optimised", "The log's gpir after its optimisations."),
    PassInfo::required("log_gpir_lowered", "The log's gpir with constants and functions lowered."),
    PassInfo::required("log_gpir_ordered", "The log's gpir in an order that saves registers."),
];

impl LogFormat for GeometryProcessor {
    fn signature(&self) -> &'static str {
        "========"
    }

    fn is_mark(&self, line: &str) -> bool {
        line == NODES || line == SLOTS
    }

    fn complaint<'a>(&self, line: &'a str) -> Option<&'a str> {
        let is_failure = ["too big", "unsupported", "not supported", "Failed to allocate"]
            .iter()
            .any(|it| line.contains(it));
        (line.starts_with("gpir: ") && is_failure).then_some(line)
    }

    fn passes(&self) -> &'static [PassInfo] {
        PASSES
    }

    fn read(&self, shader: &LoggedShader, origins: &mut Origins) -> Sections {
        let (lines, mut found, mut nodes) = (shader.lines, Sections::default(), Nodes::default());
        let is_row = |line: &Line| line.row().is_some() || line.is_rule(b'-');
        let listed: Vec<_> = sections(lines, NODES, is_row).take(PASSES.len()).collect();
        listing::describe(&listed, &mut nodes);
        let mut constants = Vec::new();
        for line in lines.iter().filter(|line| line.text.starts_with("gpir:")) {
            if line.text.starts_with(CONSTANT) {
                found.needed.push(line.span);
            }
            let Some((number, node)) = added_node(line) else { continue };
            constants.extend(line.text.contains("for const").then(|| node.operands[0]));
            nodes.describe(number, node);
            found.needed.push(line.span);
        }
        let table = section(lines, SLOTS, |line| is_row(line) || line.text.starts_with("mul0"));
        let mut sites = Vec::new();
        for line in table {
            for (site, node) in placed_nodes(line) {
                nodes.mention(node, line);
                sites.push((site, node));
            }
        }
        let links = nodes.link(shader, origins);
        found
            .links
            .extend(sites.iter().filter_map(|(site, node)| Some((*site, *links.get(node)?))));
        let listings = listed.iter().map(|lines| listing::listing(lines, &links));
        found.listings = PASSES.iter().copied().zip(listings).map(LoggedPass::text_only).collect();

        let after_table = table.last().map_or(0, |last| last.span.start);
        let rest = &lines[lines.partition_point(|line| line.span.start < after_table)..];
        read_words(rest, table.iter().filter_map(Line::row).count(), &mut found);
        found.layout = data_layout(shader, constants.into_iter().map(|it| nodes.name(it)));
        found.lack = listed.is_empty().then_some("the log lacks the gpir that gives its constants");
        listed.into_iter().chain([table]).for_each(|lines| found.keep(lines));
        found
    }

    fn write(&self, printout: &Printout) -> String {
        write::write(printout)
    }
}

/// Parses a debug message in which Lima's lowering or scheduler adds a node. The new node's operand
/// is the node that it was added for.
fn added_node(line: &Line) -> Option<(u32, Node)> {
    let numbers: Vec<_> = line.numbers().collect();
    let (number, operand) = match (line.words().skip(1).collect::<Vec<_>>().as_slice(), &*numbers) {
        (["create", "move", ..] | ["lower", "const", "create", "uniform", ..], &[new, old]) => {
            (new, old)
        }
        (["create", "postlog2", ..], &[_, new, old]) => (new, old),
        (["spilling", _, "to", ..], &[old, _, store]) => (store, old),
        _ => return None,
    };
    Some((number, Node { name: Name::New, role: Role::Copies, operands: vec![operand] }))
}

/// The nodes in a row of the table of slots, each with its word and its column in our grid.
fn placed_nodes(line: &Line) -> Vec<((u32, u8), u32)> {
    let Some((at, columns)) = line.row() else { return Vec::new() };
    // Mesa's columns have fixed widths, and a full one runs into the next.
    let stores = columns.clone().last().unwrap_or_default().rsplit('|').take(4);
    let stores = (0..4).rev().map(|lane| FIRST_STORE_COLUMN + lane).zip(stores);
    let units = Unit::IN_SLOT_TABLE.into_iter().map(|unit| unit as usize).zip(columns);
    let sites = units.chain(stores);
    sites.filter_map(|(column, node)| Some(((at, column as u8), node.parse().ok()?))).collect()
}

/// Reads the machine words. `expected` is the number of rows in the table of slots.
fn read_words(lines: &[Line], expected: usize, found: &mut Sections) {
    let word = |line: &Line| {
        let (at, parts) = line.row()?;
        Some((at, <[u32; 4]>::try_from(parts.map(hex_word).collect::<Option<Vec<_>>>()?).ok()?))
    };
    let first = lines.iter().position(|line| word(line).is_some()).unwrap_or(lines.len());
    let mut end = first;
    for (index, line) in lines.iter().enumerate().skip(first) {
        if let Some((at, parts)) = word(line).filter(|it| it.0 as usize == found.word_lines.len()) {
            found.dwords.extend(parts);
            found.word_lines.insert(at, line.span);
            end = index + 1;
        }
    }
    found.is_whole = end > first && found.word_lines.len() >= expected;
    let is_assembly = |line: &&Line| {
        line.text.contains('^')
            || line.text.ends_with("nop")
            || line.text.starts_with("unknown_1")
            || line.text.starts_with('{')
    };
    let assembly = &lines[end..][..lines[end..].iter().take_while(is_assembly).count()];
    end += assembly.len();
    let program = isa::decode(&found.dwords).unwrap_or_default();
    found.diagnostics = isa::compare_with_hex(assembly, &program, end + 1 >= lines.len());
    found.keep(&lines[first..end]);
}

/// Memory holds the uniforms, the viewport's scale and offset, and then the constants.
fn data_layout(shader: &LoggedShader, constants: impl Iterator<Item = Name>) -> Layout {
    let interface = shader.interface;
    let mut uniforms = layout::float_uniforms(&interface.uniforms);
    let stated = shader.lines.iter().find(|line| line.text.starts_with("uniforms:"));
    let stated = stated.and_then(|line| line.numbers().next()).unwrap_or(0);
    uniforms.truncate(4 * stated as usize);
    uniforms.extend(layout::LIMA_VIEWPORT);
    let known = (shader.nir.iter().flat_map(|nir| nir.iter()))
        .filter_map(|(value, inst)| match inst.op {
            Op::Const([bits, ..]) => Some((value.as_u32(), UniformWord::Constant(bits))),
            Op::Undef => Some((value.as_u32(), UniformWord::Constant(0))),
            _ => None,
        })
        .into_map();
    uniforms.extend(constants.map(|name| match name {
        Name::Value(number) => known.get(&number).copied().unwrap_or(UniformWord::Unused),
        // Lima adds only the constant 1, for `1 - x` and for unconditional branches.
        _ => UniformWord::Constant(1f32.to_bits()),
    }));
    let stated = shader.lines.iter().filter_map(|line| hex_word(line.text.strip_prefix(CONSTANT)?));
    uniforms.extend(stated.map(UniformWord::Constant));
    let bind = |ports, direction| {
        let slots = layout::slots(shader, direction);
        layout::bind(ports, |location| slots.get(&location).copied())
    };
    Layout {
        uniforms,
        inputs: bind(&interface.inputs, Direction::Input),
        outputs: bind(&interface.outputs, Direction::Output),
        ..Layout::default()
    }
}
