//! Names the values that are live where register pressure is highest.

use base::source::Stage;
use driver::Compilation;
use protocol::tune::{LiveValue, Peak};
use view::{LiveRange, RegisterChart, Sort};

use crate::names::SourceNames;

pub fn peak(compilation: &Compilation, stage: Stage, chart: &RegisterChart) -> Option<Peak> {
    let scalars = chart.pressure.iter().copied().max().filter(|&most| most > 0)?;
    let step = chart.pressure.iter().position(|&live| live == scalars)? as u32;
    let names = SourceNames::new(compilation, stage);
    let describe = |range: &LiveRange| {
        let span = range.origin.and_then(|origin| names.span(origin));
        let name = range.origin.and_then(|origin| names.name(compilation, origin));
        LiveValue {
            name: name.unwrap_or_else(|| range.name.clone()),
            place: span.map(|span| compilation.sources.line_name(span)),
            scalars: 1,
            origin: range.origin,
        }
    };
    let mut values: Vec<LiveValue> = Vec::new();
    let live = chart.ranges.iter().filter(|it| it.held.contains(&step));
    for value in live.map(describe) {
        match values.iter_mut().find(|it| (&it.name, &it.place) == (&value.name, &value.place)) {
            Some(known) => known.scalars += 1,
            None => values.push(value),
        }
    }
    values.order_by_key(|value| {
        value
            .origin
            .and_then(|origin| names.span(origin))
            .map(|it| (it.file, compilation.sources.position(it).line))
    });
    let word = chart.steps.get(step as usize)?.clone();
    Some(Peak { word, scalars, capacity: chart.capacity, values })
}
