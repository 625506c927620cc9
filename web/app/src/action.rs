//! What a user can do to the session.

use protocol::message::{File, Pointer};
use protocol::{DiffStyle, Mode, Options, Pane, SourceSpan, Stage};

use crate::{compare, debug, learn, tune};

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// The new text of the stage being shown.
    Edit(String),
    OpenFiles(Vec<File>),
    SetTarget(String),
    SetOptions(Options),
    SetStage(Stage),
    /// Move the editor's text to this stage's tab.
    MoveSource(Stage),
    /// Compile again after the worker has failed.
    Retry,

    Point(Option<Pointer>),
    Select(Pointer),
    /// Put the editor's cursor here.
    GoTo(SourceSpan),
    /// Back out of the selection, or else of the chosen pass, or else of a maximised pane.
    Escape,

    ChoosePass(Option<usize>),
    PreviousPass,
    NextPass,
    SetDiffStyle(DiffStyle),

    ToggleClosed(Pane),
    ToggleMaximised(Pane),
    ShowTab(Pane, usize),
    /// Show this pane below the source on a narrow screen, or in place of the maximised one.
    Bring(Pane),
    /// Like `Bring`, but also reopen the pane if it is closed.
    Reveal(Pane),
    Resize([(&'static str, f32); 2]),
    ResetLayout,

    SetMode(Mode),
    Tune(tune::Action),
    Compare(compare::Action),
    Debug(debug::Action),
    Learn(learn::Action),

    Notify(String),
    DismissNotices,
}
