//! Decides which values get a line of their own. The writer folds every other into its use.
//!
//! A value gets a `let` if it is used twice or in another block, if it would make a long expression,
//! if it needs its neighbours or calls a function, or if it reads memory that may change before its use.

use base::trace::{Context, Pass, PassResult};
use cranelift_entity::{EntitySet, SecondaryMap};

use crate::ir::{BlockId, Inst, Module, Op, Type, Value, rewrite};

pub const VALUE_TO_LET: Pass<Module> = Pass::required(
    "value_to_let",
    "Names the values that cannot be folded into the expression which uses them.",
    run,
);

/// An expression with more operands and operators than this gets a name.
const LONG_EXPRESSION: u32 = 12;
/// An expression that is deeper than this gets a name, which bounds the writer's recursion.
const DEEP_EXPRESSION: u32 = 24;

fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let mut analysis = Analysis::default();
    for &function in &module.order {
        analysis.count_uses(module, module.functions[function].body);
    }
    module.all_blocks().into_iter().for_each(|block| analysis.choose(module, block));
    Ok(rewrite(module, &mut context.origins, |builder, inst| {
        let Some(&named) = inst.results.first().filter(|&&it| analysis.named.contains(it)) else {
            return false;
        };
        let folded = builder.module.define(builder.ty(named), None, inst.origin);
        builder.push(Inst { results: [folded].into_iter().collect(), ..inst.clone() });
        builder.emit_into(Op::Let, &[folded], &[named]);
        true
    }))
}

#[derive(Clone, Copy, Default)]
struct Facts {
    uses: u32,
    /// Where it is defined: its block, and a count of the instructions before it.
    block: Option<BlockId>,
    time: u32,
    is_used_elsewhere: bool,
    /// For a variable, the time of its last store, or `u32::MAX` if its pointer escapes.
    last_store: Option<u32>,
    weight: u32,
    depth: u32,
    /// Whether its expression reads memory, and has been neither used nor named yet.
    awaits_use: bool,
}

#[derive(Default)]
struct Analysis {
    facts: SecondaryMap<Value, Facts>,
    named: EntitySet<Value>,
    time: u32,
}

impl Analysis {
    fn count_uses(&mut self, module: &Module, block: BlockId) {
        for inst in &module[block].insts {
            self.time += 1;
            for (position, &operand) in inst.operands.iter().enumerate() {
                let facts = &mut self.facts[operand];
                facts.uses += 1;
                facts.is_used_elsewhere |= facts.block != Some(block);
                let time = match inst.op {
                    Op::Load | Op::LoadVectorElement => 0,
                    Op::Store | Op::StoreVectorElement if position == 0 => self.time,
                    _ => u32::MAX,
                };
                facts.last_store = facts.last_store.map(|last| last.max(time));
            }
            inst.op.blocks().into_iter().for_each(|child| self.count_uses(module, child));
            for &result in &inst.results {
                let last_store = matches!(inst.op, Op::Var(_)).then_some(0);
                self.facts[result] =
                    Facts { block: Some(block), time: self.time, last_store, ..Facts::default() };
            }
        }
    }

    /// Whether it loads a variable of its own block after the last store, and so can be repeated.
    fn is_repeatable_load(&self, inst: &Inst) -> bool {
        inst.op == Op::Load && {
            let (variable, value) = (self.facts[inst.operands[0]], self.facts[inst.results[0]]);
            variable.block == value.block
                && variable.last_store.is_some_and(|last| last < value.time)
        }
    }

    fn choose(&mut self, module: &Module, block: BlockId) {
        let mut readers: Vec<Value> = Vec::new();
        for inst in &module[block].insts {
            let (mut reads_memory, mut weight, mut depth) = (false, 1, 1);
            for &operand in &inst.operands {
                reads_memory |= std::mem::take(&mut self.facts[operand].awaits_use);
                weight += self.facts[operand].weight.max(1);
                depth = depth.max(self.facts[operand].depth + 1);
            }
            if may_write(&inst.op) {
                for reader in readers.drain(..) {
                    if std::mem::take(&mut self.facts[reader].awaits_use) {
                        self.named.insert(reader);
                    }
                }
            }
            let [result] = inst.results[..] else { continue };
            let facts = self.facts[result];
            if facts.uses == 0
                || matches!(inst.op, Op::Let | Op::Var(_))
                || self.is_repeatable_load(inst)
            {
                continue;
            }
            let is_shared = facts.uses > 1 || facts.is_used_elsewhere;
            let is_large = weight > LONG_EXPRESSION || depth > DEEP_EXPRESSION;
            if is_shared || is_large || needs_own_statement(module, inst) {
                self.named.insert(result);
                continue;
            }
            self.facts[result].depth = depth;
            // A chain of accesses and a load is one name in the source.
            self.facts[result].weight = match inst.op {
                Op::Access | Op::Load | Op::Swizzle(_) => weight - inst.operands.len() as u32,
                _ => weight,
            };
            if reads_memory || reads_writable(module, inst) {
                self.facts[result].awaits_use = true;
                readers.push(result);
            }
        }
        // An expression that a `let` holds already needs no second one.
        for inst in module[block].insts.windows(2).filter(|pair| pair[1].op == Op::Let) {
            if inst[0].results == inst[1].operands && self.facts[inst[1].operands[0]].uses == 1 {
                self.named.remove(inst[1].operands[0]);
            }
        }
    }
}

fn may_write(op: &Op) -> bool {
    matches!(op, Op::Store | Op::StoreVectorElement | Op::Call(_)) || !op.blocks().is_empty()
}

fn reads_writable(module: &Module, inst: &Inst) -> bool {
    matches!(inst.op, Op::Load | Op::LoadVectorElement)
        && matches!(module.ty(inst.operands[0]), Type::Pointer(space, _) if space.is_writable())
}

fn needs_own_statement(module: &Module, inst: &Inst) -> bool {
    let result = &module[inst.results[0]];
    match inst.op {
        Op::Call(_) | Op::Texture(_) => true,
        Op::Compute(operation) => operation.derivative_axis().is_some(),
        Op::Access | Op::Construct => result.name.is_some(),
        _ => false,
    }
}
