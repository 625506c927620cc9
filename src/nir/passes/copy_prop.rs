//! Copy propagation: instructions read values where they are computed, and not through moves and
//! vector constructors.

use base::trace::{Context, Pass, PassResult};
use smallvec::SmallVec;

use crate::{AluOp, Shader, Src, Swizzle};

pub const COPY_PROP: Pass<Shader> = Pass::optional(
    "copy_prop",
    "Makes instructions read through moves and vector constructors, folding their swizzles.",
    run,
)
.without_restart();

fn run(shader: &mut Shader, _: &mut Context) -> PassResult {
    let mut changed = false;
    for position in 0..shader.body.len() {
        let value = shader.body[position];
        let op = shader[value].alu_op();
        for index in 0..shader[value].srcs.len() {
            let original = original(shader, shader[value].srcs[index]);
            if let Some(src) = original.filter(|&src| op.is_some() || shader.is_whole(src)) {
                shader[value].srcs[index] = src;
                changed = true;
            }
        }
        if op.is_some_and(AluOp::is_vec)
            && let Some(src) = from_one_value(shader[value].srcs.iter().copied())
        {
            shader[value].become_alu(AluOp::Mov, &[src]);
            changed = true;
        }
        changed |= gather_in_place(shader, position);
    }
    Ok(changed)
}

fn from_one_value(scalars: impl Iterator<Item = Src> + Clone) -> Option<Src> {
    let value = scalars.clone().next()?.value;
    scalars
        .clone()
        .all(|scalar| scalar.value == value)
        .then(|| Src { value, swizzle: Swizzle::new(scalars.map(|scalar| scalar.swizzle.lane(0))) })
}

/// If `src` is a move or a vector whose lanes all come from one value, returns those lanes of that
/// value.
fn original(shader: &Shader, src: Src) -> Option<Src> {
    let inst = &shader[src.value];
    match inst.alu_op()? {
        AluOp::Mov => Some(inst.srcs[0].through(src.swizzle)),
        op if op.is_vec() => from_one_value(scalars_of(&inst.srcs, src)),
        _ => None,
    }
}

fn scalars_of(vector: &[Src], src: Src) -> impl Iterator<Item = Src> + Clone {
    src.swizzle.lanes().map(|lane| vector[usize::from(lane)])
}

/// Turns a move of some lanes of a vector constructor into a constructor of its own, so that the
/// lanes left out can become dead.
fn gather_in_place(shader: &mut Shader, position: usize) -> bool {
    let value = shader.body[position];
    let inst = &shader[value];
    if inst.alu_op() != Some(AluOp::Mov) {
        return false;
    }
    let (src, producer) = (inst.srcs[0], &shader[inst.srcs[0].value]);
    if shader.is_whole(src) || !producer.alu_op().is_some_and(AluOp::is_vec) {
        return false;
    }
    let scalars: SmallVec<[Src; 4]> = scalars_of(&producer.srcs, src).collect();
    shader[value].become_alu(AluOp::vec(src.width()), &scalars);
    true
}
