//! Turns a failure into a `.shader_test`. Its probe expects what the source computes, so the test
//! passes on a correct compiler.

mod drawing;
mod inputs;
mod probe;
mod shaders;

use base::source::Stage;
use base::trace::Settings;
use driver::exec::invoke::{Assignments, NamedExecutor};
use driver::exec::shader_test::{self, TestError};
use driver::{Compilation, DetectedInput, InputFile, InputKind, Request, Target};
use view::reduction::Symptom;

use self::drawing::Drawing;
use self::shaders::Shaders;
use super::reduce::{symptom, with_records};
use super::{Harness, TestCase, log};

/// If the failing inputs change the colour by too little for eight bits to show, this many other
/// seeds are tried.
const OTHER_SEEDS: u32 = 12;
const PIXEL: u32 = 4;
const CLEAR_COLOUR: [f64; 4] = [0.2, 0.0, 0.6, 0.0];

/// Returns the text of the test, or a sentence that says why there is none.
pub fn export_shader_test(request: &Request, fixed: Assignments) -> Result<String, String> {
    let request = with_records(request);
    let found = symptom::diagnose(&request, fixed)?;
    let compilation = driver::compile(&request);
    if matches!(found, Symptom::Mismatch { .. }) {
        return drawn_test(&request, &compilation, fixed, &found);
    }
    let shaders = Shaders::of(&request)?;
    let link = if matches!(found, Symptom::Error { .. }) && request.compiler.is_none() {
        "error"
    } else {
        "success"
    };
    Ok(format!("{}{}[test]\nlink {link}\n", shaders.preamble(&found), shaders.sections()))
}

/// Why no test can draw a program of these files, whatever is wrong with it.
pub fn why_no_test(detected: &[DetectedInput]) -> Option<String> {
    let is_drawable = |stage: &Stage| matches!(stage, Stage::Vertex | Stage::Fragment);
    detected.iter().find_map(|DetectedInput { kind, stages }| match kind {
        InputKind::Glsl | InputKind::WebGl | InputKind::ShaderTest => {
            let other = stages.iter().find(|it| !is_drawable(it))?;
            Some(format!("an exported test cannot have a {} shader", other.name()))
        }
        _ => Some(format!(
            "a .shader_test takes only plain GLSL, and this is read as “{}”",
            kind.title()
        )),
    })
}

/// Finds a test that fails on this compiler, but passes on the source's NIR, and on this compiler
/// without a fault that is switched on.
pub(crate) fn drawn_test(
    request: &Request,
    compilation: &Compilation,
    fixed: Assignments,
    symptom: &Symptom,
) -> Result<String, String> {
    let Symptom::Mismatch { stage, search, .. } = symptom else {
        unreachable!("{symptom} is not drawn")
    };
    if let Some(reason) = why_no_test(&compilation.detected) {
        return Err(reason);
    }
    let (shaders, target) = (Shaders::of(request)?, request.target);
    let stage = Stage::from_short_name(stage).expect("`diagnose` names a stage by its short name");
    let (mismatch, _) = symptom::mismatch(compilation, request, stage, fixed, *search)
        .ok_or("the mismatch does not come again")?;
    let faulty = Settings { record: false, validate: false, ..request.settings.clone() };
    let sound = Settings { fault: None, ..faulty.clone() };
    let is_right =
        |text: &str| run(text, request, target.known().nir(), Settings::default()).is_ok();
    let fails = |drawing: &Drawing| match &request.compiler {
        None => matches!(
            run(&drawing.text(), request, target, faulty.clone()),
            Err(TestError::Failed(_))
        ),
        Some(_) => {
            let files = vec![InputFile {
                name: "export.shader_test".into(),
                text: drawing.text(),
                stage: None,
            }];
            let theirs = driver::compile(&Request { files, kind: None, ..request.clone() });
            theirs.succeeded()
                && log::draws_wrongly(&theirs, target, Assignments(&drawing.assignments))
        }
    };
    let finish = |mut drawing: Drawing| {
        if !fails(&drawing) || !is_right(&drawing.text()) {
            return None;
        }
        drawing.drop_idle_inputs(is_right);
        let text = drawing.text();
        (fails(&drawing)
            && (faulty.fault.is_none() || run(&text, request, target, sound.clone()).is_ok()))
        .then_some(text)
    };
    let others = (0..OTHER_SEEDS).map(|seed| TestCase { seed, ..TestCase::default() });
    let cases = [mismatch.case.clone()].into_iter().chain(others);
    let ways = cases.flat_map(|case| [(case.clone(), false), (case, true)]);
    let own = log::own_compilation(compilation, target);
    let (source, target_of_source) =
        own.as_ref().map_or((compilation, target), |own| (own, target.known().nir()));
    // Another compiler's log has other names for the outputs, so each of ours is tried.
    let mut names = match &own {
        Some(own) => NamedExecutor::source(own, stage)
            .iter()
            .flat_map(|it| &it.outputs)
            .map(|it| Some(it.name.clone()))
            .collect(),
        None => vec![mismatch.output.clone().map(|key| key.0)],
    };
    names.dedup();
    let ways = ways.flat_map(|way| names.iter().map(move |name| (way.clone(), name)));
    let mut drawings = ways.filter_map(|((case, is_scaled), name)| {
        let harness = Harness::new(source, target_of_source, stage, fixed)?;
        let drawing = shaders.drawing(harness, name.clone(), &case, is_scaled)?;
        Some(Drawing { shaders: shaders.preamble(symptom) + &drawing.shaders, ..drawing })
    });
    drawings
        .find_map(finish)
        .ok_or_else(|| "no drawing of these shaders shows the mismatch in a pixel".to_owned())
}

fn run(
    text: &str,
    original: &Request,
    target: Target,
    settings: Settings,
) -> Result<String, TestError> {
    let file = InputFile { name: "export.shader_test".into(), text: text.into(), stage: None };
    let defines = original.defines.clone();
    shader_test::run(Request { settings, defines, ..Request::new(vec![file], target) })
}
