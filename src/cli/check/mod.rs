//! `slotscope check`.

mod report;

use std::path::PathBuf;

use clap::builder::Resettable;
use driver::exec::invoke::{Assignment, Assignments};
use driver::log::{Log, LogShader};
use driver::{Compilation, InputKind, Request};
use slotscope::targets::TARGETS;
use verify::Effort;

use self::report::{ProgramReport, StageReport, Summary};
use super::assignments::{check_names, with_varying_names};
use super::batch::Batch;
use super::options::{CompilerOptions, PatchOption};
use super::selection::{Selection, refuse_substitute};
use super::{Error, Outcome, Status, files, output, shaders};

const TARGET_HELP: &str = "The chip to compile for; `nir` checks only the shared passes [default: a log's own, or mali400]";

/// Prove the back end's work, test the rest on many inputs, and name the first pass that goes wrong
#[derive(clap::Args)]
#[command(mut_arg("target", |it| it.required_unless_present(Resettable::Reset).help(TARGET_HELP)), after_help = "\
Examples:
  slotscope check blur.frag -t mali400
  slotscope check blur.frag -t cayman --fault r600-missed-interference
  slotscope check lima.log --emit json
  slotscope check blur.shader_test --compiler './x mesa {}'
  slotscope check shaders/ -t cayman --register-limit 4 --set taps=5")]
pub struct Arguments {
    /// Shaders to link. Each .shader_test, and each file below a folder, is a program of its own
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    patch: PatchOption,
    /// Fix the value of a uniform or an input, or the colour of a texture; the others are generated
    #[arg(long, value_name = "NAME=V,V...")]
    set: Vec<Assignment>,
    /// How to print the verdicts
    #[arg(long, value_enum, default_value_t = Form::Text)]
    emit: Form,
    #[command(flatten)]
    options: CompilerOptions,
    #[command(flatten)]
    batch: Batch,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Form {
    /// A line for each stage, and a summary
    Text,
    /// One object with all programs and the summary
    Json,
}

pub fn main(arguments: Arguments) -> Outcome {
    arguments.selection.check(&arguments.options)?;
    let programs = files::programs(&arguments.paths)?;
    let check = |paths: &Vec<PathBuf>| {
        let mut request = arguments.selection.request(&arguments.options, paths)?;
        arguments.patch.add_to(&mut request, &arguments.options)?;
        (request.settings.record, request.settings.validate) = (true, true);

        check_program(&arguments, &request, programs.len() == 1)
    };

    let (mut summary, mut status, mut described) = (Summary::default(), Status::Done, Vec::new());
    arguments.batch.run(&programs, check, |paths, result| {
        let name = files::name(&paths[0]);
        let report = result.unwrap_or_else(|error| ProgramReport {
            status: error.about(&name).report(),
            ..ProgramReport::default()
        });
        output::remark(&report.diagnostics);
        status = status.max(summary.add(&report));
        match arguments.emit {
            Form::Text => output::print(report.lines(&name))?,
            Form::Json => described.push(report.json(&name)),
        }
        Ok(())
    })?;
    output::print(match arguments.emit {
        Form::Text => summary.lines(),
        Form::Json => {
            format!("{}\n", serde_json::json!({ "programs": described, "summary": summary.json() }))
        }
    })?;
    Ok(status)
}

fn check_program(
    arguments: &Arguments,
    request: &Request,
    is_alone: bool,
) -> Result<ProgramReport, Error> {
    let Arguments { set, options, batch, .. } = arguments;
    let compilation = driver::compile(request);
    refuse_substitute(request, &compilation)?;
    let set = with_varying_names(&compilation, set);
    if is_alone && compilation.succeeded() {
        options.check_selection(compilation.stages.iter().map(|compiled| compiled.stage))?;
        check_names(&compilation, Assignments(&set))?;
    }
    let check =
        |compilation: &Compilation| check_stages(compilation, request, options, Assignments(&set));

    // A log may hold many programs and variants, of which the compilation has only the last.
    let file = match (&compilation.external, &compilation.detected[..]) {
        _ if request.log_shader.is_some() || !request.patches.is_empty() => None,
        (Some(external), _) => Some(&external.log).filter(|_| compilation.succeeded()),
        (None, [only]) => request.files.first().filter(|_| only.kind == InputKind::Log),
        _ => None,
    };
    let log = file
        .and_then(|file| Log::of(&file.text, TARGETS))
        .filter(|log| log.target == request.target);
    let Some((file, log)) = file.zip(log) else { return Ok(check(&compilation)) };
    let (mut shaders, mut report) = (log.application_shaders(), ProgramReport::default());
    shaders.retain(|it| options.selects(it.stage));
    // Another compiler's last variants are checked together, so that they can be compared with the GLSL.
    let whole_program = compilation.external.is_some().then(|| check(&compilation));
    let chosen = log.chosen(None);
    shaders.retain(|it| whole_program.is_none() || !chosen.contains(it));
    let work = |shader: &&LogShader| Ok(check(&log.import_alone(file, shader, request)));
    if is_alone {
        batch.run(&shaders, work, |_, result| result.map(|it| report.append(it)))?;
    } else {
        shaders.iter().try_for_each(|it| work(it).map(|it| report.append(it)))?;
    }
    whole_program.into_iter().for_each(|it| report.append(it));
    Ok(report)
}

fn check_stages(
    compilation: &Compilation,
    request: &Request,
    options: &CompilerOptions,
    fixed: Assignments,
) -> ProgramReport {
    let (diagnostics, status) = (output::diagnostics(compilation), output::status_of(compilation));
    let is_read = request.compiler.is_some()
        || !request.patches.is_empty()
        || compilation.detected.iter().any(|it| it.kind == InputKind::Log);
    let failure = compilation.first_error().filter(|_| is_read).map(|it| it.message.clone());
    let mut report = ProgramReport { diagnostics, status, failure, stages: Vec::new() };
    for compiled in compilation.stages.iter().filter(|it| options.selects(it.stage)) {
        let (stage, imported) = (compiled.stage, compiled.imported.as_ref());
        if imported.is_some_and(|it| it.is_partly_unread) {
            report.status = report.status.max(Status::Failed);
            report.failure.get_or_insert_with(|| "part of it cannot be read".to_owned());
        }
        let verdict = verify::check_stage(compilation, request.target, stage, fixed, Effort::FULL);
        let (author, passes) = (imported.map(shaders::label), compilation.records_of(stage));
        let passes = passes.map(|record| record.info.name).collect();
        report.stages.extend(verdict.map(|verdict| StageReport { stage, author, verdict, passes }));
    }
    report
}
