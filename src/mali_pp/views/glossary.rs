//! Help for the operands and modifiers of ppir and of the assembly.

use base::trace::Glossary;
use view::TokenKind::{Label, Name, Number, Plain, Value};

#[rustfmt::skip]
pub const GLOSSARY: &Glossary = &[
    (Value, "$00", "The result of the node of this number."),
    (Value, "$", "A register of four fp16 lanes, or the result of the node of this number."),
    (Value, ".", "The lanes that are written, or that are read in this order."),
    (Value, "^const", "Up to four constants that are part of the word."),
    (Value, "^uniform", "What the load unit fetched in this word."),
    (Value, "^fmul", "The result of the scalar multiplier in this word: the condition."),
    (Value, "reg", "A virtual register that is written more than once."),
    (Value, "", "The node that fills this unit, or a virtual register."),
    (Plain, "-", "Negates the operand, at no cost."),
    (Plain, "abs(", "Takes the operand's magnitude, at no cost."),
    (Plain, "cube(", "Prepares the vector as a cube map's coordinate."),
    (Plain, "normalize(", "Scales the vector to length 1 as it is loaded."),
    (Plain, "+", "The scalar after this is added to the address."),
    (Number, "<<", "The product is scaled by 2 to this power."),
    (Name, "gl_", "An input that the rasteriser makes."),
    (Label, "($", "The number of the node."),
];
