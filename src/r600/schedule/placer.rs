//! Lays out a plan that names each operation's group, under the list scheduler's own rules.
//!
//! A plan says nothing of clauses, address loads, fetches or exports, so the placer adds them. A
//! fetch or an export runs before the same group as in the compiler's schedule. It runs sooner if
//! an operation needs it, and later if its operands are not ready.

use backend::schedule::{Assignment, OpId, OpMap, Placed, Placer, Plan, Rejection};
use base::trace::Observer;
use smallvec::SmallVec;
use view::Rule;

use super::fill::{Filler, LAST_CLAUSE, sets_branch_predicate};
use super::graph::{Class, Graph};
use super::group::{Position, Refusal, Shape};
use super::list::{Issue, ListScheduler, Schedule};
use super::priority::{Ranking, Strategy};
use super::problem::own_slot;
use super::tracker::{Checkpoint, Tracker};
use crate::ir::{Inst, Operand, Program};
use crate::isa::{CLAUSE_FETCHES, Opcode, rules};

static FUSED_SLOTS: Rule = Rule::new(
    "slots",
    "A sum that shares a word with its product is fused into a dot product. That takes neighbouring vector slots, never t, and the word has none to give it beside its other operations.",
);
static WIDE_SLOTS: Rule = Rule::new(
    "slots",
    "An operation of this word takes several vector slots at once, and a vector slot writes only its own channel. That leaves no place for all of them.",
);
static OWN_CHANNEL: Rule = Rule::new(
    "slots",
    "A vector slot writes only its own channel, and this result must go to another channel.",
);

/// A fetch, an export or a memory write, and the group that it preceded in the compiler's schedule.
#[derive(Clone, Copy)]
pub struct NonAlu {
    pub node: OpId,
    pub due: u32,
}

impl NonAlu {
    /// Those of a schedule, in the order in which they were issued.
    pub fn all_of(schedule: &Schedule) -> Vec<Self> {
        let others = schedule.issues.iter().filter_map(|issue| match *issue {
            Issue::Other(node) => Some(Self { node, due: schedule.times[node] }),
            _ => None,
        });
        others.collect()
    }
}

/// Lays out plans for one block.
pub struct GroupPlacer<'a, 'p> {
    pub program: &'p Program,
    pub graph: &'a Graph<'a>,
    pub strategy: Strategy,
    /// No chain is held in it, because a plan says itself which links share a group.
    pub ranking: &'a Ranking,
    pub tracker: &'a mut Tracker<'p>,
    /// The state of the tracker at the start of the block.
    pub start: &'a Checkpoint,
    pub non_alu: &'a [NonAlu],
}

/// An operation of a group, and how many links of its chain share the group with it.
type Fused = SmallVec<[(Assignment, usize); 5]>;

/// The state of laying out one plan.
struct Layout<'a, 'p> {
    scheduler: ListScheduler<'a, 'p>,
    non_alu: &'a [NonAlu],
    /// The slot of each operation that has been placed.
    columns: OpMap<u32>,
    /// Whether the open clause sets the branch's predicate. It must then be the block's last.
    has_predicate: bool,
    /// How many results wait in local memory's queue. They are lost if the clause ends.
    queued: u32,
}

impl Placer for GroupPlacer<'_, '_> {
    fn place(&mut self, plan: Plan) -> Result<Placed, Rejection> {
        let (schedule, columns) = self.lay_out(plan)?;
        Ok(Placed { words: schedule.groups, columns })
    }
}

impl GroupPlacer<'_, '_> {
    /// Returns the schedule and the slot of each assignment. The tracker is left at the plan's end.
    pub fn lay_out(&mut self, plan: Plan) -> Result<(Schedule, Vec<u32>), Rejection> {
        let Self { program, graph, tracker, non_alu, .. } = self;
        tracker.restore(graph, self.start);
        let (ranked, observer) = ((self.strategy, self.ranking), &mut Observer::default());
        let mut layout = Layout {
            scheduler: ListScheduler::new(program, graph, ranked, tracker, observer),
            non_alu,
            columns: graph.dependences.table(|_| 0),
            has_predicate: false,
            queued: 0,
        };
        let mut later = plan.assignments;
        for (word, assignments) in plan.words() {
            let first = later[0];
            later = &later[assignments.len()..];
            layout.issue_non_alu(word, assignments);
            layout.fill_group(word, assignments, later)?;
            // A group with a kill in it ends its clause.
            if layout.scheduler.clause.units == 0 && !later.is_empty() {
                layout.check_clause_may_end().map_err(|rule| first.rejected_by(rule))?;
            }
        }
        if plan.is_whole {
            layout.issue_non_alu(u32::MAX, &[]);
        }
        layout.scheduler.end_clause();
        let columns = plan.assignments.iter().map(|it| layout.columns[it.op]).collect();
        Ok((layout.scheduler.schedule, columns))
    }
}

impl Layout<'_, '_> {
    fn check_clause_may_end(&self) -> Result<(), Refusal> {
        if self.has_predicate {
            Err(&LAST_CLAUSE)
        } else if self.queued > 0 {
            Err(rules::LOCAL_QUEUE)
        } else {
            Ok(())
        }
    }

    /// The nodes that these operations still wait for, directly or through fetches. A branch's
    /// predicate waits for everything that is not arithmetic.
    fn awaited(&self, assignments: &[Assignment]) -> Vec<OpId> {
        let (graph, is_done) = (self.scheduler.graph, &self.scheduler.is_done);
        if assignments.iter().any(|it| sets_branch_predicate(&graph.alus(it.op)[0])) {
            return self.non_alu.iter().map(|it| it.node).collect();
        }
        let mut awaited: Vec<OpId> = assignments.iter().map(|it| it.op).collect();
        let mut next = 0;
        while let Some(&node) = awaited.get(next) {
            for edge in graph.dependences.edges_to(node) {
                if !is_done[edge.from] && !awaited.contains(&edge.from) {
                    awaited.push(edge.from);
                }
            }
            next += 1;
        }
        awaited
    }

    /// Issues the fetches, exports and writes that come before a group.
    fn issue_non_alu(&mut self, word: u32, assignments: &[Assignment]) {
        if self.scheduler.remaining.others == 0 || self.queued > 0 {
            return;
        }
        let (graph, awaited) = (self.scheduler.graph, self.awaited(assignments));
        let (mut clause, mut room) = (SmallVec::<[OpId; CLAUSE_FETCHES]>::new(), 0);
        for &NonAlu { node, due } in self.non_alu {
            let mut inputs = graph.dependences.predecessors(node);
            let is_done = &self.scheduler.is_done;
            if is_done[node]
                || (due > word && !awaited.contains(&node))
                || !inputs.clone().all(|input| is_done[input])
            {
                continue;
            }
            self.scheduler.end_clause();
            if let Inst::Fetch(fetch) = graph.inst(node) {
                let size = fetch.steps().count();
                if size > room || inputs.any(|input| clause.contains(&input)) {
                    self.scheduler.open_clause();
                    (clause, room) = (SmallVec::new(), self.scheduler.program.clause_fetches());
                }
                clause.push(node);
                room -= size;
            } else {
                room = 0;
            }
            self.scheduler.issue_other(node);
        }
    }

    /// Joins each multiply to the links of its sum that share its group.
    fn fuse(&self, assignments: &[Assignment]) -> Result<Fused, Rejection> {
        let graph = self.scheduler.graph;
        let is_here = |node: &OpId| assignments.iter().any(|it| it.op == *node);
        let mut fused = Fused::new();
        for &it in assignments {
            let head = graph.node(it.op).head;
            if head == it.op {
                fused.push((it, graph.chain(head).take_while(is_here).count()));
            } else if !is_here(&head) {
                if assignments.iter().any(|other| graph.node(other.op).next_link == Some(it.op)) {
                    return Err(it.rejected_by(rules::DOT_CHAIN));
                }
                fused.push((it, 1));
            }
        }
        Ok(fused)
    }

    fn fill_group(
        &mut self,
        word: u32,
        assignments: &[Assignment],
        later: &[Assignment],
    ) -> Result<(), Rejection> {
        let fused = self.fuse(assignments)?;
        let first = assignments.first().unwrap_or_else(|| &later[0]);
        let had_clause = self.scheduler.clause.units > 0;
        let fits_open_clause = self.scheduler.has_room_for_group()
            && match self.offer_all(&fused) {
                Ok(()) => true,
                // A new clause can lock other lines of the constant cache.
                Err(rejection) if had_clause && rejection.rule == *rules::CACHE_LOCK => false,
                Err(rejection) => return Err(rejection),
            };
        if !fits_open_clause {
            self.check_clause_may_end().map_err(|rule| first.rejected_by(rule))?;
            self.scheduler.end_clause();
            self.offer_all(&fused)?;
        }
        let address_user = self.next_address_user(word, later);
        let (graph, chip) = (self.scheduler.graph, self.scheduler.program.chip);
        let mut filler = Filler::new(&mut self.scheduler);
        if let Some(user) = address_user {
            filler.offer_address_load(user);
        }
        fused.iter().for_each(|&(it, links)| filler.commit(it.op, links));
        let address_for = filler.address_for;
        // An operation that the plan put in slot t gets its real shape back. If it could also run
        // in a vector slot, the hardware sends it to t only when that slot is taken.
        for item in self.scheduler.group.items.iter_mut() {
            if let (Shape::Single { .. }, Some(alu)) = (item.shape, graph.alus(item.node).first()) {
                item.shape = Shape::of(chip, alu.op);
            }
        }
        self.scheduler.commit_group(address_for);
        for (index, &(it, _)) in fused.iter().enumerate() {
            let group = &self.scheduler.group;
            self.note_position(it.op, group.items[index].shape, group.positions[index]);
        }
        Ok(())
    }

    /// Starts the open group afresh with these operations.
    fn offer_all(&mut self, fused: &Fused) -> Result<(), Rejection> {
        let (graph, address) = (self.scheduler.graph, self.scheduler.clause.address);
        self.scheduler.group.clear(self.scheduler.clause.locks);
        for &(it, links) in fused {
            let alu = &graph.alus(it.op)[0];
            let mut inputs = graph.dependences.predecessors(it.op);
            let is_pending =
                |node: OpId| graph.node(node).class != Class::Alu && !self.scheduler.is_done[node];
            let outcome = if inputs.any(is_pending) {
                Err(rules::LOCAL_QUEUE)
            } else if alu.index.is_some() && alu.index != address {
                Err(rules::ADDRESS_REGISTER)
            } else if (sets_branch_predicate(alu) && self.scheduler.remaining.others > 0)
                || (alu.is_kill() && self.has_predicate)
            {
                Err(&LAST_CLAUSE)
            } else {
                let slot = it.column.map(|column| column as u8);
                Filler::new(&mut self.scheduler).offer(it.op, links, slot)
            };
            let node = graph.chain(it.op).take(links).last().unwrap_or(it.op);
            let cause = |rule| if rule == rules::SLOTS { self.why_no_slot(fused) } else { rule };
            outcome.map_err(|rule| Assignment { op: node, ..it }.rejected_by(cause(rule)))?;
        }
        Ok(())
    }

    /// Says why operations do not fit a group in which a slot may look free.
    fn why_no_slot(&self, fused: &Fused) -> Refusal {
        let has_own_slot = |(index, (it, _)): (usize, &(Assignment, usize))| {
            it.column.is_some() && fused[..index].iter().all(|other| other.0.column != it.column)
        };
        if !fused.iter().enumerate().all(has_own_slot) {
            rules::SLOTS
        } else if fused.iter().any(|&(_, links)| links > 1) {
            &FUSED_SLOTS
        } else if fused.iter().any(|(it, _)| self.scheduler.graph.node(it.op).width > 1) {
            &WIDE_SLOTS
        } else {
            &OWN_CHANNEL
        }
    }

    /// The next operation that has an index, if this group can usefully load that index. It cannot
    /// if the index is not computed yet, or if a fetch ends the clause before the operation.
    fn next_address_user(&self, word: u32, later: &[Assignment]) -> Option<OpId> {
        let (graph, is_done) = (self.scheduler.graph, &self.scheduler.is_done);
        let (user, index) = later.iter().find_map(|it| Some((it, graph.alus(it.op)[0].index?)))?;
        let is_pending_index = |node: OpId| {
            let mut writes = graph.node(node).writes.iter();
            !is_done[node] && writes.any(|&value| Operand::Value(value) == index)
        };
        let ends_clause_first = |&NonAlu { node, due }: &NonAlu| {
            !is_done[node] && user.word > word + 1 && (word + 1..user.word).contains(&due)
        };
        let is_useful = self.scheduler.clause.address != Some(index)
            && !graph.dependences.edges_to(user.op).iter().any(|edge| is_pending_index(edge.from))
            && !self.non_alu.iter().any(ends_clause_first);
        is_useful.then_some(user.op)
    }

    /// Notes the slots that an item and its fused links got, and what it asks of its clause.
    fn note_position(&mut self, node: OpId, shape: Shape, position: Position) {
        let graph = self.scheduler.graph;
        let (links, highest) = match shape {
            Shape::Single { .. } => (1, position.slots.ilog2()),
            Shape::Fixed(_) => (1, own_slot(graph.inst(node)).into()),
            Shape::Replicated(_) => (1, position.channel.into()),
            Shape::Dot { terms, .. } => (terms, position.slots.ilog2()),
        };
        for (term, link) in (0..links.into()).zip(graph.chain(node)) {
            self.columns[link] = highest - term;
        }
        let alu = &graph.alus(node)[0];
        self.has_predicate |= sets_branch_predicate(alu);
        self.queued += u32::from(alu.op == Opcode::LdsReadRet);
        self.queued = self.queued.saturating_sub(alu.pops_queue().into());
    }
}
