//! Finds the expressions that could be computed earlier than their stage, and moves one there.

use std::collections::BTreeMap;

use base::machine::{Interpolation, Scalar};
use base::source::{Sources, Span, Stage};
use cranelift_entity::SecondaryMap;

use super::ast::{BinaryOp, UnaryOp};
use super::builtins::Operation;
use super::ir::*;
use super::types::Type;

/// What a value depends on, from least to most.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Dependence {
    Constant,
    Uniform,
    /// It is linear in interpolated inputs, so interpolating it gives the same value.
    Linear,
    #[default]
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    /// The application computes it.
    Uniform,
    /// The vertex stage computes it.
    Varying,
    /// Like `Varying`, for the coordinate of a lookup.
    Coordinate,
}

/// An expression that can be moved, with all others that are written and meant the same.
#[derive(Clone)]
pub struct Candidate {
    pub destination: Destination,
    /// Where each stands, in the order of the text.
    pub spans: Vec<Span>,
    /// Roughly how many operations they have together.
    pub operations: u32,
    unit: usize,
    ty: Type,
    expressions: Vec<ExprId>,
}

/// The candidates in those of a program's units that are of one stage.
pub fn candidates(units: &[Module], stage: Stage, sources: &Sources) -> Vec<Candidate> {
    let own = units.iter().enumerate().filter(|(_, module)| module.language.stage == stage);
    own.flat_map(|(unit, module)| candidates_in(unit, module, sources)).collect()
}

fn candidates_in(unit: usize, module: &Module, sources: &Sources) -> Vec<Candidate> {
    let dependences = dependences(module);
    let mut parents = SecondaryMap::<ExprId, Option<ExprId>>::new();
    for (id, expr) in module.expressions.iter() {
        expr.kind.operands().iter().for_each(|&operand| parents[operand] = Some(id));
    }
    let mut found = BTreeMap::<_, Candidate>::new();
    for (id, Expr { ty, span, .. }) in module.expressions.iter() {
        let parent = parents[id].map(|it| (dependences[it], &module.expressions[it]));
        // All of a macro's body has one span, so a part of it cannot be named.
        if parent.is_some_and(|(dependence, it)| dependence == dependences[id] || it.span == *span)
        {
            continue;
        }
        let is_coordinate = parent.is_some_and(
            |it| matches!(&it.1.kind, ExprKind::Texture(_, list) if list.get(1) == Some(&id)),
        );
        let destination = match (dependences[id], ty.shape()) {
            (Dependence::Uniform, Some(shape)) if shape.scalar != Scalar::Bool => {
                Destination::Uniform
            }
            (Dependence::Linear, Some(_)) if is_coordinate => Destination::Coordinate,
            (Dependence::Linear, Some(shape)) if !shape.is_matrix() => Destination::Varying,
            _ => continue,
        };
        let (operations, variables) = contents(module, id);
        if operations > 0 {
            let text = String::from_iter(sources.text(*span).split_whitespace());
            let (spans, expressions, ty) = (Vec::new(), Vec::new(), ty.clone());
            let empty =
                Candidate { destination, spans, operations: 0, unit, ty: ty.clone(), expressions };
            let candidate = found.entry((text, variables, ty.to_string())).or_insert(empty);
            candidate.operations += operations;
            candidate.spans.push(*span);
            candidate.expressions.push(id);
        }
    }
    found.into_values().collect()
}

/// An expression's number of operations, and the variables that it names.
fn contents(module: &Module, root: ExprId) -> (u32, Vec<u32>) {
    let (mut operations, mut variables, mut pending) = (0, Vec::new(), vec![root]);
    while let Some(Expr { kind, .. }) = pending.pop().map(|it| &module.expressions[it]) {
        match kind {
            ExprKind::Variable(variable) => variables.push(variable.as_u32()),
            ExprKind::Apply(Operation::Function(_), _) => operations += 4,
            ExprKind::Binary(..) | ExprKind::Conditional(_) => operations += 1,
            _ => {}
        }
        pending.extend(kind.operands());
    }
    (operations, variables)
}

/// Operands are made before their expression, and an initialiser before its variable is used.
fn dependences(module: &Module) -> SecondaryMap<ExprId, Dependence> {
    use Dependence::*;
    let mut initializers = SecondaryMap::<VariableId, Option<ExprId>>::new();
    for statement in module.statements() {
        if let StatementKind::Declare(variable, value) = statement.kind {
            initializers[variable] = value.filter(|_| !module.variables[variable].written);
        }
    }
    let mut found = SecondaryMap::<ExprId, Dependence>::new();
    for (id, Expr { kind, ty, .. }) in module.expressions.iter() {
        let operands = || kind.operands().iter().map(|&it| found[it]);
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
        found[id] = match kind {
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
                _ => initializers[variable].map_or(Other, |it| found[it]),
            },
            ExprKind::Assign { .. }
            | ExprKind::Call(..)
            | ExprKind::Texture(..)
            | ExprKind::Effect(_) => Other,
            _ if most == Linear && !(keeps_linear && is_float) => Other,
            _ => most,
        };
    }
    found
}

impl Candidate {
    pub fn type_name(&self) -> String {
        self.ty.to_string()
    }

    /// Replaces the expressions by a new uniform or input. A vertex shader passes an attribute on to
    /// that input, which stands for the work that it would do.
    pub fn apply(&self, units: &mut [Module]) {
        let span = self.spans[0];
        // Names with two underscores are reserved.
        let declare = |module: &mut Module, name: &str, storage| {
            let variable = Variable::new(name, self.ty.clone(), span, storage);
            let written = storage == Storage::Output;
            module.variables.push(Variable { used: true, written, ..variable })
        };
        let is_uniform = self.destination == Destination::Uniform;
        let module = &mut units[self.unit];
        let moved =
            declare(module, "moved__", if is_uniform { Storage::Uniform } else { Storage::Input });
        for &expr in &self.expressions {
            module.expressions[expr].kind = ExprKind::Variable(moved);
        }
        if let Some(module) =
            units.iter_mut().find(|it| !is_uniform && it.language.stage == Stage::Vertex)
        {
            let push = |module: &mut Module, kind| {
                module.expressions.push(Expr { kind, ty: self.ty.clone(), span, cost: 0 })
            };
            let operands = [("moved__", Storage::Output), ("source__", Storage::Input)].map(
                |(name, storage)| {
                    let variable = declare(module, name, storage);
                    push(module, ExprKind::Variable(variable))
                },
            );
            let assignment =
                push(module, ExprKind::Assign { op: None, operands, gives_old: false });
            module
                .prologue
                .statements
                .push(Statement { kind: StatementKind::Evaluate(assignment), span });
        }
    }
}
