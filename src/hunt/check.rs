//! The verdict on each stage of a program.

use super::checker::Checker;
use super::trial::Trial;
use crate::driver::{Compilation, Target};
use crate::exec::invoke::{Assignments, plain_resources};
use crate::source::Stage;

/// Sets of inputs that are tried at most.
const TRIALS: usize = 96;

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Agree {
        /// Sets of inputs on which the result is pinned down.
        trials: usize,
    },
    Mismatch(Box<Mismatch>),
    Inconclusive(&'static str),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mismatch {
    /// The first wrong pass, as an index into the stage's records. Nothing if every pass is right
    /// and only the machine words are wrong.
    pub record: Option<usize>,
    /// One line that names the pass and the output.
    pub summary: String,
    /// Each a line of the form `name = v v v v`.
    pub inputs: Vec<String>,
    pub expected: Vec<String>,
    pub found: Vec<String>,
}

/// The verdict on each stage that compiled. The compilation must have kept its records.
pub fn check(
    compilation: &Compilation,
    target: Target,
    assignments: Assignments,
) -> Vec<(Stage, Verdict)> {
    check_stages(compilation, target, assignments, None)
}

/// The same, but `only` for one stage if that is given.
pub fn check_stages(
    compilation: &Compilation,
    target: Target,
    assignments: Assignments,
    only: Option<Stage>,
) -> Vec<(Stage, Verdict)> {
    let stages = compilation.stages.iter();
    let mut checkers: Vec<_> =
        stages.filter_map(|it| Checker::new(compilation, it, target)).collect();
    for index in 1..checkers.len() {
        let (earlier, later) = checkers.split_at_mut(index);
        earlier[index - 1].require_inputs_of(&later[0]);
    }
    for checker in checkers.iter_mut().filter(|checker| only.is_some_and(|it| it != checker.stage))
    {
        checker.product = None;
    }
    let Some(table) = checkers.first().map(|first| first.source.interface().uniforms.clone())
    else {
        return Vec::new();
    };
    let resources = plain_resources(&table);
    for seed in 0..TRIALS {
        let Some(last_open) = checkers.iter().rposition(Checker::is_open) else { break };
        let mut trial = Trial::new(seed, &table, resources.clone(), assignments);
        let mut earlier = None;
        for checker in &mut checkers[..=last_open] {
            let Some(inputs) = trial.inputs(&checker.source, earlier.as_ref(), checker.model)
            else {
                break;
            };
            let Some(outputs) = checker.try_inputs(&trial, &inputs) else { break };
            earlier = Some((&checker.source, outputs));
        }
        if checkers.iter().any(Checker::keeps_looping) {
            break;
        }
    }
    checkers.into_iter().filter_map(Checker::verdict).collect()
}
