//! The panes, and how they share the window.

use protocol::Pane;
use protocol::message::View;

/// The compiler's views that a pane can show, each with the title of its tab.
pub fn tabs(pane: Pane) -> &'static [(View, &'static str)] {
    match pane {
        Pane::Nir => &[(View::Nir, "NIR"), (View::GlslIr, "GLSL IR"), (View::NirGraph, "Graph")],
        Pane::Lowered => &[(View::Lowered, "Lowered IR")],
        Pane::Schedule => &[
            (View::Schedule, "Schedule"),
            (View::Assembly, "Assembly"),
            (View::CodeGraph, "Graph"),
        ],
        Pane::Registers => &[(View::Registers, "Registers")],
        Pane::Hex => &[(View::Encoding, "Hex")],
        // The reasons come with the selection, but exist only where there is a schedule.
        Pane::Reasons => &[(View::Schedule, "Why here"), (View::History, "History")],
        _ => &[],
    }
}

/// The pane whose first tab is `view`.
pub fn pane_showing(view: View) -> Option<Pane> {
    place_of(view).filter(|&(_, tab)| tab == 0).map(|(pane, _)| pane)
}

/// The pane and the tab that show `view`.
pub fn place_of(view: View) -> Option<(Pane, usize)> {
    let place = |pane| Some((pane, tabs(pane).iter().position(|tab| tab.0 == view)?));
    // The reasons only borrow the schedule's view, so the pane that owns it must come first.
    WORKSPACE.panes().into_iter().rev().find_map(place)
}

/// Whether a pane is one of the Explore mode's, which other modes share, rather than a mode's own.
pub fn is_shared(pane: Pane) -> bool {
    WORKSPACE.has_any(&|other| other == pane)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    Row,
    Column,
    /// One pane at a time, with a tab for each in its title bar.
    Stack,
}

pub enum Node {
    Pane(Pane),
    /// Each child comes with its usual share of the room, in per cent.
    Group {
        name: &'static str,
        axis: Axis,
        children: &'static [(Node, f32)],
    },
}

pub const fn row(name: &'static str, children: &'static [(Node, f32)]) -> Node {
    Node::Group { name, axis: Axis::Row, children }
}

pub const fn column(name: &'static str, children: &'static [(Node, f32)]) -> Node {
    Node::Group { name, axis: Axis::Column, children }
}

impl Node {
    pub fn name(&self) -> &'static str {
        match self {
            Node::Pane(pane) => pane.name(),
            Node::Group { name, .. } => name,
        }
    }

    /// In reading order.
    pub fn panes(&self) -> Vec<Pane> {
        match self {
            Node::Pane(pane) => vec![*pane],
            Node::Group { children, .. } => {
                children.iter().flat_map(|(child, _)| child.panes()).collect()
            }
        }
    }

    pub fn stack_with(&self, pane: Pane) -> Option<&Node> {
        match self {
            Node::Pane(_) => None,
            Node::Group { axis: Axis::Stack, .. } => self.has_any(&|it| it == pane).then_some(self),
            Node::Group { children, .. } => children.iter().find_map(|it| it.0.stack_with(pane)),
        }
    }

    pub fn has_any(&self, wanted: &impl Fn(Pane) -> bool) -> bool {
        match self {
            Node::Pane(pane) => wanted(*pane),
            Node::Group { children, .. } => children.iter().any(|(child, _)| child.has_any(wanted)),
        }
    }
}

const INPUT: Node = column(
    "input",
    &[
        (Node::Pane(Pane::Source), 58.0),
        (Node::Pane(Pane::Reasons), 25.0),
        (Node::Pane(Pane::Problems), 17.0),
    ],
);

const LISTINGS: Node =
    row("listings", &[(Node::Pane(Pane::Nir), 50.0), (Node::Pane(Pane::Lowered), 50.0)]);

const MACHINE: Node =
    row("machine", &[(Node::Pane(Pane::Registers), 45.0), (Node::Pane(Pane::Hex), 55.0)]);

const OUTPUT: Node =
    column("output", &[(LISTINGS, 35.0), (Node::Pane(Pane::Schedule), 39.0), (MACHINE, 26.0)]);

pub const WORKSPACE: Node =
    row("workspace", &[(INPUT, 31.0), (Node::Pane(Pane::Passes), 12.5), (OUTPUT, 56.5)]);
