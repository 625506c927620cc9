//! One ALU group while it fills: whether an operation may join it, and if not, which rule says so.

use backend::schedule::OpId;
use smallvec::SmallVec;
use view::{Rule, Sort};

use super::ports::{Ports, Reads};
use crate::ir::{Alu, ConstantReads, Operand};
use crate::isa::{Chip, GROUP_LITERALS, LINE_CONSTANTS, Lock, Opcode, TRANS, Units, rules};

pub type Refusal = &'static Rule;

const VECTOR_SLOTS: u8 = 0b1111;
pub const ANY_CHANNEL: u8 = 0b1111;

/// The slots of a group that an operation can occupy.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// One slot, which may be a vector slot, slot t or either.
    Single { vector: bool, trans: bool },
    /// Exactly the slots in this mask.
    Fixed(u8),
    /// The same operation in at least this many slots from x on.
    Replicated(u8),
    /// A sum of this many products: a chain with its result in the lowest slot, or, unless its bits
    /// are exact, `DOT4` with the result anywhere.
    Dot { terms: u8, exact: bool },
}

impl Shape {
    pub fn of(chip: Chip, op: Opcode) -> Shape {
        match op.units(chip) {
            Units::Any => Shape::Single { vector: true, trans: true },
            Units::Trans => Shape::Single { vector: false, trans: true },
            Units::Vector | Units::Absent => Shape::Single { vector: true, trans: false },
            Units::First => Shape::Fixed(1),
            Units::Joined(slots) => Shape::Fixed(slots),
            Units::Replicated(copies) => Shape::Replicated(copies),
        }
    }

    /// The fewest slots that it takes.
    pub fn width(self) -> u8 {
        match self {
            Shape::Single { .. } => 1,
            Shape::Fixed(slots) => slots.count_ones() as u8,
            Shape::Replicated(width) | Shape::Dot { terms: width, .. } => width,
        }
    }

    /// The vector slots that it takes for a result in this channel.
    fn slots(self, channel: u8) -> Option<u8> {
        match self {
            Shape::Single { vector, .. } => vector.then_some(1 << channel),
            Shape::Fixed(slots) => (slots >> channel & 1 != 0).then_some(slots),
            Shape::Replicated(copies) => Some(((1 << copies) - 1) | 1 << channel),
            Shape::Dot { terms, .. } if channel + terms <= 4 => Some(((1 << terms) - 1) << channel),
            Shape::Dot { exact, .. } => (!exact).then_some(VECTOR_SLOTS),
        }
    }
}

/// An operation, or a fused chain of them, that is in the group or wants to be.
#[derive(Clone, Copy)]
pub struct Item {
    pub node: OpId,
    pub shape: Shape,
    /// The channels that its result may have.
    pub channels: u8,
    /// The number of a register that its result shares.
    pub register: Option<u32>,
    /// Results that live longer choose their channel first.
    pub lifetime: u32,
    pub reads: [Reads; 4],
    pub operations: u8,
}

/// Where in its group an item is.
#[derive(Clone, Copy, Default)]
pub struct Position {
    pub slots: u8,
    pub channel: u8,
    /// The bank swizzle of each of its operations.
    pub swizzles: [u8; 4],
}

/// The resources that do not depend on slots.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    literals: [u32; GROUP_LITERALS],
    pub literal_count: usize,
    pub constants: ConstantReads,
    parameter: Option<u8>,
    half_interpolation: bool,
    has_predicate: bool,
    accesses_local_memory: bool,
    pub has_kill: bool,
    pub loads_address: bool,
    pub uses_address: bool,
    /// The constant cache sets that the clause has locked, other than those for packed uniforms.
    pub locks: [Lock; 4],
}

impl Usage {
    pub fn with_locks(locks: [Lock; 4]) -> Self {
        Self { locks, ..Self::default() }
    }

    pub fn add(&mut self, alu: &Alu, uniforms_float: bool) -> Result<(), Refusal> {
        let require = |holds: bool, rule| if holds { Ok(()) } else { Err(rule) };
        for source in alu.sources() {
            match source.operand {
                Operand::Constant { buffer, index } => {
                    require(
                        self.constants.add(source.operand, uniforms_float),
                        rules::CONSTANT_PORTS,
                    )?;
                    if buffer != 0 || !uniforms_float {
                        let sets = &mut self.locks[..if uniforms_float { 2 } else { 4 }];
                        require(
                            lock(sets, buffer, (index / 4 / LINE_CONSTANTS) as u8),
                            rules::CACHE_LOCK,
                        )?;
                    }
                }
                Operand::Parameter { index, .. } => {
                    require(*self.parameter.get_or_insert(index) == index, rules::ONE_PARAMETER)?;
                }
                _ => {}
            }
            if let Some(bits) =
                source.literal().filter(|it| !self.literals[..self.literal_count].contains(it))
            {
                *self.literals.get_mut(self.literal_count).ok_or(rules::LITERALS)? = bits;
                self.literal_count += 1;
            }
        }
        if matches!(alu.op, Opcode::InterpX | Opcode::InterpZ) && alu.slot.is_multiple_of(2) {
            require(!std::mem::replace(&mut self.half_interpolation, true), rules::ONE_PARAMETER)?;
        } else if alu.dest.is_none() && (alu.is_kill() || alu.is_predicate()) {
            require(!std::mem::replace(&mut self.has_predicate, true), rules::ONE_PREDICATE)?;
            self.has_kill = alu.is_kill();
        }
        if alu.op.is_lds() || alu.pops_queue() {
            require(
                !std::mem::replace(&mut self.accesses_local_memory, true),
                rules::LOCAL_ACCESS,
            )?;
        }
        self.loads_address |= alu.op == Opcode::MovaInt;
        self.uses_address |= alu.index.is_some();
        require(!(self.loads_address && self.uses_address), rules::ADDRESS_REGISTER)
    }
}

/// Makes some set hold this line, if one does, can grow to, or is free.
pub fn lock(sets: &mut [Lock], bank: u8, line: u8) -> bool {
    let offset =
        |set: &Lock| (set.bank == bank).then(|| i32::from(line) - i32::from(set.first_line));
    if sets.iter().any(|set| offset(set).is_some_and(|it| (0..set.lines.into()).contains(&it))) {
        return true;
    }
    if let Some(set) =
        sets.iter_mut().find(|set| set.lines == 1 && matches!(offset(set), Some(1 | -1)))
    {
        (set.first_line, set.lines) = (set.first_line.min(line), 2);
        return true;
    }
    let free = sets.iter_mut().find(|set| set.lines == 0);
    free.map(|set| *set = Lock { bank, lines: 1, first_line: line, index: 0 }).is_some()
}

pub struct GroupBuilder {
    capacity: u8,
    pub usage: Usage,
    pub items: SmallVec<[Item; 5]>,
    pub positions: [Position; 5],
    /// The item in slot t.
    trans: Option<usize>,
    ports: Ports,
    filled: u8,
}

impl GroupBuilder {
    pub fn new(chip: Chip) -> Self {
        Self {
            capacity: chip.slots() as u8,
            usage: Usage::default(),
            items: SmallVec::new(),
            positions: [Position::default(); 5],
            trans: None,
            ports: Ports::default(),
            filled: 0,
        }
    }

    pub fn clear(&mut self, locks: [Lock; 4]) {
        self.items.clear();
        (self.usage, self.trans, self.ports, self.filled) =
            (Usage::with_locks(locks), None, Ports::default(), 0);
    }

    pub fn free_slots(&self) -> u8 {
        self.capacity - self.filled
    }

    /// Adds the item, moving others between slots if need be. `usage` already includes it, and
    /// the group [has room for](Self::has_room_for) it.
    pub fn add(&mut self, item: Item, usage: Usage) -> Result<(), Refusal> {
        self.items.push(item);
        let outcome = if self.position_newest() { Ok(()) } else { self.arrange() };
        match outcome {
            Ok(()) => (self.usage, self.filled) = (usage, self.filled + item.shape.width()),
            Err(_) => self.items.truncate(self.items.len() - 1),
        }
        outcome
    }

    /// Handles the common case, in which a slot and read ports are free and nothing has to move.
    fn position_newest(&mut self) -> bool {
        let newest = self.items.len() - 1;
        let Item { shape: Shape::Single { vector, trans }, channels, register, .. } =
            self.items[newest]
        else {
            return false;
        };
        let earlier = || self.items[..newest].iter().zip(&self.positions);
        let taken = earlier().fold(0, |slots, (_, position)| slots | position.slots);
        let siblings =
            earlier().filter(|(item, _)| register.is_some() && item.register == register);
        let channels =
            siblings.fold(channels, |free, (_, position)| free & !(1 << position.channel));
        let free = if vector { channels & VECTOR_SLOTS & !taken } else { 0 };
        let has_trans = trans && self.capacity > 4 && self.trans.is_none() && channels != 0;
        let (slots, channel, in_trans) = match free {
            1.. => (1 << free.trailing_zeros(), free.trailing_zeros(), self.trans),
            0 if has_trans && (!vector || taken == VECTOR_SLOTS) => {
                (1 << TRANS, channels.trailing_zeros(), Some(newest))
            }
            0 => return false,
        };
        let fits = self.ports.reserve(&self.items, newest, in_trans, &mut self.positions);
        if fits {
            let position = &mut self.positions[newest];
            (position.slots, position.channel, self.trans) = (slots, channel as u8, in_trans);
        }
        fits
    }

    /// A quick test of whether an operation of this shape could join, whatever it reads.
    pub fn has_room_for(&self, shape: Shape) -> bool {
        let needs_trans = |shape| matches!(shape, Shape::Single { vector: false, .. });
        let may_trans = |shape| matches!(shape, Shape::Single { trans: true, .. });
        let shapes = || self.items.iter().map(|item| item.shape).chain([shape]);
        let vector_only: u8 = shapes().filter(|&it| !may_trans(it)).map(Shape::width).sum();
        shape.width() <= self.free_slots()
            && vector_only <= 4
            && shapes().filter(|&it| needs_trans(it)).count() <= 1
    }

    /// The ports depend only on which item is in slot t, so each choice of that is tried in turn.
    fn arrange(&mut self) -> Result<(), Refusal> {
        if !Ports::may_fit(&self.items) {
            return Err(rules::READ_PORTS);
        }
        let newest = self.items.len() - 1;
        let current = self.trans;
        let others = (0..self.items.len()).rev().map(Some).filter(move |&it| it != current);
        let choices =
            std::iter::once(current).chain(others.take(5 * usize::from(self.capacity - 4)));
        let mut refusal = rules::SLOTS;
        for trans in choices {
            let mut positions = self.positions;
            let takes_trans =
                |index: usize| matches!(self.items[index].shape, Shape::Single { trans: true, .. });
            if !trans.is_none_or(takes_trans)
                || !self.position_all(trans, [0, 1, 2, 3], &mut positions)
            {
                continue;
            }
            let keeps_others =
                trans == self.trans || (self.trans.is_none() && trans == Some(newest));
            let mut ports = self.ports;
            let mut found =
                keeps_others && ports.reserve(&self.items, newest, trans, &mut positions);
            if !found {
                ports = Ports::default();
                found = ports.reserve(&self.items, 0, trans, &mut positions);
            }
            if found {
                (self.trans, self.ports, self.positions) = (trans, ports, positions);
                return Ok(());
            }
            let is_constants = trans.is_some_and(|index| !self.items[index].reads[0].suits_trans());
            refusal = if is_constants && refusal != rules::READ_PORTS {
                rules::TRANS_CONSTANTS
            } else {
                rules::READ_PORTS
            };
        }
        Err(refusal)
    }

    /// Settles the channels, trying them in this order for each item.
    pub fn choose_channels(&mut self, preference: [u8; 4]) {
        let mut positions = self.positions;
        if self.position_all(self.trans, preference, &mut positions) {
            self.positions = positions;
        }
    }

    fn position_all(
        &self,
        trans: Option<usize>,
        preference: [u8; 4],
        positions: &mut [Position; 5],
    ) -> bool {
        let mut order = [0, 1, 2, 3, 4];
        let order = &mut order[..self.items.len()];
        let vector_items = order.iter().filter(|&&index| Some(index) != trans);
        if vector_items.map(|&index| self.items[index].shape.width()).sum::<u8>() > 4 {
            return false;
        }
        let mut ranks = [0; 5];
        for (index, item) in self.items.iter().enumerate() {
            let is_loose = item.shape.width() == 1 && item.channels.count_ones() > 1;
            let class = 2 * u64::from(Some(index) == trans) + u64::from(is_loose);
            ranks[index] = class << 32 | u64::from(u32::MAX - item.lifetime);
        }
        order.order_by_key(|&index| ranks[index]);
        self.position_from(order, 0, (trans, preference), 0, positions)
    }

    fn position_from(
        &self,
        order: &[usize],
        next: usize,
        choice @ (trans, preference): (Option<usize>, [u8; 4]),
        taken: u8,
        positions: &mut [Position; 5],
    ) -> bool {
        let Some(&index) = order.get(next) else { return true };
        let item = &self.items[index];
        let siblings = order[..next]
            .iter()
            .filter(|&&it| item.register.is_some() && self.items[it].register == item.register);
        let channels =
            siblings.fold(item.channels, |channels, &it| channels & !(1 << positions[it].channel));
        // A lone operation in a vector slot has the slot of its channel, and never wastes one.
        if let (Shape::Single { vector, .. }, false) = (item.shape, Some(index) == trans) {
            let free = if vector { channels & !taken } else { 0 };
            return preference.into_iter().filter(|channel| free >> channel & 1 != 0).any(
                |channel| {
                    (positions[index].slots, positions[index].channel) = (1 << channel, channel);
                    self.position_from(order, next + 1, choice, taken | 1 << channel, positions)
                },
            );
        }
        // Positions that waste a slot, on padding or on a NOP that pushes the item into t, come
        // last.
        for wasteful in [false, true] {
            for channel in preference.into_iter().filter(|channel| channels >> channel & 1 != 0) {
                let (slots, wastes) = if Some(index) == trans {
                    (1 << TRANS, item.shape.slots(channel).is_some() && taken >> channel & 1 == 0)
                } else {
                    let Some(slots) = item.shape.slots(channel) else { continue };
                    (slots, slots.count_ones() as u8 > item.shape.width())
                };
                if wastes == wasteful && slots & taken == 0 {
                    (positions[index].slots, positions[index].channel) = (slots, channel);
                    if self.position_from(order, next + 1, choice, taken | slots, positions) {
                        return true;
                    }
                }
            }
        }
        false
    }
}
