//! The panes, and how they share the window.

use protocol::message::View;

use crate::components::{Contents, Page};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pane {
    Source,
    Passes,
    Nir,
    Lowered,
    Schedule,
    Registers,
    Hex,
    Reasons,
    Problems,
    Tool(&'static ToolPane),
}

/// A pane that belongs to one mode.
#[derive(Debug)]
pub struct ToolPane {
    /// In links.
    pub name: &'static str,
    pub title: &'static str,
    pub draw: fn(&Page) -> Contents,
}

impl PartialEq for ToolPane {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for ToolPane {}

impl Pane {
    /// Its name in links, and its title.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Pane::Source => ("source", "Source"),
            Pane::Passes => ("passes", "Passes"),
            Pane::Nir => ("nir", "NIR"),
            Pane::Lowered => ("lowered", "Lowered IR"),
            Pane::Schedule => ("schedule", "Schedule"),
            Pane::Registers => ("registers", "Registers"),
            Pane::Hex => ("hex", "Hex"),
            Pane::Reasons => ("reasons", "Why here"),
            Pane::Problems => ("problems", "Problems"),
            Pane::Tool(pane) => (pane.name, pane.title),
        }
    }

    pub fn name(self) -> &'static str {
        self.names().0
    }

    pub fn title(self) -> &'static str {
        self.names().1
    }

    /// The compiler's views that it can show, one a tab.
    pub fn tabs(self) -> &'static [(View, &'static str)] {
        match self {
            Pane::Nir => {
                &[(View::Nir, "NIR"), (View::GlslIr, "GLSL IR"), (View::NirGraph, "Graph")]
            }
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
            Pane::Source | Pane::Passes | Pane::Problems | Pane::Tool(_) => &[],
        }
    }

    /// The pane whose first tab is `view`.
    pub fn showing(view: View) -> Option<Pane> {
        WORKSPACE
            .panes()
            .into_iter()
            .find(|pane| pane.tabs().first().is_some_and(|tab| tab.0 == view))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    Row,
    Column,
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

    pub fn has_any(&self, wanted: &impl Fn(Pane) -> bool) -> bool {
        match self {
            Node::Pane(pane) => wanted(*pane),
            Node::Group { children, .. } => children.iter().any(|(child, _)| child.has_any(wanted)),
        }
    }
}

const INPUT: Node = Node::Group {
    name: "input",
    axis: Axis::Column,
    children: &[
        (Node::Pane(Pane::Source), 61.0),
        (Node::Pane(Pane::Reasons), 25.0),
        (Node::Pane(Pane::Problems), 14.0),
    ],
};

const LISTINGS: Node = Node::Group {
    name: "listings",
    axis: Axis::Row,
    children: &[(Node::Pane(Pane::Nir), 50.0), (Node::Pane(Pane::Lowered), 50.0)],
};

const MACHINE: Node = Node::Group {
    name: "machine",
    axis: Axis::Row,
    children: &[(Node::Pane(Pane::Registers), 45.0), (Node::Pane(Pane::Hex), 55.0)],
};

const OUTPUT: Node = Node::Group {
    name: "output",
    axis: Axis::Column,
    children: &[(LISTINGS, 35.0), (Node::Pane(Pane::Schedule), 39.0), (MACHINE, 26.0)],
};

pub const WORKSPACE: Node = Node::Group {
    name: "workspace",
    axis: Axis::Row,
    children: &[(INPUT, 31.0), (Node::Pane(Pane::Passes), 12.5), (OUTPUT, 56.5)],
};
