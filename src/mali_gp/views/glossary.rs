//! Help for the operands and modifiers of gpir and of the assembly.

use base::trace::Glossary;
use view::TokenKind::{Keyword, Number, Opcode, Plain, Value};

#[rustfmt::skip]
pub const GLOSSARY: &Glossary = &[
    (Value, "^", "A result in flight, which only the next word or two can read. Its number is 6 × word + unit."),
    (Value, "$", "One of the 16 four-lane registers. A store takes three words to arrive."),
    (Value, "addr", "An address register, which is added to an address in memory."),
    (Value, "a", "An attribute, fetched by port 0."),
    (Value, "t[", "A vec4 of memory, which holds uniforms, constants and temporaries."),
    (Value, "v", "A varying, which goes to the rasteriser."),
    (Value, ">", "A move that keeps this node's value in flight, or spills it."),
    (Value, "|||", "The port fetches nothing in this word."),
    (Value, "unused", "The unit has no such operand."),
    (Value, "unknown", "Nobody knows what this selector reads."),
    (Value, "", "The node of this number."),
    (Plain, "-", "Negates the operand, at no cost."),
    (Plain, "/", "The result is also stored, to the place that follows."),
    (Number, "", "A number that the unit supplies itself."),
    (Opcode, "nop", "The word does nothing."),
    (Keyword, "pred", "The nodes that this one reads."),
    (Keyword, "succ", "The nodes that read this one."),
    (Keyword, "mul0", "The units and ports of a word, from left to right."),
];
