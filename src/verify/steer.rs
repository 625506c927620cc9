//! Finds inputs that reach the sides of comparisons and branches which generated ones have missed.
//!
//! It changes one input scalar at a time by a small amount. If that moves a comparison's operands,
//! it extrapolates linearly to the value at which they are equal, and tries values around that.

use std::collections::BTreeMap;

use base::machine::{ConditionCoverage, Fault, Scalar, Trace, WINDOW_TRANSFORM};
use driver::exec::invoke::{Assignment, Outputs};

use super::harness::{Harness, TestCase, TestVector};
use super::inputs::{InputRole, NamedInput};
use super::random::Random;

/// No input is made larger than this, since larger ones make long loops and have no fraction in
/// fp16.
const LARGEST_INPUT: f64 = 2048.0;
/// If a small nudge moves nothing, this one is tried. It is large enough to change the result of
/// `floor` or `int`.
const LARGE_NUDGE: f64 = 16.0;
/// At most this many scalars of one case are nudged.
const MAX_NUDGED_SCALARS: usize = 48;
/// A comparison is given up after this many scalars have failed to flip it.
const MAX_ATTEMPTS: u8 = 3;
/// At most this many pairs of successful values are tried together.
const MAX_PAIRS: usize = 15;
/// Each texture is first made black and then white, because alpha tests and colour keys look for
/// those.
const COLOURS: [f64; 2] = [0.0, 1.0];

/// A comparison, identified by its instruction and its lane.
type Site = (u32, u8);
type Conditions = BTreeMap<Site, ConditionCoverage>;

struct Comparison {
    /// Whether it has been false, and whether it has been true.
    outcomes: [bool; 2],
    /// The index of the first case that reached it.
    case: usize,
    attempts: u8,
}

impl Comparison {
    fn is_unsolved(&self) -> bool {
        self.outcomes != [true; 2] && self.attempts < MAX_ATTEMPTS
    }
}

pub struct Steering<'a> {
    harness: &'a Harness<'a>,
    runs_left: usize,
    comparisons: BTreeMap<Site, Comparison>,
    /// The cases that were the first to reach some comparison. The first `nudged` of them are done.
    cases: Vec<TestCase>,
    nudged: usize,
    /// The cases that took a new path and have yet to be checked.
    found: Vec<TestCase>,
    random: Random,
}

/// The difference between a comparison's operands, where they came closest.
fn gap(condition: &ConditionCoverage) -> f64 {
    condition.nearest[0] - condition.nearest[1]
}

impl<'a> Steering<'a> {
    pub fn new(harness: &'a Harness<'a>, runs: usize) -> Self {
        Self {
            harness,
            runs_left: runs,
            comparisons: BTreeMap::new(),
            cases: Vec::new(),
            nudged: 0,
            found: Vec::new(),
            random: Random(0),
        }
    }

    /// Runs the source, and notes how its comparisons went.
    pub fn run_source(&mut self, case: &TestCase, vector: &TestVector) -> Result<Outputs, Fault> {
        if self.runs_left == 0 {
            return self.harness.source.run(&vector.inputs, &vector.resources);
        }
        let mut trace = Trace::default();
        let outputs =
            self.harness.source.run_traced(&vector.inputs, &vector.resources, &mut trace)?;
        self.record_outcomes(case, &trace.conditions);
        Ok(outputs)
    }

    /// Finds a case that takes a path which no earlier case took.
    pub fn next_case(&mut self) -> Option<TestCase> {
        while self.found.is_empty() && self.runs_left > 0 && self.nudged < self.cases.len() {
            self.nudged += 1;
            self.nudge(self.nudged - 1);
        }
        self.found.pop()
    }

    /// Returns whether any of the outcomes is new.
    fn record_outcomes(&mut self, case: &TestCase, conditions: &Conditions) -> bool {
        let (index, known, mut is_new) = (self.cases.len(), self.comparisons.len(), false);
        for (&site, condition) in conditions {
            let unseen = Comparison { outcomes: [false; 2], case: index, attempts: 0 };
            let outcomes = &mut self.comparisons.entry(site).or_insert(unseen).outcomes;
            let both = [0, 1].map(|side| outcomes[side] | condition.outcomes[side]);
            is_new |= std::mem::replace(outcomes, both) != both;
        }
        if self.comparisons.len() > known {
            self.cases.push(case.clone());
        }
        is_new
    }

    /// Runs the source on a case, which is kept for the check if it takes a new path.
    fn try_case(&mut self, case: TestCase) -> Option<Conditions> {
        self.runs_left = self.runs_left.checked_sub(1)?;
        let (vector, mut trace) = (self.harness.test_vector(&case)?, Trace::default());
        let outputs = self.harness.source.run_traced(&vector.inputs, &vector.resources, &mut trace);
        if outputs == Err(Fault::Endless) {
            self.runs_left = 0;
        }
        outputs.ok()?;
        if self.record_outcomes(&case, &trace.conditions) {
            self.found.push(case);
        }
        Some(trace.conditions)
    }

    /// The comparisons that this case reached first and that have still gone only one way.
    fn unsolved_sites(&self, case: usize) -> Vec<Site> {
        let open = self.comparisons.iter().filter(|(_, it)| it.case == case && it.is_unsolved());
        open.map(|(&site, _)| site).collect()
    }

    fn is_solved(&self, case: usize) -> bool {
        self.unsolved_sites(case).is_empty()
    }

    /// Varies the inputs of the case at `index` until its comparisons have gone both ways.
    fn nudge(&mut self, index: usize) {
        if self.is_solved(index) {
            return;
        }
        let case = self.cases[index].clone();
        let Some(vector) = self.harness.test_vector(&case) else { return };
        let mut inputs = self.harness.named_inputs(&case, &vector);
        inputs.retain(|it| {
            let is_fixed = self.harness.fixed.0.iter().any(|set| set.name == it.name);
            it.is_free() && !is_fixed && it.name != WINDOW_TRANSFORM
        });
        for texture in inputs.iter().filter(|it| it.role == InputRole::Texture) {
            for channel in COLOURS {
                let colour = Assignment { name: texture.name.clone(), values: vec![channel; 4] };
                self.try_case(with(&case, colour));
            }
        }
        let Some(before) = self.try_case(case.clone()) else { return };
        let mut successes = Vec::new();
        for (input, lane) in self.scalars_to_nudge(&inputs, &before, index) {
            if self.is_solved(index) {
                return;
            }
            let values = self.solve_along(&case, index, &before, &inputs[input], lane);
            successes.extend(values.into_iter().flatten().map(|value| (input, lane, value)));
        }
        // A condition may need several comparisons to go their rare ways at once.
        let pairs =
            (0..successes.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
        let pairs = pairs.take(MAX_PAIRS).map(|pair| pair.map(|it| successes[it]).to_vec());
        for together in [successes.clone()].into_iter().chain(pairs).filter(|it| it.len() > 1) {
            if self.is_solved(index) {
                return;
            }
            let mut changed = inputs.clone();
            for &(input, lane, value) in &together {
                changed[input].values[lane] = Some(value);
            }
            let assignments = together.iter().map(|success| changed[success.0].assignment());
            self.try_case(assignments.fold(case.clone(), |case, it| with(&case, it)));
        }
    }

    /// Chooses scalars, as indices of an input and a lane. A scalar that equals an operand of an
    /// unsolved comparison comes first.
    fn scalars_to_nudge(
        &mut self,
        inputs: &[NamedInput],
        conditions: &Conditions,
        case: usize,
    ) -> Vec<(usize, usize)> {
        let sites = self.unsolved_sites(case);
        let operands: Vec<f64> = sites
            .iter()
            .filter_map(|site| conditions.get(site))
            .flat_map(|it| it.nearest)
            .collect();
        let mut scalars = Vec::new();
        for (index, input) in inputs.iter().enumerate() {
            for (lane, value) in input.values.iter().enumerate() {
                let Some(value) = value else { continue };
                let is_operand = operands.contains(value) && *value != 0.0;
                let rank = (!is_operand, input.values.len() > 4, self.random.below(1 << 16));
                scalars.push((rank, (index, lane)));
            }
        }
        scalars.sort_unstable();
        scalars.into_iter().take(MAX_NUDGED_SCALARS).map(|(_, scalar)| scalar).collect()
    }

    /// Nudges one scalar, and solves for it in each unsolved comparison that it moves. Returns the
    /// values that flipped one.
    fn solve_along(
        &mut self,
        case: &TestCase,
        index: usize,
        before: &Conditions,
        input: &NamedInput,
        lane: usize,
    ) -> Option<Vec<f64>> {
        let (start, model) = (input.values[lane]?, self.harness.model);
        let settable = |value: f64| match input.scalar {
            Scalar::Float => f64::from(model.round(value as f32)),
            Scalar::Int => libm::round(value),
            Scalar::Uint => libm::round(value.max(0.0)),
            Scalar::Bool => f64::from(value >= 0.5),
        };
        let at = |value: f64| {
            let mut assignment = input.assignment();
            assignment.values[lane] = value;
            with(case, assignment)
        };
        let mut nudged = settable(match input.scalar {
            Scalar::Float => start + start.abs().max(1.0) / 16.0,
            Scalar::Bool => 1.0 - start,
            _ => start + 1.0,
        });
        let (mut after, mut successes) = (self.try_case(at(nudged))?, Vec::new());
        let moves = |site: &Site| before.get(site).map(gap) != after.get(site).map(gap);
        if input.scalar == Scalar::Float && !self.unsolved_sites(index).iter().any(moves) {
            nudged = settable(start + LARGE_NUDGE);
            after = self.try_case(at(nudged))?;
        }
        for site in self.unsolved_sites(index) {
            let (Some(before), Some(after)) = (before.get(&site), after.get(&site)) else {
                continue;
            };
            let crossing = start - gap(before) * (nudged - start) / (gap(after) - gap(before));
            if crossing.is_nan() || crossing.abs() > LARGEST_INPUT {
                continue;
            }
            let least = if input.scalar == Scalar::Float { 1.0 / 16.0 } else { 1.0 };
            let further = ((crossing - start).abs() / 4.0).max(least).copysign(crossing - start);
            // An `==` mostly tests for a round number, which the extrapolation misses by a rounding
            // error.
            let round = libm::round(crossing * 64.0) / 64.0;
            for value in [crossing + further, round, crossing, crossing - further] {
                if self.comparisons[&site].is_unsolved() {
                    self.try_case(at(settable(value)));
                    successes
                        .extend((!self.comparisons[&site].is_unsolved()).then(|| settable(value)));
                }
            }
            self.comparisons.get_mut(&site)?.attempts += 1;
        }
        Some(successes)
    }
}

fn with(case: &TestCase, assignment: Assignment) -> TestCase {
    let mut case = case.clone();
    case.values.retain(|other| other.name != assignment.name);
    case.values.push(assignment);
    case
}
