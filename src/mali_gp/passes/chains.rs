//! What the passes that regroup sums and products share.

use base::trace::Origins;
use cranelift_entity::SecondaryMap;
use smallvec::{SmallVec, smallvec};

use crate::ir::{NodeId, Op, Operand, Operands, Program};
use crate::isa::Opcode;

/// Longer sums are regrouped in pieces.
const TERM_LIMIT: usize = 16;

pub type Terms = SmallVec<[Operand; 8]>;

/// Rebuilds blocks node by node, knowing which nodes have a single reader.
pub struct Regrouper<'a> {
    pub program: &'a mut Program,
    origins: &'a mut Origins,
    /// The operation of each node's only reader, if both may be regrouped and share a block.
    only_reader: SecondaryMap<NodeId, Option<Opcode>>,
    added: Vec<NodeId>,
    changed: bool,
}

impl<'a> Regrouper<'a> {
    pub fn new(program: &'a mut Program, origins: &'a mut Origins) -> Self {
        let count = program.nodes.len();
        let mut only_reader = SecondaryMap::with_capacity(count);
        // The block of each node that may be regrouped and has not been read yet.
        let mut unread = SecondaryMap::<NodeId, Option<usize>>::with_capacity(count);
        for (block, contents) in program.blocks.iter().enumerate() {
            for &id in &contents.nodes {
                let opcode = match program[id].op {
                    Op::Alu(opcode) if !program[id].exact => Some(opcode),
                    _ => None,
                };
                for operand in &program[id].operands {
                    let is_first_read = unread[operand.node].take() == Some(block);
                    only_reader[operand.node] = if is_first_read { opcode } else { None };
                }
                unread[id] = opcode.map(|_| block);
            }
        }
        Self { program, origins, only_reader, added: Vec::new(), changed: false }
    }

    /// Visits every node, and says whether the visitor changed one. New nodes go before the visited one.
    pub fn sweep(&mut self, mut visit: impl FnMut(&mut Self, NodeId)) -> bool {
        for block in 0..self.program.blocks.len() {
            let nodes = std::mem::take(&mut self.program.blocks[block].nodes);
            self.added.reserve(nodes.len());
            for node in nodes {
                visit(self, node);
                self.added.push(node);
            }
            self.program.blocks[block].nodes = std::mem::take(&mut self.added);
        }
        self.changed
    }

    /// The operands of a node that performs `opcode` and has one reader, so that regrouping the
    /// reader would make it dead.
    pub fn single_use(&self, operand: Operand, opcode: Opcode) -> Option<[Operand; 2]> {
        let node = &self.program[operand.node];
        let is_single_use = node.op == Op::Alu(opcode) && self.only_reader[operand.node].is_some();
        is_single_use.then(|| [node.operands[0], node.operands[1]])
    }

    /// The two terms of an inner sum. A difference is never split, because its terms may nearly
    /// cancel, as in x - floor(x).
    fn inner_terms(&self, operand: Operand) -> Option<[Operand; 2]> {
        let [a, b] = self.single_use(operand, Opcode::Add)?;
        let is_negative = |term| self.program.constant(term).map_or(term.negate, |it| it < 0.0);
        (is_negative(a) == is_negative(b)).then(|| [a, b].map(|it| it.negated_if(operand.negate)))
    }

    /// The terms of a sum, unless it is part of a longer one.
    pub fn terms(&self, sum: NodeId) -> Option<Terms> {
        let node = &self.program[sum];
        let is_inner =
            self.only_reader[sum] == Some(Opcode::Add) && self.inner_terms(sum.into()).is_some();
        if node.op != Op::Alu(Opcode::Add) || node.exact || is_inner {
            return None;
        }
        let (mut terms, mut pending): (Terms, Terms) =
            (Terms::new(), smallvec![node.operands[1], node.operands[0]]);
        while let Some(term) = pending.pop() {
            let has_room = terms.len() + pending.len() + 2 <= TERM_LIMIT;
            match self.inner_terms(term) {
                Some([a, b]) if has_room => pending.extend([b, a]),
                _ => terms.push(term),
            }
        }
        Some(terms)
    }

    /// A new node that does part of the work of `whole`, for one reader.
    pub fn emit(&mut self, opcode: Opcode, operands: [Operand; 2], whole: NodeId) -> Operand {
        let Op::Alu(reader) = self.program[whole].op else {
            unreachable!("only arithmetic is regrouped")
        };
        let origin = self.origins.made_from(self.program[whole].origin);
        let node = self.program.add(Op::Alu(opcode), &operands, origin);
        self.added.push(node);
        self.only_reader[node] = Some(reader);
        node.into()
    }

    pub fn redefine(&mut self, node: NodeId, opcode: Opcode, operands: [Operand; 2]) {
        (self.program[node].op, self.program[node].operands) =
            (Op::Alu(opcode), Operands::from_slice(&operands));
        self.changed = true;
    }
}
