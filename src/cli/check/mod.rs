//! `slotscope check`.

mod report;

use std::path::PathBuf;

use driver::exec::invoke::{Assignment, Assignments};
use driver::{Request, Target};
use slotscope::targets::MALI400;
use verify::Effort;

use self::report::{ProgramReport, StageReport, Summary};
use super::batch::Batch;
use super::options::{CompilerOptions, target_parser};
use super::{Error, Outcome, Status, files, output, run, shaders};

/// Prove the back end's work, test the rest on many inputs, and name the first pass that goes wrong
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  slotscope check blur.frag -t mali400
  slotscope check blur.frag -t cayman --fault r600-missed-interference
  slotscope check lima.log --emit json
  slotscope check shaders/ -t cayman --register-limit 4 --set taps=5")]
pub struct Arguments {
    /// Shaders to link. Each .shader_test, and each file below a folder, is a program of its own
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// The chip to compile for; `nir` checks only the shared passes [default: a log's own, or mali400]
    #[arg(short, long, value_parser = target_parser())]
    target: Option<Target>,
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
    let default = arguments.target.unwrap_or(MALI400);
    arguments.options.check(default)?;
    let programs = files::programs(&arguments.paths)?;
    let check = |paths: &Vec<PathBuf>| {
        let mut request = arguments.options.request(paths, default)?;
        (request.settings.record, request.settings.validate) = (true, true);
        request.target =
            arguments.target.or_else(|| shaders::logged_target(&request)).unwrap_or(default);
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
    Arguments { set, options, .. }: &Arguments,
    request: &Request,
    is_alone: bool,
) -> Result<ProgramReport, Error> {
    let compilation = driver::compile(request);
    let set = shaders::with_varying_names(&compilation, set);
    if is_alone && compilation.succeeded() {
        options.check_selection(compilation.stages.iter().map(|compiled| compiled.stage))?;
        run::check_names(&compilation, Assignments(&set))?;
    }
    let (mut report, mut diagnostics) = (ProgramReport::default(), Vec::new());
    for compilation in shaders::every_variant(compilation, request) {
        for compiled in compilation.stages.iter().filter(|it| options.selects(it.stage)) {
            let (stage, imported) = (compiled.stage, compiled.imported.as_ref());
            if imported.is_some_and(|it| it.is_partly_unread) {
                (report.status, report.is_partly_unread) =
                    (report.status.max(Status::Failed), true);
            }
            let verdict = verify::check_stage(
                &compilation,
                request.target,
                stage,
                Assignments(&set),
                Effort::FULL,
            );
            let (author, passes) = (imported.map(shaders::label), compilation.records_of(stage));
            let passes = passes.map(|record| record.info.name).collect();
            report.stages.extend(verdict.map(|verdict| StageReport {
                stage,
                author,
                verdict,
                passes,
            }));
        }
        diagnostics.push(output::diagnostics(&compilation));
        report.status = report.status.max(output::status_of(&compilation));
    }
    diagnostics.dedup();
    Ok(ProgramReport { diagnostics: diagnostics.concat(), ..report })
}
