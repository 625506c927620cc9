//! Reads blocks, instructions and operands.

use base::machine::{Scalar, TRUE};
use base::source::limits;
use nir::Swizzle;

use super::lexer::LINE_END;
use super::{Read, Reader, given_name};
use crate::ir::{
    Attributes, BlockId, Case, Inst, Op, Operation, PLAIN_OPS, TextureCall, Type, Value, ValueKind,
    Values,
};

/// The blocks that an instruction has named, and whose text must follow.
type Labels<'a> = Vec<(&'a str, BlockId)>;

fn scalar_literal(text: &str) -> Option<(Scalar, u32)> {
    if let Ok(truth) = text.parse::<bool>() {
        return Some((Scalar::Bool, if truth { TRUE } else { 0 }));
    }
    match text.split_at_checked(text.len().checked_sub(1)?)? {
        (digits, "i") => Some((Scalar::Int, digits.parse::<i32>().ok()? as u32)),
        (digits, "u") => Some((Scalar::Uint, digits.parse().ok()?)),
        (digits, "f") => Some((Scalar::Float, digits.parse::<f32>().ok()?.to_bits())),
        _ => None,
    }
}

fn swizzle(text: &str) -> Option<Swizzle> {
    let lanes: Option<Vec<_>> = text.chars().map(|it| Some("xyzw".find(it)? as u8)).collect();
    lanes.filter(|lanes| (1..=4).contains(&lanes.len())).map(Swizzle::new)
}

impl<'a> Reader<'a> {
    /// Bounds the memory that running the module can take.
    fn count_slots(&mut self, ty: Type) -> Read {
        let types = &self.module.types;
        let held = if self.peek_at(1) == "var" { types.without_pointer(ty) } else { ty };
        self.slots += types.slots(held) as usize;
        if self.slots > limits::INSTRUCTIONS {
            return Err(self
                .error(format!("the values pass the limit of {} vectors", limits::INSTRUCTIONS)));
        }
        Ok(())
    }

    /// Reads `%name:type`.
    pub(super) fn definition(&mut self) -> Read<(&'a str, Value)> {
        let (first, name) = (self.next, self.with_sigil('%', "a value's name")?);
        self.expect(":")?;
        let ty = self.ty()?;
        self.count_slots(ty)?;
        let origin = self.origin_from(first);
        Ok((name, self.module.define(ty, given_name(name), origin)))
    }

    pub(super) fn bind(&mut self, name: &'a str, value: Value) -> Read {
        if self.locals.insert(name, value).is_none() {
            return Ok(());
        }
        let span = self.module[value].origin.and_then(|origin| self.origins.span(origin));
        Err(base::source::Diagnostic::error(span, format!("`{name}` is defined twice")))
    }

    fn operand(&mut self) -> Read<Value> {
        let text = self.peek();
        if let Some((scalar, bits)) = scalar_literal(text) {
            self.take();
            return Ok(self
                .module
                .literal(Type::Vector(scalar, 1), ValueKind::Lanes([bits, 0, 0, 0])));
        }
        let kind = match text {
            "undef" => ValueKind::Undef,
            "unused" => ValueKind::Unused,
            _ if text.starts_with('%') => {
                self.take();
                let value = self.locals.get(text).or(self.globals.get(text)).copied();
                return value
                    .ok_or_else(|| self.error(format!("`{text}` is not defined before this")));
            }
            _ if matches!(self.peek_at(1), "<" | "(") => return self.nested(Self::composite),
            _ => return Err(self.expected("a value")),
        };
        self.take();
        Ok(self.module.literal(Type::Void, kind))
    }

    fn composite(&mut self) -> Read<Value> {
        let ty = self.ty()?;
        self.count_slots(ty)?;
        self.expect("(")?;
        let parts = self.list(")", Self::operand)?;
        let (module, count) = (&self.module, self.module.types.parts(ty) as usize);
        let fits = |(&part, wanted): (&Value, Type)| {
            module.ty(part) == wanted && module[part].kind != ValueKind::Defined
        };
        let is_complete = count > 0 && (parts.len() == count || parts.len() == 1);
        if !is_complete
            || matches!(ty, Type::Packed(_))
            || !parts.iter().cycle().zip(module.types.part_types(ty)).all(fits)
        {
            return Err(
                self.error(format!("these are not the parts of a {}", module.types.name(ty)))
            );
        }
        let lane = |index: usize| module.constant(parts[index % parts.len()]).unwrap_or(0);
        let kind = match ty {
            Type::Vector(..) => ValueKind::Lanes([0, 1, 2, 3].map(lane)),
            _ => ValueKind::Composite(parts.into()),
        };
        Ok(self.module.literal(ty, kind))
    }

    /// Reads a block, from just after its label.
    pub(super) fn block(&mut self, block: BlockId) -> Read {
        if self.accept("(") {
            for (name, value) in self.list(")", Self::definition)? {
                self.bind(name, value)?;
                self.module[block].parameters.push(value);
            }
        }
        self.expect_all(&[":", "{", LINE_END])?;
        while !self.accept("}") {
            let inst = self.inst()?;
            self.module[block].insts.push(inst);
        }
        self.expect(LINE_END)
    }

    fn inst(&mut self) -> Read<Inst> {
        let first = self.next;
        let has_results = self.peek().starts_with('%');
        let results = if has_results { self.list("=", Self::definition)? } else { Vec::new() };
        let (mut operands, mut labels) = (Values::new(), Labels::new());
        let op = self.operation(&mut operands, &mut labels)?;
        let origin = self.origin_from(first);
        if !labels.is_empty() {
            self.expect_all(&["{", LINE_END])?;
            for (label, block) in labels {
                self.expect(label)?;
                self.nested(|reader| reader.block(block))?;
            }
            self.expect("}")?;
        }
        self.expect(LINE_END)?;
        for &(name, value) in &results {
            self.bind(name, value)?;
            self.module[value].origin = Some(origin);
        }
        Ok(Inst { op, operands, results: results.into_iter().map(|it| it.1).collect(), origin })
    }

    /// Reads comma-separated operands, of which there may be none.
    fn operands(&mut self, operands: &mut Values) -> Read {
        while !matches!(self.peek(), LINE_END | "[" | "]") && !self.peek().starts_with('@') {
            operands.push(self.operand()?);
            if !self.accept(",") {
                break;
            }
        }
        Ok(())
    }

    fn operation(&mut self, operands: &mut Values, labels: &mut Labels<'a>) -> Read<Op> {
        if self.peek_at(1) == "." {
            return self.member_call(operands);
        }
        let name = self.word("an instruction")?;
        let op = match name {
            "var" => return self.variable(operands),
            "if" | "loop" | "switch" => return self.control(name, operands, labels),
            "break_if" => return self.break_if(operands),
            "swizzle" => {
                operands.push(self.operand()?);
                self.expect(",")?;
                return self.parsed("up to four of x, y, z and w", swizzle).map(Op::Swizzle);
            }
            "call" => {
                let function = self.functions.get(self.peek()).copied();
                let function = self.parsed("a function", |_| function)?;
                self.accept(",");
                Op::Call(function)
            }
            "bitcast" if self.accept("<") => {
                self.ty()?;
                self.expect(">")?;
                Op::Bitcast
            }
            _ => (PLAIN_OPS.iter().find(|row| row.1 == name).map(|row| row.0.clone()))
                .or_else(|| Operation::from_name(name).map(Op::Compute))
                .or_else(|| TextureCall::from_name(name).map(Op::Texture))
                .ok_or_else(|| self.error(format!("`{name}` is not a supported instruction")))?,
        };
        self.operands(operands)?;
        Ok(op)
    }

    /// Reads a call such as `%texture.sample %sampler, %uv`.
    fn member_call(&mut self, operands: &mut Values) -> Read<Op> {
        operands.push(self.operand()?);
        self.expect(".")?;
        let call = self.parsed("`sample`, `sample_compare` or `read`", |text| match text {
            "sample" => TextureCall::from_name("textureSample"),
            "sample_compare" => TextureCall::from_name("textureSampleCompare"),
            "read" => TextureCall::from_name("textureLoad"),
            _ => None,
        })?;
        self.operands(operands)?;
        Ok(Op::Texture(call))
    }

    /// Reads a variable. Versions of Tint write an initialiser as `var, 1i` or as `var 1i`, and its
    /// absence as `var undef`.
    fn variable(&mut self, operands: &mut Values) -> Read<Op> {
        self.accept(",");
        self.operands(operands)?;
        operands.retain(|&mut initial| !self.module.is_absent(initial));
        let mut attributes = Attributes::default();
        while self.peek().starts_with('@') {
            self.attribute(&mut attributes)?;
        }
        Ok(Op::Var(attributes.binding))
    }

    fn break_if(&mut self, operands: &mut Values) -> Read<Op> {
        operands.push(self.operand()?);
        let mut group = |label| -> Read<usize> {
            if self.accept(label) {
                self.expect_all(&[":", "["])?;
                self.operands(operands)?;
                self.expect("]")?;
            }
            Ok(operands.len() - 1)
        };
        let carried = group("next_iteration")?;
        group("exit_loop")?;
        Ok(Op::BreakIf { carried })
    }

    fn label(&mut self, labels: &mut Labels<'a>) -> Read<BlockId> {
        let (label, block) = (self.with_sigil('$', "a block's label")?, self.module.new_block());
        labels.push((label, block));
        Ok(block)
    }

    /// Reads `role: $B1`, and a comma if one follows.
    fn role(&mut self, role: &str, labels: &mut Labels<'a>) -> Read<BlockId> {
        self.expect_all(&[role, ":"])?;
        let block = self.label(labels)?;
        self.accept(",");
        Ok(block)
    }

    fn optional_role(&mut self, role: &str, labels: &mut Labels<'a>) -> Read<Option<BlockId>> {
        (self.peek() == role).then(|| self.role(role, labels)).transpose()
    }

    fn control(&mut self, name: &str, operands: &mut Values, labels: &mut Labels<'a>) -> Read<Op> {
        self.operands(operands)?;
        self.expect("[")?;
        let op = match name {
            "if" => {
                Op::If { accept: self.role("t", labels)?, reject: self.optional_role("f", labels)? }
            }
            "loop" => Op::Loop {
                initializer: self.optional_role("i", labels)?,
                body: self.role("b", labels)?,
                continuing: self.optional_role("c", labels)?,
            },
            _ => return self.list("]", |reader| reader.case(labels)).map(Op::Switch),
        };
        self.expect("]").map(|()| op)
    }

    /// Reads a case such as `c: (1i 2i, $B3)`.
    fn case(&mut self, labels: &mut Labels<'a>) -> Read<Case> {
        self.expect_all(&["c", ":", "("])?;
        let mut selectors = Vec::new();
        while selectors.is_empty() || !self.accept(",") {
            selectors.push(self.parsed(
                "an integer or `default`",
                |text| match scalar_literal(text) {
                    Some((Scalar::Int | Scalar::Uint, bits)) => Some(Some(bits)),
                    _ => (text == "default").then_some(None),
                },
            )?);
        }
        let block = self.label(labels)?;
        self.expect(")").map(|()| Case { selectors, block })
    }
}
