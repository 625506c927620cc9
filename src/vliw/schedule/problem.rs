//! The rules that every schedule of a block must keep, whether the compiler made it or a student.

use backend::schedule::{
    Assignment, DependenceGraph, Occupancy, OpId, OpMap, Operation, Placed, Placer, Plan, Problem,
    RecordedBlock, Rejection, UnitClass,
};
use cranelift_entity::EntityRef;
use view::Rule;

use super::list::Schedule;
use super::{assign_slots, graph, slot_groups};
use crate::ir::{Inst, Place};
use crate::machine::Machine;

pub static SLOTS_TAKEN: Rule = Rule::new(
    "slots-taken",
    "The slots that accept this operation are all needed by other operations of the word.",
);
pub static BRANCH_LAST: Rule = Rule::new(
    "branch-last",
    "A branch ends its block, so all other operations must finish by the time that it takes effect.",
);

#[derive(Clone)]
pub struct BlockProblem {
    pub machine: Machine,
    pub insts: Vec<Inst>,
    pub graph: DependenceGraph,
    pub priority_help: &'static str,
    pub repeats: bool,
}

impl BlockProblem {
    pub fn new(machine: Machine, insts: Vec<Inst>) -> Self {
        let graph = DependenceGraph::new(insts.len(), &graph::edges(&machine, &insts));
        Self { machine, insts, graph, priority_help: "", repeats: false }
    }

    pub fn branch(&self) -> Option<OpId> {
        self.insts.last()?.operation.opcode.target().map(|_| OpId::new(self.insts.len() - 1))
    }

    pub fn choices(&self, op: OpId) -> u16 {
        self.machine.slots_for(self.insts[op.index()].operation.class())
    }

    /// The words from an operation's own to the first that another block may have.
    pub fn span(&self, op: OpId) -> u32 {
        let delay = if self.branch() == Some(op) { self.machine.branch_delay } else { 0 };
        self.machine.latency(self.insts[op.index()].operation.class()) + delay
    }

    /// Gives each assignment its slot. An operation without an assignment is left in slot 0 of word 0.
    pub fn lay_out(&self, assignments: &[Assignment]) -> Result<Schedule, Rejection> {
        let mut places = self.graph.table(|_| Place::default());
        for word in assignments.chunk_by(|a, b| a.word == b.word) {
            let choices =
                word.iter().map(|it| it.column.map_or(self.choices(it.op), |column| 1 << column));
            let choices: Vec<u16> = choices.collect();
            let Some(slots) = assign_slots(&choices) else {
                let fitting =
                    (1..word.len()).take_while(|&it| assign_slots(&choices[..it]).is_some());
                return Err(word[fitting.count()].rejected_by(&SLOTS_TAKEN));
            };
            word.iter()
                .zip(slots)
                .for_each(|(it, slot)| places[it.op] = Place { word: it.word, slot });
        }
        let end = |it: &Assignment| it.word + self.span(it.op);
        let length = assignments.iter().map(end).max().unwrap_or(0);
        match assignments.iter().find(|it| Some(it.op) == self.branch() && end(it) < length) {
            Some(branch) => Err(branch.rejected_by(&BRANCH_LAST)),
            None => {
                Ok(Schedule { places, length, order: assignments.iter().map(|it| it.op).collect() })
            }
        }
    }
}

impl Placer for &BlockProblem {
    fn place(&mut self, plan: Plan) -> Result<Placed, Rejection> {
        let Schedule { places, length, order } = self.lay_out(plan.assignments)?;
        Ok(Placed {
            words: length,
            columns: order.iter().map(|&op| places[op].slot.into()).collect(),
        })
    }
}

impl RecordedBlock for BlockProblem {
    fn problem(&self) -> Problem {
        let operations: OpMap<Operation> = self.graph.table(|op| Operation {
            opcode: self.insts[op.index()].operation.opcode.mnemonic(),
            origins: vec![self.insts[op.index()].origin.id()],
            columns: self.choices(op),
            occupancy: Occupancy::words(self.span(op)),
            deferral: None,
        });
        let unit = |(slots, name): (u16, String)| UnitClass {
            name,
            per_word: slots.count_ones(),
            demands: self
                .graph
                .table(|op| if self.choices(op) & !slots == 0 { &[1][..] } else { &[] }),
        };
        Problem {
            graph: Problem::graph_of(&operations, self.graph.edges().to_vec()),
            operations,
            units: slot_groups(&self.machine).into_iter().map(unit).collect(),
            ports: Vec::new(),
            priority_help: self.priority_help,
            same_word_help: "",
            links: Default::default(),
        }
    }

    fn placer(&self) -> Box<dyn Placer + '_> {
        Box::new(self)
    }

    fn repeats(&self) -> bool {
        self.repeats
    }
}
