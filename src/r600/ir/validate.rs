//! Checks sfn's invariants:
//! - flow instructions nest, jumps are inside loops, and each `If` has one predicate before it;
//! - an SSA value is written once, earlier in the list than its reads, and a preloaded one never;
//! - live values with one number have different channels, and a vector's values have one number;
//! - only array elements are indexed, and three-operand opcodes have no `abs` and no scale;
//! - a group's slots ascend, and a vector slot's result is pinned to its channel;
//! - after scheduling all ALU operations are in groups, and after allocation all is in registers.

use base::trace::InvalidIr;
use cranelift_entity::EntityRef;

use super::{Alu, Flow, Inst, Kind, Operand, Phase, Program, Value};
use crate::isa::TRANS;

/// A broken invariant, with the position of the first instruction at fault.
#[derive(Debug)]
pub struct ValidationError {
    pub position: usize,
    pub problem: &'static str,
}

struct Validator<'a> {
    program: &'a Program,
    written: Vec<bool>,
    /// For each number, the value in each channel.
    members: Vec<[Option<Value>; 4]>,
    open: Vec<Flow>,
    predicates: usize,
}

fn require(holds: bool, problem: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(problem) }
}

pub fn validate(program: &Program) -> Result<(), InvalidIr> {
    check(program).map_err(|ValidationError { position, problem }| {
        let text = super::print::text(program, &program.insts[position]);
        InvalidIr::new(format_args!("instruction {position}"), format!("{problem}: {text}"))
    })
}

pub fn check(program: &Program) -> Result<(), ValidationError> {
    let mut validator = Validator {
        program,
        written: vec![false; program.values.len()],
        members: vec![[None; 4]; program.numbers as usize],
        open: Vec::new(),
        predicates: 0,
    };
    for &(value, ..) in &program.preloads {
        validator.written[value.index()] = true;
    }
    for (position, inst) in program.insts.iter().enumerate() {
        validator.check(inst).map_err(|problem| ValidationError { position, problem })?;
    }
    let last = program.insts.len().saturating_sub(1);
    require(validator.open.is_empty(), "leaves a branch or a loop open")
        .map_err(|problem| ValidationError { position: last, problem })
}

/// Whether each branch and loop is closed, which is all that running a program relies on.
pub fn nests(program: &Program) -> bool {
    let mut open = Vec::new();
    let mut flows = program
        .insts
        .iter()
        .filter_map(|inst| if let Inst::Flow(flow, _) = inst { Some(*flow) } else { None });
    flows.all(|flow| nest(&mut open, flow)) && open.is_empty()
}

/// Updates the regions that are `open`, and says whether `flow` may come here.
fn nest(open: &mut Vec<Flow>, flow: Flow) -> bool {
    let nests = match flow {
        Flow::If | Flow::Loop => true,
        Flow::Else => open.pop() == Some(Flow::If),
        Flow::EndIf => matches!(open.pop(), Some(Flow::If | Flow::Else)),
        Flow::EndLoop => open.pop() == Some(Flow::Loop),
        Flow::Break | Flow::Continue => open.contains(&Flow::Loop),
    };
    if matches!(flow, Flow::If | Flow::Else | Flow::Loop) {
        open.push(flow);
    }
    nests
}

impl Validator<'_> {
    fn check(&mut self, inst: &Inst) -> Result<(), &'static str> {
        let mut outcome = Ok(());
        inst.for_each_read(|value, indexed| {
            outcome = outcome.and_then(|()| self.check_access(value, indexed, false));
        });
        inst.for_each_write(|value, indexed| {
            outcome = outcome.and_then(|()| self.check_access(value, indexed, true));
        });
        outcome?;
        for vector in inst.vectors() {
            self.check_vector(vector.values())?;
        }
        inst.alus().iter().try_for_each(|alu| self.check_alu(alu))?;
        match inst {
            Inst::Alu(_) => require(self.program.phase == Phase::Selected, "is outside any group"),
            Inst::Group(alus) => self.check_group(alus),
            Inst::Fetch(fetch) => self.check_vector(fetch.results.into_iter().flatten()),
            Inst::Flow(flow, _) => self.check_flow(*flow),
            _ => Ok(()),
        }
    }

    fn check_access(
        &mut self,
        value: Value,
        indexed: bool,
        is_write: bool,
    ) -> Result<(), &'static str> {
        let info = self.program[value];
        require(!indexed || matches!(info.kind, Kind::Element(_)), "indexes what is no array")?;
        let member = &mut self.members[info.number as usize][usize::from(info.channel)];
        require(*member.get_or_insert(value) == value, "names a channel that another value has")?;
        if info.is_constant() {
            let problem = if is_write { "writes an SSA value again" } else { "reads too early" };
            require(self.written[value.index()] != is_write, problem)?;
            self.written[value.index()] = true;
        }
        Ok(())
    }

    fn check_vector(&self, values: impl Iterator<Item = Value>) -> Result<(), &'static str> {
        let mut number = None;
        for info in values.map(|value| self.program[value]) {
            let is_together = *number.get_or_insert(info.number) == info.number;
            require(
                is_together && info.grouped,
                "has a vector that is not grouped in one register",
            )?;
            let is_placed = self.program.phase < Phase::Allocated || info.register.is_some();
            require(is_placed, "has a vector with no register")?;
        }
        Ok(())
    }

    fn check_alu(&mut self, alu: &Alu) -> Result<(), &'static str> {
        self.predicates += usize::from(alu.is_predicate());
        let has_op2_modifier = alu.scale != 0 || alu.sources().iter().any(|it| it.absolute);
        require(!(alu.op.is_op3() && has_op2_modifier), "has a modifier that its form lacks")?;
        let needs_index = alu.is_indexed() && self.program.phase == Phase::Selected;
        require(alu.index.is_some() == needs_index, "has an index without a use, or lacks one")?;
        let is_placed = |source: &super::Source| match source.operand {
            Operand::Value(value) => source.forwarded.or(self.program[value].register).is_some(),
            _ => true,
        };
        let all_placed =
            self.program.phase < Phase::Allocated || alu.sources().iter().all(is_placed);
        require(all_placed, "reads a value with no register")
    }

    fn check_group(&self, alus: &[Alu]) -> Result<(), &'static str> {
        require(alus.is_sorted_by(|a, b| a.slot < b.slot), "has slots out of order")?;
        let fits = |alu: &Alu| {
            let dest = alu.dest.map(|dest| self.program[dest]);
            dest.is_none_or(|dest| dest.pinned && (alu.slot == TRANS || dest.channel == alu.slot))
        };
        require(alus.iter().all(fits), "writes a channel that is not its slot's")
    }

    fn check_flow(&mut self, flow: Flow) -> Result<(), &'static str> {
        let predicates = std::mem::take(&mut self.predicates);
        require(
            predicates == usize::from(flow == Flow::If),
            "follows a wrong number of predicates",
        )?;
        require(nest(&mut self.open, flow), "does not nest")
    }
}
