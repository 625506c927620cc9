//! One basic block as the scheduler sees it. Operation `n` is the block's instruction `n`.

use backend::schedule::{DependenceGraph, Edge, OpId, OpMap};
use base::trace::Settings;
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use view::DependenceKind;

use crate::faults;
use crate::ir::{Alu, Inst, Operand, Program, Sink, Source, Value};
use crate::isa::{ExportKind, FetchOp, Opcode, Units};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Alu,
    Fetch,
    /// An export or a memory write.
    Send,
}

/// A group reads before it writes, so a write may join the last read of the old value.
fn edge(from: OpId, to: OpId, kind: DependenceKind) -> Edge {
    Edge::new(from, to, kind, u32::from(kind != DependenceKind::WriteAfterRead))
}

#[derive(Clone)]
pub struct Node {
    pub class: Class,
    /// The number of slots that it fills.
    pub width: u8,
    pub needs_trans: bool,
    /// The next link of a sum of products: an addition or a multiply-add that alone reads this result,
    /// as its addend.
    pub next_link: Option<OpId>,
    /// The multiply at the start of its chain, or the node itself if it is in no chain.
    pub head: OpId,
    /// Which of its operands is the link before it.
    addend: u8,
    /// The values that it reads, each once.
    pub reads: SmallVec<[Value; 4]>,
    pub writes: SmallVec<[Value; 4]>,
}

pub struct Graph<'a> {
    pub insts: &'a [Inst],
    pub nodes: OpMap<Node>,
    /// Its distances are those between two ALU operations. See also [`Graph::separation`].
    pub dependences: DependenceGraph,
    /// The values that the block reads or writes.
    pub touched: Vec<Value>,
}

/// Something that may be written more than once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    Value(Value),
    /// An array in scratch memory, identified by the address of its end.
    Scratch(u32),
    /// The mask of live pixels. A kill writes it, and exports and fetches that need a quad read it.
    Lanes,
    /// Rings, emitted vertices and tessellation factors.
    NextStage,
    /// Local memory, and the queue that its reads fill.
    Local,
}

/// The last write to a place, and the reads since then.
#[derive(Default)]
struct Accesses {
    write: Option<OpId>,
    reads: SmallVec<[OpId; 4]>,
}

#[derive(Default)]
struct EdgeList {
    edges: Vec<Edge>,
    places: FxHashMap<Place, Accesses>,
    /// Whether the planted fault drops the dependences of writes on earlier reads.
    forgets_reads: bool,
}

impl EdgeList {
    fn read(&mut self, place: Place, to: OpId, kind: DependenceKind) {
        let accesses = self.places.entry(place).or_default();
        self.edges.extend(accesses.write.map(|from| edge(from, to, kind)));
        if !(self.forgets_reads && matches!(place, Place::Value(_))) {
            accesses.reads.push(to);
        }
    }

    fn write(&mut self, place: Place, to: OpId) {
        let accesses = self.places.entry(place).or_default();
        let kind = DependenceKind::WriteAfterWrite;
        self.edges.extend(accesses.write.replace(to).map(|from| edge(from, to, kind)));
        let (kind, reads) = (DependenceKind::WriteAfterRead, accesses.reads.drain(..));
        self.edges.extend(reads.filter(|&from| from != to).map(|from| edge(from, to, kind)));
    }

    fn order_effects(&mut self, inst: &Inst, node: OpId) {
        match inst {
            Inst::Fetch(fetch) if fetch.op == FetchOp::ReadScratch => {
                self.read(Place::Scratch(fetch.base + fetch.range), node, DependenceKind::Order);
            }
            // A fetch may pass an earlier kill, since it has no effect; a kill may not pass it.
            Inst::Fetch(fetch) if fetch.op.needs_quad() => {
                self.places.entry(Place::Lanes).or_default().reads.push(node);
            }
            Inst::Alu(alu) if alu.orders_local_memory() => self.write(Place::Local, node),
            Inst::Alu(alu) if alu.pops_queue() => {
                self.read(Place::Local, node, DependenceKind::ReadAfterWrite);
            }
            Inst::Store(store) if store.sink != Sink::Scratch => self.write(Place::NextStage, node),
            Inst::Store(store) => self.write(Place::Scratch(store.base + store.range), node),
            Inst::Export(export) if export.kind == ExportKind::Pixel => {
                self.read(Place::Lanes, node, DependenceKind::Order);
            }
            Inst::Alu(alu) if alu.is_kill() => self.write(Place::Lanes, node),
            _ => {}
        }
    }
}

/// What is known of values across the program, while its blocks are visited in order.
#[derive(Clone)]
pub struct ValueFacts {
    /// How many instructions read each value.
    pub readers: Vec<u32>,
    /// The position in the program of the instruction that makes an SSA value.
    made_at: Vec<Option<u32>>,
}

impl ValueFacts {
    pub fn new(program: &Program, insts: &[Inst]) -> Self {
        let count = program.values.len();
        let mut facts = Self { readers: vec![0; count], made_at: vec![None; count] };
        for (position, inst) in (0..).zip(insts) {
            distinct_reads(inst).iter().for_each(|value| facts.readers[value.index()] += 1);
            inst.for_each_write(|value, _| facts.made_at[value.index()] = Some(position));
        }
        facts
    }
}

fn distinct_reads(inst: &Inst) -> SmallVec<[Value; 4]> {
    let mut reads = SmallVec::new();
    inst.for_each_read(|value, _| {
        if !reads.contains(&value) {
            reads.push(value);
        }
    });
    reads
}

impl<'a> Graph<'a> {
    /// `start` is the block's position in the program.
    pub fn new(
        program: &Program,
        facts: &ValueFacts,
        insts: &'a [Inst],
        start: u32,
        settings: &Settings,
    ) -> Self {
        let mut list = EdgeList {
            edges: Vec::with_capacity(2 * insts.len()),
            forgets_reads: settings.has(faults::DROPPED_DEPENDENCE),
            ..EdgeList::default()
        };
        let mut nodes = OpMap::with_capacity(insts.len());
        let mut touched = Vec::with_capacity(2 * insts.len());
        for inst in insts {
            let to = nodes.next_key();
            let node = Node::new(program, inst, to);
            let kind = DependenceKind::ReadAfterWrite;
            touched.extend_from_slice(&node.writes);
            for &value in &node.reads {
                let made_at = facts.made_at[value.index()].filter(|_| program[value].is_constant());
                match made_at.and_then(|it| it.checked_sub(start)) {
                    Some(from) => list.edges.push(edge(OpId::from_u32(from), to, kind)),
                    None => touched.push(value),
                }
            }
            inst.for_each_read(|value, indexed| {
                if !program[value].is_constant() {
                    program
                        .reach(value, indexed)
                        .for_each(|it| list.read(Place::Value(it), to, kind));
                }
            });
            inst.for_each_write(|value, indexed| {
                if !program[value].is_constant() {
                    program.reach(value, indexed).for_each(|it| list.write(Place::Value(it), to));
                }
            });
            list.order_effects(inst, to);
            nodes.push(node);
        }
        let dependences = DependenceGraph::new(insts.len(), &list.edges);
        let mut graph = Graph { insts, nodes, dependences, touched };
        graph.find_chains(program, facts, start);
        graph
    }

    /// The fewest groups between an edge's ends. What is not arithmetic counts as in the group that
    /// follows it, and the links of a dot product may share one.
    pub fn separation(&self, edge: Edge) -> u32 {
        let before = self.node(edge.from);
        if before.class != Class::Alu || before.next_link == Some(edge.to) {
            0
        } else {
            edge.distance.max((self.node(edge.to).class != Class::Alu).into())
        }
    }

    pub fn node(&self, node: OpId) -> &Node {
        &self.nodes[node]
    }

    pub fn inst(&self, node: OpId) -> &'a Inst {
        &self.insts[node.index()]
    }

    pub fn alus(&self, node: OpId) -> &'a [Alu] {
        self.inst(node).alus()
    }

    /// The node, followed by the later links of its sum of products.
    pub fn chain(&self, node: OpId) -> impl Iterator<Item = OpId> {
        std::iter::successors(Some(node), |&link| self.node(link).next_link)
    }

    fn find_chains(&mut self, program: &Program, facts: &ValueFacts, start: u32) {
        for (link, inst) in self.nodes.keys().zip(self.insts) {
            let Inst::Alu(alu @ Alu { index: None, scale: 0, .. }) = inst else { continue };
            let addends: &[usize] = match alu.op {
                Opcode::MulAddIeee => &[2],
                Opcode::Add if !alu.sources().iter().any(|it| it.absolute) => &[0, 1],
                _ => continue,
            };
            let chain_behind = |&side: &usize| {
                let addend =
                    alu.operands[side].plain_value().filter(|&it| program[it].is_constant())?;
                let reads = alu.sources().iter().filter(|it| it.operand == Operand::Value(addend));
                let previous = OpId::from_u32(facts.made_at[addend.index()]?.checked_sub(start)?);
                let Inst::Alu(before @ Alu { index: None, .. }) = self.inst(previous) else {
                    return None;
                };
                let head = self.node(previous).head;
                let is_private = reads.count() == 1
                    && facts.readers[addend.index()] == 1
                    && self.dependences.edges_from(previous).len() == 1;
                let may_grow =
                    self.alus(head)[0].op == Opcode::MulIeee && self.chain(head).count() < 4;
                (is_private && may_grow && !before.modifies_result())
                    .then_some((side, previous, head))
            };
            if let Some((side, previous, head)) = addends.iter().find_map(chain_behind) {
                self.nodes[previous].next_link = Some(link);
                (self.nodes[link].head, self.nodes[link].addend) = (head, side as u8);
            }
        }
    }

    /// What a link adds to its chain, which is all that it computes once the chain is fused.
    pub fn product(&self, link: OpId) -> Alu {
        let mut alu = self.alus(link)[0];
        let [a, b, _] = alu.operands;
        alu.operands = match (alu.op, self.node(link).addend) {
            (Opcode::Add, 0) => [b, Source::ONE, Source::ZERO],
            (Opcode::Add, _) => [a, Source::ONE, Source::ZERO],
            _ => [a, b, Source::ZERO],
        };
        Alu { op: Opcode::MulIeee, ..alu }
    }
}

impl Node {
    fn new(program: &Program, inst: &Inst, id: OpId) -> Self {
        let class = match inst {
            Inst::Alu(_) | Inst::Group(_) => Class::Alu,
            Inst::Fetch(_) => Class::Fetch,
            _ => Class::Send,
        };
        let units = inst.alus().first().map(|alu| alu.op.units(program.chip));
        let width = match units {
            Some(Units::Replicated(copies)) => copies,
            _ => inst.alus().len() as u8,
        };
        let mut writes = SmallVec::new();
        inst.for_each_write(|value, _| writes.push(value));
        let (needs_trans, reads) = (units == Some(Units::Trans), distinct_reads(inst));
        Node { class, width, needs_trans, next_link: None, head: id, addend: 0, reads, writes }
    }
}
