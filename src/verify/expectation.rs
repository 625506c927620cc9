//! What a stage must compute on one set of inputs, and how closely.
//!
//! No fixed tolerance tells rounding from a fault. So if a result is not the source's, the source
//! runs several times with perturbed rounding, and the spread of those results is the tolerance.
//! Where they differ widely, or are undefined, any result is right.

use std::collections::BTreeSet;

use base::machine::{Environment, Fault, Interpolation, Scalar, varying};
use base::source::Stage;
use driver::exec::invoke::{NamedExecutor, Outputs, ScalarKey, key};

/// A result may be this many times further off than any perturbed run was.
const MARGIN: f64 = 3.0;
/// A scalar is not compared if its spread is over this share of its magnitude, or of 1 if that is
/// larger.
const USEFUL_SPREAD: f64 = 0.04;

/// The expected value of one output scalar.
struct Expected {
    /// The thread, or the emitted vertex.
    row: usize,
    key: ScalarKey,
    value: f64,
    /// The furthest that a perturbed run was from `value`. It is infinite if the scalar is
    /// undefined.
    spread: f64,
    /// The tolerance for the last rounding of the result itself. It is zero for an integer.
    rounding: f64,
}

impl Expected {
    fn is_decided(&self) -> bool {
        let is_integer = self.rounding == 0.0;
        self.spread <= if is_integer { 0.0 } else { USEFUL_SPREAD * self.value.abs().max(1.0) }
    }

    fn find(&self, outputs: &Outputs) -> Option<f64> {
        outputs.get(self.row)?.as_ref()?.get(&self.key).copied()?
    }
}

pub struct Expectation {
    /// The source's outputs, computed in single precision.
    pub outputs: Outputs,
    scalars: Vec<Expected>,
    /// Rounding decides a discard or the number of vertices, or the source does something undefined.
    is_shape_open: bool,
    /// Every thread is discarded or has no output, so that there is only the shape to compare.
    is_empty: bool,
}

/// The place at which a result is wrong.
pub struct Difference {
    /// The thread, or the emitted vertex.
    pub row: usize,
    /// This is `None` if the row is wrongly discarded, missing or present.
    pub output: Option<ScalarKey>,
}

/// Which threads are not discarded, or where a geometry shader's strips end.
fn shape(outputs: &Outputs) -> impl Iterator<Item = bool> {
    outputs.iter().map(Option::is_some)
}

impl Expectation {
    /// `outputs` are the source's results. Only the `required` ones are compared.
    pub fn new(
        source: &NamedExecutor,
        outputs: Outputs,
        required: &BTreeSet<ScalarKey>,
        is_half: bool,
        environment: &Environment,
    ) -> Self {
        let (relative, absolute) = if is_half { (2e-3, 1e-3) } else { (1e-5, 1e-5) };
        let has_viewport_offset = environment.viewport_offset != [0.0; 3];
        let mut scalars = Vec::new();
        for (row, values) in outputs.iter().enumerate() {
            let Some(values) = values else { continue };
            // Code that outputs window coordinates stores 1/w, which hardware may clamp. The
            // position cannot be recovered from it if w is very near 0.
            let w = source
                .outputs
                .iter()
                .find(|it| (it.location, it.component) == (varying::POSITION, 3));
            let w = w.and_then(|port| *values.get(&key(port))?);
            let is_position_lost = w.is_none_or(|w| !(1e-4..1e30).contains(&w.abs()))
                && source.interface().stage == Stage::Vertex
                && (source.interface().window_space_position
                    || source.interface().next_stage.is_none_or(|next| next == Stage::Fragment));
            for port in source.outputs.iter().filter(|port| required.contains(&key(port))) {
                let Some(&Some(value)) = values.get(&key(port)) else { continue };
                let needs_w = port.location == varying::POSITION
                    || port.interpolation.at_centre() == Interpolation::NoPerspective;
                let is_undefined = !value.is_finite() || (needs_w && is_position_lost);
                // Undoing the viewport's offset loses digits in proportion to w.
                let is_position =
                    port.location == varying::POSITION && source.interface().stage == Stage::Vertex;
                let lost = w
                    .filter(|_| is_position && has_viewport_offset)
                    .map_or(0.0, |w| 1e-6 * w.abs());
                scalars.push(Expected {
                    row,
                    key: key(port),
                    value: if is_undefined { 0.0 } else { value },
                    spread: if is_undefined { f64::INFINITY } else { 0.0 },
                    rounding: if port.scalar == Scalar::Float {
                        absolute + relative * value.abs() + lost
                    } else {
                        0.0
                    },
                });
            }
        }
        let is_empty = required.is_empty() || outputs.iter().all(Option::is_none);
        Self { outputs, scalars, is_shape_open: false, is_empty }
    }

    /// Widens the tolerance to include a run of the source with perturbed rounding.
    pub fn allow(&mut self, perturbed: Result<Outputs, Fault>) {
        let Some(outputs) = perturbed.ok().filter(|it| shape(it).eq(shape(&self.outputs))) else {
            self.is_shape_open = true;
            return;
        };
        for scalar in &mut self.scalars {
            let value = scalar.find(&outputs).filter(|value| !value.is_nan());
            scalar.spread = value
                .map_or(f64::INFINITY, |value| scalar.spread.max((value - scalar.value).abs()));
        }
    }

    /// The outputs that are compared, once for each thread in which they are.
    pub fn pinned(&self) -> impl Iterator<Item = &ScalarKey> {
        let decided = self.scalars.iter().filter(|it| !self.is_shape_open && it.is_decided());
        decided.map(|scalar| &scalar.key)
    }

    /// Whether anything is compared.
    pub fn is_conclusive(&self) -> bool {
        !self.is_shape_open && (self.is_empty || self.pinned().next().is_some())
    }

    /// Finds the first place at which `outputs` lie outside the tolerance.
    pub fn difference(&self, outputs: &Outputs) -> Option<Difference> {
        let is_made = |outputs: &Outputs, row: usize| outputs.get(row).map(Option::is_some);
        let mut rows = 0..outputs.len().max(self.outputs.len());
        if let Some(row) = rows.find(|&row| is_made(outputs, row) != is_made(&self.outputs, row)) {
            return Some(Difference { row, output: None });
        }
        let wrong = self.wrong_scalars(outputs).next()?;
        Some(Difference { row: wrong.row, output: Some(wrong.key.clone()) })
    }

    fn wrong_scalars(&self, outputs: &Outputs) -> impl Iterator<Item = &Expected> {
        self.scalars.iter().filter(|scalar| scalar.is_decided()).filter(|scalar| {
            let tolerance = MARGIN * scalar.spread + scalar.rounding;
            !scalar.find(outputs).is_some_and(|value| (value - scalar.value).abs() <= tolerance)
        })
    }

    /// Whether the source magnifies rounding, as a hash does, and that reaches every wrong scalar.
    /// Their spread then depends on rare events, which few perturbed runs can miss.
    pub fn may_lack_rare_rounding(&self, outputs: &Outputs) -> bool {
        self.scalars.iter().any(|it| it.spread.is_finite() && !it.is_decided())
            && self.wrong_scalars(outputs).all(|it| it.spread > it.rounding)
    }

    /// Whether discards and emitted vertices are independent of rounding. If they are not, any
    /// outcome is accepted, even a fault.
    pub fn has_fixed_shape(&self) -> bool {
        !self.is_shape_open
    }
}
