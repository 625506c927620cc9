//! The terms of fetches, exports and stores, for sfn and for machine words alike.

use std::collections::VecDeque;
use std::ops::Range;

use backend::proof::{Builder, Laws, Operator, Term};
use base::machine::{Layout, Storage, StorageKind};
use nir::mask_lanes;

use crate::isa::fields::{fetch, scratch, texture, vertex};
use crate::isa::{ExportKind, FetchOp, Format, Opcode, Word};

pub type Vector = [Term; 4];

/// Memory that other invocations see is one term, which holds all that was done to it in order.
const LOCAL_MEMORY: Storage = Storage::named(StorageKind::Output, "local memory");
const STREAM: Storage = Storage::named(StorageKind::Output, "the output ring");

/// What the selector `_` gives. It is a value of its own, because nothing else may take its place.
pub fn masked(builder: &mut Builder) -> Term {
    builder.apply(Operator::new("masked"), &[])
}

pub fn start(builder: &mut Builder) {
    let empty = builder.apply(Operator::new("initial contents"), &[]);
    [LOCAL_MEMORY, STREAM].into_iter().for_each(|it| builder.write(it, Builder::WHOLE, empty));
}

fn append(builder: &mut Builder, memory: Storage, operator: Operator, operands: &[Term]) {
    let operands = [&[builder.read(memory, Builder::WHOLE)], operands].concat();
    let contents = builder.apply(operator.with_laws(Laws::Lazy), &operands);
    builder.write(memory, Builder::WHOLE, contents);
}

/// Runs a barrier or an operation on local memory. `offset` is the instruction's own.
pub fn use_local_memory(
    builder: &mut Builder,
    (op, offset): (Opcode, u8),
    operands: &[Term],
    queue: &mut VecDeque<Term>,
) {
    let operator = Operator::new(op.name()).with(offset);
    if op != Opcode::LdsReadRet {
        return append(builder, LOCAL_MEMORY, operator, operands);
    }
    let contents = builder.read(LOCAL_MEMORY, Builder::WHOLE);
    let value = builder.apply(operator, &[contents, operands[0]]);
    // An entry needs a cell that none of those in the queue has.
    let entry = |number| Storage::numbered(StorageKind::Pipeline(0), "queue entry ", number);
    let free = (0..).map(entry).find(|&it| !queue.contains(&builder.read(it, Builder::WHOLE)));
    queue.extend(free.map(|it| builder.hold(it, Builder::WHOLE, value)));
}

/// Adds a store, or the end of a vertex or strip, to what the next stage receives.
pub fn send(builder: &mut Builder, name: &'static str, immediate: u32, operands: &[Term]) {
    append(builder, STREAM, Operator::new(name).with(immediate), operands);
}

pub fn write_ring(
    builder: &mut Builder,
    base: u32,
    index: Option<Term>,
    (mask, data): (u8, Vector),
) {
    let written = mask_lanes(mask).map(|lane| data[usize::from(lane)]);
    send(builder, "ring", base << 4 | u32::from(mask), &Vec::from_iter(written.chain(index)));
}

pub fn export(builder: &mut Builder, kind: ExportKind, target: u32, value: Vector) {
    let storage = Storage::numbered(StorageKind::Output, kind.name(), target);
    (0..).zip(value).for_each(|(lane, value)| builder.write(storage, lane, value));
}

pub fn scratch(address: u32) -> Storage {
    Storage::numbered(StorageKind::Memory, "scratch", address)
}

/// Writes the first of `elements`, or the one that `index` chooses.
pub fn write_scratch(
    builder: &mut Builder,
    elements: &[Storage],
    index: Option<Term>,
    (mask, data): (u8, Vector),
) {
    for lane in mask_lanes(mask) {
        let value = data[usize::from(lane)];
        match index {
            Some(index) => builder.write_indexed((index, 0), (elements, lane), value),
            None => builder.write(elements[0], lane, value),
        }
    }
}

/// One lane's fetches within a clause.
pub struct FetchUnit<'a> {
    layout: &'a Layout,
    gradients: [Vector; 2],
}

impl<'a> FetchUnit<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        Self { layout, gradients: [[Term::UNDEFINED; 4]; 2] }
    }

    /// Returns the four components. `range` is how many vec4s of uniforms an index may reach.
    pub fn run(
        &mut self,
        builder: &mut Builder,
        (op, word): (FetchOp, Word),
        source: Vector,
        range: u32,
    ) -> Vector {
        let held = |name| Storage::named(StorageKind::Pipeline(0), name);
        if let FetchOp::SetGradientsH | FetchOp::SetGradientsV = op {
            self.gradients[usize::from(op == FetchOp::SetGradientsV)] = [0, 1, 2, 3]
                .map(|lane| builder.hold(held(op.name()), lane, source[usize::from(lane)]));
            return [Term::UNDEFINED; 4];
        }
        let mut fields = without_registers(op, word);
        let vectors = |first: u32, count: u32| -> Range<u32> { first..first + count };
        let components: Vector = if op == FetchOp::ReadScratch {
            let reach = vectors(word.get(scratch::ARRAY_BASE), word.get(scratch::ARRAY_SIZE) + 1);
            [0, 1, 2, 3].map(|lane| match word.has(scratch::INDEXED) {
                false => builder.read(scratch(reach.start), lane),
                true => {
                    let elements: Vec<_> =
                        reach.clone().map(|it| builder.read(scratch(it), lane)).collect();
                    builder.read_indexed(source[0], 0, &elements)
                }
            })
        } else if op == FetchOp::Vertex && word.get(fetch::RESOURCE) == 0 {
            let offset = word.get(vertex::OFFSET);
            fields = fields.with(vertex::OFFSET, offset % 16);
            [0, 1, 2, 3].map(|lane| {
                let scalars = vectors(offset / 16, range).map(|slot| 4 * slot as usize + lane);
                let elements: Vec<_> =
                    scalars.map(|it| builder.uniform(self.layout.uniforms.get(it))).collect();
                let element = builder.read_indexed(source[0], 0, &elements);
                builder.apply(Operator::new(op.name()).with(fields.0), &[element])
            })
        } else {
            let gradients = if op.needs_gradients() { self.gradients.as_flattened() } else { &[] };
            let operator = Operator::new(op.name()).with(fields.0).with_laws(Laws::Lazy);
            let answer = builder.apply(operator, &[&source, gradients].concat());
            if op.needs_quad() {
                builder.reads_quad(answer);
            }
            [0u8, 1, 2, 3].map(|lane| builder.apply(Operator::new("channel").with(lane), &[answer]))
        };
        [0, 1, 2, 3].map(|lane| {
            builder.hold(held("the fetch's result"), lane, components[usize::from(lane)])
        })
    }
}

/// The fields of a fetch that register allocation leaves alone.
fn without_registers(op: FetchOp, word: Word) -> Word {
    let word = word.with(fetch::SRC_GPR, 0u8).with(fetch::DST_GPR, 0u8);
    let word = word.with_each(fetch::DESTINATION, [0; 4]);
    match op.format() {
        Format::Texture => word.with_each(texture::SOURCE, [0; 4]),
        _ => word.with(fetch::SRC_SEL, 0u8),
    }
}
