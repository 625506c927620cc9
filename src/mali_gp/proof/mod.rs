//! Describes gpir from before scheduling, and the machine words, to the proof.

mod gpir;
mod operations;
mod words;

use backend::proof::{self, Proof, Unproved};
use base::machine::Scalar;

use crate::code::GpCode;
use crate::{isa, schedule};

pub fn prove(code: &GpCode, dwords: &[u32]) -> Proof {
    proof::prove(schedule::INFO.name, Scalar::Float, |builder| {
        let source = code.unscheduled.as_ref().ok_or(Unproved::NoIr)?;
        let words = isa::decode(dwords).map_err(|_| Unproved::Undecodable)?;
        proof::require_legal(isa::violations(&words))?;
        let memory = operations::MemoryMap::of(source);
        gpir::describe(builder, source, &memory)?;
        builder.begin_machine_code();
        words::describe(builder, (source, &code.assembly), &words, &memory)
    })
}
