//! `slotscope mutate`, for the project's own use.

use std::collections::BTreeMap;
use std::path::PathBuf;

use driver::Target;
use verify::{MutantKind, MutantResult};

use super::batch::Batch;
use super::options::{CompilerOptions, target_parser};
use super::output::{self, cell};
use super::{Error, Outcome, Status, files};

/// Change right code in small ways, and count the changes that the check fails to notice
#[derive(clap::Args)]
#[command(hide = true, after_help = "Example:\n  slotscope mutate shaders/ -t cayman --every 10")]
pub struct Arguments {
    /// The programs, as for check
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// The chip to compile for
    #[arg(short, long, value_parser = target_parser())]
    target: Target,
    /// Take only every Nth program
    #[arg(long, value_name = "N", default_value = "1")]
    every: std::num::NonZeroUsize,
    /// Chooses the changes
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u32,
    #[command(flatten)]
    options: CompilerOptions,
    #[command(flatten)]
    batch: Batch,
}

/// The mutants, those that count, and of those the ones that were proved, agreed, or agreed as logs.
type Tally = [u32; 5];

pub fn main(Arguments { paths, target, every, seed, options, batch }: Arguments) -> Outcome {
    options.check(target)?;
    let programs = files::programs(&paths)?.into_iter().zip(u64::from(seed) << 32..);
    let programs: Vec<_> = programs.step_by(every.get()).collect();
    let judge = |(paths, seed): &(Vec<PathBuf>, u64)| {
        Ok(verify::judge_mutants(&options.request(paths, target)?, *seed))
    };
    let mut tallies = BTreeMap::<_, Tally>::new();
    batch.run(&programs, judge, |(paths, _), results: Result<Vec<MutantResult>, Error>| {
        let name = cell(&files::name(&paths[0]));
        for it in results.map_err(|error| error.about(&name))? {
            let kind = if it.kind == MutantKind::Word { "words" } else { "source" };
            let failures = [
                ("proved", it.is_proved),
                ("agree", it.agrees),
                ("agree as a log", it.agrees_as_log),
            ];
            let counts = it.evidence.is_some();
            let failures = failures.map(|(word, happened)| (word, happened && counts));
            let flags = [true, counts].into_iter().chain(failures.map(|it| it.1));
            let tally = tallies.entry((it.stage, kind)).or_default();
            tally.iter_mut().zip(flags).for_each(|(count, flag)| *count += u32::from(flag));
            for (word, _) in failures.into_iter().filter(|it| it.1) {
                output::print(format!(
                    "{word}\t{name}\t{}\t{}\t{}\n",
                    it.stage.short_name(),
                    cell(&it.change),
                    cell(it.evidence.as_deref().unwrap_or_default())
                ))?;
            }
        }
        Ok(())
    })?;
    output::print("target\tstage\tchanged\tmutants\tcount\tproved\tagree\tagree as a log\n")?;
    for ((stage, kind), tally) in &tallies {
        let numbers = tally.map(|count| count.to_string()).join("\t");
        output::print(format!("{}\t{}\t{kind}\t{numbers}\n", target.name(), stage.short_name()))?;
    }
    Ok(if tallies.values().any(|&[_, _, proved, ..]| proved > 0) {
        Status::Failed
    } else {
        Status::Done
    })
}
