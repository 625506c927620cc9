//! A listing's basic blocks, arranged as a control-flow graph.

use serde::{Deserialize, Serialize};

use crate::Line;
use crate::layers::{Route, Size};

/// Lengths are in pixels.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Graph {
    pub size: Size,
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

impl Graph {
    /// Every box starts and ends at a multiple of this.
    pub const ROW_HEIGHT: f32 = 19.0;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Node {
    pub left: f32,
    pub width: f32,
    pub first_row: u32,
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edge {
    /// Indices of nodes.
    pub from: u32,
    pub to: u32,
    pub kind: EdgeKind,
    pub route: Route,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum EdgeKind {
    /// The only way on, or of two the one to the next block of the listing.
    Onward,
    /// A branch that is taken, or the way to an `else`.
    Branch,
    /// To the start of a loop.
    Back,
}
