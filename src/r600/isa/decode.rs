//! Splits a program's words into control-flow instructions, clauses and groups.

use backend::DecodeError;
use smallvec::SmallVec;

use super::fields::{clause, control, export, factor, fetch, scratch, texture};
use super::{
    Chip, ControlOp, DISCARD_REGISTER, FetchOp, Format, Instruction, Lock, SELECT_NONE, Select,
    TRANS, Units, Word,
};

#[derive(Clone, Debug)]
pub struct Binary {
    pub chip: Chip,
    /// Instruction `n` is at dword `2 * n`.
    pub controls: Vec<Control>,
    pub dwords: usize,
}

#[derive(Clone, Debug)]
pub struct Control {
    pub op: ControlOp,
    pub word: Word,
    pub body: Body,
}

#[derive(Clone, Debug)]
pub enum Body {
    None,
    Alu { locks: [Lock; 4], groups: Vec<Group> },
    Fetches(Vec<Fetch>),
}

#[derive(Clone, Debug, Default)]
pub struct Group {
    /// The group's offset in dwords.
    pub at: u32,
    /// The instructions, each with the slot that the hardware assigns to it.
    pub insts: SmallVec<[(u8, Instruction); 5]>,
    /// The literals, without the padding that completes a pair.
    pub literals: SmallVec<[u32; 4]>,
}

#[derive(Clone, Copy, Debug)]
pub struct Fetch {
    pub at: u32,
    pub op: FetchOp,
    pub word: Word,
}

impl Binary {
    pub fn decode(chip: Chip, dwords: &[u32]) -> Result<Binary, DecodeError> {
        let mut controls: Vec<Control> = Vec::new();
        loop {
            let at = 2 * controls.len() as u32;
            let word = word_at(dwords, at, 2).map_err(|_| DecodeError::Malformed {
                what: "control-flow program",
                at: 0,
                problem: "has no end",
            })?;
            let op = ControlOp::of(word)
                .ok_or(DecodeError::UnknownOpcode { what: "control-flow instruction", at })?;
            let extension = controls.last().filter(|it| it.op == ControlOp::AluExtension);
            let body = match op.format() {
                Format::AluClause => Body::Alu {
                    locks: decode_locks(word, extension.map(|it| it.word)),
                    groups: decode_groups(chip, dwords, word)?,
                },
                Format::FetchClause => Body::Fetches(decode_fetches(dwords, word)?),
                _ => Body::None,
            };
            let control = Control { op, word, body };
            let ends = control.ends_program(chip);
            controls.push(control);
            if ends {
                return Ok(Binary { chip, controls, dwords: dwords.len() });
            }
        }
    }

    pub fn groups(&self) -> impl Iterator<Item = &Group> {
        self.controls.iter().flat_map(Control::groups)
    }

    /// The dword after the last one that an instruction takes.
    pub fn end(&self) -> usize {
        let groups = self
            .groups()
            .map(|it| it.literals_at() as usize + it.literals.len().next_multiple_of(2));
        let fetches = self.controls.iter().flat_map(Control::fetches).map(|it| it.at as usize + 4);
        groups.chain(fetches).fold(2 * self.controls.len(), usize::max)
    }

    /// The number of pushes and of loops that are open after each instruction, if no jump is taken.
    pub fn nesting(&self) -> impl Iterator<Item = (i32, i32)> {
        self.controls.iter().scan((0, 0), |(pushes, loops), control| {
            match control.op {
                ControlOp::Push | ControlOp::AluPushBefore => *pushes += 1,
                ControlOp::Pop => *pushes -= control.word.get(control::POP_COUNT) as i32,
                ControlOp::AluPopAfter => *pushes -= 1,
                ControlOp::AluPop2After => *pushes -= 2,
                ControlOp::LoopStart => *loops += 1,
                ControlOp::LoopEnd => *loops -= 1,
                _ => {}
            }
            Some((*pushes, *loops))
        })
    }

    /// The stack entries that the pushes and loops need.
    pub fn stack_entries(&self) -> u32 {
        let open = self.nesting().map(|(pushes, loops)| (pushes.max(0), loops.max(0)));
        open.filter(|&open| open != (0, 0))
            .map(|(pushes, loops)| self.chip.stack_entries(pushes as u32, loops as u32))
            .max()
            .unwrap_or(0)
    }

    /// One more than the highest register that the words name. Indexed arrays may reach further.
    pub fn named_registers(&self) -> u32 {
        let mut count = 0;
        let mut note = |register: u32| {
            if register < DISCARD_REGISTER.into() {
                count = count.max(register + 1);
            }
        };
        for control in &self.controls {
            control.sent_registers().for_each(&mut note);
            for fetch in control.fetches() {
                note(fetch.source().0);
                note(fetch.destination().0);
            }
        }
        for (_, inst) in self.groups().flat_map(|group| &group.insts) {
            note(if inst.writes { inst.register.into() } else { 0 });
            for source in inst.sources() {
                if let Select::Register(register) = source.select {
                    note(register.into());
                }
            }
        }
        count
    }
}

impl Control {
    pub fn groups(&self) -> &[Group] {
        match &self.body {
            Body::Alu { groups, .. } => groups,
            _ => &[],
        }
    }

    pub fn fetches(&self) -> &[Fetch] {
        match &self.body {
            Body::Fetches(fetches) => fetches,
            _ => &[],
        }
    }

    pub fn has_end_bit(&self) -> bool {
        !matches!(self.op.format(), Format::AluClause | Format::AluExtension)
            && self.word.has(control::END_OF_PROGRAM)
    }

    pub fn ends_program(&self, chip: Chip) -> bool {
        matches!(self.op, ControlOp::End | ControlOp::Return)
            || (!chip.has_end_instruction && self.has_end_bit())
    }

    /// The registers that an export or a memory write sends.
    pub fn sent_registers(&self) -> std::ops::Range<u32> {
        if !matches!(self.op.format(), Format::Export | Format::MemoryWrite) {
            return 0..0;
        }
        let first = self.word.get(export::GPR);
        first..first + self.word.get(export::BURST) + 1
    }
}

impl Group {
    pub fn in_slot(&self, slot: u8) -> Option<&Instruction> {
        self.insts.iter().find(|(other, _)| *other == slot).map(|(_, inst)| inst)
    }

    /// The dword at which its literals start.
    pub fn literals_at(&self) -> u32 {
        self.at + 2 * self.insts.len() as u32
    }
}

impl Fetch {
    /// The register that it reads, and the selectors.
    pub fn source(&self) -> (u32, [u8; 4]) {
        let mut selectors = [SELECT_NONE; 4];
        match self.op.format() {
            Format::Texture => selectors = self.word.selectors(texture::SOURCE),
            Format::Factor => {
                for (selector, field) in selectors.iter_mut().zip(factor::SOURCE) {
                    *selector = self.word.get(field) as u8;
                }
                return (self.word.get(factor::SRC_GPR), selectors);
            }
            Format::Scratch if !self.word.has(scratch::INDEXED) => {}
            _ if self.op == FetchOp::BufferSize => {}
            _ => selectors[0] = self.word.get(fetch::SRC_SEL) as u8,
        }
        (self.word.get(fetch::SRC_GPR), selectors)
    }

    /// The register that it writes, and the component that each channel receives.
    pub fn destination(&self) -> (u32, [u8; 4]) {
        match self.op.format() {
            Format::Factor => (0, [SELECT_NONE; 4]),
            _ => (self.word.get(fetch::DST_GPR), self.word.selectors(fetch::DESTINATION)),
        }
    }
}

fn word_at(dwords: &[u32], at: u32, length: usize) -> Result<Word, DecodeError> {
    let slice = dwords.get(at as usize..at as usize + length);
    slice.map(Word::from_dwords).ok_or(DecodeError::PastEnd { at })
}

pub fn decode_locks(word: Word, extension: Option<Word>) -> [Lock; 4] {
    let prefix = extension.unwrap_or_default();
    std::array::from_fn(|set| {
        let holder = if set < 2 { word } else { prefix };
        let [bank, lines, first_line] = clause::SETS[set % 2].map(|field| holder.get(field) as u8);
        Lock { bank, lines, first_line, index: prefix.get(clause::INDICES[set]) as u8 }
    })
}

fn decode_groups(chip: Chip, dwords: &[u32], word: Word) -> Result<Vec<Group>, DecodeError> {
    let mut at = 2 * word.get(clause::ADDR);
    let end = at + 2 * (word.get(clause::COUNT) + 1);
    let mut groups = Vec::new();
    while at < end {
        let group = decode_group(chip, dwords, at)?;
        at = group.literals_at() + group.literals.len().next_multiple_of(2) as u32;
        if at > end {
            let problem = "runs past its clause";
            return Err(DecodeError::Malformed { what: "group", at: group.at, problem });
        }
        groups.push(group);
    }
    Ok(groups)
}

fn decode_group(chip: Chip, dwords: &[u32], at: u32) -> Result<Group, DecodeError> {
    let mut group = Group { at, ..Group::default() };
    let (mut taken, mut literals) = (0u8, 0);
    while group.insts.last().is_none_or(|(_, inst)| !inst.last) {
        if group.insts.len() == 5 {
            let problem = "has more than five instructions";
            return Err(DecodeError::Malformed { what: "group", at, problem });
        }
        let at = group.literals_at();
        let inst = Instruction::decode(word_at(dwords, at, 2)?)
            .ok_or(DecodeError::UnknownOpcode { what: "ALU opcode", at })?;
        let slot = match inst.op.units(chip) {
            Units::Trans => TRANS,
            Units::Any if taken >> inst.channel & 1 != 0 => TRANS,
            _ => inst.channel,
        };
        taken |= 1 << slot;
        literals = inst.literals_needed().max(literals);
        group.insts.push((slot, inst));
    }
    // Literals come in pairs, so the padding must be there too.
    let padded = word_at(dwords, group.literals_at(), literals.next_multiple_of(2))?;
    group.literals.extend((0..literals).map(|index| padded.dword(index)));
    Ok(group)
}

fn decode_fetches(dwords: &[u32], word: Word) -> Result<Vec<Fetch>, DecodeError> {
    let first = 2 * word.get(control::ADDR);
    let decode = |index| {
        let at = first + 4 * index;
        let word = word_at(dwords, at, 4)?;
        let op = FetchOp::of(word).ok_or(DecodeError::UnknownOpcode { what: "fetch", at })?;
        Ok(Fetch { at, op, word })
    };
    (0..=word.get(control::COUNT)).map(decode).collect()
}
