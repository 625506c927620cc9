//! The resources of a SIMD that a program uses, and the clauses that a wavefront can skip.

use backend::budget::{Budget, ControlNode};
use smallvec::smallvec;

use crate::isa::fields::control;
use crate::isa::{Binary, Control, ControlOp};

/// The wavefronts of a SIMD share 256 registers, less two sets of clause temporaries.
const SHARED_REGISTERS: u32 = 248;

pub fn budget(binary: &Binary) -> Budget {
    let node = |(at, this): (usize, &Control)| {
        let target = this.word.get(control::ADDR) as usize;
        let is_else = binary.controls.get(target).is_some_and(|it| it.op == ControlOp::Else);
        let next = match this.op {
            // If all lanes skip the first arm, they all run the second.
            ControlOp::Jump => smallvec![at + 1, target + usize::from(is_else)],
            ControlOp::Else | ControlOp::LoopBreak | ControlOp::LoopContinue => {
                smallvec![at + 1, target]
            }
            _ => smallvec![at + 1],
        };
        ControlNode { words: this.groups().len() as u32, next }
    };
    Budget {
        control_flow: binary.controls.iter().enumerate().map(node).collect(),
        fetches: binary.controls.iter().map(|it| it.fetches().len() as u32).sum(),
        shared_registers: Some(SHARED_REGISTERS),
        ..Budget::default()
    }
}
