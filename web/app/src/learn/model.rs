//! What the Learn mode asks the worker, and what it keeps of the answers.

use std::collections::BTreeMap;

use protocol::learn::lesson::Facts;
use protocol::learn::{
    Activity, Allocation, Block, BlockSummary, Hand, Place, Reason, Replay, Search, Subject,
};
use protocol::request;
use view::Grid;

use super::figures::graph::LayoutCache;
use super::{cycles, hand, lessons};
use crate::query::Query;
use crate::results::Shared;
use crate::session::Session;

/// The worker's responses, and whatever else a link does not keep.
#[derive(Default)]
pub struct Model {
    pub(super) blocks: Option<Vec<BlockSummary>>,
    pub(super) block: Option<Shared<Block>>,
    pub(super) allocation: Option<Shared<Allocation>>,
    pub(super) replays: Option<Vec<Replay>>,
    pub(super) cycles: Option<cycles::Counted>,
    /// The whole stage's schedule, for what is forwarded in it.
    pub(super) schedule: Grid,
    /// Whether the source no longer compiles, so that the fields above are from when it did.
    pub(super) is_stale: bool,
    reasons: Option<(Question, Vec<Reason>)>,
    moves: Option<(Question, Vec<Place>)>,
    pub(super) editor: hand::ScheduleEditor,
    /// The word and column of the keyboard cursor.
    pub(super) cursor: Option<(u32, u32)>,
    pub(super) is_playing: bool,
    /// The limit of the search that is running.
    pub(super) search_steps: Option<u32>,
    pub(super) search: Option<Search>,
    pub(super) layout: LayoutCache,
    /// The facts about each scene of the open lesson.
    pub(super) facts: BTreeMap<String, Facts>,
    /// Why the lessons could not be loaded.
    pub(super) lesson_fault: Option<String>,
    pub(super) is_setting_exercise: bool,
}

fn block_number(session: &Session) -> Option<u32> {
    BlockSummary::choose(session.learn.blocks.as_ref()?, session.state.learn.block)
}

/// What there is to ask about the selected operation or slot.
#[derive(Clone, PartialEq)]
enum Question {
    WhyNoEarlier { block: u32, operation: u32 },
    WhyEmpty { block: u32, word: u32, column: u32 },
    Moves { hand: Hand, operation: u32 },
}

fn question(session: &Session) -> Option<Question> {
    let (state, shown) = (&session.state.learn, session.learn.block.as_ref()?);
    let block = shown.summary.number;
    let is_pipeline = shown.pipeline.is_some();
    match (state.activity, state.subject?) {
        // A loop's table changes until the last step, and the answers are about the finished one.
        (Activity::Scheduler, _) if is_pipeline && (state.step as usize) < shown.steps.len() => {
            None
        }
        (Activity::Scheduler, Subject::Slot { word, column }) if is_pipeline => {
            Some(Question::WhyEmpty { block, word, column })
        }
        (Activity::Scheduler, Subject::Operation(operation)) => {
            Some(Question::WhyNoEarlier { block, operation })
        }
        (Activity::Scheduler, Subject::Slot { word, column }) => {
            let slot = shown.words.get(word as usize)?.slots.get(column as usize)?;
            slot.is_none().then_some(Question::WhyEmpty { block, word, column })
        }
        (Activity::ByHand, Subject::Operation(operation)) => {
            Some(Question::Moves { hand: hand::current(state, shown), operation })
        }
        _ => None,
    }
}

/// A list that was received, provided that it answers the present question.
fn current<'a, T>(session: &Session, received: &'a Option<(Question, Vec<T>)>) -> Option<&'a [T]> {
    let (asked, list) = received.as_ref()?;
    (question(session).as_ref() == Some(asked)).then_some(list)
}

pub fn reasons(session: &Session) -> &[Reason] {
    current(session, &session.learn.reasons).unwrap_or_default()
}

/// Where the selected operation can go, once that is known.
pub fn moves(session: &Session) -> Option<&[Place]> {
    current(session, &session.learn.moves)
}

/// A query that depends on another's response comes after it, so that the others keep their indices.
pub fn queries(session: &Session) -> Vec<Query> {
    let (state, stage) = (&session.state.learn, session.stage());
    let program = || session.state.program.clone();
    let mut queries = lessons::queries(session);
    queries.push(Query::new(request::GetSchedule { stage }, |session, grid| {
        if let Some(grid) = grid {
            session.learn.schedule = grid;
        }
    }));
    queries.push(Query::new(request::GetBlocks { program: program(), stage }, show_blocks));
    if state.activity == Activity::Allocator || state.shows_ranges {
        let request = request::GetAllocation { program: program(), stage };
        queries.push(Query::new(request, |session, allocation| {
            if let Some(allocation) = allocation {
                session.learn.allocation = Some(Shared::new(allocation));
            }
        }));
    }
    if state.activity == Activity::Loops {
        queries.push(Query::new(
            request::GetReplays { program: program(), stage },
            |session, replays| {
                session.learn.replays = replays.or(session.learn.replays.take());
            },
        ));
    }
    if let Some(block) = block_number(session) {
        let request = request::GetBlock { program: program(), stage, block };
        queries.push(Query::new(request, show_block));
    }
    queries.extend(hand::current_query(session));
    queries.extend(question(session).map(|question| subject_query(session, question)));
    queries.extend(hand::edit_query(session));
    queries
}

fn subject_query(session: &Session, question: Question) -> Query {
    let (program, stage) = (session.state.program.clone(), session.stage());
    let keep_reasons = |question| {
        move |session: &mut Session, reasons: Option<Vec<Reason>>| {
            session.learn.reasons = reasons.map(|reasons| (question, reasons));
        }
    };
    match question.clone() {
        Question::WhyNoEarlier { block, operation } => Query::new(
            request::WhyNoEarlier { program, stage, block, operation },
            keep_reasons(question),
        ),
        Question::WhyEmpty { block, word, column } => Query::new(
            request::WhyEmpty { program, stage, block, word, column },
            keep_reasons(question),
        ),
        Question::Moves { hand, operation } => {
            Query::new(request::GetMoves { program, stage, hand, operation }, |session, moves| {
                session.learn.moves = moves.map(|moves| (question, moves));
            })
        }
    }
}

pub fn search(session: &Session) -> Option<Query> {
    let (block, steps) = (block_number(session)?, session.learn.search_steps?);
    let (program, stage) = (session.state.program.clone(), session.stage());
    Some(Query::new(request::Search { program, stage, block, steps }, |session, search| {
        (session.learn.search, session.learn.search_steps) = (search, None);
    }))
}

fn show_blocks(session: &mut Session, blocks: Option<Vec<BlockSummary>>) {
    let model = &mut session.learn;
    let Some(blocks) = blocks else {
        (model.is_stale, model.is_playing) = (true, false);
        return;
    };
    if blocks.is_empty() {
        (model.block, model.allocation) = (None, None);
    }
    (model.blocks, model.is_stale) = (Some(blocks), false);
}

fn show_block(session: &mut Session, block: Option<Block>) {
    let Some(block) = block else { return };
    let (state, model) = (&mut session.state.learn, &mut session.learn);
    hand::take_up(state, &block);
    match &model.block {
        Some(old) if **old == block => return,
        Some(old) if old.digest != block.digest => {
            (state.subject, state.code, model.cursor) = (None, None, None);
            model.editor = hand::ScheduleEditor::default();
        }
        _ => {}
    }
    (model.block, model.search, model.search_steps) = (Some(Shared::new(block)), None, None);
}
