//! The proof holds for right code of every shape, and for no code that a fault has made wrong.

use base::source::Stage;
use base::trace::Settings;
use driver::exec::invoke::Assignments;
use driver::{InputFile, Request, Target};
use slotscope::targets::{CAYMAN, EVERGREEN, MALI400};

use super::{CHIPS, planted};

use crate::{Effort, Proof, Verdict, check, check_stage, fuzz_request, judge_mutants};

const LATE_FAULTS: [(&str, Target); 3] = [
    ("gp-forwarding-distance", MALI400),
    ("r600-dropped-dependence", EVERGREEN),
    ("r600-missed-interference", CAYMAN),
];

const QUICK: Effort = Effort {
    trials: 12,
    hard_trials: 0,
    extra_trials: 0,
    trials_of_every_pass: 0,
    steering_runs: 0,
    ..Effort::FULL
};

fn request(name: &str, text: String, target: Target, settings: Settings) -> Request {
    let files = vec![InputFile { name: name.to_owned(), text, stage: None }];
    Request { settings: Settings { record: true, ..settings }, ..Request::new(files, target) }
}

#[test]
fn a_failed_proof_names_the_operand_and_the_word_that_overwrote_it() {
    let overwritten = "has overwritten the right value";
    for ((name, target), part) in
        LATE_FAULTS.into_iter().zip(["has put another value", overwritten, overwritten])
    {
        let fault = planted(name);
        let settings = Settings { fault: Some(fault), ..Settings::default() };
        let compilation =
            driver::compile(&request(fault.example_path, fault.example.into(), target, settings));
        let proof = check(&compilation, target, Assignments::default())[0].1.proof().to_string();
        assert!(proof.starts_with("not proved: word ") && proof.contains(part), "{name}: {proof}");
    }
}

#[test]
fn a_product_of_zeros_is_told_from_the_padding_of_a_dot_product() {
    for operands in [
        "vec4(a.xy, 0.0, a.w), vec4(b.xy, 0.0, b.w)",
        "vec4(a.xy, abs(0.0), a.w), vec4(b.xy, 0.0, b.w)",
        "vec3(a.x, 0.0, a.z), vec3(b.x, 0.0, b.z)",
    ] {
        let text = format!(
            "varying vec4 a, b; void main() {{ gl_FragColor = vec4(sqrt(dot({operands}))); }}"
        );
        let disabled = ["constant_fold", "algebraic"].map(String::from).into();
        let settings = Settings { disabled, ..Settings::default() };
        let compilation = driver::compile(&request("dot.frag", text, EVERGREEN, settings));
        let verdicts = check(&compilation, EVERGREEN, Assignments::default());
        assert_eq!(verdicts[0].1.proof().to_string(), "proved from schedule on", "{operands}");
    }
}

#[test]
fn no_program_that_a_late_fault_makes_wrong_is_proved() {
    for (name, target) in LATE_FAULTS {
        let mut mismatches = 0;
        for seed in 0..40 {
            let mut request = fuzz_request(seed, target, false);
            request.settings.fault = Some(planted(name));
            let compilation = driver::compile(&request);
            for stage in [Stage::Vertex, Stage::Fragment] {
                let verdict =
                    check_stage(&compilation, target, stage, Assignments::default(), QUICK);
                if let Some(Verdict::Mismatch(mismatch)) = verdict {
                    assert!(matches!(mismatch.proof, Proof::Missing(_)), "{name}, seed {seed}");
                    mismatches += 1;
                }
            }
        }
        assert!(mismatches > 0, "{name}");
    }
}

#[test]
fn no_mutant_of_a_generated_program_that_counts_is_proved() {
    for target in CHIPS {
        let program = |seed| fuzz_request(seed, target, false);
        let results: Vec<_> = (0..2).flat_map(|seed| judge_mutants(&program(seed), seed)).collect();
        assert!(results.iter().any(|it| it.evidence.is_some()), "{target:?}");
        for result in results.iter().filter(|it| it.evidence.is_some()) {
            assert!(!result.is_proved, "{target:?}: {}", result.change);
        }
    }
}
