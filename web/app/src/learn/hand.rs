//! The schedule that is made by hand. An edit takes effect only once the worker finds it legal.

use std::collections::VecDeque;

use protocol::learn::{Activity, Block, Hand, Judgement, KeptRun, Place, Start, State, Subject};
use protocol::request::{Judge, RunKept};
use view::Sort;
use view::schedule::MAX_INTERVAL;

use super::Action;
use crate::query::Query;
use crate::session::Session;

/// A link may hold any numbers. A schedule with more words than this for each operation is refused.
const MAX_WORDS_EACH: usize = 64;
/// A link keeps the schedules of this many other blocks.
const MAX_OTHER_HANDS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Edit {
    /// Moves an operation to a place, or with none back to the tray.
    Move(u32, Option<Place>),
    Swap(u32, u32),
    /// Inserts an empty word before this one.
    InsertWord(u32),
    CloseGaps,
}

/// What a link does not keep of the work by hand.
#[derive(Default)]
pub struct ScheduleEditor {
    /// Edits that wait for their judgement.
    edits: VecDeque<Edit>,
    /// What the user has done since the first of those edits.
    pub waiting_actions: VecDeque<Action>,
    judged: Option<(Hand, Judgement)>,
    /// The last edit, if it was refused.
    pub refused: Option<(Edit, Judgement)>,
    history: Vec<Option<Hand>>,
    pub kept_run: Option<KeptRun>,
}

impl ScheduleEditor {
    pub fn edit(&mut self, edit: Edit) {
        self.edits.push_back(edit);
    }

    pub fn can_undo(&self) -> bool {
        !self.history.is_empty()
    }

    pub fn judgement(&self, hand: &Hand) -> Option<&Judgement> {
        self.judged.as_ref().filter(|judged| judged.0 == *hand).map(|judged| &judged.1)
    }

    pub fn replace(&mut self, state: &mut State, hand: Option<Hand>) {
        self.history.push(std::mem::replace(&mut state.hand, hand));
        self.clear_selection(state);
    }

    pub fn undo(&mut self, state: &mut State) {
        if let Some(hand) = self.history.pop() {
            state.hand = hand;
            self.clear_selection(state);
        }
    }

    fn clear_selection(&mut self, state: &mut State) {
        (state.subject, state.code, self.refused) = (None, None, None);
        self.edits.clear();
    }
}

impl Edit {
    fn apply(self, mut hand: Hand) -> Hand {
        let places = &mut hand.places;
        match self {
            Edit::Move(operation, to) => {
                places.get_mut(operation as usize).into_iter().for_each(|place| *place = to);
            }
            Edit::Swap(a, b) if (a.max(b) as usize) < places.len() => {
                places.swap(a as usize, b as usize);
            }
            Edit::Swap(..) => {}
            Edit::InsertWord(word) => {
                places.iter_mut().flatten().for_each(|it| it.word += u32::from(it.word >= word));
            }
            Edit::CloseGaps => {
                let mut used: Vec<_> = places.iter().flatten().map(|place| place.word).collect();
                used.order();
                used.dedup();
                for place in places.iter_mut().flatten() {
                    place.word = used.partition_point(|&word| word < place.word) as u32;
                }
            }
        }
        hand
    }
}

fn fits(hand: &Hand, block: &Block) -> bool {
    let (count, interval) = (block.operations.len(), hand.interval);
    let is_near =
        |place: &Place| (place.word as usize) < count * (MAX_WORDS_EACH + 2 * interval as usize);
    (hand.block, hand.digest, hand.places.len()) == (block.summary.number, block.digest, count)
        && (interval > 0) == block.pipeline.is_some()
        && interval <= MAX_INTERVAL
        && hand.places.iter().flatten().all(is_near)
}

/// Whether the board shows the user's schedule, rather than the compiler's.
pub fn is_own(state: &State, block: &Block) -> bool {
    state.hand.as_ref().is_some_and(|hand| hand.places.is_empty() || fits(hand, block))
}

/// Whether the user's schedule is of operations that are gone, and not just of another block.
pub fn is_outdated(state: &State, block: &Block) -> bool {
    let is_meant = |hand: &Hand| state.block.is_none_or(|chosen| chosen == hand.block);
    state.hand.as_ref().is_some_and(is_meant) && !is_own(state, block)
}

/// Keeps the user's schedule for when its block is on the board again.
pub fn set_aside(state: &mut State) {
    let Some(hand) = state.hand.take_if(|hand| !hand.places.is_empty()) else { return };
    let others = &mut state.other_hands;
    others.retain(|other| (other.block, other.digest) != (hand.block, hand.digest));
    others.push(hand);
    others.drain(..others.len().saturating_sub(MAX_OTHER_HANDS));
    state.code = None;
}

/// Brings back the schedule that was set aside for this block, if there is one.
pub fn take_up(state: &mut State, block: &Block) {
    let has_one = state.hand.as_ref().is_some_and(|hand| fits(hand, block));
    if !has_one && let Some(index) = state.other_hands.iter().position(|it| fits(it, block)) {
        let hand = state.other_hands.remove(index);
        set_aside(state);
        state.hand = Some(hand);
    }
}

/// A lesson's own program can be restored, so its schedules are kept.
pub fn forget_document(state: &mut State) {
    set_aside(state);
    (state.block, state.subject) = (None, None);
    if state.lesson.is_none() {
        state.other_hands.clear();
    }
}

/// The schedule on the board.
pub fn current(state: &State, block: &Block) -> Hand {
    let (empty, usual) =
        (vec![None; block.operations.len()], block.summary.words.min(MAX_INTERVAL));
    let (places, interval, start) = match &state.hand {
        Some(hand) if fits(hand, block) => (hand.places.clone(), hand.interval, hand.start),
        Some(hand) if hand.places.is_empty() && (1..=MAX_INTERVAL).contains(&hand.interval) => {
            (empty, hand.interval, Start::Empty)
        }
        Some(hand) if hand.places.is_empty() => (empty, usual, Start::Empty),
        _ if block.pipeline.as_ref().is_some_and(|it| it.stages.is_none()) => {
            (empty, usual, Start::Empty)
        }
        _ => (block.operations.iter().map(|it| Some(it.place)).collect(), usual, Start::Compiler),
    };
    let places = places.into_iter().zip(&block.operations);
    let places = places.map(|(place, it)| place.filter(|_| !it.columns.is_empty())).collect();
    let interval = if block.pipeline.is_some() { interval } else { 0 };
    Hand { block: block.summary.number, digest: block.digest, places, interval, start }
}

fn edited_block(session: &Session) -> Option<&Block> {
    if session.state.learn.activity == Activity::ByHand {
        session.learn.block.as_deref()
    } else {
        None
    }
}

/// Judges the schedule as it stands, or runs a link's words if their schedule no longer applies.
pub fn current_query(session: &Session) -> Option<Query> {
    let (state, block) = (&session.state.learn, edited_block(session)?);
    Some(match state.code.clone() {
        Some(code) if is_outdated(state, block) => {
            let (program, stage) = (session.state.program.clone(), session.stage());
            Query::new(RunKept { program, stage, code }, |session, run| {
                session.learn.editor.kept_run = run;
            })
        }
        _ => judge_query(session, current(state, block)),
    })
}

/// Judges the schedule that the next edit would make.
pub fn edit_query(session: &Session) -> Option<Query> {
    Some(judge_query(session, attempt(session)?))
}

fn judge_query(session: &Session, hand: Hand) -> Query {
    let (program, stage) = (session.state.program.clone(), session.stage());
    Query::new(Judge { program, stage, hand: hand.clone() }, |session, judgement| match judgement {
        Some(judgement) => receive(session, hand, judgement),
        None => {
            session.learn.editor.edits.clear();
            session.learn.editor.waiting_actions.clear();
        }
    })
}

/// Whether an edit has yet to be judged.
pub fn is_waiting(session: &Session) -> bool {
    attempt(session).is_some()
}

/// Does what had to wait for the last edit, until that leads to another. Returns that one's schedule.
fn catch_up(session: &mut Session) -> Option<Hand> {
    while !is_waiting(session) {
        let action = session.learn.editor.waiting_actions.pop_front()?;
        super::act(session, action);
    }
    attempt(session)
}

/// The schedule that the next edit would make.
fn attempt(session: &Session) -> Option<Hand> {
    let edit = session.learn.editor.edits.front()?;
    Some(edit.apply(current(&session.state.learn, edited_block(session)?)))
}

fn receive(session: &mut Session, judged: Hand, judgement: Judgement) {
    let Some(block) = session.learn.block.clone() else { return };
    // A repeated edit gives the same request, which is sent only once, so this response serves both.
    while catch_up(session).as_ref() == Some(&judged) {
        let (state, editor) = (&mut session.state.learn, &mut session.learn.editor);
        let Some(edit) = editor.edits.pop_front() else { break };
        let places = match &judgement {
            Judgement::Scored(score) => score.places.clone(),
            Judgement::Unfinished { places, .. } => places.clone(),
            Judgement::Refused(_) | Judgement::Outdated => {
                editor.refused = Some((edit, judgement.clone()));
                continue;
            }
        };
        if !is_own(state, &block) {
            set_aside(state);
        }
        editor.history.push(state.hand.replace(Hand { places, ..judged.clone() }));
        (editor.refused, editor.judged) = (None, Some((current(state, &block), judgement.clone())));
        if let Edit::Move(moved, _) | Edit::Swap(moved, _) = edit
            && state.subject == Some(Subject::Operation(moved))
        {
            state.subject = None;
            session.deselect();
        }
    }
    let (state, editor) = (&mut session.state.learn, &mut session.learn.editor);
    let shown = current(state, &block);
    if shown == judged {
        editor.judged = Some((judged, judgement));
    }
    if is_own(state, &block) {
        state.code = match editor.judgement(&shown) {
            Some(Judgement::Scored(score)) => Some(score.code.clone()),
            _ => None,
        };
    }
}

#[cfg(test)]
mod tests {
    use wasm_bindgen_test::wasm_bindgen_test;

    use super::*;

    #[wasm_bindgen_test]
    fn words_open_and_close_around_the_operations() {
        let hand = |words: [u32; 3]| Hand {
            places: words.map(|word| Some(Place { word, column: Some(0) })).into(),
            ..Hand::default()
        };
        assert_eq!(Edit::InsertWord(1).apply(hand([0, 1, 2])), hand([0, 2, 3]));
        assert_eq!(Edit::CloseGaps.apply(hand([5, 2, 5])), hand([1, 0, 1]));
        assert_eq!(Edit::Swap(0, 9).apply(hand([0, 1, 2])), hand([0, 1, 2]));
    }
}
