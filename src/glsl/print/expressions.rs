//! Expressions whose side effects have already been written.

use base::machine::Scalar;
use nir::{Swizzle, TexOp, TexRole, letters};
use view::TokenKind;

use super::Printer;
use crate::ast::{BinaryOp, UnaryOp};
use crate::builtins::{Operation, TextureCall};
use crate::ir::{Expr, ExprId, ExprKind, VariableId};
use crate::types::Type;

fn mesa_name(function: &str) -> &str {
    match function {
        "inversesqrt" => "rsq",
        "mix" => "lrp",
        "roundEven" | "round" => "round_even",
        "not" => "!",
        "lessThan" => "<",
        "lessThanEqual" => "<=",
        "greaterThan" => ">",
        "greaterThanEqual" => ">=",
        "equal" => "==",
        "notEqual" => "!=",
        other => other,
    }
}

impl Printer<'_> {
    /// Writes a token that leads back to `expr` in the source.
    fn linked(&mut self, expr: ExprId, kind: TokenKind, text: impl std::fmt::Display) {
        let origin = self.origins.source(self.module.expressions[expr].span);
        self.out.linked(origin, |out| _ = out.token(kind, text));
    }

    pub(super) fn reference(&mut self, name: &str) {
        self.open("var_ref");
        self.out.token(TokenKind::Name, name).plain(") ");
    }

    pub(super) fn open_expression(&mut self, ty: &Type, operator: &str, expr: Option<ExprId>) {
        self.open("expression");
        self.ty(ty);
        self.plain(" ");
        match expr {
            Some(expr) => self.linked(expr, TokenKind::Opcode, operator),
            None => _ = self.out.token(TokenKind::Opcode, operator),
        }
        self.plain(" ");
    }

    pub(super) fn expression(&mut self, expr: ExprId) {
        if let Some(name) = self.temporaries.get(&expr).cloned() {
            return self.reference(&name);
        }
        let Expr { kind, ty, .. } = &self.module.expressions[expr];
        match kind {
            &ExprKind::Constant(constant) => match self.tables.get(&(constant, ty.summary())) {
                Some(&table) => self.open_variable(table, expr),
                None => return self.constant(ty, self.module.scalars(constant, ty)),
            },
            ExprKind::Binary(..) => return self.chain(expr),
            ExprKind::Texture(call, arguments) => return self.texture(*call, arguments, expr),
            &ExprKind::Apply(
                Operation::Unary(UnaryOp::Plus) | Operation::Construct,
                ref operands,
            ) if operands.len() == 1 && self.module.expressions[operands[0]].ty == *ty => {
                return self.expression(operands[0]);
            }
            &ExprKind::Variable(variable) => self.open_variable(variable, expr),
            ExprKind::Index(_) => self.open("array_ref"),
            ExprKind::Member(..) => self.open("record_ref"),
            &ExprKind::Swizzle(_, swizzle) => self.open_swizzle(swizzle, expr),
            ExprKind::Apply(operation, operands) => {
                let operator = self.operator(*operation, operands, ty);
                self.open_expression(ty, &operator, Some(expr));
            }
            ExprKind::Conditional(_) => self.open_expression(ty, "csel", Some(expr)),
            ExprKind::Assign { .. } | ExprKind::Call(..) | ExprKind::Effect(_) => return,
        }
        kind.operands().iter().for_each(|&operand| self.expression(operand));
        if let ExprKind::Member(base, member) = *kind {
            self.plain(" ");
            self.linked(
                expr,
                TokenKind::Name,
                &self.module.expressions[base].ty.members()[member as usize].name,
            );
        }
        self.plain(") ");
    }

    fn open_variable(&mut self, variable: VariableId, expr: ExprId) {
        let name = self.name(variable);
        self.open("var_ref");
        self.linked(expr, TokenKind::Name, name);
    }

    fn open_swizzle(&mut self, swizzle: Swizzle, expr: ExprId) {
        self.open("swiz");
        self.linked(expr, TokenKind::Opcode, letters(swizzle.lanes()));
        self.plain(" ");
    }

    fn operator(&self, operation: Operation, operands: &[ExprId], result: &Type) -> String {
        let letter = |scalar: Scalar| ['f', 'i', 'u', 'b'][scalar as usize];
        match operation {
            Operation::Unary(op) => ["+", "neg", "!", "~"][op as usize].into(),
            Operation::Binary(BinaryOp::Equal) => "all_equal".into(),
            Operation::Binary(BinaryOp::NotEqual) => "any_nequal".into(),
            Operation::Binary(op) => op.spelling().into(),
            Operation::Function(function) => mesa_name(function.name).into(),
            Operation::Construct => {
                match (operands, self.module.expressions[operands[0]].ty.shape(), result.shape()) {
                    ([_], Some(from), Some(to))
                        if (from.rows, from.columns) == (to.rows, to.columns) =>
                    {
                        format!("{}2{}", letter(from.scalar), letter(to.scalar))
                    }
                    _ => "vector".into(),
                }
            }
        }
    }

    /// Writes a chain of binary operators. It starts after the last link whose value is in a
    /// temporary, or which is a comma and so drops what came before it.
    fn chain(&mut self, expr: ExprId) {
        let (mut first, links) = self.module.chain(expr);
        let cut = links.iter().rposition(|(whole, op, _)| {
            self.temporaries.contains_key(whole) || *op == BinaryOp::Comma
        });
        if let Some(&(whole, _, right)) = cut.map(|cut| &links[cut]) {
            first = if self.temporaries.contains_key(&whole) { whole } else { right };
        }
        let links = &links[cut.map_or(0, |cut| cut + 1)..];
        for &(whole, op, _) in links.iter().rev() {
            let ty = &self.module.expressions[whole].ty;
            self.open_expression(ty, &self.operator(Operation::Binary(op), &[], ty), Some(whole));
        }
        self.expression(first);
        for &(_, _, right) in links {
            self.expression(right);
            self.plain(") ");
        }
    }

    pub(super) fn constant(&mut self, ty: &Type, mut scalars: &[u32]) {
        self.open("constant");
        self.ty(ty);
        self.plain(" (");
        let mut take = |part: &Type| {
            let count = part.summary().scalars as usize;
            scalars.split_off(..count).expect("a constant has as many scalars as its type")
        };
        match ty {
            Type::Numeric(shape) => {
                let numbers: Vec<_> =
                    take(ty).iter().map(|&bits| number(shape.scalar, bits)).collect();
                self.out.token(TokenKind::Number, numbers.join(" "));
            }
            Type::Array(array) => (0..array.length.unwrap_or(0))
                .for_each(|_| self.constant(&array.element, take(&array.element))),
            _ => {
                for member in ty.members() {
                    self.out.plain("(").token(TokenKind::Name, &member.name).plain(" ");
                    self.constant(&member.ty, take(&member.ty));
                    self.plain(")");
                }
            }
        }
        self.plain(")) ");
    }

    /// Writes a lookup as `(op type sampler coordinate sparse offset projector comparator clamp
    /// level)`.
    fn texture(&mut self, call: TextureCall, arguments: &[ExprId], expr: ExprId) {
        let roles = call.roles();
        let argument = |role| {
            roles.iter().position(|&other| other == role).map(|position| arguments[position + 1])
        };
        self.plain("(");
        self.linked(expr, TokenKind::Opcode, call.op.name());
        self.plain(" ");
        self.ty(&self.module.expressions[expr].ty);
        self.plain(" ");
        self.expression(arguments[0]);
        self.plain(" ");
        if let Some(coordinate) = argument(Some(TexRole::Coord)) {
            let width =
                self.module.expressions[coordinate].ty.shape().map_or(1, |shape| shape.rows);
            self.lanes(coordinate, Swizzle::identity(call.given_coordinates()), width);
            self.plain(" 0 ");
            self.or_else(argument(None), "0", Self::expression);
            if call.op != TexOp::Fetch {
                let lane =
                    |this: &mut Self, lane| this.lanes(coordinate, Swizzle::new([lane]), width);
                self.or_else(call.projected.then_some(width - 1), "1", lane);
                match argument(Some(TexRole::Comparator)) {
                    None => self.or_else(call.comparator_lane(), "()", lane),
                    apart => self.or_else(apart, "()", Self::expression),
                }
                self.plain("() ");
            }
        }
        if let (Some(ddx), Some(ddy)) = (argument(Some(TexRole::Ddx)), argument(Some(TexRole::Ddy)))
        {
            self.plain("(");
            [ddx, ddy].into_iter().for_each(|gradient| self.expression(gradient));
            self.plain(")");
        }
        if let Some(level) = argument(Some(TexRole::Lod)).or(argument(Some(TexRole::Bias))) {
            self.expression(level);
        }
        if let TexOp::Gather(component) = call.op {
            self.plain(format!("(constant int ({component})) "));
        }
        self.plain(")");
    }

    fn or_else<T>(&mut self, value: Option<T>, absent: &str, write: impl FnOnce(&mut Self, T)) {
        match value {
            Some(value) => write(self, value),
            None => self.plain(absent),
        }
        self.plain(" ");
    }

    fn lanes(&mut self, vector: ExprId, lanes: Swizzle, width: u8) {
        if lanes == Swizzle::identity(width) {
            return self.expression(vector);
        }
        self.open_swizzle(lanes, vector);
        self.expression(vector);
        self.plain(")");
    }
}

fn number(scalar: Scalar, bits: u32) -> String {
    let float = f32::from_bits(bits);
    match scalar {
        Scalar::Float if float == 0.0 || (1e-4..1e6).contains(&float.abs()) => {
            format!("{float:.6}")
        }
        Scalar::Float => format!("{float:e}"),
        Scalar::Int => (bits as i32).to_string(),
        Scalar::Uint => bits.to_string(),
        Scalar::Bool => u8::from(bits != 0).to_string(),
    }
}
