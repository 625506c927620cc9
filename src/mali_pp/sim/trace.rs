//! Records in a trace what each unit read and wrote.

use base::machine::{Access, Choice, Datum, Storage, StorageKind, Trace, UnitOperation};

use super::Processor;
use super::vector::Vector;
use crate::isa::{
    self, Address, Alu, Decoded, Instruction, Lanes, Opcode, Operand, Operation, Unit,
    VaryingInput, selected_lanes,
};

const ALL_LANES: u8 = 15;
const COORDINATE: Storage = pipeline("^coord");
const VECTOR_PRODUCT: Storage = pipeline("^v0");
const SCALAR_PRODUCT: Storage = pipeline("^s0");

const fn pipeline(name: &'static str) -> Storage {
    Storage::named(StorageKind::Pipeline(0), name)
}

fn register(number: u8) -> Storage {
    match number < isa::REGISTERS {
        true => Storage::numbered(StorageKind::Register, "$", number.into()),
        false => pipeline(isa::register_name(number)),
    }
}

pub fn datum(vector: Vector, mask: u8) -> Datum {
    Datum::floats(vector.to_bits(), mask)
}

/// The lanes of a unit's result that a register or the next adder takes.
fn result_mask(instruction: &Instruction, unit: Unit, alu: &Alu) -> u8 {
    match (unit, instruction.get(Unit::VectorAdd)) {
        (Unit::VectorMultiply, Some(Operation::Alu(add))) if add.forwarded => {
            let positions = operand_positions(instruction, Unit::VectorAdd, add);
            alu.destination.mask | selected_lanes(add.a.selectors, positions)
        }
        _ if alu.destination.mask == 0 => 1,
        _ => alu.destination.mask,
    }
}

fn operand_positions(instruction: &Instruction, unit: Unit, alu: &Alu) -> u8 {
    let summed = alu.opcode(unit).and_then(Opcode::summed_lanes);
    summed.unwrap_or_else(|| result_mask(instruction, unit, alu))
}

impl Processor<'_> {
    /// Records the comparisons and clamps that the unit is about to make.
    pub(super) fn trace_choices(
        &self,
        trace: &mut Trace,
        thread: usize,
        (decoded, unit): (&Decoded, Unit),
    ) {
        let comparison = Choice::Comparison { is_integer: false };
        let (choice, [a, b], mask) = match decoded.instruction.get(unit) {
            Some(Operation::Branch(branch)) if branch.condition != isa::Condition::ALWAYS => {
                (comparison, [self.read(&branch.a), self.read(&branch.b)], 1)
            }
            Some(Operation::Alu(alu)) => {
                let choice = match alu.opcode(unit) {
                    Some(Opcode::Ne | Opcode::Gt | Opcode::Ge | Opcode::Eq) => comparison,
                    Some(Opcode::Min | Opcode::Max) => Choice::Clamp,
                    _ => return,
                };
                (choice, self.operands(unit, alu), result_mask(&decoded.instruction, unit, alu))
            }
            _ => return,
        };
        for lane in nir::mask_lanes(mask) {
            if let [Some(a), Some(b)] = [a, b].map(|it| it.lane(lane.into())) {
                let site = (decoded.offset, 4 * unit as u8 + lane);
                trace.record_condition(thread, site, choice, a < b, [a.into(), b.into()]);
            }
        }
    }

    /// What the unit is about to read.
    pub(super) fn reads(&self, instruction: &Instruction, unit: Unit) -> Vec<Access> {
        let read = |operand: Operand, positions| {
            let contents = self.registers[usize::from(operand.register)];
            let lanes = selected_lanes(operand.selectors, positions);
            register(operand.register).holding(datum(contents, lanes))
        };
        let scalars = |operands: [Option<Operand>; 2]| {
            operands.into_iter().flatten().map(move |operand| read(operand, 1))
        };
        match instruction.get(unit) {
            Some(Operation::Varying(load)) if load.input() == VaryingInput::Register => {
                vec![read(load.source, ALL_LANES)]
            }
            Some(Operation::Varying(load)) => scalars([load.address.offset, None]).collect(),
            Some(Operation::Texture(fetch)) => {
                let coordinate = COORDINATE.holding(datum(self.flight.coordinate, ALL_LANES));
                [coordinate]
                    .into_iter()
                    .chain(scalars([fetch.level, fetch.sampler_offset]))
                    .collect()
            }
            Some(Operation::Load(access)) => {
                let memory = self.in_memory(access).into_iter();
                memory.chain(scalars([access.address.offset, None])).collect()
            }
            Some(Operation::Store(access)) if !access.reads_framebuffer() => {
                let data = read(access.data, (1 << access.address.lanes) - 1);
                [data].into_iter().chain(scalars([access.address.offset, None])).collect()
            }
            Some(Operation::Branch(branch))
                if !branch.discard && branch.condition != isa::Condition::ALWAYS =>
            {
                scalars([Some(branch.a), Some(branch.b)]).collect()
            }
            Some(Operation::Alu(alu)) => {
                let positions = operand_positions(instruction, unit, alu);
                let condition =
                    SCALAR_PRODUCT.holding(datum(Vector::splat(self.flight.scalar_product), 1));
                let first = match (alu.forwarded, unit) {
                    (false, _) => read(alu.a, positions),
                    (true, Unit::VectorAdd) => {
                        let lanes = selected_lanes(alu.a.selectors, positions);
                        VECTOR_PRODUCT.holding(datum(self.flight.vector_product, lanes))
                    }
                    (true, _) => condition,
                };
                let opcode = alu.opcode(unit);
                let second = opcode.filter(|it| it.operands() >= 2).map(|_| read(alu.b, positions));
                let condition = (opcode == Some(Opcode::Select)).then_some(condition);
                [first].into_iter().chain(second).chain(condition).collect()
            }
            _ => Vec::new(),
        }
    }

    /// What the unit has just done.
    pub(super) fn unit_operation(
        &self,
        instruction: &Instruction,
        unit: Unit,
        reads: Vec<Access>,
    ) -> UnitOperation {
        let to_register = |lanes: Lanes, value: Vector| {
            let is_written = lanes.register < isa::REGISTERS && lanes.mask != 0;
            is_written.then(|| register(lanes.register).holding(datum(value, lanes.mask)))
        };
        let (result, writes) = match (instruction.get(unit), unit.pipeline_register()) {
            (operation, Some(number)) => {
                let lanes = match operation {
                    Some(Operation::Load(access)) => access.address.lanes,
                    _ => 4,
                };
                let result = datum(self.registers[usize::from(number)], (1 << lanes) - 1);
                (result, [Some(register(number).holding(result)), None])
            }
            (Some(Operation::Varying(load)), _) => {
                let written =
                    to_register(load.destination, self.flight.coordinate.rounded(self.model));
                let coordinate = datum(self.flight.coordinate, ALL_LANES);
                let fetched =
                    instruction.get(Unit::Texture).map(|_| COORDINATE.holding(coordinate));
                (written.map_or(coordinate, |it| it.datum), [written, fetched])
            }
            (Some(Operation::Alu(alu)), _) => {
                let result = datum(self.flight.result, result_mask(instruction, unit, alu));
                let product = match unit {
                    Unit::VectorMultiply => Some(VECTOR_PRODUCT.holding(result)),
                    Unit::ScalarMultiply => {
                        Some(SCALAR_PRODUCT.holding(Datum { mask: 1, ..result }))
                    }
                    _ => None,
                };
                (result, [to_register(alu.destination, self.flight.result), product])
            }
            (Some(Operation::Store(access)), _) if access.reads_framebuffer() => {
                let filled = to_register(access.whole_register(), self.read(&access.data));
                (filled.map(|it| it.datum).unwrap_or_default(), [filled, None])
            }
            (Some(Operation::Store(access)), _) => {
                let stored = self.in_memory(access);
                (stored.map(|it| it.datum).unwrap_or_default(), [stored, None])
            }
            _ => Default::default(),
        };
        let writes = writes.into_iter().flatten().collect();
        UnitOperation { column: unit as u8, reads, result, writes }
    }

    /// The current contents of the memory that an access covers.
    fn in_memory(&self, access: &isa::Access) -> Option<Access> {
        let (first, Address { lanes, .. }) =
            (self.locate(&access.address, 0).ok()?, access.address);
        let (name, memory, first) = match access.memory {
            isa::Access::UNIFORMS => ("uniform", &self.uniforms, first),
            _ => ("stack", &self.stack, first + self.stack.len() as i64),
        };
        let first = usize::try_from(first).ok()?;
        let vector = [0, 1, 2, 3].map(|lane| *memory.get(first / 4 * 4 + lane)?).into();
        let storage = Storage::numbered(StorageKind::Memory, name, first as u32 / 4);
        Some(storage.holding(datum(vector, ((1 << lanes) - 1) << (first % 4) & ALL_LANES)))
    }
}
