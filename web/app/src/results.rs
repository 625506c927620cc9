//! The worker's responses, kept in the form in which it is drawn.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::rc::Rc;

use protocol::DiffStyle;
use protocol::message::{Outcome, Overview, PassDiff, PassRun, Problem, Relatives, Severity, View};
use view::Diff;

use crate::rows::{self, Marks, RowSource};

/// A pointer that is equal only to its own clones, so that comparing properties costs nothing.
pub struct Shared<T: ?Sized>(pub Rc<T>);

impl<T> Shared<T> {
    pub fn new(value: T) -> Self {
        Self(Rc::new(value))
    }
}

impl<T: ?Sized> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: ?Sized> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl<T: ?Sized> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// The last good response to a request. It is stale once a later compilation has given none.
pub struct LastGood<T> {
    pub value: T,
    pub stale: bool,
}

fn keep<T>(kept: &mut Option<LastGood<T>>, value: Option<T>) {
    match (value, kept.as_mut()) {
        (Some(value), _) => *kept = Some(LastGood { value, stale: false }),
        (None, Some(kept)) => kept.stale = true,
        (None, None) => {}
    }
}

pub struct ChosenPass {
    pub index: usize,
    pub diff: DiffStyles,
}

/// A diff in each of its styles.
pub struct DiffStyles {
    pub counts: (usize, usize),
    pub unchanged: usize,
    inline: Shared<dyn RowSource>,
    side_by_side: Shared<dyn RowSource>,
    result: Shared<dyn RowSource>,
}

impl DiffStyles {
    pub fn new(diff: Diff) -> Self {
        let (counts, diff) = (diff.counts(), Rc::new(diff));
        Self {
            counts,
            unchanged: diff.rows.iter().filter(|row| !row.is_changed()).count(),
            inline: rows::diff(&diff, DiffStyle::Inline),
            side_by_side: rows::diff(&diff, DiffStyle::SideBySide),
            result: rows::diff(&diff, DiffStyle::Result),
        }
    }

    pub fn row_source(&self, style: DiffStyle) -> &Shared<dyn RowSource> {
        match style {
            _ if self.counts == (0, 0) => &self.result,
            DiffStyle::Inline => &self.inline,
            DiffStyle::SideBySide => &self.side_by_side,
            DiffStyle::Result => &self.result,
        }
    }
}

#[derive(Default)]
pub struct Results {
    /// Counts the changes of program, target or stage, after which nothing carries over.
    pub generation: u32,
    /// Whether these are about another program, target or stage than the present one.
    pub is_obsolete: bool,
    pub outcome: Option<Shared<Outcome>>,
    pub overview: Option<LastGood<Shared<Overview>>>,
    /// The last overview that had machine code.
    pub measured: Option<LastGood<Shared<Overview>>>,
    row_sources: BTreeMap<View, Option<LastGood<Shared<dyn RowSource>>>>,
    pub pass: Option<LastGood<ChosenPass>>,
    pub selected: Option<Shared<Relatives>>,
    pub pointed: Option<Shared<Relatives>>,
}

impl Results {
    /// Obsolete results are cleared only when new ones come, so that the panes do not flash empty.
    pub fn clear_if_obsolete(&mut self) {
        if self.is_obsolete {
            *self = Self { generation: self.generation + 1, ..Self::default() };
        }
    }

    pub fn set_overview(&mut self, overview: Option<Overview>) {
        let overview = overview.map(Shared::new);
        keep(&mut self.measured, overview.clone().filter(|overview| overview.stats.is_some()));
        keep(&mut self.overview, overview);
    }

    pub fn set_rows(&mut self, view: View, row_source: Option<Shared<dyn RowSource>>) {
        keep(self.row_sources.entry(view).or_default(), row_source);
    }

    pub fn set_pass(&mut self, pass: Option<PassDiff>) {
        let chosen = |PassDiff { index, diff }| ChosenPass {
            index: index as usize,
            diff: DiffStyles::new(diff),
        };
        keep(&mut self.pass, pass.map(chosen));
    }

    /// Greys everything, and gives the cause as the only problem.
    pub fn fail(&mut self, message: String) {
        let help = Some("Your text is safe. Edit it to compile again.".into());
        let problems = vec![Problem { severity: Severity::Internal, message, help, place: None }];
        self.outcome = Some(Shared::new(Outcome { problems, ..Outcome::default() }));
        self.row_sources.values_mut().for_each(|row_source| keep(row_source, None));
        self.set_overview(None);
        self.set_pass(None);
        (self.selected, self.pointed) = (None, None);
    }

    pub fn row_source(&self, view: View) -> Option<&LastGood<Shared<dyn RowSource>>> {
        self.row_sources.get(&view)?.as_ref()
    }

    pub fn problems(&self) -> &[Problem] {
        self.outcome.as_ref().map_or(&[], |outcome| &outcome.problems)
    }

    /// The problems that are not warnings.
    pub fn errors(&self) -> impl Iterator<Item = &Problem> {
        self.problems().iter().filter(|problem| problem.severity != Severity::Warning)
    }

    pub fn error_count(&self) -> u32 {
        self.errors().count() as u32
    }

    pub fn passes(&self) -> &[PassRun] {
        self.overview.as_ref().map_or(&[], |overview| &overview.value.passes)
    }

    pub fn chosen_run(&self) -> Option<&PassRun> {
        self.passes().get(self.pass.as_ref()?.value.index)
    }

    pub fn marks(&self) -> Marks {
        Marks {
            overview: self.overview.as_ref().map(|overview| overview.value.clone()),
            selected: self.selected.clone(),
            pointed: self.pointed.clone(),
        }
    }
}
