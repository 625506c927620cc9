//! The values of one run, as the panes show them beside their lines.

use std::collections::BTreeMap;

use base::machine::{NumberModel, Trace};
use base::source::{Span, Stage};
use driver::Compilation;
use driver::exec::invoke::NamedExecutor;
use protocol::PassChoice;
use protocol::debug::{Readings, Values};
use protocol::message::View;
use verify::{brief_datum, values_by_origin};
use view::Grid;

use crate::explorer::{Explorer, shown_record};

const MACHINE_VIEWS: [View; 4] = [View::Assembly, View::Schedule, View::Registers, View::Encoding];

/// `follow` runs any form of the stage on the same inputs, and traces one thread.
pub fn readings(
    explorer: &Explorer,
    stage: Stage,
    pass: Option<PassChoice>,
    follow: impl Fn(&NamedExecutor) -> Trace,
) -> Option<Readings> {
    let compilation = explorer.compilation()?;
    let (compiled, records) =
        (compilation.stage(stage)?, Vec::from_iter(compilation.records_of(stage)));
    let grid = compiled.code().map(|code| code.schedule()).unwrap_or_default();
    let after = |record: Option<usize>| {
        let record = record.filter(|&it| records.get(it).is_some_and(|it| it.snapshot.runs()));
        let subject = record.map(|it| NamedExecutor::after_pass(&records, it, NumberModel::F32));
        subject.map(|subject| last_values(&follow(&subject), &grid)).unwrap_or_default()
    };
    let names: Vec<_> = records.iter().map(|record| record.info.name).collect();
    let by_span = by_span(compilation, &after(Some(0)));
    let sources = compilation.origins.sources();
    let of_sources =
        sources.filter_map(|(it, span)| Some((it.id(), by_span.get(&key(span))?.1.clone())));
    let mut tables = vec![(vec![View::GlslIr], of_sources.collect())];
    tables.extend(
        [View::Nir, View::Lowered].map(|view| (vec![view], after(shown_record(&records, view)))),
    );
    if let Some(executor) = compiled.executor().filter(|_| compiled.succeeded) {
        tables.push((
            MACHINE_VIEWS.to_vec(),
            last_values(&follow(&NamedExecutor::new(executor)), &grid),
        ));
    }
    let spans =
        by_span.into_values().filter(|(span, _)| Some(span.file) == explorer.file_of(stage));
    Some(Readings {
        tables,
        pass: after(pass.and_then(|pass| pass.find(&names))),
        lines: by_line(compilation, spans),
    })
}

/// An instruction that ran more than once says so.
fn last_values(trace: &Trace, grid: &Grid) -> Values {
    let mut last = BTreeMap::new();
    for (origin, datum) in values_by_origin(trace, grid) {
        let (turns, _) = *last.entry(origin).or_insert((0, datum));
        last.insert(origin, (turns + 1, datum));
    }
    let text = |(turns, datum)| match turns {
        1 => brief_datum(datum),
        _ => format!("{} ({turns}×)", brief_datum(datum)),
    };
    last.into_iter().map(|(origin, made)| (origin, text(made))).collect()
}

type SpanKey = (u32, u32, u32);

fn key(span: Span) -> SpanKey {
    (span.file.as_u32(), span.start, span.end)
}

/// An expression's value is that of the last instruction that it became.
fn by_span(compilation: &Compilation, values: &Values) -> BTreeMap<SpanKey, (Span, String)> {
    let spans = compilation.origins.spans();
    let spanned = values.iter().filter_map(|(&origin, text)| Some((spans[origin as usize]?, text)));
    spanned.map(|(span, text)| (key(span), (span, text.clone()))).collect()
}

/// The value of the longest expression that starts on each line.
fn by_line(
    compilation: &Compilation,
    spans: impl Iterator<Item = (Span, String)>,
) -> Vec<(u32, String)> {
    let mut lines = BTreeMap::new();
    for (span, text) in spans {
        let line = compilation.sources[span.file].line_index(span.start) as u32 + 1;
        let length = span.end - span.start;
        if lines.get(&line).is_none_or(|&(longest, _)| length >= longest) {
            lines.insert(line, (length, text));
        }
    }
    lines.into_iter().map(|(line, (_, text))| (line, text)).collect()
}
