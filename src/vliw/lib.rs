//! A textbook VLIW machine, whose slots, latencies and registers are data.
//!
//! Read `machine/` and `isa/` for the processor, and then `pipeline.rs` for the passes in order.
//! The machine is scalar and has no interlocks. A word's operations all read their operands when
//! it is issued, and each result arrives after its latency, whatever the program does meanwhile.

mod code;
mod ir;
mod isa;
mod machine;
mod modulo;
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
use backend::log::Line;
use backend::{Backend, Code, DecodeError, ImportedWords, Machines, OriginOf, Violation};
use base::source::{Diagnostic, Failure, Stage};
use base::trace::{PassInfo, Runner, Settings};
use nir::{AluOp, AluOpSet, Options, Shader};
use view::Listing;

use self::isa::Binary;
use self::machine::Machine;

pub struct Vliw;

const LOWERED: AluOpSet = {
    use AluOp::*;
    AluOpSet::of(&[Bitcast, Fmod, Flrp, Ffma, Fdot2, Fdot3, Fdot4, Fsum3, Fsum4])
        .union(AluOpSet::BIT_FUNCTIONS)
};

impl Backend for Vliw {
    fn stages(&self) -> &'static [Stage] {
        &[Stage::Vertex, Stage::Fragment]
    }

    fn machines(&self) -> Option<&dyn Machines> {
        Some(self)
    }

    fn switches(&self) -> &'static [(&'static str, &'static str)] {
        &[(passes::IF_CONVERT.info.name, "If-convert"), (modulo::PIPELINE.name, "Pipeline")]
    }

    fn nir_options(&self, _: &Settings) -> Options {
        // Branches and arrays are left to the back end, where what happens to them can be seen.
        Options { lowered: LOWERED, select_limit: 0, array_select_limit: 0, ..Options::DEFAULT }
    }

    fn passes(&self) -> Vec<PassInfo> {
        pipeline::passes()
    }

    fn compile(&self, shader: Shader, runner: &mut Runner) -> Result<Box<dyn Code>, Failure> {
        let machine = Machine::chosen(runner.context.settings.machine.as_deref());
        let machine = machine.map_err(|error| Diagnostic::error(None, error.to_string()))?;
        Ok(Box::new(pipeline::compile(machine, shader, runner)?))
    }

    fn disassemble(&self, dwords: &[u32]) -> Result<Listing, DecodeError> {
        Ok(Binary::decode(dwords)?.listing())
    }

    fn assemble(&self, lines: &[Line]) -> Result<Assembled, Diagnostic> {
        Ok(Assembled { dwords: isa::assemble(lines)?.encode(), ..Assembled::default() })
    }

    fn violations(&self, dwords: &[u32]) -> Vec<Violation> {
        match Binary::decode(dwords) {
            Ok(binary) => isa::violations(&binary.machine, &binary.words),
            Err(_) => vec![Violation { at: 0, rule: isa::DECODING.clone() }],
        }
    }

    fn load(&self, words: ImportedWords, origin: OriginOf) -> Result<Box<dyn Code>, DecodeError> {
        Ok(Box::new(code::MachineCode::load(words, origin)?))
    }
}
