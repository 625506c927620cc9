//! Fills one group from the ready list, most urgent first.

use backend::schedule::{ONE_PER_WORD, OpId};
use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use view::{Decision, Rule};

use super::graph::Class;
use super::group::{ANY_CHANNEL, Item, Refusal, Shape};
use super::list::{ListScheduler, PRESSURE, Remaining, WINDOW};
use super::ports::{Read, Reads};
use crate::ir::{Alu, Operand, Source};
use crate::isa::{CLAUSE_UNITS, GROUP_LITERALS, Opcode, TRANS, rules};
use crate::passes::pack_uniforms::CLAUSE_HALVES;

pub static LAST_CLAUSE: Rule = Rule::new(
    "last-clause",
    "A branch's predicate takes effect when its clause ends, so it must be in the block's last clause.",
);

pub struct Filler<'f, 'a, 'p> {
    pub scheduler: &'f mut ListScheduler<'a, 'p>,
    /// How many results this group adds to the live values.
    new_values: i32,
    /// The node for which this group loads the address register.
    pub address_for: Option<OpId>,
}

pub fn address_load(user: &Alu) -> Alu {
    Alu::new(Opcode::MovaInt, None, &[user.index.map_or(Source::ZERO, Source::from)], user.origin)
}

pub fn sets_branch_predicate(alu: &Alu) -> bool {
    alu.dest.is_none() && alu.is_predicate()
}

impl<'f, 'a, 'p> Filler<'f, 'a, 'p> {
    pub fn new(scheduler: &'f mut ListScheduler<'a, 'p>) -> Self {
        Self { scheduler, new_values: 0, address_for: None }
    }

    /// Returns the node for which the group loads the address register.
    pub fn fill(scheduler: &'f mut ListScheduler<'a, 'p>) -> Option<OpId> {
        let mut filler = Filler::new(scheduler);
        let mut deferred = SmallVec::<[OpId; 8]>::new();
        let mut rank = 0;
        if let Some(pop) = filler.scheduler.clause.pop.take() {
            filler.place(pop, 1).ok()?;
        }
        for _ in 0..WINDOW {
            let scheduler = &mut *filler.scheduler;
            let is_full = scheduler.group.free_slots() == 0 && !scheduler.observer.is_attached();
            let Some(node) = scheduler.ready_from(Class::Alu, rank).filter(|_| !is_full) else {
                break;
            };
            rank = scheduler.ranking.rank[node] + 1;
            let priority = (scheduler.ranking.length - scheduler.ranking.due[node]) as i32;
            scheduler.report(node, |node, word| Decision::Ready { node, word, priority });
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

    fn refuse(&mut self, node: OpId, rule: Refusal) {
        self.scheduler.report(node, |node, word| Decision::Refused {
            node,
            word,
            slot: None,
            rule: rule.clone(),
        });
    }

    /// How many links from this node on could be fused now.
    fn chain_length(&self, node: OpId) -> usize {
        let scheduler = &self.scheduler;
        if scheduler.ranking.is_held[node] { scheduler.graph.chain(node).count() } else { 1 }
    }

    fn consider(&mut self, node: OpId) -> Result<(), Refusal> {
        if self.scheduler.strategy.one_per_word && !self.scheduler.group.items.is_empty() {
            return Err(ONE_PER_WORD);
        }
        let alu = &self.scheduler.graph.alus(node)[0];
        let has_address = alu.index.is_some() && alu.index == self.scheduler.clause.address;
        if !has_address
            && self
                .scheduler
                .is_too_early(node, self.scheduler.tracker.live() as i32 + self.new_values)
        {
            return Err(&PRESSURE);
        }
        if alu.index.is_some() && !has_address {
            self.load_address(node);
            return Err(rules::ADDRESS_REGISTER);
        }
        if sets_branch_predicate(alu) && !self.is_last_clause() {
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
    fn read_local_memory(&mut self, node: OpId) -> Result<(), Refusal> {
        let clause = &self.scheduler.clause;
        if clause.units + 2 * (5 + GROUP_LITERALS / 2) > CLAUSE_UNITS
            || clause.halves + 4 > CLAUSE_HALVES
        {
            return Err(rules::LOCAL_QUEUE);
        }
        self.place(node, 1)?;
        let graph = self.scheduler.graph;
        let mut readers = graph.dependences.successors(node);
        self.scheduler.clause.pop = readers.find(|&it| graph.alus(it).iter().any(Alu::pops_queue));
        Ok(())
    }

    /// Tries a node again after all others. A predicate may now be last, and a chain that has time
    /// to spare may start with some of its links.
    fn reconsider(&mut self, node: OpId) -> Result<(), Refusal> {
        let length = self.chain_length(node);
        let mut outcome = self.consider(node);
        for links in (1..length.saturating_sub(1)).rev() {
            let has_time = self.scheduler.slack(node) as usize >= length - links - 1;
            if outcome.is_err_and(|rule| rule != &PRESSURE)
                && (has_time || self.scheduler.group.items.is_empty())
            {
                outcome = self.place(node, links).or(outcome);
            }
        }
        outcome
    }

    /// Whether all that is left of the block is sure to fit in this clause.
    fn is_last_clause(&self) -> bool {
        let scheduler = &self.scheduler;
        let Remaining { alus, others } = scheduler.remaining;
        let needs_clause = |alu: &Alu| {
            let is_locked = |source: &Source| matches!(source.operand, Operand::Constant { buffer, .. } if buffer > 0 || !scheduler.program.uniforms_float);
            alu.is_kill() || alu.index.is_some() || alu.sources().iter().any(is_locked)
        };
        let fits = scheduler.clause.units + (alus + 1) * (5 + GROUP_LITERALS / 2) <= CLAUSE_UNITS
            && scheduler.clause.halves + 2 * (alus + 1) <= CLAUSE_HALVES;
        let is_plain =
            || !scheduler.graph.insts.iter().flat_map(|inst| inst.alus()).any(needs_clause);
        others == 0 && (alus == 1 || (fits && is_plain()))
    }

    fn load_address(&mut self, node: OpId) {
        let (graph, current) = (self.scheduler.graph, self.scheduler.clause.address);
        let wants_current =
            |other: OpId| current.is_some() && graph.alus(other)[0].index == current;
        if self.address_for.is_none() && !self.scheduler.most_urgent(Class::Alu).any(wants_current)
        {
            self.offer_address_load(node);
        }
    }

    /// Loads the node's index into the address register, if the group has room.
    pub fn offer_address_load(&mut self, node: OpId) {
        let user = &self.scheduler.graph.alus(node)[0];
        if self.add(node, (Shape::Fixed(1), None), &[address_load(user)], None).is_ok() {
            (self.scheduler.clause.address, self.address_for) = (user.index, Some(node));
        }
    }

    fn place(&mut self, node: OpId, links: usize) -> Result<(), Refusal> {
        self.offer(node, links, None)?;
        self.commit(node, links);
        Ok(())
    }

    /// Adds the node to the group, fused with the links after it if `links` is more than 1.
    pub fn offer(&mut self, node: OpId, links: usize, slot: Option<u8>) -> Result<(), Refusal> {
        let (graph, chip) = (self.scheduler.graph, self.scheduler.program.chip);
        if links as u8 * graph.node(node).width > self.scheduler.group.free_slots() {
            return Err(rules::SLOTS);
        }
        if links == 1 {
            let alus = graph.alus(node);
            return self.add(node, (Shape::of(chip, alus[0].op), slot), alus, Some(node));
        }
        let chain = || graph.chain(node).take(links);
        let products: SmallVec<[Alu; 4]> = chain().map(|link| graph.product(link)).collect();
        let shape = Shape::Dot { terms: links as u8, exact: products.iter().any(|alu| alu.exact) };
        self.add(node, (shape, None), &products, chain().last())
    }

    /// Marks the links that the group has accepted as done.
    pub fn commit(&mut self, node: OpId, links: usize) {
        let graph = self.scheduler.graph;
        self.new_values += graph.node(node).writes.len() as i32;
        for link in graph.chain(node).take(links) {
            self.scheduler.take(link);
            self.scheduler.release(link, 0);
        }
    }

    /// `last` is the node whose result the item gives. With no slot, any will do.
    fn add(
        &mut self,
        node: OpId,
        (shape, slot): (Shape, Option<u8>),
        alus: &[Alu],
        last: Option<OpId>,
    ) -> Result<(), Refusal> {
        let scheduler = &*self.scheduler;
        if !scheduler.group.has_room_for(shape) {
            return Err(rules::SLOTS);
        }
        let mut usage = scheduler.group.usage;
        alus.iter().try_for_each(|alu| usage.add(alu, scheduler.program.uniforms_float))?;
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
            let (info, due) = (scheduler.program[dest], &scheduler.ranking.due);
            let last_read =
                scheduler.graph.dependences.edges_from(last).iter().map(|edge| due[edge.to]).max();
            item.channels = scheduler.tracker.allowed_channels(dest);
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
        self.scheduler.group.add(item, usage)
    }

    fn reads(&self, alu: &Alu) -> Reads {
        let tracker = &self.scheduler.tracker;
        let fixed_swizzle = if alu.op.interpolates() {
            Some(crate::isa::INTERPOLATION_SWIZZLE)
        } else {
            alu.op.is_lds().then_some(0)
        };
        let mut reads = Reads { fixed_swizzle, ..Reads::default() };
        for (read, source) in reads.operands.iter_mut().zip(alu.sources()) {
            *read = match source.operand {
                Operand::Value(value) if tracker.is_forwarded(value) => Read::FORWARDED,
                Operand::Value(value) | Operand::Indexed(value) => Read::register(
                    2 * value.index() as u32 + u32::from(source.value().is_none()),
                    tracker.channel(value).unwrap_or(0),
                ),
                Operand::Constant { .. } | Operand::Bits(_) => Read::CONSTANT,
                Operand::Parameter { .. } | Operand::Queue => Read::FREE,
            };
        }
        reads
    }
}
