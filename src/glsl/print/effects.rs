//! Writes the side effects inside an expression as statements.

use base::source::Span;
use nir::{Op, Swizzle, letters};
use view::{Sort, TokenKind};

use super::Printer;
use crate::ast::BinaryOp;
use crate::builtins::Operation;
use crate::ir::{Expr, ExprId, ExprKind};
use crate::types::Type;

fn whole_mask(ty: &Type) -> String {
    letters(0..ty.shape().filter(|shape| !shape.is_matrix()).map_or(0, |shape| shape.rows))
}

impl Printer<'_> {
    /// Writes what must run before `expr` can be read.
    pub(super) fn prepare(&mut self, expr: ExprId) {
        self.effects(expr, true);
    }

    /// Writes `expr` for its side effects alone.
    pub(super) fn evaluate(&mut self, expr: ExprId) {
        self.effects(expr, false);
    }

    fn effects(&mut self, expr: ExprId, is_read: bool) {
        let Expr { kind, span, cost, .. } = &self.module.expressions[expr];
        self.temporaries.remove(&expr);
        match *kind {
            _ if *cost != Expr::GUARDED => return,
            ExprKind::Binary(..) => return self.chain_effects(expr, is_read),
            ExprKind::Conditional([condition, first, second]) => {
                self.prepare(condition);
                return self.choose(expr, condition, [Some(first), Some(second)]);
            }
            _ => kind.operands().iter().for_each(|&operand| self.prepare(operand)),
        }
        match *kind {
            ExprKind::Assign { op, operands: [target, value], gives_old } => {
                if is_read && gives_old {
                    self.save(expr, "_post_incdec_tmp", target);
                }
                self.assignment(op, target, value, expr);
                if is_read && !gives_old {
                    self.save(expr, "assignment_tmp", target);
                }
            }
            ExprKind::Call(function, _) => self.call(&self.module.functions[function].name, expr),
            ExprKind::Apply(Operation::Function(function), _) if function.has_outputs() => {
                self.call(function.name, expr)
            }
            ExprKind::Effect(Op::Barrier) => self.line(*span, |this| {
                this.out.plain("(").token(TokenKind::Keyword, "barrier").plain(")");
            }),
            ExprKind::Effect(op) => self.line(*span, |this| {
                this.open(if op == Op::EmitVertex { "emit-vertex" } else { "end-primitive" });
                this.constant(&Type::INT, &[0]);
                this.plain(")");
            }),
            // The text of a lookup repeats its coordinate. A temporary keeps nested lookups from
            // growing exponentially.
            ExprKind::Texture(call, ref arguments) if call.projected || call.sampler.shadow => {
                if let Some(&coordinate) =
                    arguments.get(1).filter(|&&it| self.module.expressions[it].cost > 0)
                {
                    self.save(coordinate, "P", coordinate);
                }
            }
            _ => {}
        }
    }

    /// Copies `value` into a temporary that from now on stands for `expr`.
    fn save(&mut self, expr: ExprId, stem: &str, value: ExprId) {
        let Expr { ty, span, .. } = &self.module.expressions[expr];
        let name = self.temporary(stem, ty, *span);
        self.assign_to(&name, ty, *span, |this| this.expression(value));
        self.temporaries.insert(expr, name);
    }

    pub(super) fn assign_to(
        &mut self,
        name: &str,
        ty: &Type,
        span: Span,
        value: impl FnOnce(&mut Self),
    ) {
        self.assign(&whole_mask(ty), span, |this| this.reference(name), value);
    }

    fn assign(
        &mut self,
        mask: &str,
        span: Span,
        target: impl FnOnce(&mut Self),
        value: impl FnOnce(&mut Self),
    ) {
        self.line(span, |this| {
            this.open("assign");
            this.plain(format_args!(" ({mask}) "));
            target(this);
            this.plain(" ");
            value(this);
            this.plain(")");
        });
    }

    /// Writes an assignment. A swizzle on the left becomes the write mask, and the value's lanes
    /// are put in the mask's order.
    fn assignment(&mut self, op: Option<BinaryOp>, target: ExprId, value: ExprId, expr: ExprId) {
        let Expr { ty, span, .. } = &self.module.expressions[expr];
        let (mut base, mut lanes) = (target, None::<Swizzle>);
        while let ExprKind::Swizzle(inner, swizzle) = self.module.expressions[base].kind {
            lanes = Some(lanes.map_or(swizzle, |outer| {
                Swizzle::new(outer.lanes().map(|lane| swizzle.lane(lane)))
            }));
            base = inner;
        }
        let mut order: Vec<u8> = (0..lanes.map_or(0, Swizzle::width)).collect();
        order.order_by_key(|&position| lanes.map(|lanes| lanes.lane(position)));
        let mask = lanes.map_or_else(
            || whole_mask(ty),
            |lanes| letters(order.iter().map(|&it| lanes.lane(it))),
        );
        let write_value = |this: &mut Self| {
            if !order.is_sorted() {
                this.open("swiz");
                this.plain(format_args!("{} ", letters(order.iter().copied())));
            }
            if let Some(op) = op {
                this.open_expression(ty, op.spelling(), Some(expr));
                this.expression(target);
            }
            this.expression(value);
            this.plain(") ".repeat(usize::from(op.is_some()) + usize::from(!order.is_sorted())));
        };
        self.assign(&mask, *span, |this| this.expression(base), write_value);
    }

    fn call(&mut self, function: &str, expr: ExprId) {
        let Expr { kind, ty, span, .. } = &self.module.expressions[expr];
        let result =
            (*ty != Type::Void).then(|| self.temporary(&format!("{function}_retval"), ty, *span));
        self.line(*span, |this| {
            this.open("call");
            this.out.token(TokenKind::Name, function).plain(" ");
            result.iter().for_each(|result| this.reference(result));
            this.plain(" (");
            kind.operands().iter().for_each(|&argument| this.expression(argument));
            this.plain("))");
        });
        if let Some(result) = result {
            self.temporaries.insert(expr, result);
        }
    }

    fn chain_effects(&mut self, expr: ExprId, is_read: bool) {
        let (mut left, links) = self.module.chain(expr);
        let is_dropped = |position: usize| {
            links.get(position).map_or(!is_read, |link| link.1 == BinaryOp::Comma)
        };
        self.effects(left, !is_dropped(0));
        for (position, &(whole, op, right)) in links.iter().enumerate() {
            self.temporaries.remove(&whole);
            match (op, self.module.expressions[right].cost) {
                (BinaryOp::And, Expr::GUARDED) => self.choose(whole, left, [Some(right), None]),
                (BinaryOp::Or, Expr::GUARDED) => self.choose(whole, left, [None, Some(right)]),
                _ => self.effects(right, op != BinaryOp::Comma || !is_dropped(position + 1)),
            }
            left = whole;
        }
    }

    /// Writes an `if` that evaluates one of two arms into a temporary. A missing arm gives the
    /// condition's value.
    fn choose(&mut self, expr: ExprId, condition: ExprId, arms: [Option<ExprId>; 2]) {
        let Expr { ty, span, .. } = &self.module.expressions[expr];
        let result = (*ty != Type::Void).then(|| self.temporary("conditional_tmp", ty, *span));
        self.open_if(*span, |this| this.expression(condition));
        for (arm, holds) in arms.into_iter().zip([true, false]) {
            if let Some(arm) = arm {
                self.effects(arm, result.is_some());
            }
            if let Some(result) = &result {
                self.assign_to(result, ty, *span, |this| match arm {
                    Some(arm) => this.expression(arm),
                    None => this.constant(ty, &[holds.into()]),
                });
            }
            if holds { self.open_else() } else { self.close() }
        }
        if let Some(result) = result {
            self.temporaries.insert(expr, result);
        }
    }
}
