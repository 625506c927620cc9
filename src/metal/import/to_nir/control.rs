//! Translates blocks, calls and jumps.
//!
//! NIR can leave only its innermost loop. So a `switch`, and a function that returns early, become
//! loops that run once, and a jump across several loops sets a variable that is tested after each.

use base::source::limits;
use nir::{AluOp, Src};

use super::{Item, Translated, Translator};
use crate::ir::{BlockId, Case, Function, Inst, Op, Type};

#[derive(Clone, Copy)]
enum Kind {
    Loop {
        continuing: Option<BlockId>,
    },
    Switch,
    /// An inlined function. `result` is the deref of the variable that receives its result.
    Function {
        result: Option<Src>,
        returns_early: bool,
    },
}

pub struct Region {
    kind: Kind,
    /// The jumps that leave this region on their way to an outer one.
    outward_jumps: Vec<Jump>,
}

/// A `Break` or `Continue` of the region at an index.
type Jump = (usize, nir::Op);

fn jump_code((region, op): Jump) -> i32 {
    2 * region as i32 + 1 + i32::from(op == nir::Op::Continue)
}

impl Translator<'_> {
    pub(super) fn block(&mut self, block: BlockId) -> Translated {
        self.depth += 1;
        if self.depth > limits::NESTING {
            return Err(
                self.unsupported(format_args!("blocks and calls nested {} deep", limits::NESTING))
            );
        }
        for inst in &self.module[block].insts {
            self.builder.origin = inst.origin;
            self.steps += 1;
            if self.steps.max(self.builder.body.len()) > limits::INSTRUCTIONS {
                return Err(self
                    .unsupported(format_args!("more than {} instructions", limits::INSTRUCTIONS)));
            }
            self.inst(inst)?;
        }
        self.depth -= 1;
        Ok(())
    }

    fn inst(&mut self, inst: &Inst) -> Translated {
        let module = self.module;
        match inst.op {
            Op::Store | Op::StoreVectorElement => self.store(inst),
            Op::Discard => _ = self.builder.effect(nir::Op::Terminate, &[]),
            Op::If { accept, reject } => {
                let condition = self.vector(inst.operands[0]);
                self.builder.effect(nir::Op::If, &[condition]);
                self.block(accept)?;
                self.builder.effect(nir::Op::Else, &[]);
                reject.into_iter().try_for_each(|reject| self.block(reject))?;
                self.builder.effect(nir::Op::EndIf, &[]);
            }
            Op::Loop { body, continuing, .. } => {
                self.in_loop(Kind::Loop { continuing }, |it| it.block(body))?
            }
            Op::Switch(ref cases) => {
                let selector = self.vector(inst.operands[0]);
                self.in_loop(Kind::Switch, |translator| translator.cases(selector, cases))?;
            }
            Op::Call(function) => {
                let function = &module.functions[function];
                for (parameter, &argument) in function.parameters.iter().zip(&inst.operands) {
                    self.items[parameter.value] = self.item(argument);
                }
                self.items[inst.results[0]] = self.inline(function)?;
            }
            ref op if op.is_terminator() => self.terminator(inst)?,
            _ => self.items[inst.results[0]] = self.evaluate(inst)?,
        }
        Ok(())
    }

    /// Emits a function's body, whose parameters have their items, and gives its result.
    pub(super) fn inline(&mut self, function: &Function) -> Translated<Item> {
        let module = self.module;
        let result =
            (function.result != Type::Void).then(|| self.temporary("result", function.result));
        let mut inner_blocks = module.blocks_within(function.body).into_iter().skip(1);
        let returns_early =
            inner_blocks.any(|it| module[it].insts.iter().any(|inst| inst.op == Op::Return));
        let (kind, origin) = (Kind::Function { result, returns_early }, self.builder.origin);
        if returns_early {
            self.in_loop(kind, |translator| translator.block(function.body))?;
        } else {
            self.regions.push(Region { kind, outward_jumps: Vec::new() });
            self.block(function.body)?;
            self.regions.pop();
        }
        self.builder.origin = origin;
        Ok(result.map_or(Item::Nothing, |deref| self.read(&Item::Memory(deref), function.result)))
    }

    fn in_loop(&mut self, kind: Kind, fill: impl FnOnce(&mut Self) -> Translated) -> Translated {
        self.regions.push(Region { kind, outward_jumps: Vec::new() });
        self.builder.effect(nir::Op::Loop, &[]);
        fill(self)?;
        // Only `unreachable` lets a region that runs once come to its end.
        let ends_in_jump =
            self.builder.body.last().is_some_and(|&it| self.builder.shader[it].op.is_jump());
        if !ends_in_jump && !matches!(kind, Kind::Loop { .. }) {
            self.builder.effect(nir::Op::Break, &[]);
        }
        self.builder.effect(nir::Op::EndLoop, &[]);
        for jump in self.regions.pop().expect("the region was pushed above").outward_jumps {
            let (pending, code) = (self.pending_jump(), self.builder.int(jump_code(jump)));
            let current = self.builder.load(pending);
            let is_under_way = self.builder.alu(AluOp::Ieq, &[current, code]);
            self.when(is_under_way, |translator| {
                let none = translator.builder.int(0);
                translator.builder.store(pending, none);
                translator.jump(jump);
                Ok(())
            })?;
        }
        Ok(())
    }

    fn when(&mut self, condition: Src, fill: impl FnOnce(&mut Self) -> Translated) -> Translated {
        self.builder.effect(nir::Op::If, &[condition]);
        fill(self)?;
        self.builder.effect(nir::Op::Else, &[]);
        self.builder.effect(nir::Op::EndIf, &[]);
        Ok(())
    }

    fn pending_jump(&mut self) -> Src {
        self.builder.deref_var(self.pending_jump)
    }

    fn jump(&mut self, jump: Jump) {
        let innermost = self.regions.len() - 1;
        if jump.0 == innermost {
            self.builder.effect(jump.1, &[]);
            return;
        }
        let (pending, code) = (self.pending_jump(), self.builder.int(jump_code(jump)));
        self.builder.store(pending, code);
        self.builder.effect(nir::Op::Break, &[]);
        if !self.regions[innermost].outward_jumps.contains(&jump) {
            self.regions[innermost].outward_jumps.push(jump);
        }
    }

    fn cases(&mut self, selector: Src, cases: &[Case]) -> Translated {
        let (defaults, others): (Vec<_>, Vec<_>) =
            cases.iter().partition(|it| it.selectors.contains(&None));
        for case in others {
            let mut matches = self.builder.boolean(false);
            for &bits in case.selectors.iter().flatten() {
                let wanted = self.builder.int(bits as i32);
                let is_equal = self.builder.alu(AluOp::Ieq, &[selector, wanted]);
                matches = self.builder.alu(AluOp::Ior, &[matches, is_equal]);
            }
            self.when(matches, |translator| translator.block(case.block))?;
        }
        defaults.into_iter().try_for_each(|case| self.block(case.block))
    }

    fn terminator(&mut self, inst: &Inst) -> Translated {
        let is_target = |region: &Region| match region.kind {
            Kind::Function { .. } => true,
            Kind::Switch => inst.op == Op::ExitSwitch,
            Kind::Loop { .. } => inst.op != Op::Return,
        };
        let Some(target) = self.regions.iter().rposition(is_target) else { return Ok(()) };
        match (&inst.op, self.regions[target].kind) {
            (Op::Return, Kind::Function { result, returns_early }) => {
                if let Some((deref, &value)) = result.zip(inst.operands.first()) {
                    let item = self.item(value);
                    self.write(deref, self.module.ty(value), &item);
                }
                if returns_early {
                    self.jump((target, nir::Op::Break));
                }
            }
            (Op::Continue, Kind::Loop { continuing: Some(continuing) }) => {
                self.block(continuing)?
            }
            (Op::Continue | Op::NextIteration, _) => self.jump((target, nir::Op::Continue)),
            (Op::ExitLoop | Op::ExitSwitch, _) => self.jump((target, nir::Op::Break)),
            (Op::BreakIf { .. }, _) => {
                let condition = self.vector(inst.operands[0]);
                self.when(condition, |translator| {
                    translator.jump((target, nir::Op::Break));
                    Ok(())
                })?;
                self.jump((target, nir::Op::Continue));
            }
            _ => {}
        }
        Ok(())
    }
}
