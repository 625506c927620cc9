//! The loops of the entry point, and the jumps that belong to each.

use std::ops::Range;

use base::trace::Settings;

use super::{Op, Shader, phis_after};

/// One loop. All of its fields are positions in the entry point's body.
pub struct Loop {
    pub start: usize,
    pub end: usize,
    pub phis: Range<usize>,
    pub jumps: Vec<Jump>,
}

impl Loop {
    /// The factor by which a pragma or the settings ask for it to be unrolled.
    pub fn unroll_factor(&self, shader: &Shader, settings: &Settings) -> Option<u32> {
        shader.unroll_factors.get(&shader.body[self.start]).copied().or(settings.unroll)
    }
}

#[derive(Clone, Copy)]
pub struct Jump {
    pub position: usize,
    pub op: Op,
    /// The position of the `If` that guards the jump. There is one when the jump ends the first arm
    /// of an `if` that stands directly in the loop and has an empty second arm. `Else` and `EndIf`
    /// then follow the jump.
    pub guard: Option<usize>,
}

/// Finds the loops of the entry point. Inner loops come before the loops around them.
pub fn loops(shader: &Shader) -> Vec<Loop> {
    let body = &shader.body;
    let op_at = |position: usize| body.get(position).map(|&value| shader[value].op);
    let mut finished = Vec::new();
    let first = body.iter().position(|&value| matches!(shader[value].op, Op::Loop));
    // Each open loop, with the `If`s that are open directly inside it.
    let mut open: Vec<(Loop, Vec<usize>)> = Vec::new();
    for position in first.unwrap_or(body.len())..body.len() {
        match (shader[body[position]].op, open.last_mut()) {
            (Op::Loop, _) => {
                let phis = phis_after(shader, body, position);
                open.push((
                    Loop { start: position, end: position, phis, jumps: Vec::new() },
                    Vec::new(),
                ));
            }
            (Op::EndLoop, _) => {
                finished.extend(open.pop().map(|(it, _)| Loop { end: position, ..it }))
            }
            (Op::If, Some((_, ifs))) => ifs.push(position),
            (Op::EndIf, Some((_, ifs))) => drop(ifs.pop()),
            (op @ (Op::Break | Op::Continue), Some((innermost, ifs))) => {
                let ends_plain_if = op_at(position + 1) == Some(Op::Else)
                    && op_at(position + 2) == Some(Op::EndIf)
                    && op_at(position + 3) != Some(Op::Phi);
                let guard = match ifs[..] {
                    [only] if ends_plain_if => Some(only),
                    _ => None,
                };
                innermost.jumps.push(Jump { position, op, guard });
            }
            _ => {}
        }
    }
    finished
}
