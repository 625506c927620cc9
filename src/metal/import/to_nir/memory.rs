//! Translates variables, accesses, loads and stores.

use base::machine::Scalar;
use nir::{AluOp, Mode, Src, TypeId, Variable};

use super::{Item, Translator};
use crate::ir::{Binding, Inst, Space, Type, Value};

const SLOT_BYTES: u32 = 16;

impl Translator<'_> {
    pub(super) fn nir_type(&mut self, ty: Type) -> TypeId {
        let types = &self.module.types;
        let translated = match ty {
            Type::Vector(scalar, _) | Type::Packed(scalar) => {
                nir::Type::Vector { scalar, width: ty.width() }
            }
            Type::Matrix { columns, rows } => {
                let column = self.nir_type(Type::Vector(Scalar::Float, rows));
                nir::Type::Matrix { column, columns: columns.into() }
            }
            Type::Array { element, length, .. } => {
                nir::Type::Array { element: self.nir_type(types[element]), length }
            }
            Type::Combined(sampler) | Type::Texture(sampler) => nir::Type::Sampler(sampler),
            _ => {
                let members = types.members(ty).iter();
                let members = members
                    .map(|it| nir::Member { name: it.name.to_string(), ty: self.nir_type(it.ty) });
                nir::Type::Struct { members: members.collect(), name: types.name(ty) }
            }
        };
        self.builder.shader.types.intern(translated)
    }

    /// The deref of a new temporary.
    pub(super) fn temporary(&mut self, name: &str, ty: Type) -> Src {
        let variable = Variable::new(name, self.nir_type(ty), Mode::Temporary);
        let variable = self.builder.shader.variables.push(variable);
        self.builder.deref_var(variable)
    }

    /// What a variable, or a parameter that is bound to a resource, stands for.
    pub(super) fn variable(
        &mut self,
        value: Value,
        binding: Option<Binding>,
        initial: Option<&Value>,
    ) -> Item {
        let data = &self.module[value];
        let name = data.name.as_deref().unwrap_or("variable");
        let resource = binding.map_or(0, |binding| binding.resource);
        match self.module.types.pointee(data.ty).unwrap_or((Space::Handle, data.ty)) {
            (Space::Uniform, _) => {
                Item::Buffer { number: resource, offset: 0, added: None, grain: SLOT_BYTES }
            }
            (Space::Handle, Type::Sampler { .. }) => Item::Nothing,
            (Space::Handle, ty) => {
                let sampler = Variable::new(name, self.nir_type(ty), Mode::Uniform);
                Item::Texture(
                    self.builder
                        .shader
                        .variables
                        .push(Variable { first_sampler: resource, ..sampler }),
                )
            }
            (_, ty) => {
                let deref = self.temporary(name, ty);
                let initial = match initial {
                    Some(&initial) => self.item(initial),
                    None => self.zero(ty),
                };
                self.write(deref, ty, &initial);
                Item::Memory(deref)
            }
        }
    }

    pub(super) fn access(&mut self, base: Value, indices: &[Value]) -> Item {
        let module = self.module;
        let mut ty = module.types.without_pointer(module.ty(base));
        let mut item = self.item(base);
        for &index in indices {
            item = match module.constant(index) {
                Some(index) => self.part(&item, ty, index),
                None => {
                    let index = self.vector(index);
                    self.indexed(&item, ty, index)
                }
            };
            ty = module.indexed_type(ty, index).unwrap_or(Type::Void);
        }
        item
    }

    pub(super) fn part(&mut self, item: &Item, ty: Type, index: u32) -> Item {
        match *item {
            Item::Vector(vector) => Item::Vector(vector.lane(index as u8)),
            Item::Composite(ref parts) => parts[index as usize].clone(),
            Item::Memory(deref) if matches!(ty, Type::Struct(_)) => {
                Item::Memory(self.builder.deref_struct(deref, index))
            }
            Item::Memory(deref) => {
                let index = self.builder.int(index as i32);
                Item::Memory(self.builder.deref_array(deref, index))
            }
            Item::Buffer { number, offset, added, grain } => Item::Buffer {
                number,
                offset: offset + self.module.types.offset_of(ty, index),
                added,
                grain,
            },
            Item::Nothing | Item::Texture(_) => Item::Nothing,
        }
    }

    fn indexed(&mut self, item: &Item, ty: Type, index: Src) -> Item {
        match *item {
            Item::Memory(deref) => Item::Memory(self.builder.deref_array(deref, index)),
            Item::Buffer { number, offset, added, grain } => {
                let stride = self.module.types.offset_of(ty, 1);
                let finer = grain.min(1 << stride.trailing_zeros());
                let mut added_now = self.times(index, stride / finer);
                if let Some(earlier) = added {
                    let earlier = self.times(earlier, grain / finer);
                    added_now = self.builder.alu(AluOp::Iadd, &[earlier, added_now]);
                }
                Item::Buffer { number, offset, added: Some(added_now), grain: finer }
            }
            _ => self.choose(item, index),
        }
    }

    fn times(&mut self, src: Src, factor: u32) -> Src {
        self.with_constant(AluOp::Imul, src, factor)
    }

    fn with_constant(&mut self, op: AluOp, src: Src, constant: u32) -> Src {
        let constant = self.builder.int(constant as i32);
        self.builder.alu(op, &[src, constant])
    }

    /// The lane or element of a value at a run-time index.
    pub(super) fn choose(&mut self, item: &Item, index: Src) -> Item {
        match item {
            Item::Vector(vector) => Item::Vector(self.builder.extract(*vector, index)),
            Item::Composite(parts) => self.select(&parts.iter().collect::<Vec<_>>(), index),
            _ => Item::Nothing,
        }
    }

    fn select(&mut self, candidates: &[&Item], index: Src) -> Item {
        match candidates[0] {
            Item::Vector(_) => {
                let vectors: Vec<_> = candidates.iter().flat_map(|it| it.columns()).collect();
                Item::Vector(self.builder.select(&vectors, index))
            }
            Item::Composite(first) => Item::composite((0..first.len()).map(|position| {
                let parts = candidates.iter().filter_map(|candidate| match candidate {
                    Item::Composite(parts) => parts.get(position),
                    _ => None,
                });
                self.select(&parts.collect::<Vec<_>>(), index)
            })),
            _ => Item::Nothing,
        }
    }

    pub(super) fn load(&mut self, pointer: Value) -> Item {
        let ty = self.module.types.without_pointer(self.module.ty(pointer));
        let item = self.item(pointer);
        self.read(&item, ty)
    }

    pub(super) fn read(&mut self, pointer: &Item, ty: Type) -> Item {
        match (pointer, ty) {
            (Item::Nothing, _) => self.zero(ty),
            (Item::Texture(_), _) => pointer.clone(),
            (&Item::Memory(deref), Type::Vector(..) | Type::Packed(_)) => {
                Item::Vector(self.builder.load(deref))
            }
            (
                &Item::Buffer { number, offset, added, grain },
                Type::Vector(scalar, _) | Type::Packed(scalar),
            ) => {
                let (slot, component) = (offset / SLOT_BYTES, (offset % SLOT_BYTES / 4) as u8);
                let number = self.builder.int(number as i32);
                if grain == SLOT_BYTES && component + ty.width() <= 4 {
                    let added = added.unwrap_or_else(|| self.builder.int(0));
                    let slot = self.with_constant(AluOp::Iadd, added, slot);
                    let load = nir::Op::LoadUbo { component, stored: scalar, bounds: None };
                    return Item::Vector(self.builder.emit(
                        load,
                        &[number, slot],
                        scalar,
                        ty.width(),
                    ));
                }
                let added = added.unwrap_or_else(|| self.builder.int(0));
                let words = self.times(added, grain / 4);
                let lanes = (0..ty.width())
                    .map(|it| self.read_word(number, words, offset / 4 + u32::from(it), scalar));
                let lanes: Vec<_> = lanes.collect();
                Item::Vector(self.builder.vector(&lanes))
            }
            _ => Item::composite(self.module.types.part_types(ty).zip(0..).map(|(part, index)| {
                let pointer = self.part(pointer, ty, index);
                self.read(&pointer, part)
            })),
        }
    }

    /// Loads one scalar of a buffer, whose lane within its slot is known only at run time.
    fn read_word(&mut self, buffer: Src, words: Src, offset: u32, scalar: Scalar) -> Src {
        let word = self.with_constant(AluOp::Iadd, words, offset);
        let slot = self.with_constant(AluOp::Ushr, word, 2);
        let lane = self.with_constant(AluOp::Iand, word, 3);
        let load = nir::Op::LoadUbo { component: 0, stored: scalar, bounds: None };
        let whole = self.builder.emit(load, &[buffer, slot], scalar, 4);
        self.builder.extract(whole, lane)
    }

    pub(super) fn write(&mut self, deref: Src, ty: Type, value: &Item) {
        match value {
            Item::Vector(vector) => self.builder.store(deref, *vector),
            Item::Composite(parts) => {
                for ((part, part_type), index) in
                    parts.iter().zip(self.module.types.part_types(ty)).zip(0..)
                {
                    if let Item::Memory(deref) = self.part(&Item::Memory(deref), ty, index) {
                        self.write(deref, part_type, part);
                    }
                }
            }
            _ => {}
        }
    }

    pub(super) fn store(&mut self, inst: &Inst) {
        let Item::Memory(deref) = self.item(inst.operands[0]) else { return };
        let (ty, stored) = match inst.operands[..] {
            [_, index, lane] => {
                let (old, index, lane) =
                    (self.builder.load(deref), self.vector(index), self.vector(lane));
                (Type::Void, Item::Vector(self.builder.insert(old, index, lane)))
            }
            _ => (self.module.ty(inst.operands[1]), self.item(inst.operands[1])),
        };
        self.write(deref, ty, &stored);
    }
}
