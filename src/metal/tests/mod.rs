//! Compares the IR after every pass, and the MSL under clang, with the NIR interpreter.

mod clang;
mod passes;
mod reference;
mod text;

use std::path::Path;

use backend::{TargetEntry, Targets};
use base::machine::{Interface, NumberModel, Port, Slots};
use base::source::Stage;
use base::trace::{Level, Settings};
use clang::Batch;
use driver::{Compilation, InputFile, Request, Target, compile};
use reference::{Results, arbitrary_uniforms, difference};
use testing::{files_below, read_text, shared};

const TARGETS: Targets = Targets(&[
    TargetEntry::new("metal", "Metal", &[&crate::Metal]),
    TargetEntry::new("evergreen", "Evergreen", &[&r600::EVERGREEN]),
    TargetEntry::new("cayman", "Cayman", &[&r600::CAYMAN]),
]);
const METAL: Target = TARGETS.named("metal");
const EVERGREEN: Target = TARGETS.named("evergreen");
const CAYMAN: Target = TARGETS.named("cayman");
const NIR: Target = TARGETS.nir();

fn request(name: &str, text: &str, target: Target) -> Request {
    Request::new(
        vec![InputFile { name: name.to_owned(), text: text.to_owned(), stage: None }],
        target,
    )
}

fn recorded(name: &str, text: &str, target: Target) -> Compilation {
    let settings = Settings { validate: true, record: true, ..Settings::default() };
    let compilation = compile(&Request { settings, ..request(name, text, target) });
    assert!(compilation.succeeded(), "{name}: {:?}", compilation.diagnostics);
    compilation
}

fn msl(compilation: &Compilation, stage: Stage) -> String {
    compilation.stage(stage).unwrap().code().unwrap().assembly().to_string()
}

/// Runs each stage of each program as NIR, after every transform, and under clang.
fn all_agree(programs: impl Iterator<Item = (String, String)>) {
    let (mut batch, mut expectations) = (Batch::default(), Vec::new());
    for (name, text) in programs {
        let compilation = recorded(&name, &text, METAL);
        for stage in compilation.stages.iter().map(|compiled| compiled.stage) {
            let records = || compilation.records_of(stage);
            let nir = records().rfind(|record| record.snapshot.level() == Level::Nir);
            // Tint's text reaches Metal without NIR, so its NIR comes from another target.
            let other = nir.is_none().then(|| recorded(&name, &text, NIR));
            let nir = nir
                .or_else(|| other.as_ref()?.records_of(stage).find(|it| it.info.name == "lower_io"))
                .unwrap();
            let nir = nir.snapshot.executor(NumberModel::F32);
            let (interface, name) = (nir.interface(), format!("{name} ({})", stage.name()));
            let environment = arbitrary_uniforms(&interface.uniforms);
            let expected: Results = reference::run(&*nir, &environment).expect(&name);
            for record in records().filter(|record| record.snapshot.level() == Level::Lowered) {
                let actual =
                    reference::run(&*record.snapshot.executor(NumberModel::F32), &environment);
                let difference = difference(interface, &expected, &actual.expect(&name));
                assert_eq!(difference, None, "{name} after {}", record.info.name);
            }
            let msl = msl(&compilation, stage);
            batch.add(&name, &msl);
            batch.call(&msl, interface, &environment);
            expectations.push((name, interface.clone(), expected));
        }
    }
    let results = batch.run();
    assert!(!results.is_empty() && results.len() == expectations.len());
    let is_conclusive = |(_, interface, expected): &&(_, Interface, Results)| {
        let is_number = |slots: &Slots, port: &Port| {
            slots[port.location][usize::from(port.component)]
                .is_some_and(|bits| port.scalar.to_float(bits).is_finite())
        };
        expected
            .as_ref()
            .is_some_and(|slots| interface.outputs.iter().all(|port| is_number(slots, port)))
    };
    // A discard, poison or NaN proves little, so at most a tenth of the stages may end in one.
    assert!(10 * expectations.iter().filter(is_conclusive).count() >= 9 * expectations.len());
    let wrong =
        expectations.iter().zip(&results).filter_map(|((name, interface, expected), actual)| {
            Some(format!("{name}: {}", difference(interface, expected, actual)?))
        });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

fn named_text(path: impl AsRef<Path>) -> (String, String) {
    let path = path.as_ref();
    (path.display().to_string(), read_text(path))
}

const AWKWARD: &str = "#version 140
uniform int level, half_;
uniform vec3 thread;
uniform mat3 float3x3;
uniform float sampler[3];
uniform sampler1D texture1d;
struct Light { vec3 colour; int kind; };
uniform Light lights[4];
layout(std140) uniform Block { vec3 tight; float after; layout(row_major) mat2x3 rows; bool flag; };
out ivec4 constant_;
out vec4 device;
void main() {
    int huge = level * 1000000007 * half_ * 97;
    constant_ = ivec4(huge + huge, (-7 * level) % (half_ + 3), sign(-level), level << (half_ + 27));
    device = vec4(float3x3 * thread + tight + rows[1] + lights[level].colour, mod(-after * 7.0, 2.0));
    device += texture(texture1d, sampler[level - 1]) + round(float(level) + 0.5) + float(flag);
    device.x += float(lights[half_].kind);
}";

#[test]
fn later_features_compute_what_nir_does() {
    all_agree(files_below(&testing::project_path("tests/features")).iter().map(named_text));
}

#[test]
fn the_projects_shaders_compute_what_nir_does() {
    let tests = testing::project_path("tests/shaders");
    let files =
        ["basic", "emulated", "modern"].map(|folder| files_below(&tests.join(folder))).concat();
    let draws = files.iter().map(named_text).filter(|(_, text)| text.contains("\ndraw "));
    let own = [("awkward.frag", AWKWARD.to_owned()), ("chain.frag", long_chain())];
    all_agree(draws.chain(own.map(|(name, text)| (name.to_owned(), text))));
}

/// More arms than Metal's blocks can nest. The loop reaches one near each end, and the last `else`.
fn long_chain() -> String {
    let arm = |n| format!("if (key < {n}.5) {{ a = sin(a + v * {n}.0); b += a.x; }} else ");
    let arms: String = (0..300).map(arm).collect();
    format!(
        "varying vec4 v; void main() {{ vec4 a = v; float b = 1.0;
         for (float key = 2.0 + fract(v.x); key < 900.0; key += 290.0) {{ {arms} a *= b; }}
         gl_FragColor = a + b; }}"
    )
}

#[test]
fn every_application_compiles_under_clang() {
    let Some(apps) = shared("corpus/apps") else { return };
    let mut batch = Batch::default();
    for (name, text) in files_below(&apps).iter().map(named_text) {
        let compilation = compile(&request(&name, &text, METAL));
        assert!(compilation.succeeded(), "{name}: {:?}", compilation.diagnostics);
        compilation.stages.iter().for_each(|it| batch.add(&name, &msl(&compilation, it.stage)));
    }
    batch.check_syntax();
}

#[test]
fn every_sixth_application_computes_what_nir_does() {
    let Some(apps) = shared("corpus/apps") else { return };
    all_agree(files_below(&apps).iter().step_by(6).map(named_text));
}

#[test]
fn a_uniform_can_be_followed_to_the_entry_points_parameter() {
    let text = "uniform vec4 tint;\nvoid main() { gl_FragColor = tint; }";
    let compilation = recorded("a.frag", text, METAL);
    let source = compilation.stages[0].code().unwrap().assembly();
    for (offset, _) in text.match_indices("tint") {
        let covers =
            compilation.origins.sources().filter(|(_, span)| span.bytes().contains(&offset));
        let (selected, _) = covers.min_by_key(|(_, span)| span.bytes().len()).unwrap();
        let lit = compilation.origins.relatives(&[selected.id()]);
        let is_lit = |text: &str| {
            let line = source.lines.iter().find(|line| line.text.contains(text)).unwrap();
            line.tokens.iter().filter_map(|it| it.origin.or(line.origin)).any(|it| lit[it as usize])
        };
        assert!(is_lit("[[buffer(0)]]") && is_lit("float4 tint;"));
        assert!(!is_lit("using namespace") && !is_lit("return fragment_main_outputs"));
    }
}

#[test]
fn a_centroid_attribute_is_explained_as_an_interpolation() {
    let text = "#version 130\ncentroid in vec4 v; void main() { gl_FragColor = v; }";
    let source = recorded("a.frag", text, METAL).stages[0].code().unwrap().assembly();
    let line = source.lines.iter().find(|line| line.text.contains("[[centroid_")).unwrap();
    let mut helps = line.tokens.iter().filter_map(|token| token.help.as_deref());
    assert!(helps.any(|help| help.contains("interpolated at a point")));
}
