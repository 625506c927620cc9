//! Regroups sums of three or more terms.
//!
//! A single chain that starts from a plain term takes the fewest slots, because every product fuses
//! with an addition. A tree of dot products takes the fewest groups. A sum gets the chain if that
//! does not lengthen the block, and otherwise whichever form finishes first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use base::trace::{Context, Origin, Pass, PassResult};
use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::definitions::{Definitions, block_numbers, fits};
use crate::ir::{Alu, Inst, Kind, Program, Source, Value};
use crate::isa::{Opcode, Units};

pub const REASSOCIATE: Pass<Program> = Pass::simplifying(
    "reassociate_sums",
    "Regroups long sums: as one chain of multiply-adds, or as a tree where the chain would be too slow.",
    run,
);

/// A larger constant is probably a trick for rounding, so a sum that has one keeps its order.
const MODERATE: f32 = 1024.0;
const MAX_TERMS: usize = 64;

#[derive(Clone, Copy)]
struct Term {
    source: Source,
    /// The first group in which an addition could read the term, or the term's factors if it is a
    /// product.
    ready: u32,
    is_product: bool,
    /// The first position after its producer.
    after: usize,
}

/// One way to add up the terms. Each addition names two operands; the terms are numbered first, and
/// then the additions.
#[derive(Default)]
struct Plan {
    additions: SmallVec<[[usize; 2]; 8]>,
    ready: u32,
    slots: u32,
}

struct Sums<'a> {
    program: &'a mut Program,
    definitions: Definitions,
    blocks: Vec<u32>,
    uses: Vec<u32>,
    /// For each value, the group from which it can be read.
    ready: Vec<u32>,
    /// For each value, the number of groups on the longest path from it to the end.
    heights: Vec<u32>,
    /// For each value, whether it is part of a larger sum.
    is_inner: Vec<bool>,
    /// New additions, each with the position before which it goes.
    additions: Vec<(usize, Alu)>,
}

fn is_sum(alu: &Alu) -> bool {
    alu.op == Opcode::Add && !alu.exact && alu.scale == 0
}

fn run(program: &mut Program, context: &mut Context) -> PassResult {
    let count = program.values.len();
    let mut sums = Sums {
        definitions: Definitions::new(program),
        blocks: block_numbers(program),
        uses: program.use_counts(),
        ready: vec![0; count],
        heights: vec![0; count],
        is_inner: vec![false; count],
        additions: Vec::new(),
        program,
    };
    let budgets = sums.analyze();
    for position in 0..sums.program.insts.len() {
        sums.note_ready(position);
        if let Inst::Alu(root @ Alu { dest: Some(dest), .. }) = sums.program.insts[position]
            && is_sum(&root)
            && !sums.is_inner[dest.index()]
        {
            let budget = budgets[sums.blocks[position] as usize];
            sums.regroup(
                position,
                root,
                budget.saturating_sub(sums.heights[dest.index()]),
                context,
            );
        }
    }
    let Sums { program, mut additions, .. } = sums;
    if additions.is_empty() {
        return Ok(false);
    }
    additions.sort_by_key(|&(position, _)| position);
    let room = Vec::with_capacity(program.insts.len() + additions.len());
    let mut additions = additions.into_iter().peekable();
    for (position, inst) in std::mem::replace(&mut program.insts, room).into_iter().enumerate() {
        while let Some((_, alu)) = additions.next_if(|&(before, _)| before == position) {
            program.insts.push(Inst::Alu(alu));
        }
        program.insts.push(inst);
    }
    Ok(true)
}

impl Sums<'_> {
    /// The producer of a source that nothing else reads, in the block of `position`.
    fn single_use_producer(&self, source: Source, position: usize) -> Option<&Alu> {
        let value =
            source.value().filter(|value| self.uses[value.index()] == 1 && !source.absolute)?;
        let defined_at = self.definitions.position(value)?;
        let producer = self.program.insts[defined_at].alus().first()?;
        (self.blocks[defined_at] == self.blocks[position] && !producer.modifies_result())
            .then_some(producer)
    }

    fn is_product(&self, source: Source, position: usize) -> bool {
        let is_fusable =
            |it: &Alu| it.op == Opcode::MulIeee && it.sources().iter().all(|it| !it.absolute);
        self.single_use_producer(source, position).is_some_and(is_fusable)
    }

    /// Computes the heights, and marks the inner sums. Returns an estimate of each block's length
    /// in groups, assuming that a fifth of its slots stay empty.
    fn analyze(&mut self) -> Vec<u32> {
        let mut slots = vec![0; self.blocks.last().map_or(0, |&last| last as usize + 1)];
        for (position, inst) in self.program.insts.iter().enumerate().rev() {
            let mut height = 0;
            inst.for_each_write(|value, _| height = height.max(self.heights[value.index()]));
            height += u32::from(self.takes_group(inst));
            inst.for_each_read(|value, _| {
                self.heights[value.index()] = self.heights[value.index()].max(height)
            });
            let block = &mut slots[self.blocks[position] as usize];
            for alu in inst.alus().iter().filter(|alu| alu.copied().is_none()) {
                *block += if let Units::Replicated(copies) = alu.op.units(self.program.chip) {
                    copies.into()
                } else {
                    1
                };
                let [a, b, _] = alu.operands;
                if alu.op == Opcode::Add
                    && let Some(product) =
                        [b, a].into_iter().find(|&it| self.is_product(it, position))
                {
                    *block -= 1;
                    product
                        .value()
                        .into_iter()
                        .for_each(|value| self.heights[value.index()] = height - 1);
                }
                if !is_sum(alu) {
                    continue;
                }
                for source in [a, b] {
                    if let (Some(value), Some(producer)) =
                        (source.value(), self.single_use_producer(source, position))
                    {
                        self.is_inner[value.index()] = is_sum(producer);
                    }
                }
            }
        }
        let width = self.program.chip.slots() as u32;
        slots.into_iter().map(|slots: u32| slots * 5 / 4 / width).collect()
    }

    fn takes_group(&self, inst: &Inst) -> bool {
        inst.alus().first().is_some_and(|alu| alu.copied().is_none())
    }

    fn note_ready(&mut self, position: usize) {
        let (inst, mut ready) = (&self.program.insts[position], 0);
        match inst {
            Inst::Alu(alu) if alu.op == Opcode::Add => {
                ready = alu
                    .sources()
                    .iter()
                    .map(|&it| self.term(it, position).ready)
                    .max()
                    .unwrap_or(0);
            }
            _ => inst.for_each_read(|value, _| ready = ready.max(self.ready[value.index()])),
        }
        ready += u32::from(self.takes_group(inst));
        inst.for_each_write(|value, _| self.ready[value.index()] = ready);
    }

    fn term(&self, source: Source, position: usize) -> Term {
        let is_product = self.is_product(source, position);
        let ready =
            source.value().map_or(0, |value| self.ready[value.index()]) - u32::from(is_product);
        let defined_at = source.value().and_then(|value| self.definitions.position(value));
        let is_near = defined_at.is_some_and(|it| self.blocks[it] == self.blocks[position]);
        let after = match source.value() {
            Some(_) if !is_near => position,
            _ => defined_at.map_or(0, |it| it + 1),
        };
        Term { source, ready, is_product, after }
    }

    /// The terms in source order, and the origins of the additions between them.
    fn terms(&self, position: usize, root: Alu) -> Option<(Vec<Term>, Vec<Origin>)> {
        let (mut terms, mut origins) = (Vec::with_capacity(8), Vec::new());
        let mut pending =
            SmallVec::<[Source; 8]>::from_slice(&[root.operands[1], root.operands[0]]);
        while let Some(source) = pending.pop() {
            let is_inner = source.value().is_some_and(|value| self.is_inner[value.index()]);
            if is_inner
                && origins.len() < MAX_TERMS
                && let Some(inner) = self.single_use_producer(source, position)
            {
                pending.extend([1, 0].map(|side| source.around(inner.operands[side])));
                origins.push(inner.origin);
            } else if source.known_bits().is_some_and(|bits| f32::from_bits(bits).abs() > MODERATE)
            {
                return None;
            } else {
                terms.push(self.term(source, position));
            }
        }
        Some((terms, origins))
    }

    fn regroup(&mut self, position: usize, mut root: Alu, deadline: u32, context: &mut Context) {
        let has_inner =
            |source: &Source| source.value().is_some_and(|value| self.is_inner[value.index()]);
        if !root.sources().iter().any(has_inner) {
            return;
        }
        let Some((mut terms, mut origins)) = self.terms(position, root) else { return };
        merge_constants(&mut terms);
        terms.sort_by_key(|term| term.ready);
        let plans = [chain(&terms), dot_then_chain(&terms), tree(&terms)];
        let Some(plan) =
            plans.into_iter().min_by_key(|plan| (plan.ready.max(deadline), plan.slots))
        else {
            return;
        };
        let mut made = SmallVec::<[(usize, Alu); 8]>::new();
        for &[a, b] in &plan.additions {
            let (a, b) = (terms[a], terms[b]);
            let (dest, after) = (self.program.new_value(Kind::Ssa), a.after.max(b.after));
            let after = if after == 0 { position } else { after };
            let origin = context.origins.made_from(origins.pop().unwrap_or(root.origin));
            made.push((after, Alu::new(Opcode::Add, Some(dest), &[a.source, b.source], origin)));
            terms.push(Term { source: dest.into(), after, ..a });
        }
        if !made.iter().all(|(_, alu)| fits(self.program, &[*alu])) {
            return;
        }
        let Some((_, last)) = made.pop() else { return };
        root.operands = last.operands;
        root.dest.into_iter().for_each(|dest: Value| self.ready[dest.index()] = plan.ready);
        self.program.insts[position] = Inst::Alu(root);
        self.additions.extend(made);
    }
}

/// Adds the constant terms together, but leaves at least two terms.
fn merge_constants(terms: &mut Vec<Term>) {
    let constant = |term: &Term| term.source.known_bits().map(f32::from_bits);
    while let Some(first) = terms.iter().position(|term| constant(term).is_some())
        && let Some(last) = terms.iter().rposition(|term| constant(term).is_some())
        && first < last
        && terms.len() > 2
    {
        let pair = [terms[first], terms.remove(last)];
        terms[first].source = Source::float(pair.iter().filter_map(constant).sum());
    }
}

impl Plan {
    /// Adds the terms to `start` one by one. Returns the number of the sum, and when it is ready.
    fn extend(
        &mut self,
        terms: &[Term],
        start: usize,
        rest: impl Iterator<Item = usize>,
    ) -> (usize, u32) {
        let (mut total, mut ready) =
            (start, terms[start].ready + u32::from(terms[start].is_product));

        // Up to four products at the start run as one dot product.
        let (own_slots, mut fused) = if terms[start].is_product { (1, 1) } else { (0, 4) };
        self.slots += own_slots;
        for index in rest {
            fused = if terms[index].is_product { fused + 1 } else { 5 };
            ready = (ready + u32::from(fused > 4)).max(terms[index].ready + 1);
            total = self.add(terms, total, index);
        }
        (total, ready)
    }

    fn add(&mut self, terms: &[Term], a: usize, b: usize) -> usize {
        self.slots += 1;
        self.additions.push([a, b]);
        terms.len() + self.additions.len() - 1
    }
}

fn chain(terms: &[Term]) -> Plan {
    let start = terms.iter().position(|term| !term.is_product).unwrap_or(0);
    let mut plan = Plan::default();
    plan.ready = plan.extend(terms, start, (0..terms.len()).filter(|&index| index != start)).1;
    plan
}

fn dot_then_chain(terms: &[Term]) -> Plan {
    let products = (0..terms.len()).filter(|&index| terms[index].is_product);
    let dot: SmallVec<[usize; 4]> = products.take(4).collect();
    let mut order =
        dot.iter().copied().chain((0..terms.len()).filter(|index| !dot.contains(index)));
    let mut plan = Plan::default();
    plan.ready = plan.extend(terms, order.next().unwrap_or(0), order).1;
    plan
}

fn tree(terms: &[Term]) -> Plan {
    let mut plan = Plan::default();
    let (products, plain): (Vec<_>, Vec<_>) =
        (0..terms.len()).partition(|&index| terms[index].is_product);
    let mut pool: BinaryHeap<_> =
        plain.into_iter().map(|index| Reverse((terms[index].ready, index))).collect();
    for dot in products.chunks(4) {
        if let &[lone] = dot
            && let Some(Reverse((ready, other))) = pool.pop()
        {
            pool.push(Reverse((ready.max(terms[lone].ready) + 1, plan.add(terms, other, lone))));
        } else {
            let (total, ready) = plan.extend(terms, dot[0], dot[1..].iter().copied());
            pool.push(Reverse((ready, total)));
        }
    }
    while let (Some(Reverse((_, a))), Some(Reverse((ready, b)))) = (pool.pop(), pool.pop()) {
        pool.push(Reverse((ready + 1, plan.add(terms, a, b))));
        plan.ready = ready + 1;
    }
    if plan.ready == 0 { chain(terms) } else { plan }
}
