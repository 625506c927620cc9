//! Lays out a plan that names each operation's group, under the list scheduler's own rules.
//!
//! It adds what a plan does not hold: clauses, address loads, and fetches and exports, which run
//! when the compiler ran them unless an operation needs them sooner or they are not ready.

use backend::study::{Followed, Move, Plan};
use base::trace::Observer;
use base::trace::study::Breach;
use smallvec::SmallVec;

use super::fill::{Filler, LAST_CLAUSE};
use super::graph::{Class, Graph};
use super::group::{Refusal, Seat, Shape};
use super::list::{Attempt, Schedule, Step};
use super::priority::{Ranking, Strategy};
use super::problem::own_slot;
use super::tracker::{Checkpoint, Tracker};
use crate::ir::{Alu, Inst, Operand, Program};
use crate::isa::{CLAUSE_FETCHES, Opcode, rules};

/// What every plan for one block starts from.
pub struct Desk<'a, 'p> {
    program: &'p Program,
    graph: &'a Graph<'a>,
    strategy: Strategy,
    ranking: Ranking,
    start: &'a Checkpoint,
    /// What runs between groups, in the compiler's order, each with the group that it preceded.
    others: Vec<(u32, u32)>,
}

/// A move, and how many links of its chain share its group.
type Fused = SmallVec<[(Move, usize); 5]>;

struct Sitting<'s, 'a, 'p> {
    attempt: Attempt<'a, 'p>,
    others: &'s [(u32, u32)],
    /// By node.
    columns: Vec<u32>,
    /// Why the clause must not end yet.
    has_predicate: bool,
    queued: u32,
}

impl<'a, 'p> Desk<'a, 'p> {
    pub fn new(
        program: &'p Program,
        graph: &'a Graph<'a>,
        (strategy, mut ranking): (Strategy, Ranking),
        compiled: &Schedule,
        start: &'a Checkpoint,
    ) -> Self {
        ranking.is_held.fill(false);
        let others = compiled.steps.iter().filter_map(|step| match *step {
            Step::Other(node) => Some((node, compiled.times[node as usize])),
            _ => None,
        });
        Self { program, graph, strategy, ranking, start, others: others.collect() }
    }

    pub fn follow(
        &self,
        plan: Plan,
        tracker: &mut Tracker<'p>,
    ) -> Result<(Schedule, Followed), Breach> {
        tracker.restore(self.graph, self.start);
        let (ranked, observer) = ((self.strategy, &self.ranking), &mut Observer::default());
        let mut sitting = Sitting {
            attempt: Attempt::new(self.program, self.graph, ranked, tracker, observer),
            others: &self.others,
            columns: vec![0; self.graph.nodes.len()],
            has_predicate: false,
            queued: 0,
        };
        let mut later = plan.moves;
        for (word, moves) in plan.words() {
            let next = later[0];
            later = &later[moves.len()..];
            sitting.run_others(word, moves);
            sitting.fill_group(word, moves, later)?;
            let is_cut_off = sitting.attempt.clause.units == 0 && !later.is_empty();
            sitting.require_same_clause(is_cut_off).map_err(|rule| next.breach(rule))?;
        }
        if plan.is_whole {
            sitting.run_others(u32::MAX, &[]);
        }
        sitting.attempt.end_clause();
        let columns = plan.moves.iter().map(|it| sitting.columns[it.node as usize]).collect();
        let schedule = sitting.attempt.schedule;
        let words = schedule.groups;
        Ok((schedule, Followed { words, columns }))
    }
}

fn steers(alu: &Alu) -> bool {
    alu.dest.is_none() && alu.is_predicate()
}

impl Sitting<'_, '_, '_> {
    fn require_same_clause(&self, ends: bool) -> Result<(), Refusal> {
        match (ends, self.has_predicate, self.queued) {
            (true, true, _) => Err(&LAST_CLAUSE),
            (true, _, 1..) => Err(&rules::LOCAL_QUEUE),
            _ => Ok(()),
        }
    }

    /// The nodes that these moves wait for, directly or through fetches. A predicate waits for all.
    fn awaited(&self, moves: &[Move]) -> Vec<u32> {
        let (graph, is_done) = (self.attempt.graph, &self.attempt.is_done);
        if moves.iter().any(|it| steers(&graph.alus(it.node)[0])) {
            return self.others.iter().map(|&(node, _)| node).collect();
        }
        let mut awaited: Vec<u32> = moves.iter().map(|it| it.node).collect();
        let mut next = 0;
        while let Some(&node) = awaited.get(next) {
            for edge in graph.predecessors(node) {
                if !is_done[edge.from as usize] && !awaited.contains(&edge.from) {
                    awaited.push(edge.from);
                }
            }
            next += 1;
        }
        awaited
    }

    /// Issues the fetches, exports and writes that come before a group.
    fn run_others(&mut self, word: u32, moves: &[Move]) {
        if self.attempt.remaining[1] == 0 || self.queued > 0 {
            return;
        }
        let (graph, awaited) = (self.attempt.graph, self.awaited(moves));
        let (mut clause, mut room) = (SmallVec::<[u32; CLAUSE_FETCHES]>::new(), 0);
        for &(node, due) in self.others {
            let mut inputs = graph.predecessors(node).iter().map(|edge| edge.from);
            let is_done = &self.attempt.is_done;
            if is_done[node as usize]
                || (due > word && !awaited.contains(&node))
                || !inputs.clone().all(|input| is_done[input as usize])
            {
                continue;
            }
            self.attempt.end_clause();
            if let Inst::Fetch(fetch) = &graph.insts[node as usize] {
                let size = fetch.steps().count();
                if size > room || inputs.any(|input| clause.contains(&input)) {
                    self.attempt.open_clause();
                    (clause, room) = (SmallVec::new(), CLAUSE_FETCHES);
                }
                clause.push(node);
                room -= size;
            } else {
                room = 0;
            }
            self.attempt.issue_other(node);
        }
    }

    /// Joins each multiply to the links of its sum that share its group.
    fn fuse(&self, moves: &[Move]) -> Result<Fused, Breach> {
        let graph = self.attempt.graph;
        let is_here = |node: &u32| moves.iter().any(|it| it.node == *node);
        let mut fused = Fused::new();
        for &it in moves {
            let head = graph.node(it.node).head;
            if head == it.node {
                fused.push((it, graph.chain(head).take_while(is_here).count()));
            } else if !is_here(&head) {
                if moves.iter().any(|other| graph.node(other.node).next_link == Some(it.node)) {
                    return Err(it.breach(&rules::DOT_CHAIN));
                }
                fused.push((it, 1));
            }
        }
        Ok(fused)
    }

    fn fill_group(&mut self, word: u32, moves: &[Move], later: &[Move]) -> Result<(), Breach> {
        let fused = self.fuse(moves)?;
        let first = moves.first().unwrap_or_else(|| &later[0]);
        let had_clause = self.attempt.clause.units > 0;
        let fits = self.attempt.has_room_for_group() && {
            let outcome = self.offer_all(&fused);
            let needs_new_locks = |breach: &Breach| had_clause && breach.rule == rules::CACHE_LOCK;
            !outcome.as_ref().is_err_and(needs_new_locks) && outcome.map(|()| true)?
        };
        if !fits {
            self.require_same_clause(true).map_err(|rule| first.breach(rule))?;
            self.attempt.end_clause();
            self.offer_all(&fused)?;
        }
        let address_user = self.next_address_user(word, later);
        let (graph, chip) = (self.attempt.graph, self.attempt.program.chip);
        let mut filler = Filler::new(&mut self.attempt);
        address_user.into_iter().for_each(|user| filler.offer_address_load(user));
        fused.iter().for_each(|&(it, links)| filler.commit(it.node, links));
        let address_for = filler.address_for;
        // What was held to slot t could also take a vector slot, so it needs that slot to be taken.
        for item in self.attempt.group.items.iter_mut() {
            if let (Shape::Single { .. }, Some(alu)) = (item.shape, graph.alus(item.node).first()) {
                item.shape = Shape::of(chip, alu.op);
            }
        }
        self.attempt.seat_group(address_for);
        for (index, &(it, _)) in fused.iter().enumerate() {
            let group = &self.attempt.group;
            self.note_seat(it.node, group.items[index].shape, group.seats[index]);
        }
        Ok(())
    }

    fn offer_all(&mut self, fused: &Fused) -> Result<(), Breach> {
        let (graph, address) = (self.attempt.graph, self.attempt.clause.address);
        self.attempt.group.clear(self.attempt.clause.locks);
        for &(it, links) in fused {
            let alu = &graph.alus(it.node)[0];
            let mut inputs = graph.predecessors(it.node).iter().map(|edge| edge.from);
            let is_pending = |node: u32| {
                graph.node(node).class != Class::Alu && !self.attempt.is_done[node as usize]
            };
            let outcome = if inputs.any(is_pending) {
                Err(&rules::LOCAL_QUEUE)
            } else if alu.index.is_some() && alu.index != address {
                Err(&rules::ADDRESS_REGISTER)
            } else if (steers(alu) && self.attempt.remaining[1] > 0)
                || (alu.is_kill() && self.has_predicate)
            {
                Err(&LAST_CLAUSE)
            } else {
                let slot = it.column.map(|column| column as u8);
                Filler::new(&mut self.attempt).offer(it.node, links, slot)
            };
            let node = graph.chain(it.node).take(links).last().unwrap_or(it.node);
            outcome.map_err(|rule| Move { node, ..it }.breach(rule))?;
        }
        Ok(())
    }

    /// The next operation with an index, if this group could load that index for it.
    fn next_address_user(&self, word: u32, later: &[Move]) -> Option<u32> {
        let (graph, is_done) = (self.attempt.graph, &self.attempt.is_done);
        let (user, index) =
            later.iter().find_map(|it| Some((it, graph.alus(it.node)[0].index?)))?;
        let is_unmade = |node: u32| {
            let mut writes = graph.node(node).writes.iter();
            !is_done[node as usize] && writes.any(|&value| Operand::Value(value) == index)
        };
        let is_cut_off = |&(node, due): &(u32, u32)| {
            !is_done[node as usize] && user.word > word + 1 && (word + 1..user.word).contains(&due)
        };
        let is_useful = self.attempt.clause.address != Some(index)
            && !graph.predecessors(user.node).iter().any(|edge| is_unmade(edge.from))
            && !self.others.iter().any(is_cut_off);
        is_useful.then_some(user.node)
    }

    fn note_seat(&mut self, node: u32, shape: Shape, seat: Seat) {
        let graph = self.attempt.graph;
        let (links, highest) = match shape {
            Shape::Single { .. } => (1, seat.slots.ilog2()),
            Shape::Fixed(_) => (1, own_slot(&graph.insts[node as usize]).into()),
            Shape::Replicated(_) => (1, seat.channel.into()),
            Shape::Dot { terms, .. } => (terms, seat.slots.ilog2()),
        };
        for (position, link) in (0..links.into()).zip(graph.chain(node)) {
            self.columns[link as usize] = highest - position;
        }
        let alu = &graph.alus(node)[0];
        self.has_predicate |= steers(alu);
        self.queued += u32::from(alu.op == Opcode::LdsReadRet);
        self.queued = self.queued.saturating_sub(alu.pops_queue().into());
    }
}
