use base::machine::{Port, varying};
use base::source::Stage;
use nir::{AluOp, Op};

use super::Case;

fn program(varyings: &str, vertex: &str, colour: &str) -> Case {
    Case::of_program(&format!(
        "[require]\nGLSL >= 1.30\n[vertex shader]\n{varyings} attribute vec4 p;
        void main() {{ gl_Position = p; {vertex} }}\n[fragment shader]\n{varyings}
        void main() {{ gl_FragColor = {colour}; }}"
    ))
}

/// Each scalar varying as `name.lane@slot.lane`.
fn places(ports: &[Port]) -> Vec<String> {
    let letter = |lane: u8| char::from(b"xyzw"[usize::from(lane)]);
    let place = |port: &Port| {
        let slot = port.location.0.checked_sub(varying::GENERIC.0)?;
        Some(format!("{}.{}@{slot}.{}", port.name, letter(port.lane), letter(port.component)))
    };
    ports.iter().filter_map(place).collect()
}

#[test]
fn unread_constant_and_repeated_varyings_go_with_their_arithmetic() {
    let case = program(
        "varying vec4 a; varying float b, c, d;",
        "a = vec4(p.x, 0.5, sqrt(p.z), p.w); b = p.x; c = sin(p.y); d = 2.0;",
        "vec4(a.xy, b, d)",
    );
    assert_eq!(places(&case.shader(Stage::Fragment).interface.inputs), ["a.x@0.x"]);
    let vertex = case.shader(Stage::Vertex);
    assert_eq!(places(&vertex.interface.outputs), ["a.x@0.x"]);
    assert!(vertex.iter().all(|(_, inst)| !matches!(inst.op, Op::Alu(AluOp::Fsqrt | AluOp::Fsin))));
}

#[test]
fn equal_lanes_of_different_vectors_travel_once() {
    let case = program(
        "varying vec2 a, b;",
        "a = p.xy + vec2(0.0, p.z); b = p.xy + vec2(0.0, p.w);",
        "vec4(a, b)",
    );
    assert_eq!(
        places(&case.shader(Stage::Fragment).interface.inputs),
        ["a.x@0.x", "a.y@0.y", "b.y@0.z"]
    );
}

#[test]
fn varyings_share_a_slot_only_with_their_own_kind_of_interpolation() {
    let case = Case::of_program(
        "#version 130\nin float a; in vec3 b; flat in float c; in vec2 d, e;
        void main() { gl_FragColor = vec4(b, a + c) + vec4(d, e); }",
    );
    let expected = "b.x@0.x b.y@0.y b.z@0.z a.x@0.w d.x@1.x d.y@1.y e.x@1.z e.y@1.w c.x@2.x";
    assert_eq!(places(&case.shader(Stage::Fragment).interface.inputs).join(" "), expected);
}

#[test]
fn a_constant_built_in_colour_is_clamped_before_it_is_forwarded() {
    let case = program("", "gl_FrontColor = vec4(-1.0, 0.25, 3.0, 1.0);", "gl_Color");
    let shader = case.shader(Stage::Fragment);
    let (_, store) = shader.iter().next_back().unwrap();
    let lanes =
        [0, 1, 2, 3].map(|lane| shader.constant_lane(store.srcs[0], lane).map(f32::from_bits));
    assert_eq!(lanes, [0.0, 0.25, 1.0, 1.0].map(Some));
}
