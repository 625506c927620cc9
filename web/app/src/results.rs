//! What the worker has said, kept in the form in which it is drawn.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::rc::Rc;

use protocol::DiffStyle;
use protocol::message::{Answer, Outcome, Overview, PassRun, Problem, Relatives, Severity, View};
use view::Diff;

use crate::mode::Mode;
use crate::sheets::{self, Marks, Sheet};

/// Equal only to its own clones, so that comparing properties costs nothing.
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

/// The last good answer to a question. It is stale once a later compilation has had none.
pub struct Kept<T> {
    pub value: T,
    pub stale: bool,
}

fn keep<T>(kept: &mut Option<Kept<T>>, value: Option<T>) {
    match (value, kept.as_mut()) {
        (Some(value), _) => *kept = Some(Kept { value, stale: false }),
        (None, Some(kept)) => kept.stale = true,
        (None, None) => {}
    }
}

/// Where an answer goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    Catalog,
    Files,
    Compile,
    Overview,
    View(View),
    Pass,
    Selected,
    Pointed,
    /// A mode's own question, by its place in the mode's list.
    Tool(Mode, usize),
}

pub struct ChosenPass {
    pub index: usize,
    pub diff: DiffSheets,
}

/// A diff in each of its styles.
pub struct DiffSheets {
    pub counts: (usize, usize),
    pub unchanged: usize,
    inline: Shared<dyn Sheet>,
    side_by_side: Shared<dyn Sheet>,
    result: Shared<dyn Sheet>,
}

impl DiffSheets {
    pub fn new(diff: Diff) -> Self {
        let (counts, diff) = (diff.counts(), Rc::new(diff));
        Self {
            counts,
            unchanged: diff.rows.iter().filter(|row| !row.is_changed()).count(),
            inline: sheets::diff(&diff, DiffStyle::Inline),
            side_by_side: sheets::diff(&diff, DiffStyle::SideBySide),
            result: sheets::diff(&diff, DiffStyle::Result),
        }
    }

    pub fn sheet(&self, style: DiffStyle) -> &Shared<dyn Sheet> {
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
    pub subject: u32,
    pub outcome: Option<Shared<Outcome>>,
    pub overview: Option<Kept<Shared<Overview>>>,
    /// The last overview that had machine code.
    pub measured: Option<Kept<Shared<Overview>>>,
    sheets: BTreeMap<View, Option<Kept<Shared<dyn Sheet>>>>,
    pub pass: Option<Kept<ChosenPass>>,
    pub selected: Option<Shared<Relatives>>,
    pub pointed: Option<Shared<Relatives>>,
}

impl Results {
    pub fn successor(&self) -> Self {
        Self { subject: self.subject + 1, ..Self::default() }
    }

    pub fn store(&mut self, slot: Slot, answer: Answer) {
        match (slot, answer) {
            (Slot::Compile, Answer::Compiled(outcome)) => self.outcome = Some(Shared::new(outcome)),
            (Slot::Overview, Answer::Overview(overview)) => {
                let overview = Shared::new(overview);
                keep(&mut self.measured, overview.stats.map(|_| overview.clone()));
                keep(&mut self.overview, Some(overview));
            }
            (Slot::Overview, _) => {
                keep(&mut self.measured, None);
                keep(&mut self.overview, None);
            }
            (Slot::View(view), answer) => {
                keep(self.sheets.entry(view).or_default(), sheets::of(answer));
            }
            (Slot::Pass, Answer::Pass(pass)) => {
                keep(
                    &mut self.pass,
                    Some(ChosenPass {
                        index: pass.index as usize,
                        diff: DiffSheets::new(pass.diff),
                    }),
                );
            }
            (Slot::Pass, _) => keep(&mut self.pass, None),
            (Slot::Selected, answer) => self.selected = relatives(answer),
            (Slot::Pointed, answer) => self.pointed = relatives(answer),
            (Slot::Catalog | Slot::Files | Slot::Compile | Slot::Tool(..), _) => {}
        }
    }

    /// Greys everything, and gives the cause as the only problem.
    pub fn fail(&mut self, message: String) {
        let help = Some("Your text is safe. Edit it to compile again.".into());
        let problems = vec![Problem { severity: Severity::Internal, message, help, place: None }];
        self.outcome = Some(Shared::new(Outcome { problems, ..Outcome::default() }));
        self.sheets.values_mut().for_each(|sheet| keep(sheet, None));
        for slot in [Slot::Overview, Slot::Pass, Slot::Selected, Slot::Pointed] {
            self.store(slot, Answer::Nothing);
        }
    }

    pub fn sheet(&self, view: View) -> Option<&Kept<Shared<dyn Sheet>>> {
        self.sheets.get(&view)?.as_ref()
    }

    pub fn problems(&self) -> &[Problem] {
        self.outcome.as_ref().map_or(&[], |outcome| &outcome.problems)
    }

    pub fn error_count(&self) -> u32 {
        let is_error = |problem: &&Problem| problem.severity != Severity::Warning;
        self.problems().iter().filter(is_error).count() as u32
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

fn relatives(answer: Answer) -> Option<Shared<Relatives>> {
    match answer {
        Answer::Relatives(relatives) => Some(Shared::new(relatives)),
        _ => None,
    }
}
