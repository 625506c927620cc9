//! Selects loads and stores: of inputs, outputs, uniforms and arrays, and of NIR's registers.

use base::machine::{Binding, Layout, Location, Port, Scalar, TRUE, UniformWord};
use base::source::Failure;
use nir::{AluOp, Op, Shader, Src, Value, mask_lanes};

use super::Selector;
use crate::isa::{Address, Opcode, Operand, Space};

/// Uniforms stay where the API has them. Each location of an input or output gets the next vector.
pub fn layout(shader: &Shader) -> Layout {
    let bind = |ports: &[Port]| {
        let vectors = (0..).zip(ports.chunk_by(|a, b| a.location == b.location));
        let bindings = vectors.flat_map(|(slot, ports)| {
            ports.iter().map(move |&Port { location, component, scalar, .. }| Binding {
                location,
                component,
                slot,
                lane: component,
                scalar,
            })
        });
        bindings.collect()
    };
    let ends = shader.iter().map(|(_, inst)| match inst.op {
        Op::LoadUniform { base, range, .. } => base + range,
        Op::LoadUbo { .. } if shader.constant(inst.srcs[0]) == Some(0) => {
            shader.interface.uniforms.buffer_slots.first().copied().unwrap_or(0)
        }
        _ => 0,
    });
    let scalars = 0..4 * ends.max().unwrap_or(0);
    let mut layout = Layout {
        uniforms: scalars.map(|index| UniformWord::Copy { buffer: 0, index }).collect(),
        inputs: bind(&shader.interface.inputs),
        outputs: bind(&shader.interface.outputs),
        ..Layout::default()
    };
    layout.report_conventions(&shader.interface, TRUE);
    layout
}

/// A vector in memory: the one at `offset` plus the value of `index`.
#[derive(Clone, Copy)]
struct Vector {
    space: Space,
    index: Operand,
    offset: i32,
}

impl Vector {
    fn lane(self, lane: u8) -> Address {
        Address { space: self.space, offset: self.offset, lane }
    }
}

impl Selector<'_> {
    pub(super) fn access(&mut self, value: Value, inst: &nir::Inst) -> Result<(), Failure> {
        let srcs = &inst.srcs[..];
        match inst.op {
            Op::LoadInput(io) => {
                let vector = self.port(Space::Input, io.location)?;
                self.load(value, vector, io.component, inst.scalar);
            }
            Op::StoreOutput { io, mask } => {
                let vector = self.port(Space::Output, io.location)?;
                self.store(srcs[0], vector, io.component, mask);
            }
            Op::LoadSystemValue(which) => {
                self.load(
                    value,
                    self.vector(Space::System, which as u32, None),
                    0,
                    which.shape().0,
                );
            }
            Op::LoadUniform { base, component, stored, .. } => {
                self.load(
                    value,
                    self.vector(Space::Uniform(0), base, srcs.first()),
                    component,
                    stored,
                );
            }
            Op::LoadUbo { component, stored, .. } => {
                self.load_from_block(value, srcs, component, stored)?
            }
            Op::DeclReg { lanes, elements: 0 } => {
                for lane in 0..usize::from(lanes) {
                    self.lanes[value][lane] = Operand::Register(self.program.new_register());
                }
            }
            Op::DeclReg { .. } => {
                self.check_number(self.arrays, "array", "indexed arrays")?;
                self.lanes[value][0] = Operand::Constant(self.arrays);
                self.arrays += 1;
            }
            Op::LoadReg { base } => match self.element(base, srcs) {
                Some(vector) => self.load(value, vector, 0, inst.scalar),
                None => self.define(value, |it, lane| {
                    it.compute(
                        Opcode::Alu(AluOp::Mov),
                        &[it.lanes[srcs[0].value][usize::from(lane)]],
                    )
                }),
            },
            Op::StoreReg { base, mask } => match self.element(base, &srcs[1..]) {
                Some(vector) => self.store(srcs[0], vector, 0, mask),
                None => mask_lanes(mask).for_each(|lane| {
                    let dest = self.lanes[srcs[1].value][usize::from(lane)].register();
                    self.emit(Opcode::Alu(AluOp::Mov), dest, &[self.operand(srcs[0].lane(lane))]);
                }),
            },
            _ => {
                let message = "the textbook machine has no operation for this";
                return Err(self.context.error(self.origin, message).into());
            }
        }
        Ok(())
    }

    fn port(&self, space: Space, location: Location) -> Result<Vector, Failure> {
        let Layout { inputs, outputs, .. } = &*self.program.layout;
        let mut bindings = if space == Space::Input { inputs } else { outputs }.iter();
        let binding = bindings.find(|it| it.location == location);
        let binding = binding.ok_or_else(|| Failure::internal("the interface lacks a location"))?;
        Ok(self.vector(space, binding.slot, None))
    }

    /// `address` is a register of NIR, and perhaps an index. Only an array is in memory.
    fn element(&self, base: u32, address: &[Src]) -> Option<Vector> {
        let Operand::Constant(number) = self.lanes[address[0].value][0] else { return None };
        Some(self.vector(Space::Array(number), base, address.get(1)))
    }

    /// A constant term of the index goes into the offset, so `x[i + 1]` needs no addition.
    fn vector(&self, space: Space, base: u32, index: Option<&Src>) -> Vector {
        let terms = match index.map(|&src| (src, self.producer(src))) {
            Some((_, Some((AluOp::Iadd, &[a, b]))))
                if self.shader.is_constant(a) || self.shader.is_constant(b) =>
            {
                vec![a, b]
            }
            other => Vec::from_iter(other.map(|it| it.0)),
        };
        let mut vector = Vector { space, index: Operand::ZERO, offset: base as i32 };
        for term in terms {
            match self.operand(term) {
                Operand::Constant(bits) => vector.offset = vector.offset.wrapping_add(bits as i32),
                register => vector.index = register,
            }
        }
        vector
    }

    fn load(&mut self, value: Value, vector: Vector, component: u8, stored: Scalar) {
        let conversion = match stored {
            _ if self.shader[value].scalar != Scalar::Float => None,
            Scalar::Float => None,
            Scalar::Int => Some(AluOp::I2f),
            Scalar::Uint => Some(AluOp::U2f),
            Scalar::Bool => Some(AluOp::B2f),
        };
        self.define(value, |it, lane| {
            let loaded = it.compute(Opcode::Load(vector.lane(component + lane)), &[vector.index]);
            conversion.map_or(loaded, |op| it.compute(Opcode::Alu(op), &[loaded]))
        });
    }

    /// An operation names its buffer, so an array of blocks is indexed by loading from each.
    fn load_from_block(
        &mut self,
        value: Value,
        srcs: &[Src],
        component: u8,
        stored: Scalar,
    ) -> Result<(), Failure> {
        let (buffer, count) =
            (self.operand(srcs[0]), self.shader.interface.uniforms.buffer_slots.len());
        let buffers =
            if let Operand::Constant(only) = buffer { only..only + 1 } else { 1..count as u32 };
        for number in buffers.clone() {
            self.check_number(number, "block", "uniform buffers")?;
            let earlier = self.lanes[value];
            self.load(
                value,
                self.vector(Space::Uniform(number), 0, srcs.get(1)),
                component,
                stored,
            );
            if number > buffers.start {
                let is_it =
                    self.compute(Opcode::Alu(AluOp::Ieq), &[buffer, Operand::Constant(number)]);
                self.define(value, |it, lane| {
                    let [new, old] = [it.lanes[value], earlier].map(|it| it[usize::from(lane)]);
                    it.compute(Opcode::Alu(AluOp::Bcsel), &[is_it, new, old])
                });
            }
        }
        Ok(())
    }

    fn store(&mut self, stored: Src, vector: Vector, component: u8, mask: u8) {
        for lane in mask_lanes(mask) {
            let operands = [vector.index, self.operand(stored.lane(lane))];
            self.emit(Opcode::Store(vector.lane(component + lane)), None, &operands);
        }
    }
}
