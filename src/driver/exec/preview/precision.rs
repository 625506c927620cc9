//! Finds where a pixel loses its precision.
//!
//! The stage's NIR runs in fp16 and in fp32. From the result that is furthest off, the search goes
//! back through the worst operand of each instruction, and blames the one at which the error grew
//! most. An error that never reaches a result is thus never blamed.

use std::collections::{BTreeMap, BTreeSet};

use base::machine::{Datum, NumberModel};
use base::source::Stage;
use nir::passes::LOWER_ALU;
use view::preview::Loss;
use view::{Line, OriginId};

use super::PixelInputs;
use crate::Compilation;
use crate::exec::invoke::NamedExecutor;

/// The error of one rounding to fp16.
const ROUNDING: f64 = 1.0 / 2048.0;
/// Errors are measured against at least this size, so that a harmless cancellation counts little.
const LEAST_SCALE: f64 = 0.25;
const HALF_MAX: f64 = 65504.0;
const HALF_MIN: f64 = 1.0 / 16384.0;
/// From here up, fp16 has at most five bits left for the fraction.
const LARGE: f64 = 32.0;

/// One execution of an instruction, in the lane where the two runs are furthest apart.
#[derive(Clone, Copy)]
struct Event {
    origin: OriginId,
    exact: f64,
    half: f64,
    /// The relative difference between the two, from 0 to 1.
    error: f64,
}

impl Event {
    fn new(origin: OriginId, exact: Datum, half: Datum) -> Self {
        let lane =
            |((_, exact_bits), (_, half_bits)): ((usize, Option<u32>), (usize, Option<u32>))| {
                let (exact, half) = (exact.number(exact_bits?), half.number(half_bits?));
                let error = (exact - half).abs() / exact.abs().max(half.abs()).max(LEAST_SCALE);
                let is_same = exact == half || (exact.is_nan() && half.is_nan());
                Some(Event {
                    origin,
                    exact,
                    half,
                    error: if is_same { 0.0 } else { error.min(1.0) },
                })
            };
        let worst = exact.iter().zip(half.iter()).filter_map(lane).max_by(Event::by_error);
        worst.unwrap_or(Event { origin, exact: 0.0, half: 0.0, error: 0.0 })
    }

    fn by_error(&self, other: &Event) -> std::cmp::Ordering {
        self.error.total_cmp(&other.error)
    }
}

/// The fp16 run and the fp32 run, paired up for as long as they take the same path.
struct Runs {
    events: Vec<Event>,
    /// The indices of each instruction's events.
    executions: BTreeMap<OriginId, Vec<usize>>,
    operands: BTreeMap<OriginId, Vec<OriginId>>,
}

impl Runs {
    /// The event that gave `origin` the value that it had at the time `before`.
    fn latest(&self, origin: OriginId, before: usize) -> Option<usize> {
        let executions = self.executions.get(&origin)?;
        executions[..executions.partition_point(|&at| at < before)].last().copied()
    }

    fn worst(&self, events: impl Iterator<Item = usize>) -> Option<usize> {
        events.max_by(|&a, &b| self.events[a].by_error(&self.events[b]))
    }

    fn operands(&self, event: usize) -> impl Iterator<Item = usize> {
        let origins = self.operands.get(&self.events[event].origin).into_iter().flatten();
        origins.filter_map(move |&origin| self.latest(origin, event))
    }

    /// The operand with the largest error. For a select or a copy, it is the operand that was
    /// passed on.
    fn worst_operand(&self, event: usize) -> Option<usize> {
        let values = |event: usize| (self.events[event].exact, self.events[event].half);
        let copied = self.operands(event).find(|&operand| values(operand) == values(event));
        copied.or_else(|| self.worst(self.operands(event)))
    }

    /// Stores, branches and discards make no value, so what they read are the results.
    fn worst_result(&self, lines: &[Line]) -> Option<usize> {
        let is_effect = |line: &&Line| !line.text.contains(" = ");
        let results: BTreeSet<_> = lines.iter().filter(is_effect).flat_map(operands_of).collect();
        self.worst(results.into_iter().filter_map(|origin| self.latest(origin, self.events.len())))
    }

    /// How many times larger its error is than that of its operands.
    fn growth(&self, event: usize) -> f64 {
        let inherited = self.worst_operand(event).map_or(0.0, |operand| self.events[operand].error);
        self.events[event].error / inherited.max(ROUNDING)
    }
}

fn operands_of(line: &Line) -> impl Iterator<Item = OriginId> {
    line.tokens.iter().filter_map(|token| token.origin).filter(|&it| Some(it) != line.origin)
}

pub fn loss(compilation: &Compilation, pixel: &PixelInputs) -> Option<Loss> {
    // From here on the operations are the chip's own, but those of different lines are still apart.
    let nir =
        &compilation.records_of(Stage::Fragment).rfind(|it| it.info == LOWER_ALU.info)?.snapshot;
    let [exact, half] = [NumberModel::F32, NumberModel::F16]
        .map(|model| pixel.trace(&NamedExecutor::new(nir.executor(model))).values);
    let together = exact.into_iter().zip(half).take_while(|(exact, half)| exact.0 == half.0);
    let events: Vec<_> =
        together.map(|(exact, half)| Event::new(exact.0, exact.1, half.1)).collect();

    let lines = nir.listing().lines;
    let mut runs = Runs { events, executions: BTreeMap::new(), operands: BTreeMap::new() };
    for (index, event) in runs.events.iter().enumerate() {
        runs.executions.entry(event.origin).or_default().push(index);
    }
    for line in &lines {
        runs.operands.extend(line.origin.map(|origin| (origin, operands_of(line).collect())));
    }

    let spans = compilation.origins.spans();
    let span_of = |event: usize| *spans.get(runs.events[event].origin as usize)?;
    let chain =
        std::iter::successors(runs.worst_result(&lines), |&event| runs.worst_operand(event));
    let suspects =
        chain.filter(|&event| runs.events[event].error > 0.0 && span_of(event).is_some());
    let culprit = suspects.max_by(|&a, &b| runs.growth(a).total_cmp(&runs.growth(b)))?;
    // One function of the source may be several instructions.
    let span = span_of(culprit)?;
    let steps = std::iter::successors(Some(culprit), |&event| runs.worst_operand(event));
    let steps = steps.take_while(|&event| span_of(event) == Some(span));
    let operands: Vec<_> =
        steps.flat_map(|event| runs.operands(event)).map(|it| runs.events[it]).collect();
    let (cause, advice) = explain(runs.events[culprit], &operands);
    Some(Loss {
        origin: runs.events[culprit].origin,
        line: compilation.sources.position(span).line,
        expression: compilation.sources.excerpt(span),
        cause,
        advice: advice.to_owned(),
    })
}

/// What happens at an event, and what to do about it.
fn explain(Event { exact, half, .. }: Event, operands: &[Event]) -> (String, &'static str) {
    let results = format!("It gives {} where fp32 gives {}", briefly(half), briefly(exact));
    let largest = operands.iter().map(|operand| operand.exact.abs()).fold(0.0, f64::max);
    let underflows = |it: &&Event| it.half == 0.0 && it.exact != 0.0 && it.exact.abs() < HALF_MIN;
    if let Some(tiny) = operands.iter().find(underflows) {
        let cause = format!("{results}: its operand, {}, is 0 in fp16.", briefly(tiny.exact));
        (cause, "Scale the value up so that it stays above 0.00006.")
    } else if exact.abs() > HALF_MAX {
        let cause = format!("{results}: fp16 ends at {HALF_MAX}.");
        (cause, "Use smaller constants, or divide before you multiply or square.")
    } else if largest >= LARGE {
        let step = briefly(libm::exp2(libm::floor(libm::log2(largest)) - 10.0));
        let cause = format!(
            "{results}: at an operand of {}, fp16 moves in steps of {step}.",
            briefly(largest)
        );
        (
            cause,
            "Keep the operand small: use smaller constants, wrap it with fract before it grows, or read the result from a texture.",
        )
    } else {
        let cause = format!("{results}: it magnifies a rounding in the last of fp16's 11 bits.");
        (cause, "Soften the step, or work the value out in the vertex shader, which has fp32.")
    }
}

/// Formats a number with four significant digits, or with all of its digits before the point.
pub fn briefly(value: f64) -> String {
    if value == 0.0 || !value.is_finite() {
        // Adding zero drops the sign of a zero.
        return (value + 0.0).to_string();
    }
    let rounded: f64 = format!("{value:.3e}").parse().unwrap_or(value);
    match value.abs() {
        1e3..1e9 => format!("{value:.0}"),
        1e-4..1e3 => rounded.to_string(),
        _ => format!("{rounded:e}"),
    }
}
