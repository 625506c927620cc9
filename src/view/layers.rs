//! Lays a directed graph out in layers from top to bottom, with a curve for each edge.

use std::collections::BTreeSet;
use std::fmt::Write;

use serde::{Deserialize, Serialize};

use crate::Sort;

/// Rounds of ordering the layers, and of straightening the edges.
const SWEEPS: usize = 8;
/// The most bends that all edges may have. The longest edges then run behind the boxes.
const MAX_BENDS: usize = 4000;
/// A layer with fewer boxes than this has room for more.
const ROOMY_LAYER: usize = 4;
/// The distance between two edges that pass through a layer, or that meet one box.
const EDGE_GAP: f32 = 9.0;
/// How far an edge from a box to itself stands out.
const LOOP_REACH: f32 = 22.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Size {
    pub width: f32,
    pub height: f32,
}

/// The least room between two boxes of a layer, and between two layers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spacing {
    pub across: f32,
    pub down: f32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Arrangement {
    pub size: Size,
    /// The top left corner of each box.
    pub corners: Vec<(f32, f32)>,
    pub routes: Vec<Route>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Route {
    /// SVG path data, from the edge's tail to its head.
    pub path: String,
    /// The path data of an open arrowhead.
    pub head: String,
    /// A point on the path, clear of the boxes, for a label.
    pub middle: (f32, f32),
}

/// Arranges boxes joined by edges, which are pairs of indices into `boxes`. An edge points down
/// unless it closes a cycle; a cycle starts at its first box.
pub fn arrange(boxes: &[Size], edges: &[(usize, usize)], spacing: Spacing) -> Arrangement {
    let mut drawing = Drawing::new(boxes, &layer_of_each(boxes.len(), edges), spacing);
    let chains = drawing.thread(edges);
    drawing.order();
    let mut size = drawing.position();
    if edges.iter().any(|(from, to)| from == to) {
        size.width += LOOP_REACH;
    }
    let corner = |item: &Item| (item.x - item.size.width / 2.0, drawing.bands[item.layer].0);
    Arrangement {
        size,
        corners: drawing.items[..boxes.len()].iter().map(corner).collect(),
        routes: edges
            .iter()
            .zip(&chains)
            .map(|(edge, chain)| drawing.route(edge.1, chain))
            .collect(),
    }
}

/// Each box goes just below its lowest predecessor, or with none just above its highest successor.
/// One without edges goes in the first layer that has room.
fn layer_of_each(count: usize, edges: &[(usize, usize)]) -> Vec<usize> {
    let (mut successors, mut waiting) = (vec![Vec::new(); count], vec![0; count]);
    for &(from, to) in edges.iter().filter(|(from, to)| from != to) {
        successors[from].push(to);
        waiting[to] += 1;
    }
    let sources: Vec<_> = (0..count).filter(|&node| waiting[node] == 0).collect();
    let mut left = BTreeSet::new();
    left.extend(0..count);
    let (mut layers, mut ready) = (vec![0; count], sources.clone());
    while let Some(node) = ready.pop().or_else(|| left.first().copied()) {
        left.remove(&node);
        for &next in successors[node].iter().filter(|next| left.contains(next)) {
            layers[next] = layers[next].max(layers[node] + 1);
            waiting[next] -= 1;
            if waiting[next] == 0 {
                ready.push(next);
            }
        }
    }
    let (loners, sources): (Vec<_>, Vec<_>) =
        sources.into_iter().partition(|&source| successors[source].is_empty());
    for source in sources {
        layers[source] = successors[source].iter().map(|&next| layers[next] - 1).min().unwrap_or(0);
    }
    let mut counts = vec![0; count];
    layers.iter().for_each(|&layer| counts[layer] += 1);
    counts.iter_mut().take(1).for_each(|first| *first -= loners.len());
    for loner in loners {
        layers[loner] = counts.iter().position(|&count| count < ROOMY_LAYER).unwrap_or(0);
        counts[layers[loner]] += 1;
    }
    layers
}

/// A box, or the place where an edge passes through a layer.
#[derive(Default)]
struct Item {
    size: Size,
    layer: usize,
    /// The horizontal position of the item's centre.
    x: f32,
    above: Vec<usize>,
    below: Vec<usize>,
}

struct Drawing {
    /// The boxes come first.
    items: Vec<Item>,
    /// Each layer's items from left to right.
    layers: Vec<Vec<usize>>,
    /// Each layer's top and bottom.
    bands: Vec<(f32, f32)>,
    spacing: Spacing,
}

impl Drawing {
    fn new(boxes: &[Size], layers: &[usize], spacing: Spacing) -> Self {
        let rows = vec![Vec::new(); layers.iter().max().map_or(0, |last| last + 1)];
        let mut drawing = Self { items: Vec::new(), layers: rows, bands: Vec::new(), spacing };
        for (&size, &layer) in boxes.iter().zip(layers) {
            drawing.add(size, layer);
        }
        drawing
    }

    fn add(&mut self, size: Size, layer: usize) -> usize {
        self.layers[layer].push(self.items.len());
        self.items.push(Item { size, layer, ..Item::default() });
        self.items.len() - 1
    }

    /// For each edge, the items that it passes from top to bottom.
    fn thread(&mut self, edges: &[(usize, usize)]) -> Vec<Vec<usize>> {
        let mut shortest_first: Vec<_> = (edges.iter().enumerate())
            .map(|(index, &(a, b))| (self.items[a].layer.abs_diff(self.items[b].layer), index))
            .collect();
        shortest_first.order();
        let (mut chains, mut bends) = (vec![Vec::new(); edges.len()], 0);
        for (span, index) in shortest_first {
            let mut ends = [edges[index].0, edges[index].1];
            ends.order_by_key(|&end| self.items[end].layer);
            let mut chain = vec![ends[0]];
            bends += span.saturating_sub(1);
            if bends <= MAX_BENDS {
                let between = self.items[ends[0]].layer + 1..self.items[ends[1]].layer;
                chain.extend(between.map(|layer| self.add(Size::default(), layer)));
            }
            chain.push(ends[1]);
            for pair in chain.windows(2).filter(|_| span > 0) {
                self.items[pair[0]].below.push(pair[1]);
                self.items[pair[1]].above.push(pair[0]);
            }
            chains[index] = chain;
        }
        chains
    }

    /// The mean position of some items, or with none the position of `own`.
    fn mean(&self, own: usize, others: &[usize]) -> f32 {
        match others.len() {
            0 => self.items[own].x,
            count => others.iter().map(|&other| self.items[other].x).sum::<f32>() / count as f32,
        }
    }

    /// Sorts each layer by where its items' neighbours are, down and up in turn. This is the
    /// barycentre heuristic of Sugiyama, Tagawa and Toda.
    fn order(&mut self) {
        (0..self.layers.len()).for_each(|layer| self.spread(layer));
        for sweep in 0..SWEEPS {
            for layer in self.sweep(sweep) {
                let mut keyed: Vec<_> = (self.layers[layer].iter())
                    .map(|&index| {
                        let Item { above, below, .. } = &self.items[index];
                        (self.mean(index, if sweep % 2 == 0 { above } else { below }), index)
                    })
                    .collect();
                keyed.order_by(|a, b| a.0.total_cmp(&b.0));
                self.layers[layer] = keyed.into_iter().map(|(_, index)| index).collect();
                self.spread(layer);
            }
        }
    }

    fn sweep(&self, number: usize) -> impl Iterator<Item = usize> + use<> {
        let count = self.layers.len();
        (0..count)
            .map(move |layer| if number.is_multiple_of(2) { layer } else { count - 1 - layer })
    }

    fn spread(&mut self, layer: usize) {
        let count = self.layers[layer].len() as f32;
        for (position, &index) in self.layers[layer].iter().enumerate() {
            self.items[index].x = (position as f32 + 0.5) / count;
        }
    }

    fn position(&mut self) -> Size {
        for sweep in 0..4 * SWEEPS {
            self.sweep(sweep).for_each(|layer| self.settle(layer));
        }
        let edges = |side: f32| self.items.iter().map(move |it| it.x + side * it.size.width / 2.0);
        let left = edges(-1.0).reduce(f32::min).unwrap_or(0.0);
        let right = edges(1.0).reduce(f32::max).unwrap_or(0.0);
        self.items.iter_mut().for_each(|item| item.x -= left);
        let mut top = 0.0;
        for layer in &self.layers {
            let height = layer.iter().map(|&it| self.items[it].size.height).fold(0.0, f32::max);
            self.bands.push((top, top + height));
            top += height + self.spacing.down;
        }
        Size { width: right - left, height: self.bands.last().map_or(0.0, |band| band.1) }
    }

    /// Moves a layer's items as near to their neighbours as their order allows. Items that would
    /// overlap are pooled, and a pool stands at the mean of its members' targets. This is the
    /// pool-adjacent-violators algorithm.
    fn settle(&mut self, layer: usize) {
        let row = &self.layers[layer];
        let mut offsets = vec![0.0];
        for pair in row.windows(2) {
            let widths = [0, 1].map(|side| self.items[pair[side]].size.width);
            let gap = if widths.contains(&0.0) { EDGE_GAP } else { self.spacing.across };
            offsets.push(offsets[offsets.len() - 1] + (widths[0] + widths[1]) / 2.0 + gap);
        }
        let mut pools: Vec<(f32, usize)> = Vec::new();
        for (&index, offset) in row.iter().zip(&offsets) {
            let neighbours = [&self.items[index].above[..], &self.items[index].below].concat();
            let (mut sum, mut count) = (self.mean(index, &neighbours) - offset, 1);
            while let Some(pool) = pools.pop_if(|it| it.0 / it.1 as f32 > sum / count as f32) {
                (sum, count) = (sum + pool.0, count + pool.1);
            }
            pools.push((sum, count));
        }
        let starts = pools.iter().flat_map(|it| std::iter::repeat_n(it.0 / it.1 as f32, it.1));
        for ((&index, offset), start) in row.iter().zip(&offsets).zip(starts) {
            self.items[index].x = start + offset;
        }
    }

    /// Where the edge to `other` meets an item. Edges fan out along a box in their order.
    fn port(&self, index: usize, other: usize, side: &[usize]) -> f32 {
        let item = &self.items[index];
        let before = side.iter().filter(|&&it| self.items[it].x < self.items[other].x).count();
        let gap = EDGE_GAP.min(item.size.width * 0.7 / side.len().max(1) as f32);
        item.x + (before as f32 - side.len().saturating_sub(1) as f32 / 2.0) * gap
    }

    fn route(&self, head: usize, chain: &[usize]) -> Route {
        let first = &self.items[chain[0]];
        if chain[0] == chain[chain.len() - 1] {
            let y = self.bands[first.layer].0 + first.size.height / 2.0;
            return own_loop(first.x + first.size.width / 2.0, y);
        }
        let points_up = head == chain[0];
        // An upward edge is moved aside, or it would hide behind a downward one between the same boxes.
        let aside = if points_up { EDGE_GAP } else { 0.0 };
        let mut points = Vec::new();
        for pair in chain.windows(2) {
            let (upper, lower) = (&self.items[pair[0]], &self.items[pair[1]]);
            let shift = |item: &Item| aside.min(item.size.width / 8.0);
            let leaves = self.port(pair[0], pair[1], &upper.below) + shift(upper);
            let enters = self.port(pair[1], pair[0], &lower.above) + shift(lower);
            let (top, bottom) = self.bands[upper.layer];
            if points.is_empty() {
                points.push((leaves, top + upper.size.height));
            }
            points.extend([(leaves, bottom), (enters, self.bands[lower.layer].0)]);
        }
        let middle = ((points[1].0 + points[2].0) / 2.0, (points[1].1 + points[2].1) / 2.0);
        points.dedup();
        if points_up {
            points.reverse();
        }
        let (x, y) = points[points.len() - 1];
        let barb = if points_up { y + 4.5 } else { y - 4.5 };
        let head = format!("M{:.1} {barb:.1}L{x:.1} {y:.1}L{:.1} {barb:.1}", x - 3.0, x + 3.0);
        Route { path: curve(&points), head, middle }
    }
}

/// SVG path data for a curve that is vertical at each of the points.
fn curve(points: &[(f32, f32)]) -> String {
    let mut path = format!("M{:.1} {:.1}", points[0].0, points[0].1);
    for pair in points.windows(2) {
        let ((x1, y1), (x2, y2)) = (pair[0], pair[1]);
        let (early, late) = (y1 + (y2 - y1) * 0.55, y2 - (y2 - y1) * 0.7);
        let _ = write!(path, "C{x1:.1} {early:.1} {x2:.1} {late:.1} {x2:.1} {y2:.1}");
    }
    path
}

/// The route of an edge from a box to itself, which leaves and enters on the right side.
fn own_loop(x: f32, y: f32) -> Route {
    Route {
        path: format!("M{x:.1} {:.1}c{LOOP_REACH} 0 {LOOP_REACH} -12 0 -12", y + 6.0),
        head: format!("M{:.1} {:.1}l-4.5 3l4.5 3", x + 4.5, y - 9.0),
        middle: (x + LOOP_REACH * 0.75, y),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BOX: Size = Size { width: 40.0, height: 20.0 };
    const SPACING: Spacing = Spacing { across: 10.0, down: 30.0 };

    fn corners(count: usize, edges: &[(usize, usize)]) -> Vec<(f32, f32)> {
        arrange(&vec![BOX; count], edges, SPACING).corners
    }

    #[test]
    fn a_chain_is_straight_and_an_input_waits_just_above_its_reader() {
        assert_eq!(corners(3, &[(0, 1), (1, 2)]), [(0.0, 0.0), (0.0, 50.0), (0.0, 100.0)]);
        assert_eq!(corners(4, &[(0, 1), (1, 2), (3, 2)])[3].1, 50.0);
    }

    #[test]
    fn boxes_without_edges_wrap() {
        let tops: Vec<_> = corners(6, &[]).iter().map(|corner| corner.1).collect();
        assert_eq!(tops, [0.0, 0.0, 0.0, 0.0, 50.0, 50.0]);
    }

    #[test]
    fn edges_that_need_not_cross_do_not() {
        let at = corners(4, &[(0, 3), (1, 2)]);
        assert_eq!(at[0].0 < at[1].0, at[3].0 < at[2].0);
    }

    #[test]
    fn a_loop_starts_at_its_first_box_and_its_back_edge_ends_there() {
        let drawn = arrange(&[BOX; 4], &[(0, 1), (1, 2), (2, 1), (2, 2), (2, 3)], SPACING);
        let tops: Vec<_> = drawn.corners.iter().map(|corner| corner.1).collect();
        assert_eq!(tops, [0.0, 50.0, 100.0, 150.0]);
        assert!(drawn.routes[2].path.ends_with(" 70.0"), "{}", drawn.routes[2].path);
    }

    #[test]
    fn boxes_never_overlap_and_stay_inside_the_drawing() {
        for count in [0, 1, 7, 60, 400] {
            let edges: Vec<_> = (1..count)
                .flat_map(|to| [(to * 7919 % 104_729 % 97 % to, to), (to - 1 - to % 5 % to, to)])
                .collect();
            let drawn = arrange(&vec![BOX; count], &edges, SPACING);
            for (index, a) in drawn.corners.iter().enumerate() {
                assert!(a.0 > -0.1 && a.0 + BOX.width < drawn.size.width + 0.1);
                let apart = |b: &(f32, f32)| a.1 != b.1 || (a.0 - b.0).abs() > BOX.width;
                assert!(drawn.corners[..index].iter().all(apart));
            }
            assert!(edges.iter().all(|&(from, to)| drawn.corners[from].1 < drawn.corners[to].1));
        }
    }
}
