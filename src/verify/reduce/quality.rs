//! Keeps a shrinking program fit to be a test: defined, and wrong in a way that a drawing shows.

use base::machine::NumberModel;
use base::source::Stage;
use driver::exec::invoke::Assignments;
use driver::{Compilation, Request};
use view::reduction::{Quality, Symptom};

use crate::export::drawn_test;
use crate::log::own_compilation;
use crate::{Harness, TestCase};

/// How many sets of inputs are run to see whether the outputs are defined.
const SEEDS: u32 = 12;
const STEP_LIMIT: u64 = 1 << 16;

/// Measures a program that shows `symptom`. Returns `None` if it falls short of `least`.
pub fn quality(
    request: &Request,
    fixed: Assignments,
    symptom: &Symptom,
    least: Quality,
) -> Option<Quality> {
    if !matches!(symptom, Symptom::Mismatch { .. }) {
        return Some(least);
    }
    let compilation = driver::compile(request);
    let own = own_compilation(&compilation, request.target);
    let source = own.as_ref().unwrap_or(&compilation);
    let is_defined = source.stages.iter().all(|it| is_defined(source, request, it.stage, fixed));
    if least.is_defined && !is_defined {
        return None;
    }
    let is_drawable = drawn_test(request, &compilation, fixed, symptom).is_ok();
    (is_drawable || !least.is_drawable).then_some(Quality { is_defined, is_drawable })
}

/// Whether the stage has outputs, writes them on every path, and computes them from values that
/// were written. An operation may be undefined on some inputs, as `sqrt` is, but not on all.
fn is_defined(
    compilation: &Compilation,
    request: &Request,
    stage: Stage,
    fixed: Assignments,
) -> bool {
    let Some(mut harness) = Harness::new(compilation, request.target, stage, fixed) else {
        return false;
    };
    harness.limit_steps(STEP_LIMIT);
    let strict =
        harness.after_pass(harness.reference, NumberModel::Perturbed { half: false, seed: 0 });
    let mut has_defined_run = false;
    for seed in 0..SEEDS {
        let Some(vector) = harness.test_vector(&TestCase { seed, ..TestCase::default() }) else {
            return false;
        };
        let values = |program| {
            let outputs = vector.run(program).ok()?.into_iter().flatten();
            outputs.flat_map(|values| values.into_values()).collect::<Option<Vec<f64>>>()
        };
        if values(&harness.source).is_none() {
            return false;
        }
        has_defined_run |= values(&strict).is_some_and(|it| it.iter().all(|it| it.is_finite()));
    }
    has_defined_run && !harness.source.outputs.is_empty()
}
