//! Replaces virtual registers with the lanes that were found for them.

use base::source::Failure;
use base::trace::{Context, Pass, PassResult};

use crate::ir::{Op, Phase, Program, Reg, Source, Target};

pub const ASSIGN_REGISTERS: Pass<Program> = Pass::required(
    "assign_registers",
    "Rewrites every mask and swizzle for the lanes that its value was given in the chip's six registers.",
    run,
);

fn run(program: &mut Program, _: &mut Context) -> PassResult {
    let Program { nodes, registers, blocks, outputs, .. } = program;
    let place_of = |register: Reg| {
        registers[register]
            .place
            .ok_or_else(|| Failure::internal(format!("{register} has no place")))
    };
    for &id in blocks.values().flat_map(|block| &block.nodes) {
        let node = &mut nodes[id];
        for operand in &mut node.operands {
            if let Some(register) = operand.register() {
                let place = place_of(register)?;
                operand.source = Source::Register(Reg::physical(place.register));
                operand.selectors = operand.selectors.map(|lane| place.lanes[usize::from(lane)]);
            }
        }
        if let Some(register) = node.written() {
            let place = place_of(register)?;
            node.target = Target::Register(Reg::physical(place.register));
            if matches!(node.op, Op::Alu { .. }) {
                node.move_results(place.lanes.map(|lane| 1 << lane));
            }
        }
    }
    for output in outputs {
        output.register = Reg::physical(place_of(output.register)?.register);
    }
    program.phase = Phase::Assigned;
    Ok(true)
}
