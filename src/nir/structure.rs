//! Which control instructions of a body belong together.

use std::ops::Range;

use view::Sort;

use super::{Op, Shader, Value};

/// The matching control instructions of one body. Positions are indices into that body.
#[derive(Clone, Debug)]
pub struct Structure {
    partners: Vec<u32>,
}

impl Structure {
    /// The body must be well nested, as the validator checks.
    pub fn new(shader: &Shader, body: &[Value]) -> Self {
        let mut partners = vec![0; body.len()];
        let (mut ifs, mut loops) = (Vec::new(), Vec::new());
        for (position, &value) in (0u32..).zip(body) {
            let mut link = |from: u32, to: u32| partners[from as usize] = to;
            match shader[value].op {
                Op::If => ifs.push((position, position)),
                Op::Else => {
                    if let Some((opener, middle)) = ifs.last_mut() {
                        link(*opener, position);
                        *middle = position;
                    }
                }
                Op::EndIf => {
                    if let Some((opener, middle)) = ifs.pop() {
                        link(middle, position);
                        link(position, opener);
                    }
                }
                Op::Loop => loops.push(position),
                Op::EndLoop => {
                    if let Some(opener) = loops.pop() {
                        link(opener, position);
                        link(position, opener);
                    }
                }
                Op::Break | Op::Continue => link(position, loops.last().copied().unwrap_or(0)),
                _ => {}
            }
        }
        Self { partners }
    }

    /// The position of the matching control instruction. `If` leads to its `Else`, `Else` to its
    /// `EndIf`, and `EndIf` back to the `If`. `Loop` leads to its `EndLoop`; `EndLoop`, `Break` and
    /// `Continue` lead to the `Loop`.
    pub fn partner(&self, position: usize) -> usize {
        self.partners[position] as usize
    }

    /// If the instruction `op` at `position` is an edge, the position after which its phis stand.
    pub fn edge_target(&self, op: Op, position: usize) -> Option<usize> {
        match op {
            Op::EndIf | Op::Loop => Some(position),
            Op::Else | Op::EndLoop | Op::Continue => Some(self.partner(position)),
            Op::Break => Some(self.partner(self.partner(position))),
            _ => None,
        }
    }

    /// Every edge that can be taken, as sorted (target, edge) pairs of positions.
    pub fn edges(&self, shader: &Shader, body: &[Value]) -> Vec<(usize, usize)> {
        let mut edges: Vec<_> = (0..body.len())
            .filter(|&position| !follows_jump(shader, body, position))
            .filter_map(|position| {
                Some((self.edge_target(shader[body[position]].op, position)?, position))
            })
            .collect();
        edges.order();
        edges
    }
}

/// The positions of the phis that follow the instruction at `position`.
pub fn phis_after(shader: &Shader, body: &[Value], position: usize) -> Range<usize> {
    let phis = body[position + 1..].iter().take_while(|&&value| shader[value].op == Op::Phi);
    position + 1..position + 1 + phis.count()
}

/// Whether the instruction at `position` closes a region that ends in a jump.
pub fn follows_jump(shader: &Shader, body: &[Value], position: usize) -> bool {
    position > 0 && shader[body[position - 1]].op.is_jump()
}
