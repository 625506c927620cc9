//! The shapes that a preview draws, and what their vertices give to inputs, going by their names.

use std::collections::BTreeMap;
use std::f32::consts::PI;

use base::machine::{
    Environment, Executor, Fault, Group, IndependentThreads, Interface, Invocation, Port,
    Primitive, Scalar, Slots, State, ThreadMachine, float_lane, varying,
};
use base::source::Stage;

use crate::exec::draw::{DrawCall, FixedState, Program, Topology};
use crate::exec::invoke::{Resources, to_bits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A rectangle that fills the frame.
    Quad,
    /// The near half of a sphere. The far half is left out because there is no depth test.
    Sphere,
}

/// The number of cells along each side of the sphere's grid.
const SPHERE_CELLS: u32 = 20;
const SPHERE_RADIUS: f32 = 0.92;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Position,
    Normal,
    Tangent,
    Bitangent,
    TextureCoordinate,
    Colour,
    Weights,
    Zero,
}

/// The first entry that matches part of a name decides, so `vertexNormal` is a normal and not a
/// position.
const ROLES: [(&[&str], Role); 9] = [
    (&["binormal", "bitangent"], Role::Bitangent),
    (&["tangent"], Role::Tangent),
    (&["norm"], Role::Normal),
    (&["vertexcoord"], Role::Position),
    (&["weight"], Role::Weights),
    (&["joint", "bone", "index", "indices"], Role::Zero),
    (&["color", "colour", "col0", "tint"], Role::Colour),
    (&["uv", "texc", "tex0", "tex_", "texture", "coord"], Role::TextureCoordinate),
    (&["pos", "vert", "point"], Role::Position),
];

fn named_role(name: &str) -> Option<Role> {
    let name = name.to_ascii_lowercase();
    ROLES.iter().find(|(parts, _)| parts.iter().any(|it| name.contains(it))).map(|&(_, role)| role)
}

/// Guesses an input's role from its name. `declared` lists every lane of every input, since some
/// input of a vertex shader must be the position.
fn role(name: &str, declared: &[Port], has_vertex_stage: bool) -> Role {
    let is_position = |port: &&Port| named_role(&port.name) == Some(Role::Position);
    let unnamed = || declared.iter().find(|port| named_role(&port.name).is_none());
    let position = declared.iter().find(is_position).or_else(unnamed).or(declared.first());
    let lanes = || declared.iter().filter(|port| *port.name == *name);
    match named_role(name) {
        _ if has_vertex_stage && position.is_some_and(|port| *port.name == *name) => Role::Position,
        _ if lanes().any(|port| port.scalar != Scalar::Float) => Role::Zero,
        Some(role) => role,
        None if lanes().count() == 3 => Role::Normal,
        None => Role::TextureCoordinate,
    }
}

impl Shape {
    pub const ALL: [Shape; 2] = [Shape::Quad, Shape::Sphere];

    pub fn name(self) -> &'static str {
        ["quad", "sphere"][self as usize]
    }

    pub fn from_name(name: &str) -> Option<Shape> {
        Self::ALL.into_iter().find(|shape| shape.name() == name)
    }

    /// Chooses the sphere for a shader that seems to do lighting, which shows nothing on a plane.
    pub(super) fn suiting(inputs: &[Port]) -> Shape {
        let is_lit = inputs.iter().any(|port| named_role(&port.name) == Some(Role::Normal));
        if is_lit { Shape::Sphere } else { Shape::Quad }
    }

    /// The texture coordinates of one triangle strip. Its rows are joined by triangles with no area.
    fn strip(self) -> Vec<[f32; 2]> {
        let cells = if self == Shape::Quad { 1 } else { SPHERE_CELLS };
        let mut strip = Vec::new();
        for row in 0..cells {
            let corners = (0..=cells).flat_map(|column| [[column, row + 1], [column, row]]);
            let joint =
                (row + 1 < cells).then_some([[cells, row], [0, row + 2]]).into_iter().flatten();
            strip.extend(corners.chain(joint).map(|at| at.map(|it| it as f32 / cells as f32)));
        }
        strip
    }

    fn value(self, role: Role, [u, v]: [f32; 2]) -> [f32; 4] {
        let curve = if self == Shape::Sphere { PI } else { 0.0 };
        let ((sin_u, cos_u), (sin_v, cos_v)) =
            (libm::sincosf((u - 0.5) * curve), libm::sincosf((v - 0.5) * curve));
        let [x, y, z] = [sin_u * cos_v, sin_v, cos_u * cos_v];
        match role {
            Role::Position if self == Shape::Quad => [2.0 * u - 1.0, 2.0 * v - 1.0, 0.0, 1.0],
            Role::Position => [SPHERE_RADIUS * x, SPHERE_RADIUS * y, SPHERE_RADIUS * z, 1.0],
            Role::Normal => [x, y, z, 0.0],
            Role::Tangent => [cos_u, 0.0, -sin_u, 1.0],
            Role::Bitangent => [-sin_u * sin_v, cos_v, -cos_u * sin_v, 0.0],
            Role::TextureCoordinate => [u, v, 0.0, 1.0],
            Role::Colour => [1.0; 4],
            Role::Weights => [1.0, 0.0, 0.0, 0.0],
            Role::Zero => [0.0; 4],
        }
    }
}

/// `given` overrules the guess for an input. `declared` is as for [`role`].
pub fn call(
    program: &Program,
    shape: Shape,
    declared: &[Port],
    given: &BTreeMap<String, Vec<f64>>,
    resources: Resources,
) -> DrawCall {
    let first = program.0[0].interface();
    let has_vertex_stage = first.next_stage.is_some();
    let roles: Vec<_> =
        first.inputs.iter().map(|port| role(&port.name, declared, has_vertex_stage)).collect();
    let vertex = |at| {
        let mut slots = Slots::default();
        if !has_vertex_stage {
            slots[varying::POSITION] = shape.value(Role::Position, at).map(float_lane);
        }
        for (port, &role) in first.inputs.iter().zip(&roles) {
            let lane = usize::from(port.lane);
            let given = given.get(&*port.name).and_then(|values| values.get(lane).copied());
            let value = given.unwrap_or_else(|| shape.value(role, at)[lane % 4].into());
            slots[port.location][usize::from(port.component)] = Some(to_bits(value, port.scalar));
        }
        slots
    };
    let geometry = program.stage(Stage::Geometry).and_then(|it| it.interface().geometry);
    let (topology, corners) = match geometry.map(|geometry| geometry.input) {
        _ if program.stage(Stage::TessEval).is_some() => {
            (Topology::Patches, shape.strip().array_windows::<3>().flatten().copied().collect())
        }
        Some(Primitive::Points) => (Topology::Points, shape.strip()),
        Some(Primitive::Lines) => (Topology::LineStrip, shape.strip()),
        _ => (Topology::TriangleStrip, shape.strip()),
    };
    let (vertices, state) = (corners.into_iter().map(vertex).collect(), FixedState::default());
    DrawCall { topology, vertices, first_vertex: 0, instances: 1, state, resources }
}

/// The vertex stage of a lone fragment shader. Its outputs are its inputs, the position included.
pub struct Passthrough(Interface);

impl Passthrough {
    pub fn feeding(fragment: &Interface) -> Self {
        Self(Interface {
            inputs: fragment.inputs.clone(),
            outputs: fragment.inputs.clone(),
            ..Interface::new(Stage::Vertex, fragment.uniforms.clone())
        })
    }
}

impl Executor for Passthrough {
    fn interface(&self) -> &Interface {
        &self.0
    }

    fn start<'a>(&'a self, _: &'a Environment) -> Box<dyn Invocation + 'a> {
        Box::new(IndependentThreads::new(Copier))
    }
}

#[derive(Clone)]
struct Copier;

impl ThreadMachine for Copier {
    fn restart(&mut self) {}

    fn resume(&mut self, group: &mut Group, index: usize) -> Result<State, Fault> {
        let thread = &mut group.threads[index];
        thread.outputs = thread.inputs.clone();
        Ok(State::Finished)
    }
}
