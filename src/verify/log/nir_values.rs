//! The values that a log's machine operations should compute, according to its NIR.

use std::collections::BTreeMap;

use base::machine::{Datum, NumberModel, Trace};
use driver::log::{Author, Imported};
use nir::{AluOp, Op, Shader, Value};
use view::OriginId;

use super::run::{Event, Run};
use crate::executed::format_datum;

/// One machine operation can absorb several NIR modifiers, such as the negation of a saturation. At
/// most this many are considered.
const MAX_FOLDED_MODIFIERS: usize = 8;

pub struct NirValues<'a> {
    imported: &'a Imported,
    nir: &'a Shader,
    /// The results of each NIR instruction, one for each time that it ran.
    results: BTreeMap<OriginId, Vec<Datum>>,
    /// For each value, the instructions that read it and that a back end could fold into an output
    /// modifier.
    modifiers: BTreeMap<Value, Vec<Value>>,
    tolerance: f64,
}

impl<'a> NirValues<'a> {
    /// `trace` comes from running the NIR in the chip's number `model`.
    pub fn new(imported: &'a Imported, trace: &Trace, model: NumberModel) -> Option<Self> {
        use AluOp::*;
        let nir = imported.nir.as_ref()?;
        let (mut results, mut modifiers) =
            (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
        for &(origin, datum) in &trace.values {
            results.entry(origin).or_default().push(datum);
        }
        for (value, inst) in nir.iter() {
            let mut variables = inst.srcs.iter().filter(|&&src| !nir.is_constant(src));
            if let (Some(Mov | Fneg | Fabs | Fsat | Ftrunc | Fmax | Fmul), Some(src), None) =
                (inst.alu_op(), variables.next(), variables.next())
            {
                modifiers.entry(src.value).or_default().push(value);
            }
        }
        let tolerance = if model == NumberModel::F16 { 8e-3 } else { 1e-4 };
        Some(Self { imported, nir, results, modifiers, tolerance })
    }

    fn value_of(&self, event: &Event) -> Option<Value> {
        self.imported.values.get(&(event.step.at, event.effect.column)).copied()
    }

    fn executions(&self, value: Value) -> &[Datum] {
        self.results.get(&self.nir[value].origin.id()).map_or(&[], Vec::as_slice)
    }

    fn expected(&self, value: Value, iteration: usize) -> Option<Datum> {
        self.executions(value).get(iteration).or(self.executions(value).last()).copied()
    }

    /// Gives a phrase such as `%7 = 0.5 1`.
    pub fn describe_expected(&self, event: &Event) -> Option<String> {
        let value = self.value_of(event)?;
        Some(format!(
            "%{} = {}",
            value.as_u32(),
            format_datum(self.expected(value, event.iteration)?)
        ))
    }

    /// Returns `None` if the log links the operation to no NIR value. A node keeps its name when a
    /// modifier is folded into it, so the modified values are accepted too.
    pub fn is_right(&self, event: &Event) -> Option<bool> {
        let (value, result) = (self.value_of(event)?, event.result?);
        self.expected(value, event.iteration)?;
        let mut forms = vec![value];
        for index in 0..MAX_FOLDED_MODIFIERS {
            let readers = forms.get(index).and_then(|form| self.modifiers.get(form));
            forms.extend(readers.into_iter().flatten());
        }
        let mut expected =
            forms.into_iter().filter_map(|form| self.expected(form, event.iteration));
        Some(expected.any(|expected| self.matches(event, result, expected)))
    }

    /// Compares loosely, because the allocator moves lanes (though it keeps their order) and a load
    /// may fetch more lanes than the NIR asked for.
    fn matches(&self, event: &Event, result: Datum, expected: Datum) -> bool {
        let numbers =
            |datum: Datum| datum.iter().map(move |it| it.1.map(|bits| datum.number(bits)));
        let is_expected = |value| numbers(expected).any(|expected| self.is_near(value, expected));
        let own_lane = result.iter().position(|(lane, _)| lane == usize::from(event.effect.lane));
        match own_lane {
            _ if event.sources.is_empty() => numbers(result).any(is_expected),
            Some(rank) if result.mask.count_ones() == expected.mask.count_ones() => {
                let mut pairs = numbers(result).zip(numbers(expected));
                pairs.nth(rank).is_some_and(|(value, expected)| self.is_near(value, expected))
            }
            Some(rank) => numbers(result).nth(rank).is_some_and(is_expected),
            None => numbers(result).any(is_expected),
        }
    }

    /// Signs are ignored in our own logs, because our back ends move negations from node to node.
    fn is_near(&self, value: Option<f64>, expected: Option<f64>) -> bool {
        let (Some(value), Some(expected)) = (value, expected) else { return expected.is_none() };
        let is_near = |value: f64| {
            value == expected
                || expected.is_nan()
                || (value - expected).abs() <= self.tolerance * expected.abs().max(1.0)
        };
        is_near(value) || (self.imported.author == Author::Slotscope && is_near(-value))
    }

    /// Finds the first instruction that ran more or less often than the NIR which it computes.
    /// Constants and uniform loads do not count, since a back end repeats them where they are read.
    pub fn first_miscounted(&self, run: &Run) -> Option<u32> {
        let is_miscounted = |&(&(at, _), &value): &(&(u32, u8), &Value)| {
            !matches!(self.nir[value].op, Op::Const(_) | Op::Undef | Op::LoadUniform { .. })
                && self.executions(value).len() != run.executions.get(&at).copied().unwrap_or(0)
        };
        self.imported.values.iter().find(is_miscounted).map(|(site, _)| site.0)
    }
}
