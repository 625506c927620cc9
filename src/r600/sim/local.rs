//! One lane's operations on local memory.

use std::collections::VecDeque;

use base::machine::{Fault, Group, Lane, local_memory};
use base::source::Stage;

use crate::isa::Opcode;

/// The values that reads have fetched and no operand has popped yet.
pub type Queue = VecDeque<Lane>;

/// Runs one operation. `offset` is the distance in dwords between the two words of `LDS_WRITE_REL`.
pub fn run(
    (op, offset, at): (Opcode, u8, u32),
    [address, first, second]: [Lane; 3],
    (stage, group): (Stage, &mut Group),
    queue: &mut Queue,
) -> Result<(), Fault> {
    let words = match op {
        Opcode::LdsReadRet => {
            queue.push_back(
                address.and_then(|address| *local_memory::scalar_at(stage, group, address)?),
            );
            return Ok(());
        }
        Opcode::LdsWrite => &[(0, first)][..],
        Opcode::LdsWriteRel => &[(0, first), (offset, second)],
        _ => return Err(Fault::Illegal { at, what: format!("{} is not simulated", op.name()) }),
    };
    let address = address.ok_or(Fault::PoisonAddress { at })?;
    for &(offset, word) in words {
        let address = address.wrapping_add(4 * u32::from(offset));
        local_memory::scalar_at(stage, group, address)
            .into_iter()
            .for_each(|scalar| *scalar = word);
    }
    Ok(())
}
