//! Marks as `exact` every computation that can flow into a `precise` or `invariant` variable.

use cranelift_entity::{EntitySet, SecondaryMap};
use nir::{FunctionId, Op, Shader, Value, Var};

/// Marks the computations that flow into `variables`. Every store to any part of a variable counts,
/// which can mark too much but never too little.
pub fn mark(shader: &mut Shader, mut variables: Vec<Var>) {
    if variables.is_empty() {
        return;
    }
    let mut stores = SecondaryMap::<Var, Vec<Value>>::new();
    let mut calls = SecondaryMap::<FunctionId, Vec<Value>>::new();
    for (value, inst) in &shader.insts {
        match inst.op {
            Op::StoreDeref { .. } => {
                if let Some(variable) = shader.root_variable(inst.srcs[0].value) {
                    stores[variable].push(value);
                }
            }
            Op::Call(function) => calls[function].push(value),
            _ => {}
        }
    }
    let mut owners = SecondaryMap::<Value, Option<FunctionId>>::new();
    for (id, function) in &shader.functions {
        function.body.iter().for_each(|&value| owners[value] = Some(id));
    }
    let (mut pending, mut seen) = (Vec::new(), EntitySet::new());
    while let Some(variable) = variables.pop() {
        pending.append(&mut stores[variable]);
        while let Some(value) = pending.pop() {
            if !seen.insert(value) {
                continue;
            }
            pending.extend(shader[value].srcs.iter().map(|src| src.value));
            match (shader[value].op, owners[value]) {
                (Op::Alu(_), _) => shader[value].exact = true,
                (Op::DerefVar(variable), _) => variables.push(variable),
                (Op::LoadParam { index, .. }, Some(function)) => {
                    pending.extend(
                        calls[function].iter().map(|&call| shader[call].srcs[index as usize].value),
                    );
                }
                _ => {}
            }
        }
    }
}
