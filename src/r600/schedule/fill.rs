//! Fills one group from the ready list, most urgent first.

use backend::study::ONE_PER_WORD;
use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use view::{Decision, Rule};

use super::graph::Class;
use super::group::{ANY_CHANNEL, Item, Refusal, Shape};
use super::list::{Attempt, PRESSURE, WINDOW};
use super::ports::{Read, Reads};
use crate::ir::{Alu, Operand, Source};
use crate::isa::{CLAUSE_UNITS, GROUP_LITERALS, Opcode, TRANS, rules};
use crate::passes::pack_uniforms::CLAUSE_HALVES;

pub static LAST_CLAUSE: Rule = Rule::new(
    "last-clause",
    "A branch's predicate takes effect when its clause ends, so it must be in the block's last clause.",
);

pub struct Filler<'f, 'a, 'p> {
    pub attempt: &'f mut Attempt<'a, 'p>,
    /// Results that this group adds to the live values.
    born: i32,
    /// The node for which this group loads the address register.
    pub address_for: Option<u32>,
}

/// A link of a fused chain is its product alone.
pub fn product(mut alu: Alu) -> Alu {
    (alu.op, alu.operands[2]) = (Opcode::MulIeee, Source::ZERO);
    alu
}

pub fn address_load(user: &Alu) -> Alu {
    Alu::new(Opcode::MovaInt, None, &[user.index.map_or(Source::ZERO, Source::from)], user.origin)
}

impl<'f, 'a, 'p> Filler<'f, 'a, 'p> {
    pub fn new(attempt: &'f mut Attempt<'a, 'p>) -> Self {
        Self { attempt, born: 0, address_for: None }
    }

    /// Returns the node for which the group loads the address register.
    pub fn fill(attempt: &'f mut Attempt<'a, 'p>) -> Option<u32> {
        let mut filler = Filler::new(attempt);
        let mut deferred = SmallVec::<[u32; 8]>::new();
        let mut rank = 0;
        if let Some(pop) = filler.attempt.clause.pop.take() {
            filler.place(pop, 1).ok()?;
        }
        for _ in 0..WINDOW {
            let attempt = &mut *filler.attempt;
            let is_full = attempt.group.free_slots() == 0 && !attempt.observer.is_attached();
            let Some(node) = attempt.ready_from(Class::Alu, rank).filter(|_| !is_full) else {
                break;
            };
            rank = attempt.ranking.rank[node as usize] + 1;
            let priority = (attempt.ranking.length - attempt.ranking.due[node as usize]) as i32;
            attempt.report(node, |node, word| Decision::Ready { node, word, priority });
            match filler.consider(node) {
                Ok(()) => {}
                Err(rule) if rule == &LAST_CLAUSE || filler.chain_length(node) > 2 => {
                    deferred.push(node)
                }
                Err(rule) => filler.refuse(node, rule),
            }
        }
        for node in deferred {
            if let Err(rule) = filler.reconsider(node) {
                filler.refuse(node, rule);
            }
        }
        filler.address_for
    }

    fn refuse(&mut self, node: u32, rule: Refusal) {
        self.attempt.report(node, |node, word| Decision::Refused {
            node,
            word,
            slot: None,
            rule: rule.clone(),
        });
    }

    /// The links from this node that could be fused now.
    fn chain_length(&self, node: u32) -> usize {
        let attempt = &self.attempt;
        if attempt.ranking.is_held[node as usize] { attempt.graph.chain(node).count() } else { 1 }
    }

    fn consider(&mut self, node: u32) -> Result<(), Refusal> {
        if self.attempt.strategy.one_per_word && !self.attempt.group.items.is_empty() {
            return Err(ONE_PER_WORD);
        }
        let alu = &self.attempt.graph.alus(node)[0];
        let has_address = alu.index.is_some() && alu.index == self.attempt.clause.address;
        if !has_address
            && self.attempt.is_too_early(node, self.attempt.tracker.live() as i32 + self.born)
        {
            return Err(&PRESSURE);
        }
        if alu.index.is_some() && !has_address {
            self.load_address(node);
            return Err(&rules::ADDRESS_REGISTER);
        }
        if alu.dest.is_none() && alu.is_predicate() && !self.is_last_clause() {
            return Err(&LAST_CLAUSE);
        }
        if alu.op == Opcode::LdsReadRet {
            return self.read_local_memory(node);
        }
        // One link left over ends no later than the whole chain would in the next group.
        let length = self.chain_length(node);
        self.place(node, length)
            .or_else(|rule| if length > 1 { self.place(node, length - 1) } else { Err(rule) })
    }

    /// The next group takes the result from the queue, so the clause must have room for it.
    fn read_local_memory(&mut self, node: u32) -> Result<(), Refusal> {
        let clause = &self.attempt.clause;
        if clause.units + 2 * (5 + GROUP_LITERALS / 2) > CLAUSE_UNITS
            || clause.halves + 4 > CLAUSE_HALVES
        {
            return Err(&rules::LOCAL_QUEUE);
        }
        self.place(node, 1)?;
        let graph = self.attempt.graph;
        let mut readers = graph.successors(node).iter().map(|edge| edge.to);
        self.attempt.clause.pop = readers.find(|&it| graph.alus(it).iter().any(Alu::pops_queue));
        Ok(())
    }

    /// With all else placed: a predicate may now be last, and a chain that has time may start.
    fn reconsider(&mut self, node: u32) -> Result<(), Refusal> {
        let length = self.chain_length(node);
        let mut outcome = self.consider(node);
        for links in (1..length.saturating_sub(1)).rev() {
            let has_time = self.attempt.slack(node) as usize >= length - links - 1;
            if outcome.is_err_and(|rule| rule != &PRESSURE)
                && (has_time || self.attempt.group.items.is_empty())
            {
                outcome = self.place(node, links).or(outcome);
            }
        }
        outcome
    }

    /// Whether all that is left of the block is sure to fit in this clause.
    fn is_last_clause(&self) -> bool {
        let attempt = &self.attempt;
        let [alus, others] = attempt.remaining;
        let needs_clause = |alu: &Alu| {
            let is_locked = |source: &Source| matches!(source.operand, Operand::Constant { buffer, .. } if buffer > 0 || !attempt.program.uniforms_float);
            alu.is_kill() || alu.index.is_some() || alu.sources().iter().any(is_locked)
        };
        let fits = attempt.clause.units + (alus + 1) * (5 + GROUP_LITERALS / 2) <= CLAUSE_UNITS
            && attempt.clause.halves + 2 * (alus + 1) <= CLAUSE_HALVES;
        let is_plain =
            || !attempt.graph.insts.iter().flat_map(|inst| inst.alus()).any(needs_clause);
        others == 0 && (alus == 1 || (fits && is_plain()))
    }

    fn load_address(&mut self, node: u32) {
        let (graph, current) = (self.attempt.graph, self.attempt.clause.address);
        let wants_current = |other: u32| current.is_some() && graph.alus(other)[0].index == current;
        if self.address_for.is_none() && !self.attempt.most_urgent(Class::Alu).any(wants_current) {
            self.offer_address_load(node);
        }
    }

    /// Loads the node's index into the address register, if the group has room.
    pub fn offer_address_load(&mut self, node: u32) {
        let user = &self.attempt.graph.alus(node)[0];
        if self.add(node, (Shape::Fixed(1), None), &[address_load(user)], None).is_ok() {
            (self.attempt.clause.address, self.address_for) = (user.index, Some(node));
        }
    }

    fn place(&mut self, node: u32, links: usize) -> Result<(), Refusal> {
        self.offer(node, links, None)?;
        self.commit(node, links);
        Ok(())
    }

    /// Adds the node to the group, fused with the links after it if `links` is more than 1.
    pub fn offer(&mut self, node: u32, links: usize, slot: Option<u8>) -> Result<(), Refusal> {
        let (graph, chip) = (self.attempt.graph, self.attempt.program.chip);
        if links as u8 * graph.node(node).width > self.attempt.group.free_slots() {
            return Err(&rules::SLOTS);
        }
        if links == 1 {
            let alus = graph.alus(node);
            return self.add(node, (Shape::of(chip, alus[0].op), slot), alus, Some(node));
        }
        let chain = || graph.chain(node).take(links);
        let products: SmallVec<[Alu; 4]> =
            chain().map(|link| product(graph.alus(link)[0])).collect();
        let shape = Shape::Dot { terms: links as u8, exact: products.iter().any(|alu| alu.exact) };
        self.add(node, (shape, None), &products, chain().last())
    }

    /// Counts as done what the group has accepted.
    pub fn commit(&mut self, node: u32, links: usize) {
        let graph = self.attempt.graph;
        self.born += graph.node(node).writes.len() as i32;
        for link in graph.chain(node).take(links) {
            self.attempt.take(link);
            self.attempt.release(link, 0);
        }
    }

    /// `last` is the node whose result the item gives. With no slot, any will do.
    fn add(
        &mut self,
        node: u32,
        (shape, slot): (Shape, Option<u8>),
        alus: &[Alu],
        last: Option<u32>,
    ) -> Result<(), Refusal> {
        let attempt = &*self.attempt;
        let mut usage = attempt.group.usage;
        alus.iter().try_for_each(|alu| usage.add(alu, attempt.program.uniforms_float))?;
        let mut item = Item {
            node,
            shape,
            channels: ANY_CHANNEL,
            register: None,
            lifetime: 0,
            reads: [Reads::default(); 4],
            operations: alus.len() as u8,
        };
        item.reads.iter_mut().zip(alus).for_each(|(reads, alu)| *reads = self.reads(alu));
        if let (Some(dest), Some(last), false) =
            (alus[alus.len() - 1].dest, last, matches!(shape, Shape::Fixed(_)))
        {
            let (info, due) = (attempt.program[dest], &attempt.ranking.due);
            let last_read =
                attempt.graph.successors(last).iter().map(|edge| due[edge.to as usize]).max();
            item.channels = attempt.tracker.allowed_channels(dest);
            item.register = info.grouped.then_some(info.number);
            item.lifetime = last_read.unwrap_or(u32::MAX);
        }
        match (slot, &mut item.shape) {
            (None, _) | (_, Shape::Fixed(_)) => {}
            (Some(TRANS), Shape::Single { vector, .. }) => *vector = false,
            (Some(slot), Shape::Single { trans, .. }) => {
                (*trans, item.channels) = (false, item.channels & 1 << slot);
            }
            (Some(slot), _) => item.channels &= 1 << slot,
        }
        self.attempt.group.add(item, usage)
    }

    fn reads(&self, alu: &Alu) -> Reads {
        let tracker = &self.attempt.tracker;
        let mut reads = Reads { interpolates: alu.op.interpolates(), ..Reads::default() };
        for (read, source) in reads.operands.iter_mut().zip(alu.sources()) {
            *read = match source.operand {
                Operand::Value(value) if tracker.is_forwarded(value) => Read::Forwarded,
                Operand::Value(value) | Operand::Indexed(value) => Read::Register {
                    id: 2 * value.index() as u32 + u32::from(source.value().is_none()),
                    channel: tracker.channel(value).unwrap_or(0),
                },
                Operand::Constant { .. } | Operand::Bits(_) => Read::Constant,
                Operand::Parameter { .. } | Operand::Queue => Read::Free,
            };
        }
        reads
    }
}
