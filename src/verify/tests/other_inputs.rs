//! Programs that enter the compiler as an IR, and so have another source than NIR.

use base::trace::Settings;
use driver::exec::invoke::Assignments;
use driver::{InputFile, Request, Target};
use slotscope::targets::{CAYMAN, EVERGREEN, MALI400, METAL, NIR};
use testing::{project_path, read_text};

use crate::{Verdict, check};

fn request(name: &str, text: String, target: Target) -> Request {
    let file = InputFile { name: name.to_owned(), text, stage: None };
    let settings = Settings { record: true, ..Settings::default() };
    Request { settings, ..Request::new(vec![file], target) }
}

fn assert_agrees(text: &str, target: Target) {
    let compilation = driver::compile(&request("a.txt", text.to_owned(), target));
    let verdicts = check(&compilation, target, Assignments::default());
    assert!(matches!(verdicts[..], [(_, Verdict::Agree { .. })]), "{target:?}: {verdicts:?}");
}

/// The back end's first IR for a fragment shader, as text.
fn lowered(source: &str, target: Target) -> String {
    let compilation = driver::compile(&request("a.frag", source.to_owned(), target));
    let mut snapshots = compilation.records.iter().map(|record| &record.snapshot);
    let lowered = snapshots.find(|it| it.level() == base::trace::Level::Lowered);
    lowered.unwrap().listing().to_string()
}

const LONG_LOOP: &str = "uniform vec4 u; uniform float n;
void main() {
    vec4 x = u;
    for (float i = 0.0; i < 300.0 + min(n, 1.0); i++) x = -x.yzwx;
    gl_FragColor = x;
}";

#[test]
fn tints_text_agrees_on_every_target() {
    let rounding = "uniform vec4 u; void main() { gl_FragColor = sin(u) / pow(u.x, u.y); }";
    let indexing = "uniform int i; uniform vec4 u;
void main() { float a[2]; a[0] = u.x; a[1] = u.y; a[i] = u.z; gl_FragColor = vec4(a[0], a[1], 0, 1); }";
    let control = read_text(&project_path("src/metal/tests/control.tint"));
    for text in
        [LONG_LOOP, rounding, indexing].map(|it| lowered(it, METAL)).into_iter().chain([control])
    {
        for target in [METAL, NIR, EVERGREEN, CAYMAN, MALI400] {
            assert_agrees(&text, target);
        }
    }
}

#[test]
fn a_long_loop_in_sfn_text_is_not_taken_for_an_endless_one() {
    assert_agrees(&lowered(LONG_LOOP, EVERGREEN), EVERGREEN);
}
