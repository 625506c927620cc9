//! One block as the scheduler sees it: tasks that need slots, and the distances between them.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use view::DependenceKind;

use crate::ir::{NodeId, Op, Operand, Place, Program, UniformId};
use crate::isa::{Destination, Function, Opcode, latency};

/// Something that a unit's input can be given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// The result of this task.
    Value(u32),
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
pub struct TaskInput {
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

    pub fn adder_opcode(self) -> Option<Opcode> {
        match self {
            Kind::Alu(Opcode::Mul | Opcode::Select) => None,
            Kind::Alu(opcode) => Some(opcode),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub to: u32,
    pub distance: u8,
    pub kind: DependenceKind,
    /// The later task reads a place that the earlier writes, so even a move that fetches it ahead
    /// of the task must keep the distance.
    pub binds_fetches: bool,
}

#[derive(Clone, Debug)]
pub struct Task {
    pub node: NodeId,
    pub kind: Kind,
    pub inputs: SmallVec<[TaskInput; 3]>,
    pub successors: SmallVec<[Edge; 2]>,
    pub predecessors: u32,
    /// The inputs of other tasks that name its value.
    pub uses: u32,
}

impl Task {
    /// A store that fits any word with room, and so can take what the others leave.
    pub fn is_filler(&self) -> bool {
        self.kind.is_store() && self.predecessors == 0 && self.successors.is_empty()
    }

    pub fn values_read(&self) -> impl Iterator<Item = usize> + '_ {
        self.inputs.iter().filter_map(|input| match input.source {
            Source::Value(value) => Some(value as usize),
            _ => None,
        })
    }
}

/// The last write to a place, and the reads since.
#[derive(Default)]
struct Accesses {
    write: Option<usize>,
    reads: Vec<usize>,
}

/// The tasks of a block in program order, so every edge points forwards.
pub fn tasks(
    program: &Program,
    block: usize,
    numbers: &mut SecondaryMap<NodeId, u32>,
) -> Vec<Task> {
    let nodes = &program.blocks[block].nodes;
    let mut builder =
        Builder { tasks: Vec::with_capacity(nodes.len()), places: FxHashMap::default() };
    for &node in nodes {
        let Some(kind) = kind(program, program[node].op) else { continue };
        numbers[node] = builder.tasks.len() as u32;
        let input = |&Operand { node, negate }: &Operand| TaskInput {
            source: source(program, node, numbers),
            negate,
            node,
        };
        let mut inputs: SmallVec<_> = program[node].operands.iter().map(input).collect();
        if let Op::Jump(_) = program[node].op {
            inputs.push(TaskInput {
                source: Source::Constant(1f32.to_bits()),
                negate: false,
                node,
            });
        }
        builder.add(
            program,
            Task { node, kind, inputs, successors: SmallVec::new(), predecessors: 0, uses: 0 },
        );
    }
    builder.tasks
}

/// `None` for a load.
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

fn source(program: &Program, node: NodeId, numbers: &SecondaryMap<NodeId, u32>) -> Source {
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
        _ => Source::Value(numbers[node]),
    }
}

struct Builder {
    tasks: Vec<Task>,
    places: FxHashMap<Place, Accesses>,
}

impl Builder {
    fn add(&mut self, program: &Program, task: Task) {
        let (number, kind, inputs) = (self.tasks.len(), task.kind, task.inputs.clone());
        let written = program[task.node].op.writes();
        self.tasks.push(task);
        for (position, input) in inputs.iter().enumerate() {
            if let Source::Value(value) = input.source {
                let producer = &mut self.tasks[value as usize];
                producer.uses += 1;
                // A store shares its producer's word, unless that is complex1.
                let ends_in_complex1 =
                    matches!(producer.kind, Kind::Function(it) if it != Function::Log2);
                let is_attached = kind.is_store() && position == 0 && !ends_in_complex1;
                let distance = producer.kind.latency() - usize::from(is_attached);
                self.connect(value as usize, distance, DependenceKind::ReadAfterWrite, false);
            } else if input.source.is_mutable() {
                let address = address_register(program, input.node).map(Place::Address);
                for place in [program[input.node].op.reads(), address].into_iter().flatten() {
                    self.read(place, number);
                }
            }
        }
        if let Some(place) = written {
            self.write(place, number);
        }
    }

    fn read(&mut self, place: Place, number: usize) {
        let accesses = self.places.entry(place).or_default();
        accesses.reads.push(number);
        if let Some(write) = accesses.write {
            let distance = self.tasks[write].kind.latency();
            self.connect(write, distance, DependenceKind::ReadAfterWrite, true);
        }
    }

    fn write(&mut self, place: Place, number: usize) {
        let latest = Accesses { write: Some(number), reads: Vec::new() };
        let earlier = self.places.insert(place, latest).unwrap_or_default();
        for read in earlier.reads.into_iter().filter(|&read| read != number) {
            // A function reads its argument again in its second word.
            let distance = usize::from(matches!(self.tasks[read].kind, Kind::Function(_)));
            self.connect(read, distance, DependenceKind::WriteAfterRead, false);
        }
        if let Some(write) = earlier.write {
            self.connect(write, 1, DependenceKind::WriteAfterWrite, false);
        }
    }

    /// Adds an edge to the last task.
    fn connect(&mut self, from: usize, distance: usize, kind: DependenceKind, binds_fetches: bool) {
        let to = self.tasks.len() - 1;
        self.tasks[to].predecessors += 1;
        let edge = Edge { to: to as u32, distance: distance as u8, kind, binds_fetches };
        self.tasks[from].successors.push(edge);
    }
}
