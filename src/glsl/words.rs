//! Keywords, type names and reserved words, and the versions in which each is one.

use base::machine::{Dimension, Interpolation, SamplerType, Scalar};
use nir::Precision;

use super::ast::Qualifier;
use super::language::{Extension, Language, NEVER, Since, only, since};
use super::types::{Separate, Shape, Type};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Word {
    #[default]
    Identifier,
    Keyword(Keyword),
    Qualifier(Qualifier),
    Type(Type),
    Reserved,
    /// A keyword of a feature that is not implemented, with the feature's name.
    Unsupported(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    Break,
    Case,
    Continue,
    Default,
    Discard,
    Do,
    Else,
    False,
    For,
    If,
    Layout,
    Precision,
    Return,
    Struct,
    Switch,
    True,
    While,
}

const ALWAYS: Since = Since::ALWAYS;
const MODERN: Since = Since::MODERN;
pub const PRECISION: Since = since(130, 100);
const NOWHERE: Since = since(NEVER, NEVER);

pub fn classify(spelling: &str, language: &Language) -> Word {
    if language.is_vulkan()
        && let Some(word) = vulkan_word(spelling)
    {
        return word;
    }
    let Some((word, meaningful, reserved)) = look_up(spelling) else { return Word::Identifier };
    let removed = matches!(word, Word::Qualifier(Qualifier::Attribute | Qualifier::Varying))
        && language.has(since(NEVER, 300));
    let has_layouts = word == Word::Keyword(Keyword::Layout)
        && [Extension::ExplicitAttribLocation, Extension::FragmentCoordConventions]
            .into_iter()
            .any(|extension| language.enabled(extension));
    let is_external =
        spelling == "samplerExternalOES" && language.enabled(Extension::ModernExternalImage);
    // ES 3.00 freed `packed`, which became a layout qualifier, and the shadow images.
    let is_freed =
        spelling == "packed" || (spelling.starts_with("image") && spelling.ends_with("Shadow"));
    if is_freed && language.has(since(NEVER, 300).or(Extension::Vulkan)) {
        Word::Identifier
    } else if (language.has(meaningful) || has_layouts || is_external) && !removed {
        word
    } else if language.has(reserved) {
        Word::Reserved
    } else {
        Word::Identifier
    }
}

/// The meaning of a word that is a name in OpenGL's GLSL, but not in Vulkan's.
pub fn vulkan_word(spelling: &str) -> Option<Word> {
    let (prefix, rest) = spelling.split_at(usize::from(spelling.starts_with(['i', 'u'])));
    let combined = |shape: &str| SamplerType::from_name(&format!("{prefix}sampler{shape}"));
    Some(Word::Type(match (prefix, rest) {
        ("", "sampler" | "samplerShadow") => {
            Type::Separate(Separate::Sampler { shadow: rest != "sampler" })
        }
        ("", "accelerationStructureEXT") => return Some(Word::Unsupported("ray tracing")),
        // An input attachment is a texture that is only read at the pixel's own place.
        (_, "subpassInput") => Type::Sampler(combined("2D")?),
        (_, "subpassInputMS") => Type::Sampler(combined("2DMS")?),
        _ => {
            let sampler = combined(rest.strip_prefix("texture")?).filter(|it| !it.shadow)?;
            type_named(&sampler.name())?;
            Type::Separate(Separate::Texture(sampler))
        }
    }))
}

/// What `spelling` means in the versions that give it a meaning.
pub fn latest_meaning(spelling: &str) -> Word {
    look_up(spelling).map_or(Word::Identifier, |(word, ..)| word)
}

/// The versions in which `spelling` is a supported keyword, if there are any.
pub fn keyword_since(spelling: &str) -> Option<Since> {
    let (word, meaningful, _) = look_up(spelling)?;
    (!matches!(word, Word::Reserved | Word::Unsupported(_))).then_some(meaningful)
}

/// The type that a built-in type name stands for in the latest version.
pub fn type_named(spelling: &str) -> Option<Type> {
    if let Word::Type(ty) = look_up(spelling)?.0 { Some(ty) } else { None }
}

/// A word's meaning, where it has that meaning, and where else it is reserved.
type Entry = (Word, Since, Since);

fn look_up(spelling: &str) -> Option<Entry> {
    fixed_word(spelling).or_else(|| numeric_type(spelling)).or_else(|| opaque_type(spelling))
}

/// Every spelling that [`classify`] may know. Those made of parts include combinations that no
/// version has.
pub fn candidates() -> impl Iterator<Item = String> {
    const SIZES: &[&str] = &["2", "3", "4"];
    let fixed =
        FIXED_WORDS.iter().chain(&["float", "int", "uint", "bool"]).map(|&word| word.into());
    fixed
        .chain(combinations(&[&["vec", "ivec", "uvec", "bvec"], SIZES]))
        .chain(combinations(&[&["mat"], SIZES, &["", "x2", "x3", "x4"]]))
        .chain(combinations(&[
            &["sampler", "isampler", "usampler"],
            &DIMENSIONS.map(|(name, _)| name),
            &["", "Array"],
            &["", "Shadow"],
        ]))
}

/// Every word that takes one part from each list, in order.
pub fn combinations(parts: &[&[&str]]) -> Vec<String> {
    parts.iter().fold(vec![String::new()], |starts, endings| {
        starts
            .iter()
            .flat_map(|start| endings.iter().map(move |end| format!("{start}{end}")))
            .collect()
    })
}

fn keyword(keyword: Keyword) -> Entry {
    (Word::Keyword(keyword), ALWAYS, ALWAYS)
}

fn qualifier(qualifier: Qualifier, meaningful: Since, reserved: Since) -> Entry {
    (Word::Qualifier(qualifier), meaningful, reserved)
}

fn precision(level: Precision) -> Entry {
    qualifier(Qualifier::Precision(level), PRECISION, since(120, 100))
}

fn interpolation(mode: Interpolation, meaningful: Since, reserved: Since) -> Entry {
    qualifier(Qualifier::Interpolation(mode), meaningful, reserved)
}

fn reserved(reserved: Since) -> Entry {
    (Word::Reserved, NOWHERE, reserved)
}

fn unsupported(feature: &'static str, meaningful: Since, reserved: Since) -> Entry {
    (Word::Unsupported(feature), meaningful, reserved)
}

macro_rules! fixed_words {
    ($($($spelling:literal)|+ => $entry:expr,)*) => {
        const FIXED_WORDS: &[&str] = &[$($($spelling,)+)*];

        fn fixed_word(spelling: &str) -> Option<Entry> {
            use Keyword::*;
            match spelling {
                $($($spelling)|+ => Some($entry),)*
                _ => None,
            }
        }
    };
}

fixed_words! {
    "break" => keyword(Break),
    "continue" => keyword(Continue),
    "discard" => keyword(Discard),
    "do" => keyword(Do),
    "else" => keyword(Else),
    "false" => keyword(False),
    "for" => keyword(For),
    "if" => keyword(If),
    "return" => keyword(Return),
    "struct" => keyword(Struct),
    "true" => keyword(True),
    "while" => keyword(While),
    "switch" => (Word::Keyword(Switch), MODERN, ALWAYS),
    "default" => (Word::Keyword(Default), MODERN, ALWAYS),
    "case" => (Word::Keyword(Case), MODERN, MODERN),
    "layout" => (Word::Keyword(Layout), Since::UNIFORM_BLOCKS, NOWHERE),
    "precision" => (Word::Keyword(Precision), PRECISION, since(120, 100)),
    "attribute" => qualifier(Qualifier::Attribute, ALWAYS, ALWAYS),
    "varying" => qualifier(Qualifier::Varying, ALWAYS, ALWAYS),
    "const" => qualifier(Qualifier::Const, ALWAYS, ALWAYS),
    "uniform" => qualifier(Qualifier::Uniform, ALWAYS, ALWAYS),
    "in" => qualifier(Qualifier::In, ALWAYS, ALWAYS),
    "out" => qualifier(Qualifier::Out, ALWAYS, ALWAYS),
    "inout" => qualifier(Qualifier::InOut, ALWAYS, ALWAYS),
    "centroid" => qualifier(Qualifier::Centroid, since(120, 300), NOWHERE),
    "invariant" => qualifier(Qualifier::Invariant, since(120, 100), NOWHERE),
    "precise" => qualifier(Qualifier::Precise, Since::LATE_GPU_SHADER_5, NOWHERE),
    "patch" => qualifier(Qualifier::Patch, Since::TESSELLATION, since(NEVER, 300)),
    "flat" => interpolation(Interpolation::Flat, MODERN, since(130, 100)),
    "smooth" => interpolation(Interpolation::Smooth, MODERN, MODERN),
    "noperspective" => interpolation(Interpolation::NoPerspective, since(130, NEVER), MODERN),
    "lowp" => precision(nir::Precision::Low),
    "mediump" => precision(nir::Precision::Medium),
    "highp" => precision(nir::Precision::High),
    // The driver converts a video frame's colours, so the shader samples it as any other texture.
    "samplerExternalOES" =>
        (Word::Type(Type::Sampler(SamplerType::PLAIN)), only(Extension::ExternalImage), NOWHERE),
    "void" => (Word::Type(Type::Void), ALWAYS, ALWAYS),
    "asm" | "class" | "union" | "enum" | "typedef" | "template" | "this" | "goto"
    | "inline" | "noinline" | "volatile" | "public" | "static" | "extern" | "external"
    | "interface" | "long" | "short" | "half" | "fixed" | "unsigned" | "input" | "output"
    | "hvec2" | "hvec3" | "hvec4" | "fvec2" | "fvec3" | "fvec4" | "sampler3DRect"
    | "sizeof" | "cast" | "namespace" | "using" => reserved(ALWAYS),
    "superp" => reserved(since(130, 100)),
    "common" | "partition" | "active" | "filter" => reserved(MODERN),
    "resource" => reserved(since(420, 300)),
    "double" | "dvec2" | "dvec3" | "dvec4" => unsupported(DOUBLES, since(400, NEVER), ALWAYS),
    "coherent" | "restrict" | "readonly" | "writeonly" =>
        unsupported("memory qualifiers", since(420, 310), since(420, 300)),
    "atomic_uint" => unsupported("atomic counters", since(420, 310), since(420, 300)),
    "buffer" => unsupported("shader storage buffers", since(430, 310), NOWHERE),
    "shared" => unsupported("compute shaders", since(430, 310), NOWHERE),
    "sample" => unsupported("per-sample interpolation", since(400, 320), since(400, 300)),
    "subroutine" => unsupported("subroutines", since(400, NEVER), since(400, 300)),
    "packed" => reserved(Since::ALWAYS),
    "row_major" => reserved(since(130, NEVER)),
}

pub const DOUBLES: &str = "double-precision numbers";

fn numeric_type(spelling: &str) -> Option<Entry> {
    let vector = |scalar, digit: u8| Shape::vector(scalar, digit - b'0');
    let (shape, meaningful) = match *spelling.as_bytes() {
        [b'v', b'e', b'c', rows @ b'2'..=b'4'] => (vector(Scalar::Float, rows), ALWAYS),
        [b'i', b'v', b'e', b'c', rows @ b'2'..=b'4'] => (vector(Scalar::Int, rows), ALWAYS),
        [b'u', b'v', b'e', b'c', rows @ b'2'..=b'4'] => (vector(Scalar::Uint, rows), MODERN),
        [b'b', b'v', b'e', b'c', rows @ b'2'..=b'4'] => (vector(Scalar::Bool, rows), ALWAYS),
        [b'm', b'a', b't', size @ b'2'..=b'4'] => (Shape::matrix(size - b'0', size - b'0'), ALWAYS),
        [b'm', b'a', b't', columns @ b'2'..=b'4', b'x', rows @ b'2'..=b'4'] => {
            (Shape::matrix(columns - b'0', rows - b'0'), since(120, 300))
        }
        [b'd', b'm', b'a', b't', b'2'..=b'4']
        | [b'd', b'm', b'a', b't', b'2'..=b'4', b'x', b'2'..=b'4'] => {
            return Some((Word::Unsupported(DOUBLES), since(400, NEVER), NOWHERE));
        }
        _ => match spelling {
            "float" => (Shape::vector(Scalar::Float, 1), ALWAYS),
            "int" => (Shape::vector(Scalar::Int, 1), ALWAYS),
            "uint" => (Shape::vector(Scalar::Uint, 1), MODERN),
            "bool" => (Shape::vector(Scalar::Bool, 1), ALWAYS),
            _ => return None,
        },
    };
    Some((Word::Type(shape.into()), meaningful, NOWHERE))
}

/// Looks up the types of samplers and images, whose names are put together from parts.
fn opaque_type(spelling: &str) -> Option<Entry> {
    let (scalar, rest) = match spelling.as_bytes().first()? {
        b'i' if !spelling.starts_with("image") => (Scalar::Int, &spelling[1..]),
        b'u' => (Scalar::Uint, &spelling[1..]),
        _ => (Scalar::Float, spelling),
    };
    let is_image = rest.starts_with("image");
    let rest = rest.strip_prefix(if is_image { "image" } else { "sampler" })?;
    let (rest, shadow) = rest.strip_suffix("Shadow").map_or((rest, false), |rest| (rest, true));
    let (rest, array) = rest.strip_suffix("Array").map_or((rest, false), |rest| (rest, true));
    let dimension = dimension_named(rest)?;
    let is_float = scalar == Scalar::Float;
    use Dimension::*;
    if (array && matches!(dimension, D3 | Rect | Buffer))
        || (shadow && is_image && !matches!(dimension, D1 | D2))
        || (shadow && (!is_float || matches!(dimension, D3 | Buffer | Multisample)))
    {
        return None;
    }
    if is_image {
        let later = matches!(dimension, Rect | Multisample) || (dimension == Cube && array);
        let reserved = if later { since(420, 300) } else { MODERN };
        return Some((Word::Unsupported("images"), since(420, 310), reserved));
    }
    let classic = is_float && !array;
    let (meaningful, reserved) = match dimension {
        Cube if array => (since(400, 320).or(Extension::CubeMapArray), NOWHERE),
        Multisample => (since(150, if array { 320 } else { 310 }), since(150, 300)),
        Buffer => (since(140, 320), since(if is_float { 130 } else { 140 }, 300)),
        Rect if is_float => (since(140, NEVER).or(Extension::TextureRectangle), ALWAYS),
        Rect => (since(140, NEVER), since(140, 300)),
        D1 if classic => (Since::DESKTOP, ALWAYS),
        D1 => (since(130, NEVER), MODERN),
        D2 if classic && shadow => (since(110, 300).or(Extension::ShadowSamplers), ALWAYS),
        D3 if classic => (since(110, 300).or(Extension::Texture3d), ALWAYS),
        D2 | Cube if classic && !shadow => (ALWAYS, ALWAYS),
        D2 | D3 | Cube => (MODERN, MODERN),
    };
    let ty = Type::Sampler(SamplerType { dimension, array, shadow, scalar });
    Some((Word::Type(ty), meaningful, reserved))
}

/// How the names of samplers and of the old texture functions spell each dimension.
pub const DIMENSIONS: [(&str, Dimension); 7] = [
    ("1D", Dimension::D1),
    ("2D", Dimension::D2),
    ("3D", Dimension::D3),
    ("Cube", Dimension::Cube),
    ("2DRect", Dimension::Rect),
    ("Buffer", Dimension::Buffer),
    ("2DMS", Dimension::Multisample),
];

pub fn dimension_named(spelling: &str) -> Option<Dimension> {
    DIMENSIONS.into_iter().find(|&(name, _)| name == spelling).map(|(_, dimension)| dimension)
}

pub fn precision_keyword(precision: Precision) -> &'static str {
    ["lowp", "mediump", "highp"][precision as usize]
}

pub fn interpolation_keyword(interpolation: Interpolation) -> &'static str {
    ["smooth", "noperspective", "flat"][interpolation as usize]
}
