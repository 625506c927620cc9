//! Finds inputs that reach the sides of comparisons and branches which generated ones have missed.
//!
//! It nudges one scalar of the inputs at a time. If that moves a comparison's operands, it goes
//! along that line to where they meet, and a little further.

use std::collections::BTreeMap;

use base::machine::{ConditionCoverage, Fault, Scalar, Trace};
use driver::exec::invoke::{Assignment, Outputs};

use super::harness::{Harness, TestCase, TestVector};
use super::inputs::{InputRole, NamedInput};
use super::random::Random;

/// Larger inputs make long loops, and leave fp16 no fraction.
const LARGEST_INPUT: f64 = 2048.0;
/// A nudge that gets over the steps of `floor` and `int`.
const STRIDE: f64 = 16.0;
/// Scalars that are nudged from one case.
const MOST_NUDGES: usize = 48;
/// Scalars that are aimed at one comparison.
const MOST_AIMS: u8 = 3;
/// Pairs of values that are tried together.
const MOST_PAIRS: usize = 15;
/// The colours that a texture tries first: alpha tests and colour keys look for them.
const COLOURS: [f64; 2] = [0.0, 1.0];

type Site = (u32, u8);
type Tests = BTreeMap<Site, ConditionCoverage>;

struct Target {
    outcomes: [bool; 2],
    /// The first case to reach it, by index.
    case: usize,
    aims: u8,
}

impl Target {
    fn is_open(&self) -> bool {
        self.outcomes != [true; 2] && self.aims < MOST_AIMS
    }
}

pub struct Steering<'a> {
    harness: &'a Harness<'a>,
    runs_left: usize,
    targets: BTreeMap<Site, Target>,
    /// The cases that reached something first, and how many of them have been nudged.
    cases: Vec<TestCase>,
    nudged: usize,
    /// Cases that reached something new, and have yet to be checked.
    found: Vec<TestCase>,
    random: Random,
}

fn gap(test: &ConditionCoverage) -> f64 {
    test.nearest[0] - test.nearest[1]
}

impl<'a> Steering<'a> {
    pub fn new(harness: &'a Harness<'a>, runs: usize) -> Self {
        let (targets, cases, found) = Default::default();
        Self { harness, runs_left: runs, targets, cases, nudged: 0, found, random: Random(0) }
    }

    /// Runs the source, and notes how its comparisons went.
    pub fn run_source(&mut self, case: &TestCase, trial: &TestVector) -> Result<Outputs, Fault> {
        if self.runs_left == 0 {
            return self.harness.source.run(&trial.inputs, &trial.resources);
        }
        let mut trace = Trace::default();
        let outputs =
            self.harness.source.run_traced(&trial.inputs, &trial.resources, &mut trace)?;
        self.note(case, &trace.conditions);
        Ok(outputs)
    }

    /// A case that goes some way that none before it did.
    pub fn next_case(&mut self) -> Option<TestCase> {
        while self.found.is_empty() && self.runs_left > 0 && self.nudged < self.cases.len() {
            self.nudged += 1;
            self.nudge(self.nudged - 1);
        }
        self.found.pop()
    }

    /// Whether any outcome is new.
    fn note(&mut self, case: &TestCase, tests: &Tests) -> bool {
        let (index, known, mut is_new) = (self.cases.len(), self.targets.len(), false);
        for (&site, test) in tests {
            let unseen = Target { outcomes: [false; 2], case: index, aims: 0 };
            let outcomes = &mut self.targets.entry(site).or_insert(unseen).outcomes;
            let both = [0, 1].map(|side| outcomes[side] | test.outcomes[side]);
            is_new |= std::mem::replace(outcomes, both) != both;
        }
        if self.targets.len() > known {
            self.cases.push(case.clone());
        }
        is_new
    }

    fn probe(&mut self, case: TestCase) -> Option<Tests> {
        self.runs_left = self.runs_left.checked_sub(1)?;
        let (trial, mut trace) = (self.harness.test_vector(&case)?, Trace::default());
        let outputs = self.harness.source.run_traced(&trial.inputs, &trial.resources, &mut trace);
        if outputs == Err(Fault::Endless) {
            self.runs_left = 0;
        }
        outputs.ok()?;
        if self.note(&case, &trace.conditions) {
            self.found.push(case);
        }
        Some(trace.conditions)
    }

    /// The comparisons that this case reached first and that have still gone only one way.
    fn open_sites(&self, case: usize) -> Vec<Site> {
        let open = self.targets.iter().filter(|(_, it)| it.case == case && it.is_open());
        open.map(|(&site, _)| site).collect()
    }

    fn nudge(&mut self, index: usize) -> Option<()> {
        self.open_sites(index).first()?;
        let case = self.cases[index].clone();
        let mut inputs = self.harness.named_inputs(&case, &self.harness.test_vector(&case)?);
        inputs.retain(|it| {
            it.is_free() && !self.harness.fixed.0.iter().any(|set| set.name == it.name)
        });
        for texture in inputs.iter().filter(|it| it.role == InputRole::Texture) {
            for channel in COLOURS {
                let colour = Assignment { name: texture.name.clone(), values: vec![channel; 4] };
                self.probe(with(&case, colour));
            }
        }
        let before = self.probe(case.clone())?;
        let mut gains = Vec::new();
        for (input, lane) in self.scalars_to_nudge(&inputs, &before, index) {
            self.open_sites(index).first()?;
            let values = self.follow(&case, index, &before, (&inputs[input], lane));
            gains.extend(values.into_iter().flatten().map(|value| (input, lane, value)));
        }
        // A condition may need several comparisons to go their rare ways at once.
        let pairs =
            (0..gains.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
        let pairs = pairs.take(MOST_PAIRS).map(|pair| pair.map(|it| gains[it]).to_vec());
        for together in [gains.clone()].into_iter().chain(pairs).filter(|it| it.len() > 1) {
            self.open_sites(index).first()?;
            let mut changed = inputs.clone();
            together
                .iter()
                .for_each(|&(input, lane, value)| changed[input].values[lane] = Some(value));
            let assignments = together.iter().map(|gain| changed[gain.0].assignment());
            self.probe(assignments.fold(case.clone(), |case, it| with(&case, it)));
        }
        Some(())
    }

    /// Those that are themselves an operand of an open comparison come first.
    fn scalars_to_nudge(
        &mut self,
        inputs: &[NamedInput],
        tests: &Tests,
        case: usize,
    ) -> Vec<(usize, usize)> {
        let sites = self.open_sites(case);
        let operands: Vec<f64> =
            sites.iter().filter_map(|site| tests.get(site)).flat_map(|it| it.nearest).collect();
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
        scalars.into_iter().take(MOST_NUDGES).map(|(_, scalar)| scalar).collect()
    }

    /// Nudges one scalar, and aims it at each open comparison that it moves. Gives the values that
    /// got somewhere new.
    fn follow(
        &mut self,
        case: &TestCase,
        index: usize,
        before: &Tests,
        (input, lane): (&NamedInput, usize),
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
        let (mut after, mut gains) = (self.probe(at(nudged))?, Vec::new());
        let moves = |site: &Site| before.get(site).map(gap) != after.get(site).map(gap);
        if input.scalar == Scalar::Float && !self.open_sites(index).iter().any(moves) {
            nudged = settable(start + STRIDE);
            after = self.probe(at(nudged))?;
        }
        for site in self.open_sites(index) {
            let (Some(before), Some(after)) = (before.get(&site), after.get(&site)) else {
                continue;
            };
            let meeting = start - gap(before) * (nudged - start) / (gap(after) - gap(before));
            if meeting.is_nan() || meeting.abs() > LARGEST_INPUT {
                continue;
            }
            let least = if input.scalar == Scalar::Float { 1.0 / 16.0 } else { 1.0 };
            let further = ((meeting - start).abs() / 4.0).max(least).copysign(meeting - start);
            // Rounding hides the way to a round number, which is what `==` mostly looks for.
            let round = libm::round(meeting * 64.0) / 64.0;
            for value in [meeting + further, round, meeting, meeting - further] {
                if self.targets[&site].is_open() {
                    self.probe(at(settable(value)));
                    gains.extend((!self.targets[&site].is_open()).then(|| settable(value)));
                }
            }
            self.targets.get_mut(&site)?.aims += 1;
        }
        Some(gains)
    }
}

fn with(case: &TestCase, assignment: Assignment) -> TestCase {
    let mut case = case.clone();
    case.values.retain(|other| other.name != assignment.name);
    case.values.push(assignment);
    case
}
