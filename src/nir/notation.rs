//! The names and conventions of NIR text, which the printer and the reader share.

use base::machine::local_memory::PatchParameter;
use base::machine::{Dimension, Direction, Primitive, Scalar, Spacing, SystemValue};
use base::source::Stage;

use super::{Inst, Op, Shader, TexOp, Type, TypeId, Types};

/// The names of the stages, in the order of `Stage`.
pub const STAGES: [&str; 5] = ["VERTEX", "TESS_CTRL", "TESS_EVAL", "GEOMETRY", "FRAGMENT"];
/// The names of the interpolation modes, in the order of `Interpolation`.
pub const INTERPOLATIONS: [&str; 3] = ["NONE", "NOPERSPECTIVE", "FLAT"];
/// The names of the precisions, in the order of `Precision`.
pub const PRECISIONS: [&str; 3] = ["lowp", "mediump", "highp"];
/// The names of the scalar types, in the order of `Scalar`.
pub const SCALARS: [&str; 4] = ["float", "int", "uint", "bool"];
/// The names of a texture instruction's sources, in the order of `TexRole`.
pub const TEX_ROLES: [&str; 9] = [
    "texture_deref",
    "coord",
    "projector",
    "comparator",
    "bias",
    "lod",
    "ddx",
    "ddy",
    "texture_offset",
];
/// The tessellation spacings, which the text numbers from 1 in this order.
pub const SPACINGS: [Spacing; 3] =
    [Spacing::Equal, Spacing::FractionalOdd, Spacing::FractionalEven];

/// The header key that marks our own text, in which every value's type is implied or stated.
pub const TYPED_VALUES: &str = "typed_values";

/// The key in the header of our NIR that says that its slots are numbered as Mesa's are.
pub const LIKE_MESA: &str = "slotscope_like_mesa";

pub const PRIMITIVES: &[(Primitive, &str)] = &[
    (Primitive::Points, "POINTS"),
    (Primitive::Lines, "LINES"),
    (Primitive::LinesAdjacency, "LINES_ADJACENCY"),
    (Primitive::LineStrip, "LINE_STRIP"),
    (Primitive::Triangles, "TRIANGLES"),
    (Primitive::TrianglesAdjacency, "TRIANGLES_ADJACENCY"),
    (Primitive::TriangleStrip, "TRIANGLE_STRIP"),
];

pub const SHAPES: &[(Dimension, &str)] = &[
    (Dimension::D1, "1D"),
    (Dimension::D2, "2D"),
    (Dimension::D3, "3D"),
    (Dimension::Cube, "Cube"),
    (Dimension::Rect, "Rect"),
    (Dimension::Buffer, "Buf"),
    (Dimension::Multisample, "2D-MSAA"),
];

pub const TEX_OPS: &[(TexOp, &str)] = &[
    (TexOp::Sample, "tex"),
    (TexOp::SampleBias, "txb"),
    (TexOp::SampleLevel, "txl"),
    (TexOp::SampleGradients, "txd"),
    (TexOp::Fetch, "txf"),
    (TexOp::Size, "txs"),
    (TexOp::Gather(0), "tg4"),
    (TexOp::Levels, "query_levels"),
    (TexOp::LevelOfDetail, "lod"),
];

pub const SYSTEM_VALUES: &[(SystemValue, &str)] = &[
    (SystemValue::FragCoord, "load_frag_coord"),
    (SystemValue::FrontFacing, "load_front_face"),
    (SystemValue::PointCoord, "load_point_coord"),
    (SystemValue::VertexId, "load_vertex_id"),
    (SystemValue::InstanceId, "load_instance_id"),
    (SystemValue::PrimitiveId, "load_primitive_id"),
    (SystemValue::InvocationId, "load_invocation_id"),
    (SystemValue::TessCoord, "load_tess_coord"),
    (SystemValue::PatchVerticesIn, "load_patch_vertices_in"),
    (SystemValue::LastColor, "load_last_color"),
];

pub const PATCH_PARAMETERS: &[(PatchParameter, &str)] = &[
    (PatchParameter::InputLayout, "load_tcs_in_param_base_r600"),
    (PatchParameter::OutputLayout, "load_tcs_out_param_base_r600"),
    (PatchParameter::Number, "load_tcs_rel_patch_id_r600"),
    (PatchParameter::FactorBase, "load_tcs_tess_factor_base_r600"),
];

pub fn name_of<T: PartialEq>(table: &[(T, &'static str)], thing: T) -> &'static str {
    table.iter().find(|entry| entry.0 == thing).map_or("?", |entry| entry.1)
}

pub fn named<T: Copy>(table: &[(T, &str)], name: &str) -> Option<T> {
    table.iter().find(|entry| entry.1 == name).map(|entry| entry.0)
}

/// Whether two types are the same, counting `Int` and `Uint` as one.
pub fn same_kind(a: Scalar, b: Scalar) -> bool {
    a == b || [a, b].iter().all(|it| matches!(it, Scalar::Int | Scalar::Uint))
}

/// The type that a 32-bit result has unless a comment such as `// as int` gives another.
pub fn implied_scalar(shader: &Shader, inst: &Inst) -> Scalar {
    let source = |index: usize| shader.scalar(inst.srcs[index]);
    match inst.op {
        Op::Alu(op) => op.result_scalar(source),
        Op::Const(_) if inst.scalar == Scalar::Bool => Scalar::Int,
        Op::Undef | Op::Phi | Op::DeclReg { .. } | Op::LoadParam { pointee: None, .. } => {
            Scalar::Float
        }
        Op::LoadReg { .. } => source(0),
        Op::LoadDeref => {
            let shape = shader.pointee(inst.srcs[0].value).and_then(|ty| shader.types.shape(ty));
            shape.map_or(Scalar::Float, |(scalar, _)| scalar)
        }
        Op::LoadUniform { stored, .. } | Op::LoadUbo { stored, .. } => stored,
        Op::LoadSystemValue(value) => value.shape().0,
        Op::Derivative(_) | Op::LoadShared | Op::LoadViewportScale | Op::LoadViewportOffset => {
            Scalar::Float
        }
        _ => inst.scalar,
    }
}

/// Whether a uniform of this type is one entry of the uniform table, and not several.
pub fn is_table_entry(types: &Types, ty: TypeId) -> bool {
    match types[ty] {
        Type::Array { element, .. } => {
            matches!(types[element], Type::Vector { .. } | Type::Matrix { .. })
        }
        Type::Struct { .. } => false,
        _ => true,
    }
}

/// Whether the stage's inputs, or its outputs, are arrays of vertices unless marked `patch`.
pub fn has_vertex_arrays(stage: Stage, direction: Direction) -> bool {
    match stage {
        Stage::TessControl => true,
        Stage::TessEval | Stage::Geometry => direction == Direction::Input,
        Stage::Vertex | Stage::Fragment => false,
    }
}
