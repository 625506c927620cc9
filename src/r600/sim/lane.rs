//! One lane's registers, and its part in an ALU group.

use base::machine::{self, Fault, Interpolation, Lane, POISON, Thread, Vec4, float_lane};

use super::alu::{self, Operation, Slots};
use super::copy::OutputRing;
use super::fetch::FetchUnit;
use super::local;
use super::world::World;
use crate::isa::{
    Chip, FIRST_TEMPORARY, Group, Instruction, Lock, Opcode, Operand, Outcome, SELECT_NONE,
    SELECT_ONE, SELECT_ZERO, Select, TRANS,
};

#[derive(Clone)]
pub struct LaneState {
    pub registers: Box<[Vec4; 128]>,
    pub fetch_unit: FetchUnit,
    /// Scratch writes that no `WAIT_ACK` has waited for: address, mask and value.
    pub unacknowledged: Vec<(u32, u8, Vec4)>,
    pub ring: OutputRing,
    queue: local::Queue,
    /// The previous group's results: the four channels of PV, followed by PS.
    previous: Slots<Lane>,
    address: Lane,
    predicate: Option<bool>,
    /// It becomes inactive when the clause ends.
    pub leaves: bool,
    pub killed: bool,
}

/// What all lanes share during an ALU clause.
pub struct Clause<'a> {
    pub chip: Chip,
    pub world: &'a World<'a>,
    pub locks: &'a [Lock; 4],
    /// The number of general registers that the program has.
    pub registers: u32,
}

/// The channels of `register` that four selectors choose.
pub fn select(register: Vec4, selectors: [u8; 4]) -> Vec4 {
    selectors.map(|selector| match selector {
        0..4 => register[usize::from(selector)],
        SELECT_ZERO => Some(0),
        SELECT_ONE => float_lane(1.0),
        _ => None,
    })
}

impl LaneState {
    pub fn new() -> Self {
        Self {
            registers: Box::new([POISON; 128]),
            fetch_unit: FetchUnit::default(),
            unacknowledged: Vec::new(),
            ring: OutputRing::default(),
            queue: local::Queue::new(),
            previous: [None; 5],
            address: None,
            predicate: None,
            leaves: false,
            killed: false,
        }
    }

    pub fn reset(&mut self, registers: u32) {
        self.registers[..registers as usize].fill(POISON);
        self.fetch_unit.reset();
        self.unacknowledged.clear();
        self.ring = OutputRing::default();
        self.killed = false;
    }

    pub fn start_clause(&mut self) {
        self.queue.clear();
        self.registers[FIRST_TEMPORARY.into()..].fill(POISON);
        (self.previous, self.address, self.predicate, self.leaves) = ([None; 5], None, None, false);
    }

    pub fn write_fetched(&mut self, (register, selectors): (u32, [u8; 4]), components: Vec4) {
        for (channel, value) in select(components, selectors).into_iter().enumerate() {
            if selectors[channel] != SELECT_NONE {
                self.registers[register as usize][channel] = value;
            }
        }
    }

    pub fn run_group(
        &mut self,
        clause: &Clause,
        (threads, index): (&mut machine::Group, usize),
        group: &Group,
    ) -> Result<(), Fault> {
        let thread = &threads.threads[index];
        let mut operations = [None; 5];
        for (slot, inst) in &group.insts {
            if inst.predicate.is_none() || inst.predicate == self.predicate {
                operations[usize::from(*slot)] = Some(self.operation(clause, thread, group, inst)?);
            }
        }
        let results = alu::evaluate(clause.chip, &operations);
        if let Some(trace) = &mut threads.trace {
            super::trace::trace_choices(trace, (index, group.at), &operations);
        }
        if let Some(trace) = threads.trace.as_mut().filter(|trace| trace.records_thread(index)) {
            self.trace_group(trace, (clause, group), &operations, &results);
        }
        self.previous = results;
        let mut sources = group.insts.iter().flat_map(|(_, inst)| inst.sources());
        if !self.queue.is_empty()
            && sources.any(|it| it.select == Select::Queue { queue: 0, pops: true })
        {
            self.queue.pop_front();
        }
        for (slot, inst) in &group.insts {
            let slot = usize::from(*slot);
            if inst.op.is_lds()
                && let Some(operation) = operations[slot]
            {
                let (memory, what) = (
                    (clause.world.interface.stage, &mut *threads),
                    (inst.op, inst.local_offset, group.at),
                );
                local::run(what, operation.operands, memory, &mut self.queue)?;
            } else if operations[slot].is_some() {
                self.retire(clause, group.at, inst, results[slot])?;
            }
            if inst.op.is_reduction() && slot > 0 {
                self.previous[slot] = None;
            }
        }
        Ok(())
    }

    fn operation(
        &self,
        clause: &Clause,
        thread: &Thread,
        group: &Group,
        inst: &Instruction,
    ) -> Result<Operation, Fault> {
        let (mut operands, mut interpolation) = ([Some(0); 3], Interpolation::Flat);
        for (operand, source) in operands.iter_mut().zip(inst.sources()) {
            let value = if let Select::Parameter(index) = source.select {
                let value;
                (value, interpolation) = clause.world.parameter(thread, index, source.channel);
                value
            } else {
                self.read(clause, group, source)?
            };
            *operand = alu::modify(value, source.absolute, source.negate);
        }
        Ok(Operation { op: inst.op, operands, interpolation, scale: inst.scale, clamp: inst.clamp })
    }

    pub(super) fn read(
        &self,
        clause: &Clause,
        group: &Group,
        source: &Operand,
    ) -> Result<Lane, Fault> {
        let channel = usize::from(source.channel);
        Ok(match source.select {
            // Out of range, the hardware reads R0.
            Select::Register(register) if source.relative => {
                self.registers[self.relative(clause, group.at, register)?.unwrap_or(0)][channel]
            }
            Select::Register(register) => self.registers[usize::from(register)][channel],
            Select::Cache { set, constant } => {
                let lock = clause.locks[usize::from(set)];
                // An indexed buffer is not simulated, so it reads as poison.
                let constant =
                    if lock.index == 0 { lock.constants().nth(constant.into()) } else { None };
                let scalar = constant.map(|constant| 4 * constant + u32::from(source.channel));
                scalar.and_then(|scalar| clause.world.constant(lock.bank.into(), scalar))
            }
            Select::Inline(inline) => Some(inline.bits()),
            Select::Literal => Some(group.literals[channel]),
            Select::PreviousVector => self.previous[channel],
            Select::PreviousScalar => self.previous[usize::from(TRANS)],
            Select::Queue { queue: 0, .. } => self.queue.front().copied().flatten(),
            Select::Parameter(_) | Select::Queue { .. } | Select::Other(_) => None,
        })
    }

    /// The register that a relative operand reaches, if the program has it.
    pub(super) fn relative(
        &self,
        clause: &Clause,
        at: u32,
        base: u8,
    ) -> Result<Option<usize>, Fault> {
        let register = self.address.ok_or(Fault::PoisonAddress { at })?.wrapping_add(base.into());
        Ok((register < clause.registers).then_some(register as usize))
    }

    fn retire(
        &mut self,
        clause: &Clause,
        at: u32,
        inst: &Instruction,
        result: Lane,
    ) -> Result<(), Fault> {
        let comparison_held =
            || result.map(|it| alu::comparison_held(inst.op, it)).ok_or(Fault::PoisonBranch { at });
        if inst.op == Opcode::MovaInt && inst.register == 0 {
            self.address = result;
        } else if inst.op.has_outcome(Outcome::Kill) {
            self.killed |= comparison_held()?;
        } else if inst.op.has_outcome(Outcome::Predicate) {
            self.leaves |= inst.updates_mask && !comparison_held()?;
            if inst.updates_predicate {
                self.predicate = Some(comparison_held()?);
            }
        }
        if inst.writes {
            let register = match inst.relative {
                true => self.relative(clause, at, inst.register)?,
                false => Some(inst.register.into()),
            };
            if let Some(register) = register {
                self.registers[register][usize::from(inst.channel)] = result;
            }
        }
        Ok(())
    }
}
