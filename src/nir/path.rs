//! A chain of derefs, reduced to a variable and an offset into it.

use std::ops::Range;

use cranelift_entity::EntitySet;
use smallvec::SmallVec;

use super::{AluOp, Builder, Op, Shader, Src, Value, Var};

/// A run-time index in a chain of derefs.
#[derive(Clone, Copy, Debug)]
pub struct DynamicIndex {
    pub index: Src,
    pub length: u32,
    pub slot_stride: u32,
    pub sampler_stride: u32,
}

#[derive(Clone, Debug)]
pub struct Path {
    pub var: Var,
    /// The outermost index of a per-vertex variable.
    pub vertex: Option<Src>,
    /// The slot that the members and constant indices add up to. GLSL leaves a constant index that
    /// is out of range undefined, and here it is clamped.
    pub slot: u32,
    pub sampler: u32,
    pub dynamic: SmallVec<[DynamicIndex; 2]>,
}

impl Path {
    /// Follows a chain of derefs. Returns `None` if the chain does not start at a variable.
    pub fn of(shader: &Shader, mut deref: Value) -> Option<Path> {
        let var = shader.root_variable(deref)?;
        let mut path = Path { var, vertex: None, slot: 0, sampler: 0, dynamic: SmallVec::new() };
        let types = &shader.types;
        while let Some(parent) = shader[deref].srcs.first().map(|src| src.value) {
            let parent_type = shader.pointee(parent)?;
            let outermost = matches!(shader[parent].op, Op::DerefVar(_));
            let (slots, samplers) = match shader[deref].op {
                Op::DerefStruct { member, .. } => types.member_offset(parent_type, member),
                _ if outermost && shader.variables[var].per_vertex => {
                    path.vertex = Some(shader[deref].srcs[1]);
                    (0, 0)
                }
                _ => {
                    let (element, length) = types.elements(parent_type)?;
                    let (slot_stride, sampler_stride) =
                        (types.slots(element), types.samplers(element));
                    let index = shader[deref].srcs[1];
                    let constant = shader.constant_index(index).or((length <= 1).then_some(0));
                    if constant.is_none() {
                        path.dynamic.push(DynamicIndex {
                            index,
                            length,
                            slot_stride,
                            sampler_stride,
                        });
                    }
                    let element =
                        (constant.unwrap_or(0).max(0) as u32).min(length.saturating_sub(1));
                    (element * slot_stride, element * sampler_stride)
                }
            };
            path.slot += slots;
            path.sampler += samplers;
            deref = parent;
        }
        Some(path)
    }

    /// The range from the first to the last slot that the path can address.
    pub fn slots(&self) -> Range<u32> {
        let extent: u32 = self.dynamic.iter().map(|it| (it.length - 1) * it.slot_stride).sum();
        self.slot..self.slot + extent + 1
    }

    /// The number of different slots that the path can address.
    pub fn candidates(&self) -> u32 {
        self.dynamic.iter().map(|it| it.length).product()
    }

    /// Emits the sum of the run-time indices, each multiplied by the stride that `stride` returns
    /// for it.
    pub fn offset(&self, builder: &mut Builder, stride: fn(&DynamicIndex) -> u32) -> Src {
        let mut sum = None;
        for step in &self.dynamic {
            let mut term = step.index;
            if stride(step) != 1 {
                let stride = builder.int(stride(step) as i32);
                term = builder.alu(AluOp::Imul, &[term, stride]);
            }
            sum = Some(sum.map_or(term, |sum| builder.alu(AluOp::Iadd, &[sum, term])));
        }
        sum.unwrap_or_else(|| builder.zero_offset())
    }

    /// Reads every slot that the path can address with `load`, and selects the one that the indices
    /// name.
    pub fn select(
        &self,
        builder: &mut Builder,
        load: &mut dyn FnMut(&mut Builder, u32) -> Src,
    ) -> Src {
        select_below(builder, &self.dynamic, self.slot, load)
    }

    /// Lists every slot that the path can address, with the condition under which the indices name
    /// it.
    pub fn cases(&self, builder: &mut Builder) -> Vec<(u32, Option<Src>)> {
        let mut cases = vec![(self.slot, None)];
        for step in &self.dynamic {
            let outer = std::mem::take(&mut cases);
            for element in 0..step.length {
                let position = builder.int(element as i32);
                let chosen = builder.alu(AluOp::Ieq, &[step.index, position]);
                for &(slot, condition) in &outer {
                    let both =
                        condition.map_or(chosen, |it| builder.alu(AluOp::Iand, &[it, chosen]));
                    cases.push((slot + element * step.slot_stride, Some(both)));
                }
            }
        }
        cases
    }
}

/// Removes the derefs that nothing uses, and returns whether there were any. They must not reach a
/// back end, even when `dead_code` is switched off.
pub fn remove_unused_derefs(shader: &mut Shader) -> bool {
    let mut used = EntitySet::<Value>::with_capacity(shader.insts.len());
    let is_deref = |op| matches!(op, Op::DerefVar(_) | Op::DerefArray(_) | Op::DerefStruct { .. });
    for (value, inst) in shader.iter().rev() {
        if !is_deref(inst.op) || used.contains(value) {
            used.extend(inst.srcs.first().map(|src| src.value));
        }
    }
    let before = shader.body.len();
    shader.body.retain(|&value| !is_deref(shader.insts[value].op) || used.contains(value));
    shader.body.len() < before
}

fn select_below(
    builder: &mut Builder,
    steps: &[DynamicIndex],
    slot: u32,
    load: &mut dyn FnMut(&mut Builder, u32) -> Src,
) -> Src {
    let Some((step, rest)) = steps.split_first() else { return load(builder, slot) };
    let candidates: Vec<_> = (0..step.length)
        .map(|element| select_below(builder, rest, slot + element * step.slot_stride, load))
        .collect();
    builder.select(&candidates, step.index)
}
