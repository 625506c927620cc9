//! The nodes that read and write each register.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::ir::{BlockId, NodeId, Operand, Program, Reg};

#[derive(Clone, Copy)]
pub struct Access {
    pub node: NodeId,
    pub block: BlockId,
    /// The node's number in the order of the code.
    pub position: u32,
}

/// Each list is in program order, and holds a node at most once.
#[derive(Clone, Default)]
pub struct Accesses {
    pub writes: SmallVec<[Access; 2]>,
    pub reads: SmallVec<[Access; 2]>,
}

impl Accesses {
    pub fn of_all(program: &Program) -> SecondaryMap<Reg, Accesses> {
        let mut all = SecondaryMap::<Reg, Accesses>::new();
        all.resize(program.registers.len());
        for (position, (block, node)) in (0..).zip(program.iter()) {
            let access = Access { node, block, position };
            for register in program.nodes[node].operands.iter().filter_map(|it| it.register()) {
                let reads = &mut all[register].reads;
                if reads.last().is_none_or(|last| last.node != node) {
                    reads.push(access);
                }
            }
            if let Some(register) = program.nodes[node].written() {
                all[register].writes.push(access);
            }
        }
        all
    }

    pub fn stay_in(&self, block: BlockId) -> bool {
        let ends = [self.writes.first(), self.writes.last(), self.reads.first(), self.reads.last()];
        ends.into_iter().flatten().all(|access| access.block == block)
    }
}

/// The accesses that lie strictly between two positions.
pub fn between(accesses: &[Access], after: u32, before: u32) -> impl Iterator<Item = &Access> {
    let first = accesses.partition_point(|access| access.position <= after);
    accesses[first..].iter().take_while(move |access| access.position < before)
}

/// Adds `more` to a list, keeping its order.
pub fn merge(accesses: &mut SmallVec<[Access; 2]>, more: &[Access]) {
    for &access in more {
        if let Err(index) = accesses.binary_search_by_key(&access.position, |it| it.position) {
            accesses.insert(index, access);
        }
    }
}

/// Makes `readers` read `source` wherever they read its copy.
pub fn substitute(program: &mut Program, readers: &[Access], copy: Reg, source: Operand) {
    readers.iter().for_each(|reader| program.nodes[reader.node].substitute(copy, source));
}
