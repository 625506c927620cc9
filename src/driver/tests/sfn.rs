//! sfn text, and the strings of Mesa's r600 unit tests.

use base::machine::Port;
use driver::exec::invoke::NamedExecutor;
use driver::{Compilation, Target};
use slotscope::targets::{CAYMAN, EVERGREEN};
use testing::{files_below, read_text, shared};

use super::mesa_nir::outputs;
use super::{compile_text, damaged, disagreement, first_error, run_seeded};

/// A swap inside a group, a loop, an indexed array, a sum over four slots and a float literal.
const UNSCHEDULED: &str = "FS
CHIPCLASS EVERGREEN
# a comment
OUTPUT LOC:0 FRAG_RESULT:2 MASK:15
ARRAYS A1[2].x
SHADER
ALU MOV R7.x@free : KC0[0].x {WL}
ALU MOV R7.y@free : L[2.0] {WL}
ALU_GROUP_BEGIN
ALU MOV R7.x : R7.y {W}
ALU MOV R7.y : R7.x {WL}
ALU_GROUP_END
LOOP_BEGIN
IF (( ALU PRED_SETGT __.x@free : R7.x L[0x41200000] {LEP} PUSH_BEFORE ))
BREAK
ENDIF
ALU MULADD_IEEE R7.x : R7.x R7.x I[1.0] {WL}
LOOP_END
ALU MOV A1[0].x : I[0.5] {WL}
ALU MOV S2.x : I[1] {WL}
ALU MOV A1[S2.x].x : -|R7.y| {WL}
ALU DOT4_IEEE S3.z@group : A1[0].x R7.x + A1[1].x I[1.0] + I[0] I[0] + I[0].x I[0].x {WL}
ALU MOV CLAMP S3.x@group : R7.x {W}
EXPORT_DONE PIXEL 0 S3.zx01
";

#[test]
fn unscheduled_text_computes_what_it_says() {
    let compilation = compile_text(UNSCHEDULED, EVERGREEN);
    assert_eq!(outputs(&compilation, &[3.0]), [["FRAG_RESULT_COLOR = 10 1 0 1"]]);
    let assembly = compilation.stages[0].code().unwrap().assembly();
    let line = assembly.lines.iter().find(|line| line.text.contains("PRED_SETGT")).unwrap();
    let span = compilation.origins.spans()[line.origin.unwrap() as usize].unwrap();
    assert_eq!(compilation.sources.position(span).line, 14);
}

#[test]
fn a_fault_is_reported_at_its_line() {
    let error = |from, to| first_error(&UNSCHEDULED.replace(from, to), EVERGREEN);
    assert_eq!(
        error("R7.x R7.x I[1.0]", "R7.x"),
        (17, "MULADD_IEEE takes 3 operands, not 1".into())
    );
    assert_eq!(error("A1[S2.x]", "A1[S9.x]"), (21, "this instruction reads too early".into()));
    assert_eq!(error("EVERGREEN", "CAYMAN"), (2, "this sfn is for CAYMAN".into()));
}

#[test]
fn damaged_text_gives_code_or_a_diagnostic() {
    for text in damaged(UNSCHEDULED) {
        let compilation = compile_text(&text, EVERGREEN);
        assert!(!compilation.has_internal_error(), "{text}\n{:?}", compilation.diagnostics);
    }
}

/// The machine code's legality is checked as it is made.
fn compile_seed(name: &str) -> Option<(Compilation, Target)> {
    let text = read_text(&shared(&format!("seeds/sfn/{name}.txt"))?);
    let target = if text.contains("CHIPCLASS CAYMAN") { CAYMAN } else { EVERGREEN };
    Some((compile_text(&text, target), target))
}

#[test]
fn every_seed_becomes_legal_code_that_computes_what_its_text_does() {
    let Some(folder) = shared("seeds/sfn") else { return };
    let paths = files_below(&folder);
    let failure = |path: &std::path::PathBuf| {
        let name = path.file_stem()?.to_str()?;
        let (compilation, target) = compile_seed(name)?;
        let error = compilation.diagnostics.first().map(|it| format!("{it:?}"));
        let checked = || disagreement(&compilation, target);
        Some(format!("{name}: {}", error.or_else(checked)?))
    };
    let failures: Vec<_> = paths.iter().filter_map(failure).collect();
    let no_verdict = [
        // These texts declare no inputs, so they read local memory that nothing has written.
        "tes_optimized",
        "tes_optimized_pre_sched",
        "tes_optimized_sched",
        "tes_pre_op",
    ];
    assert_eq!(failures.len(), no_verdict.len(), "{failures:#?}");
    for (failure, name) in failures.iter().zip(no_verdict) {
        assert!(
            failure.starts_with(&format!(
                "{name}: inconclusive: on nearly all inputs the result is undefined"
            )),
            "{failure}"
        );
    }
    assert_eq!(paths.len(), 71);
}

#[test]
fn each_nir_seed_computes_what_its_sfn_partner_does() {
    let pairs = [
        ("add_add_1", "_expect_from_nir"),
        ("basic_interpolation", "_expect_from_nir"),
        ("glxgears_vs2", "_from_nir_expect"),
        ("gs_abs_float", "_expect"),
        ("red_triangle_fs", "_expect_from_nir"),
        ("shader_with_bany", "_expect_eg"),
        ("shader_with_local_array", "_expect"),
        ("tcs", "_from_nir_expect"),
        ("tes", "_from_nir_expect"),
        ("vs_nexted_loop", "_from_nir_expect"),
        ("vtx_for_tcs", "_from_nir_expect"),
    ];
    for (family, suffix) in pairs {
        let Some((nir, _)) = compile_seed(&format!("{family}_nir")) else { return };
        let (sfn, _) = compile_seed(&format!("{family}{suffix}")).unwrap();
        let [ours, partner] =
            [&nir, &sfn].map(|it| NamedExecutor::new(it.stages[0].executor().expect(family)));
        // One text calls the only colour `gl_FragColor`, and the other render target 0.
        let numbers = |program: &NamedExecutor, seed| {
            let rows = run_seeded(program, &ours.interface().uniforms, seed)
                .unwrap()
                .into_iter()
                .flatten();
            rows.flat_map(|row| row.into_values()).collect::<Vec<_>>()
        };
        assert!(
            ours.inputs
                .iter()
                .all(|port| partner.inputs.iter().any(|it: &Port| it.name == port.name))
        );
        let mut defined = 0;
        for seed in 0..16 {
            let (ours, partner) = (numbers(&ours, seed), numbers(&partner, seed));
            // A texel outside its texture is poison in both.
            let agree = ours.iter().zip(&partner).all(|(&a, &b)| match a.zip(b) {
                Some((a, b)) => (a - b).abs() <= 1e-5 * (1.0 + a.abs()),
                None => a == b,
            });
            assert!(agree && ours.len() == partner.len(), "{family}: {ours:?} {partner:?}");
            defined += usize::from(ours.iter().any(Option::is_some));
        }
        assert!(defined >= 2, "{family}");
    }
}

#[test]
fn no_seed_needs_more_groups_than_mesa_gave_it() {
    // Mesa's groups, with one for each `IF`.
    let seeds = [
        ("basic_interpolation_orig", 5),
        ("basic_interpolation_orig_cayman", 3),
        ("fs_sched_tex_coord_init", 4),
        ("fs_with_loop_multislot_reuse", 6),
        ("shader_copy_prop_dont_kill_double_use", 7),
        ("shader_group_chan_pin_combined", 2),
        ("shader_with_bany_expect_eg", 18),
        ("shader_with_dest_array2", 6),
        ("shader_with_dest_array_opt_expect", 20),
        ("tes_optimized_pre_sched", 16),
        ("test_schedule_group", 6),
        ("vtx_for_tcs_pre_sched", 5),
    ];
    let groups = |(name, _)| {
        compile_seed(name).map(|it| it.0.stages[0].code().expect(name).stats().alu_groups.unwrap())
    };
    let Some(ours) = seeds.into_iter().map(groups).collect::<Option<Vec<_>>>() else { return };
    assert!(ours.iter().zip(seeds).all(|(&ours, (_, mesa))| ours <= mesa), "{ours:?}");
    assert!(ours.iter().sum::<u32>() < seeds.iter().map(|seed| seed.1).sum());
}

#[test]
fn a_group_that_the_chip_cannot_issue_is_the_texts_fault() {
    let slot = |lane, param| format!("ALU INTERP_XY S3.{lane} : R0.y Param{param}.{lane} {{W}}\n");
    let group = [slot('x', 1), slot('y', 0), slot('z', 0), slot('w', 0)].concat();
    let text = format!(
        "FS\nCHIPCLASS EVERGREEN\nOUTPUT LOC:0 FRAG_RESULT:4 MASK:15\nSYSVALUES R0.xy__\nSHADER\n\
         ALU_GROUP_BEGIN\n{group}ALU_GROUP_END\nEXPORT_DONE PIXEL 0 S3.xy01\n"
    );
    let compilation = compile_text(&text, EVERGREEN);
    assert!(!compilation.has_internal_error());
    assert!(compilation.diagnostics[0].message.contains("one-parameter"));
}

#[test]
fn an_operation_may_name_more_constants_than_a_group_can_read() {
    let text = "FS\nCHIPCLASS EVERGREEN\nOUTPUT LOC:0 FRAG_RESULT:4 MASK:15\nSHADER\n\
                ALU MULADD_IEEE S3.x : KC0[0].x KC0[1].x KC0[2].x {W}\n\
                EXPORT_DONE PIXEL 0 S3.x001\n";
    let compilation = compile_text(text, EVERGREEN);
    assert!(compilation.succeeded(), "{:?}", compilation.diagnostics);
}
