//! The geometry and tessellation stages: rings, emitted vertices, the copy shader and local memory.

use base::machine::local_memory::{self, PatchParameter};
use base::machine::{Binding, Direction, Domain, Interface, Location, MesaLayout, Port};
use base::source::{Failure, Stage};
use base::trace::Context;
use nir::{Op, Shader, mask_lanes};

use super::{Lanes, Selector, each_lane, nesting_change};
use crate::ir::{
    Component, Fetch, Inst, Kind, Operand, Program, Sink, Source, Store, Value, Vector,
};
use crate::isa::{FetchOp, Opcode};
use crate::nir_passes::slot_of;
use crate::sim::world::{LAYOUT_CONSTANTS, LAYOUT_RESOURCE, Preload, RING_RESOURCE, state};

/// The number of vec4s of a ring that `ARRAY_BASE` can address.
const DIRECT_RING_SLOTS: u32 = 2048;

/// Where a geometry shader's next vertex goes in the ring, in vec4.
#[derive(Clone, Copy)]
pub enum RingCursor {
    Known(u32),
    Variable(Value),
}

/// A location has a fixed slot in the ring, so that two stages agree without being linked. Mesa
/// numbers the locations that the geometry shader reads instead.
fn ring_slot(interface: &Interface, direction: Direction, location: Location) -> Option<u32> {
    match &interface.mesa_layout {
        None => local_memory::slot_of(location),
        Some(MesaLayout { ring: Some(ring), .. }) if !ring.contains(&location) => None,
        Some(_) => Some(interface.driver_location(direction, location)),
    }
}

fn ring_bindings(interface: &Interface, direction: Direction) -> Vec<Binding> {
    let ports = if direction == Direction::Input { &interface.inputs } else { &interface.outputs };
    let bind = |&Port { location, component, scalar, .. }: &Port| {
        let slot = ring_slot(interface, direction, location)?;
        Some(Binding { location, component, slot, lane: component, scalar })
    };
    ports.iter().filter_map(bind).collect()
}

/// The size in vec4s of a ring vertex with these contents.
fn vertex_size(bindings: &[Binding]) -> u32 {
    bindings.iter().map(|binding| binding.slot + 1).max().unwrap_or(1)
}

/// The program that takes each vertex from a geometry shader's ring to the rasteriser.
pub fn copy_shader(geometry: &Program, context: &mut Context) -> Result<Program, Failure> {
    let shader = Shader::new(Interface { inputs: Vec::new(), ..geometry.interface.clone() });
    let mut selector = Selector::new(geometry.chip, &shader, context);
    let size = vertex_size(&geometry.bindings.outputs);
    for run in geometry.bindings.outputs.chunk_by(|a, b| a.location == b.location) {
        let writes = |inst: &&Inst| matches!(inst, Inst::Store(it) if it.sink == Sink::Ring && it.base % size == run[0].slot);
        selector.origin =
            geometry.insts.iter().find(writes).and_then(Inst::origin).unwrap_or(selector.origin);
        let vertex = selector.hardware_value(Preload::VertexOffset(0));
        let lanes = selector.read_ring(vertex, run[0].slot, 0, 4);
        let mut sources = [None; 4];
        run.iter()
            .for_each(|it| sources[usize::from(it.component)] = Some(lanes[usize::from(it.lane)]));
        selector.io.outputs.insert(run[0].location, (sources, selector.origin));
    }
    selector.export_outputs()?;
    Ok(selector.program)
}

impl Selector<'_> {
    pub(super) fn bind_rings(&mut self) {
        let (shader, bindings) = (self.shader, &mut self.program.bindings);
        if shader.stage() == Stage::Geometry {
            bindings.inputs = ring_bindings(&shader.interface, Direction::Input);
            // Only the copy shader reads this ring, so its slots can be dense.
            let runs = shader.interface.outputs.chunk_by(|a, b| a.location == b.location);
            for (slot, run) in (0..).zip(runs) {
                bindings.outputs.extend(run.iter().map(
                    |&Port { location, component, scalar, .. }| Binding {
                        location,
                        component,
                        slot,
                        lane: component,
                        scalar,
                    },
                ));
            }
        } else if shader.interface.next_stage == Some(Stage::Geometry) {
            bindings.outputs = ring_bindings(&shader.interface, Direction::Output);
        } else {
            return;
        }
        let size = vertex_size(&bindings.outputs);
        bindings.state.insert(state::RING_VERTEX.into(), size);
        let (mut depth, mut slots, mut is_straight) = (0, 0, true);
        for (_, inst) in shader.iter() {
            depth += nesting_change(inst.op);
            if inst.op == Op::EmitVertex {
                (slots, is_straight) = (slots + size, is_straight && depth == 0);
            }
        }
        self.io.ring = Some(if is_straight && slots <= DIRECT_RING_SLOTS {
            RingCursor::Known(0)
        } else {
            let cursor = self.program.new_value(Kind::Variable);
            self.push(Opcode::Mov, Some(cursor), &[Source::ZERO]);
            RingCursor::Variable(cursor)
        });
    }

    pub(super) fn load_vertex_input(
        &mut self,
        io: nir::Io,
        inst: &nir::Inst,
    ) -> Result<Lanes, Failure> {
        let fixed = slot_of(io, |message| self.context.error(self.origin, message))?;
        let slot =
            ring_slot(&self.shader.interface, Direction::Input, io.location).unwrap_or(fixed);
        let count = self.shader.interface.geometry.map_or(1, |it| it.input.vertices());
        let (vertex, offset) = (self.lane(inst.srcs[0], 0), self.lane(inst.srcs[1], 0));
        let first = vertex.known_bits().map_or(0, |vertex| vertex.min(count - 1));
        let mut address = self.hardware_value(Preload::VertexOffset(first as u8));
        // A vertex that is chosen at run time takes a select for each further candidate.
        let candidates = if vertex.known_bits().is_none() { count } else { 1 };
        for other in 1..candidates {
            let distance = self.emit(Opcode::SubInt, &[vertex, Source::bits(other)]);
            let start = self.hardware_value(Preload::VertexOffset(other as u8));
            address = self.emit(Opcode::CndEInt, &[distance, start, address]);
        }
        if offset.known_bits() != Some(0) {
            address = self.emit(Opcode::MulAddUint24, &[offset, Source::bits(4), address]);
        }
        Ok(self.read_ring(address, slot, io.component, inst.width))
    }

    fn read_ring(&mut self, address: Source, slot: u32, first: u8, width: u8) -> Lanes {
        let index = self.gather([Some(address), None, None, None]);
        let fetch = Fetch::new(FetchOp::Vertex, index, self.new_origin());
        self.emit_fetch(Fetch { resource: RING_RESOURCE, base: slot, ..fetch }, first, width)
    }

    fn send(&mut self, sink: Sink, sources: [Vector; 2], base: u32) {
        let store =
            Store { sink, sources, base, range: 0, is_spill: false, origin: self.new_origin() };
        self.program.insts.push(Inst::Store(Box::new(store)));
    }

    /// Sends the outputs that have been stored since the last vertex.
    pub(super) fn write_ring(&mut self) {
        let (first, index) = match self.io.ring {
            Some(RingCursor::Variable(cursor)) => {
                (0, self.gather_pinned([Some(cursor.into()), None, None, None]))
            }
            Some(RingCursor::Known(first)) => (first, Vector::MASKED),
            None => return,
        };
        let origin = self.origin;
        for (location, (mut sources, stored_at)) in std::mem::take(&mut self.io.outputs) {
            let bound =
                || self.program.bindings.outputs.iter().filter(|it| it.location == location);
            let Some(slot) = bound().next().map(|binding| binding.slot) else { continue };
            for (component, source) in (0..).zip(&mut sources) {
                source.take_if(|_| bound().all(|binding| binding.component != component));
            }
            self.origin = stored_at;
            let data = self.in_place(sources).unwrap_or_else(|| self.gather_pinned(sources));
            self.send(Sink::Ring, [data, index], first + slot);
        }
        self.origin = origin;
    }

    /// A fetch's results or an attribute can be written as they are, if each is in the right channel.
    pub(super) fn in_place(&mut self, sources: [Option<Source>; 4]) -> Option<Vector> {
        let (mut vector, mut number) = (Vector::MASKED, None);
        for (channel, source) in (0..).zip(sources) {
            let Some(source) = source else { continue };
            let value = source.plain_value()?;
            let info = self.program[value];
            let is_together = *number.get_or_insert(info.number) == info.number;
            if !(info.is_constant() && info.grouped && info.channel == channel && is_together) {
                return None;
            }
            vector.0[usize::from(channel)] = Component::Value(value);
        }
        vector.values().for_each(|value| self.program[value].pinned = true);
        Some(vector)
    }

    pub(super) fn emit_vertex(&mut self) {
        self.write_ring();
        self.send(Sink::EmitVertex, [Vector::MASKED; 2], 0);
        let size = vertex_size(&self.program.bindings.outputs);
        match &mut self.io.ring {
            Some(RingCursor::Known(first)) => *first += size,
            &mut Some(RingCursor::Variable(cursor)) => {
                let current = self.emit(Opcode::Mov, &[cursor.into()]);
                let next = self.emit(Opcode::AddInt, &[current, Source::bits(size)]);
                self.push(Opcode::Mov, Some(cursor), &[next]);
            }
            None => {}
        }
    }

    pub(super) fn end_primitive(&mut self) {
        self.send(Sink::CutVertex, [Vector::MASKED; 2], 0);
    }

    pub(super) fn tess_coord(&mut self, width: u8) -> Lanes {
        let [u, v] = [0, 1].map(|axis| self.hardware_value(Preload::TessCoord(axis)));
        if width < 3
            || self.shader.interface.tessellation.domain.is_some_and(|it| it != Domain::Triangles)
        {
            return [u, v, Source::ZERO, Source::ZERO];
        }
        let rest = self.emit(Opcode::Add, &[Source::ONE, u.negated()]);
        [u, v, self.emit(Opcode::Add, &[rest, v.negated()]), Source::ZERO]
    }

    pub(super) fn patch_parameter(&mut self, which: PatchParameter, width: u8) -> Lanes {
        let (buffer, first) = LAYOUT_CONSTANTS;
        let first = match which {
            PatchParameter::InputLayout => first,
            PatchParameter::OutputLayout => first + 4,
            _ => return [self.hardware_value(Preload::Patch(which)); 4],
        };
        if self.shader.interface.is_like_mesa() {
            let index = self.gather([Some(Source::ZERO), None, None, None]);
            let fetch = Fetch::new(FetchOp::Vertex, index, self.new_origin());
            let base = (which == PatchParameter::OutputLayout).into();
            return self.emit_fetch(Fetch { resource: LAYOUT_RESOURCE, base, ..fetch }, 0, width);
        }
        each_lane(width, |lane| {
            let constant = Operand::Constant { buffer, index: first + u32::from(lane) };
            self.emit(Opcode::Mov, &[constant.into()])
        })
    }

    pub(super) fn load_shared(&mut self, inst: &nir::Inst) -> Lanes {
        each_lane(inst.width, |lane| {
            self.effect(Opcode::LdsReadRet, &[self.lane(inst.srcs[0], lane)]);
            self.emit(Opcode::Mov, &[Operand::Queue.into()])
        })
    }

    pub(super) fn store_shared(&mut self, inst: &nir::Inst, mask: u8) {
        let words = mask_lanes(mask).map(|lane| self.lane(inst.srcs[0], lane));
        let sources: Vec<_> = [self.lane(inst.srcs[1], 0)].into_iter().chain(words).collect();
        self.effect(
            if sources.len() == 2 { Opcode::LdsWrite } else { Opcode::LdsWriteRel },
            &sources,
        );
    }

    pub(super) fn store_factor(&mut self, inst: &nir::Inst) {
        let [address, level] = [0, 1].map(|lane| Some(self.lane(inst.srcs[0], lane)));
        let pair = self.gather_pinned([address, level, None, None]);
        self.send(Sink::Factor, [pair, Vector::MASKED], 0);
    }
}
