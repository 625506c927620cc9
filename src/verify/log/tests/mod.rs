//! Logs, from the text to the word at fault.

mod habits;
mod mesa;
mod own;

use base::source::Stage;
use base::trace::PlantedFault;
use driver::exec::invoke::Assignments;
use driver::log::{self, Log};
use driver::{Compilation, InputFile, Request, Target, compile};
use slotscope::targets::{CAYMAN, EVERGREEN, MALI400, TARGETS};

use crate::{Verdict, check};

const CHIPS: [Target; 3] = [MALI400, EVERGREEN, CAYMAN];

fn request(name: &str, text: &str, target: Target) -> Request {
    let file = InputFile { name: name.into(), text: text.into(), stage: None };
    let mut request = Request::new(vec![file], target);
    request.settings.record = true;
    request
}

/// Our own compilation of a program, as a log.
fn log_of(name: &str, source: &str, target: Target, fault: Option<PlantedFault>) -> String {
    let mut request = request(name, source, target);
    request.settings.fault = fault;
    let compilation = compile(&request);
    let stages = compilation.stages.iter().filter(|compiled| compiled.succeeded);
    stages.filter_map(|compiled| log::write(&compilation, target, compiled.stage)).collect()
}

fn import_shader(text: &str, log_shader: Option<u32>) -> (Compilation, Target) {
    let target = Log::of(text, TARGETS).map_or(MALI400, |log| log.target);
    (compile(&Request { log_shader, ..request("log.txt", text, target) }), target)
}

fn import(text: &str) -> Compilation {
    import_shader(text, None).0
}

fn verdicts(text: &str, shader: Option<u32>) -> Vec<(Stage, Verdict)> {
    let (compilation, target) = import_shader(text, shader);
    assert!(compilation.stages.iter().all(|stage| stage.imported.is_some()));
    check(&compilation, target, Assignments::default())
}

fn agrees(text: &str) -> bool {
    let verdicts = verdicts(text, None);
    !verdicts.is_empty() && verdicts.iter().all(|(_, it)| matches!(it, Verdict::Agree { .. }))
}

/// What the check says of the word at fault in the only stage that has one.
fn culprit(text: &str) -> String {
    let culprits = verdicts(text, None).into_iter().filter_map(|(_, verdict)| match verdict {
        Verdict::Mismatch(mismatch) => Some(mismatch.culprit.expect("a word at fault").text),
        _ => None,
    });
    let [only] = <[String; 1]>::try_from(culprits.collect::<Vec<_>>()).expect("one mismatch");
    only
}

fn warnings(compilation: &Compilation) -> Vec<&str> {
    assert!(compilation.succeeded(), "{:?}", compilation.diagnostics);
    compilation.diagnostics.iter().map(|warning| warning.message.as_str()).collect()
}

fn dwords(compilation: &Compilation) -> Vec<Vec<u32>> {
    compilation.stages.iter().filter_map(|it| Some(it.code()?.dwords().to_vec())).collect()
}

/// Builds every view, none of which may panic.
fn show(compilation: &Compilation) {
    assert!(!compilation.has_internal_error(), "{:?}", compilation.diagnostics);
    for code in compilation.stages.iter().filter_map(|stage| stage.code()) {
        let (grid, chart) = (code.schedule(), code.registers());
        assert!(!code.assembly().lines.is_empty() && !code.encoding().rows.is_empty());
        assert!(!grid.rows.is_empty() && code.stats().size().is_some());
        assert!(chart.ranges.iter().all(|range| (range.last_step as usize) < chart.steps.len()));
    }
}
