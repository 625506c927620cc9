//! The form in which a back end describes its IR and its machine words to the proof.

use std::collections::BTreeMap;
use std::fmt;

use base::machine::{Scalar, Storage, StorageKind, UniformWord};
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Unproved;
use super::terms::{Cell, Laws, Node, Operator, Term, Terms};

/// The limit on the size of both programs, counted in statements and elements of arrays.
const MAX_SIZE: usize = 1 << 20;

const TABLE: Operator = Operator::new("table").with_laws(Laws::Lazy);
const IF_EQUAL: Operator = Operator::new("if equal").with_laws(Laws::IfEqual);
const IS_AMONG: Operator = Operator::new("is among").with_laws(Laws::Membership);

/// A place in the machine code, as the schedule's grid names it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Site {
    pub noun: &'static str,
    pub number: u32,
    /// This is empty for an instruction that has no units.
    pub unit: &'static str,
}

impl fmt::Display for Site {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.unit.is_empty() { "" } else { ", " };
        write!(formatter, "{} {}{separator}{}", self.noun, self.number, self.unit)
    }
}

/// How a block ends. Blocks are named by labels of the back end's choice, and 0 is the first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Jump(usize),
    /// Goes to the first label if the term, read as a float, is not zero.
    Branch(Term, [usize; 2]),
    Stop,
    Discard,
}

impl Exit {
    pub(super) fn targets(&self) -> &[usize] {
        match self {
            Exit::Jump(target) => std::slice::from_ref(target),
            Exit::Branch(_, targets) => targets,
            Exit::Stop | Exit::Discard => &[],
        }
    }
}

/// What a statement does with its term.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Assign(Cell),
    DiscardIf,
    Decide,
    Precondition,
    ReadQuad,
}

pub struct Statement {
    pub action: Action,
    pub term: Term,
    pub reads: SmallVec<[Cell; 4]>,
    pub site: Site,
}

pub struct Block {
    /// If the block ends in a branch, the last of them computes its condition.
    pub statements: Vec<Statement>,
    pub exit: Exit,
}

pub type Program = BTreeMap<usize, Block>;

pub struct Builder {
    /// The place in the machine code to which new statements are attributed.
    pub site: Site,
    pub(super) terms: Terms,
    pub(super) cells: PrimaryMap<Cell, (Storage, u8)>,
    pub(super) source: Program,
    pub(super) program: Program,
    known_cells: FxHashMap<(Storage, u8), Cell>,
    statements: Vec<Statement>,
    index: Scalar,
    size: usize,
}

impl Builder {
    /// The lane of a cell that is a scalar by itself.
    pub const WHOLE: u8 = 4;

    pub(super) fn new(index: Scalar) -> Self {
        Self {
            site: Site::default(),
            terms: Terms::new(),
            cells: PrimaryMap::new(),
            source: Program::new(),
            program: Program::new(),
            known_cells: FxHashMap::default(),
            statements: Vec::new(),
            index,
            size: 0,
        }
    }

    /// Ends the source. The blocks that follow are those of the machine code.
    pub fn begin_machine_code(&mut self) {
        self.source = std::mem::take(&mut self.program);
    }

    /// Makes a block of the statements since the last one.
    pub fn end_block(&mut self, label: usize, exit: Exit) -> Result<(), Unproved> {
        if let Exit::Branch(condition, _) = exit {
            self.add(Action::Decide, condition);
        }
        let statements = std::mem::take(&mut self.statements);
        self.program.insert(label, Block { statements, exit });
        if self.size > MAX_SIZE { Err(Unproved::TooLarge) } else { Ok(()) }
    }

    /// Each program has its own contents for a cell. Cells of outputs are compared at the end.
    pub fn cell(&mut self, storage: Storage, lane: u8) -> Cell {
        *self.known_cells.entry((storage, lane)).or_insert_with(|| self.cells.push((storage, lane)))
    }

    pub fn read(&mut self, storage: Storage, lane: u8) -> Term {
        let cell = self.cell(storage, lane);
        self.terms.intern(Node::Read(cell))
    }

    pub fn write(&mut self, storage: Storage, lane: u8, value: Term) {
        let cell = self.cell(storage, lane);
        self.add(Action::Assign(cell), value);
    }

    /// Evaluates a term now, and returns one that gives that value even after its cells have changed.
    pub fn hold(&mut self, storage: Storage, lane: u8, value: Term) -> Term {
        self.write(storage, lane, value);
        self.read(storage, lane)
    }

    pub fn constant(&mut self, bits: u32) -> Term {
        self.terms.intern(Node::Constant(bits))
    }

    /// What the driver puts in one scalar of uniform memory.
    pub fn uniform(&mut self, word: Option<&UniformWord>) -> Term {
        match word {
            None | Some(UniformWord::Unused) => Term::UNDEFINED,
            Some(&UniformWord::Constant(bits)) => self.constant(bits),
            Some(&word) => self.terms.intern(Node::Uniform(word)),
        }
    }

    pub fn apply(&mut self, operator: Operator, operands: &[Term]) -> Term {
        self.terms.apply(operator, operands)
    }

    /// Applies an operand's modifiers.
    pub fn modified(&mut self, value: Term, absolute: bool, negate: bool) -> Term {
        let value = if absolute { self.apply(Operator::MAGNITUDE, &[value]) } else { value };
        if negate { self.apply(Operator::NEGATE, &[value]) } else { value }
    }

    pub fn discard_if(&mut self, condition: Term) {
        self.add(Action::DiscardIf, condition);
    }

    /// The source may assume a precondition. The machine code may only need one that the source
    /// assumes between the same two branches.
    pub fn precondition(&mut self, term: Term) {
        self.add(Action::Precondition, term);
    }

    /// Says that a value depends on the other pixels of the quad. The machine code must compute it
    /// between the same two branches as the source, and after no more discards.
    pub fn reads_quad(&mut self, value: Term) {
        self.add(Action::ReadQuad, value);
    }

    /// `new` if `index` has the value `key`, and else `old`.
    pub fn if_index_is(&mut self, index: Term, key: i64, [new, old]: [Term; 2]) -> Term {
        let key = self.key(key);
        self.apply(IF_EQUAL, &[index, key, new, old])
    }

    /// Reads the element that `index` chooses. `first` is the index of the first element.
    pub fn read_indexed(&mut self, index: Term, first: i64, elements: &[Term]) -> Term {
        self.stay_within(index, first, elements.len());
        let (first, table) = (self.key(first), self.apply(TABLE, elements));
        self.apply(Operator::new("element"), &[index, first, table])
    }

    /// Writes one lane of the element that `index` chooses.
    pub fn write_indexed(
        &mut self,
        (index, first): (Term, i64),
        (elements, lane): (&[Storage], u8),
        value: Term,
    ) {
        let held = |name| Storage::named(StorageKind::Pipeline(0), name);
        let index = self.hold(held("the index"), Self::WHOLE, index);
        let value = self.hold(held("the stored value"), Self::WHOLE, value);
        self.stay_within(index, first, elements.len());
        for (key, &element) in (first..).zip(elements) {
            let old = self.read(element, lane);
            let new = self.if_index_is(index, key, [value, old]);
            self.write(element, lane, new);
        }
    }

    fn stay_within(&mut self, index: Term, first: i64, count: usize) {
        self.size += count;
        let keys: Vec<_> = (first..).take(count).map(|key| self.key(key)).collect();
        let keys = self.apply(TABLE, &keys);
        let is_within = self.apply(IS_AMONG, &[index, keys]);
        self.precondition(is_within);
    }

    fn key(&mut self, key: i64) -> Term {
        self.constant(if self.index == Scalar::Float { (key as f32).to_bits() } else { key as u32 })
    }

    fn add(&mut self, action: Action, term: Term) {
        self.size += 1;
        // The end of the block reports that the limit was passed.
        if self.size <= MAX_SIZE {
            let mut reads = SmallVec::new();
            self.terms.collect_reads(term, &mut reads);
            self.statements.push(Statement { action, term, reads, site: self.site });
        }
    }
}
