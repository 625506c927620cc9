//! The dependences between the instructions of a block.

use backend::schedule::{Edge, OpId};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use view::DependenceKind::{self, Order, ReadAfterWrite, WriteAfterRead, WriteAfterWrite};

use crate::ir::{Inst, Linear, LinearValues, Root};
use crate::isa::{Opcode, Register, Space};
use crate::machine::{Class, Machine};

pub fn edges(machine: &Machine, insts: &[Inst]) -> Vec<Edge> {
    let mut edges: Vec<_> = register_edges(machine, insts).into_iter().map(|it| it.1).collect();
    let values = LinearValues::new(insts);
    let may_be_ordered = |&position: &usize| !insts[position].operation.opcode.is_pure();
    let ordered: Vec<_> = (0..insts.len()).filter(may_be_ordered).collect();
    for (rank, &to) in ordered.iter().enumerate() {
        for &from in &ordered[..rank] {
            if let Some((kind, distance)) = ordering(insts, &values, [from, to]) {
                edges.push(Edge::new(OpId::new(from), OpId::new(to), kind, distance));
            }
        }
    }
    edges
}

/// The dependences through registers, each with its register.
pub fn register_edges(machine: &Machine, insts: &[Inst]) -> Vec<(Register, Edge)> {
    let latency = |op: OpId| machine.latency(insts[op.index()].operation.class());
    // For each register, its last writer and the readers since.
    let mut uses = FxHashMap::<Register, (Option<OpId>, Vec<OpId>)>::default();
    let mut edges = Vec::new();
    for (op, Inst { operation, .. }) in (0..).map(OpId::new).zip(insts) {
        for register in operation.reads() {
            let (writer, readers) = uses.entry(register).or_default();
            edges.extend(
                writer.map(|it| (register, Edge::new(it, op, ReadAfterWrite, latency(it)))),
            );
            readers.push(op);
        }
        let Some(register) = operation.dest else { continue };
        let (writer, readers) = uses.insert(register, (Some(op), Vec::new())).unwrap_or_default();
        // A word reads before it writes, so a reader may share the word of the next writer.
        let readers = readers.into_iter().filter(|&it| it != op);
        edges.extend(readers.map(|it| (register, Edge::new(it, op, WriteAfterRead, 0))));
        let distance = |writer| 1 + latency(writer).saturating_sub(latency(op));
        edges.extend(writer.map(|it| (register, Edge::new(it, op, WriteAfterWrite, distance(it)))));
    }
    edges
}

/// A load from or a store to memory that the program can change.
#[derive(Clone, Copy)]
pub struct Access {
    space: (Space, u8),
    pub vector: Linear,
    is_store: bool,
}

impl Access {
    pub fn of(insts: &[Inst], values: &LinearValues, position: usize) -> Option<Access> {
        let (opcode, index) = (insts[position].operation.opcode, values.operands[position][0]);
        let (space, vector) = match opcode {
            Opcode::Load(it) | Opcode::Store(it) if !it.space.is_constant() => (
                (it.space, it.lane),
                Linear { offset: index.offset.wrapping_add(it.offset), ..index },
            ),
            // It reads several arguments, so it counts as a load from an unknown place among them.
            Opcode::Lookup(lookup) if lookup.more > 0 => {
                ((Space::Arguments, 0), Linear { root: Root::Result(position), offset: 0 })
            }
            _ => return None,
        };
        Some(Access { space, vector, is_store: opcode.class() == Class::Store })
    }

    /// The dependence of a later access on this one, if they were to the same vector.
    pub fn conflict(self, later: Access) -> Option<(DependenceKind, u32)> {
        match (self.is_store, later.is_store) {
            _ if self.space != later.space => None,
            (false, false) => None,
            (false, true) => Some((WriteAfterRead, 0)),
            (true, false) => Some((ReadAfterWrite, 1)),
            (true, true) => Some((WriteAfterWrite, 1)),
        }
    }
}

/// The dependence between two instructions that is not through a register, and its distance.
pub fn ordering(
    insts: &[Inst],
    values: &LinearValues,
    pair: [usize; 2],
) -> Option<(DependenceKind, u32)> {
    let [first, second] = pair.map(|position| insts[position].operation);
    // A discarded pixel is no neighbour any more, and its conditions and indices may be undefined.
    let is_guarded_by_discard = second.opcode.reads_quad()
        || second.class() == Class::Branch
        || (second.class() == Class::Store
            && (second.guard.is_some() || second.sources[0].register().is_some()));
    if first.opcode == Opcode::Discard && is_guarded_by_discard {
        return Some((Order, 1));
    }
    if first.opcode.reads_quad() && second.opcode == Opcode::Discard {
        return Some((Order, 1));
    }
    let (a, b) = (Access::of(insts, values, pair[0])?, Access::of(insts, values, pair[1])?);
    let may_meet = a.vector.root != b.vector.root || a.vector.offset == b.vector.offset;
    a.conflict(b).filter(|_| may_meet)
}
