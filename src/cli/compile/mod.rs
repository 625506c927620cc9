//! `slotscope compile`.

mod json;
mod views;

use std::path::PathBuf;

use slotscope::targets::NIR;

use super::batch::Batch;
use super::options::{CompilerOptions, PatchOption, find_pass};
use super::selection::Selection;
use super::{Error, Outcome, Status, files, output, shaders};

/// Compile shaders as one program, and print any stage of the work
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  slotscope compile blur.frag -t mali400
  slotscope compile blur.vert blur.frag -t evergreen -s fs --emit schedule
  slotscope compile blur.frag -t cayman --diff
  slotscope compile blur.frag -t mali400 -D TAPS=5 --emit bin -o blur.bin")]
pub struct Arguments {
    /// Shaders to link; `-` is standard input. Each .shader_test, and each file below a folder, is
    /// a program of its own
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    patch: PatchOption,
    /// What to print [default: asm, or nir for the target nir]
    #[arg(long, value_name = "VIEW")]
    emit: Option<View>,
    /// Print the IR as it is after the last run of this pass
    #[arg(long, value_name = "PASS")]
    after: Option<String>,
    /// Print what each run of the --after pass changed, or else what every pass did
    #[arg(long)]
    diff: bool,
    /// Write to this file, and only if there is no error
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    options: CompilerOptions,
    #[command(flatten)]
    batch: Batch,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, clap::ValueEnum)]
enum View {
    /// The checked source, as s-expressions
    GlslIr,
    /// The NIR that the back end lowers
    Nir,
    /// The back end's own IR
    Ir,
    /// What became of each loop and each `if`, and why
    Loops,
    /// A row for each word and a column for each unit
    Schedule,
    /// Live ranges, pressure and spills
    Regalloc,
    Asm,
    Hex,
    /// The little-endian words and nothing else
    Bin,
    /// The words, their data layout and their size
    Json,
    /// The NIR, the IR and the words, in the form of Mesa's debug log
    Log,
}

/// What one program came to.
struct Printed {
    result: Vec<u8>,
    diagnostics: String,
    status: Status,
}

impl Arguments {
    fn stops_at_nir(&self) -> bool {
        self.selection.target == Some(NIR)
    }

    fn view(&self) -> View {
        let wants_ir = self.after.is_some() || self.diff || self.stops_at_nir();
        self.emit.unwrap_or(if wants_ir { View::Ir } else { View::Asm })
    }

    fn check(&self) -> Result<(), Error> {
        self.selection.check(&self.options)?;
        if let Some((pass, target)) = self.after.as_ref().zip(self.selection.target) {
            find_pass(target, pass)?;
        }
        if (self.after.is_some() || self.diff) && !matches!(self.view(), View::Nir | View::Ir) {
            return Err(Error::usage("--after and --diff go with --emit nir or --emit ir"));
        }
        if self.stops_at_nir() && self.view() > View::Ir {
            return Err(Error::usage(
                "the target nir has no machine code; use --emit nir or glsl-ir, or name a chip",
            ));
        }
        Ok(())
    }

    fn compile(&self, paths: &[PathBuf]) -> Result<Printed, Error> {
        let mut request = self.selection.request(&self.options, paths)?;
        self.patch.add_to(&mut request, &self.options)?;
        if let Some(output) = &self.output {
            files::protect_inputs(output, files::included(&request))?;
        }
        self.after.iter().try_for_each(|pass| find_pass(request.target, pass).map(drop))?;
        request.settings.record =
            matches!(self.view(), View::Nir | View::Ir | View::Log | View::Loops);
        request.settings.observe = self.view() == View::Loops;
        let mut compilation = driver::compile(&request);
        let (status, diagnostics) =
            (output::status_of(&compilation), output::diagnostics(&compilation));
        let stages = || compilation.stages.iter().map(|compiled| compiled.stage);
        if status == Status::Done {
            self.options.check_selection(stages())?;
        }
        let selected: Vec<_> = stages().filter(|&stage| self.options.selects(stage)).collect();
        let diagnostics = diagnostics + &shaders::notes(&compilation, &self.options);
        let result = views::print(self, request.target, &mut compilation, &selected)?;
        Ok(Printed { result, diagnostics, status })
    }
}

pub fn main(arguments: Arguments) -> Outcome {
    arguments.check()?;
    let programs = files::programs(&arguments.paths)?;
    if programs.len() > 1 && arguments.view() == View::Bin {
        return Err(Error::usage("--emit bin takes one program"));
    }
    if let Some(output) = &arguments.output {
        files::protect_inputs(output, programs.iter().flatten().chain(&arguments.patch.patch))?;
    }
    let has_headings = programs.len() > 1 && arguments.view() != View::Json;
    let mut status = Status::Done;
    let mut collected = Vec::new();
    let compile = |paths: &Vec<PathBuf>| arguments.compile(paths);
    arguments.batch.run(&programs, compile, |paths, printed| {
        let name = output::cell(&files::name(&paths[0]));
        if has_headings {
            collected.extend(format!("# {name}\n").bytes());
        }
        if let Ok(printed) = &printed {
            collected.extend(&printed.result);
        }
        if arguments.output.is_none() {
            match arguments.view() {
                View::Bin => output::print_bytes(&collected)?,
                _ => output::print(&collected)?,
            }
            collected.clear();
        }
        match printed {
            Ok(printed) => {
                output::remark(&printed.diagnostics);
                status = status.max(printed.status);
            }
            Err(error) => status = status.max(error.about(&name).report()),
        }
        Ok(())
    })?;
    if status == Status::Done
        && let Some(path) = arguments.output.as_ref()
    {
        files::write(path, &collected)?;
    }
    Ok(status)
}
