//! Instruction selection: NIR without phis becomes sfn, a lane at a time.
//!
//! The output is deliberately naive. Modifiers, uniforms and the members of vectors all go through
//! moves, which later passes fold.

mod alu;
mod flatten;
mod io;
mod memory;
mod primitives;
mod texture;

use base::source::Failure;
use base::trace::{Context, Origin, PassInfo};
use cranelift_entity::EntityRef;
pub use flatten::{FLATTEN, flatten};
pub use io::export_targets;
use nir::{Op, Shader, Src};
pub use primitives::copy_shader;
use rustc_hash::FxHashMap;

use crate::ir::{Alu, Component, Fetch, Flow, Inst, Kind, Program, Source, Value, Vector};
use crate::isa::{Chip, Opcode};

pub const SELECT: PassInfo = PassInfo::required(
    "select_instructions",
    "Translates NIR to sfn: scalar values with the chip's own opcodes.",
);

/// The numbers below this are kept for the registers that the hardware fills.
const HARDWARE_REGISTERS: u32 = 4;

type Lanes = [Source; 4];

struct Selector<'a> {
    shader: &'a Shader,
    context: &'a mut Context,
    program: Program,
    /// What each lane of each NIR value has become.
    lanes: Vec<Lanes>,
    /// The origin of the NIR instruction that is being translated.
    origin: Origin,
    exact: bool,
    io: io::Io,
    storage: FxHashMap<nir::Value, memory::Storage>,
    /// The registers that arrays have taken in each channel.
    array_registers: [u32; 4],
}

pub fn select(chip: Chip, shader: &Shader, context: &mut Context) -> Result<Program, Failure> {
    let mut selector = Selector::new(chip, shader, context);
    // Most instructions make one value, and the passes add a few.
    selector.program.values.reserve(shader.body.len() * 3 / 2);
    selector.bind_inputs()?;
    selector.bind_rings();
    let mut depth = 0;
    for (position, (value, inst)) in shader.iter().enumerate() {
        if depth == 0 && matches!(inst.op, Op::If | Op::Loop) {
            selector.interpolate_for_region(position);
        }
        depth += nesting_change(inst.op);
        (selector.origin, selector.exact) = (inst.origin, inst.exact);
        selector.lanes[value.index()] = selector.select(value, inst)?;
    }
    if selector.io.ring.is_some() {
        selector.write_ring();
    } else if selector.reaches_rasteriser_or_frame() {
        selector.export_outputs()?;
    }
    Ok(selector.program)
}

fn nesting_change(op: Op) -> i32 {
    i32::from(matches!(op, Op::If | Op::Loop)) - i32::from(matches!(op, Op::EndIf | Op::EndLoop))
}

/// Calls `lane` for each of the first `width` lanes, and fills the rest with zero.
fn each_lane(width: u8, mut lane: impl FnMut(u8) -> Source) -> Lanes {
    [0, 1, 2, 3].map(|index| if index < width { lane(index) } else { Source::ZERO })
}

impl<'a> Selector<'a> {
    fn new(chip: Chip, shader: &'a Shader, context: &'a mut Context) -> Self {
        let origin = match shader.iter().next() {
            Some((_, first)) => first.origin,
            None => context.origins.synthetic(),
        };
        let mut program = Program::new(chip, shader.interface.clone());
        program.numbers = HARDWARE_REGISTERS;
        program.insts.reserve(2 * shader.body.len());
        Selector {
            shader,
            context,
            program,
            lanes: vec![[Source::ZERO; 4]; shader.insts.len()],
            origin,
            exact: false,
            io: io::Io::default(),
            storage: FxHashMap::default(),
            array_registers: [0; 4],
        }
    }

    fn select(&mut self, value: nir::Value, inst: &nir::Inst) -> Result<Lanes, Failure> {
        match inst.op {
            Op::Alu(op) => return self.alu(op, inst),
            Op::Const(bits) => return Ok(bits.map(Source::bits)),
            Op::LoadInput(io) => return Ok(self.load_input(io, inst.width)),
            Op::LoadSystemValue(system) => return self.load_system_value(system, inst.width),
            Op::LoadUniform { .. } | Op::LoadUbo { .. } => return self.load_constant(inst),
            Op::LoadReg { base } => return Ok(self.load_register(inst, base)),
            Op::Tex(tex) => return self.texture(tex, inst),
            Op::Derivative(axis) => return Ok(self.derivative(axis, inst)),
            Op::LoadPerVertexInput(io) => return self.load_vertex_input(io, inst),
            Op::LoadPatchParameter(which) => return Ok(self.patch_parameter(which, inst.width)),
            Op::LoadShared => return Ok(self.load_shared(inst)),
            Op::Undef => {}
            Op::StoreShared { mask } => self.store_shared(inst, mask),
            Op::StoreTessFactor => self.store_factor(inst),
            Op::Barrier => self.effect(Opcode::GroupBarrier, &[]),
            Op::EmitVertex => self.emit_vertex(),
            Op::EndPrimitive => self.end_primitive(),
            Op::StoreOutput { io, mask } => self.store_output(io, mask, inst.srcs[0]),
            Op::DeclReg { lanes, elements } => self.declare_register(value, lanes, elements)?,
            Op::StoreReg { base, mask } => self.store_register(inst, base, mask),
            Op::Terminate => self.effect(Opcode::KillEInt, &[Source::ZERO; 2]),
            Op::TerminateIf => {
                self.effect(Opcode::KillNeInt, &[self.lane(inst.srcs[0], 0), Source::ZERO]);
            }
            Op::If => {
                self.effect(Opcode::PredSetNeInt, &[self.lane(inst.srcs[0], 0), Source::ZERO]);
                self.flow(Flow::If);
            }
            Op::Else => self.flow(Flow::Else),
            Op::EndIf => {
                self.program.insts.pop_if(|last| matches!(last, Inst::Flow(Flow::Else, _)));
                self.flow(Flow::EndIf);
            }
            Op::Loop => self.flow(Flow::Loop),
            Op::EndLoop => self.flow(Flow::EndLoop),
            Op::Break => self.flow(Flow::Break),
            Op::Continue => self.flow(Flow::Continue),
            op => return Err(Failure::internal(format!("{op:?} should have been lowered"))),
        }
        Ok([Source::ZERO; 4])
    }

    fn lane(&self, src: Src, index: u8) -> Source {
        self.lanes[src.value.index()][usize::from(src.swizzle.lane(index))]
    }

    fn refuse(&self, message: impl Into<String>, help: &str) -> Failure {
        self.context.error(self.origin, message).with_help(help).into()
    }

    fn new_origin(&mut self) -> Origin {
        self.context.origins.made_from(self.origin)
    }

    fn new_alu(&mut self, op: Opcode, dest: Option<Value>, sources: &[Source]) -> Alu {
        Alu { exact: self.exact, ..Alu::new(op, dest, sources, self.new_origin()) }
    }

    fn push(&mut self, op: Opcode, dest: Option<Value>, sources: &[Source]) {
        let alu = self.new_alu(op, dest, sources);
        self.program.insts.push(Inst::Alu(alu));
    }

    fn effect(&mut self, op: Opcode, sources: &[Source]) {
        self.push(op, None, sources);
    }

    fn emit(&mut self, op: Opcode, sources: &[Source]) -> Source {
        let dest = self.program.new_value(Kind::Ssa);
        self.push(op, Some(dest), sources);
        dest.into()
    }

    /// The operation emitted last, for changes that `emit` has no parameter for.
    fn last_alu(&mut self) -> &mut Alu {
        let last = self.program.insts.last_mut().and_then(|inst| inst.alus_mut().last_mut());
        last.expect("an ALU operation has just been emitted")
    }

    fn flow(&mut self, flow: Flow) {
        let origin = self.new_origin();
        self.program.insts.push(Inst::Flow(flow, origin));
    }

    /// One operation across the four vector slots. Slot n gives lane n, if the mask has it.
    fn emit_joined(&mut self, op: Opcode, sources: [[Source; 2]; 4], mask: u8) -> Lanes {
        let mut alus = Vec::with_capacity(4);
        let lanes = each_lane(4, |slot| {
            let dest = (mask >> slot & 1 != 0).then(|| self.program.new_value(Kind::Ssa));
            if let Some(dest) = dest {
                (self.program[dest].channel, self.program[dest].pinned) = (slot, true);
            }
            alus.push(Alu { slot, ..self.new_alu(op, dest, &sources[usize::from(slot)]) });
            dest.map_or(Source::ZERO, Source::from)
        });
        self.program.insts.push(Inst::Group(alus));
        lanes
    }

    /// Moves the sources into one new register.
    fn gather(&mut self, sources: [Option<Source>; 4]) -> Vector {
        let mut vector = Vector::MASKED;
        let number = self.program.new_number();
        for (channel, source) in sources.into_iter().enumerate() {
            let Some(source) = source else { continue };
            let member = self.program.new_member(number, channel as u8);
            self.push(Opcode::Mov, Some(member), &[source]);
            vector.0[channel] = Component::Value(member);
        }
        vector
    }

    /// Emits the fetch. Lane n of the result is its component `first + n`.
    fn emit_fetch(&mut self, mut fetch: Fetch, first: u8, width: u8) -> Lanes {
        let number = self.program.new_number();
        let lanes = each_lane(width, |lane| {
            let result = self.program.new_member(number, first + lane);
            fetch.results[usize::from(first + lane)] = Some(result);
            result.into()
        });
        self.program.insts.push(Inst::Fetch(Box::new(fetch)));
        lanes
    }
}
