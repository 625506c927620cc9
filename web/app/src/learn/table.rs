//! A loop's reservation table on the board.
//!
//! The board has a row for each row of the table, and below those a row for each time of one
//! iteration. Both show the same places.

use protocol::learn::{Block, Hand, Place};

use super::board_view::{Row, Tile};

pub struct Table {
    pub interval: u32,
    /// A place's word is a time in one iteration.
    pub places: Vec<Option<Place>>,
}

impl Table {
    /// The table after so many of the scheduler's steps. A plain block has none.
    pub fn after(block: &Block, steps: u32) -> Option<Self> {
        let changes = &block.pipeline.as_ref()?.changes;
        let interval = changes[steps.saturating_sub(1) as usize].interval;
        let mut places = vec![None; block.operations.len()];
        for change in changes[..steps as usize].iter().filter(|it| it.interval == interval) {
            change.places.iter().for_each(|&(operation, place)| places[operation as usize] = place);
        }
        Some(Self { interval, places })
    }

    pub fn of(hand: Hand) -> Option<Self> {
        (hand.interval > 0).then_some(Self { interval: hand.interval, places: hand.places })
    }

    /// The words from an iteration's first operation to its last.
    pub fn length(&self) -> u32 {
        self.places.iter().flatten().map(|place| place.word + 1).max().unwrap_or(0)
    }

    /// The two rows of the board that stand for a time.
    pub fn rows_at(&self, time: u32) -> [u32; 2] {
        [time % self.interval, self.interval + time]
    }

    /// The place that a slot of the board gives an operation. In the table itself, that is the first
    /// time in that row which the operation's inputs allow.
    pub fn place_at(&self, block: &Block, operation: u32, row: u32, column: u32) -> Place {
        let inputs =
            block.edges.iter().filter(|edge| edge.to == operation && edge.from != operation);
        let allowed = inputs.filter_map(|edge| {
            let ready = self.places[edge.from as usize]?.word + edge.distance;
            Some(ready.saturating_sub(edge.iterations * self.interval))
        });
        let in_row =
            || row + allowed.max().unwrap_or(0).saturating_sub(row).next_multiple_of(self.interval);
        Place { word: row.checked_sub(self.interval).unwrap_or_else(in_row), column: Some(column) }
    }

    /// The rows of the board, with at least `spare` times after the last that is used.
    pub fn rows(&self, block: &Block, spare: u32) -> Vec<Row> {
        let times = (self.length() + spare).max(1).next_multiple_of(self.interval);
        let row =
            |number: u32| Row { label: number.to_string(), tiles: vec![None; block.columns.len()] };
        let mut rows: Vec<_> = (0..self.interval).chain(0..times).map(row).collect();
        for (index, place) in (0..).zip(&self.places) {
            let Some(Place { word: time, column: Some(column) }) = *place else { continue };
            let tile = Tile::of(block, index);
            let mut put = |row: u32, tile| {
                rows[row as usize]
                    .tiles
                    .get_mut(column as usize)
                    .into_iter()
                    .for_each(|it| *it = Some(Tile::clone(&tile)));
            };
            put(
                time % self.interval,
                Tile { text: format!("{} @{time}", tile.text), ..tile.clone() },
            );
            for other in (time % self.interval..times).step_by(self.interval as usize) {
                put(
                    self.interval + other,
                    Tile { operation: tile.operation.filter(|_| other == time), ..tile.clone() },
                );
            }
        }
        rows
    }

    /// Each row of the board that has a heading above it.
    pub fn headings(&self, rows: u32) -> Vec<(u32, String)> {
        let stage = |stage| match stage {
            0 => (self.interval, "One iteration, by time: stage 1".to_owned()),
            _ => ((stage + 1) * self.interval, format!("stage {}", stage + 1)),
        };
        // With one row to a stage, the times say as much.
        let stages = if self.interval > 1 { rows / self.interval - 1 } else { 1 };
        let table = (0, format!("Reservation table for an interval of {}", self.interval));
        [table].into_iter().chain((0..stages).map(stage)).collect()
    }
}
