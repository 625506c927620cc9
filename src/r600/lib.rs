//! Evergreen and Cayman: one back end, with the chips' differences as data.

mod code;
mod encode;
mod faults;
mod import;
mod ir;
mod isa;
mod nir_passes;
mod passes;
mod pipeline;
mod proof;
mod regalloc;
mod schedule;
mod select;
mod sim;
#[cfg(test)]
mod tests;
mod views;

use backend::assembly::Assembled;
use backend::log::{Line, LogFormat};
use backend::{Backend, Code, DecodeError, ImportedWords, IrReader, OriginOf, Violation};
use base::machine::WindowY;
use base::source::{Diagnostic, Failure, Stage};
use base::trace::{PassInfo, PlantedFault, Runner, Settings};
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

    fn mesa_window_y(&self) -> WindowY {
        WindowY::Transformed
    }

    fn driver(&self) -> Option<backend::Driver> {
        Some(backend::Driver {
            name: "Mesa’s r600 driver",
            versions: [460, 320],
            has_shadow_lookups: true,
        })
    }

    fn nir_options(&self, _: &Settings) -> Options {
        Options {
            lowered: LOWERED,
            select_limit: 128,
            array_select_limit: 4,
            varying_packing: VaryingPacking::Dense { slots: isa::PARAMETERS },
            interpolates_in_code: true,
            ..Options::DEFAULT
        }
    }

    fn passes(&self) -> Vec<PassInfo> {
        pipeline::passes()
    }

    fn compile(&self, shader: Shader, runner: &mut Runner) -> Result<Box<dyn Code>, Failure> {
        Ok(Box::new(pipeline::compile(self.0, shader, runner)?))
    }

    fn disassemble(&self, dwords: &[u32]) -> Result<Listing, DecodeError> {
        let listing = |dwords| {
            let binary = Binary::decode(self.0, dwords)?;
            let needs = (binary.named_registers(), binary.stack_entries());
            Ok(disassemble::listing(&binary, dwords, needs, &Provenance::default()))
        };
        // A geometry shader's copy shader follows it.
        let end = Binary::decode(self.0, dwords)?.end();
        let Some(Ok(copy)) =
            dwords.get(end.next_multiple_of(isa::PROGRAM_ALIGNMENT)..).map(listing)
        else {
            return listing(dwords);
        };
        let mut own = listing(&dwords[..end])?;
        own.append(code::copy_heading());
        own.append(copy);
        Ok(own)
    }

    fn assemble(&self, lines: &[Line]) -> Result<Assembled, Diagnostic> {
        isa::assemble::assemble(self.0, lines)
    }

    fn load(&self, words: ImportedWords, origin: OriginOf) -> Result<Box<dyn Code>, DecodeError> {
        Ok(Box::new(code::MachineCode::import(self.0, words, origin)?))
    }

    fn rare_forms(&self, dwords: &[u32]) -> Vec<Violation> {
        Binary::decode(self.0, dwords)
            .map_or_else(|_| Vec::new(), |binary| isa::forms::of_program(&binary))
    }

    fn violations(&self, dwords: &[u32]) -> Vec<Violation> {
        match Binary::decode(self.0, dwords) {
            Ok(binary) => isa::violations(&binary),
            Err(_) => vec![Violation { at: 0, rule: rules::DECODING.clone() }],
        }
    }
}
