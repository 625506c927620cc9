//! Saves multiplications. Vertex shaders nearly always run out of multipliers first, because a
//! transcendental function takes three multiplier slots and a select takes two.

use base::trace::{Context, Pass, PassResult};
use rustc_hash::FxHashMap;

use super::chains::{Regrouper, Terms};
use super::dead_code::remove_dead_code;
use super::simplify::simplify;
use crate::ir::{NodeId, Op, Operand, Program};
use crate::isa::Opcode::{Add, Mul};

pub const PASS: Pass<Program> = Pass::simplifying(
    "gp_factor",
    "Saves multiplications: takes common factors out of sums, shares pairs of factors, and doubles by adding.",
    factor,
);

fn factor(program: &mut Program, context: &mut Context) -> PassResult {
    let mut regrouper = Regrouper::new(program, &mut context.origins);
    let pairs = count_pairs(&regrouper);
    let changed = regrouper.sweep(|regrouper, node| {
        share_pair(regrouper, node, &pairs);
        factor_sum(regrouper, node);
    });
    if changed {
        simplify(program, context)?;
        remove_dead_code(program);
    }
    Ok(changed | double_by_adding(program))
}

/// Two factors, without their signs and order.
type Pair = (NodeId, NodeId);

fn pair(a: Operand, b: Operand) -> Pair {
    (a.node.min(b.node), a.node.max(b.node))
}

/// The other ways of writing (a * b) * c: each as an inner pair of factors and an outer factor.
fn regroupings(regrouper: &Regrouper, id: NodeId) -> Option<[([Operand; 2], Operand); 2]> {
    let node = &regrouper.program[id];
    if node.op != Op::Alu(Mul) || node.exact {
        return None;
    }
    (0..2).find_map(|side| {
        let (inner, outer) = (node.operands[side], node.operands[1 - side]);
        let [a, b] = regrouper.single_use(inner, Mul)?;
        Some([([a, outer], b.negated_if(inner.negate)), ([b, outer], a.negated_if(inner.negate))])
    })
}

/// How many products have each pair of factors, or could be regrouped to have it.
fn count_pairs(regrouper: &Regrouper) -> FxHashMap<Pair, u32> {
    let program = &*regrouper.program;
    let mut counts = FxHashMap::default();
    for ([a, b], _) in program.placed().filter_map(|node| regroupings(regrouper, node)).flatten() {
        *counts.entry(pair(a, b)).or_default() += 1;
    }
    if !counts.is_empty() {
        for node in program.placed().map(|node| &program[node]).filter(|it| it.op == Op::Alu(Mul)) {
            counts.entry(pair(node.operands[0], node.operands[1])).and_modify(|count| *count += 1);
        }
    }
    counts
}

/// (v.x * s) * t and (v.y * s) * t become v.x * (s * t) and v.y * (s * t).
fn share_pair(regrouper: &mut Regrouper, node: NodeId, pairs: &FxHashMap<Pair, u32>) {
    let sharers = |[a, b]: [Operand; 2]| pairs.get(&pair(a, b)).copied().unwrap_or(0);
    let best =
        regroupings(regrouper, node).into_iter().flatten().max_by_key(|&(inner, _)| sharers(inner));
    if let Some((inner, outer)) = best.filter(|&(inner, _)| sharers(inner) > 1) {
        let shared = regrouper.emit(Mul, inner, node);
        regrouper.redefine(node, Mul, [outer, shared]);
    }
}

/// a * c + b * c becomes (a + b) * c.
fn factor_sum(regrouper: &mut Regrouper, sum: NodeId) {
    let Some(terms) = regrouper.terms(sum) else { return };
    let mut kept = Terms::new();
    for &term in &terms {
        let common = kept.iter().enumerate().find_map(|(index, &other)| {
            let [factor, ours, theirs] = common_factor(regrouper, term, other)?;
            Some((index, factor, [theirs, ours]))
        });
        match common {
            Some((index, factor, rests)) => {
                let rest = regrouper.emit(Add, rests, sum);
                kept[index] = regrouper.emit(Mul, [rest, factor], sum);
            }
            None => kept.push(term),
        }
    }
    match kept[..] {
        _ if kept.len() == terms.len() => {}
        [product] => {
            let factors = &regrouper.program[product.node].operands;
            regrouper.redefine(sum, Mul, [factors[0], factors[1]]);
        }
        [first, ref middle @ .., last] => {
            let total =
                middle.iter().fold(first, |total, &term| regrouper.emit(Add, [total, term], sum));
            regrouper.redefine(sum, Add, [total, last]);
        }
        [] => {}
    }
}

/// Finds a factor that two products share. Returns it, followed by the remaining factor of each
/// product.
fn common_factor(regrouper: &Regrouper, first: Operand, second: Operand) -> Option<[Operand; 3]> {
    let (ours, theirs) = (regrouper.single_use(first, Mul)?, regrouper.single_use(second, Mul)?);
    let (i, j) = [(0, 0), (0, 1), (1, 0), (1, 1)]
        .into_iter()
        .find(|&(i, j)| ours[i].node == theirs[j].node)?;
    let rest = |product: Operand, factors: [Operand; 2], common: usize| {
        factors[1 - common].negated_if(product.negate != factors[common].negate)
    };
    Some([ours[i].node.into(), rest(first, ours, i), rest(second, theirs, j)])
}

/// Replaces x * 2 with x + x, which is bit-identical, while a block has more work for the
/// multipliers than for the adders.
fn double_by_adding(program: &mut Program) -> bool {
    let mut changed = false;
    for block in 0..program.blocks.len() {
        let surplus = |&node: &NodeId| match program[node].op {
            Op::Function(_) => 3,
            Op::Alu(opcode) if opcode.takes_both_multipliers() => 2,
            Op::Alu(opcode) => {
                if opcode == Mul {
                    1
                } else {
                    -1
                }
            }
            _ => 0,
        };
        let mut surplus: i32 = program.blocks[block].nodes.iter().map(surplus).sum();
        for index in 0..program.blocks[block].nodes.len() {
            let node = program.blocks[block].nodes[index];
            let (Op::Alu(Mul), &[a, b]) = (program[node].op, &program[node].operands[..]) else {
                continue;
            };
            let doubled =
                [(a, b), (b, a)].into_iter().find(|&(_, by)| program.constant(by) == Some(2.0));
            if surplus > 1
                && let Some((value, _)) = doubled
            {
                (program[node].op, program[node].operands) =
                    (Op::Alu(Add), [value; 2].into_iter().collect());
                (surplus, changed) = (surplus - 2, true);
            }
        }
    }
    changed
}
