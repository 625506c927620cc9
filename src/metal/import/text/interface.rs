//! Works out what the API sees of a module that was read: its uniforms, samplers and ports.

use std::sync::Arc;

use base::machine::{Direction, Port, SamplerUniform, Scalar, Uniform, UniformTable};
use view::Sort;

use crate::ir::io::{InterfaceVariable, Place};
use crate::ir::{Binding, FunctionId, Module, Op, Space, Type, Types, ValidationError, Value};

/// The bytes from one element of a uniform array to the next are a multiple of this.
const UNIFORM_STRIDE: u32 = 16;

/// Numbers the buffers and samplers, and lists what is in them.
pub fn declare_resources(
    module: &mut Module,
    entry_points: &[FunctionId],
) -> Result<(), ValidationError> {
    let Module { types, values, blocks, functions, root, .. } = module;
    let mut table = UniformTable { buffer_slots: vec![0], ..UniformTable::default() };
    let mut declare = |value: Value, binding: &mut Binding, origin| {
        let name =
            values[value].name.as_deref().map_or(format!("v{}", value.as_u32()), str::to_owned);
        match types.pointee(values[value].ty).unwrap_or((Space::Handle, values[value].ty)) {
            (Space::Uniform, ty) => {
                binding.resource = table.buffer_slots.len() as u32;
                declare_buffer(types, ty, name, &mut table)
                    .map_err(|why| ValidationError::new(origin, "a uniform buffer", why))?;
            }
            (_, Type::Combined(ty) | Type::Texture(ty)) => {
                binding.resource = table.samplers.len() as u32;
                table.samplers.push(SamplerUniform::new(name, ty));
            }
            _ => {}
        }
        Ok(())
    };
    for inst in &mut blocks[*root].insts {
        if let (Op::Var(Some(binding)), &[value]) = (&mut inst.op, &inst.results[..]) {
            declare(value, binding, inst.origin)?;
        }
    }
    for &entry in entry_points {
        let origin = functions[entry].origin;
        for parameter in &mut functions[entry].parameters {
            if let Some(binding) = &mut parameter.attributes.binding {
                declare(parameter.value, binding, origin)?;
            }
        }
    }
    module.interface.uniforms = Arc::new(table);
    Ok(())
}

/// Declares a buffer's uniforms. A struct's members keep their own names, as in a GLSL block,
/// unless one of those names is already taken.
fn declare_buffer(
    types: &mut Types,
    ty: Type,
    name: String,
    table: &mut UniformTable,
) -> Result<(), &'static str> {
    restore_strides(types, ty)?;
    let is_taken =
        |name: &str| table.uniforms.iter().any(|it| it.name.split(['.', '[']).next() == Some(name));
    let is_block =
        matches!(ty, Type::Struct(_)) && !types.members(ty).iter().any(|it| is_taken(&it.name));
    table.buffer_slots.push(types.size(ty).div_ceil(16));
    declare_uniforms(types, ty, if is_block { String::new() } else { name }, 0, table)
}

/// Older dumps omit the `@size` that pads a struct to the stride of a uniform array. This restores
/// the smallest size that WGSL's layout rules allow.
fn restore_strides(types: &mut Types, buffer: Type) -> Result<(), &'static str> {
    let structs = types.structs_within([buffer]);
    let members = structs.iter().flat_map(|&id| &types[id].members).map(|member| member.ty);
    for mut ty in members.chain([buffer]).collect::<Vec<_>>() {
        while let Type::Array { element, stride, .. } = ty {
            ty = types[element];
            let size = types.size(ty).next_multiple_of(UNIFORM_STRIDE);
            if let (Type::Struct(id), None, true) = (ty, stride, size > types.size(ty))
                && let Some(last) = types[id].members.last_mut()
            {
                last.size = Some(size - last.offset);
            }
        }
    }
    let mut neighbours = structs.iter().flat_map(|&id| types[id].members.windows(2));
    if neighbours.any(|pair| types.end_of(&pair[0]) > pair[1].offset) {
        return Err("must have the elements of its arrays 16 bytes apart");
    }
    Ok(())
}

fn declare_uniforms(
    types: &Types,
    ty: Type,
    name: String,
    offset: u32,
    table: &mut UniformTable,
) -> Result<(), &'static str> {
    let is_array = matches!(ty, Type::Array { .. });
    let mut leaf = if let Type::Array { element, .. } = ty { types[element] } else { ty };
    // A struct that only sets an array's stride stands for its member.
    if let (true, [only]) = (is_array, types.members(leaf))
        && only.offset == 0
    {
        leaf = only.ty;
    }
    let (scalar, rows, columns) = match leaf {
        Type::Vector(Scalar::Bool, _) => return Err("cannot hold `bool`"),
        Type::Vector(scalar, _) | Type::Packed(scalar) => (scalar, leaf.width(), 1),
        Type::Matrix { columns, rows } => (Scalar::Float, rows, columns),
        _ => {
            return types.part_types(ty).zip(0..).try_for_each(|(part, index)| {
                let name = match types.members(ty).get(index as usize) {
                    Some(member) if name.is_empty() => member.name.to_string(),
                    Some(member) => format!("{name}.{}", member.name),
                    None => format!("{name}[{index}]"),
                };
                declare_uniforms(types, part, name, offset + types.offset_of(ty, index), table)
            });
        }
    };
    table.uniforms.push(Uniform {
        name,
        scalar,
        rows,
        columns,
        elements: is_array.then(|| types.parts(ty)),
        buffer: table.buffer_slots.len() as u32 - 1,
        offset: offset / 4,
        element_stride: if is_array { types.offset_of(ty, 1) / 4 } else { 0 },
        column_stride: types.align(leaf) / 4,
        row_stride: 1,
        initial: Vec::new(),
    });
    Ok(())
}

/// Lists the entry point's inputs and outputs in the interface. The module must be valid.
pub fn declare_ports(module: &mut Module) {
    let inputs: Vec<_> = module.inputs().collect();
    for (io_variables, direction) in
        [(inputs, Direction::Input), (module.outputs(), Direction::Output)]
    {
        let mut ports = Vec::new();
        for io_variable in io_variables {
            match io_variable.attributes.place(&module.interface, direction) {
                Some(Place::System(value)) => module.interface.system_values.push(value),
                Some(Place::Slot(first)) => add_ports(&io_variable, first, &mut ports),
                None => {}
            }
        }
        ports.order_by_key(|port| (port.location, port.component));
        ports.dedup_by_key(|port| (port.location, port.component));
        match direction {
            Direction::Input => module.interface.inputs = ports,
            Direction::Output => module.interface.outputs = ports,
        }
    }
}

fn add_ports(
    io_variable: &InterfaceVariable,
    first: base::machine::Location,
    ports: &mut Vec<Port>,
) {
    let (ty, interpolation) = (io_variable.ty, io_variable.attributes.interpolation);
    let length = if let Type::Array { length, .. } = ty { Some(length as u8) } else { None };
    ports.extend((0..length.unwrap_or(ty.width())).map(|index| {
        let (name, lane) = match length {
            Some(_) => (format!("{}[{index}]", io_variable.name).into(), 0),
            None => (io_variable.name.clone(), index),
        };
        let (location, component) = (first.plus((index / 4).into()), index % 4);
        Port {
            name,
            lane,
            location,
            component,
            scalar: ty.scalar().unwrap_or(Scalar::Float),
            interpolation,
        }
    }));
}
