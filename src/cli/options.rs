//! The options that every compiling command takes.

use std::path::{Path, PathBuf};

use base::source::Stage;
use base::source::limits::UNROLL_FACTOR;
use base::trace::{Heuristic, PassInfo, PassRecord, PlantedFault, Settings};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use driver::patch::Patch;
use driver::{InputFile, InputKind, Request, Target};
use slotscope::targets::TARGETS;

use super::machine::MachineOption;
use super::{Error, files};

fn one_of<T: Copy + Send + Sync + 'static>(
    choices: impl IntoIterator<Item = (&'static str, T)>,
) -> impl TypedValueParser<Value = T> {
    let choices = Vec::from_iter(choices);
    PossibleValuesParser::new(choices.iter().map(|&(name, _)| name)).try_map(move |given| {
        let choice = choices.iter().find(|(name, _)| *name == given);
        choice.map(|&(_, value)| value).ok_or("unknown value")
    })
}

pub fn target_parser() -> impl TypedValueParser<Value = Target> {
    one_of(TARGETS.all().map(|target| (target.name(), target)))
}

pub fn stage_parser() -> impl TypedValueParser<Value = Stage> {
    one_of(Stage::ALL.map(|stage| (stage.short_name(), stage)))
}

fn kind_parser() -> impl TypedValueParser<Value = InputKind> {
    one_of(InputKind::all(TARGETS).map(|kind| (kind.name(), kind)))
}

#[derive(clap::Args)]
pub struct TargetOption {
    /// The chip to compile for; `nir` stops before any back end
    #[arg(short, long, value_parser = target_parser())]
    pub target: Target,
}

#[derive(clap::Args)]
pub struct CompilerOptions {
    /// The stage of a file whose name does not say, or the one stage of a program to work on
    #[arg(short, long, value_parser = stage_parser())]
    pub stage: Option<Stage>,
    /// Take the text for this kind, whatever it looks like
    #[arg(long = "as", value_name = "KIND", value_parser = kind_parser())]
    kind: Option<InputKind>,
    /// Take only this shader of a driver's log; `shaders` lists their numbers
    #[arg(long, value_name = "N")]
    shader: Option<u32>,
    /// Define a macro, as 1 if no value is given
    #[arg(short = 'D', value_name = "NAME=VALUE", value_parser = driver::parse_define)]
    defines: Vec<(String, String)>,
    /// Look in this folder for an included file that is not beside the one that includes it
    #[arg(short = 'I', value_name = "FOLDER")]
    include_folders: Vec<PathBuf>,
    /// Leave out an optional pass
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    disable: Vec<String>,
    #[command(flatten)]
    machine: MachineOption,
    /// Unroll loops by this factor; 1 keeps every loop
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=UNROLL_FACTOR.into()))]
    unroll: Option<u32>,
    /// Allocate as if the chip had only N registers
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    register_limit: Option<u32>,
    /// What the scheduler prefers; `best` tries several
    #[arg(long, default_value = "best", value_parser = one_of(Heuristic::NAMED))]
    heuristic: Heuristic,
    /// Schedule each operation in a word of its own, as a baseline
    #[arg(long)]
    one_per_word: bool,
    /// Leave out the passes that fold, share or simplify arithmetic
    #[arg(long, alias = "unoptimized")]
    unoptimised: bool,
    /// Keep to the data layout of Mesa's driver, and to the forms that Mesa's own code shows
    #[arg(long)]
    like_mesa: bool,
    /// Make a pass go wrong on purpose; `passes --faults` lists the names
    #[arg(long, value_name = "NAME")]
    fault: Option<String>,
}

impl CompilerOptions {
    /// Refuses what no input could make right.
    pub fn check(&self, target: Target) -> Result<(), Error> {
        find_fault(target, self.fault.as_deref())?;
        self.machine.read(target)?;
        self.disable.iter().try_for_each(|name| match find_pass(target, name)?.optional {
            true => Ok(()),
            false => Err(Error::usage(format!(
                "the pass `{name}` is required, so it cannot be disabled"
            ))),
        })
    }

    /// The first option given that changes how Slotscope's own compiler works.
    pub fn tuning_flag(&self) -> Option<&'static str> {
        let flags = [
            (!self.disable.is_empty(), "--disable"),
            (self.register_limit.is_some(), "--register-limit"),
            (self.heuristic != Heuristic::default(), "--heuristic"),
            (self.unroll.is_some(), "--unroll"),
            (self.one_per_word, "--one-per-word"),
            (self.unoptimised, "--unoptimised"),
            (self.like_mesa, "--like-mesa"),
            (self.fault.is_some(), "--fault"),
        ];
        flags.into_iter().find(|it| it.0).map(|it| it.1)
    }

    /// Reads `paths` as one program.
    pub fn request(&self, paths: &[PathBuf], target: Target) -> Result<Request, Error> {
        let read = |path: &Path| {
            let name = files::name(path);
            let stage = if paths.len() == 1 || Stage::from_file_name(&name).is_none() {
                self.stage
            } else {
                None
            };
            Ok(InputFile { name, text: files::read_text(path)?, stage })
        };
        let files: Vec<_> = paths.iter().map(|path| read(path)).collect::<Result<_, Error>>()?;
        let texts = files.iter().map(|it| (&*it.name, &*it.text));
        let library = files::read_library(texts, &self.include_folders)?;
        let settings = Settings {
            disabled: self.disable.clone(),
            unoptimised: self.unoptimised,
            one_per_word: self.one_per_word,
            like_mesa: self.like_mesa,
            register_limit: self.register_limit,
            unroll: self.unroll,
            machine: self.machine.read(target)?,
            heuristic: self.heuristic,
            fault: find_fault(target, self.fault.as_deref())?,
            ..Settings::default()
        };
        let mut request = Request {
            library,
            kind: self.kind,
            log_shader: self.shader,
            defines: self.defines.clone(),
            settings,
            ..Request::new(files, target)
        };
        request.set_common_aside();
        Ok(request)
    }

    pub fn request_for(&self, path: &Path, target: Target) -> Result<Request, Error> {
        self.request(&[path.to_owned()], target)
    }

    pub fn selects(&self, stage: Stage) -> bool {
        self.stage.is_none_or(|selected| selected == stage)
    }

    /// Fails if `--stage` names none of a program's `stages`.
    pub fn check_selection(&self, mut stages: impl Iterator<Item = Stage>) -> Result<(), Error> {
        match self.stage {
            Some(wanted) if !stages.any(|stage| stage == wanted) => {
                Err(Error::input(format!("the program has no {} shader", wanted.name())))
            }
            _ => Ok(()),
        }
    }
}

#[derive(clap::Args)]
pub struct PatchOption {
    /// Replace the code of the chosen stage by this assembly
    #[arg(long, value_name = "FILE", requires = "stage")]
    pub patch: Option<PathBuf>,
}

impl PatchOption {
    pub fn add_to(&self, request: &mut Request, options: &CompilerOptions) -> Result<(), Error> {
        if let Some((path, stage)) = self.patch.as_ref().zip(options.stage) {
            let file =
                InputFile { name: files::name(path), text: files::read_text(path)?, stage: None };
            request.patches.push(Patch { stage, file, base: None });
        }
        Ok(())
    }
}

pub fn find_fault(target: Target, name: Option<&str>) -> Result<Option<PlantedFault>, Error> {
    let find = |name| {
        target.fault(name).ok_or_else(|| {
            let target = target.name();
            Error::usage(format!(
                "{target} has no fault `{name}`; `slotscope passes -t {target} --faults` lists them"
            ))
        })
    };
    name.map(find).transpose()
}

pub fn find_pass(target: Target, name: &str) -> Result<PassInfo, Error> {
    driver::passes(target).into_iter().find(|pass| pass.name == name).ok_or_else(|| {
        let target = target.name();
        Error::usage(format!(
            "there is no pass `{name}`; `slotscope passes -t {target}` lists them"
        ))
    })
}

/// The index in one stage's `records` of the last run of a pass. If the stage never ran it, that of
/// the nearest earlier pass in the pipeline which it did.
pub fn record_after(records: &[&PassRecord], target: Target, name: &str) -> Option<usize> {
    let passes = driver::passes(target);
    let mut candidates = passes.iter().rev().skip_while(|pass| pass.name != name);
    candidates.find_map(|pass| records.iter().rposition(|record| record.info.name == pass.name))
}
