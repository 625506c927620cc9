//! What each word reads and writes. The register chart is drawn from this.

use backend::flow::{Effect, Flow, FlowInstruction, Place, Sink};
use base::machine::Layout;

use super::transfer;
use crate::isa::{Binary, Issued, Opcode, Register, Space, successors};

pub fn flow(Binary { machine, words }: &Binary, layout: &Layout) -> Flow {
    let instruction = |at: usize| FlowInstruction {
        at: at as u32,
        label: at.to_string(),
        title: format!("word {at}"),
        next: successors(words, machine.branch_delay, at),
        effects: words[at].iter().filter_map(|issued| effect(issued, layout)).collect(),
    };
    Flow {
        instructions: (0..words.len()).map(instruction).collect(),
        register_lanes: machine.registers,
        given: Vec::new(),
        place_name: |place| Register::from_u32(place.as_u32()).to_string(),
    }
}

fn effect(&Issued { slot, operation, origin }: &Issued, layout: &Layout) -> Option<Effect> {
    let place = |register: Register| Place::from_u32(register.as_u32());
    let sink = match (operation.opcode, operation.dest) {
        (_, Some(dest)) if operation.guard.is_none() => Sink::Write(place(dest)),
        (_, Some(dest)) => Sink::MayWrite(place(dest)),
        (Opcode::Store(address), _) => {
            let output =
                address.binding(&layout.outputs).filter(|_| address.space == Space::Output);
            output.map_or(Sink::Memory, |it| Sink::Output(it.location, it.component))
        }
        _ => Sink::Condition,
    };
    let effect = Effect::new((0, slot), origin?, operation.reads().map(place).collect(), sink);
    Some(Effect { transfer: transfer(operation.opcode), ..effect })
}
