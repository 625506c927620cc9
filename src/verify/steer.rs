//! Finds inputs that reach the outcomes of comparisons, clamps and indices which others have missed.
//!
//! It watches both the source and the final code. It changes one input scalar at a time by a small
//! amount. If that moves the operands of a choice, it extrapolates linearly to the values at which
//! they are equal, one step apart and far apart, or at which an index names each element.

use std::collections::BTreeMap;

use base::machine::{Choice, ConditionCoverage, Goal, Scalar, Trace, WINDOW_TRANSFORM};
use driver::exec::invoke::{Assignment, NamedExecutor};
use view::Sort;

use super::harness::{Harness, TestCase};
use super::inputs::{InputRole, NamedInput};
use super::random::Random;

/// A small nudge may be lost in `floor` or in a division. These are tried next, for as long as some
/// choice has not moved.
const LARGE_NUDGES: [f64; 2] = [16.0, 1000.0];
/// At most this many scalars of one case are nudged.
const MAX_NUDGED_SCALARS: usize = 48;
/// A choice is given up after this many scalars have moved it without solving it.
const MAX_ATTEMPTS: u8 = 3;
/// A choice whose operands were the same in this many runs is taken not to depend on the inputs.
const RUNS_TO_SEEM_CONSTANT: u32 = 12;
/// At most this many pairs of successful values are tried together.
const MAX_PAIRS: usize = 15;
/// At most this many cases are made in all to reach the elements of arrays.
const MAX_ELEMENT_CASES: usize = 256;
/// A texture is given this one colour, so that its channels can be nudged like any other input.
const PLAIN_COLOUR: [f64; 4] = [0.5, 0.25, 0.75, 0.625];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    Source,
    FinalCode,
}

/// A choice, identified by its program, its instruction and its lane.
type Site = (Side, (u32, u8));
type Conditions = BTreeMap<Site, ConditionCoverage>;

#[derive(Clone, Copy)]
struct Progress {
    coverage: ConditionCoverage,
    /// The index of the first case that reached it.
    case: usize,
    attempts: u8,
    /// The number of runs so far, if all of them had the same operands.
    constant_runs: Option<u32>,
}

impl Progress {
    fn is_comparison(&self) -> bool {
        matches!(self.coverage.choice, Choice::Comparison { .. })
    }

    fn is_one_way(&self) -> bool {
        self.coverage.truths != [true; 2]
    }

    fn is_one_way_branch(&self) -> bool {
        self.coverage.choice == Choice::Branch && self.is_one_way()
    }

    fn is_unsolved(&self) -> bool {
        self.coverage.goals().next().is_some()
            && self.attempts < MAX_ATTEMPTS
            && self.constant_runs.is_none_or(|runs| runs < RUNS_TO_SEEM_CONSTANT)
    }
}

/// How the gap between a choice's operands depends on an input, near the value `start`.
#[derive(Clone, Copy)]
struct Line {
    start: f64,
    gap: f64,
    slope: f64,
}

impl Line {
    fn solve(self, goal: Goal) -> f64 {
        self.start + (goal.gap - self.gap) / self.slope
    }
}

/// One scalar of a case's inputs.
#[derive(Clone, Copy)]
struct InputScalar<'a> {
    case: &'a TestCase,
    input: &'a NamedInput,
    lane: usize,
}

impl InputScalar<'_> {
    fn at(self, value: f64) -> TestCase {
        let mut case = self.case.clone();
        self.set(&mut case, value);
        case
    }

    fn set(self, case: &mut TestCase, value: f64) {
        case.set(self.input, self.lane, value);
    }
}

pub struct Steering<'a> {
    harness: &'a Harness<'a>,
    final_code: &'a NamedExecutor<'a>,
    pub step_limit: u64,
    runs_left: usize,
    element_cases_left: usize,
    choices: BTreeMap<Site, Progress>,
    /// The cases that were the first to reach some choice. The first `nudged` of them are done.
    cases: Vec<TestCase>,
    nudged: usize,
    /// The cases that have yet to be checked.
    found: Vec<TestCase>,
    random: Random,
}

impl<'a> Steering<'a> {
    pub fn new(harness: &'a Harness<'a>, final_code: &'a NamedExecutor<'a>, runs: usize) -> Self {
        Self {
            harness,
            final_code,
            step_limit: 0,
            runs_left: runs,
            element_cases_left: MAX_ELEMENT_CASES,
            choices: BTreeMap::new(),
            cases: Vec::new(),
            nudged: 0,
            found: Vec::new(),
            random: Random(0),
        }
    }

    /// Notes how the choices went in a run. Returns whether any of the outcomes is new.
    pub fn observe(&mut self, case: &TestCase, side: Side, trace: &Trace) -> bool {
        let (index, known, mut is_new) = (self.cases.len(), self.choices.len(), false);
        let index = index - usize::from(self.nudged < index && self.cases.last() == Some(case));
        for (&site, coverage) in &trace.conditions {
            let unseen =
                Progress { coverage: *coverage, case: index, attempts: 0, constant_runs: Some(0) };
            let progress = self.choices.entry((side, site)).or_insert(unseen);
            let is_same = progress.coverage.nearest == coverage.nearest;
            progress.constant_runs =
                progress.constant_runs.filter(|_| is_same).map(|runs| runs + 1);
            is_new |= progress.coverage.add_outcomes(coverage);
        }
        if self.choices.len() > known && index == self.cases.len() {
            self.cases.push(case.clone());
        }
        is_new || self.choices.len() > known
    }

    /// The number of choices that one of the programs has made.
    pub fn choices_of(&self, side: Side) -> usize {
        self.choices.keys().filter(|site| site.0 == side).count()
    }

    /// Counts the comparisons that depend on the inputs, and yet have always had the same result.
    pub fn one_way_comparisons(&self, side: Side) -> usize {
        let choices = self.choices.iter().filter(|(site, _)| site.0 == side);
        choices
            .filter(|(_, it)| it.is_comparison() && it.is_one_way() && it.constant_runs.is_none())
            .count()
    }

    /// Finds a case that has an outcome which no earlier case had.
    pub fn next_case(&mut self) -> Option<TestCase> {
        while self.found.is_empty() && self.runs_left > 0 && self.nudged < self.cases.len() {
            let (index, mut case) = (self.nudged, self.cases[self.nudged].clone());
            self.nudged += 1;
            self.nudge(index, &case, false);
            let samplers = &self.harness.uniforms().samplers;
            if !samplers.is_empty() {
                case.values.retain(|it| samplers.iter().all(|sampler| sampler.name != it.name));
                let colour =
                    |name: &String| Assignment { name: name.clone(), values: PLAIN_COLOUR.into() };
                case.values.extend(samplers.iter().map(|it| colour(&it.name)));
                // The choices that are still unsolved get new attempts.
                self.choices
                    .values_mut()
                    .filter(|it| it.case == index)
                    .for_each(|it| it.attempts = 0);
                self.nudge(index, &case, true);
            }
        }
        self.found.pop()
    }

    /// Runs a case, which is kept for the check if it has a new outcome. The final code runs only if
    /// it has a choice that the case at `index` is to solve.
    fn try_case(&mut self, case: TestCase, index: usize) -> Option<Conditions> {
        self.runs_left = self.runs_left.checked_sub(1)?;
        let mut vector = self.harness.test_vector(&case)?;
        let (mut conditions, mut is_new) = (Conditions::new(), false);
        let watches_code = self.unsolved(index).any(|(side, _)| side == Side::FinalCode);
        let programs = [(Side::Source, &self.harness.source), (Side::FinalCode, self.final_code)];
        for (side, program) in programs.into_iter().take(1 + usize::from(watches_code)) {
            let mut trace = Trace::default();
            vector.resources.environment.step_limit = Some(self.step_limit);
            let outcome = program.run_traced(&vector.inputs, &vector.resources, &mut trace);
            if side == Side::Source && outcome.is_err() {
                return None;
            }
            is_new |= self.observe(&case, side, &trace);
            conditions.extend(trace.conditions.into_iter().map(|(site, it)| ((side, site), it)));
        }
        if is_new {
            self.found.push(case);
        }
        Some(conditions)
    }

    /// The choices that the case at `index` reached first, and that still lack an outcome.
    fn unsolved(&self, index: usize) -> impl Iterator<Item = Site> {
        let open = self.choices.iter().filter(move |(_, it)| it.case == index && it.is_unsolved());
        open.map(|(&site, _)| site)
    }

    /// Varies either the textures of a case or its other inputs, until its choices are solved.
    fn nudge(&mut self, index: usize, case: &TestCase, are_textures: bool) -> Option<()> {
        let has_stuck_branch =
            self.choices.values().any(|it| it.case == index && it.is_one_way_branch());
        if !has_stuck_branch {
            self.unsolved(index).next()?;
        }
        let mut inputs = self.harness.named_inputs(case, &self.harness.test_vector(case)?);
        inputs.retain(|it| {
            let is_fixed = self.harness.fixed.0.iter().any(|set| set.name == it.name);
            let is_wanted = (it.role == InputRole::Texture) == are_textures;
            is_wanted && it.is_free() && !is_fixed && it.name != WINDOW_TRANSFORM
        });
        let before = self.try_case(case.clone(), index)?;
        // Comparisons that have each gone both ways may never have done so together. So they are solved
        // again, starting from this case alone.
        for (site, &coverage) in &before {
            let progress = self.choices.get_mut(site)?;
            if has_stuck_branch && progress.is_comparison() && progress.constant_runs.is_none() {
                *progress = Progress { coverage, case: index, attempts: 0, ..*progress };
            }
        }
        let mut flips = Vec::new();
        for (input, lane) in self.scalars_to_nudge(&inputs, &before, index) {
            if self.unsolved(index).next().is_some() {
                let scalar = InputScalar { case, input: &inputs[input], lane };
                flips.extend(
                    self.solve_along(scalar, index, &before)
                        .into_iter()
                        .map(|value| (scalar, value)),
                );
            }
        }
        // A condition may need several comparisons to go their rare ways at once.
        let together = |flips: &[(InputScalar, f64)]| {
            let mut case = case.clone();
            flips.iter().for_each(|(scalar, value)| scalar.set(&mut case, *value));
            case
        };
        self.found.extend((flips.len() > 1).then(|| together(&flips)));
        let pairs =
            (0..flips.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
        for pair in pairs.take(MAX_PAIRS) {
            if flips.len() > 2 && self.choices.values().any(Progress::is_one_way_branch) {
                self.try_case(together(&pair.map(|it| flips[it])), index);
            }
        }
        Some(())
    }

    /// Chooses scalars, as indices of an input and a lane. A scalar that equals an operand of an
    /// unsolved choice comes first.
    fn scalars_to_nudge(
        &mut self,
        inputs: &[NamedInput],
        conditions: &Conditions,
        index: usize,
    ) -> Vec<(usize, usize)> {
        let unsolved = self.unsolved(index).filter_map(|site| conditions.get(&site));
        let operands: Vec<f64> = unsolved.flat_map(|it| it.nearest).collect();
        let mut scalars = Vec::new();
        for (position, input) in inputs.iter().enumerate() {
            for (lane, value) in input.values.iter().enumerate() {
                let Some(value) = value else { continue };
                let is_operand =
                    operands.contains(value) && (*value != 0.0 || input.scalar != Scalar::Float);
                let rank = (input.values.len() > 4, !is_operand, self.random.below(1 << 16));
                scalars.push((rank, (position, lane)));
            }
        }
        scalars.order();
        scalars.into_iter().take(MAX_NUDGED_SCALARS).map(|(_, scalar)| scalar).collect()
    }

    /// Nudges one scalar, and solves for it in each unsolved choice that it moves. Returns the values
    /// that made a condition go a way that it had never gone.
    fn solve_along(&mut self, scalar: InputScalar, index: usize, before: &Conditions) -> Vec<f64> {
        let (Some(start), ty) = (scalar.input.values[scalar.lane], scalar.input.scalar) else {
            return Vec::new();
        };
        let nudges = match ty {
            Scalar::Float => vec![start.abs().max(1.0) / 16.0, LARGE_NUDGES[0], LARGE_NUDGES[1]],
            Scalar::Int | Scalar::Uint => vec![1.0, LARGE_NUDGES[1]],
            Scalar::Bool => vec![1.0 - 2.0 * start],
        };
        let (mut unmoved, mut flips) = (Vec::from_iter(self.unsolved(index)), Vec::new());
        for nudge in nudges {
            let nudged = self.harness.domain.nearest(start + nudge, ty);
            let after =
                if unmoved.is_empty() { None } else { self.try_case(scalar.at(nudged), index) };
            let Some(after) = after else { break };
            for site in std::mem::take(&mut unmoved) {
                let Some((first, second)) = before.get(&site).zip(after.get(&site)) else {
                    continue;
                };
                if first.truths != second.truths && !flips.contains(&nudged) {
                    flips.push(nudged);
                }
                let slope = (second.gap() - first.gap()) / (nudged - start);
                if slope.is_normal() {
                    flips.extend(self.solve(scalar, site, Line { start, gap: first.gap(), slope }));
                } else if self.choices[&site].is_unsolved() {
                    unmoved.push(site);
                }
            }
        }
        flips
    }

    /// Aims at each missing outcome of one choice.
    fn solve(&mut self, scalar: InputScalar, site: Site, line: Line) -> Vec<f64> {
        let (Progress { coverage, attempts, .. }, mut flips) = (self.choices[&site], Vec::new());
        let is_index = matches!(coverage.choice, Choice::Index { .. });
        for goal in coverage.goals() {
            let truths = self.choices[&site].coverage.truths;
            if !is_index {
                let value = self.pursue(scalar, (site, goal), line);
                flips.extend(value.filter(|_| self.choices[&site].coverage.truths != truths));
            } else if self.element_cases_left > 0 {
                self.element_cases_left -= 1;
                let value = self.harness.domain.nearest(line.solve(goal), scalar.input.scalar);
                self.found.push(scalar.at(value));
            }
        }
        let attempts = if is_index { MAX_ATTEMPTS } else { attempts + 1 };
        self.choices.entry(site).and_modify(|progress| progress.attempts = attempts);
        flips
    }

    /// Tries an estimate, and corrects it once if it misses. Returns the value that met the goal.
    fn pursue(
        &mut self,
        scalar: InputScalar,
        (site, goal): (Site, Goal),
        mut line: Line,
    ) -> Option<f64> {
        let (index, mut tried) = (self.choices[&site].case, None);
        for _ in 0..2 {
            let value = self.harness.domain.nearest(line.solve(goal), scalar.input.scalar);
            if !value.is_finite()
                || tried == Some(value)
                || self.choices[&site].coverage.has_reached(goal)
            {
                break;
            }
            let reached = *self.try_case(scalar.at(value), index)?.get(&site)?;
            if reached.has_reached(goal) {
                return Some(value);
            }
            (line, tried) = (Line { start: value, gap: reached.gap(), ..line }, Some(value));
        }
        None
    }
}
