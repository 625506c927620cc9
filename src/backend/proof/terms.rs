//! Hash-consed terms: two values are known to be equal if they are the same [`Term`].

use base::machine::{TRUE, UniformWord};
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use view::Sort;

const SIGN: u32 = 1 << 31;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(u32);
entity_impl!(Term, "term");

impl Term {
    /// A value that was never written.
    pub const UNDEFINED: Term = Term(0);
}

/// Anything that holds one scalar: a lane of a register, of the pipeline, of memory or of an output.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Cell(u32);
entity_impl!(Cell, "cell");

/// A function of which nothing is known except its `laws`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Operator {
    pub name: &'static str,
    /// Any fields of the instruction that change what it computes.
    pub immediate: u128,
    pub laws: Laws,
}

/// The identities that a scheduler may use. Except where it says otherwise, an undefined operand
/// makes the result undefined.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Laws {
    None,
    /// The result may be defined although an operand is not, as for a select.
    Lazy,
    Commutative,
    /// It commutes, and gives x for x and x.
    Idempotent,
    /// It commutes, and adding -0 changes nothing.
    Sum,
    /// It commutes, multiplying by 1 changes nothing, and either factor may carry the sign.
    Product,
    Negation,
    Magnitude,
    /// The third operand if the first two are equal, and else the fourth. It is lazy.
    IfEqual,
    /// Whether the first operand is among those of the second. It is lazy.
    Membership,
    /// The sum of two integers. Constants that are added one after another are joined.
    Offset,
    /// What the memory in the first operand holds at the index in the second.
    Load,
    /// The memory in the first operand, changed at the index in the second. It is lazy.
    Store,
}

impl Operator {
    pub const NEGATE: Self = Self::new("negate").with_laws(Laws::Negation);
    pub const MAGNITUDE: Self = Self::new("magnitude").with_laws(Laws::Magnitude);

    pub const OFFSET: Self = Self::new("offset").with_laws(Laws::Offset);
    pub const LOAD: Self = Self::new("load").with_laws(Laws::Load);
    pub const STORE: Self = Self::new("store").with_laws(Laws::Store);

    pub const fn new(name: &'static str) -> Self {
        Self { name, immediate: 0, laws: Laws::None }
    }

    pub const fn with_laws(self, laws: Laws) -> Self {
        Self { laws, ..self }
    }

    fn commutes(self) -> bool {
        matches!(self.laws, Laws::Commutative | Laws::Idempotent | Laws::Sum | Laws::Product)
    }

    pub fn with(self, immediate: impl Into<u128>) -> Self {
        Self { immediate: immediate.into(), ..self }
    }
}

pub type Operands = SmallVec<[Term; 4]>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Node {
    Undefined,
    Constant(u32),
    Uniform(UniformWord),
    /// What a cell holds when a statement runs. Running the statement replaces it.
    Read(Cell),
    /// An unknown value, which differs between the paths that lead to a merge point.
    Phi {
        point: usize,
        class: usize,
    },
    /// What the dead cells of one of the programs hold after a merge point.
    Dead {
        is_source: bool,
    },
    /// A value of the source that equals each of these terms wherever it is defined.
    AnyOf(Vec<Term>),
    Apply(Operator, Operands),
}

struct Entry {
    node: Node,
    reads_cells: bool,
    has_undefined: bool,
}

pub struct Terms {
    entries: PrimaryMap<Term, Entry>,
    known: FxHashMap<Node, Term>,
}

impl Terms {
    pub fn new() -> Self {
        let mut terms = Self { entries: PrimaryMap::new(), known: FxHashMap::default() };
        terms.intern(Node::Undefined);
        terms
    }

    pub fn node(&self, term: Term) -> &Node {
        &self.entries[term].node
    }

    pub fn reads_cells(&self, term: Term) -> bool {
        self.entries[term].reads_cells
    }

    pub fn has_undefined(&self, term: Term) -> bool {
        self.entries[term].has_undefined
    }

    pub fn constant(&self, term: Term) -> Option<u32> {
        if let Node::Constant(bits) = *self.node(term) { Some(bits) } else { None }
    }

    pub fn operands(&self, term: Term) -> &[Term] {
        if let Node::Apply(_, operands) = self.node(term) { operands } else { &[] }
    }

    pub fn intern(&mut self, node: Node) -> Term {
        if let Some(&term) = self.known.get(&node) {
            return term;
        }
        let mut entry = Entry {
            reads_cells: matches!(node, Node::Read(_)),
            has_undefined: matches!(node, Node::Undefined | Node::AnyOf(_)),

            node: node.clone(),
        };
        if let Node::Apply(_, operands) = &node {
            for operand in operands.iter().map(|&it| &self.entries[it]) {
                entry.reads_cells |= operand.reads_cells;
                entry.has_undefined |= operand.has_undefined;
            }
        }
        let term = self.entries.push(entry);
        self.known.insert(node, term);
        term
    }

    /// Applies an operator, and brings the result into the normal form of its laws.
    pub fn apply(&mut self, operator: Operator, operands: &[Term]) -> Term {
        let is_lazy =
            matches!(operator.laws, Laws::Lazy | Laws::IfEqual | Laws::Membership | Laws::Store);
        if !is_lazy && operands.contains(&Term::UNDEFINED) {
            return Term::UNDEFINED;
        }
        match (operator.laws, operands) {
            (Laws::Negation, &[value]) => match self.split_sign(value) {
                (unsigned, true) => unsigned,
                (_, false) => match self.constant(value) {
                    Some(bits) => self.intern(Node::Constant(bits | SIGN)),
                    None => self.intern(Node::Apply(operator, operands.into())),
                },
            },
            (Laws::Magnitude, &[value]) => {
                let (unsigned, _) = self.split_sign(value);
                match self.node(unsigned) {
                    Node::Constant(_) => unsigned,
                    Node::Apply(inner, _) if *inner == operator => unsigned,
                    _ => self.intern(Node::Apply(operator, [unsigned][..].into())),
                }
            }
            (Laws::Product, &[a, b]) => {
                let [(a, a_is_negated), (b, b_is_negated)] = [a, b].map(|it| self.split_sign(it));
                let product = self.commute(operator, [a, b], Some(1f32.to_bits()));
                match a_is_negated == b_is_negated {
                    true => product,
                    false => self.apply(Operator::NEGATE, &[product]),
                }
            }
            (Laws::Sum, &[a, b]) => self.commute(operator, [a, b], Some(SIGN)),
            (Laws::Idempotent, &[a, b]) if a == b => a,
            (Laws::Idempotent | Laws::Commutative, &[a, b]) => self.commute(operator, [a, b], None),
            (Laws::IfEqual, &[index, key, new, old]) if self.constant(index).is_some() => {
                if index == key { new } else { old }
            }
            (Laws::Membership, &[index, keys]) if self.operands(keys).contains(&index) => {
                self.intern(Node::Constant(TRUE))
            }
            (Laws::Offset, &[a, b]) => self.offset(a, b),
            (Laws::Load, &[memory, index]) => self.load(memory, index),
            (Laws::Store, _) => self.store(operands),
            _ => self.intern(Node::Apply(operator, operands.into())),
        }
    }

    fn commute(&mut self, operator: Operator, mut pair: [Term; 2], identity: Option<u32>) -> Term {
        let is_identity = |term| identity.is_some() && self.constant(term) == identity;
        if let Some(position) = pair.into_iter().position(is_identity) {
            return pair[1 - position];
        }
        pair.order();
        self.intern(Node::Apply(operator, pair[..].into()))
    }

    /// Takes the negation off a term, and says whether there was one.
    fn split_sign(&mut self, term: Term) -> (Term, bool) {
        match *self.node(term) {
            Node::Apply(Operator::NEGATE, ref operands) => (operands[0], true),
            Node::Constant(bits) if bits & SIGN != 0 => {
                (self.intern(Node::Constant(bits & !SIGN)), true)
            }
            _ => (term, false),
        }
    }

    /// The operands of two terms that apply the same operator, in pairs.
    pub fn paired_operands(
        &self,
        first: Term,
        second: Term,
    ) -> Option<impl Iterator<Item = (Term, Term)>> {
        match (self.node(first), self.node(second)) {
            (Node::Apply(f, a), Node::Apply(g, b)) if f == g && a.len() == b.len() => {
                Some(a.iter().copied().zip(b.iter().copied()))
            }
            _ => None,
        }
    }

    /// Whether `machine` is `source` with some of its undefined parts filled in.
    pub fn refines(&self, source: Term, machine: Term) -> bool {
        if source == machine || !self.has_undefined(source) {
            return source == machine;
        }
        // Terms may be deeper than the call stack.
        let (mut pending, mut known) = (vec![(source, machine)], FxHashMap::default());
        while let Some(&pair) = pending.last() {
            match self.refines_given(pair, &known) {
                Ok(answer) => {
                    known.insert(pair, answer);
                    pending.pop();
                }
                Err(needed) => pending.push(needed),
            }
        }
        known[&(source, machine)]
    }

    /// Decides from what is `known` about the operands, or else names a pair to decide first.
    fn refines_given(
        &self,
        (source, machine): (Term, Term),
        known: &FxHashMap<(Term, Term), bool>,
    ) -> Result<bool, (Term, Term)> {
        if self.admits(source, machine) {
            return Ok(true);
        }
        let operands = self.paired_operands(source, machine);
        let Some(operands) = operands.filter(|_| self.has_undefined(source)) else {
            return Ok(false);
        };
        let holds = |pair| known.get(&pair).copied().ok_or(pair);
        if let (Node::Apply(operator, _), &[a, b], &[c, d]) =
            (self.node(source), self.operands(source), self.operands(machine))
            && operator.commutes()
        {
            return Ok(holds((a, c))? && holds((b, d))? || holds((a, d))? && holds((b, c))?);
        }
        operands.map(holds).find(|it| *it != Ok(true)).unwrap_or(Ok(true))
    }

    fn admits(&self, source: Term, machine: Term) -> bool {
        match self.node(source) {
            Node::Undefined => true,
            Node::AnyOf(choices) => choices.contains(&machine),
            _ => source == machine,
        }
    }

    /// Adds the cells that a statement's term reads. Such terms are shallow.
    pub fn collect_reads(&self, term: Term, cells: &mut SmallVec<[Cell; 4]>) {
        match self.node(term) {
            Node::Read(cell) => cells.push(*cell),
            Node::Apply(_, operands) if self.reads_cells(term) => {
                operands.iter().for_each(|&operand| self.collect_reads(operand, cells));
            }
            _ => {}
        }
    }
}
