//! The passes that rewrite what a chip cannot do in terms of what it can.

use base::source::Stage;
use nir::passes::*;
use nir::{AluOp, AluOpSet};

use super::Before;

#[test]
fn outputs_to_temporaries_stores_the_output_once_at_the_end() {
    Before::from_glsl("void main() { result = u; result += result; }")
        .run(OUTPUTS_TO_TEMPORARIES)
        .shows()
        .gives("u=1,2,3,4", &[2.0, 4.0, 6.0, 8.0]);
}

#[test]
fn lower_io_turns_derefs_into_slots_and_offsets() {
    Before::from_glsl("uniform vec4 table[2]; in vec4 v; void main() { result = v + table[n.x]; }")
        .run(LOWER_IO)
        .shows()
        .gives("n=1 table=0,0,0,0,10,20,30,40 v=1,2,3,4", &[11.0, 22.0, 33.0, 44.0]);
}

#[test]
fn lower_indirect_selects_among_the_elements_of_a_short_array() {
    Before::in_ssa("void main() { vec4 a[2]; a[0] = u; a[1] = -u; result = a[n.x]; }")
        .run(LOWER_INDIRECT)
        .shows()
        .gives("n=0 u=1,2,3,4", &[1.0, 2.0, 3.0, 4.0])
        .gives("n=1 u=1,2,3,4", &[-1.0, -2.0, -3.0, -4.0]);
}

#[test]
fn lower_alu_also_lowers_what_a_replacement_uses() {
    let mut before = Before::in_ssa("void main() { vec4 v = u; result = mod(v, v.w); }");
    before.shader.options.lowered = AluOpSet::of(&[AluOp::Fmod, AluOp::Fdiv]);
    before.run(LOWER_ALU).shows().gives("u=5,-1,7,4", &[1.0, 3.0, 3.0, 0.0]);
}

#[test]
fn scalarize_makes_one_operation_for_each_lane() {
    Before::in_ssa("void main() { vec4 v = u; result = vec4(v.xy * v.zw, v.xy); }")
        .run(SCALARIZE)
        .shows()
        .gives("u=1,2,3,4", &[3.0, 8.0, 1.0, 2.0]);
}

#[test]
fn int_to_float_divides_towards_zero() {
    Before::in_ssa("void main() { result = vec4(n.x / 2); }")
        .run(INT_TO_FLOAT)
        .shows()
        .gives("n=7", &[3.0; 4])
        .gives("n=-7", &[-3.0; 4]);
}

#[test]
fn a_chosen_integer_that_has_the_bits_of_one_keeps_its_value_as_a_float() {
    Before::in_ssa("void main() { result = vec4(u.x > 0.0 ? 0x3f800000 : 0); }")
        .after(&[BRANCHES_TO_SELECTS, COPY_PROP, ALGEBRAIC])
        .run(INT_TO_FLOAT)
        .gives("u=1", &[1_065_353_216.0; 4]);
}

const CHOICE: &str = "void main() { vec4 v = u; result = v.x < v.y && v.y < v.z ? v : -v; }";

#[test]
fn bool_to_float_turns_logic_into_arithmetic() {
    Before::in_ssa(CHOICE)
        .run(BOOL_TO_FLOAT)
        .shows()
        .gives("u=1,2,3,4", &[1.0, 2.0, 3.0, 4.0])
        .gives("u=1,3,2,4", &[-1.0, -3.0, -2.0, -4.0]);
}

#[test]
fn bool_to_int32_changes_only_the_notation() {
    Before::in_ssa(CHOICE).run(BOOL_TO_INT32).shows().gives("u=1,2,3,4", &[1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn clamp_colors_saturates_a_built_in_colour_and_nothing_else() {
    let code = "uniform vec4 u; void main() { gl_Position = u; gl_FrontColor = u; }";
    let [vertex] = Before::linked([(Stage::Vertex, code)]);
    let test = vertex.into_ssa().run(CLAMP_COLORS);
    // OpenGL clamps the colour before the pass too, so only the text shows a difference.
    test.shows().gives("u=-1,0.5,2,1", &[0.0, 0.5, 1.0, 1.0, -1.0, 0.5, 2.0, 1.0]);
}

#[test]
fn lower_projection_divides_the_coordinate() {
    Before::in_ssa("uniform sampler2D image; void main() { result = textureProj(image, u); }")
        .run(LOWER_PROJECTION)
        .shows()
        .keeps_result("u=0.6,1.4,0,2");
}

#[test]
fn lower_sampler_state_compares_depths_in_the_shader() {
    Before::in_ssa(
        "uniform sampler2DShadow depths; void main() { result = vec4(texture(depths, u.xyz)); }",
    )
    .run(LOWER_SAMPLER_STATE)
    .shows()
    .keeps_result("u=0.3,0.7,0")
    .keeps_result("u=0.3,0.7,1");
}
