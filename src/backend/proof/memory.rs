//! The laws of indices and arrays (McCarthy's), by which `x[i]` and `x[i + 1]` may change places.
//!
//! Two indices are apart if they are the same term plus different constants. A load skips the stores
//! that are apart from it, and a run of such stores is kept in the order of those constants.

use super::terms::{Node, Operands, Operator, Term, Terms};

impl Terms {
    /// Splits an index into a term, unless it is a constant, and a constant.
    fn split_index(&self, index: Term) -> (Option<Term>, u32) {
        match self.node(index) {
            Node::Constant(bits) => (None, *bits),
            Node::Apply(Operator::OFFSET, operands)
                if let Some(offset) = self.constant(operands[1]) =>
            {
                (Some(operands[0]), offset)
            }
            _ => (Some(index), 0),
        }
    }

    pub(super) fn offset(&mut self, a: Term, b: Term) -> Term {
        let (value, addend) = match (self.constant(a), self.constant(b)) {
            (_, Some(addend)) => (a, addend),
            (Some(addend), None) => (b, addend),
            (None, None) => return self.intern(Node::Apply(Operator::OFFSET, [a, b][..].into())),
        };
        let (root, offset) = self.split_index(value);
        let sum = offset.wrapping_add(addend);
        let constant = self.intern(Node::Constant(sum));
        match root {
            None => constant,
            Some(root) if sum == 0 => root,
            Some(root) => self.intern(Node::Apply(Operator::OFFSET, [root, constant][..].into())),
        }
    }

    /// If the last change to `memory` is a store that is apart from `index`, the operands of that
    /// store, and whether its constant is the higher.
    fn store_apart(&self, memory: Term, index: Term) -> Option<(&Operands, bool)> {
        let Node::Apply(Operator::STORE, operands) = self.node(memory) else { return None };
        let [stored, other] = [operands[1], index].map(|it| self.split_index(it));
        let is_known = stored.0 == other.0 && index != Term::UNDEFINED;
        (is_known && stored.1 != other.1).then_some((operands, stored.1 as i32 > other.1 as i32))
    }

    pub(super) fn load(&mut self, mut memory: Term, index: Term) -> Term {
        // A store that is apart may also lie below one that is not.
        let mut hits = Vec::new();
        while let Node::Apply(Operator::STORE, operands) = self.node(memory)
            && (operands[1] == index || self.store_apart(memory, index).is_some())
        {
            hits.extend((operands[1] == index).then(|| operands.clone()));
            memory = operands[0];
        }
        let memory = self.restore(memory, hits);
        if memory == Term::UNDEFINED {
            return Term::UNDEFINED;
        }
        self.intern(Node::Apply(Operator::LOAD, [memory, index][..].into()))
    }

    pub(super) fn store(&mut self, operands: &[Term]) -> Term {
        let (mut memory, mut stores) = (operands[0], Vec::new());
        while let Some((earlier, true)) = self.store_apart(memory, operands[1]) {
            memory = earlier[0];
            stores.push(earlier.clone());
        }
        stores.push(operands.into());
        self.restore(memory, stores)
    }

    /// Makes these stores, of which the latest is first, to `memory`.
    fn restore(&mut self, mut memory: Term, stores: Vec<Operands>) -> Term {
        for mut operands in stores.into_iter().rev() {
            operands[0] = memory;
            memory = self.intern(Node::Apply(Operator::STORE, operands));
        }
        memory
    }
}
