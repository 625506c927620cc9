//! Flattens a module's blocks into one list, so that a thread's position is one number.

use cranelift_entity::SecondaryMap;

use crate::ir::{BlockId, Inst, Module, Op, Value};

#[derive(Clone, Copy)]
pub enum Target {
    Start(BlockId),
    /// After the instruction whose first block this is.
    After(BlockId),
}

/// An edge from one block to another, with the values that it carries.
#[derive(Clone, Copy)]
pub struct Edge<'a> {
    pub target: Target,
    pub from: &'a [Value],
    pub to: &'a [Value],
}

pub enum FlatInst<'a> {
    Run(&'a Inst),
    Jump(Edge<'a>),
    /// The first edge if the value is true, and otherwise the second.
    Branch(Value, [Edge<'a>; 2]),
}

/// The list holds the root block, then the entry point, and then the other functions.
pub struct FlatCode<'a> {
    module: &'a Module,
    pub list: Vec<FlatInst<'a>>,
    starts: SecondaryMap<BlockId, usize>,
    ends: SecondaryMap<BlockId, usize>,
}

/// What the terminators of a block can leave.
#[derive(Clone, Copy, Default)]
struct Enclosing<'a> {
    branch: Option<&'a Inst>,
    switch: Option<&'a Inst>,
    enclosing_loop: Option<&'a Inst>,
}

impl<'a> FlatCode<'a> {
    pub fn new(module: &'a Module) -> Self {
        let (starts, ends) = (SecondaryMap::new(), SecondaryMap::new());
        let mut code = Self { module, list: Vec::new(), starts, ends };
        code.block(module.root, Enclosing::default());
        for &function in module.order.iter().rev() {
            code.block(module.functions[function].body, Enclosing::default());
        }
        code
    }

    pub fn position(&self, target: Target) -> usize {
        match target {
            Target::Start(block) => self.starts[block],
            Target::After(block) => self.ends[block],
        }
    }

    fn block(&mut self, block: BlockId, enclosing: Enclosing<'a>) {
        self.starts[block] = self.list.len();
        for inst in &self.module[block].insts {
            self.list.push(self.as_jump(inst, enclosing).unwrap_or(FlatInst::Run(inst)));
            let inner = match inst.op {
                Op::If { .. } => Enclosing { branch: Some(inst), ..enclosing },
                Op::Switch(_) => Enclosing { switch: Some(inst), ..enclosing },
                Op::Loop { .. } => Enclosing { enclosing_loop: Some(inst), ..enclosing },
                _ => continue,
            };
            let blocks = inst.op.blocks();
            blocks.iter().for_each(|&block| self.block(block, inner));
            self.ends[blocks[0]] = self.list.len();
        }
    }

    fn as_jump(&self, inst: &'a Inst, enclosing: Enclosing<'a>) -> Option<FlatInst<'a>> {
        let module = self.module;
        let enter = |block, from| Edge {
            target: Target::Start(block),
            from,
            to: &module[block].parameters,
        };
        let leave = |owner: &'a Inst, from| Edge {
            target: Target::After(owner.op.blocks()[0]),
            from,
            to: &owner.results,
        };
        let loop_blocks = || match enclosing.enclosing_loop?.op {
            Op::Loop { body, continuing, .. } => Some((body, continuing.unwrap_or(body))),
            _ => None,
        };
        let operands = inst.operands.as_slice();
        Some(match inst.op {
            Op::If { accept, reject } => {
                let otherwise = reject.map_or(leave(inst, &[]), |block| enter(block, &[]));
                FlatInst::Branch(operands[0], [enter(accept, &[]), otherwise])
            }
            Op::Loop { initializer, body, .. } => {
                FlatInst::Jump(enter(initializer.unwrap_or(body), &[]))
            }
            Op::ExitIf => FlatInst::Jump(leave(enclosing.branch?, operands)),
            Op::ExitSwitch => FlatInst::Jump(leave(enclosing.switch?, operands)),
            Op::ExitLoop => FlatInst::Jump(leave(enclosing.enclosing_loop?, operands)),
            Op::NextIteration => FlatInst::Jump(enter(loop_blocks()?.0, operands)),
            Op::Continue => FlatInst::Jump(enter(loop_blocks()?.1, operands)),
            Op::BreakIf { carried } => {
                let (next, exit) = operands[1..].split_at(carried);
                FlatInst::Branch(
                    operands[0],
                    [leave(enclosing.enclosing_loop?, exit), enter(loop_blocks()?.0, next)],
                )
            }
            _ => return None,
        })
    }
}
