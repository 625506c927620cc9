//! A word while it is being filled: what each unit, port and store has been given.

use view::Rule;

use super::graph::Source;
use crate::ir::NodeId;
use crate::isa::{Destination, Input, Opcode, Port0, Selector, Unit, rules};

/// The rule that keeps something out of a word.
pub type Refusal = &'static Rule;

/// Why a slot is filled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It stands for its node.
    Operation,
    /// A further part of its node's work: a later step of a function, or a store's address.
    Step,
    /// The second multiplier, under an operation that takes both.
    Partner,
    /// A move that the scheduler added to carry its node's value.
    Carry,
    /// The address of a spill of its node's value.
    Spill,
}

#[derive(Clone, Copy, Debug)]
pub struct Slot {
    /// `None` for a move, whose encoding depends on the unit and on the other adder.
    pub opcode: Option<Opcode>,
    /// Those beyond the operation's are unused. A memory lane is an index into
    /// [`MemoryPort::Scalars`].
    pub inputs: [Input; 4],
    pub role: Role,
    pub node: NodeId,
}

impl Slot {
    pub fn new(opcode: Option<Opcode>, given: &[Input], role: Role, node: NodeId) -> Self {
        let mut inputs = [Selector::Unused.into(); 4];
        inputs[..given.len()].copy_from_slice(given);
        Self { opcode, inputs, role, node }
    }

    /// Whether the other adder may have this opcode.
    fn tolerates(&self, opcode: Opcode) -> bool {
        match self.opcode {
            Some(own) => own == opcode,
            None => can_move_under(opcode, self.inputs[0].selector == FROM_COMPLEX),
        }
    }
}

pub const FROM_COMPLEX: Selector = Selector::Forward(Unit::Complex, 1);

/// min(x, x) and max(x, x) are moves too, but a second input cannot read the complex unit.
fn can_move_under(opcode: Opcode, reads_complex: bool) -> bool {
    opcode == Opcode::Add || (matches!(opcode, Opcode::Min | Opcode::Max) && !reads_complex)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryPort {
    /// Constants and uniforms that will be put in one vec4 after scheduling.
    Scalars([Option<Source>; 4]),
    Slot {
        slot: u16,
        address_register: u8,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Store {
    pub unit: Unit,
    pub node: NodeId,
    /// `Operation` for a store that the program has, or else why its node's value is stored.
    pub role: Role,
}

#[derive(Clone, Copy, Debug)]
pub struct Word {
    pub slots: [Option<Slot>; 6],
    /// What can be read from each unit afterwards.
    pub results: [Option<Source>; 6],
    pub port0: Option<Port0>,
    pub port1: Option<u8>,
    pub memory: MemoryPort,
    pub destinations: [Option<Destination>; 2],
    pub stores: [Option<Store>; 4],
    /// What the complex unit puts in `addr0`.
    pub store_address: Option<Source>,
}

impl Word {
    pub const EMPTY: Word = Word {
        slots: [None; 6],
        results: [None; 6],
        port0: None,
        port1: None,
        memory: MemoryPort::Scalars([None; 4]),
        destinations: [None; 2],
        stores: [None; 4],
        store_address: None,
    };

    pub fn is_free(&self, unit: Unit) -> bool {
        self.slots[unit as usize].is_none()
    }

    /// The refusal says what holds the unit.
    pub fn require_free(&self, unit: Unit) -> Result<(), Refusal> {
        let is_select =
            || self.slots[Unit::Mul0 as usize].is_some_and(|it| it.opcode == Some(Opcode::Select));
        match &self.slots[unit as usize] {
            None => Ok(()),
            Some(Slot { role: Role::Carry, .. }) => Err(rules::UNIT_CARRIES),
            Some(Slot { role: Role::Partner, .. }) if is_select() => Err(rules::BOTH_MULTIPLIERS),
            Some(Slot { role: Role::Partner | Role::Step, .. }) if unit != Unit::Complex => {
                Err(rules::UNIT_IN_FUNCTION)
            }
            Some(_) => Err(rules::UNIT_TAKEN),
        }
    }

    pub fn has_both_multipliers(&self) -> bool {
        self.is_free(Unit::Mul0) && self.is_free(Unit::Mul1)
    }

    /// Whether the unit's result takes two words.
    pub fn is_slow(&self, unit: Unit) -> bool {
        self.slots[unit as usize].as_ref().is_some_and(|slot| slot.opcode == Some(Opcode::Complex1))
    }

    pub fn adder_opcode(&self) -> Opcode {
        self.slots[..2].iter().flatten().find_map(|slot| slot.opcode).unwrap_or(Opcode::Add)
    }

    /// A unit that is free for an operation of the adders or multipliers.
    pub fn unit_for(&self, opcode: Opcode) -> Result<Unit, Refusal> {
        match opcode {
            Opcode::Select if self.has_both_multipliers() => Ok(Unit::Mul0),
            Opcode::Select => Err(rules::BOTH_MULTIPLIERS),
            // Only m0 can start a function, so it is taken last.
            Opcode::Mul => [Unit::Mul1, Unit::Mul0]
                .into_iter()
                .find(|&it| self.is_free(it))
                .ok_or(rules::UNIT_BUSY),
            _ => match (&self.slots[0], &self.slots[1]) {
                (None, None) => Ok(Unit::Add0),
                (Some(other), None) if other.tolerates(opcode) => Ok(Unit::Add1),
                (None, Some(other)) if other.tolerates(opcode) => Ok(Unit::Add0),
                (Some(_), Some(_)) => Err(rules::UNIT_BUSY),
                _ => Err(rules::SHARED_OPCODE),
            },
        }
    }

    /// The least valuable unit, other than the complex unit, that is free for a move.
    pub fn unit_for_move(&self, negate: bool, reads_complex: bool) -> Option<Unit> {
        if !negate && self.is_free(Unit::Pass) {
            return Some(Unit::Pass);
        }
        let adder = [Unit::Add0, Unit::Add1].into_iter().find(|&unit| self.is_free(unit));
        let adder = if can_move_under(self.adder_opcode(), reads_complex) { adder } else { None };
        adder.or_else(|| self.unit_for(Opcode::Mul).ok())
    }

    /// `unit`, if it is free for an operation that its family can do.
    pub fn named_unit(&self, unit: Unit, opcode: Opcode) -> Result<Unit, Refusal> {
        self.require_free(unit)?;
        self.unit_for(opcode).map(|_| unit)
    }

    /// Whether a free unit can move a value while the other adder keeps its opcode.
    pub fn can_move_on(&self, unit: Unit, reads_complex: bool) -> bool {
        !matches!(unit, Unit::Add0 | Unit::Add1)
            || can_move_under(self.adder_opcode(), reads_complex)
    }

    /// The unit from which a store can take `source`.
    pub fn storable(&self, source: Source) -> Option<Unit> {
        let holds =
            |&unit: &Unit| self.results[unit as usize] == Some(source) && !self.is_slow(unit);
        Unit::ALL.into_iter().find(holds)
    }

    pub fn can_store(&self, destination: Destination, lane: u8) -> bool {
        self.stores[usize::from(lane)].is_none()
            && self.destinations[usize::from(lane / 2)].is_none_or(|it| it == destination)
    }

    pub fn add_store(&mut self, destination: Destination, lane: u8, store: Store) {
        self.destinations[usize::from(lane / 2)] = Some(destination);
        self.stores[usize::from(lane)] = Some(store);
    }
}

/// The planted fault: arithmetic reads from one word back what was made two words back. It spares
/// the inputs that would then be illegal, so that only running the code shows it.
pub fn shorten_forwarding(words: &mut [Word]) {
    let is_plain = |slot: &Slot| matches!(slot.opcode, None | Some(Opcode::Add | Opcode::Mul));
    for at in 1..words.len() {
        let earlier = words[at - 1].slots;
        let readers =
            words[at].slots.iter_mut().flatten().filter(|slot| slot.role == Role::Operation);
        for input in readers.filter(|slot| is_plain(slot)).flat_map(|slot| &mut slot.inputs) {
            if let Selector::Forward(unit, 2) = input.selector
                && earlier[unit as usize]
                    .is_some_and(|it| it.role == Role::Operation && is_plain(&it))
            {
                input.selector = Selector::Forward(unit, 1);
            }
        }
    }
}
