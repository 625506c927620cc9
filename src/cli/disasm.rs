//! `slotscope disasm`.

use std::path::PathBuf;

use backend::{Backend, Violation};
use base::source::Stage;
use driver::{Target, hex};

use super::options::{TargetOption, stage_parser};
use super::{Error, Outcome, Status, files, output};

/// Turn machine words, binary or hex, into assembly
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  slotscope disasm blur.bin -t mali400 -s fs
  slotscope compile blur.frag -t cayman --emit hex | slotscope disasm - -t cayman -s fs")]
pub struct Arguments {
    /// Little-endian words, or text with words in hex; `-` is standard input
    file: PathBuf,
    #[command(flatten)]
    target: TargetOption,
    /// The stage that the code is for
    #[arg(short, long, value_parser = stage_parser())]
    stage: Stage,
}

pub fn main(Arguments { file, target: TargetOption { target }, stage }: Arguments) -> Outcome {
    let backend = backend(target, stage)?;
    let name = files::name(&file);
    let blame = |message| Error::input(format!("{name}: {message}"));
    let dwords = parse_words(&files::read_bytes(&file)?).map_err(blame)?;
    output::print(
        backend.disassemble(&dwords).map_err(|error| blame(error.to_string()))?.to_string(),
    )?;
    warn_of_violations(backend, &dwords);
    Ok(Status::Done)
}

pub fn backend(target: Target, stage: Stage) -> Result<&'static dyn Backend, Error> {
    target.backend(stage).ok_or_else(|| {
        Error::usage(format!("{} has no machine code for a {} shader", target.name(), stage.name()))
    })
}

pub fn warn_of_violations(backend: &dyn Backend, dwords: &[u32]) {
    for Violation { at, rule } in backend.violations(dwords) {
        output::warn(&format!("the code at {at} breaks {}: {}", rule.name, rule.explanation));
    }
}

fn parse_words(bytes: &[u8]) -> Result<Vec<u32>, String> {
    let is_printable = |c: char| !c.is_control() || c.is_ascii_whitespace();
    let text = base::source::decode_text(bytes).ok().filter(|text| text.chars().all(is_printable));
    let dwords: Vec<u32> = match (text, bytes.as_chunks()) {
        (Some(text), _) => hex::parse(&text)?.into_iter().map(|word| word.0).collect(),
        (None, (words, [])) => words.iter().copied().map(u32::from_le_bytes).collect(),
        _ => return Err(format!("{} bytes are not a whole number of 32-bit words", bytes.len())),
    };
    if dwords.is_empty() { Err("there are no words in it".to_owned()) } else { Ok(dwords) }
}
