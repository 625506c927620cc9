//! `slotscope fuzz`, for the project's own use.

use std::path::PathBuf;

use base::trace::Heuristic;
use driver::Target;
use slotscope::targets::{NIR, TARGETS};
use verify::FuzzResult;

use super::batch::Batch;
use super::options::target_parser;
use super::output::cell;
use super::{Error, Outcome, Status, files, output};

/// Check generated programs, and save those that fail
#[derive(clap::Args)]
#[command(hide = true, after_help = "Example:\n  slotscope fuzz 1000 -t cayman")]
pub struct Arguments {
    /// Programs for each target
    count: u32,
    /// The seed of the first program; the others follow
    #[arg(long, value_name = "N", default_value = "0")]
    first_seed: u32,
    /// The chips to compile for [default: all]
    #[arg(short, long, value_parser = target_parser(), value_delimiter = ',')]
    target: Vec<Target>,
    /// The folder for failing programs [default: the system's temporary folder]
    #[arg(short, long, value_name = "FOLDER")]
    output: Option<PathBuf>,
    /// Compile as --like-mesa does
    #[arg(long)]
    like_mesa: bool,
    /// Save every program, not only those that fail
    #[arg(long)]
    keep: bool,
    #[command(flatten)]
    batch: Batch,
}

pub fn main(arguments: Arguments) -> Outcome {
    let Arguments { count, first_seed, target, output, like_mesa, keep, batch } = arguments;
    let chips = TARGETS.all().filter(|&target| target != NIR);
    let targets: Vec<_> = if target.is_empty() { chips.collect() } else { target };
    let seeds: Vec<u64> = (u64::from(first_seed)..).take(count as usize).collect();
    let folder = output.unwrap_or_else(std::env::temp_dir);
    std::fs::create_dir_all(&folder).map_err(|error| {
        Error::input(format!("cannot make the folder {}: {error}", files::name(&folder)))
    })?;
    let mut status = Status::Done;
    for target in targets {
        let (mut agreed, mut inconclusive, mut mismatched, mut failed) = (0, 0, 0, 0);
        let report = |&seed: &u64, finding: Result<FuzzResult, Error>| {
            let finding = finding.unwrap_or_else(|panic| FuzzResult::Failed(panic.message));
            let (word, count, detail) = match &finding {
                FuzzResult::Agreed => ("", &mut agreed, ""),
                FuzzResult::Inconclusive(why) => ("inconclusive", &mut inconclusive, why.as_str()),
                FuzzResult::Mismatch(what) => ("mismatch", &mut mismatched, what.as_str()),
                FuzzResult::Failed(what) => ("failed", &mut failed, what.as_str()),
            };
            *count += 1;
            let path = folder.join(format!("slotscope-{}-{seed}.shader_test", target.name()));
            let has_failed = matches!(finding, FuzzResult::Mismatch(_) | FuzzResult::Failed(_));
            if keep || has_failed {
                files::write(&path, verify::fuzz_program(seed, target).as_bytes())?;
            }
            let subject = match finding {
                FuzzResult::Agreed => return Ok(()),
                FuzzResult::Inconclusive(_) => {
                    format!("seed {seed} {}", options(seed, target, like_mesa))
                }
                _ => format!(
                    "slotscope check {} {}",
                    files::name(&path),
                    options(seed, target, like_mesa)
                ),
            };
            output::print(format!("{word}\t{subject}\t{}\n", cell(detail)))
        };
        batch.run(&seeds, |&seed| Ok(verify::fuzz_seed(seed, target, like_mesa)), report)?;
        output::print(format!(
            "{}: {agreed} agreed, {inconclusive} inconclusive, {mismatched} mismatch, {failed} failed\n",
            target.name()
        ))?;
        if mismatched + failed > 0 {
            status = Status::Failed;
        }
    }
    Ok(status)
}

/// Those with which a seed's program was compiled.
fn options(seed: u64, target: Target, like_mesa: bool) -> String {
    let settings = verify::fuzz_settings(seed, target, like_mesa);
    let heuristic = Heuristic::NAMED[1..].iter().find(|it| it.1 == settings.heuristic);
    let mut words = vec![format!("-t {}", target.name())];
    words.extend(settings.register_limit.map(|limit| format!("--register-limit {limit}")));
    words.extend(like_mesa.then(|| "--like-mesa".to_owned()));
    words.extend(heuristic.map(|(name, _)| format!("--heuristic {name}")));
    if !settings.disabled.is_empty() {
        words.push(format!("--disable {}", settings.disabled.join(",")));
    }
    words.join(" ")
}
