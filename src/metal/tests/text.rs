//! Tint's text: reading it, printing it, and taking it to every target.

use base::machine::{Environment, NumberModel, fragment_result};
use base::source::Stage;
use base::trace::Level;
use driver::compile;
use testing::{read_text, shared};

use super::clang::Batch;
use super::reference::{self, Results};
use super::{AWKWARD, all_agree, msl, recorded, request};
use crate::tests::{CAYMAN, EVERGREEN, METAL, NIR};

const CONTROL: &str = include_str!("control.tint");
const BUILT_INS: &str = include_str!("built_ins.tint");

/// Checks the colour for each setting of the first uniform, on every executor that the text reaches.
fn assert_colours(text: &str, cases: &[(&[i32], [f32; 4])]) {
    let mut batch = Batch::default();
    let colour =
        |results: Results| results.unwrap()[fragment_result::DATA].map(|it| it.map(f32::from_bits));
    for target in [METAL, NIR, EVERGREEN, CAYMAN] {
        let compilation = recorded("a.txt", text, target);
        let finished = compilation.stages[0].executor().unwrap();
        for &(values, expected) in cases {
            let table = &finished.interface().uniforms;
            let mut environment = Environment::new(table);
            for (index, &value) in table.uniforms[0].indices().zip(values) {
                environment.buffers[1][index as usize] = value as u32;
            }
            let run = |executor| colour(reference::run(executor, &environment).unwrap());
            assert_eq!(run(&*finished), expected.map(Some), "{target:?} with {values:?}");
            if target == METAL {
                for record in &compilation.records {
                    let results =
                        reference::run(&*record.snapshot.executor(NumberModel::F32), &environment);
                    assert_eq!(
                        colour(results.unwrap()),
                        expected.map(Some),
                        "after {}",
                        record.info.name
                    );
                }
                let msl = msl(&compilation, Stage::Fragment);
                batch.add("a.txt", &msl);
                batch.call(&msl, finished.interface(), &environment);
            }
        }
    }
    let expected: Vec<_> = cases.iter().map(|case| case.1.map(Some)).collect();
    assert_eq!(batch.run().into_iter().map(colour).collect::<Vec<_>>(), expected);
}

#[test]
fn the_failed_dump_is_red_only_with_the_right_uniforms() {
    let Some(path) = shared("seeds/tint-msl-failure.txt") else { return };
    let text = read_text(&path);
    let right = [8, 10, 1, 0, 2, 3, 4, 5, 6, 7, 9, 17, 11, 15, 16, 12, 13, 14, 18, 19];
    let wrong = [(0, 7), (4, 0), (5, 4)].map(|(index, value)| {
        let mut values = right;
        values[index] = value;
        values
    });
    let mut cases = vec![(&right[..], [1.0, 0.0, 0.0, 1.0]), (&[0; 20], [0.0; 4])];
    cases.extend(wrong.iter().map(|values| (&values[..], [0.0; 4])));
    assert_colours(&text, &cases);

    let msl = msl(&recorded("a.txt", &text, METAL), Stage::Fragment);
    let mut at_module_scope =
        msl.lines().skip(2).filter(|line| line.starts_with(char::is_alphabetic));
    assert!(at_module_scope.all(|line| line.ends_with(['{', '('])), "{msl}");
}

#[test]
fn switches_parameters_and_early_returns_compute_alike_everywhere() {
    // The fixture gives (swapped pair, early return, guarded quotient).
    assert_colours(
        CONTROL,
        &[
            (&[0, 0], [1.0, 2.0, 10.0, 7.0]),
            (&[1, 2], [2.0, 1.0, 10.0, 3.0]),
            (&[4, -1], [1.0, 2.0, -4.0, -7.0]),
            (&[2, 7], [1.0, 2.0, 21.0, 1.0]),
        ],
    );
}

#[test]
fn matrices_textures_and_built_ins_compute_alike_everywhere() {
    all_agree([("a.txt".to_owned(), BUILT_INS.to_owned())].into_iter());
}

#[test]
fn the_text_after_every_transform_reads_back_and_compiles() {
    let mut batch = Batch::default();
    for (name, text) in [("a.txt", CONTROL), ("a.frag", AWKWARD)] {
        let compilation = recorded(name, text, METAL);
        for record in compilation.records.iter().filter(|it| it.snapshot.level() == Level::Lowered)
        {
            let again = recorded(record.info.name, &record.snapshot.listing().to_string(), METAL);
            assert_eq!(again.records[0].snapshot.size(), record.snapshot.size());
            batch.add(record.info.name, &msl(&again, Stage::Fragment));
        }
    }
    batch.check_syntax();
}

#[test]
fn a_struct_that_is_used_in_two_layouts_reads_back() {
    let compilation = recorded("a.txt", BUILT_INS, METAL);
    let mut records = compilation.records_of(Stage::Vertex);
    let record = records.find(|it| it.info.name == "buffer_layout").unwrap();
    let text = record.snapshot.listing().to_string();
    assert!(text.contains("Camera = struct") && text.contains("Camera_1 = struct"), "{text}");
    assert_eq!(recorded("b.txt", &text, METAL).records[0].snapshot.size(), record.snapshot.size());
}

#[test]
fn what_the_targets_cannot_run_is_an_error_at_its_line() {
    let structs = "U = struct @align(16) {\n a:vec3<f32> @offset(0)\n}\n\
                   H = struct @align(4) {\n p:ptr<uniform, U, read> @offset(0)\n}\n";
    let buffer = "%u:ptr<uniform, U, read> [@binding_point(0, 0)]";
    let texture = "%t:texture_2d<f32> [@binding_point(0, 0)], %s:sampler [@binding_point(0, 1)]";
    let sample = "%1:vec4<f32> = textureSample %t, %s, vec2<f32>(0.5f), vec2<i32>(257i, 0i)";
    let pointers = "%1:array<ptr<uniform, U, read>, 2> = construct %u, %u";
    let combined = "%t:glsl.sampler2D [@binding_point(0, 0)]";
    for (stage, parameters, inst, line, message) in [
        ("fragment", "%x:void", "discard", 7, "a parameter of type `void`"),
        ("fragment", combined, "discard", 7, "a parameter of type `glsl.sampler2D`"),
        ("vertex", "", "discard", 9, "only in a fragment shader"),
        ("vertex", "", "%1:f32 = dpdx 1.0f", 9, "only in a fragment shader"),
        ("fragment", texture, sample, 9, "a texel offset from -128 to 127"),
        ("fragment", buffer, pointers, 9, "`construct` cannot take"),
        ("fragment", buffer, "%1:H = construct %u", 5, "needs packing or padding"),
    ] {
        let text = format!(
            "{structs}%main = @{stage} func({parameters}):void {{\n$B1: {{\n{inst}\nret\n}}\n}}\n"
        );
        let compilation = compile(&request("a.txt", &text, METAL));
        let error = &compilation.diagnostics[0];
        assert!(error.message.contains(message), "{text}{}", error.message);
        assert_eq!(compilation.sources.position(error.span.unwrap()).line, line, "{text}");
    }
}

#[test]
fn a_mistake_is_an_error_at_its_line() {
    for (right, wrong, message) in [
        ("add %i, 1i", "add %i, 1u", "cannot take (i32, u32)"),
        ("add %i, 1i", "add %j, 1i", "`%j` is not defined"),
        ("add %i, 1i", "frobnicate %i", "not a supported instruction"),
        ("exit_switch 10i", "exit_switch", "must supply (i32)"),
        ("exit_switch 10i", "exit_loop", "cannot leave"),
        ("convert %picked", "convert %i", "cannot see"),
        ("%twice:i32 = mul %n, 2i", "%twice:i32 = call %pick, %n", "recursive"),
        ("ptr<private", "ptr<storage", "expected `function`"),
    ] {
        let line = CONTROL.lines().position(|line| line.contains(right)).unwrap() as u32 + 1;
        let compilation = compile(&request("a.txt", &CONTROL.replacen(right, wrong, 1), METAL));
        let error = &compilation.diagnostics[0];
        assert!(error.message.contains(message), "{wrong}: {}", error.message);
        assert_eq!(compilation.sources.position(error.span.unwrap()).line, line, "{wrong}");
    }
}

#[test]
fn no_missing_line_causes_an_internal_error() {
    for missing in 0..CONTROL.lines().count() {
        let mut lines: Vec<_> = CONTROL.lines().collect();
        lines.remove(missing);
        for target in [METAL, NIR] {
            let mut request = request("a.txt", &lines.join("\n"), target);
            request.settings.validate = true;
            let compilation = compile(&request);
            assert!(!compilation.has_internal_error(), "{missing}: {:?}", compilation.diagnostics);
        }
    }
}
