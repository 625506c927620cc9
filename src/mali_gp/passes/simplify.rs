//! Constant folding, algebraic identities and value numbering, now that each lane is a separate
//! node.

use base::machine::{Scalar, UniformWord, float_lane};
use base::trace::{Context, Origins, Pass, PassResult};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use view::Sort;

use crate::faults;
use crate::ir::{NodeId, Op, Operand, Operands, Program, Variable};
use crate::isa::Opcode::{self, *};
use crate::sim::operations::{compute, compute_function};

pub const PASS: Pass<Program> = Pass::simplifying(
    "gp_simplify",
    "Folds constants, applies identities and shares equal nodes, lane by lane.",
    simplify,
);

fn simplify(program: &mut Program, context: &mut Context) -> PassResult {
    let count = program.nodes.len();
    let mut simplifier = Simplifier {
        program,
        origins: &mut context.origins,
        replacements: SecondaryMap::with_capacity(count),
        kinds: SecondaryMap::with_capacity(count),
        loses_signs: context.settings.has(faults::LOST_NEGATION),
        changed: false,
    };
    (0..simplifier.program.blocks.len()).for_each(|block| simplifier.block(block));
    Ok(simplifier.changed)
}

/// What is known of a value. Each kind is a special case of those before it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    #[default]
    Any,
    Whole,
    Boolean,
}

enum Rewrite {
    Same(Operand),
    Constant(f32),
    Become(Op, Operands),
}

use Rewrite::{Become, Constant, Same};

fn become_op(op: Op, operands: &[Operand]) -> Rewrite {
    Become(op, Operands::from_slice(operands))
}

struct Simplifier<'a> {
    program: &'a mut Program,
    origins: &'a mut Origins,
    replacements: SecondaryMap<NodeId, Option<Operand>>,
    kinds: SecondaryMap<NodeId, Kind>,
    loses_signs: bool,
    changed: bool,
}

impl Simplifier<'_> {
    fn block(&mut self, block: usize) {
        let mut nodes = std::mem::take(&mut self.program.blocks[block].nodes);
        let mut shared = FxHashMap::with_capacity_and_hasher(nodes.len(), Default::default());
        let mut variables = FxHashMap::<Variable, Operand>::default();
        nodes.retain(|&node| {
            for operand in &mut self.program[node].operands {
                if let Some(replacement) = self.replacements[operand.node] {
                    *operand = replacement.negated_if(operand.negate);
                }
            }
            let replacement = match self.program[node].op {
                Op::StoreVariable(variable) => {
                    let value = self.program[node].operands[0];
                    let is_new = variables.insert(variable, value) != Some(value);
                    self.changed |= !is_new;
                    return is_new;
                }
                Op::LoadVariable(variable) => *variables.entry(variable).or_insert(node.into()),
                op if !op.has_result() || op.reads().is_some() => return true,
                _ => self.rewrite(node).unwrap_or_else(|| self.share(node, &mut shared)),
            };
            if replacement != node.into() {
                self.replacements[node] = Some(replacement);
                self.changed = true;
            }
            replacement.node == node
        });
        self.program.blocks[block].nodes = nodes;
    }

    /// Returns the first node of the block that computes the same value or its negation.
    fn share(&mut self, id: NodeId, shared: &mut FxHashMap<(Op, Operands), NodeId>) -> Operand {
        let negate = self.program[id].op == Op::Alu(Mul) && self.take_sign_from_factors(id);
        let node = &self.program[id];
        let (mut operands, exact) = (node.operands.clone(), node.exact);
        if matches!(node.op, Op::Alu(opcode) if opcode.commutes()) {
            operands.order();
        }
        let first = *shared.entry((node.op, operands)).or_insert(id);
        if first == id {
            self.kinds[id] = self.kind_of_result(id);
        } else {
            self.program[first].exact |= exact;
            self.program[first].origin =
                self.origins.merge(self.program[first].origin, self.program[id].origin);
        }
        Operand { node: first, negate: negate && !self.loses_signs }
    }

    /// Makes a product's factors positive, and says whether that negated it.
    fn take_sign_from_factors(&mut self, product: NodeId) -> bool {
        let mut negate = false;
        for position in 0..2 {
            let factor = self.program[product].operands[position];
            let (is_negative, magnitude) = match self.program.constant(factor) {
                Some(value) => (value.is_sign_negative(), self.constant(value.abs(), factor.node)),
                None => (factor.negate, factor.node.into()),
            };
            self.program[product].operands[position] = magnitude;
            self.changed |= magnitude != factor;
            negate ^= is_negative;
        }
        negate
    }

    fn constant(&mut self, value: f32, parent: NodeId) -> Operand {
        let origin = self.program[parent].origin;
        self.program.invariant(Op::Const(value.to_bits()), || self.origins.made_from(origin))
    }

    fn kind(&self, operand: Operand) -> Kind {
        let kind = match self.program[operand.node].op {
            Op::Const(bits) => match f32::from_bits(bits) {
                0.0 | 1.0 => Kind::Boolean,
                value if libm::floorf(value) == value => Kind::Whole,
                _ => Kind::Any,
            },
            Op::Uniform(uniform) => match self.program.uniforms[uniform] {
                UniformWord::Convert { from: Scalar::Bool, .. } => Kind::Boolean,
                UniformWord::Convert { .. } => Kind::Whole,
                _ => Kind::Any,
            },
            _ => self.kinds[operand.node],
        };
        if operand.negate { kind.min(Kind::Whole) } else { kind }
    }

    fn kind_of_result(&self, id: NodeId) -> Kind {
        let node = &self.program[id];
        let common = |from: usize| {
            node.operands[from..].iter().map(|&it| self.kind(it)).min().unwrap_or_default()
        };
        match node.op {
            Op::Not | Op::Alu(Less | GreaterEqual) => Kind::Boolean,
            Op::Alu(Floor | Sign) => Kind::Whole,
            Op::Alu(Add) => common(0).min(Kind::Whole),
            Op::Alu(Mul | Min | Max) => common(0),
            Op::Alu(Select) => common(1),
            _ => Kind::Any,
        }
    }

    /// Rewrites the node in place as far as it goes, and gives what replaces it, if anything does.
    fn rewrite(&mut self, id: NodeId) -> Option<Operand> {
        loop {
            match self.folded(id).map(Constant).or_else(|| self.identity(id))? {
                Same(operand) => return Some(operand),
                Constant(value) => return Some(self.constant(value, id)),
                Become(op, operands) => {
                    (self.program[id].op, self.program[id].operands) = (op, operands);
                    self.changed = true;
                }
            }
        }
    }

    fn folded(&self, id: NodeId) -> Option<f32> {
        let node = &self.program[id];
        let mut inputs = [None; 3];
        for (input, &operand) in inputs.iter_mut().zip(&node.operands) {
            *input = float_lane(self.program.constant(operand)?);
        }
        Some(f32::from_bits(match node.op {
            Op::Not => f32::from(f32::from_bits(inputs[0]?) == 0.0).to_bits(),
            Op::Alu(opcode) => compute(opcode, &inputs)?,
            Op::Function(function) => compute_function(function, inputs[0]?),
            _ => return None,
        }))
    }

    /// The condition of which `operand` is the opposite.
    fn inverse(&self, operand: Operand) -> Option<Operand> {
        let node = &self.program[operand.node];
        (node.op == Op::Not && !operand.negate).then(|| node.operands[0])
    }

    fn identity(&self, id: NodeId) -> Option<Rewrite> {
        let node = &self.program[id];
        match (node.op, &node.operands[..]) {
            (Op::Not, &[a]) => self.inverse(a).map(Same),
            (Op::Alu(Floor), &[a]) => (self.kind(a) >= Kind::Whole).then_some(Same(a)),
            (Op::Alu(Select), &[condition, no, yes]) => self.select(condition, no, yes, node.exact),
            (Op::Alu(opcode), &[a, b]) => match self.binary(opcode, a, b, node.exact) {
                None if opcode.commutes() => self.binary(opcode, b, a, node.exact),
                rewrite => rewrite,
            },
            _ => None,
        }
    }

    fn binary(&self, opcode: Opcode, a: Operand, b: Operand, exact: bool) -> Option<Rewrite> {
        let is_boolean = |operand| self.kind(operand) == Kind::Boolean;
        Some(match (opcode, self.program.constant(a), self.program.constant(b)) {
            (Add, _, Some(0.0)) if !exact => Same(a),
            // Any other operand could be infinite or NaN.
            (Mul, _, Some(0.0)) if !exact && is_boolean(a) => Constant(0.0),
            (Mul, _, Some(1.0)) => Same(a),
            (Mul, _, Some(-1.0)) => Same(-a),
            (Mul, ..) if is_boolean(a) && is_boolean(b) => become_op(Op::Alu(Min), &[a, b]),
            (Min | Max, ..) if a == b => Same(a),
            (Min, _, Some(1.0)) | (Max, _, Some(0.0)) if is_boolean(a) => Same(a),
            (GreaterEqual | Less, _, Some(0.0)) if is_boolean(a) => {
                Constant(f32::from(opcode == GreaterEqual))
            }
            (GreaterEqual, Some(0.0), _) if is_boolean(b) => become_op(Op::Not, &[b]),
            (Less, _, Some(1.0)) if is_boolean(a) => become_op(Op::Not, &[a]),
            (Less, Some(0.0), _) if is_boolean(b) => Same(b),
            _ => return None,
        })
    }

    /// A select takes both multipliers, so any other single operation is better.
    fn select(
        &self,
        condition: Operand,
        no: Operand,
        yes: Operand,
        exact: bool,
    ) -> Option<Rewrite> {
        if let Some(value) = self.program.constant(condition) {
            return Some(Same(if value == 0.0 { no } else { yes }));
        }
        let is_boolean = |operand| self.kind(operand) == Kind::Boolean;
        Some(match (self.program.constant(no), self.program.constant(yes)) {
            _ if no == yes => Same(no),
            (Some(1.0), Some(0.0)) => become_op(Op::Not, &[condition]),
            (Some(0.0), Some(value)) if value.is_finite() && !exact => {
                become_op(Op::Alu(Mul), &[condition, yes])
            }
            (Some(0.0), _) if is_boolean(yes) => become_op(Op::Alu(Min), &[condition, yes]),
            (_, Some(1.0)) if is_boolean(no) => become_op(Op::Alu(Max), &[condition, no]),
            _ => become_op(Op::Alu(Select), &[self.inverse(condition)?, yes, no]),
        })
    }
}
