//! Generated programs through every pass of every target. `./x fuzz` sets the variables read here.

use super::program;
use crate::driver::{self, InputFile, Request, Target};
use crate::exec::invoke::Assignments;
use crate::hunt::{Verdict, check};

const DEFAULT_PROGRAMS: u64 = 100;
/// One program in so many is compiled with few registers, to make it spill.
const SPILLING_PERIOD: u64 = 4;

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|text| text.parse().expect("a number"))
}

/// Whether the verdict is conclusive, or what is wrong.
fn try_program(seed: u64, target: Target) -> Result<bool, String> {
    let file =
        InputFile { name: "generated.shader_test".to_owned(), text: program(seed), stage: None };
    let mut request = Request::new(vec![file], target);
    (request.settings.record, request.settings.validate) = (true, true);
    request.settings.register_limit = seed.is_multiple_of(SPILLING_PERIOD).then_some(4);
    let compilation = driver::compile(&request);
    // A shader over a limit of its chip still has code; any other error is a fault.
    if compilation.has_internal_error() || compilation.stages.iter().any(|it| it.product.is_none())
    {
        return Err(format!("{:?}", compilation.diagnostics.iter().find(|it| it.is_error())));
    }
    let verdicts = check(&compilation, target, Assignments::default());
    verdicts.into_iter().try_fold(true, |conclusive, (stage, verdict)| match verdict {
        Verdict::Mismatch(mismatch) => Err(format!("{}: {}", stage.short_name(), mismatch.summary)),
        verdict => Ok(conclusive && matches!(verdict, Verdict::Agree { .. })),
    })
}

fn hunt(target: Target) {
    let first = setting("SLOTSCOPE_FIRST_SEED").unwrap_or(0);
    let count = setting("SLOTSCOPE_PROGRAMS").unwrap_or(DEFAULT_PROGRAMS);
    let (mut conclusive, mut faults) = (0, Vec::new());
    for seed in first..first + count {
        let outcome = std::panic::catch_unwind(|| try_program(seed, target));
        match outcome.unwrap_or_else(|_| Err("the compiler panicked".to_owned())) {
            Ok(is_conclusive) => conclusive += u64::from(is_conclusive),
            Err(fault) => {
                let path = std::env::temp_dir().join(format!("slotscope-{seed}.shader_test"));
                std::fs::write(&path, program(seed)).unwrap();
                faults.push(format!("{}: {fault}", path.display()));
            }
        }
    }
    println!(
        "{}: {count} programs, {conclusive} conclusive, {} faults",
        target.name(),
        faults.len()
    );
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(conclusive * 10 >= count * 9, "only {conclusive} of {count} were conclusive");
}

#[test]
fn generated_programs_agree_on_nir() {
    hunt(Target::Nir);
}

#[test]
fn generated_programs_agree_on_mali400() {
    hunt(Target::Mali400);
}

#[test]
fn generated_programs_agree_on_evergreen() {
    hunt(Target::Evergreen);
}

#[test]
fn generated_programs_agree_on_cayman() {
    hunt(Target::Cayman);
}
