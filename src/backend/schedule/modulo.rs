//! What is kept of a loop that was modulo scheduled, and the questions that it can be asked.
//!
//! A table gives each operation of one iteration a time and a slot. A new iteration starts after each
//! interval, so two operations collide if they have one slot and their times differ by a multiple of it.

use std::sync::Arc;

use cranelift_entity::EntityRef;
use view::schedule::Place;
use view::{DependenceKind, Fnv, OriginId, Rule, Sort};

use super::check::{DEPENDENCE, WRONG_UNIT};
use super::recorder::{Replacement, Restart};
use super::{OpId, OpMap, Operation, Rescheduled};

pub const SLOT_RESERVED: &Rule = &Rule::new(
    "slot-reserved",
    "Two times that differ by a multiple of the interval share a row of the reservation table.",
);
const BRANCH_ROW: &Rule = &Rule::new(
    "branch-row",
    "The branch closes the kernel, so it must take effect just after the last row of the table.",
);
const TOO_LATE: &Rule = &Rule::new(
    "too-far",
    "An iteration by hand may last at most twice as long as its operations would one after another.",
);

/// `to` must come at least `latency` words after the `from` of so many `iterations` earlier.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LoopEdge {
    pub from: OpId,
    pub to: OpId,
    pub kind: DependenceKind,
    pub latency: u32,
    pub iterations: u32,
}

impl LoopEdge {
    /// The fewest words from `from` to `to` in the schedule of one iteration. It may be negative.
    pub fn distance(&self, interval: u32) -> i64 {
        i64::from(self.latency) - i64::from(self.iterations) * i64::from(interval)
    }
}

/// Every operation of an iteration needs a slot once in each interval.
#[derive(Clone, Debug)]
pub struct ResourceBound {
    /// The set of slots that is scarcest, and its size.
    pub slots: String,
    pub per_word: u32,
    /// The operations that no other slot accepts.
    pub operations: Vec<OpId>,
}

impl ResourceBound {
    pub fn words(&self) -> u32 {
        (self.operations.len() as u32).div_ceil(self.per_word)
    }
}

/// A cycle of dependences must fit in the iterations that it spans. This is the tightest, if any.
#[derive(Clone, Debug, Default)]
pub struct Recurrence(pub Vec<LoopEdge>);

impl Recurrence {
    pub fn latency(&self) -> u32 {
        self.0.iter().map(|edge| edge.latency).sum()
    }

    pub fn iterations(&self) -> u32 {
        self.0.iter().map(|edge| edge.iterations).sum()
    }

    pub fn words(&self) -> u32 {
        self.latency().div_ceil(self.iterations().max(1)).max(1)
    }
}

/// One placement by the scheduler.
#[derive(Clone, Debug)]
pub struct Move {
    pub op: OpId,
    /// The first time that the operations in the table allowed it.
    pub earliest: u32,
    /// The operation that it pushed out of a full row.
    pub displaced: Option<OpId>,
    /// The operations that depend on it and were now too early, and so were taken out.
    pub overtaken: Vec<OpId>,
    /// The new place of every operation in its row.
    pub row: Vec<(OpId, Place)>,
}

/// What a table comes to as code.
#[derive(Clone, Debug)]
pub struct Kernel {
    pub places: OpMap<Place>,
    pub stages: u32,
    /// The iterations in the kernel, which is unrolled until the registers come round again.
    pub copies: u32,
    /// The most values that are live at once.
    pub pressure: u32,
}

#[derive(Clone, Debug)]
pub struct Attempt {
    pub interval: u32,
    /// Of a long attempt, only the first are kept.
    pub moves: Vec<Move>,
    pub move_count: u32,
    /// The error says why the interval failed.
    pub outcome: Result<Kernel, String>,
}

#[derive(Clone, Debug)]
pub struct LoopProblem {
    /// It is not the number of any block.
    pub number: u32,
    /// The last is the branch. The span of each is its latency.
    pub operations: OpMap<Operation>,
    pub edges: Vec<LoopEdge>,
    pub branch_delay: u32,
    pub resources: ResourceBound,
    pub recurrence: Recurrence,
    /// The words that an iteration takes without overlap, and the most values that are then live.
    pub plain_words: u32,
    pub plain_pressure: u32,
    /// Only the last can have succeeded.
    pub attempts: Vec<Attempt>,
}

/// A table that is to be emitted in place of the compiler's.
#[derive(Clone)]
pub struct HandTable {
    pub number: u32,
    pub interval: u32,
    pub places: Vec<Place>,
}

/// The rule that an operation's place in a table breaks.
#[derive(Clone, Debug, PartialEq)]
pub struct TableRejection {
    pub op: OpId,
    pub rule: &'static Rule,
    /// The operation that holds the slot, or the dependence that is broken.
    pub holder: Option<OpId>,
    pub edge: Option<LoopEdge>,
}

impl LoopProblem {
    pub fn bound(&self) -> u32 {
        self.resources.words().max(self.recurrence.words())
    }

    pub fn branch(&self) -> OpId {
        OpId::new(self.operations.len() - 1)
    }

    pub fn origin(&self) -> OriginId {
        self.operations[self.branch()].origins[0]
    }

    /// The row of the table in which the branch must stand.
    pub fn branch_row(&self, interval: u32) -> u32 {
        interval - 1 - self.branch_delay % interval
    }

    /// The interval and the kernel that were emitted, unless the loop stayed as it was.
    pub fn kernel(&self) -> Option<(u32, &Kernel)> {
        let last = self.attempts.last()?;
        Some((last.interval, last.outcome.as_ref().ok()?))
    }

    /// Tells whether a table in a link was made for this loop. Its values must never change.
    pub fn digest(&self) -> u32 {
        let operations = self.operations.values().flat_map(|operation| {
            operation.opcode.bytes().map(u32::from).chain([u32::from(operation.columns)])
        });
        let edge = |it: &LoopEdge| [it.from.as_u32(), it.to.as_u32(), it.latency, it.iterations];
        Fnv::BITS_32.digest(operations.chain(self.edges.iter().flat_map(edge))) as u32
    }

    /// The first time that no operation by hand may have.
    pub fn time_limit(&self, interval: u32) -> u32 {
        2 * self.operations.values().map(|it| it.occupancy.span + interval).sum::<u32>()
    }

    /// Checks a table as far as it goes, and gives the first free slot to each place without one.
    /// The interval must be from 1 to [`view::schedule::MAX_INTERVAL`].
    pub fn check(
        &self,
        interval: u32,
        places: &[Option<Place>],
    ) -> Result<Vec<Option<Place>>, TableRejection> {
        let mut places = places.to_vec();
        places.resize(self.operations.len(), None);
        let (mut holders, limit) = (vec![[None; 16]; interval as usize], self.time_limit(interval));
        let mut order: Vec<_> = self.operations.keys().collect();
        order.order_by_key(|op| places[op.index()].is_some_and(|it| it.column.is_none()));
        for op in order {
            let (Some(place), operation) = (&mut places[op.index()], &self.operations[op]) else {
                continue;
            };
            let reject = |rule, holder| Err(TableRejection { op, rule, holder, edge: None });
            let row = &mut holders[(place.word % interval) as usize];
            let mut columns = operation.possible_columns();
            let free = columns.clone().find(|&it| row[it as usize].is_none());
            let column = place.column.or(free).or(columns.next()).expect("it has a slot");
            if place.word >= limit {
                return reject(TOO_LATE, None);
            } else if !operation.fits_column(column) {
                return reject(WRONG_UNIT, None);
            } else if op == self.branch() && place.word % interval != self.branch_row(interval) {
                return reject(BRANCH_ROW, None);
            } else if let Some(holder) = row[column as usize].replace(op) {
                return reject(SLOT_RESERVED, Some(holder));
            }
            place.column = Some(column);
        }
        let is_broken = |edge: &&LoopEdge| {
            let [from, to] = [edge.from, edge.to].map(|it| places[it.index()].map(|it| it.word));
            from.zip(to)
                .is_some_and(|(from, to)| i64::from(to) < i64::from(from) + edge.distance(interval))
        };
        match self.edges.iter().find(is_broken) {
            Some(&edge) => Err(TableRejection {
                op: edge.to,
                rule: DEPENDENCE,
                holder: None,
                edge: Some(edge),
            }),
            None => Ok(places),
        }
    }
}

/// The modulo scheduler of one loop, as its pass left it.
#[derive(Clone)]
pub struct LoopScheduler {
    pub problem: Arc<LoopProblem>,
    pub(super) restart: Arc<Restart>,
}

impl LoopScheduler {
    /// Runs the stage's last passes again, with a whole table that [`LoopProblem::check`] has given.
    pub fn compile_with(&self, interval: u32, places: Vec<Place>) -> Rescheduled {
        let table = HandTable { number: self.problem.number, interval, places };
        self.restart.run(Replacement::Loop(table))
    }
}
