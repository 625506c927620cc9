//! The `PROP` lines that say what the instructions cannot: render state and the stage's layout.

use std::collections::BTreeMap;

use base::machine::{Domain, Geometry, Primitive};
use base::source::Stage;

use super::Program;
use crate::isa::SCRATCH_LIMIT;
use crate::sim::world::state;

/// The keys of the render state, each with its highest value.
const STATE: [(&str, u32); 7] = [
    (state::PAIRS[0].0, 3),
    (state::PAIRS[1].0, 3),
    (state::PAIRS[2].0, 3),
    (state::PAIRS[3].0, 3),
    (state::POSITION_REGISTER, 2),
    (state::FACE_REGISTER, 3),
    (state::POINT_PARAMETER, 31),
];
const DOMAINS: [(Domain, u32); 3] =
    [(Domain::Isolines, 1), (Domain::Triangles, 4), (Domain::Quads, 7)];
/// Each primitive, with OpenGL's number for it.
const PRIMITIVES: [(Primitive, u32); 7] = [
    (Primitive::Points, 0),
    (Primitive::Lines, 1),
    (Primitive::LineStrip, 3),
    (Primitive::Triangles, 4),
    (Primitive::TriangleStrip, 5),
    (Primitive::LinesAdjacency, 10),
    (Primitive::TrianglesAdjacency, 12),
];

fn number_of<T: PartialEq>(table: &[(T, u32)], thing: T) -> u32 {
    table.iter().find(|entry| entry.0 == thing).map_or(0, |entry| entry.1)
}

fn numbered<T: Copy>(table: &[(T, u32)], number: Option<u32>) -> Option<T> {
    table.iter().find(|entry| Some(entry.1) == number).map(|entry| entry.0)
}

/// The properties of a program, with keys in lower case.
pub fn of(program: &Program) -> Vec<(&'static str, u32)> {
    let interface = &program.interface;
    let known = |&(key, _): &(&'static str, u32)| Some((key, *program.bindings.state.get(key)?));
    let mut properties: Vec<_> = STATE.iter().filter_map(known).collect();
    properties.extend((program.scratch > 0).then_some((state::SCRATCH, program.scratch)));
    if let Some(geometry) = interface.geometry {
        properties.extend([
            ("gs_input_prim", number_of(&PRIMITIVES, geometry.input)),
            ("gs_output_prim", number_of(&PRIMITIVES, geometry.output)),
            ("gs_vertices_out", geometry.max_vertices),
        ]);
        properties
            .extend((geometry.invocations > 1).then_some(("gs_invocations", geometry.invocations)));
    }
    if matches!(interface.stage, Stage::TessControl | Stage::TessEval) {
        let domain = interface.tessellation.domain.unwrap_or(Domain::Triangles);
        properties.extend([
            ("tcs_prim_mode", number_of(&DOMAINS, domain)),
            ("tcs_vertices_out", interface.tessellation.vertices),
        ]);
    }
    properties
}

/// The highest value that a property may have.
pub fn limit(key: &str) -> u32 {
    let others = [
        (state::SCRATCH, SCRATCH_LIMIT),
        ("gs_vertices_out", 1024),
        ("gs_invocations", 32),
        ("tcs_vertices_out", 32),
    ];
    STATE.iter().chain(&others).find(|it| it.0 == key).map_or(u32::MAX, |it| it.1)
}

/// Applies properties that were read from text. Mesa's text has few of the keys, and the defaults
/// describe triangles.
pub fn apply(program: &mut Program, properties: &BTreeMap<String, u32>) {
    let get = |key: &str| properties.get(key).copied();
    let known = STATE.into_iter().filter_map(|(key, _)| Some((key.to_owned(), get(key)?)));
    program.bindings.state.extend(known);
    program.scratch = get(state::SCRATCH).unwrap_or(0);
    let interface = &mut program.interface;
    let primitive = |key| numbered(&PRIMITIVES, get(key));
    interface.geometry = (interface.stage == Stage::Geometry).then(|| Geometry {
        input: primitive("gs_input_prim").unwrap_or(Primitive::Triangles),
        output: primitive("gs_output_prim").unwrap_or(Primitive::TriangleStrip),
        max_vertices: get("gs_vertices_out").unwrap_or(256),
        invocations: get("gs_invocations").unwrap_or(1).max(1),
    });
    if matches!(interface.stage, Stage::TessControl | Stage::TessEval) {
        interface.tessellation.domain = numbered(&DOMAINS, get("tcs_prim_mode"));
        interface.tessellation.vertices = get("tcs_vertices_out").unwrap_or(3);
    }
}
