//! Gives attributes, varyings and indexed arrays their places, and translates their loads and stores.

use std::ops::Range;

use base::machine::{Binding, Location, MesaLayout, Port, Scalar, UniformWord};
use base::source::{Diagnostic, Failure};
use base::trace::Context;
use cranelift_entity::EntityRef;
use nir::{Inst, Io, Shader, Src, Value, mask_lanes};
use rustc_hash::FxHashMap;
use view::Sort;

use super::Lowering;
use crate::ir::{Op, Operand, Program, UniformId, Variable};
use crate::isa::{ATTRIBUTES, MEMORY_SLOTS, Opcode, VARYINGS};
use crate::limits::out_of_memory;

#[derive(Clone, Copy)]
enum Register {
    /// Each lane has a variable of its own, and this is the first.
    Variables(Variable),
    /// The first vec4 of an array.
    Temporaries(u16),
}

/// Some slots of one of the API's buffers.
struct Slots {
    buffer: u32,
    range: Range<u32>,
}

/// The slots that a load may read, and its index into them. There are none if it is no load of a
/// uniform, or if it chooses its block at run time.
fn slots_of(shader: &Shader, inst: &Inst) -> Option<(Slots, Src)> {
    Some(match inst.op {
        nir::Op::LoadUniform { base, range, .. } => {
            (Slots { buffer: 0, range: base..base + range.max(1) }, inst.srcs[0])
        }
        nir::Op::LoadUbo { .. } => {
            let buffer = f32::from_bits(shader.constant(inst.srcs[0])?) as u32;
            let size = shader.interface.uniforms.buffer_slots.get(buffer as usize)?;
            (Slots { buffer, range: 0..*size }, inst.srcs[1])
        }
        _ => return None,
    })
}

fn total(arrays: &[Slots]) -> usize {
    arrays.iter().map(|it| it.range.len()).sum()
}

pub struct Storage {
    /// The location in each hardware slot.
    attributes: Vec<Location>,
    varyings: Vec<Location>,
    /// What run-time indices reach. These lie one after another from vec4 0.
    uniform_arrays: Vec<Slots>,
    uniforms: FxHashMap<UniformWord, UniformId>,
    registers: FxHashMap<Value, Register>,
}

impl Storage {
    pub fn lay_out(
        shader: &Shader,
        program: &mut Program,
        context: &Context,
    ) -> Result<Storage, Diagnostic> {
        let (attributes, inputs) = bind(&shader.interface.inputs);
        let (varyings, outputs) = bind(&shader.interface.outputs);
        let limits = [("attributes", &attributes, ATTRIBUTES), ("varyings", &varyings, VARYINGS)];
        for (what, slots, limit) in limits {
            if let Some(&excess) = slots.get(limit) {
                let culprit = shader.iter().find(|(_, inst)| match inst.op {
                    nir::Op::LoadInput(io) => limit == ATTRIBUTES && io.location == excess,
                    nir::Op::StoreOutput { io, .. } => limit == VARYINGS && io.location == excess,
                    _ => false,
                });
                let span = culprit.and_then(|(_, inst)| context.origins.span(inst.origin));
                let count = slots.len();
                let message =
                    format!("the shader needs {count} {what}, but the Mali-400 GP has {limit}");
                return Err(Diagnostic::error(span, message)
                    .with_help("pack small ones into vec4s, or use fewer"));
            }
        }
        (program.layout.inputs, program.layout.outputs) = (inputs, outputs);
        let uniform_arrays = indexed_ranges(shader, context)?;
        let storage = Storage {
            attributes,
            varyings,
            uniform_arrays,
            uniforms: FxHashMap::default(),
            registers: FxHashMap::default(),
        };
        program.layout.uniforms = match &shader.interface.mesa_layout {
            Some(layout) => mesa_contents(shader, layout),
            None => storage.array_contents(shader),
        };
        if program.layout.uniforms.len() > 4 * MEMORY_SLOTS {
            let load =
                shader.iter().rfind(|(_, inst)| matches!(inst.op, nir::Op::LoadUniform { .. }));
            return Err(out_of_memory(
                load.and_then(|(_, inst)| context.origins.span(inst.origin)),
            ));
        }
        Ok(storage)
    }

    /// The vec4 of memory that holds one of the API's slots.
    fn array_slot(&self, buffer: u32, slot: u32) -> Option<usize> {
        let arrays = &self.uniform_arrays;
        let index = arrays.iter().position(|it| it.buffer == buffer && it.range.contains(&slot))?;
        Some(total(&arrays[..index]) + (slot - arrays[index].range.start) as usize)
    }

    fn array_contents(&self, shader: &Shader) -> Vec<UniformWord> {
        let mut words = vec![UniformWord::Unused; 4 * total(&self.uniform_arrays)];
        if !words.is_empty() {
            for uniform in &shader.interface.uniforms.uniforms {
                for index in uniform.indices() {
                    if let Some(slot) = self.array_slot(uniform.buffer, index / 4) {
                        words[4 * slot + index as usize % 4] =
                            as_float(uniform.buffer, index, uniform.scalar);
                    }
                }
            }
        }
        words
    }
}

/// The memory below the constants, as Mesa fills it: the uniforms, then the viewport.
fn mesa_contents(shader: &Shader, layout: &MesaLayout) -> Vec<UniformWord> {
    let table = &shader.interface.uniforms;
    let mut all =
        vec![UniformWord::Unused; 4 * backend::log::layout::uniform_slots(table) as usize];
    for uniform in table.uniforms.iter().filter(|it| it.buffer == 0) {
        uniform
            .indices()
            .for_each(|index| all[index as usize] = as_float(0, index, uniform.scalar));
    }
    let uniforms = layout.uniform_slots.iter().flat_map(|&slot| &all[4 * slot as usize..][..4]);
    uniforms.copied().chain(backend::log::layout::LIMA_VIEWPORT).collect()
}

/// Numbers the locations densely.
fn bind(ports: &[Port]) -> (Vec<Location>, Vec<Binding>) {
    let mut locations: Vec<_> = ports.iter().map(|port| port.location).collect();
    locations.order();
    locations.dedup();
    let binding = |port: &Port| Binding {
        location: port.location,
        component: port.component,
        slot: locations.partition_point(|&location| location < port.location) as u32,
        lane: port.component,
        scalar: port.scalar,
    };
    let bindings = ports.iter().map(binding).collect();
    (locations, bindings)
}

fn indexed_ranges(shader: &Shader, context: &Context) -> Result<Vec<Slots>, Diagnostic> {
    let mut arrays: Vec<Slots> = Vec::new();
    for (_, inst) in shader.iter() {
        let indexed = slots_of(shader, inst).filter(|&(_, index)| shader.constant(index).is_none());
        let Some((Slots { buffer, range: mut merged }, _)) = indexed else { continue };
        arrays.retain(|Slots { buffer: other, range }| {
            let overlaps = *other == buffer && range.start < merged.end && merged.start < range.end;
            if overlaps {
                merged = merged.start.min(range.start)..merged.end.max(range.end);
            }
            !overlaps
        });
        arrays.push(Slots { buffer, range: merged });
        if total(&arrays) > MEMORY_SLOTS {
            return Err(out_of_memory(context.origins.span(inst.origin)));
        }
    }
    Ok(arrays)
}

fn as_float(buffer: u32, index: u32, stored: Scalar) -> UniformWord {
    match stored {
        Scalar::Float => UniformWord::Copy { buffer, index },
        from => UniformWord::Convert { buffer, index, from },
    }
}

impl Lowering<'_> {
    pub(super) fn declare(
        &mut self,
        value: Value,
        lanes: u8,
        elements: u32,
    ) -> Result<(), Failure> {
        let register = if elements == 0 {
            let first = self.program.variables.next_key();
            (0..lanes).for_each(|_| _ = self.program.variables.push(None));
            Register::Variables(first)
        } else {
            let first = self.program.reserve_temporaries(elements as usize);
            let span = self.context.origins.span(self.origin);
            Register::Temporaries(first.ok_or_else(|| out_of_memory(span))?)
        };
        self.storage.registers.insert(value, register);
        Ok(())
    }

    pub(super) fn load(&mut self, inst: &Inst) -> Result<[Option<Operand>; 4], Failure> {
        let mut lanes = [None; 4];
        for lane in 0..inst.width.max(1) {
            lanes[usize::from(lane)] = self.load_lane(inst, lane)?;
        }
        Ok(lanes)
    }

    /// Loads one lane, or returns `None` if the lane is undefined.
    fn load_lane(&mut self, inst: &Inst, lane: u8) -> Result<Option<Operand>, Failure> {
        Ok(Some(match inst.op {
            nir::Op::LoadInput(io) => {
                let Ok(slot) = self.storage.attributes.binary_search(&io.location) else {
                    return Ok(None);
                };
                self.invariant(Op::Attribute { slot: slot as u8, lane: io.component + lane })
            }
            nir::Op::LoadUbo { .. } if self.shader.interface.is_like_mesa() => {
                return Err(
                    self.unsupported("uniform blocks under Mesa's driver", "use plain uniforms")
                );
            }
            nir::Op::LoadUniform { component, stored, .. }
            | nir::Op::LoadUbo { component, stored, .. } => {
                let Some((Slots { buffer, range }, index)) = slots_of(self.shader, inst) else {
                    return Err(self.unsupported(
                        "run-time choice of a uniform block",
                        "index an array inside one block",
                    ));
                };
                let (base, index, lane) = (range.start, self.operand(index, 0), component + lane);
                match (self.program.constant(index), self.storage.array_slot(buffer, base)) {
                    (None, Some(slot)) => {
                        self.emit(Op::IndexedUniform { slot: slot as u16, lane }, &[index])
                    }
                    (offset, _) => {
                        let slot = base.saturating_add(offset.unwrap_or(0.0) as u32);
                        self.uniform(as_float(
                            buffer,
                            slot.saturating_mul(4) | u32::from(lane),
                            stored,
                        ))
                    }
                }
            }
            nir::Op::LoadViewportScale => self.uniform(UniformWord::ViewportScale(lane)),
            nir::Op::LoadViewportOffset => self.uniform(UniformWord::ViewportOffset(lane)),
            nir::Op::LoadReg { base } => match self.storage.registers[&inst.srcs[0].value] {
                Register::Variables(first) => self.emit(Op::LoadVariable(nth(first, lane)), &[]),
                Register::Temporaries(array) => {
                    let index = inst.srcs.get(1).map(|&index| self.operand(index, 0));
                    let op = Op::LoadTemporary { array, slot: array + base as u16, lane };
                    self.emit(op, index.as_slice())
                }
            },
            nir::Op::Tex(_) => {
                let help = "sample in the fragment shader, or pass the data as an attribute";
                return Err(self.unsupported("texture unit", help));
            }
            nir::Op::LoadSystemValue(_) => {
                let help = "pass the number as an attribute or a uniform";
                return Err(self.unsupported("vertex or instance number", help));
            }
            op => return Err(Failure::internal(format!("{op:?} has no place in a vertex shader"))),
        }))
    }

    fn uniform(&mut self, word: UniformWord) -> Operand {
        let uniforms = &mut self.program.uniforms;
        let id = *self.storage.uniforms.entry(word).or_insert_with(|| uniforms.push(word));
        self.invariant(Op::Uniform(id))
    }

    pub(super) fn store_register(&mut self, inst: &Inst, base: u32, mask: u8) {
        let register = self.storage.registers[&inst.srcs[1].value];
        let mut address = None;
        for lane in mask_lanes(mask) {
            let value = self.operand(inst.srcs[0], lane);
            match register {
                Register::Variables(first) => {
                    self.emit(Op::StoreVariable(nth(first, lane)), &[value])
                }
                Register::Temporaries(array) => {
                    let first = u32::from(array) + base;
                    let address = *address.get_or_insert_with(|| self.address(inst, first));
                    self.emit(Op::StoreTemporary { array, lane }, &[value, address])
                }
            };
        }
    }

    /// A store has no offset field, so its whole address is computed.
    fn address(&mut self, store: &Inst, first: u32) -> Operand {
        let first = self.constant(first as f32);
        let Some(&index) = store.srcs.get(2) else { return first };
        let index = self.operand(index, 0);
        self.apply(Opcode::Add, &[index, first])
    }

    pub(super) fn store_output(&mut self, inst: &Inst, io: Io, mask: u8) {
        let Ok(slot) = self.storage.varyings.binary_search(&io.location) else { return };
        for lane in mask_lanes(mask) {
            if self.shader[self.shader.chase(inst.srcs[0], lane).value].op != nir::Op::Undef {
                let value = self.operand(inst.srcs[0], lane);
                self.emit(
                    Op::StoreVarying { slot: slot as u8, lane: io.component + lane },
                    &[value],
                );
            }
        }
    }
}

fn nth(first: Variable, lane: u8) -> Variable {
    Variable::new(first.index() + usize::from(lane))
}
