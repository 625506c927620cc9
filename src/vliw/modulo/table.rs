//! Iterative modulo scheduling (Rau, 1994).
//!
//! An operation at time `t` uses row `t % interval` of the modulo reservation table, since every
//! iteration has one there. An operation that finds no room displaces another, which then tries again.

use backend::schedule::OpId;
use backend::schedule::modulo::Move;
use cranelift_entity::EntityRef;
use view::Sort;
use view::schedule::Place;

use super::body::Body;
use crate::schedule::assign_slots;

/// How often the average operation may be placed before an interval is given up.
const BUDGET: usize = 16;

/// The time and the slot of each instruction of one iteration. The branch is last.
pub struct Table {
    pub interval: u32,
    pub times: Vec<u32>,
    pub slots: Vec<u8>,
}

impl Table {
    /// Takes a place with a slot for each instruction, and drops any empty stages at the start.
    pub fn new(interval: u32, places: &[Place]) -> Self {
        let idle = places.iter().map(|it| it.word).min().unwrap_or(0) / interval * interval;
        let slot = |it: &Place| it.column.expect("a placed operation has a slot") as u8;
        let times = places.iter().map(|it| it.word - idle).collect();
        Self { interval, times, slots: places.iter().map(slot).collect() }
    }
}

struct Scheduler<'a> {
    body: &'a Body,
    interval: u32,
    choices: Vec<u16>,
    /// The instructions in each row. The branch is in its row from the start, and is never displaced.
    rows: Vec<Vec<usize>>,
    times: Vec<Option<u32>>,
    /// The time that each instruction had last.
    last_times: Vec<Option<u32>>,
}

/// Tells `report` of each move. The interval must not be below the recurrence bound.
pub fn schedule(body: &Body, interval: u32, mut report: impl FnMut(Move)) -> Option<Table> {
    let (count, heights) = (body.insts.len(), heights(body, interval));
    let (rows, times) = (vec![Vec::new(); interval as usize], vec![None; count + 1]);
    let mut scheduler = Scheduler {
        body,
        interval,
        choices: body.choices(),
        rows,
        last_times: times.clone(),
        times,
    };
    // The branch takes effect after the last row.
    let branch_row = interval - 1 - body.machine.branch_delay % interval;
    scheduler.rows[branch_row as usize].push(count);
    for _ in 0..=BUDGET * count {
        let unplaced = (0..count).rev().filter(|&op| scheduler.times[op].is_none());
        let Some(op) = unplaced.max_by_key(|&op| heights[op]) else {
            let test = body.branch_edge();
            let earliest = scheduler.times[test.from.index()]? + test.latency;
            let time = (earliest..).find(|time| time % interval == branch_row)?;
            scheduler.times[count] = Some(time);
            let (op, row) = (OpId::new(count), scheduler.places_in(time));
            report(Move { op, earliest, displaced: None, overtaken: Vec::new(), row });
            let mut places: Vec<_> = (0..interval).flat_map(|it| scheduler.places_in(it)).collect();
            places.order_by_key(|it| it.0);
            return Some(Table::new(interval, &Vec::from_iter(places.into_iter().map(|it| it.1))));
        };
        report(scheduler.place(op)?);
    }
    None
}

impl Scheduler<'_> {
    fn row(&mut self, time: u32) -> &mut Vec<usize> {
        &mut self.rows[(time % self.interval) as usize]
    }

    fn slots(&self, row: impl Iterator<Item = usize>) -> Option<Vec<u8>> {
        assign_slots(&Vec::from_iter(row.map(|op| self.choices[op])))
    }

    /// Whether the row of `time` has room for `op`, once `leaving` is gone from it.
    fn fits(&self, op: usize, time: u32, leaving: Option<usize>) -> bool {
        let row = self.rows[(time % self.interval) as usize].iter().copied();
        self.slots(row.filter(|&it| Some(it) != leaving).chain([op])).is_some()
    }

    fn places_in(&self, time: u32) -> Vec<(OpId, Place)> {
        let row = &self.rows[(time % self.interval) as usize];
        let slots = self.slots(row.iter().copied()).expect("a row is checked as it is filled");
        let place = |(&op, slot): (&usize, u8)| {
            Some((OpId::new(op), Place { word: self.times[op]?, column: Some(slot.into()) }))
        };
        row.iter().zip(slots).filter_map(place).collect()
    }

    fn remove(&mut self, op: usize) {
        let time = self.times[op].take().expect("it is in the table");
        self.row(time).retain(|&it| it != op);
    }

    fn place(&mut self, op: usize) -> Option<Move> {
        let (Body { edges, insts, .. }, interval) = (self.body, self.interval);
        let inputs = edges.iter().filter(|edge| edge.to.index() == op);
        let allowed = inputs
            .filter_map(|it| Some(i64::from(self.times[it.from.index()]?) + it.distance(interval)));
        let earliest = allowed.fold(0, i64::max) as u32;
        let free = (earliest..earliest + interval).find(|&time| self.fits(op, time, None));
        let (time, displaced) = free.map(|time| (time, None)).or_else(|| {
            // Going past its last time keeps two operations from displacing each other for ever.
            let first = self.last_times[op].map_or(earliest, |last| earliest.max(last + 1));
            (first..first + interval).find_map(|time| {
                let mut row = self.rows[(time % interval) as usize].iter().copied();
                let victim = row.find(|&it| it != insts.len() && self.fits(op, time, Some(it)))?;
                Some((time, Some(victim)))
            })
        })?;
        displaced.into_iter().for_each(|victim| self.remove(victim));
        self.row(time).push(op);
        (self.times[op], self.last_times[op]) = (Some(time), Some(time));
        let mut overtaken = Vec::new();
        for edge in edges.iter().filter(|edge| edge.from.index() == op) {
            let allowed = i64::from(time) + edge.distance(interval);
            if self.times[edge.to.index()].is_some_and(|it| i64::from(it) < allowed) {
                self.remove(edge.to.index());
                overtaken.push(edge.to);
            }
        }
        let (op, displaced, row) = (OpId::new(op), displaced.map(OpId::new), self.places_in(time));
        Some(Move { op, earliest, displaced, overtaken, row })
    }
}

/// The longest path from each instruction to the end of its iteration.
fn heights(body: &Body, interval: u32) -> Vec<i64> {
    let mut heights: Vec<_> = (0..body.insts.len()).map(|it| i64::from(body.latency(it))).collect();
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for edge in body.edges.iter().rev() {
            let (from, height) =
                (edge.from.index(), heights[edge.to.index()] + edge.distance(interval));
            has_grown |= height > heights[from];
            heights[from] = heights[from].max(height);
        }
    }
    heights
}
