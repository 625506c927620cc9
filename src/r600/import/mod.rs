//! Reads what was not compiled here: machine words, the logs that Mesa's driver prints, and sfn text.

mod log;
pub mod text;
mod words;

use backend::{Code, IrLanguage, IrReader};
use base::source::{Diagnostic, Failure, FileId, Sources, Span, Stage};
use base::trace::Runner;
use nir::Shader;

use crate::{R600, pipeline};

impl IrReader for R600 {
    fn language(&self) -> &'static IrLanguage {
        &IrLanguage { name: "sfn", title: "sfn text" }
    }

    fn stages(&self, text: &str) -> Vec<Stage> {
        Vec::from_iter(text::stage(text))
    }

    fn compile(
        &self,
        sources: &Sources,
        file: FileId,
        runner: &mut Runner,
    ) -> Result<Vec<(Stage, Box<dyn Code>)>, Failure> {
        let text = &sources[file].text;
        runner.stage = text::stage(text).unwrap_or(runner.stage);
        let code = pipeline::compile_text(self.0, text, sources.whole(file), runner)?;
        Ok(vec![(runner.stage, Box::new(code))])
    }

    fn to_nir(&self, _: &Sources, file: FileId, _: &mut Runner) -> Result<Vec<Shader>, Failure> {
        let error =
            Diagnostic::error(Span::new(file, 0..0), "sfn is the IR of Evergreen and Cayman");
        Err(error.with_help("choose one of those as the target").into())
    }
}
