//! One trial: the source, the final code and perhaps every pass, on one set of inputs.
//!
//! Half precision can hide a fault, since much of a result may be rounding. So on such a unit two
//! more comparisons are made in single precision: the last NIR with the source, and the machine
//! words with the last NIR. The second rounds the NIR's constants as the words hold them.

use std::collections::BTreeSet;

use base::machine::{Fault, NumberModel, Trace};
use base::trace::Level;
use driver::exec::invoke::{NamedExecutor, Outputs, ScalarKey};
use view::IntoTree;

use super::harness::{Harness, TestCase, TestVector};
use super::oracle::{Disagreement, Oracle, Reference};
use super::{Mismatch, mismatch};

/// The program as the back end got it.
pub struct LastNir<'a> {
    record: usize,
    program: NamedExecutor<'a>,
}

impl<'a> LastNir<'a> {
    /// Only a unit that computes in half precision needs it.
    pub fn for_half_precision(harness: &Harness<'a>) -> Option<Self> {
        let is_nir = |&record: &usize| harness.records[record].snapshot.level() == Level::Nir;
        let record = harness.later_records().take_while(is_nir).last().unwrap_or(harness.reference);
        let program = || harness.after_pass(record, NumberModel::F32);
        (harness.domain.model == NumberModel::F16).then(|| Self { record, program: program() })
    }
}

pub struct Trial<'a> {
    pub harness: &'a Harness<'a>,
    pub final_code: &'a NamedExecutor<'a>,
    pub last_nir: Option<&'a LastNir<'a>>,
    pub required_outputs: &'a BTreeSet<ScalarKey>,
    pub case: &'a TestCase,
    pub vector: &'a TestVector,
    /// Without this, the passes are run only to find the one that made the final code wrong.
    pub runs_every_pass: bool,
}

/// What a trial without a mismatch has shown.
#[derive(Default)]
pub struct Evidence {
    /// Whether anything could be compared.
    pub is_conclusive: bool,
    /// The outputs whose value was compared in some thread.
    pub pinned: BTreeSet<ScalarKey>,
    /// Whether results differed in single precision, though rounding could explain it.
    pub is_close_call: bool,
}

impl Trial<'_> {
    /// `expected` are the source's outputs. `trace` gets what the final code does.
    pub fn run(&self, expected: Outputs, trace: &mut Trace) -> Result<Evidence, Box<Mismatch>> {
        let (harness, is_half) = (self.harness, self.last_nir.is_some());
        let passes: Vec<_> = harness.later_records().collect();

        let found = self.final_code.run_traced(&self.vector.inputs, &self.vector.resources, trace);
        let source = Reference { record: harness.reference, is_half };
        let kept = is_half.then(|| expected.clone());
        let mut evidence = self.compare(self.vector, (source, expected), found, &passes)?;
        if let Some((expected, last_nir)) = kept.zip(self.last_nir) {
            let wider = self.compare_in_single_precision(last_nir, expected, &passes).map_err(
                |mut it| {
                    it.summary += ", when computed in single precision";
                    it
                },
            )?;
            evidence.is_conclusive |= wider.is_conclusive;
            evidence.pinned.extend(wider.pinned);
            evidence.is_close_call = wider.is_close_call;
        }
        Ok(evidence)
    }

    fn compare_in_single_precision(
        &self,
        &LastNir { record, program: ref last_nir }: &LastNir,
        expected: Outputs,
        passes: &[usize],
    ) -> Result<Evidence, Box<Mismatch>> {
        let harness = self.harness;
        let (nir_passes, later_passes) =
            passes.split_at(passes.partition_point(|&it| it <= record));
        let quiet = Trial { runs_every_pass: false, ..*self };

        let source = Reference { record: harness.reference, is_half: false };
        let early = quiet.compare(
            self.vector,
            (source, expected),
            self.vector.run(last_nir),
            nir_passes,
        )?;

        let mut widened = self.vector.clone();
        widened.resources.environment.is_widened = true;
        let Ok(expected) = widened.run(last_nir) else { return Ok(Evidence::default()) };
        let reference = Reference { record, is_half: false };
        let found = widened.run(self.final_code);
        let late = quiet.compare(&widened, (reference, expected), found, later_passes)?;
        Ok(Evidence {
            is_conclusive: early.is_conclusive && late.is_conclusive,
            pinned: &early.pinned & &late.pinned,
            is_close_call: early.is_close_call || late.is_close_call,
        })
    }

    /// `passes` lead from the reference to the program that gave `found`.
    fn compare(
        &self,
        vector: &TestVector,
        reference: (Reference, Outputs),
        found: Result<Outputs, Fault>,
        passes: &[usize],
    ) -> Result<Evidence, Box<Mismatch>> {
        let mut oracle = Oracle::new(self.harness, reference, self.required_outputs, vector);
        let at_the_end = oracle.judge(found);
        // No pass had a part in what a patch does.
        let needs_passes = self.harness.compiled.unpatched.is_none()
            && (at_the_end.is_some()
                || (self.runs_every_pass && oracle.expectation.is_conclusive()));
        let in_pass =
            if needs_passes { oracle.first_wrong_pass(passes.iter().copied()) } else { None };
        let (record, disagreement): (_, Disagreement) = match (in_pass, at_the_end) {
            (Some((record, disagreement)), _) => (Some(record), disagreement),
            (None, Some(disagreement)) => (None, disagreement),
            (None, None) => {
                let pinned = oracle.expectation.pinned().cloned().into_set();
                return Ok(Evidence {
                    is_conclusive: oracle.expectation.is_conclusive(),
                    pinned,
                    is_close_call: oracle.was_widened(),
                });
            }
        };
        let (case, expected) = (self.case, &oracle.expectation.outputs);
        Err(Box::new(mismatch::describe(
            self.harness,
            case,
            vector,
            record,
            disagreement,
            expected,
        )))
    }
}
