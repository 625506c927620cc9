//! A stage's figures, its passes, and what each source line costs.

use std::collections::BTreeMap;

use base::source::{Span, Stage};
use base::trace::PassRecord;
use driver::Product;
use protocol::message::{LineCost, Overview, PassRun, View};
use view::CellKind;

use super::{Analysis, StageViews, predecessor, reasons, shown_record, view_of};

const MACHINE_VIEWS: [View; 4] = [View::Schedule, View::Registers, View::Encoding, View::CodeGraph];

impl Analysis {
    /// There is no overview of a stage on which no pass ran.
    pub fn overview(&self, stage: Stage, file: Option<&str>) -> Option<Overview> {
        let (Analysis { compilation, offsets, .. }, views) = (self, self.stages.get(&stage)?);
        let records: Vec<_> = compilation.records_of(stage).collect();
        records.first()?;

        let file = offsets.shown_file(stage, file);
        let line_of = |span: &Option<Span>| {
            let span = span.filter(|it| Some(it.file) == file)?;
            Some(compilation.sources[span.file].line_index(span.start) as u32 + 1)
        };
        let lines: Vec<_> = self.spans.iter().map(line_of).collect();
        let costs = costs(views, &lines);
        let index_of = |line: u32| costs.binary_search_by_key(&line, |cost| cost.line).ok();
        Some(Overview {
            stats: compilation.stage(stage)?.code().map(|code| code.stats()),
            passes: (0..records.len()).map(|index| pass_run(&records, index)).collect(),
            lowered_by: shown_record(&records, View::Lowered).map(|index| index as u32),
            lacks: match compilation.stage(stage)?.product {
                Some(Product::Nir(_)) => {
                    [&MACHINE_VIEWS[..], &[View::Lowered, View::Assembly]].concat()
                }
                Some(Product::Code(_)) if views.grid.columns.is_empty() => MACHINE_VIEWS.into(),
                _ => Vec::new(),
            },
            origin_lines: lines.iter().map(|&line| Some(index_of(line?)? as u32)).collect(),
            costs,
            text_start: self.text_start(stage, views),
        })
    }

    /// A section starts at its heading, a log's shader at its first line, and any other stage at the
    /// first text that it has code for.
    fn text_start(&self, stage: Stage, views: &StageViews) -> Option<u32> {
        let Analysis { compilation, offsets, .. } = self;
        let ([detected], Some(id)) = (&compilation.detected[..], offsets.file_of(stage)) else {
            return None;
        };
        if detected.stages.len() < 2 && detected.kind.is_glsl() {
            return None;
        }
        let file = &compilation.sources[id];
        let sections = driver::test_sections(&file.name, &file.text).unwrap_or_default();
        let section = sections.iter().find(|section| section.stage() == Some(stage));
        let heading = section.map(|it| file.line_at(it.body.start.saturating_sub(1) as u32).start);
        let logged = || Some(compilation.stage(stage)?.imported.as_ref()?.needed.first()?.start);
        let first_code = || {
            let sources = compilation.origins.sources().filter(|(_, span)| span.file == id);
            let used = sources.filter(|(origin, _)| views.survives[origin.id() as usize]);
            used.map(|(_, span)| span.start).min()
        };
        let start = heading.or_else(|| Some(logged().or_else(first_code)? as usize))?;
        Some(offsets.to_editor(Span::new(id, start..start))?.start)
    }
}

fn pass_run(records: &[&PassRecord], index: usize) -> PassRun {
    let record = records[index];
    let size = record.snapshot.size();
    PassRun {
        name: record.info.name.into(),
        description: record.info.description.into(),
        optional: record.info.optional,
        changed: record.changed,
        view: view_of(record),
        size: size as u32,
        size_change: predecessor(records, index)
            .map(|before| size as i32 - before.snapshot.size() as i32),
    }
}

/// `lines` has the source line of each origin. A constant takes no slot, so it costs nothing.
fn costs(StageViews { grid, statements, .. }: &StageViews, lines: &[Option<u32>]) -> Vec<LineCost> {
    let mut costs = BTreeMap::new();
    for ((row, _), cell) in reasons::cells(grid).filter(|(_, cell)| cell.kind != CellKind::Constant)
    {
        let Some(&Some(line)) = cell.origin.and_then(|origin| lines.get(origin as usize)) else {
            continue;
        };
        let (cost, last_row) =
            costs.entry(line).or_insert((LineCost { line, slots: 0, words: 0 }, None));
        cost.slots += 1;
        cost.words += u32::from(last_row.replace(row) != Some(row));
    }
    for line in statements.iter().filter_map(|&origin| *lines.get(origin as usize)?) {
        costs.entry(line).or_insert((LineCost { line, slots: 0, words: 0 }, None)).0.slots += 1;
    }
    costs.into_values().map(|(cost, _)| cost).collect()
}
