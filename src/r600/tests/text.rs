//! sfn text that instruction selection would never produce.

use base::source::Stage;
use base::trace::Settings;
use driver::Compilation;
use testing::compile_alone;

use super::{EVERGREEN, clean, code, colour};

/// The body starts at line 6.
fn fragment(body: &str) -> Compilation {
    let text = format!(
        "FS\nCHIPCLASS EVERGREEN\nOUTPUT LOC:0 FRAG_RESULT:4 MASK:15\nSHADER\n\
         ALU MOV S1.x@group : L[2.0] {{WL}}\n{body}\n"
    );
    compile_alone(EVERGREEN, Stage::Fragment, &text, Settings::default())
}

fn assert_refused(compilation: &Compilation, line: u32, words: &str) {
    assert!(!compilation.has_internal_error(), "{:?}", compilation.diagnostics);
    let error = compilation.diagnostics.iter().find(|it| it.is_error()).expect("an error");
    assert!(error.message.contains(words), "{error:?}");
    assert_eq!(compilation.sources.position(error.span.unwrap()).line, line);
}

#[test]
fn a_rule_that_no_schedule_can_keep_is_an_error_at_its_line() {
    assert_refused(&fragment("EXPORT_DONE PIXEL 61 S1.x___"), 6, "colour-export");
    let select = "ALU SETGT_DX10 S2.x : S1.x I[0] {WL}\nALU MOV S3.x : S2.x {WL}\n\
                  ALU CNDE S4.x : S3.x S1.x I[0.5] {WL}\nEXPORT_DONE PIXEL 0 S4.xxxx";
    assert_refused(&fragment(select), 8, "float-select");
}

#[test]
fn an_operation_that_cannot_be_compiled_is_an_error_at_its_line() {
    let gather = "TEX GATHER4_O S2.xyzw : S1.xxxx RID:18 SID:0 NNNN";
    assert_refused(&fragment(gather), 6, "GATHER4_O is not supported");
    assert_refused(&fragment("TEX TF_WRITE S2.xyzw : S1.x RID:0"), 6, "a fetch operation");
    let read = "ALU LDS READ2_RET __.x : I[0] I[1] {L}";
    assert_refused(&fragment(read), 6, "LDS_READ2_RET is not supported");
}

#[test]
fn a_number_that_would_be_replaced_is_an_error_at_its_line() {
    let sample = "TEX SAMPLE S2.xyzw : S1.xx__ RID:19 SID:0 NNNN";
    assert_refused(&fragment(sample), 6, "`RID:19 SID:1`");
    let text = "GS\nCHIPCLASS EVERGREEN\nPROP GS_INVOCATIONS:33\nSHADER\n";
    assert_refused(&compile_alone(EVERGREEN, Stage::Geometry, text, Settings::default()), 3, "32");
}

#[test]
fn too_many_arrays_are_refused_as_such() {
    let arrays: String = (1..=1025).map(|number| format!(" A{number}[1].x")).collect();
    let text = format!("FS\nCHIPCLASS EVERGREEN\nARRAYS{arrays}\nSHADER\n");
    let compilation = compile_alone(EVERGREEN, Stage::Fragment, &text, Settings::default());
    assert_refused(&compilation, 3, "more than 1024 channels");
}

#[test]
fn a_read_of_scratch_is_not_moved_with_the_uniforms() {
    let body = "WRITE_SCRATCH 2 S1.x___\nREAD_SCRATCH S2.xyzw : I[0] + 32b RID:0\n\
                EXPORT_DONE PIXEL 0 S2.xxxx";
    assert_eq!(colour(&clean(fragment(body)), &[]), [2.0; 4]);
}

#[test]
fn a_texture_without_a_sampler_line_has_the_type_that_its_lookup_needs() {
    let size = "TEX GET_TEXTURE_RESINFO S2.xy__ : S1.0000 RID:18 SID:0 NNNN\n";
    for (op, source, axes, expected) in [
        ("SAMPLE", "xx__", "NNNN", "sampler2D"),
        ("SAMPLE", "xx__", "UUNN", "sampler2DRect"),
        ("SAMPLE", "xxx_", "NNUN", "sampler2DArray"),
        ("SAMPLE", "xxx_", "NNNN", "sampler3D"),
        ("SAMPLE_C", "xx_x", "NNNN", "sampler2DShadow"),
        ("GATHER4_C", "xx_x", "NNNN", "sampler2DShadow"),
    ] {
        let lookup = format!("TEX {op} S3.xyzw : S1.{source} RID:18 SID:0 {axes}\n");
        for fetches in [format!("{size}{lookup}"), format!("{lookup}{size}")] {
            let compilation = clean(fragment(&format!("{fetches}EXPORT_DONE PIXEL 0 S3.xyzw")));
            let executor = code(&compilation).executor();
            assert_eq!(executor.interface().uniforms.samplers[0].ty.name(), expected, "{fetches}");
        }
    }
}

/// A group with these operations from slot x on. The first gives `S2.x`, which is exported.
fn group(operations: &[(&str, &str)]) -> Compilation {
    let mut text = "ALU_GROUP_BEGIN\n".to_owned();
    for (slot, (op, operands)) in "xyzw".chars().zip(operations) {
        text += &format!("{slot}: ALU {op} S2.{slot} : {operands} {{W}}\n");
    }
    fragment(&format!("{text}ALU_GROUP_END\nEXPORT_DONE PIXEL 0 S2.xxxx"))
}

#[test]
fn a_dot_chain_that_ends_in_no_multiply_is_an_error() {
    let chain = |last| group(&[("DOT_IEEE", "L[2.0] L[3.0]"), (last, "L[5.0] L[7.0]")]);
    assert_eq!(colour(&clean(chain("MUL_IEEE")), &[]), [41.0; 4]);
    assert_refused(&chain("ADD"), 9, "dot-chain");
}

#[test]
fn a_reduction_that_is_taken_apart_keeps_its_exact_result() {
    let reduced = |op, slots: [&str; 4]| colour(&clean(group(&slots.map(|it| (op, it)))), &[])[0];
    let cancelling = ["I[0.5] I[0.5]", "I[0] I[0]", "L[4096.0] L[4096.0]", "-L[4096.0] L[4096.0]"];
    assert_eq!(reduced("DOT4_IEEE", cancelling), 0.25);
    let zeros = ["-S1.x I[0]", "-S1.x I[0]", "-S1.x I[0]", "I[0] I[0]"];
    assert!(reduced("DOT4_IEEE", zeros).is_sign_positive());
    assert_eq!(reduced("MAX4", ["I[1.0]", "I[0]", "S1.x", "L[0x7fc00000]"]), 2.0);
}
