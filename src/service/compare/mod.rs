//! Answers the Compare mode: two compilations side by side.

mod counterparts;
mod listings;
mod renumbering;
#[cfg(test)]
mod tests;

use base::source::Stage;
use counterparts::Counterparts;
use driver::{Compilation, Targets, compile};
use protocol::Program;
use protocol::compare::{Comparison, Measure};
use protocol::message::View;
use view::Diff;

use crate::explore::{self, Analysis};

pub struct Compare {
    targets: Targets,
    /// The last baseline. It is compiled again only when it changes.
    baseline: Option<(Program, Option<Analysis>)>,
}

impl Compare {
    pub fn new(targets: Targets) -> Self {
        Self { targets, baseline: None }
    }

    /// Compares one view of the two programs, or with no view their sources.
    pub fn compare(
        &mut self,
        baseline: &Program,
        after: Option<&Analysis>,
        stage: Stage,
        view: Option<View>,
    ) -> Comparison {
        let targets = self.targets;
        self.baseline.take_if(|(compiled, _)| compiled != baseline);
        let compile = || (baseline.clone(), explore::compile(baseline, targets).0);
        let before = self.baseline.get_or_insert_with(compile).1.as_ref();
        let figures = |side: Option<&Analysis>| measure(side.map(|it| &*it.compilation), stage);
        let diff_of =
            |view| before.zip(after).and_then(|(before, after)| diff(before, after, stage, view));
        let (diff, is_same) = (diff_of(view), |diff: &Diff| diff.counts() == (0, 0));
        let is_summary = matches!(view, Some(View::Schedule | View::Registers));
        Comparison {
            before: crate::request(baseline, targets).map_or_else(failure, |_| figures(before)),
            after: figures(after),
            differs_elsewhere: is_summary
                && diff.as_ref().is_some_and(is_same)
                && diff_of(Some(View::Assembly)).is_some_and(|it| !is_same(&it)),
            diff,
        }
    }
}

pub fn measure_program(program: &Program, stage: Stage, targets: Targets) -> Measure {
    crate::request(program, targets).map_or_else(failure, |it| measure(Some(&compile(&it)), stage))
}

fn failure(cause: String) -> Measure {
    Measure { error: Some(cause), ..Measure::default() }
}

fn measure(compilation: Option<&Compilation>, stage: Stage) -> Measure {
    let Some((compilation, compiled)) = compilation.and_then(|it| Some((it, it.stage(stage)?)))
    else {
        return failure(format!("there is no {} shader", stage.name()));
    };
    let error = compilation.diagnostics.iter().find(|it| it.is_error() && !compiled.succeeded);
    Measure {
        stats: compiled.code().map(|code| code.stats()),
        error: error.map(|diagnostic| diagnostic.message.clone()),
        author: compiled.imported.as_ref().map(|imported| imported.author.label().into()),
    }
}

fn diff(before: &Analysis, after: &Analysis, stage: Stage, view: Option<View>) -> Option<Diff> {
    let (mut old, new) = (listings::of(before, stage, view)?, listings::of(after, stage, view)?);
    Counterparts::new(&before.compilation, &after.compilation).apply(&mut old);
    Some(renumbering::diff(&old, &new))
}
