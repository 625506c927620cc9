//! The steps that follow parsing: repairing scopes, checking calls and restoring value numbers.

use base::trace::Origins;
use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap};

use crate::validate::InvalidInst;
use crate::{Builder, FunctionId, Inst, Op, Shader, Src, Value};

/// Passes through a register each value that is used after the loop or arm that defines it. Mesa's
/// NIR allows such a use, and ours does not.
pub fn close_regions(shader: &mut Shader, origins: &mut Origins) {
    shader.map_bodies(|shader, body| closed(shader, origins, body));
}

/// Finds the sources that name a value whose region has ended. Each is given as its instruction and
/// its position there.
fn escapes(shader: &Shader, body: &[Value]) -> Vec<(Value, usize)> {
    let mut region_of = SecondaryMap::<Value, usize>::new();
    let (mut has_ended, mut open) = (vec![false], Vec::new());
    let mut escapes = Vec::new();
    for &value in body {
        let inst = &shader[value];
        for (position, src) in inst.srcs.iter().enumerate() {
            if has_ended[region_of[src.value]] && !shader.names_storage(src.value) {
                escapes.push((value, position));
            }
        }
        if inst.op.closes_region() {
            let region: usize = open.pop().expect("the reader closes only open regions");
            has_ended[region] = true;
        }
        if inst.op.opens_region() {
            open.push(has_ended.len());
            has_ended.push(false);
        }
        region_of[value] = open.last().copied().unwrap_or(0);
    }
    escapes
}

fn closed(shader: &mut Shader, origins: &mut Origins, body: Vec<Value>) -> Vec<Value> {
    let escapes = escapes(shader, &body);
    let Some(&(first, _)) = escapes.first() else { return body };
    let origin = shader[first].origin;
    let mut builder = Builder::new(shader, origins, origin);
    let mut registers = SecondaryMap::<Value, Option<Src>>::new();
    for &(user, position) in &escapes {
        let value = builder.shader[user].srcs[position].value;
        let Inst { width, scalar, origin, .. } = builder.shader[value];
        builder.origin = origin;
        if registers[value].is_none() && !matches!(builder.shader[value].op, Op::Const(_)) {
            registers[value] =
                Some(builder.emit(Op::DeclReg { lanes: width, elements: 0 }, &[], scalar, 1));
        }
    }
    let mut escapes = escapes.into_iter().peekable();
    let mut unsaved = Vec::new();
    for value in body {
        builder.origin = builder.shader[value].origin;
        if builder.shader[value].op != Op::Phi {
            for (defined, register) in unsaved.drain(..) {
                let whole = builder.shader.whole(defined);
                builder.effect(
                    Op::StoreReg { base: 0, mask: (1 << whole.width()) - 1 },
                    &[whole, register],
                );
            }
        }
        while let Some((_, position)) = escapes.next_if(|escape| escape.0 == value) {
            let escaped = builder.shader[value].srcs[position].value;
            let Inst { op, width, scalar, .. } = builder.shader[escaped];
            let copy = match registers[escaped] {
                Some(register) => builder.emit(Op::LoadReg { base: 0 }, &[register], scalar, width),
                None => builder.emit(op, &[], scalar, width),
            };
            builder.shader[value].srcs[position].value = copy.value;
        }
        builder.body.push(value);
        unsaved.extend(registers[value].map(|register| (value, register)));
    }
    builder.body
}

/// Checks that no function is recursive, and that each argument fits its parameter.
pub fn check_calls(shader: &Shader) -> Result<(), InvalidInst> {
    let calls_in = |body: &[Value]| -> Vec<(Value, FunctionId)> {
        let callee = |&value: &Value| match shader[value].op {
            Op::Call(function) => Some((value, function)),
            _ => None,
        };
        body.iter().filter_map(callee).collect()
    };
    let calls: PrimaryMap<FunctionId, _> =
        shader.functions.values().map(|it| calls_in(&it.body)).collect();
    let mut callers = SecondaryMap::<FunctionId, u32>::new();
    calls.values().flatten().for_each(|&(_, callee)| callers[callee] += 1);
    let mut free: Vec<_> = calls.keys().filter(|&function| callers[function] == 0).collect();
    while let Some(function) = free.pop() {
        for &(_, callee) in &calls[function] {
            callers[callee] -= 1;
            if callers[callee] == 0 {
                free.push(callee);
            }
        }
    }
    // Each function that is left has a caller that is left too, so following those leads into a cycle.
    let mut called_from = SecondaryMap::<FunctionId, Option<(Value, FunctionId)>>::new();
    for (caller, calls) in calls.iter().filter(|it| callers[it.0] > 0) {
        calls.iter().for_each(|&(call, callee)| called_from[callee] = Some((call, caller)));
    }
    let start = called_from.values().find_map(|&it| it);
    if let Some((call, _)) = std::iter::successors(start, |it| called_from[it.1]).nth(calls.len()) {
        return Err(InvalidInst::new(call, "is in a recursion, which shaders cannot have"));
    }
    let loads = |body: &'_ [Value]| -> Vec<Value> {
        body.iter().copied().filter(|&it| matches!(shader[it].op, Op::LoadParam { .. })).collect()
    };
    let parameters: PrimaryMap<FunctionId, _> =
        shader.functions.values().map(|it| loads(&it.body)).collect();
    for (call, callee) in calls.values().flatten().copied().chain(calls_in(&shader.body)) {
        for &load in &parameters[callee] {
            let Op::LoadParam { index, pointee } = shader[load].op else { continue };
            let fits = |argument: &Src| {
                let is_register = matches!(shader[argument.value].op, Op::DeclReg { .. });
                argument.width() == shader[load].width
                    && shader.pointee(argument.value) == pointee
                    && !is_register
            };
            if !shader[call].srcs.get(index as usize).is_some_and(fits) {
                return Err(InvalidInst::new(
                    call,
                    "has an argument that does not fit its parameter",
                ));
            }
        }
    }
    Ok(())
}

/// Gives instructions the numbers that they have in the text. The rest take the next ones.
pub fn renumber(shader: &mut Shader, wanted: &[(Value, u32)]) {
    // Every unused number below the highest costs memory, so very large numbers are not kept.
    let limit = (1 << 16) + 64 * shader.insts.len();
    let mut new_numbers = SecondaryMap::<Value, Option<Value>>::new();
    let mut taken = EntitySet::new();
    let mut next = 0;
    for &(value, number) in wanted.iter().filter(|it| (it.1 as usize) < limit) {
        if new_numbers[value].is_none() && taken.insert(Value::from_u32(number)) {
            new_numbers[value] = Some(Value::from_u32(number));
            next = next.max(number as usize + 1);
        }
    }
    let mut fresh = (next..).map(Value::new);
    let new_numbers: PrimaryMap<Value, Value> = shader
        .insts
        .keys()
        .filter_map(|value| new_numbers[value].or_else(|| fresh.next()))
        .collect();
    let (Some(first), Some(last)) = (shader.insts.values().next(), new_numbers.values().max())
    else {
        return;
    };
    let unused = Inst { op: Op::Undef, srcs: Default::default(), width: 1, ..first.clone() };
    let mut insts: PrimaryMap<Value, Inst> =
        std::iter::repeat_n(unused, last.index() + 1).collect();
    for (value, mut inst) in std::mem::take(&mut shader.insts) {
        inst.srcs.iter_mut().for_each(|src| src.value = new_numbers[src.value]);
        insts[new_numbers[value]] = inst;
    }
    shader.insts = insts;
    let functions = shader.functions.values_mut().flat_map(|function| &mut function.body);
    functions.chain(&mut shader.body).for_each(|value| *value = new_numbers[*value]);
}
