//! What a user can do in the Learn mode.

use protocol::Options;
use protocol::learn::{Activity, Hand, Subject};
use protocol::message::Pointer;

use super::board_view::BoardView;
use super::hand::{self, Edit};
use crate::session::Session;

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    SetActivity(Activity),
    SetBlock(u32),
    ShowRanges(bool),
    ShowCycles,
    SetCyclesAxis(String),
    TogglePresenting,

    GoToStep(u32),
    StepBy(i32),
    TogglePlaying,
    /// The next step while playing.
    Tick,

    Select(Option<Subject>),
    /// The pointer was let go over this word and column.
    Release(u32, u32),
    /// By words and columns.
    MoveCursor(i32, i32),
    /// Picks up what is under the cursor, or puts down there what is held.
    Grab,
    /// Puts what is held, or else what is under the cursor, back in the tray.
    Unplace,
    InsertWord,
    Edit(Edit),
    /// With none, the compiler's schedule.
    SetHand(Option<Hand>),
    Undo,

    /// For at most so many steps. None stops it.
    Search(Option<u32>),

    /// With the fault, if they could not be loaded. Without, it also asks for another try.
    LessonsLoaded(Option<String>),
    LeaveLesson,
    /// Opens or closes the form in which an exercise is set.
    ToggleSetting,
    SetStudent(String),
    /// The key has no meaning here, and is kept from the browser too.
    Ignore,
}

pub fn act(session: &mut Session, action: Action) {
    use Action::*;
    // What these mean depends on the board, so they wait until the last edit has been judged.
    let reads_board = matches!(
        action,
        Select(_) | Release(..) | MoveCursor(..) | Grab | Unplace | InsertWord | Edit(_) | Undo
    );
    if reads_board && hand::is_waiting(session) {
        session.learn.editor.waiting_actions.push_back(action);
    } else {
        perform(session, action);
    }
}

fn perform(session: &mut Session, action: Action) {
    let (state, model) = (&mut session.state.learn, &mut session.learn);
    match action {
        Action::SetActivity(activity) if activity == state.activity => {}
        Action::SetActivity(activity) => {
            (state.activity, model.cursor) = (activity, None);
            go_to_step(session, 0);
        }
        Action::SetBlock(block) => {
            state.block = Some(block);
            hand::set_aside(state);
            go_to_step(session, 0);
        }
        Action::ShowRanges(shows) => (state.shows_ranges, state.shows_cycles) = (shows, false),
        Action::ShowCycles => state.shows_cycles = true,
        Action::SetCyclesAxis(axis) => state.cycles_axis = Some(axis),
        Action::TogglePresenting => state.is_presenting ^= true,
        Action::GoToStep(step) => go_to_step(session, step),
        Action::StepBy(steps) => {
            go_to_step(session, progress(session).0.saturating_add_signed(steps));
        }
        Action::TogglePlaying if model.is_playing => model.is_playing = false,
        Action::TogglePlaying => play(session, true),
        Action::Tick if model.is_playing => play(session, false),
        Action::Tick | Action::Ignore => {}
        Action::Select(subject) => select(session, subject),
        Action::Release(word, column) => release(session, word, column),
        Action::MoveCursor(down, across) => move_cursor(session, down, across),
        Action::Grab => grab(session),
        Action::Unplace => {
            let chosen = BoardView::of(session).and_then(|it| it.held().or(it.under_cursor()));
            chosen.into_iter().for_each(|it| session.learn.editor.edit(Edit::Move(it, None)));
        }
        // The times of a loop's table are tied to its rows.
        Action::InsertWord | Action::Edit(Edit::CloseGaps)
            if model.block.as_ref().is_some_and(|it| it.pipeline.is_some()) => {}
        Action::InsertWord => {
            model.editor.edit(Edit::InsertWord(model.cursor.map_or(0, |it| it.0)))
        }
        Action::Edit(edit) => model.editor.edit(edit),
        Action::SetHand(hand) => {
            state.activity = Activity::ByHand;
            model.editor.replace(state, hand);
            select(session, None);
        }
        Action::Undo => model.editor.undo(state),
        Action::Search(steps) => model.search_steps = steps,
        Action::LessonsLoaded(fault) => model.lesson_fault = fault,
        Action::LeaveLesson => {
            state.lesson = None;
            // A lesson's planted fault must not follow the student into their own work.
            if session.state.program.options.fault.is_some() {
                let options = Options { fault: None, ..session.state.program.options.clone() };
                session.act(crate::action::Action::SetOptions(options));
            }
        }
        Action::ToggleSetting => model.is_setting_exercise ^= true,
        Action::SetStudent(name) => {
            state.lesson.iter_mut().for_each(|it| it.student.clone_from(&name))
        }
    }
}

/// The steps that have been taken, and how many there are.
fn progress(session: &Session) -> (u32, u32) {
    BoardView::of(session).map_or((0, 0), |board_view| (board_view.step(), board_view.step_count()))
}

fn go_to_step(session: &mut Session, step: u32) {
    // The end stays the end when the source changes.
    let is_end = step > 0 && step >= progress(session).1;
    session.state.learn.step = if is_end { u32::MAX } else { step };
    session.learn.cursor = None;
    select(session, None);
}

fn play(session: &mut Session, may_rewind: bool) {
    let (step, count) = progress(session);
    let next = if may_rewind && step == count { 0 } else { step + 1 };
    go_to_step(session, next);
    session.learn.is_playing = next < count;
}

fn select(session: &mut Session, subject: Option<Subject>) {
    (session.state.learn.subject, session.learn.is_playing) = (subject, false);
    session.learn.editor.refused = None;
    let held =
        BoardView::of(session).and_then(|board_view| board_view.operation(board_view.held()?));
    match held.map(|operation| Pointer::Origin(operation.origin)) {
        Some(pointer) => drop(session.act(crate::action::Action::Select(pointer))),
        None => session.deselect(),
    }
}

fn release(session: &mut Session, word: u32, column: u32) {
    session.learn.cursor = Some((word, column));
    let Some(board_view) = BoardView::of(session) else { return };
    let (held, there) = (board_view.held(), board_view.under_cursor());
    if board_view.state.activity != Activity::ByHand {
        let subject = there.map_or(Subject::Slot { word, column }, Subject::Operation);
        return select(session, Some(subject));
    }
    let edit = match (held, there) {
        (Some(held), Some(there)) if held != there => Edit::Swap(held, there),
        (Some(held), None) => Edit::Move(held, Some(board_view.place_at(held, word, column))),
        _ => return,
    };
    session.learn.editor.edit(edit);
}

fn move_cursor(session: &mut Session, down: i32, across: i32) {
    let Some(board_view) = BoardView::of(session) else { return };
    let shift = |at: u32, by, count: usize| {
        at.saturating_add_signed(by).min((count as u32).saturating_sub(1))
    };
    let (word, column) = match session.learn.cursor {
        Some((word, column)) => (
            shift(word, down, board_view.rows().len()),
            shift(column, across, board_view.block.columns.len()),
        ),
        None => (board_view.focus_word(), 0),
    };
    if board_view.state.activity == Activity::ByHand {
        session.learn.cursor = Some((word, column));
    } else {
        release(session, word, column);
    }
}

fn grab(session: &mut Session) {
    let Some(board_view) = BoardView::of(session) else { return };
    match (board_view.held(), board_view.under_cursor(), session.learn.cursor) {
        (None, there, _) => select(session, there.map(Subject::Operation)),
        (held, there, _) if held == there => select(session, None),
        (_, _, Some((word, column))) => release(session, word, column),
        _ => move_cursor(session, 0, 0),
    }
}
