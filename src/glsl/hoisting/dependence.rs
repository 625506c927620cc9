//! Finds what each expression's value depends on.

use base::machine::{Interpolation, Scalar};
use base::source::Stage;
use cranelift_entity::SecondaryMap;

use super::counters::Counter;
use crate::ast::{BinaryOp, UnaryOp};
use crate::builtins::Operation;
use crate::ir::*;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Dependence {
    /// What it depends on, once its counters have values.
    pub level: Level,
    /// A bit for each counter that it depends on.
    pub counters: u64,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Constant,
    Uniform,
    /// It is linear in interpolated inputs, so interpolating it gives the same value.
    Linear,
    #[default]
    Other,
}

/// Finds the dependence of every expression. One sweep is enough, because operands are numbered
/// before their expression, and an initialiser before the uses of its variable.
pub fn dependences(module: &Module, counters: &[Counter]) -> SecondaryMap<ExprId, Dependence> {
    use Level::*;
    let initializers = module.fixed_values();
    let mut found = SecondaryMap::<ExprId, Dependence>::new();
    for (id, Expr { kind, ty, .. }) in module.expressions.iter() {
        let operands = || kind.operands().iter().map(|&it| found[it].level);
        let (most, linear) =
            (operands().max().unwrap_or(Constant), operands().filter(|&it| it == Linear).count());
        let last_is_fixed = operands().next_back().is_some_and(|it| it <= Uniform);
        let keeps_linear = match kind {
            ExprKind::Constant(_) | ExprKind::Swizzle(..) | ExprKind::Member(..) => true,
            ExprKind::Binary(BinaryOp::Add | BinaryOp::Subtract, _) => true,
            ExprKind::Apply(
                Operation::Construct | Operation::Unary(UnaryOp::Negate | UnaryOp::Plus),
                _,
            ) => true,
            ExprKind::Binary(BinaryOp::Multiply, _) => linear < 2,
            ExprKind::Binary(BinaryOp::Divide, _) | ExprKind::Index(_) => last_is_fixed,
            ExprKind::Apply(Operation::Function(function), _) => match function.name {
                "dot" => linear < 2,
                "mix" => last_is_fixed,
                _ => false,
            },
            _ => false,
        };
        let is_float = ty.innermost().shape().is_some_and(|it| it.scalar == Scalar::Float);
        let mut used = kind.operands().iter().fold(0, |all, &it| all | found[it].counters);
        let level = match kind {
            &ExprKind::Variable(variable) => match &module.variables[variable] {
                Variable { storage: Storage::Uniform, .. } => Uniform,
                Variable { storage: Storage::Input, decorations, .. } => {
                    let is_smooth =
                        decorations.interpolation.unwrap_or_default() == Interpolation::Smooth;
                    let is_interpolated = module.language.stage == Stage::Fragment && is_float;
                    if is_interpolated && is_smooth && !decorations.centroid {
                        Linear
                    } else {
                        Other
                    }
                }
                _ => {
                    let counter = counters.iter().position(|it| it.variable == variable);
                    let counter =
                        counter.map(|it| Dependence { level: Constant, counters: 1 << it });
                    let own = counter.or(initializers[variable].map(|it| found[it]));
                    let own = own.unwrap_or_default();
                    used = own.counters;
                    own.level
                }
            },
            ExprKind::Assign { .. }
            | ExprKind::Call(..)
            | ExprKind::Texture(..)
            | ExprKind::Effect(_) => Other,
            _ if most == Linear && !(keeps_linear && is_float) => Other,
            _ => most,
        };
        found[id] = Dependence { level, counters: used };
    }
    found
}
