//! `slotscope completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::{CommandLine, Outcome, Status, output};

/// Print a script that completes commands and options in a shell
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  slotscope completions bash > ~/.local/share/bash-completion/completions/slotscope
  slotscope completions fish > ~/.config/fish/completions/slotscope.fish")]
pub struct Arguments {
    shell: Shell,
}

pub fn main(Arguments { shell }: Arguments) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut CommandLine::command(), "slotscope", &mut script);
    output::print(script)?;
    Ok(Status::Done)
}
