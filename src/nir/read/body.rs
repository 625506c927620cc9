//! Functions, control flow and phis.

use base::machine::{Interpolation, Scalar};
use base::source::{Diagnostic, limits};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::operands::value_number;
use super::{Dialect, Line, Reader};
use crate::{FunctionId, Op, Src, Structure, Value, phis_after};
use base::source::cursor::{Cursor, Parsed, at_most, items, require};

#[derive(Default)]
pub struct Functions {
    /// The functions whose bodies are still to be read, by name. `None` stands for the entry point.
    awaited: FxHashMap<String, Option<FunctionId>>,
    pub ids: FxHashMap<String, FunctionId>,
    any_opened: bool,
}

/// The function being read.
#[derive(Default)]
pub struct Function {
    id: Option<FunctionId>,
    /// The open regions: `Return` stands for the function itself, and each later entry is an `If`,
    /// `Else` or `Loop`.
    open: Vec<Op>,
    pub values: FxHashMap<u32, Src>,
    /// The registers of the older syntax, by number.
    pub registers: FxHashMap<u32, Src>,
    pub scratch: Option<Src>,
    /// How each result of `load_barycentric_*` interpolates.
    pub barycentrics: FxHashMap<Value, Interpolation>,
    block: Option<u32>,
    /// The block that each control instruction ends.
    ended_blocks: SecondaryMap<Value, Option<u32>>,
    /// The number of each phi's source, by the block that it comes from.
    phi_sources: FxHashMap<(Value, u32), u32>,
}

impl Function {
    pub fn is_open(&self) -> bool {
        !self.open.is_empty()
    }
}

fn block_number(cursor: &mut Cursor) -> Parsed<u32> {
    require(cursor.eat("block_") || cursor.eat("b"), || cursor.expected("a block, such as `b1`"))?;
    let number = cursor.number()?;
    cursor.expect(":").map(|()| number)
}

impl Reader<'_> {
    /// Finds the functions first, since a call may come before its function. Returns how many there are.
    pub(super) fn declare_functions(&mut self, lines: &[Line]) -> Result<usize, Diagnostic> {
        for line in lines {
            let mut cursor = Cursor(&line.code);
            if cursor.word() != "decl_function" {
                continue;
            }
            let name = cursor.name().to_owned();
            let is_entry = name == "main" || cursor.rest().contains("(entrypoint)");
            let parameters = if cursor.eat("(") { cursor.number().unwrap_or(0) } else { 0 };
            let function = crate::Function { name: name.clone(), parameters, body: Vec::new() };
            let id = (!is_entry).then(|| self.builder.shader.functions.push(function));
            self.functions.ids.extend(id.map(|id| (name.clone(), id)));
            let awaited = &mut self.functions.awaited;
            if is_entry && awaited.values().any(Option::is_none)
                || awaited.insert(name, id).is_some()
            {
                return Err(Diagnostic::error(line.span, "this function is declared twice"));
            }
        }
        if self.functions.awaited.values().all(Option::is_some) {
            self.functions.awaited.insert("main".into(), None);
        }
        Ok(self.functions.awaited.len())
    }

    pub(super) fn open_function(&mut self, mut cursor: Cursor) -> Parsed<()> {
        let name = cursor.name();
        let id = self.functions.awaited.remove(name);
        let id = id.ok_or_else(|| {
            format!("`{name:.40}` has no `decl_function`, or has an `impl` already")
        })?;
        cursor.expect("{")?;
        if !std::mem::replace(&mut self.functions.any_opened, true) {
            self.place_uniforms()?;
        }
        self.function = Function { id, open: vec![Op::Return], ..Function::default() };
        if self.header.scratch_slots > 0 && id.is_none() {
            self.function.scratch = Some(self.declare_register(4, self.header.scratch_slots)?);
        }
        Ok(())
    }

    pub(super) fn parameters(&self) -> u32 {
        self.function.id.map_or(0, |id| self.builder.shader.functions[id].parameters)
    }

    pub(super) fn body_line(&mut self, line: &Line) -> Parsed<()> {
        let count = self.builder.shader.insts.len() as u32;
        at_most(limits::INSTRUCTIONS as u32, "the number of instructions", count)?;
        let mut cursor = Cursor(&line.code);
        if cursor.eat("}") {
            return self.close_region(cursor);
        }
        let _ = cursor.eat("con ") || cursor.eat("div ");
        let start = cursor;
        match cursor.word() {
            "block" => self.label(block_number(&mut cursor)?),
            "if" => {
                let condition = self.scalar_source(&mut cursor)?;
                cursor.expect("{")?;
                self.open_region(Op::If, &[condition]);
            }
            "loop" => {
                cursor.expect("{")?;
                self.open_region(Op::Loop, &[]);
            }
            "break" => self.control(Op::Break, &[]),
            "continue" => self.control(Op::Continue, &[]),
            "return" => self.control(Op::Return, &[]),
            "call" => return self.call(cursor),
            "decl_reg" => self.declare_old_register(&mut cursor)?,
            _ => return self.instruction(start, &line.comment),
        }
        cursor.expect_end()
    }

    /// Starts a block. Our printer numbers a block after the control instruction before it, so the
    /// label gives that instruction's number back.
    fn label(&mut self, block: u32) {
        self.function.block = Some(block);
        let last = self.builder.body.last().copied();
        let opener = last.filter(|&it| self.builder.shader[it].op.is_control());
        if let (Some(opener), Dialect::Typed, 2..) = (opener, self.dialect, block) {
            self.numbers.push((opener, block - 2));
        }
    }

    fn control(&mut self, op: Op, srcs: &[Src]) {
        let value = self.builder.effect(op, srcs);
        self.function.ended_blocks[value] = self.function.block;
    }

    fn open_region(&mut self, op: Op, srcs: &[Src]) {
        self.control(op, srcs);
        self.function.open.push(op);
    }

    fn close_region(&mut self, mut cursor: Cursor) -> Parsed<()> {
        match self.function.open.pop() {
            Some(Op::If) if cursor.eat("else") => {
                cursor.expect("{")?;
                self.open_region(Op::Else, &[]);
            }
            Some(Op::If) => {
                self.control(Op::Else, &[]);
                self.function.block = None;
                self.control(Op::EndIf, &[]);
            }
            Some(Op::Else) => self.control(Op::EndIf, &[]),
            Some(Op::Loop) => self.control(Op::EndLoop, &[]),
            _ => {}
        }
        cursor.expect_end()
    }

    fn call(&mut self, mut cursor: Cursor) -> Parsed<()> {
        let name = cursor.name();
        let function = self.functions.ids.get(name).copied();
        let function = function.ok_or_else(|| format!("no function is called `{name:.40}`"))?;
        let arguments = self.sources(cursor.rest())?;
        self.builder.effect(Op::Call(function), &arguments);
        Ok(())
    }

    /// Reads a phi. Its sources may be defined later, so they are resolved at the end of the
    /// function.
    pub(super) fn phi(&mut self, cursor: Cursor, width: u8) -> Parsed<Src> {
        let phi = self.builder.emit(Op::Phi, &[], Scalar::Float, width);
        for item in items(cursor.rest()) {
            let mut item = Cursor(item);
            let block = block_number(&mut item)?;
            self.function.phi_sources.insert((phi.value, block), value_number(&mut item)?);
        }
        Ok(phi)
    }

    pub(super) fn finish_function(&mut self) -> Result<(), Diagnostic> {
        let body = std::mem::take(&mut self.builder.body);
        let (shader, function) = (&mut *self.builder.shader, &self.function);
        let error = |origin, message| Diagnostic::error(self.builder.origins.span(origin), message);
        let mut loops = 0;
        for inst in body.iter().map(|&value| &shader[value]) {
            loops += i32::from(inst.op == Op::Loop) - i32::from(inst.op == Op::EndLoop);
            if loops == 0 && matches!(inst.op, Op::Break | Op::Continue) {
                return Err(error(inst.origin, "this jump is outside any loop".to_owned()));
            }
        }
        for (target, edge) in Structure::new(shader, &body).edges(shader, &body) {
            for &phi in &body[phis_after(shader, &body, target)] {
                let block = function.ended_blocks[body[edge]];
                let number = block.and_then(|block| function.phi_sources.get(&(phi, block)));
                let Some(&src) = number.and_then(|number| function.values.get(number)) else {
                    let from =
                        block.map_or("a block without a label".into(), |it| format!("b{it}"));
                    let message = format!("this phi has no defined source for {from}");
                    return Err(error(shader[phi].origin, message));
                };
                if shader.names_storage(src.value) {
                    let message = "a phi cannot choose a deref or a register".to_owned();
                    return Err(error(shader[phi].origin, message));
                }
                shader[body[edge]].srcs.push(src);
            }
        }
        *function.id.map_or(&mut shader.body, |id| &mut shader.functions[id].body) = body;
        Ok(())
    }
}
