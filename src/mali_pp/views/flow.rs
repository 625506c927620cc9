//! What each unit of an instruction reads and writes.

use backend::flow::{Effect, Flow, FlowInstruction, Place, Reads, Sink};
use base::machine::Binding;
use base::trace::Origin;
use nir::mask_lanes;
use view::TransferKind;

use super::offset_label;
use crate::code::PixelCode;
use crate::import::looks_like_spill_or_fill;
use crate::isa::{
    Access, Address, Alu, Condition, LANES, Opcode, Operand, Operation, Preparation, REGISTERS,
    Texture, Unit, Varying, VaryingInput,
};

/// Places are numbered in this order: the sixteen numbered registers, three pipeline values that
/// have no register number, and the stack.
const VECTOR_PRODUCT: u8 = 16;
const SCALAR_PRODUCT: u8 = 17;
const COORDINATE: u8 = 18;
/// This one place stands for every stack scalar that is indexed at run time, or lies too deep to be
/// tracked.
const ANY_STACK: u32 = 4 * 19;
const TRACKED_STACK_DEPTH: i64 = 1024;

fn place(vector: u8, lane: u8) -> Place {
    Place::from_u32(4 * u32::from(vector) + u32::from(lane))
}

fn place_name(place: Place) -> String {
    let Some(depth) = place.as_u32().checked_sub(ANY_STACK) else {
        let (vector, lane) = (place.as_u32() as usize / 4, LANES[place.as_u32() as usize % 4]);
        let pipeline = ["^const0", "^const1", "^texture", "^uniform", "^v0", "^s0", "^discard"];
        return match vector.checked_sub(12) {
            Some(index) => format!("{}.{lane}", pipeline[index]),
            None => format!("${vector}.{lane}"),
        };
    };
    match -i64::from(depth) {
        0 => "the stack".to_owned(),
        position => {
            let (slot, lane) = (position.div_euclid(4), LANES[position.rem_euclid(4) as usize]);
            format!("temporary {slot}.{lane}")
        }
    }
}

fn read(operand: &Operand, lane: u8) -> Place {
    place(operand.register, operand.selectors[usize::from(lane)])
}

/// The place of a stack scalar, or `None` if the words do not determine which one is accessed.
fn stack_place(address: &Address, lane: u8) -> Option<Place> {
    let depth = -(i64::from(address.index) * i64::from(address.lanes) + i64::from(lane));
    let is_known = address.offset.is_none() && (1..TRACKED_STACK_DEPTH).contains(&depth);
    is_known.then(|| Place::from_u32(ANY_STACK + depth as u32))
}

pub fn flow(code: &PixelCode) -> Flow {
    let instruction = |index: usize| {
        let decoded = &code.instructions[index];
        let mut effects = Vec::new();
        for unit in Unit::in_pipeline_order() {
            let operation = decoded.instruction.get(unit);
            if let Some((operation, origin)) = operation.zip(code.origins[index][unit as usize]) {
                Effects { unit, origin, list: &mut effects }.operation(operation);
            }
        }
        effects.extend(outputs(code, index));
        let following = decoded.instruction.falls_through().then_some(index + 1);
        FlowInstruction {
            at: decoded.offset,
            label: offset_label(decoded),
            title: format!("the instruction at offset {}", decoded.offset),
            next: following.into_iter().chain(code.branch_target(index)).collect(),
            effects,
        }
    };
    Flow {
        instructions: (0..code.instructions.len()).map(instruction).collect(),
        register_lanes: 4 * u32::from(REGISTERS),
        given: vec![Place::from_u32(ANY_STACK)],
        place_name,
    }
}

/// The reads of the output registers by an instruction that stops without discarding.
fn outputs(code: &PixelCode, index: usize) -> Vec<Effect> {
    let instruction = &code.instructions[index].instruction;
    let last = instruction.iter().map(|(unit, _)| unit).filter(|&it| it < Unit::Constant0).last();
    if !instruction.stop || instruction.discards() {
        return Vec::new();
    }
    let Some(unit) = last else { return Vec::new() };
    let Some(origin) = code.origins[index][unit as usize] else { return Vec::new() };
    let effect = |read, sink| {
        Effect::new((u8::MAX, Unit::COUNT as u8), origin, Reads::from_slice(&[read]), sink)
    };
    // Bare words declare no outputs, so the last value that they compute is assumed to be one.
    if code.interface.outputs.is_empty() {
        let last = instruction.get(unit).and_then(Operation::writes).unwrap_or_default();
        let lanes = mask_lanes(last.mask).map(|lane| place(last.register, lane));
        return lanes.map(|lane| effect(lane, Sink::Memory)).collect();
    }
    let bindings = code.layout.outputs.iter().filter(|it| it.slot < REGISTERS.into());
    let register = |it: &Binding| place(it.slot as u8, it.lane & 3);
    bindings.map(|it| effect(register(it), Sink::Output(it.location, it.component))).collect()
}

/// Collects the effects of one unit.
struct Effects<'a> {
    unit: Unit,
    origin: Origin,
    list: &'a mut Vec<Effect>,
}

impl Effects<'_> {
    fn add(&mut self, lane: u8, reads: impl IntoIterator<Item = Place>, sink: Sink) {
        let (slot, reads) = ((self.unit.stage(), self.unit as u8), reads.into_iter().collect());
        self.list.push(Effect { lane, ..Effect::new(slot, self.origin, reads, sink) });
    }

    fn address(&mut self, offset: Option<Operand>) {
        offset.iter().for_each(|offset| self.add(0, [read(offset, 0)], Sink::Address));
    }

    fn fill_pipeline_register(&mut self, reads: impl Fn(u8) -> Reads) {
        let register = self.unit.pipeline_register().expect("the unit has a pipeline register");
        (0..4).for_each(|lane| self.add(lane, reads(lane), Sink::Write(place(register, lane))));
    }

    fn operation(&mut self, operation: &Operation) {
        let first = self.list.len();
        match operation {
            Operation::Constant(_) => self.fill_pipeline_register(|_| Reads::new()),
            Operation::Varying(load) => self.varying(load),
            Operation::Texture(fetch) => self.texture(fetch),
            Operation::Load(Access { memory, address, .. }) => {
                self.address(address.offset);
                let is_stack = |lane| *memory == Access::STACK && lane < address.lanes;
                let cell = |lane| stack_place(address, lane).unwrap_or(Place::from_u32(ANY_STACK));
                self.fill_pipeline_register(|it| {
                    is_stack(it).then(|| cell(it)).into_iter().collect()
                });
            }
            Operation::Alu(alu) => self.arithmetic(alu),
            Operation::Store(store) if !store.reads_framebuffer() => self.store(store),
            Operation::Store(_) => {
                let lanes = operation.writes().unwrap_or_default();
                let sink = |lane| Sink::Write(place(lanes.register, lane));
                mask_lanes(lanes.mask).for_each(|lane| self.add(lane, [], sink(lane)));
            }
            Operation::Branch(branch) if branch.condition == Condition::ALWAYS => {}
            Operation::Branch(branch) => {
                self.add(0, [read(&branch.a, 0), read(&branch.b, 0)], Sink::Condition);
            }
        }
        if looks_like_spill_or_fill(operation)
            && let Some(effect) = self.list.get_mut(first)
        {
            let is_load = self.unit == Unit::Load;
            effect.transfer = Some(if is_load { TransferKind::Fill } else { TransferKind::Spill });
        }
    }

    fn varying(&mut self, load: &Varying) {
        if load.input() == VaryingInput::Memory {
            self.address(load.address.offset);
        }
        let divisors: &[u8] = match load.preparation() {
            Preparation::DivideByZ => &[2],
            Preparation::DivideByW => &[3],
            Preparation::Cube | Preparation::Normalize => &[0, 1, 2],
            Preparation::None | Preparation::Unknown => &[],
        };
        for lane in 0..4 {
            let mut reads = Reads::new();
            if load.input() == VaryingInput::Register {
                reads.extend([lane].iter().chain(divisors).map(|&it| read(&load.source, it)));
            }
            self.add(lane, reads.clone(), Sink::Write(place(COORDINATE, lane)));
            if load.destination.register < REGISTERS && load.destination.mask >> lane & 1 != 0 {
                self.add(lane, reads, Sink::Write(place(load.destination.register, lane)));
            }
        }
    }

    /// The words do not give the texture's dimension, so only the first coordinate counts as read.
    fn texture(&mut self, fetch: &Texture) {
        self.address(fetch.sampler_offset);
        let level = fetch.level.map(|level| read(&level, 0));
        self.fill_pipeline_register(|_| [place(COORDINATE, 0)].into_iter().chain(level).collect());
    }

    fn arithmetic(&mut self, alu: &Alu) {
        let (unit, opcode) = (self.unit, alu.opcode(self.unit).unwrap_or(Opcode::Mov));
        let reads = |lane: u8| {
            let a = |lane: u8| match (alu.forwarded, unit) {
                (false, _) => read(&alu.a, lane),
                (true, Unit::VectorAdd) => {
                    place(VECTOR_PRODUCT, alu.a.selectors[usize::from(lane)])
                }
                (true, _) => place(SCALAR_PRODUCT, 0),
            };
            let b = (opcode.operands() == 2).then(|| read(&alu.b, lane));
            let condition = (opcode == Opcode::Select).then(|| place(SCALAR_PRODUCT, 0));
            mask_lanes(opcode.summed_lanes().unwrap_or(1 << lane)).map(a).chain(b).chain(condition)
        };
        let (product, mask) = match unit {
            Unit::VectorMultiply => (VECTOR_PRODUCT, 15),
            Unit::ScalarMultiply => (SCALAR_PRODUCT, 1),
            _ => (0, 0),
        };
        for (vector, mask) in [(product, mask), (alu.destination.register, alu.destination.mask)] {
            for lane in mask_lanes(mask) {
                self.add(lane, reads(lane), Sink::Write(place(vector, lane)));
            }
        }
    }

    fn store(&mut self, Access { address, data, .. }: &Access) {
        self.address(address.offset);
        for lane in 0..address.lanes {
            let sink = stack_place(address, lane).map(Sink::Write);
            let sink = sink.unwrap_or(Sink::MayWrite(Place::from_u32(ANY_STACK)));
            self.add(lane, [read(data, lane)], sink);
        }
    }
}
