//! Computes values straight into the lanes to which they would be copied.

use base::trace::{Context, Pass, PassResult};
use cranelift_entity::SecondaryMap;
use nir::mask_lanes;

use super::accesses::{Access, Accesses, between, merge, substitute};
use crate::ir::{BlockId, NodeId, Operand, Program, Reg, Source, Target};
use crate::isa::Opcode;

pub const COALESCE: Pass<Program> = Pass::optional(
    "coalesce",
    "Has operations write the lanes of a vector, variable or output directly, instead of through a copy.",
    run,
);

/// A copy that can be removed by merging its source into its target.
struct Merger {
    source: Reg,
    target: Reg,
    /// For each lane of the source, the lanes of the target that get it.
    lanes: [u8; 4],
}

fn run(program: &mut Program, _: &mut Context) -> PassResult {
    let mut accesses = Accesses::of_all(program);
    let copies: Vec<_> =
        program.iter().filter(|&(_, id)| program.nodes[id].is_plain_copy()).collect();
    let mut changed = false;
    for (block, id) in copies {
        let Some(Merger { source, target, lanes }) = plan(program, &accesses, block, id) else {
            continue;
        };
        program.nodes[id].mask = 0;
        let Accesses { writes, mut reads } = std::mem::take(&mut accesses[source]);
        reads.retain(|read| read.node != id);
        let selectors = lanes.map(|lanes| lanes.trailing_zeros() as u8 % 4);
        substitute(
            program,
            &reads,
            source,
            Operand { selectors, ..Operand::whole(Source::Register(target)) },
        );
        for write in &writes {
            let writer = &mut program.nodes[write.node];
            writer.target = Target::Register(target);
            writer.move_results(lanes);
        }
        accesses[target].writes.retain(|write| write.node != id);
        merge(&mut accesses[target].writes, &writes);
        merge(&mut accesses[target].reads, &reads);
        changed = true;
    }
    program.sweep();
    Ok(changed)
}

fn plan(
    program: &Program,
    accesses: &SecondaryMap<Reg, Accesses>,
    block: BlockId,
    id: NodeId,
) -> Option<Merger> {
    let copy = &program.nodes[id];
    let operand = Some(copy.operands[0]).filter(|operand| !operand.has_modifiers())?;
    let (source, target) = (operand.register()?, copy.written()?);
    let kind = program.registers[source];
    if kind.variable || kind.in_order || source == target || !accesses[source].stay_in(block) {
        return None;
    }
    let mut lanes = [0u8; 4];
    for position in mask_lanes(copy.mask) {
        lanes[usize::from(operand.selectors[usize::from(position)])] |= 1 << position;
    }
    let reads = &accesses[source].reads;
    let position = reads.iter().find(|read| read.node == id)?.position;
    for write in &accesses[source].writes {
        let writer = &program.nodes[write.node];
        let most = if Opcode::is_function(writer.opcode()?) { 1 } else { 4 };
        let mut destinations = mask_lanes(writer.mask).map(|lane| lanes[usize::from(lane)]);
        let early = destinations.clone().fold(0, |mask, lanes| mask | lanes);
        if !destinations.all(|lanes| (1..=most).contains(&lanes.count_ones()))
            || is_in_use(program, &accesses[target], target, early, write.position, position)
        {
            return None;
        }
    }
    let mut later_writes = between(&accesses[target].writes, position, reads.last()?.position);
    let clobbered = later_writes.any(|write| program.nodes[write.node].mask & copy.mask != 0);
    (!clobbered).then_some(Merger { source, target, lanes })
}

/// Whether any of `lanes` is read or written strictly between two positions.
fn is_in_use(
    program: &Program,
    accesses: &Accesses,
    register: Reg,
    lanes: u8,
    after: u32,
    before: u32,
) -> bool {
    let node = |access: &Access| &program.nodes[access.node];
    let mut reads = between(&accesses.reads, after, before).flat_map(|read| node(read).reads());
    reads.any(|(read, mask)| read == register && mask & lanes != 0)
        || between(&accesses.writes, after, before).any(|write| node(write).mask & lanes != 0)
}
