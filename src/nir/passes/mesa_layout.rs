//! Chooses the places that Mesa's driver would give a stage's data.

use std::ops::Range;

use base::machine::Interface;
use base::trace::PassInfo;

use crate::{Op, Shader};

pub const MESA_LAYOUT: PassInfo = PassInfo::required(
    "mesa_layout",
    "With --like-mesa, numbers the uniforms, inputs and outputs that are in use as Mesa does.",
);

/// `consumer` is the next stage of the program.
pub fn mesa_layout(shader: &mut Shader, consumer: Option<&Interface>) {
    let loads = shader.iter().filter_map(|(_, inst)| match inst.op {
        Op::LoadUniform { base, range, .. } => Some(base..base + range),
        _ => None,
    });
    let loads: Vec<_> = loads.collect();
    let interface = &mut shader.interface;
    // NIR text does not say where one declaration ends, so its uniforms stay as they lie.
    if interface.declared_uniforms.is_empty() {
        interface
            .declared_uniforms
            .extend(interface.uniforms.buffer_slots.first().map(|&end| 0..end));
    }
    let is_read =
        |slots: &Range<u32>| loads.iter().any(|it| it.start < slots.end && slots.start < it.end);
    interface.lay_out_like_mesa(is_read, consumer);
}
