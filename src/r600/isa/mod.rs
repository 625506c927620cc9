//! The instruction set of Evergreen and Cayman: fields, opcodes, decoding, assembly and legality.

pub mod assemble;
mod chip;
mod control;
mod decode;
pub mod disassemble;
pub mod fields;
pub mod forms;
mod instruction;
mod legality;
mod legality_alu;
mod opcode;
mod parse;
pub mod rules;
pub mod statement;
#[cfg(test)]
pub mod tests;

pub use chip::*;
pub use control::{ControlOp, ExportKind, FetchOp, Format, Lock};
pub use decode::{Binary, Body, Control, Fetch, Group};
pub use fields::{Field, Meaning, Word};
pub use instruction::{Inline, Instruction, Operand, Select};
pub use legality::violations;
pub use opcode::{Comparison, Condition, Domain, Evaluation, Opcode, Outcome, Units, flush};
