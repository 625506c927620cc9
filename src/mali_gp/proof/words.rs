//! Describes decoded words, with their forwarding distances and the latencies of their stores.
//!
//! A branch empties the pipeline, but running on into a branch's target does not. So a block starts
//! at each place that a branch leads to, and goes on to the next branch even through other blocks.

use std::ops::Range;

use backend::proof::{Builder, Exit, Site, Term, Unproved};
use base::machine::{Storage, StorageKind};
use smallvec::SmallVec;
use view::IntoTree;

use super::operations::{self, MemoryMap};
use crate::ir::assembly::{Assembly, Purpose};
use crate::ir::{Op, Program};
use crate::isa::{
    Destination, Family, Input, Instruction, Opcode, Port0, Selector, Unit, field, latency,
};

/// A store is described as if it took effect at once, and hides its target until it has landed.
struct InFlight {
    target: Target,
    lane: u8,
    /// The first word that can read it.
    lands: usize,
}

enum Target {
    Cell(Storage),
    Memory { array: Range<usize>, address: Term },
}

struct Describer<'a> {
    builder: &'a mut Builder,
    source: &'a Program,
    assembly: &'a Assembly,
    memory: &'a MemoryMap,
    at: usize,
    word: Instruction,
    /// Each unit's result, one and two words back.
    results: [[Term; 6]; 2],
    /// The result that `complex1` is still computing.
    unfinished: Option<Term>,
    earlier_port0: [Term; 4],
    in_flight: Vec<InFlight>,
}

fn address_register(number: usize) -> Storage {
    Storage::numbered(StorageKind::Register, "addr", number as u32)
}

/// The notes of `assembly` only say which array a store is meant for. If that is wrong, the proof
/// fails.
pub fn describe(
    builder: &mut Builder,
    (source, assembly): (&Program, &Assembly),
    words: &[Instruction],
    memory: &MemoryMap,
) -> Result<(), Unproved> {
    let exits = (1..).zip(words).filter_map(|(next, word)| Some([word.branch_target()?, next]));
    let starts = exits.flatten().chain([0]).into_set();
    for &start in starts.range(..=words.len()) {
        let mut describer = Describer {
            builder,
            source,
            assembly,
            memory,
            at: start,
            word: Instruction::EMPTY,
            results: [[Term::UNDEFINED; 6]; 2],
            unfinished: None,
            earlier_port0: [Term::UNDEFINED; 4],
            in_flight: Vec::new(),
        };
        let mut exit = Exit::Stop;
        for (at, &word) in words.iter().enumerate().skip(start) {
            (describer.at, describer.word) = (at, word);
            describer.run_word()?;
            if let Some(target) = word.branch_target() {
                exit = Exit::Branch(describer.results[0][Unit::Pass as usize], [target, at + 1]);
                describer.lose_stores_in_flight();
                break;
            }
        }
        builder.end_block(start, exit)?;
    }
    Ok(())
}

impl Describer<'_> {
    fn enter(&mut self, unit: &'static str) {
        self.builder.site = Site { noun: "word", number: self.at as u32, unit };
    }

    fn unsupported(&self, what: &'static str) -> Unproved {
        Unproved::Unsupported(self.builder.site, what)
    }

    /// Keeps a value under a name that no other word uses.
    fn hold(&mut self, name: &'static str, number: usize, lane: u8, value: Term) -> Term {
        let storage = Storage::numbered(StorageKind::Pipeline(2), name, number as u32);
        self.builder.hold(storage, lane, value)
    }

    fn run_word(&mut self) -> Result<(), Unproved> {
        let (word, at) = (self.word, self.at);
        self.enter("port 0");
        let port0 = [0, 1, 2, 3].map(|lane| {
            let value = match word.port0() {
                Port0::Attribute(slot) => operations::attribute(self.builder, slot, lane),
                Port0::Register(number) => self.landed(operations::register(number), lane),
            };
            self.hold("port0@", at, lane, value)
        });
        let mut results = [Term::UNDEFINED; 6];
        for (unit, operation) in word.operations() {
            self.enter(unit.name());
            let opcode = operation.opcode.map_err(|_| self.unsupported("an unknown opcode"))?;
            let inputs = operation.inputs.iter().map(|&input| self.read(port0, unit, input));
            let inputs: SmallVec<[Term; 4]> = inputs.collect::<Result<_, _>>()?;
            let value = operations::compute(self.builder, opcode, &inputs);
            results[unit as usize] = self.hold("^", 6 * at + unit as usize, Builder::WHOLE, value);
        }
        let mut take = |unit: Unit| std::mem::replace(&mut results[unit as usize], Term::UNDEFINED);
        let finished = self.unfinished.take();
        if word.opcode(Family::Multipliers) == Ok(Opcode::Complex1) {
            self.unfinished = Some(take(Unit::Mul0));
        }
        if let Some(number) = word.opcode(Family::Complex).ok().and_then(Opcode::address_register) {
            let latency = if number == 0 { 0 } else { latency::ADDRESS };
            self.write(address_register(number), Builder::WHOLE, take(Unit::Complex), latency);
        }
        self.enter("store");
        for (destination, lane, unit) in word.stores() {
            self.store(destination, lane, results[unit as usize])?;
        }
        (self.results, self.earlier_port0) = ([results, self.results[0]], port0);
        if let Some(finished) = finished {
            self.results[1][Unit::Mul0 as usize] = finished;
        }
        self.in_flight.retain(|store| store.lands > at + 1);
        Ok(())
    }

    fn read(&mut self, port0: [Term; 4], unit: Unit, input: Input) -> Result<Term, Unproved> {
        let value = match input.selector {
            Selector::Port0(lane) => port0[usize::from(lane)],
            Selector::EarlierPort0(lane) => self.earlier_port0[usize::from(lane)],
            Selector::Port1(lane) => {
                self.landed(operations::register(self.word.get(field::PORT1_ADDRESS) as u8), lane)
            }
            Selector::Memory(lane) => self.fetch(lane)?,
            Selector::Forward(unit, distance) => {
                self.results[usize::from(distance) - 1][unit as usize]
            }
            Selector::Identity => {
                self.builder.constant(f32::from(Family::of(unit) != Family::Adders).to_bits())
            }
            Selector::Unused | Selector::Unknown(_) => {
                return Err(self.unsupported("an input that names nothing"));
            }
        };
        Ok(self.builder.modified(value, false, input.negate))
    }

    /// Reads a register, which holds nothing while a store to it is on its way.
    fn landed(&mut self, storage: Storage, lane: u8) -> Term {
        let hides = |it: &InFlight| {
            it.lane == lane && matches!(it.target, Target::Cell(it) if it == storage)
        };
        match self.in_flight.iter().any(hides) {
            true => Term::UNDEFINED,
            false => self.builder.read(storage, lane),
        }
    }

    fn fetch(&mut self, lane: u8) -> Result<Term, Unproved> {
        let (slot, layout) = (self.word.get(field::MEMORY_ADDRESS) as usize, &self.assembly.layout);
        let index = self.word.memory_index().map_err(|_| self.unsupported("an unknown index"))?;
        let stores = self.in_flight.iter().filter_map(|store| match &store.target {
            Target::Memory { array, address } if store.lane == lane && array.contains(&slot) => {
                Some(*address)
            }
            _ => None,
        });
        let addresses: Vec<Term> = stores.collect();
        let Some(index) = index else {
            let value = operations::memory(self.builder, layout, slot, lane);
            return Ok(addresses.into_iter().fold(value, |value, address| {
                self.builder.if_index_is(address, slot as i64, [Term::UNDEFINED, value])
            }));
        };
        let array = self.memory.array_at(slot).ok_or(self.unsupported("an index into no array"))?;
        let index = self.landed(address_register(index), Builder::WHOLE);
        let value = operations::load(self.builder, layout, array, (slot, index, lane));
        Ok(if addresses.is_empty() { value } else { Term::UNDEFINED })
    }

    fn write(&mut self, storage: Storage, lane: u8, value: Term, latency: usize) {
        self.builder.write(storage, lane, value);
        if latency > 0 {
            let (target, lands) = (Target::Cell(storage), self.at + latency);
            self.in_flight.push(InFlight { target, lane, lands });
        }
    }

    fn store(&mut self, destination: Destination, lane: u8, value: Term) -> Result<(), Unproved> {
        match destination {
            Destination::Varying(number) => self.write(operations::varying(number), lane, value, 0),
            Destination::Register(number) => {
                self.write(operations::register(number), lane, value, latency::REGISTER);
            }
            Destination::Temporary => {
                let array = self.intended_array(lane).ok_or(self.unsupported("a stray store"))?;
                let address = self.builder.read(address_register(0), Builder::WHOLE);
                let address = self.hold("addr0@", self.at, Builder::WHOLE, address);
                operations::store(self.builder, array.clone(), (address, lane), value);
                let (target, lands) =
                    (Target::Memory { array, address }, self.at + latency::TEMPORARY);
                self.in_flight.push(InFlight { target, lane, lands });
            }
        }
        Ok(())
    }

    fn intended_array(&self, lane: u8) -> Option<Range<usize>> {
        let note = self.assembly.notes.get(self.at)?.stores[usize::from(lane)]?;
        let array = match (note.purpose, self.source[note.node].op) {
            (Purpose::Spill, _) => self.assembly.spill_slots.clone(),
            (_, Op::StoreTemporary { array, .. }) => self.memory.array_at(array.into())?,
            _ => return None,
        };
        // What the driver uploads is described as never changing.
        (4 * array.start >= self.assembly.layout.uniforms.len()).then_some(array)
    }

    fn lose_stores_in_flight(&mut self) {
        for InFlight { target, lane, .. } in self.in_flight.drain(..) {
            match target {
                Target::Cell(storage) => self.builder.write(storage, lane, Term::UNDEFINED),
                Target::Memory { array, address } => {
                    operations::store(self.builder, array, (address, lane), Term::UNDEFINED);
                }
            }
        }
    }
}
