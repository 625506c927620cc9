//! Expressions, evaluated from left to right.

use nir::{AluOp, Op, Src};
use smallvec::{SmallVec, smallvec};

use super::places::Place;
use super::{Translated, Translator};
use crate::ast::BinaryOp;
use crate::builtins::{self, Operand, Operation, TextureCall, Vectors};
use crate::ir::{Expr, ExprId, ExprKind, FunctionId, Storage};
use crate::types::Type;

/// A `?:` whose arms cost no more than this together computes both, and selects.
const SELECT_COST: u8 = 2;

impl Translator<'_> {
    pub(super) fn value(&mut self, expr: ExprId) -> Translated<Vectors> {
        let Expr { kind, ty, span, .. } = &self.module.expressions[expr];
        self.check_size(*span)?;
        match kind {
            &ExprKind::Constant(constant) => {
                self.at(*span);
                Ok(builtins::constant(&mut self.b, ty, self.module.scalars(constant, ty)))
            }
            ExprKind::Variable(_)
            | ExprKind::Index(_)
            | ExprKind::Member(..)
            | ExprKind::Swizzle(..) => {
                let place = self.place(expr)?;
                Ok(self.load(&place, ty))
            }
            ExprKind::Binary(..) => self.chain(expr),
            ExprKind::Apply(operation, operands) => self.apply(*operation, operands, expr),
            &ExprKind::Conditional(operands) => self.conditional(operands, expr),
            &ExprKind::Assign { op, operands, gives_old } => {
                self.assign(op, operands, gives_old, expr)
            }
            ExprKind::Call(function, arguments) => self.call(*function, arguments, expr),
            ExprKind::Texture(call, arguments) => self.texture(*call, arguments, expr),
            &ExprKind::Effect(op) => {
                self.at(*span);
                self.b.effect(op, &[]);
                Ok(Vectors::new())
            }
        }
    }

    pub(super) fn operand(&mut self, expr: ExprId) -> Translated<Operand> {
        Ok(Operand::new(&self.module.expressions[expr].ty, self.value(expr)?))
    }

    /// Makes `expr` the origin of the instructions that follow, and gives its type.
    pub(super) fn enter(&mut self, expr: ExprId) -> Type {
        self.at(self.module.expressions[expr].span);
        self.module.expressions[expr].ty.clone()
    }

    fn apply(
        &mut self,
        operation: Operation,
        operands: &[ExprId],
        expr: ExprId,
    ) -> Translated<Vectors> {
        let outputs =
            if let Operation::Function(function) = operation { function.outputs() } else { 0 };
        let (operands, outputs) = operands.split_at(operands.len() - outputs);
        let operands: SmallVec<[Operand; 4]> =
            operands.iter().map(|&operand| self.operand(operand)).collect::<Translated<_>>()?;
        let places: Vec<_> = outputs.iter().map(|&it| self.place(it)).collect::<Translated<_>>()?;
        let ty = self.enter(expr);
        let mut vectors = operation.emit(&mut self.b, &operands, &ty);
        let Operation::Function(function) = operation else { return Ok(vectors) };
        if function.name.starts_with("dFdy") {
            vectors[0] = self.oriented_derivative(vectors[0]);
        }
        let values = vectors.drain(vectors.len() - outputs.len()..);
        for ((&output, place), value) in outputs.iter().zip(&places).zip(values) {
            let (ty, scalar) = (&self.module.expressions[output].ty, function.output_scalar());
            let mut value: Vectors = smallvec![value];
            if ty.shape().is_some_and(|shape| shape.scalar != scalar) {
                let given = Operand { scalar, vectors: value };
                value = Operation::Construct.emit(&mut self.b, &[given], ty);
            }
            self.store(place, &value);
        }
        Ok(vectors)
    }

    fn chain(&mut self, expr: ExprId) -> Translated<Vectors> {
        let (first, links) = self.module.chain(expr);
        let mut left = self.operand(first)?;
        for &(whole, op, right) in &links {
            let lazy = matches!(op, BinaryOp::And | BinaryOp::Or)
                && self.module.expressions[right].cost == Expr::GUARDED;
            left = if lazy {
                let arms =
                    if op == BinaryOp::And { [Some(right), None] } else { [None, Some(right)] };
                Operand::new(&Type::BOOL, self.branch(left.vectors[0], arms, whole)?)
            } else {
                let (operands, ty) = ([left, self.operand(right)?], self.enter(whole));
                Operand::new(&ty, Operation::Binary(op).emit(&mut self.b, &operands, &ty))
            };
        }
        Ok(left.vectors)
    }

    fn conditional(
        &mut self,
        [condition, first, second]: [ExprId; 3],
        expr: ExprId,
    ) -> Translated<Vectors> {
        let condition = self.value(condition)?[0];
        if self.module.expressions[first].cost.saturating_add(self.module.expressions[second].cost)
            > SELECT_COST
        {
            return self.branch(condition, [Some(first), Some(second)], expr);
        }
        let (first, second) = (self.value(first)?, self.value(second)?);
        self.enter(expr);
        Ok(first
            .iter()
            .zip(&second)
            .map(|(&first, &second)| self.b.alu(AluOp::Bcsel, &[condition, first, second]))
            .collect())
    }

    /// Evaluates only the arm that `condition` chooses. A missing arm gives the condition's value.
    fn branch(
        &mut self,
        condition: Src,
        arms: [Option<ExprId>; 2],
        expr: ExprId,
    ) -> Translated<Vectors> {
        let ty = self.enter(expr);
        let result = (ty != Type::Void).then(|| self.temporary("conditional_value", &ty));
        let origin = self.b.origin;
        self.b.effect(Op::If, &[condition]);
        for (arm, end) in arms.into_iter().zip([Op::Else, Op::EndIf]) {
            let vectors = arm.map(|arm| self.value(arm)).transpose()?;
            self.b.origin = origin;
            let vectors = vectors.unwrap_or_else(|| smallvec![self.b.boolean(end == Op::Else)]);
            if let Some(result) = result {
                self.store_variable(result, &vectors);
            }
            self.b.effect(end, &[]);
        }
        Ok(result.map_or_else(Vectors::new, |result| self.load_variable(result)))
    }

    fn assign(
        &mut self,
        op: Option<BinaryOp>,
        [target, value]: [ExprId; 2],
        gives_old: bool,
        expr: ExprId,
    ) -> Translated<Vectors> {
        let (place, value) = (self.place(target)?, self.operand(value)?);
        let ty = self.enter(expr);
        let Some(op) = op else {
            self.store(&place, &value.vectors);
            return Ok(value.vectors);
        };
        let operands = [Operand::new(&ty, self.load(&place, &ty)), value];
        let result = Operation::Binary(op).emit(&mut self.b, &operands, &ty);
        self.store(&place, &result);
        let [old, _] = operands;
        Ok(if gives_old { old.vectors } else { result })
    }

    /// Translates a call. Arguments go in as the call's sources. The result and the output
    /// parameters come back through the callee's variables.
    fn call(
        &mut self,
        function: FunctionId,
        arguments: &[ExprId],
        expr: ExprId,
    ) -> Translated<Vectors> {
        let module = self.module;
        let (mut sources, mut outputs) = (Vectors::new(), Vec::new());
        for (&argument, &id) in arguments.iter().zip(&module.functions[function].parameters) {
            let parameter = &module.variables[id];
            if parameter.ty.is_separate() {
                continue;
            }
            let place = self.place(argument)?;
            let Storage::Parameter { copied_in, copied_out } = parameter.storage else { continue };
            match place {
                Place::Deref(deref) if parameter.ty.has_sampler() => sources.push(deref),
                _ if copied_in => sources.extend(self.load(&place, &parameter.ty)),
                _ => {}
            }
            if copied_out {
                outputs.push((place, id, argument));
            }
        }
        let Some((callee, result)) = self.functions[function] else { return Ok(Vectors::new()) };
        self.enter(expr);
        self.b.effect(Op::Call(callee), &sources);
        let result = result.map_or_else(Vectors::new, |result| self.load_variable(result));
        for (place, id, argument) in outputs {
            let (ty, variable) = (self.enter(argument), self.variable(id));
            let value = Operand::new(&module.variables[id].ty, self.load_variable(variable));
            let converted = Operation::Construct.emit(&mut self.b, &[value], &ty);
            self.store(&place, &converted);
        }
        Ok(result)
    }

    fn texture(
        &mut self,
        call: TextureCall,
        arguments: &[ExprId],
        expr: ExprId,
    ) -> Translated<Vectors> {
        let sampler = self.place(arguments[0])?;
        let mut values = Vectors::new();
        for &argument in &arguments[1..] {
            values.extend(self.value(argument)?);
        }
        let ty = self.enter(expr);
        Ok(smallvec![match sampler {
            Place::Deref(sampler) => call.emit(&mut self.b, sampler, &values, &ty),
            _ => unreachable!("a sampler is always a variable or a part of one"),
        }])
    }
}
