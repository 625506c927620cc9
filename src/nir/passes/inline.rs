//! Replaces every call by the body of its function.

use base::source::{Diagnostic, limits};
use base::trace::{Context, Origin, Pass, PassResult};
use smallvec::SmallVec;

use crate::rewrite::check_size;
use crate::{Builder, Forwarding, Op, Shader, Src, Value};

pub const INLINE: Pass<Shader> =
    Pass::required("inline", "Replaces every call by a copy of its function's body.", run);

/// A call that is being expanded.
struct Call<'a> {
    rest: std::slice::Iter<'a, Value>,
    arguments: SmallVec<[Src; 3]>,
    origin: Origin,
}

fn run(shader: &mut Shader, context: &mut Context) -> PassResult {
    let functions = std::mem::take(&mut shader.functions);
    if functions.is_empty() {
        return Ok(false);
    }
    let Some((body, mut builder)) = Builder::rebuild(shader, &mut context.origins) else {
        return Ok(true);
    };
    let mut entry_point = body.iter();
    let mut calls: Vec<Call> = Vec::new();
    // There is no recursion, so at most one copy of a function is being made at a time, and one map
    // serves every call.
    let mut copies = Forwarding::default();
    let mut expansions = 0;
    loop {
        let next = calls.last_mut().map_or_else(|| entry_point.next(), |call| call.rest.next());
        let Some(&value) = next else {
            match calls.pop() {
                Some(_) => continue,
                None => break,
            }
        };
        let inst = &builder.shader[value];
        builder.origin = calls
            .last()
            .map_or(inst.origin, |call| builder.origins.inlined_at(inst.origin, call.origin));
        match (inst.op, calls.last()) {
            (Op::Call(function), _) => {
                let mut arguments = inst.srcs.clone();
                copies.apply(&mut arguments);
                let rest = functions[function].body.iter();
                calls.push(Call { rest, arguments, origin: builder.origin });
                expansions += 1;
            }
            (Op::LoadParam { index, .. }, Some(call)) => {
                copies.set(value, call.arguments[index as usize].value);
            }
            (_, Some(_)) => drop(builder.duplicate(value, builder.origin, &mut copies)),
            (_, None) => builder.body.push(value),
        }
        check_size(&builder)?;
        if expansions > limits::INSTRUCTIONS {
            let message = format!("inlining passes the limit of {} calls", limits::INSTRUCTIONS);
            return Err(Diagnostic::error(builder.origins.span(builder.origin), message).into());
        }
    }
    builder.finish();
    Ok(true)
}
