//! Describes ppir that is not yet scheduled.

use backend::proof::{Builder, Exit, Term, Unproved};
use base::machine::{Storage, StorageKind};
use cranelift_entity::EntityRef;
use nir::mask_lanes;

use super::operations::{self, Arithmetic, Arrays, Lookup, StackAddress, UNDEFINED, Vector};
use crate::ir::{BlockId, Immediate, Node, Op, Operand, Program, Reg, Row, Source, Target};
use crate::isa::{Condition, Texture, Unit, VaryingInput};

const RESULT: Storage = Storage::named(StorageKind::Pipeline(0), "result");

fn register(register: Reg) -> Storage {
    Storage::numbered(StorageKind::Register, "reg_", register.as_u32())
}

fn pipeline(unit: Unit) -> Storage {
    Storage::named(StorageKind::Pipeline(0), unit.name())
}

struct Describer<'a> {
    builder: &'a mut Builder,
    program: &'a Program,
    arrays: &'a Arrays,
}

pub fn describe(builder: &mut Builder, program: &Program, arrays: &Arrays) -> Result<(), Unproved> {
    let (mut describer, end) = (Describer { builder, program, arrays }, program.blocks.len());
    for (id, block) in &program.blocks {
        let next = if block.stops { end } else { id.index() + 1 };
        let mut exit = Exit::Jump(next);
        for &node in &block.nodes {
            exit = describer.node(&program.nodes[node], next).unwrap_or(exit);
        }
        describer.builder.end_block(id.index(), exit)?;
    }
    for output in &program.outputs {
        for lane in mask_lanes(output.mask) {
            let value = builder.read(register(output.register), lane);
            operations::output(builder, output.location.0, lane, value);
        }
    }
    builder.end_block(end, Exit::Stop)
}

impl Describer<'_> {
    /// Returns the block's exit, if the node decides it.
    fn node(&mut self, node: &Node, next: usize) -> Option<Exit> {
        let operand = |index: usize| node.operands.get(index).map(|it| self.read(it));
        let operands = [0, 1].map(operand);
        let [a, b] = operands.map(|it| it.unwrap_or(UNDEFINED));
        let result = match node.op {
            Op::Discard => return Some(Exit::Discard),
            Op::Branch { condition, target } if !self.discards_at_once(target) => {
                let condition = operations::condition(self.builder, condition, [a[0], b[0]]);
                return Some(Exit::Branch(condition, [target.index(), next]));
            }
            Op::Branch { condition, .. } | Op::DiscardIf(condition) => {
                if condition == Condition::ALWAYS {
                    return Some(Exit::Discard);
                }
                let condition = operations::condition(self.builder, condition, [a[0], b[0]]);
                self.builder.discard_if(condition);
                return None;
            }
            Op::StoreStack { slot, .. } | Op::Spill { slot } => {
                let mut data = UNDEFINED;
                mask_lanes(node.mask).map(usize::from).for_each(|lane| data[lane] = a[lane]);
                let address = self.address(node, slot, operands[1]);
                operations::store_stack(self.builder, address, data);
                return None;
            }
            _ => self.value(node, operands),
        };
        let result = operations::hold(self.builder, RESULT, result);
        match node.target {
            Target::None => {}
            Target::Register(target) => {
                operations::write(self.builder, register(target), node.mask, result);
            }
            Target::Pipeline(unit @ Unit::ScalarMultiply) => {
                let scalar = result[node.mask.trailing_zeros() as usize % 4];
                operations::write(self.builder, pipeline(unit), 15, [scalar; 4]);
            }
            Target::Pipeline(unit) => operations::write(self.builder, pipeline(unit), 15, result),
        }
        None
    }

    fn value(&mut self, node: &Node, operands: [Option<Vector>; 2]) -> Vector {
        let (program, [a, b]) = (self.program, operands.map(|it| it.unwrap_or(UNDEFINED)));
        match node.op {
            Op::Alu { opcode, scale } => {
                let condition = self.builder.read(pipeline(Unit::ScalarMultiply), 0);
                let (modifier, mask, operands) = (node.modifier, node.mask, [a, b]);
                let reverses_rows = program.reverses_rows();
                Arithmetic { opcode, scale, modifier, operands, condition, mask, reverses_rows }
                    .result(self.builder)
            }
            Op::Immediate(row) => self.row(&row),
            Op::Varying { input, preparation, index, lanes } => {
                let first = i64::from(index) * i64::from(lanes);
                let vector = match input {
                    VaryingInput::Memory => {
                        operations::interpolated(self.builder, &program.inputs, first, lanes)
                    }
                    VaryingInput::Register => a,
                    special => operations::special_input(self.builder, special),
                };
                let vector = operations::prepared(self.builder, preparation, vector);
                match node.target {
                    Target::Register(_) => operations::rounded(self.builder, vector),
                    _ => vector,
                }
            }
            Op::Texture { sampler, cube, explicit_level: is_explicit } => {
                let coordinate = operations::read(self.builder, pipeline(Unit::Varying));
                let kind = if cube { Texture::CUBE } else { 0 };
                let level = operands[0].map(|it| it[0]);
                Lookup { sampler, kind, coordinate, level, is_explicit }
                    .texel(self.builder, &program.interface)
            }
            Op::FrameColor => operations::frame_color(self.builder),
            Op::LoadUniform { slot } => {
                let rows: Vec<_> = program.indexed_uniforms.iter().map(|it| self.row(it)).collect();
                match operands[0] {
                    Some([index, ..]) => {
                        operations::load_row(self.builder, index, -i64::from(slot), &rows)
                    }
                    None => rows[slot as usize],
                }
            }
            Op::LoadStack { slot, .. } => {
                let address = self.address(node, slot, operands[0]);
                operations::load_stack(self.builder, address)
            }
            _ => unreachable!("the other operations have no result"),
        }
    }

    fn discards_at_once(&self, block: BlockId) -> bool {
        let last = self.program.blocks[block].nodes.last();
        last.is_some_and(|&it| self.program.nodes[it].op == Op::Discard)
    }

    fn address(&self, node: &Node, slot: u32, offset: Option<Vector>) -> StackAddress {
        let reach = || self.arrays.reach(node.op).expect("an indexed access names its array");
        StackAddress { slot: slot.into(), index: offset.map(|it| (it[0], reach())) }
    }

    fn row(&mut self, row: &Row) -> Vector {
        row.map(|value| match (value, value.constant()) {
            (Immediate::Uniform(index) | Immediate::FixedUniform(index), _) => {
                operations::uniform(self.builder, self.program.uniforms.get(index as usize))
            }
            (_, Some(constant)) => operations::constant(self.builder, constant),
            _ => Term::UNDEFINED,
        })
    }

    fn read(&mut self, operand: &Operand) -> Vector {
        let vector = match operand.source {
            Source::Register(source) => operations::read(self.builder, register(source)),
            Source::Pipeline(unit) => operations::read(self.builder, pipeline(unit)),
            Source::Immediate(id) => match &self.program.nodes[id].op {
                Op::Immediate(row) => self.row(row),
                _ => unreachable!("an immediate operand names a row"),
            },
        };
        let Operand { selectors, absolute, negate, .. } = *operand;
        operations::swizzled(self.builder, vector, (selectors, absolute, negate))
    }
}
