//! The legality checker's rules for ALU groups and their clauses.

use smallvec::SmallVec;

use super::legality::Report;
use super::{
    CONSTANT_PORTS, Chip, DISCARD_REGISTER, FIRST_TEMPORARY, Group, INTERPOLATION_SWIZZLE,
    Instruction, Lock, Opcode, Operand, Outcome, Select, TRANS, TRANS_CYCLES, Units, VECTOR_CYCLES,
    rules,
};

/// The state that the earlier groups of the clause have left.
#[derive(Default)]
struct History {
    forwarded_slots: u8,
    /// A bit for each channel of each clause temporary.
    temporaries: u16,
    has_address: bool,
    queued: [u32; 2],
    /// The channels of registers, and of PV and PS, that hold a comparison's mask.
    masks: Vec<(Select, u8)>,
}

pub(super) fn check_clause(chip: Chip, locks: &[Lock; 4], groups: &[Group], report: &mut Report) {
    let mut history = History::default();
    for (index, group) in groups.iter().enumerate() {
        let is_last = index + 1 == groups.len();
        check_slots(chip, group, report);
        check_writes(group, report);
        check_read_ports(group, report);
        check_constants(locks, group, report);
        check_parameters(group, report);
        check_predicates(group, is_last, report);
        check_local_memory(group, report);
        history.check(group, report);
        history.record(group);
        report.require(!is_last || history.queued == [0, 0], group.at, rules::LOCAL_QUEUE);
    }
}

fn insts(group: &Group) -> impl Iterator<Item = &Instruction> {
    group.insts.iter().map(|(_, inst)| inst)
}

fn sources(group: &Group) -> impl Iterator<Item = &Operand> {
    insts(group).flat_map(Instruction::sources)
}

fn check_slots(chip: Chip, group: &Group, report: &mut Report) {
    let at = group.at;
    report.require(group.insts.is_sorted_by(|a, b| a.0 < b.0), at, rules::SLOTS);
    for &(slot, ref inst) in &group.insts {
        let partner = |slot| group.in_slot(slot).filter(|other| other.op == inst.op);
        match inst.op.units(chip) {
            Units::Absent => report.require(false, at, rules::CHIP),
            Units::First => report.require(slot == 0, at, rules::SLOTS),
            Units::Replicated(copies) => {
                let is_copy = |slot| partner(slot).is_some_and(|it| it.sources() == inst.sources());
                report.require((0..copies).all(is_copy), at, rules::REPLICATION);
            }
            Units::Joined(slots) => {
                let mut needed = (0..4).filter(|slot| slots >> slot & 1 != 0);
                let joined = slots >> slot & 1 != 0 && needed.all(|slot| partner(slot).is_some());
                report.require(joined, at, rules::JOINED_SLOTS);
            }
            _ => {}
        }
        if inst.op.is_chain_link() {
            let next = if slot < 3 { group.in_slot(slot + 1).map(|next| next.op) } else { None };
            report.require(next.is_some_and(|next| inst.op.chains_to(next)), at, rules::DOT_CHAIN);
        }
    }
}

fn check_writes(group: &Group, report: &mut Report) {
    let target = |inst: &Instruction| (inst.register, inst.relative, inst.channel);
    for (index, inst) in insts(group).enumerate() {
        if inst.writes && inst.register != DISCARD_REGISTER {
            let mut earlier = insts(group).take(index);
            let clashes = earlier.any(|other| other.writes && target(other) == target(inst));
            report.require(!clashes, group.at, rules::DOUBLE_WRITE);
        }
    }
}

fn check_read_ports(group: &Group, report: &mut Report) {
    let mut ports = [[None; 4]; 3];
    for &(slot, ref inst) in &group.insts {
        let table: &[[u8; 3]] = if slot == TRANS { &TRANS_CYCLES } else { &VECTOR_CYCLES };
        let Some(cycles) = table.get(usize::from(inst.bank_swizzle)) else {
            return report.require(false, group.at, rules::READ_PORTS);
        };
        if slot == TRANS {
            report.require(constants_come_first(inst, cycles), group.at, rules::TRANS_CONSTANTS);
        }
        let place = |source: &Operand| (source.select, source.relative, source.channel);
        for (index, source) in inst.sources().iter().enumerate() {
            let repeats_a =
                slot != TRANS && index == 1 && place(source) == place(&inst.operands[0]);
            if matches!(source.select, Select::Register(_)) && !repeats_a {
                let port = &mut ports[usize::from(cycles[index])][usize::from(source.channel)];
                let is_shared = *port.get_or_insert(place(source)) == place(source);
                report.require(is_shared, group.at, rules::READ_PORTS);
            }
        }
    }
}

fn constants_come_first(inst: &Instruction, cycles: &[u8; 3]) -> bool {
    let is_constant = |source: &Operand| {
        matches!(source.select, Select::Cache { .. } | Select::Literal | Select::Inline(_))
    };
    let constants = inst.sources().iter().filter(|source| is_constant(source)).count();
    let mut timed = inst.sources().iter().zip(cycles);
    constants <= 2 && timed.all(|(source, &cycle)| is_constant(source) || cycle >= constants as u8)
}

fn check_constants(locks: &[Lock; 4], group: &Group, report: &mut Report) {
    let mut halves = SmallVec::<[_; 4]>::new();
    for source in sources(group) {
        if let Select::Cache { set, constant } = source.select {
            let is_locked = usize::from(constant) < locks[usize::from(set)].constants().len();
            report.require(is_locked, group.at, rules::CACHE_LOCK);
            let half = (set, constant, source.channel / 2);
            if !halves.contains(&half) {
                halves.push(half);
            }
        }
    }
    report.require(halves.len() <= CONSTANT_PORTS, group.at, rules::CONSTANT_PORTS);
}

fn check_parameters(group: &Group, report: &mut Report) {
    let mut parameters =
        sources(group).map(|source| source.select).filter(|it| matches!(it, Select::Parameter(_)));
    let Some(first) = parameters.next() else {
        let interpolates = insts(group).any(|inst| inst.op.interpolates());
        return report.require(!interpolates, group.at, rules::INTERPOLATION);
    };
    let has = |op| insts(group).any(|inst| inst.op == op);
    let is_alone =
        parameters.all(|other| other == first) && !(has(Opcode::InterpX) && has(Opcode::InterpZ));
    report.require(is_alone, group.at, rules::ONE_PARAMETER);
    for &(slot, ref inst) in group.insts.iter().filter(|(_, inst)| inst.op.interpolates()) {
        let yields = inst.op.yields_in(slot);
        let is_wired = matches!(inst.operands[1].select, Select::Parameter(_))
            && inst.operands[1].channel == slot
            && inst.bank_swizzle == INTERPOLATION_SWIZZLE;
        report.require(is_wired && (yields || !inst.writes), group.at, rules::INTERPOLATION);
    }
}

fn check_predicates(group: &Group, is_last: bool, report: &mut Report) {
    let count = |outcome| insts(group).filter(|inst| inst.op.has_outcome(outcome)).count();
    let kills = count(Outcome::Kill);
    report.require(kills + count(Outcome::Predicate) <= 1, group.at, rules::ONE_PREDICATE);
    report.require(kills == 0 || is_last, group.at, rules::KILL_ENDS_CLAUSE);
}

fn check_local_memory(group: &Group, report: &mut Report) {
    let reads_queue = |inst: &Instruction| {
        inst.sources().iter().any(|it| matches!(it.select, Select::Queue { .. }))
    };
    let accesses = insts(group).filter(|inst| inst.op.is_lds() || reads_queue(inst)).count();
    let is_in_order = insts(group).all(|inst| !inst.op.is_lds() || inst.bank_swizzle == 0);
    report.require(accesses <= 1 && is_in_order, group.at, rules::LOCAL_ACCESS);
}

fn temporary_bit(register: u8, channel: u8) -> u16 {
    register.checked_sub(FIRST_TEMPORARY).map_or(0, |temporary| 1 << (4 * temporary + channel))
}

impl History {
    fn check(&self, group: &Group, report: &mut Report) {
        for source in sources(group) {
            let (holds, rule) = match source.select {
                Select::PreviousVector => {
                    (self.forwarded_slots >> source.channel & 1 != 0, rules::FORWARDING)
                }
                Select::PreviousScalar => (self.forwarded_slots >> TRANS != 0, rules::FORWARDING),
                Select::Register(register) => {
                    let unwritten = temporary_bit(register, source.channel) & !self.temporaries;
                    (unwritten == 0, rules::CLAUSE_TEMPORARY)
                }
                Select::Queue { queue, .. } => {
                    (self.queued[usize::from(queue)] > 0, rules::LOCAL_QUEUE)
                }
                _ => continue,
            };
            report.require(holds, group.at, rule);
        }
        for inst in insts(group).filter(|inst| inst.op == Opcode::CndE) {
            let Operand { select, channel, relative, .. } = inst.operands[0];
            let is_mask = !relative && self.masks.contains(&(select, channel));
            report.require(!is_mask, group.at, rules::FLOAT_SELECT);
        }
        if insts(group).any(Instruction::is_relative) {
            let loads = insts(group).any(|inst| inst.op == Opcode::MovaInt);
            report.require(self.has_address && !loads, group.at, rules::ADDRESS_REGISTER);
        }
    }

    fn record(&mut self, group: &Group) {
        self.forwarded_slots = 0;
        self.masks.retain(|(select, _)| matches!(select, Select::Register(_)));
        for &(slot, ref inst) in &group.insts {
            let written = (Select::Register(inst.register), inst.channel);
            if inst.writes {
                self.masks.retain(|&mask| mask != written && !inst.relative);
            }
            if inst.op.has_outcome(Outcome::Mask) {
                self.masks.push(if slot == TRANS {
                    (Select::PreviousScalar, 0)
                } else {
                    (Select::PreviousVector, slot)
                });
                self.masks.extend((inst.writes && !inst.relative).then_some(written));
            }
            self.forwarded_slots |= if inst.op.is_reduction() { 1 } else { 1 << slot };
            if inst.writes {
                self.temporaries |= temporary_bit(inst.register, inst.channel);
            }
            match inst.op {
                Opcode::MovaInt => self.has_address |= inst.register == 0,
                Opcode::LdsReadRet => self.queued[0] += 1,
                Opcode::LdsRead2Ret => self.queued = self.queued.map(|count| count + 1),
                _ => {}
            }
        }
        for (queue, count) in (0..).zip(&mut self.queued) {
            if sources(group).any(|source| source.select == Select::Queue { queue, pops: true }) {
                *count = count.saturating_sub(1);
            }
        }
    }
}
