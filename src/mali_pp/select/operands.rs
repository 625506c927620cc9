//! Turns the lanes of NIR values into operands, each of which reads one register.

use nir::{Src, mask_lanes};
use smallvec::SmallVec;

use super::Lowering;
use crate::ir::{Immediate, Op, Operand, Reg, Source, Target};
use crate::isa::{IDENTITY, Preparation, VaryingInput};

/// Something that the varying unit loads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    Slot(u8),
    Special(VaryingInput),
}

impl Input {
    /// The load of `lanes` values from lane `first`.
    pub fn load(self, first: u8, lanes: u8, preparation: Preparation) -> Op {
        let (input, index) = match self {
            Input::Slot(slot) => (VaryingInput::Memory, (slot * 4 + first) / lanes),
            Input::Special(input) => (input, 0),
        };
        Op::Varying { input, preparation, index, lanes }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Base {
    #[default]
    Undefined,
    Immediate(Immediate),
    Register(Reg),
    Input(Input),
}

/// One scalar. A constant has its modifiers folded in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Term {
    pub base: Base,
    pub lane: u8,
    pub absolute: bool,
    pub negate: bool,
}

pub type Terms = [Term; 4];

impl Term {
    pub fn new(base: Base, lane: u8) -> Self {
        Self { base, lane, ..Self::default() }
    }

    pub fn constant(value: f32) -> Self {
        Self::new(Base::Immediate(Immediate::from_float(value)), 0)
    }

    pub fn lanes_of(base: Base) -> Terms {
        IDENTITY.map(|lane| Self::new(base, lane))
    }

    pub fn value(self) -> Option<f32> {
        match self.base {
            Base::Immediate(immediate) => immediate.constant(),
            _ => None,
        }
    }

    pub fn negated(self) -> Self {
        self.value().map_or(Self { negate: !self.negate, ..self }, |value| Self::constant(-value))
    }

    pub fn magnitude(self) -> Self {
        let modified = Self { absolute: true, negate: false, ..self };
        self.value().map_or(modified, |value| Self::constant(value.abs()))
    }

    /// Whether one operand can read both.
    pub fn shares_operand_with(self, other: Term) -> bool {
        let same_source = match (self.base, other.base) {
            (Base::Immediate(first), Base::Immediate(second)) => first.shares_row_with(second),
            (first, second) => first == second,
        };
        same_source && (self.absolute, self.negate) == (other.absolute, other.negate)
    }
}

/// Splits `mask` into sets of positions that are `alike`.
pub fn partition(mut mask: u8, alike: impl Fn(usize, usize) -> bool) -> SmallVec<[u8; 4]> {
    let mut groups = SmallVec::new();
    while mask != 0 {
        let first = mask.trailing_zeros() as usize;
        let members = mask_lanes(mask).filter(|&position| alike(first, position.into()));
        let group = members.fold(1 << first, |group, position| group | 1 << position);
        groups.push(group);
        mask &= !group;
    }
    groups
}

/// The sets of positions in `mask` that one operand each can read, leaving out the undefined.
fn sources(terms: &Terms, mask: u8) -> SmallVec<[u8; 4]> {
    let defined = mask_lanes(mask).filter(|&it| terms[usize::from(it)].base != Base::Undefined);
    let defined = defined.fold(0, |mask, position| mask | 1 << position);
    partition(defined, |first, other| terms[first].shares_operand_with(terms[other]))
}

fn masked(terms: &Terms, mask: u8) -> Terms {
    std::array::from_fn(|it| if mask >> it & 1 != 0 { terms[it] } else { Term::default() })
}

impl Lowering<'_> {
    pub fn read(&self, src: Src) -> Terms {
        let mut terms = Terms::default();
        for (term, lane) in terms.iter_mut().zip(src.swizzle.lanes()) {
            *term = self.terms[src.value][usize::from(lane)];
        }
        terms
    }

    /// A register for arithmetic to write, and its lanes.
    pub fn result(&mut self) -> (Reg, Terms) {
        let register = self.program.temporary();
        self.computed_in[register] = Some(self.block());
        (register, Term::lanes_of(Base::Register(register)))
    }

    pub fn scalar(&mut self, term: Term) -> Operand {
        self.operand(&[term; 4], 1)
    }

    /// An operand with `terms` at the positions in `mask`, copied together if they lie apart.
    pub fn operand(&mut self, terms: &Terms, mask: u8) -> Operand {
        let groups = sources(terms, mask);
        let Some(&first) = groups.first() else { return self.scalar(Term::constant(0.0)) };
        if groups.len() == 1 {
            return self.direct(terms, first);
        }
        let key = masked(terms, mask);
        let register = self.gathered.get(&key).copied().unwrap_or_else(|| {
            let register = self.program.temporary();
            self.copy(register, terms, mask);
            self.gathered.insert(key, register);
            register
        });
        let defined = groups.iter().fold(0, |mask, group| mask | group);
        self.direct(&Term::lanes_of(Base::Register(register)), defined)
    }

    /// How many of the copies that [`Lowering::operand`] would make cannot be coalesced away.
    pub fn copies_needed(&self, terms: &Terms, mask: u8) -> usize {
        let groups = sources(terms, mask);
        if groups.len() < 2 || self.gathered.contains_key(&masked(terms, mask)) {
            return 0;
        }
        let stays = |group: &&u8| match terms[group.trailing_zeros() as usize].base {
            Base::Register(register) => self.computed_in[register] != Some(self.block()),
            _ => true,
        };
        groups.iter().filter(stays).count()
    }

    /// Writes the defined terms in `mask` to the same lanes of `target`, and returns those lanes.
    pub fn copy(&mut self, target: Reg, terms: &Terms, mask: u8) -> u8 {
        let mut written = 0;
        for group in sources(terms, mask) {
            let source = self.direct(terms, group);
            self.emit(Op::MOV, Target::Register(target), group, [source]);
            written |= group;
        }
        written
    }

    /// Builds the operand for the positions in `mask`, whose terms share a source. The other
    /// positions repeat the first.
    fn direct(&mut self, terms: &Terms, mask: u8) -> Operand {
        let first = mask.trailing_zeros() as u8;
        let positions = IDENTITY.map(|it| if mask >> it & 1 != 0 { it } else { first });
        let Term { base, absolute, negate, .. } = terms[usize::from(first)];
        let selectors = positions.map(|position| terms[usize::from(position)].lane);
        let register = match base {
            Base::Register(register) => register,
            Base::Input(input) => self.loaded_input(input, &selectors),
            Base::Immediate(_) | Base::Undefined => {
                return Operand { absolute, negate, ..self.immediate(terms, positions) };
            }
        };
        Operand { source: Source::Register(register), selectors, absolute, negate }
    }

    fn immediate(&mut self, terms: &Terms, positions: [u8; 4]) -> Operand {
        let mut row = [Immediate::Unused; 4];
        let selectors = positions.map(|position| {
            let Base::Immediate(value) = terms[usize::from(position)].base else { return 0 };
            let lane =
                row.iter().position(|&it| it == value || it == Immediate::Unused).unwrap_or(0);
            row[lane] = value;
            lane as u8
        });
        let operand = self.program.immediate(row, self.inst.origin, &mut self.context.origins);
        Operand { selectors, ..operand }
    }

    /// Each block loads a slot of varyings for itself, with all the lanes that it reads.
    fn loaded_input(&mut self, input: Input, lanes: &[u8]) -> Reg {
        let known = self.loaded.iter().find(|(other, _)| *other == input).map(|&(_, node)| node);
        let node = known.unwrap_or_else(|| {
            let target = Target::Register(self.program.in_order_temporary());
            let node = self.emit(input.load(0, 4, Preparation::None), target, 0, []);
            self.loaded.push((input, node));
            node
        });
        let node = &mut self.program.nodes[node];
        node.mask = lanes.iter().fold(node.mask, |mask, lane| mask | 1 << lane);
        node.written().expect("a load of a varying has a register")
    }
}
