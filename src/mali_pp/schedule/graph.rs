//! One block as the scheduler sees it: steps, the values that they touch, and their dependences.

use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use nir::mask_lanes;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use view::DependenceKind;

use crate::ir::{BlockId, Node, NodeId, Op, Place, Program, Reg, Row};
use crate::isa::{Modifier, Unit, UnitSet};
use crate::regalloc::Liveness;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ValueId(u32);
entity_impl!(ValueId, "value");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct StepId(u32);
entity_impl!(StepId, "step");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct TaskId(u32);
entity_impl!(TaskId, "task");

/// A virtual register, within the block.
pub struct Value {
    pub register: Reg,
    pub in_order: bool,
    /// Where it is when the block starts.
    pub arrives: Option<Place>,
    /// Where `live_out` must be when the block ends.
    pub fixed: Option<Place>,
    pub live_out: u8,
    /// The load of a varying. It is no step: it is made wherever the value is needed.
    pub reload: Option<NodeId>,
    /// The stack slot that holds it throughout the block. Its load is no step either.
    pub slot: Option<u32>,
    pub tasks: SmallVec<[TaskId; 4]>,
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

#[derive(Clone, Copy)]
pub struct Edge {
    pub from: StepId,
    pub kind: DependenceKind,
}

impl Edge {
    /// Whether the later step needs a later stage, not just one that is no earlier.
    pub fn is_strict(self) -> bool {
        matches!(self.kind, DependenceKind::ReadAfterWrite | DependenceKind::WriteAfterWrite)
    }
}

/// A node.
pub struct Step {
    pub node: NodeId,
    pub task: TaskId,
    pub units: UnitSet,
    pub reads: SmallVec<[Read; 2]>,
    pub write: Option<Use>,
    pub needs_registers: bool,
    /// The unit whose pipeline register gets the result, which must be copied to outlive the word.
    pub pipeline: Option<Unit>,
    /// The combiner can do it as a multiply by one.
    pub is_vector_copy: bool,
    pub is_commutative: bool,
    pub edges: SmallVec<[Edge; 3]>,
}

/// The steps that must share a word: a select and its condition, a fetch and its coordinate, or just one.
pub struct Task {
    steps: Range<u32>,
    /// Each value once, with all the lanes that are read or written.
    pub touches: SmallVec<[Use; 3]>,
    pub writes: Option<ValueId>,
    pub predecessors: SmallVec<[TaskId; 4]>,
    pub successors: SmallVec<[TaskId; 4]>,
}

impl Task {
    pub fn steps(&self) -> impl DoubleEndedIterator<Item = StepId> + use<> {
        self.steps.clone().map(StepId)
    }
}

#[derive(Default)]
pub struct Graph {
    pub block: u32,
    /// The program ends with it.
    pub stops: bool,
    pub values: PrimaryMap<ValueId, Value>,
    pub steps: PrimaryMap<StepId, Step>,
    /// In source order.
    pub tasks: PrimaryMap<TaskId, Task>,
    /// The branch or discard that must be in the last word.
    pub terminator: Option<TaskId>,
    /// The stack is free for spills from here on.
    pub first_free_slot: u32,
}

/// The last write of something, and the reads since.
#[derive(Clone, Default)]
struct History {
    writers: [Option<StepId>; 4],
    readers: SmallVec<[(StepId, u8); 4]>,
}

impl History {
    fn read(&mut self, step: StepId, lanes: u8, edges: &mut SmallVec<[Edge; 3]>) {
        self.depend_on_writers(lanes, DependenceKind::ReadAfterWrite, edges);
        self.readers.push((step, lanes));
    }

    fn write(&mut self, step: StepId, lanes: u8, edges: &mut SmallVec<[Edge; 3]>) {
        self.depend_on_writers(lanes, DependenceKind::WriteAfterWrite, edges);
        self.readers.retain(|(from, read)| {
            if *read & lanes != 0 && *from != step {
                edges.push(Edge { from: *from, kind: DependenceKind::WriteAfterRead });
            }
            *read &= !lanes;
            *read != 0
        });
        mask_lanes(lanes).for_each(|lane| self.writers[usize::from(lane)] = Some(step));
    }

    fn depend_on_writers(&self, lanes: u8, kind: DependenceKind, edges: &mut SmallVec<[Edge; 3]>) {
        for from in mask_lanes(lanes).filter_map(|lane| self.writers[usize::from(lane)]) {
            if !edges.iter().any(|edge| edge.from == from && edge.is_strict()) {
                edges.push(Edge { from, kind });
            }
        }
    }
}

/// Builds the graphs of one program's blocks.
pub struct GraphBuilder {
    liveness: Liveness,
    first_free_slot: u32,
    /// Empty between blocks.
    values: SecondaryMap<Reg, Option<ValueId>>,
    graph: Graph,
    histories: SecondaryMap<ValueId, History>,
    arrays: FxHashMap<u32, History>,
    /// Fetches and derivatives since the last discard, which must not overtake them.
    quad_steps: Vec<StepId>,
}

impl GraphBuilder {
    pub fn new(program: &Program) -> Self {
        Self {
            liveness: Liveness::new(program),
            first_free_slot: program.stack_slots,
            values: SecondaryMap::new(),
            graph: Graph::default(),
            histories: SecondaryMap::new(),
            arrays: FxHashMap::default(),
            quad_steps: Vec::new(),
        }
    }

    pub fn build(&mut self, program: &Program, block: BlockId) -> Graph {
        let nodes = &program.blocks[block].nodes;
        self.graph.values.reserve(nodes.len());
        self.graph.steps.reserve(nodes.len());
        self.graph.tasks.reserve(nodes.len());
        for (register, _) in std::mem::take(&mut self.liveness.live_in[block]) {
            let value = self.value(program, register);
            self.graph.values[value].arrives = program.registers[register].place;
        }
        for (register, lanes) in std::mem::take(&mut self.liveness.live_out[block]) {
            let value = self.value(program, register);
            self.graph.values[value].fixed = program.registers[register].place;
            self.graph.values[value].live_out = lanes;
        }
        let stored = nodes.iter().filter_map(|&id| match program.nodes[id].op {
            Op::StoreStack { array, .. } => Some(array),
            _ => None,
        });
        let stored: FxHashSet<u32> = stored.collect();
        for task in program.tasks(nodes) {
            let node = &program.nodes[task[0]];
            match (node.op, node.written()) {
                (Op::Varying { .. }, Some(register)) => {
                    let value = self.value(program, register);
                    self.graph.values[value].reload = Some(task[0]);
                }
                (Op::LoadStack { slot, array }, Some(register))
                    if slot >= program.array_slots && !stored.contains(&array) =>
                {
                    let value = self.value(program, register);
                    self.graph.values[value].slot = Some(slot);
                }
                _ => self.add_task(program, task),
            }
        }
        (self.graph.block, self.graph.stops) = (block.as_u32(), program.blocks[block].stops);
        self.graph.first_free_slot = self.first_free_slot;
        self.graph.values.values().for_each(|value| self.values[value.register] = None);
        self.histories.clear();
        self.arrays.clear();
        self.quad_steps.clear();
        std::mem::take(&mut self.graph)
    }

    fn value(&mut self, program: &Program, register: Reg) -> ValueId {
        *self.values[register].get_or_insert_with(|| {
            self.graph.values.push(Value {
                register,
                in_order: program.registers[register].in_order,
                arrives: None,
                fixed: None,
                live_out: 0,
                reload: None,
                slot: None,
                tasks: SmallVec::new(),
            })
        })
    }

    fn add_task(&mut self, program: &Program, nodes: &[NodeId]) {
        let (id, first) = (self.graph.tasks.next_key(), self.graph.steps.len() as u32);
        let mut task = Task {
            steps: first..first + nodes.len() as u32,
            touches: SmallVec::new(),
            writes: None,
            predecessors: SmallVec::new(),
            successors: SmallVec::new(),
        };
        for (step_id, &node) in task.steps().zip(nodes) {
            let mut step = self.step(program, node, id);
            self.add_edges(&program.nodes[node], step_id, &mut step);
            for used in step.values_read().chain(step.write) {
                match task.touches.iter_mut().find(|other| other.value == used.value) {
                    Some(other) => other.lanes |= used.lanes,
                    None => task.touches.push(used),
                }
            }
            task.writes = step.write.map(|write| write.value);
            task.predecessors
                .extend(step.edges.iter().map(|edge| self.graph.steps[edge.from].task));
            if step_id.as_u32() > first {
                step.edges.push(Edge { from: StepId(first), kind: DependenceKind::ReadAfterWrite });
            }
            if matches!(program.nodes[node].op, Op::Branch { .. } | Op::Discard) {
                self.graph.terminator = Some(id);
            }
            self.graph.steps.push(step);
        }
        task.predecessors.sort();
        task.predecessors.dedup();
        task.predecessors.retain(|earlier| *earlier != id);
        task.predecessors.iter().for_each(|&earlier| self.graph.tasks[earlier].successors.push(id));
        task.touches.iter().for_each(|used| self.graph.values[used.value].tasks.push(id));
        self.graph.tasks.push(task);
    }

    fn step(&mut self, program: &Program, id: NodeId, task: TaskId) -> Step {
        let node = &program.nodes[id];
        let reads =
            node.operands.iter().enumerate().map(|(index, operand)| match operand.register() {
                Some(register) => Read::Value(Use {
                    value: self.value(program, register),
                    lanes: node.lanes_read(index),
                }),
                None => Read::Immediate(
                    program.immediate_row(operand, node.positions(index)).unwrap_or_default(),
                ),
            });
        let reads = reads.collect();
        let units = node.units();
        let is_fetch_or_load = |unit: &Unit| matches!(unit, Unit::Texture | Unit::Load);
        let is_copy = node.op == Op::MOV && node.modifier == Modifier::None && !node.is_glued();
        Step {
            node: id,
            task,
            units,
            reads,
            write: node
                .written()
                .map(|it| Use { value: self.value(program, it), lanes: node.mask }),
            needs_registers: node.needs_registers(),
            pipeline: units.iter().find(is_fetch_or_load),
            is_vector_copy: is_copy && !node.operands[0].absolute && !units.contains(Unit::Combine),
            is_commutative: node.opcode().is_some_and(|opcode| opcode.is_commutative()),
            edges: SmallVec::new(),
        }
    }

    fn add_edges(&mut self, node: &Node, id: StepId, step: &mut Step) {
        let mut edges = SmallVec::new();
        for Use { value, lanes } in step.values_read() {
            self.histories[value].read(id, lanes, &mut edges);
        }
        if let Some(Use { value, lanes }) = step.write {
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
                let order = |from| Edge { from, kind: DependenceKind::Order };
                edges.extend(self.quad_steps.drain(..).map(order));
                self.quad_steps.push(id);
            }
            _ if node.reads_neighbours() => self.quad_steps.push(id),
            _ => {}
        }
        step.edges = edges;
    }
}

impl Step {
    /// Its units, with the combiner if that can copy for it.
    pub fn all_units(&self) -> UnitSet {
        if self.is_vector_copy { self.units.with(Unit::Combine) } else { self.units }
    }

    pub fn values_read(&self) -> impl Iterator<Item = Use> {
        self.reads.iter().filter_map(|read| match read {
            Read::Value(used) => Some(*used),
            Read::Immediate(_) => None,
        })
    }
}

impl Graph {
    /// For each task, how long before the end of the block it must start if units were never busy.
    /// A word counts eight, and a stage one.
    pub fn heights(&self) -> Vec<u32> {
        let mut heights = vec![0u32; self.steps.len()];
        for (id, step) in self.steps.iter().rev() {
            let (words, latest_stage) = (heights[id.index()] / 8, 7 - heights[id.index()] % 8);
            let stages = step.units.iter().map(|unit| u32::from(unit.stage()));
            let height = match stages.clone().filter(|&stage| stage <= latest_stage).max() {
                Some(stage) => words * 8 + 7 - stage,
                None => (words + 1) * 8 + 7 - stages.max().unwrap_or(0),
            };
            heights[id.index()] = height;
            for edge in &step.edges {
                let earlier = &mut heights[edge.from.index()];
                *earlier = (*earlier).max(height + u32::from(edge.is_strict()));
            }
        }
        self.tasks.values().map(|task| heights[task.steps.start as usize]).collect()
    }
}
