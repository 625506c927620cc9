//! Splits vector operations into lanes, so that each lane can be folded or shared by itself. The
//! taps of a filter, for one, have few different x and y between them. `vectorize` joins what is left.

use base::trace::{Context, Pass, PassResult};
use cranelift_entity::EntitySet;
use nir::passes::split_operations;
use nir::{AluOp, Op, Shader, Src};

pub const SPLIT_LANES: Pass<Shader> = Pass::simplifying(
    "split_lanes",
    "Splits vector operations into lanes, so that each lane can be folded or shared by itself.",
    run,
);

fn run(shader: &mut Shader, context: &mut Context) -> PassResult {
    let mut kept = EntitySet::with_capacity(shader.insts.len());
    for (value, inst) in shader.iter() {
        // A sum reads its terms from one register.
        if matches!(inst.alu_op(), Some(AluOp::Fsum3 | AluOp::Fsum4)) {
            kept.insert(inst.srcs[0].value);
        }
        // An instruction has one select, however few lanes it takes.
        let is_select = inst.alu_op() == Some(AluOp::Fcsel);
        if is_select || inst.srcs.iter().any(|&src| is_gathered(shader, src)) {
            kept.insert(value);
        }
    }
    split_operations(shader, context, &kept)
}

/// Whether the lanes come from several computed values. Operations on those would stay apart.
fn is_gathered(shader: &Shader, src: Src) -> bool {
    let values = (0..src.width()).map(|lane| shader.chase(src, lane).value);
    let mut computed =
        values.filter(|&it| !matches!(shader[it].op, Op::Const(_) | Op::LoadUniform { .. }));
    computed.next().is_some_and(|first| computed.any(|it| it != first))
}
