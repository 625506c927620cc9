//! One block as the scheduler sees it: operations and their parts, the values that they touch, and
//! their dependences.

use std::ops::Range;

use backend::schedule::{DependenceGraph, Edge, Occupancy, OpId, OpMap, Timing};
use base::trace::Origin;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use nir::mask_lanes;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use view::{DependenceKind, Sort};

use crate::ir::{BlockId, Node, NodeId, Op, Place, Program, Reg, Row};
use crate::isa::{Unit, UnitSet};
use crate::regalloc::Liveness;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ValueId(u32);
entity_impl!(ValueId, "value");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct PartId(u32);
entity_impl!(PartId, "part");

/// A virtual register, within the block.
pub struct Value {
    pub register: Reg,
    pub in_order: bool,
    /// Where it is when the block starts.
    pub entry_place: Option<Place>,
    /// Where the lanes in `live_out` must be when the block ends.
    pub fixed: Option<Place>,
    pub live_out: u8,
    /// The load, if the value is a varying. It is not scheduled as an operation, but is repeated
    /// wherever the value is needed.
    pub reload: Option<NodeId>,
    /// The stack slot that holds it throughout the block. Its load is repeated in the same way.
    pub slot: Option<u32>,
    /// The operations that read or write it.
    pub operations: SmallVec<[OpId; 4]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    pub value: ValueId,
    pub lanes: u8,
}

#[derive(Clone, Copy)]
pub enum Read {
    Value(Use),
    Immediate(Row),
}

/// The edges to one part.
type PartEdges = SmallVec<[Edge<PartId>; 3]>;

/// A part that reads or overwrites a result needs a later stage than the part that makes it. Any
/// other dependence allows the same stage.
fn edge(from: PartId, to: PartId, kind: DependenceKind) -> Edge<PartId> {
    let needs_later_stage =
        matches!(kind, DependenceKind::ReadAfterWrite | DependenceKind::WriteAfterWrite);
    Edge { from, to, kind, distance: 0, gap: needs_later_stage.into() }
}

/// The work of one unit, which is one node of the IR.
pub struct Part {
    pub node: NodeId,
    pub op: Op,
    pub origin: Origin,
    pub operation: OpId,
    pub units: UnitSet,
    pub reads: SmallVec<[Read; 2]>,
    pub write: Option<Use>,
    pub needs_registers: bool,
    /// The unit whose pipeline register gets the result, which must be copied to outlive the word.
    pub pipeline: Option<Unit>,
    /// Whether the combiner can do it as a multiply by one.
    pub is_copy: bool,
    pub is_commutative: bool,
}

/// The parts that must share a word: a select and its condition, a fetch and its coordinate, or
/// just one.
pub struct Operation {
    parts: Range<u32>,
    /// Each value once, with all the lanes that are read or written.
    pub touches: SmallVec<[Use; 3]>,
    pub writes: Option<ValueId>,
}

impl Operation {
    pub fn parts(&self) -> impl DoubleEndedIterator<Item = PartId> + use<> {
        self.parts.clone().map(PartId)
    }
}

#[derive(Default)]
pub struct Graph {
    /// Whether the program ends with this block.
    pub stops: bool,
    /// Whether only the forms that Mesa's code shows may be used.
    pub is_like_mesa: bool,
    pub values: PrimaryMap<ValueId, Value>,
    pub parts: PrimaryMap<PartId, Part>,
    pub part_dependences: DependenceGraph<PartId>,
    /// They are in source order.
    pub operations: OpMap<Operation>,
    /// It has one edge wherever a part of one operation depends on a part of another.
    pub dependences: DependenceGraph,
    /// The branch or discard that must be in the last word.
    pub terminator: Option<OpId>,
    /// The stack is free for spills from here on.
    pub first_free_slot: u32,
}

/// The last write of something, and the reads since.
#[derive(Clone, Default)]
struct History {
    writers: [Option<PartId>; 4],
    readers: SmallVec<[(PartId, u8); 4]>,
}

impl History {
    fn read(&mut self, part: PartId, lanes: u8, edges: &mut PartEdges) {
        self.depend_on_writers(part, lanes, DependenceKind::ReadAfterWrite, edges);
        self.readers.push((part, lanes));
    }

    fn write(&mut self, part: PartId, lanes: u8, edges: &mut PartEdges) {
        self.depend_on_writers(part, lanes, DependenceKind::WriteAfterWrite, edges);
        self.readers.retain(|(from, read)| {
            if *read & lanes != 0 && *from != part {
                edges.push(edge(*from, part, DependenceKind::WriteAfterRead));
            }
            *read &= !lanes;
            *read != 0
        });
        mask_lanes(lanes).for_each(|lane| self.writers[usize::from(lane)] = Some(part));
    }

    fn depend_on_writers(
        &self,
        part: PartId,
        lanes: u8,
        kind: DependenceKind,
        edges: &mut PartEdges,
    ) {
        for from in mask_lanes(lanes).filter_map(|lane| self.writers[usize::from(lane)]) {
            if !edges.iter().any(|edge| edge.from == from && edge.gap > 0) {
                edges.push(edge(from, part, kind));
            }
        }
    }
}

/// Builds the graphs of one program's blocks.
pub struct GraphBuilder {
    liveness: Liveness,
    first_free_slot: u32,
    /// The value of each register that the block has used so far.
    values: SecondaryMap<Reg, Option<ValueId>>,
    graph: Graph,
    part_edges: Vec<Edge<PartId>>,
    edges: Vec<Edge>,
    histories: SecondaryMap<ValueId, History>,
    arrays: FxHashMap<u32, History>,
    /// Fetches and derivatives since the last discard, which must not overtake them.
    quad_parts: Vec<PartId>,
}

impl GraphBuilder {
    pub fn new(program: &Program) -> Self {
        Self {
            liveness: Liveness::new(program),
            first_free_slot: program.stack_slots,
            values: SecondaryMap::new(),
            graph: Graph::default(),
            part_edges: Vec::new(),
            edges: Vec::new(),
            histories: SecondaryMap::new(),
            arrays: FxHashMap::default(),
            quad_parts: Vec::new(),
        }
    }

    pub fn build(&mut self, program: &Program, block: BlockId) -> Graph {
        let nodes = &program.blocks[block].nodes;
        self.graph.values.reserve(nodes.len());
        self.graph.parts.reserve(nodes.len());
        self.graph.operations.reserve(nodes.len());
        for (register, _) in self.liveness.live_in[block].clone() {
            let value = self.value(program, register);
            self.graph.values[value].entry_place = program.registers[register].place;
        }
        for (register, lanes) in self.liveness.live_out[block].clone() {
            let value = self.value(program, register);
            self.graph.values[value].fixed = program.registers[register].place;
            self.graph.values[value].live_out = lanes;
        }
        let stored = nodes.iter().filter_map(|&id| match program.nodes[id].op {
            Op::StoreStack { array, .. } => Some(array),
            _ => None,
        });
        let stored: FxHashSet<u32> = stored.collect();
        for operation in program.tasks(nodes) {
            let node = &program.nodes[operation[0]];
            match (node.op, node.written()) {
                (Op::Varying { .. }, Some(register)) => {
                    let value = self.value(program, register);
                    self.graph.values[value].reload = Some(operation[0]);
                }
                (Op::LoadStack { slot, array }, Some(register))
                    if slot >= program.array_slots && !stored.contains(&array) =>
                {
                    let value = self.value(program, register);
                    self.graph.values[value].slot = Some(slot);
                }
                _ => self.add_operation(program, operation),
            }
        }
        self.graph.part_dependences =
            DependenceGraph::new(self.graph.parts.len(), &self.part_edges);
        self.graph.dependences = DependenceGraph::new(self.graph.operations.len(), &self.edges);
        self.graph.is_like_mesa = program.interface.is_like_mesa();
        self.graph.stops = program.blocks[block].stops;
        self.graph.first_free_slot = self.first_free_slot;
        self.graph.values.values().for_each(|value| self.values[value.register] = None);
        self.part_edges.clear();
        self.edges.clear();
        self.histories.clear();
        self.arrays.clear();
        self.quad_parts.clear();
        std::mem::take(&mut self.graph)
    }

    fn value(&mut self, program: &Program, register: Reg) -> ValueId {
        *self.values[register].get_or_insert_with(|| {
            self.graph.values.push(Value {
                register,
                in_order: program.registers[register].in_order,
                entry_place: None,
                fixed: None,
                live_out: 0,
                reload: None,
                slot: None,
                operations: SmallVec::new(),
            })
        })
    }

    fn add_operation(&mut self, program: &Program, nodes: &[NodeId]) {
        let (id, first) = (self.graph.operations.next_key(), self.graph.parts.len() as u32);
        let mut operation = Operation {
            parts: first..first + nodes.len() as u32,
            touches: SmallVec::new(),
            writes: None,
        };
        let mut edges = SmallVec::<[Edge; 4]>::new();
        for (part_id, &node) in operation.parts().zip(nodes) {
            let part = self.part(program, node, id);
            let part_edges = self.edges_to(&program.nodes[node], part_id, &part);
            for used in part.values_read().chain(part.write) {
                match operation.touches.iter_mut().find(|other| other.value == used.value) {
                    Some(other) => other.lanes |= used.lanes,
                    None => operation.touches.push(used),
                }
            }
            operation.writes = part.write.map(|write| write.value);
            for edge in &part_edges {
                let from = self.graph.parts[edge.from].operation;
                if from != id {
                    edges.push(Edge::new(from, id, edge.kind, 0));
                }
            }
            self.part_edges.extend_from_slice(&part_edges);
            if part_id.as_u32() > first {
                self.part_edges.push(edge(PartId(first), part_id, DependenceKind::ReadAfterWrite));
            }
            if matches!(program.nodes[node].op, Op::Branch { .. } | Op::Discard) {
                self.graph.terminator = Some(id);
            }
            self.graph.parts.push(part);
        }
        edges.order_by_key(|edge| edge.from);
        edges.dedup_by_key(|edge| edge.from);
        self.edges.extend_from_slice(&edges);
        operation.touches.iter().for_each(|used| self.graph.values[used.value].operations.push(id));
        self.graph.operations.push(operation);
    }

    fn part(&mut self, program: &Program, id: NodeId, operation: OpId) -> Part {
        let node = &program.nodes[id];
        let reads =
            node.operands.iter().enumerate().map(|(index, operand)| match operand.register() {
                Some(register) => Read::Value(Use {
                    value: self.value(program, register),
                    lanes: node.lanes_read(index),
                }),
                // An operand that another unit of the word forwards has an empty row.
                None => Read::Immediate(
                    program.immediate_row(operand, node.positions(index)).unwrap_or_default(),
                ),
            });
        let reads = reads.collect();
        let (mut units, is_like_mesa) = (node.units(), program.interface.is_like_mesa());
        if is_like_mesa && node.mask.count_ones() > 1 {
            units = units.without(UnitSet::of(Unit::Combine));
        }
        let is_fetch_or_load = |unit: &Unit| matches!(unit, Unit::Texture | Unit::Load);
        let is_copy = node.is_plain_copy() && !node.is_glued();
        Part {
            node: id,
            op: node.op,
            origin: node.origin,
            operation,
            units,
            reads,
            write: node
                .written()
                .map(|it| Use { value: self.value(program, it), lanes: node.mask }),
            needs_registers: node.needs_registers(),
            pipeline: units.iter().find(is_fetch_or_load),
            is_copy: is_copy && !node.operands[0].absolute && !is_like_mesa,
            is_commutative: node.opcode().is_some_and(|opcode| opcode.is_commutative()),
        }
    }

    fn edges_to(&mut self, node: &Node, id: PartId, part: &Part) -> PartEdges {
        let mut edges = SmallVec::new();
        for Use { value, lanes } in part.values_read() {
            self.histories[value].read(id, lanes, &mut edges);
        }
        if let Some(Use { value, lanes }) = part.write {
            self.histories[value].write(id, lanes, &mut edges);
        }
        match node.op {
            Op::LoadStack { array, .. } => {
                self.arrays.entry(array).or_default().read(id, 1, &mut edges)
            }
            Op::StoreStack { array, .. } => {
                self.arrays.entry(array).or_default().write(id, 1, &mut edges)
            }
            Op::DiscardIf(_) => {
                let order = |from| edge(from, id, DependenceKind::Order);
                edges.extend(self.quad_parts.drain(..).map(order));
                self.quad_parts.push(id);
            }
            _ if node.reads_neighbours() => self.quad_parts.push(id),
            _ => {}
        }
        edges
    }
}

impl Part {
    /// Its units, with the combiner if that can copy for it.
    pub fn all_units(&self) -> UnitSet {
        if self.is_copy { self.units.with(Unit::Combine) } else { self.units }
    }

    pub fn values_read(&self) -> impl Iterator<Item = Use> {
        self.reads.iter().filter_map(|read| match read {
            Read::Value(used) => Some(*used),
            Read::Immediate(_) => None,
        })
    }
}

impl Graph {
    /// The part that stands for an operation. Any other part only feeds it.
    pub fn last_part(&self, operation: OpId) -> &Part {
        &self.parts[PartId(self.operations[operation].parts.end - 1)]
    }

    pub fn timing(&self) -> Timing<PartId> {
        Timing::new(&self.part_dependences, |part| Occupancy {
            stages: stages(self.parts[part].units),
            span: 1,
        })
    }

    /// For each operation, how long before the end of the block it must start if no unit were ever
    /// busy. A word counts eight, and a stage one.
    pub fn heights(&self, timing: &Timing<PartId>) -> OpMap<u32> {
        self.dependences.table(|operation| {
            let first = PartId(self.operations[operation].parts.start);
            8 * timing.height(first) - 1 - timing.latest_stage(first)
        })
    }

    /// Whether nothing in the block depends on the operation.
    pub fn is_sink(&self, operation: OpId) -> bool {
        self.dependences.edges_from(operation).is_empty()
    }
}

/// A bit for each stage that one of the units is in.
pub fn stages(units: UnitSet) -> u8 {
    units.iter().fold(0, |stages, unit| stages | 1 << unit.stage())
}
