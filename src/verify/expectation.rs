//! What a stage must compute on one set of inputs, and how closely.
//!
//! No fixed tolerance tells rounding from a fault. So if a result is not the source's, the source
//! runs several times with perturbed rounding, and the spread of those results is the tolerance.
//! Where they differ widely, or are undefined, any result is right.

use std::collections::BTreeSet;

use base::machine::{Fault, Interpolation, NumberModel, Scalar, Trace, varying};
use base::source::{Stage, limits};
use driver::exec::invoke::{Inputs, NamedExecutor, Outputs, Resources, ScalarKey, key};

use super::harness::TestVector;

/// A result may be this many times further off than any perturbed run was.
const MARGIN: f64 = 3.0;
/// A scalar whose spread is over this share of its size (or of 1) says nothing.
const USEFUL_SPREAD: f64 = 0.04;

/// A later form may take this many steps for each that the source is allowed.
const STEPS_PER_STEP: u64 = 16;

struct Expected {
    /// The thread, or the emitted vertex.
    row: usize,
    key: ScalarKey,
    value: f64,
    /// Infinite if the scalar is undefined.
    spread: f64,
    /// What rounding the result itself may cost.
    slack: f64,
}

impl Expected {
    fn is_decided(&self) -> bool {
        self.spread <= USEFUL_SPREAD * self.value.abs().max(1.0)
    }

    fn find(&self, outputs: &Outputs) -> Option<f64> {
        outputs.get(self.row)?.as_ref()?.get(&self.key).copied()?
    }
}

pub struct Expectation<'a> {
    inputs: &'a Inputs,
    resources: Resources,
    /// Of the source, in single precision.
    pub outputs: Outputs,
    scalars: Vec<Expected>,
    /// Rounding decides a discard or the number of vertices, or the source does something undefined.
    is_shape_open: bool,
    is_all_poison: bool,
}

/// Where a result is wrong: a row, and a scalar unless the row as a whole is.
pub type Difference = (usize, Option<ScalarKey>);

fn shape(outputs: &Outputs) -> impl Iterator<Item = bool> {
    outputs.iter().map(Option::is_some)
}

impl<'a> Expectation<'a> {
    /// `outputs` are what the source made of the trial. Only the `wanted` ones are compared.
    pub fn new(
        source: &NamedExecutor,
        outputs: Outputs,
        wanted: &BTreeSet<ScalarKey>,
        trial: &'a TestVector,
        model: NumberModel,
    ) -> Self {
        let (inputs, mut resources) = (&trial.inputs, trial.resources.clone());
        let steps = STEPS_PER_STEP * resources.environment.max_steps();
        resources.environment.step_limit = Some(steps.min(limits::EXECUTION_STEPS));
        let (relative, absolute) =
            if model == NumberModel::F16 { (2e-3, 1e-3) } else { (1e-5, 1e-5) };
        let mut scalars = Vec::new();
        for (row, values) in outputs.iter().enumerate() {
            let Some(values) = values else { continue };
            // A position cannot be recovered if w is so near 0 that Mali clamps its reciprocal.
            let w = source
                .outputs
                .iter()
                .find(|it| (it.location, it.component) == (varying::POSITION, 3));
            let w = w.and_then(|port| values[&key(port)]);
            let is_position_lost = w.is_none_or(|w| !(1e-4..1e30).contains(&w.abs()))
                && source.interface().stage == Stage::Vertex
                && (source.interface().window_space_position
                    || source.interface().next_stage.is_none_or(|next| next == Stage::Fragment));
            for port in source.outputs.iter().filter(|port| wanted.contains(&key(port))) {
                let Some(value) = values[&key(port)] else { continue };
                let needs_w = port.location == varying::POSITION
                    || port.interpolation == Interpolation::NoPerspective;
                let is_open = !value.is_finite() || (needs_w && is_position_lost);
                scalars.push(Expected {
                    row,
                    key: key(port),
                    value: if is_open { 0.0 } else { value },
                    spread: if is_open { f64::INFINITY } else { 0.0 },
                    slack: if port.scalar == Scalar::Float {
                        absolute + relative * value.abs()
                    } else {
                        0.0
                    },
                });
            }
        }
        let is_all_poison =
            scalars.is_empty() && !wanted.is_empty() && outputs.iter().any(Option::is_some);
        Self { inputs, resources, outputs, scalars, is_shape_open: false, is_all_poison }
    }

    pub fn run(&self, subject: &NamedExecutor) -> Result<Outputs, Fault> {
        subject.run(self.inputs, &self.resources)
    }

    pub fn run_traced(&self, subject: &NamedExecutor, trace: &mut Trace) -> Result<Outputs, Fault> {
        subject.run_traced(self.inputs, &self.resources, trace)
    }

    /// Allows for a run of the source with perturbed rounding.
    pub fn allow(&mut self, source: &NamedExecutor) {
        let exact = std::mem::take(&mut self.outputs);
        self.widen(&exact, source);
        self.outputs = exact;
    }

    /// Allows for how much rounding moves the results of a later form of the program, whose steps
    /// are not the source's. Only its spread counts, and not what it computes.
    pub fn allow_spread_of<'b>(
        &mut self,
        later: &NamedExecutor,
        perturbed: impl Iterator<Item = NamedExecutor<'b>>,
    ) {
        if let Ok(centre) = self.run(later) {
            perturbed.for_each(|subject| self.widen(&centre, &subject));
        }
    }

    fn widen(&mut self, centre: &Outputs, perturbed: &NamedExecutor) {
        if self.is_shape_open {
            return;
        }
        let outputs = self.run(perturbed).ok();
        let Some(outputs) = outputs.filter(|outputs| shape(outputs).eq(shape(centre))) else {
            self.is_shape_open = true;
            return;
        };
        for scalar in &mut self.scalars {
            let Some(centre) = scalar.find(centre).filter(|centre| centre.is_finite()) else {
                continue;
            };
            let value = scalar.find(&outputs).filter(|value| !value.is_nan());
            scalar.spread =
                value.map_or(f64::INFINITY, |value| scalar.spread.max((value - centre).abs()));
        }
    }

    /// Whether most of the result is pinned down. A result that is all poison is not.
    pub fn is_conclusive(&self) -> bool {
        let decided = self.scalars.iter().filter(|scalar| scalar.is_decided()).count();
        !self.is_shape_open && !self.is_all_poison && 2 * decided >= self.scalars.len()
    }

    /// The first way in which `outputs` are wrong.
    pub fn difference(&self, outputs: &Outputs) -> Option<Difference> {
        let is_made = |outputs: &Outputs, row: usize| outputs.get(row).map(Option::is_some);
        let mut rows = 0..outputs.len().max(self.outputs.len());
        if let Some(row) = rows.find(|&row| is_made(outputs, row) != is_made(&self.outputs, row)) {
            return Some((row, None));
        }
        let is_wrong = |scalar: &&Expected| {
            let tolerance = MARGIN * scalar.spread + scalar.slack;
            !scalar.find(outputs).is_some_and(|value| (value - scalar.value).abs() <= tolerance)
        };
        let wrong = self.scalars.iter().filter(|scalar| scalar.is_decided()).find(is_wrong)?;
        Some((wrong.row, Some(wrong.key.clone())))
    }

    /// Without it, any result is right, and even a fault.
    pub fn has_fixed_shape(&self) -> bool {
        !self.is_shape_open
    }
}
