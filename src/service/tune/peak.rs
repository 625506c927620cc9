//! Names the values that are live where register pressure is highest.

use std::collections::BTreeMap;

use base::source::{Span, Stage};
use driver::Compilation;
use protocol::tune::{LiveValue, Peak};
use view::{LiveRange, RegisterChart};

pub fn peak(compilation: &Compilation, stage: Stage, chart: &RegisterChart) -> Option<Peak> {
    let scalars = chart.pressure.iter().copied().max().filter(|&most| most > 0)?;
    let step = chart.pressure.iter().position(|&live| live == scalars)? as u32;
    let namings = compilation.program.as_ref().map_or_else(Vec::new, |it| it.namings(stage));
    let (origins, sources) = (&compilation.origins, &compilation.sources);
    let spans = origins.spans();
    let targets: BTreeMap<_, _> = namings.iter().map(|it| (it.value, it.target)).collect();
    let target = |span: &Span| targets.get(span).copied().flatten();
    // A caller is translated after its callees, so its name is the ancestor with the highest number.
    let mut named = vec![None; spans.len()];
    for (origin, _) in origins.sources().filter(|(_, span)| target(span).is_some()) {
        named[origin.id() as usize] = Some(origin.id() as usize);
    }
    let named = origins.highest_ancestors(|origin| named[origin as usize]);
    let span_of = |origin: usize| {
        let own = spans[origin]?;
        let is_returned = targets.get(&own) == Some(&None);
        named[origin].filter(|_| is_returned).map_or(Some(own), |caller| spans[caller])
    };
    let describe = |range: &LiveRange| {
        let span = range.origin.and_then(|origin| span_of(origin as usize));
        let name = span.map(|span| sources.excerpt(target(&span).unwrap_or(span)));
        LiveValue {
            name: name.unwrap_or_else(|| range.name.clone()),
            line: span.map(|span| sources.position(span).line),
            scalars: 1,
            origin: range.origin,
        }
    };
    let mut values: Vec<LiveValue> = Vec::new();
    let live = chart.ranges.iter().filter(|it| (it.first_step..it.last_step).contains(&step));
    for value in live.map(describe) {
        match values.iter_mut().find(|it| (&it.name, it.line) == (&value.name, value.line)) {
            Some(known) => known.scalars += 1,
            None => values.push(value),
        }
    }
    values.sort_by_key(|value| value.line);
    let word = chart.steps.get(step as usize)?.clone();
    Some(Peak { word, scalars, capacity: chart.capacity, values })
}
