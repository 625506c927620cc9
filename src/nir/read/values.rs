//! An instruction's result, and the instructions that only compute: constants, ALU operations, derefs.

use base::machine::{Axis, Scalar, TRUE};

use super::declarations::ALL_SCALARS;
use super::operands::{Element, Sources, starts_register, starts_source, value_number};
use super::{Dialect, Reader};
use crate::notation::{SCALARS, implied_scalar, same_kind};
use crate::{AluOp, Op, Src, mask_lanes};
use base::source::cursor::{Cursor, Parsed, at_most, integer, items, mask, require};

/// The destination of an instruction, which stands before the `=`.
enum Definition {
    Value { number: u32, is_one_bit: bool },
    Register { element: Element, mask: u8 },
}

/// Whether a line shows that integers are not held as floats.
pub fn needs_integers(line: &str) -> bool {
    let Some((definition, rest)) = line.split_once(" = ") else { return false };
    let mut rest = Cursor(rest);
    let name = rest.word();
    if name == "load_const" {
        let Ok(Some(constant)) = rest.group() else { return false };
        let mut lanes = items(constant).filter_map(|lane| integer(Cursor(lane).word()));
        return lanes.any(|bits| (1..4096).contains(&bits));
    }
    let is_one_bit = matches!(Cursor(definition).word(), "1" | "1x2" | "1x3" | "1x4");
    is_one_bit
        || !matches!(name, "undefined" | "intrinsic")
            && (name.starts_with(['i', 'u', 'b']) || name.ends_with("32"))
}

/// Looks up an operation by name. The flag is true if the name says that booleans are 32 bits wide.
fn alu_op(name: &str) -> Option<(AluOp, bool)> {
    let narrow = match name {
        "b32csel" => "bcsel",
        "fsin_amd" | "fsin_r600" => return Some((AluOp::FsinTurns, false)),
        "fcos_amd" | "fcos_r600" => return Some((AluOp::FcosTurns, false)),
        "cube_r600" => return Some((AluOp::Cube, false)),
        "b2b1" | "b2b32" | "imov" | "fmov" => return Some((AluOp::Mov, false)),
        _ => name.strip_suffix("32").unwrap_or(name),
    };
    let exact = AluOp::from_name(name).map(|op| (op, false));
    exact.or_else(|| AluOp::from_name(narrow).map(|op| (op, true)))
}

/// Splits one of Mesa's whole-vector comparisons, such as `b32any_fnequal4`, into a comparison of
/// lanes and the operation that combines them.
fn reduction(name: &str) -> Option<(AluOp, AluOp)> {
    let name = name.strip_prefix("b32").or(name.strip_prefix('b'))?;
    Some(match name.strip_suffix(['2', '3', '4'])? {
        "any_fnequal" => (AluOp::Fneu, AluOp::Ior),
        "any_inequal" => (AluOp::Ine, AluOp::Ior),
        "all_fequal" => (AluOp::Feq, AluOp::Iand),
        "all_iequal" => (AluOp::Ieq, AluOp::Iand),
        _ => return None,
    })
}

impl Reader<'_> {
    pub(super) fn instruction(&mut self, mut cursor: Cursor, comment: &str) -> Parsed<()> {
        if cursor.eat("@") || cursor.eat("intrinsic") {
            let intrinsic = self.intrinsic(cursor, 0)?;
            return self.effect(&intrinsic);
        }
        let (definition, width) = self.definition(&mut cursor)?;
        cursor.expect("=")?;
        let remarks = || comment.split(',').map(str::trim);
        let first_new = self.builder.shader.insts.len();
        self.builder.exact = remarks().any(|remark| remark == "exact");
        let result = self.operation(cursor, width);
        self.builder.exact = false;
        let result = result?;
        require(result.width() == width, || {
            format!("the result is said to have {width} lanes, but has {}", result.width())
        })?;
        match definition {
            Definition::Register { element, mask } => {
                let lanes = (0..8 - mask.leading_zeros() as u8)
                    .map(|lane| mask_lanes(mask).position(|it| it == lane).unwrap_or(0) as u8);
                self.store_register(&element, result.pick(lanes), mask)
            }
            Definition::Value { number, is_one_bit } => {
                let mut result = self.builder.materialize(result);
                if (result.value.as_u32() as usize) < first_new {
                    result = self.builder.alu(AluOp::Mov, &[result]);
                }
                let stated = remarks().find_map(|it| {
                    SCALARS.iter().position(|name| it.strip_prefix("as ") == Some(name))
                });
                self.settle_type(result, stated.map(|it| ALL_SCALARS[it]), is_one_bit);
                self.numbers.push((result.value, number));
                let earlier = self.function.values.insert(number, result);
                require(earlier.is_none(), || format!("value {number} is defined twice"))
            }
        }
    }

    fn definition(&mut self, cursor: &mut Cursor) -> Parsed<(Definition, u8)> {
        if starts_register(*cursor) {
            let element = self.element(cursor)?;
            let whole = (1 << self.register_lanes(&element)?) - 1;
            let mask = if cursor.eat(".") { mask(cursor.word())? } else { whole };
            return Ok((Definition::Register { element, mask }, mask.count_ones() as u8));
        }
        let start = *cursor;
        let size = cursor.word();
        let (bits, lanes) = match size.strip_prefix("vec") {
            Some(lanes) => (cursor.word(), lanes),
            None => size.split_once('x').unwrap_or((size, "1")),
        };
        let (Some(bits), Some(lanes @ 1..)) = (integer(bits), integer(lanes)) else {
            return Err(start.expected("an instruction"));
        };
        require(matches!(bits, 1 | 32), || format!("Slotscope has no {bits}-bit values"))?;
        let width = at_most(4, "the number of lanes", lanes)? as u8;
        Ok((Definition::Value { number: value_number(cursor)?, is_one_bit: bits == 1 }, width))
    }

    fn settle_type(&mut self, result: Src, stated: Option<Scalar>, is_one_bit: bool) {
        let shader = &mut *self.builder.shader;
        let inst = &shader[result.value];
        let implied = implied_scalar(shader, inst);
        let is_name = shader.names_storage(result.value);
        let scalar = match self.dialect {
            _ if is_one_bit => Scalar::Bool,
            Dialect::Typed => stated.unwrap_or(implied),
            Dialect::Floats if !is_name => Scalar::Float,
            _ => return,
        };
        shader.wide_booleans |= scalar == Scalar::Bool && !is_one_bit && !is_name;
        let inst = &mut shader[result.value];
        inst.scalar = scalar;
        if inst.op == Op::Alu(AluOp::Mov) && stated.is_some() && !same_kind(scalar, implied) {
            inst.op = Op::Alu(AluOp::Bitcast);
        }
    }

    fn operation(&mut self, mut cursor: Cursor, width: u8) -> Parsed<Src> {
        if cursor.eat("@") || cursor.eat("intrinsic") {
            let intrinsic = self.intrinsic(cursor, width)?;
            return self.load(&intrinsic);
        }
        if let Some(ty) = cursor.group()? {
            return self.texture(cursor, ty, width);
        }
        let start = cursor;
        match cursor.word() {
            "" => Err(start.expected("an operation")),
            "load_const" => self.constant(cursor),
            "undefined" => Ok(self.builder.undef(Scalar::Float, width)),
            "phi" => self.phi(cursor, width),
            "deref_var" => {
                cursor.expect("&")?;
                let var = self.variable(cursor.name())?;
                Ok(self.builder.deref_var(var))
            }
            "deref_array" => self.deref_array(cursor),
            "deref_struct" => self.deref_struct(cursor),
            "tex" | "txb" | "txl" | "txd" | "txf" | "txs" => self.texture(start, "float32", width),
            name => self.alu(name, cursor),
        }
    }

    /// Reads a constant, which the text spells twice. The first spelling gives the bits. In our
    /// text, the second shows the type.
    fn constant(&mut self, mut cursor: Cursor) -> Parsed<Src> {
        let inside = cursor.required_group()?;
        let lane = |text| match Cursor(text).take_while(|it| it != '=' && it != ' ') {
            "true" => Ok(TRUE),
            "false" => Ok(0),
            word => integer(word)
                .ok_or_else(|| Cursor(text).expected("a constant's bits, in hexadecimal")),
        };
        let lanes: Vec<u32> = items(inside).map(lane).collect::<Parsed<_>>()?;
        require((1..=4).contains(&lanes.len()), || "a constant has one to four lanes".into())?;
        let spelling = inside.split_once('=').map_or(cursor.rest(), |(_, spelling)| spelling);
        let numbers =
            || spelling.split(['=', '(', ')', ',']).filter_map(|it| it.trim().parse::<i64>().ok());
        let looks_like_float = |bits: &u32| (1e-12..1e12).contains(&f32::from_bits(*bits).abs());
        let is_float = spelling.contains(['.', 'n'])
            || spelling.is_empty() && lanes.iter().any(looks_like_float);
        let scalar = if is_float {
            Scalar::Float
        } else if numbers().any(|it| it > i32::MAX.into()) {
            Scalar::Uint
        } else {
            Scalar::Int
        };
        Ok(self.builder.constant(scalar, &lanes))
    }

    fn alu(&mut self, name: &str, mut cursor: Cursor) -> Parsed<Src> {
        self.builder.exact |= cursor.eat("!");
        let mut saturates = false;
        while cursor.eat(".") {
            let suffix = cursor.word();
            require(matches!(suffix, "sat" | "nsw" | "nuw"), || {
                format!("`.{suffix}` is not a suffix")
            })?;
            saturates |= suffix == "sat";
        }
        let srcs = self.sources(cursor.rest())?;
        srcs.iter().try_for_each(|&src| self.data(src).map(drop))?;
        let check = |count: usize, lanes: Option<u8>| {
            require(srcs.len() == count, || {
                format!("`{name}` takes {count} sources, not {}", srcs.len())
            })?;
            let lanes = lanes.unwrap_or(srcs[0].width());
            require(srcs.iter().all(|src| src.width() == lanes), || {
                format!("each source of this `{name}` must have {lanes} lanes; add a swizzle")
            })
        };
        let result = if let Some((op, has_wide_booleans)) = alu_op(name) {
            check(op.sources(), op.input_width())?;
            self.builder.shader.wide_booleans |= has_wide_booleans;
            let op = match (op, self.dialect) {
                (AluOp::Fsin, Dialect::Floats) => AluOp::FsinTurns,
                (AluOp::Fcos, Dialect::Floats) => AluOp::FcosTurns,
                _ => op,
            };
            self.builder.alu(op, &srcs)
        } else {
            self.composite(name, &srcs, check)?
        };
        Ok(if saturates { self.builder.alu(AluOp::Fsat, &[result]) } else { result })
    }

    /// Reads the operations of Mesa's that take several of ours, or that are not ALU operations
    /// here.
    fn composite(
        &mut self,
        name: &str,
        srcs: &Sources,
        check: impl Fn(usize, Option<u8>) -> Parsed<()>,
    ) -> Parsed<Src> {
        if let Some((compare, combine)) = reduction(name) {
            check(2, None)?;
            let lanes = self.builder.alu(compare, srcs);
            let combine = |all, lane| self.builder.alu(combine, &[all, lanes.lane(lane)]);
            return Ok((1..lanes.width()).fold(lanes.lane(0), combine));
        }
        match name {
            "ffmaz" => {
                check(3, None)?;
                let product = self.builder.alu(AluOp::Fmulz, &srcs[..2]);
                Ok(self.builder.alu(AluOp::Fadd, &[product, srcs[2]]))
            }
            "fclamp_pos" | "fclamp_pos_mali" => {
                check(1, None)?;
                let zero = self.builder.float(0.0);
                Ok(self.builder.alu(AluOp::Fmax, &[srcs[0], zero]))
            }
            "f2b1" | "f2b32" | "i2b1" | "i2b32" => {
                check(1, None)?;
                let zero = self.builder.int(0);
                let compare = if name.starts_with('f') { AluOp::Fneu } else { AluOp::Ine };
                Ok(self.builder.alu(compare, &[srcs[0], zero]))
            }
            "fddx" | "fddx_coarse" | "fddx_fine" => {
                check(1, None).and_then(|()| self.derivative(Axis::X, srcs[0]))
            }
            "fddy" | "fddy_coarse" | "fddy_fine" => {
                check(1, None).and_then(|()| self.derivative(Axis::Y, srcs[0]))
            }
            _ => Err(format!("`{name:.40}` is not an operation that Slotscope has")),
        }
    }

    /// Reads `&(*%1)[%2]`, where the index may also be a number.
    fn deref_array(&mut self, mut cursor: Cursor) -> Parsed<Src> {
        cursor.expect("&")?;
        let is_bracketed = cursor.eat("(*");
        let parent = self.named_value(&mut cursor)?;
        cursor.expect(if is_bracketed { ")[" } else { "[" })?;
        let index = match starts_source(cursor) {
            true => self.scalar_source(&mut cursor)?,
            false => self.builder.int(cursor.number()? as i32),
        };
        cursor.expect("]")?;
        let shader = &*self.builder.shader;
        let elements = shader.pointee(parent.value).and_then(|ty| shader.types.elements(ty));
        require(elements.is_some(), || "expected the deref of an array or a matrix".into())?;
        Ok(self.builder.deref_array(parent, index))
    }

    /// Reads `&%1->member`.
    fn deref_struct(&mut self, mut cursor: Cursor) -> Parsed<Src> {
        cursor.expect("&")?;
        let parent = self.named_value(&mut cursor)?;
        cursor.expect("->")?;
        let (shader, name) = (&*self.builder.shader, cursor.word());
        let members = shader.pointee(parent.value).map_or(&[][..], |ty| shader.types.members(ty));
        let member = members.iter().position(|member| member.name == name);
        let member = member.ok_or_else(|| format!("this deref has no member `{name:.40}`"))?;
        Ok(self.builder.deref_struct(parent, member as u32))
    }
}
