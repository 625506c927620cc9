//! Lays out a plan that names each operation's word, under the list scheduler's own rules.
//!
//! A plan says nothing of the moves, registers and spills that keep values alive, so the placer
//! adds them.

use backend::schedule::{Assignment, OpId, OpMap, Placed, Placer, Plan, Rejection};

use super::graph::Graph;
use super::place::Placement;
use super::problem::columns;
use super::table::ReservationTable;
use super::word::{Refusal, Role, Word};
use crate::isa::{Unit, rules};

/// Lays out plans for one block.
pub struct WordPlacer<'a> {
    graph: &'a Graph,
    /// Each operation's place in the compiler's order, which guides the choice of registers.
    ranks: OpMap<u32>,
    /// It holds the words of the last plan.
    pub table: ReservationTable,
    is_placed: OpMap<bool>,
    /// The first word that may fetch each operation's mutable sources.
    floors: OpMap<usize>,
}

impl Placer for WordPlacer<'_> {
    fn place(&mut self, plan: Plan) -> Result<Placed, Rejection> {
        self.start(plan);
        let mut later = plan.assignments;
        for (word, assignments) in plan.words() {
            later = &later[assignments.len()..];
            self.fill_word(word as usize, assignments, later.first())?;
        }
        let columns = plan.assignments.iter().map(|&it| self.column(it)).collect();
        Ok(Placed { words: self.table.counts.length as u32, columns })
    }
}

impl<'a> WordPlacer<'a> {
    pub fn new(graph: &'a Graph, order: &[OpId], table: ReservationTable) -> Self {
        let mut ranks = graph.dependences.table(|_| 0);
        (0..).zip(order).for_each(|(rank, &id)| ranks[id] = rank);
        Self { graph, ranks, table, is_placed: OpMap::new(), floors: OpMap::new() }
    }

    fn start(&mut self, plan: Plan) {
        let graph = self.graph;
        self.table.clear(graph.operations.len());
        self.is_placed = graph.dependences.table(|_| false);
        self.floors = graph.dependences.table(|_| self.table.limits.settled);
        for it in plan.assignments {
            let edges = graph.dependences.edges_from(it.op).iter();
            for edge in edges.filter(|edge| graph.binds_fetches(edge)) {
                let floor = &mut self.floors[edge.to];
                *floor = (*floor).max((it.word + edge.distance) as usize);
            }
        }
    }

    /// As in the list scheduler, the operations come first, unless that leaves no room to preserve
    /// the values that expire. `next` is the plan's first assignment after this word.
    fn fill_word(
        &mut self,
        at: usize,
        assignments: &[Assignment],
        next: Option<&Assignment>,
    ) -> Result<(), Rejection> {
        self.table.words.extend_to(at + 4, Word::EMPTY);
        let checkpoint = self.table.checkpoint();
        assignments.iter().try_for_each(|&it| self.place_one(it))?;
        if let Some(next) = next
            && let Err(rule) = self.preserve_expiring_values(at)
        {
            self.table.roll_back(checkpoint);
            assignments.iter().for_each(|it| self.is_placed[it.op] = false);
            let blamed = assignments.last().unwrap_or(next);
            self.preserve_expiring_values(at).map_err(|_| blamed.rejected_by(rule))?;
            for &it in assignments {
                self.place_one(it).map_err(|_| it.rejected_by(rule))?;
            }
        }
        self.table.commit();
        Ok(())
    }

    fn preserve_expiring_values(&mut self, at: usize) -> Result<(), Refusal> {
        let rank = |id: OpId| (!self.is_placed[id]).then_some(self.ranks[id]);
        self.table.preserve_expiring_values(self.graph, at, rank)
    }

    fn place_one(&mut self, it: Assignment) -> Result<(), Rejection> {
        let (operation, at) = (&self.graph.operations[it.op], it.word as usize);
        let reads_mutable = operation.inputs.iter().any(|input| input.source.is_mutable());
        if reads_mutable && at < self.table.limits.settled {
            return Err(it.rejected_by(rules::REGISTER_LATENCY));
        }
        let unit = it.column.and_then(|column| Unit::ALL.get(column as usize).copied());
        let placement = Placement { id: it.op, operation, at, floor: self.floors[it.op], unit };
        self.table.place(placement).map_err(|rule| it.rejected_by(rule))?;
        self.is_placed[it.op] = true;
        Ok(())
    }

    /// The unit that an operation got. A store has no unit, and only one possible column.
    fn column(&self, it: Assignment) -> u32 {
        let operation = &self.graph.operations[it.op];
        let mut slots = self.table.words[it.word as usize].slots.iter();
        let unit = slots.position(|slot| {
            slot.is_some_and(|slot| slot.role == Role::Operation && slot.node == operation.node)
        });
        unit.map_or(columns(operation).trailing_zeros(), |unit| unit as u32)
    }
}
