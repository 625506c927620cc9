//! Gives buffers types that Metal, which has no `@offset`, lays out as the host does.
//!
//! A `vec3` would take 16 bytes, so it becomes a packed one. Gaps become padding members, and an
//! element that is shorter than its stride goes into a padded struct. Offsets of the new types follow
//! from Metal's rules alone, so the interpreter would notice a wrong padding.

use base::machine::Scalar;
use base::source::Diagnostic;
use base::trace::{Context, Pass, PassResult};
use rustc_hash::FxHashMap;

use crate::ir::{
    Builder, Inst, Member, Module, NameSet, Op, Space, Type, Types, Value, Values, rewrite,
};

pub const BUFFER_LAYOUT: Pass<Module> = Pass::required(
    "buffer_layout",
    "Packs three-lane vectors and adds padding, so that Metal lays buffers out as the host does.",
    run,
);

fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let mut layouts = Layouts::default();
    // The original pointee type of each pointer whose type has changed.
    let mut declared = FxHashMap::<Value, Type>::default();
    for (value, data) in module.values.iter_mut() {
        if let Some((Space::Uniform, ty)) = module.types.pointee(data.ty) {
            let laid_out = layouts.of(&mut module.types, ty);
            data.ty = module.types.pointer(Space::Uniform, laid_out);
            declared.extend((laid_out != ty).then_some((value, ty)));
        }
    }
    if declared.is_empty() {
        return Ok(false);
    }
    refuse_held_pointers(module, &layouts, context)?;
    rewrite(module, &mut context.origins, |builder, inst| {
        let Some(&ty) = inst.operands.first().and_then(|it| declared.get(it)) else { return false };
        match inst.op {
            Op::Access => {
                let indices = layouts.indices(builder, ty, &inst.operands[1..]);
                let operands = [inst.operands[0]].into_iter().chain(indices).collect();
                builder.push(Inst { operands, ..inst.clone() });
            }
            Op::Load => {
                layouts.load(builder, inst.operands[0], ty);
                builder.finish_as(inst.results[0]);
            }
            _ => return false,
        }
        true
    });
    // A struct that is loaded whole is now in use in both layouts, which need different names.
    let mut names = NameSet::default();
    for id in module.structs_in_use() {
        module.types[id].name = names.claim(&module.types[id].name);
    }
    Ok(true)
}

/// A struct's members keep their types, so none may point to a type whose layout changes.
fn refuse_held_pointers(
    module: &Module,
    layouts: &Layouts,
    context: &Context,
) -> Result<(), Diagnostic> {
    for member in module.structs_in_use().into_iter().flat_map(|id| &module.types[id].members) {
        if let Some((Space::Uniform, ty)) = module.types.pointee(member.ty)
            && layouts.laid_out(ty) != ty
        {
            let message = "the Metal target cannot express a member that points to a buffer \
                           which needs packing or padding";
            return Err(context.error(member.origin.unwrap_or(module.entry().origin), message));
        }
    }
    Ok(())
}

#[derive(Default)]
struct Layouts {
    types: FxHashMap<Type, Type>,
    /// For each struct, the new index of each original member.
    members: FxHashMap<Type, Vec<u32>>,
    /// The padded struct for an element and a stride.
    wrappers: FxHashMap<(Type, u32), Type>,
}

impl Layouts {
    /// The new layout of a type that [`Self::of`] has seen.
    fn laid_out(&self, ty: Type) -> Type {
        self.types.get(&ty).copied().unwrap_or(ty)
    }

    fn of(&mut self, types: &mut Types, ty: Type) -> Type {
        if let Some(&known) = self.types.get(&ty) {
            return known;
        }
        let laid_out = match ty {
            Type::Vector(scalar, 3) => Type::Packed(scalar),
            Type::Matrix { rows: 3, .. } | Type::Array { .. } => self.of_elements(types, ty),
            Type::Struct(id) => self.of_struct(types, ty, &types[id].name.clone()),
            _ => ty,
        };
        self.types.insert(ty, laid_out);
        laid_out
    }

    fn of_elements(&mut self, types: &mut Types, ty: Type) -> Type {
        let declared = types.part(ty, 0).unwrap_or(Type::Void);
        let (mut element, stride) = (self.of(types, declared), types.offset_of(ty, 1));
        if types.size(element) < stride {
            element = *self.wrappers.entry((element, stride)).or_insert_with(|| {
                let name = types.name(declared).replace(|it: char| !it.is_alphanumeric(), "_");
                let mut members = vec![Member::new("value", element, None)];
                pad(types, &mut members, types.size(element), stride);
                types.declare_in_order(format!("padded_{}", name.trim_matches('_')), members)
            });
        }
        types.array(element, types.parts(ty), None)
    }

    fn of_struct(&mut self, types: &mut Types, ty: Type, name: &str) -> Type {
        let (mut members, mut positions, mut end) = (Vec::new(), Vec::new(), 0);
        for member in types.members(ty).to_vec() {
            pad(types, &mut members, end, member.offset);
            let laid_out = self.of(types, member.ty);
            end = member.offset + types.size(laid_out);
            positions.push(members.len() as u32);
            members.push(Member { ty: laid_out, size: None, ..member });
        }
        let align = members.iter().map(|member| types.align(member.ty)).max().unwrap_or(4);
        if end.next_multiple_of(align) < types.size(ty) {
            pad(types, &mut members, end, types.size(ty));
        }
        self.members.insert(ty, positions);
        if members.iter().map(|member| member.ty).eq(types.part_types(ty)) {
            return ty;
        }
        types.declare_in_order(name, members)
    }

    /// Translates indices into `ty` to indices that reach the same part of its new layout.
    fn indices(&self, builder: &mut Builder, mut ty: Type, indices: &[Value]) -> Values {
        let mut translated = Values::new();
        for &index in indices {
            let part = builder.module.indexed_type(ty, index).unwrap_or(Type::Void);
            match (self.members.get(&ty), builder.module.constant(index)) {
                (Some(positions), Some(member)) => {
                    translated.push(builder.index(positions[member as usize]))
                }
                _ => {
                    translated.push(index);
                    if builder.module.types.part(self.laid_out(ty), 0) != Some(self.laid_out(part))
                    {
                        translated.push(builder.index(0));
                    }
                }
            }
            ty = part;
        }
        translated
    }

    /// Loads a value of type `ty` from memory in its new layout.
    fn load(&self, builder: &mut Builder, pointer: Value, ty: Type) -> Value {
        match self.laid_out(ty) {
            laid_out if laid_out == ty => builder.load(pointer),
            Type::Packed(_) => {
                let packed = builder.load(pointer);
                builder.emit(Op::Convert, &[packed], ty)
            }
            _ => {
                let part_types: Vec<_> = builder.module.types.part_types(ty).collect();
                let load_part = |(part, index)| {
                    let index = builder.index(index);
                    let indices = self.indices(builder, ty, &[index]);
                    let pointer = builder.access(pointer, &indices);
                    self.load(builder, pointer, part)
                };
                let parts: Values = part_types.into_iter().zip(0..).map(load_part).collect();
                builder.emit(Op::Construct, &parts, ty)
            }
        }
    }
}

/// Fills the bytes from `start` to `end`, if there are any.
fn pad(types: &mut Types, members: &mut Vec<Member>, start: u32, end: u32) {
    if start < end {
        let words = types.array(Type::Vector(Scalar::Uint, 1), (end - start) / 4, None);
        members.push(Member::new(format!("tint_pad_{start}"), words, None));
    }
}
