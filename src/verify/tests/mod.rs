//! The check finds faults that are planted, and none in programs that only round differently.

mod hard_inputs;
mod other_inputs;
mod proof;

use base::source::Stage;
use base::trace::PlantedFault;
use driver::exec::invoke::{Assignment, Assignments};
use driver::{Compilation, InputFile, Request, Target};
use slotscope::targets::{CAYMAN, EVERGREEN, MALI400, TARGETS};

use crate::*;

/// Every fault of every target, once.
pub fn all_faults() -> Vec<PlantedFault> {
    let mut faults = Vec::from_iter(TARGETS.all().flat_map(Target::faults));
    faults.sort_by_key(|fault| fault.name);
    faults.dedup();
    faults
}

pub fn planted(name: &str) -> PlantedFault {
    all_faults().into_iter().find(|fault| fault.name == name).unwrap()
}

const CHIPS: [Target; 3] = [MALI400, EVERGREEN, CAYMAN];

fn compile(body: &str, target: Target) -> Compilation {
    let text =
        format!("varying vec4 v; uniform vec4 u; uniform sampler2D s; void main() {{ {body} }}");
    let file = InputFile { name: "a.frag".to_owned(), text, stage: None };
    let mut request = Request::new(vec![file], target);
    request.settings.record = true;
    let compilation = driver::compile(&request);
    assert!(compilation.succeeded(), "{:?}", compilation.diagnostics);
    compilation
}

fn verdict(compilation: &Compilation, target: Target) -> Verdict {
    let [(Stage::Fragment, verdict)] = &check(compilation, target, Assignments::default())[..]
    else {
        panic!("there is one stage");
    };
    verdict.clone()
}

fn mismatch(compilation: &Compilation, target: Target) -> Mismatch {
    match verdict(compilation, target) {
        Verdict::Mismatch(mismatch) => *mismatch,
        other => panic!("{target:?}: {other:?}"),
    }
}

/// Each is a program, and what a faulty compiler might make of it.
const FAULTS: [(&str, &str); 5] = [
    ("gl_FragColor = v * u;", "gl_FragColor = v * u * vec4(1, 1, 1.03, 1);"),
    ("gl_FragColor = v.x < u.x ? v : -v;", "gl_FragColor = v.x < u.x ? v : abs(v);"),
    ("if (v.x < u.x) discard; gl_FragColor = v;", "if (v.x > u.x) discard; gl_FragColor = v;"),
    ("gl_FragColor = texture2D(s, v.xy) + v;", "gl_FragColor = texture2D(s, v.yx) + v;"),
    ("gl_FragColor = v + u;", "vec4 t; t.xyz = u.xyz; gl_FragColor = v + t;"),
];

#[test]
fn wrong_machine_words_are_told_from_right_passes() {
    for target in CHIPS {
        for (right, wrong) in FAULTS {
            let mut compilation = compile(right, target);
            compilation.stages = compile(wrong, target).stages;
            let mismatch = mismatch(&compilation, target);
            assert_eq!(mismatch.record, None, "{target:?}: {wrong}");
            assert_ne!(mismatch.expected, mismatch.found);
        }
    }
}

#[test]
fn the_first_wrong_pass_is_blamed() {
    for target in TARGETS.all() {
        let (right, wrong) = FAULTS[0];
        let (right, mut spliced) = (compile(right, target), compile(wrong, target));
        let changed = (0..right.records.len()).filter(|&index| right.records[index].changed);
        let culprit = changed.max().unwrap();
        let wrong_tail = spliced.records.iter().rfind(|record| record.changed).unwrap().clone();
        spliced.records =
            right.records[..culprit].iter().cloned().chain([wrong_tail.clone()]).collect();
        let mismatch = mismatch(&spliced, target);
        assert_eq!(mismatch.record, Some(culprit));
        assert_eq!(
            mismatch.summary,
            format!("gl_FragColor.z is wrong after the pass {}", wrong_tail.info.name)
        );
    }
}

#[test]
fn rounding_and_undefined_results_raise_no_alarm() {
    let bodies = [
        "gl_FragColor = (v + 1000.0) - 1000.0 + u;",
        "gl_FragColor = vec4(mod(floor(v.x * 50.0), 3.0), floor(v.y / u.y), v.zw);",
        "gl_FragColor = vec4(pow(v.x - 0.5, 2.0), clamp(sqrt(v.y - 0.5), 0.0, 1.0), v.zw);",
        "gl_FragColor = vec4(fract(sin(v.x * 12.9) * 43758.5), u[int(v.y * 9.0)], v.zw);",
        "gl_FragColor = vec4(sqrt(sin(v.x * 900.0)) * step(9.0, u.x), v.yzw);",
        "vec4 a = u / 3.0; gl_FragColor = vec4(mix(a, a, v) == a && mix(a, a, v.wzyx) == a);",
        "vec4 big = floor(v * 9.0) * 2047.0 + 9000.0; gl_FragColor = big - floor(big / 289.0) * 289.0 + u / 3.0 - 100.0 * floor(v);",
        "gl_FragColor = dFdx(v * u) + texture2D(s, v.xy * u.xy);",
    ];
    for target in TARGETS.all() {
        for body in bodies {
            let verdict = verdict(&compile(body, target), target);
            assert!(!matches!(verdict, Verdict::Mismatch(_)), "{target:?}: {body}: {verdict:?}");
        }
    }
}

#[test]
fn a_defined_result_agrees_and_an_undefined_one_is_inconclusive() {
    for target in TARGETS.all() {
        let verdict = |body| verdict(&compile(body, target), target);
        assert!(matches!(verdict("gl_FragColor = v * u;"), Verdict::Agree { .. }));
        assert!(matches!(
            verdict("gl_FragColor = log(-1.0 - abs(v));"),
            Verdict::Inconclusive { .. }
        ));
    }
}

#[test]
fn each_planted_fault_is_blamed_on_its_own_pass_and_its_example_is_right_without_it() {
    for target in TARGETS.all() {
        for fault in target.faults() {
            let (name, text) = (fault.example_path.to_owned(), fault.example.to_owned());
            let mut request = Request::new(vec![InputFile { name, text, stage: None }], target);
            (request.settings.record, request.settings.validate) = (true, true);
            let sound = check(&driver::compile(&request), target, Assignments::default());
            assert!(matches!(sound[..], [(_, Verdict::Agree { .. })]), "{}: {sound:?}", fault.name);
            request.settings.fault = Some(fault);
            let compilation = driver::compile(&request);
            let verdicts = check(&compilation, target, Assignments::default());
            let [(_, Verdict::Mismatch(mismatch))] = &verdicts[..] else {
                panic!("{} on {target:?}: {verdicts:?} {:?}", fault.name, compilation.diagnostics);
            };
            let blamed = mismatch.record.map(|record| compilation.records[record].info.name);
            assert_eq!(blamed, Some(fault.pass), "{} on {target:?}", fault.name);
            assert!(mismatch.culprit.is_some(), "{} on {target:?}", fault.name);
        }
    }
}

#[test]
fn inputs_are_steered_to_sides_that_chance_does_not_reach() {
    let conditions = [
        "v.x * 3.0 + u.y > 500.0",
        "u.z == 7.0 && v.w < -40.0",
        "int(u.x) == 13",
        "texture2D(s, v.xy).a == 0.0",
    ];
    for target in CHIPS {
        for condition in conditions {
            let body = |rare| format!("gl_FragColor = {condition} ? vec4({rare}) : fract(v);");
            let mut compilation = compile(&body("0.25"), target);
            assert!(matches!(verdict(&compilation, target), Verdict::Agree { .. }), "{condition}");
            compilation.stages = compile(&body("0.75"), target).stages;
            assert_eq!(
                mismatch(&compilation, target).found,
                ["gl_FragColor = 0.75 0.75 0.75 0.75"]
            );
        }
    }
}

#[test]
fn coverage_leaves_out_the_words_that_fixed_inputs_skip() {
    let body = "vec4 x = v; for (float i = 0.0; i < u.x; i++) x = fract(x * v); gl_FragColor = x;";
    for target in CHIPS {
        let compilation = compile(body, target);
        let coverage =
            |fixed: &[Assignment]| match check(&compilation, target, Assignments(fixed))[0] {
                (_, Verdict::Agree { coverage: Some(coverage), .. }) => coverage,
                ref other => panic!("{other:?}"),
            };
        let (free, fixed) = (coverage(&[]), coverage(&["u=0".parse().unwrap()]));
        assert_eq!(free.run, free.words, "{target:?}");
        assert!(0 < fixed.run && fixed.run < free.run, "{target:?}: {fixed:?}");
    }
}

fn compile_pair(vertex: &str, fragment: &str) -> Compilation {
    let file = |name: &str, before: &str, body: &str| InputFile {
        name: name.to_owned(),
        text: format!("{before} varying vec4 a, b; void main() {{ {body} }}"),
        stage: None,
    };
    let files = vec![file("a.vert", "attribute vec4 p;", vertex), file("a.frag", "", fragment)];
    let mut request = Request::new(files, EVERGREEN);
    request.settings.record = true;
    driver::compile(&request)
}

#[test]
fn setting_a_varying_that_linking_has_folded_raises_no_alarm() {
    let compilation =
        compile_pair("gl_Position = p; a = p; b = vec4(0.5);", "gl_FragColor = a * b;");
    let fixed = ["b=1,2,3,4".parse().unwrap()];
    for (_, verdict) in check(&compilation, EVERGREEN, Assignments(&fixed)) {
        assert!(matches!(verdict, Verdict::Agree { .. }), "{verdict:?}");
    }
}

#[test]
fn stages_that_pack_their_varyings_differently_mismatch() {
    let vertex = "gl_Position = p; a = p * p; b = p + p.yzwx;";
    let mut compilation = compile_pair(vertex, "gl_FragColor = a * b;");
    compilation.stages[1] = compile_pair(vertex, "gl_FragColor = b;").stages.remove(1);
    let verdicts = check(&compilation, EVERGREEN, Assignments::default());
    let Verdict::Mismatch(mismatch) = &verdicts[0].1 else { panic!("{verdicts:?}") };
    assert_eq!(mismatch.summary, "the fragment shader reads b.w where a.w lies");
}

#[test]
fn a_mismatch_names_the_operation_and_its_case_makes_the_same_inputs_again() {
    let fault = planted("pp-lost-clamp");
    let (name, text) = (fault.example_path.to_owned(), fault.example.to_owned());
    let mut request = Request::new(vec![InputFile { name, text, stage: None }], MALI400);
    request.settings.record = true;
    request.settings.fault = Some(fault);
    let compilation = driver::compile(&request);
    let mismatch = mismatch(&compilation, MALI400);
    assert!(mismatch.culprit.as_ref().is_some_and(|it| it.text.contains("`mul")), "{mismatch:?}");

    let harness = Harness::new(&compilation, MALI400, Stage::Fragment, Assignments::default());
    let (harness, case) = (harness.unwrap(), TestCase { seed: 999, ..mismatch.case });
    let vector = harness.test_vector(&case).unwrap();
    let outputs = harness.final_code().unwrap().run(&vector.inputs, &vector.resources).unwrap();
    assert_eq!(output_lines(Stage::Fragment, &outputs, case.thread), mismatch.found);
}
