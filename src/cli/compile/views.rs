//! The text of each view of a compiled stage.

use serde::Serialize;
use slotscope_view::{Encoding, Grid, GridRow, RegisterChart, Stats, TransferKind};

use super::{Arguments, View};
use crate::cli::options::record_after;
use crate::cli::{Error, Status};
use crate::driver::{Compilation, CompiledStage};
use crate::machine::Layout;
use crate::source::Stage;
use crate::trace::{self, Level, PassRecord};

/// A stage that did not get as far as the view prints nothing.
pub fn print(
    arguments: &Arguments,
    compilation: &mut Compilation,
    stages: &[Stage],
) -> Result<Vec<u8>, Error> {
    let is_text =
        |compiled: &CompiledStage| compiled.code().is_some_and(|code| code.dwords().is_empty());
    if matches!(arguments.view(), View::Schedule | View::Regalloc | View::Hex | View::Bin)
        && compilation.stages.iter().any(is_text)
    {
        let target = arguments.target().name();
        return Err(Error::usage(format!(
            "the target {target} has no machine words; use --emit asm"
        )));
    }
    match (arguments.view(), stages) {
        (View::Bin, [_, _, ..]) => {
            Err(Error::usage("--emit bin takes one stage; choose it with --stage"))
        }
        (View::Bin, _) => {
            let code = stages.iter().filter_map(|&stage| compilation.stage(stage)?.code());
            Ok(code.flat_map(|code| code.dwords()).flat_map(|dword| dword.to_le_bytes()).collect())
        }
        (View::Json, _) => json(compilation, stages),
        _ => {
            let texts = stages.iter().filter_map(|&stage| {
                let text = text(arguments, compilation, stage)?;
                Some(if stages.len() > 1 {
                    format!("# {} shader\n{text}", stage.name())
                } else {
                    text
                })
            });
            Ok(texts.collect::<Vec<_>>().join("\n").into_bytes())
        }
    }
}

fn text(arguments: &Arguments, compilation: &mut Compilation, stage: Stage) -> Option<String> {
    if arguments.view() == View::GlslIr {
        return Some(compilation.glsl_ir(stage)?.to_string());
    }
    let code = compilation.stage(stage).and_then(CompiledStage::code);
    match arguments.view() {
        View::Schedule => Some(schedule(&code?.schedule())),
        View::Regalloc => Some(registers(&code?.registers())),
        View::Asm => Some(code?.assembly().to_string()),
        View::Hex => Some(hex(&code?.encoding())),
        _ => intermediate(arguments, compilation.records_of(stage).collect()),
    }
}

fn intermediate(arguments: &Arguments, mut records: Vec<&PassRecord>) -> Option<String> {
    let after = arguments.after.as_deref();
    if let Some(pass) = after {
        records.truncate(record_after(&records, arguments.target(), pass)? + 1);
    }
    if arguments.view() == View::Nir {
        records.retain(|record| record.snapshot.level() == Level::Nir);
    }
    if !arguments.diff {
        return Some(records.last()?.snapshot.listing().to_string());
    }
    let mut text = String::new();
    for (index, record) in records.iter().enumerate() {
        if record.changed && after.is_none_or(|pass| pass == record.info.name) {
            let before = index.checked_sub(1).map(|index| records[index].snapshot.listing());
            let diff = trace::diff(&before.unwrap_or_default(), &record.snapshot.listing());
            text += &format!("## {}\n{diff}", record.info.name);
        }
    }
    Some(if text.is_empty() { format!("## {} changed nothing\n", after?) } else { text })
}

#[derive(Serialize)]
struct StageJson<'a> {
    stage: &'static str,
    dwords: &'a [u32],
    layout: &'a Layout,
    stats: Stats,
}

fn json(compilation: &Compilation, stages: &[Stage]) -> Result<Vec<u8>, Error> {
    let describe = |&stage: &Stage| {
        let code = compilation.stage(stage)?.code()?;
        let (dwords, layout, stats) = (code.dwords(), code.layout(), code.stats());
        Some(StageJson { stage: stage.short_name(), dwords, layout, stats })
    };
    let described: Vec<_> = stages.iter().filter_map(describe).collect();
    let text = match (&described[..], stages) {
        ([], _) => return Ok(Vec::new()),
        ([only], [_]) => serde_json::to_string(only),
        _ => serde_json::to_string(&described).map(|list| format!("{{\"stages\":{list}}}")),
    };
    let text =
        text.map_err(|error| Error { status: Status::Internal, message: error.to_string() })?;
    Ok((text + "\n").into_bytes())
}

fn hex(encoding: &Encoding) -> String {
    let line = |dwords: &[u32]| {
        dwords.iter().map(|dword| format!("{dword:08x}")).collect::<Vec<_>>().join(" ") + "\n"
    };
    encoding.rows.iter().map(|row| line(&row.dwords)).collect()
}

/// Aligns the rows that have several cells. A row of one cell runs across the table.
fn table(rows: &[Vec<String>]) -> String {
    let mut widths = Vec::new();
    for row in rows.iter().filter(|row| row.len() > 1) {
        widths.resize(widths.len().max(row.len()), 0);
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.chars().count().max(*width);
        }
    }
    let line = |row: &Vec<String>| {
        let padded = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  "));
        padded.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

fn schedule(grid: &Grid) -> String {
    let names = grid.columns.iter().map(|column| column.name.to_string());
    let header = std::iter::once("word".to_owned()).chain(names).collect();
    let rows = grid.rows.iter().map(|row| match row {
        GridRow::Band { text, depth, .. } => {
            vec![format!("{}{text}", "  ".repeat(*depth as usize))]
        }
        GridRow::Word { label, cells } => {
            let texts = cells.iter().map(|cell| cell.as_ref().map_or(".", |cell| &cell.text));
            std::iter::once(label.as_str()).chain(texts).map(str::to_owned).collect()
        }
    });
    table(&std::iter::once(header).chain(rows).collect::<Vec<_>>())
}

fn registers(chart: &RegisterChart) -> String {
    let step = |step: u32| chart.steps.get(step as usize).cloned().unwrap_or_default();
    let mut ranges: Vec<_> = chart.ranges.iter().collect();
    ranges.sort_by_key(|range| (range.lane, range.first_step));
    let mut rows = vec![["lane", "value", "written", "last read"].map(str::to_owned).to_vec()];
    rows.extend(ranges.iter().map(|range| {
        let lane = chart.lanes.get(range.lane as usize).cloned().unwrap_or_default();
        vec![lane, range.name.clone(), step(range.first_step), step(range.last_step)]
    }));
    rows.extend(chart.transfers.iter().map(|transfer| {
        let kind = if transfer.kind == TransferKind::Spill { "spill" } else { "fill" };
        vec![format!("{kind} at {}", step(transfer.step))]
    }));
    let peak = chart.pressure.iter().max().unwrap_or(&0);
    rows.push(vec![format!("peak pressure: {peak} of {} scalars", chart.capacity)]);
    table(&rows)
}
