//! Logs that are written by hand in Mesa's dialects, and laid out as its drivers lay out data.

use slotscope::targets::{CAYMAN, TARGETS};

use super::*;

/// `max(v * tint, 0.25)`, with the colour in `$0`.
const PP: &str = "shader: MESA_SHADER_FRAGMENT
name: GLSL2
uniforms: 1
decl_var uniform INTERP_MODE_NONE none vec4 tint (0, 0, 0)
decl_var shader_in INTERP_MODE_SMOOTH none vec4 v (VARYING_SLOT_VAR5.xyzw, 0, 0)
decl_var shader_out INTERP_MODE_NONE none vec4 gl_FragColor (FRAG_RESULT_COLOR.xyzw, 0, 0)
decl_function main () (entrypoint)
impl main {
block b0:
32 %0 = load_const (0x00000000)
32x4 %1 = @load_input (%0 (0x0)) (base=0, component=0, io location=VARYING_SLOT_VAR5 slots=1)
32x4 %2 = @load_uniform (%0 (0x0)) (base=0, range=1, dest_type=float32)
32x4 %3 = fmul %1, %2
32 %4 = load_const (0x3e800000 = 0.250000)
32x4 %5 = fmax %3, %4.xxxx
@store_output (%5, %0 (0x0)) (base=0, wrmask=xyzw, component=0, io location=FRAG_RESULT_COLOR slots=1)
block b1:
}
========prog========
*** block 0, stop
$0005 = max $0003, $0004.xxxx // NIR: ssa5
$0003 = mul $0001, $0002 // NIR: ssa3
$0001 = ld_var 0 // NIR: ssa1
$0002 = ld_uni 0 // NIR: ssa2
====================
======ppir regalloc result======
007: (1|4|) (2|60|) (3|64|4 60) (5|0|64 48)
--------------------------
======ppir output regs======
OUTPUT_COLOR0: $0
--------------------------
========ppir codegen========
007 (@ 0): 000216a9 f1003c60 00002000 9e720800 9000001c f3c000c3
0000d002 00000000 00000000
-----------------------
";

/// `v = p.x * 3 + k.y`. The constant follows the uniform and the viewport, in `t[3].x`.
const GP: &str = "shader: MESA_SHADER_VERTEX
name: GLSL2
uniforms: 1
decl_var uniform INTERP_MODE_NONE none vec4 k (0, 0, 0)
decl_var shader_in INTERP_MODE_NONE none vec4 p (VERT_ATTRIB_GENERIC2.xyzw, 0, 0)
decl_var shader_out INTERP_MODE_NONE none float v (VARYING_SLOT_VAR0.x, 1, 0)
decl_function main () (entrypoint)
impl main {
block b0:
32 %0 = load_const (0x00000000)
32 %1 = @load_input (%0 (0x0)) (base=0, component=0, io location=VERT_ATTRIB_GENERIC2 slots=1)
32 %2 = load_const (0x40400000 = 3.000000)
32 %3 = fmul %1, %2 (3.000000)
32 %4 = @load_uniform (%0 (0x0)) (base=1, range=4, dest_type=float32)
32 %5 = fadd %3, %4
@store_output (%5, %0 (0x0)) (base=1, wrmask=x, component=0, io location=VARYING_SLOT_VAR0 slots=1)
block b1:
}
======== node prog seq ========
000: ld_att 1 ssa1 pred succ 3
001: const 2 ssa2 pred succ 3
002: mul 3 ssa3 pred 1 2 succ 5
003: ld_uni 4 ssa4 pred succ 5
004: add 5 ssa5 pred 3 4 succ 6
005: st_var 6 new pred 5 succ
----------------------------
gpir: lower const create uniform 7 for const 2
========prog instr========
000: null 3 null null null null 1||| ||| 7||| |||
001: null null 5 null null null ||| ||| |4|| 6|||
==========================
000: ad4602b5 4380c2b5 0007ff80 000ad500
001: 6ccad6b5 038002b5 4407fc00 000ad500
";

/// The same as [`PP`] on Cayman, after one of the driver's own shaders.
const R600: &str = "-- NIR --
shader: MESA_SHADER_FRAGMENT
name: TTN1
impl main {
block b0:
block b1:
}
bytecode 4 dw -- 1 gprs -- 0 nstack ---
shader 0 -- C
0000 C0000000 95000FFF EXPORT_DONE
0002 00000000 88000000 CF_END
--------------------------------------
-- NIR --
shader: MESA_SHADER_FRAGMENT
name: GLSL2
uniforms: 1
decl_var uniform INTERP_MODE_NONE none vec4 tint (0, 0, 0)
impl main {
block b0:
32 %0 = load_const (0x00000000)
32x2 %1 = @load_barycentric_pixel (interp_mode=smooth)
32x4 %2 = @load_interpolated_input (%1, %0 (0x0)) (base=0, component=0, io location=VARYING_SLOT_VAR5 slots=1)
32x4 %3 = @load_ubo_vec4 (%0 (0x0), %0 (0x0)) (base=0, component=0)
32x4 %4 = fmul %2, %3
32 %5 = load_const (0x3e800000 = 0.250000)
32x4 %6 = fmax %4, %5.xxxx
@store_output (%6, %0 (0x0)) (base=0, wrmask=xyzw, component=0, io location=FRAG_RESULT_COLOR slots=1)
block b1:
}
bytecode 40 dw -- 1 gprs -- 0 nstack ---
shader 1 -- C
0000 40000003 A0400000
0006 00380400 0F946B10
0008 00B80000 2F946B10
0010 01380400 40146B00
0012 81B80000 60146B00
0014 00380400 00146B80
0016 00B80000 20146B80
0018 01380400 40146B80
0020 81B80000 60146B80
0022 0010007C 00000100
0024 0090047C 20000100
0026 011008FE 40000100
0028 81900CFE 60000100
0030 001FA0FE 00000290
0032 001FA4FE 20000290
0034 001FA8FE 40000290
0036 801FACFE 60000290
0038 3E800000
0002 C0000000 95000688
0004 00000000 88000000
--------------------------------------
";

#[test]
fn data_is_found_where_mesa_puts_it() {
    for log in [PP, GP, R600] {
        assert_eq!(warnings(&import(log)), [""; 0]);
        assert!(agrees(log), "{:?}", verdicts(log, None));
    }
}

#[test]
fn the_first_operation_that_parts_from_its_nir_is_blamed() {
    let pp = culprit(&PP.replace("fmul %1", "fadd %1"));
    assert!(pp.starts_with("the instruction at offset 0 (`mul.v0 $1 ^uniform`) makes"), "{pp}");
    assert!(pp.contains("but the NIR has %3 = "), "{pp}");
    let gp = culprit(&GP.replace("fadd %3", "fmin %3"));
    assert!(gp.starts_with("instruction 1 (`add.a0"), "{gp}");
    assert!(gp.contains("it takes %3 = ") && gp.contains("from instruction 0 (`mul.m1"), "{gp}");
}

#[test]
fn without_links_the_first_wrong_operand_is_found_by_its_value() {
    // Only z is multiplied by the wrong lane.
    let culprit = culprit(&R600.replace("011008FE", "001008FE"));
    assert!(culprit.starts_with("`MUL_IEEE __.z, PV.z, KC0[0].x` at 0026 reads"), "{culprit}");
    assert!(culprit.contains("from KC0[0].x, where the NIR has"), "{culprit}");
}

#[test]
fn a_read_of_what_nothing_wrote_is_flagged_without_inputs() {
    let wrong_register = import(&PP.replace("COLOR0: $0", "COLOR0: $3"));
    assert_eq!(
        warnings(&wrong_register),
        ["the instruction at offset 0 reads $3.x, $3.y, $3.z, $3.w, which nothing has written"]
    );
    let wrong_temporary = import(&R600.replace("0010007C", "0010007D"));
    assert!(warnings(&wrong_temporary).contains(&"group 3 reads T1.x, which nothing has written"));
}

#[test]
fn the_applications_last_variant_is_chosen_and_its_shaders_are_offered_first() {
    let text = format!("{R600}{R600}");
    let log = Log::of(&text, TARGETS).unwrap();
    let choices: Vec<_> = log.choices().into_iter().map(|(it, title)| (it.number, title)).collect();
    assert_eq!(choices[0], (2, "GLSL2 fragment shader, variant 1 of 2".to_owned()));
    assert_eq!(choices.iter().map(|choice| choice.0).collect::<Vec<_>>(), [2, 4, 1, 3]);
    assert_eq!(log.chosen(None)[0].number, 4);
    assert_eq!(dwords(&import_shader(&text, Some(3)).0)[0].len(), 4);
    assert!(!import_shader(&text, Some(5)).0.succeeded());
}

#[test]
fn for_another_chip_the_nir_is_compiled_and_that_is_said() {
    let compilation = compile(&request("log.txt", PP, CAYMAN));
    assert!(compilation.stages[0].imported.is_none());
    assert_eq!(
        warnings(&compilation),
        ["this log is from Mali-400, so the code for Cayman is Slotscope's"]
    );
}

#[test]
fn the_words_load_from_a_log_that_starts_after_the_nir() {
    let tail = &PP[PP.find("======ppir output").unwrap()..];
    assert_eq!(dwords(&import(tail)), dwords(&import(PP)));
    assert!(matches!(verdicts(tail, None)[..], [(Stage::Fragment, Verdict::Inconclusive { .. })]));
}
