//! Loads and stores: variables, registers, inputs, outputs and uniforms.
//!
//! A load that is out of range, or whose index is poison, gives poison. A store that is out of range
//! is dropped.

use base::machine::{
    Fault, Group, Location, NumberModel, POISON, Scalar, Slots, Vec4, float_lane, local_memory,
};
use base::source::Stage;
use cranelift_entity::EntityRef;

use super::Machine;
use crate::{Inst, Io, Mode, Op, Src, Value, Var, mask_lanes};

/// The place that a deref refers to. The interpreter packs it into the four lanes of the deref's
/// value.
#[derive(Clone, Copy)]
pub(super) struct Pointer {
    pub var: Var,
    slot: u32,
    pub sampler: u32,
    /// The vertex of a per-vertex variable. It is [`NO_VERTEX`] until the variable has been
    /// indexed.
    vertex: u32,
}

const NO_VERTEX: u32 = u32::MAX;

impl Pointer {
    pub fn to_lanes(self) -> Vec4 {
        [self.var.as_u32(), self.slot, self.sampler, self.vertex].map(Some)
    }
}

/// A run of lanes in an input or output slot.
#[derive(Clone, Copy)]
struct IoPlace {
    vertex: Option<usize>,
    location: Location,
    component: u8,
}

fn lanes_from(slot: Vec4, component: u8) -> Vec4 {
    std::array::from_fn(|lane| *slot.get(lane + usize::from(component))?)
}

fn write_lanes(slot: &mut Vec4, component: u8, mask: u8, lanes: Vec4) {
    for lane in mask_lanes(mask) {
        slot[usize::from(component + lane)] = lanes[usize::from(lane)];
    }
}

/// Converts lanes of type `stored` to floats, if a lowered load asks for floats.
fn convert(lanes: Vec4, stored: Scalar, wanted: Scalar) -> Vec4 {
    if wanted == Scalar::Float {
        lanes.map(|lane| float_lane(stored.to_float(lane?)))
    } else {
        lanes
    }
}

impl Machine<'_> {
    pub(super) fn pointer(&self, deref: Src) -> Option<Pointer> {
        let [var, slot, sampler, vertex] = self.values[deref.value.index()];
        Some(Pointer { var: Var::from_u32(var?), slot: slot?, sampler: sampler?, vertex: vertex? })
    }

    pub(super) fn deref(&self, inst: &Inst) -> Option<Pointer> {
        let shader = self.program.shader;
        if let Op::DerefVar(var) = inst.op {
            return Some(Pointer { var, slot: 0, sampler: 0, vertex: NO_VERTEX });
        }
        let mut pointer = self.pointer(inst.srcs[0])?;
        let (types, parent) = (&shader.types, shader.pointee(inst.srcs[0].value)?);
        let (slots, samplers) = if let Op::DerefStruct { member, .. } = inst.op {
            types.member_offset(parent, member)
        } else {
            let index = u32::try_from(self.read_index(inst.srcs[1])?).ok()?;
            if shader.variables[pointer.var].per_vertex && pointer.vertex == NO_VERTEX {
                return Some(Pointer { vertex: index, ..pointer });
            }
            let (element, _) = types.elements(parent).filter(|&(_, length)| index < length)?;
            (index * types.slots(element), index * types.samplers(element))
        };
        pointer.slot += slots;
        pointer.sampler += samplers;
        Some(pointer)
    }

    fn variable_place(&self, pointer: Pointer) -> IoPlace {
        let variable = &self.program.shader.variables[pointer.var];
        let (slot, component) = variable.slot_and_component(pointer.slot);
        let vertex = variable.per_vertex.then_some(pointer.vertex as usize);
        IoPlace { vertex, location: Location(variable.location as u16).plus(slot), component }
    }

    /// The place that a lowered load or store accesses. `address` holds the vertex, if there is
    /// one, and then the offset.
    fn lowered_place(&self, io: Io, address: &[Src]) -> Option<IoPlace> {
        let (&offset, vertex) = address.split_last()?;
        let offset = u16::try_from(self.read_index(offset)?).ok().filter(|&it| it < io.slots)?;
        let vertex = match vertex.first() {
            Some(&vertex) => Some(usize::try_from(self.read_index(vertex)?).ok()?),
            None => None,
        };
        Some(IoPlace { vertex, location: io.location.plus(offset.into()), component: io.component })
    }

    /// The index in memory of a register's element. `address` holds the register, and then the
    /// run-time index if there is one.
    fn register_slot(&self, base: u32, address: &[Src]) -> Option<usize> {
        let register = address[0].value;
        let Op::DeclReg { elements, .. } = self.program.shader[register].op else { return None };
        let index = address.get(1).map_or(Some(0), |&index| self.read_index(index))?;
        let element =
            base.checked_add_signed(index).filter(|&element| element < elements.max(1))?;
        Some((self.program.register_address[register] + element) as usize)
    }

    fn temporary_slot(&self, pointer: Pointer) -> usize {
        (self.program.variable_address[pointer.var] + pointer.slot) as usize
    }

    fn read_input(&self, place: IoPlace, group: &Group, thread: usize) -> Option<Vec4> {
        let slots = match (place.vertex, self.program.shader.stage()) {
            (Some(vertex), _) => group.vertices.get(vertex)?,
            (None, Stage::TessEval) => &group.patch,
            (None, _) => &group.threads[thread].inputs,
        };
        Some(lanes_from(slots[place.location], place.component))
    }

    fn output_slots<'g>(
        &self,
        place: IoPlace,
        group: &'g mut Group,
        thread: usize,
    ) -> Option<&'g mut Slots> {
        Some(match (place.vertex, self.program.shader.stage()) {
            (None, Stage::TessControl) => &mut group.patch,
            (vertex, _) => &mut group.threads.get_mut(vertex.unwrap_or(thread))?.outputs,
        })
    }

    fn read_output(&self, place: IoPlace, group: &mut Group, thread: usize) -> Option<Vec4> {
        Some(lanes_from(self.output_slots(place, group, thread)?[place.location], place.component))
    }

    fn read_buffer(&self, buffer: u32, slot: u32, component: u8) -> Option<Vec4> {
        let first = slot.checked_mul(4)?;
        let slot = [0, 1, 2, 3].map(|lane| self.environment.scalar(buffer, first + lane));
        Some(lanes_from(slot, component))
    }

    pub(super) fn load(&self, inst: &Inst, group: &mut Group, thread: usize) -> Option<Vec4> {
        let shader = self.program.shader;
        let unsigned = |src| u32::try_from(self.read_index(src)?).ok();
        let viewport =
            |[x, y, z]: [f32; 3]| Some([float_lane(x), float_lane(y), float_lane(z), None]);
        match inst.op {
            Op::LoadDeref => {
                let pointer = self.pointer(inst.srcs[0])?;
                let variable = &shader.variables[pointer.var];
                match variable.mode {
                    Mode::Temporary => Some(self.memory[self.temporary_slot(pointer)]),
                    Mode::Uniform => self.read_buffer(0, variable.location + pointer.slot, 0),
                    Mode::Input => self.read_input(self.variable_place(pointer), group, thread),
                    Mode::Output => self.read_output(self.variable_place(pointer), group, thread),
                }
            }
            Op::LoadInput(io) | Op::LoadPerVertexInput(io) => {
                let place = self.lowered_place(io, &inst.srcs)?;
                let lanes = self.read_input(place, group, thread)?;
                if shader.stage() != Stage::Vertex {
                    return Some(lanes);
                }
                let port =
                    shader.interface.inputs.iter().find(|port| port.location == place.location);
                Some(convert(lanes, port.map_or(inst.scalar, |port| port.scalar), inst.scalar))
            }
            Op::LoadOutput(io) | Op::LoadPerVertexOutput(io) => {
                self.read_output(self.lowered_place(io, &inst.srcs)?, group, thread)
            }
            Op::LoadUniform { base, range, component, stored } => {
                let offset = unsigned(inst.srcs[0]).filter(|&offset| offset < range)?;
                Some(convert(self.read_buffer(0, base + offset, component)?, stored, inst.scalar))
            }
            Op::LoadUbo { component, stored, bounds } => {
                let is_inside = |slot: &u32| {
                    bounds.is_none_or(|[first, last]| (first.into()..=last.into()).contains(slot))
                };
                let slot = unsigned(inst.srcs[1]).filter(is_inside)?;
                let lanes = self.read_buffer(unsigned(inst.srcs[0])?, slot, component)?;
                Some(convert(lanes, stored, inst.scalar))
            }
            Op::LoadSystemValue(value) => {
                let lanes = group.threads[thread].system_values[value as usize];
                Some(convert(lanes, value.shape().0, inst.scalar))
            }
            Op::LoadViewportScale => viewport(self.environment.viewport_scale),
            Op::LoadViewportOffset => viewport(self.environment.viewport_offset),
            Op::LoadReg { base } => Some(self.memory[self.register_slot(base, &inst.srcs)?]),
            Op::LoadPatchParameter(which) => {
                Some(local_memory::parameter(which, &shader.interface, group, thread))
            }
            Op::LoadShared => Some(
                self.read(inst.srcs[0])
                    .map(|address| *local_memory::scalar_at(shader.stage(), group, address?)?),
            ),
            _ => Some(POISON),
        }
    }

    pub(super) fn store_shared(&self, value: Value, group: &mut Group) -> Result<(), Fault> {
        let shader = self.program.shader;
        let inst = &shader[value];
        let lanes = self.read(inst.srcs[0]);
        let address = inst.srcs.get(1).map_or(lanes[0], |&address| self.read_scalar(address));
        let address = address.ok_or(Fault::PoisonAddress { at: value.as_u32() })?;
        let Op::StoreShared { mask } = inst.op else {
            local_memory::write_factor(&shader.interface, group, address, lanes[1]);
            return Ok(());
        };
        for (word, lane) in (0..).zip(mask_lanes(mask)) {
            let address = address.wrapping_add(4 * word);
            if let Some(scalar) = local_memory::scalar_at(shader.stage(), group, address) {
                *scalar = lanes[usize::from(lane)];
            }
        }
        Ok(())
    }

    pub(super) fn store(
        &mut self,
        value: Value,
        group: &mut Group,
        thread: usize,
    ) -> Result<(), Fault> {
        let inst = &self.program.shader[value];
        let is_lowered = !matches!(inst.op, Op::StoreDeref { .. });
        let is_register =
            |src: Src| matches!(self.program.shader[src.value].op, Op::DeclReg { .. });
        if is_lowered
            && inst.srcs[1..].iter().any(|&it| !is_register(it) && self.read_scalar(it).is_none())
        {
            return Err(Fault::PoisonAddress { at: value.as_u32() });
        }
        // GLSL leaves a store that is out of range undefined. The perturbed model reports it, and
        // the others drop the store.
        let is_strict = matches!(self.program.model, NumberModel::Perturbed { .. });
        let (data, mask) = match inst.op {
            Op::StoreDeref { mask } => (inst.srcs[1], mask),
            Op::StoreOutput { mask, .. }
            | Op::StorePerVertexOutput { mask, .. }
            | Op::StoreReg { mask, .. } => (inst.srcs[0], mask),
            _ => unreachable!("the caller passes only stores"),
        };
        let lanes = self.read(data);
        match self.store_target(inst, group, thread) {
            Some((slot, component)) => write_lanes(slot, component, mask, lanes),
            None if is_strict => return Err(Fault::PoisonAddress { at: value.as_u32() }),
            None => {}
        }
        Ok(())
    }

    /// The slot that a store writes, and the component at which it starts. Returns `None` if the
    /// address is out of range.
    fn store_target<'s>(
        &'s mut self,
        inst: &Inst,
        group: &'s mut Group,
        thread: usize,
    ) -> Option<(&'s mut Vec4, u8)> {
        let place = match inst.op {
            Op::StoreDeref { .. } => {
                let pointer = self.pointer(inst.srcs[0])?;
                if self.program.shader.variables[pointer.var].mode == Mode::Temporary {
                    let slot = self.temporary_slot(pointer);
                    return Some((&mut self.memory[slot], 0));
                }
                self.variable_place(pointer)
            }
            Op::StoreOutput { io, .. } | Op::StorePerVertexOutput { io, .. } => {
                self.lowered_place(io, &inst.srcs[1..])?
            }
            Op::StoreReg { base, .. } => {
                let slot = self.register_slot(base, &inst.srcs[1..])?;
                return Some((&mut self.memory[slot], 0));
            }
            _ => return None,
        };
        let slots = self.output_slots(place, group, thread)?;
        Some((&mut slots[place.location], place.component))
    }
}
