//! Whose code a command works on, and for which chip: Slotscope's, a log's or another compiler's.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use driver::log::{self, Log};
use driver::{Compilation, Request, Target};
use slotscope::targets::{MALI400, TARGETS};

use super::Error;
use super::external::{External, ExternalOptions};
use super::options::{CompilerOptions, target_parser};

#[derive(clap::Args)]
pub struct Selection {
    /// The chip to compile for; `nir` stops before any back end [with --compiler: that compiler's]
    #[arg(short, long, value_parser = target_parser(), required_unless_present = "compiler")]
    pub target: Option<Target>,
    #[command(flatten)]
    external: ExternalOptions,
    #[arg(skip)]
    compiler: OnceLock<Option<Arc<External>>>,
}

impl Selection {
    pub fn compiler(&self) -> Option<&Arc<External>> {
        self.compiler.get_or_init(|| self.external.compiler()).as_ref()
    }

    /// Refuses what no input could make right.
    pub fn check(&self, options: &CompilerOptions) -> Result<(), Error> {
        match self.compiler().and(options.tuning_flag()) {
            Some(flag) => Err(Error::usage(format!(
                "{flag} is an option of Slotscope's own compiler, so it cannot go with --compiler"
            ))),
            None => options.check(self.target.unwrap_or(MALI400)),
        }
    }

    /// Reads `paths` as one program. Without `--target`, it is for the chip of its log, or else for the Mali-400.
    pub fn request(&self, options: &CompilerOptions, paths: &[PathBuf]) -> Result<Request, Error> {
        let Some(compiler) = self.compiler() else { return self.request_of_log(options, paths) };
        let request = options.request(paths, MALI400)?;
        let target = self.target.unwrap_or_else(|| compiler.own_target(&request));
        Ok(Request { target, compiler: Some(compiler.clone()), ..request })
    }

    /// Like [`Selection::request`], but never through another compiler.
    pub fn request_of_log(
        &self,
        options: &CompilerOptions,
        paths: &[PathBuf],
    ) -> Result<Request, Error> {
        let request = options.request(paths, self.target.unwrap_or(MALI400))?;
        let logged =
            || request.files.iter().find_map(|file| Some(Log::of(&file.text, TARGETS)?.target));
        Ok(Request { target: self.target.or_else(logged).unwrap_or(MALI400), ..request })
    }
}

/// A verdict or a figure for a log must be about the log's code. So it is an error if Slotscope has
/// compiled the log's NIR without being told to.
pub fn refuse_substitute(request: &Request, compilation: &Compilation) -> Result<(), Error> {
    let mut inputs = request.files.iter().zip(&compilation.detected);
    let is_substitute = |(file, input): &(&driver::InputFile, &driver::DetectedInput)| {
        request.kind.is_none() && log::is_substitute(&file.text, input.kind, TARGETS)
    };
    let Some((file, _)) = inputs.find(is_substitute) else { return Ok(()) };
    let problem = match Log::of(&file.text, TARGETS) {
        Some(log) => format!(
            "this log is from {}; give -t {} for its code, or",
            log.target.title(),
            log.target.name()
        ),
        None => "this log holds no machine code; give".to_owned(),
    };
    Err(Error::input(format!("{problem} --as nir for Slotscope's code for its NIR")))
}
