//! Removes instructions that affect nothing.

use base::trace::{Context, Pass, PassResult};
use cranelift_entity::EntityRef;

use crate::liveness::{ALL, live_lanes};
use crate::rewrite::drop_phi_sources;
use crate::{Op, Shader, Value};

pub const DEAD_CODE: Pass<Shader> =
    Pass::optional("dead_code", "Removes instructions whose results reach no output.", run)
        .without_restart();

pub(super) fn run(shader: &mut Shader, _: &mut Context) -> PassResult {
    let live = live_lanes(shader, |_, _, _, _| ALL);
    let is_live = |value: Value| live[value.index()] != 0;
    if shader.iter().any(|(value, inst)| matches!(inst.op, Op::Phi) && !is_live(value)) {
        drop_phi_sources(shader, is_live);
    }
    let (insts, before) = (&shader.insts, shader.body.len());
    shader.body.retain(|&value| match insts[value].op {
        Op::StoreReg { .. } => is_live(insts[value].srcs[1].value),
        _ => insts[value].width == 0 || is_live(value),
    });
    Ok(shader.body.len() < before)
}
