//! Sources, and the registers of the older syntax.

use base::machine::Scalar;
use smallvec::SmallVec;

use super::Reader;
use crate::{AluOp, Op, Src};
use base::source::cursor::{Cursor, Parsed, at_most, items, lanes, require};

pub type Sources = SmallVec<[Src; 4]>;

/// A register or one of its elements: `r2`, `r0[3]` or `r0[1 + ssa_7]`.
pub struct Element {
    register: Src,
    base: u32,
    index: Option<Src>,
}

pub fn starts_source(mut cursor: Cursor) -> bool {
    cursor.eat("%") || cursor.eat("ssa_") || starts_register(cursor)
}

pub fn starts_register(mut cursor: Cursor) -> bool {
    cursor.eat("r") && cursor.0.starts_with(|it: char| it.is_ascii_digit())
}

/// Reads the name of a value, `%7` or `ssa_7`, and returns its number.
pub fn value_number(cursor: &mut Cursor) -> Parsed<u32> {
    require(cursor.eat("%") || cursor.eat("ssa_"), || cursor.expected("a value, such as `%1`"))?;
    cursor.number()
}

impl Reader<'_> {
    /// Reads a list of sources, which may include derefs and the names of registers.
    pub(super) fn sources(&mut self, text: &str) -> Parsed<Sources> {
        items(text).map(|item| self.whole_item(item)).collect()
    }

    pub(super) fn whole_item(&mut self, text: &str) -> Parsed<Src> {
        let mut cursor = Cursor(text);
        let src = self.source(&mut cursor)?;
        cursor.expect_end().map(|()| src)
    }

    pub(super) fn source(&mut self, cursor: &mut Cursor) -> Parsed<Src> {
        let is_negated = cursor.eat("-");
        let is_absolute = cursor.eat("abs(");
        let mut src = if starts_register(*cursor) {
            let element = self.element(cursor)?;
            self.load_register(&element)?
        } else {
            self.named_value(cursor)?
        };
        // The use of a constant repeats its value in parentheses. That copy is rounded, so it is
        // skipped.
        cursor.group()?;
        if cursor.eat(".") {
            let lanes = lanes(cursor.word())?;
            require(lanes.iter().all(|&lane| lane < src.width()), || {
                format!("a swizzle reads beyond the {} lanes of its value", src.width())
            })?;
            src = src.pick(lanes);
        }
        if is_absolute {
            cursor.expect(")")?;
            src = self.builder.alu(AluOp::Fabs, &[self.data(src)?]);
        }
        Ok(if is_negated { self.builder.alu(AluOp::Fneg, &[self.data(src)?]) } else { src })
    }

    pub(super) fn named_value(&self, cursor: &mut Cursor) -> Parsed<Src> {
        let number = value_number(cursor)?;
        let src = self.function.values.get(&number).copied();
        src.ok_or_else(|| format!("value {number} is not defined before this line"))
    }

    pub(super) fn scalar_source(&mut self, cursor: &mut Cursor) -> Parsed<Src> {
        let src = self.source(cursor)?;
        self.scalar(src)
    }

    /// Returns `src` if it is a number, and an error if it is a deref or the name of a register.
    pub(super) fn data(&self, src: Src) -> Parsed<Src> {
        require(!self.builder.shader.names_storage(src.value), || {
            "a deref or a register must be loaded before it is used as a number".into()
        })?;
        Ok(src)
    }

    pub(super) fn scalar(&self, src: Src) -> Parsed<Src> {
        require(src.width() == 1, || {
            format!("expected a scalar, but found {} lanes", src.width())
        })?;
        self.data(src)
    }

    pub(super) fn declare_register(&mut self, lanes: u32, elements: u32) -> Parsed<Src> {
        let lanes = at_most(4, "the number of lanes", lanes)?.max(1) as u8;
        self.declared.reserve(elements.max(1))?;
        Ok(self.builder.emit(Op::DeclReg { lanes, elements }, &[], Scalar::Float, 1))
    }

    /// Reads the declaration of a register in the older syntax, such as `vec1 32 r0[4]`.
    pub(super) fn declare_old_register(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        cursor.expect("vec")?;
        let lanes = cursor.number()?;
        cursor.number()?;
        cursor.expect("r")?;
        let number = cursor.number()?;
        let mut elements = 0;
        if cursor.eat("[") {
            elements = cursor.number()?;
            cursor.expect("]")?;
        }
        let register = self.declare_register(lanes, elements)?;
        self.function.registers.insert(number, register);
        Ok(())
    }

    pub(super) fn element(&mut self, cursor: &mut Cursor) -> Parsed<Element> {
        cursor.expect("r")?;
        let number = cursor.number()?;
        let register = self.function.registers.get(&number).copied();
        let register = register.ok_or_else(|| format!("no `decl_reg` declares r{number}"))?;
        let mut element = Element { register, base: 0, index: None };
        if cursor.eat("[") {
            element.base = cursor.number()?;
            if cursor.eat("+") {
                let inner = cursor.take_while(|it| it != ']' && it != '[');
                element.index = Some(self.whole_item(inner)?);
            }
            cursor.expect("]")?;
        }
        Ok(element)
    }

    /// Makes an element from an `address` that holds the register, and then the index if there is
    /// one.
    pub(super) fn element_at(&self, base: u32, address: &[Src]) -> Element {
        Element { register: address[0], base, index: address.get(1).copied() }
    }

    /// Checks an access to a register, and returns the register's number of lanes.
    pub(super) fn register_lanes(&self, element: &Element) -> Parsed<u8> {
        let Op::DeclReg { lanes, elements } = self.builder.shader[element.register.value].op else {
            return Err("expected the result of `decl_reg`".into());
        };
        at_most(elements.saturating_sub(1), "the element", element.base)?;
        if let Some(index) = element.index {
            require(elements > 0, || "this register is not an array".into())?;
            self.scalar(index)?;
        }
        Ok(lanes)
    }

    pub(super) fn load_register(&mut self, element: &Element) -> Parsed<Src> {
        let lanes = self.register_lanes(element)?;
        let srcs: Sources = [element.register].into_iter().chain(element.index).collect();
        let scalar = self.builder.shader.scalar(element.register);
        Ok(self.builder.emit(Op::LoadReg { base: element.base }, &srcs, scalar, lanes))
    }

    /// Stores to a register. A narrower value fills its first lanes.
    pub(super) fn store_register(&mut self, element: &Element, value: Src, mask: u8) -> Parsed<()> {
        let (lanes, width) = (self.register_lanes(element)?, self.data(value)?.width());
        require(width <= lanes && mask >> width == 0, || "this writes a missing lane".into())?;
        let value = value.pick((0..lanes).map(|lane| lane.min(width - 1)));
        let srcs: Sources = [value, element.register].into_iter().chain(element.index).collect();
        self.builder.effect(Op::StoreReg { base: element.base, mask }, &srcs);
        Ok(())
    }
}
