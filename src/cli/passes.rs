//! `slotscope passes`.

use super::options::TargetOption;
use super::{Outcome, Status, output};

/// List a target's passes in order: name, tab, description
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  slotscope passes -t mali400\n  slotscope passes -t cayman --faults"
)]
pub struct Arguments {
    #[command(flatten)]
    target: TargetOption,
    /// List the faults that --fault can switch on: name, tab, pass, tab, a shader that shows it
    #[arg(long)]
    faults: bool,
}

pub fn main(arguments: Arguments) -> Outcome {
    if arguments.faults {
        for fault in arguments.target.target.faults() {
            output::print(format!("{}\t{}\t{}\n", fault.name, fault.pass, fault.example_path))?;
        }
        return Ok(Status::Done);
    }
    for pass in driver::passes(arguments.target.target) {
        let remark = if pass.optional { " (optional)" } else { "" };
        output::print(format!("{}\t{}{remark}\n", pass.name, pass.description))?;
    }
    Ok(Status::Done)
}
