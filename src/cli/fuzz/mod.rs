//! `slotscope fuzz`.

mod groups;

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::trace::{Heuristic, Settings};
use driver::{Request, Target};
use slotscope::targets::{EVERGREEN, NIR, TARGETS};
use verify::{Arithmetic, FuzzResult};

use self::groups::Groups;
use super::batch::Batch;
use super::external::{External, ExternalOptions};
use super::options::target_parser;
use super::output::cell;
use super::{Error, Outcome, Status, files, output};

/// Where no bar can be drawn, a line reports the progress after each this many programs.
const PROGRESS_STEP: u32 = 250;

/// Check generated programs, and reduce one for each kind of failure
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  slotscope fuzz 1000 -t cayman
  slotscope fuzz 1000 --compiler './x mesa {}' -o found
  slotscope fuzz 1000 -t evergreen --write-only -o programs")]
pub struct Arguments {
    /// Programs for each target
    count: u32,
    /// The seed of the first program; the others follow
    #[arg(long, value_name = "N", default_value = "0")]
    first_seed: u32,
    /// The chips to compile for [default: all, or that of --compiler]
    #[arg(short, long, value_parser = target_parser(), value_delimiter = ',')]
    target: Vec<Target>,
    /// The folder for what is found [default: slotscope-fuzz in the system's temporary folder]
    #[arg(short, long, value_name = "FOLDER")]
    output: Option<PathBuf>,
    #[command(flatten)]
    external: ExternalOptions,
    /// Compile as --like-mesa does
    #[arg(long, conflicts_with = "compiler")]
    like_mesa: bool,
    /// Save every program, not only one for each kind of failure
    #[arg(long)]
    keep: bool,
    /// Save every program, and check none
    #[arg(long, conflicts_with = "compiler")]
    write_only: bool,
    /// Where the explorer is, for the reports' links [default: its public address, or where `slotscope serve` puts it]
    #[arg(long, value_name = "URL")]
    base: Option<String>,
    #[command(flatten)]
    batch: Batch,
}

pub fn main(arguments: Arguments) -> Outcome {
    let compiler = arguments.external.compiler();
    let targets = match (&arguments.target[..], &compiler) {
        ([], None) => TARGETS.all().filter(|&target| target != NIR).collect(),
        ([], Some(compiler)) => {
            vec![compiler.own_target(&verify::fuzz_request(0, EVERGREEN, false))]
        }
        (named, _) => named.to_vec(),
    };
    let folder =
        arguments.output.clone().unwrap_or_else(|| std::env::temp_dir().join("slotscope-fuzz"));
    files::make_folder(&folder)?;
    let fuzz = |status: Status, target| {
        Ok(status.max(fuzz(&arguments, compiler.as_ref(), target, &folder)?))
    };
    targets.into_iter().try_fold(Status::Done, fuzz)
}

fn fuzz(
    arguments: &Arguments,
    compiler: Option<&Arc<External>>,
    target: Target,
    folder: &Path,
) -> Outcome {
    let Arguments { count, first_seed, like_mesa, keep, write_only, .. } = *arguments;
    let mut seeds = (u64::from(first_seed)..).take(count as usize);
    // Programs that are only written are for other compilers too.
    let arithmetic =
        if compiler.is_some() || write_only { Arithmetic::Relaxed } else { Arithmetic::AsWritten };
    let save = |seed| {
        let path = folder.join(format!("slotscope-{}-{seed}.shader_test", target.name()));
        files::write(
            &path,
            verify::plain_fuzz_request(seed, target, arithmetic).files[0].text.as_bytes(),
        )
    };
    if write_only {
        return seeds.try_for_each(save).map(|()| Status::Done);
    }
    let request = |seed| {
        let Some(compiler) = compiler else { return verify::fuzz_request(seed, target, like_mesa) };
        Request {
            compiler: Some(compiler.clone()),
            settings: Settings { record: true, ..Settings::default() },
            ..verify::plain_fuzz_request(seed, target, arithmetic)
        }
    };
    let (mut groups, mut counts) = (Groups::new(folder, arguments.base.as_deref()), [0; 4]);
    let summary = |[agreed, inconclusive, mismatched, failed]: [u32; 4]| {
        format!(
            "{agreed} agreed, {inconclusive} inconclusive, {mismatched} mismatch, {failed} failed"
        )
    };
    let report = |&seed: &u64, result: Result<FuzzResult, Error>| {
        if keep {
            save(seed)?;
        }
        let result = result.unwrap_or_else(|panic| FuzzResult::Failed(panic.message));
        let (index, word, detail) = match &result {
            FuzzResult::Agreed => (0, "", ""),
            FuzzResult::Inconclusive(why) => (1, "inconclusive", why.as_str()),
            FuzzResult::Mismatch { detail, .. } => (2, "mismatch", detail.as_str()),
            FuzzResult::Failed(what) => (3, "failed", what.as_str()),
        };
        counts[index] += 1;
        if result != FuzzResult::Agreed {
            let request = request(seed);
            output::print(format!(
                "{word}\tseed {seed} {}\t{}\n",
                options(&request),
                cell(detail)
            ))?;
            groups.add(seed, &request, &result)?;
        }
        let done: u32 = counts.iter().sum();
        if done.is_multiple_of(PROGRESS_STEP) && done < count && !std::io::stderr().is_terminal() {
            output::remark(&format!("{done} of {count}: {}\n", summary(counts)));
        }
        Ok(())
    };
    arguments.batch.run(
        &Vec::from_iter(seeds),
        |&seed| Ok(verify::try_program(&request(seed))),
        report,
    )?;
    output::print(format!("{}{}: {}\n", groups.lines(), target.name(), summary(counts)))?;
    Ok(if counts[2] + counts[3] > 0 { Status::Failed } else { Status::Done })
}

/// The command-line options that would compile a program as the request does.
fn options(Request { target, settings, .. }: &Request) -> String {
    let heuristic = Heuristic::NAMED[1..].iter().find(|it| it.1 == settings.heuristic);
    let mut words = vec![format!("-t {}", target.name())];
    words.extend(settings.register_limit.map(|limit| format!("--register-limit {limit}")));
    words.extend(settings.like_mesa.then(|| "--like-mesa".to_owned()));
    words.extend(heuristic.map(|(name, _)| format!("--heuristic {name}")));
    if !settings.disabled.is_empty() {
        words.push(format!("--disable {}", settings.disabled.join(",")));
    }
    words.join(" ")
}
