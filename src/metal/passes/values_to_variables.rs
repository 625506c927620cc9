//! Replaces block parameters and the results of `if`, `loop` and `switch` by variables: each exit
//! stores what it supplied, and a load takes the place of the definition. A loop's initializer block
//! moves in front of the loop.

use base::trace::{Context, Pass, PassResult};

use crate::ir::{BlockId, Builder, Inst, Module, Op, Space, Value, Values};

pub const VALUES_TO_VARIABLES: Pass<Module> = Pass::required(
    "values_to_variables",
    "Turns block parameters and the results of if, loop and switch into variables.",
    run,
);

fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let mut changed = false;
    for function in module.order.clone() {
        let (block, origin) = (module.functions[function].body, module.functions[function].origin);
        let builder = Builder { module, origins: &mut context.origins, block, origin };
        let mut lowering = Lowering { builder, changed: false };
        lowering.block(block, &[], Destinations::default());
        changed |= lowering.changed;
    }
    Ok(changed)
}

/// The variables in which each kind of terminator stores its operands.
#[derive(Clone, Copy, Default)]
struct Destinations<'a> {
    exit_if: &'a [Value],
    exit_switch: &'a [Value],
    exit_loop: &'a [Value],
    continuing: &'a [Value],
    body: &'a [Value],
}

struct Lowering<'a> {
    builder: Builder<'a>,
    changed: bool,
}

impl Lowering<'_> {
    /// Lowers a block. `sources` are the variables that hold its parameters.
    fn block(&mut self, block: BlockId, sources: &[Value], destinations: Destinations) {
        let old = std::mem::take(&mut self.builder.module[block]);
        let outer = std::mem::replace(&mut self.builder.block, block);
        self.load_into(&old.parameters, sources);
        old.insts.into_iter().for_each(|inst| self.inst(inst, destinations));
        self.builder.block = outer;
    }

    fn inst(&mut self, mut inst: Inst, outer: Destinations) {
        self.builder.origin = inst.origin;
        let (kept, variables) = match inst.op {
            Op::If { .. } | Op::Switch(_) | Op::Loop { .. } => return self.control(inst, outer),
            Op::ExitIf => (0, [outer.exit_if, &[]]),
            Op::ExitSwitch => (0, [outer.exit_switch, &[]]),
            Op::ExitLoop => (0, [outer.exit_loop, &[]]),
            Op::Continue => (0, [outer.continuing, &[]]),
            Op::NextIteration => (0, [outer.body, &[]]),
            Op::BreakIf { .. } => {
                inst.op = Op::BreakIf { carried: 0 };
                (1, [outer.body, outer.exit_loop])
            }
            _ => return self.builder.push(inst),
        };
        for (value, &variable) in inst.operands.drain(kept..).zip(variables.into_iter().flatten()) {
            if !self.builder.module.is_absent(value) {
                self.builder.effect(Op::Store, &[variable, value]);
            }
        }
        self.builder.push(inst);
    }

    fn control(&mut self, mut inst: Inst, outer: Destinations) {
        let results = std::mem::take(&mut inst.results);
        let variables = &self.declare(&results, &[])[..];
        match inst.op {
            Op::Loop { initializer, body, continuing } => {
                let continuing = self.lower_loop(initializer, body, continuing, variables, outer);
                inst.op = Op::Loop { initializer: None, body, continuing };
            }
            ref op => {
                let inner = match op {
                    Op::If { .. } => Destinations { exit_if: variables, ..outer },
                    _ => Destinations { exit_switch: variables, ..outer },
                };
                op.blocks().into_iter().for_each(|block| self.block(block, &[], inner));
            }
        }
        self.builder.push(inst);
        self.load_into(&results, variables);
    }

    /// Lowers a loop. Returns its continuing block, unless that only passed its parameters on.
    fn lower_loop(
        &mut self,
        initializer: Option<BlockId>,
        body: BlockId,
        continuing: Option<BlockId>,
        results: &[Value],
        outer: Destinations,
    ) -> Option<BlockId> {
        let module = &mut *self.builder.module;
        let kept = continuing.filter(|&block| {
            let (first, parameters) = (&module[block].insts[0], &module[block].parameters);
            first.op != Op::NextIteration || first.operands != *parameters
        });
        self.changed |= initializer.is_some() || kept != continuing;
        let mut prologue =
            initializer.map(|it| std::mem::take(&mut module[it].insts)).unwrap_or_default();
        let initial = prologue.pop().map(|terminator| terminator.operands).unwrap_or_default();
        prologue.into_iter().for_each(|inst| self.inst(inst, outer));

        let carried = self.declare(&self.builder.module[body].parameters.clone(), &initial);
        let passed = match kept {
            Some(block) => self.declare(&self.builder.module[block].parameters.clone(), &[]),
            None => carried.clone(),
        };
        let inner =
            Destinations { exit_loop: results, continuing: &passed, body: &carried, ..outer };
        self.block(body, &carried, inner);
        kept.inspect(|&block| self.block(block, &passed, inner))
    }

    fn declare(&mut self, values: &[Value], initial: &[Value]) -> Values {
        self.changed |= !values.is_empty();
        let builder = &mut self.builder;
        let declare = |(index, &value): (usize, &Value)| {
            builder.origin = builder.module[value].origin.unwrap_or(builder.origin);
            let initial = initial.get(index).copied().filter(|&it| !builder.module.is_absent(it));
            let variable = builder.variable(Space::Function, builder.ty(value), initial);
            builder.named(variable, builder.module[value].name.clone())
        };
        values.iter().enumerate().map(declare).collect()
    }

    fn load_into(&mut self, values: &[Value], variables: &[Value]) {
        for (&value, &variable) in values.iter().zip(variables) {
            self.builder.origin = self.builder.module[value].origin.unwrap_or(self.builder.origin);
            self.builder.emit_into(Op::Load, &[variable], &[value]);
        }
    }
}
