//! Builds the interface and the layout that the header and the instructions imply.

use std::sync::Arc;

use base::machine::{
    Binding, Direction, Interpolation, Location, Port, Scalar, local_memory, varying,
};
use base::source::Stage;
use nir::mask_lanes;

use super::Reader;
use crate::ir::{Component, Inst, Kind, Phase, Sink, Value, properties};
use crate::isa::{FetchOp, PARAMETERS};
use crate::select::export_targets;
use crate::sim::world::{Preload, hardware_preloads, state};

fn binding(location: Location, component: u8, slot: u32, lane: u8) -> Binding {
    Binding { location, component, slot, lane, scalar: Scalar::Float }
}

impl Reader {
    pub(super) fn finish_interface(&mut self) {
        self.separate_arrays();
        self.program.interface.uniforms = Arc::new(self.header.uniforms());
        properties::apply(&mut self.program, &self.header.properties);
        self.program.scratch = self.program.scratch.max(self.header.scratch);
        let (scratch, slots) =
            (self.program.scratch, self.header.buffer_slots.first().copied().unwrap_or(0));
        let slots = match self.program.bindings.uniforms.len() as u32 {
            0 => slots,
            scalars => scalars.div_ceil(4),
        };
        let (mut has_ring, mut has_local_memory) = (false, false);
        for inst in &mut self.program.insts {
            has_local_memory |= inst.alus().iter().any(|alu| alu.op.is_lds());
            match inst {
                Inst::Fetch(fetch) if fetch.op == FetchOp::ReadScratch => {
                    fetch.range = scratch - fetch.base
                }
                Inst::Fetch(fetch) if fetch.resource == 0 => {
                    fetch.range = slots.saturating_sub(fetch.base).max(1)
                }
                Inst::Store(store) if store.sink == Sink::Scratch => {
                    store.range = scratch - store.base
                }
                Inst::Store(store) => has_ring |= store.sink == Sink::Ring,
                _ => {}
            }
        }
        self.bind_inputs();
        self.bind_outputs(has_ring || self.program.interface.stage == Stage::Geometry);
        if has_local_memory {
            self.local_memory_ports();
        }
        self.preload_registers();
    }

    fn add_port(
        &mut self,
        direction: Direction,
        place: (Location, u8),
        interpolation: Interpolation,
    ) {
        let interface = &mut self.program.interface;
        let port = Port {
            interpolation,
            ..Port::unnamed(interface.stage, direction, place, Scalar::Float)
        };
        let ports = if direction == Direction::Input {
            &mut interface.inputs
        } else {
            &mut interface.outputs
        };
        if let Err(position) = ports.binary_search_by_key(&place, |it| (it.location, it.component))
        {
            ports.insert(position, port);
        }
    }

    fn bind_inputs(&mut self) {
        let is_fragment = self.program.interface.stage == Stage::Fragment;
        let mut inputs = std::mem::take(&mut self.header.inputs);
        let position = inputs.iter().position(|input| is_fragment && input.1 == varying::POSITION);
        let position = position.map(|it| inputs.remove(it).0);
        for &(slot, location, mode) in
            inputs.iter().filter(|input| !is_fragment || input.0 <= PARAMETERS)
        {
            // The position is a register, and takes no parameter.
            let slot = slot - u32::from(position.is_some_and(|it| it < slot));
            for lane in 0..4 {
                self.add_port(Direction::Input, (location, lane), mode);
                self.program.bindings.inputs.push(binding(location, lane, slot, lane));
            }
        }
        let has = |mode| is_fragment && inputs.iter().any(|input| input.2 == mode);
        let pairs = state::PAIRS.into_iter().filter(|&(_, mode)| has(mode)).map(|(key, _)| key);
        let mut implied: Vec<_> = pairs.zip(0..).collect();
        if position.is_some() {
            implied.push((state::POSITION_REGISTER, implied.len().div_ceil(2) as u32));
        }
        for (key, value) in implied {
            self.program.bindings.state.entry(key.into()).or_insert(value);
        }
    }

    fn bind_outputs(&mut self, has_ring: bool) {
        let (stage, outputs) =
            (self.program.interface.stage, std::mem::take(&mut self.header.outputs));
        let locations: Vec<_> = outputs.iter().map(|output| output.1).collect();
        for (&(ring_slot, location, mask), (_, target, first_lane)) in
            outputs.iter().zip(export_targets(stage, &locations))
        {
            let (slot, first_lane) = if has_ring { (ring_slot, 0) } else { (target, first_lane) };
            for component in mask_lanes(mask >> first_lane) {
                self.add_port(Direction::Output, (location, component), Interpolation::Smooth);
                self.program.bindings.outputs.push(binding(
                    location,
                    component,
                    slot,
                    first_lane + component,
                ));
            }
        }
        if has_ring {
            let size = outputs.iter().map(|output| output.0 + 1).max().unwrap_or(1);
            self.program.bindings.state.insert(state::RING_VERTEX.into(), size);
            self.program.interface.next_stage =
                (stage != Stage::Geometry).then_some(Stage::Geometry);
        }
    }

    /// Addresses in local memory do not say which varyings they reach, so this assumes the position
    /// and the tessellation levels.
    fn local_memory_ports(&mut self) {
        let stage = self.program.interface.stage;
        for place in (0..4).map(|lane| (varying::POSITION, lane)) {
            if stage != Stage::Vertex {
                self.add_port(Direction::Input, place, Interpolation::Smooth);
            }
            if stage != Stage::TessEval {
                self.add_port(Direction::Output, place, Interpolation::Smooth);
            }
        }
        if stage == Stage::TessControl {
            for &place in local_memory::factors(&self.program.interface) {
                self.add_port(Direction::Output, place, Interpolation::Smooth);
            }
        }
    }

    /// Whether an array also occupies this register, and nothing reads the register's initial
    /// value.
    fn array_takes_over(&self, value: Value) -> bool {
        let place = |value: Value| (self.program[value].register, self.program[value].channel);
        let mut elements = self.program.arrays.values().flat_map(|array| array.values());
        let first_access = self.program.insts.iter().find_map(|inst| {
            let (mut reads, mut writes) = (false, false);
            inst.for_each_read(|it, _| reads |= it == value);
            inst.for_each_write(|it, _| writes |= it == value);
            (reads || writes).then_some(reads)
        });
        first_access == Some(false)
            && place(value).0.is_some()
            && elements.any(|it| place(it) == place(value))
    }

    fn preload_registers(&mut self) {
        let mut preloads = Vec::new();
        for (location, vector) in std::mem::take(&mut self.header.attributes) {
            for (component, selector) in (0..).zip(vector.0) {
                if let Component::Value(value) = selector {
                    self.add_port(Direction::Input, (location, component), Interpolation::Smooth);
                    preloads.push((value, Preload::Attribute(location, component), None));
                }
            }
        }
        for (register, channel, preload) in
            hardware_preloads(self.program.interface.stage, &self.program.bindings)
        {
            let value = self
                .names
                .get(&(register, channel))
                .filter(|it| preloads.iter().all(|known| known.0 != **it));
            let value = value.filter(|&&value| !self.array_takes_over(value));
            preloads.extend(value.map(|&value| (value, preload, Some(register as u8))));
        }
        let (is_written, is_allocated) =
            (self.is_written(), self.program.phase == Phase::Allocated);
        for (value, preload, register) in preloads {
            let info = &mut self.program[value];
            if info.kind == Kind::Ssa {
                continue;
            }
            if !is_written[value.as_u32() as usize] && !is_allocated {
                (info.kind, info.register) = (Kind::Preloaded, register);
            }
            self.program.preloads.push((value, preload, self.origin));
        }
    }
}
