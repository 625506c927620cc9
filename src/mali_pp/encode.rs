//! Encodes scheduled and allocated ppir as instructions, and lays out their data.

use std::collections::BTreeMap;

use base::machine::{Binding, Layout, Scalar, UniformWord};
use cranelift_entity::{EntityRef, PrimaryMap};
use nir::mask_lanes;
use rustc_hash::FxHashMap;

use crate::ir::{BlockId, Immediate, Node, Op, Operand, Program, Row, Source, Word};
use crate::isa::{
    self, Access, Address, Alu, Branch, CombinerForm, Condition, IDENTITY, Instruction, Lanes,
    Opcode, Operation, Preparation, Texture, Unit, Varying, VaryingInput,
};
use crate::sim::STACK_SIZE;

struct Encoder<'a> {
    program: &'a Program,
    /// The contents of uniform memory. `row_slots` finds each row that a word loads without an
    /// index.
    rows: Vec<Row>,
    row_slots: FxHashMap<Row, usize>,
}

pub fn encode(program: &Program) -> (Vec<u32>, Layout) {
    let rows = program.indexed_uniforms.clone();
    let mut encoder = Encoder { program, rows, row_slots: FxHashMap::default() };
    let (mut instructions, mut starts) = (Vec::new(), PrimaryMap::<BlockId, usize>::new());
    for block in program.blocks.values() {
        starts.push(instructions.len());
        instructions.extend(block.words.iter().map(|word| encoder.instruction(word)));
        if block.stops
            && let Some(last) = instructions.last_mut()
        {
            last.stop = true;
        }
    }
    link(&mut instructions, &starts);
    let mut dwords = Vec::new();
    instructions.iter().for_each(|instruction| isa::encode(instruction, &mut dwords));
    (dwords, encoder.layout(&instructions))
}

/// Fills in the fields that depend on other instructions, and turns branch targets from block
/// numbers into offsets.
fn link(instructions: &mut [Instruction], starts: &PrimaryMap<BlockId, usize>) {
    let counts: Vec<u8> = instructions.iter().map(Instruction::count).collect();
    let offsets =
        counts.iter().scan(0, |end, &count| Some(std::mem::replace(end, *end + i32::from(count))));
    let offsets: Vec<i32> = offsets.collect();
    for (index, instruction) in instructions.iter_mut().enumerate() {
        instruction.next_count = counts.get(index + 1).copied().unwrap_or(0);
        instruction.prefetch = instruction.next_count != 0;
        if let Some(Operation::Branch(branch)) = &mut instruction.operations[Unit::Branch as usize]
            && !branch.discard
        {
            let target = starts[BlockId::new(branch.target as usize)];
            (branch.target, branch.target_count) =
                (offsets[target] - offsets[index], counts[target]);
        }
    }
}

fn vector(operand: &Operand) -> isa::Operand {
    let register = match operand.source {
        Source::Register(register) => register.index() as u8,
        // A multiplier's result has no register number. The adder's `forwarded` bit selects it.
        Source::Pipeline(unit) => unit.pipeline_register().unwrap_or(0),
        Source::Immediate(_) => unreachable!("scheduling moves immediates into their word"),
    };
    let Operand { selectors, absolute, negate, .. } = *operand;
    isa::Operand { register, selectors, absolute, negate }
}

/// The scalar that an operand gives the first position of `mask`.
fn scalar(operand: &Operand, mask: u8) -> isa::Operand {
    vector(&operand.broadcast(mask.trailing_zeros() as u8))
}

/// Normalises the selectors of the positions that are not computed, so that more swizzles become
/// the identity.
fn normalized(operand: &Operand, positions: u8) -> isa::Operand {
    let first = operand.selectors[positions.trailing_zeros() as usize];
    let selector = |position: u8| operand.selectors[usize::from(position)];
    let in_order = mask_lanes(positions).all(|position| selector(position) == position);
    let selectors = IDENTITY.map(|it| if positions >> it & 1 != 0 { selector(it) } else { first });
    vector(&Operand { selectors: if in_order { IDENTITY } else { selectors }, ..*operand })
}

fn destination(node: &Node) -> Option<Lanes> {
    node.written().map(|register| Lanes { register: register.index() as u8, mask: node.mask })
}

fn alu(node: &Node, unit: Unit, opcode: Opcode, scale: i8) -> Alu {
    let is_vector = matches!(unit, Unit::VectorMultiply | Unit::VectorAdd);
    let operand = |index: usize| match node.operands.get(index) {
        Some(operand) if is_vector => normalized(operand, node.positions(index)),
        Some(operand) => scalar(operand, node.mask),
        None => isa::Operand::default(),
    };
    let mut alu = Alu {
        // The combiner's multiply has no number. Its form, which is set below, selects it.
        number: opcode.number(unit).unwrap_or(0) | (scale as u8 & 7),
        form: CombinerForm::Function,
        a: operand(0),
        b: operand(1),
        forwarded: unit
            .forwarder()
            .is_some_and(|it| node.operands[0].source == Source::Pipeline(it)),
        destination: destination(node).unwrap_or_default(),
        modifier: node.modifier,
    };
    if alu.forwarded && !is_vector {
        alu.a.selectors = [0; 4];
    }
    if unit == Unit::Combine
        && let Some(index) = node.combiner_scalar()
    {
        // The vector has no modifiers, so the scalar takes its sign.
        let other = normalized(&node.operands[1 - index], node.mask);
        alu.a =
            isa::Operand { negate: node.operands[index].negate ^ other.negate, ..operand(index) };
        alu.b = isa::Operand { negate: false, ..other };
        alu.form = CombinerForm::Multiply;
    }
    alu
}

fn varying(
    node: &Node,
    input: VaryingInput,
    preparation: Preparation,
    address: Address,
) -> Varying {
    Varying {
        form: Varying::form_of(input, preparation).expect("selection uses only existing forms"),
        address,
        source: node
            .operands
            .first()
            .map(|operand| {
                // Unused lanes of a coordinate repeat a lane that has a value.
                let first = operand.selectors[node.mask.trailing_zeros() as usize];
                let selector = |it: u8| {
                    if node.mask >> it & 1 != 0 {
                        operand.selectors[usize::from(it)]
                    } else {
                        first
                    }
                };
                vector(&Operand { selectors: IDENTITY.map(selector), ..*operand })
            })
            .unwrap_or_default(),
        destination: destination(node).unwrap_or(Lanes {
            register: Varying::NO_REGISTER,
            mask: Varying::loadable_mask(node.mask),
        }),
    }
}

impl Encoder<'_> {
    fn instruction(&mut self, word: &Word) -> Instruction {
        let operations = Unit::ALL.map(|unit| {
            word[unit as usize].map(|id| self.operation(&self.program.nodes[id], unit))
        });
        let instruction = Instruction { operations, ..Instruction::default() };
        Instruction { sync: instruction.needs_sync(), ..instruction }
    }

    fn operation(&mut self, node: &Node, unit: Unit) -> Operation {
        let operand = |index: usize| node.operands.get(index).map(|operand| scalar(operand, 1));
        let access = |memory, index, offset| Access {
            memory,
            address: Address { lanes: 4, index, offset },
            ..Access::default()
        };
        let stack_index = |slot: u32| slot as i32 - self.program.stack_slots as i32;
        let store = |slot, offset| {
            let data = isa::Operand { selectors: IDENTITY, ..vector(&node.operands[0]) };
            Operation::Store(Access { data, ..access(Access::STACK, stack_index(slot), offset) })
        };
        let branch = |condition, target: usize| {
            let [a, b] = [0, 1].map(|index| operand(index).unwrap_or_default());
            Branch { condition, a, b, target: target as i32, ..Branch::default() }
        };
        match node.op {
            Op::Alu { opcode, scale } => Operation::Alu(alu(node, unit, opcode, scale)),
            Op::Immediate(row) if unit == Unit::Load => {
                Operation::Load(access(Access::UNIFORMS, self.row_slot(row) as i32, None))
            }
            Op::Immediate(row) => Operation::Constant(row.map(|value| match value {
                Immediate::Constant(bits) => bits,
                _ => 0,
            })),
            Op::Varying { input, preparation, index, lanes } => {
                let address = Address { lanes, index: index.into(), offset: None };
                Operation::Varying(varying(node, input, preparation, address))
            }
            Op::Texture { sampler, cube, explicit_level } => Operation::Texture(Texture {
                sampler,
                sampler_offset: None,
                kind: if cube { Texture::CUBE } else { 0 },
                level: operand(0),
                explicit_level,
            }),
            Op::LoadUniform { slot } => {
                Operation::Load(access(Access::UNIFORMS, slot as i32, operand(0)))
            }
            Op::LoadStack { slot, .. } => {
                Operation::Load(access(Access::STACK, stack_index(slot), operand(0)))
            }
            Op::StoreStack { slot, .. } => store(slot, operand(1)),
            Op::Spill { slot } => store(slot, None),
            Op::FrameColor => {
                let register =
                    node.written().expect("the colour goes to a register").as_u32() as u8;
                let data = isa::Operand { register, ..isa::Operand::default() };
                Operation::Store(Access {
                    memory: Access::FRAMEBUFFER_COLOR,
                    data,
                    ..Access::default()
                })
            }
            Op::Branch { condition, target } => {
                Operation::Branch(branch(condition, target.index()))
            }
            Op::DiscardIf(condition) => {
                Operation::Branch(branch(condition, self.program.blocks.len() - 1))
            }
            Op::Discard => {
                Operation::Branch(Branch { discard: true, ..branch(Condition::ALWAYS, 0) })
            }
        }
    }

    fn row_slot(&mut self, row: Row) -> usize {
        if let Some(slot) = row.iter().find_map(|value| value.fixed_slot()) {
            return slot as usize;
        }
        *self.row_slots.entry(row).or_insert_with(|| {
            self.rows.push(row);
            self.rows.len() - 1
        })
    }

    fn layout(&self, instructions: &[Instruction]) -> Layout {
        let program = self.program;
        let uniform = |&value: &Immediate| match (value, value.constant()) {
            (Immediate::Uniform(index) | Immediate::FixedUniform(index), _) => {
                program.uniforms[index as usize]
            }
            (_, Some(constant)) => UniformWord::Constant(constant.to_bits()),
            _ => UniformWord::Unused,
        };
        let outputs = program.outputs.iter().flat_map(|output| {
            let (location, slot) = (output.location, output.register.as_u32());
            let bind = move |lane| Binding {
                location,
                component: lane,
                slot,
                lane,
                scalar: Scalar::Float,
            };
            mask_lanes(output.mask).map(bind)
        });
        let discards = program.iter().any(|(_, id)| program.nodes[id].op == Op::Discard);
        let state = [
            (STACK_SIZE, program.stack_slots),
            ("discards", discards.into()),
            ("first_instruction_count", instructions.first().map_or(0, Instruction::count).into()),
        ];
        let mut layout = Layout {
            uniforms: self.rows.iter().flatten().map(uniform).collect(),
            inputs: program.inputs.clone(),
            outputs: outputs.collect(),
            state: BTreeMap::new(),
        };
        layout.state.extend(state.map(|(name, value)| (name.to_owned(), value)));
        layout
    }
}
