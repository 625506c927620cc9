//! Writes a transformed module as Metal Shading Language.
//!
//! Variables, `let`s, stores, calls and control flow are statements. Every other instruction is
//! folded into its use, and its tokens keep its origin.

mod declarations;
mod expression;
mod texture;

use base::source::{Diagnostic, limits};
use base::trace::{Context, ListingWriter, Origin};
use cranelift_entity::{EntitySet, SecondaryMap};
use expression::{LOOSEST, PREFIX};
use view::{Listing, TokenKind};

use crate::ir::{BlockId, Case, Inst, Module, Op, Operation, Spelling, Type, Value};
use crate::views::glossary::GLOSSARY;

const INDENT: usize = 4;

pub fn write(module: &Module, context: &Context) -> Result<Listing, Diagnostic> {
    let mut writer = Writer {
        module,
        context,
        out: ListingWriter::default(),
        folded: SecondaryMap::new(),
        used: EntitySet::new(),
        variables: EntitySet::new(),
        depth: 0,
        statements: 0,
    };
    for inst in module.all_blocks().into_iter().flat_map(|block| &module[block].insts) {
        writer.note(inst)?;
    }
    writer.preamble();
    module.structs_in_use().into_iter().for_each(|id| writer.structure(id));
    for &function in &module.order {
        let function = &module.functions[function];
        writer.signature(function);
        writer.body(function.body, Enclosing::default())?;
        writer.out.plain("}").end_line(None);
    }
    Ok(writer.out.finish_with(GLOSSARY))
}

type Written = Result<(), Diagnostic>;

/// What a terminator needs to know of the statements around it.
#[derive(Clone, Copy, Default)]
struct Enclosing {
    continuing: Option<BlockId>,
    /// The block whose end is the end of the loop's body or of the function.
    outermost: Option<BlockId>,
    /// A `switch` lies inside the innermost loop, and would catch a `break`.
    in_switch: bool,
}

struct Writer<'a> {
    module: &'a Module,
    context: &'a Context,
    out: ListingWriter,
    /// The definition of each value that is written where it is used.
    folded: SecondaryMap<Value, Option<&'a Inst>>,
    used: EntitySet<Value>,
    variables: EntitySet<Value>,
    depth: usize,
    statements: usize,
}

impl<'a> Writer<'a> {
    fn unsupported(&self, origin: Origin, what: &str) -> Diagnostic {
        self.context.error(origin, format!("the Metal target cannot express {what}"))
    }

    fn note(&mut self, inst: &'a Inst) -> Written {
        self.used.extend(inst.operands.iter().copied());
        match (&inst.op, &inst.results[..]) {
            (Op::Var(_), results) => self.variables.extend(results.iter().copied()),
            (Op::Let, _) | (_, []) => {}
            (_, results) => self.folded[results[0]] = Some(inst),
        }
        match inst.op {
            Op::Compute(operation) if operation.spelling() == Spelling::Unsupported => {
                Err(self.unsupported(inst.origin, &format!("`{}`", operation.name())))
            }
            _ if inst
                .operands
                .iter()
                .any(|&it| matches!(self.module.ty(it), Type::Combined(_))) =>
            {
                Err(self.unsupported(inst.origin, "a combined sampler that is passed on"))
            }
            _ => Ok(()),
        }
    }

    fn start_line(&mut self) -> &mut ListingWriter {
        self.out.pad_to(INDENT * self.depth)
    }

    fn keyword(&mut self, word: &str) -> &mut ListingWriter {
        self.start_line().token(TokenKind::Keyword, word)
    }

    fn close(&mut self) {
        self.start_line().plain("}").end_line(None);
    }

    /// Writes the statements of a function or loop, indented one level.
    fn body(&mut self, block: BlockId, enclosing: Enclosing) -> Written {
        self.nested(block, Enclosing { outermost: Some(block), ..enclosing })
    }

    fn nested(&mut self, block: BlockId, enclosing: Enclosing) -> Written {
        self.depth += 1;
        self.statements_of(block, enclosing)?;
        self.depth -= 1;
        Ok(())
    }

    fn statements_of(&mut self, block: BlockId, enclosing: Enclosing) -> Written {
        let is_outermost = enclosing.outermost == Some(block);
        for inst in &self.module[block].insts {
            self.statements += 1;
            if self.statements > 4 * limits::INSTRUCTIONS {
                return Err(self.unsupported(inst.origin, "so many statements"));
            }
            match inst.op {
                Op::If { accept, reject } => self.branch(inst, accept, reject, enclosing)?,
                Op::Switch(ref cases) => self.switch(inst, cases, enclosing)?,
                Op::Loop { body, continuing, .. } => {
                    self.keyword("while").plain(" (").token(TokenKind::Number, "true");
                    self.out.plain(") {").end_line(inst.origin);
                    self.body(body, Enclosing { continuing, ..Enclosing::default() })?;
                    self.close();
                }
                Op::Continue => self.continue_statement(inst, enclosing, is_outermost)?,
                Op::BreakIf { .. } if enclosing.in_switch => {
                    return Err(self
                        .unsupported(inst.origin, "`break_if` after a `continue` in a `switch`"));
                }
                Op::Return if inst.operands.is_empty() && is_outermost && self.depth == 1 => {}
                _ => self.simple_statement(inst),
            }
        }
        Ok(())
    }

    fn simple_statement(&mut self, inst: &Inst) {
        match (&inst.op, &inst.operands[..]) {
            (Op::Let | Op::Var(_), initial) => self.declaration(inst, initial.first().copied()),
            (Op::Store | Op::StoreVectorElement, &[pointer, ref lane @ .., value]) => {
                self.start_line();
                self.place(pointer, lane, LOOSEST);
                self.out.plain(" = ");
                self.expression(value, LOOSEST);
            }
            (Op::Call(_), _) if !self.used.contains(inst.results[0]) => {
                self.start_line();
                self.expression(inst.results[0], LOOSEST);
            }
            (Op::Discard, _) => {
                self.start_line().token(TokenKind::Opcode, "discard_fragment").plain("()");
            }
            (Op::Return, returned) => {
                self.keyword("return");
                for &value in returned {
                    self.out.plain(" ");
                    self.expression(value, LOOSEST);
                }
            }
            (Op::ExitLoop | Op::ExitSwitch, _) => _ = self.keyword("break"),
            (Op::BreakIf { .. }, &[condition]) => {
                self.keyword("if").plain(" (");
                self.expression(condition, LOOSEST);
                self.out.plain(") ").token(TokenKind::Keyword, "break");
            }
            _ => return,
        }
        self.out.plain(";").end_line(inst.origin);
    }

    /// C has no continuing block, so it is repeated before each `continue`.
    fn continue_statement(&mut self, inst: &Inst, enclosing: Enclosing, is_last: bool) -> Written {
        if let Some(continuing) = enclosing.continuing {
            self.statements_of(continuing, Enclosing { continuing: None, ..enclosing })?;
        }
        if !is_last {
            self.keyword("continue").plain(";").end_line(inst.origin);
        }
        Ok(())
    }

    fn branch(
        &mut self,
        inst: &Inst,
        accept: BlockId,
        reject: Option<BlockId>,
        enclosing: Enclosing,
    ) -> Written {
        let does_something = |block: &BlockId| self.module[*block].insts[0].op != Op::ExitIf;
        let arms = (Some(accept).filter(does_something), reject.filter(does_something));
        let Some(first) = arms.0.or(arms.1) else { return Ok(()) };
        self.keyword("if").plain(" (");
        let condition = inst.operands[0];
        match (arms.0, self.folded[condition]) {
            (Some(_), _) => self.expression(condition, LOOSEST),
            (None, Some(not)) if not.op == Op::Compute(Operation::Not) => {
                self.expression(not.operands[0], LOOSEST);
            }
            (None, _) => {
                self.out.plain("!");
                self.expression(condition, PREFIX);
            }
        }
        self.out.plain(") {").end_line(inst.origin);
        self.nested(first, enclosing)?;
        if let (Some(_), Some(second)) = arms {
            self.start_line().plain("} ").token(TokenKind::Keyword, "else").plain(" {");
            self.out.end_line(inst.origin);
            self.nested(second, enclosing)?;
        }
        self.close();
        Ok(())
    }

    fn switch(&mut self, inst: &Inst, cases: &[Case], enclosing: Enclosing) -> Written {
        self.keyword("switch").plain(" (");
        self.expression(inst.operands[0], LOOSEST);
        self.out.plain(") {").end_line(inst.origin);
        self.depth += 1;
        for case in cases {
            for selector in &case.selectors {
                self.keyword(if selector.is_some() { "case " } else { "default" });
                if let (&Some(bits), Some(scalar)) =
                    (selector, self.module.ty(inst.operands[0]).scalar())
                {
                    self.scalar(scalar, bits, LOOSEST);
                }
                self.out.plain(": ");
            }
            self.out.plain("{").end_line(inst.origin);
            self.nested(case.block, Enclosing { in_switch: true, ..enclosing })?;
            self.close();
        }
        self.depth -= 1;
        self.close();
        Ok(())
    }
}
