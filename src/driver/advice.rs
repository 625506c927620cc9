//! Measures what a stage would gain if an expression were computed earlier, by compiling it so.

use base::source::Stage;
use glsl::{Candidate, Destination};

use crate::compilation::compile_edited;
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

pub fn trials(request: &Request, stage: Stage) -> Trials {
    let mut sources = Default::default();
    crate::input::find_inputs(request, &mut sources, &mut Vec::new());
    let mut candidates = Vec::new();
    let compilation =
        compile_edited(request, |units| candidates = glsl::candidates(units, stage, &sources));
    let Some(before) = figures(&compilation, stage) else {
        return Trials { compilation, gains: Vec::new(), untried: 0 };
    };
    candidates.sort_by_key(|it| (std::cmp::Reverse(it.operations), it.spans[0]));
    let count =
        (WORDS_IN_ALL_TRIALS / before[0].max(1) as u32).clamp(*TRIALS.start(), *TRIALS.end());
    let untried = candidates.split_off(candidates.len().min(count as usize)).len();
    let measure = |candidate: Candidate| {
        let changed = compile_edited(request, |units| candidate.apply(units));
        let after =
            figures(&changed, stage).filter(|_| changed.succeeded() || !compilation.succeeded())?;
        let [words, spills, registers, rounded_lookups] =
            std::array::from_fn(|it| before[it] - after[it]);
        let keeps_precision = candidate.destination != Destination::Uniform && rounded_lookups > 0;
        let gains = words > 0 || (words == 0 && (spills > 0 || registers > 0 || keeps_precision));
        gains.then_some((candidate, Saving { words, spills, registers, rounded_lookups }))
    };
    let mut gains: Vec<_> = candidates.into_iter().filter_map(measure).collect();
    gains.sort_by_key(|(candidate, saving)| (std::cmp::Reverse(*saving), candidate.spans[0]));
    Trials { compilation, gains, untried }
}
