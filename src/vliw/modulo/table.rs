//! Iterative modulo scheduling (Rau, 1994).
//!
//! An operation at time `t` uses row `t % interval` of the modulo reservation table, since every
//! iteration has one there. An operation that finds no room displaces another, which then tries again.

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

/// The interval must not be below the recurrence bound.
pub fn schedule(body: &Body, interval: u32) -> Option<Table> {
    let (count, heights) = (body.insts.len(), heights(body, interval));
    let insts = body.insts.iter().chain([&body.branch]);
    let choices: Vec<u16> = insts.map(|it| body.machine.slots_for(it.operation.class())).collect();
    let slots_of = |row: &[usize]| assign_slots(&Vec::from_iter(row.iter().map(|&op| choices[op])));
    let fits = |row: &[usize], op: usize| slots_of(&[row, &[op]].concat()).is_some();
    // The branch takes effect after the last row. It is never displaced.
    let mut rows = vec![Vec::new(); interval as usize];
    let branch_row = interval - 1 - body.machine.branch_delay % interval;
    rows[branch_row as usize].push(count);

    let (mut times, mut last_times) = (vec![None::<u32>; count], vec![None::<u32>; count]);
    let mut budget = BUDGET * count;
    while let Some(op) =
        (0..count).rev().filter(|&op| times[op].is_none()).max_by_key(|&op| heights[op])
    {
        budget = budget.checked_sub(1)?;
        let inputs = body.edges.iter().filter(|edge| edge.to == op);
        let allowed =
            inputs.filter_map(|edge| Some(i64::from(times[edge.from]?) + edge.distance(interval)));
        let earliest = allowed.fold(0, i64::max) as u32;
        let row_of = |time: u32| (time % interval) as usize;
        let time = (earliest..earliest + interval)
            .find(|&time| fits(&rows[row_of(time)], op))
            .or_else(|| {
                // Going past its last time keeps two operations from displacing each other for ever.
                let first = last_times[op].map_or(earliest, |last| earliest.max(last + 1));
                (first..first + interval).find_map(|time| {
                    let row = &mut rows[row_of(time)];
                    let without = |victim: usize| {
                        Vec::from_iter(row.iter().copied().filter(|&it| it != victim))
                    };
                    let victim = *row.iter().find(|&&it| it != count && fits(&without(it), op))?;
                    (*row, times[victim]) = (without(victim), None);
                    Some(time)
                })
            })?;
        rows[row_of(time)].push(op);
        (times[op], last_times[op]) = (Some(time), Some(time));
        for edge in body.edges.iter().filter(|edge| edge.from == op) {
            let is_too_early =
                |it: &mut u32| i64::from(*it) < i64::from(time) + edge.distance(interval);
            if let Some(old) = times[edge.to].take_if(is_too_early) {
                rows[row_of(old)].retain(|&it| it != edge.to);
            }
        }
    }

    let mut times: Vec<u32> = times.into_iter().collect::<Option<_>>()?;
    let idle = times.iter().min()? / interval * interval;
    times.iter_mut().for_each(|time| *time -= idle);
    let tested =
        body.insts.iter().rposition(|it| it.operation.dest == Some(body.counter.tested))?;
    times
        .push((times[tested] + body.latency(tested)..).find(|time| time % interval == branch_row)?);
    let mut slots = vec![0; count + 1];
    for row in &rows {
        row.iter().zip(slots_of(row)?).for_each(|(&op, slot)| slots[op] = slot);
    }
    Some(Table { interval, times, slots })
}

/// The longest path from each instruction to the end of its iteration.
fn heights(body: &Body, interval: u32) -> Vec<i64> {
    let mut heights: Vec<_> = (0..body.insts.len()).map(|it| i64::from(body.latency(it))).collect();
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for edge in body.edges.iter().rev() {
            let height = heights[edge.to] + edge.distance(interval);
            has_grown |= height > heights[edge.from];
            heights[edge.from] = heights[edge.from].max(height);
        }
    }
    heights
}
