//! What the board shows of a block, at the present step or in the present state of the hand.

use std::collections::HashMap;

use protocol::learn::{
    Activity, Allocation, Block, Hand, Judgement, Operation, Place, Reason, Replay, Slot, State,
    Step, Subject, Word,
};
use view::{CellKind, Forward, Grid, GridRow, OriginId};

use super::table::Table;
use super::{Model, hand, model};
use crate::results::Shared;
use crate::session::Session;

/// How many empty words are shown below a schedule made by hand, to move operations into.
const SPARE_WORDS: usize = 2;

#[derive(Clone, Copy)]
pub struct BoardView<'a> {
    pub session: &'a Session,
    pub state: &'a State,
    pub model: &'a Model,
    pub block: &'a Shared<Block>,
}

#[derive(Clone)]
pub struct Row {
    pub label: String,
    pub tiles: Vec<Option<Tile>>,
}

/// A filled slot.
#[derive(Clone)]
pub struct Tile {
    /// Its opcode, and below that what the source calls its result.
    pub text: String,
    pub label: String,
    pub detail: String,
    pub kind: CellKind,
    pub origin: Option<OriginId>,
    /// The operation that it does. What the scheduler adds has none, and cannot be moved.
    pub operation: Option<u32>,
    /// The tile appears once more steps than this have been taken.
    pub step: u32,
}

impl Tile {
    /// An operation as it is before it has been encoded.
    pub fn of(block: &Block, index: u32) -> Self {
        let operation = &block.operations[index as usize];
        let (text, label) = operation.opcode_and_label();
        Self {
            text: text.to_owned(),
            label: label.to_owned(),
            detail: operation.detail.clone(),
            kind: operation.kind,
            origin: Some(operation.origin),
            operation: Some(index),
            step: 0,
        }
    }
}

/// How far the scheduling of an operation has got.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Waiting,
    Ready,
    Refused,
    Chosen,
    Placed,
}

impl<'a> BoardView<'a> {
    pub fn of(session: &'a Session) -> Option<Self> {
        let (state, model) = (&session.state.learn, &session.learn);
        Some(Self { session, state, model, block: model.block.as_ref()? })
    }

    pub fn operation(self, index: u32) -> Option<&'a Operation> {
        self.block.operations.get(index as usize)
    }

    pub fn allocation(self) -> Option<&'a Shared<Allocation>> {
        self.model.allocation.as_ref()
    }

    pub fn step_count(self) -> u32 {
        match self.state.activity {
            Activity::Scheduler => self.block.steps.len() as u32,
            Activity::Allocator => self.allocation().map_or(0, |it| it.steps.len() as u32),
            Activity::Loops => self.replays().iter().map(|it| it.steps.len() as u32).sum(),
            Activity::ByHand => 0,
        }
    }

    pub fn replays(self) -> &'a [Replay] {
        self.model.replays.as_deref().unwrap_or_default()
    }

    /// The index of the replay that the latest step belongs to, and how many of its steps are taken.
    pub fn replay(self) -> Option<(usize, u32)> {
        let mut taken = self.step();
        for (index, replay) in self.replays().iter().enumerate() {
            if taken as usize <= replay.steps.len() {
                return Some((index, taken));
            }
            taken -= replay.steps.len() as u32;
        }
        None
    }

    /// The reservation table as it now stands, if the block is a pipelined loop.
    pub fn table(self) -> Option<Table> {
        match self.state.activity {
            Activity::Scheduler => Table::after(self.block, self.step()),
            _ => Table::of(self.hand()),
        }
    }

    /// The place that a slot of the board gives an operation.
    pub fn place_at(self, operation: u32, row: u32, column: u32) -> Place {
        let in_table = self.table().map(|table| table.place_at(self.block, operation, row, column));
        in_table.unwrap_or(Place { word: row, column: Some(column) })
    }

    /// The slots of the board that stand for a place.
    pub fn slots_of(self, places: impl IntoIterator<Item = Place>) -> Vec<Place> {
        let Some(table) = self.table() else { return places.into_iter().collect() };
        places
            .into_iter()
            .flat_map(|it| table.rows_at(it.word).map(|word| Place { word, ..it }))
            .collect()
    }

    /// How many steps have been taken.
    pub fn step(self) -> u32 {
        self.state.step.min(self.step_count())
    }

    /// The scheduler's latest step. Before any has been taken, it is the first.
    pub fn scheduler_step(self) -> Option<&'a Step> {
        let step = self.block.steps.get(self.step().saturating_sub(1) as usize);
        if self.state.activity == Activity::Scheduler { step } else { None }
    }

    /// Like `scheduler_step`, but there is none once the replay has ended.
    pub fn open_step(self) -> Option<&'a Step> {
        if self.step() < self.step_count() { self.scheduler_step() } else { None }
    }

    /// The operation that is selected. By hand, it is the one to be moved.
    pub fn held(self) -> Option<u32> {
        match self.state.subject? {
            Subject::Operation(index) => self.operation(index).map(|_| index),
            _ => None,
        }
    }

    pub fn hand(self) -> Hand {
        hand::current(self.state, self.block)
    }

    /// The operations that need a slot and have none in the schedule on the board.
    pub fn unplaced(self) -> Vec<u32> {
        let hand = self.hand();
        let operations = (0..).zip(hand.places.iter().zip(&self.block.operations));
        operations
            .filter(|(_, (place, operation))| place.is_none() && !operation.columns.is_empty())
            .map(|(index, _)| index)
            .collect()
    }

    pub fn is_own_hand(self) -> bool {
        hand::is_own(self.state, self.block)
    }

    pub fn judgement(self) -> Option<&'a Judgement> {
        self.model
            .editor
            .judgement(&self.hand())
            .filter(|_| self.state.activity == Activity::ByHand)
    }

    /// Why the last move, or the whole schedule of a link, is refused.
    pub fn refusal(self) -> Option<&'a Reason> {
        let last = self.model.editor.refused.as_ref().map(|(_, judgement)| judgement);
        match last.or_else(|| self.judgement())? {
            Judgement::Refused(reason) => Some(reason),
            _ => None,
        }
    }

    /// The operations that the present reasons are about.
    pub fn involved(self) -> Vec<u32> {
        if let Some(Subject::Bound(index)) = self.state.subject {
            let bound = self.block.bounds.get(index as usize);
            return bound.map_or_else(Vec::new, |bound| bound.operations.clone());
        }
        let reasons = model::reasons(self.session).iter().chain(self.refusal());
        reasons
            .flat_map(|reason| reason.subjects.iter().chain(&reason.obstacles).copied())
            .collect()
    }

    pub fn statuses(self) -> Vec<Status> {
        let of = |is_placed| if is_placed { Status::Placed } else { Status::Waiting };
        let Some(step) = self.scheduler_step() else {
            return self.hand().places.iter().map(|place| of(place.is_some())).collect();
        };
        let (taken, operations) = (self.step(), self.block.operations.iter());
        let is_past = |it: &Operation| taken == self.step_count() || it.place.word < step.word;
        let mut statuses: Vec<_> = operations.map(|operation| of(is_past(operation))).collect();
        if let Some(table) = self.table() {
            statuses = table.places.iter().map(|place| of(place.is_some())).collect();
            step.choice.into_iter().for_each(|it| statuses[it as usize] = Status::Chosen);
            return statuses;
        }
        let mut set = |operation: u32, status| {
            statuses.get_mut(operation as usize).into_iter().for_each(|it| *it = status);
        };
        for candidate in &step.ready {
            let is_refused = taken > 0 && candidate.refusal.is_some();
            set(candidate.operation, if is_refused { Status::Refused } else { Status::Ready });
        }
        let choices = self.block.steps[..taken as usize].iter().filter_map(|step| step.choice);
        choices.for_each(|operation| set(operation, Status::Placed));
        step.choice
            .filter(|_| taken > 0 && taken < self.step_count())
            .into_iter()
            .for_each(|it| set(it, Status::Chosen));
        statuses
    }

    /// The word that is being filled or asked about.
    pub fn focus_word(self) -> u32 {
        let of_subject = match self.state.subject {
            Some(Subject::Slot { word, .. }) => Some(word),
            Some(Subject::Operation(index)) if self.state.activity == Activity::Scheduler => {
                self.operation(index).map(|operation| operation.place.word)
            }
            Some(Subject::Operation(index)) => {
                self.hand().places.get(index as usize).and_then(|place| Some((*place)?.word))
            }
            _ => None,
        };
        let word = of_subject.or(self.scheduler_step().map(|step| step.word)).unwrap_or(0);
        self.table().map_or(word, |table| word % table.interval)
    }

    pub fn under_cursor(self) -> Option<u32> {
        let (word, column) = self.model.cursor?;
        let rows = self.rows();
        let tile = rows.get(word as usize)?.tiles.get(column as usize)?.as_ref()?;
        if tile.step < self.shown_steps() { tile.operation } else { None }
    }

    /// A tile shows if its step is less than this.
    pub fn shown_steps(self) -> u32 {
        let is_replay = self.state.activity == Activity::Scheduler && self.block.pipeline.is_none();
        if is_replay { self.step() } else { u32::MAX }
    }

    /// The whole schedule, with the tiles of later steps too.
    pub fn rows(self) -> Vec<Row> {
        if let Some(table) = self.table() {
            // By hand, there must be room for whatever reads the last operation.
            let longest = self.block.edges.iter().map(|edge| edge.distance).max().unwrap_or(0);
            return table.rows(
                self.block,
                if self.state.activity == Activity::ByHand { longest + 1 } else { 0 },
            );
        }
        if self.state.activity != Activity::ByHand {
            return self.rows_of(&self.block.words);
        }
        let mut rows = match self.judgement() {
            Some(Judgement::Scored(score)) => self.rows_of(&score.words),
            Some(Judgement::Unfinished { words, .. }) => self.rows_of(words),
            _ => self.rows_of_places(),
        };
        let count = rows.len().max(self.block.words.len()) + SPARE_WORDS;
        rows.resize_with(count, || self.empty_row());
        // Words are numbered as the compiler's are, from the block's first.
        let first = self.block.words.first().map_or("0", |word| &word.label);
        for (row, number) in rows.iter_mut().zip(first.parse().unwrap_or(0_u32)..) {
            row.label = format!("{number:0digits$}", digits = first.len());
        }
        rows
    }

    /// The block's results that reach their readers without a register, by its words and columns.
    pub fn forwards(self) -> Vec<Forward> {
        let Grid { rows, forwards, .. } = &self.model.schedule;
        let words: HashMap<_, _> = self.block.words.iter().map(|it| &it.label).zip(0..).collect();
        let within = |(row, column): (u32, u32)| match rows.get(row as usize)? {
            GridRow::Word { label, .. } => Some((*words.get(label)?, column)),
            GridRow::Band { .. } => None,
        };
        let forward = |it: &Forward| Some(Forward { from: within(it.from)?, to: within(it.to)? });
        forwards.iter().filter_map(forward).collect()
    }

    fn empty_row(self) -> Row {
        Row { label: String::new(), tiles: vec![None; self.block.columns.len()] }
    }

    fn rows_of(self, words: &[Word]) -> Vec<Row> {
        let row = |word: &Word| Row {
            label: word.label.clone(),
            tiles: word.slots.iter().map(|slot| Some(self.tile(slot.as_ref()?))).collect(),
        };
        words.iter().map(row).collect()
    }

    /// A tile has the opcode that was emitted, which for a part of an operation is the part's own.
    fn tile(self, slot: &Slot) -> Tile {
        let operation = if !slot.is_added { slot.operation } else { None };
        let own = operation.and_then(|index| self.operation(index));
        Tile {
            text: slot.cell.text.clone(),
            label: own.map_or("", |it| it.opcode_and_label().1).to_owned(),
            detail: slot.cell.detail.clone(),
            kind: slot.cell.kind,
            origin: slot.cell.origin,
            operation,
            step: if self.state.activity == Activity::ByHand { 0 } else { slot.step },
        }
    }

    /// The bare operations, shown until the worker has added their moves, loads and constants.
    fn rows_of_places(self) -> Vec<Row> {
        let mut rows = Vec::new();
        for ((place, operation), index) in
            self.hand().places.iter().zip(&self.block.operations).zip(0..)
        {
            let Some(place) = place else { continue };
            rows.resize_with(rows.len().max(place.word as usize + 1), || self.empty_row());
            let column = place.column.or(operation.columns.first().copied()).unwrap_or(0);
            if let Some(tile) = rows[place.word as usize].tiles.get_mut(column as usize) {
                *tile = Some(Tile::of(self.block, index));
            }
        }
        rows
    }
}
