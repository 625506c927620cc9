//! The dependence graph. Of a large block it shows the stretch of words that is being worked on.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use protocol::learn::{Activity, Block, Edge};
use view::layers::{self, Arrangement, Route, Size, Spacing};
use view::{DependenceKind, Sort, counted};

use super::shape::{Area, Shape};
use super::{
    BOX_PADDING, BOX_RADIUS, Figure, Highlights, SAMPLE, cross, labelled_box, sample_box,
    sample_line, text_width,
};
use crate::learn::board_view::{BoardView, Status};
use crate::results::Shared;

/// The most operations of a block that is drawn whole, and of a stretch of a larger one.
const WHOLE_BLOCK: usize = 48;
const STRETCH: usize = 28;
/// With more edges than this, a distance of 1 goes without saying.
const LABELLED_EDGES: usize = 30;
const SPACING: Spacing = Spacing { across: 10.0, down: 26.0 };
const MARGIN: f32 = 12.0;
/// A box has two lines.
const NODE_HEIGHT: f32 = 28.0;

/// Each kind with its class, its name in the legend, and its meaning.
const KINDS: [(DependenceKind, &str, &str, &str); 4] = [
    (DependenceKind::ReadAfterWrite, "reads", "read after write", "reads the result of"),
    (DependenceKind::WriteAfterRead, "anti", "write after read", "overwrites an input of"),
    (DependenceKind::WriteAfterWrite, "output", "write after write", "overwrites the result of"),
    (DependenceKind::Order, "order", "order", "must keep its order with"),
];

/// Each status with its class, which is also its name in the legend.
const STATUSES: [(Status, &str); 5] = [
    (Status::Waiting, "waiting"),
    (Status::Ready, "ready"),
    (Status::Refused, "refused"),
    (Status::Chosen, "chosen"),
    (Status::Placed, "placed"),
];

/// The last layout, since every step and every move of the pointer draws the graph again.
#[derive(Default)]
pub struct LayoutCache(RefCell<Option<Rc<Layout>>>);

struct Layout {
    block: Shared<Block>,
    /// The operations that the compiler put in these words are drawn.
    words: Range<u32>,
    /// The operations that are drawn, in ascending order, with the size of each.
    operations: Vec<u32>,
    boxes: Vec<Size>,
    edges: Vec<Edge>,
    arrangement: Arrangement,
}

impl Layout {
    fn new(block: &Shared<Block>, words: Range<u32>) -> Self {
        let inside = (0..).zip(&block.operations).filter(|(_, it)| words.contains(&it.place.word));
        let size = |(opcode, label): (&str, &str)| Size {
            width: text_width(opcode).max(text_width(label)) + BOX_PADDING,
            height: NODE_HEIGHT,
        };
        let (operations, boxes): (Vec<u32>, Vec<_>) =
            inside.map(|(index, operation)| (index, size(operation.opcode_and_label()))).unzip();
        let position = |operation| operations.binary_search(&operation).ok();
        let with_ends = |edge: &Edge| Some((*edge, (position(edge.from)?, position(edge.to)?)));
        let (edges, ends): (Vec<_>, Vec<_>) = block.edges.iter().filter_map(with_ends).unzip();
        let arrangement = layers::arrange(&boxes, &ends, SPACING);
        Self { block: block.clone(), words, operations, boxes, edges, arrangement }
    }

    fn area(&self, operation: u32) -> Option<Area> {
        let position = self.operations.binary_search(&operation).ok()?;
        let ((x, y), size) = (self.arrangement.corners[position], self.boxes[position]);
        Some(Area::new(x + MARGIN, y + MARGIN, size.width, size.height))
    }
}

/// The run of words around `word`. A block is always cut at the same places, so the graph holds
/// still while its words are filled.
fn stretch(block: &Block, word: u32) -> Range<u32> {
    if block.operations.len() <= WHOLE_BLOCK || block.pipeline.is_some() {
        return 0..u32::MAX;
    }
    let mut words: Vec<_> = block.operations.iter().map(|it| it.place.word).collect();
    words.order();
    let cuts = || words.iter().copied().step_by(STRETCH).skip(1);
    cuts().filter(|&cut| cut <= word).max().unwrap_or(0)
        ..cuts().find(|&cut| cut > word).unwrap_or(u32::MAX)
}

pub struct Graph {
    layout: Rc<Layout>,
    highlights: Highlights,
    statuses: Vec<Status>,
    is_replay: bool,
    focus: Option<u32>,
}

impl Graph {
    pub fn new(board_view: BoardView) -> Self {
        let held = board_view.held().and_then(|index| board_view.operation(index));
        let word = match (held, board_view.model.cursor) {
            (Some(operation), _) => operation.place.word,
            (None, Some((word, _))) if board_view.state.activity == Activity::ByHand => word,
            _ => board_view.focus_word(),
        };
        let words = stretch(board_view.block, word);
        let mut cache = board_view.model.layout.0.borrow_mut();
        cache.take_if(|layout| layout.block != *board_view.block || layout.words != words);
        let layout = cache.get_or_insert_with(|| Rc::new(Layout::new(board_view.block, words)));
        let step = board_view.scheduler_step();
        let on_turn = step.and_then(|it| it.choice.or(it.ready.first().map(|it| it.operation)));
        Self {
            layout: layout.clone(),
            highlights: Highlights::of(board_view),
            statuses: board_view.statuses(),
            is_replay: step.is_some() && board_view.block.pipeline.is_none(),
            focus: board_view.held().or(on_turn),
        }
    }

    /// The same graph, with every operation of the block.
    pub fn whole(&self) -> Self {
        let layout = Rc::new(Layout::new(&self.layout.block, 0..u32::MAX));
        let (highlights, statuses) = (self.highlights.clone(), self.statuses.clone());
        Self { layout, highlights, statuses, is_replay: self.is_replay, focus: None }
    }

    /// Which words are drawn, unless all are.
    pub fn extent(&self) -> Option<String> {
        let Layout { block, words, operations, .. } = &*self.layout;
        let label = |word: u32| Some(&block.words.get(word as usize).or(block.words.last())?.label);
        let (first, last) = (label(words.start)?, label(words.end - 1)?);
        (operations.len() < block.operations.len()).then(|| format!("words {first}–{last}"))
    }

    fn edge(&self, edge: &Edge, route: &Route) -> Shape {
        let Highlights { held, involved, .. } = &self.highlights;
        let (_, kind, _, meaning) = KINDS.iter().find(|it| it.0 == edge.kind).unwrap_or(&KINDS[0]);
        let ends = [edge.from, edge.to];
        let is_lit = held.is_some_and(|held| ends.contains(&held))
            || ends.iter().all(|end| involved.contains(end));
        let critical = if edge.is_critical { " critical" } else { "" };
        let carried = if edge.iterations > 0 { " carried" } else { "" };
        let mut parts =
            vec![Shape::path("wire", route.path.clone()), Shape::path("tip", route.head.clone())];
        let ((x, y), Edge { distance, iterations, .. }) = (route.middle, edge);
        if *iterations > 0 {
            // The colour of an edge says as much as the commonest label would.
            let (text, x) = (
                format!("{distance},+{iterations}"),
                if edge.from == edge.to { x + 6.0 } else { x },
            );
            let is_telling = edge.is_critical || (*distance, *iterations) != (1, 1);
            parts.extend(
                is_telling.then(|| Shape::text("distance start", (x + 3.0, y - 1.0), &text)),
            );
        } else if *distance != 1 || self.layout.edges.len() <= LABELLED_EDGES {
            parts.push(Shape::text("distance", (x + 7.0, y - 1.0), &distance.to_string()));
        }
        let [from, to] = ends.map(|end| &self.layout.block.operations[end as usize].name);
        let distance = match edge.distance {
            0 if edge.kind == DependenceKind::ReadAfterWrite => {
                format!("They may share a word. {}", self.layout.block.same_word_help)
            }
            0 => "They may share a word.".into(),
            words => format!("It comes at least {} later.", counted(words, "word")),
        };
        let earlier = match iterations {
            0 => String::new(),
            _ => format!(", of {} before", counted(*iterations, "iteration")),
        };
        Shape::group(
            &format!("edge {kind}{critical}{carried}{}", if is_lit { " lit" } else { "" }),
            parts,
        )
        .with("data-help", format!("{to} {meaning} {from}{earlier}. {distance}"))
    }

    fn node(&self, index: u32) -> Option<Shape> {
        let (area, block) = (self.layout.area(index)?, &self.layout.block);
        let (operation, status) =
            (&block.operations[index as usize], self.statuses[index as usize]);
        let class = self.highlights.class(operation.kind, Some(operation.origin), Some(index));
        let class = format!("{class} {}", STATUSES[status as usize].1);
        let radius = if operation.columns.is_empty() { NODE_HEIGHT / 2.5 } else { BOX_RADIUS };
        let (opcode, label) = operation.opcode_and_label();
        let mut parts = vec![labelled_box(&class, (area, radius), opcode, label)];
        if status == Status::Refused {
            let corner = (area.x + area.width - 1.0, area.y);
            let backing = Area::new(corner.0 - 5.0, corner.1 - 5.0, 10.0, 10.0);
            parts.extend([Shape::rectangle("backing", backing, 5.0), cross(corner, 3.0)]);
        }
        let help = match operation.latest.saturating_sub(operation.earliest) {
            _ if block.pipeline.is_some() => String::new(),
            0 => "It has no slack: any delay lengthens the block.".into(),
            slack => format!("It has {} of slack.", counted(slack, "word")),
        };
        let node = Shape::group("", parts).with_help(&operation.detail, &help);
        Some(
            node.with_index("data-operation", Some(index))
                .with_index("data-origin", Some(operation.origin)),
        )
    }

    /// Short lines for the edges that leave the stretch.
    fn stubs(&self) -> Shape {
        let mut path = String::new();
        for edge in &self.layout.block.edges {
            let (x, y) = match (self.layout.area(edge.from), self.layout.area(edge.to)) {
                (Some(from), None) => (from.x + 6.0, from.y + from.height),
                (None, Some(to)) => (to.x + 6.0, to.y - 8.0),
                _ => continue,
            };
            path += &format!("M{x:.1} {y:.1}v8");
        }
        Shape::path("stub", path)
    }
}

impl Figure for Graph {
    fn title(&self) -> String {
        let Layout { operations, edges, .. } = &*self.layout;
        let (operations, edges) = (operations.len() as u32, edges.len() as u32);
        format!(
            "Dependence graph: {}, {}",
            counted(operations, "operation"),
            counted(edges, "edge")
        )
    }

    fn size(&self, _: f32) -> Size {
        let Size { width, height } = self.layout.arrangement.size;
        let labels = if self.layout.block.pipeline.is_some() { text_width("3,+1") } else { 0.0 };
        Size { width: width + labels + 2.0 * MARGIN, height: height + 2.0 * MARGIN }
    }

    fn shapes(&self, _: f32, _: Range<f32>) -> Vec<Shape> {
        let Layout { edges, arrangement, operations, .. } = &*self.layout;
        let edges =
            edges.iter().zip(&arrangement.routes).map(|(edge, route)| self.edge(edge, route));
        let mut shapes =
            vec![Shape::group("", edges.collect()).moved(MARGIN, MARGIN), self.stubs()];
        shapes.extend(operations.iter().filter_map(|&index| self.node(index)));
        shapes
    }

    fn focus(&self, _: f32) -> Option<Area> {
        Some(self.layout.area(self.focus?)?.inset(-MARGIN, -MARGIN))
    }

    fn legend(&self) -> Vec<(Shape, &'static str)> {
        let edges = &self.layout.edges;
        let kinds = KINDS.iter().filter(|kind| edges.iter().any(|edge| edge.kind == kind.0));
        let mut legend: Vec<_> = kinds.map(|kind| (sample_line(kind.1), kind.2)).collect();
        if edges.iter().any(|edge| edge.is_critical) {
            let name = if self.layout.block.pipeline.is_some() {
                "tightest recurrence"
            } else {
                "critical path"
            };
            legend.push((sample_line("critical"), name));
        }
        if edges.iter().any(|edge| edge.iterations > 0) {
            legend.push((sample_line("carried"), "to the next iteration (+1)"));
        }
        if !edges.is_empty() {
            let (sample, name) = match edges.len() {
                ..=LABELLED_EDGES => ("1", "distance"),
                _ => ("0", "distance, if not 1"),
            };
            legend.push((Shape::text("distance", SAMPLE.middle(), sample), name));
        }
        if self.extent().is_some() {
            legend.push((Shape::path("stub", "M10 2v8".into()), "to other words"));
        }
        if self.layout.block.operations.iter().any(|operation| operation.columns.is_empty()) {
            let pill = Shape::rectangle("box", SAMPLE, SAMPLE.height / 2.0);
            legend.push((Shape::group("waiting", vec![pill]), "needs no slot"));
        }
        // The same at every step, so that the graph above them holds still.
        let of_replay =
            |it: Status| self.is_replay && matches!(it, Status::Ready | Status::Refused);
        let statuses = STATUSES.iter().filter(|it| it.0 == Status::Placed || of_replay(it.0));
        legend.extend(statuses.map(|it| (sample_box(it.1), it.1)));
        legend
    }
}
