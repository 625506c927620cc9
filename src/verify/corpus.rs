//! Makes new inputs by changing those that gave an instruction a result that it seldom has.
//!
//! Some faults show only when several rare conditions hold together, which inputs that are drawn
//! afresh hardly ever achieve. This is coverage-guided fuzzing, as in Zalewski's AFL, with the
//! preference for rare outcomes of Lemieux and Sen's FairFuzz. An *outcome* is a lane of an
//! instruction together with a class of its result, as [`Trace::result_classes`] records them.
//! An input that was an operand of a comparison is also *turned*: moved to or past the other
//! operand, so that the comparison goes the other way, as in the Redqueen fuzzer of Aschermann and
//! others. For a case with a new outcome, that is done for one input after the other, which keeps
//! the conditions that the case has met.

use std::collections::BinaryHeap;

use base::machine::{Choice, Scalar, Trace, WINDOW_TRANSFORM};
use driver::exec::invoke::Assignment;
use view::Sort;

use super::harness::{Harness, TestCase};
use super::inputs::{InputRole, NamedInput};
use super::random::Random;

/// At most this many inputs of one case are turned by themselves.
const MAX_TURNED: usize = 16;

#[derive(Clone, Copy, Default)]
struct Outcome {
    /// How often it has occurred or been aimed at. It is 0 if it never has.
    count: u32,
    /// The latest case that had it.
    case: usize,
}

struct Entry {
    case: TestCase,
    /// The operands of each comparison and clamp in the run.
    operands: Vec<[f64; 2]>,
    /// These are worked out when they are first needed.
    inputs: Option<Vec<NamedInput>>,
}

/// The cases of the conclusive trials so far.
pub struct Corpus<'a> {
    harness: &'a Harness<'a>,
    cases: Vec<Entry>,
    outcomes: Vec<Outcome>,
    /// The cases that had a new outcome, and whose inputs have not yet been turned one at a time. The
    /// longest run comes first, since it has got behind the most conditions.
    novel: BinaryHeap<(u64, usize)>,
    turned: Vec<TestCase>,
    random: Random,
}

impl<'a> Corpus<'a> {
    pub fn new(harness: &'a Harness<'a>) -> Self {
        Self {
            harness,
            cases: Vec::new(),
            outcomes: Vec::new(),
            novel: BinaryHeap::new(),
            turned: Vec::new(),
            random: Random(0),
        }
    }

    /// `trace` is that of the source on `case`, and `code_trace` that of the final code.
    pub fn add(&mut self, case: &TestCase, trace: &Trace, code_trace: &Trace) {
        const BITS: usize = u16::BITS as usize;
        let length = self.outcomes.len().max(BITS * trace.result_classes.len());
        self.outcomes.resize(length, Outcome::default());
        let mut is_novel = false;
        for (outcomes, mut bits) in
            self.outcomes.chunks_mut(BITS).zip(trace.result_classes.iter().copied())
        {
            while bits != 0 {
                let outcome = &mut outcomes[bits.trailing_zeros() as usize];
                is_novel |= outcome.count == 0;
                *outcome = Outcome { count: outcome.count + 1, case: self.cases.len() };
                bits &= bits - 1;
            }
        }
        self.novel.extend(is_novel.then_some((trace.most_steps, self.cases.len())));
        let compared = trace
            .conditions
            .values()
            .chain(code_trace.conditions.values())
            .filter(|it| matches!(it.choice, Choice::Comparison { .. } | Choice::Clamp));
        let mut operands: Vec<_> = compared.map(|it| it.nearest).collect();
        // The source and the final code make mostly the same comparisons.
        operands.order_by_key(|pair| pair.map(f64::to_bits));
        operands.dedup();
        self.cases.push(Entry { case: case.clone(), operands, inputs: None });
    }

    /// Returns `None` if there is no case yet.
    pub fn next_case(&mut self) -> Option<TestCase> {
        if self.random.below(3) == 0 {
            while self.turned.is_empty()
                && let Some((_, index)) = self.novel.pop()
            {
                self.turned = self.turn_each_input(index)?;
            }
            if !self.turned.is_empty() {
                let index = self.random.below(self.turned.len() as u32) as usize;
                return Some(self.turned.swap_remove(index));
            }
        }
        self.change_rare_case()
    }

    /// Makes a case for each input that was compared, with that input beyond the other operand.
    fn turn_each_input(&mut self, index: usize) -> Option<Vec<TestCase>> {
        self.name_inputs(index)?;
        let Entry { case, operands, inputs } = &self.cases[index];
        let mut cases = Vec::new();
        for input in inputs.iter().flatten().filter(|it| it.is_free() && !is_whole(it)) {
            for (lane, value) in input.assignment().values.into_iter().enumerate() {
                for other in compared_with(value, operands) {
                    let beyond = other + (other - value).signum() * other.abs().max(1.0) / 4.0;
                    let beyond = self.harness.domain.nearest(beyond, input.scalar);
                    let mut case = case.clone();
                    case.set(input, lane, beyond);
                    cases.extend(beyond.is_finite().then_some(case));
                }
            }
        }
        while cases.len() > MAX_TURNED {
            cases.swap_remove(self.random.below(cases.len() as u32) as usize);
        }
        Some(cases)
    }

    /// Changes some values of a case with a rare outcome.
    fn change_rare_case(&mut self) -> Option<TestCase> {
        let (parent, donor) = (self.pick()?, self.pick()?);
        let (Entry { case, operands, inputs }, offered) =
            (&self.cases[parent], &self.cases[donor].inputs);
        let (domain, random) = (&self.harness.domain, &mut self.random);
        let (one_in, turn_one_in) =
            (2 << random.below(5), [2, 3, 6, u32::MAX][random.below(4) as usize]);
        let mut values: Vec<Assignment> = Vec::new();
        for input in inputs.iter().flatten().filter(|it| it.is_free()) {
            let other = offered.iter().flatten().find(|it| it.name == input.name);
            let (mut own, other) = (input.assignment(), other.unwrap_or(input).assignment());
            if !is_whole(input) {
                for (value, &offer) in own.values.iter_mut().zip(&other.values) {
                    let turned =
                        turn(*value, operands, random).filter(|_| random.below(turn_one_in) == 0);
                    let new = turned.unwrap_or_else(|| match random.below(4 * one_in) {
                        0 if input.scalar == Scalar::Float => domain.constant(random),
                        0..4 => offer,
                        _ => *value,
                    });
                    *value = Some(domain.nearest(new, input.scalar))
                        .filter(|it| it.is_finite())
                        .unwrap_or(*value);
                }
            } else if random.below(one_in) == 0 {
                own = other;
            }
            values.extend((!own.values.is_empty()).then_some(own));
        }
        Some(TestCase { values, ..case.clone() })
    }

    /// Chooses the case with the rarest outcome, or else any case, and works out its inputs.
    fn pick(&mut self) -> Option<usize> {
        let rarest =
            self.outcomes.iter_mut().filter(|it| it.count > 0).min_by_key(|it| it.count)?;
        let index = if self.random.below(2) == 0 {
            rarest.count += 1;
            rarest.case
        } else {
            self.random.below(self.cases.len() as u32) as usize
        };
        self.name_inputs(index)?;
        Some(index)
    }

    fn name_inputs(&mut self, index: usize) -> Option<()> {
        if let Entry { case, inputs: inputs @ None, .. } = &mut self.cases[index] {
            *inputs = Some(self.harness.named_inputs(case, &self.harness.test_vector(case)?));
        }
        Some(())
    }
}

/// Whether the lanes of an input depend on each other.
fn is_whole(input: &NamedInput) -> bool {
    matches!(input.role, InputRole::SystemValue | InputRole::Texture)
        || input.name == WINDOW_TRANSFORM
}

fn compared_with(value: f64, operands: &[[f64; 2]]) -> impl Iterator<Item = f64> + Clone {
    let pairs = operands.iter().filter(move |pair| pair.contains(&value));
    pairs.map(move |&[a, b]| if a == value { b } else { a })
}

/// If `value` was compared with something, gives a number at or beside that.
fn turn(value: f64, operands: &[[f64; 2]], random: &mut Random) -> Option<f64> {
    let others = compared_with(value, operands);
    let other = others.clone().nth(random.below(others.count().max(1) as u32) as usize)?;
    let step = other.abs().max(1.0) / f64::from(1 << random.below(5));
    Some(other + step * (f64::from(random.below(3)) - 1.0))
}
