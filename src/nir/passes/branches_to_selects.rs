//! If-conversion: runs both arms of a short `if` and selects the results.

use base::trace::{Context, Pass, PassResult};

use crate::{AluOp, Builder, Inst, Op, Shader, Src, Value, phis_after};

pub const BRANCHES_TO_SELECTS: Pass<Shader> = Pass::optional(
    "branches_to_selects",
    "Runs both arms of a short if, and selects between their results.",
    run,
);

/// The cost, in operations, of a texture fetch that the branch could have skipped.
const TEXTURE_COST: u32 = 4;

/// An `if` or a loop that has not ended yet. Its positions are in the new body.
struct Region {
    start: usize,
    middle: usize,
    /// The cost of running all of it, or `None` once it holds something that must not run
    /// unconditionally.
    cost: Option<u32>,
}

fn cost(shader: &Shader, inst: &Inst) -> Option<u32> {
    match inst.op {
        Op::Alu(AluOp::Mov | AluOp::Fneg | AluOp::Fabs | AluOp::Fsat) => Some(0),
        Op::Alu(op) => Some(u32::from(!op.is_vec())),
        Op::Tex(_) => Some(TEXTURE_COST),
        Op::Derivative(_) | Op::Terminate | Op::TerminateIf => Some(1),
        // The branch may be what keeps a run-time index in range.
        Op::LoadUniform { .. } | Op::LoadUbo { .. } | Op::LoadPerVertexInput(_) => {
            inst.srcs.iter().all(|&src| shader.constant(src).is_some()).then_some(0)
        }
        op => op.is_pure().then_some(0),
    }
}

fn run(shader: &mut Shader, context: &mut Context) -> PassResult {
    if !shader.iter().any(|(_, inst)| inst.op == Op::If) {
        return Ok(false);
    }
    let limit = shader.options.select_limit;
    let Some((body, mut builder)) = Builder::rebuild(shader, &mut context.origins) else {
        return Ok(false);
    };
    let mut open: Vec<Region> = Vec::new();
    let mut changed = false;
    for (position, &value) in body.iter().enumerate() {
        let (inst, here) = (&builder.shader[value], builder.body.len());
        let added = match inst.op {
            Op::If | Op::Loop => {
                open.push(Region {
                    start: here,
                    middle: here,
                    cost: (inst.op == Op::If).then_some(0),
                });
                Some(0)
            }
            Op::Else => {
                open.last_mut().expect("an `Else` is inside an `if`").middle = here;
                Some(0)
            }
            Op::EndIf | Op::EndLoop => match open.pop() {
                Some(Region { start, middle, cost: Some(cost) }) if cost <= limit => {
                    let phis = &body[phis_after(builder.shader, &body, position)];
                    flatten(&mut builder, start, middle, value, phis);
                    changed = true;
                    add_cost(&mut open, Some(cost));
                    continue;
                }
                _ => None,
            },
            _ => cost(builder.shader, inst),
        };
        add_cost(&mut open, added);
        builder.body.push(value);
    }
    builder.finish();
    Ok(changed)
}

fn add_cost(open: &mut [Region], added: Option<u32>) {
    if let Some(region) = open.last_mut() {
        region.cost = region.cost.zip(added).map(|(so_far, added)| so_far + added);
    }
}

/// Removes the `If` and `Else` of the `if` at the end of the new body, so that both arms always
/// run. Its phis, which the sweep has yet to reach, become selects.
fn flatten(builder: &mut Builder, start: usize, middle: usize, end_if: Value, phis: &[Value]) {
    let second_arm = builder.body.split_off(middle);
    let first_arm = builder.body.split_off(start);
    let condition = builder.shader[first_arm[0]].srcs[0];
    builder.origin = builder.shader[first_arm[0]].origin;
    for (arm, inverted) in [(&first_arm, false), (&second_arm, true)] {
        for &value in &arm[1..] {
            if matches!(builder.shader[value].op, Op::Terminate | Op::TerminateIf) {
                guard_discard(builder, value, condition, inverted);
            }
            builder.body.push(value);
        }
    }
    let shader = &mut *builder.shader;
    for (index, &phi) in phis.iter().enumerate() {
        let (first, second) = (shader[second_arm[0]].srcs[index], shader[end_if].srcs[index]);
        shader[phi].become_alu(AluOp::Bcsel, &[condition.broadcast(first.width()), first, second]);
        shader[phi].origin = builder.origins.merge(builder.origin, shader[phi].origin);
    }
}

fn guard_discard(builder: &mut Builder, discard: Value, mut condition: Src, inverted: bool) {
    if inverted {
        condition = builder.alu(AluOp::Inot, &[condition]);
    }
    if let Some(&own) = builder.shader[discard].srcs.first() {
        condition = builder.alu(AluOp::Iand, &[condition, own]);
    }
    let inst = &mut builder.shader[discard];
    (inst.op, inst.srcs) = (Op::TerminateIf, [condition].into_iter().collect());
}
