//! How the text form of a back end's own IR enters the compiler.

use base::source::{Failure, FileId, Sources, Stage};
use base::trace::{PassInfo, Runner};

use crate::Code;

/// The text form of an IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IrLanguage {
    /// The name on the command line and in links.
    pub name: &'static str,
    pub title: &'static str,
}

type StageCode = (Stage, Box<dyn Code>);

/// Reads one back end's IR. Both ways of reading set the runner's stage, and record their passes.
pub trait IrReader: Sync {
    fn language(&self) -> &'static IrLanguage;

    /// The stages that a text holds. The list is empty if the text is not in this language.
    fn stages(&self, text: &str) -> Vec<Stage>;

    /// The passes of [`IrReader::compile`] that [`Backend::passes`](crate::Backend::passes) does not list.
    fn compile_passes(&self) -> &'static [PassInfo] {
        &[]
    }

    /// Takes the text through the rest of its own back end.
    fn compile(
        &self,
        sources: &Sources,
        file: FileId,
        runner: &mut Runner,
    ) -> Result<Vec<StageCode>, Failure>;

    /// The passes of [`IrReader::to_nir`].
    fn to_nir_passes(&self) -> &'static [PassInfo] {
        &[]
    }

    /// Translates the text for a target that has another IR, or says that this cannot be done.
    fn to_nir(
        &self,
        sources: &Sources,
        file: FileId,
        runner: &mut Runner,
    ) -> Result<Vec<nir::Shader>, Failure>;
}
