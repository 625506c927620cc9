//! Built-in variables and constants, made when a shader first names them.

use base::machine::{
    Interpolation, Location, Scalar, SystemValue, attribute, fragment_result, varying,
};
use base::source::{Span, Stage};
use nir::Precision;

use crate::ir::{Storage, Variable};
use crate::language::{Extension, Language, NEVER, Since, only, since};
use crate::types::{Member, Shape, Type};
use crate::words::{combinations, type_named};

const MAX_TEXTURE_COORDS: u32 = 8;
const MAX_CLIP_DISTANCES: u32 = 8;
pub const MAX_DRAW_BUFFERS: u32 = 8;
pub const MAX_VERTEX_ATTRIBS: u32 = 16;
pub const MAX_PATCH_VERTICES: u32 = 32;
pub const MAX_GEOMETRY_OUTPUT_VERTICES: u32 = 1024;
pub const MAX_GEOMETRY_INVOCATIONS: u32 = 32;
pub const TEXEL_OFFSETS: std::ops::RangeInclusive<i32> = -8..=7;
pub const GATHER_OFFSETS: std::ops::RangeInclusive<i32> = -32..=31;
const MAX_LIGHTS: u32 = 8;

/// The members of `gl_PerVertex`, some of which only the fixed-function pipeline has.
pub const PER_VERTEX: [&str; 10] = [
    "gl_Position",
    "gl_PointSize",
    "gl_ClipDistance",
    "gl_ClipVertex",
    "gl_FrontColor",
    "gl_BackColor",
    "gl_FrontSecondaryColor",
    "gl_BackSecondaryColor",
    "gl_TexCoord",
    "gl_FogFragCoord",
];

/// The greatest length that a shader may give a built-in array which it sizes itself.
pub fn length_limit(name: &str) -> Option<u32> {
    match name {
        "gl_TexCoord" => Some(MAX_TEXTURE_COORDS),
        "gl_ClipDistance" => Some(MAX_CLIP_DISTANCES),
        _ => None,
    }
}

/// Whether the built-in variable is an array of floats that are packed four to a slot.
pub fn is_compact(name: &str) -> bool {
    matches!(name, "gl_ClipDistance" | "gl_TessLevelOuter" | "gl_TessLevelInner")
}

pub fn constant(name: &str, language: &Language) -> Option<i32> {
    let limit = |value: u32, since| (value as i32, language.has(since));
    let fixed = |value: u32| (value as i32, language.has_fixed_function());
    let geometry = since(150, 320);
    let (value, exists) = match name.strip_prefix("gl_Max").unwrap_or(name) {
        "VertexAttribs" => limit(MAX_VERTEX_ATTRIBS, Since::ALWAYS),
        "DrawBuffers" => limit(MAX_DRAW_BUFFERS, Since::ALWAYS),
        "VertexTextureImageUnits" | "TextureImageUnits" => limit(16, Since::ALWAYS),
        "CombinedTextureImageUnits" => limit(80, Since::ALWAYS),
        "VertexUniformComponents" | "FragmentUniformComponents" => limit(4096, Since::DESKTOP),
        "VertexUniformVectors" | "FragmentUniformVectors" => limit(1024, since(410, 100)),
        "VaryingFloats" => limit(128, Since::DESKTOP),
        "VaryingComponents" => limit(128, since(130, NEVER)),
        "VaryingVectors" => (32, language.has(since(410, 100)) && !language.has(since(NEVER, 300))),
        "VertexOutputVectors" | "FragmentInputVectors" => limit(32, since(NEVER, 300)),
        "ClipDistances" => limit(MAX_CLIP_DISTANCES, since(130, NEVER)),
        "ProgramTexelOffset" => (*TEXEL_OFFSETS.end(), language.has(Since::MODERN)),
        "gl_MinProgramTexelOffset" => (*TEXEL_OFFSETS.start(), language.has(Since::MODERN)),
        "Lights" => fixed(MAX_LIGHTS),
        "ClipPlanes" => fixed(MAX_CLIP_DISTANCES),
        "TextureUnits" | "TextureCoords" => fixed(MAX_TEXTURE_COORDS),
        "VertexOutputComponents"
        | "FragmentInputComponents"
        | "GeometryInputComponents"
        | "GeometryOutputComponents"
        | "GeometryVaryingComponents" => limit(128, geometry),
        "GeometryTextureImageUnits" => limit(16, geometry),
        "GeometryOutputVertices" => limit(MAX_GEOMETRY_OUTPUT_VERTICES, geometry),
        "GeometryTotalOutputComponents" | "GeometryUniformComponents" => limit(4096, geometry),
        "PatchVertices" => limit(MAX_PATCH_VERTICES, Since::TESSELLATION),
        "TessGenLevel" => limit(64, Since::TESSELLATION),
        "TessPatchComponents" => limit(120, Since::TESSELLATION),
        "TessControlInputComponents"
        | "TessControlOutputComponents"
        | "TessEvaluationInputComponents"
        | "TessEvaluationOutputComponents" => limit(128, Since::TESSELLATION),
        "TessControlTextureImageUnits" | "TessEvaluationTextureImageUnits" => {
            limit(16, Since::TESSELLATION)
        }
        "TessControlTotalOutputComponents"
        | "TessControlUniformComponents"
        | "TessEvaluationUniformComponents" => limit(4096, Since::TESSELLATION),
        _ => return None,
    };
    exists.then_some(value)
}

fn located(name: &str, ty: Type, span: Span, storage: Storage, location: Location) -> Variable {
    let mut variable = Variable::new(name, ty, span, storage);
    variable.placement.position = location.0.into();
    variable
}

/// A member of `gl_PerVertex`, without the dimension that chooses a vertex.
pub fn per_vertex(
    name: &str,
    language: &Language,
    storage: Storage,
    span: Span,
) -> Option<Variable> {
    let (ty, location) = match name {
        "gl_Position" => (Type::VEC4, varying::POSITION),
        "gl_PointSize" => (Type::FLOAT, varying::POINT_SIZE),
        "gl_ClipDistance" if language.has(since(130, NEVER)) => {
            (Type::array(Type::FLOAT, None), varying::CLIP_DISTANCE)
        }
        _ if !language.has_fixed_function() => return None,
        "gl_ClipVertex" => (Type::VEC4, varying::CLIP_VERTEX),
        "gl_FrontColor" => (Type::VEC4, varying::COLOR),
        "gl_BackColor" => (Type::VEC4, varying::BACK_COLOR),
        "gl_FrontSecondaryColor" => (Type::VEC4, varying::SECONDARY_COLOR),
        "gl_BackSecondaryColor" => (Type::VEC4, varying::BACK_SECONDARY_COLOR),
        "gl_TexCoord" => (Type::array(Type::VEC4, None), varying::TEX_COORD),
        "gl_FogFragCoord" => (Type::FLOAT, varying::FOG_COORD),
        _ => return None,
    };
    Some(located(name, ty, span, storage, location))
}

/// Every name that [`variable`] accepts in some stage and version. A test keeps the list complete.
pub fn candidates() -> impl Iterator<Item = String> {
    const PLAIN: &str = "gl_VertexIndex gl_InstanceIndex gl_LastFragColorARM gl_LastFragData \
        gl_VertexID gl_InstanceID gl_InstanceIDARB gl_FragCoord gl_FrontFacing \
        gl_PointCoord gl_PrimitiveIDIn gl_PrimitiveID gl_InvocationID gl_PatchVerticesIn \
        gl_TessCoord gl_FragColor gl_FragData gl_FragDepth gl_FragDepthEXT gl_Layer \
        gl_TessLevelOuter gl_TessLevelInner gl_Color gl_SecondaryColor gl_Vertex gl_Normal \
        gl_FogCoord gl_DepthRange gl_NormalMatrix gl_NormalScale gl_ClipPlane gl_TextureEnvColor \
        gl_Point gl_FrontMaterial gl_BackMaterial gl_LightSource gl_LightModel \
        gl_FrontLightModelProduct gl_BackLightModelProduct gl_FrontLightProduct \
        gl_BackLightProduct gl_Fog";
    let matrices = ["gl_ModelView", "gl_Projection", "gl_ModelViewProjection", "gl_Texture"];
    let plain = PER_VERTEX.into_iter().chain(PLAIN.split(' ')).map(String::from);
    plain
        .chain((0..MAX_TEXTURE_COORDS).map(|unit| format!("gl_MultiTexCoord{unit}")))
        .chain(combinations(&[&matrices, &["Matrix"], &["", "Inverse"], &["", "Transpose"]]))
        .chain(combinations(&[&["gl_EyePlane", "gl_ObjectPlane"], &["S", "T", "R", "Q"]]))
}

/// The feature that a built-in variable belongs to, if it is not implemented.
pub fn unsupported_variable(name: &str) -> Option<&'static str> {
    const FEATURES: [(&str, &str); 11] = [
        ("gl_Sample", "per-sample shading"),
        ("gl_ViewportIndex", "viewport arrays"),
        ("gl_ViewIndex", "multiview rendering"),
        ("gl_CullDistance", "cull distances"),
        ("gl_BaryCoord", "barycentric coordinates"),
        ("gl_ShadingRate", "variable shading rates"),
        ("gl_Subgroup", "subgroups"),
        ("gl_Base", "draw parameters"),
        ("gl_DrawID", "draw parameters"),
        ("gl_GlobalInvocation", "compute shaders"),
        ("gl_LocalInvocation", "compute shaders"),
    ];
    FEATURES.iter().find(|(prefix, _)| name.starts_with(prefix)).map(|it| it.1)
}

/// The name of the `gl_PerVertex` array through which a stage has this storage, if it has one.
pub fn per_vertex_instance(stage: Stage, storage: Storage) -> Option<&'static str> {
    match (stage, storage) {
        (Stage::TessControl | Stage::TessEval | Stage::Geometry, Storage::Input) => Some("gl_in"),
        (Stage::TessControl, Storage::Output) => Some("gl_out"),
        _ => None,
    }
}

pub fn variable(name: &str, language: &Language, span: Span) -> Option<Variable> {
    let stage = language.stage;
    let mut variable = if let Some(value) = system_value(name, language) {
        let (scalar, width) = value.shape();
        let ty = Type::vector(scalar, width);
        // Only the first render target can be read.
        let ty = if name == "gl_LastFragData" { Type::array(ty, Some(1)) } else { ty };
        Variable::new(name, ty, span, Storage::System(value))
    } else if let Some((ty, storage, location)) = input_or_output(name, language) {
        located(name, ty, span, storage, location)
    } else if let Some(ty) = uniform(name, language) {
        Variable::new(name, ty, span, Storage::Uniform)
    } else if stage == Stage::Fragment
        && matches!(name, "gl_ClipDistance" | "gl_TexCoord" | "gl_FogFragCoord")
    {
        per_vertex(name, language, Storage::Input, span)?
    } else if !matches!(stage, Stage::Fragment | Stage::TessControl) {
        per_vertex(name, language, Storage::Output, span)?
    } else {
        return None;
    };
    let decorations = &mut variable.decorations;
    decorations.patch = name.starts_with("gl_TessLevel");
    if variable.ty == Type::INT && matches!(variable.storage, Storage::Input | Storage::Output) {
        decorations.interpolation = Some(Interpolation::Flat);
    }
    if language.es() && variable.ty != Type::BOOL {
        let medium = matches!(name, "gl_FragColor" | "gl_FragData" | "gl_PointCoord")
            || name.starts_with("gl_LastFrag")
            || (matches!(name, "gl_FragCoord" | "gl_PointSize") && !language.has(Since::MODERN));
        decorations.precision = Some(if medium { Precision::Medium } else { Precision::High });
    }
    Some(variable)
}

fn system_value(name: &str, language: &Language) -> Option<SystemValue> {
    use Stage::*;
    let instanced = Extension::DrawInstanced;
    let (value, since) = match (name, language.stage) {
        ("gl_VertexID", Vertex) => (SystemValue::VertexId, Since::MODERN),
        ("gl_VertexIndex", Vertex) => (SystemValue::VertexId, Since::VULKAN),
        ("gl_InstanceIndex", Vertex) => (SystemValue::InstanceId, Since::VULKAN),
        ("gl_InstanceID", Vertex) => (SystemValue::InstanceId, since(140, 300).or(instanced)),
        ("gl_InstanceIDARB", Vertex) => (SystemValue::InstanceId, only(instanced)),
        ("gl_FragCoord", Fragment) => (SystemValue::FragCoord, Since::ALWAYS),
        ("gl_LastFragColorARM", Fragment) => {
            (SystemValue::LastColor, only(Extension::ArmFramebufferFetch))
        }
        ("gl_LastFragData", Fragment) => {
            (SystemValue::LastColor, only(Extension::FramebufferFetch))
        }
        ("gl_FrontFacing", Fragment) => (SystemValue::FrontFacing, Since::ALWAYS),
        ("gl_PointCoord", Fragment) => (SystemValue::PointCoord, Since::ALWAYS),
        ("gl_PrimitiveIDIn", Geometry) | ("gl_PrimitiveID", TessControl | TessEval) => {
            (SystemValue::PrimitiveId, Since::ALWAYS)
        }
        ("gl_InvocationID", TessControl) => (SystemValue::InvocationId, Since::ALWAYS),
        ("gl_InvocationID", Geometry) => (SystemValue::InvocationId, Since::LATE_GPU_SHADER_5),
        ("gl_PatchVerticesIn", TessControl | TessEval) => {
            (SystemValue::PatchVerticesIn, Since::ALWAYS)
        }
        ("gl_TessCoord", TessEval) => (SystemValue::TessCoord, Since::ALWAYS),
        _ => return None,
    };
    language.has(since).then_some(value)
}

fn input_or_output(name: &str, language: &Language) -> Option<(Type, Storage, Location)> {
    use Stage::*;
    use Storage::{Input, Output};
    let levels = |count| Type::array(Type::FLOAT, Some(count));
    let level_storage = if language.stage == TessControl { Output } else { Input };
    let has_frag_color = !language.has(since(420, 300)) || language.compatibility_profile;
    Some(match (name, language.stage) {
        ("gl_FragColor", Fragment) if has_frag_color => {
            (Type::VEC4, Output, fragment_result::COLOR)
        }
        ("gl_FragData", Fragment) if has_frag_color => {
            (Type::array(Type::VEC4, Some(MAX_DRAW_BUFFERS)), Output, fragment_result::DATA)
        }
        ("gl_FragDepth", Fragment) if language.has(since(110, 300)) => {
            (Type::FLOAT, Output, fragment_result::DEPTH)
        }
        ("gl_FragDepthEXT", Fragment) if language.enabled(Extension::EsFragDepth) => {
            (Type::FLOAT, Output, fragment_result::DEPTH)
        }
        ("gl_PrimitiveID", Fragment) if language.has(since(150, 320)) => {
            (Type::INT, Input, varying::PRIMITIVE_ID)
        }
        ("gl_PrimitiveID", Geometry) => (Type::INT, Output, varying::PRIMITIVE_ID),
        ("gl_Layer", Geometry) => (Type::INT, Output, varying::LAYER),
        ("gl_TessLevelOuter", TessControl | TessEval) => {
            (levels(4), level_storage, varying::TESS_LEVEL_OUTER)
        }
        ("gl_TessLevelInner", TessControl | TessEval) => {
            (levels(2), level_storage, varying::TESS_LEVEL_INNER)
        }
        _ if !language.has_fixed_function() => return None,
        ("gl_Color", Fragment) => (Type::VEC4, Input, varying::COLOR),
        ("gl_SecondaryColor", Fragment) => (Type::VEC4, Input, varying::SECONDARY_COLOR),
        ("gl_Vertex", Vertex) => (Type::VEC4, Input, attribute::VERTEX),
        ("gl_Normal", Vertex) => (Type::vector(Scalar::Float, 3), Input, attribute::NORMAL),
        ("gl_Color", Vertex) => (Type::VEC4, Input, attribute::COLOR),
        ("gl_SecondaryColor", Vertex) => (Type::VEC4, Input, attribute::SECONDARY_COLOR),
        ("gl_FogCoord", Vertex) => (Type::FLOAT, Input, attribute::FOG_COORD),
        (_, Vertex) => match name.strip_prefix("gl_MultiTexCoord")?.as_bytes() {
            &[unit @ b'0'..=b'7'] => {
                (Type::VEC4, Input, attribute::TEX_COORD.plus((unit - b'0').into()))
            }
            _ => return None,
        },
        _ => return None,
    })
}

/// Makes a struct type. Each group is a type followed by the names of the members that have it.
fn parameters(name: &str, groups: &[&str]) -> Type {
    let mut members = Vec::new();
    for mut words in groups.iter().map(|group| group.split(' ')) {
        let ty = words.next().and_then(type_named).expect("each group starts with a built-in type");
        members.extend(words.map(|name| Member {
            name: name.into(),
            ty: ty.clone(),
            precision: None,
        }));
    }
    Type::structure(name.into(), members)
}

/// The struct types of the built-in uniforms.
pub fn state_type(name: &str, language: &Language) -> Option<Type> {
    let groups: &[&str] = match name {
        "gl_DepthRangeParameters" => &["float near far diff"],
        _ if !language.has_fixed_function() => return None,
        "gl_PointParameters" => &[
            "float size sizeMin sizeMax fadeThresholdSize",
            "float distanceConstantAttenuation distanceLinearAttenuation distanceQuadraticAttenuation",
        ],
        "gl_MaterialParameters" => &["vec4 emission ambient diffuse specular", "float shininess"],
        "gl_LightSourceParameters" => &[
            "vec4 ambient diffuse specular position halfVector",
            "vec3 spotDirection",
            "float spotExponent spotCutoff spotCosCutoff",
            "float constantAttenuation linearAttenuation quadraticAttenuation",
        ],
        "gl_LightModelParameters" => &["vec4 ambient"],
        "gl_LightModelProducts" => &["vec4 sceneColor"],
        "gl_LightProducts" => &["vec4 ambient diffuse specular"],
        "gl_FogParameters" => &["vec4 color", "float density start end scale"],
        _ => return None,
    };
    Some(parameters(name, groups))
}

fn uniform(name: &str, language: &Language) -> Option<Type> {
    let state = |name| state_type(name, language);
    let array = |ty, length| Type::array(ty, Some(length));
    let mat4 = Type::from(Shape::matrix(4, 4));
    let matrix = name.strip_suffix("Transpose").unwrap_or(name);
    let matrix = matrix.strip_suffix("Inverse").unwrap_or(matrix);
    let plane = name.strip_suffix(['S', 'T', 'R', 'Q']);
    Some(match name {
        "gl_DepthRange" => state("gl_DepthRangeParameters")?,
        _ if !language.has_fixed_function() => return None,
        _ if matches!(
            matrix,
            "gl_ModelViewMatrix" | "gl_ProjectionMatrix" | "gl_ModelViewProjectionMatrix"
        ) =>
        {
            mat4
        }
        _ if matrix == "gl_TextureMatrix" => array(mat4, MAX_TEXTURE_COORDS),
        _ if matches!(plane, Some("gl_EyePlane" | "gl_ObjectPlane")) => {
            array(Type::VEC4, MAX_TEXTURE_COORDS)
        }
        "gl_NormalMatrix" => Shape::matrix(3, 3).into(),
        "gl_NormalScale" => Type::FLOAT,
        "gl_ClipPlane" => array(Type::VEC4, MAX_CLIP_DISTANCES),
        "gl_TextureEnvColor" => array(Type::VEC4, MAX_TEXTURE_COORDS),
        "gl_Point" => state("gl_PointParameters")?,
        "gl_FrontMaterial" | "gl_BackMaterial" => state("gl_MaterialParameters")?,
        "gl_LightSource" => array(state("gl_LightSourceParameters")?, MAX_LIGHTS),
        "gl_LightModel" => state("gl_LightModelParameters")?,
        "gl_FrontLightModelProduct" | "gl_BackLightModelProduct" => state("gl_LightModelProducts")?,
        "gl_FrontLightProduct" | "gl_BackLightProduct" => {
            array(state("gl_LightProducts")?, MAX_LIGHTS)
        }
        "gl_Fog" => state("gl_FogParameters")?,
        _ => return None,
    })
}
