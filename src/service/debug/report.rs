//! A bug report in Markdown, whose link opens on the failure.

use driver::Targets;
use driver::exec::invoke::Assignments;
use protocol::debug::{Export, Finding};
use protocol::message::Pointer;
use protocol::{Mode, State, link};
use verify::Mismatch;

use crate::check::{Checked, check_program};
use crate::explore::{self, Analysis};
use crate::external::{self, Live};
use crate::program::assignments;

/// A longer source, such as a log, is left to the link.
const MOST_QUOTED_LINES: usize = 200;

/// `page` is the explorer's address.
pub fn export(mut state: State, page: &str, live: Live, targets: Targets) -> Export {
    if let Some(compiler) = live.filter(|_| state.program.options.external) {
        state.program.logged = external::run(&state.program, &**compiler, targets);
    }
    let (analysis, outcome) = explore::compile(&state.program, targets);
    // A fault on purpose has no part in code that was only read.
    if outcome.log.as_ref().is_some_and(|log| !log.imported.is_empty()) {
        state.program.options.fault = None;
    }
    let program = state.program.clone();
    (state.mode, state.build) = (Mode::Debug, Some(outcome.build));
    let Checked { report, mismatch } = check_program(&program, targets);
    let finding = report.stages.iter().flatten().find_map(|check| check.finding.as_ref());
    if let Some((finding, analysis)) = finding.zip(analysis) {
        open_on(&mut state, finding, &analysis);
    }
    let test = external::request(&program, live, targets).and_then(|request| {
        let fixed = assignments(&program.options.inputs)?;
        verify::export_shader_test(&request, Assignments(&fixed))
    });

    let problems = outcome.problems.iter().map(|problem| problem.message.clone());
    let mut report = match &mismatch {
        Some(mismatch) => describe(mismatch),
        None if outcome.problems.is_empty() => "# No mismatch found\n\n".to_owned(),
        None => format!("# A diagnostic\n\n{}", fenced("text", &problems.collect::<Vec<_>>())),
    };
    report += &format!("[Open it in Slotscope](<{page}#{}>)\n\n", link::encode(&state));
    report += &format!("## Build\n\n{}", fenced("text", &build(&state)));
    if let Some(mismatch) = &mismatch {
        report += &format!("## Inputs\n\n{}", fenced("text", &mismatch.inputs));
    }
    for source in program.sources.iter().filter(|it| program.has_stage(it.stage)) {
        let lines: Vec<_> = source.text.lines().map(str::to_owned).collect();
        if lines.len() <= MOST_QUOTED_LINES {
            let stage = source.stage.short_name();
            report += &format!("## Source ({stage})\n\n{}", fenced("glsl", &lines));
        }
    }
    Export { test, report: report.trim_end().to_owned() + "\n" }
}

/// If the state holds a driver's log, makes it open on the first shader whose words are wrong.
pub fn open_log(state: &mut State, targets: Targets) {
    let Some(log) = explore::compile(&state.program, targets).1.log else { return };
    let own = log.shaders.iter().filter(|it| it.is_applications && !log.imported.is_empty());
    for shader in own {
        let mut program = state.program.clone();
        let is_shown = log.imported.iter().any(|it| it.number == Some(shader.number));
        program.options.log_shader = (!is_shown).then_some(shader.number);
        let checks = check_program(&program, targets).report.stages;
        let finding = checks.iter().flatten().find_map(|check| check.finding.as_ref());
        if let Some(finding) = finding
            && let (Some(analysis), outcome) = explore::compile(&program, targets)
        {
            (state.program, state.mode, state.build) = (program, Mode::Debug, Some(outcome.build));
            return open_on(state, finding, &analysis);
        }
    }
}

/// Makes the state open on the failing inputs, the first wrong pass and the operation at fault.
fn open_on(state: &mut State, finding: &Finding, analysis: &Analysis) {
    state.stage = finding.miscompile.stage;
    (state.pass, state.debug) = (finding.pass.clone(), finding.state());
    let stage = state.shown_stage();
    let relatives = |origin| analysis.relatives(stage, &Pointer::Origin(origin));
    state.selection = finding.origin.and_then(relatives).and_then(|found| found.selection);
}

fn describe(
    Mismatch { summary, expected, found, culprit, complaints, broken_rule, .. }: &Mismatch,
) -> String {
    let mut lines = vec![summary.clone()];
    lines.extend(culprit.iter().map(|culprit| format!("at fault: {}", culprit.text)));
    lines.extend(complaints.iter().map(|line| format!("the driver says: {line}")));
    lines.extend(broken_rule.iter().map(|name| format!("the words break the rule {name}")));
    lines.extend(expected.iter().map(|line| format!("expected: {line}")));
    lines.extend(found.iter().map(|line| format!("found:    {line}")));
    format!("# A miscompile\n\n{}", fenced("text", &lines))
}

fn build(State { program, .. }: &State) -> Vec<String> {
    let options = &program.options;
    let mut lines = vec![
        format!("Slotscope {}", env!("CARGO_PKG_VERSION")),
        format!("target: {}", program.target),
    ];
    lines.extend(
        options
            .external
            .then(|| "code: another compiler's, as its log has it; no GPU has run it".to_owned()),
    );
    lines.extend(
        options.patches.iter().map(|it| format!("patched by hand: {} shader", it.stage.name())),
    );
    lines.extend(options.input_kind.iter().map(|kind| format!("read as: {kind}")));
    lines.extend(options.log_shader.map(|number| format!("shader of the log: {number}")));
    lines.extend(options.unoptimised.then(|| "unoptimised: yes".to_owned()));
    lines.extend(options.one_per_word.then(|| "one operation per word: yes".to_owned()));
    lines.extend(options.like_mesa.then(|| "like Mesa: yes".to_owned()));
    lines.extend(options.inputs.iter().map(|value| format!("fixed input: {value}")));
    lines.extend(options.fault.iter().map(|name| format!("fault switched on, on purpose: {name}")));
    lines.extend(
        options.defines.iter().filter(|it| !it.is_empty()).map(|it| format!("defined: {it}")),
    );
    lines.extend(options.disabled.iter().map(|name| format!("pass switched off: {name}")));
    lines.extend(options.register_limit.map(|limit| format!("register limit: {limit}")));
    lines.extend(options.unroll.map(|factor| format!("unrolled by: {factor}")));
    let machine = options.machine.iter().flat_map(|it| it.lines());
    lines.extend(machine.map(|line| format!("machine: {line}")));
    lines.extend(options.heuristic.map(|it| format!("heuristic: {}", it.name())));
    lines
}

/// Puts text that may come from a file in a code fence that it cannot close.
fn fenced(language: &str, lines: &[String]) -> String {
    let text =
        lines.join("\n").replace(|it: char| it.is_control() && it != '\n' && it != '\t', " ");
    let longest = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{text}\n{fence}\n\n")
}
