//! Compiles and checks one generated program for one target.

use backend::proof::{Proof, Unproved};
use base::source::Stage;
use base::trace::{Heuristic, Settings};
use driver::exec::invoke::Assignments;
use driver::{InputFile, Request, Target};

use super::generate::{Arithmetic, generate_program};
use super::log::GlslComparison;
use super::random::Random;
use super::{Effort, Mismatch, Verdict, check_stage};

/// Every comparison in a generated program is between small whole numbers, which generated inputs
/// cover. Only a wrong result makes it run every pass.
const EFFORT: Effort = Effort {
    trials: 8,
    hard_trials: 6,
    extra_trials: 0,
    trials_of_every_pass: 0,
    steering_runs: 0,
    ..Effort::FULL
};

/// The variants are ordered from the best to the worst.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FuzzResult {
    Agreed,
    /// A stage has no well-defined result or no proof, or is over a limit of the chip and so cannot run.
    Inconclusive(String),
    Mismatch {
        detail: String,
        cause: String,
    },
    /// The compiler refused a valid program, or broke one of its own invariants.
    Failed(String),
}

/// The settings for a seed's program. Half of the seeds get the defaults, a quarter get few
/// registers, and a quarter get a random heuristic and fewer passes.
fn fuzz_settings(seed: u64, target: Target, like_mesa: bool) -> Settings {
    let mut settings = Settings { record: true, validate: true, like_mesa, ..Settings::default() };
    let mut random = Random(seed);
    match seed % 4 {
        // Code like Mesa's cannot spill on every chip.
        0 if !like_mesa => settings.register_limit = Some(4),
        1 => {
            let optional = driver::passes(target).into_iter().filter(|pass| pass.optional);
            let disabled = optional.filter(|_| random.below(4) == 0);
            settings.disabled = disabled.map(|pass| pass.name.to_owned()).collect();
            settings.heuristic = Heuristic::NAMED[random.below(4) as usize].1;
        }
        _ => {}
    }
    settings
}

/// The request for a seed's program, with no settings.
pub fn plain_fuzz_request(seed: u64, target: Target, arithmetic: Arithmetic) -> Request {
    let text = generate_program(seed, target.number_model(Stage::Fragment), arithmetic);
    let file = InputFile { name: "generated.shader_test".to_owned(), text, stage: None };
    Request::new(vec![file], target)
}

/// The request for a seed's program and settings.
pub fn fuzz_request(seed: u64, target: Target, like_mesa: bool) -> Request {
    let plain = plain_fuzz_request(seed, target, Arithmetic::AsWritten);
    Request { settings: fuzz_settings(seed, target, like_mesa), ..plain }
}

/// A phrase that the programs which show one fault have in common.
fn cause_of(mismatch: &Mismatch, pass: Option<&str>) -> String {
    let kind = mismatch.culprit.as_ref().map_or("", |it| it.kind);
    match (mismatch.driver_cause(), pass, kind) {
        (cause, ..) if !cause.is_empty() => format!("a mismatch with {cause}"),
        (_, Some(pass), "") => format!("a mismatch after the pass {pass}"),
        (_, Some(pass), kind) => format!("{kind} after the pass {pass}"),
        (_, None, "") => "a mismatch in the machine words".to_owned(),
        (_, None, kind) => format!("{kind} in the machine words"),
    }
}

/// Compiles and checks a program with the inputs that suit generated ones.
pub fn try_program(request: &Request) -> FuzzResult {
    let (compilation, target) = (driver::compile(request), request.target);
    let first_error = || {
        let error = compilation.first_error();
        error.map_or("a stage has no code, yet no error says why", |it| &it.message).to_owned()
    };
    // A shader may be over a limit of its chip. Any other error that leaves it without code is a fault.
    let lacks_code = compilation.stages.iter().any(|it| it.product.is_none());
    let has_failed = request.compiler.is_some() && !compilation.succeeded();
    if has_failed
        || compilation.has_internal_error()
        || (lacks_code && !compilation.first_error().is_some_and(|it| it.is_limit))
    {
        return FuzzResult::Failed(first_error());
    }
    let findings = compilation.stages.iter().map(|compiled| {
        let stage = compiled.stage;
        let about = |what: &str| format!("{}: {what}", stage.short_name());
        match check_stage(&compilation, target, stage, Assignments::default(), EFFORT) {
            Some(Verdict::Agree { proof: proof @ Proof::Missing(_), .. })
                if request.compiler.is_none() && proof != Proof::Missing(Unproved::NoWords) =>
            {
                FuzzResult::Inconclusive(about(&proof.to_string()))
            }
            Some(Verdict::Agree {
                against_glsl: Some(it @ GlslComparison::NotMade { .. }),
                ..
            }) => FuzzResult::Inconclusive(about(&it.to_string())),
            Some(Verdict::Agree { .. }) => FuzzResult::Agreed,
            Some(Verdict::Mismatch(mismatch)) => {
                let record = mismatch.record.and_then(|it| compilation.records_of(stage).nth(it));
                FuzzResult::Mismatch {
                    detail: about(&mismatch.summary),
                    cause: cause_of(&mismatch, record.map(|it| it.info.name)),
                }
            }
            Some(Verdict::Inconclusive { reason, .. }) => FuzzResult::Inconclusive(about(&reason)),
            None => FuzzResult::Inconclusive(about(&first_error())),
        }
    });
    findings.max().unwrap_or(FuzzResult::Agreed)
}

#[cfg(test)]
mod tests {
    use slotscope::targets::{CAYMAN, EVERGREEN, MALI400, METAL};

    use super::*;
    use crate::tests::planted;

    const PROGRAMS: u64 = 75;

    /// The check must agree on every program but those in `too_large`, which are too long for the GP.
    fn assert_programs_agree(target: Target, too_large: &[u64]) {
        let results = (0..PROGRAMS)
            .map(|seed| (seed, try_program(&fuzz_request(seed, target, seed % 3 == 2))));
        let others: Vec<_> = results.filter(|(_, result)| *result != FuzzResult::Agreed).collect();
        let is_refused = |result: &FuzzResult| matches!(result, FuzzResult::Inconclusive(why) if why.contains("but the Mali-400 GP holds"));
        assert!(others.iter().map(|(seed, _)| seed).eq(too_large), "{others:#?}");
        assert!(others.iter().all(|(_, result)| is_refused(result)), "{others:#?}");
    }

    #[test]
    fn generated_programs_agree_on_metal() {
        assert_programs_agree(METAL, &[]);
    }

    #[test]
    fn generated_programs_agree_on_mali400() {
        assert_programs_agree(MALI400, &[46]);
    }

    #[test]
    fn generated_programs_agree_on_evergreen() {
        assert_programs_agree(EVERGREEN, &[]);
    }

    #[test]
    fn generated_programs_agree_on_cayman() {
        assert_programs_agree(CAYMAN, &[]);
    }

    #[test]
    fn the_small_programs_for_other_compilers_agree() {
        for seed in 0..PROGRAMS {
            let mut request = plain_fuzz_request(seed, CAYMAN, Arithmetic::Relaxed);
            request.settings.record = true;
            assert_eq!(try_program(&request), FuzzResult::Agreed, "seed {seed}");
        }
    }

    #[test]
    fn generated_programs_find_faults_in_schedulers_and_allocators() {
        for (fault, target) in [
            (planted("gp-forwarding-distance"), MALI400),
            (planted("r600-dropped-dependence"), EVERGREEN),
            (planted("r600-missed-interference"), CAYMAN),
        ] {
            let finding = |seed| {
                let mut request = fuzz_request(seed, target, false);
                request.settings.fault = Some(fault);
                try_program(&request)
            };
            assert!(
                (0..40).any(|seed| matches!(finding(seed), FuzzResult::Mismatch { .. })),
                "{fault:?}"
            );
        }
    }

    #[test]
    fn values_that_cross_blocks_make_way_when_a_pixel_block_has_no_room() {
        let text = include_str!("generate/crowded_block.shader_test").to_owned();
        let files = vec![InputFile { name: "a.shader_test".to_owned(), text, stage: None }];
        let settings = Settings { record: true, validate: true, ..Settings::default() };
        let compilation = driver::compile(&Request { settings, ..Request::new(files, MALI400) });
        let code = compilation.stage(Stage::Fragment).unwrap().code().unwrap();
        assert!(matches!(code.prove(code.dwords()), Proof::From(_)));
    }
}
