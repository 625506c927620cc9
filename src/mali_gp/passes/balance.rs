//! Shortens the critical path by adding a sum's terms in the order in which they can be ready.

use base::trace::{Context, Pass, PassResult};
use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::chains::Regrouper;
use super::dead_code::remove_dead_code;
use crate::ir::{NodeId, Op, Operand, Program};
use crate::isa::Opcode::{Add, Mul};

pub const PASS: Pass<Program> = Pass::simplifying(
    "gp_balance",
    "Regroups each sum so that the term that is ready last is added last.",
    balance,
);

/// The first word that could read each node, if units were unlimited.
type Readiness = SecondaryMap<NodeId, usize>;

fn balance(program: &mut Program, context: &mut Context) -> PassResult {
    let mut ready = Readiness::with_capacity(program.nodes.len());
    let changed = Regrouper::new(program, &mut context.origins).sweep(|regrouper, id| {
        let node = &regrouper.program[id];
        let latency = match node.op {
            Op::Function(function) => function.latency(),
            op => usize::from(!op.is_load()),
        };
        ready[id] = latency + node.operands.iter().map(|it| ready[it.node]).max().unwrap_or(0);
        balance_sum(regrouper, id, &mut ready);
    });
    if changed {
        remove_dead_code(program);
    }
    Ok(changed)
}

/// A sum is left as it was written unless regrouping gains a word.
fn balance_sum(regrouper: &mut Regrouper, sum: NodeId, ready: &mut Readiness) {
    let Some(mut terms) = regrouper.terms(sum).filter(|terms| terms.len() > 2) else { return };
    terms.sort_by_key(|term| ready[term.node]);
    // There are two multipliers, so at most two of the sum's own products finish in each word.
    let (mut product_slot, mut timed) = (0, SmallVec::<[(usize, Operand); 8]>::new());
    for term in terms {
        let mut time = ready[term.node];
        if regrouper.single_use(term, Mul).is_some() {
            product_slot = (product_slot + 1).max(2 * time);
            time = product_slot / 2;
        }
        timed.push((time, term));
    }
    if join(timed.clone(), |[first, _]| first).0 < ready[sum] {
        let operands;
        (ready[sum], operands) = join(timed, |operands| regrouper.emit(Add, operands, sum));
        regrouper.redefine(sum, Add, operands);
    }
}

/// Adds the two earliest terms until only two are left. Returns the time at which their sum is
/// ready, and those two.
fn join(
    mut terms: SmallVec<[(usize, Operand); 8]>,
    mut add: impl FnMut([Operand; 2]) -> Operand,
) -> (usize, [Operand; 2]) {
    loop {
        terms.sort_by_key(|&(time, _)| time);
        let ((_, first), (time, second)) = (terms.remove(0), terms.remove(0));
        if terms.is_empty() {
            return (time + 1, [first, second]);
        }
        terms.insert(0, (time + 1, add([first, second])));
    }
}
