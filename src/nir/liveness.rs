//! Which values, and which of their lanes, can affect what a shader does.

use std::cell::LazyCell;

use cranelift_entity::EntityRef;

use super::{Inst, Op, Shader, Src, Structure, Value, phis_after};

/// Computes a mask of the live lanes of each value, indexed by the value's number. Given an
/// instruction, the index of a source and the live lanes of the result, `source_lanes` returns the
/// lanes of that source's value that are needed.
pub fn live_lanes(shader: &Shader, source_lanes: impl Fn(&Inst, usize, Src, u8) -> u8) -> Vec<u8> {
    let body = &shader.body;
    // Most bodies have no control flow, so the structure is found only when an edge needs it.
    let structure = LazyCell::new(|| Structure::new(shader, body));
    let mut carries_forwards = false;
    let mut live = vec![0u8; shader.insts.len()];
    let sweep = |live: &mut [u8], carries_forwards: &mut bool| {
        for (position, &value) in body.iter().enumerate().rev() {
            let inst = &shader[value];
            let read = |live: &mut [u8], index: usize, src: Src, needed: u8| {
                live[src.value.index()] |= source_lanes(inst, index, src, needed);
            };
            let needed = match inst.op {
                _ if inst.width > 0 => live[value.index()],
                Op::StoreReg { .. } => {
                    *carries_forwards = true;
                    if live[inst.srcs[1].value.index()] == 0 { 0 } else { ALL }
                }
                op if op.is_edge() => {
                    *carries_forwards |= matches!(op, Op::Loop);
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
    sweep(&mut live, &mut carries_forwards);
    // The sweep runs backwards, but loops and registers also carry liveness forwards. It is
    // repeated until the values that they carry stop changing.
    let carried = if carries_forwards { carried_values(shader) } else { Vec::new() };
    let mut known = vec![0; carried.len()];
    while carried.iter().zip(&known).any(|(value, &lanes)| live[value.index()] != lanes) {
        known = carried.iter().map(|value| live[value.index()]).collect();
        sweep(&mut live, &mut carries_forwards);
    }
    live
}

pub const ALL: u8 = 0xf;

/// The most precise choice of `source_lanes` for [`live_lanes`]: it follows each lane separately.
pub fn needed_source_lanes(inst: &Inst, index: usize, src: Src, needed: u8) -> u8 {
    if src.width() == 1 && inst.width <= 1 {
        return 1 << src.swizzle.lane(0);
    }
    src.swizzle.lanes_at(match inst.op {
        Op::Alu(op) if op.is_vec() => needed >> index & 1,
        Op::Alu(op) if op.input_width().is_none() => needed,
        op if op.is_edge() => needed,
        _ => ALL,
    })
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
