//! `slotscope disasm`.

use std::path::PathBuf;

use super::options::{TargetOption, stage_parser};
use super::{Error, Outcome, Status, files, output};
use crate::source::Stage;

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
    let backend = target.backend(stage).ok_or_else(|| {
        Error::usage(format!("{} has no machine code for a {} shader", target.name(), stage.name()))
    })?;
    let name = files::name(&file);
    let blame = |message| Error::input(format!("{name}: {message}"));
    let dwords = parse_words(&files::read_bytes(&file)?).map_err(blame)?;
    output::print(backend.disassemble(&dwords).map_err(blame)?.to_string())?;
    for violation in backend.violations(&dwords) {
        let (at, rule) = (violation.at, violation.rule);
        output::remark(&format!(
            "warning: the code at {at} breaks {}: {}\n",
            rule.name, rule.explanation
        ));
    }
    Ok(Status::Done)
}

fn parse_words(bytes: &[u8]) -> Result<Vec<u32>, String> {
    let text = crate::source::decode_text(bytes);
    let is_text = text.chars().all(|c| !c.is_control() || c.is_ascii_whitespace());
    let dwords = match bytes.as_chunks() {
        _ if is_text => parse_hex(&text)?,
        (words, []) => words.iter().copied().map(u32::from_le_bytes).collect(),
        _ => return Err(format!("{} bytes are not a whole number of 32-bit words", bytes.len())),
    };
    if dwords.is_empty() { Err("there are no words in it".to_owned()) } else { Ok(dwords) }
}

/// A line may start with a label that ends in a colon, and end in a comment.
fn parse_hex(text: &str) -> Result<Vec<u32>, String> {
    let mut dwords = Vec::new();
    for (line, number) in text.lines().zip(1..) {
        let code = line.split(['#', ';', '/']).next().unwrap_or_default();
        let code = code.rsplit(':').next().unwrap_or_default();
        for word in
            code.split(|c: char| c.is_whitespace() || c == ',').filter(|word| !word.is_empty())
        {
            let digits = word.strip_prefix("0x").or(word.strip_prefix("0X"));
            // Without a prefix, a shorter number is more likely an offset or a byte than a word.
            let digits = digits.or((word.len() == 8).then_some(word));
            let dword = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok());
            dwords.push(dword.ok_or_else(|| {
                format!("line {number}: `{word}` is not a word of eight hex digits")
            })?);
        }
    }
    Ok(dwords)
}
