//! The passes that work on the varyings between two stages.

use base::machine::Interpolation;
use base::source::Stage;
use nir::passes::varyings::*;

use super::Before;

/// A vertex and a fragment shader in SSA form, which both declare `varyings`.
fn program(varyings: &str, vertex: &str, colour: &str) -> [Before; 2] {
    let declared = |direction| format!("#version 130\n{}", varyings.replace("varying", direction));
    let vertex = format!("{} uniform vec4 u; void main() {{ {vertex} }}", declared("out"));
    let fragment = format!("{} void main() {{ gl_FragColor = {colour}; }}", declared("in"));
    Before::linked([(Stage::Vertex, &vertex), (Stage::Fragment, &fragment)]).map(Before::into_ssa)
}

#[test]
fn forward_varyings_replaces_a_constant_and_a_copy() {
    let [vertex, fragment] = program(
        "varying float a, b, c;",
        "vec4 v = u; gl_Position = v; a = v.x; b = v.x; c = 0.5;",
        "vec4(a, b, c, 1.0)",
    );
    fragment
        .run_with(FORWARD_VARYINGS, |it, context| forward_varyings(it, &vertex.shader, context))
        .shows()
        .gives("a=3 b=3 c=0.5", &[3.0, 3.0, 0.5, 1.0]);
}

#[test]
fn forward_varyings_reads_a_copied_uniform_and_makes_a_uniform_result_flat() {
    let [vertex, mut fragment] = program(
        "varying float a, b, c;",
        "vec4 v = gl_Vertex; gl_Position = v; a = u.z; b = u.x * u.y; c = u.x * v.x;",
        "vec4(a, b, c, 1.0)",
    );
    fragment.shader.options.interpolates_in_code = true;
    let test = fragment
        .run_with(FORWARD_VARYINGS, |it, context| forward_varyings(it, &vertex.shader, context));
    let [_, after] = test.results("u=2,3,4,5 a=9 b=6 c=7");
    assert_eq!(after, [4.0, 6.0, 7.0, 1.0]);
    let inputs = test.after.interface.inputs.iter();
    let flat = inputs.map(|port| port.interpolation == Interpolation::Flat);
    assert_eq!(Vec::from_iter(flat), [true, true, false]);
}

#[test]
fn remove_unused_outputs_keeps_the_lanes_that_are_read_and_the_position() {
    let [vertex, fragment] = program("varying vec4 a;", "gl_Position = u; a = u;", "a.yzyz");
    let test = vertex.run_with(REMOVE_UNUSED_OUTPUTS, |it, context| {
        remove_unused_outputs(it, &fragment.shader, context)
    });
    let [before, after] = test.shows().results("u=1,2,3,4");
    assert_eq!(before, [1.0, 2.0, 3.0, 4.0, 1.0, 2.0, 3.0, 4.0]);
    assert_eq!(after, [2.0, 3.0, 1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn prune_interface_drops_the_ports_that_no_load_touches() {
    let [_, fragment] = program("varying vec4 a;", "gl_Position = u; a = u;", "a.yzyz");
    fragment
        .after(&[nir::passes::SHRINK_VECTORS])
        .run(PRUNE_INTERFACE)
        .shows()
        .gives("a=1,2,3,4", &[2.0, 3.0, 2.0, 3.0]);
}

#[test]
fn pack_varyings_moves_two_pairs_into_one_slot_in_both_stages() {
    let [vertex, fragment] =
        program("varying vec2 a, b;", "gl_Position = u; a = u.xy; b = u.zw;", "vec4(a, b)");
    let packing = Packing::of(&fragment.shader);
    let inputs = fragment.run_with(PACK_VARYINGS, |it, context| packing.move_inputs(it, context));
    inputs.shows().gives("a=1,2 b=3,4", &[1.0, 2.0, 3.0, 4.0]);
    let outputs = vertex.run_with(PACK_VARYINGS, |it, context| packing.move_outputs(it, context));
    outputs.gives("u=1,2,3,4", &[1.0, 2.0, 3.0, 4.0, 1.0, 2.0, 3.0, 4.0]);
    // The first four outputs are the position.
    assert_eq!(outputs.after.interface.outputs[4..], inputs.after.interface.inputs);
}

#[test]
fn match_interpolation_drops_noperspective_when_w_is_constant() {
    let [mut vertex, fragment] =
        program("noperspective varying vec4 a;", "gl_Position = vec4(u.xyz, 1.0); a = u;", "a");
    fragment
        .run_with(MATCH_INTERPOLATION, |it, _| Ok(match_interpolation(it, &mut vertex.shader)))
        .shows()
        .gives("a=1,2,3,4", &[1.0, 2.0, 3.0, 4.0]);
}

/// Running a stage alone undoes the factor w, as the rasteriser and the other stage would.
#[test]
fn lower_noperspective_multiplies_by_w_and_divides_again() {
    let [vertex, fragment] =
        program("noperspective varying vec2 a;", "gl_Position = u; a = u.xy;", "a.xyxy");
    vertex.run(LOWER_NOPERSPECTIVE).shows().gives("u=1,2,3,4", &[1.0, 2.0, 1.0, 2.0, 3.0, 4.0]);
    fragment.run(LOWER_NOPERSPECTIVE).gives("a=1,2", &[1.0, 2.0, 1.0, 2.0]);
}
