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
use protocol::compare::{Answer, Comparison, Measure, Question};
use protocol::message::{self, View};
use view::Diff;

use crate::explorer::Explorer;

/// The baseline, which is compiled again only when it changes.
pub struct Compare {
    baseline: Option<Program>,
    explorer: Explorer,
}

impl Compare {
    pub fn new(targets: Targets) -> Self {
        Self { baseline: None, explorer: Explorer::new(targets) }
    }

    pub fn answer(&mut self, open: &mut Explorer, question: Question) -> Option<Answer> {
        let targets = open.targets;
        Some(match question {
            Question::Against { baseline, stage, view } => {
                let stage = Stage::from_short_name(&stage)?;
                let refusal = crate::request(&baseline, targets).err();
                if self.baseline.as_ref() != Some(&baseline) {
                    self.explorer.answer(message::Question::Compile(baseline.clone()));
                    self.baseline = Some(baseline);
                }
                let before = measure(self.explorer.compilation(), stage);
                Answer::Against(Box::new(Comparison {
                    before: Measure { error: refusal.or(before.error), ..before },
                    after: measure(open.compilation(), stage),
                    diff: diff(&mut self.explorer, open, stage, view),
                }))
            }
            Question::Measure { program, stage } => {
                let compilation = compile(&crate::request(&program, targets).ok()?);
                Answer::Measure(measure(Some(&compilation), Stage::from_short_name(&stage)?))
            }
        })
    }
}

fn measure(compilation: Option<&Compilation>, stage: Stage) -> Measure {
    let Some((compilation, compiled)) = compilation.and_then(|it| Some((it, it.stage(stage)?)))
    else {
        let error = Some(format!("there is no {} shader", stage.name()));
        return Measure { error, ..Measure::default() };
    };
    let error = compilation.diagnostics.iter().find(|it| it.is_error() && !compiled.succeeded);
    Measure {
        stats: compiled.code().map(|code| code.stats()),
        error: error.map(|diagnostic| diagnostic.message.clone()),
        author: compiled.imported.as_ref().map(|imported| imported.author.label().into()),
    }
}

fn diff(
    before: &mut Explorer,
    after: &mut Explorer,
    stage: Stage,
    view: Option<View>,
) -> Option<Diff> {
    let (mut old, new) = (listings::of(before, stage, view)?, listings::of(after, stage, view)?);
    Counterparts::new(before.compilation()?, after.compilation()?).apply(&mut old);
    Some(renumbering::diff(&old, &new))
}
