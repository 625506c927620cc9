//! The list scheduler. It fills the groups of one block from the top, and forms clauses as it goes.

use backend::schedule::{OpId, OpMap};
use base::source::Failure;
use base::trace::Observer;
use smallvec::SmallVec;
use view::{Decision, Rule};

use super::fill::Filler;
use super::graph::{Class, Graph};
use super::group::{GroupBuilder, Position, Shape};
use super::priority::{Ranking, Strategy};
use super::tracker::Tracker;
use crate::ir::{Inst, Operand, Program};
use crate::isa::{CLAUSE_FETCHES, CLAUSE_UNITS, GROUP_LITERALS, Lock};
use crate::passes::pack_uniforms::CLAUSE_HALVES;

pub static PRESSURE: Rule = Rule::new(
    "register-pressure",
    "It is not needed yet, and its result would take a register while many are live.",
);

/// How many ready operations are considered at a time, which keeps large blocks linear.
pub const WINDOW: usize = 40;

/// One entry of a schedule, in the order in which the code is emitted.
#[derive(Clone, Copy)]
pub enum Issue {
    /// A new clause starts.
    Clause,
    /// An operation in the open group. With `loads_address` it is the `MOVA_INT` that the node
    /// needs, and not the node itself.
    Alu {
        node: OpId,
        loads_address: bool,
        shape: Shape,
        position: Position,
    },
    EndGroup,
    /// A fetch, an export or a memory write.
    Other(OpId),
}

#[derive(Default)]
pub struct Schedule {
    pub issues: Vec<Issue>,
    /// The group of each node.
    pub times: OpMap<u32>,
    pub groups: u32,
    pub clauses: u32,
    /// The size of the ALU clauses, in instructions and pairs of literals.
    pub units: u32,
    /// An estimate of the registers needed, which allows for the clause temporaries.
    pub registers: u32,
    /// The most scalars that were live at once.
    pub pressure: u32,
}

/// The ALU clause that is open.
#[derive(Default)]
pub struct Clause {
    pub units: usize,
    /// How many halves of packed uniform vectors it may have to read.
    pub halves: usize,
    pub locks: [Lock; 4],
    /// The index that the address register holds.
    pub address: Option<Operand>,
    /// The move that must pop local memory's queue in the next group.
    pub pop: Option<OpId>,
}

pub struct ListScheduler<'a, 'p> {
    pub program: &'p Program,
    pub graph: &'a Graph<'a>,
    pub ranking: &'a Ranking,
    pub strategy: Strategy,
    pub tracker: &'a mut Tracker<'p>,
    pub observer: &'a mut Observer,
    pub schedule: Schedule,
    pub clause: Clause,
    pub group: GroupBuilder,
    /// For each class, the ranks of the ready nodes, most urgent last.
    ready: [Vec<u32>; 3],
    /// Dependences that each node still waits for. A held chain's head waits for those of its
    /// links.
    waiting: OpMap<u32>,
    pub is_done: OpMap<bool>,
    /// The rank of the most urgent node that is not done.
    front: usize,
    /// The most urgent node that was ready when this group or clause began. Nothing holds it back.
    leader: OpId,
    pub remaining: Remaining,
}

/// How many nodes are not done.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Remaining {
    pub alus: usize,
    /// Fetches, exports and memory writes.
    pub others: usize,
}

impl<'a, 'p> ListScheduler<'a, 'p> {
    pub fn new(
        program: &'p Program,
        graph: &'a Graph<'a>,
        (strategy, ranking): (Strategy, &'a Ranking),
        tracker: &'a mut Tracker<'p>,
        observer: &'a mut Observer,
    ) -> Self {
        let count = graph.nodes.len();
        let alus = graph.nodes.values().filter(|node| node.class == Class::Alu).count();
        let mut scheduler = ListScheduler {
            program,
            graph,
            ranking,
            strategy,
            tracker,
            observer,
            schedule: Schedule {
                issues: Vec::with_capacity(2 * count),
                times: graph.dependences.table(|_| 0),
                ..Schedule::default()
            },
            clause: Clause::default(),
            group: GroupBuilder::new(program.chip),
            ready: [alus, count - alus, count - alus].map(Vec::with_capacity),
            waiting: graph.dependences.table(|_| 0),
            is_done: graph.dependences.table(|_| false),
            front: 0,
            leader: ranking.by_rank[0],
            remaining: Remaining { alus, others: count - alus },
        };
        scheduler.find_ready();
        scheduler
    }

    pub fn run(mut self) -> Result<Schedule, Failure> {
        while self.remaining != Remaining::default() {
            self.advance()?;
        }
        self.end_clause();
        Ok(self.schedule)
    }

    fn find_ready(&mut self) {
        for edge in self.graph.dependences.edges() {
            let waiter = self.waiter(edge.from, edge.to);
            self.waiting[waiter] += 1;
        }
        for (rank, &node) in self.ranking.by_rank.iter().enumerate().rev() {
            if self.waiting[node] == 0 {
                self.ready[self.graph.node(node).class as usize].push(rank as u32);
            }
        }
    }

    /// The node that counts an edge among those that it waits for.
    fn waiter(&self, from: OpId, to: OpId) -> OpId {
        let head = self.graph.node(to).head;
        let is_link = self.graph.node(from).next_link == Some(to);
        if self.ranking.is_held[head] && !is_link { head } else { to }
    }

    /// The ready node of a class with the first rank from `rank` on.
    pub fn ready_from(&self, class: Class, rank: u32) -> Option<OpId> {
        let ready = &self.ready[class as usize];
        let position = ready.partition_point(|&other| other >= rank).checked_sub(1)?;
        Some(self.ranking.by_rank[ready[position] as usize])
    }

    pub fn most_urgent(&self, class: Class) -> impl Iterator<Item = OpId> {
        let ranks = self.ready[class as usize].iter().rev().take(WINDOW);
        ranks.map(|&rank| self.ranking.by_rank[rank as usize])
    }

    fn front(&self) -> OpId {
        self.ranking.by_rank[self.front.min(self.is_done.len() - 1)]
    }

    /// How many groups after the most urgent node this one is due.
    pub fn slack(&self, node: OpId) -> u32 {
        self.ranking.due[node].saturating_sub(self.ranking.due[self.front()])
    }

    /// Whether the node should wait so as to save a register, when `live` scalars are live.
    pub fn is_too_early(&self, node: OpId, live: i32) -> bool {
        let is_fill = matches!(self.graph.inst(node), Inst::Fetch(fetch) if fetch.is_fill);
        if node == self.leader || node == self.front() {
            return false;
        }
        if is_fill {
            return true;
        }
        live >= self.strategy.pressure_limit as i32
            && self.slack(node) >= self.strategy.lookahead
            && self.tracker.growth(self.graph.node(node)) > 0
    }

    /// Takes the node off the ready list, or out of its chain.
    pub fn take(&mut self, node: OpId) {
        let (class, rank) = (self.graph.node(node).class, self.ranking.rank[node]);
        let ready = &mut self.ready[class as usize];
        if let Ok(position) = ready.binary_search_by(|other| rank.cmp(other)) {
            ready.remove(position);
        }
        self.report(node, |node, word| Decision::Chosen { node, word });
        self.is_done[node] = true;
        self.schedule.times[node] = self.schedule.groups;
        match class {
            Class::Alu => self.remaining.alus -= 1,
            Class::Fetch | Class::Send => self.remaining.others -= 1,
        }
        while self.front < self.is_done.len() && self.is_done[self.front()] {
            self.front += 1;
        }
        self.graph.node(node).reads.iter().for_each(|&value| self.tracker.read(value));
    }

    /// Marks the node's edges of this distance as satisfied, which may make their targets ready.
    pub fn release(&mut self, node: OpId, distance: u32) {
        for edge in
            self.graph.dependences.edges_from(node).iter().filter(|edge| edge.distance == distance)
        {
            let waiter = self.waiter(edge.from, edge.to);
            self.waiting[waiter] -= 1;
            if self.waiting[waiter] == 0 && !self.is_done[waiter] {
                let (ready, rank) = (
                    &mut self.ready[self.graph.nodes[waiter].class as usize],
                    self.ranking.rank[waiter],
                );
                ready.insert(ready.partition_point(|&other| other > rank), rank);
            }
        }
    }

    fn advance(&mut self) -> Result<(), Failure> {
        let before = self.remaining;
        let first = self.ready.iter().filter_map(|ranks| ranks.last()).min();
        self.leader = first.map_or(self.front(), |&rank| self.ranking.by_rank[rank as usize]);
        if self.clause.pop.is_some() {
            self.issue_group();
        } else if self.clause.units == 0 && self.ready_from(Class::Send, 0).is_some() {
            self.send_all();
        } else if self.graph.node(self.leader).class != Class::Alu || self.is_starved() {
            self.leave_alu();
        } else if self.issue_group() {
            return Ok(());
        } else if self.clause.units > 0 {
            self.end_clause();
            return Ok(());
        } else {
            self.leave_alu();
        }
        if self.remaining == before {
            return Err(Failure::internal("an operation fits no group"));
        }
        Ok(())
    }

    /// Whether a fetch should run now because the next group would have little to do.
    fn is_starved(&self) -> bool {
        let live = self.tracker.live() as i32;
        let may_run = |&node: &OpId| !self.is_too_early(node, live);
        if self.strategy.batches_fetches
            || !self.most_urgent(Class::Fetch).take(1).any(|it| may_run(&it))
        {
            return false;
        }
        let slots = self.program.chip.slots();
        let widths = self
            .most_urgent(Class::Alu)
            .filter(may_run)
            .take(slots)
            .map(|it| self.graph.node(it).width);
        usize::from(widths.sum::<u8>()) < slots
    }

    fn leave_alu(&mut self) {
        self.end_clause();
        self.send_all();
        self.issue_fetches();
    }

    fn send_all(&mut self) {
        while let Some(node) = self.ready_from(Class::Send, 0) {
            self.issue_other(node);
            (0..2).for_each(|distance| self.release(node, distance));
        }
    }

    pub fn open_clause(&mut self) {
        self.schedule.issues.push(Issue::Clause);
        self.schedule.clauses += 1;
    }

    /// Issues a fetch, an export or a memory write.
    pub fn issue_other(&mut self, node: OpId) {
        self.take(node);
        self.graph.node(node).writes.iter().for_each(|&it| self.tracker.define_anywhere(it));
        self.schedule.issues.push(Issue::Other(node));
    }

    fn issue_fetches(&mut self) {
        let (mut issued, mut room) =
            (SmallVec::<[OpId; CLAUSE_FETCHES]>::new(), self.program.clause_fetches());
        for node in self.most_urgent(Class::Fetch).collect::<SmallVec<[OpId; WINDOW]>>() {
            let Inst::Fetch(fetch) = self.graph.inst(node) else { continue };
            let Some(left) = room.checked_sub(fetch.steps().count()) else { break };
            if self.is_too_early(node, self.tracker.live() as i32) {
                continue;
            }
            if issued.is_empty() {
                self.open_clause();
            }
            self.issue_other(node);
            issued.push(node);
            room = left;
        }
        issued
            .into_iter()
            .for_each(|node| (0..2).for_each(|distance| self.release(node, distance)));
        self.note_pressure(0);
    }

    pub fn has_room_for_group(&self) -> bool {
        let largest = self.program.chip.slots() + GROUP_LITERALS / 2;
        self.clause.units + largest <= CLAUSE_UNITS && self.clause.halves + 2 <= CLAUSE_HALVES
    }

    /// Fills and commits one group. Returns whether anything could be placed in it.
    fn issue_group(&mut self) -> bool {
        if !self.has_room_for_group() {
            return false;
        }
        self.group.clear(self.clause.locks);
        let address_for = Filler::fill(self);
        if self.group.items.is_empty() {
            return false;
        }
        self.commit_group(address_for);
        true
    }

    /// Makes the group final. `address_for` is the node for which it loads the address register.
    pub fn commit_group(&mut self, address_for: Option<OpId>) {
        if self.clause.units == 0 {
            self.open_clause();
        }
        self.group.choose_channels(self.tracker.preference());
        let mut slots = 0;
        for index in 0..self.group.items.len() {
            let (item, position) = (&self.group.items[index], self.group.positions[index]);
            let (node, shape, loads_address) =
                (item.node, item.shape, address_for == Some(item.node));
            self.schedule.issues.push(Issue::Alu { node, loads_address, shape, position });
            slots |= position.slots
                | u8::from(matches!(shape, Shape::Single { vector: true, .. })) << position.channel;
            if !loads_address {
                self.retire(node, shape, position);
            }
        }
        self.close_group(slots.count_ones().max(1) as usize);
    }

    fn retire(&mut self, node: OpId, shape: Shape, position: Position) {
        let links = if let Shape::Dot { terms, .. } = shape { terms.into() } else { 1 };
        let last = self.graph.chain(node).take(links).last().unwrap_or(node);
        for alu in self.graph.alus(last) {
            let Some(dest) = alu.dest else { continue };
            self.tracker.define(dest, self.tracker.channel(dest).unwrap_or(position.channel));
            if !alu.dest_indexed {
                self.tracker.forward(dest);
            }
        }
        self.release(last, 1);
    }

    fn close_group(&mut self, instructions: usize) {
        let usage = self.group.usage;
        self.schedule.issues.push(Issue::EndGroup);
        self.observer.report(|| Decision::Closed { word: self.schedule.groups });
        self.schedule.groups += 1;
        self.clause.units += instructions + usage.literal_count.div_ceil(2);
        self.clause.halves += usage.constants.floating_ports();
        self.clause.locks = usage.locks;
        self.tracker.end_group();
        self.note_pressure(4);
        if usage.has_kill {
            self.end_clause();
        }
    }

    pub fn end_clause(&mut self) {
        self.schedule.units += std::mem::take(&mut self.clause).units as u32;
        self.tracker.end_group();
        self.note_pressure(0);
    }

    fn note_pressure(&mut self, temporaries: u32) {
        let registers = self.tracker.registers().saturating_sub(temporaries);
        self.schedule.registers = self.schedule.registers.max(registers);
        self.schedule.pressure = self.schedule.pressure.max(self.tracker.live());
    }

    pub fn report(&mut self, node: OpId, decision: impl FnOnce(u32, u32) -> Decision) {
        if let Some(origin) =
            self.observer.is_attached().then(|| self.graph.inst(node).origin()).flatten()
        {
            let word = self.schedule.groups;
            self.observer.report(|| decision(origin.id(), word));
        }
    }
}
