//! Replaces derefs of inputs, outputs, uniforms and samplers by slot numbers.

use std::sync::Arc;

use base::machine::{Location, Port, Scalar};
use base::trace::{Context, Pass, PassResult};
use cranelift_entity::{EntitySet, PrimaryMap};
use smallvec::SmallVec;
use view::Sort;

use crate::path::Path;
use crate::{
    Builder, Io, Mode, Op, Rewrite, Shader, Src, Tex, TexRole, TypeId, Types, Value, Var, Variable,
    rewrite,
};

pub const LOWER_IO: Pass<Shader> = Pass::required(
    "lower_io",
    "Turns derefs of inputs, outputs, uniforms and samplers into loads and stores of numbered slots.",
    run,
);

fn run(shader: &mut Shader, context: &mut Context) -> PassResult {
    let mut named = EntitySet::<Var>::with_capacity(shader.variables.len());
    rewrite(shader, context, |builder, value| {
        let shader = &*builder.shader;
        let deref = match shader[value].op {
            Op::DerefVar(_) | Op::DerefArray(_) | Op::DerefStruct { .. } => value,
            Op::Tex(tex) if tex.roles().next() != Some(TexRole::Deref) => return Rewrite::Keep,
            Op::LoadDeref | Op::StoreDeref { .. } | Op::Tex(_) => shader[value].srcs[0].value,
            _ => return Rewrite::Keep,
        };
        let Some(var) = shader.root_variable(deref) else { return Rewrite::Keep };
        named.insert(var);
        if shader.variables[var].mode == Mode::Temporary {
            return Rewrite::Keep;
        }
        let accessed_path = if deref == value { None } else { Path::of(shader, deref) };
        match (shader[value].op, accessed_path) {
            (Op::LoadDeref, Some(path)) => Rewrite::Replace(load(builder, value, &path)),
            (Op::Tex(tex), Some(path)) => Rewrite::Replace(sample(builder, value, tex, &path)),
            (Op::StoreDeref { mask }, Some(path)) => {
                store(builder, builder.shader[value].srcs[1], mask, &path);
                Rewrite::Remove
            }
            _ => Rewrite::Remove,
        }
    })?;
    retire_variables(shader, &named);
    Ok(true)
}

fn load(builder: &mut Builder, value: Value, path: &Path) -> Src {
    let (scalar, width) = (builder.shader[value].scalar, builder.shader[value].width);
    let variable = builder.shader.variables[path.var].clone();
    if variable.mode == Mode::Uniform && !builder.shader.options.indexes_uniforms {
        let zero = builder.zero_offset();
        return path.select(builder, &mut |builder, slot| {
            let op = Op::LoadUniform {
                base: variable.location + slot,
                range: 1,
                component: 0,
                stored: scalar,
            };
            builder.emit(op, &[zero], scalar, width)
        });
    }
    if variable.mode == Mode::Uniform {
        let offset = path.offset(builder, |step| step.slot_stride);
        let (base, range) = (variable.location + path.slot, path.slots().len() as u32);
        let op = Op::LoadUniform { base, range, component: 0, stored: scalar };
        return builder.emit(op, &[offset], scalar, width);
    }
    let emit = |builder: &mut Builder, io, offset| match (variable.mode, path.vertex) {
        (Mode::Input, None) => builder.emit(Op::LoadInput(io), &[offset], scalar, width),
        (Mode::Input, Some(at)) => {
            builder.emit(Op::LoadPerVertexInput(io), &[at, offset], scalar, width)
        }
        (_, None) => builder.emit(Op::LoadOutput(io), &[offset], scalar, width),
        (_, Some(at)) => builder.emit(Op::LoadPerVertexOutput(io), &[at, offset], scalar, width),
    };
    // An array of attributes or varyings is indexed with selects, because packing scatters its
    // slots.
    if variable.compact || (variable.mode == Mode::Input && path.vertex.is_none()) {
        let zero = builder.zero_offset();
        return path
            .select(builder, &mut |builder, slot| emit(builder, place(&variable, slot, 1), zero));
    }
    let offset = path.offset(builder, |step| step.slot_stride);
    emit(builder, place(&variable, path.slot, path.slots().len()), offset)
}

fn store(builder: &mut Builder, stored: Src, mask: u8, path: &Path) {
    let variable = builder.shader.variables[path.var].clone();
    let emit = |builder: &mut Builder, io, offset| match path.vertex {
        None => builder.effect(Op::StoreOutput { io, mask }, &[stored, offset]),
        Some(at) => builder.effect(Op::StorePerVertexOutput { io, mask }, &[stored, at, offset]),
    };
    if !variable.compact {
        let offset = path.offset(builder, |step| step.slot_stride);
        emit(builder, place(&variable, path.slot, path.slots().len()), offset);
        return;
    }
    let zero = builder.zero_offset();
    for (slot, condition) in path.cases(builder) {
        if let Some(condition) = condition {
            builder.effect(Op::If, &[condition]);
        }
        emit(builder, place(&variable, slot, 1), zero);
        if condition.is_some() {
            builder.effect(Op::Else, &[]);
            builder.effect(Op::EndIf, &[]);
        }
    }
}

fn place(variable: &Variable, index: u32, slots: usize) -> Io {
    let (slot, component) = variable.slot_and_component(index);
    Io { location: Location(variable.location as u16).plus(slot), component, slots: slots as u16 }
}

fn sample(builder: &mut Builder, value: Value, mut tex: Tex, path: &Path) -> Src {
    let inst = &builder.shader[value];
    let (scalar, width) = (inst.scalar, inst.width);
    let mut sources: SmallVec<[_; 6]> =
        tex.roles().zip(inst.srcs.iter().copied()).skip(1).collect();
    tex.sampler = builder.shader.variables[path.var].first_sampler + path.sampler;
    if !path.dynamic.is_empty() {
        sources.push((TexRole::SamplerOffset, path.offset(builder, |step| step.sampler_stride)));
    }
    builder.tex(tex, &sources, scalar, width)
}

/// Turns inputs and outputs into ports of the interface, and removes the variables that no deref
/// names.
fn retire_variables(shader: &mut Shader, named: &EntitySet<Var>) {
    let mut kept = PrimaryMap::new();
    let mut new_numbers = Vec::new();
    for (var, variable) in std::mem::take(&mut shader.variables) {
        new_numbers.push(kept.next_key());
        match variable.mode {
            _ if !named.contains(var) => {}
            Mode::Input => add_ports(&shader.types, &variable, &mut shader.interface.inputs),
            Mode::Output => add_ports(&shader.types, &variable, &mut shader.interface.outputs),
            Mode::Temporary | Mode::Uniform => drop(kept.push(variable)),
        }
    }
    shader.variables = kept;
    for &value in &shader.body {
        if let Op::DerefVar(var) = &mut shader.insts[value].op {
            *var = new_numbers[var.as_u32() as usize];
        }
    }
    for ports in [&mut shader.interface.inputs, &mut shader.interface.outputs] {
        ports.order_by_key(|port| (port.location, port.component));
    }
}

fn add_ports(types: &Types, variable: &Variable, ports: &mut Vec<Port>) {
    let ty = variable.type_of_one_vertex(types);
    let mut index = 0;
    for_each_vector(types, ty, variable.name.clone(), &mut |name, scalar, width| {
        let Io { location, component, .. } = place(variable, index, 1);
        let interpolation = variable.interpolation;
        ports.extend((0..width).map(|lane| Port {
            name: name.clone(),
            lane,
            location,
            component: component + lane,
            scalar,
            interpolation,
        }));
        index += 1;
    });
}

/// Visits the scalars, vectors and columns of a type in slot order, under their GLSL names.
pub(super) fn for_each_vector(
    types: &Types,
    ty: TypeId,
    name: Arc<str>,
    visit: &mut dyn FnMut(Arc<str>, Scalar, u8),
) {
    if let Some((scalar, width)) = types.shape(ty) {
        visit(name, scalar, width);
    } else if let Some((element, length)) = types.elements(ty) {
        for index in 0..length {
            for_each_vector(types, element, format!("{name}[{index}]").into(), visit);
        }
    } else {
        for member in types.members(ty) {
            for_each_vector(types, member.ty, format!("{name}.{}", member.name).into(), visit);
        }
    }
}
