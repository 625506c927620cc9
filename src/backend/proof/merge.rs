//! Merges what is known on the paths that lead to one pair of blocks.
//!
//! A cell keeps its term if that is the same on all paths. Otherwise it gets a phi, which it shares
//! with the cells, of either program, that equal it on every path. Those classes only ever split,
//! so loops reach a fixed point, as in the partitioning of Alpern, Wegman and Zadeck.

use rustc_hash::FxHashMap;
use view::Sort;

use super::terms::{Node, Term, Terms};

/// The terms of the live cells of the source and of the machine code, in the order of the cells.
#[derive(Clone, PartialEq, Eq)]
pub struct Contents {
    pub source: Vec<Term>,
    pub machine: Vec<Term>,
}

/// For each phi, the two terms that were first found to differ.
pub type Incoming = FxHashMap<Term, [Term; 2]>;

pub fn merge(
    terms: &mut Terms,
    incoming: &mut Incoming,
    point: usize,
    [old, new]: [&Contents; 2],
) -> Contents {
    let mut classes = Classes { terms, incoming, point, merged: FxHashMap::default(), next: 0 };
    let pairs = |old: &[Term], new: &[Term]| -> Vec<[Term; 2]> {
        old.iter().zip(new).map(|(&old, &new)| [old, new]).collect()
    };
    let machine_pairs = pairs(&old.machine, &new.machine);
    let machine: Vec<_> = machine_pairs.iter().map(|&pair| classes.of(pair)).collect();
    let source = pairs(&old.source, &new.source).into_iter().map(|pair| {
        let phi = classes.of(pair);
        filled_in(classes.terms, pair, machine_pairs.iter().zip(&machine)).unwrap_or(phi)
    });
    Contents { source: source.collect(), machine }
}

struct Classes<'a> {
    terms: &'a mut Terms,
    incoming: &'a mut Incoming,
    point: usize,
    merged: FxHashMap<[Term; 2], Term>,
    /// The position of the next cell. A class is numbered after its first cell, so that it keeps
    /// its phi from one merge to the next.
    next: usize,
}

impl Classes<'_> {
    fn of(&mut self, pair @ [old, new]: [Term; 2]) -> Term {
        let (point, class) = (self.point, self.next);
        self.next += 1;
        let is_own_phi =
            matches!(*self.terms.node(old), Node::Phi { point: it, .. } if it == point);
        let is_choice = matches!(self.terms.node(old), Node::AnyOf(_));
        if old == new && !is_own_phi && !is_choice {
            return old;
        }
        *self.merged.entry(pair).or_insert_with(|| {
            let phi = self.terms.intern(Node::Phi { point, class });
            if !is_own_phi || !self.incoming.contains_key(&phi) {
                self.incoming.insert(phi, pair);
            }
            phi
        })
    }
}

/// Where the source's value is undefined on a path, any cell of the machine code that agrees with it
/// everywhere else may stand for it. `machine` has each cell's terms before and after the merge.
fn filled_in<'a>(
    terms: &mut Terms,
    pair: [Term; 2],
    machine: impl Iterator<Item = (&'a [Term; 2], &'a Term)> + Clone,
) -> Option<Term> {
    if pair == [Term::UNDEFINED; 2] || !pair.iter().any(|&it| terms.has_undefined(it)) {
        return None;
    }
    let agrees = |cell: &[Term; 2]| (0..2).all(|path| terms.refines(pair[path], cell[path]));
    // A term that is the same on both paths stays, unless a cell fills it in differently on each. A
    // choice among phis must be made again, since the phis may have been renumbered.
    if pair[0] == pair[1]
        && !matches!(terms.node(pair[0]), Node::AnyOf(_))
        && !machine.clone().any(|(cell, _)| cell[0] != cell[1] && agrees(cell))
    {
        return None;
    }
    let fitting = machine.filter(|(cell, _)| agrees(cell));
    let mut choices: Vec<Term> = fitting.map(|(_, &merged)| merged).collect();
    // An allocator may keep a constant in no cell, and make it again where it is read.
    let mentioned = pair.iter().flat_map(|term| match terms.node(*term) {
        Node::AnyOf(earlier) => &earlier[..],
        _ => std::slice::from_ref(term),
    });
    let fits =
        |&&it: &&Term| is_fixed(terms, it) && pair.iter().all(|&source| terms.refines(source, it));
    choices.extend(mentioned.filter(fits));
    choices.order();
    choices.dedup();
    match choices[..] {
        [] => None,
        [only] => Some(only),
        _ => Some(terms.intern(Node::AnyOf(choices))),
    }
}

/// Whether a term is a constant, or one operation on constants such as the load of a uniform.
fn is_fixed(terms: &Terms, term: Term) -> bool {
    match terms.node(term) {
        Node::Constant(_) => true,
        Node::Apply(_, operands) => operands.iter().all(|&it| terms.constant(it).is_some()),
        _ => false,
    }
}
