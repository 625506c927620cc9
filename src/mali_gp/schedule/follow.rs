//! Lays out a plan that names each task's word, under the list scheduler's own rules.
//!
//! It adds what a plan does not hold: the moves, registers and spills that keep values alive.

use backend::study::{Followed, Move, Plan};
use base::trace::study::Breach;

use super::board::Board;
use super::graph::Task;
use super::list::Policy;
use super::place::Placement;
use super::problem::columns;
use super::word::{Refusal, Role, Word};
use crate::isa::{Unit, rules};

/// What every plan for one block starts from.
pub struct Desk<'a> {
    tasks: &'a [Task],
    /// Each task's place in the compiler's order, which guides the choice of registers.
    ranks: Vec<u32>,
}

struct Sitting<'a> {
    desk: &'a Desk<'a>,
    board: &'a mut Board,
    is_placed: Vec<bool>,
    /// By task: the first word that may fetch its mutable sources.
    floors: Vec<usize>,
}

impl<'a> Desk<'a> {
    pub fn new(tasks: &'a [Task], policy: &Policy) -> Self {
        let mut ranks = vec![0; tasks.len()];
        (0..).zip(&policy.order).for_each(|(rank, &task)| ranks[task as usize] = rank);
        Self { tasks, ranks }
    }

    /// Leaves the words on the board.
    pub fn follow(&self, plan: Plan, board: &mut Board) -> Result<Followed, Breach> {
        let count = self.tasks.len();
        board.clear(count);
        let mut floors = vec![board.room.settled; count];
        for it in plan.moves {
            for edge in self.tasks[it.node as usize].successors.iter().filter(|it| it.binds_fetches)
            {
                let floor = &mut floors[edge.to as usize];
                *floor = (*floor).max(it.word as usize + usize::from(edge.distance));
            }
        }
        let mut sitting = Sitting { desk: self, board, is_placed: vec![false; count], floors };
        let mut later = plan.moves;
        for (word, moves) in plan.words() {
            later = &later[moves.len()..];
            sitting.fill_word(word as usize, moves, later.first())?;
        }
        let column = |it: &Move| {
            let (task, word) = (&self.tasks[it.node as usize], &board.words[it.word as usize]);
            let mut slots = word.slots.iter();
            let unit = slots
                .position(|it| it.is_some_and(|it| (it.role, it.node) == (Role::Task, task.node)));
            unit.map_or(columns(task).trailing_zeros(), |unit| unit as u32)
        };
        let columns = plan.moves.iter().map(column).collect();
        Ok(Followed { words: board.counts.length as u32, columns })
    }
}

impl Sitting<'_> {
    /// As in the list scheduler, the tasks come first unless that leaves no room for the rescues.
    fn fill_word(&mut self, at: usize, moves: &[Move], next: Option<&Move>) -> Result<(), Breach> {
        self.board.words.extend_to(at + 4, Word::EMPTY);
        let checkpoint = self.board.checkpoint();
        moves.iter().try_for_each(|&it| self.place(it))?;
        if let Some(next) = next
            && let Err(rule) = self.rescue(at)
        {
            self.board.roll_back(checkpoint);
            moves.iter().for_each(|it| self.is_placed[it.node as usize] = false);
            self.rescue(at).map_err(|_| moves.last().unwrap_or(next).breach(rule))?;
            moves.iter().try_for_each(|&it| self.place(it).map_err(|_| it.breach(rule)))?;
        }
        self.board.commit();
        Ok(())
    }

    fn rescue(&mut self, at: usize) -> Result<(), Refusal> {
        let rank = |task: usize| (!self.is_placed[task]).then_some(self.desk.ranks[task]);
        self.board.rescue_due_values(self.desk.tasks, at, rank)
    }

    fn place(&mut self, it: Move) -> Result<(), Breach> {
        let (number, at) = (it.node as usize, it.word as usize);
        let (task, floor) = (&self.desk.tasks[number], self.floors[number]);
        if at < self.board.room.settled && task.inputs.iter().any(|it| it.source.is_mutable()) {
            return Err(it.breach(rules::REGISTER_LATENCY));
        }
        let unit = it.column.and_then(|column| Unit::ALL.get(column as usize).copied());
        let placement = Placement { number, task, at, floor, unit };
        self.board.place(placement).map_err(|rule| it.breach(rule))?;
        self.is_placed[number] = true;
        Ok(())
    }
}
