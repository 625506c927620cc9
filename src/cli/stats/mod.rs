//! `slotscope stats`.

mod budgets;
mod comparison;
mod matrix;
mod row;

use std::path::{Path, PathBuf};

use base::source::Stage;
use driver::{Compilation, Request, Target};
use matrix::Variant;
use row::Row;
use slotscope::targets::{MALI400, NIR, TARGETS};

use super::batch::Batch;
use super::options::CompilerOptions;
use super::selection::{Selection, refuse_substitute};
use super::{Error, Outcome, Status, files, output, shaders};

/// Print the code size of each shader as TSV, and compare it with an earlier table
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  slotscope stats shaders/ -t mali400 > before.tsv
  slotscope stats shaders/ -t mali400 --heuristic source-order --baseline before.tsv
  slotscope stats blur.frag -t mali400 --matrix TAPS=3,5,9 --limit words=40")]
pub struct Arguments {
    /// Programs, or folders of them. Files of different stages are linked; among many, those of one name
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    /// After the table, compare with this one, or with this log or folder of logs
    #[arg(long, value_name = "TSV|LOGS")]
    baseline: Option<PathBuf>,
    /// Measure each shader with each of these values of a macro; several are combined in every way
    #[arg(long, value_name = "NAME=V,V...")]
    matrix: Vec<matrix::Axis>,
    #[command(flatten)]
    budgets: budgets::Budgets,
    #[command(flatten)]
    options: CompilerOptions,
    #[command(flatten)]
    batch: Batch,
}

pub fn main(arguments: Arguments) -> Outcome {
    let Arguments { paths, selection, baseline, options, .. } = &arguments;
    selection.check(options)?;
    if selection.target == Some(NIR) {
        return Err(Error::usage("the target nir has no machine code to measure; name a chip"));
    }
    let baseline = baseline.as_deref().map(|path| read_baseline(&arguments, path)).transpose()?;
    let programs = files::programs_by_name(paths)?;
    let variants = matrix::variants(&arguments.matrix)?;
    output::print(row::header(!arguments.matrix.is_empty()))?;
    let measure = |paths: &Vec<PathBuf>| selection.request(options, paths);
    let print = |rows: &[Row]| output::print(rows.iter().map(Row::to_string).collect::<String>());
    let (rows, status) = table(&arguments, (&programs, &variants), measure, print)?;
    if let Some(stage) = options.stage.filter(|_| rows.is_empty()) {
        return Err(Error::input(format!("no program has a {} shader", stage.name())));
    }
    let mut excesses = arguments.budgets.over_limits(&rows);
    if let Some(mut baseline) = baseline {
        let target = selection
            .target
            .or_else(|| rows.iter().find_map(|row| TARGETS.find(&row.target)))
            .unwrap_or(MALI400);
        baseline.retain(|row| {
            row.target == target.name() && row.stage.is_some_and(|it| options.selects(it))
        });
        output::print(comparison::report(target, &rows, &baseline)?)?;
        excesses.extend(arguments.budgets.over_growth(&comparison::pairs(&rows, &baseline)));
    }
    Ok(excesses.into_iter().map(|it| Error::input(it).report()).fold(status, Status::max))
}

/// Measures the `programs`, and hands the rows of each to `show` as they come.
fn table(
    Arguments { selection, options, batch, .. }: &Arguments,
    (programs, variants): (&[Vec<PathBuf>], &[Variant]),
    request: impl Fn(&Vec<PathBuf>) -> Result<Request, Error> + Sync,
    show: impl Fn(&[Row]) -> Result<(), Error>,
) -> Result<(Vec<Row>, Status), Error> {
    let (mut all_rows, mut status) = (Vec::new(), Status::Done);
    let jobs = Vec::from_iter(
        programs.iter().flat_map(|paths| variants.iter().map(move |it| (paths, it))),
    );
    let measure = |&(paths, variant): &(&Vec<PathBuf>, &Variant)| {
        let mut request = request(paths)?;
        request.defines.extend_from_slice(variant);
        let compilation = driver::compile(&request);
        refuse_substitute(&request, &compilation)?;
        output::remark(&shaders::notes(&compilation, options));
        Ok((rows_of(&compilation, paths, request.target), output::status_of(&compilation)))
    };
    batch.run(&jobs, measure, |&(paths, variant), result| {
        let (mut rows, row_status) = result.unwrap_or_else(|error| {
            let target = selection.target.unwrap_or(MALI400);
            let failed = |path: &PathBuf| Row::failed(path, target, None, error.message.clone());
            (paths.iter().map(failed).collect(), error.status)
        });
        rows.iter_mut().for_each(|row| row.defines = matrix::label(variant));
        rows.retain(|row| row.stage.is_none_or(|stage| options.selects(stage)));
        if rows.iter().any(|row| row.failure.is_some()) {
            status = status.max(row_status).max(Status::Failed);
        }
        show(&rows)?;
        all_rows.extend(rows);
        Ok(())
    })?;
    Ok((all_rows, status))
}

fn read_baseline(arguments: &Arguments, path: &Path) -> Result<Vec<Row>, Error> {
    if path.is_dir() || path.extension().is_some_and(|it| it == "log") {
        let programs = files::programs_by_name(&[path.to_owned()])?;
        let request =
            |paths: &Vec<PathBuf>| arguments.selection.request_of_log(&arguments.options, paths);
        return Ok(table(arguments, (&programs, &[Variant::new()]), request, |_| Ok(()))?.0);
    }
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
        row.is_logged = compiled.imported.is_some();
        if compiled.imported.as_ref().is_some_and(|imported| !imported.is_whole) {
            row.failure = Some(
                reason.map_or("the log lacks some or all of the machine words", |it| it).into(),
            );
        }
        if !compiled.succeeded && compilation.program.is_some() {
            reason = errors.last();
        }
        row
    });
    let mut rows: Vec<_> = rows.collect();
    // An error that stopped no stage, such as a stage that a log lacks, is the whole program's.
    if rows.iter().all(|row| row.failure.is_none()) {
        rows.iter_mut().for_each(|row| row.failure = errors.first().cloned());
    }
    rows
}
