//! The types that each instruction asks of its operands and results.

use base::machine::Scalar;
use smallvec::SmallVec;
use view::Sort;

use crate::ir::{Binding, Case, Inst, Module, Op, Space, Type, Value};

pub fn names(module: &Module, types: impl IntoIterator<Item = Type>) -> String {
    types.into_iter().map(|ty| module.types.name(ty)).collect::<Vec<_>>().join(", ")
}

/// Whether this type holds only numbers, with no pointers or handles, so that memory can hold it.
pub fn is_data(module: &Module, ty: Type) -> bool {
    let is_plain = |mut ty| {
        while let Type::Array { element, .. } = ty {
            ty = module.types[element];
        }
        !(ty.is_handle() || matches!(ty, Type::Void | Type::Pointer(..)))
    };
    let structs = match ty {
        Type::Array { .. } | Type::Struct(_) => module.types.structs_within([ty]),
        _ => Vec::new(),
    };
    let mut members = structs.into_iter().flat_map(|id| &module.types[id].members);
    is_plain(ty) && members.all(|member| is_plain(member.ty))
}

/// Checks any instruction but a terminator.
pub fn check(module: &Module, inst: &Inst, is_root: bool) -> Result<(), String> {
    let types = |values: &[Value]| -> SmallVec<[Type; 4]> {
        values.iter().map(|&value| module.ty(value)).collect()
    };
    let (operands, results) = (types(&inst.operands), types(&inst.results));
    let names_handle = operands.iter().any(|ty| matches!(ty, Type::Pointer(Space::Handle, _)));
    let is_combined = operands.iter().any(|ty| matches!(ty, Type::Combined(_)));
    let fits = match (&inst.op, &operands[..], &results[..]) {
        _ if is_combined && !matches!(inst.op, Op::Texture(_)) => false,
        _ if names_handle && inst.op != Op::Load => false,
        (&Op::Var(binding), _, &[pointer]) => {
            variable_fits(module, inst, pointer, binding, is_root)
        }
        (Op::Store, &[pointer, value], []) => writable(module, pointer) == Some(value),
        (Op::StoreVectorElement, &[pointer, index, value], []) => {
            writable(module, pointer).and_then(|it| lane(module, it, inst.operands[1]))
                == Some(value)
                && index.is_index()
        }
        (Op::Construct, _, &[ty]) => construction_fits(module, inst, &operands, ty),
        (Op::Convert, &[Type::Packed(from)], &[to]) => to == Type::Vector(from, 3),
        (Op::Convert, &[Type::Vector(_, from)], &[Type::Vector(_, to)]) => from == to,
        (Op::Bitcast, &[Type::Vector(from, width)], &[Type::Vector(to, lanes)]) => {
            width == lanes && from != Scalar::Bool && to != Scalar::Bool
        }
        (&Op::Call(function), _, &[result]) => {
            let function = &module.functions[function];
            let parameters = function.parameters.iter().map(|it| module.ty(it.value));
            result == function.result && parameters.eq(operands.iter().copied())
        }
        (Op::Discard, [], []) => true,
        (Op::If { .. } | Op::Loop { .. } | Op::Switch(_), ..) => {
            results.iter().all(|&ty| is_data(module, ty)) && control_fits(module, inst, &operands)
        }
        (_, _, &[result]) => derived_type(module, inst, &operands, result) == Some(result),
        _ => false,
    };
    if fits {
        return Ok(());
    }
    Err(format!("cannot take ({}) and give ({})", names(module, operands), names(module, results)))
}

fn writable(module: &Module, pointer: Type) -> Option<Type> {
    module.types.pointee(pointer).filter(|(space, _)| space.is_writable()).map(|(_, ty)| ty)
}

fn lane(module: &Module, vector: Type, index: Value) -> Option<Type> {
    if vector.width() > 1 && module.ty(index).is_index() {
        module.indexed_type(vector, index)
    } else {
        None
    }
}

/// The type that follows from the operands. `declared` is the result's.
fn derived_type(module: &Module, inst: &Inst, operands: &[Type], declared: Type) -> Option<Type> {
    let pointee = |ty| module.types.pointee(ty).map(|(_, pointee)| pointee);
    match (&inst.op, operands) {
        (Op::Let, &[ty]) => (ty != Type::Void).then_some(ty),
        (Op::Load, &[pointer]) => pointee(pointer),
        (Op::LoadVectorElement, &[pointer, _]) => lane(module, pointee(pointer)?, inst.operands[1]),
        (&Op::Swizzle(swizzle), &[Type::Vector(scalar, width @ 2..)]) => swizzle
            .lanes()
            .all(|lane| lane < width)
            .then_some(Type::Vector(scalar, swizzle.width())),
        (Op::Compute(operation), _) => operation.result_type(operands),
        (Op::Texture(call), _) => Some(call.result_type(call.parse(module, &inst.operands)?.0)),
        (Op::Access, &[base, _, ..]) => {
            let memory = module.types.pointee(base);
            let mut ty = memory.map_or(base, |(_, ty)| ty);
            for &index in &inst.operands[1..] {
                // No pointer refers to a lane.
                let allowed = module.ty(index).is_index() && (memory.is_none() || ty.width() == 0);
                if !allowed {
                    return None;
                }
                ty = module.indexed_type(ty, index)?;
            }
            match memory {
                Some((space, _)) => {
                    (module.types.pointee(declared) == Some((space, ty))).then_some(declared)
                }
                None => Some(ty),
            }
        }
        _ => None,
    }
}

fn variable_fits(
    module: &Module,
    inst: &Inst,
    pointer: Type,
    binding: Option<Binding>,
    is_root: bool,
) -> bool {
    let Some((space, ty)) = module.types.pointee(pointer) else { return false };
    let initial_fits = match inst.operands[..] {
        [] => true,
        [initial] => space.is_writable() && module.ty(initial) == ty,
        _ => false,
    };
    let space_fits = match space {
        Space::Function => !is_root && is_data(module, ty),
        Space::Private => is_data(module, ty),
        Space::Uniform => is_root && is_data(module, ty),
        Space::Handle => is_root && ty.is_handle(),
    };
    initial_fits && space_fits && binding.is_some() != space.is_writable()
}

fn construction_fits(module: &Module, inst: &Inst, operands: &[Type], ty: Type) -> bool {
    match ty {
        _ if operands.is_empty() => is_data(module, ty),
        Type::Packed(_) => false,
        // A run-time index would hide which variable or resource a pointer or a handle stands for.
        Type::Array { .. } if !is_data(module, ty) => false,
        Type::Vector(scalar, width) => {
            let lanes: usize = operands.iter().map(|part| usize::from(part.width())).sum();
            operands.iter().all(|part| part.scalar() == Some(scalar))
                && (lanes == usize::from(width) || lanes == 1)
        }
        _ => {
            let fits = |(&value, part)| {
                module.ty(value) == part
                    || (module.is_absent(value) && matches!(ty, Type::Struct(_)))
            };
            operands.len() == module.types.parts(ty) as usize
                && inst.operands.iter().zip(module.types.part_types(ty)).all(fits)
        }
    }
}

fn control_fits(module: &Module, inst: &Inst, operands: &[Type]) -> bool {
    match (&inst.op, operands) {
        (Op::If { .. }, [Type::BOOL]) => true,
        (&Op::Loop { initializer, body, .. }, []) => {
            let blocks = inst.op.blocks();
            let mut parameters = blocks.iter().flat_map(|&block| &module[block].parameters);
            (initializer.is_some() || module[body].parameters.is_empty())
                && parameters.all(|&parameter| is_data(module, module.ty(parameter)))
        }
        (Op::Switch(cases), [selector]) => selector.is_index() && cases_fit(cases),
        _ => false,
    }
}

/// Whether there is a default, and no selector appears twice.
fn cases_fit(cases: &[Case]) -> bool {
    let mut selectors: Vec<_> = cases.iter().flat_map(|case| case.selectors.clone()).collect();
    selectors.order();
    selectors.first() == Some(&None) && selectors.windows(2).all(|pair| pair[0] != pair[1])
}
