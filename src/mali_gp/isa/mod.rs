//! The instruction set: fields, opcodes, selectors, the assembler, the disassembler and the legality checker.

mod assemble;
mod disassemble;
mod fields;
pub mod forms;
mod instruction;
mod legality;
mod opcode;
mod parse;
pub mod rules;
mod unit;

pub use assemble::{assemble, compare_with_hex};
pub use disassemble::{Annotations, describe_input, describe_operation, disassemble};
pub use fields::{FIELDS, Field, Part, field};
pub use instruction::{
    Destination, Input, Instruction, Operation, Port0, STORE_SOURCES, decode, encode,
};
pub use legality::violations;
pub use opcode::{Family, Function, Opcode};
pub use unit::{Selector, Unit};

/// The most words in a program.
pub const WORD_LIMIT: usize = 512;
pub const REGISTERS: usize = 16;
pub const ATTRIBUTES: usize = 16;
/// The field can address 16 varyings, but drivers have descriptors for only 13, including position
/// and point size.
pub const VARYINGS: usize = 13;
/// The vec4s that uniforms, constants and temporaries share.
pub const MEMORY_SLOTS: usize = 304;

/// The grid has a column for each unit, then for each port, then for each lane that can be stored.
pub const FIRST_PORT_COLUMN: usize = 6;
pub const FIRST_STORE_COLUMN: usize = 9;

/// The least number of words from a write to a fetch that sees it.
pub mod latency {
    pub const REGISTER: usize = 3;
    pub const TEMPORARY: usize = 4;
    pub const ADDRESS: usize = 4;
}

pub fn lane_name(lane: u8) -> char {
    ['x', 'y', 'z', 'w'][usize::from(lane)]
}

/// The name of a register component, which is counted from `$0.x`.
pub fn component_name(component: u8) -> String {
    format!("${}.{}", component / 4, lane_name(component % 4))
}
