//! Gives each buffer a struct with a member for every uniform that is read, at the offset which the
//! uniform table gives it.
//!
//! NIR addresses slots, not names. Where one load can reach several uniforms, as an index into an
//! array of structs can, all that it reaches becomes one array of slots.

use std::ops::Range;
use std::sync::Arc;

use base::machine::{Scalar, Uniform};
use base::trace::{Origin, Origins};
use nir::{Inst, Src};
use view::Sort;

use super::{Translated, Translator, add_use, identifier, storable};
use crate::ir::{Binding, Member, NameSet, Op, Space, Struct, Type, Value};

pub struct Buffer {
    variable: Value,
    /// The first scalar and the name of each member, in order.
    members: Vec<(u32, Arc<str>)>,
}

/// A load from a buffer.
struct Read {
    buffer: u32,
    /// The slots that it can reach.
    slots: Range<u32>,
    /// The slot that `offset` counts from.
    base: u32,
    offset: Option<Src>,
    component: u8,
    stored: Scalar,
}

/// Scalars of a buffer that become one member.
struct Extent<'a> {
    scalars: Range<u32>,
    /// The uniform, or `None` if the member is an array of slots.
    uniform: Option<&'a Uniform>,
    stored: Scalar,
    origin: Origin,
}

/// The number of vectors in a uniform, each of which takes a slot, and their width. The vectors of
/// a row-major matrix are its rows.
fn vectors(uniform: &Uniform) -> (u32, u8) {
    let (count, lanes) = match uniform.row_stride {
        1 => (uniform.columns, uniform.rows),
        _ if uniform.columns == 1 => (1, uniform.rows),
        _ => (uniform.rows, uniform.columns),
    };
    (u32::from(count) * uniform.elements.unwrap_or(1), lanes)
}

fn scalars(uniform: &Uniform) -> Range<u32> {
    let (count, lanes) = vectors(uniform);
    uniform.offset..uniform.offset + if count == 1 { lanes.into() } else { 4 * count }
}

fn whole_slots(scalars: Range<u32>) -> Range<u32> {
    scalars.start / 4 * 4..scalars.end.next_multiple_of(4)
}

/// Sorts extents, and joins those that overlap.
fn merge<'a>(mut extents: Vec<Extent<'a>>, origins: &mut Origins) -> Vec<Extent<'a>> {
    extents.order_by_key(|extent| extent.scalars.start);
    let mut merged: Vec<Extent> = Vec::new();
    for mut extent in extents {
        while let Some(earlier) = merged.pop_if(|it| it.scalars.end > extent.scalars.start) {
            if earlier.uniform.is_none() || earlier.scalars != extent.scalars {
                let start = earlier.scalars.start.min(extent.scalars.start);
                extent.scalars = whole_slots(start..earlier.scalars.end.max(extent.scalars.end));
                extent.uniform = None;
            }
            if earlier.stored == Scalar::Float {
                extent.stored = Scalar::Float;
            }
            extent.origin = add_use(origins, Some(earlier.origin), extent.origin);
        }
        merged.push(extent);
    }
    merged
}

impl<'a> Translator<'a> {
    fn read_of(&self, inst: &Inst) -> Translated<Option<Read>> {
        let shader = self.shader;
        let (buffer, base, offset, component, stored) = match inst.op {
            nir::Op::LoadUniform { base, component, stored, .. } => {
                (0, base, inst.srcs[0], component, stored)
            }
            nir::Op::LoadUbo { component, stored, .. } => {
                let buffer = shader.constant(inst.srcs[0]);
                let buffer =
                    buffer.ok_or_else(|| self.unsupported("a run-time choice of block"))?;
                (buffer, 0, inst.srcs[1], component, stored)
            }
            _ => return Ok(None),
        };
        let size = shader.interface.uniforms.buffer_slots.get(buffer as usize).copied();
        let size =
            size.filter(|&size| size > 0).ok_or_else(|| self.unsupported("an empty buffer"))?;
        if let Some(offset) = shader.constant(offset) {
            let base = base.saturating_add(offset).min(size - 1);
            return Ok(Some(Read {
                buffer,
                slots: base..base + 1,
                base,
                offset: None,
                component,
                stored,
            }));
        }
        let slots = match inst.op {
            nir::Op::LoadUniform { range, .. } => base..base + range.max(1),
            _ => self.indexable_slots(buffer).unwrap_or(0..size),
        };
        Ok(Some(Read { buffer, slots, base, offset: Some(offset), component, stored }))
    }

    /// The slots from the first to the last of a block's arrays and matrices.
    fn indexable_slots(&self, buffer: u32) -> Option<Range<u32>> {
        let uniforms = self.shader.interface.uniforms.uniforms.iter();
        let indexable = uniforms
            .filter(|it| it.buffer == buffer && (vectors(it).0 > 1 || it.name.contains('[')));
        let span = indexable.map(scalars).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))?;
        Some(span.start / 4..span.end.div_ceil(4))
    }

    pub(super) fn declare_buffers(&mut self) -> Translated {
        let shader = self.shader;
        let table = &shader.interface.uniforms;
        let mut sorted: Vec<&Uniform> = table.uniforms.iter().collect();
        sorted.order_by_key(|uniform| (uniform.buffer, uniform.offset));
        let at = |buffer, scalar| {
            let after = sorted.partition_point(|it| (it.buffer, it.offset) <= (buffer, scalar));
            sorted[..after].last().copied().filter(|uniform| uniform.buffer == buffer)
        };
        let mut extents: Vec<Vec<Extent>> = table.buffer_slots.iter().map(|_| Vec::new()).collect();
        for (_, inst) in shader.iter() {
            self.builder.origin = inst.origin;
            let Some(read) = self.read_of(inst)? else { continue };
            let lanes = u32::from(read.component)..u32::from(read.component + inst.width);
            let reached = 4 * read.slots.start + lanes.start..4 * (read.slots.end - 1) + lanes.end;
            let uniform = at(read.buffer, reached.start).filter(|uniform| {
                reached.end <= scalars(uniform).end
                    && lanes.end <= uniform.offset % 4 + u32::from(vectors(uniform).1)
            });
            let scalars = uniform.map_or(whole_slots(reached), scalars);
            let extent = Extent { scalars, uniform, stored: read.stored, origin: inst.origin };
            extents[read.buffer as usize].push(extent);
        }
        for (extents, number) in extents.into_iter().zip(0..) {
            let extents = merge(extents, self.builder.origins);
            let first_name = |scalar| at(number, scalar).map_or("slots", |it| it.name.as_str());
            let buffer = self.declare_buffer(number, &extents, &first_name);
            self.buffers.push(buffer);
        }
        Ok(())
    }

    fn declare_buffer<'n>(
        &mut self,
        number: u32,
        extents: &[Extent],
        name_at: &dyn Fn(u32) -> &'n str,
    ) -> Option<Buffer> {
        let (mut members, mut names, mut users) = (Vec::new(), NameSet::default(), None);
        for extent in extents {
            let path = name_at(extent.scalars.start);
            let name = if extent.uniform.is_some() { path } else { path.split('[').next()? };
            let origin = self.with_declarations(path, extent.origin);
            let origin = self.builder.origins.made_from(origin);
            users = Some(add_use(self.builder.origins, users, origin));
            let member =
                Member::new(names.claim(&identifier(name)), self.member_type(extent), Some(origin));
            members.push(Member { offset: 4 * extent.scalars.start, ..member });
        }
        self.builder.origin = users?;
        let starts =
            members.iter().map(|member| (member.offset / 4, member.name.clone())).collect();
        let (type_name, name) = match number {
            0 => ("Uniforms".to_owned(), "uniforms".to_owned()),
            _ => (format!("Block{number}"), format!("block{number}")),
        };
        let types = &mut self.builder.module.types;
        let ty = types.declare(Struct { name: type_name.into(), align: 16, members });
        let pointer = types.pointer(Space::Uniform, ty);
        let binding = Binding { group: 0, number, resource: number };
        let variable = self.builder.emit(Op::Var(Some(binding)), &[], pointer);
        Some(Buffer { variable: self.builder.named(variable, Some(name.into())), members: starts })
    }

    fn member_type(&mut self, extent: &Extent) -> Type {
        let types = &mut self.builder.module.types;
        let Some(uniform) = extent.uniform else {
            let slot = Type::Vector(storable(extent.stored), 4);
            return types.array(slot, extent.scalars.len() as u32 / 4, None);
        };
        let (count, lanes) = vectors(uniform);
        let vector = Type::Vector(storable(uniform.scalar), lanes);
        match (count, uniform.elements) {
            (1, _) => vector,
            // A matrix with two rows becomes an array, because Metal would put its columns only 8
            // bytes apart.
            (_, None) if lanes > 2 => Type::Matrix { columns: count as u8, rows: lanes },
            _ => types.array(vector, count, Some(16)),
        }
    }

    pub(super) fn load_uniform(&mut self, inst: &Inst) -> Translated<Value> {
        let found = self.read_of(inst)?.and_then(|read| {
            let buffer = self.buffers[read.buffer as usize].as_ref()?;
            let first = 4 * read.slots.start + u32::from(read.component);
            let index =
                buffer.members.partition_point(|member| member.0 <= first).checked_sub(1)?;
            Some((read, buffer.variable, index, buffer.members[index].clone()))
        });
        let (read, variable, index, (start, name)) =
            found.ok_or_else(|| self.unsupported("this load"))?;
        let member = self.builder.part(variable, index as u32);
        let pointer = self.element(member, read.base.wrapping_sub(start / 4), read.offset);
        if let [.., first, second] = &mut self.builder.module[self.builder.block].insts[..]
            && pointer != member
            && first.results[..] == [member]
        {
            // One access does the work of both.
            first.operands.push(second.operands[1]);
            first.results[0] = pointer;
            self.builder.module[self.builder.block].insts.pop();
        }
        let loaded = self.builder.load(pointer);
        let is_element = pointer != member && read.offset.is_none();
        let name =
            if is_element { format!("{name}_{}", read.base - start / 4).into() } else { name };
        self.builder.named(loaded, Some(name));
        let first = read.component - (start % 4) as u8;
        let lanes = self.pick(loaded, first..first + inst.width);
        let stored = self.reinterpret(lanes, read.stored);
        Ok(if inst.scalar == Scalar::Float {
            self.builder.convert(stored, Scalar::Float)
        } else {
            stored
        })
    }
}
