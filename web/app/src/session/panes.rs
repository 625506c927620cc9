//! Which panes are shown, and what is in them.

use protocol::message::View;
use protocol::{DiffStyle, Mode, Pane};

use super::Session;
use crate::layout::{self, Node};
use crate::mode::{self, Tool};

/// A pane can be made no smaller than this share, so that it can still be found.
const SMALLEST_SHARE: f32 = 2.0;
pub(super) const GRAPH_TAB: usize = 2;

impl Session {
    pub fn mode(&self) -> Mode {
        self.state.mode
    }

    pub fn tool(&self) -> &'static dyn Tool {
        mode::tool(self.mode())
    }

    pub fn workspace(&self) -> &'static Node {
        self.tool().workspace(self)
    }

    /// The panes of this mode, whether or not they are open.
    pub fn panes(&self) -> Vec<Pane> {
        self.workspace().panes()
    }

    pub fn is_closed(&self, pane: Pane) -> bool {
        self.state.panes.closed.contains(&pane)
    }

    pub fn maximised(&self) -> Option<Pane> {
        self.state.panes.maximised.filter(|&pane| self.applies(pane))
    }

    /// On a narrow screen, the pane below the source.
    pub fn lower_pane(&self) -> Pane {
        let own = self.panes().into_iter().find(|&pane| !layout::is_shared(pane));
        let candidates = [self.state.panes.front, own, self.diff_pane(), Some(Pane::Schedule)];
        candidates.into_iter().flatten().find(|&pane| self.applies(pane)).unwrap_or(Pane::Nir)
    }

    pub fn is_visible(&self, pane: Pane) -> bool {
        if let Some(maximised) = self.maximised() {
            return pane == maximised;
        }
        if self.narrow {
            return pane == self.lower_pane() || pane == Pane::Source && self.applies(pane);
        }
        if let Some(stack) = self.workspace().stack_with(pane) {
            return self.front_of(stack) == Some(pane);
        }
        // Two columns of diff need the room of both listings.
        let makes_way = self.state.diff_style == DiffStyle::SideBySide
            && matches!(pane, Pane::Nir | Pane::Lowered)
            && self.diff_pane().is_some_and(|wide| wide != pane && !self.is_closed(wide));
        self.applies(pane) && !self.is_closed(pane) && !makes_way
    }

    /// The panes of a stack that can be shown.
    pub fn members_of(&self, stack: &Node) -> Vec<Pane> {
        stack.panes().into_iter().filter(|&it| self.applies(it) && !self.is_closed(it)).collect()
    }

    fn front_of(&self, stack: &Node) -> Option<Pane> {
        let members = self.members_of(stack);
        self.state.panes.front.filter(|it| members.contains(it)).or(members.first().copied())
    }

    /// A phone has no room for two columns of diff.
    pub fn fitting(&self, style: DiffStyle) -> DiffStyle {
        if self.narrow && style == DiffStyle::SideBySide { DiffStyle::Inline } else { style }
    }

    pub fn share(&self, name: &str, usual: f32) -> f32 {
        let share = self.state.panes.sizes.get(&self.mode().size_key(name));
        share.map_or(usual, |share| share.clamp(SMALLEST_SHARE, 100.0))
    }

    pub fn lacks(&self, view: View) -> bool {
        self.results.overview.as_ref().is_some_and(|overview| overview.value.lacks.contains(&view))
    }

    /// Whether this mode has the pane, and the target makes anything for it to show.
    pub fn applies(&self, pane: Pane) -> bool {
        self.workspace().has_any(&|other| other == pane)
            && self.view(pane).is_none_or(|view| !self.lacks(view))
    }

    pub fn tab(&self, pane: Pane) -> usize {
        let panes = &self.state.panes;
        match layout::tabs(pane) {
            [_, _, graph] if panes.graph.contains(&pane) && !self.lacks(graph.0) => GRAPH_TAB,
            [first, _, ..] => usize::from(panes.second_tab.contains(&pane) || self.lacks(first.0)),
            _ => 0,
        }
    }

    pub fn view(&self, pane: Pane) -> Option<View> {
        layout::tabs(pane).get(self.tab(pane)).map(|tab| tab.0)
    }

    /// The pane that shows the chosen pass.
    pub fn diff_pane(&self) -> Option<Pane> {
        layout::pane_showing(self.results.chosen_run()?.view).filter(|&pane| self.tab(pane) == 0)
    }

    pub(super) fn toggle_closed(&mut self, pane: Pane) {
        let panes = &mut self.state.panes;
        if !panes.closed.remove(&pane) {
            panes.closed.insert(pane);
        }
        panes.maximised = None;
    }

    pub(super) fn toggle_maximised(&mut self, pane: Pane) {
        self.state.panes.maximised = (self.maximised() != Some(pane)).then_some(pane);
    }

    pub(super) fn show_tab(&mut self, pane: Pane, tab: usize) {
        let panes = &mut self.state.panes;
        for (index, members) in [(1, &mut panes.second_tab), (GRAPH_TAB, &mut panes.graph)] {
            members.remove(&pane);
            members.extend((tab == index).then_some(pane));
        }
    }

    /// Puts `pane` below the source, or in the place of the maximised pane.
    pub(super) fn bring(&mut self, pane: Pane) {
        if pane != Pane::Source {
            self.state.panes.front = Some(pane);
        }
        if self.maximised().is_some() {
            self.state.panes.maximised = Some(pane);
        }
    }

    pub(super) fn set_mode(&mut self, mode: Mode) {
        self.state.mode = mode;
        (self.state.panes.maximised, self.state.panes.front) = (None, None);
    }

    pub(super) fn show_view(&mut self, view: View) {
        if let Some((pane, tab)) = layout::place_of(view) {
            self.show_tab(pane, tab);
            self.reveal(pane);
        }
    }

    pub(super) fn reveal(&mut self, pane: Pane) {
        if layout::is_shared(pane) && !self.panes().contains(&pane) {
            self.set_mode(Mode::Explore);
        }
        self.state.panes.closed.remove(&pane);
        self.bring(pane);
    }
}
