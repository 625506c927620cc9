//! Facts that are derived from a program: its data layout, its values' names and places, and its
//! jump targets.

use base::machine::{Binding, Layout, Scalar, UniformWord, varying};
use base::source::Stage;
use base::trace::Origin;
use cranelift_entity::EntityRef;

use super::{Alu, Component, Fetch, Inst, Kind, Phase, Program, Value, Vector};
use crate::isa::{
    self, ExportKind, FIRST_TEMPORARY, PARAMETERS, SELECT_NONE, SELECT_ONE, SELECT_ZERO, TRANS,
    channel_name,
};
use crate::sim::world::{Preload, fixed_preloads, state};

impl Program {
    /// The data layout. The registers in it are valid only after allocation.
    pub fn layout(&self) -> Layout {
        let mut layout = self.bindings.clone();
        if let Some(mesa) = &self.interface.mesa_layout {
            let scalars = mesa.uniform_slots.iter().flat_map(|slot| 4 * slot..4 * slot + 4);
            layout.uniforms = scalars.map(|index| UniformWord::Copy { buffer: 0, index }).collect();
        } else if layout.uniforms.is_empty() && self.reads_buffer_zero() {
            let scalars = 4 * self.interface.uniforms.buffer_slots.first().unwrap_or(&0);
            layout
                .uniforms
                .extend((0..scalars).map(|index| UniformWord::Copy { buffer: 0, index }));
        }
        for &(value, preload, _) in &self.preloads {
            if let (Preload::Attribute(location, component), Some(register)) =
                (preload, self[value].register)
            {
                let mut ports = self.interface.inputs.iter();
                let port = ports.find(|port| port.location == location);
                let scalar = port.map_or(Scalar::Float, |port| port.scalar);
                let (slot, lane) = (register.into(), self[value].channel);
                layout.inputs.push(Binding { location, component, slot, lane, scalar });
            }
        }
        layout.outputs.extend(self.clip_distance_parameters());
        if self.interface.stage == Stage::Fragment {
            let discards = self.insts.iter().flat_map(Inst::alus).any(Alu::is_kill);
            layout.state.insert(state::DISCARDS.into(), discards.into());
        }
        layout.state.insert(state::REGISTERS.into(), self.register_count());
        layout.state.insert(state::SCRATCH.into(), self.scratch);
        layout
    }

    /// The clip distances that are exported once more, as the parameters after all the others.
    fn clip_distance_parameters(&self) -> Vec<Binding> {
        let outputs = &self.bindings.outputs;
        let is_clip = |it: &&Binding| {
            it.slot >= ExportKind::POSITION_BASE
                && varying::interpolated_copy(it.location).is_some()
        };
        let Some(first_clip) = outputs.iter().find(is_clip) else { return Vec::new() };
        let parameters = outputs.iter().map(|it| it.slot).filter(|&slot| slot < PARAMETERS);
        let first = parameters.max().map_or(0, |last| last + 1);
        let copies = outputs
            .iter()
            .filter(is_clip)
            .map(|it| Binding { slot: first + it.slot - first_clip.slot, ..*it });
        let is_exported = |copy: &Binding| {
            self.insts.iter().any(|inst| matches!(inst, Inst::Export(it) if (it.kind, it.target) == (ExportKind::Parameter, copy.slot)))
        };
        copies.filter(is_exported).collect()
    }

    fn reads_buffer_zero(&self) -> bool {
        self.insts.iter().any(|inst| {
            let mut sources = inst
                .alus()
                .iter()
                .flat_map(|alu| alu.sources().iter().map(|source| source.operand).chain(alu.index));
            matches!(inst, Inst::Fetch(fetch) if fetch.resource == 0)
                || sources.any(|it| matches!(it, super::Operand::Constant { buffer: 0, .. }))
        })
    }

    /// The most fetches that one clause may hold.
    pub fn clause_fetches(&self) -> usize {
        if self.interface.is_like_mesa() {
            isa::forms::MESA_VERTEX_FETCHES
        } else {
            isa::CLAUSE_FETCHES
        }
    }

    /// One more than the highest general register, counting those that the hardware fills.
    pub fn register_count(&self) -> u32 {
        let registers = self.values.values().filter_map(|info| info.register);
        let general = registers.filter(|&register| register < FIRST_TEMPORARY);
        let filled = fixed_preloads(self.interface.stage).len().div_ceil(4).max(1) as u32;
        general.max().map_or(filled, |highest| filled.max(u32::from(highest) + 1))
    }

    /// The channel that an instruction of a group names. Slot t with no result names x.
    pub fn channel_of(&self, alu: &Alu) -> u8 {
        match alu.dest {
            Some(dest) => self[dest].channel,
            None if alu.slot == TRANS => 0,
            None => alu.slot,
        }
    }

    /// Returns a value that identifies the vector's register, and the selectors on that register.
    pub fn selectors(&self, vector: Vector) -> (Option<Value>, [u8; 4]) {
        let selectors = vector.0.map(|component| match component {
            Component::Value(value) => self[value].channel,
            Component::Zero => SELECT_ZERO,
            Component::One => SELECT_ONE,
            Component::Masked => SELECT_NONE,
        });
        (vector.values().next(), selectors)
    }

    /// Returns a value that identifies the fetch's result register, and the component that each
    /// channel receives.
    pub fn result_selectors(&self, fetch: &Fetch) -> (Option<Value>, [u8; 4]) {
        let mut selectors = [SELECT_NONE; 4];
        for (component, result) in (0..).zip(fetch.results) {
            if let Some(value) = result {
                selectors[usize::from(self[value].channel)] = component;
            }
        }
        (fetch.results.into_iter().flatten().next(), selectors)
    }

    /// A value's name before allocation, without its channel.
    pub fn virtual_register(&self, value: Value) -> String {
        let info = &self[value];
        match self.array_of(value) {
            Some(array) => format!("A{}[{}]", self[array.first].number, array.position(value).0),
            None => format!("{}{}", if info.kind == Kind::Ssa { 'S' } else { 'R' }, info.number),
        }
    }

    pub fn virtual_name(&self, value: Value) -> String {
        format!("{}.{}", self.virtual_register(value), channel_name(self[value].channel))
    }

    /// The hardware register, once the allocator has run.
    pub fn allocated(&self, value: Value) -> Option<u8> {
        if self.phase == Phase::Allocated { self[value].register } else { None }
    }

    /// For each value, the origin of what first writes it.
    pub fn makers(&self) -> Vec<Option<Origin>> {
        let mut makers = vec![None; self.values.len()];
        for &(value, _, origin) in &self.preloads {
            makers[value.index()] = Some(origin);
        }
        for inst in self.insts.iter().rev() {
            inst.for_each_write(|value, _| makers[value.index()] = inst.origin());
            for alu in inst.alus() {
                if let Some(dest) = alu.dest {
                    makers[dest.index()] = Some(alu.origin);
                }
            }
        }
        makers
    }

    /// For each flow instruction, where it leads: `If` to `Else` or `EndIf`, `Else` to `EndIf`,
    /// `Loop` and `EndLoop` to each other, and a jump to its `Loop`.
    pub fn flow_targets(&self) -> Vec<u32> {
        use super::Flow::*;
        let mut targets = vec![0; self.insts.len()];
        let (mut open, mut loops) = (Vec::new(), Vec::new());
        for (position, inst) in self.insts.iter().enumerate() {
            let Inst::Flow(flow, _) = *inst else { continue };
            if matches!(flow, Else | EndIf | EndLoop) {
                targets[open.pop().unwrap_or(0)] = position as u32;
            }
            if matches!(flow, If | Else | Loop) {
                open.push(position);
            }
            match flow {
                Loop => loops.push(position as u32),
                EndLoop => targets[position] = loops.pop().unwrap_or(0),
                Break | Continue => targets[position] = loops.last().copied().unwrap_or(0),
                _ => {}
            }
        }
        targets
    }
}
