//! The instruction set: units, opcodes, the bit format, assembly text and the hardware's rules.

mod assemble;
mod disassemble;
mod fields;
mod format;
pub mod forms;
mod instruction;
mod legality;
mod limits;
mod opcode;
mod parse;
pub mod rules;
mod unit;

pub use assemble::{assemble, compare_with_hex};
pub use disassemble::{LANES, MaskText, SwizzleText, disassemble, operation_text, register_name};
pub use format::{Decoded, bit_fields, decode, decode_prefix, encode};
pub use instruction::*;
pub use legality::{check, guessed_forms, rare_forms, violations};
pub use limits::Limit;
pub use opcode::{Modifier, Opcode};
pub use unit::{Unit, UnitSet};

/// General registers, of four lanes each.
pub const REGISTERS: u8 = 6;
pub const VARYING_SLOTS: u32 = 12;
pub const UNIFORM_SLOTS: u32 = 8192;
/// Run-time offsets are fp16, which counts exactly up to here.
pub const OFFSET_REACH: u32 = 2048;
pub const STACK_SLOTS: u32 = 1 << 15;
pub const SAMPLERS: u32 = 16;
pub const INSTRUCTIONS: u32 = 16384;
