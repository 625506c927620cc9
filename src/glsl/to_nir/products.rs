//! Regroups products of matrices and a vector, so that no matrix is multiplied by a matrix.
//!
//! `(A * B) * v` takes 80 multiplications for two mat4, and `A * (B * v)` takes 32.

use base::source::Stage;
use smallvec::SmallVec;

use super::{Translated, Translator};
use crate::ast::BinaryOp;
use crate::builtins::{Operand, Operation};
use crate::ir::{ExprId, Link, Module};
use crate::types::Shape;

/// Whether products may be regrouped. They may not under `invariant` or `precise`, nor in a
/// fragment shader, where a half-precision intermediate could overflow.
pub fn may_regroup(module: &Module) -> bool {
    let mut decorations = module.variables.values().map(|variable| variable.decorations);
    module.language.stage != Stage::Fragment && !decorations.any(|it| it.invariant || it.precise)
}

impl Translator<'_> {
    fn is(&self, expr: ExprId, test: fn(Shape) -> bool) -> bool {
        self.module.expressions[expr].ty.shape().is_some_and(test)
    }

    /// How many links at the start of a chain multiply one matrix by another.
    fn matrix_products(&self, first: ExprId, links: &[Link]) -> usize {
        if !self.may_regroup || !self.is(first, Shape::is_matrix) {
            return 0;
        }
        links
            .iter()
            .take_while(|&&(_, op, right)| {
                op == BinaryOp::Multiply && self.is(right, Shape::is_matrix)
            })
            .count()
    }

    fn multiply(&mut self, operands: [Operand; 2], whole: ExprId) -> Operand {
        let ty = self.enter(whole);
        Operand::new(&ty, Operation::Binary(BinaryOp::Multiply).emit(&mut self.b, &operands, &ty))
    }

    /// Translates the start of a chain. If that is `A * B * ... * v`, it is multiplied from the
    /// right, and its links are removed from `links`.
    pub(super) fn chain_start(
        &mut self,
        first: ExprId,
        links: &mut &[Link],
    ) -> Translated<Operand> {
        let (products, rest) = links.split_at(self.matrix_products(first, links));
        match *rest {
            [(whole, BinaryOp::Multiply, vector), ref rest @ ..]
                if !products.is_empty() && self.is(vector, Shape::is_vector) =>
            {
                *links = rest;
                let matrices = self.factors(first, products)?;
                let vector = self.operand(vector)?;
                Ok(matrices
                    .into_iter()
                    .rfold(vector, |vector, matrix| self.multiply([matrix, vector], whole)))
            }
            _ => self.operand(first),
        }
    }

    /// The value of `v * (A * B * ...)`, if the link is such a product.
    pub(super) fn row_product(
        &mut self,
        left: &Operand,
        (whole, op, right): Link,
    ) -> Translated<Option<Operand>> {
        if op != BinaryOp::Multiply
            || !self.is(whole, Shape::is_vector)
            || !self.is(right, Shape::is_matrix)
        {
            return Ok(None);
        }
        let (first, links) = self.module.chain(right);
        if links.is_empty() || self.matrix_products(first, &links) < links.len() {
            return Ok(None);
        }
        let matrices = self.factors(first, &links)?.into_iter();
        Ok(Some(
            matrices.fold(left.clone(), |vector, matrix| self.multiply([vector, matrix], whole)),
        ))
    }

    fn factors(&mut self, first: ExprId, links: &[Link]) -> Translated<SmallVec<[Operand; 3]>> {
        let factors = std::iter::once(first).chain(links.iter().map(|&(_, _, right)| right));
        factors.map(|factor| self.operand(factor)).collect()
    }
}
