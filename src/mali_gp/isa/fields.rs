//! The table of a word's fields.

use super::Unit;

/// The part of the machine that a field controls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Unit(Unit),
    Port0,
    Port1,
    Memory,
    /// Store 0 writes x and y; store 1 writes z and w.
    Store(u8),
    Branch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub low_bit: u32,
    pub width: u32,
    /// The value in an empty word.
    pub idle: u32,
    pub part: Part,
    pub name: &'static str,
    pub help: &'static str,
}

macro_rules! fields {
    ($($constant:ident $name:literal $low_bit:literal $width:literal $idle:literal $part:expr, $help:literal;)*) => {
        pub mod field {
            use super::{Field, Part::*};
            use crate::isa::Unit::*;

            $(#[doc = $help]
            pub const $constant: &Field = &Field {
                low_bit: $low_bit,
                width: $width,
                idle: $idle,
                part: $part,
                name: $name,
                help: $help,
            };)*
        }

        /// In order of their lowest bit.
        pub const FIELDS: &[&Field] = &[$(field::$constant),*];
    };
}

fields! {
    MUL0_A "m0_a" 0 5 21 Unit(Mul0), "The first input of m0; 21 idles the unit.";
    MUL0_B "m0_b" 5 5 21 Unit(Mul0), "The second input of m0; 22 is the constant 1.";
    MUL1_A "m1_a" 10 5 21 Unit(Mul1), "The first input of m1; 21 idles the unit.";
    MUL1_B "m1_b" 15 5 21 Unit(Mul1), "The second input of m1; 22 is the constant 1.";
    MUL0_NEGATE "m0_neg" 20 1 0 Unit(Mul0), "Negates the product of m0.";
    MUL1_NEGATE "m1_neg" 21 1 0 Unit(Mul1), "Negates the product of m1.";
    ADD0_A "a0_a" 22 5 21 Unit(Add0), "The first input of a0; 21 idles the unit.";
    ADD0_B "a0_b" 27 5 21 Unit(Add0), "The second input of a0; 22 is the constant 0.";
    ADD1_A "a1_a" 32 5 21 Unit(Add1), "The first input of a1; 21 idles the unit.";
    ADD1_B "a1_b" 37 5 21 Unit(Add1), "The second input of a1; 22 is the constant 0.";
    ADD0_A_NEGATE "a0_a_neg" 42 1 0 Unit(Add0), "Negates the first input of a0.";
    ADD0_B_NEGATE "a0_b_neg" 43 1 0 Unit(Add0), "Negates the second input of a0.";
    ADD1_A_NEGATE "a1_a_neg" 44 1 0 Unit(Add1), "Negates the first input of a1.";
    ADD1_B_NEGATE "a1_b_neg" 45 1 0 Unit(Add1), "Negates the second input of a1.";
    MEMORY_ADDRESS "mem_addr" 46 9 0 Memory, "The vec4 of uniforms, constants or temporaries that the memory port fetches.";
    MEMORY_OFFSET "mem_offset" 55 3 7 Memory, "1 to 3 add that address register to mem_addr, as the 2013 lima notes have it; 7 adds nothing.";
    PORT0_ADDRESS "port0_addr" 58 4 0 Port0, "The attribute or register that port 0 fetches.";
    PORT0_ATTRIBUTE "port0_attr" 62 1 0 Port0, "1 makes port 0 fetch an attribute, 0 a register.";
    PORT1_ADDRESS "port1_addr" 63 4 0 Port1, "The register that port 1 fetches.";
    STORE0_TEMPORARY "st0_temp" 67 1 0 Store(0), "Store 0 writes memory at addr0. Known only from the 2013 lima notes.";
    STORE1_TEMPORARY "st1_temp" 68 1 0 Store(1), "Store 1 writes memory at addr0. Known only from the 2013 lima notes.";
    BRANCH "branch" 69 1 0 Branch, "Jumps if this word's pass result is not zero.";
    TARGET_LOW "target_low" 70 1 0 Branch, "1 if the branch target is below 256.";
    STORE_X "st_x" 71 3 7 Store(0), "The unit whose result goes to x; 7 stores nothing.";
    STORE_Y "st_y" 74 3 7 Store(0), "The unit whose result goes to y; 7 stores nothing.";
    STORE_Z "st_z" 77 3 7 Store(1), "The unit whose result goes to z; 7 stores nothing.";
    STORE_W "st_w" 80 3 7 Store(1), "The unit whose result goes to w; 7 stores nothing.";
    ADD_OPCODE "add_op" 83 3 0 Unit(Add0), "The one opcode of both adders.";
    COMPLEX_OPCODE "complex_op" 86 4 0 Unit(Complex), "The opcode of the complex unit; 0 idles it.";
    STORE0_ADDRESS "st0_addr" 90 4 0 Store(0), "The register or varying that gets x and y.";
    STORE0_VARYING "st0_varying" 94 1 0 Store(0), "1 makes store 0 write a varying, 0 a register.";
    STORE1_ADDRESS "st1_addr" 95 4 0 Store(1), "The register or varying that gets z and w.";
    STORE1_VARYING "st1_varying" 99 1 0 Store(1), "1 makes store 1 write a varying, 0 a register.";
    MUL_OPCODE "mul_op" 100 3 0 Unit(Mul0), "The one opcode of both multipliers.";
    PASS_OPCODE "pass_op" 103 3 2 Unit(Pass), "The opcode of the pass unit.";
    COMPLEX_SOURCE "complex_src" 106 5 21 Unit(Complex), "The input of the complex unit; 21 idles it.";
    PASS_SOURCE "pass_src" 111 5 21 Unit(Pass), "The input of the pass unit; 21 idles it.";
    MODE "mode" 116 4 0 Branch, "13 with a branch, 12 with a store to memory, otherwise 0.";
    TARGET "target" 120 8 0 Branch, "The low eight bits of the word number that a branch jumps to.";
}
