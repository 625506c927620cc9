//! Long shaders come down to a few lines with the same symptom, and export as tests that show it.

use base::trace::{PlantedFault, Settings};
use driver::exec::invoke::Assignments;
use driver::exec::shader_test;
use driver::{InputFile, Request, Target};
use slotscope::targets::{MALI400, NIR, TARGETS};
use view::reduction::Symptom;

use super::Reducer;
use crate::export_shader_test;
use crate::tests::{all_faults, planted};

fn request(name: &str, text: &str, target: Target, fault: Option<PlantedFault>) -> Request {
    let file = InputFile { name: name.to_owned(), text: text.to_owned(), stage: None };
    let settings = Settings { fault, ..Settings::default() };
    Request { settings, ..Request::new(vec![file], target) }
}

/// Reduces in slices of 50 candidates, as the page does.
fn reduced(request: &Request) -> (Symptom, String) {
    let mut progress = Reducer::start(request, Assignments::default()).unwrap().progress;
    while !progress.is_done {
        let mut reducer = Reducer::resume(request, Assignments::default(), progress);
        reducer.work(50);
        progress = reducer.progress;
    }
    (progress.symptom, progress.texts.concat())
}

/// Hides a fault's example in a hundred lines of code that all affect its output.
fn padded(fault: PlantedFault) -> String {
    let output = if fault.example_path.ends_with(".vert") { "gl_Position" } else { "gl_FragColor" };
    let mut text = fault.example.replace("void main()", "void shade()");
    text += "#define GAIN 0.125\nuniform vec4 knob;\n";
    text += "vec4 bend(vec4 value, float by) {\n    vec4 bent = value.yzwx + by;\n    return min(bent, knob);\n}\n";
    text += "void main() {\n    vec4 extra = knob;\n";
    for turn in 0.. {
        if text.lines().count() >= 97 {
            break;
        }
        text += &match turn % 4 {
            0 => format!("    vec4 term{turn} = bend(extra, 0.{turn}5);\n"),
            1 => format!(
                "    if (knob.y > 0.{turn}) {{\n        extra.xy = term{}.zw;\n    }}\n",
                turn - 1
            ),
            2 => format!("    extra = max(extra, term{}) * 0.5;\n", turn - 2),
            _ => "    extra.z += knob.w * GAIN;\n".to_owned(),
        };
    }
    text + &format!("    shade();\n    {output} += extra * GAIN;\n}}\n")
}

fn targets_of(fault: PlantedFault) -> impl Iterator<Item = Target> {
    TARGETS.all().filter(move |target| target.faults().any(|it| it == fault))
}

#[test]
fn a_hundred_lines_with_each_fault_come_down_to_ten() {
    let is_thorough = testing::is_thorough();
    for fault in all_faults() {
        for target in targets_of(fault).take(if is_thorough { usize::MAX } else { 1 }) {
            let long = padded(fault);
            assert!(long.lines().count() >= 100);
            let (symptom, text) = reduced(&request(fault.example_path, &long, target, Some(fault)));
            assert!(
                matches!(&symptom, Symptom::Mismatch { pass, .. } if pass == fault.pass),
                "{symptom}"
            );
            assert!(text.lines().count() <= 10, "{} on {target:?}:\n{text}", fault.name);
            let again = request(fault.example_path, &text, target, Some(fault));
            assert_eq!(
                Reducer::start(&again, Assignments::default()).unwrap().progress.symptom,
                symptom
            );
        }
    }
}

#[test]
fn an_error_comes_down_to_its_cause_and_gains_no_others() {
    let text = padded(planted("pp-lost-clamp"))
        .replace("return min(bent, knob)", "return min(bent, knot)");
    let (symptom, text) = reduced(&request("a.frag", &text, NIR, None));
    assert!(matches!(symptom, Symptom::Error { errors: 1, .. }), "{symptom}");
    assert!(text.contains("knot") && text.lines().count() <= 3, "{text}");
}

#[test]
fn a_shader_test_loses_the_sections_that_play_no_part() {
    let fault = planted("pp-inverted-discard");
    let vertex =
        "attribute vec4 p; varying vec4 colour; void main() { gl_Position = p; colour = p; }";
    let text =
        format!("[vertex shader]\n{vertex}\n[fragment shader]\n{}\n[test]\nclear\n", fault.example);
    let (_, text) = reduced(&request("a.shader_test", &text, MALI400, Some(fault)));
    let headers: Vec<_> = text.lines().filter(|line| line.starts_with('[')).collect();
    assert_eq!(headers, ["[fragment shader]"], "{text}");
}

#[test]
fn text_that_does_not_parse_is_reduced_too_and_a_sound_program_is_refused() {
    for text in
        ["void main() { if ( ] do { for", "float a = (1.0 + ;\n#else\n} } é", "#if\n/* open"]
    {
        let (_, small) = reduced(&request("a.frag", text, NIR, None));
        assert!(small.len() < text.len(), "{small}");
    }
    let sound = request("a.frag", planted("pp-lost-clamp").example, MALI400, None);
    assert!(Reducer::start(&sound, Assignments::default()).is_err());
}

#[test]
fn a_definition_without_a_name_is_reduced_like_any_other_error() {
    let (symptom, text) = reduced(&request("a.frag", "#define # é\nvoid main() {}\n", NIR, None));
    assert!(matches!(symptom, Symptom::Error { .. }), "{symptom}");
    assert_eq!(text, "#define # é\n");
}

#[test]
fn an_error_about_a_stray_character_or_an_open_comment_survives_reduction() {
    for (cause, left) in [("\u{200b}", "\u{200b}\n"), ("/* never closed", "/*\n")] {
        let text = format!("uniform vec4 u;\nvoid main() {{ gl_FragColor = u; }}\n{cause}");
        assert_eq!(reduced(&request("a.frag", &text, NIR, None)).1, left);
    }
}

#[test]
fn an_exported_test_fails_with_the_fault_and_passes_without() {
    for fault in all_faults() {
        let target = targets_of(fault).next().unwrap();
        let faulty = request(fault.example_path, fault.example, target, Some(fault));
        let test = export_shader_test(&faulty, Assignments::default()).unwrap();
        let run = |fault| shader_test::run(request("a.shader_test", &test, target, fault));
        assert!(run(None).is_ok(), "{test}\n{:?}", run(None));
        assert!(matches!(run(Some(fault)), Err(shader_test::TestError::Failed(_))), "{test}");
    }
}

#[test]
fn an_exported_test_sets_no_input_that_a_driver_could_optimise_away() {
    let text =
        "attribute vec4 p, idle; uniform float k[3]; uniform vec4 spare; varying vec4 unread;
void main() { unread = idle * spare; gl_Position = vec4(p.x * -k[1], p.yzw); }";
    let faulty = request("a.vert", text, MALI400, Some(planted("gp-lost-negation")));
    let test = export_shader_test(&faulty, Assignments::default()).unwrap();
    let data = test.split_once("[vertex data]").unwrap().1;
    assert!(data.contains("k[1]") && data.contains(" p/"), "{test}");
    assert!(!["k[0]", "k[2]", "spare", "idle"].iter().any(|name| data.contains(name)), "{test}");
}
