//! Replaces jumps by branches, where that simplifies a loop or removes it.
//!
//! `if (c) { a; continue; } b` becomes `if (c) { a } else { b }`. The same goes for the breaks of a
//! loop that never repeats, such as a `switch` or what unrolling leaves; the loop then disappears.

use base::trace::{Context, Pass, PassResult};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::loops::{Loop, loops};
use crate::{Builder, Forwarding, Op, Shader, Src, Value, phis_after};

pub const MERGE_JUMPS: Pass<Shader> = Pass::optional(
    "merge_jumps",
    "Turns a continue, or the breaks of a loop that never repeats, into the two arms of an if.",
    run,
);

enum Action {
    /// Drops a jump, and gives its sources to the `Else` after it.
    Merge,
    Skip,
    /// Marks the loop's last edge. The `if`s of the merged jumps now end just before it.
    Close {
        merged: Vec<usize>,
        removes_loop: bool,
    },
    /// Marks the start of a loop that disappears.
    Enter,
}

fn run(shader: &mut Shader, context: &mut Context) -> PassResult {
    let mut actions = FxHashMap::default();
    for found in loops(shader) {
        plan(shader, &found, &mut actions);
    }
    if actions.is_empty() {
        return Ok(false);
    }
    let Some((body, mut builder)) = Builder::rebuild(shader, &mut context.origins) else {
        return Ok(false);
    };
    let mut forwarding = Forwarding::default();
    for (position, &value) in body.iter().enumerate() {
        forwarding.apply(&mut builder.shader[value].srcs);
        let mut bind = |phis: &[Value], srcs: &[Src]| {
            phis.iter().zip(srcs).for_each(|(&phi, src)| forwarding.set(phi, src.value));
        };
        match actions.get(&position) {
            None => builder.body.push(value),
            Some(Action::Skip) => {}
            Some(Action::Merge) => {
                builder.shader[body[position + 1]].srcs = builder.shader[value].srcs.clone()
            }
            Some(Action::Enter) => bind(&body[position + 1..], &builder.shader[value].srcs),
            Some(Action::Close { merged, removes_loop }) => {
                let mut srcs = builder.shader[value].srcs.clone();
                for &jump in merged.iter().rev() {
                    srcs = close_if(&mut builder, body[jump + 2], srcs);
                }
                if *removes_loop {
                    bind(&body[position + 2..], &srcs);
                } else {
                    builder.shader[value].srcs = srcs;
                    builder.body.push(value);
                }
            }
        }
    }
    builder.finish();
    Ok(true)
}

fn plan(shader: &Shader, found: &Loop, actions: &mut FxHashMap<usize, Action>) {
    let (last_edge, merged, removes_loop): (_, Vec<_>, _) = match found.jumps.split_last() {
        Some((last, earlier)) if last.position + 1 == found.end => {
            if last.op != Op::Break
                || earlier.iter().any(|it| it.op != Op::Break || it.guard.is_none())
            {
                return;
            }
            (last.position, earlier.iter().map(|jump| jump.position).collect(), true)
        }
        _ => {
            // A later break would end up inside an arm, where unrolling cannot see it.
            let unmergeable = found.jumps.iter().rposition(|it| it.op == Op::Break);
            let tail = &found.jumps[unmergeable.map_or(0, |index| index + 1)..];
            let merged: Vec<_> =
                tail.iter().filter(|it| it.guard.is_some()).map(|it| it.position).collect();
            if merged.is_empty() {
                return;
            }
            (found.end, merged, false)
        }
    };
    for &jump in &merged {
        actions.extend([(jump, Action::Merge), (jump + 2, Action::Skip)]);
    }
    actions.insert(last_edge, Action::Close { merged, removes_loop });
    if removes_loop {
        actions.insert(found.start, Action::Enter);
        let exit = found.end..phis_after(shader, &shader.body, found.end).end;
        actions.extend(found.phis.clone().chain(exit).map(|position| (position, Action::Skip)));
    }
}

/// Ends an `if` whose second arm gives `srcs`, and returns its phis.
fn close_if(builder: &mut Builder, end_if: Value, srcs: SmallVec<[Src; 3]>) -> SmallVec<[Src; 3]> {
    builder.body.push(end_if);
    builder.origin = builder.shader[end_if].origin;
    let phis = srcs
        .iter()
        .map(|&src| builder.emit(Op::Phi, &[], builder.shader.scalar(src), src.width()))
        .collect();
    builder.shader[end_if].srcs = srcs;
    phis
}
