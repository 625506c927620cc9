//! Generated programs through every pass of every target. `./x fuzz` sets the variables read here.

use super::program;
use crate::driver::{self, InputFile, Request, Target};
use crate::exec::invoke::Assignments;
use crate::hunt::random::Random;
use crate::hunt::{Verdict, check};
use crate::trace::{Heuristic, Settings};

const DEFAULT_PROGRAMS: u64 = 100;

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|text| text.parse().expect("a number"))
}

/// Half of the programs get the defaults; the rest few registers, or a heuristic and fewer passes.
fn settings(seed: u64, target: Target) -> Settings {
    let mut settings = Settings { record: true, validate: true, ..Settings::default() };
    let mut random = Random(seed);
    match seed % 4 {
        0 => settings.register_limit = Some(4),
        1 => {
            let optional = target.passes().into_iter().filter(|pass| pass.optional);
            let disabled = optional.filter(|_| random.below(4) == 0);
            settings.disabled = disabled.map(|pass| pass.name.to_owned()).collect();
            settings.heuristic = Heuristic::NAMED[random.below(4) as usize].1;
        }
        _ => {}
    }
    settings
}

/// Whether the verdict is conclusive, or what is wrong.
fn try_program(seed: u64, target: Target) -> Result<bool, String> {
    let file =
        InputFile { name: "generated.shader_test".to_owned(), text: program(seed), stage: None };
    let request = Request { settings: settings(seed, target), ..Request::new(vec![file], target) };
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
                faults.push(format!(
                    "{}: {fault}\n  with {:?}",
                    path.display(),
                    settings(seed, target)
                ));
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

#[test]
fn values_that_cross_blocks_make_way_when_a_pixel_block_has_no_room() {
    assert_eq!(try_program(1098, Target::Mali400), Ok(true));
}
