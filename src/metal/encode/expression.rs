//! Writes expressions, with the parentheses that C++ needs and a few more that help readers.

use base::machine::Scalar;
use nir::Swizzle;
use view::TokenKind;

use super::Writer;
use crate::ir::{
    BuiltIn, Inst, Op, Operation, Spelling, Type, Value, ValueKind, float_text, lane_letters,
};

// Precedences. An expression gets parentheses where its place asks for a higher one than it has.
pub const LOOSEST: u8 = 0;
const CONDITIONAL: u8 = 2;
const LOGICAL: u8 = 3;
const COMPARISON: u8 = 8;
const ORDERING: u8 = 9;
const SUM: u8 = 11;
pub const PREFIX: u8 = 14;
pub const POSTFIX: u8 = 15;

impl Writer<'_> {
    fn bracketed(&mut self, own: u8, needed: u8, write: impl FnOnce(&mut Self)) {
        if own < needed {
            self.out.plain("(");
            write(self);
            self.out.plain(")");
        } else {
            write(self);
        }
    }

    /// Gives the tokens that `write` adds the instruction's origin.
    fn with_origin(&mut self, inst: &Inst, write: impl FnOnce(&mut Self)) {
        let first = self.out.tokens_in_line();
        write(self);
        self.out.link_from(first, inst.origin);
    }

    pub(super) fn separated<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T),
    ) {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.out.plain(", ");
            }
            write(self, item);
        }
    }

    pub(super) fn arguments(&mut self, values: &[Value]) {
        self.out.plain("(");
        self.separated(values, |writer, &value| writer.expression(value, LOOSEST));
        self.out.plain(")");
    }

    pub(super) fn expression(&mut self, value: Value, needed: u8) {
        let data = &self.module[value];
        match (&data.kind, self.folded[value]) {
            _ if self.is_place(value) => self.bracketed(PREFIX, needed, |writer| {
                writer.out.plain("&");
                writer.place(value, &[], PREFIX);
            }),
            (_, Some(inst)) => self.with_origin(inst, |writer| writer.computation(inst, needed)),
            (ValueKind::Defined, _) => self.name(value),
            (ValueKind::Lanes(lanes), _) => self.vector(data.ty, lanes, needed),
            (ValueKind::Composite(parts), _) => {
                let count = self.module.types.parts(data.ty) as usize;
                let is_zeros = |lanes: &[u32]| lanes.iter().all(|&lane| lane == 0);
                let is_zero = parts.len() == 1 && self.module.lanes(parts[0]).is_some_and(is_zeros);
                let count = if is_zero { 0 } else { count };
                self.construction(
                    data.ty,
                    &parts.iter().copied().cycle().take(count).collect::<Vec<_>>(),
                );
            }
            (ValueKind::Undef | ValueKind::Unused, _) => _ = self.out.plain("{}"),
        }
    }

    /// Whether a pointer is written as the memory that it refers to: a variable, or part of one.
    fn is_place(&self, pointer: Value) -> bool {
        match self.folded[pointer] {
            Some(inst) => {
                inst.op == Op::Access
                    && matches!(self.module.ty(inst.operands[0]), Type::Pointer(..))
            }
            None => self.variables.contains(pointer),
        }
    }

    /// Writes the lvalue that `indices` reach from a pointer.
    pub(super) fn place(&mut self, pointer: Value, indices: &[Value], needed: u8) {
        let ty = self.module.types.without_pointer(self.module.ty(pointer));
        let mut member_operator = ".";
        match (self.is_place(pointer), self.folded[pointer]) {
            (true, None) => self.name(pointer),
            (true, Some(access)) => self.with_origin(access, |writer| {
                writer.place(access.operands[0], &access.operands[1..], POSTFIX);
            }),
            _ if !indices.is_empty() && matches!(ty, Type::Struct(_)) => {
                self.expression(pointer, POSTFIX);
                member_operator = "->";
            }
            _ => self.bracketed(
                PREFIX,
                if indices.is_empty() { needed } else { POSTFIX },
                |writer| {
                    writer.out.plain("*");
                    writer.expression(pointer, PREFIX);
                },
            ),
        }
        self.selectors(ty, indices, member_operator);
    }

    fn selectors(&mut self, mut ty: Type, indices: &[Value], mut member_operator: &str) {
        for &index in indices {
            match (ty, self.module.constant(index)) {
                (Type::Struct(id), Some(member)) => {
                    let name = &self.module.types[id].members[member as usize].name;
                    self.out.plain(member_operator).token(TokenKind::Name, name);
                }
                (Type::Vector(..), Some(lane)) => {
                    self.out.plain(".").plain(lane_letters(Swizzle::new([lane as u8])));
                }
                (_, Some(element)) => {
                    _ = self.out.plain("[").token(TokenKind::Number, element).plain("]")
                }
                (_, None) => {
                    self.out.plain("[");
                    self.expression(index, LOOSEST);
                    self.out.plain("]");
                }
            }
            (ty, member_operator) =
                (self.module.indexed_type(ty, index).unwrap_or(Type::Void), ".");
        }
    }

    fn computation(&mut self, inst: &Inst, needed: u8) {
        let (operands, ty) = (inst.operands.as_slice(), self.module.ty(inst.results[0]));
        match inst.op {
            Op::Load | Op::LoadVectorElement => self.place(operands[0], &operands[1..], needed),
            Op::Access => {
                self.expression(operands[0], POSTFIX);
                self.selectors(self.module.ty(operands[0]), &operands[1..], ".");
            }
            Op::Swizzle(swizzle) => {
                self.expression(operands[0], POSTFIX);
                self.out.plain(".").plain(lane_letters(swizzle));
            }
            Op::Bitcast => {
                self.out
                    .token(TokenKind::Opcode, "as_type")
                    .help("The same bits in another type.")
                    .plain("<");
                self.ty(ty);
                self.out.plain(">");
                self.arguments(operands);
            }
            Op::Call(function) => {
                self.out.token(TokenKind::Name, &self.module.functions[function].name);
                self.arguments(operands);
            }
            Op::Compute(operation) => self.operation(operation, operands, needed),
            Op::Texture(call) => self.texture_call(call, inst),
            _ => self.construction(ty, operands),
        }
    }

    fn construction(&mut self, ty: Type, parts: &[Value]) {
        self.ty(ty);
        match ty {
            Type::Array { .. } | Type::Struct(_) => {}
            _ if parts.is_empty() => {
                self.out.plain("(").token(TokenKind::Number, 0).plain(")");
                return;
            }
            _ => return self.arguments(parts),
        }
        let members = self.module.types.members(ty);
        self.out.plain("{");
        self.separated(parts.iter().enumerate(), |writer, (index, &part)| {
            if members
                .get(index)
                .is_none_or(|it| it.attributes.built_in != Some(BuiltIn::ClipDistances))
            {
                return writer.expression(part, LOOSEST);
            }
            writer.out.plain("{");
            writer.separated(
                0..writer.module.types.parts(writer.module.ty(part)),
                |writer, element| {
                    writer.expression(part, POSTFIX);
                    writer.out.plain(format_args!("[{element}]"));
                },
            );
            writer.out.plain("}");
        });
        self.out.plain("}");
    }

    fn operation(&mut self, operation: Operation, operands: &[Value], needed: u8) {
        let last = self.module.ty(operands[operands.len() - 1]);
        let spelling = match (operation, last.scalar() == Some(Scalar::Bool)) {
            (Operation::And, true) => Spelling::Infix("&&", LOGICAL),
            (Operation::Or, true) => Spelling::Infix("||", LOGICAL),
            (Operation::Xor, true) => Operation::Neq.spelling(),
            _ => operation.spelling(),
        };
        match spelling {
            Spelling::Infix(symbol, own) => self.bracketed(own, needed, |writer| {
                let [left, right] = match own {
                    SUM.. => [own, own + 1],
                    COMPARISON | ORDERING => [SUM; 2],
                    LOGICAL => [COMPARISON; 2],
                    _ => [PREFIX; 2],
                };
                writer.expression(operands[0], left);
                writer
                    .out
                    .plain(" ")
                    .token(TokenKind::Opcode, symbol)
                    .help(operation.help())
                    .plain(" ");
                writer.expression(operands[1], right);
            }),
            Spelling::Prefix(symbol) => self.bracketed(PREFIX, needed, |writer| {
                writer.out.token(TokenKind::Opcode, symbol).help(operation.help());
                writer.expression(operands[0], POSTFIX);
            }),
            _ if operation == Operation::Select && last == Type::BOOL => {
                self.bracketed(CONDITIONAL, needed, |writer| {
                    for (value, after) in [(2, " ? "), (1, " : "), (0, "")] {
                        writer.expression(operands[value], COMPARISON);
                        writer.out.plain(after);
                    }
                });
            }
            Spelling::Function(name) => {
                self.out.token(TokenKind::Opcode, name).help(operation.help());
                let (before, after) = match operation {
                    Operation::Pack2x16 => ("(half2", ")"),
                    Operation::Unpack2x16 => ("(as_type<half2>", ")"),
                    _ => return self.arguments(operands),
                };
                self.out.plain(before);
                self.arguments(operands);
                self.out.plain(after);
            }
            Spelling::Unsupported => {}
        }
    }

    fn vector(&mut self, ty: Type, lanes: &[u32; 4], needed: u8) {
        let (scalar, lanes) =
            (ty.scalar().unwrap_or(Scalar::Uint), &lanes[..usize::from(ty.width())]);
        if let [only] = *lanes {
            return self.scalar(scalar, only, needed);
        }
        let shown = if lanes.iter().all(|&lane| lane == lanes[0]) { 1 } else { lanes.len() };
        self.ty(ty);
        self.out.plain("(");
        self.separated(&lanes[..shown], |writer, &bits| writer.scalar(scalar, bits, LOOSEST));
        self.out.plain(")");
    }

    pub(super) fn scalar(&mut self, scalar: Scalar, bits: u32, needed: u8) {
        let float = f32::from_bits(bits);
        let text = match scalar {
            Scalar::Float if float.is_normal() || float == 0.0 => format!("{}f", float_text(bits)),
            Scalar::Float => format!("as_type<float>({bits:#010x}u)"),
            // 2147483648 by itself would be a `long`.
            Scalar::Int if bits as i32 == i32::MIN => "(-2147483647 - 1)".to_owned(),
            Scalar::Int => (bits as i32).to_string(),
            Scalar::Uint => format!("{bits}u"),
            Scalar::Bool => (bits != 0).to_string(),
        };
        let own = if text.starts_with('-') { PREFIX } else { POSTFIX };
        self.bracketed(own, needed, |writer| _ = writer.out.token(TokenKind::Number, text));
    }
}
