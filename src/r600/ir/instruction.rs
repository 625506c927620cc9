//! sfn's instructions and their operands.

use base::trace::Origin;

use super::Value;
use crate::isa::fields::{fetch, scratch, texture, vertex};
use crate::isa::{Chip, ExportKind, FIRST_TEXTURE, FetchOp, Format, Inline, Opcode, Outcome, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Value(Value),
    /// The array element that lies the instruction's index beyond this one.
    Indexed(Value),
    /// A scalar of a constant buffer.
    Constant {
        buffer: u8,
        index: u32,
    },
    /// An inline constant or a literal.
    Bits(u32),
    Parameter {
        index: u8,
        channel: u8,
    },
    /// Pops what the `LDS_READ_RET` just before has read. Only a move does so.
    Queue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Source {
    pub operand: Operand,
    pub absolute: bool,
    pub negate: bool,
    /// The slot of the previous group whose result is read through PV or PS instead.
    pub forwarded: Option<u8>,
}

impl From<Operand> for Source {
    fn from(operand: Operand) -> Self {
        Self { operand, absolute: false, negate: false, forwarded: None }
    }
}

impl From<Value> for Source {
    fn from(value: Value) -> Self {
        Operand::Value(value).into()
    }
}

impl Source {
    pub const ZERO: Source = Source::bits(0);
    pub const ONE: Source = Source::float(1.0);

    pub const fn bits(bits: u32) -> Self {
        Self { operand: Operand::Bits(bits), absolute: false, negate: false, forwarded: None }
    }

    pub const fn float(value: f32) -> Self {
        Self::bits(value.to_bits())
    }

    pub fn negated(self) -> Self {
        Self { negate: !self.negate, ..self }
    }

    pub fn magnitude(self) -> Self {
        Self { absolute: true, negate: false, ..self }
    }

    pub fn has_modifier(self) -> bool {
        self.absolute || self.negate
    }

    /// `inner`, with this source's modifiers applied on top.
    pub fn around(self, inner: Source) -> Source {
        let inner = if self.absolute { inner.magnitude() } else { inner };
        if self.negate { inner.negated() } else { inner }
    }

    pub fn value(self) -> Option<Value> {
        match self.operand {
            Operand::Value(value) => Some(value),
            _ => None,
        }
    }

    /// The value, if it is read without modifiers.
    pub fn plain_value(self) -> Option<Value> {
        if self.has_modifier() { None } else { self.value() }
    }

    /// The bits after the modifiers, if they are known.
    pub fn known_bits(self) -> Option<u32> {
        let Operand::Bits(bits) = self.operand else { return None };
        crate::sim::alu::modify(Some(bits), self.absolute, self.negate)
    }

    pub fn literal(self) -> Option<u32> {
        match self.operand {
            Operand::Bits(bits) if Inline::from_bits(bits).is_none() => Some(bits),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Alu {
    pub op: Opcode,
    pub dest: Option<Value>,
    /// Whether the instruction's index is added to the destination, which is then an array element.
    pub dest_indexed: bool,
    /// The entries beyond the opcode's number of operands are zero.
    pub operands: [Source; 3],
    /// The run-time index of the indexed operands. Scheduling moves it to a `MOVA_INT`, and those
    /// operands then use the address register.
    pub index: Option<Operand>,
    pub clamp: bool,
    /// The hardware's output modifier: 1 doubles the result, 2 quadruples it and 3 halves it.
    pub scale: u8,
    pub exact: bool,
    /// Whether it is a 0 * 0 that only fills a slot of a dot product with fewer than four terms.
    pub is_padding: bool,
    pub origin: Origin,
    /// The slot, which means something only inside a group.
    pub slot: u8,
    pub bank_swizzle: u8,
    /// Whether the destination is written. The allocator clears this where the result is only
    /// forwarded.
    pub writes: bool,
}

impl Alu {
    pub fn new(op: Opcode, dest: Option<Value>, sources: &[Source], origin: Origin) -> Self {
        let mut operands = [Source::ZERO; 3];
        operands[..sources.len()].copy_from_slice(sources);
        Self {
            op,
            dest,
            dest_indexed: false,
            operands,
            index: None,
            clamp: false,
            scale: 0,
            exact: false,
            is_padding: false,
            origin,
            slot: 0,
            bank_swizzle: 0,
            writes: true,
        }
    }

    pub fn sources(&self) -> &[Source] {
        &self.operands[..self.op.operands()]
    }

    pub fn sources_mut(&mut self) -> &mut [Source] {
        &mut self.operands[..self.op.operands()]
    }

    /// Makes it another operation with the same destination.
    pub fn rewrite(&mut self, op: Opcode, sources: &[Source]) {
        (self.op, self.operands) = (op, Alu::new(op, None, sources, self.origin).operands);
    }

    /// The destination, unless the result is only forwarded.
    pub fn written(&self) -> Option<Value> {
        if self.writes { self.dest } else { None }
    }

    pub fn modifies_result(&self) -> bool {
        self.clamp || self.scale != 0
    }

    /// The source of a move that does nothing to its result.
    pub fn copied(&self) -> Option<Source> {
        (self.op == Opcode::Mov && !self.modifies_result()).then_some(self.operands[0])
    }

    pub fn is_indexed(&self) -> bool {
        self.dest_indexed
            || self.sources().iter().any(|it| matches!(it.operand, Operand::Indexed(_)))
    }

    pub fn pops_queue(&self) -> bool {
        self.operands[0].operand == Operand::Queue
    }

    /// Whether it must keep its place among the operations on local memory.
    pub fn orders_local_memory(&self) -> bool {
        self.op.is_lds() || self.op == Opcode::GroupBarrier
    }

    pub fn is_kill(&self) -> bool {
        self.op.has_outcome(Outcome::Kill)
    }

    pub fn is_predicate(&self) -> bool {
        self.op.has_outcome(Outcome::Predicate)
    }

    /// Calls `visit` with each value that it reads, and whether the read is indexed.
    pub fn for_each_read(&self, mut visit: impl FnMut(Value, bool)) {
        let mut read = |operand| match operand {
            Operand::Value(value) => visit(value, false),
            Operand::Indexed(value) => visit(value, true),
            _ => {}
        };
        self.sources().iter().for_each(|source| read(source.operand));
        self.index.into_iter().for_each(read);
    }
}

/// One selector of a fetch's or an export's source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Component {
    Value(Value),
    Zero,
    One,
    Masked,
}

/// Four selectors on one register: all of its values have the same number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vector(pub [Component; 4]);

impl Vector {
    pub const MASKED: Vector = Vector([Component::Masked; 4]);

    pub fn values(self) -> impl Iterator<Item = Value> + Clone {
        self.0.into_iter().filter_map(|component| match component {
            Component::Value(value) => Some(value),
            _ => None,
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Fetch {
    pub op: FetchOp,
    /// The value that receives each component. They all have the same register number.
    pub results: [Option<Value>; 4],
    /// The coordinates or the index; then the horizontal and vertical gradients, if it takes them.
    pub sources: [Vector; 3],
    /// A constant buffer, or a texture.
    pub resource: u32,
    /// The first vec4 of a buffer or of scratch that it can reach. The index counts from here, and
    /// stays below `range`.
    pub base: u32,
    pub range: u32,
    pub texel_offset: [i8; 3],
    pub normalized: [bool; 4],
    /// The hardware's `INST_MOD`.
    pub modifier: u8,
    /// Whether it reloads a spilled value.
    pub is_fill: bool,
    pub origin: Origin,
}

impl Fetch {
    pub fn new(op: FetchOp, source: Vector, origin: Origin) -> Self {
        Self {
            op,
            results: [None; 4],
            sources: [source, Vector::MASKED, Vector::MASKED],
            resource: FIRST_TEXTURE,
            base: 0,
            range: 0,
            texel_offset: [0; 3],
            normalized: [true; 4],
            modifier: 0,
            is_fill: false,
            origin,
        }
    }

    /// The machine instructions that it becomes, each with its source.
    pub fn steps(&self) -> impl Iterator<Item = (FetchOp, Vector)> + use<> {
        let [coordinates, horizontal, vertical] = self.sources;
        let steps = [
            (FetchOp::SetGradientsH, horizontal),
            (FetchOp::SetGradientsV, vertical),
            (self.op, coordinates),
        ];
        steps.into_iter().skip(if self.op.needs_gradients() { 0 } else { 2 })
    }

    /// Encodes one of its machine instructions, except for the registers and their selectors.
    pub fn word(&self, chip: Chip, op: FetchOp) -> Word {
        let word = op.word();
        match op.format() {
            Format::Scratch => word
                .with(scratch::ELEM_SIZE, 3u8)
                .with(scratch::UNCACHED, true)
                .with(scratch::INDEXED, self.sources[0].values().next().is_some())
                .with(scratch::ARRAY_BASE, self.base)
                .with(scratch::ARRAY_SIZE, self.range - 1)
                .with(fetch::DATA_FORMAT, fetch::FOUR_INTEGERS)
                .with(fetch::NUM_FORMAT, 1u8),
            Format::Vertex => {
                let word = word
                    .with(fetch::RESOURCE, self.resource)
                    .with(vertex::FETCH_TYPE, vertex::PLAIN_INDEX)
                    .with(vertex::OFFSET, 16 * self.base)
                    .with(vertex::MEGA_FETCH, chip.has_vertex_clause)
                    .with(vertex::MEGA_FETCH_COUNT, 16 * u8::from(chip.has_vertex_clause));
                if self.resource >= FIRST_TEXTURE {
                    return word.with(vertex::USE_CONST_FIELDS, true);
                }
                let word = word.with(fetch::DATA_FORMAT, fetch::FOUR_FLOATS);
                word.with(fetch::NUM_FORMAT, 2u8).with(fetch::SIGNED, true)
            }
            _ => word
                .with(fetch::RESOURCE, self.resource)
                .with(texture::SAMPLER, self.resource - FIRST_TEXTURE)
                .with(texture::INST_MOD, self.modifier)
                .with_each(texture::NORMALIZED, self.normalized.map(u8::from))
                .with_each(texture::OFFSETS, self.texel_offset.map(|it| it.wrapping_mul(2) as u8)),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Export {
    pub kind: ExportKind,
    /// The target as the hardware numbers it, so positions start at 60.
    pub target: u32,
    pub source: Vector,
    pub origin: Origin,
}

/// The destination of a [`Store`]. Stores keep their order, except those to scratch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sink {
    Scratch,
    /// The ring to a geometry shader, or from one.
    Ring,
    /// The tessellator. The data is an address and a level.
    Factor,
    /// Emitting a vertex takes no data, and nor does ending a strip.
    EmitVertex,
    CutVertex,
}

/// A write to memory. It has no selectors, so its values are pinned to their components' channels.
#[derive(Clone, Debug, PartialEq)]
pub struct Store {
    pub sink: Sink,
    /// The data, and the index, which is absent or a value in channel x.
    pub sources: [Vector; 2],
    pub base: u32,
    pub range: u32,
    pub is_spill: bool,
    pub origin: Origin,
}

impl Store {
    pub fn index(&self) -> Option<Value> {
        self.sources[1].values().next()
    }

    pub fn mask(&self) -> u8 {
        let written = self.sources[0].0.map(|component| u8::from(component != Component::Masked));
        written.iter().rfold(0, |mask, bit| mask << 1 | bit)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// The condition is the predicate instruction directly before it or, after scheduling, in the
    /// preceding clause.
    If,
    Else,
    EndIf,
    Loop,
    EndLoop,
    Break,
    Continue,
}

impl Flow {
    pub const ALL: [Flow; 7] =
        [Self::If, Self::Else, Self::EndIf, Self::Loop, Self::EndLoop, Self::Break, Self::Continue];

    pub fn name(self) -> &'static str {
        ["IF", "ELSE", "ENDIF", "LOOP_BEGIN", "LOOP_END", "BREAK", "CONTINUE"][self as usize]
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Inst {
    Alu(Alu),
    /// Operations that issue together, in slot order. All reads come before all writes.
    Group(Vec<Alu>),
    Fetch(Box<Fetch>),
    Export(Export),
    Store(Box<Store>),
    Flow(Flow, Origin),
    /// Opens a clause of the groups, or of the fetches, that follow.
    Clause,
}

impl Inst {
    pub fn alus(&self) -> &[Alu] {
        match self {
            Inst::Alu(alu) => std::slice::from_ref(alu),
            Inst::Group(alus) => alus,
            _ => &[],
        }
    }

    pub fn alus_mut(&mut self) -> &mut [Alu] {
        match self {
            Inst::Alu(alu) => std::slice::from_mut(alu),
            Inst::Group(alus) => alus,
            _ => &mut [],
        }
    }

    pub fn vectors(&self) -> &[Vector] {
        match self {
            Inst::Fetch(fetch) => &fetch.sources,
            Inst::Export(export) => std::slice::from_ref(&export.source),
            Inst::Store(store) => &store.sources,
            _ => &[],
        }
    }

    pub fn vectors_mut(&mut self) -> &mut [Vector] {
        match self {
            Inst::Fetch(fetch) => &mut fetch.sources,
            Inst::Export(export) => std::slice::from_mut(&mut export.source),
            Inst::Store(store) => &mut store.sources,
            _ => &mut [],
        }
    }

    /// The instruction's origin. A group has the origin of its first operation with a result.
    pub fn origin(&self) -> Option<Origin> {
        match self {
            Inst::Alu(alu) => Some(alu.origin),
            Inst::Group(alus) => {
                alus.iter().find(|alu| alu.dest.is_some()).or(alus.first()).map(|alu| alu.origin)
            }
            Inst::Fetch(fetch) => Some(fetch.origin),
            Inst::Export(export) => Some(export.origin),
            Inst::Store(store) => Some(store.origin),
            Inst::Flow(_, origin) => Some(*origin),
            Inst::Clause => None,
        }
    }

    /// Calls `visit` with each value that it reads, and whether the read is indexed.
    pub fn for_each_read(&self, mut visit: impl FnMut(Value, bool)) {
        if let Inst::Alu(alu) = self {
            return alu.for_each_read(visit);
        }
        self.alus().iter().for_each(|alu| alu.for_each_read(&mut visit));
        self.vectors().iter().flat_map(|it| it.values()).for_each(|value| visit(value, false));
    }

    /// Calls `visit` with each value that it writes, and whether the write is indexed.
    pub fn for_each_write(&self, mut visit: impl FnMut(Value, bool)) {
        if let Inst::Fetch(fetch) = self {
            fetch.results.into_iter().flatten().for_each(|value| visit(value, false));
        }
        for alu in self.alus() {
            if let Some(dest) = alu.dest {
                visit(dest, alu.dest_indexed);
            }
        }
    }
}
