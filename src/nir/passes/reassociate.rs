//! Regroups long products and sums where that saves work.
//!
//! Terms that cancel go, constants merge, and scalars are combined before they meet a vector. In
//! fp16 a new intermediate could overflow, so there a chain changes only if at most two terms are left.

use base::trace::{Context, Pass, PassResult};
use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::{AluOp, Builder, Rewrite, RuleSet, Shader, Src, Value, rewrite, use_counts};

pub const REASSOCIATE: Pass<Shader> = Pass::simplifying(
    "reassociate",
    "Regroups products and sums so that terms cancel, and scalars meet before they touch a vector.",
    run,
);

const MAX_TERMS: usize = 8;

/// Rules that move a factor across a sum. Their new intermediate results could overflow in fp16, so
/// they apply only to processors that compute in fp32.
static DISTRIBUTION: RuleSet = RuleSet::new(&[
    "(fdot2 (fmul:once a:vector b:splat) c) ~> (fmul (fdot2 a c) b)",
    "(fdot3 (fmul:once a:vector b:splat) c) ~> (fmul (fdot3 a c) b)",
    "(fdot4 (fmul:once a:vector b:splat) c) ~> (fmul (fdot4 a c) b)",
    "(fadd (fmul:once a:vector b:splat) (fmul:once a c:splat)) ~> (fmul a (fadd b c))",
    "(fmul (fadd:once a:var b:moderate) c:moderate) ~> (fadd (fmul a c) (fmul b c))",
]);

type Terms = SmallVec<[Src; MAX_TERMS]>;

fn run(shader: &mut Shader, context: &mut Context) -> PassResult {
    let uses = use_counts(shader);
    let options = shader.options;
    rewrite(shader, context, |builder, value| {
        let regrouped = match builder.shader[value].alu_op() {
            Some(op @ (AluOp::Fmul | AluOp::Fadd)) if !builder.exact => {
                regroup(builder, value, op, &uses)
            }
            _ => None,
        };
        let replacement = match regrouped {
            None if options.scalar_fp32 => {
                DISTRIBUTION.replacement(builder, value, &uses, options.lowered)
            }
            _ => regrouped,
        };
        replacement.map_or(Rewrite::Keep, Rewrite::Replace)
    })
}

fn regroup(
    builder: &mut Builder,
    root: Value,
    op: AluOp,
    uses: &SecondaryMap<Value, u32>,
) -> Option<Src> {
    let shader = &*builder.shader;
    let whole = shader.whole(root);
    let terms = [false, true].into_iter().find_map(|through_shared| {
        let mut chain = Chain { shader, op, uses, through_shared, terms: Terms::new(), freed: 0 };
        chain.expand(whole, true);
        chain.cancel();
        let safe = shader.options.scalar_fp32 || chain.terms.len() <= 2;
        (safe && chain.cost(whole.width()) < chain.freed).then_some(chain.terms)
    })?;
    // Constants are combined first, so that they fold, and then the other scalars. The vectors are
    // combined with each other, and with that one scalar last.
    let (mut scalars, mut vectors): (Terms, Terms) =
        terms.into_iter().partition(|it| it.is_splat());
    for group in [&mut scalars, &mut vectors] {
        group.sort_by_key(|&term| !shader.is_constant(term));
    }
    let mut combine =
        |terms: &mut dyn Iterator<Item = Src>| terms.reduce(|a, b| builder.alu(op, &[a, b]));
    let scalar = combine(&mut scalars.into_iter().map(|term| term.lane(0)));
    let result = combine(&mut vectors.into_iter().chain(scalar));
    Some(
        result
            .unwrap_or_else(|| builder.float(f32::from(op == AluOp::Fmul)))
            .broadcast(whole.width()),
    )
}

/// A tree of additions, or of multiplications, flattened into a list of terms.
struct Chain<'a> {
    shader: &'a Shader,
    op: AluOp,
    uses: &'a SecondaryMap<Value, u32>,
    /// Whether the chain also takes in results that other instructions read, and that therefore
    /// stay.
    through_shared: bool,
    terms: Terms,
    /// The total lanes of the instructions that regrouping would make dead.
    freed: u32,
}

impl Chain<'_> {
    fn expand(&mut self, src: Src, dies: bool) {
        let inst = &self.shader[src.value];
        self.freed += u32::from(dies) * u32::from(inst.width);
        for operand in inst.srcs.iter().map(|operand| operand.through(src.swizzle)) {
            let (producer, alone) = (&self.shader[operand.value], self.uses[operand.value] == 1);
            let continues = producer.alu_op() == Some(self.op) && !producer.exact;
            // The operand stays in the list while it is expanded, so that the limit on terms also
            // bounds the depth of recursion.
            self.terms.push(operand);
            if continues && (alone || self.through_shared) && self.terms.len() < MAX_TERMS {
                let index = self.terms.len() - 1;
                self.expand(operand, dies && alone);
                self.terms.remove(index);
            }
        }
    }

    fn cancel(&mut self) {
        let inverse = if self.op == AluOp::Fmul { AluOp::Frcp } else { AluOp::Fneg };
        let undone_by = |term: Src| {
            let inst = &self.shader[term.value];
            (inst.alu_op() == Some(inverse)).then(|| inst.srcs[0].through(term.swizzle))
        };
        let pair = |terms: &Terms| {
            let partner =
                |index: usize| terms.iter().position(|&it| Some(it) == undone_by(terms[index]));
            (0..terms.len()).find_map(|index| Some((index, partner(index)?)))
        };
        while let Some((a, b)) = pair(&self.terms) {
            self.terms.remove(a.max(b));
            self.terms.remove(a.min(b));
        }
    }

    /// The total lanes of the instructions that regrouping would emit.
    fn cost(&self, width: u8) -> u32 {
        let operands = |splat: bool| {
            let terms = self.terms.iter().filter(|term| term.is_splat() == splat);
            let constants = terms.clone().filter(|&&term| self.shader.is_constant(term)).count();
            (terms.count() - constants + constants.min(1)) as u32
        };
        let (scalars, vectors) = (operands(true), operands(false));
        scalars.saturating_sub(1) + (vectors + scalars.min(1)).saturating_sub(1) * u32::from(width)
    }
}
