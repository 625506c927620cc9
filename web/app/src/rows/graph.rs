//! A control-flow graph. A row is a strip across it, which holds a line of each block that it crosses.

use view::graph::{Edge, EdgeKind, Graph, Node};
use view::{Line, OriginId, counted};
use yew::prelude::*;

use super::{Frame, RowSource, distinct, listing};

const SIDE_MARGIN: f64 = 12.0;
/// The margin above and below the graph.
const MARGIN_ROWS: usize = 1;

/// Each kind of edge, with its class and its name in the legend.
const KINDS: [(EdgeKind, &str, &str); 3] = [
    (EdgeKind::Onward, "onward", "next"),
    (EdgeKind::Branch, "branch", "branch, else"),
    (EdgeKind::Back, "back", "loop"),
];

pub struct GraphRows {
    graph: Graph,
    /// For each row, the nodes that it crosses.
    crossings: Vec<Vec<usize>>,
}

fn rows_of(node: &Node) -> std::ops::Range<usize> {
    let first = node.first_row as usize + MARGIN_ROWS;
    first..first + node.lines.len().max(1)
}

impl GraphRows {
    pub fn new(graph: Graph) -> Self {
        let end = graph.nodes.iter().map(|node| rows_of(node).end).max().unwrap_or(0);
        let mut crossings = vec![Vec::new(); end + MARGIN_ROWS];
        for (index, node) in graph.nodes.iter().enumerate() {
            rows_of(node).for_each(|row| crossings[row].push(index));
        }
        Self { graph, crossings }
    }

    fn lines(&self, row: usize) -> impl Iterator<Item = (&Node, &Line)> {
        let nodes = self.crossings[row].iter().map(|&index| &self.graph.nodes[index]);
        nodes.filter_map(move |node| Some((node, node.lines.get(row - rows_of(node).start)?)))
    }

    /// The graph is centred in a wide pane.
    fn left(&self, frame: &Frame) -> f64 {
        ((frame.width - f64::from(self.graph.size.width)) / 2.0).max(SIDE_MARGIN).floor()
    }

    fn across(&self, node: &Node, frame: &Frame) -> String {
        format!("left:{:.0}px;width:{:.0}px", self.left(frame) + f64::from(node.left), node.width)
    }
}

fn class(kind: EdgeKind) -> &'static str {
    KINDS[kind as usize].1
}

impl RowSource for GraphRows {
    fn row_count(&self) -> usize {
        self.crossings.len()
    }

    fn row_height(&self) -> f64 {
        Graph::ROW_HEIGHT.into()
    }

    fn width(&self, room: f64) -> f64 {
        (f64::from(self.graph.size.width) + 2.0 * SIDE_MARGIN).max(room)
    }

    fn origins(&self, row: usize) -> Vec<OriginId> {
        distinct(self.lines(row).map(|(_, line)| line.origin))
    }

    fn text(&self, row: usize) -> String {
        self.lines(row).map(|(_, line)| line.text.as_str()).collect::<Vec<_>>().join("\n")
    }

    fn middle_of_interest(&self) -> f64 {
        self.graph.nodes.first().map_or(0.0, |it| SIDE_MARGIN + f64::from(it.left + it.width / 2.0))
    }

    fn file(&self) -> (&'static str, String) {
        ("dot", self.graph.text())
    }

    fn row(&self, row: usize, frame: &Frame) -> Html {
        let line = |(node, line): (&Node, &Line)| {
            html! {
                <div class="in-block" ~style={self.across(node, frame)}>
                    {listing::line(line, None, &[], frame.marks)}
                </div>
            }
        };
        self.lines(row).map(line).collect()
    }

    fn overlay(&self, frame: &Frame) -> Html {
        let nodes = &self.graph.nodes;
        let is_in_sight = |ends: [&Node; 2]| {
            let [a, b] = ends.map(rows_of);
            a.start.min(b.start) < frame.rows.end + 2 && a.end.max(b.end) + 2 > frame.rows.start
        };
        let ends = |edge: &Edge| [edge.from, edge.to].map(|index| &nodes[index as usize]);
        let outline = |node: &Node| {
            let (rows, height) = (rows_of(node), self.row_height());
            let (top, height) = (rows.start as f64 * height, rows.len() as f64 * height);
            let style = format!("{};top:{top}px;height:{height}px", self.across(node, frame));
            html! { <div class="basic-block" ~style={style} /> }
        };
        let shift =
            format!("translate({} {})", self.left(frame), MARGIN_ROWS as f64 * self.row_height());
        html! {
            <>
                <svg class="control-flow" aria-hidden="true"><g transform={shift}>
                    for edge in self.graph.edges.iter().filter(|edge| is_in_sight(ends(edge))) {
                        <g class={classes!("way", class(edge.kind))}>
                            <path d={edge.route.path.clone()} /><path d={edge.route.head.clone()} />
                        </g>
                    }
                </g></svg>
                {for nodes.iter().filter(|&node| is_in_sight([node, node])).map(outline)}
            </>
        }
    }

    fn caption(&self) -> Html {
        let is_used = |kind: EdgeKind| self.graph.edges.iter().any(|edge| edge.kind == kind);
        html! {
            <>
                <span>{counted(self.graph.nodes.len() as u32, "block")}</span>
                for (_, class, name) in KINDS.into_iter().filter(|entry| is_used(entry.0)) {
                    <span class="key">
                        <svg class={classes!("way", class)} viewBox="0 0 14 10" aria-hidden="true"><path d="M0 5H14" /></svg>
                        {name}
                    </span>
                }
            </>
        }
    }
}
