//! A stage as the API sees it: what it reads and writes, by name and location.

use std::sync::Arc;

use super::{Direction, Location, Scalar, UniformTable};
use crate::source::Stage;

#[derive(Clone, Debug, PartialEq)]
pub struct Interface {
    pub stage: Stage,
    /// The stage that it is linked to feed.
    pub next_stage: Option<Stage>,
    /// The scalars that are read, in order of location. I/O lowering fills this in.
    pub inputs: Vec<Port>,
    /// The scalars that are written, in order of location. I/O lowering fills this in.
    pub outputs: Vec<Port>,
    /// The same for all stages of a program.
    pub uniforms: Arc<UniformTable>,
    /// The system values that the source names.
    pub system_values: Vec<SystemValue>,
    pub geometry: Option<Geometry>,
    /// Only what this stage declares: the vertex count, or the evaluation shader's layout.
    pub tessellation: Tessellation,
    /// The position output is (window x, y, z, 1 / clip w): the shader has applied the viewport.
    pub window_space_position: bool,
    /// Varyings that cross the rasteriser multiplied by clip w, which undoes its perspective.
    pub times_w: Vec<Location>,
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
            geometry: None,
            tessellation: Tessellation::default(),
            window_space_position: false,
            times_w: Vec::new(),
        }
    }
}

/// One scalar of an input or output. Packing moves scalars, so each has an entry of its own.
#[derive(Clone, Debug, PartialEq)]
pub struct Port {
    /// The vector that it belongs to, such as `uv`, `m[1]` or `gl_ClipDistance[2]`.
    pub name: Arc<str>,
    /// Its lane in that vector.
    pub lane: u8,
    pub location: Location,
    pub component: u8,
    /// How the slot holds it. Integer varyings are floats on a chip that has only floats.
    pub scalar: Scalar,
    pub interpolation: Interpolation,
}

impl Port {
    /// One that takes its name from its location.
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Interpolation {
    #[default]
    Smooth,
    NoPerspective,
    Flat,
}

/// Inputs that the hardware makes. A thread holds each as GLSL defines it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SystemValue {
    /// Origin at the bottom left, centres at halves, and 1 / clip w in the last lane.
    FragCoord,
    FrontFacing,
    PointCoord,
    VertexId,
    InstanceId,
    /// Of the tessellation and geometry stages. A fragment shader's is a flat varying.
    PrimitiveId,
    InvocationId,
    TessCoord,
    PatchVerticesIn,
}

impl SystemValue {
    pub const COUNT: usize = SystemValue::PatchVerticesIn as usize + 1;

    /// The type and number of its lanes.
    pub fn shape(self) -> (Scalar, u8) {
        match self {
            SystemValue::FragCoord => (Scalar::Float, 4),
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
    /// The control shader's output vertices.
    pub vertices: u32,
    /// The control shader knows it too, when the two are linked.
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
