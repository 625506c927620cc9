//! The command line.

mod asm;
mod assignments;
mod batch;
mod check;
mod compile;
mod completions;
mod diagnostics;
mod disasm;
mod external;
mod files;
mod fuzz;
mod grade;
mod link;
mod machine;
mod mutate;
mod options;
mod output;
mod passes;
mod reduce;
mod run;
mod selection;
mod serve;
mod shaders;
mod site;
mod stats;
mod test;
#[cfg(test)]
mod tests;
mod tune;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// A shader compiler for VLIW GPUs that can explain itself.
#[derive(Parser)]
#[command(name = "slotscope", version, after_help = EXAMPLES)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
    /// How errors and warnings about a shader are written to standard error
    #[arg(long, global = true, value_enum, value_name = "FORMAT", default_value = "full")]
    diagnostics: diagnostics::Format,
}

const EXAMPLES: &str = "\
Examples:
  slotscope compile blur.frag -t mali400
  slotscope stats shaders/ -t evergreen > before.tsv
  slotscope serve

Exit status: 0 done; 1 the input is wrong, does not fit, or a test or check failed;
2 usage; 3 internal error; 4 a check was inconclusive.";

#[derive(Subcommand)]
enum Command {
    Compile(compile::Arguments),
    Passes(passes::Arguments),
    Stats(stats::Arguments),
    Tune(tune::Arguments),
    Test(test::Arguments),
    Asm(asm::Arguments),
    Disasm(disasm::Arguments),
    Run(run::Arguments),
    Check(check::Arguments),
    Reduce(reduce::Arguments),
    Fuzz(fuzz::Arguments),
    Mutate(mutate::Arguments),
    Shaders(shaders::Arguments),
    Link(link::Arguments),
    Grade(grade::Arguments),
    Serve(serve::Arguments),
    Completions(completions::Arguments),
}

impl Command {
    fn run(self) -> Outcome {
        match self {
            Command::Compile(arguments) => compile::main(arguments),
            Command::Passes(arguments) => passes::main(arguments),
            Command::Stats(arguments) => stats::main(arguments),
            Command::Tune(arguments) => tune::main(arguments),
            Command::Test(arguments) => test::main(arguments),
            Command::Asm(arguments) => asm::main(arguments),
            Command::Disasm(arguments) => disasm::main(arguments),
            Command::Run(arguments) => run::main(arguments),
            Command::Check(arguments) => check::main(arguments),
            Command::Reduce(arguments) => reduce::main(arguments),
            Command::Fuzz(arguments) => fuzz::main(arguments),
            Command::Mutate(arguments) => mutate::main(arguments),
            Command::Shaders(arguments) => shaders::main(arguments),
            Command::Link(arguments) => link::main(arguments),
            Command::Grade(arguments) => grade::main(arguments),
            Command::Serve(arguments) => serve::main(arguments),
            Command::Completions(arguments) => completions::main(arguments),
        }
    }
}

/// How a command ended. The worst of several is their maximum.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    #[default]
    Done,
    Inconclusive,
    Failed,
    Usage,
    Internal,
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(match status {
            Status::Done => 0,
            Status::Failed => 1,
            Status::Usage => 2,
            Status::Internal => 3,
            Status::Inconclusive => 4,
        })
    }
}

fn no_ir_after(pass: &str) -> String {
    format!("this input has no IR after the pass `{pass}`")
}

/// Why a command, or one job of a batch, stopped.
#[derive(Debug)]
struct Error {
    status: Status,
    message: String,
}

impl Error {
    fn input(message: impl Into<String>) -> Self {
        Self { status: Status::Failed, message: message.into() }
    }

    fn usage(message: impl Into<String>) -> Self {
        Self { status: Status::Usage, message: message.into() }
    }

    /// Names the file, unless the message does already.
    fn about(mut self, file: &str) -> Self {
        if !self.message.contains(file) {
            self.message = format!("{file}: {}", self.message);
        }
        self
    }

    /// Prints the message.
    fn report(self) -> Status {
        let label = if self.status == Status::Internal { "internal error" } else { "error" };
        output::remark(&diagnostics::without_place(label, &self.message));
        self.status
    }
}

type Outcome = Result<Status, Error>;

pub fn main() -> ExitCode {
    let CommandLine { command, diagnostics } = CommandLine::parse();
    diagnostics.choose();
    batch::keep_panics_quiet();
    let outcome = batch::catch_panic(|| command.run());
    outcome.unwrap_or_else(Error::report).into()
}
