//! A stage as the API sees it: what it reads and writes, by name and location.

use std::ops::Range;
use std::sync::Arc;

use super::{Direction, Location, MesaLayout, Scalar, UniformTable, WindowY};
use crate::source::Stage;

#[derive(Clone, Debug, PartialEq)]
pub struct Interface {
    pub stage: Stage,
    /// The stage that reads this one's outputs in the linked program.
    pub next_stage: Option<Stage>,
    /// The scalars that are read, in order of location. I/O lowering fills this in.
    pub inputs: Vec<Port>,
    /// The scalars that are written, in order of location. I/O lowering fills this in.
    pub outputs: Vec<Port>,
    /// The uniform table, which all stages of a program share.
    pub uniforms: Arc<UniformTable>,
    /// The system values that the source mentions.
    pub system_values: Vec<SystemValue>,
    /// The second colour output is the second source of blending, and no render target of its own.
    pub is_dual_source: bool,
    pub geometry: Option<Geometry>,
    /// The tessellation layout that this stage declares: a control shader's vertex count, or an
    /// evaluation shader's primitive layout.
    pub tessellation: Tessellation,
    /// The position output is (window x, y, z, 1 / clip w): the shader has applied the viewport.
    pub window_space_position: bool,
    /// The `noperspective` varyings that the vertex shader multiplies by clip w, to cancel the
    /// rasteriser's perspective correction.
    pub times_w: Vec<Location>,
    /// The slots of each plain uniform that the stage declares, in the order of the declarations.
    pub declared_uniforms: Vec<Range<u32>>,
    pub window_y: WindowY,
    /// This is set at the end of linking, if the code is to be like Mesa's.
    pub mesa_layout: Option<MesaLayout>,
}

impl Interface {
    pub fn new(stage: Stage, uniforms: Arc<UniformTable>) -> Self {
        Self {
            stage,
            next_stage: None,
            inputs: Vec::new(),
            outputs: Vec::new(),
            uniforms,
            system_values: Vec::new(),
            is_dual_source: false,
            geometry: None,
            tessellation: Tessellation::default(),
            window_space_position: false,
            times_w: Vec::new(),
            declared_uniforms: Vec::new(),
            window_y: WindowY::default(),
            mesa_layout: None,
        }
    }
}

/// One scalar of an input or output. Packing moves scalars, so each has an entry of its own.
#[derive(Clone, Debug, PartialEq)]
pub struct Port {
    /// The vector that it belongs to, such as `uv`, `m[1]` or `gl_ClipDistance[2]`.
    pub name: Arc<str>,
    /// The scalar's lane in that vector.
    pub lane: u8,
    pub location: Location,
    pub component: u8,
    /// The type that the slot holds. Integer varyings are floats on a chip that has only floats.
    pub scalar: Scalar,
    pub interpolation: Interpolation,
}

impl Port {
    /// Makes a port that the source does not name. It is named after its location.
    pub fn unnamed(
        stage: Stage,
        direction: Direction,
        (location, lane): (Location, u8),
        scalar: Scalar,
    ) -> Port {
        let name = location.name(stage, direction).into();
        Port { name, lane, location, component: lane, scalar, interpolation: Interpolation::Smooth }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Interpolation {
    #[default]
    Smooth,
    NoPerspective,
    Flat,
    /// Like the first two, but at a point that the primitive covers. That differs from the pixel's
    /// centre only with multisampling.
    Centroid,
    NoPerspectiveCentroid,
}

impl Interpolation {
    pub fn at_centre(self) -> Self {
        match self {
            Self::Centroid => Self::Smooth,
            Self::NoPerspectiveCentroid => Self::NoPerspective,
            other => other,
        }
    }

    pub fn with_centroid(self, is_centroid: bool) -> Self {
        match self {
            Self::Smooth if is_centroid => Self::Centroid,
            Self::NoPerspective if is_centroid => Self::NoPerspectiveCentroid,
            other => other,
        }
    }

    pub fn is_centroid(self) -> bool {
        self != self.at_centre()
    }
}

/// An input that the hardware generates. A thread holds each one as GLSL defines it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SystemValue {
    /// `gl_FragCoord`. The origin is at the bottom left, pixel centres are at halves, and the last
    /// lane holds 1 / clip w.
    FragCoord,
    FrontFacing,
    PointCoord,
    VertexId,
    InstanceId,
    /// The primitive's number in a tessellation or geometry stage. A fragment shader reads it from
    /// a flat varying instead.
    PrimitiveId,
    InvocationId,
    TessCoord,
    PatchVerticesIn,
    /// The colour that the frame holds at the pixel.
    LastColor,
}

impl SystemValue {
    pub const COUNT: usize = SystemValue::LastColor as usize + 1;

    /// The value's scalar type and its number of lanes.
    pub fn shape(self) -> (Scalar, u8) {
        match self {
            SystemValue::FragCoord | SystemValue::LastColor => (Scalar::Float, 4),
            SystemValue::FrontFacing => (Scalar::Bool, 1),
            SystemValue::PointCoord => (Scalar::Float, 2),
            SystemValue::TessCoord => (Scalar::Float, 3),
            _ => (Scalar::Int, 1),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    pub input: Primitive,
    pub output: Primitive,
    pub max_vertices: u32,
    pub invocations: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Primitive {
    Points,
    Lines,
    LinesAdjacency,
    LineStrip,
    Triangles,
    TrianglesAdjacency,
    TriangleStrip,
}

impl Primitive {
    pub fn vertices(self) -> u32 {
        match self {
            Primitive::Points => 1,
            Primitive::Lines | Primitive::LineStrip => 2,
            Primitive::Triangles | Primitive::TriangleStrip => 3,
            Primitive::LinesAdjacency => 4,
            Primitive::TrianglesAdjacency => 6,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tessellation {
    /// The number of vertices that the control shader outputs.
    pub vertices: u32,
    /// The evaluation shader's domain. Linking copies it to the control shader.
    pub domain: Option<Domain>,
    pub spacing: Spacing,
    pub clockwise: bool,
    pub point_mode: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    Triangles,
    Quads,
    Isolines,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Spacing {
    #[default]
    Equal,
    FractionalEven,
    FractionalOdd,
}
