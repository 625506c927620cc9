//! NIR in Mesa's syntaxes and lowered forms.

use base::source::{Sources, Span};
use base::trace::Origins;
use driver::exec::invoke::{NamedExecutor, format_values, plain_resources, to_bits};
use driver::{Compilation, InputKind, Target};
use slotscope::targets::{CAYMAN, EVERGREEN, MALI400, METAL, NIR, TARGETS};
use testing::{files_below, read_text, shared};

use super::{compile_as, compile_text, damaged, disagreement, first_error};

/// A loop whose sum leaves it without a phi, in the older syntax and without indentation.
const OLD_SYNTAX: &str = "shader: MESA_SHADER_FRAGMENT
decl_var uniform INTERP_MODE_NONE int count (0, 0, 0)
decl_var uniform INTERP_MODE_NONE vec2 step (1, 1, 0)
decl_function main (0 params)
impl main {
decl_reg vec1 32 r0
decl_reg vec1 32 r1[2]
block block_0:
vec1 32 ssa_0 = load_const (0x00000000 /* 0.000000 */)
vec1 32 ssa_1 = load_const (0x00000001 /* 0.000000 */)
vec1 32 ssa_2 = intrinsic load_uniform (ssa_0) (0, 1, 34) /* count */
vec2 32 ssa_3 = intrinsic load_uniform (ssa_0) (1,1, 160)
r0 = mov ssa_0
r1[0] = mov ssa_0
r1[1] = mov ssa_0
loop {
vec1 32 ssa_4 = iand r0, ssa_1
vec1 32 ssa_5 = fadd r1[0 + ssa_4], abs(ssa_3.x)
r1[0 + ssa_4] = mov ssa_5
r0 = iadd r0, ssa_1
vec1 32 ssa_6 = ige32 r0, ssa_2
if ssa_6 {
break
} else {
}
}
vec1 32 ssa_7 = ffma.sat ssa_5, ssa_3.y, ssa_0
vec4 32 ssa_8 = vec4 r1[0], r1[1], ssa_5, ssa_7
intrinsic store_output (ssa_8, ssa_0) (0, 15, 0, 160, 130)
}
";

/// Floats for integers and booleans, uniforms by scalar, and the viewport applied.
const LIMA_VERTEX: &str = "some words of a web page
shader: MESA_SHADER_VERTEX\r
name: GLSL1\r
decl_var uniform INTERP_MODE_NONE none int pick (0, 0, 0)
decl_var uniform INTERP_MODE_NONE none vec2 sizes (1, 1, 0) = { 2.000000, 4.000000 }
decl_var shader_out INTERP_MODE_NONE none highp vec4 gl_Position (VARYING_SLOT_POS.xyzw, 0, 0)
decl_function main () (entrypoint)

impl main {
    block b0:   // preds:
    32     %0 = @decl_reg (num_components=1, num_array_elems=0, bit_size=32, divergent=1)
    32     %1 = load_const (0x00000000)
    32     %2 = load_const (0x3f800000 = 1.000000)
    32     %3 = @load_uniform (%1 (0x0)) (access=none, base=0, range=1, dest_type=int32)  // pick
    32     %4 = sge %3, %2 (1.000000)// preserve:sz
    if %4 {
        32     %5 = @load_uniform (%2 (0x3f800000)) (access=none, base=4, range=2, dest_type=float32)
                    @store_reg (%5, %0) (base=0, wrmask=x, legacy_fsat=0)
    } else {
                    @store_reg (%2 (0x3f800000), %0) (base=0, wrmask=x, legacy_fsat=0)
    }
    32     %6 = @load_reg (%0) (base=0, legacy_fabs=0, legacy_fneg=0)
    32x3   %7 = @load_viewport_scale
    32x3   %8 = @load_viewport_offset
    32     %9 = frcp %6
    32    %10 = fmul %3, %9
    32x3  %11 = fmul %10.xxx, %7
    32x3  %12 = fadd %11, %8
                @store_output (%12, %1 (0x0)) (base=0, wrmask=xyz, component=0, io location=VARYING_SLOT_POS slots=1, xfb())
                @store_output (%9, %1 (0x0)) (base=0, wrmask=x, component=3, io location=VARYING_SLOT_POS slots=1, xfb())
    block b1:
}
more words of the page
";

/// Phis, a run-time vertex index through the ring's offsets, and outputs that outlive a vertex.
const R600_GEOMETRY: &str = "shader: MESA_SHADER_GEOMETRY
input_primitive: TRIANGLES
vertices_out: 2
decl_var uniform INTERP_MODE_NONE none int count (0, 0, 0)
decl_function main () (entrypoint)
impl main {
    block b0:
    32    %0 = load_const (0x00000000)
    32    %1 = load_const (0x00000001 = 0.000000)
    32    %2 = @load_ubo_vec4 (%0 (0x0), %0 (0x0)) (access=none, base=0, component=0)
    32    %3 = i2f32 %2
               @store_output (%3, %0 (0x0)) (base=1, wrmask=x, component=1, io location=VARYING_SLOT_VAR0 slots=1)
    loop {
        block b1:
        32    %4 = phi b0: %0 (0x0), b4: %8
        32    %5 = ige32 %4, %2
        if %5 {
            block b2:
            break
        } else {
            block b3:
        }
        block b4:
        32    %6 = @r600_indirect_vertex_at_index (%4)
        32    %7 = @load_r600_per_vertex_input (%6) (base=0, component=3, io location=0 slots=1)
                   @store_output (%7, %0 (0x0)) (base=0, wrmask=x, component=0, io location=VARYING_SLOT_POS slots=1)
                   @emit_vertex (stream_id=0)
        32    %8 = iadd %4, %1 (0x1)
    }
    block b5:
}
";

/// The outputs of the last form of the only stage, with these values in the first uniforms' scalars.
pub fn outputs(compilation: &Compilation, uniforms: &[f64]) -> Vec<Vec<String>> {
    assert!(compilation.succeeded(), "{:?}", compilation.diagnostics);
    let program = NamedExecutor::new(compilation.stages[0].executor().unwrap());
    let table = &program.interface().uniforms;
    let mut resources = plain_resources(table);
    let scalars = table.uniforms.iter().flat_map(|it| it.indices().map(|index| (index, it.scalar)));
    for ((index, scalar), &value) in scalars.zip(uniforms) {
        resources.environment.buffers[0][index as usize] = to_bits(value, scalar);
    }
    let outputs = program.run(&program.plain_inputs(&Default::default()), &resources).unwrap();
    let mut outputs: Vec<_> = outputs.iter().flatten().map(format_values).collect();
    outputs.dedup();
    outputs
}

#[test]
fn the_older_syntax_has_registers_modifiers_and_positional_indices() {
    for target in [NIR, EVERGREEN, CAYMAN] {
        let compilation = compile_text(OLD_SYNTAX, target);
        assert_eq!(
            outputs(&compilation, &[3.0, -1.5, 0.25]),
            [["FRAG_RESULT_COLOR = 3 1.5 3 0.75"]]
        );
    }
}

#[test]
fn nir_lowered_for_lima_runs_on_every_chip() {
    for target in [NIR, MALI400, EVERGREEN] {
        let compilation = compile_text(LIMA_VERTEX, target);
        assert_eq!(outputs(&compilation, &[3.0]), [["gl_Position = 3 3 3 4"]]);
        assert_eq!(outputs(&compilation, &[-2.0]), [["gl_Position = -2 -2 -2 1"]]);
    }
}

#[test]
fn a_geometry_shader_lowered_for_r600_reads_the_ring() {
    let compilation = compile_text(R600_GEOMETRY, CAYMAN);
    assert_eq!(
        outputs(&compilation, &[2.0]),
        [["VARYING_SLOT_POS = 1", "VARYING_SLOT_VAR0 = - 2"]]
    );
    assert_eq!(disagreement(&compilation, CAYMAN), None);
}

#[test]
fn instructions_come_from_their_lines() {
    let compilation = compile_text(OLD_SYNTAX, NIR);
    let listing = compilation.records.last().unwrap().snapshot.listing();
    let line = listing.lines.iter().find(|line| line.text.contains("fsat")).unwrap();
    let span = compilation.origins.spans()[line.origin.unwrap() as usize].unwrap();
    assert_eq!(compilation.sources.text(span), "vec1 32 ssa_7 = ffma.sat ssa_5, ssa_3.y, ssa_0");
}

#[test]
fn a_fault_is_reported_at_its_line() {
    let error = |from, to| first_error(&R600_GEOMETRY.replace(from, to), NIR);
    assert_eq!(
        error("i2f32", "i2f64"),
        (11, "`i2f64` is not an operation that Slotscope has".into())
    );
    assert_eq!(
        error("ige32 %4", "ige32 %9"),
        (16, "value 9 is not defined before this line".into())
    );
    assert_eq!(error("b4: %8", "b3: %8"), (15, "this phi has no defined source for b4".into()));
    assert_eq!(error("%4, %2", "%4.xx, %2").0, 16);
    assert_eq!(error("b5:\n}", "b5:"), (30, "the text ends without a closing `}`".into()));
}

#[test]
fn damaged_text_gives_code_or_a_diagnostic() {
    for text in [OLD_SYNTAX, LIMA_VERTEX, R600_GEOMETRY].into_iter().flat_map(damaged) {
        let compilation = compile_text(&text, NIR);
        assert!(!compilation.has_internal_error(), "{text}\n{:?}", compilation.diagnostics);
    }
}

/// Each shader in the logs, with the target of its log.
fn logged_shaders() -> Option<impl Iterator<Item = (String, String, Target)>> {
    let logs = files_below(&shared("corpus/mesa/logs")?).into_iter();
    Some(logs.flat_map(|path| {
        let (name, text) = (path.display().to_string(), read_text(&path));
        let target = TARGETS.all().find(|it| name.contains(&format!("logs/{}", it.name())));
        let dumps = nir::read::dumps(&text).into_iter();
        dumps.map(move |dump| (name.clone(), text[dump.bytes].to_owned(), target.unwrap()))
    }))
}

#[test]
fn the_nir_of_every_mesa_log_is_read() {
    let Some(shaders) = logged_shaders() else { return };
    let mut count = 0;
    let failure = |(name, text, _): (String, String, _)| {
        count += 1;
        let mut sources = Sources::default();
        let span = Span::new(sources.add(&name, &text), 0..text.len());
        let error = nir::read::read(&text, span, &mut Origins::default()).err()?;
        Some(format!("{name}: {} at {:?}", error.message, error.span.map(|it| sources.text(it))))
    };
    let failures: Vec<_> = shaders.filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(count > 2000);
}

#[test]
fn a_sample_of_the_logs_compiles_to_what_its_nir_computes() {
    let Some(shaders) = logged_shaders() else { return };
    let applications = shaders.filter(|(_, text, _)| text.contains("name: GLSL"));
    let failure = |(name, text, target): (String, String, _)| {
        let compilation = compile_as(&text, target, Some(InputKind::Nir));
        let error = compilation.diagnostics.iter().find(|it| it.is_error());
        let why =
            error.map(|it| it.message.clone()).or_else(|| disagreement(&compilation, target))?;
        Some(format!("{name} {:?}: {why}", compilation.stages[0].stage))
    };
    let failures: Vec<_> = applications.step_by(13).filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// A fragment shader that stores four lanes to this slot after `location`.
fn stores_for_metal(location: &str, slot: u32) -> Compilation {
    let text = format!(
        "shader: MESA_SHADER_FRAGMENT\nimpl main {{\nblock b0:\n\
         32x4 %0 = @load_frag_coord\n32 %1 = load_const ({slot:#010x})\n\
         @store_output (%0, %1) (base=0, range=1, wrmask=xyzw, component=0, src_type=float32, \
         io location=FRAG_RESULT_{location} slots={})\nblock b1:\n}}\n",
        slot + 1
    );
    compile_text(&text, METAL)
}

#[test]
fn a_fragment_output_that_metal_has_no_place_for_is_refused() {
    let compilation = stores_for_metal("COLOR", 1);
    assert!(!compilation.has_internal_error(), "{:?}", compilation.diagnostics);
    assert!(compilation.diagnostics[0].message.contains("this input or output"));
}

#[test]
fn of_a_vector_that_is_stored_as_the_depth_metal_takes_the_first_lane() {
    let compilation = stores_for_metal("DEPTH", 0);
    assert!(compilation.succeeded(), "{:?}", compilation.diagnostics);
    let metal = compilation.stages[0].code().unwrap().assembly().to_string();
    assert!(metal.contains("gl_FragCoord.w).x;"), "{metal}");
}
