//! Describes decoded instructions. Each is a block, and its units run stage by stage.

use std::array::from_fn;

use backend::proof::{Builder, Exit, Site, Term, Unproved};
use base::machine::{ROWS_REVERSED, Storage, StorageKind};
use half::f16;

use super::operations::{self, Arithmetic, Arrays, Lookup, StackAddress, UNDEFINED, Vector};
use crate::code::PixelCode;
use crate::ir::{Op, Program};
use crate::isa::{
    self, Access, Alu, Branch, Condition, Decoded, Lanes, Operand, Operation, Unit, Varying,
    VaryingInput,
};
use crate::sim::STACK_SIZE;

fn register(number: u8) -> Storage {
    Storage::numbered(StorageKind::Register, "$", number.into())
}

struct Describer<'a> {
    builder: &'a mut Builder,
    code: &'a PixelCode,
    arrays: &'a Arrays,
    /// The result of each unit of this instruction that has run.
    results: [Vector; Unit::COUNT],
    /// The register writes that take effect when the current stage ends.
    writes: Vec<(Lanes, Vector, Site)>,
}

/// `assigned` only says which array an indexed access is meant for. If that is wrong, the proof fails.
pub fn describe(
    builder: &mut Builder,
    (code, assigned): (&PixelCode, &Program),
    instructions: &[Decoded],
    arrays: &Arrays,
) -> Result<(), Unproved> {
    let results = [UNDEFINED; Unit::COUNT];
    let mut describer = Describer { builder, code, arrays, results, writes: Vec::new() };
    let mut words = assigned.words();
    for (index, Decoded { instruction, .. }) in instructions.iter().enumerate() {
        let (word, mut stage, mut exit) = (words.next(), 0, Exit::Jump(index + 1));
        describer.results = results;
        for unit in Unit::in_pipeline_order() {
            let Some(operation) = instruction.get(unit) else { continue };
            if std::mem::replace(&mut stage, unit.stage()) != unit.stage() {
                describer.end_stage();
            }
            describer.builder.site = Site { noun: "word", number: index as u32, unit: unit.name() };
            if let Operation::Branch(branch) = operation {
                exit = describer.branch(branch, instructions, index)?;
            } else {
                let intended = word.and_then(|word| assigned.node_in(word, unit));
                describer.operate(unit, operation, intended.map(|node| node.op))?;
            }
        }
        describer.end_stage();
        if instruction.stop && exit != Exit::Discard {
            describer.write_outputs();
            exit = Exit::Stop;
        }
        describer.builder.end_block(index, exit)?;
    }
    Ok(())
}

impl Describer<'_> {
    fn unsupported(&self, what: &'static str) -> Unproved {
        Unproved::Unsupported(self.builder.site, what)
    }

    fn end_stage(&mut self) {
        let (current, mut earlier) = (self.builder.site, Lanes::default());
        for (lanes, value, site) in self.writes.drain(..) {
            self.builder.site = site;
            let storage = register(lanes.register);
            operations::write(self.builder, storage, lanes.mask, value);
            if lanes.overlaps(earlier) {
                operations::write(self.builder, storage, lanes.mask & earlier.mask, UNDEFINED);
            }
            earlier = lanes;
        }
        self.builder.site = current;
    }

    fn write(&mut self, lanes: Lanes, value: Vector) {
        if lanes.register < isa::REGISTERS {
            self.writes.push((lanes, value, self.builder.site));
        }
    }

    fn write_outputs(&mut self) {
        for output in &self.code.layout.outputs {
            let value = self.builder.read(register(output.slot as u8), output.lane);
            operations::output(self.builder, output.location.0, output.component, value);
        }
    }

    fn read(&mut self, operand: &Operand) -> Vector {
        let vector = match Unit::of_pipeline_register(operand.register) {
            Some(unit) => self.results[unit as usize],
            None => operations::read(self.builder, register(operand.register)),
        };
        self.swizzled(vector, operand)
    }

    fn swizzled(&mut self, vector: Vector, operand: &Operand) -> Vector {
        let Operand { selectors, absolute, negate, .. } = *operand;
        operations::swizzled(self.builder, vector, (selectors, absolute, negate))
    }

    /// Keeps a unit's result for the later stages.
    fn produce(&mut self, unit: Unit, value: Vector) -> Vector {
        let name = match unit {
            Unit::VectorMultiply => "^v0",
            Unit::ScalarMultiply => "^s0",
            _ => unit.pipeline_register().map_or(unit.name(), isa::register_name),
        };
        let storage = Storage::named(StorageKind::Pipeline(0), name);
        self.results[unit as usize] = operations::hold(self.builder, storage, value);
        self.results[unit as usize]
    }

    fn operate(
        &mut self,
        unit: Unit,
        operation: &Operation,
        intended: Option<Op>,
    ) -> Result<(), Unproved> {
        let value = match operation {
            Operation::Alu(alu) => return self.calculate(unit, alu),
            Operation::Varying(load) => return self.load_varying(load),
            Operation::Constant(values) => {
                values.map(|bits| operations::constant(self.builder, f16::from_bits(bits).to_f32()))
            }
            Operation::Texture(fetch) if fetch.sampler_offset.is_none() => Lookup {
                sampler: fetch.sampler,
                kind: fetch.kind,
                coordinate: self.results[Unit::Varying as usize],
                level: fetch.level.map(|level| self.read(&level)[0]),
                is_explicit: fetch.explicit_level && fetch.level.is_some(),
            }
            .texel(self.builder, &self.code.interface),
            Operation::Load(access) if access.memory == Access::UNIFORMS => {
                self.uniforms(access)?
            }
            Operation::Load(access) => {
                let address = self.stack_address(access, intended)?;
                operations::load_stack(self.builder, address)
            }
            Operation::Store(access) if access.memory == Access::FRAMEBUFFER_COLOR => {
                let color = operations::frame_color(self.builder);
                let color = self.produce(unit, color);
                operations::write(self.builder, register(access.data.register), 15, color);
                return Ok(());
            }
            Operation::Store(access) => {
                let (address, data) =
                    (self.stack_address(access, intended)?, self.read(&access.data));
                operations::store_stack(self.builder, address, data);
                return Ok(());
            }
            _ => return Err(self.unsupported("an indexed sampler")),
        };
        self.produce(unit, value);
        Ok(())
    }

    fn load_varying(&mut self, load: &Varying) -> Result<(), Unproved> {
        let isa::Address { lanes, index, offset } = load.address;
        let input = match load.input() {
            VaryingInput::Memory if offset.is_some() => {
                return Err(self.unsupported("an indexed varying"));
            }
            VaryingInput::Memory => {
                let first = i64::from(index) * i64::from(lanes);
                operations::interpolated(self.builder, &self.code.layout.inputs, first, lanes)
            }
            VaryingInput::Register => self.read(&load.source),
            special => operations::special_input(self.builder, special),
        };
        let prepared = operations::prepared(self.builder, load.preparation(), input);
        let coordinate = self.produce(Unit::Varying, prepared);
        let rounded = operations::rounded(self.builder, coordinate);
        self.write(load.destination, rounded);
        Ok(())
    }

    fn uniforms(&mut self, access: &Access) -> Result<Vector, Unproved> {
        let isa::Address { lanes: 4, index, offset } = access.address else {
            return Err(self.unsupported("a narrow load"));
        };
        let offset = offset.map(|offset| self.read(&offset)[0]);
        let mut row = |slot: i64| -> Vector {
            from_fn(|lane| {
                let position = usize::try_from(4 * slot + lane as i64).ok();
                let word = position.and_then(|it| self.code.layout.uniforms.get(it));
                operations::uniform(self.builder, word)
            })
        };
        let Some(offset) = offset else { return Ok(row(index.into())) };
        let rows: Vec<_> = (0..self.arrays.uniform_slots.into()).map(row).collect();
        Ok(operations::load_row(self.builder, offset, -i64::from(index), &rows))
    }

    fn stack_address(
        &mut self,
        access: &Access,
        intended: Option<Op>,
    ) -> Result<StackAddress, Unproved> {
        let size = self.code.layout.state.get(STACK_SIZE).map_or(0, |&slots| i64::from(slots));
        let slot = size + i64::from(access.address.index);
        if access.memory != Access::STACK || access.address.lanes != 4 {
            return Err(self.unsupported("an access that is not to four lanes of the stack"));
        }
        let index = match (access.address.offset, intended.and_then(|op| self.arrays.reach(op))) {
            (None, _) if (0..size).contains(&slot) => None,
            (Some(offset), Some(reach)) if i64::from(reach.end) <= size => {
                Some((self.read(&offset)[0], reach))
            }
            _ => return Err(self.unsupported("an access outside the stack's arrays")),
        };
        Ok(StackAddress { slot, index })
    }

    fn calculate(&mut self, unit: Unit, alu: &Alu) -> Result<(), Unproved> {
        let opcode = alu.opcode(unit).ok_or_else(|| self.unsupported("an unknown opcode"))?;
        let condition: Term = self.results[Unit::ScalarMultiply as usize][0];
        let a = match (alu.forwarded, unit) {
            (false, _) => self.read(&alu.a),
            (true, Unit::VectorAdd) => {
                self.swizzled(self.results[Unit::VectorMultiply as usize], &alu.a)
            }
            (true, _) => self.swizzled([condition; 4], &alu.a),
        };
        let arithmetic = Arithmetic {
            opcode,
            scale: alu.scale(unit),
            modifier: alu.modifier,
            operands: [a, self.read(&alu.b)],
            condition,
            mask: alu.destination.mask,
            reverses_rows: self.code.layout.state.get(ROWS_REVERSED) == Some(&1),
        };
        let result = arithmetic.result(self.builder);
        let result = self.produce(unit, result);
        // Whether the store and the branch would see the old value or the new is unknown.
        if unit == Unit::Combine {
            let Lanes { register: number, mask } = alu.destination;
            operations::write(self.builder, register(number), mask, UNDEFINED);
        }
        self.write(alu.destination, result);
        Ok(())
    }

    fn branch(&mut self, branch: &Branch, all: &[Decoded], index: usize) -> Result<Exit, Unproved> {
        if branch.discard {
            return Ok(Exit::Discard);
        }
        let target = all[index].find_target(all, branch.target);
        let Some(target) = target.filter(|_| !all[index].instruction.stop) else {
            return Err(self.unsupported("a branch that leads nowhere"));
        };
        let discards = all[target].instruction.discards();
        if branch.condition == Condition::ALWAYS {
            return Ok(if discards { Exit::Discard } else { Exit::Jump(target) });
        }
        let operands = [branch.a, branch.b].map(|operand| self.read(&operand)[0]);
        let condition = operations::condition(self.builder, branch.condition, operands);
        if discards {
            self.builder.discard_if(condition);
            return Ok(Exit::Jump(index + 1));
        }
        let held = Storage::named(StorageKind::Pipeline(0), "the condition");
        let condition = self.builder.hold(held, Builder::WHOLE, condition);
        Ok(Exit::Branch(condition, [target, index + 1]))
    }
}
