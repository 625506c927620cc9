//! Records in a trace what each unit and store read and wrote.

use base::machine::{
    Access, Choice, Datum, Scalar, Storage, StorageKind, Trace, UnitOperation, Vec4,
};

use super::operations::Signal;
use super::{ADDRESS_CELLS, Processor, memory_slot};
use crate::isa::{
    Destination, FIRST_STORE_COLUMN, Family, Input, Instruction, Opcode, Port0, Selector, Unit,
    field,
};

/// The value to show for a signal. A partial result of a function shows as empty.
fn datum(lane: u8, signal: Signal) -> Datum {
    signal.number().map(|it| Datum::in_lane(lane, it, Some(Scalar::Float))).unwrap_or_default()
}

fn result_of(at: u32, unit: Unit) -> Storage {
    let words = if unit == Unit::Complex { 1 } else { 2 };
    Storage::numbered(StorageKind::Pipeline(words), "^", 6 * at + unit as u32)
}

fn register(number: u32) -> Storage {
    Storage::numbered(StorageKind::Register, "$", number)
}

fn memory(slot: usize) -> Storage {
    Storage::numbered(StorageKind::Memory, "memory", slot as u32)
}

fn fetched_by_port0(word: Instruction) -> Storage {
    match word.port0() {
        Port0::Attribute(number) => {
            Storage::numbered(StorageKind::Input, "attribute", number.into())
        }
        Port0::Register(number) => register(number.into()),
    }
}

impl Processor {
    /// Records the comparisons and clamps that the adders are about to make.
    pub(super) fn trace_choices(
        &self,
        trace: &mut Trace,
        thread: usize,
        (word, at): (Instruction, u32),
    ) {
        let choice = match word.opcode(Family::Adders) {
            Ok(Opcode::GreaterEqual | Opcode::Less) => Choice::Comparison { is_integer: false },
            Ok(Opcode::Min | Opcode::Max) => Choice::Clamp,
            _ => return,
        };
        for unit in [Unit::Add0, Unit::Add1] {
            let Some(operation) = word.operation(unit) else { continue };
            let number = |index: usize| {
                let signal =
                    self.read(word, self.port0(word), unit, operation.inputs[index]).ok()?;
                Some(f64::from(f32::from_bits(signal.number().ok()??)))
            };
            if let [Some(a), Some(b)] = [0, 1].map(number) {
                trace.record_condition(thread, (at, unit as u8), choice, a < b, [a, b]);
            }
        }
    }

    /// Records the units' operations. This must run before the word changes any state.
    pub(super) fn trace_units(
        &self,
        trace: &mut Trace,
        (program, at): (&[Instruction], u32),
        port0: Vec4,
        results: &[Signal; 6],
    ) {
        let word = program[at as usize];
        for (unit, operation) in word.operations() {
            let read = |input: &Input| {
                let (storage, lane) = self.source(program, at, input.selector)?;
                let signal = self.read(word, port0, unit, input.selector.into()).ok()?;
                Some(storage.holding(datum(lane, signal)))
            };
            let result = datum(0, results[unit as usize]);
            let storage = match operation.opcode.ok().and_then(Opcode::address_register) {
                Some(number) => Storage::numbered(StorageKind::Register, "addr", number as u32),
                None => result_of(at, unit),
            };
            let mut reads: Vec<Access> = operation.inputs.iter().filter_map(read).collect();
            reads.dedup();
            let writes = vec![storage.holding(result)];
            trace.record_operation(UnitOperation { column: unit as u8, reads, result, writes });
        }
    }

    fn source(
        &self,
        program: &[Instruction],
        at: u32,
        selector: Selector,
    ) -> Option<(Storage, u8)> {
        let word = program[at as usize];
        Some(match selector {
            Selector::Port0(lane) => (fetched_by_port0(word), lane),
            Selector::EarlierPort0(lane) => {
                (fetched_by_port0(program[at.checked_sub(1)? as usize]), lane)
            }
            Selector::Port1(lane) => (register(word.get(field::PORT1_ADDRESS)), lane),
            Selector::Memory(lane) => {
                let index = word.memory_index().ok()?;
                let index = index.map_or(Some(0), |it| self.cells[ADDRESS_CELLS + it]);
                (memory(memory_slot(word.get(field::MEMORY_ADDRESS) as usize, index)?), lane)
            }
            Selector::Forward(unit, distance) => {
                (result_of(at.checked_sub(distance.into())?, unit), 0)
            }
            Selector::Identity | Selector::Unused | Selector::Unknown(_) => return None,
        })
    }

    pub(super) fn trace_stores(
        &self,
        trace: &mut Trace,
        (word, at): (Instruction, u32),
        results: &[Signal; 6],
    ) {
        for (destination, lane, unit) in word.stores() {
            let storage = match destination {
                Destination::Varying(number) => {
                    Some(Storage::numbered(StorageKind::Output, "varying", number.into()))
                }
                Destination::Register(number) => Some(register(number.into())),
                Destination::Temporary => memory_slot(0, self.cells[ADDRESS_CELLS]).map(memory),
            };
            let result = datum(lane, results[unit as usize]);
            trace.record_operation(UnitOperation {
                column: FIRST_STORE_COLUMN as u8 + lane,
                reads: vec![result_of(at, unit).holding(datum(0, results[unit as usize]))],
                result,
                writes: storage.map(|it| it.holding(result)).into_iter().collect(),
            });
        }
    }
}
