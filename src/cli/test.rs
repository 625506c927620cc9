//! `slotscope test`.

use std::path::{Path, PathBuf};

use driver::exec::shader_test::{self, TestError};

use super::batch::Batch;
use super::options::{CompilerOptions, TargetOption};
use super::output::{cell, print};
use super::{Error, Outcome, Status, files};

/// Run .shader_test files, and compile-only tests with a [config] block
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  slotscope test tests/shaders -t evergreen
  slotscope test piglit/ -t mali400 --list quick.txt")]
pub struct Arguments {
    /// Tests, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    target: TargetOption,
    /// Run only the tests in this file, which has one path a line, relative to PATH
    #[arg(long, value_name = "FILE")]
    list: Option<PathBuf>,
    #[command(flatten)]
    options: CompilerOptions,
    #[command(flatten)]
    batch: Batch,
}

pub fn main(arguments: Arguments) -> Outcome {
    let Arguments { paths, target: TargetOption { target }, list, options, batch } = arguments;
    options.check(target)?;
    let tests = match list {
        Some(list) => listed(&paths, &list)?,
        None => files::expand(&paths)?,
    };
    let (mut passed, mut failed, mut skipped) = (0, 0, 0);
    let mut status = Status::Done;
    let run = |path: &PathBuf| Ok(shader_test::run(options.request_for(path, target)?));
    batch.run(&tests, run, |path, result| {
        let result = result.unwrap_or_else(|error| match error.status {
            Status::Internal => Err(TestError::Internal(error.message)),
            _ => Err(TestError::Failed(error.message)),
        });
        let (verdict, count, reason, severity) = match result {
            Ok(remark) => ("pass", &mut passed, remark, Status::Done),
            Err(TestError::Skipped(reason)) => ("skip", &mut skipped, reason, Status::Done),
            Err(TestError::Failed(reason)) => ("fail", &mut failed, reason, Status::Failed),
            Err(TestError::Internal(reason)) => {
                ("fail", &mut failed, format!("internal error: {reason}"), Status::Internal)
            }
        };
        *count += 1;
        status = status.max(severity);
        print(format!("{verdict}\t{}\t{}\n", cell(&files::name(path)), cell(&reason)))
    })?;
    print(format!("{passed} passed, {failed} failed, {skipped} skipped\n"))?;
    Ok(status)
}

/// Each entry is looked for in each of the `folders`.
fn listed(folders: &[PathBuf], list: &Path) -> Result<Vec<PathBuf>, Error> {
    let text = files::read_text(list)?;
    let entries = base::source::lines(&text).map(|line| line.text.trim());
    let locate = |entry: &str| {
        let mut places = folders.iter().map(|folder| folder.join(entry));
        places.find(|place| place.exists()).unwrap_or_else(|| folders[0].join(entry))
    };
    let paths: Vec<_> =
        entries.filter(|line| !line.is_empty() && !line.starts_with('#')).map(locate).collect();
    if paths.is_empty() {
        return Err(Error::input(format!("{} lists no tests", files::name(list))));
    }
    files::expand(&paths)
}
