//! Matches uniforms across stages, and builds the table that says where each one lives.

use std::ops::Range;
use std::sync::Arc;

use base::machine::{SamplerUniform, Uniform, UniformTable, WINDOW_TRANSFORM, WindowY};
use base::source::{Stage, limits};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use view::Sort;

use super::agreement::{disagree, match_blocks, reconcile};
use crate::block_layout::{self, BlockLayout};
use crate::ir::{Block, Module, Placement, Storage, Variable, VariableId};
use crate::report::{Checked, Report};
use crate::types::{Shape, Type};

/// The limit on the scalars and samplers in all of a program's uniforms.
const MAX_SCALARS: u64 = 4 * limits::VARIABLE_SCALARS as u64;

/// One uniform of the program.
struct ProgramUniform {
    name: Arc<str>,
    variable: Variable,
    initial: Option<Vec<u32>>,
    /// The name of the uniform's block, and whether that block is an array.
    block: Option<(Arc<str>, bool)>,
    /// The uniform's variable in each stage that declares it, with the index of that stage's
    /// module.
    users: SmallVec<[(usize, VariableId); 2]>,
}

pub fn lay_out(
    modules: &mut [Module],
    window_y: WindowY,
    report: &mut Report,
) -> Checked<UniformTable> {
    let transforms_y = |module: &&mut Module| {
        module.language.stage == Stage::Fragment
            && (window_y != WindowY::Upwards
                || module.layout.frag_coord.is_some_and(|it| it.origin_upper_left))
    };
    for module in modules.iter_mut().filter(transforms_y) {
        let variable = Variable::new(WINDOW_TRANSFORM, Type::VEC4, module.span, Storage::Uniform);
        module.variables.push(Variable { used: true, ..variable });
    }
    rename_vulkan_blocks(modules);
    match_uniform_blocks(modules, report)?;
    let mut uniforms = collect(modules, report)?;
    if let Some(transform) = uniforms.iter_mut().find(|it| &*it.name == WINDOW_TRANSFORM) {
        // Outside a draw there is no frame, so y stays as it is given.
        transform.initial = Some([1f32, 0.0, 1.0, 0.0].map(f32::to_bits).into());
    }
    let mut total = 0;
    for ProgramUniform { variable, .. } in &mut uniforms {
        variable.size_by_use();
        let summary = variable.ty.summary();
        total += u64::from(summary.scalars) + u64::from(summary.samplers);
        if total > MAX_SCALARS {
            let message = format!("the uniforms pass the limit of {MAX_SCALARS} scalars");
            return Err(report.error(variable.span, message, "keep large tables in textures"));
        }
    }
    let mut table = UniformTable { buffer_slots: vec![0], ..UniformTable::default() };
    // Unused uniforms go last, so that they push no used one past a chip's limit.
    for used in [true, false] {
        let plain = uniforms
            .iter_mut()
            .filter(|shared| shared.block.is_none() && shared.variable.used == used);
        plain.for_each(|shared| place_plain(shared, &mut table));
    }
    for members in uniforms
        .chunk_by_mut(|a, b| a.block == b.block)
        .filter(|members| members[0].block.is_some())
    {
        place_block(members, &mut table);
    }
    for shared in uniforms {
        for (module, id) in shared.users {
            let variable = &mut modules[module].variables[id];
            if &*shared.name != WINDOW_TRANSFORM {
                table.declarations.entry(shared.name.to_string()).or_default().push(variable.span);
            }
            (variable.ty, variable.placement) =
                (shared.variable.ty.clone(), shared.variable.placement);
        }
    }
    Ok(table)
}

/// The slots of each plain uniform of a stage. Built-in state follows the shader's own declarations.
pub fn declared_slots(module: &Module) -> Vec<Range<u32>> {
    let uniforms =
        module.variables.values().filter(|it| it.storage == Storage::Uniform && it.block.is_none());
    let mut uniforms: Vec<_> = uniforms.collect();
    uniforms.order_by_key(|it| it.name.starts_with("gl_"));
    let slots =
        |it: &Variable| it.placement.position..it.placement.position + it.ty.summary().vectors;
    uniforms.into_iter().map(slots).collect()
}

/// Vulkan knows a block by its binding, so two stages may declare different ones under one name, or
/// with a member of one name. The later stage's block then gets a name of its own.
fn rename_vulkan_blocks(modules: &mut [Module]) {
    let mut seen = FxHashMap::default();
    for module in modules.iter_mut().filter(|it| it.language.is_vulkan()) {
        for id in module.blocks.keys() {
            let block = &module.blocks[id];
            if block.storage != Storage::Uniform {
                continue;
            }
            let member = |&id: &VariableId| {
                let Variable { ty, decorations, .. } = &module.variables[id];
                (module.full_name(id), ty.clone(), decorations.offset, decorations.binding)
            };
            let members = Vec::from_iter(block.members.iter().map(member));
            let names = members.iter().map(|it| it.0.clone()).chain([block.name.clone()]);
            let declaration = Arc::new((block.name.clone(), members.clone()));
            let mut clashes = false;
            for name in names {
                clashes |= *seen.entry(name).or_insert_with(|| declaration.clone()) != declaration;
            }
            if clashes {
                let block = &mut module.blocks[id];
                block.name =
                    format!("{}_{}", block.name, module.language.stage.short_name()).into();
                block.instance.get_or_insert(block.name.clone());
            }
        }
    }
}

fn match_uniform_blocks(modules: &[Module], report: &mut Report) -> Checked<()> {
    let mut seen = FxHashMap::<&str, (&Module, &Block)>::default();
    for module in modules {
        for block in module.blocks.values().filter(|block| block.storage == Storage::Uniform) {
            match_blocks(
                *seen.entry(&block.name).or_insert((module, block)),
                (module, block),
                report,
            )?;
        }
    }
    Ok(())
}

/// Lists the program's uniforms in order of declaration, so the members of a block are adjacent.
fn collect(modules: &[Module], report: &mut Report) -> Checked<Vec<ProgramUniform>> {
    let (mut uniforms, mut positions) = (Vec::<ProgramUniform>::new(), FxHashMap::default());
    for (index, module) in modules.iter().enumerate() {
        for (id, variable) in
            module.variables.iter().filter(|(_, variable)| variable.storage == Storage::Uniform)
        {
            let (name, initial) = (module.full_name(id), module.initial(variable));
            let block = variable
                .block
                .map(|block| (module.blocks[block].name.clone(), module.blocks[block].is_array));
            let position = *positions.entry(name.clone()).or_insert(uniforms.len());
            let Some(shared) = uniforms.get_mut(position) else {
                let (variable, initial) = (variable.clone(), initial.map(<[u32]>::to_vec));
                uniforms.push(ProgramUniform {
                    name,
                    variable,
                    initial,
                    block,
                    users: smallvec![(index, id)],
                });
                continue;
            };
            if shared.block != block {
                return Err(disagree(report, variable.span, &name, "another block around it"));
            }
            reconcile(
                &mut shared.variable,
                variable,
                [shared.initial.as_deref(), initial],
                &module.language,
                report,
            )?;
            shared.initial = shared.initial.take().or(initial.map(<[u32]>::to_vec));
            shared.users.push((index, id));
        }
    }
    Ok(uniforms)
}

fn place_plain(shared: &mut ProgramUniform, table: &mut UniformTable) {
    let (variable, position) = (&mut shared.variable, table.buffer_slots[0]);
    variable.placement =
        Placement { buffer: 0, position, first_sampler: table.samplers.len() as u32 };
    table.buffer_slots[0] += variable.ty.summary().vectors;
    let initial = shared.initial.as_deref().unwrap_or_default();
    Entries { table, buffer: 0, layout: BlockLayout::default(), initial }.add(
        shared.name.to_string(),
        &variable.ty,
        4 * position,
    );
    if let Some(first) = variable.decorations.binding {
        let own = &mut table.samplers[variable.placement.first_sampler as usize..];
        own.iter_mut().zip(first..=u32::MAX).for_each(|(sampler, unit)| sampler.unit = unit);
    }
}

fn place_block(members: &mut [ProgramUniform], table: &mut UniformTable) {
    let is_array = members[0].block.as_ref().is_some_and(|&(_, is_array)| is_array);
    let count = match members[0].variable.ty.as_array() {
        Some(array) if is_array => array.length.unwrap_or(1),
        _ => 1,
    };
    let (first_buffer, mut end, mut size) = (table.buffer_slots.len() as u32, 0, 0);
    for ProgramUniform { name, variable, .. } in members {
        let ty = if is_array { variable.ty.without_outer_array() } else { &variable.ty };
        let (place, layout) =
            (block_layout::place(variable, is_array, end), BlockLayout::of(variable));
        let position = place.start;
        (end, size) = (place.end, size.max(place.end));
        for index in 0..count {
            let name = if is_array {
                name.replacen('.', &format!("[{index}]."), 1)
            } else {
                name.to_string()
            };
            Entries { table, buffer: first_buffer + index, layout, initial: &[] }
                .add(name, ty, position);
        }
        variable.placement = Placement { buffer: first_buffer, position, first_sampler: 0 };
    }
    table.buffer_slots.extend((0..count).map(|_| size.div_ceil(4)));
}

/// Takes one uniform apart into the table's entries.
struct Entries<'a> {
    table: &'a mut UniformTable,
    buffer: u32,
    layout: BlockLayout,
    /// The part of the uniform's initial value that no entry has taken yet.
    initial: &'a [u32],
}

impl Entries<'_> {
    /// The number of scalars that a value takes, with the padding after it.
    fn stride(&self, ty: &Type) -> u32 {
        if self.buffer == 0 { 4 * ty.summary().vectors } else { self.layout.stride(ty) }
    }

    fn add(&mut self, name: String, ty: &Type, offset: u32) {
        match ty {
            Type::Void | Type::Separate(_) => {}
            &Type::Sampler(ty) => self.table.samplers.push(SamplerUniform::new(name, ty)),
            &Type::Numeric(shape) => self.add_numbers(name, shape, None, offset),
            Type::Array(array) => match array.element.shape() {
                Some(shape) => self.add_numbers(name, shape, array.length, offset),
                None => {
                    let stride = self.stride(&array.element);
                    for index in 0..array.length.unwrap_or(0) {
                        self.add(
                            format!("{name}[{index}]"),
                            &array.element,
                            offset + index * stride,
                        );
                    }
                }
            },
            Type::Struct(structure) => {
                let mut slotted = 0;
                for (member, packed) in structure.members.iter().zip(self.layout.member_offsets(ty))
                {
                    let start = if self.buffer == 0 { slotted } else { packed };
                    self.add(format!("{name}.{}", member.name), &member.ty, offset + start);
                    slotted += self.stride(&member.ty);
                }
            }
        }
    }

    fn add_numbers(&mut self, name: String, shape: Shape, elements: Option<u32>, offset: u32) {
        let (column_stride, row_stride) = self.layout.steps(shape);
        let count = (shape.components() * elements.unwrap_or(1)) as usize;
        // A uniform without an initialiser has no scalars to split off.
        let initial = self.initial.split_off(..count).map_or_else(Vec::new, <[u32]>::to_vec);
        let (Shape { scalar, rows, columns }, buffer) = (shape, self.buffer);
        let element_stride = self.stride(&shape.into());
        let uniform = Uniform {
            name,
            scalar,
            rows,
            columns,
            elements,
            buffer,
            offset,
            element_stride,
            column_stride,
            row_stride,
            initial,
        };
        self.table.uniforms.push(uniform);
    }
}
