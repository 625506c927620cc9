//! What a user can do to the session.

use protocol::message::{File, Pointer, View};
use protocol::{DiffStyle, Mode, Options, Pane, Patch, SourceSpan, Stage};

use crate::{compare, debug, learn, tune};

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// The new text of the stage being shown.
    Edit(String),
    /// Like `Edit`, but nothing is left of the old text, so it starts a new document.
    Replace(String),
    OpenFiles(Vec<File>),
    SetTarget(String),
    SetOptions(Options),
    SetStage(Stage),
    /// Show this included file in the editor. If the program lacks it, it is added.
    ShowFile(String),
    RemoveFile(String),
    /// Show this shader of a log, or with none the last of each stage.
    PickShader(Option<u32>),
    /// Show the code of the user's own compiler, or else Slotscope's.
    UseCompiler(bool),
    /// Replace a stage's code by edited assembly, or take the patch away.
    SetPatch(Stage, Option<Patch>),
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
    /// Reveal the pane that has this view, at its tab.
    ShowView(View),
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
