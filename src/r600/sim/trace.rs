//! Records in a trace what groups, fetches and exports read and wrote.

use base::machine::{
    Access, Choice, Datum, Lane, POISON, Scalar, Storage, StorageKind, TRUE, Trace, UnitOperation,
    Vec4,
};

use super::alu::{Operation, Slots};
use super::lane::{Clause, LaneState, select};
use crate::isa::{
    Binary, Comparison, Condition, Domain, FIRST_TEMPORARY, Fetch, Group, Opcode, Operand, Outcome,
    SELECT_NONE, Select, TRANS,
};

const PREVIOUS_VECTOR: Storage = Storage::named(StorageKind::Pipeline(1), "PV");
const PREVIOUS_SCALAR: Storage = Storage::named(StorageKind::Pipeline(1), "PS");
const ADDRESS: Storage = Storage::named(StorageKind::Register, "AR");
const CACHE_SETS: [&str; 4] = ["KC0", "KC1", "KC2", "KC3"];

/// How many of the grid's words and bands come before a control-flow instruction.
#[derive(Clone, Copy, Default)]
pub struct RowsBefore {
    pub words: u32,
    pub bands: u32,
}

pub fn rows_before(binary: &Binary) -> Vec<RowsBefore> {
    let rows = binary.controls.iter().scan(RowsBefore::default(), |rows, control| {
        let before = *rows;
        rows.words += control.groups().len() as u32;
        rows.bands += 1 + control.fetches().len() as u32;
        Some(before)
    });
    rows.collect()
}

pub fn register(number: u32) -> Storage {
    match number.checked_sub(FIRST_TEMPORARY.into()) {
        Some(temporary) => Storage::numbered(StorageKind::Register, "T", temporary),
        None => Storage::numbered(StorageKind::Register, "R", number),
    }
}

/// The type of an opcode's result, if it is known to be an integer. Moves and selects pass on bits
/// of any type.
pub fn result_scalar(op: Opcode) -> Option<Scalar> {
    let is_whole = !op.gives_float() && !op.reads_float() && !op.is_op3() && !op.interpolates();
    (is_whole && op != Opcode::InterpLoadP0).then_some(Scalar::Int)
}

/// Records the comparisons and clamps of the group at `at`.
pub fn trace_choices(
    trace: &mut Trace,
    (thread, at): (usize, u32),
    operations: &Slots<Option<Operation>>,
) {
    use Opcode::*;
    for (slot, operation) in (0..).zip(operations) {
        let Some(Operation { op, operands: [Some(a), Some(b), _], .. }) = *operation else {
            continue;
        };
        let (choice, comparison) = match (op.comparison(), op) {
            (Some(it), _) => (Choice::Comparison { is_integer: it.1 != Domain::Float }, it),
            (_, Min | Max | MinDx10 | MaxDx10) => (Choice::Clamp, greater(Domain::Float)),
            (_, MinInt | MaxInt) => (Choice::Clamp, greater(Domain::Signed)),
            (_, MinUint | MaxUint) => (Choice::Clamp, greater(Domain::Unsigned)),
            _ => continue,
        };
        let b = if comparison.2 == Outcome::Choice { 0 } else { b };
        let operands = [a, b].map(|bits| match comparison.1 {
            Domain::Float => f32::from_bits(bits).into(),
            Domain::Signed => (bits as i32).into(),
            Domain::Unsigned => f64::from(bits),
        });
        // An integer that is tested against zero is nearly always a boolean.
        let is_boolean = comparison.1 == Domain::Signed && b == 0 && (a == 0 || a == TRUE);
        let is_equality = matches!(comparison.0, Condition::Equal | Condition::NotEqual);
        let choice = if is_boolean && is_equality { Choice::Branch } else { choice };
        trace.record_condition(thread, (at, slot), choice, comparison.holds(a, b), operands);
    }
}

fn greater(domain: Domain) -> Comparison {
    Comparison(Condition::Greater, domain, Outcome::Mask)
}

fn mask_where(selectors: [u8; 4], holds: impl Fn(u8) -> bool) -> u8 {
    (0..4).filter(|&lane| holds(selectors[lane])).fold(0, |mask, lane| mask | 1 << lane)
}

impl LaneState {
    /// Records a group. This must run before its `results` are written.
    pub(super) fn trace_group(
        &self,
        trace: &mut Trace,
        (clause, group): (&Clause, &Group),
        operations: &Slots<Option<Operation>>,
        results: &Slots<Lane>,
    ) {
        let running =
            group.insts.iter().filter(|(slot, _)| operations[usize::from(*slot)].is_some());
        for &(slot, ref inst) in running {
            let in_lane =
                |lane| Datum::in_lane(lane, results[usize::from(slot)], result_scalar(inst.op));
            let forwarded = match slot {
                TRANS => PREVIOUS_SCALAR.holding(in_lane(0)),
                _ => PREVIOUS_VECTOR.holding(in_lane(slot)),
            };
            let written =
                if inst.writes { self.reached(clause, inst.register, inst.relative) } else { None };
            let written = match inst.op {
                Opcode::MovaInt => Some(ADDRESS.holding(in_lane(0))),
                _ => written.map(|it| it.holding(in_lane(inst.channel))),
            };
            let read = |source| self.traced_read(clause, group, source);
            trace.record_operation(UnitOperation {
                column: slot,
                reads: inst.sources().iter().filter_map(read).collect(),
                result: in_lane(0),
                writes: written.into_iter().chain([forwarded]).collect(),
            });
        }
    }

    fn reached(&self, clause: &Clause, base: u8, is_relative: bool) -> Option<Storage> {
        match is_relative {
            true => Some(register(self.relative(clause, 0, base).ok()?? as u32)),
            false => Some(register(base.into())),
        }
    }

    fn traced_read(&self, clause: &Clause, group: &Group, source: &Operand) -> Option<Access> {
        let (storage, lane) = match source.select {
            Select::Register(base) => {
                (self.reached(clause, base, source.relative)?, source.channel)
            }
            Select::Cache { set, constant } => {
                let name = CACHE_SETS[usize::from(set)];
                (Storage::numbered(StorageKind::Memory, name, constant.into()), source.channel)
            }
            Select::PreviousVector => (PREVIOUS_VECTOR, source.channel),
            Select::PreviousScalar => (PREVIOUS_SCALAR, 0),
            _ => return None,
        };
        Some(storage.holding(Datum::in_lane(lane, self.read(clause, group, source).ok()?, None)))
    }

    /// The channels of a register that four selectors name.
    fn selected(&self, (number, selectors): (u32, [u8; 4])) -> Access {
        let lanes = *self.registers.get(number as usize).unwrap_or(&POISON);
        let mask = mask_where([0, 1, 2, 3], |channel| selectors.contains(&channel));
        register(number).holding(Datum { lanes, mask, scalar: None })
    }

    /// Describes a fetch. This must run before its result is written.
    pub(super) fn fetch_operation(&self, fetch: &Fetch, components: Vec4) -> UnitOperation {
        let (number, selectors) = fetch.destination();
        let mask = mask_where(selectors, |selector| selector != SELECT_NONE);
        let result = Datum { lanes: select(components, selectors), mask, scalar: None };
        let (reads, writes) = (self.selected(fetch.source()), register(number).holding(result));
        UnitOperation { column: 0, reads: vec![reads], result, writes: vec![writes] }
    }

    /// Describes an export, or a write to memory.
    pub(super) fn send_operation(&self, source: (u32, [u8; 4]), target: Storage) -> UnitOperation {
        let read = self.selected(source);
        let mask = mask_where(source.1, |selector| selector != SELECT_NONE);
        let result = Datum { lanes: select(read.datum.lanes, source.1), mask, scalar: None };
        UnitOperation { column: 0, reads: vec![read], result, writes: vec![target.holding(result)] }
    }
}
