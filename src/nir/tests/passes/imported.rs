//! The passes that take NIR text, lowered for some chip, back to the form that the pipeline expects.

use nir::passes::*;

use super::Before;

/// Our own NIR text, in which `%1` is the uniform `u`. `body` starts its numbers at `%2`.
fn shader(stage: &str, keys: &str, body: &str) -> Before {
    Before::from_text(&format!(
        "shader: MESA_SHADER_{stage}
        typed_values: true
        {keys}
        decl_var uniform INTERP_MODE_NONE none vec4 u (~0, 0, 0)
        impl main {{
            32   %0 = load_const (0x00000000)
            32x4 %1 = @load_uniform (%0) (base=0, range=1, dest_type=float32)
            {body}
        }}"
    ))
}

#[test]
fn restore_types_brings_back_true_booleans() {
    Before::in_ssa("void main() { vec4 v = u; result = v.x < v.y ? v : -v; }")
        .after(&[BOOL_TO_FLOAT])
        .run(RESTORE_TYPES)
        .shows()
        .gives("u=1,2,3,4", &[1.0, 2.0, 3.0, 4.0])
        .gives("u=2,1,3,4", &[-2.0, -1.0, -3.0, -4.0]);
}

#[test]
fn registers_to_variables_turns_loads_and_stores_into_derefs() {
    Before::in_ssa("void main() { vec4 v = u; if (v.x > 0.0) v = -v; result = v; }")
        .after(&[FROM_SSA])
        .run(REGISTERS_TO_VARIABLES)
        .shows()
        .gives("u=1,2,3,4", &[-1.0, -2.0, -3.0, -4.0])
        .gives("u=-1,2,3,4", &[-1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn expand_r600_operations_keeps_zero_times_infinity_at_zero() {
    let body = "
        32   %2 = frcp %1.x
        32x4 %3 = fmulz %1, %2.xxxx
        @store_output (%3, %0) (wrmask=xy, component=0, io location=FRAG_RESULT_COLOR slots=1)";
    shader("FRAGMENT", "", body)
        .run(EXPAND_R600_OPERATIONS)
        .shows()
        .gives("u=2,3", &[1.0, 1.5])
        .gives("u=0,3", &[0.0, f64::INFINITY]);
}

#[test]
fn gather_io_stores_an_output_once() {
    let body = "
        @store_output (%1, %0) (wrmask=xy, component=0, io location=FRAG_RESULT_COLOR slots=1)
        32x4 %2 = fneg %1
        @store_output (%2, %0) (wrmask=y, component=0, io location=FRAG_RESULT_COLOR slots=1)";
    shader("FRAGMENT", "", body).run(GATHER_IO).shows().gives("u=1,2", &[1.0, -2.0]);
}

/// Running a stage alone reports the clip position, whichever space the shader stores.
#[test]
fn remove_viewport_stores_the_clip_position() {
    let body = "
        32   %2 = frcp %1.w
        32x3 %3 = fmul %1.xyz, %2.xxx
        32x3 %4 = @load_viewport_scale
        32x3 %5 = fmul %3, %4
        32x3 %6 = @load_viewport_offset
        32x3 %7 = fadd %5, %6
        32x4 %8 = vec4 %7.x, %7.y, %7.z, %2
        @store_output (%8, %0) (wrmask=xyzw, component=0, io location=VARYING_SLOT_POS slots=1)";
    shader("VERTEX", "window_space_position: true", body)
        .run(REMOVE_VIEWPORT)
        .shows()
        .gives("u=1,2,3,4", &[1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn lower_io_leaves_a_texture_query_that_has_no_sources() {
    let body = "
        32   %2 = (int32)query_levels 0 (texture), 0 (sampler), 2D
        32x4 %3 = i2f32 %2.xxxx
        @store_output (%3, %0) (wrmask=xyzw, component=0, io location=FRAG_RESULT_COLOR slots=1)";
    shader("FRAGMENT", "", body).run(LOWER_IO).keeps_result("");
}

#[test]
fn lower_returns_keeps_the_values_of_phis() {
    let body = "
        block b0:
        1    %2 = flt %1.x, %1.y
        @store_output (%1, %0) (wrmask=xy, component=0, io location=FRAG_RESULT_COLOR slots=1)
        loop {
            block b11:
            32x4 %3 = phi b0: %1, b17: %6
            if %2 {
                block b12:
                return
            } else {
                block b13:
                32x4 %4 = fadd %3, %3
            }
            block b14:
            32x4 %6 = phi b13: %4
            1    %5 = flt %1.z, %6.x
            if %5 {
                block b15:
                break
            } else {
                block b16:
            }
            block b17:
        }
        block b18:
        32x4 %7 = phi b15: %6
        @store_output (%7, %0) (wrmask=xy, component=0, io location=FRAG_RESULT_COLOR slots=1)";
    shader("FRAGMENT", "", body)
        .run(LOWER_RETURNS)
        .gives("u=1,2,5", &[1.0, 2.0])
        .gives("u=2,1,5", &[8.0, 4.0]);
}
