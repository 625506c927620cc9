//! Lets a shader compute its outputs in temporaries, which can become SSA values.

use std::collections::BTreeMap;

use base::source::Stage;
use base::trace::{Context, Origin, Pass, PassResult};

use crate::{Builder, Mode, Op, Shader, Src, Var, Variable};

pub const OUTPUTS_TO_TEMPORARIES: Pass<Shader> = Pass::required(
    "outputs_to_temporaries",
    "Computes each output in a temporary, and stores it once when the vertex or fragment is done.",
    run,
);

/// For each output, its temporary and the origin of its last mention.
type Shadows = BTreeMap<Var, (Var, Origin)>;

fn run(shader: &mut Shader, context: &mut Context) -> PassResult {
    // The invocations of a control shader read each other's outputs.
    if shader.stage() == Stage::TessControl {
        return Ok(false);
    }
    let shadows = redirect(shader);
    at_output_points(shader, context, |builder| store_outputs(builder, &shadows));
    Ok(!shadows.is_empty())
}

/// Calls `emit` wherever outputs must be stored: before each `EmitVertex` of a geometry shader, and
/// at the end of any other stage.
pub(super) fn at_output_points(
    shader: &mut Shader,
    context: &mut Context,
    emit: impl Fn(&mut Builder),
) {
    let Some((body, mut builder)) = Builder::rebuild(shader, &mut context.origins) else { return };
    for value in body {
        if builder.shader[value].op == Op::EmitVertex {
            emit(&mut builder);
        }
        builder.body.push(value);
    }
    if builder.shader.stage() != Stage::Geometry {
        emit(&mut builder);
    }
    builder.finish();
}

fn redirect(shader: &mut Shader) -> Shadows {
    let mut shadows = Shadows::new();
    for &value in &shader.body {
        let inst = &mut shader.insts[value];
        if let Op::DerefVar(var) = inst.op
            && shader.variables[var].mode == Mode::Output
        {
            let (temporary, origin) = shadows.entry(var).or_insert_with(|| {
                let Variable { name, ty, .. } = &shader.variables[var];
                let temporary = Variable::new(format!("out@{name}-temp"), *ty, Mode::Temporary);
                (shader.variables.push(temporary), inst.origin)
            });
            (inst.op, *origin) = (Op::DerefVar(*temporary), inst.origin);
        }
    }
    shadows
}

fn store_outputs(builder: &mut Builder, shadows: &Shadows) {
    for (&output, &(temporary, origin)) in shadows {
        builder.origin = origin;
        let (to, from) = (builder.deref_var(output), builder.deref_var(temporary));
        copy(builder, to, from);
    }
}

fn copy(builder: &mut Builder, to: Src, from: Src) {
    let Some(ty) = builder.shader.pointee(to.value) else { return };
    if let Some((_, length)) = builder.shader.types.elements(ty) {
        for index in 0..length {
            let index = builder.int(index as i32);
            let (to, from) = (builder.deref_array(to, index), builder.deref_array(from, index));
            copy(builder, to, from);
        }
    } else if builder.shader.types.shape(ty).is_some() {
        let value = builder.load(from);
        builder.store(to, value);
    } else {
        for member in 0..builder.shader.types.members(ty).len() as u32 {
            let (to, from) = (builder.deref_struct(to, member), builder.deref_struct(from, member));
            copy(builder, to, from);
        }
    }
}
