//! Removes the phis whose result does not need a phi.

use base::machine::{Scalar, TRUE};
use base::trace::{Context, Pass, PassResult};
use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::rewrite::drop_phi_sources;
use crate::{AluOp, Builder, Forwarding, Op, Shader, Src, Structure, Value, phis_after};

pub const SIMPLIFY_PHIS: Pass<Shader> = Pass::optional(
    "simplify_phis",
    "Replaces a phi whose sources agree, that repeats another, or that only records the branch taken.",
    run,
);

#[derive(Clone, Copy)]
enum Outcome {
    Same(Value),
    /// The phi is a constant or undefined. This operation replaces it, after the remaining phis.
    Remade(Op),
    /// The phi equals the condition of this `If`, or its inverse.
    Condition {
        opener: Value,
        inverted: bool,
    },
}

fn run(shader: &mut Shader, context: &mut Context) -> PassResult {
    if !shader.iter().any(|(_, inst)| matches!(inst.op, Op::Phi)) {
        return Ok(false);
    }
    let outcomes = plan(shader);
    if outcomes.is_empty() {
        return Ok(false);
    }
    let mut removed = EntitySet::new();
    removed.extend(outcomes.iter().map(|&(phi, _)| phi));
    drop_phi_sources(shader, |phi| !removed.contains(phi));
    let Some((body, mut builder)) = Builder::rebuild(shader, &mut context.origins) else {
        return Ok(false);
    };
    let mut outcomes = outcomes.into_iter().peekable();
    let (mut forwarding, mut after_phis) = (Forwarding::default(), Vec::new());
    for value in body {
        let shader = &mut *builder.shader;
        if shader[value].op != Op::Phi {
            builder.body.append(&mut after_phis);
        }
        forwarding.apply(&mut shader[value].srcs);
        match outcomes.next_if(|&(phi, _)| phi == value).map(|(_, outcome)| outcome) {
            None => builder.body.push(value),
            Some(Outcome::Same(other)) => forwarding.set(value, forwarding.resolve(other)),
            Some(Outcome::Remade(op)) => {
                shader[value].op = op;
                after_phis.push(value);
            }
            Some(Outcome::Condition { opener, inverted }) => {
                let condition = shader[opener].srcs[0];
                shader[value]
                    .become_alu(if inverted { AluOp::Inot } else { AluOp::Mov }, &[condition]);
                after_phis.push(value);
            }
        }
    }
    builder.finish();
    Ok(true)
}

/// Finds the phis that can be removed, in the order of the body, each with its replacement.
fn plan(shader: &Shader) -> Vec<(Value, Outcome)> {
    let body = &shader.body;
    let structure = Structure::new(shader, body);
    let edges = structure.edges(shader, body);
    let mut position_of = SecondaryMap::<Value, usize>::new();
    let mut outcomes = Vec::new();
    body.iter().enumerate().for_each(|(position, &value)| position_of[value] = position);
    for (join, (_, inst)) in shader.iter().enumerate() {
        let opener = match inst.op {
            Op::Loop => join,
            Op::EndIf | Op::EndLoop => structure.partner(join),
            _ => continue,
        };
        let incoming = edges[edges.partition_point(|edge| edge.0 < join)..].iter();
        let incoming =
            incoming.take_while(|edge| edge.0 == join).map(|edge| &shader[body[edge.1]].srcs);
        let mut earlier_phis = FxHashMap::default();
        for (index, &phi) in body[phis_after(shader, body, join)].iter().enumerate() {
            let srcs: SmallVec<[Src; 3]> = incoming.clone().map(|srcs| srcs[index]).collect();
            let outcome = agreement(shader, phi, &srcs, |value| position_of[value] < opener)
                .or_else(|| recorded_branch(shader, body[opener], &srcs))
                .or_else(|| {
                    let twin = *earlier_phis.entry(srcs).or_insert(phi);
                    (twin != phi).then_some(Outcome::Same(twin))
                });
            outcomes.extend(outcome.map(|outcome| (phi, outcome)));
        }
    }
    outcomes
}

/// The outcome of a phi whose sources are all the same, apart from itself and undefined values.
fn agreement(
    shader: &Shader,
    phi: Value,
    srcs: &[Src],
    visible: impl Fn(Value) -> bool,
) -> Option<Outcome> {
    let values = srcs.iter().map(|src| src.value);
    let mut defined = values.filter(|&value| value != phi && shader[value].op != Op::Undef);
    let Some(first) = defined.next() else { return Some(Outcome::Remade(Op::Undef)) };
    match shader[first].op {
        constant @ Op::Const(_) => {
            defined.all(|other| shader[other].op == constant).then_some(Outcome::Remade(constant))
        }
        _ => {
            (visible(first) && defined.all(|other| other == first)).then_some(Outcome::Same(first))
        }
    }
}

/// The outcome of a boolean phi that only records which arm of an `if` ran.
fn recorded_branch(shader: &Shader, opener: Value, srcs: &[Src]) -> Option<Outcome> {
    let &[first, second] = srcs else { return None };
    if shader[opener].op != Op::If || shader.scalar(first) != Scalar::Bool || first.width() != 1 {
        return None;
    }
    let is_condition = |src| src == shader[opener].srcs[0];
    let first = if is_condition(first) { TRUE } else { shader.constant(first)? };
    let second = if is_condition(second) { 0 } else { shader.constant(second)? };
    (first != second).then_some(Outcome::Condition { opener, inverted: first == 0 })
}
