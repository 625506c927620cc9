//! `slotscope stats`.

mod comparison;
mod row;

use std::path::{Path, PathBuf};

use base::source::Stage;
use driver::{Compilation, Target};
use row::Row;
use slotscope::targets::NIR;

use super::batch::Batch;
use super::options::{CompilerOptions, TargetOption};
use super::{Error, Outcome, Status, files, output, shaders};

/// Print the code size of each shader as TSV, and compare it with an earlier table
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  slotscope stats shaders/ -t mali400 > before.tsv
  slotscope stats shaders/ -t mali400 --heuristic source-order --baseline before.tsv")]
pub struct Arguments {
    /// Programs, or folders of them. Files of different stages are linked; among many, those of one name
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    target: TargetOption,
    /// After the table, compare with this one; rows match by the end of their path
    #[arg(long, value_name = "TSV")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    options: CompilerOptions,
    #[command(flatten)]
    batch: Batch,
}

pub fn main(arguments: Arguments) -> Outcome {
    let Arguments { paths, target: TargetOption { target }, baseline, options, batch } = arguments;
    options.check(target)?;
    if target == NIR {
        return Err(Error::usage("the target nir has no machine code to measure; name a chip"));
    }
    let baseline = baseline.as_deref().map(read_baseline).transpose()?;
    let programs = files::programs_by_name(&paths)?;
    let mut status = Status::Done;
    let mut all_rows = Vec::new();
    output::print(row::header())?;
    let measure = |paths: &Vec<PathBuf>| {
        let compilation = driver::compile(&options.request(paths, target)?);
        output::remark(&shaders::notes(&compilation, &options));
        Ok((rows_of(&compilation, paths, target), output::status_of(&compilation)))
    };
    batch.run(&programs, measure, |paths, result| {
        let (mut rows, row_status) = result.unwrap_or_else(|error| {
            let failed = |path: &PathBuf| Row::failed(path, target, None, error.message.clone());
            (paths.iter().map(failed).collect(), error.status)
        });
        rows.retain(|row| row.stage.is_none_or(|stage| options.selects(stage)));
        if rows.iter().any(|row| row.failure.is_some()) {
            status = status.max(row_status).max(Status::Failed);
        }
        output::print(rows.iter().map(Row::to_string).collect::<String>())?;
        all_rows.extend(rows);
        Ok(())
    })?;
    if let Some(mut baseline) = baseline {
        baseline.retain(|row| {
            row.target == target.name() && row.stage.is_some_and(|it| options.selects(it))
        });
        output::print(comparison::report(target, &all_rows, &baseline)?)?;
    }
    Ok(status)
}

fn read_baseline(path: &Path) -> Result<Vec<Row>, Error> {
    row::parse_table(&files::read_text(path)?)
        .map_err(|message| Error::input(message).about(&files::name(path)))
}

fn rows_of(compilation: &Compilation, paths: &[PathBuf], target: Target) -> Vec<Row> {
    let errors = compilation.diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
    let errors: Vec<_> = errors.map(|error| error.message.clone()).collect();
    let failed = |stage: Option<Stage>, reason: Option<&String>| {
        let mut files = paths.iter().zip(&compilation.detected);
        let file = files.find(|(_, input)| stage.is_some_and(|it| input.stages.contains(&it)));
        Row::failed(
            file.map_or(&paths[0], |(path, _)| path),
            target,
            stage,
            reason.map_or("no back end for this stage", |it| it).to_owned(),
        )
    };
    if compilation.stages.is_empty() {
        return vec![failed(None, errors.first())];
    }
    // Back ends run in pipeline order, and so come their errors.
    let mut reason = errors.first();
    let rows = compilation.stages.iter().map(|compiled| {
        let mut row = failed(Some(compiled.stage), reason.filter(|_| !compiled.succeeded));
        if let Some(code) = compiled.code() {
            row.set_figures(code.stats());
            row.failure.take_if(|_| compiled.succeeded);
        }
        if compiled.imported.as_ref().is_some_and(|imported| !imported.is_whole) {
            row.failure = Some("the log lacks some or all of the machine words".into());
        }
        if !compiled.succeeded && compilation.program.is_some() {
            reason = errors.last();
        }
        row
    });
    rows.collect()
}
