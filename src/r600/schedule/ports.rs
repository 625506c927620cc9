//! The search for bank swizzles under which a group's register reads fit the read ports.

use super::group::{Item, Position};
use crate::isa::{TRANS_CYCLES, VECTOR_CYCLES};

/// How one operand is fetched. It is packed, because groups copy and compare many.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Read(u32);

impl Read {
    pub const FREE: Self = Self(0);
    pub const CONSTANT: Self = Self(1);
    pub const FORWARDED: Self = Self(2);

    /// Different values that are live together are in different registers, so a value's `id` can
    /// stand for its register before there is one.
    pub fn register(id: u32, channel: u8) -> Self {
        Self((id + 1) << 2 | u32::from(channel))
    }

    /// The channel, if it reads a register.
    fn channel(self) -> Option<usize> {
        (self.0 >= 4).then_some(self.0 as usize & 3)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Reads {
    pub operands: [Read; 3],
    /// The only bank swizzle that the operation allows.
    pub fixed_swizzle: Option<u8>,
}

impl Reads {
    fn allows_in_trans(&self, cycles: [u8; 3]) -> bool {
        let constants = self.operands.iter().filter(|&&read| read == Read::CONSTANT).count() as u8;
        let is_late =
            |(read, cycle)| matches!(read, Read::FREE | Read::CONSTANT) || cycle >= constants;
        constants <= 2 && self.operands.into_iter().zip(cycles).all(is_late)
    }

    pub fn suits_trans(&self) -> bool {
        TRANS_CYCLES.into_iter().any(|cycles| self.allows_in_trans(cycles))
    }
}

/// For each cycle and channel, the register that is read.
#[derive(Clone, Copy, Default)]
pub struct Ports([[Read; 4]; 3]);

impl Ports {
    /// Whether no channel is read from more registers than there are cycles, which spares a search.
    pub fn may_fit(items: &[Item]) -> bool {
        let mut registers = [[Read::FREE; 3]; 4];
        for item in items {
            for read in
                item.reads[..item.operations.into()].iter().flat_map(|reads| &reads.operands)
            {
                let Some(channel) = read.channel() else { continue };
                match registers[channel].iter_mut().find(|it| **it == Read::FREE || *it == read) {
                    Some(cycle) => *cycle = *read,
                    None => return false,
                }
            }
        }
        true
    }

    /// Finds swizzles for the items from `first` on, around the reads that are already here.
    pub fn reserve(
        &mut self,
        items: &[Item],
        first: usize,
        trans: Option<usize>,
        positions: &mut [Position; 5],
    ) -> bool {
        self.search(items, (first, 0), trans, positions)
    }

    fn search(
        &mut self,
        items: &[Item],
        (index, operation): (usize, usize),
        trans: Option<usize>,
        positions: &mut [Position; 5],
    ) -> bool {
        let Some(item) = items.get(index) else { return true };
        let next = if operation + 1 < item.operations.into() {
            (index, operation + 1)
        } else {
            (index + 1, 0)
        };
        let (reads, in_trans) = (&item.reads[operation], trans == Some(index));
        let table: &[[u8; 3]] = if in_trans { &TRANS_CYCLES } else { &VECTOR_CYCLES };
        // A bit for each pattern of register cycles that has failed already.
        let mut tried = 0u32;
        for (swizzle, &cycles) in (0..).zip(table) {
            if reads.fixed_swizzle.is_some_and(|fixed| fixed != swizzle)
                || (in_trans && !reads.allows_in_trans(cycles))
            {
                continue;
            }
            let mut ports = *self;
            let Some(pattern) = ports.take(reads, cycles, in_trans) else { continue };
            if tried >> pattern & 1 == 0 && ports.search(items, next, trans, positions) {
                (*self, positions[index].swizzles[operation]) = (ports, swizzle);
                return true;
            }
            tried |= 1 << pattern;
        }
        false
    }

    /// Reserves the ports for one operation. Returns the cycles that it took, as a number below 27.
    fn take(&mut self, reads: &Reads, cycles: [u8; 3], in_trans: bool) -> Option<u8> {
        let mut pattern = 0;
        for (index, read) in reads.operands.into_iter().enumerate() {
            let repeats_first = index == 1 && !in_trans && read == reads.operands[0];
            if let (Some(channel), false) = (read.channel(), repeats_first) {
                let port = &mut self.0[usize::from(cycles[index])][channel];
                if *port != Read::FREE && *port != read {
                    return None;
                }
                (*port, pattern) = (read, 3 * pattern + cycles[index]);
            }
        }
        Some(pattern)
    }
}
