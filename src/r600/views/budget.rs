//! What the words use of a SIMD, and the clauses that a wavefront can skip.

use backend::budget::{Budget, Step};
use smallvec::smallvec;

use crate::isa::fields::control;
use crate::isa::{Binary, Control, ControlOp};

/// Each lane's 256 registers, less two sets of clause temporaries.
const SHARED_REGISTERS: u32 = 248;

pub fn budget(binary: &Binary) -> Budget {
    let step = |(at, this): (usize, &Control)| {
        let target = this.word.get(control::ADDR) as usize;
        let is_else = binary.controls.get(target).is_some_and(|it| it.op == ControlOp::Else);
        let next = match this.op {
            // Lanes that all skip the first arm all run the second.
            ControlOp::Jump => smallvec![at + 1, target + usize::from(is_else)],
            ControlOp::Else | ControlOp::LoopBreak | ControlOp::LoopContinue => {
                smallvec![at + 1, target]
            }
            _ => smallvec![at + 1],
        };
        Step { words: this.groups().len() as u32, next }
    };
    Budget {
        steps: binary.controls.iter().enumerate().map(step).collect(),
        fetches: binary.controls.iter().map(|it| it.fetches().len() as u32).sum(),
        shared_registers: Some(SHARED_REGISTERS),
        ..Budget::default()
    }
}
