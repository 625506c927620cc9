//! Loop inversion: a loop that tests at its top and jumps back becomes one that tests at its bottom.
//!
//! The old test stays, to skip a loop that has no iterations. A simple body is then a single block.

use base::trace::{Context, Pass, PassResult};

use super::branches::simplify;
use crate::ir::{Inst, Program};

pub const INVERT_LOOPS: Pass<Program> = Pass::optional(
    "invert_loops",
    "Copies a loop's test to its end, so that an iteration takes one branch and not two.",
    run,
);

const MAX_COPIED: usize = 32;

fn run(program: &mut Program, context: &mut Context) -> PassResult {
    let (positions, mut changed) = (program.positions(), false);
    for last in 0..program.blocks.len() {
        let jump = Some(&program.blocks[last]).filter(|it| !it.falls_through());
        let Some(first) = jump.and_then(|it| it.target()).map(|it| positions[&it]) else {
            continue;
        };
        let test = &program.blocks[first];
        if first < last
            && test.target() == Some(program.blocks[last + 1].label)
            && let Some((branch, rest)) = test.insts.split_last()
            && rest.len() <= MAX_COPIED
            && let Some(back) = branch.inverted(program.blocks[first + 1].label)
        {
            let copy =
                |inst: &Inst| Inst::new(inst.operation, context.origins.made_from(inst.origin));
            let copies: Vec<_> = rest.iter().chain([&back]).map(copy).collect();
            program.blocks[last].insts.pop();
            program.blocks[last].insts.extend(copies);
            changed = true;
        }
    }
    if changed {
        simplify(program);
    }
    Ok(changed)
}
