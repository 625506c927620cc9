//! What a user can do to the session.

use protocol::message::{File, Pointer};
use protocol::{DiffStyle, Options, SourceSpan};

use crate::layout::Pane;
use crate::mode::Mode;
use crate::{compare, debug, learn, tune};

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// The new text of the stage on show.
    Edit(String),
    OpenFiles(Vec<File>),
    SetTarget(String),
    SetOptions(Options),
    SetStage(String),
    /// File the text on show under this stage.
    MoveSource(String),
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
    /// The same, for a pane by its name in links.
    ToggleMaximisedNamed(String),
    ShowTab(Pane, usize),
    /// On a narrow screen, the pane below the source.
    Bring(Pane),
    /// Reopens it too, if it is closed.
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
