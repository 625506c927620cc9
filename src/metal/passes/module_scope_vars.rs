//! Empties the root block, since Metal has no writable globals and binds resources to parameters.
//!
//! The entry point redeclares the variables in use: private ones as locals, the others as parameters.
//! It gathers them in a struct, which goes to every function that needs one of them.

use std::collections::BTreeSet;
use std::sync::Arc;

use base::trace::{Context, Origin, Pass, PassResult};
use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use view::{IntoTree, Sort};

use crate::ir::{
    Attributes, Binding, Builder, FunctionId, Inst, Member, Module, NameSet, Op, Parameter, Space,
    Type, Value, ValueKind, Values,
};

pub const MODULE_SCOPE_VARS: Pass<Module> = Pass::required(
    "module_scope_vars",
    "Turns module-scope variables into the entry point's parameters and locals, passed on in a struct.",
    run,
);

/// How many resources of each kind a function may be given.
const RESOURCE_LIMITS: [(&str, u32); 3] = [("buffer", 31), ("texture", 128), ("sampler", 16)];

struct Variable {
    declaration: Inst,
    name: Arc<str>,
    /// The variable's type in the struct: a pointer or, for a texture or sampler, the handle
    /// itself.
    member_type: Type,
    /// The binding, whose number becomes the index in Metal's table once the variable is known to
    /// be used.
    binding: Option<Binding>,
}

fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let mut variables = take_variables(module);
    if variables.is_empty() {
        return Ok(false);
    }
    let numbers: FxHashMap<Value, usize> =
        variables.iter().map(|it| it.declaration.results[0]).zip(0..).collect();
    let mut direct_uses = SecondaryMap::<FunctionId, BTreeSet<usize>>::new();
    let mut needs_struct = EntitySet::new();
    for &function in &module.order {
        for inst in module.insts_within(module.functions[function].body) {
            direct_uses[function].extend(inst.operands.iter().filter_map(|it| numbers.get(it)));
            let calls_user = matches!(inst.op, Op::Call(callee) if needs_struct.contains(callee));
            if calls_user || !direct_uses[function].is_empty() {
                needs_struct.insert(function);
            }
        }
    }
    let used = direct_uses.values().flatten().copied().into_set();
    assign_indices(module, &mut variables, &used, context);

    let member =
        |it: &Variable| Member::new(it.name.clone(), it.member_type, Some(it.declaration.origin));
    let ty = module
        .types
        .declare_in_order("tint_module_vars_struct", variables.iter().map(member).collect());
    for function in module.order.clone().into_iter().filter(|&it| needs_struct.contains(it)) {
        let (block, origin) = (module.functions[function].body, module.functions[function].origin);
        let body = std::mem::take(&mut module[block].insts);
        let mut builder = Builder { module, origins: &mut context.origins, block, origin };
        let holder = if function == builder.module.entry_id() {
            redeclare(&mut builder, &variables, &used, ty, origin)
        } else {
            let value = builder.module.define(ty, None, origin);
            add_parameter(builder.module, function, value, None)
        };
        builder.named(holder, Some("tint_module_vars".into()));
        let unpack = |&number: &usize| {
            let variable: &Variable = &variables[number];
            builder.origin = variable.declaration.origin;
            let value = builder.part(holder, number as u32);
            (variable.declaration.results[0], builder.named(value, Some(variable.name.clone())))
        };
        let replacements = direct_uses[function].iter().map(unpack).collect();
        module[block].insts.extend(body);
        redirect(module, function, replacements, holder, &needs_struct);
    }
    Ok(true)
}

fn take_variables(module: &mut Module) -> Vec<Variable> {
    let (root, mut names) = (module.root, NameSet::default());
    let declarations = std::mem::take(&mut module[root].insts);
    let variable = |declaration: Inst| {
        let pointer = &module[declaration.results[0]];
        let member_type = match module.types.pointee(pointer.ty) {
            Some((Space::Handle, handle)) => handle,
            _ => pointer.ty,
        };
        let name = names.claim(&pointer.name.clone().unwrap_or("variable".into()));
        let binding = if let Op::Var(binding) = declaration.op { binding } else { None };
        Variable { declaration, name, member_type, binding }
    };
    declarations.into_iter().map(variable).collect()
}

/// Metal has no groups: it counts buffers, textures and samplers separately, each from 0.
fn assign_indices(
    module: &Module,
    variables: &mut [Variable],
    used: &BTreeSet<usize>,
    context: &mut Context,
) {
    let mut in_order: Vec<usize> = used.iter().copied().collect();
    in_order.order_by_key(|&number| variables[number].binding.map(|it| (it.group, it.number)));
    for (kind, limit) in RESOURCE_LIMITS {
        let bound = module.inputs().filter(|input| input.ty.resource_kind() == kind);
        let taken = bound.filter_map(|input| input.attributes.binding).map(|it| it.number).max();
        let mut next = taken.map_or(0, |last| last.saturating_add(1).min(limit));
        for &number in &in_order {
            let Variable { binding: Some(binding), member_type, declaration, .. } =
                &mut variables[number]
            else {
                continue;
            };
            if member_type.resource_kind() == kind {
                if next == limit {
                    let message = format!("a Metal function takes at most {limit} {kind}s");
                    context.diagnostics.push(context.error(declaration.origin, message));
                }
                (binding.group, binding.number) = (0, next);
                next += 1;
            }
        }
    }
}

fn add_parameter(
    module: &mut Module,
    function: FunctionId,
    value: Value,
    binding: Option<Binding>,
) -> Value {
    let attributes = Attributes { binding, ..Attributes::default() };
    module.functions[function].parameters.push(Parameter { value, attributes });
    value
}

/// Declares the variables in the entry point, and returns their struct.
fn redeclare(
    builder: &mut Builder,
    variables: &[Variable],
    used: &BTreeSet<usize>,
    ty: Type,
    origin: Origin,
) -> Value {
    let declare = |(number, variable): (usize, &Variable)| {
        if !used.contains(&number) {
            return builder.module.literal(Type::Void, ValueKind::Unused);
        }
        builder.origin = variable.declaration.origin;
        let value = if variable.binding.is_some() {
            let origin = builder.origins.made_from(builder.origin);
            let value = builder.module.define(variable.member_type, None, origin);
            add_parameter(builder.module, builder.module.entry_id(), value, variable.binding)
        } else {
            builder.emit(Op::Var(None), &variable.declaration.operands, variable.member_type)
        };
        builder.named(value, Some(variable.name.clone()))
    };
    let members: Values = variables.iter().enumerate().map(declare).collect();
    builder.origin = origin;
    builder.emit(Op::Construct, &members, ty)
}

/// Replaces a function's uses of the variables, drops its loads of handles, and passes the struct on.
fn redirect(
    module: &mut Module,
    function: FunctionId,
    mut replacements: FxHashMap<Value, Value>,
    holder: Value,
    needs_struct: &EntitySet<FunctionId>,
) {
    for block in module.blocks_within(module.functions[function].body) {
        let values = &module.values;
        module.blocks[block].insts.retain_mut(|inst| {
            for operand in &mut inst.operands {
                *operand = replacements.get(operand).copied().unwrap_or(*operand);
            }
            match inst.op {
                Op::Call(callee) if needs_struct.contains(callee) => inst.operands.push(holder),
                Op::Load if values[inst.operands[0]].ty.is_handle() => {
                    replacements.insert(inst.results[0], inst.operands[0]);
                    return false;
                }
                _ => {}
            }
            true
        });
    }
}
