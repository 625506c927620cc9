//! The Learn mode's panes, and how they share the window usually, in a lesson and when presenting.

use protocol::Pane;
use protocol::learn::lesson::Opening;

use super::lessons;
use crate::address;
use crate::layout::{Node, column, row};
use crate::session::Session;

const SOURCE: Node = Node::Pane(Pane::Source);
const LESSON: Node = Node::Pane(Pane::Lesson);
const GRAPH: Node = Node::Pane(Pane::Graph);
const BOARD: Node = Node::Pane(Pane::Board);
const WHY: Node = Node::Pane(Pane::Why);
const BOUND: Node = Node::Pane(Pane::Bound);

const NOTES: Node = row("notes", &[(WHY, 59.0), (BOUND, 41.0)]);
const WORK: Node = column("work", &[(BOARD, 57.0), (NOTES, 43.0)]);
const BRIEF_WORK: Node = column("work", &[(BOARD, 63.0), (WHY, 37.0)]);
const MATERIAL: Node = column("material", &[(GRAPH, 57.0), (SOURCE, 43.0)]);
const INPUT: Node = column("input", &[(SOURCE, 57.0), (LESSON, 43.0)]);
const SYMPTOM: Node = column("material", &[(SOURCE, 45.0), (Node::Pane(Pane::Problems), 55.0)]);
const LISTINGS: Node =
    column("listings", &[(Node::Pane(Pane::Nir), 60.0), (Node::Pane(Pane::Lowered), 40.0)]);

const USUAL: Node = row("workspace", &[(INPUT, 27.0), (GRAPH, 27.0), (WORK, 46.0)]);
const IN_LESSON: Node = row("workspace", &[(LESSON, 27.0), (MATERIAL, 27.0), (WORK, 46.0)]);
const IN_PASSES: Node = row(
    "workspace",
    &[(LESSON, 27.0), (SYMPTOM, 27.0), (Node::Pane(Pane::Passes), 14.0), (LISTINGS, 32.0)],
);
const PRESENTED_WORK: Node = column("work", &[(BOARD, 75.0), (WHY, 25.0)]);
const PRESENTED_MATERIAL: Node = column("material", &[(GRAPH, 68.0), (SOURCE, 32.0)]);
const PRESENTED: Node = row("workspace", &[(PRESENTED_MATERIAL, 38.0), (PRESENTED_WORK, 62.0)]);
const PRESENTED_LESSON: Node =
    row("workspace", &[(LESSON, 26.0), (GRAPH, 26.0), (PRESENTED_WORK, 48.0)]);
const EMBEDDED: Node = row("workspace", &[(BRIEF_WORK, 60.0), (GRAPH, 40.0)]);

pub fn workspace(session: &Session) -> &'static Node {
    let state = &session.state.learn;
    match (state.lesson.is_some(), state.is_presenting) {
        _ if shows_passes(session) => &IN_PASSES,
        (true, true) => &PRESENTED_LESSON,
        (true, false) => &IN_LESSON,
        (false, _) if address::is_embedded() => &EMBEDDED,
        (false, true) => &PRESENTED,
        (false, false) => &USUAL,
    }
}

pub fn shows_passes(session: &Session) -> bool {
    lessons::open(session).is_some_and(|open| open.page().opens == Opening::Passes)
}
