//! Builds the uniform table and the ports, from declarations where there are any and else from uses.

use std::sync::Arc;

use base::machine::{
    Direction, Domain, Interpolation, Location, Port, SamplerType, SamplerUniform, Scalar, Uniform,
    UniformTable, attribute, fragment_result, local_memory, varying,
};
use base::source::Stage;

use super::declarations::{Declaration, rasteriser_input};
use super::header::{DEFAULT_GEOMETRY, MAX_SLOTS};
use super::{Dialect, Reader};
use crate::notation::is_table_entry;
use crate::{Mode, Op, Shader, Type, TypeId, Types, mask_lanes};
use base::source::cursor::{Parsed, at_most};
use view::{IntoTree, Sort};

/// Takes a type apart into members and elements until `is_leaf` accepts them, and visits each part
/// with its name.
fn flatten(
    types: &Types,
    (ty, name): (TypeId, &str),
    is_leaf: &dyn Fn(TypeId) -> bool,
    visit: &mut dyn FnMut(TypeId, &str),
) {
    if is_leaf(ty) {
        return visit(ty, name);
    }
    if let Some((element, length)) = types.elements(ty) {
        (0..length)
            .for_each(|it| flatten(types, (element, &format!("{name}[{it}]")), is_leaf, visit));
    }
    for member in types.members(ty) {
        flatten(types, (member.ty, &format!("{name}.{}", member.name)), is_leaf, visit);
    }
}

/// The entry of the uniform table for a scalar, vector or matrix, or an array of them. `offset`
/// counts scalars.
fn table_entry(types: &Types, ty: TypeId, name: &str, offset: u32) -> Option<Uniform> {
    let (element, elements) = match types[ty] {
        Type::Array { element, length } => (element, Some(length)),
        _ => (ty, None),
    };
    let (column, columns) = types.elements(element).unwrap_or((element, 1));
    let (scalar, rows) = types.shape(column)?;
    Some(Uniform {
        scalar,
        rows,
        columns: columns as u8,
        elements,
        element_stride: 4 * columns,
        ..Uniform::vectors(name, 0, offset, 1)
    })
}

fn end_slot(uniform: &Uniform) -> u32 {
    uniform.indices().last().map_or(0, |last| last / 4 + 1)
}

fn grow<T: Clone + Default>(list: &mut Vec<T>, index: u32) -> &mut T {
    list.resize(list.len().max(index as usize + 1), T::default());
    &mut list[index as usize]
}

impl Reader<'_> {
    /// Gives slots to the variables that have none, and fills the uniform table. All declarations
    /// have been read by now.
    pub(super) fn place_uniforms(&mut self) -> Parsed<()> {
        self.place_unplaced();
        let types = &self.builder.shader.types;
        let mut table = UniformTable::default();
        let mut samplers: Vec<Option<SamplerUniform>> = Vec::new();
        let is_typed = self.dialect == Dialect::Typed;
        for declaration in self.declared.list.iter().filter(|it| it.variable.mode == Mode::Uniform)
        {
            let variable = &declaration.variable;
            // Our text also declares each part of a struct, so the struct itself is skipped. Mesa's
            // text gives no layout for a block.
            let is_listed = is_typed && !is_table_entry(types, variable.ty);
            if declaration.is_opaque || is_listed || declaration.in_block && !is_typed {
                continue;
            }
            let (mut slot, mut sampler) = (variable.location, variable.first_sampler);
            let is_leaf = |ty| is_table_entry(types, ty);
            flatten(types, (variable.ty, &variable.name), &is_leaf, &mut |ty, name| {
                if let Type::Sampler(ty) = types[ty] {
                    *grow(&mut samplers, sampler) = Some(SamplerUniform::new(name.into(), ty));
                    sampler += 1;
                }
                table.uniforms.extend(
                    table_entry(types, ty, name, 4 * slot).map(|it| refine(it, declaration)),
                );
                slot += types.slots(ty);
            });
        }
        for uniform in &table.uniforms {
            let end = at_most(MAX_SLOTS, "the size of a uniform buffer", end_slot(uniform))?;
            let slots = grow(&mut table.buffer_slots, uniform.buffer);
            *slots = end.max(*slots);
        }
        let slots = grow(&mut table.buffer_slots, 0);
        *slots = self.header.uniform_slots.max(*slots);
        self.declared.samplers = samplers.iter().map(|it| Some(it.as_ref()?.ty)).collect();
        table.samplers = (0..)
            .zip(samplers)
            .map(|(number, it)| it.unwrap_or_else(|| unnamed_sampler(number)))
            .collect();
        self.builder.shader.interface.uniforms = Arc::new(table);
        Ok(())
    }

    fn place_unplaced(&mut self) {
        let (stage, types) = (self.stage(), &self.builder.shader.types);
        let first_input =
            if stage == Stage::Vertex { attribute::GENERIC } else { varying::GENERIC };
        let first_output =
            if stage == Stage::Fragment { fragment_result::DATA } else { varying::GENERIC };
        // For each `Mode`, the first slot above all that are taken.
        let mut free = [0, first_input.0.into(), first_output.0.into(), self.header.uniform_slots];
        let mut free_sampler = 0;
        for unplaced in [false, true] {
            let list = self.declared.list.iter_mut();
            for declaration in list.filter(|it| it.is_unplaced == unplaced && !it.in_block) {
                let variable = &mut declaration.variable;
                let free = &mut free[variable.mode as usize];
                if unplaced && variable.mode != Mode::Temporary {
                    (variable.location, variable.first_sampler) = (*free, free_sampler);
                }
                *free = (*free).max(variable.location + types.slots(variable.ty));
                if types.samplers(variable.ty) > 0 {
                    free_sampler =
                        free_sampler.max(variable.first_sampler + types.samplers(variable.ty));
                }
            }
        }
    }

    /// Records that a load can address the first `slots` slots of a buffer.
    pub(super) fn extend_buffer(&mut self, buffer: u32, slots: u32) -> Parsed<()> {
        let known = grow(&mut self.declared.buffer_slots, at_most(32, "the buffer", buffer)?);
        *known = at_most(MAX_SLOTS, "the size of a uniform buffer", slots)?.max(*known);
        Ok(())
    }

    pub(super) fn use_sampler(&mut self, number: u32, ty: SamplerType) {
        *grow(&mut self.declared.samplers, number) = Some(ty);
    }

    pub(super) fn finish_interface(&mut self) {
        self.cover_buffers();
        let interface = &mut self.builder.shader.interface;
        let table = Arc::make_mut(&mut interface.uniforms);
        for (number, ty) in self.declared.samplers.iter().enumerate() {
            if number == table.samplers.len() {
                table.samplers.push(unnamed_sampler(number));
            }
            table.samplers[number].ty = ty.unwrap_or(SamplerType::PLAIN);
        }
        match interface.stage {
            Stage::Geometry => _ = interface.geometry.get_or_insert(DEFAULT_GEOMETRY),
            Stage::TessControl if interface.tessellation.vertices == 0 => {
                interface.tessellation.vertices = 3
            }
            _ => {}
        }
        self.declared_ports();
        if self.builder.shader.needs_local_memory() && self.dialect != Dialect::Typed {
            self.local_memory_ports();
        }
    }

    /// Makes every slot that a load can address part of some uniform, so that it can be given a
    /// value.
    fn cover_buffers(&mut self) {
        let table = Arc::make_mut(&mut self.builder.shader.interface.uniforms);
        for (buffer, &reached) in (0..).zip(&self.declared.buffer_slots) {
            let slots = grow(&mut table.buffer_slots, buffer);
            *slots = reached.max(*slots);
        }
        if self.dialect == Dialect::Typed {
            return;
        }
        let structs = self.declared.list.iter().filter(|it| it.is_opaque && !it.in_block);
        let structs = structs.map(|it| &it.variable).filter(|it| it.mode == Mode::Uniform);
        let names = structs.map(|it| ((0, it.location), &*it.name)).into_map();
        for (buffer, &slots) in (0..).zip(&table.buffer_slots) {
            let uniforms = table.uniforms.iter().filter(|it| it.buffer == buffer);
            let mut taken: Vec<_> = uniforms.map(|it| (it.offset / 4, end_slot(it))).collect();
            let starts = names.keys().filter(|key| key.0 == buffer && key.1 < slots);
            taken.extend(starts.map(|key| (key.1, key.1)).chain([(slots, slots)]));
            taken.order();
            let mut next = 0;
            for (start, end) in taken {
                if next < start {
                    let name = names.get(&(buffer, next)).map(|&name| name.to_owned());
                    let name = name.unwrap_or_else(|| format!("buffer{buffer}_{next}"));
                    table.uniforms.push(Uniform::vectors(&name, buffer, 4 * next, start - next));
                }
                next = next.max(end);
            }
        }
    }

    /// Makes ports of the declared inputs and outputs that no deref names, since their I/O is
    /// lowered.
    fn declared_ports(&mut self) {
        let Shader { interface, types, .. } = &mut *self.builder.shader;
        for declaration in self.declared.list.iter().filter(|it| it.var.is_none() && !it.is_opaque)
        {
            let variable = &declaration.variable;
            let first = Location(variable.location as u16);
            let is_attribute = interface.stage == Stage::Vertex && variable.mode == Mode::Input;
            let ports = match variable.mode {
                Mode::Input if rasteriser_input(interface.stage, first).is_none() => {
                    &mut interface.inputs
                }
                Mode::Output => &mut interface.outputs,
                _ => continue,
            };
            let part = variable.name.strip_prefix("part:").and_then(|it| it.rsplit_once('.'));
            let (name, letters) = part.unwrap_or((&variable.name, "xyzw"));
            // A `part:` name whose suffix is not a list of lanes declares no ports.
            let Ok(lanes) = base::source::cursor::lanes(letters) else { continue };
            let (ty, mut index) = (variable.type_of_one_vertex(types), 0);
            flatten(types, (ty, name), &|ty| types.shape(ty).is_some(), &mut |ty, name| {
                let Some((scalar, width)) = types.shape(ty) else { return };
                let is_float = self.dialect == Dialect::Floats && !is_attribute;
                let (slot, first_component) = variable.slot_and_component(index);
                let places = lanes.iter().zip(&declaration.components).take(width.into());
                ports.extend(places.map(|(&lane, &component)| Port {
                    name: name.into(),
                    lane,
                    location: first.plus(slot),
                    component: if variable.compact { first_component } else { component },
                    scalar: if is_float { Scalar::Float } else { scalar },
                    // Lima interpolates every varying smoothly, whatever its declaration says.
                    interpolation: if is_float {
                        Interpolation::Smooth
                    } else {
                        variable.interpolation
                    },
                }));
                index += 1;
            });
        }
    }

    /// Makes the ports of a stage that uses local memory. Addresses do not say which varyings they
    /// access, so the ports come from the header. If that lists none, the position is assumed.
    fn local_memory_ports(&mut self) {
        let factors =
            self.builder.shader.iter().filter(|(_, it)| it.op == Op::StoreTessFactor).count();
        let interface = &mut self.builder.shader.interface;
        // Before its first draw, Mesa writes the factors of triangles whatever the header says.
        if factors == 4 {
            interface.tessellation.domain = Some(Domain::Triangles);
        }
        let directions: &[_] = match interface.stage {
            Stage::Vertex => &[Direction::Output],
            Stage::TessControl => &[Direction::Input, Direction::Output],
            _ => &[Direction::Input],
        };
        let levels = [varying::TESS_LEVEL_OUTER, varying::TESS_LEVEL_INNER];
        for &direction in directions {
            let listed = &self.header.locations[direction as usize];
            let locations = if listed.is_empty() { &[varying::POSITION][..] } else { listed };
            let places = locations.iter().filter(|it| !levels.contains(it));
            let mut places: Vec<_> =
                places.flat_map(|&it| (0..4).map(move |lane| (it, lane))).collect();
            if interface.stage == Stage::TessControl && direction == Direction::Output {
                places.extend(local_memory::factors(interface));
            }
            let stage = interface.stage;
            let is_input = direction == Direction::Input;
            let ports = if is_input { &mut interface.inputs } else { &mut interface.outputs };
            ports.extend(
                places
                    .into_iter()
                    .map(|place| Port::unnamed(stage, direction, place, Scalar::Float)),
            );
        }
        if interface.stage == Stage::Vertex {
            interface.next_stage = Some(Stage::TessControl);
        }
    }
}

/// Adds to a uniform what its declaration says beyond its type: its block, layout and initialiser.
fn refine(mut uniform: Uniform, declaration: &Declaration) -> Uniform {
    if declaration.in_block {
        let variable = &declaration.variable;
        (uniform.buffer, uniform.offset) = (variable.first_sampler.min(32), variable.location / 4);
        if declaration.row_major {
            (uniform.column_stride, uniform.row_stride) = (1, 4);
            uniform.element_stride = 4 * u32::from(uniform.rows);
        }
    }
    if *uniform.name == *declaration.variable.name {
        uniform.initial = declaration.initial.clone().unwrap_or_default();
        uniform.initial.truncate(uniform.indices().count());
    }
    uniform
}

fn unnamed_sampler(number: usize) -> SamplerUniform {
    SamplerUniform::new(format!("sampler{number}"), SamplerType::PLAIN)
}

/// Adds the ports and system values that instructions use and nothing declares.
pub fn complete(shader: &mut Shader, dialect: Dialect) {
    let stage = shader.stage();
    let mut ports = [&shader.interface.inputs, &shader.interface.outputs].map(|ports| {
        let places = ports.iter().map(|port| ((port.location, port.component), port.clone()));
        places.into_map()
    });
    let declared = ports.each_ref().map(|it| it.keys().map(|it| it.0).into_set());
    let mut system_values = Vec::new();
    for value in shader.all_values() {
        let inst = &shader[value];
        let (mask, scalar) = match inst.op {
            Op::LoadSystemValue(value) if !system_values.contains(&value) => {
                system_values.push(value);
                continue;
            }
            Op::StoreOutput { mask, .. } | Op::StorePerVertexOutput { mask, .. } => {
                (mask, shader.scalar(inst.srcs[0]))
            }
            _ => ((1 << inst.width) - 1, inst.scalar),
        };
        let Some((io, direction)) = inst.op.io() else { continue };
        let locations = (0..io.slots).map(|slot| io.location.plus(slot.into()));
        // A load in our own text may span an unused lane that has no port, so no port is added to a
        // declared slot.
        let is_settled =
            |it: &Location| dialect == Dialect::Typed && declared[direction as usize].contains(it);
        for location in locations.filter(|it| !is_settled(it)) {
            for place in mask_lanes(mask).map(|lane| (location, io.component + lane)) {
                let entry = ports[direction as usize].entry(place);
                entry.or_insert_with(|| Port::unnamed(stage, direction, place, scalar));
            }
        }
    }
    let interface = &mut shader.interface;
    [interface.inputs, interface.outputs] = ports.map(|ports| ports.into_values().collect());
    interface.system_values = system_values;
}
