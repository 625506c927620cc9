use std::collections::BTreeSet;

use super::*;

const STAGE: Stage = Stage::Fragment;
const PLAIN: Language = Language { stage: STAGE, version: Version::DESKTOP_110 };
const SHADER: &str = "#version 100
#define GAIN 2.0 // loud
#define TWICE(x, y) (x + x)
struct Lamp { vec3 tint; float falloff; };
uniform Lamp lamp;
varying vec4 glow, glare[2];
float shade(in vec3 normal, /* 🎨 */ float level) { float hidden = normal.x; return hidden; }
void main() {
    float glint = max(1.0, glow.x), glow = 0.0; // float glossy;
    for (int i = 0; i < 2; i++) {
        ";

fn own(completions: Vec<Completion>) -> Vec<String> {
    let declared = completions.into_iter().filter(|it| it.is_declared);
    declared.map(|it| format!("{}: {}", it.name, it.detail)).collect()
}

/// The signatures of the call at the end of the shader, with the present argument.
fn call(typed: &str) -> Option<(Vec<String>, u32)> {
    let call = describe_call(PLAIN, &format!("{SHADER}{typed}"))?;
    let spelled = call.signatures.iter().map(|it| it.head.clone() + &parameter_list(it));
    Some((spelled.collect(), call.argument))
}

#[test]
fn the_names_in_scope_are_offered_but_not_the_one_being_typed() {
    assert_eq!(
        own(names(PLAIN, &format!("{SHADER}float gl"))),
        [
            "GAIN: 2.0",
            "Lamp: struct",
            "TWICE: (x, y)",
            "glare: vec4",
            "glint: float",
            "glow: float",
            "i: int",
            "lamp: Lamp",
            "main: ()",
            "shade: (in vec3 normal, float level)",
        ]
    );
    assert_eq!(own(members(PLAIN, SHADER)), ["falloff: float", "tint: vec3"]);
}

#[test]
fn built_ins_follow_the_last_version_line() {
    let offers = |text: &str, name: &str| names(PLAIN, text).iter().any(|it| it.name == name);
    assert!(offers(SHADER, "texture2D") && !offers(SHADER, "texture"));
    assert!(offers(SHADER, "highp") && !offers(SHADER, "gl_Position"));
    assert!(offers(&format!("{SHADER}\n[fragment shader]\n#version 300 es\n"), "texture"));
}

#[test]
fn without_a_version_line_built_ins_follow_the_version_that_the_compiler_assumes() {
    let offers = |text: &str, name: &str| {
        let program = crate::fixtures::program("nir", STAGE, text);
        let language = Language::of(&program, STAGE, slotscope::targets::TARGETS);
        names(language, "").iter().any(|it| it.name == name)
    };
    let plain = "void main() { smoo }";
    assert!(offers(plain, "smoothstep") && !offers(plain, "smooth") && !offers(plain, "texture"));
    assert!(offers("precision mediump float; void main() {}", "highp"));
    assert!(offers("void mainImage(out vec4 colour, in vec2 at) {}", "texture"));
    assert!(offers("[require]\nGLSL >= 1.30\n[fragment shader]\nvoid main() {}", "smooth"));
}

#[test]
fn the_innermost_known_call_is_described() {
    let (signatures, argument) = call("smoothstep(0.0, ").unwrap();
    assert_eq!((&*signatures[0], argument), ("T smoothstep(T low, T high, T x)", 1));
    let shade = vec!["float shade(in vec3 normal, float level)".to_owned()];
    assert_eq!(call("abs(shade(vec3(1.0, 2.0, "), Some((shade.clone(), 0)));
    assert_eq!(call("abs(shade(vec3(1.0, 2.0, 3.0), /* ), */"), Some((shade, 1)));
    assert_eq!(call("TWICE(1"), Some((vec!["TWICE(x, y)".to_owned()], 0)));
    assert_eq!(call("abs(1.0); if ("), None);

    let Call { start, help, .. } =
        describe_call(Language { version: Version::ES_300, ..PLAIN }, "/* 🎨 */ modf(").unwrap();
    assert_eq!(start, 9);
    assert!(help.ends_with("T is float or any vec."), "{help}");
}

#[test]
fn every_prefix_of_a_shader_gets_an_answer() {
    let text = format!("{SHADER}}} }} }} ) struct # define\n#version\n#extension x\nabs(/*");
    for (end, _) in text.char_indices() {
        assert!(names(PLAIN, &text[..end]).iter().any(|it| it.name == "vec4"), "{end}");
        let call = describe_call(PLAIN, &text[..end]);
        assert!(call.is_none_or(|call| (call.start as usize) < end));
    }
}

#[test]
fn every_line_of_help_is_about_a_built_in_and_fits_its_overloads() {
    let vocabularies =
        ["", "#extension GL_KHR_vulkan_glsl : enable", "#version 100\n#extension all : warn"]
            .map(|directives| Stage::ALL.map(|stage| Vocabulary::new(stage, directives)));
    let vocabularies = vocabularies.as_flattened();
    for (&name, entry) in help::BY_NAME.iter() {
        let prototypes = vocabularies.iter().flat_map(|it| it.prototypes(name));
        let counts: BTreeSet<_> = prototypes.map(|it| it.parameters.len()).collect();
        if counts.is_empty() {
            assert!(
                vocabularies.iter().flat_map(Vocabulary::variables).any(|it| it.0 == name),
                "{name}"
            );
        } else {
            let lists = entry.parameters.split(';');
            assert_eq!(counts, lists.map(|it| it.split_whitespace().count()).collect(), "{name}");
        }
    }
}

/// The editor colours the text before the compiler has been downloaded, so it needs a copy of these.
#[test]
fn the_highlighter_has_the_compilers_words() {
    let file = testing::read_text(&testing::project_path("web/glue/words.ts"));
    let lists: Vec<BTreeSet<String>> = (file.split('`').skip(1).step_by(2))
        .map(|list| list.split_whitespace().map(str::to_owned).collect())
        .collect();
    let vocabulary = Vocabulary::new(STAGE, "");
    assert_eq!(lists, [vocabulary.keywords().collect(), vocabulary.types().collect()]);
}
