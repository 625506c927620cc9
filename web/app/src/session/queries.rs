//! What the visible panes need from the compiler, and where each response goes.

use protocol::Mode;
use protocol::message::{ListingKind, Pointer, Relatives, View};
use protocol::request::{self, AnyRequest, Request};
use view::Sort;

use super::Session;
use crate::query::Query;
use crate::results::Shared;
use crate::rows::IntoRows;

/// The purpose of a query. The results hold at most one response for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    Compile,
    Overview,
    View(View),
    Pass,
    Selected,
    Pointed,
    /// A mode's own query, by its index in the mode's list.
    Tool(Mode, usize),
}

impl Session {
    pub(super) fn compile_query(&self) -> Query {
        let program = self.state.program.clone();
        Query::new(request::Compile { program: program.clone() }, |session, outcome| {
            let recognition = outcome.recognition.clone();
            session.checks.set_compiled(&program, outcome.log.as_ref());
            session.had_problems |= !outcome.problems.is_empty();
            session.results.outcome = Some(Shared::new(outcome));
            session.exchange.set_compiled(program);
            session.set_recognition(recognition);
            session.adopt_log();
        })
    }

    /// Everything that the page needs to know about the present compilation.
    pub(super) fn wanted_queries(&self) -> Vec<(Slot, Query)> {
        let stage = self.stage();
        let overview = Query::new(
            request::GetOverview { stage, file: self.state.file.clone() },
            |session, overview| {
                session.results.set_overview(overview);
                session.scroll_to_stage();
            },
        );
        let mut wanted = vec![(Slot::Overview, overview)];

        let visible = self.panes().into_iter().filter(|&pane| self.is_visible(pane));
        let mut views: Vec<_> = visible.filter_map(|pane| self.view(pane)).collect();
        views.order();
        views.dedup();
        wanted.extend(views.into_iter().map(|view| (Slot::View(view), self.view_query(view))));

        if let Some(pass) = self.state.pass.clone() {
            let query = Query::new(request::GetPassDiff { stage, pass }, |session, diff| {
                session.results.set_pass(diff);
            });
            wanted.push((Slot::Pass, query));
        }
        if let Some(pointer) = self.selecting.clone() {
            let query = Query::new(request::Explain { stage, pointer }, Session::keep_selection);
            wanted.push((Slot::Selected, query));
        }
        if let Some(pointer) = self.pointing.clone() {
            let query = Query::new(request::GetRelatives { stage, pointer }, |session, found| {
                session.results.pointed = found.map(Shared::new);
            });
            wanted.push((Slot::Pointed, query));
        }
        let own = self.tool().queries(self).into_iter().enumerate();
        wanted.extend(own.map(|(index, query)| (Slot::Tool(self.mode(), index), query)));
        wanted
    }

    /// A click in the text of another stage moves the panes to that stage.
    fn keep_selection(&mut self, relatives: Option<Relatives>) {
        if let Some(stage) = relatives.as_ref().and_then(|it| it.other_stage) {
            let pointer = self.selecting.take().filter(|it| matches!(it, Pointer::Text(_)));
            self.deselect();
            if pointer.is_some() {
                self.set_stage(stage);
                self.selecting = pointer;
            }
            return;
        }
        self.state.selection = relatives.as_ref().and_then(|it| it.selection.clone());
        // A click on code shows the file that it comes from.
        let own = self.state.selection.as_ref().and_then(|it| it.span.as_ref());
        if let Some(span) = own.filter(|_| self.follows_selection) {
            self.show_file(span.file.clone());
        }
        self.follows_selection = false;
        self.results.selected = relatives.map(Shared::new);
    }

    fn view_query(&self, view: View) -> Query {
        let stage = self.stage();
        let listing = |kind| rows_query(view, request::GetListing { stage, kind });
        match view {
            View::GlslIr => listing(ListingKind::GlslIr),
            View::Nir => listing(ListingKind::Nir),
            View::Lowered => listing(ListingKind::Lowered),
            View::Assembly => listing(ListingKind::Assembly),
            View::Schedule => rows_query(view, request::GetSchedule { stage }),
            View::Registers => rows_query(view, request::GetRegisters { stage }),
            View::Encoding => rows_query(view, request::GetEncoding { stage }),
            View::NirGraph => {
                rows_query(view, request::GetNirGraph { stage, pass: self.state.pass.clone() })
            }
            View::CodeGraph => rows_query(view, request::GetCodeGraph { stage }),
            View::History => {
                rows_query(view, request::GetHistory { stage, pointer: self.selecting.clone() })
            }
        }
    }

    /// The user may have cleared the selection, for example, while its request was under way.
    pub(super) fn still_wants(&self, slot: Slot, request: &AnyRequest) -> bool {
        match slot {
            Slot::Compile | Slot::Overview | Slot::View(_) => true,
            Slot::Pass => self.state.pass.is_some(),
            Slot::Selected => self.selecting.is_some(),
            Slot::Pointed => self.pointing.is_some(),
            Slot::Tool(mode, index) => {
                let queries = crate::mode::tool(mode).queries(self);
                queries.get(index).is_some_and(|query| query.request == *request)
            }
        }
    }
}

fn rows_query<T: IntoRows>(view: View, request: impl Request<Response = Option<T>>) -> Query {
    Query::new(request, move |session, contents| {
        session.results.set_rows(view, contents.map(T::into_rows));
    })
}
