//! `slotscope check`.

use std::path::PathBuf;

use driver::Target;
use driver::exec::invoke::{Assignment, Assignments};
use slotscope::targets::MALI400;
use verify::{Effort, Mismatch, Verdict};

use super::batch::Batch;
use super::options::{CompilerOptions, target_parser};
use super::output::{self, cell};
use super::{Outcome, Status, files, run, shaders};

/// Run every pass and the machine code on the same inputs, and name the first that goes wrong
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  slotscope check blur.frag -t mali400
  slotscope check blur.frag -t cayman --fault r600-missed-interference
  slotscope check lima.log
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
    #[command(flatten)]
    options: CompilerOptions,
    #[command(flatten)]
    batch: Batch,
}

pub fn main(Arguments { paths, target, set, options, batch }: Arguments) -> Outcome {
    let default = target.unwrap_or(MALI400);
    options.check(default)?;
    let programs = files::programs(&paths)?;
    let check = |paths: &Vec<PathBuf>| {
        let mut request = options.request(paths, default)?;
        request.settings.record = true;
        request.settings.validate = true;
        request.target = target.or_else(|| shaders::logged_target(&request)).unwrap_or(default);
        let compilation = driver::compile(&request);
        let set = shaders::with_varying_names(&compilation, &set);
        if programs.len() == 1 && compilation.succeeded() {
            options.check_selection(compilation.stages.iter().map(|compiled| compiled.stage))?;
            run::check_names(&compilation, Assignments(&set))?;
        }
        let (mut verdicts, mut diagnostics, mut status) = (Vec::new(), Vec::new(), Status::Done);
        for compilation in shaders::every_variant(compilation, &request) {
            for compiled in compilation.stages.iter().filter(|it| options.selects(it.stage)) {
                let (stage, set) = (compiled.stage, Assignments(&set));
                let verdict =
                    verify::check_stage(&compilation, request.target, stage, set, Effort::FULL);
                let whose =
                    compiled.imported.as_ref().map(|it| format!("{}: ", shaders::label(it)));
                verdicts.extend(verdict.map(|it| (stage, whose.unwrap_or_default(), it)));
            }
            diagnostics.push(output::diagnostics(&compilation));
            status = status.max(output::status_of(&compilation));
        }
        diagnostics.dedup();
        Ok((verdicts, diagnostics.concat(), status))
    };
    let (mut agreed, mut mismatched, mut inconclusive, mut not_compiled) = (0, 0, 0, 0);
    let mut status = Status::Done;
    batch.run(&programs, check, |paths, result| {
        let name = cell(&files::name(&paths[0]));
        let (verdicts, diagnostics, compiled) =
            result.unwrap_or_else(|error| (Vec::new(), String::new(), error.about(&name).report()));
        output::remark(&diagnostics);
        status = status.max(compiled);
        if compiled != Status::Done {
            not_compiled += 1;
            output::print(format!("error\t{name}\t\tit does not compile\n"))?;
        }
        for (stage, whose, verdict) in verdicts {
            let (word, count, detail) = match verdict {
                Verdict::Agree { trials, coverage } => {
                    let inputs = verify::describe_agreement(trials, coverage);
                    ("agree", &mut agreed, format!("on {inputs}"))
                }
                Verdict::Inconclusive(reason) => {
                    ("inconclusive", &mut inconclusive, reason.to_owned())
                }
                Verdict::Mismatch(mismatch) => ("mismatch", &mut mismatched, describe(&mismatch)),
            };
            *count += 1;
            output::print(format!("{word}\t{name}\t{}\t{whose}{detail}\n", stage.short_name()))?;
        }
        Ok(())
    })?;
    output::print(format!(
        "{agreed} agree, {mismatched} mismatch, {inconclusive} inconclusive, {not_compiled} not compiled\n"
    ))?;
    Ok(if mismatched > 0 { status.max(Status::Failed) } else { status })
}

fn describe(Mismatch { summary, inputs, expected, found, culprit, .. }: &Mismatch) -> String {
    let part = |(title, lines): (&str, &Vec<String>)| {
        format!(
            "\n  {title}:{}",
            lines.iter().map(|line| format!("\n    {}", cell(line))).collect::<String>()
        )
    };
    let culprit: Vec<_> = culprit.iter().map(|culprit| culprit.text.clone()).collect();
    let parts =
        [("inputs", inputs), ("expected", expected), ("found", found), ("at fault", &culprit)];
    cell(summary) + &parts.into_iter().filter(|it| !it.1.is_empty()).map(part).collect::<String>()
}
