//! Measures the check by mutation: makes small changes to right code, and sees which are noticed.
//!
//! Many changes have no effect. A mutant *counts* only if the check, a far longer run on other
//! random inputs, or its picture shows a difference.

mod mutants;

use std::collections::BTreeMap;

use backend::proof::Proof;
use base::source::Stage;
use base::trace::Level;
use driver::exec::invoke::Assignments;
use driver::exec::preview::{Preview, ProgramForm};
use driver::{Compilation, InputFile, Product, Request, log};
use view::preview::{Band, Setup};

use self::mutants::Mutant;
pub use self::mutants::MutantKind;
use super::random::Random;
use super::{Effort, Verdict, check_stage};

/// The longer run has 3,000 sets of inputs where the check has 42 to about 1,500, and none of the same seeds.
const LONG_RUN: Effort = Effort {
    first_seed: 1 << 20,
    trials: 1000,
    hard_trials: 2000,
    extra_trials: 0,
    step_budget: 1 << 24,
    trials_of_every_pass: 0,
    steering_runs: 0,
    proves: false,
    ..Effort::FULL
};
/// The pictures of a mutant and of its original differ if a channel does by more than this, of 255.
/// A change in rounding alone can move it by one.
const VISIBLE: u8 = 1;
/// The pictures are sampled at every this many pixels.
const STRIDE: u32 = 8;
/// A change may give words that are no program, or the same ones. This many are tried for a mutant.
const MAX_ATTEMPTS: usize = 8;

/// What became of one mutant.
pub struct MutantResult {
    pub stage: Stage,
    pub kind: MutantKind,
    /// Says what was changed.
    pub change: String,
    /// What shows that the change has an effect. The mutant counts only if something does.
    pub evidence: Option<String>,
    /// Whether changed words were proved to do what the original's IR does.
    pub is_proved: bool,
    /// Whether the verdict was `agree`, beside the GLSL and in a log of only NIR and words.
    pub agrees: bool,
    pub agrees_as_log: bool,
}

/// Makes and judges one mutant of each kind for each stage that the check agrees with.
pub fn judge_mutants(request: &Request, seed: u64) -> Vec<MutantResult> {
    let mut request = request.clone();
    request.settings.record = true;
    let (mut original, mut random, mut results) =
        (driver::compile(&request), Random(seed), Vec::new());
    if !original.succeeded() {
        return results;
    }
    let right_picture = picture(&original);
    for position in 0..original.stages.len() {
        let stage = original.stages[position].stage;
        if !matches!(verdict(&original, &request, stage, Effort::FULL), Some(Verdict::Agree { .. }))
        {
            continue;
        }
        for kind in [MutantKind::Word, MutantKind::Word, MutantKind::Source] {
            let mut attempts =
                (0..MAX_ATTEMPTS).map(|_| kind.make(&request, &mut original, stage, &mut random));
            let Some(Mutant { code, change }) = attempts.find_map(|it| it) else { continue };
            let is_proved = kind == MutantKind::Word
                && matches!(
                    original.stages[position].code().map(|it| it.prove(code.dwords())),
                    Some(Proof::From(_))
                );
            let right = original.stages[position].product.replace(Product::Code(code));

            let beside_glsl = verdict(&original, &request, stage, Effort::FULL);
            let as_log = verdict_as_log(&original, &request, stage);
            let shown_by = |it: &Option<Verdict>| match it {
                Some(Verdict::Mismatch(it)) => {
                    Some(format!("{}, for {}", it.summary, it.inputs.join("; ")))
                }
                _ => None,
            };
            let evidence = shown_by(&beside_glsl)
                .or_else(|| shown_by(&as_log))
                .or_else(|| shown_by(&verdict(&original, &request, stage, LONG_RUN)))
                .or_else(|| {
                    let is_visible = differs(right_picture.as_ref()?, picture(&original));
                    is_visible.then(|| "the picture differs".to_owned())
                });
            let [agrees, agrees_as_log] =
                [beside_glsl, as_log].map(|it| matches!(it, Some(Verdict::Agree { .. })));
            results.push(MutantResult {
                stage,
                kind,
                change,
                evidence,
                is_proved,
                agrees,
                agrees_as_log,
            });
            original.stages[position].product = right;
        }
    }
    results
}

fn verdict(
    compilation: &Compilation,
    request: &Request,
    stage: Stage,
    effort: Effort,
) -> Option<Verdict> {
    check_stage(compilation, request.target, stage, Assignments::default(), effort)
}

/// Writes the stage as a log without the back end's IR, and checks what is read back from it.
fn verdict_as_log(compilation: &Compilation, request: &Request, stage: Stage) -> Option<Verdict> {
    let code = compilation.stage(stage)?.code()?;
    let mut origins = compilation.origins.clone();
    let bare = mutants::load(request.target, code, code.dwords().to_vec(), &mut origins)?;
    let mut stripped = compilation.with_code(stage, Some(bare), true);
    stripped.origins = origins;
    stripped.records.retain(|record| record.snapshot.level() == Level::Nir);
    let text = log::write(&stripped, request.target, stage)?;
    let files = vec![InputFile { name: "mutant.log".to_owned(), text, stage: None }];
    let request = Request { files, ..request.clone() };
    verdict(&driver::compile(&request), &request, stage, Effort::FULL)
}

fn picture(compilation: &Compilation) -> Option<Vec<u8>> {
    let (setup, images) = (Setup::default(), BTreeMap::new());
    let preview = Preview::new(compilation, &setup, &images).ok()?;
    let band = Band { first_row: 0, rows: preview.size()[1] / STRIDE, stride: STRIDE };
    let (bytes, undefined) = preview.shade(ProgramForm::Machine, band).ok()?;
    (undefined == 0).then_some(bytes)
}

fn differs(right: &[u8], found: Option<Vec<u8>>) -> bool {
    found.is_none_or(|found| right.iter().zip(found).any(|(a, b)| a.abs_diff(b) > VISIBLE))
}
