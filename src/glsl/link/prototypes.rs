//! Resolves a prototype that no unit defines to a definition that its parameters convert to.

use rustc_hash::FxHashMap;

use crate::builtins::Operation;
use crate::ir::{
    Code, Expr, ExprKind, ExprList, Function, FunctionId, Module, Statement, StatementKind, Storage,
};
use crate::types::Type;

/// Gives each such prototype a body that calls the definition, if exactly one fits.
pub fn forward_to_definitions(module: &mut Module) {
    let (defined, missing): (Vec<_>, Vec<_>) =
        module.functions.keys().partition(|&id| module.functions[id].code.is_some());
    if missing.is_empty() {
        return;
    }
    let mut by_name = FxHashMap::<_, Vec<FunctionId>>::default();
    for id in defined {
        by_name.entry(module.functions[id].name.clone()).or_default().push(id);
    }
    for id in missing {
        let prototype = &module.functions[id];
        let namesakes = by_name.get(&prototype.name).into_iter().flatten().copied();
        let fitting = namesakes.filter(|&other| fits(module, prototype, &module.functions[other]));
        if let [target] = fitting.collect::<Vec<_>>()[..] {
            module.functions[id].code = Some(forwarding_body(module, id, target));
        }
    }
}

fn fits(module: &Module, prototype: &Function, definition: &Function) -> bool {
    let passes = |(&outer, &inner)| {
        let (outer, inner): (&_, &_) = (&module.variables[outer], &module.variables[inner]);
        let Storage::Parameter { copied_in, copied_out } = outer.storage else { return false };
        outer.storage == inner.storage
            && (!copied_in || outer.ty.converts_to(&inner.ty, &module.language))
            && (!copied_out || inner.ty.converts_to(&outer.ty, &module.language))
    };
    definition.result == prototype.result
        && definition.parameters.len() == prototype.parameters.len()
        && prototype.parameters.iter().zip(&definition.parameters).all(passes)
}

fn forwarding_body(module: &mut Module, id: FunctionId, target: FunctionId) -> Code {
    let Module { functions, variables, expressions, .. } = module;
    let span = functions[id].span;
    let mut push = |kind, ty: &Type| {
        expressions.push(Expr { kind, ty: ty.clone(), span, cost: Expr::GUARDED })
    };
    let arguments = functions[id].parameters.iter().zip(&functions[target].parameters).map(
        |(&outer, &inner)| {
            let (given, wanted) =
                (push(ExprKind::Variable(outer), &variables[outer].ty), &variables[inner]);
            match wanted.storage {
                Storage::Parameter { copied_out: false, .. }
                    if wanted.ty != variables[outer].ty =>
                {
                    push(
                        ExprKind::Apply(Operation::Construct, ExprList::from_slice(&[given])),
                        &wanted.ty,
                    )
                }
                _ => given,
            }
        },
    );
    let (call, result) = (ExprKind::Call(target, arguments.collect()), &functions[id].result);
    let call = push(call, result);
    let kind = if *result == Type::Void {
        StatementKind::Evaluate(call)
    } else {
        StatementKind::Return(Some(call))
    };
    Code { statements: vec![Statement { kind, span }], calls: vec![(target, span)] }
}
