//! Lays a long `else if` chain out flat, for targets that limit how deep blocks nest.
//!
//! The chain becomes a loop that runs once, and each arm leaves it with the chain's results.

use base::trace::{Context, Pass, PassResult};

use crate::{Builder, Op, Shader, Src, Structure, Value, phis_after};

pub const FLATTEN_CHAINS: Pass<Shader> = Pass::required(
    "flatten_chains",
    "Turns a very long chain of `else if` into a row of branches that do not nest.",
    run,
);

/// The number of `if`s from which a chain is flattened. A shorter one reads better as it was
/// written.
const MIN_CHAIN_LENGTH: usize = 32;

/// What becomes of an instruction.
#[derive(Clone)]
enum Edit {
    Keep,
    Drop,
    OpenChain,
    /// Replaces an `Else`: break with these results, and then close the `if` with this `EndIf`.
    EndArm(Vec<Src>, Value),
    /// Replaces the innermost `EndIf`: break with these results, and end the loop.
    CloseChain(Vec<Src>),
}

fn run(shader: &mut Shader, context: &mut Context) -> PassResult {
    let structure = Structure::new(shader, &shader.body);
    let mut edits = vec![Edit::Keep; shader.body.len()];
    let mut is_later_link = vec![false; shader.body.len()];
    for position in 0..shader.body.len() {
        if shader[shader.body[position]].op == Op::If && !is_later_link[position] {
            let next = |&link: &usize| next_link(shader, &structure, link);
            let links: Vec<_> = std::iter::successors(Some(position), next).collect();
            links.iter().for_each(|&link| is_later_link[link] = true);
            if links.len() >= MIN_CHAIN_LENGTH && !jumps_out(shader, &structure, position) {
                plan(shader, &structure, &links, &mut edits);
            }
        }
    }
    if edits.iter().all(|edit| matches!(edit, Edit::Keep)) {
        return Ok(false);
    }
    let Some((body, mut builder)) = Builder::rebuild(shader, &mut context.origins) else {
        return Ok(false);
    };
    for (value, edit) in body.into_iter().zip(edits) {
        apply(&mut builder, value, edit);
    }
    builder.finish();
    Ok(true)
}

fn end_of(structure: &Structure, link: usize) -> usize {
    structure.partner(structure.partner(link))
}

/// The position of the next `If` in the chain, which is the one that ends the second arm of the
/// `if` at `link`.
fn next_link(shader: &Shader, structure: &Structure, link: usize) -> Option<usize> {
    let op = |position: usize| shader[shader.body[position]].op;
    let last = (link..end_of(structure, link)).rfind(|&position| op(position) != Op::Phi)?;
    (op(last) == Op::EndIf).then(|| structure.partner(last))
}

/// Whether the chain holds a jump that belongs to a loop around it. The new loop would catch that
/// jump.
fn jumps_out(shader: &Shader, structure: &Structure, link: usize) -> bool {
    (link..end_of(structure, link)).any(|position| {
        shader[shader.body[position]].op.is_jump() && structure.partner(position) < link
    })
}

fn plan(shader: &Shader, structure: &Structure, links: &[usize], edits: &mut [Edit]) {
    let body = &shader.body;
    let phis_of = |link| phis_after(shader, body, end_of(structure, link));
    let mut results: Vec<_> =
        body[phis_of(links[0])].iter().map(|&phi| shader.whole(phi)).collect();
    for &link in links {
        let (middle, end) = (structure.partner(link), end_of(structure, link));
        let phis = &body[phis_of(link)];
        let along = |edge: usize| {
            let carried = |&result: &Src| match phis.iter().position(|&phi| phi == result.value) {
                Some(index) => shader[body[edge]].srcs[index],
                None => result,
            };
            results.iter().map(carried).collect()
        };
        edits[middle] = Edit::EndArm(along(middle), body[end]);
        results = along(end);
        edits[end] = Edit::Drop;
        if link != links[0] {
            edits[phis_of(link)].fill(Edit::Drop);
        }
    }
    edits[links[0]] = Edit::OpenChain;
    edits[end_of(structure, links[links.len() - 1])] = Edit::CloseChain(results);
}

fn apply(builder: &mut Builder, value: Value, edit: Edit) {
    builder.origin = builder.shader[value].origin;
    match edit {
        Edit::Keep => builder.body.push(value),
        Edit::Drop => {}
        Edit::OpenChain => {
            builder.effect(Op::Loop, &[]);
            builder.body.push(value);
        }
        Edit::EndArm(results, end) => {
            builder.effect(Op::Break, &results);
            for marker in [value, end] {
                builder.shader[marker].srcs.clear();
                builder.body.push(marker);
            }
        }
        Edit::CloseChain(results) => {
            builder.effect(Op::Break, &results);
            builder.effect(Op::EndLoop, &[]);
        }
    }
}
