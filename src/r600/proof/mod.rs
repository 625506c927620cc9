//! Describes sfn from before scheduling, and the machine words, to the proof.
//!
//! The proof follows one lane. `control.rs` shows that the other lanes cannot change its path.

mod alu;
mod clauses;
mod control;
mod memory;
mod sfn;

use backend::proof::{self, Proof, Unproved};
use base::machine::Scalar;

use crate::code::{CodeSource, MachineCode};
use crate::isa::{Binary, violations};
use crate::schedule::SCHEDULE;
use crate::sim::world::state;

pub fn prove(code: &MachineCode, dwords: &[u32]) -> Proof {
    let proof = proof::prove(SCHEDULE.name, Scalar::Int, |builder| {
        let (Some(source), CodeSource::Compiled { program, .. }) =
            (&code.unscheduled, &code.source)
        else {
            return Err(Unproved::NoIr);
        };
        let binary = Binary::decode(code.binary.chip, dwords).map_err(|_| Unproved::Undecodable)?;
        proof::require_legal(violations(&binary))?;
        if binary.named_registers() > code.state(state::REGISTERS)
            || binary.stack_entries() > code.state(state::STACK)
        {
            let text = "the words need more registers or stack than the layout gives them";
            return Err(Unproved::Differs(text.to_owned()));
        }
        sfn::describe(builder, source)?;
        builder.begin_machine_code();
        control::describe(builder, &binary, clauses::Context::new(code, source, program))
    });
    match (&proof, &code.copy) {
        (Proof::From(_), Some(copy)) => {
            prove(copy, dwords.get(code.state(state::COPY_START) as usize..).unwrap_or_default())
        }
        _ => proof,
    }
}
