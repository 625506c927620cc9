//! Encodes allocated sfn as machine words: the control-flow program, followed by its clauses.

use base::source::Failure;
use base::trace::Origin;
use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::ir::{self, Alu, Export, Fetch, Flow, Inst, Program, Sink, Source, Store, Value};
use crate::isa::disassemble::Provenance;
use crate::isa::fields::{clause, control, export, factor, fetch, texture};
use crate::isa::{
    CLAUSE_FETCHES, ControlOp, ExportKind, FetchOp, Format, Inline, Instruction, LINE_CONSTANTS,
    Lock, Opcode, Operand, SELECT_NONE, SELECT_ZERO, Select, TRANS, Word,
};
use crate::schedule::lock;
use crate::sim::world::Preload;

/// Running an arm of at most this many 64-bit units with no active lane is cheaper than jumping
/// over it.
const SHORT_ARM: usize = 24;

pub struct Encoded {
    pub dwords: Vec<u32>,
    pub provenance: Provenance,
}

/// One 64-bit unit of the program, with the origins of its contents.
#[derive(Clone, Copy, Default)]
struct Unit {
    dwords: [u32; 2],
    origins: [Option<Origin>; 2],
    operands: [Option<Origin>; 3],
}

struct Control {
    op: ControlOp,
    word: Word,
    origin: Option<Origin>,
    body: Vec<Unit>,
}

enum OpenRegion {
    /// The `JUMP` or `ELSE` whose target is not known yet.
    Arm(Option<usize>),
    /// The index of the loop's start, and those of its breaks and continues.
    Loop(usize, Vec<usize>),
}

struct Encoder<'a> {
    program: &'a Program,
    makers: Vec<Option<Origin>>,
    controls: Vec<Control>,
    open: Vec<OpenRegion>,
    /// Whether scratch may have been written since the last `WAIT_ACK`.
    must_wait: bool,
}

pub fn encode(program: &Program) -> Result<Encoded, Failure> {
    let mut encoder = Encoder {
        program,
        makers: program.makers(),
        controls: Vec::new(),
        open: Vec::new(),
        must_wait: false,
    };
    if program.preloads.iter().any(|preload| matches!(preload.1, Preload::Attribute(..))) {
        encoder.push(ControlOp::CallFetchShader, None);
    }
    let mut rest = program.insts.as_slice();
    while let Some((inst, after)) = rest.split_first() {
        rest = after;
        match inst {
            Inst::Clause => {
                let length = rest
                    .iter()
                    .take_while(|it| matches!(it, Inst::Group(_) | Inst::Fetch(_)))
                    .count();
                let body;
                (body, rest) = rest.split_at(length);
                match body.first() {
                    Some(Inst::Fetch(_)) => encoder.fetch_clause(body),
                    _ => encoder.alu_clause(body)?,
                }
            }
            Inst::Export(export) => encoder.export(export),
            Inst::Store(store) => encoder.store(store),
            Inst::Flow(flow, origin) => encoder.flow(*flow, *origin, rest),
            _ => return Err(Failure::internal("an instruction is outside any clause")),
        }
    }
    encoder.end_program();
    Ok(encoder.assemble())
}

impl Encoder<'_> {
    fn push(&mut self, op: ControlOp, origin: Option<Origin>) -> &mut Control {
        let index = self.controls.len();
        self.controls.push(Control { op, word: Word::default(), origin, body: Vec::new() });
        &mut self.controls[index]
    }

    fn register(&self, value: Option<Value>) -> u8 {
        value.and_then(|value| self.program[value].register).unwrap_or(0)
    }

    fn alu_clause(&mut self, groups: &[Inst]) -> Result<(), Failure> {
        let alus = || groups.iter().flat_map(Inst::alus);
        let locks =
            locks(alus()).ok_or_else(|| Failure::internal("a clause needs five cache sets"))?;
        let branch = alus().find(|alu| alu.is_predicate()).map(|alu| alu.origin);
        let loops = self.open.iter().filter(|open| matches!(open, OpenRegion::Loop(..))).count();
        let is_extended = locks[2].lines != 0;
        let pushes_apart = is_extended
            || self
                .program
                .chip
                .push_before_fails((self.open.len() - loops + 1) as u32, loops as u32);
        if branch.is_some() && pushes_apart {
            let next = self.controls.len() as u32 + 1;
            self.push(ControlOp::Push, branch).word = Word::default().with(control::ADDR, next);
        }
        if is_extended {
            self.push(ControlOp::AluExtension, None).word = lock_word(&locks[2..]);
        }
        let mut body = Vec::with_capacity(5 * groups.len());
        groups.iter().for_each(|group| self.group(group.alus(), &locks, &mut body));
        let op = if branch.is_some() && !pushes_apart {
            ControlOp::AluPushBefore
        } else {
            ControlOp::Alu
        };
        let control = self.push(op, branch);
        (control.word, control.body) =
            (lock_word(&locks).with(clause::COUNT, body.len() as u32 - 1), body);
        Ok(())
    }

    fn group(&self, alus: &[Alu], locks: &[Lock; 4], body: &mut Vec<Unit>) {
        let mut literals = SmallVec::<[(u32, Origin); 4]>::new();
        for (index, alu) in alus.iter().enumerate() {
            let mut inst = Instruction {
                register: self.register(alu.written()),
                channel: self.program.channel_of(alu),
                relative: alu.dest_indexed,
                writes: alu.writes,
                clamp: alu.clamp,
                scale: alu.scale,
                updates_mask: alu.is_predicate(),
                bank_swizzle: alu.bank_swizzle,
                local_offset: (alu.op == Opcode::LdsWriteRel).into(),
                last: index + 1 == alus.len(),
                ..Instruction::new(alu.op)
            };
            let mut unit = Unit { origins: [Some(alu.origin); 2], ..Unit::default() };
            for (index, &source) in alu.sources().iter().enumerate() {
                if let Some(bits) =
                    source.literal().filter(|&bits| literals.iter().all(|it| it.0 != bits))
                {
                    literals.push((bits, alu.origin));
                }
                inst.operands[index] = self.operand(source, locks, &literals);
                unit.operands[index] = source.value().and_then(|value| self.makers[value.index()]);
            }
            let word = inst.encode();
            body.push(Unit { dwords: [word.dword(0), word.dword(1)], ..unit });
        }
        body.extend(literals.chunks(2).map(|pair| Unit {
            dwords: [0, 1].map(|index| pair.get(index).map_or(0, |it| it.0)),
            origins: [0, 1].map(|index| pair.get(index).map(|it| it.1)),
            operands: [None; 3],
        }));
    }

    fn operand(&self, source: Source, locks: &[Lock; 4], literals: &[(u32, Origin)]) -> Operand {
        let (select, channel) = match (source.forwarded, source.operand) {
            (Some(TRANS), _) => (Select::PreviousScalar, 0),
            (Some(slot), _) => (Select::PreviousVector, slot),
            (_, ir::Operand::Value(value) | ir::Operand::Indexed(value)) => {
                (Select::Register(self.register(Some(value))), self.program[value].channel)
            }
            (_, ir::Operand::Constant { buffer, index }) => {
                let holds =
                    |lock: &Lock| lock.bank == buffer && lock.constants().contains(&(index / 4));
                let set =
                    locks.iter().position(holds).expect("the clause locks all of its constants");
                let constant = (index / 4 - locks[set].constants().start) as u8;
                (Select::Cache { set: set as u8, constant }, index as u8 % 4)
            }
            (_, ir::Operand::Bits(bits)) => match Inline::from_bits(bits) {
                Some(inline) => (Select::Inline(inline), 0),
                None => {
                    (Select::Literal, literals.iter().take_while(|it| it.0 != bits).count() as u8)
                }
            },
            (_, ir::Operand::Parameter { index, channel }) => (Select::Parameter(index), channel),
            (_, ir::Operand::Queue) => (Select::Queue { queue: 0, pops: true }, 0),
        };
        let relative = matches!(source.operand, ir::Operand::Indexed(_));
        Operand { select, channel, relative, negate: source.negate, absolute: source.absolute }
    }

    fn fetch_clause(&mut self, insts: &[Inst]) {
        let fetches = || {
            insts
                .iter()
                .filter_map(|inst| if let Inst::Fetch(it) = inst { Some(&**it) } else { None })
        };
        if fetches().any(|it| it.op == FetchOp::ReadScratch) && std::mem::take(&mut self.must_wait)
        {
            self.push(ControlOp::WaitAck, None);
        }
        let mut body = Vec::new();
        fetches().for_each(|fetch| self.fetch(fetch, &mut body));
        let is_vertex =
            self.program.chip.has_vertex_clause && fetches().all(|it| it.op == FetchOp::Vertex);
        let control = self.push(if is_vertex { ControlOp::Vtx } else { ControlOp::Tex }, None);
        (control.word, control.body) =
            (Word::default().with(control::COUNT, body.len() as u32 / 2 - 1), body);
    }

    fn fetch(&self, fetch: &Fetch, body: &mut Vec<Unit>) {
        for (op, source) in fetch.steps() {
            let (source, selectors) = self.program.selectors(source);
            let results = self.program.result_selectors(fetch);
            let (dest, components) =
                if op == fetch.op { results } else { (None, [SELECT_NONE; 4]) };
            let word = fetch.word(self.program.chip, op);
            let word = word
                .with(fetch::SRC_GPR, self.register(source))
                .with(fetch::DST_GPR, self.register(dest));
            let word = match op.format() {
                Format::Texture => word.with_each(texture::SOURCE, selectors),
                _ => word.with(fetch::SRC_SEL, if source.is_some() { selectors[0] } else { 0 }),
            };
            let word = word.with_each(fetch::DESTINATION, components);
            body.extend(fetch_units(word, fetch.origin));
        }
    }

    fn export(&mut self, export: &Export) {
        let (source, selectors) = self.program.selectors(export.source);
        let word = Word::default()
            .with(export::TYPE, export.kind as u8)
            .with(export::ARRAY_BASE, export.target)
            .with(export::ELEM_SIZE, 3u8)
            .with_each(export::SELECTORS, selectors)
            .with(export::GPR, self.register(source));
        self.push(ControlOp::Export, Some(export.origin)).word = word;
    }

    fn store(&mut self, store: &Store) {
        let origin = Some(store.origin);
        match store.sink {
            Sink::Scratch | Sink::Ring => self.write_memory(store),
            Sink::Factor => self.write_factor(store),
            Sink::EmitVertex => _ = self.push(ControlOp::EmitVertex, origin),
            Sink::CutVertex => _ = self.push(ControlOp::CutVertex, origin),
        }
    }

    /// Factors that follow each other share a clause.
    fn write_factor(&mut self, store: &Store) {
        let (source, [address, level, ..]) = self.program.selectors(store.sources[0]);
        let word = (FetchOp::WriteFactor.word())
            .with(factor::SRC_GPR, self.register(source))
            .with_each(factor::SOURCE, [address, level, SELECT_ZERO])
            .with(factor::DST_SEL, 0xfffu32);
        let has_room = |it: &Control| it.op == ControlOp::Gds && it.body.len() < 2 * CLAUSE_FETCHES;
        if !self.controls.last().is_some_and(has_room) {
            self.push(ControlOp::Gds, None);
        }
        if let Some(clause) = self.controls.last_mut() {
            clause.body.extend(fetch_units(word, store.origin));
            clause.word = Word::default().with(control::COUNT, clause.body.len() as u32 / 2 - 1);
        }
    }

    fn write_memory(&mut self, store: &Store) {
        let indexed = if store.index().is_some() { export::INDEXED } else { 0 };
        let is_scratch = store.sink == Sink::Scratch;
        let (op, kind, base, size) = match is_scratch {
            true => (ControlOp::Scratch, export::ACKNOWLEDGED, store.base, store.range - 1),
            false => (ControlOp::Ring, 0, 4 * store.base, export::UNBOUNDED),
        };
        let word = Word::default()
            .with(export::WRITE_TYPE, kind | indexed)
            .with(export::ARRAY_BASE, base)
            .with(export::ARRAY_SIZE, size)
            .with(export::GPR, self.register(store.sources[0].values().next()))
            .with(export::INDEX_GPR, self.register(store.index()))
            .with(export::ELEM_SIZE, 3u8)
            .with(export::COMP_MASK, store.mask())
            .with(export::MARK, is_scratch && !self.program.interface.is_like_mesa());
        self.push(op, Some(store.origin)).word = word;
        self.must_wait |= is_scratch;
    }

    /// Points the jump at `from` to the instruction at `to`.
    fn set_target(&mut self, from: usize, to: usize, pops: u8) {
        self.controls[from].word =
            Word::default().with(control::ADDR, to as u32).with(control::POP_COUNT, pops);
    }

    /// Encodes a control-flow instruction. `rest` holds the instructions after it.
    fn flow(&mut self, flow: Flow, origin: Origin, rest: &[Inst]) {
        let (here, origin) = (self.controls.len(), Some(origin));
        self.must_wait = true;
        match flow {
            Flow::If => {
                let needs_jump = self.program.interface.is_like_mesa() || !is_short_arm(rest);
                if needs_jump {
                    self.push(ControlOp::Jump, origin);
                }
                self.open.push(OpenRegion::Arm(needs_jump.then_some(here)));
            }
            Flow::Else => {
                if let Some(OpenRegion::Arm(Some(jump))) = self.open.pop() {
                    self.set_target(jump, here, 0);
                }
                self.push(ControlOp::Else, origin);
                self.open.push(OpenRegion::Arm(Some(here)));
            }
            Flow::EndIf => self.end_if(origin),
            Flow::Loop => {
                self.push(ControlOp::LoopStart, origin);
                self.open.push(OpenRegion::Loop(here, Vec::new()));
            }
            Flow::Break | Flow::Continue => {
                self.push(
                    if flow == Flow::Break {
                        ControlOp::LoopBreak
                    } else {
                        ControlOp::LoopContinue
                    },
                    origin,
                );
                if let Some(OpenRegion::Loop(_, jumps)) =
                    self.open.iter_mut().rfind(|it| matches!(it, OpenRegion::Loop(..)))
                {
                    jumps.push(here);
                }
            }
            Flow::EndLoop => {
                self.push(ControlOp::LoopEnd, origin);
                if let Some(OpenRegion::Loop(start, jumps)) = self.open.pop() {
                    self.set_target(here, start + 1, 0);
                    self.set_target(start, here + 1, 0);
                    jumps.into_iter().for_each(|jump| self.set_target(jump, here, 0));
                }
            }
        }
    }

    fn end_if(&mut self, origin: Option<Origin>) {
        match self.controls.last_mut() {
            // The pop joins the preceding ALU clause, unless that clause has an origin. Then it
            // holds this branch's own predicate, and the arm is empty.
            Some(last) if last.op == ControlOp::Alu && last.origin.is_none() => {
                last.op = ControlOp::AluPopAfter
            }
            _ => {
                self.push(ControlOp::Pop, origin);
                self.set_target(self.controls.len() - 1, self.controls.len(), 1);
            }
        }
        if let Some(OpenRegion::Arm(Some(jump))) = self.open.pop() {
            self.set_target(jump, self.controls.len(), 1);
        }
    }

    fn end_program(&mut self) {
        for kind in ExportKind::ALL {
            let is_kind = |it: &&mut Control| {
                it.op == ControlOp::Export && it.word.get(export::TYPE) == kind as u32
            };
            if let Some(last) = self.controls.iter_mut().rfind(is_kind) {
                last.op = ControlOp::ExportDone;
            }
        }
        if self.program.chip.has_end_instruction {
            self.push(ControlOp::End, None);
            return;
        }
        let carries_end = |it: &Control| {
            matches!(it.op.format(), Format::Export | Format::MemoryWrite)
                || matches!(it.op, ControlOp::EmitVertex | ControlOp::CutVertex)
        };
        if !self.controls.last().is_some_and(carries_end) {
            self.push(ControlOp::Nop, None);
        }
        self.controls
            .last_mut()
            .into_iter()
            .for_each(|it| it.word = it.word.with(control::END_OF_PROGRAM, true));
    }

    fn assemble(self) -> Encoded {
        let mut units = vec![Unit::default(); self.controls.len()];
        for (index, control) in self.controls.into_iter().enumerate() {
            let mut word = Word(control.word.0 | control.op.word().0);
            match control.op.format() {
                Format::AluClause => word = word.with(clause::ADDR, units.len() as u32),
                Format::FetchClause => {
                    units.resize(units.len().next_multiple_of(2), Unit::default());
                    word = word.with(control::ADDR, units.len() as u32);
                }
                _ => {}
            }
            units[index] = Unit {
                dwords: [word.dword(0), word.dword(1)],
                origins: [control.origin; 2],
                ..Unit::default()
            };
            units.extend(control.body);
        }
        let origins = units.iter().flat_map(|unit| unit.origins).collect();
        let provenance =
            Provenance { origins, operands: units.iter().map(|unit| unit.operands).collect() };
        Encoded { dwords: units.iter().flat_map(|unit| unit.dwords).collect(), provenance }
    }
}

fn fetch_units(word: Word, origin: Origin) -> [Unit; 2] {
    let origins = [Some(origin); 2];
    [0, 2].map(|it| Unit {
        dwords: [word.dword(it), word.dword(it + 1)],
        origins,
        ..Unit::default()
    })
}

/// Whether the arm at the start of `insts` holds only a little arithmetic, a break or a continue.
fn is_short_arm(insts: &[Inst]) -> bool {
    let mut units = 0;
    for inst in insts {
        match inst {
            Inst::Flow(Flow::Else | Flow::EndIf, _) => return true,
            Inst::Clause | Inst::Flow(Flow::Break | Flow::Continue, _) => {}
            Inst::Group(alus) if units + alus.len() <= SHORT_ARM => units += alus.len(),
            _ => break,
        }
    }
    false
}

/// The fewest cache sets that hold the constants of these operations.
fn locks<'a>(alus: impl Iterator<Item = &'a Alu>) -> Option<[Lock; 4]> {
    let mut lines = SmallVec::<[(u8, u8); 8]>::new();
    for source in alus.flat_map(Alu::sources) {
        if let ir::Operand::Constant { buffer, index } = source.operand {
            let line = (buffer, (index / 4 / LINE_CONSTANTS) as u8);
            if let Err(position) = lines.binary_search(&line) {
                lines.insert(position, line);
            }
        }
    }
    let mut locks = [Lock::default(); 4];
    lines.into_iter().all(|(bank, line)| lock(&mut locks, bank, line)).then_some(locks)
}

fn lock_word(locks: &[Lock]) -> Word {
    let sets = clause::SETS.into_iter().zip(locks);
    sets.fold(Word::default(), |word, (fields, it)| {
        word.with_each(fields, [it.bank, it.lines, it.first_line])
    })
}
