//! Help for the values and attributes of the IR and of the Metal source.

use base::trace::Glossary;
use view::TokenKind::{Keyword, Label, Opcode, Value};

#[rustfmt::skip]
pub const GLOSSARY: &Glossary = &[
    (Value, "%", "A value that is written once, or a function."),
    (Value, "_", "A value that the source did not name."),
    (Label, "$B", "A block: a list of instructions that ends in a terminator."),
    (Opcode, "bias", "It is added to the level of detail."),
    (Opcode, "level", "The level of detail to sample."),
    (Opcode, "gradient", "The gradients that choose the level of detail."),
    (Opcode, "discard_fragment", "Drops the fragment."),
    (Keyword, "[[stage_in", "The struct of attributes or interpolated varyings."),
    (Keyword, "[[attribute", "The vertex attribute of this number."),
    (Keyword, "[[color", "The render target of this number."),
    (Keyword, "[[user", "A varying. The two stages match it by this name."),
    (Keyword, "[[buffer", "The index in the table of buffers."),
    (Keyword, "[[texture", "The index in the table of textures."),
    (Keyword, "[[sampler", "The index in the table of samplers."),
    (Keyword, "[[flat", "It is not interpolated."),
    (Keyword, "[[center_no_perspective", "It is interpolated in the screen's plane."),
    (Keyword, "[[centroid_perspective", "It is interpolated at a point that the primitive covers."),
    (Keyword, "[[centroid_no_perspective", "It is interpolated in the screen's plane, at a point that the primitive covers."),
    (Keyword, "[[invariant", "Other shaders that compute it alike get the same bits."),
    (Keyword, "[[", "A value that the pipeline supplies or consumes."),
    (Keyword, "@location", "The number of the attribute, varying or render target."),
    (Keyword, "@builtin", "A value that the pipeline supplies or consumes."),
    (Keyword, "@binding_point", "The resource's group and number."),
    (Keyword, "@interpolate", "How the varying is interpolated."),
    (Keyword, "@invariant", "Other shaders that compute it alike get the same bits."),
    (Keyword, "@size", "The bytes that the member takes, with its padding."),
    (Keyword, "@", "The stage whose entry point this is."),
    (Keyword, "undef", "Any bits: the source never set this value."),
    (Keyword, "unused", "Nothing reads this value."),
];
