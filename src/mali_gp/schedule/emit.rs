//! Encodes scheduled blocks, and notes what each slot is for.

use base::machine::UniformWord;
use base::trace::Origins;
use smallvec::SmallVec;

use super::graph::Graph;
use super::list::Schedule;
use super::memory::{Image, uniform_word};
use super::table::{FIRST_SPILL_LOCATION, Limits};
use super::word::{MemoryPort, Role, Slot, Word};
use crate::ir::assembly::{Assembly, BlockStart, Note, Purpose, Residence, WordNotes};
use crate::ir::{NodeId, Op, Program};
use crate::isa::{Family, Input, Instruction, Opcode, Selector, Unit, field};

pub struct Emitter<'a> {
    program: &'a Program,
    image: Image,
    assembly: Assembly,
    /// Each branch's word, and the block that it goes to.
    branches: Vec<(usize, usize)>,
}

impl<'a> Emitter<'a> {
    pub fn new(program: &'a Program, register_lanes: u32) -> Self {
        let assembly = Assembly {
            interface: program.interface.clone(),
            layout: program.layout.clone(),
            words: Vec::new(),
            notes: Vec::new(),
            blocks: Vec::new(),
            residences: Vec::new(),
            spill_slots: program.first_temporary..program.first_temporary,
            register_lanes,
            loops: program.loops,
        };
        Self {
            program,
            image: Image::new(&program.layout.uniforms),
            assembly,
            branches: Vec::new(),
        }
    }

    pub fn empty_block(&mut self) {
        let depth = self.program.blocks[self.assembly.blocks.len()].depth;
        self.assembly.blocks.push(BlockStart { word: self.assembly.words.len(), depth });
    }

    /// Adds the next block, and gives the notes on its words.
    pub fn block(
        &mut self,
        graph: &Graph,
        schedule: &Schedule,
        limits: &Limits,
        origins: &mut Origins,
    ) -> &[WordNotes] {
        let (block, start) = (self.assembly.blocks.len(), self.assembly.words.len());
        self.empty_block();
        self.assembly.words.reserve(schedule.words.len() + 1);
        self.assembly.notes.reserve(schedule.words.len() + 1);
        for word in &schedule.words {
            let (instruction, notes) = (self.encode(word), self.notes(word, origins));
            self.assembly.words.push(instruction);
            self.assembly.notes.push(notes);
        }
        let last = self.assembly.words.len() - 1;
        if let Some(target) = self.program.exit(block).and_then(|it| self.program[it].op.target()) {
            self.branches.push((last, target));
        }
        for (operation, storage) in graph.operations.values().zip(schedule.storages.values()) {
            let Some(storage) = storage else { continue };
            match usize::from(storage.location) {
                lane @ ..FIRST_SPILL_LOCATION => self.assembly.residences.push(Residence {
                    lane: lane as u8,
                    words: start + storage.stored as usize..=start + storage.last_fetch as usize,
                    node: operation.node,
                    variable: None,
                    origin: self.program[operation.node].origin,
                }),
                location => {
                    let lowest = &mut self.assembly.spill_slots.start;
                    *lowest = limits.spill_place(location).0.min(*lowest as u16).into();
                }
            }
        }
        &self.assembly.notes[start..]
    }

    /// `fixed_image` is the layout that the scheduler kept to, if it had one. `None` if memory
    /// overflows.
    pub fn finish(mut self, fixed_image: Option<Image>) -> Option<Assembly> {
        let end = self.assembly.words.len();
        // Nobody knows whether a branch may go to the end, and a program has at least one word.
        if end == 0
            || self.branches.iter().any(|&(_, block)| self.assembly.blocks[block].word == end)
        {
            self.assembly.words.push(Instruction::EMPTY);
            self.assembly.notes.push(WordNotes::default());
        }
        for &(at, block) in &self.branches {
            self.assembly.words[at].set_branch(self.assembly.blocks[block].word);
        }
        self.add_variable_residences();
        let image = fixed_image.unwrap_or(self.image);
        let fits = image.slot_count() <= self.assembly.spill_slots.start;
        self.assembly.layout.uniforms = image.words;
        fits.then_some(self.assembly)
    }

    /// A variable holds its component for whole blocks. One entry covers a run of blocks in which
    /// the component is reserved, and ends where another variable takes over.
    fn add_variable_residences(&mut self) {
        let (program, assembly) = (self.program, &mut self.assembly);
        let mut open = [None::<usize>; FIRST_SPILL_LOCATION];
        for (block, contents) in program.blocks.iter().enumerate() {
            let first = assembly.blocks[block].word;
            let end = assembly.blocks.get(block + 1).map_or(assembly.words.len(), |next| next.word);
            if first == end || program.variables.is_empty() {
                continue;
            }
            for &node in &contents.nodes {
                let (Op::LoadVariable(variable) | Op::StoreVariable(variable)) = program[node].op
                else {
                    continue;
                };
                let Some(lane) = program.variables[variable] else { continue };
                let current = &mut open[usize::from(lane)];
                if current.is_none_or(|it| assembly.residences[it].variable != Some(variable)) {
                    *current = Some(assembly.residences.len());
                    let (origin, variable) = (program[node].origin, Some(variable));
                    let is_its_store =
                        |at: &usize| assembly.notes[*at].cells().any(|(_, it)| it.origin == origin);
                    let start = (first..end).find(is_its_store).unwrap_or(first);
                    assembly.residences.push(Residence {
                        lane,
                        words: start..=start,
                        node,
                        variable,
                        origin,
                    });
                }
            }
            for (lane, current) in open.iter_mut().enumerate() {
                if contents.reserved_lanes >> lane & 1 == 0 {
                    *current = None;
                }
                if let Some(residence) = current.map(|it| &mut assembly.residences[it]) {
                    residence.words = *residence.words.start()..=end - 1;
                }
            }
        }
    }

    fn notes(&self, word: &Word, origins: &mut Origins) -> WordNotes {
        let mut note = |role, node: NodeId, is_move| {
            let purpose = match role {
                Role::Operation => Purpose::Node,
                Role::Step => Purpose::Step,
                Role::Partner => return None,
                Role::Carry => Purpose::Carry,
                Role::Spill => Purpose::Spill,
            };
            let own = self.program[node].origin;
            let origin = if role == Role::Operation { own } else { origins.made_from(own) };
            Some(Note { node, origin, purpose, is_move })
        };
        WordNotes {
            units: word
                .slots
                .map(|slot| slot.and_then(|it| note(it.role, it.node, it.opcode.is_none()))),
            stores: word.stores.map(|store| store.and_then(|it| note(it.role, it.node, false))),
        }
    }

    fn encode(&mut self, word: &Word) -> Instruction {
        let mut instruction = Instruction::EMPTY;
        let lanes = self.encode_memory_port(word.memory, &mut instruction);
        word.port0.into_iter().for_each(|port| instruction.set_port0(port));
        instruction.set(field::PORT1_ADDRESS, word.port1.unwrap_or(0).into());
        for (unit, slot) in Unit::ALL.into_iter().zip(&word.slots) {
            let Some(slot) = slot.as_ref().filter(|slot| slot.role != Role::Partner) else {
                continue;
            };
            let (opcode, mut inputs) = operation(word, unit, slot);
            for input in &mut inputs {
                if let Selector::Memory(lane) = &mut input.selector {
                    *lane = lanes[usize::from(*lane)];
                }
            }
            instruction.set_operation(unit, opcode, &inputs);
        }
        for (lane, store) in word.stores.iter().enumerate() {
            if let (Some(store), Some(destination)) = (store, word.destinations[lane / 2]) {
                instruction.set_store(destination, lane as u8, store.unit);
            }
        }
        instruction
    }

    /// Gives the lane of each scalar that the word's inputs number.
    fn encode_memory_port(&mut self, port: MemoryPort, instruction: &mut Instruction) -> [u8; 4] {
        let (slot, lanes) = match port {
            MemoryPort::Scalars([None, ..]) => (0, [0; 4]),
            MemoryPort::Scalars(sources) => {
                let scalar = |source| uniform_word(&self.program.uniforms, source);
                let scalars: SmallVec<[UniformWord; 4]> =
                    sources.into_iter().flatten().map(scalar).collect();
                self.image.pack(&scalars)
            }
            MemoryPort::Slot { slot, address_register } => {
                if address_register != 0 {
                    instruction.set(field::MEMORY_OFFSET, address_register.into());
                }
                (slot.into(), [0, 1, 2, 3])
            }
        };
        instruction.set(field::MEMORY_ADDRESS, slot as u32);
        lanes
    }
}

/// A slot's opcode and inputs, with a move spelt as its unit needs.
fn operation(word: &Word, unit: Unit, slot: &Slot) -> (Opcode, SmallVec<[Input; 4]>) {
    let mut inputs: SmallVec<_> =
        slot.inputs.into_iter().filter(|input| input.selector != Selector::Unused).collect();
    if let Some(opcode) = slot.opcode {
        return (opcode, inputs);
    }
    let (opcode, second) = match (Family::of(unit), word.adder_opcode()) {
        // Adding -0 keeps the sign of a zero.
        (Family::Adders, Opcode::Add) => {
            (Opcode::Add, Some(Input { selector: Selector::Identity, negate: true }))
        }
        (Family::Adders, opcode) => (opcode, Some(inputs[0])),
        (Family::Multipliers, _) => (Opcode::Mul, Some(Selector::Identity.into())),
        (Family::Pass, _) => (Opcode::PassMove, None),
        (Family::Complex, _) => (Opcode::ComplexMove, None),
    };
    inputs.extend(second);
    (opcode, inputs)
}
