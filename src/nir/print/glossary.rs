//! Help for the parts of NIR's text that are not operations.

use base::trace::Glossary;
use view::TokenKind::{Comment, Keyword, Label, Plain, Type, Value};

#[rustfmt::skip]
pub const GLOSSARY: &Glossary = &[
    (Value, "%", "An SSA value: it is written once, by the instruction of this number."),
    (Value, ".", "A swizzle: the lanes that are read, in order."),
    (Type, "32", "The result's bits in a lane, and after x its lanes."),
    (Type, "1", "The result is a boolean, or after x that many."),
    (Type, "(", "The type of the result, or of the variable with its storage."),
    (Comment, "(base", "Constant arguments. base and range are the first slot and the slots; component is the first lane; wrmask has the lanes that are written."),
    (Comment, "(", "Constant arguments of the intrinsic."),
    (Comment, "// preds", "The blocks that lead here."),
    (Comment, "// succs", "The blocks that this one leads to."),
    (Comment, "// exact", "It may not be rewritten in any way that changes its result."),
    (Comment, "exact", "It may not be rewritten in any way that changes its result."),
    (Label, "b", "A basic block: code that is entered at its top and left at its bottom."),
    (Keyword, "if", "Runs the first arm if the value is true, and otherwise the second."),
    (Keyword, "else", "The arm that runs if the condition is false."),
    (Keyword, "loop", "Repeats its body until a break."),
    (Keyword, "break", "Leaves the innermost loop."),
    (Keyword, "continue", "Starts the next pass of the innermost loop."),
    (Keyword, "return", "Leaves the function."),
    (Keyword, "call", "Runs a function. Inlining removes every call."),
    (Keyword, "decl_function", "Declares a function."),
    (Keyword, "decl_var", "Declares a variable, with its storage."),
    (Keyword, "impl", "The body of a function."),
    (Plain, "(coord)", "The texture coordinate."),
    (Plain, "(lod)", "The level of detail."),
    (Plain, "(bias)", "It is added to the level of detail."),
    (Plain, "(comparator)", "The depth that each texel is compared with."),
    (Plain, "(projector)", "The coordinate is divided by it."),
];
