//! Brings a value to a unit's input: by forwarding, through a port, or by a move in a free slot of
//! an earlier word.

use backend::schedule::OpId;

use super::graph::{OpInput, Source};
use super::table::{FIRST_SPILL_LOCATION, ReservationTable};
use super::word::{FROM_COMPLEX, MemoryPort, Refusal, Role, Slot};
use crate::isa::{Input, Port0, Selector, Unit, latency, rules};

/// An input of some word that needs a value.
#[derive(Clone, Copy)]
pub struct Request {
    pub input: OpInput,
    pub at: usize,
    /// The first word that may fetch a mutable source.
    pub floor: usize,
    /// It is false for a `_b` field, which cannot name the complex unit.
    pub may_read_complex: bool,
}

impl ReservationTable {
    pub fn route(&mut self, request: Request) -> Result<Input, Refusal> {
        let selector = self.reach(request).or_else(|refusal| self.relay(request).ok_or(refusal))?;
        Ok(Input { selector, negate: request.input.negate })
    }

    /// Routes without adding a move. A refusal changes nothing.
    pub fn reach(&mut self, request: Request) -> Result<Selector, Refusal> {
        let Request { input: OpInput { source, .. }, at, .. } = request;
        let floor = if source.is_mutable() { request.floor } else { 0 };
        if let Some(selector) = self.forwarded(request, floor) {
            return Ok(selector);
        }
        match source {
            Source::Value(value) => self.fetch_from_location(value, at),
            Source::Constant(_) | Source::Uniform(_) => self.fetch_scalar(source, at),
            Source::Attribute { slot, lane } => {
                self.fetch_vector(Port0::Attribute(slot), lane, at, 0)
            }
            Source::Register(_) if at < floor => Err(rules::REGISTER_LATENCY),
            Source::Register(lane) => {
                self.fetch_vector(Port0::Register(lane / 4), lane % 4, at, floor)
            }
            Source::Memory { .. } if at < floor => Err(rules::TEMPORARY_LATENCY),
            Source::Memory { slot, lane, address_register } => {
                self.fetch_memory(MemoryPort::Slot { slot, address_register }, lane, at)
            }
        }
    }

    fn forwarded(&self, request: Request, floor: usize) -> Option<Selector> {
        let wanted = Some(request.input.source);
        for distance in [1, 2] {
            let earlier = request.at.checked_sub(distance).filter(|&it| it >= floor)?;
            let word = &self.words[earlier];
            let is_readable = |unit| match unit {
                Unit::Complex => distance == 1 && request.may_read_complex,
                _ => distance == 2 || !word.is_slow(unit),
            };
            let holds = |&unit: &Unit| word.results[unit as usize] == wanted && is_readable(unit);
            if let Some(unit) = Unit::ALL.into_iter().find(holds) {
                return Some(Selector::Forward(unit, distance as u8));
            }
        }
        None
    }

    /// Adds a move one or two words earlier. The older word comes first, as nothing else will use
    /// it.
    fn relay(&mut self, request: Request) -> Option<Selector> {
        [2, 1].into_iter().find_map(|distance| {
            let at = request.at.checked_sub(distance)?;
            let use_complex = distance == 1 && request.may_read_complex;
            let unit = self.add_move(Request { at, ..request }, use_complex).ok()?;
            Some(Selector::Forward(unit, distance as u8))
        })
    }

    /// Repeats a source that word `request.at` can reach, without its negation. A refusal changes
    /// nothing.
    pub fn add_move(&mut self, request: Request, use_complex: bool) -> Result<Unit, Refusal> {
        let unit = self.unit_for_carry(request.at, use_complex)?;
        let may_read_complex = self.words[request.at].unit_for_move(false, true) == Some(unit);
        let may_read_complex = may_read_complex || unit == Unit::Complex;
        let selector = self.reach(Request { may_read_complex, ..request })?;
        self.carry(request, unit, selector);
        Ok(unit)
    }

    pub fn unit_for_carry(&self, at: usize, use_complex: bool) -> Result<Unit, Refusal> {
        if use_complex && self.words[at].is_free(Unit::Complex) {
            return Ok(Unit::Complex);
        }
        self.words[at].unit_for_move(false, false).ok_or(rules::NO_MOVE)
    }

    pub fn carry(&mut self, Request { input, at, .. }: Request, unit: Unit, selector: Selector) {
        let slot = Slot::new(None, &[selector.into()], Role::Carry, input.node);
        self.fill(at, unit, slot, Some(input.source));
    }

    fn fetch_from_location(&mut self, value: OpId, at: usize) -> Result<Selector, Refusal> {
        let mut storage = self.value(value).storage.ok_or(rules::FORWARDING)?;
        let (location, stored) = (usize::from(storage.location), storage.stored as usize);
        let selector = if location < FIRST_SPILL_LOCATION {
            let (register, floor) =
                (Port0::Register((location / 4) as u8), stored + latency::REGISTER);
            if at < floor {
                return Err(rules::REGISTER_LATENCY);
            }
            self.fetch_vector(register, (location % 4) as u8, at, floor)?
        } else if at < stored + latency::TEMPORARY {
            return Err(rules::TEMPORARY_LATENCY);
        } else {
            let (slot, lane) = self.limits.spill_place(location);
            self.fetch_memory(MemoryPort::Slot { slot, address_register: 0 }, lane, at)?
        };
        storage.last_fetch = storage.last_fetch.max(at as u32);
        self.change_value(value).storage = Some(storage);
        Ok(selector)
    }

    /// Takes a port that already has the vector, or else the one that others need least.
    fn fetch_vector(
        &mut self,
        vector: Port0,
        lane: u8,
        at: usize,
        floor: usize,
    ) -> Result<Selector, Refusal> {
        let register = match vector {
            Port0::Register(register) => Some(register),
            Port0::Attribute(_) => None,
        };
        let (port0, port1) = (self.words[at].port0, self.words[at].port1);
        let earlier_port0 =
            (at > floor && self.limits.reads_earlier_port).then(|| self.words[at - 1].port0);
        if register.is_some() && port1 == register {
            Ok(Selector::Port1(lane))
        } else if port0 == Some(vector) {
            Ok(Selector::Port0(lane))
        } else if earlier_port0 == Some(Some(vector)) {
            Ok(Selector::EarlierPort0(lane))
        } else if register.is_some() && port1.is_none() {
            self.words.change(at).port1 = register;
            Ok(Selector::Port1(lane))
        } else if port0.is_none() {
            self.words.change(at).port0 = Some(vector);
            Ok(Selector::Port0(lane))
        } else if earlier_port0 == Some(None) {
            self.words.change(at - 1).port0 = Some(vector);
            Ok(Selector::EarlierPort0(lane))
        } else {
            Err(rules::READ_PORTS)
        }
    }

    fn fetch_scalar(&mut self, source: Source, at: usize) -> Result<Selector, Refusal> {
        if let Some(fixed) = &mut self.fixed_scalars {
            let (slot, lane) = fixed.place(source);
            return self.fetch_memory(MemoryPort::Slot { slot, address_register: 0 }, lane, at);
        }
        let MemoryPort::Scalars(mut scalars) = self.words[at].memory else {
            return Err(rules::MEMORY_PORT);
        };
        let index = scalars.iter().position(|it| it.is_none_or(|it| it == source));
        let index = index.ok_or(rules::MEMORY_PORT)?;
        if scalars[index].replace(source).is_none() {
            self.words.change(at).memory = MemoryPort::Scalars(scalars);
        }
        Ok(Selector::Memory(index as u8))
    }

    fn fetch_memory(&mut self, port: MemoryPort, lane: u8, at: usize) -> Result<Selector, Refusal> {
        match self.words[at].memory {
            MemoryPort::Scalars([None, ..]) => self.words.change(at).memory = port,
            current if current != port => return Err(rules::MEMORY_PORT),
            _ => {}
        }
        Ok(Selector::Memory(lane))
    }
}

pub fn reads_complex(input: Input) -> bool {
    input.selector == FROM_COMPLEX
}
