//! Evergreen and Cayman: one back end, with the chips' differences as data.

mod allocate;
mod code;
mod encode;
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

use slotscope_view::Listing;

use self::isa::disassemble::{self, Provenance};
use self::isa::{Binary, Chip, rules};
use super::{Backend, Code, Foreign, OriginOf, Violation};
use crate::nir::{AluOp, AluOpSet, Options, Shader, VaryingPacking};
use crate::source::{Failure, Span, Stage};
use crate::trace::{PassInfo, Runner};

pub use read::stage as sfn_stage;

pub struct R600(Chip);

pub static EVERGREEN: R600 = R600(Chip::EVERGREEN);
pub static CAYMAN: R600 = R600(Chip::CAYMAN);

const LOWERED: AluOpSet = {
    use AluOp::*;
    AluOpSet::of(&[
        Bitcast, Fsub, Fdiv, Fmod, Fpow, Flrp, Ffma, Fsin, Fcos, Fdot2, Fdot3, Fdot4, Fsum3, Fsum4,
        Ineg, Iabs, Isign, Idiv, Irem, Udiv, Umod,
    ])
};

impl R600 {
    /// Takes sfn text, which `span` covers, to machine code.
    pub fn compile_text(
        &self,
        text: &str,
        span: Span,
        runner: &mut Runner,
    ) -> Result<Box<dyn Code>, Failure> {
        Ok(Box::new(pipeline::compile_text(self.0, text, span, runner)?))
    }
}

impl Backend for R600 {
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
