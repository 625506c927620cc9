//! Finds free register lanes for a value.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use base::trace::Settings;
use nir::mask_lanes;

use crate::ir::Place;
use crate::isa::{IDENTITY, REGISTERS, selected_lanes};

/// A shader needs one register for the colour, and one to compute in.
const FEWEST_REGISTERS: u32 = 2;

pub fn register_limit(settings: &Settings) -> u8 {
    let limit = settings.register_limit.unwrap_or(u32::MAX);
    limit.clamp(FEWEST_REGISTERS, REGISTERS.into()) as u8
}

/// Lanes of the register file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LaneSet(u32);

impl LaneSet {
    pub fn of(register: u8, mask: u8) -> Self {
        Self(u32::from(mask) << (4 * register))
    }

    /// The physical lanes that hold the virtual lanes in `mask`.
    pub fn at(place: Place, mask: u8) -> Self {
        Self::of(place.register, selected_lanes(place.lanes, mask))
    }

    /// All lanes of the registers from `first` on.
    pub fn from_register(first: u8) -> Self {
        Self(u32::MAX << (4 * first))
    }

    /// All lanes but those of `register`.
    pub fn outside(register: u8) -> Self {
        Self(!Self::of(register, 15).0)
    }

    pub fn mask_in(self, register: u8) -> u8 {
        (self.0 >> (4 * register) & 15) as u8
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// How many registers have no lane in the set.
    pub fn untouched_registers(self) -> usize {
        (0..REGISTERS).filter(|&register| self.mask_in(register) == 0).count()
    }
}

impl BitOr for LaneSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for LaneSet {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for LaneSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for LaneSet {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// What a value needs of the register file.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub lanes: u8,
    pub in_order: bool,
    /// The only place that the value may take, if global allocation has fixed one.
    pub fixed: Option<Place>,
}

impl Request {
    /// The free place that wastes least, outside `unwanted` if possible.
    pub fn place(self, busy: LaneSet, unwanted: LaneSet) -> Option<Place> {
        match self.fixed {
            Some(place) => (LaneSet::at(place, self.lanes) & busy).is_empty().then_some(place),
            None => self.best_fit(busy | unwanted).or_else(|| self.best_fit(busy)),
        }
    }

    fn best_fit(self, busy: LaneSet) -> Option<Place> {
        let fits = |&(_, free): &(u8, u8)| match self.in_order {
            true => self.lanes & !free == 0,
            false => self.lanes.count_ones() <= free.count_ones(),
        };
        let registers = (0..REGISTERS).map(|register| (register, !busy.mask_in(register) & 15));
        let (register, free) = registers.filter(fits).min_by_key(|(_, free)| free.count_ones())?;
        let mut lanes = IDENTITY;
        if !self.in_order && self.lanes.count_ones() == 1 {
            // Varyings are tied to the first lanes, so scalars take the last ones.
            lanes = [free.ilog2() as u8; 4];
        } else if self.lanes & !free != 0 {
            for (lane, real) in mask_lanes(self.lanes).zip(mask_lanes(free)) {
                lanes[usize::from(lane)] = real;
            }
        }
        Some(Place { register, lanes })
    }
}
