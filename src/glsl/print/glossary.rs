//! Help for the words of GLSL IR.

use base::trace::Glossary;
use view::TokenKind::{Keyword, Opcode};

#[rustfmt::skip]
pub const GLOSSARY: &Glossary = &[
    (Keyword, "var_ref", "The value of a variable."),
    (Keyword, "expression", "An operation: its type, its operator and its operands."),
    (Keyword, "assign", "Writes the masked lanes of the first operand with the second."),
    (Keyword, "swiz", "Picks these lanes of a vector."),
    (Keyword, "constant", "A constant: its type and its scalars."),
    (Keyword, "declare", "Declares a variable: its qualifiers, its type and its name."),
    (Keyword, "array_ref", "An element of an array, or a column of a matrix."),
    (Keyword, "record_ref", "A member of a struct."),
    (Keyword, "array", "An array type: its element and its length."),
    (Keyword, "function", "A function, with a signature for each overload."),
    (Keyword, "signature", "One overload: its result, its parameters and its body."),
    (Keyword, "parameters", "The function's parameters."),
    (Keyword, "call", "Calls a function, and stores its result in the variable that is named."),
    (Keyword, "if", "Runs the first list if the condition holds, and otherwise the second."),
    (Keyword, "loop", "Repeats its body until a break."),
    (Keyword, "break", "Leaves the innermost loop."),
    (Keyword, "continue", "Starts the next pass of the innermost loop."),
    (Keyword, "return", "Leaves the function."),
    (Keyword, "discard", "Drops the fragment."),
    (Opcode, "csel", "The second operand if the first is true, and otherwise the third."),
    (Opcode, "vector", "A constructor: it lines up the scalars of its operands."),
    (Opcode, "all_equal", "Whether every lane is equal: the source's ==."),
    (Opcode, "any_nequal", "Whether any lane differs: the source's !=."),
    (Opcode, "neg", "Changes the sign."),
    (Opcode, "f2", "Converts from float to int (i), uint (u) or bool (b)."),
    (Opcode, "i2", "Converts from int to float (f), uint (u) or bool (b)."),
    (Opcode, "u2", "Converts from uint to float (f), int (i) or bool (b)."),
    (Opcode, "b2", "Converts from bool to float (f), int (i) or uint (u)."),
    (Opcode, "", "The source's operator, built-in function or swizzle. Select it to see what it became."),
];
