//! Counts a group's reads against its constant ports.

use super::Operand;
use crate::isa::CONSTANT_PORTS;

#[derive(Clone, Copy, Default)]
pub struct ConstantReads {
    /// The scalars of buffer 0, if `pack_uniforms` will lay that out afterwards. Any two of them
    /// can share a port.
    floating: [u32; 2 * CONSTANT_PORTS],
    floating_count: usize,
    /// The other constants, each as its buffer and the number of its half (xy or zw).
    halves: [(u8, u32); CONSTANT_PORTS],
    half_count: usize,
}

impl ConstantReads {
    /// Counts this operand, and returns whether the ports can still supply all operands.
    pub fn add(&mut self, operand: Operand, uniforms_float: bool) -> bool {
        let Operand::Constant { buffer, index } = operand else { return true };
        let has_free_port = self.floating_ports() + self.half_count < CONSTANT_PORTS;
        if buffer == 0 && uniforms_float {
            let has_room = has_free_port || self.floating_count % 2 == 1;
            insert(&mut self.floating, &mut self.floating_count, index, has_room)
        } else {
            insert(&mut self.halves, &mut self.half_count, (buffer, index / 2), has_free_port)
        }
    }

    pub fn floating(&self) -> &[u32] {
        &self.floating[..self.floating_count]
    }

    pub fn floating_ports(&self) -> usize {
        self.floating_count.div_ceil(2)
    }
}

fn insert<T: PartialEq>(items: &mut [T], count: &mut usize, item: T, has_room: bool) -> bool {
    if items[..*count].contains(&item) {
        return true;
    }
    if has_room {
        items[*count] = item;
        *count += 1;
    }
    has_room
}
