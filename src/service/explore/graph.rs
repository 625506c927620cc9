//! Arranges a listing's basic blocks as a control-flow graph.

use view::graph::{Edge, EdgeKind, Graph, Node};
use view::layers::{Size, Spacing, arrange};
use view::{Block, Line, Listing, TokenKind};

use super::compact::{compact, filtered, unindented};

/// These are in pixels, and match how the page draws a listing.
const CHARACTER_WIDTH: f32 = 7.2;
const LINE_MARGINS: f32 = 20.0;
/// Longer lines are cut, so that two arms fit side by side.
const MAX_CHARACTERS: usize = 56;
const SPACING: Spacing = Spacing { across: 24.0, down: 2.0 * Graph::ROW_HEIGHT };

pub fn graph(listing: Listing) -> Graph {
    let Listing { lines, blocks } = compact(listing);
    let contents: Vec<_> = blocks.iter().map(|block| contents(&lines, block)).collect();
    let sizes: Vec<_> = contents.iter().map(|lines| size(lines)).collect();
    let successors = |(from, block): (usize, &Block)| {
        Vec::from_iter(block.successors.iter().map(|&to| (from, to as usize)))
    };
    let ends: Vec<_> = blocks.iter().enumerate().flat_map(successors).collect();
    let arrangement = arrange(&sizes, &ends, SPACING);

    let node = |((lines, size), (left, top)): ((Vec<Line>, &Size), (f32, f32))| Node {
        left,
        width: size.width,
        first_row: (top / Graph::ROW_HEIGHT + 0.5) as u32,
        lines,
    };
    let edge = |(&(from, to), route): (&(usize, usize), _)| {
        let kind = match to {
            _ if to <= from => EdgeKind::Back,
            _ if to > from + 1 && blocks[from].successors.len() > 1 => EdgeKind::Branch,
            _ => EdgeKind::Onward,
        };
        Edge { from: from as u32, to: to as u32, kind, route }
    };
    Graph {
        size: arrangement.size,
        nodes: contents.into_iter().zip(&sizes).zip(arrangement.corners).map(node).collect(),
        edges: ends.iter().zip(arrangement.routes).map(edge).collect(),
    }
}

/// A block's lines without their indentation and their comments about other blocks, since the
/// graph's arrows say the same.
fn contents(lines: &[Line], block: &Block) -> Vec<Line> {
    let shorten = |line: &Line| {
        let mut is_remark = false;
        let line = filtered(line, |token, text| {
            is_remark |= token.kind == TokenKind::Comment && text.trim().ends_with("s:");
            !is_remark && token.kind != TokenKind::Comment || text == "  // "
        });
        let starts_with_label = line.tokens.first().is_some_and(|it| it.kind == TokenKind::Label);
        let is_nested = lines[block.lines.start as usize].text.starts_with("    ");
        if is_nested && !starts_with_label { unindented(&line) } else { line }
    };
    let own = &lines[block.lines.start as usize..block.lines.end as usize];
    own.iter().map(shorten).filter(|line| !line.text.trim().is_empty()).collect()
}

fn size(lines: &[Line]) -> Size {
    let longest = lines.iter().map(|line| line.text.trim_end().len()).max().unwrap_or(0);
    Size {
        width: longest.min(MAX_CHARACTERS) as f32 * CHARACTER_WIDTH + LINE_MARGINS,
        height: lines.len().max(1) as f32 * Graph::ROW_HEIGHT,
    }
}
