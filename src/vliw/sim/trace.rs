//! Records what an operation did, for the debugger and for the check's steering.

use base::machine::{Choice, Datum, Lane, Scalar, Storage, StorageKind, Trace, UnitOperation};
use nir::AluOp;

use super::Processor;
use crate::isa::{Issued, Opcode, Register, Space, negated};

impl Register {
    pub fn storage(self) -> Storage {
        Storage::numbered(StorageKind::Register, "r", self.as_u32())
    }
}

impl Space {
    pub fn storage(self, vector: u32) -> Storage {
        let kind = match self {
            Space::Input => StorageKind::Input,
            Space::Output => StorageKind::Output,
            _ => StorageKind::Memory,
        };
        Storage::numbered(kind, self.name(), vector)
    }
}

impl Processor<'_> {
    pub(super) fn trace(&self, trace: &mut Trace, thread: usize, issued: &Issued, value: Lane) {
        self.trace_choice(trace, thread, issued, value);
        if !trace.records_thread(thread) {
            return;
        }
        let (operation, datum) = (issued.operation, |value| Datum::in_lane(0, value, None));
        let result = if operation.dest.is_some() { datum(value) } else { Datum::default() };
        if self.program.is_ir {
            issued.origin.into_iter().for_each(|it| trace.record_value(thread, it.id(), result));
            return;
        }
        let read =
            |register: Register| register.storage().holding(datum(self.state.registers[register]));
        let mut reads: Vec<_> = operation.reads().map(read).collect();
        let mut writes = Vec::from_iter(operation.dest.map(|it| it.storage().holding(result)));
        if let Opcode::Load(address) | Opcode::Store(address) = operation.opcode
            && let Some(index) = self.read(operation.sources[0])
        {
            let storage = address.space.storage(index.wrapping_add_signed(address.offset));
            let storage = Storage { bank: address.space.number(), ..storage };
            let accesses = if operation.dest.is_some() { &mut reads } else { &mut writes };
            accesses.push(storage.holding(Datum::in_lane(address.lane, value, None)));
        }
        trace.record_operation(UnitOperation { column: issued.slot, reads, result, writes });
    }

    fn trace_choice(&self, trace: &mut Trace, thread: usize, issued: &Issued, value: Lane) {
        use AluOp::*;
        let (Opcode::Alu(op) | Opcode::Branch(op, _)) = issued.operation.opcode else { return };
        let (choice, scalar) = match op {
            Flt | Fge | Feq | Fneu => (Choice::Comparison { is_integer: false }, Scalar::Float),
            Fmin | Fmax => (Choice::Clamp, Scalar::Float),
            Imin | Imax => (Choice::Clamp, Scalar::Int),
            _ if negated(op).is_some() => (Choice::Comparison { is_integer: true }, Scalar::Int),
            _ => return,
        };
        let [Some(a), Some(b), _] = issued.operation.sources.map(|it| self.read(it)) else {
            return;
        };
        let operands @ [a, b] =
            [a, b].map(|bits| Datum::in_lane(0, None, Some(scalar)).number(bits));
        let holds = if choice == Choice::Clamp { a < b } else { value != Some(0) };
        trace.record_condition(
            thread,
            (self.state.word as u32, issued.slot),
            choice,
            holds,
            operands,
        );
    }
}
