//! A bug report in Markdown, whose link opens on the failure.

use driver::Targets;
use driver::exec::invoke::Assignments;
use protocol::debug::{Export, Finding};
use protocol::message::{Answer, Pointer, Question};
use protocol::{State, link};
use verify::Mismatch;

use super::{assignments, findings};
use crate::explorer::Explorer;

/// A longer source, such as a log, is left to the link.
const MOST_QUOTED_LINES: usize = 200;

/// `page` is the explorer's address.
pub fn export(mut state: State, page: &str, targets: Targets) -> Export {
    let (program, mut explorer) = (state.program.clone(), Explorer::new(targets));
    let Answer::Compiled(outcome) = explorer.answer(Question::Compile(program.clone())) else {
        unreachable!("compiling is answered with its outcome");
    };
    (state.mode, state.build) = ("debug".into(), Some(outcome.build));
    let (mismatches, checks) = findings::check(&program, targets).unwrap_or_default();
    if let Some(finding) = checks.iter().find_map(|check| check.finding.as_ref()) {
        open_on(&mut state, finding, &mut explorer);
    }
    let test = crate::request(&program, targets).and_then(|request| {
        let fixed = assignments(&program.options.inputs)?;
        verify::export_shader_test(&request, Assignments(&fixed))
    });

    let problems = outcome.problems.iter().map(|problem| problem.message.clone());
    let mut report = match mismatches.first() {
        Some(mismatch) => describe(mismatch),
        None if outcome.problems.is_empty() => "# No mismatch found\n\n".to_owned(),
        None => format!("# A diagnostic\n\n{}", fenced("text", &problems.collect::<Vec<_>>())),
    };
    report += &format!("[Open it in Slotscope](<{page}#{}>)\n\n", link::encode(&state));
    report += &format!("## Build\n\n{}", fenced("text", &build(&state)));
    if let Some(mismatch) = mismatches.first() {
        report += &format!("## Inputs\n\n{}", fenced("text", &mismatch.inputs));
    }
    for source in program.sources.iter().filter(|it| program.has_stage(&it.stage)) {
        let lines: Vec<_> = source.text.lines().map(str::to_owned).collect();
        if lines.len() <= MOST_QUOTED_LINES {
            let stage = source.stage.replace(|it: char| !it.is_ascii_alphanumeric(), "");
            report += &format!("## Source ({stage})\n\n{}", fenced("glsl", &lines));
        }
    }
    Export { test, report: report.trim_end().to_owned() + "\n" }
}

fn open_on(state: &mut State, finding: &Finding, explorer: &mut Explorer) {
    let stage = finding.miscompile.stage.clone();
    (state.stage, state.pass, state.debug) = (stage.clone(), finding.pass.clone(), finding.state());
    state.selection = finding.origin.map(Pointer::Origin).and_then(|pointer| {
        match explorer.answer(Question::Relatives { stage, pointer }) {
            Answer::Relatives(relatives) => relatives.selection,
            _ => None,
        }
    });
}

fn describe(Mismatch { summary, expected, found, culprit, .. }: &Mismatch) -> String {
    let mut lines = vec![summary.clone()];
    lines.extend(culprit.iter().map(|culprit| format!("at fault: {}", culprit.text)));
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
    lines.extend(options.taken_for.iter().map(|kind| format!("read as: {kind}")));
    lines.extend(options.log_shader.map(|number| format!("shader of the log: {number}")));
    lines.extend(options.unoptimised.then(|| "unoptimised: yes".to_owned()));
    lines.extend(options.one_per_word.then(|| "one operation per word: yes".to_owned()));
    lines.extend(options.inputs.iter().map(|value| format!("fixed input: {value}")));
    lines.extend(options.fault.iter().map(|name| format!("fault switched on, on purpose: {name}")));
    lines.extend(options.disabled.iter().map(|name| format!("pass switched off: {name}")));
    lines.extend(options.register_limit.map(|limit| format!("register limit: {limit}")));
    lines.extend(options.heuristic.iter().map(|name| format!("heuristic: {name}")));
    lines
}

/// Whatever came from a file stands in a fence that it cannot close.
fn fenced(language: &str, lines: &[String]) -> String {
    let text =
        lines.join("\n").replace(|it: char| it.is_control() && it != '\n' && it != '\t', " ");
    let longest = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{text}\n{fence}\n\n")
}
