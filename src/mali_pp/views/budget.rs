//! The resources of the pixel processor that a program uses.

use backend::budget::{Budget, ControlNode, gauge};
use base::machine::Layout;
use smallvec::smallvec;

use crate::isa::{self, Condition, Decoded, Operation, Unit, VaryingInput};
use crate::sim::STACK_SIZE;

pub fn budget(program: &[Decoded], layout: &Layout) -> Budget {
    let node = |(at, word): (usize, &Decoded)| {
        let next = match word.instruction.get(Unit::Branch) {
            _ if word.instruction.stop => smallvec![],
            Some(Operation::Branch(branch)) if branch.discard => smallvec![],
            Some(Operation::Branch(branch)) => {
                let falls = (branch.condition != Condition::ALWAYS).then_some(at + 1);
                falls.into_iter().chain(word.find_target(program, branch.target)).collect()
            }
            _ => smallvec![at + 1],
        };
        ControlNode { words: 1, next }
    };
    let fetches = program.iter().filter(|word| word.instruction.get(Unit::Texture).is_some());
    let is_rounded = |word: &&Decoded| {
        matches!(word.instruction.get(Unit::Varying),
            Some(Operation::Varying(load)) if load.input() == VaryingInput::Register)
    };
    let varyings = layout.inputs.iter().map(|input| input.slot + 1).max().unwrap_or(0);
    let (uniforms, stack) = (layout.uniforms.len() as u32 / 4, layout.state.get(STACK_SIZE));
    let resources = [
        gauge("Varyings", varyings, isa::VARYING_SLOTS, "Slots of four values, after packing."),
        gauge("Uniforms", uniforms, isa::UNIFORM_SLOTS, "Rows of four values."),
        gauge("Stack", *stack.unwrap_or(&0), isa::STACK_SLOTS, "Slots for arrays and spills."),
    ];
    Budget {
        resources: resources.into(),
        control_flow: program.iter().enumerate().map(node).collect(),
        fetches: fetches.clone().count() as u32,
        rounded_fetches: fetches.filter(is_rounded).count() as u32,
        is_half: true,
        shared_registers: None,
    }
}
