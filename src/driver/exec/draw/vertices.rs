//! Runs the stages before the rasteriser: vertex, tessellation and geometry.

use base::machine::{
    Domain, Group, Interface, Lane, Primitive, Slots, SystemValue, Thread, float_lane, varying,
};
use base::source::Stage;

use super::assemble::{Indices, Topology, assemble, without_adjacency};
use super::tessellator::{Levels, tessellate};
use super::{DrawCall, DrawError, MAX_VERTICES, Program};
use crate::exec::group::{Outcome, StageRunner};

/// This many vertices run as one group, so that a machine with a mask stack sees them diverge.
const BATCH: usize = 4;

/// Primitives and their vertices, between two stages.
#[derive(Default)]
pub struct Mesh {
    pub vertices: Vec<Slots>,
    /// The primitives, each with its `gl_PrimitiveID`.
    pub primitives: Vec<(Indices, u32)>,
}

impl Mesh {
    /// `primitives` count from the first of the new `vertices`.
    fn append(
        &mut self,
        vertices: Vec<Slots>,
        primitives: impl IntoIterator<Item = (Indices, u32)>,
    ) -> Result<(), DrawError> {
        let first = self.vertices.len();
        self.primitives.extend(primitives.into_iter().map(|(mut indices, id)| {
            indices.iter_mut().for_each(|index| *index += first);
            (indices, id)
        }));
        self.vertices.extend(vertices);
        if self.vertices.len() > MAX_VERTICES { Err(DrawError::TooManyVertices) } else { Ok(()) }
    }

    fn group_reading(&self, indices: &[usize]) -> Group {
        let vertices = indices.iter().map(|&index| self.vertices[index].clone()).collect();
        Group { vertices, ..Group::default() }
    }
}

/// The points, lines or triangles of a draw, and the interface of the stage that made them.
pub fn shade_vertices<'a>(
    program: &'a Program,
    call: &'a DrawCall,
) -> Result<(Mesh, &'a Interface), DrawError> {
    let runner = |executor| StageRunner::new(executor, &call.resources);
    let mut last = runner(program.required(Stage::Vertex)?);
    let mut mesh = vertex_stage(&mut last, call)?;
    if call.topology == Topology::Patches {
        last = runner(program.required(Stage::TessEval)?);
        let control = program.stage(Stage::TessControl).map(runner);
        mesh = tessellation_stages(control, &mut last, &mesh, call.state.default_levels)?;
    } else if program.stage(Stage::TessEval).is_some() {
        return Err(DrawError::WrongPrimitive(Stage::TessEval));
    }
    if let Some(geometry) = program.stage(Stage::Geometry) {
        last = runner(geometry);
        mesh = geometry_stage(&mut last, &mesh)?;
    }
    for (indices, _) in &mut mesh.primitives {
        *indices = without_adjacency(indices);
    }
    Ok((mesh, last.interface))
}

fn run(runner: &mut StageRunner, group: &mut Group) -> Result<Outcome, DrawError> {
    runner.run(group).map_err(|fault| DrawError::Fault(runner.interface.stage, fault))
}

fn thread_with(values: &[(SystemValue, u32)]) -> Thread {
    let mut thread = Thread::default();
    for &(name, value) in values {
        thread.system_values[name as usize][0] = Some(value);
    }
    thread
}

/// Runs threads that are independent of each other, and returns their outputs.
fn run_batches(
    runner: &mut StageRunner,
    group: &mut Group,
    mut threads: impl Iterator<Item = Thread>,
) -> Result<Vec<Slots>, DrawError> {
    let mut outputs = Vec::new();
    loop {
        group.threads.clear();
        group.threads.extend(threads.by_ref().take(BATCH));
        if group.threads.is_empty() {
            return Ok(outputs);
        }
        run(runner, group)?;
        outputs.extend(group.threads.drain(..).map(|thread| thread.outputs));
    }
}

fn vertex_stage(runner: &mut StageRunner, call: &DrawCall) -> Result<Mesh, DrawError> {
    let primitives =
        assemble(call.topology, call.vertices.len(), call.state.patch_vertices as usize);
    let mut mesh = Mesh::default();
    for instance in 0..call.instances {
        let threads =
            call.vertices.iter().zip(call.first_vertex..).map(|(attributes, id)| Thread {
                inputs: attributes.clone(),
                ..thread_with(&[(SystemValue::VertexId, id), (SystemValue::InstanceId, instance)])
            });
        let vertices = run_batches(runner, &mut Group::default(), threads)?;
        mesh.append(vertices, primitives.iter().cloned().zip(0..))?;
    }
    Ok(mesh)
}

fn tessellation_stages(
    mut control: Option<StageRunner>,
    evaluation: &mut StageRunner,
    patches: &Mesh,
    default_levels: Levels,
) -> Result<Mesh, DrawError> {
    let layout = evaluation.interface.tessellation;
    let domain = layout.domain.unwrap_or(Domain::Triangles);
    let mut mesh = Mesh::default();
    for &(ref indices, id) in &patches.primitives {
        let mut group = patches.group_reading(indices);
        let patch_thread = |group: &Group| {
            let size = group.vertices.len() as u32;
            thread_with(&[(SystemValue::PrimitiveId, id), (SystemValue::PatchVerticesIn, size)])
        };
        if let Some(control) = &mut control {
            group.threads =
                vec![patch_thread(&group); control.interface.tessellation.vertices as usize];
            for (thread, invocation) in group.threads.iter_mut().zip(0..) {
                thread.system_values[SystemValue::InvocationId as usize][0] = Some(invocation);
            }
            run(control, &mut group)?;
            group.vertices = group.threads.drain(..).map(|thread| thread.outputs).collect();
        } else {
            let [first, second] = default_levels.inner.map(float_lane);
            group.patch[varying::TESS_LEVEL_OUTER] = default_levels.outer.map(float_lane);
            group.patch[varying::TESS_LEVEL_INNER] = [first, second, None, None];
        }
        let pattern = tessellate(domain, layout, patch_levels(&group.patch, domain)?);
        let template = patch_thread(&group);
        let threads = pattern.points.iter().map(|&[u, v, w]| {
            let mut thread = template.clone();
            thread.system_values[SystemValue::TessCoord as usize] = [u, v, w, 0.0].map(float_lane);
            thread
        });
        let vertices = run_batches(evaluation, &mut group, threads)?;
        mesh.append(vertices, pattern.primitives.into_iter().map(|indices| (indices, id)))?;
    }
    Ok(mesh)
}

/// An inner level may be left unwritten when an outer level drops the patch.
fn patch_levels(patch: &Slots, domain: Domain) -> Result<Levels, DrawError> {
    let (outer_count, inner_count) = Levels::used_by(domain);
    let read = |lanes: &[Lane], levels: &mut [f32], name| {
        levels.iter_mut().zip(lanes).try_for_each(|(level, lane)| {
            *level = f32::from_bits(lane.ok_or(DrawError::Poison(name))?);
            Ok(())
        })
    };
    let mut levels = Levels { outer: [1.0; 4], inner: [1.0; 2] };
    read(&patch[varying::TESS_LEVEL_OUTER][..outer_count], &mut levels.outer, "gl_TessLevelOuter")?;
    if !levels.drop_patch(domain) {
        let inner = &patch[varying::TESS_LEVEL_INNER][..inner_count];
        read(inner, &mut levels.inner, "gl_TessLevelInner")?;
    }
    Ok(levels)
}

fn geometry_stage(runner: &mut StageRunner, input: &Mesh) -> Result<Mesh, DrawError> {
    let layout = runner.interface.geometry.ok_or(DrawError::WrongPrimitive(Stage::Geometry))?;
    let topology = match layout.output {
        Primitive::Points => Topology::Points,
        Primitive::LineStrip => Topology::LineStrip,
        _ => Topology::TriangleStrip,
    };
    let mut mesh = Mesh::default();
    for &(ref indices, id) in &input.primitives {
        if indices.len() != layout.input.vertices() as usize {
            return Err(DrawError::WrongPrimitive(Stage::Geometry));
        }
        let mut group = input.group_reading(indices);
        for invocation in 0..layout.invocations.max(1) {
            let values = [(SystemValue::PrimitiveId, id), (SystemValue::InvocationId, invocation)];
            group.threads = vec![thread_with(&values)];
            for strip in run(runner, &mut group)?.strips {
                let primitives = assemble(topology, strip.len(), 1);
                mesh.append(strip, primitives.into_iter().map(|indices| (indices, id)))?;
            }
        }
    }
    Ok(mesh)
}
