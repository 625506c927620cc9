//! Says what happens at the expression where a pixel loses its precision.
//!
//! Only the value of a whole expression of the source is quoted, never that of a step inside it.

use std::collections::{BTreeMap, BTreeSet};

use base::machine::{Datum, Trace};
use base::source::Span;
use view::{Listing, OriginId};

/// The error of one rounding to fp16.
const ROUNDING: f64 = 1.0 / 2048.0;
const HALF_MAX: f64 = 65504.0;
const HALF_MIN: f64 = 1.0 / 16384.0;
/// From here up, fp16 has at most five bits left for the fraction.
const LARGE: f64 = 32.0;

/// A value in fp32 and in fp16, in the lane where the two are furthest apart.
#[derive(Clone, Copy, Default)]
struct Value {
    exact: f64,
    half: f64,
    /// The difference as a share of the larger, from 0 to 1.
    error: f64,
    /// The expression that it is the value of.
    span: Option<Span>,
}

impl Value {
    fn new(exact: Datum, half: Datum, span: Option<Span>) -> Self {
        let lane =
            |((_, exact_bits), (_, half_bits)): ((usize, Option<u32>), (usize, Option<u32>))| {
                let (exact, half) = (exact.number(exact_bits?), half.number(half_bits?));
                let is_same = exact == half || (exact.is_nan() && half.is_nan());
                let error = ((exact - half).abs() / exact.abs().max(half.abs())).min(1.0);
                Some(Value { exact, half, error: if is_same { 0.0 } else { error }, span })
            };
        let lanes = exact.iter().zip(half.iter()).filter_map(lane);
        let order = |it: &Value| (it.error, it.exact.abs());
        lanes
            .max_by(|a, b| order(a).partial_cmp(&order(b)).unwrap_or(std::cmp::Ordering::Equal))
            .unwrap_or_default()
    }
}

/// One evaluation of an expression of the source.
pub struct Evaluation {
    pub span: Span,
    /// The instruction that gives its value.
    pub origin: OriginId,
    value: Value,
    operands: Vec<Value>,
    is_sum: bool,
}

/// Pairs up two runs of the source's NIR, for as long as they take the same path.
pub fn evaluations(
    [exact, half]: [&Trace; 2],
    listing: &Listing,
    spans: &[Option<Span>],
) -> Vec<Evaluation> {
    let mut reads = BTreeMap::<OriginId, Vec<OriginId>>::new();
    let mut sums = BTreeSet::new();
    for line in &listing.lines {
        sums.extend(
            line.origin.filter(|_| line.pieces().any(|it| matches!(it.1, "fadd" | "fsub"))),
        );
        let operands =
            line.tokens.iter().filter_map(|it| it.origin).filter(|&it| Some(it) != line.origin);
        reads.extend(line.origin.map(|origin| (origin, operands.collect())));
    }
    let span_of = |origin: OriginId| *spans.get(origin as usize)?;
    let (mut latest, mut found) = (BTreeMap::new(), Vec::<Evaluation>::new());
    let together = exact.values.iter().zip(&half.values).take_while(|(a, b)| a.0 == b.0);
    for (&(origin, exact), &(_, half)) in together {
        let value = Value::new(exact, half, span_of(origin));
        latest.insert(origin, value);
        let Some(span) = span_of(origin) else { continue };
        // The steps of one expression follow each other, and the last gives its value.
        let mut operands =
            found.pop_if(|last| last.span == span).map_or_else(Vec::new, |last| last.operands);
        let outside =
            reads.get(&origin).into_iter().flatten().filter(|&&it| span_of(it) != Some(span));
        operands.extend(outside.filter_map(|it| latest.get(it)));
        found.push(Evaluation { span, origin, value, operands, is_sum: sums.contains(&origin) });
    }
    found
}

impl Evaluation {
    /// How many times larger its error is than that of its operands.
    pub fn growth(&self) -> f64 {
        if let Some(term) = self.lost_term() {
            // It ranks above any other growth, and by how much of the term is lost.
            let share = ((self.value.exact - self.value.half) / term.exact).abs().min(1.0);
            return (1.0 + share) / ROUNDING;
        }
        self.value.error / self.operands.iter().map(|it| it.error).fold(ROUNDING, f64::max)
    }

    /// The smaller term of a sum whose rounding error is a large part of that term.
    fn lost_term(&self) -> Option<&Value> {
        let Value { exact, half, error, .. } = self.value;
        let terms = self.operands.iter().filter(|it| it.exact != 0.0);
        let smallest = terms.min_by(|a, b| a.exact.abs().total_cmp(&b.exact.abs()));
        let is_rounding = self.is_sum && error <= 2.0 * ROUNDING;
        smallest.filter(|it| is_rounding && (exact - half).abs() > it.exact.abs() / 4.0)
    }

    /// The operand that is too small to count in a sum.
    pub fn lost_operand(&self) -> Option<Span> {
        self.lost_term()?.span
    }

    /// What happens here, and what to do about it.
    pub fn explain(&self) -> (String, &'static str) {
        let (Value { exact, half, .. }, operands) = (self.value, self.operands.iter());
        let largest = operands.clone().map(|it| it.exact.abs()).fold(0.0, f64::max);
        let step_at = |value| briefly(libm::exp2(libm::floor(libm::log2(value)) - 10.0));
        let step = || step_at(largest);
        let is_tiny = |value: f64| value != 0.0 && value.abs() < HALF_MIN;
        let are_close = operands.clone().filter(|it| it.exact.abs() > 0.9 * largest).count() > 1;
        let (cause, advice) = if let Some(term) = self.lost_term() {
            (
                format!(
                    "{} is lost in the sum, where fp16 moves in steps of {}",
                    briefly(term.exact.abs()),
                    step_at(exact.abs())
                ),
                "Make the small term larger, or the large one smaller.",
            )
        } else if let Some(tiny) =
            operands.map(|it| it.exact).chain([exact]).find(|&it| is_tiny(it) && !are_close)
        {
            (
                format!("{} is 0 in fp16", briefly(tiny)),
                "Scale the value up so that it stays above 0.00006.",
            )
        } else if is_tiny(largest * largest) && (half == 0.0 || !half.is_finite()) && !self.is_sum {
            (
                format!("its operand is {}, and the square of that is 0 in fp16", briefly(largest)),
                "Make the operand larger than 0.008.",
            )
        } else if exact.abs().max(largest) > HALF_MAX || (exact.is_finite() && !half.is_finite()) {
            (
                format!("fp16 ends at {HALF_MAX}"),
                "Use smaller constants, or divide before you multiply or square.",
            )
        } else if are_close && exact.abs() < largest / LARGE {
            (
                format!(
                    "its operands are nearly equal, and at {} fp16 moves in steps of {}",
                    briefly(largest),
                    step()
                ),
                "Make the difference larger, or rewrite the formula so that it does not subtract them.",
            )
        } else if largest >= LARGE {
            (
                format!("at an operand of {}, fp16 moves in steps of {}", briefly(largest), step()),
                "Keep the operand small, or work the value out in the application or the vertex shader, which have fp32.",
            )
        } else {
            (
                "it magnifies a rounding in the last of fp16's 11 bits".to_owned(),
                "Soften the step, or work the value out in the vertex shader, which has fp32.",
            )
        };
        match [half, exact].map(briefly) {
            [half, exact] if half != exact => {
                (format!("It gives {half} where fp32 gives {exact}: {cause}."), advice)
            }
            _ => (format!("{}.", view::capitalised(&cause)), advice),
        }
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
