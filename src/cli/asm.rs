//! `slotscope asm`.

use std::path::PathBuf;

use backend::ImportedWords;
use backend::assembly::Assembled;
use backend::log::{self, Line};
use base::machine::{Interface, Layout};
use base::source::{Diagnostic, Sources, Stage};
use base::trace::Origins;

use super::options::{TargetOption, stage_parser};
use super::{Error, Outcome, Status, disasm, files, output};

/// Turn assembly, as `compile` and `disasm` print it, into machine words
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  slotscope asm blur.s -t mali400 -s fs --emit bin -o blur.bin
  slotscope compile blur.frag -t cayman | slotscope asm - -t cayman -s fs")]
pub struct Arguments {
    /// The assembly; `-` is standard input
    file: PathBuf,
    #[command(flatten)]
    target: TargetOption,
    /// The stage that the code is for
    #[arg(short, long, value_parser = stage_parser())]
    stage: Stage,
    /// What to print
    #[arg(long, value_enum, default_value = "hex")]
    emit: Emit,
    /// Write to this file
    #[arg(short, long, value_name = "OUT", default_value = "-", hide_default_value = true)]
    output: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Emit {
    /// One instruction on each line
    Hex,
    /// The little-endian words and nothing else
    Bin,
}

pub fn main(
    Arguments { file, target: TargetOption { target }, stage, emit, output }: Arguments,
) -> Outcome {
    let backend = disasm::backend(target, stage)?;
    files::protect_inputs(&output, [&file])?;
    let mut sources = Sources::default();
    let id = sources.add(files::name(&file), files::read_text(&file)?);
    let lines = log::lines(&sources[id].text, sources.whole(id));
    let report = |diagnostics: &[Diagnostic]| {
        output::remark(&crate::cli::diagnostics::render_all(diagnostics, &sources))
    };
    let Assembled { dwords, state, warnings } = match backend.assemble(section(&lines, stage)) {
        Ok(assembled) => assembled,
        Err(error) => {
            report(&[error]);
            return Ok(Status::Failed);
        }
    };
    report(&warnings);
    let layout = Layout {
        state: state.into_iter().map(|(key, value)| (key.to_owned(), value)).collect(),
        ..Layout::default()
    };
    let (words, mut origins) = (
        ImportedWords { dwords, layout, interface: Interface::new(stage, Default::default()) },
        Origins::default(),
    );
    let code = backend
        .load(words, &mut |_, _| origins.synthetic())
        .map_err(|error| Error::input(error.to_string()));
    let code = code.and_then(|code| match code.dwords() {
        [] => Err(Error::input(format!("there is no code for a {} shader in it", stage.name()))),
        _ => Ok(code),
    });
    let code = code.map_err(|error| error.about(&files::name(&file)))?;
    disasm::warn_of_violations(backend, code.dwords());
    let bytes = match emit {
        Emit::Hex => code.encoding().text().into_bytes(),
        Emit::Bin => code.dwords().iter().flat_map(|dword| dword.to_le_bytes()).collect(),
    };
    files::write(&output, &bytes).map(|()| Status::Done)
}

/// For a program of several stages, `compile` prints a heading such as `# vertex shader` above each.
fn section<'a, 'b>(lines: &'a [Line<'b>], wanted: Stage) -> &'a [Line<'b>] {
    let stage_of = |line: &Line| {
        let names = |stage: &Stage| line.text.contains(&format!(" {} shader", stage.name()));
        Stage::ALL.into_iter().find(names).filter(|_| line.text.starts_with('#'))
    };
    if lines.iter().filter_map(stage_of).count() < 2 {
        return lines;
    }
    let mut sections = lines.chunk_by(|_, next| stage_of(next).is_none());
    sections.find(|section| stage_of(&section[0]) == Some(wanted)).unwrap_or_default()
}
