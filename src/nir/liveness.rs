//! Which values, and which of their lanes, can affect what a shader does.

use cranelift_entity::{EntityRef, EntitySet};

use super::{Inst, Op, Shader, Src, Structure, Value, phis_after};

/// For each value, by index, a mask of the lanes that matter. `source_lanes` says which lanes of
/// source `index` an instruction needs when these lanes of its own result are needed.
pub fn live_lanes(shader: &Shader, source_lanes: impl Fn(&Inst, usize, u8) -> u8) -> Vec<u8> {
    let body = &shader.body;
    let structure = Structure::new(shader, body);
    let mut live = vec![0u8; shader.insts.len()];
    let carried = carried_values(shader);
    // Loops and registers carry liveness forwards, against the sweep, so it may need repeating.
    let mut again = true;
    while std::mem::take(&mut again) {
        for (position, &value) in body.iter().enumerate().rev() {
            let inst = &shader[value];
            let first_phi = structure.edge_target(inst.op, position).map(|target| target + 1);
            for (index, src) in inst.srcs.iter().enumerate() {
                let needed = match (first_phi, inst.op) {
                    (Some(first_phi), _) => live[body[first_phi + index].index()],
                    (_, Op::StoreReg { .. }) if live[inst.srcs[1].value.index()] == 0 => 0,
                    _ if inst.width == 0 => ALL,
                    _ => live[value.index()],
                };
                if needed != 0 {
                    let lanes = read_lanes(*src, source_lanes(inst, index, needed));
                    let before = live[src.value.index()];
                    live[src.value.index()] |= lanes;
                    again |= lanes & !before != 0 && carried.contains(src.value);
                }
            }
        }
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

/// The lanes of the value behind some positions of a source.
fn read_lanes(src: Src, positions: u8) -> u8 {
    let read = (0..src.width()).filter(|position| positions >> position & 1 != 0);
    read.fold(0, |lanes, position| lanes | 1 << src.swizzle.lane(position))
}

/// The values that get their contents from later instructions: registers, and phis at loop heads.
fn carried_values(shader: &Shader) -> EntitySet<Value> {
    let mut carried = EntitySet::new();
    for (position, (value, inst)) in shader.iter().enumerate() {
        match inst.op {
            Op::Loop => carried
                .extend(shader.body[phis_after(shader, &shader.body, position)].iter().copied()),
            Op::DeclReg { .. } => carried.extend([value]),
            _ => {}
        }
    }
    carried
}
