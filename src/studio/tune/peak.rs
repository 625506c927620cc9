//! Names the values that are live where register pressure is highest.

use std::collections::BTreeMap;

use slotscope_view::tune::{LiveValue, Peak};
use slotscope_view::{LiveRange, RegisterChart};

use crate::driver::Compilation;
use crate::source::Stage;

pub fn peak(compilation: &Compilation, stage: Stage, chart: &RegisterChart) -> Option<Peak> {
    let scalars = chart.pressure.iter().copied().max().filter(|&most| most > 0)?;
    let step = chart.pressure.iter().position(|&live| live == scalars)? as u32;
    let namings = compilation.program.as_ref().map_or_else(Vec::new, |it| it.namings(stage));
    let (origins, sources) = (&compilation.origins, &compilation.sources);
    let spans = origins.spans();
    let targets: BTreeMap<_, _> = namings.iter().map(|it| (it.value, it.target)).collect();
    // A caller is translated after its callees, and its name tells their results apart.
    let mut named = vec![None; spans.len()];
    for (origin, span) in origins.sources() {
        named[origin.id() as usize] = targets.contains_key(&span).then_some(origin.id() as usize);
    }
    let named = origins.highest_ancestors(|origin| named[origin as usize]);
    let describe = |range: &LiveRange| {
        let origin = range.origin.map(|origin| origin as usize);
        let span = origin.and_then(|origin| spans[named[origin].unwrap_or(origin)]);
        let name = span.map(|span| sources.excerpt(targets.get(&span).copied().unwrap_or(span)));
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
