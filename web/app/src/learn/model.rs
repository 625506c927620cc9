//! What the Learn mode asks the worker, and what it keeps of the answers.

use std::collections::BTreeMap;

use protocol::learn::lesson::Facts;
use protocol::learn::{
    self, Activity, Allocation, Block, BlockSummary, Place, Reason, Search, Subject, Topic,
};
use protocol::message::{Answer, Question, View};
use view::Grid;

use super::figures::graph::LayoutCache;
use super::{hand, lessons};
use crate::results::Shared;
use crate::session::Session;

/// What the worker has said, and whatever else a link does not keep.
#[derive(Default)]
pub struct Model {
    pub(super) blocks: Option<Vec<BlockSummary>>,
    pub(super) block: Option<Shared<Block>>,
    pub(super) allocation: Option<Shared<Allocation>>,
    /// The whole stage's schedule, for what is forwarded in it.
    pub(super) schedule: Grid,
    /// The source no longer compiles, and the above are from when it did.
    pub(super) is_stale: bool,
    /// The answer about the subject, with its question: reasons, or places that it can move to.
    about_subject: Option<(Topic, learn::Answer)>,
    pub(super) desk: hand::Desk,
    /// The word and column that the keys are at.
    pub(super) cursor: Option<(u32, u32)>,
    pub(super) is_playing: bool,
    /// The limit of the search that is running.
    pub(super) search_steps: Option<u32>,
    pub(super) search: Option<Search>,
    pub(super) layout: LayoutCache,
    /// By scene of the open lesson.
    pub(super) facts: BTreeMap<String, Facts>,
    /// Why the lessons could not be loaded.
    pub(super) lesson_fault: Option<String>,
}

/// The block to show: the chosen one while it exists, or else the largest.
fn block_number(session: &Session) -> Option<u32> {
    let blocks = session.learn.blocks.as_ref()?;
    let chosen = blocks.iter().find(|block| Some(block.number) == session.state.learn.block);
    Some(chosen.or(blocks.iter().max_by_key(|block| block.operations))?.number)
}

fn subject_topic(session: &Session) -> Option<Topic> {
    let (state, shown) = (&session.state.learn, session.learn.block.as_ref()?);
    let block = shown.summary.number;
    match (state.activity, state.subject?) {
        (Activity::Scheduler, Subject::Operation(operation)) => {
            Some(Topic::WhyNoEarlier { block, operation })
        }
        (Activity::Scheduler, Subject::Slot { word, column }) => {
            let slot = shown.words.get(word as usize)?.slots.get(column as usize)?;
            slot.is_none().then_some(Topic::WhyEmpty { block, word, column })
        }
        (Activity::ByHand, Subject::Operation(operation)) => {
            Some(Topic::Moves { hand: hand::current(state, shown), operation })
        }
        _ => None,
    }
}

fn about_subject(session: &Session) -> Option<&learn::Answer> {
    let (topic, answer) = session.learn.about_subject.as_ref()?;
    (subject_topic(session).as_ref() == Some(topic)).then_some(answer)
}

pub fn reasons(session: &Session) -> &[Reason] {
    match about_subject(session) {
        Some(learn::Answer::Why(reasons)) => reasons,
        _ => &[],
    }
}

/// Where the operation that is held can go, once that is known.
pub fn moves(session: &Session) -> Option<&[Place]> {
    match about_subject(session)? {
        learn::Answer::Moves(places) => Some(places),
        _ => None,
    }
}

fn ask(session: &Session, topic: Topic) -> Question {
    let (program, stage) = (session.state.program.clone(), session.state.stage.clone());
    Question::Learn(learn::Question { program, stage, topic })
}

/// Those that an answer gives rise to come last, so that the others keep their places.
pub fn questions(session: &Session) -> Vec<Question> {
    let state = &session.state.learn;
    let needs_registers = state.activity == Activity::Allocator || state.shows_ranges;
    let mut topics = vec![Topic::Blocks];
    topics.extend(needs_registers.then_some(Topic::Allocation));
    topics.extend(block_number(session).map(Topic::Block));
    topics.extend(hand::standing_topic(session));
    topics.extend(subject_topic(session));
    topics.extend(hand::attempt(session).map(Topic::Judge));
    let mut questions = lessons::questions(session);
    questions.push(Question::View { stage: session.state.stage.clone(), view: View::Schedule });
    questions.extend(topics.into_iter().map(|topic| ask(session, topic)));
    questions
}

pub fn search(session: &Session) -> Option<Question> {
    let (block, steps) = (block_number(session)?, session.learn.search_steps?);
    Some(ask(session, Topic::Search { block, steps }))
}

pub fn hear(session: &mut Session, question: Question, answer: Answer) {
    match (question, answer) {
        (Question::Facts { program, .. }, Answer::Facts(facts)) => {
            lessons::hear(session, &program, &facts);
        }
        (_, Answer::Schedule(grid)) => session.learn.schedule = grid,
        (Question::Learn(question), Answer::Learn(answer)) => keep(session, question.topic, answer),
        (Question::Learn(question), _) => match question.topic {
            Topic::Blocks => (session.learn.is_stale, session.learn.is_playing) = (true, false),
            Topic::Search { .. } => session.learn.search_steps = None,
            Topic::Judge(_) => session.learn.desk.forget_edits(),
            _ => {}
        },
        _ => {}
    }
}

fn keep(session: &mut Session, topic: Topic, answer: learn::Answer) {
    let model = &mut session.learn;
    match (topic, answer) {
        (_, learn::Answer::Blocks(blocks)) => {
            if blocks.is_empty() {
                (model.block, model.allocation) = (None, None);
            }
            (model.blocks, model.is_stale) = (Some(blocks), false);
        }
        (_, learn::Answer::Block(block)) => show_block(session, *block),
        (_, learn::Answer::Allocation(it)) => model.allocation = Some(Shared::new(it)),
        (Topic::Judge(judged), learn::Answer::Judgement(judgement)) => {
            hand::hear(session, judged, judgement);
        }
        (_, learn::Answer::KeptRun(run)) => model.desk.kept_run = Some(run),
        (_, learn::Answer::Search(search)) => {
            (model.search, model.search_steps) = (Some(search), None);
        }
        (topic, answer) => model.about_subject = Some((topic, answer)),
    }
}

fn show_block(session: &mut Session, block: Block) {
    let (state, model) = (&mut session.state.learn, &mut session.learn);
    match &model.block {
        Some(old) if **old == block => return,
        Some(old) if old.digest != block.digest => {
            (state.subject, state.code, model.cursor) = (None, None, None);
            model.desk = hand::Desk::default();
        }
        _ => {}
    }
    (model.block, model.search, model.search_steps) = (Some(Shared::new(block)), None, None);
}
