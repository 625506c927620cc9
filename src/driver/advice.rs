//! Measures what a stage would gain if an expression were computed elsewhere, by compiling it so.

use base::source::{Span, Stage};
use glsl::{Candidate, Destination};
use view::{IntoTree, Sort, TransferKind};

use crate::compilation::compile_edited;
use crate::input::find_inputs;
use crate::{Compilation, Request};

/// Each trial is a whole compilation, so a larger shader gets fewer.
const TRIALS: std::ops::RangeInclusive<u32> = 4..=32;
const WORDS_IN_ALL_TRIALS: u32 = 4000;

/// How much smaller each figure gets. A figure that grows is negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Saving {
    pub words: i64,
    pub spills: i64,
    pub registers: i64,
    /// The lookups whose coordinates are rounded to fp16.
    pub rounded_lookups: i64,
}

pub struct Trials {
    pub compilation: Compilation,
    /// The changes that gain something and add no word, the best first.
    pub gains: Vec<(Candidate, Saving)>,
    pub untried: usize,
}

fn figures(compilation: &Compilation, stage: Stage) -> Option<[i64; 4]> {
    let code = compilation.stage(stage)?.code()?;
    let (stats, budget) = (code.stats(), code.budget().unwrap_or_default());
    let figures =
        [stats.size()?, stats.spills.unwrap_or(0), stats.gprs.unwrap_or(0), budget.rounded_fetches];
    Some(figures.map(i64::from))
}

/// The source of the values that a stage spills.
fn spilled(compilation: &Compilation, stage: Stage) -> Vec<Span> {
    let (code, spans) =
        (compilation.stage(stage).and_then(|it| it.code()), compilation.origins.spans());
    let transfers = code.into_iter().flat_map(|it| it.registers().transfers);
    let spills = transfers.filter(|it| it.kind == TransferKind::Spill);
    Vec::from_iter(spills.filter_map(|it| spans[it.origin? as usize]).into_set())
}

pub fn trials(request: &Request, stage: Stage) -> Trials {
    let compilation = crate::compile(request);
    let Some(before @ [words, spills, ..]) = figures(&compilation, stage) else {
        return Trials { compilation, gains: Vec::new(), untried: 0 };
    };
    // Linking uses up the units, so they are made again.
    let mut sources = Default::default();
    let units = find_inputs(request, &mut sources, &mut Vec::new()).units;
    let units =
        Vec::from_iter(units.iter().filter_map(|it| glsl::compile(it, &sources, &mut Vec::new())));
    let mut groups = [glsl::candidates(&units, stage, &sources), Vec::new()];
    groups[0].order_by_key(|it| (std::cmp::Reverse(it.operations), it.spans[0]));
    if spills > 0 {
        groups[1] = glsl::spill_candidates(&units, stage, &spilled(&compilation, stage));
    }
    let count =
        (WORDS_IN_ALL_TRIALS / words.max(1) as u32).clamp(*TRIALS.start(), *TRIALS.end()) as usize;
    let untried = groups.iter().map(|it| it.len().saturating_sub(count)).sum();
    let candidates = groups.into_iter().flat_map(|it| it.into_iter().take(count));
    let measure = |candidate: Candidate| {
        let changed = compile_edited(request, |units| candidate.apply(units));
        let after =
            figures(&changed, stage).filter(|_| changed.succeeded() || !compilation.succeeded())?;
        let [words, spills, registers, rounded_lookups] =
            std::array::from_fn(|it| before[it] - after[it]);
        let is_cheaper = words > 0 || (words == 0 && (spills > 0 || registers > 0));
        let gains = match candidate.destination {
            Destination::Nowhere => spills > 0,
            Destination::Uniform | Destination::Before(_) => is_cheaper,
            _ => is_cheaper || (words == 0 && rounded_lookups > 0),
        };
        gains.then_some((candidate, Saving { words, spills, registers, rounded_lookups }))
    };
    let mut gains: Vec<_> = candidates.filter_map(measure).collect();
    // A change that keeps the picture comes before one that does not.
    gains.order_by_key(|(it, saving)| {
        (it.destination == Destination::Nowhere, std::cmp::Reverse(*saving), it.spans[0])
    });
    Trials { compilation, gains, untried }
}
