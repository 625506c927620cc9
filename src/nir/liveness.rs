//! Which values, and which of their lanes, can affect what a shader does.

use std::cell::LazyCell;

use cranelift_entity::EntityRef;

use super::{Inst, Op, Shader, Src, Structure, Value, phis_after};

/// For each value, by index, a mask of the lanes that matter. `source_lanes` says which lanes of
/// source `index` an instruction needs when these lanes of its own result are needed.
pub fn live_lanes(shader: &Shader, source_lanes: impl Fn(&Inst, usize, u8) -> u8) -> Vec<u8> {
    let body = &shader.body;
    // Most bodies are straight lines.
    let structure = LazyCell::new(|| Structure::new(shader, body));
    let mut carries = false;
    let mut live = vec![0u8; shader.insts.len()];
    let sweep = |live: &mut [u8], carries: &mut bool| {
        for (position, &value) in body.iter().enumerate().rev() {
            let inst = &shader[value];
            let read = |live: &mut [u8], index: usize, src: Src, needed: u8| {
                live[src.value.index()] |= src.swizzle.lanes_at(source_lanes(inst, index, needed));
            };
            let needed = match inst.op {
                _ if inst.width > 0 => live[value.index()],
                Op::StoreReg { .. } => {
                    *carries = true;
                    if live[inst.srcs[1].value.index()] == 0 { 0 } else { ALL }
                }
                op if op.is_edge() => {
                    *carries |= matches!(op, Op::Loop);
                    let target = structure.edge_target(op, position).unwrap_or(position);
                    for (index, (&src, phi)) in
                        inst.srcs.iter().zip(&body[target + 1..]).enumerate()
                    {
                        if live[phi.index()] != 0 {
                            read(live, index, src, live[phi.index()]);
                        }
                    }
                    0
                }
                _ => ALL,
            };
            if needed != 0 {
                inst.srcs
                    .iter()
                    .enumerate()
                    .for_each(|(index, &src)| read(live, index, src, needed));
            }
        }
    };
    sweep(&mut live, &mut carries);
    // Loops and registers carry liveness forwards, against the sweep, so it may need repeating.
    let carried = if carries { carried_values(shader) } else { Vec::new() };
    let mut known = vec![0; carried.len()];
    while carried.iter().zip(&known).any(|(value, &lanes)| live[value.index()] != lanes) {
        known = carried.iter().map(|value| live[value.index()]).collect();
        sweep(&mut live, &mut carries);
    }
    live
}

pub const ALL: u8 = 0xf;

/// The most precise `source_lanes` for [`live_lanes`].
pub fn needed_source_lanes(inst: &Inst, index: usize, needed: u8) -> u8 {
    match inst.op {
        Op::Alu(op) if op.is_vec() => needed >> index & 1,
        Op::Alu(op) if op.input_width().is_none() => needed,
        op if op.is_edge() => needed,
        _ => ALL,
    }
}

/// The values that get their contents from later instructions: registers, and phis at loop heads.
fn carried_values(shader: &Shader) -> Vec<Value> {
    let mut carried = Vec::new();
    for (position, (value, inst)) in shader.iter().enumerate() {
        match inst.op {
            Op::Loop => carried
                .extend(shader.body[phis_after(shader, &shader.body, position)].iter().copied()),
            Op::DeclReg { .. } => carried.push(value),
            _ => {}
        }
    }
    carried
}
