//! Operators and assignments: their types, implicit conversions, and folding.

use base::machine::Scalar;
use base::source::{Span, limits};
use smallvec::{SmallVec, smallvec};

use super::Checker;
use crate::ast::{BinaryOp, NodeId, NodeKind, UnaryOp};
use crate::builtins::{Folder, Operation, Scalars};
use crate::ir::{ConstantId, Expr, ExprId, ExprKind, ExprList};
use crate::language::{Since, since};
use crate::report::{Checked, Reported};
use crate::types::{Shape, Type};

/// The versions in which whole arrays can be assigned, compared, constructed and returned.
pub const ARRAY_VALUES: Since = since(120, 300);
/// Past this many scalars folded in one unit, operations on constants are left for NIR.
const MAX_FOLDED_SCALARS: usize = 16 * limits::VARIABLE_SCALARS;

impl Checker<'_, '_> {
    pub(super) fn ty(&self, expr: ExprId) -> &Type {
        &self.module.expressions[expr].ty
    }

    pub(super) fn span(&self, expr: ExprId) -> Span {
        self.module.expressions[expr].span
    }

    pub(super) fn constant_id(&self, expr: ExprId) -> Option<ConstantId> {
        if let ExprKind::Constant(constant) = self.module.expressions[expr].kind {
            Some(constant)
        } else {
            None
        }
    }

    pub(super) fn push(&mut self, kind: ExprKind, ty: Type, span: Span) -> ExprId {
        let own = match &kind {
            ExprKind::Constant(_)
            | ExprKind::Variable(_)
            | ExprKind::Member(..)
            | ExprKind::Swizzle(..) => 0,
            ExprKind::Index([_, index]) if self.constant_id(*index).is_some() => 0,
            ExprKind::Apply(Operation::Construct, _) => 0,
            ExprKind::Apply(Operation::Function(function), _) if function.has_outputs() => {
                Expr::GUARDED
            }
            ExprKind::Apply(Operation::Function(_), _) => 4,
            ExprKind::Binary(..) | ExprKind::Apply(..) | ExprKind::Conditional(_) => 1,
            _ => Expr::GUARDED,
        };
        let costs = kind.operands().iter().map(|&operand| self.module.expressions[operand].cost);
        let cost = costs.fold(own, |sum, cost| {
            sum.saturating_add(cost).min(sum.max(cost).max(Expr::GUARDED - 1))
        });
        self.module.expressions.push(Expr { kind, ty, span, cost })
    }

    pub(super) fn store_constant(&mut self, scalars: &[u32]) -> ConstantId {
        self.module.constants.extend_from_slice(scalars);
        (self.module.constants.len() - scalars.len()) as ConstantId
    }

    pub(super) fn literal(&mut self, scalar: Scalar, bits: u32, span: Span) -> ExprId {
        let constant = self.store_constant(&[bits]);
        self.push(ExprKind::Constant(constant), Type::vector(scalar, 1), span)
    }

    /// Makes the expression for an operation, and folds it if all its operands are constant.
    pub(super) fn apply(
        &mut self,
        operation: Operation,
        operands: &[ExprId],
        ty: Type,
        span: Span,
    ) -> ExprId {
        let kind = match (self.fold(operation, operands, &ty), operation) {
            (Some(scalars), _) => ExprKind::Constant(self.store_constant(&scalars)),
            (None, Operation::Binary(op)) => ExprKind::Binary(op, [operands[0], operands[1]]),
            (None, _) => ExprKind::Apply(operation, ExprList::from_slice(operands)),
        };
        self.push(kind, ty, span)
    }

    /// The value of an operation, if its operands are constant and the limit on folding allows.
    fn fold(&mut self, operation: Operation, operands: &[ExprId], ty: &Type) -> Option<Scalars> {
        let module = &self.module;
        let constant =
            |&operand: &ExprId| Some((&module.expressions[operand].ty, module.constant(operand)?));
        let constants: SmallVec<[_; 4]> = operands.iter().map(constant).collect::<Option<_>>()?;
        let sizes = constants.iter().map(|(_, scalars)| scalars.len());
        self.folded_scalars = sizes.fold(self.folded_scalars, usize::saturating_add);
        if self.folded_scalars >= MAX_FOLDED_SCALARS {
            return None;
        }
        Some(self.folder.get_or_insert_with(Folder::new).fold(operation, &constants, ty))
    }

    /// Checks an expression whose whole value is used, so it cannot be an array without a size.
    pub(super) fn value(&mut self, node: NodeId) -> Checked<ExprId> {
        let expr = self.expression(node)?;
        if self.ty(expr).is_array() && self.ty(expr).is_unsized() {
            let message = "this array has no size yet, so only its elements can be used";
            return self.fail(self.span(expr), message, "declare it with a size");
        }
        Ok(expr)
    }

    /// Checks every one of the expressions, even after an error in an earlier one.
    pub(super) fn values(&mut self, nodes: &[NodeId]) -> Checked<ExprList> {
        let mut list = Ok(ExprList::new());
        for &node in nodes {
            match (self.value(node), &mut list) {
                (Ok(value), Ok(list)) => list.push(value),
                (Ok(_), Err(_)) => {}
                (Err(reported), _) => list = Err(reported),
            }
        }
        list
    }

    pub(super) fn expression(&mut self, node: NodeId) -> Checked<ExprId> {
        let span = self.ast.nodes[node].span;
        match &self.ast.nodes[node].kind {
            &NodeKind::Name(name) => self.name(name, span),
            &NodeKind::Literal(scalar, bits) => Ok(self.literal(scalar, bits, span)),
            &NodeKind::Unary(op, operand) => self.unary(op, operand, span),
            NodeKind::Binary(..) => self.chain(node),
            &NodeKind::Increment { op, target, postfix } => {
                self.increment(op, target, postfix, span)
            }
            &NodeKind::Assign(op, target, value) => self.assignment(op, target, value, span),
            &NodeKind::Conditional(condition, first, second) => {
                self.conditional(condition, first, second, span)
            }
            &NodeKind::Index(base, index) => self.index(base, index, span),
            &NodeKind::Field(base, field) => self.field(base, field, span),
            &NodeKind::Length(base) => self.length(base, span),
            NodeKind::Call(name, arguments) => self.call(*name, arguments, span),
            NodeKind::Construct(name, dimensions, arguments) => {
                let base = self.type_name(name, span)?;
                let ty = self.with_type_dimensions(base, dimensions, span)?;
                let arguments = self.values(arguments)?;
                self.construct(ty, arguments, span)
            }
            NodeKind::List(_) => {
                self.fail(span, "braces can only initialise a variable", "use a constructor")
            }
        }
    }

    pub(super) fn condition(&mut self, node: NodeId) -> Checked<ExprId> {
        let condition = self.value(node)?;
        self.expect_bool(condition)
    }

    pub(super) fn expect_bool(&mut self, expr: ExprId) -> Checked<ExprId> {
        let help = match self.ty(expr).shape() {
            Some(Shape { scalar: Scalar::Bool, rows: 1, .. }) => return Ok(expr),
            Some(Shape { scalar: Scalar::Bool, .. }) => {
                "use `any()` or `all()`, or `not()` for each component"
            }
            _ => "write a comparison, such as `x != 0.0`",
        };
        self.fail(self.span(expr), format!("expected `bool`, found `{}`", self.ty(expr)), help)
    }

    /// The value of a constant `int` or `uint`. `what` names it at the start of an error message.
    pub(super) fn constant_integer(&mut self, node: NodeId, what: &str) -> Checked<i64> {
        let expr = self.value(node)?;
        match (self.integer_constant(expr), self.constant_id(expr)) {
            (Some(value), _) => Ok(value),
            (None, Some(_)) => {
                let message = format!("{what} must be an integer, not `{}`", self.ty(expr));
                self.fail(self.span(expr), message, "convert it with `int(...)`")
            }
            (None, None) => Err(self.not_constant(expr, what)),
        }
    }

    pub(super) fn integer_constant(&self, expr: ExprId) -> Option<i64> {
        match (self.ty(expr).shape()?.scalar, self.module.constant(expr)?) {
            (Scalar::Int, &[bits]) => Some((bits as i32).into()),
            (Scalar::Uint, &[bits]) => Some(bits.into()),
            _ => None,
        }
    }

    pub(super) fn not_constant(&mut self, expr: ExprId, what: &str) -> Reported {
        let help = "build it from literals and `const` variables";
        self.error(self.span(expr), format!("{what} must be a constant expression"), help)
    }

    pub(super) fn converts(&self, from: &Type, to: &Type) -> bool {
        from.converts_to(to, &self.language)
    }

    fn scalar_converts(&self, from: Scalar, to: Scalar) -> bool {
        self.converts(&Type::vector(from, 1), &Type::vector(to, 1))
    }

    pub(super) fn convert(&mut self, expr: ExprId, to: &Type) -> Checked<ExprId> {
        if self.ty(expr) == to {
            return Ok(expr);
        }
        if !self.converts(self.ty(expr), to) {
            return Err(self.mismatch(expr, to));
        }
        Ok(self.apply(Operation::Construct, &[expr], to.clone(), self.span(expr)))
    }

    pub(super) fn mismatch(&mut self, expr: ExprId, wanted: &Type) -> Reported {
        let help = match (self.ty(expr).shape(), wanted.shape(), self.integer_constant(expr)) {
            (_, _, Some(value)) if *wanted == Type::FLOAT => format!("write `{value}.0`"),
            (Some(from), Some(to), _)
                if from.scalar == to.scalar && !from.is_matrix() && from.rows > to.rows =>
            {
                format!("choose components with `.{}`", &"xyzw"[..to.rows.into()])
            }
            (Some(from), Some(to), _)
                if !from.is_scalar() && from.components() < to.components() =>
            {
                format!("add the missing components with `{wanted}(...)`")
            }
            (Some(_), Some(_), _) => format!("convert it with `{wanted}(...)`"),
            _ => format!("give a value of type `{wanted}`"),
        };
        self.error(self.span(expr), format!("expected `{wanted}`, found `{}`", self.ty(expr)), help)
    }

    /// Converts whichever operand can be implicitly converted to the other's scalar type.
    fn unify_scalar_types(&mut self, mut operands: [ExprId; 2]) -> Checked<[ExprId; 2]> {
        for (this, other) in [(0, 1), (1, 0)] {
            if let (Some(from), Some(to)) =
                (self.ty(operands[this]).shape(), self.ty(operands[other]).shape())
                && from.scalar != to.scalar
                && self.scalar_converts(from.scalar, to.scalar)
            {
                operands[this] =
                    self.convert(operands[this], &Shape { scalar: to.scalar, ..from }.into())?;
            }
        }
        Ok(operands)
    }

    fn unary(&mut self, op: UnaryOp, operand: NodeId, span: Span) -> Checked<ExprId> {
        let operand = self.value(operand)?;
        let ty = self.ty(operand).clone();
        match op {
            UnaryOp::Not => _ = self.expect_bool(operand)?,
            UnaryOp::BitNot => {
                self.require(Since::MODERN, span, "bitwise operators")?;
                if !ty.shape().is_some_and(Shape::is_integer) {
                    return self.fail(
                        span,
                        format!("`~` cannot take `{ty}`"),
                        "give it an integer",
                    );
                }
            }
            UnaryOp::Plus | UnaryOp::Negate => _ = self.expect_number(operand)?,
        }
        Ok(self.apply(Operation::Unary(op), &[operand], ty, span))
    }

    fn expect_number(&mut self, expr: ExprId) -> Checked<Scalar> {
        let scalar = self
            .ty(expr)
            .shape()
            .map(|shape| shape.scalar)
            .filter(|&scalar| scalar != Scalar::Bool);
        scalar.ok_or_else(|| {
            let message = format!("expected a number, found `{}`", self.ty(expr));
            self.error(
                self.span(expr),
                message,
                "give a scalar, vector or matrix of floats or integers",
            )
        })
    }

    /// Checks a chain such as `a + b + c` in a loop from its left end, so that a long one needs no
    /// deep recursion.
    fn chain(&mut self, mut node: NodeId) -> Checked<ExprId> {
        let mut links: SmallVec<[_; 4]> = smallvec![];
        while let NodeKind::Binary(op, left, right) = self.ast.nodes[node].kind {
            links.push((op, right, self.ast.nodes[node].span));
            node = left;
        }
        let mut result = self.value(node);
        for &(op, right, span) in links.iter().rev() {
            let right = self.value(right);
            result = result.and_then(|left| self.binary(op, [left, right?], span));
        }
        result
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        operands: [ExprId; 2],
        span: Span,
    ) -> Checked<ExprId> {
        let (operands, ty) = self.binary_type(op, operands, span)?;
        if op == BinaryOp::Comma {
            let may_be_constant = !self.language.has(since(430, 300));
            let kind = match operands.map(|operand| self.constant_id(operand)) {
                [Some(_), Some(last)] if may_be_constant => ExprKind::Constant(last),
                _ => ExprKind::Binary(op, operands),
            };
            return Ok(self.push(kind, ty, span));
        }
        Ok(self.apply(Operation::Binary(op), &operands, ty, span))
    }

    /// The operands after implicit conversion, and the type of the result.
    fn binary_type(
        &mut self,
        op: BinaryOp,
        operands: [ExprId; 2],
        span: Span,
    ) -> Checked<([ExprId; 2], Type)> {
        use BinaryOp::*;
        match op {
            Comma => return Ok((operands, self.ty(operands[1]).clone())),
            And | Or | Xor => {
                return Ok((
                    [self.expect_bool(operands[0])?, self.expect_bool(operands[1])?],
                    Type::BOOL,
                ));
            }
            Remainder if !self.language.has(Since::MODERN) => {
                let help = format!(
                    "use `mod()` on floats, or {}",
                    self.language.how_to_get(Since::MODERN)
                );
                return self.fail(span, format!("{} has no `%`", self.language.version), help);
            }
            BitAnd | BitOr | BitXor | ShiftLeft | ShiftRight => {
                self.require(Since::MODERN, span, "bitwise operators")?
            }
            _ => {}
        }
        let converted = if matches!(op, ShiftLeft | ShiftRight) {
            operands
        } else {
            self.unify_scalar_types(operands)?
        };
        let [left, right] = converted.map(|operand| self.ty(operand));
        let result = match (op, left.shape(), right.shape()) {
            (Equal | NotEqual, ..) => {
                (left == right && *left != Type::Void && !left.has_sampler()).then_some(Type::BOOL)
            }
            (_, Some(left), Some(right)) => result_shape(op, left, right).map(Type::from),
            _ => None,
        };
        let Some(result) = result else { return Err(self.bad_operands(op, operands, span)) };
        if left.is_array() {
            self.require(ARRAY_VALUES, span, "comparison of arrays")?;
        }
        Ok((converted, result))
    }

    fn bad_operands(&mut self, op: BinaryOp, operands: [ExprId; 2], span: Span) -> Reported {
        use BinaryOp::*;
        let [left, right] = operands.map(|operand| self.ty(operand));
        let literal = operands.into_iter().find_map(|operand| self.integer_constant(operand));
        let help = match (op, left.shape().zip(right.shape())) {
            (_, None) => "apply it to the members or elements one by one".into(),
            (Remainder, Some((a, b))) if !a.is_integer() || !b.is_integer() => {
                "use `mod(x, y)` for floats".into()
            }
            (BitAnd | BitOr | BitXor | ShiftLeft | ShiftRight, Some((a, b)))
                if !a.is_integer() || !b.is_integer() =>
            {
                "give it integers; for booleans, write `&&`, `||` or `^^`".into()
            }
            (Less | Greater | LessEqual | GreaterEqual, Some((a, b)))
                if !a.is_scalar() || !b.is_scalar() =>
            {
                "compare vectors with `lessThan()` or `greaterThan()`".into()
            }
            (_, Some((a, b)))
                if a.scalar != b.scalar
                    && !self.scalar_converts(a.scalar, b.scalar)
                    && !self.scalar_converts(b.scalar, a.scalar) =>
            {
                match literal {
                    Some(value) if a.scalar == Scalar::Float || b.scalar == Scalar::Float => {
                        format!("write `{value}.0`")
                    }
                    _ => "convert one operand with a constructor, such as `float(x)`".into(),
                }
            }
            (_, Some((a, _))) if a.scalar == Scalar::Bool => {
                "convert booleans with `float(...)`".into()
            }
            _ => String::from("make the sizes match, with a swizzle or a constructor"),
        };
        self.error(span, format!("`{}` cannot take `{left}` and `{right}`", op.spelling()), help)
    }

    fn conditional(
        &mut self,
        condition: NodeId,
        first: NodeId,
        second: NodeId,
        span: Span,
    ) -> Checked<ExprId> {
        let (condition, arms) = (self.condition(condition), self.values(&[first, second])?);
        let (condition, [first, second]) =
            (condition?, self.unify_scalar_types([arms[0], arms[1]])?);
        let ty = self.ty(first).clone();
        if *self.ty(second) != ty {
            return Err(self.mismatch(second, &ty));
        }
        if ty.has_sampler() {
            return self.fail(
                span,
                "`?:` cannot choose between samplers",
                "choose between the lookups instead",
            );
        }
        if ty.is_array() {
            self.require(ARRAY_VALUES, span, "`?:` for arrays")?;
        }
        let kind = match (
            self.module.constant(condition),
            self.constant_id(first),
            self.constant_id(second),
        ) {
            (Some([0]), Some(_), Some(chosen)) | (Some(_), Some(chosen), Some(_)) => {
                ExprKind::Constant(chosen)
            }
            _ => ExprKind::Conditional([condition, first, second]),
        };
        Ok(self.push(kind, ty, span))
    }

    fn increment(
        &mut self,
        op: BinaryOp,
        target: NodeId,
        postfix: bool,
        span: Span,
    ) -> Checked<ExprId> {
        let target = self.value(target)?;
        let scalar = self.expect_number(target)?;
        self.write_to(target)?;
        let one =
            self.literal(scalar, if scalar == Scalar::Float { 1f32.to_bits() } else { 1 }, span);
        let kind = ExprKind::Assign { op: Some(op), operands: [target, one], gives_old: postfix };
        Ok(self.push(kind, self.ty(target).clone(), span))
    }

    fn assignment(
        &mut self,
        op: Option<BinaryOp>,
        target: NodeId,
        value: NodeId,
        span: Span,
    ) -> Checked<ExprId> {
        if op.is_none()
            && let Some(copies) = self.copy_block(target, value, span)?
        {
            return Ok(copies);
        }
        let operands = self.values(&[target, value])?;
        self.assign(op, operands[0], operands[1], span)
    }

    pub(super) fn assign(
        &mut self,
        op: Option<BinaryOp>,
        target: ExprId,
        value: ExprId,
        span: Span,
    ) -> Checked<ExprId> {
        self.write_to(target)?;
        let ty = self.ty(target).clone();
        if ty.is_array() {
            self.require(ARRAY_VALUES, span, "assignment of whole arrays")?;
        }
        let value = match op {
            None => self.convert(value, &ty)?,
            Some(op) => {
                let ([_, value], result) = self.binary_type(op, [target, value], span)?;
                if result != ty {
                    let message = format!(
                        "`{}=` gives `{result}` here, which cannot be stored in `{ty}`",
                        op.spelling()
                    );
                    return self.fail(span, message, "convert the right side to fit the left");
                }
                value
            }
        };
        Ok(self.push(
            ExprKind::Assign { op, operands: [target, value], gives_old: false },
            ty,
            span,
        ))
    }
}

/// The shape of the result of an arithmetic, bitwise or ordering operator, if the operands fit it.
fn result_shape(op: BinaryOp, left: Shape, right: Shape) -> Option<Shape> {
    use BinaryOp::*;
    let lanewise = if left.is_scalar() {
        Some(right)
    } else {
        (right.is_scalar() || left == right).then_some(left)
    };
    match op {
        ShiftLeft | ShiftRight => (left.is_integer()
            && right.is_integer()
            && (right.is_scalar() || left.rows == right.rows))
            .then_some(left),
        _ if left.scalar != right.scalar || left.scalar == Scalar::Bool => None,
        Less | Greater | LessEqual | GreaterEqual => {
            (left.is_scalar() && right.is_scalar()).then_some(Shape::vector(Scalar::Bool, 1))
        }
        Remainder | BitAnd | BitOr | BitXor => lanewise.filter(|shape| shape.is_integer()),
        Multiply if left.is_matrix() && !right.is_scalar() => {
            (left.columns == right.rows).then_some(Shape { rows: left.rows, ..right })
        }
        Multiply if right.is_matrix() && !left.is_scalar() => {
            (left.rows == right.rows).then_some(Shape { rows: right.columns, ..left })
        }
        _ => lanewise,
    }
}
