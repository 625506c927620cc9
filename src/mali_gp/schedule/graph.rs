//! One block as the scheduler sees it: operations that need slots, and the distances between them.

use backend::schedule::{DependenceGraph, Edge, Occupancy, OpId, OpMap, Timing};
use base::trace::Origin;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use view::DependenceKind;

use crate::ir::{NodeId, Op, Operand, Place, Program, UniformId};
use crate::isa::{Destination, Function, Opcode, latency};

/// Something that a unit's input can be given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// The result of this operation.
    Value(OpId),
    Constant(u32),
    Uniform(UniformId),
    Attribute {
        slot: u8,
        lane: u8,
    },
    /// A variable's component, counted from `$0.x`.
    Register(u8),
    /// A fixed place in memory, plus an address register if that is not 0.
    Memory {
        slot: u16,
        lane: u8,
        address_register: u8,
    },
}

impl Source {
    /// Whether it must not be fetched before some store has landed.
    pub fn is_mutable(self) -> bool {
        matches!(self, Source::Register(_) | Source::Memory { .. })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct OpInput {
    pub source: Source,
    pub negate: bool,
    pub node: NodeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Alu(Opcode),
    Move,
    Function(Function),
    SetAddress(u8),
    /// A store to memory has its address as a second input.
    Store {
        destination: Destination,
        lane: u8,
    },
    Branch,
}

impl Kind {
    /// Words from its first operation until its effect can be read.
    pub fn latency(self) -> usize {
        match self {
            Kind::Function(function) => function.latency(),
            Kind::SetAddress(_) => latency::ADDRESS,
            Kind::Store { destination: Destination::Register(_), .. } => latency::REGISTER,
            Kind::Store { destination: Destination::Temporary, .. } => latency::TEMPORARY,
            _ => 1,
        }
    }

    pub fn has_value(self) -> bool {
        matches!(self, Kind::Alu(_) | Kind::Move | Kind::Function(_))
    }

    pub fn is_store(self) -> bool {
        matches!(self, Kind::Store { .. })
    }

    /// The multiplier slots that it takes from each word after its start.
    pub fn multiplier_slots(self) -> &'static [u8] {
        match self {
            Kind::Alu(Opcode::Mul) => &[1],
            Kind::Alu(Opcode::Select) => &[2],
            Kind::Function(Function::Exp2) => &[0, 1, 2],
            Kind::Function(_) => &[1, 2],
            _ => &[],
        }
    }

    pub fn adder_slots(self) -> &'static [u8] {
        if self.adder_opcode().is_some() { &[1] } else { &[] }
    }

    pub fn adder_opcode(self) -> Option<Opcode> {
        match self {
            Kind::Alu(Opcode::Mul | Opcode::Select) => None,
            Kind::Alu(opcode) => Some(opcode),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Operation {
    pub node: NodeId,
    pub origin: Origin,
    pub kind: Kind,
    pub inputs: SmallVec<[OpInput; 3]>,
    /// How many inputs of other operations name its value.
    pub uses: u32,
}

impl Operation {
    pub fn values_read(&self) -> impl Iterator<Item = OpId> + '_ {
        self.inputs.iter().filter_map(|input| match input.source {
            Source::Value(value) => Some(value),
            _ => None,
        })
    }
}

#[derive(Clone)]
pub struct Graph {
    /// They are in program order.
    pub operations: OpMap<Operation>,
    pub dependences: DependenceGraph,
}

impl Graph {
    /// `ids` gets the operation of each node. It is shared between blocks to save allocating it.
    pub fn new(
        program: &Program,
        block: usize,
        ids: &mut SecondaryMap<NodeId, Option<OpId>>,
    ) -> Self {
        let nodes = &program.blocks[block].nodes;
        let mut builder = Builder {
            operations: OpMap::with_capacity(nodes.len()),
            edges: Vec::with_capacity(nodes.len()),
            places: FxHashMap::default(),
        };
        for &node in nodes {
            let Some(kind) = kind(program, program[node].op) else { continue };
            ids[node] = Some(builder.operations.next_key());
            let input = |&Operand { node, negate }: &Operand| OpInput {
                source: source(program, node, ids),
                negate,
                node,
            };
            let mut inputs: SmallVec<_> = program[node].operands.iter().map(input).collect();
            if let Op::Jump(_) = program[node].op {
                inputs.push(OpInput {
                    source: Source::Constant(1f32.to_bits()),
                    negate: false,
                    node,
                });
            }
            let origin = program[node].origin;
            builder.add(program, Operation { node, origin, kind, inputs, uses: 0 });
        }
        let dependences = DependenceGraph::new(builder.operations.len(), &builder.edges);
        Self { operations: builder.operations, dependences }
    }

    /// The depths and heights, where each operation counts only its first word.
    pub fn timing(&self) -> Timing {
        Timing::new(&self.dependences, |_| Occupancy::words(1))
    }

    /// The branch that ends the block, if there is one.
    pub fn branch(&self) -> Option<OpId> {
        self.operations.last().filter(|(_, last)| last.kind == Kind::Branch).map(|(id, _)| id)
    }

    /// Whether it is a store without dependences, which can take whatever room the others leave.
    pub fn is_filler(&self, id: OpId) -> bool {
        self.operations[id].kind.is_store()
            && self.dependences.edges_to(id).is_empty()
            && self.dependences.edges_from(id).is_empty()
    }

    /// Whether the later operation reads a place that the earlier one writes. Then even a move that
    /// fetches that place ahead of the later operation must keep the edge's distance.
    pub fn binds_fetches(&self, edge: &Edge) -> bool {
        edge.kind == DependenceKind::ReadAfterWrite && !self.operations[edge.from].kind.has_value()
    }
}

/// The last write to a place, and the reads since.
#[derive(Default)]
struct Accesses {
    write: Option<OpId>,
    reads: Vec<OpId>,
}

/// A load has no kind, because it takes no slot and becomes an input of its readers.
fn kind(program: &Program, op: Op) -> Option<Kind> {
    Some(match op {
        Op::Alu(opcode) => Kind::Alu(opcode),
        Op::Move => Kind::Move,
        Op::Function(function) => Kind::Function(function),
        Op::SetAddress(register) => Kind::SetAddress(register),
        Op::StoreVarying { slot, lane } => {
            Kind::Store { destination: Destination::Varying(slot), lane }
        }
        Op::StoreVariable(variable) => {
            let lane = program.variables[variable]?;
            Kind::Store { destination: Destination::Register(lane / 4), lane: lane % 4 }
        }
        Op::StoreTemporary { lane, .. } => {
            Kind::Store { destination: Destination::Temporary, lane }
        }
        Op::Branch(_) | Op::Jump(_) => Kind::Branch,
        _ => return None,
    })
}

fn address_register(program: &Program, load: NodeId) -> Option<u8> {
    match program[program[load].operands.first()?.node].op {
        Op::SetAddress(register) => Some(register),
        _ => None,
    }
}

fn source(program: &Program, node: NodeId, ids: &SecondaryMap<NodeId, Option<OpId>>) -> Source {
    match program[node].op {
        Op::Const(bits) => Source::Constant(bits),
        Op::Uniform(uniform) => Source::Uniform(uniform),
        Op::Attribute { slot, lane } => Source::Attribute { slot, lane },
        Op::LoadVariable(variable) => {
            Source::Register(program.variables[variable].expect("an allocated variable"))
        }
        Op::IndexedUniform { slot, lane } | Op::LoadTemporary { slot, lane, .. } => {
            Source::Memory {
                slot,
                lane,
                address_register: address_register(program, node).unwrap_or(0),
            }
        }
        _ => Source::Value(ids[node].expect("an operand is computed earlier in its block")),
    }
}

struct Builder {
    operations: OpMap<Operation>,
    edges: Vec<Edge>,
    places: FxHashMap<Place, Accesses>,
}

impl Builder {
    fn add(&mut self, program: &Program, operation: Operation) {
        let (id, kind, inputs) =
            (self.operations.next_key(), operation.kind, operation.inputs.clone());
        let written = program[operation.node].op.writes();
        self.operations.push(operation);
        for (position, input) in inputs.iter().enumerate() {
            if let Source::Value(value) = input.source {
                let producer = &mut self.operations[value];
                producer.uses += 1;
                // A store shares its producer's word, unless that is complex1.
                let ends_in_complex1 =
                    matches!(producer.kind, Kind::Function(it) if it != Function::Log2);
                let is_attached = kind.is_store() && position == 0 && !ends_in_complex1;
                let distance = producer.kind.latency() - usize::from(is_attached);
                self.connect(value, id, DependenceKind::ReadAfterWrite, distance);
            } else if input.source.is_mutable() {
                let address = address_register(program, input.node).map(Place::Address);
                for place in [program[input.node].op.reads(), address].into_iter().flatten() {
                    self.read(place, id);
                }
            }
        }
        if let Some(place) = written {
            self.write(place, id);
        }
    }

    fn read(&mut self, place: Place, id: OpId) {
        let accesses = self.places.entry(place).or_default();
        accesses.reads.push(id);
        if let Some(write) = accesses.write {
            let distance = self.operations[write].kind.latency();
            self.connect(write, id, DependenceKind::ReadAfterWrite, distance);
        }
    }

    fn write(&mut self, place: Place, id: OpId) {
        let latest = Accesses { write: Some(id), reads: Vec::new() };
        let earlier = self.places.insert(place, latest).unwrap_or_default();
        for read in earlier.reads.into_iter().filter(|&read| read != id) {
            // A function reads its argument again in its second word.
            let distance = usize::from(matches!(self.operations[read].kind, Kind::Function(_)));
            self.connect(read, id, DependenceKind::WriteAfterRead, distance);
        }
        if let Some(write) = earlier.write {
            self.connect(write, id, DependenceKind::WriteAfterWrite, 1);
        }
    }

    fn connect(&mut self, from: OpId, to: OpId, kind: DependenceKind, distance: usize) {
        self.edges.push(Edge::new(from, to, kind, distance as u32));
    }
}
