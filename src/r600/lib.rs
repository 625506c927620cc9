//! Evergreen and Cayman: one back end, with the chips' differences as data.

mod allocate;
mod code;
mod encode;
mod faults;
mod glossary;
mod ir;
mod isa;
mod log;
mod lower_tessellation;
mod narrow_indices;
mod passes;
mod pipeline;
mod read;
mod schedule;
mod select;
mod sim;
#[cfg(test)]
mod tests;
mod uniforms;

use backend::log::LogFormat;
use backend::{Backend, Code, Foreign, IrLanguage, IrReader, OriginOf, Violation};
use base::source::{Diagnostic, Failure, FileId, Sources, Span, Stage};
use base::trace::{PassInfo, PlantedFault, Runner};
use nir::{AluOp, AluOpSet, Options, Shader, VaryingPacking};
use view::Listing;

use self::isa::disassemble::{self, Provenance};
use self::isa::{Binary, Chip, rules};

pub struct R600(Chip);

pub const EVERGREEN: R600 = R600(Chip::EVERGREEN);
pub const CAYMAN: R600 = R600(Chip::CAYMAN);

const LOWERED: AluOpSet = {
    use AluOp::*;
    AluOpSet::of(&[
        Bitcast, Fsub, Fdiv, Fmod, Fpow, Flrp, Ffma, Fsin, Fcos, Fdot2, Fdot3, Fdot4, Fsum3, Fsum4,
        Ineg, Iabs, Isign, Idiv, Irem, Udiv, Umod,
    ])
};

impl IrReader for R600 {
    fn language(&self) -> &'static IrLanguage {
        &IrLanguage { name: "sfn", title: "sfn text" }
    }

    fn stages(&self, text: &str) -> Vec<Stage> {
        Vec::from_iter(read::stage(text))
    }

    fn compile(
        &self,
        sources: &Sources,
        file: FileId,
        runner: &mut Runner,
    ) -> Result<Vec<(Stage, Box<dyn Code>)>, Failure> {
        let text = &sources[file].text;
        runner.stage = read::stage(text).unwrap_or(runner.stage);
        let code = pipeline::compile_text(self.0, text, sources.whole(file), runner)?;
        Ok(vec![(runner.stage, Box::new(code))])
    }

    fn to_nir(&self, _: &Sources, file: FileId, _: &mut Runner) -> Result<Vec<Shader>, Failure> {
        let error =
            Diagnostic::error(Span::new(file, 0..0), "sfn is the IR of Evergreen and Cayman");
        Err(error.with_help("choose one of those as the target").into())
    }
}

impl Backend for R600 {
    fn stages(&self) -> &'static [Stage] {
        &Stage::ALL
    }

    fn has_local_memory(&self) -> bool {
        true
    }

    fn ir_reader(&self) -> Option<&dyn IrReader> {
        Some(self)
    }

    fn log_format(&self) -> Option<&dyn LogFormat> {
        Some(self)
    }

    fn faults(&self) -> &'static [PlantedFault] {
        faults::ALL
    }

    fn nir_options(&self, _: Stage) -> Options {
        Options {
            lowered: LOWERED,
            select_limit: 128,
            array_select_limit: 4,
            varying_packing: VaryingPacking::Dense { slots: isa::PARAMETERS },
            ..Options::DEFAULT
        }
    }

    fn passes(&self) -> Vec<PassInfo> {
        pipeline::passes()
    }

    fn compile(&self, shader: Shader, runner: &mut Runner) -> Result<Box<dyn Code>, Failure> {
        Ok(Box::new(pipeline::compile(self.0, shader, runner)?))
    }

    fn disassemble(&self, dwords: &[u32]) -> Result<Listing, String> {
        let binary = Binary::decode(self.0, dwords)?;
        let needs = (binary.named_registers(), binary.stack_entries());
        Ok(disassemble::listing(&binary, dwords, needs, &Provenance::default()))
    }

    fn load(&self, words: Foreign, origin: OriginOf) -> Result<Box<dyn Code>, String> {
        Ok(Box::new(code::MachineCode::foreign(self.0, words, origin)?))
    }

    fn violations(&self, dwords: &[u32]) -> Vec<Violation> {
        match Binary::decode(self.0, dwords) {
            Ok(binary) => isa::violations(&binary),
            Err(_) => vec![Violation { at: 0, rule: rules::DECODING.clone() }],
        }
    }
}
