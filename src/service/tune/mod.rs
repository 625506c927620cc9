//! Answers the Tune mode: whether a shader fits, what it costs, and what it draws.

mod peak;
#[cfg(test)]
mod tests;
mod verdict;

use base::source::Stage;
use driver::exec::preview::{self, PixelInputs, Preview};
use driver::{Compilation, InputKind, Targets};
use protocol::tune::{Answer, Band, Question, Scene};
use protocol::{PassChoice, Program};

use super::readings;
use crate::explorer::Explorer;

/// What is kept between questions.
#[derive(Default)]
pub struct Tune {
    /// The program that is being drawn.
    drawn: Option<(Program, Compilation)>,
}

impl Tune {
    pub fn answer(&mut self, explorer: &mut Explorer, question: Question) -> Option<Answer> {
        Some(match question {
            Question::Verdict { stage } => {
                let stage = Stage::from_short_name(&stage)?;
                Answer::Verdict(verdict::verdict(explorer.compilation()?, stage)?)
            }
            Question::Pixel { scene, at, pass } => self.pixel(explorer, &scene, at, pass)?,
            Question::Draw { scene, band } => self
                .draw(&scene, band, explorer.targets)
                .unwrap_or_else(|cause| Answer::Drawn(None, Err(cause))),
        })
    }

    fn compiled(&mut self, program: &Program, targets: Targets) -> Result<&Compilation, String> {
        let kept = match self.drawn.take().filter(|(drawn, _)| drawn == program) {
            Some(kept) => kept,
            None => (program.clone(), preview::compile(crate::request(program, targets)?)),
        };
        Ok(&self.drawn.insert(kept).1)
    }

    fn draw(&mut self, scene: &Scene, band: Band, targets: Targets) -> Result<Answer, String> {
        let preview =
            Preview::new(self.compiled(&scene.program, targets)?, &scene.setup, &scene.images)?;
        Ok(Answer::Drawn(Some(preview.outline()), preview.strip(band)))
    }

    fn pixel(
        &mut self,
        explorer: &Explorer,
        scene: &Scene,
        at: [u32; 2],
        pass: Option<PassChoice>,
    ) -> Option<Answer> {
        let shown = explorer.compilation()?;
        // A test may draw with a vertex stage that the panes do not show.
        let is_test = shown.detected.iter().any(|reading| reading.kind == InputKind::ShaderTest);
        let drawn =
            if is_test { self.compiled(&scene.program, explorer.targets).ok()? } else { shown };
        let preview = Preview::new(drawn, &scene.setup, &scene.images).ok()?;
        let probe = preview.pixel_inputs(at);
        let values =
            |probe: &PixelInputs| readings(explorer, Stage::Fragment, pass, |it| probe.trace(it));
        Some(Answer::Pixel(
            preview.report(at, probe.as_ref(), shown),
            probe.as_ref().and_then(values),
        ))
    }
}
