//! `slotscope passes`.

use super::options::TargetOption;
use super::{Outcome, Status, output};

/// List a target's passes in order: name, tab, description
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slotscope passes -t mali400")]
pub struct Arguments {
    #[command(flatten)]
    target: TargetOption,
}

pub fn main(arguments: Arguments) -> Outcome {
    for pass in arguments.target.target.passes() {
        let remark = if pass.optional { " (optional)" } else { "" };
        output::print(format!("{}\t{}{remark}\n", pass.name, pass.description))?;
    }
    Ok(Status::Done)
}
