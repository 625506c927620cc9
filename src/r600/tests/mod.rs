//! Tests of the whole back end, and what they share.

mod cube;
mod passes;
mod refusals;
mod shaders;
mod text;
mod views;

use backend::{TargetEntry, Targets};
use base::source::Stage;
use base::trace::Settings;
use driver::exec::invoke::Assignments;
use driver::{Compilation, Target};
use testing::{Given, clean, code, compile_alone, shade};
use verify::{Verdict, check};

const TARGETS: Targets = Targets(&[
    TargetEntry::new("evergreen", "Evergreen", &[&crate::EVERGREEN]),
    TargetEntry::new("cayman", "Cayman", &[&crate::CAYMAN]),
]);
const EVERGREEN: Target = TARGETS.named("evergreen");
const CAYMAN: Target = TARGETS.named("cayman");

const CHIPS: [Target; 2] = [EVERGREEN, CAYMAN];

/// Compiles a lone fragment shader of GLSL 3.30.
fn try_compile(target: Target, body: &str, settings: Settings) -> Compilation {
    let text = format!("#version 330\nout vec4 colour;\n{body}");
    compile_alone(target, Stage::Fragment, &text, settings)
}

fn compile_with(target: Target, body: &str, settings: Settings) -> Compilation {
    clean(try_compile(target, body, settings))
}

fn compile_plainly(target: Target, body: &str) -> Compilation {
    compile_with(target, body, Settings::default())
}

fn colour(compilation: &Compilation, given: Given) -> Vec<f64> {
    shade(code(compilation).executor(), given).unwrap()
}

/// Checks that every pass, and the machine words, agree with the shader's first NIR on seeded
/// inputs.
fn assert_agrees(target: Target, body: &str, settings: Settings) {
    let compilation = compile_with(target, body, settings.clone());
    let verdicts = check(&compilation, target, Assignments(&[]));
    assert!(
        matches!(verdicts[..], [(_, Verdict::Agree { .. })]),
        "{verdicts:?}\n{target:?} {settings:?}\n{body}"
    );
}
