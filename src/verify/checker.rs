//! Proves what it can of a stage, and chooses the inputs on which the rest is tested.
//!
//! The source is the stage's first NIR. Inputs come from ordinary seeds, then from hard ones, and
//! then from [`Steering`] and the [`Corpus`]. A [`Trial`] is *conclusive* if some of the source's
//! result is defined and does not hinge on rounding.
//!
//! A vertex shader may hardly reach some values of its varyings. So the fragment shader that it feeds
//! goes through all this twice, the second time with generated varyings.

use std::collections::BTreeSet;

use backend::proof::{Proof, Unproved};
use base::machine::{Fault, Port, Trace};
use base::source::{Stage, limits};
use driver::exec::invoke::{NamedExecutor, ScalarKey, key};
use view::IntoTree;

use super::corpus::Corpus;
use super::harness::{FREE_VARYINGS, Harness, NO_MIPMAPS, ROUGH_TEXTURES, TestCase, are_linked};
use super::mismatch::scalar_name;
use super::steer::{Side, Steering};
use super::trial::{LastNir, Trial};
use super::{Coverage, Effort, Mismatch, Verdict};

/// With fewer conclusive trials than this, the verdict is "inconclusive".
const MIN_CONCLUSIVE_TRIALS: usize = 4;
/// Not every seed gives a conclusive trial, so this many are tried for each trial that is wanted.
const SEEDS_PER_TRIAL: usize = 6;
/// A run may take this many steps, or else this many times those of the longest run that has ended.
const FEW_STEPS: u64 = 1 << 14;
const GROWTH: u64 = 32;
/// Each comparison or clamp can hide what feeds it, so a program gets this many more trials for each.
const TRIALS_PER_CHOICE: u32 = 6;

/// A *guard* is a comparison that ordinary inputs send only one way, so what it hides is seldom tried.
const TRIALS_PER_GUARD: u32 = 20;
/// A difference that rounding can explain may still be a fault, so each one earns this many more.
const TRIALS_PER_CLOSE_CALL: u32 = 4;
/// Conditions hide more in combination than alone, so the trials that are earned beyond
/// `FEW_TRIALS` are multiplied by `COMBINATION_FACTOR`.
const FEW_TRIALS: u32 = 60;
const COMBINATION_FACTOR: u32 = 12;

/// Words that are not proved get this many more.
const TRIALS_WITHOUT_PROOF: u32 = 480;
/// Every pass is run only if the source takes fewer steps than this.
const SHORT_RUN: u64 = 1 << 16;
/// Even a verdict that lacks trials gets only this many runs of the greatest length beyond the budget.
const MAX_LONG_RUNS: u64 = 2;
/// A verdict lists at most this many outputs by name.
const MAX_NAMED_OUTPUTS: usize = 8;

struct Round {
    /// The round makes one in this many of the ordinary and hard trials.
    basic_share: u32,
    /// It makes one in this many of the extra trials.
    extra_share: u32,
    steers: bool,
}

const ALONE: Round = Round { basic_share: 1, extra_share: 1, steers: true };
/// The two rounds of a fragment shader that is fed by another stage.
const LINKED: Round = Round { extra_share: 4, ..ALONE };
const FREE: Round = Round { basic_share: 3, ..ALONE };

/// Returns `None` if the stage did not compile.
pub fn check(harness: &Harness, effort: Effort) -> Option<Verdict> {
    let final_code = &harness.final_code()?;
    let proof = match harness.compiled.code() {
        _ if !effort.proves => Proof::default(),
        Some(code) => harness.compiled.unpatched.as_deref().unwrap_or(code).prove(code.dwords()),
        None => Proof::Missing(Unproved::NoWords),
    };
    let free = harness.with_free_varyings();
    let tested = required_outputs(harness, final_code).and_then(|required_outputs| {
        // The passes drop an output that the source declares but never writes. If it is written after
        // all, that is a mismatch. Otherwise there is nothing to pin down.
        let kept = final_code.outputs.iter().map(key).filter(|it| required_outputs.contains(it));
        let mut checker = Checker {
            harness,
            effort,
            final_code,
            last_nir: LastNir::for_half_precision(harness),
            steering: Steering::new(harness, final_code, effort.steering_runs),
            corpus: Corpus::new(harness),
            close_calls: 0,
            seed_bits: 0,
            ordinary_seeds: 0,
            unpinned: kept.into_set(),
            unwritten: required_outputs.clone(),
            has_survivor: false,
            required_outputs,
            conclusive_trials: 0,
            steps: 0,
            longest_run: None,
            source_fault: None,
            words_run: BTreeSet::new(),
        };
        if let Some(free) = &free {
            // Steering is left to the second round, if that has the same source.
            let steers = free.reference != harness.reference;
            checker.run_trials(&proof, Round { steers, ..LINKED })?;
            checker.free_varyings(free);
            checker.run_trials(&proof, FREE)?;
        } else {
            checker.run_trials(&proof, ALONE)?;
        }
        checker.pin_down_the_rest()?;
        Ok(checker)
    });
    Some(match tested {
        Ok(checker) => checker.verdict_without_mismatch(proof),
        Err(mismatch) => Verdict::Mismatch(Box::new(Mismatch { proof, ..*mismatch })),
    })
}

/// The outputs whose values are compared. Linking may remove any other.
///
/// A fragment shader must keep all of its outputs. Any other stage must keep those that the next
/// stage's final code reads, and it is a mismatch if one is not at the location that is read.
fn required_outputs(
    harness: &Harness,
    final_code: &NamedExecutor,
) -> Result<BTreeSet<ScalarKey>, Box<Mismatch>> {
    let Harness { compilation, compiled, source, .. } = harness;
    // The reader of a log has already left out the outputs that its driver need not write.
    let keeps_all = compiled.stage == Stage::Fragment && compiled.imported.is_none();
    let kept = if keeps_all { source } else { final_code };
    let mut required = kept.outputs.iter().map(key).into_set();
    // A log does not say that its stages were linked, so each is checked alone.
    if compiled.imported.is_none()
        && let Some(next) = compilation.stages.iter().find(|it| it.stage > compiled.stage)
        && next.succeeded
        && let Some(next_source) = NamedExecutor::source(compilation, next.stage)
        && are_linked(source, &next_source)
        && let Some(next_code) = next.executor().map(NamedExecutor::new)
    {
        let mut misplaced = None;
        for input in &next_code.inputs {
            let declared = next_source.inputs.iter().find(|port| key(port) == key(input));
            let Some(intended) = declared.and_then(|port| source.output_feeding(port)) else {
                continue;
            };
            required.insert(key(intended));
            if let Some(actual) = final_code.output_feeding(input)
                && key(actual) != key(intended)
            {
                misplaced = Some([input, actual].map(|port: &Port| scalar_name(&key(port))));
            }
        }
        if let Some([input, actual]) = misplaced {
            let reader = next.stage.name();
            let summary = format!("the {reader} shader reads {input} where {actual} lies");
            return Err(Box::new(Mismatch { summary, ..Mismatch::default() }));
        }
    }
    Ok(required)
}

/// The state of the check of one stage.
struct Checker<'a> {
    harness: &'a Harness<'a>,
    effort: Effort,
    final_code: &'a NamedExecutor<'a>,
    last_nir: Option<LastNir<'a>>,
    steering: Steering<'a>,
    corpus: Corpus<'a>,
    close_calls: u32,
    /// These are set in the seed of every case.
    seed_bits: u32,
    /// The number of ordinary seeds that have been used.
    ordinary_seeds: u32,
    required_outputs: BTreeSet<ScalarKey>,
    /// The required outputs that no trial has compared yet.
    unpinned: BTreeSet<ScalarKey>,
    /// The outputs to which the source has not given a value in any run so far.
    unwritten: BTreeSet<ScalarKey>,
    /// Whether any thread of the source has run to its end without being discarded.
    has_survivor: bool,
    conclusive_trials: usize,
    /// The steps of all runs of the source, and of the longest that ended.
    steps: u64,
    longest_run: Option<u64>,
    /// How the source last failed.
    source_fault: Option<Fault>,
    /// The machine words that have run in a conclusive trial.
    words_run: BTreeSet<u32>,
}

impl<'a> Checker<'a> {
    /// Starts afresh with generated varyings.
    fn free_varyings(&mut self, harness: &'a Harness<'a>) {
        (self.harness, self.seed_bits, self.ordinary_seeds) = (harness, FREE_VARYINGS, 0);
        self.steering = Steering::new(harness, self.final_code, self.effort.steering_runs);
        (self.corpus, self.close_calls) = (Corpus::new(harness), 0);
    }

    /// Stops at the first mismatch.
    fn run_trials(&mut self, proof: &Proof, round: Round) -> Result<(), Box<Mismatch>> {
        let Effort { first_seed, trials, hard_trials, .. } = self.effort;
        let wanted = self.conclusive_trials + trials / round.basic_share as usize;
        self.run_ordinary_trials(|it| it.conclusive_trials < wanted)?;
        let guards = self.steering.one_way_comparisons(Side::Source) as u32;
        for number in first_seed..first_seed + hard_trials / round.basic_share {
            if self.may_go_on() {
                self.run_trial(self.harness.hard_case(number))?;
            }
        }
        self.steering.step_limit = self.step_limit();
        while round.steers
            && self.steps < self.effort.step_budget
            && let Some(case) = self.steering.next_case()
        {
            self.run_trial(case)?;
        }
        self.run_extra_trials(proof, guards, round.extra_share)
    }

    fn pin_down_the_rest(&mut self) -> Result<(), Box<Mismatch>> {
        // An output that no path writes has no value to pin down. But a comparison that has only gone
        // one way may hide a path, and so may an input that the user holds at a discard.
        let has_seen_all = self.steering.one_way_comparisons(Side::FinalCode) == 0
            && (self.has_survivor || self.harness.fixed.0.is_empty());
        self.unpinned.retain(|output| !(has_seen_all && self.unwritten.contains(output)));
        self.run_ordinary_trials(|it| !it.unpinned.is_empty())
    }

    fn run_ordinary_trials(
        &mut self,
        is_wanted: impl Fn(&Self) -> bool,
    ) -> Result<(), Box<Mismatch>> {
        let seeds = (SEEDS_PER_TRIAL * self.effort.trials) as u32;
        while is_wanted(self) && self.may_go_on() && self.ordinary_seeds < seeds {
            let seed = self.effort.first_seed + self.ordinary_seeds;
            self.ordinary_seeds += 1;
            let steps = self.run_trial(TestCase { seed, ..TestCase::default() })?;
            // Only these runs say how long the source normally takes.
            self.longest_run = self.longest_run.max(steps);
        }
        Ok(())
    }

    /// Adds trials for as much as the program can hide. One in three is drawn afresh.
    fn run_extra_trials(
        &mut self,
        proof: &Proof,
        guards: u32,
        share: u32,
    ) -> Result<(), Box<Mismatch>> {
        let Effort { first_seed, trials, hard_trials, extra_trials, .. } = self.effort;
        let lacks_proof = matches!(proof, Proof::Missing(why) if *why != Unproved::NoWords);
        let choices = self.steering.choices_of(Side::Source) as u32;

        let earned = TRIALS_PER_CHOICE * choices
            + TRIALS_PER_GUARD * guards
            + TRIALS_PER_CLOSE_CALL * self.close_calls;
        let earned =
            earned.min(FEW_TRIALS) + COMBINATION_FACTOR * earned.saturating_sub(FEW_TRIALS);
        let count = extra_trials.min(earned + TRIALS_WITHOUT_PROOF * u32::from(lacks_proof));
        for number in 0..count / share {
            if !self.may_go_on() {
                break;
            }
            let changed = if number % 3 != 0 { self.corpus.next_case() } else { None };
            let case = changed.unwrap_or_else(|| {
                let seed = first_seed + (SEEDS_PER_TRIAL * trials) as u32 + number / 6;
                let case = match number % 2 {
                    0 => TestCase { seed, ..TestCase::default() },
                    _ => self.harness.hard_case(first_seed + hard_trials + number / 6),
                };
                TestCase {
                    seed: case.seed | if number % 5 < 3 { ROUGH_TEXTURES } else { 0 },
                    ..case
                }
            });
            self.run_trial(case)?;
        }
        Ok(())
    }

    fn may_go_on(&self) -> bool {
        let lacks_trials = self.conclusive_trials < MIN_CONCLUSIVE_TRIALS;
        let grace = if lacks_trials { MAX_LONG_RUNS * self.effort.step_limit } else { 0 };
        self.steps < self.effort.step_budget + grace && self.source_fault != Some(Fault::TooLarge)
    }

    fn step_limit(&self) -> u64 {
        let limit = self.longest_run.map(|steps| FEW_STEPS.max(GROWTH * steps));
        // While no run has ended, other inputs are tried first, since they may end a loop at once.
        let at_first = if self.steps < 16 * SHORT_RUN { 4 * SHORT_RUN } else { u64::MAX };
        limit.unwrap_or(at_first).min(self.effort.step_limit)
    }

    /// Inputs on which the source itself fails prove nothing about the compiler, so they pass.
    /// Returns the steps of the source, if it ran to its end.
    fn run_trial(&mut self, case: TestCase) -> Result<Option<u64>, Box<Mismatch>> {
        let Self { harness, final_code, .. } = *self;
        let case = &TestCase { seed: case.seed | self.seed_bits, ..case };
        let Some(mut vector) = harness.test_vector(case) else { return Ok(None) };
        vector.resources.environment.step_limit = Some(self.step_limit());
        let mut trace = Trace::default();
        let expected = harness.source.run_traced(&vector.inputs, &vector.resources, &mut trace);
        let steps = trace.most_steps;
        (self.steps, vector.source_steps) = (self.steps + steps, steps);
        // Such a sample is undefined. Code that computes with it and then drops the result is right,
        // but a simulator could not tell.
        if trace.has_divergent_sample && case.seed & NO_MIPMAPS == 0 {
            return self.run_trial(TestCase { seed: case.seed | NO_MIPMAPS, ..case.clone() });
        }
        let expected = match expected {
            Ok(outputs) => outputs,
            Err(fault) => {
                self.source_fault = Some(fault);
                return Ok(None);
            }
        };
        self.steering.observe(case, Side::Source, &trace);
        for values in expected.iter().flatten() {
            self.has_survivor = true;
            self.unwritten.retain(|output| values.get(output).is_none_or(Option::is_none));
        }

        // One step of the source may become the whole of a later form, but no more than that.
        let limit = (steps + 1).saturating_mul(harness.largest_form).min(limits::EXECUTION_STEPS);
        vector.resources.environment.step_limit = Some(limit.max(GROWTH * steps));
        // A driver's listings are run only to locate a fault that its words show.
        let runs_every_pass = self.conclusive_trials < self.effort.trials_of_every_pass
            && steps < SHORT_RUN
            && harness.compiled.imported.is_none();
        let required_outputs = &self.required_outputs;
        let trial = Trial {
            harness,
            final_code,
            last_nir: self.last_nir.as_ref(),
            required_outputs,
            case,
            vector: &vector,
            runs_every_pass,
        };
        let mut code_trace = Trace::default();
        let evidence = trial.run(expected, &mut code_trace)?;
        self.steering.observe(case, Side::FinalCode, &code_trace);
        self.close_calls += u32::from(evidence.is_close_call);
        if evidence.is_conclusive {
            self.conclusive_trials += 1;
            if self.effort.extra_trials > 0 {
                self.corpus.add(case, &trace, &code_trace);
            }
            self.words_run.append(&mut code_trace.words_run);
            self.unpinned.retain(|output| !evidence.pinned.contains(output));
        }
        Ok(Some(steps))
    }

    fn verdict_without_mismatch(&self, proof: Proof) -> Verdict {
        let has_trials = self.conclusive_trials >= MIN_CONCLUSIVE_TRIALS;
        let is_suspect =
            matches!(proof, Proof::Missing(Unproved::Differs(_) | Unproved::Illegal(_)));
        if has_trials && self.unpinned.is_empty() && !is_suspect {
            let stats = self.harness.compiled.code().map(|code| code.stats());
            let words = stats.and_then(|stats| stats.words.or(stats.alu_groups));
            let coverage = words.map(|words| Coverage { run: self.words_run.len() as u32, words });
            return Verdict::Agree {
                trials: self.conclusive_trials,
                coverage,
                proof,
                against_glsl: None,
            };
        }
        let reason = match &self.source_fault {
            Some(fault @ Fault::TooLarge) => fault.to_string(),
            Some(Fault::Endless) if !has_trials => {
                format!(
                    "on generated inputs the source does not end within {} steps",
                    self.step_limit()
                )
            }
            _ if has_trials && self.unpinned.is_empty() => {
                "no input shows a difference, but the proof suspects a word".to_owned()
            }
            _ if self.unpinned.is_empty() => {
                "on nearly all inputs the result is undefined, or rounding decides it".to_owned()
            }
            _ => {
                let mut names: Vec<_> = self.unpinned.iter().map(scalar_name).collect();
                let others = names.split_off(names.len().min(MAX_NAMED_OUTPUTS)).len();
                names.extend((others > 0).then(|| format!("and {others} more")));
                format!(
                    "no input pinned down {}: each time it was undefined, discarded or decided by rounding",
                    names.join(", ")
                )
            }
        };
        Verdict::Inconclusive { reason, proof }
    }
}
