//! The values of one run, as the panes show them beside their lines.

use std::collections::BTreeMap;

use base::machine::{NumberModel, Trace};
use base::source::{Span, Stage};
use driver::Compilation;
use driver::exec::invoke::NamedExecutor;
use protocol::PassChoice;
use protocol::debug::{RunValues, Values};
use protocol::message::View;
use verify::{brief_datum, values_by_origin};
use view::{Grid, IntoTree};

use crate::explore::{Analysis, find_pass, shown_record};

const MACHINE_VIEWS: [View; 4] = [View::Assembly, View::Schedule, View::Registers, View::Encoding];

/// `trace` must run any form of the stage on the same inputs, and trace the same thread.
pub fn run_values(
    analysis: &Analysis,
    stage: Stage,
    pass: Option<&PassChoice>,
    trace: impl Fn(&NamedExecutor) -> Trace,
) -> Option<RunValues> {
    let compilation = &analysis.compilation;
    let (compiled, records) =
        (compilation.stage(stage)?, Vec::from_iter(compilation.records_of(stage)));
    let grid = compiled.code().map(|code| code.schedule()).unwrap_or_default();
    let after = |record: Option<usize>| {
        let record = record.filter(|&it| records.get(it).is_some_and(|it| it.snapshot.runs()));
        let subject = record.map(|it| NamedExecutor::after_pass(&records, it, NumberModel::F32));
        subject.map(|subject| last_values(&trace(&subject), &grid)).unwrap_or_default()
    };
    let by_span = by_span(compilation, &after(Some(0)));
    let sources = compilation.origins.sources();
    let of_sources =
        sources.filter_map(|(it, span)| Some((it.id(), by_span.get(&key(span))?.1.clone())));
    let mut tables = vec![(vec![View::GlslIr], of_sources.into_map())];
    tables.extend(
        [View::Nir, View::Lowered].map(|view| (vec![view], after(shown_record(&records, view)))),
    );
    if compiled.succeeded
        && let Some(executor) = compiled.executor()
    {
        tables.push((
            MACHINE_VIEWS.to_vec(),
            last_values(&trace(&NamedExecutor::new(executor)), &grid),
        ));
    }
    let spans =
        by_span.into_values().filter(|(span, _)| Some(span.file) == analysis.file_of(stage));
    Some(RunValues {
        tables,
        pass: after(pass.and_then(|pass| find_pass(&records, pass))),
        lines: by_line(compilation, spans),
    })
}

/// The last value of each instruction, followed by its count if it ran more than once.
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
    last.into_iter().map(|(origin, made)| (origin, text(made))).into_map()
}

type SpanKey = (u32, u32, u32);

fn key(span: Span) -> SpanKey {
    (span.file.as_u32(), span.start, span.end)
}

/// An expression's value is that of the last instruction that it became.
fn by_span(compilation: &Compilation, values: &Values) -> BTreeMap<SpanKey, (Span, String)> {
    let spans = compilation.origins.spans();
    let spanned = values.iter().filter_map(|(&origin, text)| Some((spans[origin as usize]?, text)));
    spanned.map(|(span, text)| (key(span), (span, text.clone()))).into_map()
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
