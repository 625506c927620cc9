//! Describes ppir from before allocation, and the machine words, to the proof.

mod operations;
mod ppir;
mod words;

use backend::proof::{self, Proof, Unproved};
use base::machine::Scalar;

use crate::code::PixelCode;
use crate::isa;
use crate::regalloc::ALLOCATE_GLOBALS;

pub fn prove(code: &PixelCode, dwords: &[u32]) -> Proof {
    proof::prove(ALLOCATE_GLOBALS.name, Scalar::Float, |builder| {
        let (source, assigned) =
            code.unscheduled.as_ref().zip(code.ppir.as_ref()).ok_or(Unproved::NoIr)?;
        let instructions = isa::decode(dwords).map_err(|_| Unproved::Undecodable)?;
        proof::require_legal(isa::violations(dwords))?;
        let arrays = operations::Arrays::of(source);
        ppir::describe(builder, source, &arrays)?;
        builder.begin_machine_code();
        words::describe(builder, (code, assigned), &instructions, &arrays)
    })
}
