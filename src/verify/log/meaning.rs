//! What a log's NIR says that each of its machine operations should make.

use std::collections::BTreeMap;

use base::machine::{Datum, NumberModel, Trace};
use driver::log::{Author, Imported};
use nir::{AluOp, Op, Shader, Value};
use view::OriginId;

use super::run::{Event, Run};
use crate::executed::format_datum;

/// Of modifiers that one operation takes on, such as a negation of a saturation.
const MOST_FOLDED: usize = 8;

pub struct Meaning<'a> {
    imported: &'a Imported,
    nir: &'a Shader,
    /// What each NIR instruction made, turn by turn.
    made: BTreeMap<OriginId, Vec<Datum>>,
    /// The readers of each value that a unit can do on the way out.
    modifiers: BTreeMap<Value, Vec<Value>>,
    slack: f64,
}

impl<'a> Meaning<'a> {
    /// `trace` is of the NIR, run in the chip's `model`.
    pub fn new(imported: &'a Imported, trace: &Trace, model: NumberModel) -> Option<Self> {
        use AluOp::*;
        let nir = imported.nir.as_ref()?;
        let (mut made, mut modifiers) =
            (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
        trace
            .values
            .iter()
            .for_each(|&(origin, datum)| made.entry(origin).or_default().push(datum));
        for (value, inst) in nir.iter() {
            let mut variables = inst.srcs.iter().filter(|&&src| !nir.is_constant(src));
            if let (Some(Mov | Fneg | Fabs | Fsat | Ftrunc | Fmax | Fmul), Some(src), None) =
                (inst.alu_op(), variables.next(), variables.next())
            {
                modifiers.entry(src.value).or_default().push(value);
            }
        }
        let slack = if model == NumberModel::F16 { 8e-3 } else { 1e-4 };
        Some(Self { imported, nir, made, modifiers, slack })
    }

    fn value_of(&self, event: &Event) -> Option<Value> {
        self.imported.values.get(&(event.step.at, event.effect.column)).copied()
    }

    fn turns(&self, value: Value) -> &[Datum] {
        self.made.get(&self.nir[value].origin.id()).map_or(&[], Vec::as_slice)
    }

    fn meant(&self, value: Value, turn: usize) -> Option<Datum> {
        self.turns(value).get(turn).or(self.turns(value).last()).copied()
    }

    /// Such as `%7 = 0.5 1`.
    pub fn stated(&self, event: &Event) -> Option<String> {
        let value = self.value_of(event)?;
        Some(format!("%{} = {}", value.as_u32(), format_datum(self.meant(value, event.turn)?)))
    }

    /// Nothing if the log does not say. A node keeps its name when a modifier is folded into it.
    pub fn is_right(&self, event: &Event) -> Option<bool> {
        let (value, result) = (self.value_of(event)?, event.result?);
        self.meant(value, event.turn)?;
        let mut forms = vec![value];
        for index in 0..MOST_FOLDED {
            let readers = forms.get(index).and_then(|form| self.modifiers.get(form));
            forms.extend(readers.into_iter().flatten());
        }
        let mut meant = forms.into_iter().filter_map(|form| self.meant(form, event.turn));
        Some(meant.any(|meant| self.fits(event, result, meant)))
    }

    /// The allocator moves lanes but keeps their order, and a load may bring more than was asked for.
    fn fits(&self, event: &Event, result: Datum, meant: Datum) -> bool {
        let numbers =
            |datum: Datum| datum.iter().map(move |it| it.1.map(|bits| datum.number(bits)));
        let is_meant = |value| numbers(meant).any(|meant| self.is_near(value, meant));
        let own_lane = result.iter().position(|(lane, _)| lane == usize::from(event.effect.lane));
        match own_lane {
            _ if event.sources.is_empty() => numbers(result).any(is_meant),
            Some(rank) if result.mask.count_ones() == meant.mask.count_ones() => {
                let mut pairs = numbers(result).zip(numbers(meant));
                pairs.nth(rank).is_some_and(|(value, meant)| self.is_near(value, meant))
            }
            Some(rank) => numbers(result).nth(rank).is_some_and(is_meant),
            None => numbers(result).any(is_meant),
        }
    }

    /// Our own back ends move negations from node to node.
    fn is_near(&self, value: Option<f64>, meant: Option<f64>) -> bool {
        let (Some(value), Some(meant)) = (value, meant) else { return meant.is_none() };
        let is_near = |value: f64| {
            value == meant
                || meant.is_nan()
                || (value - meant).abs() <= self.slack * meant.abs().max(1.0)
        };
        is_near(value) || (self.imported.author == Author::Slotscope && is_near(-value))
    }

    /// The first instruction that ran more or less often than the NIR which it computes. Constants
    /// and loads do not count, since a back end repeats them where they are read.
    pub fn first_miscounted(&self, run: &Run) -> Option<u32> {
        let is_miscounted = |&(&(at, _), &value): &(&(u32, u8), &Value)| {
            !matches!(self.nir[value].op, Op::Const(_) | Op::Undef | Op::LoadUniform { .. })
                && self.turns(value).len() != run.turns.get(&at).copied().unwrap_or(0)
        };
        self.imported.values.iter().find(is_miscounted).map(|(site, _)| site.0)
    }
}
