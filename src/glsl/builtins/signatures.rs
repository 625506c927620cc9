//! Turns a built-in's name and a call's argument types into the signatures that the call may mean.
//!
//! A signature is written `result=parameters`, a letter for each type; outputs follow a `>`.
//!
//! | letters | stand for |
//! | --- | --- |
//! | `v f i u b`, `2 3 4` | void, float, int, uint, bool; vec2, vec3, vec4 |
//! | `F I U B` | a scalar or vector of those, as wide as the other capital letters |
//! | `V J W C` | the same, but only a vector |
//! | `M S T` | any matrix, a square one, and the transpose of `M` |
//! | `R P` | a second vector of any width, and the outer product of `V` and `R` |

use base::machine::Scalar;
use base::source::Stage;
use nir::Op;
use smallvec::SmallVec;

use super::functions::{Formula, Function, NAMES, functions_named};
use super::textures::{self, TextureCall};
use crate::language::{Language, NEVER, Since, since};
use crate::types::{Shape, Type};

#[derive(Clone)]
pub struct Signature {
    pub result: Type,
    pub parameters: SmallVec<[Type; 4]>,
    /// A bit for each parameter that is only an output.
    pub outputs: u8,
}

#[derive(Clone, Copy)]
pub enum Callee {
    Function(&'static Function),
    Texture(TextureCall),
    Effect(Op),
    /// The function `ftransform()`.
    FixedTransform,
}

pub struct Overload {
    pub callee: Callee,
    pub signature: Signature,
    /// The generic signature from which that was made, if there is one.
    pub pattern: Option<&'static str>,
    pub since: Since,
    /// The only stage that may call the function, if it is restricted to one.
    pub stage: Option<Stage>,
}

impl Overload {
    pub fn is_available(&self, language: &Language) -> bool {
        language.has(self.since) && self.suits(language.stage)
    }

    pub fn suits(&self, stage: Stage) -> bool {
        self.stage.is_none_or(|only| only == stage)
    }
}

/// Every name for which [`overloads`] may find something.
pub fn function_candidates() -> impl Iterator<Item = String> {
    let special = ["EmitVertex", "EndPrimitive", "barrier", "ftransform"];
    NAMES.iter().copied().chain(special).map(String::from).chain(textures::candidates())
}

/// The types of a generic signature, result first, under the names that manuals give them.
pub fn generic_types(pattern: &str) -> Vec<&'static str> {
    let name = |letter| match letter {
        'v' => Some("void"),
        'f' => Some("float"),
        'i' => Some("int"),
        'u' => Some("uint"),
        'b' => Some("bool"),
        '2' => Some("vec2"),
        '3' => Some("vec3"),
        '4' => Some("vec4"),
        'F' => Some("T"),
        'I' => Some("I"),
        'U' => Some("U"),
        'B' => Some("B"),
        'V' | 'R' => Some("vec"),
        'J' => Some("ivec"),
        'W' => Some("uvec"),
        'C' => Some("bvec"),
        'M' | 'S' | 'T' | 'P' => Some("mat"),
        _ => None,
    };
    pattern.chars().filter_map(name).collect()
}

/// Visits the overloads of `name` in any version, with generic types fitted to `arguments`.
pub fn overloads(
    name: &str,
    arguments: &[Type],
    language: &Language,
    visit: &mut dyn FnMut(Overload),
) {
    let functions = functions_named(name);
    for function in functions {
        let stage = matches!(function.formula, Formula::Derivative(_)).then_some(Stage::Fragment);
        for pattern in function.signatures.split(' ') {
            let signature = instantiate(pattern.as_bytes(), arguments);
            visit(Overload {
                callee: Callee::Function(function),
                signature,
                pattern: Some(pattern),
                since: function.since,
                stage,
            });
        }
    }
    let (callee, result, since, stage) = match name {
        _ if !functions.is_empty() => return,
        "EmitVertex" => {
            (Callee::Effect(Op::EmitVertex), Type::Void, since(150, 320), Stage::Geometry)
        }
        "EndPrimitive" => {
            (Callee::Effect(Op::EndPrimitive), Type::Void, since(150, 320), Stage::Geometry)
        }
        "barrier" => {
            (Callee::Effect(Op::Barrier), Type::Void, Since::TESSELLATION, Stage::TessControl)
        }
        "ftransform" if language.has_fixed_function() => {
            (Callee::FixedTransform, Type::VEC4, since(110, NEVER), Stage::Vertex)
        }
        _ => return textures::overloads(name, arguments.first(), language, visit),
    };
    let signature = Signature { result, parameters: SmallVec::new(), outputs: 0 };
    visit(Overload { callee, signature, pattern: None, since, stage: Some(stage) });
}

fn scalar_of(letter: u8) -> Scalar {
    match letter.to_ascii_uppercase() {
        b'I' | b'J' => Scalar::Int,
        b'U' | b'W' => Scalar::Uint,
        b'B' | b'C' => Scalar::Bool,
        _ => Scalar::Float,
    }
}

impl Function {
    /// The scalar type of the `out` parameters, which come last.
    pub fn output_scalar(&self) -> Scalar {
        scalar_of(self.signatures.as_bytes()[self.signatures.len() - 1])
    }
}

fn instantiate(pattern: &[u8], arguments: &[Type]) -> Signature {
    let letters = || pattern[2..].iter().copied().filter(|&letter| letter != b'>');
    let given = |wanted: fn(&u8) -> bool| {
        let position = letters().position(|letter| wanted(&letter));
        position
            .and_then(|position| arguments.get(position)?.shape())
            .unwrap_or(Shape::matrix(4, 4))
    };
    let generic = given(u8::is_ascii_uppercase);
    let (rows, columns) = (generic.rows.max(2), generic.columns.max(2));
    let second_rows = || given(|&letter| letter == b'R').rows.max(2);
    let type_of = |letter: u8| {
        let scalar = scalar_of(letter);
        Type::from(match letter {
            b'F' | b'I' | b'U' | b'B' => Shape::vector(scalar, generic.rows),
            b'V' | b'J' | b'W' | b'C' => Shape::vector(scalar, rows),
            b'2'..=b'4' => Shape::vector(scalar, letter - b'0'),
            b'M' => Shape::matrix(columns, rows),
            b'S' => Shape::matrix(rows, rows),
            b'T' => Shape::matrix(rows, columns),
            b'R' => Shape::vector(scalar, second_rows()),
            b'P' => Shape::matrix(second_rows(), rows),
            _ => Shape::vector(scalar, 1),
        })
    };
    let outputs =
        pattern[2..].iter().position(|&letter| letter == b'>').map_or(0, |index| u8::MAX << index);
    let result = if pattern[0] == b'v' { Type::Void } else { type_of(pattern[0]) };
    Signature { result, parameters: letters().map(type_of).collect(), outputs }
}

/// The feature that a function of a later GLSL version belongs to, if it is not implemented.
pub fn unsupported_function(name: &str) -> Option<&'static str> {
    const FEATURES: [(&[&str], &str); 9] = [
        (&["image"], "images"),
        (&["atomic"], "atomic operations"),
        (&["memoryBarrier", "groupMemoryBarrier"], "memory barriers"),
        (&["textureSamples"], "queries of the sample count"),
        (&["sparseTex"], "sparse textures"),
        (&["subgroup"], "subgroups"),
        (&["interpolateAt"], "interpolation functions"),
        (&["EmitStreamVertex", "EndStreamPrimitive"], "vertex streams"),
        (&["packDouble", "unpackDouble"], crate::words::DOUBLES),
    ];
    let feature = FEATURES
        .iter()
        .find(|(prefixes, _)| prefixes.iter().any(|prefix| name.starts_with(prefix)));
    feature.map(|&(_, feature)| feature)
}

/// Suggests the GLSL for a function name from C, HLSL or an older GLSL.
pub fn glsl_spelling(name: &str) -> Option<&'static str> {
    Some(match name {
        "lerp" => "mix(a, b, t)",
        "frac" => "fract(x)",
        "saturate" => "clamp(x, 0.0, 1.0)",
        "rsqrt" => "inversesqrt(x)",
        "atan2" => "atan(y, x)",
        "fmod" => "mod(x, y)",
        "fabs" => "abs(x)",
        "mul" => "a * b",
        "ddx" => "dFdx(x)",
        "ddy" => "dFdy(x)",
        "float2" => "vec2(...)",
        "float3" => "vec3(...)",
        "float4" => "vec4(...)",
        "tex2D" | "texture2D" | "texture3D" | "textureCube" | "shadow2D" => {
            "texture(sampler, coordinate)"
        }
        "texture2DLod" | "textureCubeLod" => "textureLod(sampler, coordinate, level)",
        "texture2DProj" => "textureProj(sampler, coordinate)",
        _ => return None,
    })
}
