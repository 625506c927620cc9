//! Translates NIR's flat list of ifs, loops and jumps to nested blocks, and its phis to their
//! results and parameters.

use base::machine::Scalar;
use base::source::limits;
use nir::{Src, follows_jump, phis_after};

use super::{Translated, Translator};
use crate::ir::{BlockId, Op, Type, Value, Values};

/// An `if` or a loop that is being filled.
pub struct Region {
    /// The block that holds it.
    parent: BlockId,
    reject: Option<BlockId>,
}

impl Translator<'_> {
    pub(super) fn control(&mut self, inst: &nir::Inst, position: usize) -> Translated {
        match inst.op {
            nir::Op::Terminate => self.builder.effect(Op::Discard, &[]),
            nir::Op::TerminateIf => {
                let condition = self.typed(inst.srcs[0], Scalar::Bool);
                let (parent, accept) = (self.builder.block, self.builder.module.new_block());
                self.builder.effect(Op::If { accept, reject: None }, &[condition]);
                self.builder.block = accept;
                self.builder.effect(Op::Discard, &[]);
                self.builder.effect(Op::ExitIf, &[]);
                self.builder.block = parent;
            }
            nir::Op::If => self.open_if(inst, position)?,
            nir::Op::Loop => self.open_loop(position)?,
            nir::Op::Else => {
                self.leave(Op::ExitIf, position);
                let reject = self.regions.last().and_then(|region| region.reject);
                self.builder.block = reject.unwrap_or(self.builder.block);
            }
            nir::Op::EndIf | nir::Op::EndLoop => {
                let Some(region) = self.regions.pop() else { return Ok(()) };
                match inst.op {
                    nir::Op::EndLoop => self.leave(Op::Continue, position),
                    _ if region.reject.is_some() => self.leave(Op::ExitIf, position),
                    _ => {}
                }
                self.builder.block = region.parent;
            }
            nir::Op::Break => self.leave(Op::ExitLoop, position),
            nir::Op::Continue => self.leave(Op::Continue, position),
            nir::Op::Return => self.return_outputs(),
            _ => return Err(self.unsupported("this NIR instruction")),
        }
        Ok(())
    }

    /// Defines a value for each of the phis after `position`.
    fn define_phis(&mut self, position: usize) -> Values {
        let shader = self.shader;
        let define = |&phi: &nir::Value| {
            let ty = Type::Vector(shader[phi].scalar, shader[phi].width);
            let origin = self.builder.origins.made_from(shader[phi].origin);
            *self.values[phi].insert(self.builder.module.define(ty, None, origin))
        };
        shader.body[phis_after(shader, &shader.body, position)].iter().map(define).collect()
    }

    /// Ends the block with the edge at `position`, unless a jump has ended it.
    fn leave(&mut self, terminator: Op, position: usize) {
        let (shader, body) = (self.shader, &self.shader.body);
        if follows_jump(shader, body, position) {
            return;
        }
        let edge = &shader[body[position]];
        let target = self.structure.edge_target(edge.op, position).unwrap_or(position);
        let phis = &body[phis_after(shader, body, target)];
        let carry = |(&src, &phi): (&Src, &nir::Value)| self.typed(src, shader[phi].scalar);
        let operands: Values = edge.srcs.iter().zip(phis).map(carry).collect();
        self.builder.effect(terminator, &operands);
    }

    fn enter(
        &mut self,
        op: Op,
        operands: &[Value],
        results: &[Value],
        reject: Option<BlockId>,
    ) -> Translated {
        if self.regions.len() + 2 >= limits::NESTING {
            return Err(self.unsupported(format_args!("blocks nested {} deep", limits::NESTING)));
        }
        self.regions.push(Region { parent: self.builder.block, reject });
        let origin = self.builder.origins.made_from(self.builder.origin);
        let (operands, results) = (Values::from_slice(operands), Values::from_slice(results));
        self.builder.push(crate::ir::Inst { op, operands, results, origin });
        Ok(())
    }

    fn open_if(&mut self, inst: &nir::Inst, position: usize) -> Translated {
        let condition = self.typed(inst.srcs[0], Scalar::Bool);
        let middle = self.structure.partner(position);
        let end = self.structure.partner(middle);
        let results = self.define_phis(end);
        let accept = self.builder.module.new_block();
        let reject =
            (end > middle + 1 || !results.is_empty()).then(|| self.builder.module.new_block());
        self.enter(Op::If { accept, reject }, &[condition], &results, reject)?;
        self.builder.block = accept;
        Ok(())
    }

    fn open_loop(&mut self, position: usize) -> Translated {
        let results = self.define_phis(self.structure.partner(position));
        let carried = self.define_phis(position);
        let mut block_if_carried =
            || (!carried.is_empty()).then(|| self.builder.module.new_block());
        let (initializer, continuing) = (block_if_carried(), block_if_carried());
        let body = self.builder.module.new_block();
        self.enter(Op::Loop { initializer, body, continuing }, &[], &results, None)?;
        if let Some((initializer, continuing)) = initializer.zip(continuing) {
            self.builder.block = initializer;
            self.leave(Op::NextIteration, position);
            let (module, origin) = (&mut *self.builder.module, self.builder.origin);
            let next: Values =
                carried.iter().map(|&it| module.define(module.ty(it), None, origin)).collect();
            self.builder.block = continuing;
            self.builder.effect(Op::NextIteration, &next);
            self.builder.module[continuing].parameters = next;
        }
        self.builder.module[body].parameters = carried;
        self.builder.block = body;
        Ok(())
    }
}
