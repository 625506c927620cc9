//! Describes the control-flow program, in which each instruction is a block.
//!
//! Whether a jump is taken depends on all lanes of a wavefront. If pushes, pops and targets nest as
//! those of structured code do, a jump only skips what no lane is active for. Each lane then runs
//! as if it were alone. So the nesting is checked first, and gives each instruction's successor.

use backend::proof::{Builder, Exit, Site, Unproved};

use super::alu::CONDITION;
use super::clauses::Context;
use crate::isa::fields::control;
use crate::isa::{Binary, Control, ControlOp};

/// Where one lane goes after an instruction.
#[derive(Clone, Copy)]
enum Successor {
    Always(usize),
    /// It goes on if its predicate holds, and else to this instruction.
    Unless(usize),
}

enum Region {
    If {
        /// The clause that sets the predicate. It is `None` directly after a `PUSH`.
        test: Option<usize>,
        jump: Option<usize>,
        otherwise: Option<usize>,
    },
    Loop {
        start: usize,
        exits: Vec<usize>,
    },
}

fn site(index: usize) -> Site {
    Site { noun: "offset", number: 2 * index as u32, unit: "" }
}

pub fn describe(
    builder: &mut Builder,
    binary: &Binary,
    mut context: Context,
) -> Result<(), Unproved> {
    let mut nesting = Nesting {
        controls: &binary.controls,
        open: Vec::new(),
        successors: (1..=binary.controls.len()).map(Successor::Always).collect(),
    };
    let end = binary.controls.len();
    let broken = (0..end).find(|&index| !nesting.step(index));
    if let Some(index) = broken.or((!nesting.open.is_empty()).then_some(end - 1)) {
        return Err(Unproved::Unsupported(site(index), "control flow that does not nest"));
    }
    builder.site = site(0);
    context.launch(builder);
    for (index, (control, successor)) in binary.controls.iter().zip(nesting.successors).enumerate()
    {
        builder.site = site(index);
        context.run(builder, control, index)?;
        let exit = match successor {
            Successor::Always(next) => Exit::Jump(next),
            Successor::Unless(other) => {
                Exit::Branch(builder.read(CONDITION, Builder::WHOLE), [index + 1, other])
            }
        };
        builder.end_block(index, exit)?;
    }
    builder.end_block(end, Exit::Stop)
}

struct Nesting<'a> {
    controls: &'a [Control],
    open: Vec<Region>,
    successors: Vec<Successor>,
}

impl Nesting<'_> {
    /// Whether the instruction at `index` jumps to `target`, and pops that many masks when it does.
    fn leads(&self, index: usize, target: usize, pops: u32) -> bool {
        let word = self.controls[index].word;
        (word.get(control::ADDR) as usize, word.get(control::POP_COUNT)) == (target, pops)
    }

    /// Takes in one instruction, and returns whether it fits the nesting.
    fn step(&mut self, index: usize) -> bool {
        use ControlOp::*;
        let Control { op, word, .. } = self.controls[index];
        let insts = self.controls[index].groups().iter().flat_map(|group| &group.insts);
        let tests = insts.filter(|(_, inst)| inst.updates_mask).count();
        if matches!(op, Push | AluPushBefore) {
            self.open.push(Region::If { test: None, jump: None, otherwise: None });
        }
        match (op, self.open.last_mut()) {
            (Push | AluExtension, _) => true,
            (Alu | AluPushBefore, Some(Region::If { test: test @ None, .. })) => {
                *test = Some(index);
                tests == 1
            }
            (_, Some(Region::If { test: None, .. })) => false,
            _ if tests > 0 => false,
            (Jump, Some(Region::If { test, jump, .. })) if *test == index.checked_sub(1) => {
                jump.replace(index).is_none()
            }
            (Else, Some(Region::If { otherwise, .. })) => otherwise.replace(index).is_none(),
            (AluPopAfter, _) => self.close_if(index),
            (Pop, _) => word.get(control::POP_COUNT) == 1 && self.close_if(index),
            (LoopStart, _) => {
                self.open.push(Region::Loop { start: index, exits: Vec::new() });
                true
            }
            (LoopBreak | LoopContinue, _) => {
                let innermost = self.open.iter_mut().rev().find_map(|region| match region {
                    Region::Loop { exits, .. } => Some(exits),
                    Region::If { .. } => None,
                });
                let Some(exits) = innermost else { return false };
                exits.push(index);
                true
            }
            (LoopEnd, _) => self.close_loop(index),
            _ => !op.jumps() && op != AluPop2After,
        }
    }

    fn close_if(&mut self, pop: usize) -> bool {
        let Some(Region::If { test: Some(test), jump, otherwise }) = self.open.pop() else {
            return false;
        };
        self.successors[test] = Successor::Unless(otherwise.unwrap_or(pop) + 1);
        let Some(otherwise) = otherwise else {
            return jump.is_none_or(|jump| self.leads(jump, pop + 1, 1));
        };
        self.successors[otherwise] = Successor::Always(pop + 1);
        jump.is_none_or(|jump| self.leads(jump, otherwise, 0)) && self.leads(otherwise, pop + 1, 1)
    }

    fn close_loop(&mut self, end: usize) -> bool {
        let Some(Region::Loop { start, exits }) = self.open.pop() else { return false };
        self.successors[end] = Successor::Always(start + 1);
        for &exit in &exits {
            let breaks = self.controls[exit].op == ControlOp::LoopBreak;
            self.successors[exit] = Successor::Always(if breaks { end } else { start } + 1);
        }
        self.leads(start, end + 1, 0)
            && self.leads(end, start + 1, 0)
            && exits.iter().all(|&exit| self.leads(exit, end, 0))
    }
}
