//! Answers the Tune mode: whether a shader fits, what it costs, and what it draws.

mod advice;
mod peak;
mod shipping;
#[cfg(test)]
mod tests;
mod verdict;

use base::source::Stage;
use driver::exec::preview::{self, PixelInputs, Preview};
use driver::{Compilation, InputKind, Targets};
use protocol::tune::{Band, Drawn, Inspection, Scene};
use protocol::{PassChoice, Program};

pub use self::advice::advice;
pub use self::verdict::verdict;
use crate::debug::run_values;
use crate::explore::Analysis;

pub struct Tune {
    targets: Targets,
    /// The program that is being drawn. It is compiled once for all the bands of a picture.
    drawn: Option<(Program, Compilation)>,
}

impl Tune {
    pub fn new(targets: Targets) -> Self {
        Self { targets, drawn: None }
    }

    pub fn draw(&mut self, scene: &Scene, band: Band) -> Drawn {
        let compilation = self.compiled(&scene.program);
        match compilation.and_then(|it| Preview::new(it, &scene.setup, &scene.images)) {
            Ok(preview) => Drawn { outline: Some(preview.outline()), strip: preview.strip(band) },
            Err(cause) => Drawn { outline: None, strip: Err(cause) },
        }
    }

    pub fn inspect(
        &mut self,
        analysis: &Analysis,
        scene: &Scene,
        at: [u32; 2],
        pass: Option<&PassChoice>,
    ) -> Option<Inspection> {
        let shown = &analysis.compilation;
        // A test may draw with a vertex stage that the panes do not show.
        let is_test = shown.detected.iter().any(|input| input.kind == InputKind::ShaderTest);
        let drawn = if is_test { self.compiled(&scene.program).ok()? } else { shown };
        let preview = Preview::new(drawn, &scene.setup, &scene.images).ok()?;
        let inputs = preview.pixel_inputs(at);
        let values = |inputs: &PixelInputs| {
            run_values(analysis, Stage::Fragment, pass, |it| inputs.trace(it))
        };
        Some(Inspection {
            report: preview.report(at, inputs.as_ref(), shown),
            values: inputs.as_ref().and_then(values),
        })
    }

    fn compiled(&mut self, program: &Program) -> Result<&Compilation, String> {
        let drawn = match self.drawn.take().filter(|(drawn, _)| drawn == program) {
            Some(drawn) => drawn,
            None => (program.clone(), preview::compile(crate::request(program, self.targets)?)),
        };
        Ok(&self.drawn.insert(drawn).1)
    }
}
