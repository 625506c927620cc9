//! The check finds faults that are planted, and none in programs that only round differently.

use super::*;
use crate::driver::{self, Compilation, InputFile, Request, Target};
use crate::exec::invoke::Assignments;
use crate::source::Stage;

const CHIPS: [Target; 3] = [Target::Mali400, Target::Evergreen, Target::Cayman];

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
    for target in Target::ALL {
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
        "gl_FragColor = dFdx(v * u) + texture2D(s, v.xy * u.xy);",
    ];
    for target in Target::ALL {
        for body in bodies {
            let verdict = verdict(&compile(body, target), target);
            assert!(!matches!(verdict, Verdict::Mismatch(_)), "{target:?}: {body}: {verdict:?}");
        }
    }
}

#[test]
fn a_defined_result_agrees_and_an_undefined_one_is_inconclusive() {
    for target in Target::ALL {
        let verdict = |body| verdict(&compile(body, target), target);
        assert!(matches!(verdict("gl_FragColor = v * u;"), Verdict::Agree { .. }));
        assert!(matches!(verdict("gl_FragColor = log(-1.0 - abs(v));"), Verdict::Inconclusive(_)));
    }
}

#[test]
fn each_planted_fault_is_blamed_on_its_own_pass_and_its_example_is_right_without_it() {
    for target in Target::ALL {
        for fault in target.faults() {
            let info = fault.info();
            let (name, text) = (info.example_path.to_owned(), info.example.to_owned());
            let mut request = Request::new(vec![InputFile { name, text, stage: None }], target);
            (request.settings.record, request.settings.validate) = (true, true);
            let sound = check(&driver::compile(&request), target, Assignments::default());
            assert!(matches!(sound[..], [(_, Verdict::Agree { .. })]), "{}: {sound:?}", info.name);
            request.settings.fault = Some(fault);
            let compilation = driver::compile(&request);
            let verdicts = check(&compilation, target, Assignments::default());
            let [(_, Verdict::Mismatch(mismatch))] = &verdicts[..] else {
                panic!("{} on {target:?}: {verdicts:?} {:?}", info.name, compilation.diagnostics);
            };
            let blamed = mismatch.record.map(|record| compilation.records[record].info.name);
            assert_eq!(blamed, Some(info.pass), "{} on {target:?}", info.name);
        }
    }
}
