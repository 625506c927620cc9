//! The basic blocks that the text shows and the IR only implies.

use std::collections::BTreeSet;

use crate::structure::{Structure, follows_jump};
use crate::{Op, Shader, Src, Value};

pub const ENTRY: u32 = 0;
pub const EXIT: u32 = 1;

pub struct Blocks<'a> {
    shader: &'a Shader,
    body: &'a [Value],
    /// For each position, and for the end of the body: the block that contains it, and the position
    /// at which that block starts.
    containing: Vec<(u32, usize)>,
    /// The edges that carry phi sources, as (target, edge) positions.
    edges: Vec<(usize, usize)>,
    forward: BTreeSet<(u32, u32)>,
    backward: BTreeSet<(u32, u32)>,
}

impl<'a> Blocks<'a> {
    pub fn new(shader: &'a Shader, body: &'a [Value]) -> Self {
        let structure = Structure::new(shader, body);
        let mut containing = vec![(ENTRY, 0)];
        for (position, &value) in body.iter().enumerate() {
            let op = shader[value].op;
            let starts_block = op.is_control() && !op.is_jump();
            let next = (Self::after(value), position + 1);
            containing.push(if starts_block { next } else { containing[position] });
        }
        let edges = structure.edges(shader, body);
        let (mut forward, mut backward) = (BTreeSet::new(), BTreeSet::new());
        forward.extend(
            edges.iter().map(|&(target, edge)| (containing[edge].0, Self::after(body[target]))),
        );
        for (position, &value) in body.iter().enumerate() {
            let from = containing[position].0;
            match shader[value].op {
                Op::If => forward.extend(
                    [value, body[structure.partner(position)]].map(|arm| (from, Self::after(arm))),
                ),
                Op::Return => forward.extend([(from, EXIT)]),
                _ => {}
            }
        }
        if !follows_jump(shader, body, body.len()) {
            forward.insert((containing[body.len()].0, EXIT));
        }
        backward.extend(forward.iter().map(|&(from, to)| (to, from)));
        Self { shader, body, containing, edges, forward, backward }
    }

    /// The block that a control instruction opens.
    pub fn after(control: Value) -> u32 {
        control.as_u32() + 2
    }

    pub fn containing(&self, position: usize) -> u32 {
        self.containing[position].0
    }

    pub fn successors(&self, block: u32) -> impl Iterator<Item = u32> + '_ {
        self.forward.range((block, 0)..=(block, u32::MAX)).map(|&(_, to)| to)
    }

    pub fn predecessors(&self, block: u32) -> impl Iterator<Item = u32> + '_ {
        self.backward.range((block, 0)..=(block, u32::MAX)).map(|&(_, from)| from)
    }

    /// The sources of the phi at `position`, each with the block that it comes from.
    pub fn phi_sources(&self, position: usize) -> impl Iterator<Item = (u32, Src)> + '_ {
        let block_start = self.containing[position].1;
        let first = self.edges.partition_point(|&(target, _)| target + 1 < block_start);
        let edges = self.edges[first..].iter().take_while(move |edge| edge.0 + 1 == block_start);
        edges.filter_map(move |&(_, edge)| {
            let src = self.shader[self.body[edge]].srcs.get(position - block_start)?;
            Some((self.containing(edge), *src))
        })
    }
}
