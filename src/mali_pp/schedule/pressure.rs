//! How much of the register file the values in flight take.

use std::ops::{Add, AddAssign, Sub};

use cranelift_entity::SecondaryMap;
use nir::mask_lanes;

use super::graph::{Graph, Operation, Use, ValueId};

/// The space that values take. Lanes alone would let eight three-lane vectors seem to fit, so
/// halves of registers count too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pressure {
    pub lanes: i32,
    pub halves: i32,
}

impl Pressure {
    pub fn of(mask: u8) -> Self {
        let lanes = mask.count_ones() as usize;
        Self { lanes: lanes as i32, halves: [0, 0, 1, 2, 2][lanes] }
    }

    pub fn of_registers(registers: u8) -> Self {
        Self { lanes: 4 * i32::from(registers), halves: 2 * i32::from(registers) }
    }

    pub fn max(self, other: Self) -> Self {
        Self { lanes: self.lanes.max(other.lanes), halves: self.halves.max(other.halves) }
    }

    pub fn fits(self, capacity: Self) -> bool {
        self.lanes <= capacity.lanes && self.halves <= capacity.halves
    }

    pub fn grows(self) -> bool {
        !self.fits(Self::default())
    }
}

impl Add for Pressure {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { lanes: self.lanes + other.lanes, halves: self.halves + other.halves }
    }
}

impl AddAssign for Pressure {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Pressure {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { lanes: self.lanes - other.lanes, halves: self.halves - other.halves }
    }
}

#[derive(Clone, Copy, Default)]
struct Counts {
    operations: [u32; 4],
    /// The lanes whose count is at least one, and exactly one.
    live: u8,
    last: u8,
}

/// For each lane of each value, how many operations have yet to touch it. Leaving the block counts
/// as one.
#[derive(Clone)]
pub struct Remaining(SecondaryMap<ValueId, Counts>);

impl Remaining {
    pub fn new(graph: &Graph) -> Self {
        let mut remaining = Self(SecondaryMap::with_capacity(graph.values.len()));
        for (value, contents) in graph.values.iter() {
            remaining.count(Use { value, lanes: contents.live_out }, 1);
        }
        graph.operations.values().for_each(|operation| remaining.put_back(operation));
        remaining
    }

    fn count(&mut self, Use { value, lanes }: Use, change: i32) {
        let counts = &mut self.0[value];
        (counts.live, counts.last) = (counts.live & !lanes, counts.last & !lanes);
        for lane in mask_lanes(lanes) {
            let operations = &mut counts.operations[usize::from(lane)];
            *operations = operations.wrapping_add_signed(change);
            counts.live |= u8::from(*operations > 0) << lane;
            counts.last |= u8::from(*operations == 1) << lane;
        }
    }

    pub fn take(&mut self, operation: &Operation) {
        operation.touches.iter().for_each(|&used| self.count(used, -1));
    }

    pub fn put_back(&mut self, operation: &Operation) {
        operation.touches.iter().for_each(|&used| self.count(used, 1));
    }

    pub fn live(&self, value: ValueId) -> u8 {
        self.0[value].live
    }

    /// What doing `operation` now would add. Varyings do not count, since they can be dropped.
    pub fn change(
        &self,
        graph: &Graph,
        operation: &Operation,
        is_held: impl Fn(ValueId) -> bool,
    ) -> Pressure {
        let mut change = Pressure::default();
        for &Use { value, lanes } in &operation.touches {
            let Counts { live, last, .. } = self.0[value];
            let after = Pressure::of(live & !(last & lanes));
            if is_held(value) && graph.values[value].reload.is_none() {
                change += after - Pressure::of(live);
            } else if operation.writes == Some(value) {
                change += after;
            }
        }
        change
    }
}
