//! Finds the expressions that could be computed elsewhere, and moves one there.

mod counters;
mod dependence;

use std::collections::BTreeMap;

use base::machine::Scalar;
use base::source::{Sources, Span, Stage};
use cranelift_entity::SecondaryMap;

use self::counters::{Counter, MOST_ELEMENTS};
use self::dependence::{Level, dependences};
use super::builtins::Operation;
use super::ir::*;
use super::types::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    /// The application computes it.
    Uniform,
    /// The vertex stage computes it.
    Varying,
    /// Like `Varying`, for the coordinate of a lookup.
    Coordinate,
    /// It initialises a variable, whose declaration goes down to the statement that first uses it.
    Before(Span),
    /// It is spilled, and the shader does without it. A uniform stands in for it.
    Nowhere,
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
    /// The loop counters that it depends on. If there are any, it becomes an array.
    counters: Vec<Counter>,
    expressions: Vec<ExprId>,
}

fn of_stage(units: &[Module], stage: Stage) -> impl Iterator<Item = (usize, &Module)> {
    units.iter().enumerate().filter(move |(_, module)| module.language.stage == stage)
}

/// The expressions of one stage that an earlier stage, or the application, could compute.
pub fn candidates(units: &[Module], stage: Stage, sources: &Sources) -> Vec<Candidate> {
    of_stage(units, stage).flat_map(|(unit, module)| candidates_in(unit, module, sources)).collect()
}

fn candidates_in(unit: usize, module: &Module, sources: &Sources) -> Vec<Candidate> {
    let all_counters = counters::counters(module);
    let dependences = dependences(module, &all_counters);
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
        let destination = match (dependences[id].level, ty.shape()) {
            (Level::Uniform, Some(shape)) if shape.scalar != Scalar::Bool => Destination::Uniform,
            (Level::Linear, Some(_)) if is_coordinate => Destination::Coordinate,
            (Level::Linear, Some(shape)) if !shape.is_matrix() => Destination::Varying,
            _ => continue,
        };
        let used = (0..).zip(&all_counters).filter(|it| dependences[id].counters >> it.0 & 1 != 0);
        let counters = Vec::from_iter(used.map(|it| it.1.clone()));
        let Contents { operations, variables, .. } = contents(module, id);
        let alone = Candidate { counters, ..Candidate::new(unit, module, id, destination) };
        if operations > 0 && alone.elements() <= MOST_ELEMENTS {
            let text = String::from_iter(sources.text(*span).split_whitespace());
            let key =
                (text, Vec::from_iter(variables.iter().map(|it| it.as_u32())), ty.to_string());
            let add = |known: &mut Candidate| {
                known.operations += operations * known.elements();
                known.spans.push(*span);
                known.expressions.push(id);
            };
            let operations = operations * alone.elements();
            found.entry(key).and_modify(add).or_insert(Candidate { operations, ..alone });
        }
    }
    found.into_values().collect()
}

/// The changes that could free registers: declarations that can come later, and then the
/// expressions at the `spilled` spans.
pub fn spill_candidates(units: &[Module], stage: Stage, spilled: &[Span]) -> Vec<Candidate> {
    let (mut later, mut without) = (Vec::new(), Vec::new());
    for (unit, module) in of_stage(units, stage) {
        for code in module.functions.values().filter_map(|it| it.code.as_ref()) {
            let delay = |index| delayed(unit, module, &code.statements[index..]);
            later.extend((0..code.statements.len()).filter_map(delay));
        }
        // The last expression at a span is the outermost.
        let at = |span: &Span| module.expressions.iter().rfind(|(_, it)| it.span == *span);
        let is_value = |&(id, expr): &(ExprId, &Expr)| {
            expr.ty.shape().is_some_and(|it| it.scalar == Scalar::Float)
                && !matches!(expr.kind, ExprKind::Variable(_) | ExprKind::Constant(_))
                && !contents(module, id).has_effects
        };
        let values = spilled.iter().filter_map(at).filter(is_value);
        without
            .extend(values.map(|(id, _)| Candidate::new(unit, module, id, Destination::Nowhere)));
    }
    later.append(&mut without);
    later
}

/// The move of the first of `statements`, if it declares a variable that is first used after some
/// control flow. Within a block, the scheduler already chooses the order.
fn delayed(unit: usize, module: &Module, statements: &[Statement]) -> Option<Candidate> {
    let StatementKind::Declare(variable, Some(value)) = statements[0].kind else { return None };
    let Contents { operations: 1.., variables, has_effects: false } = contents(module, value)
    else {
        return None;
    };
    let names_it =
        |it: &(_, &Expr)| matches!(it.1.kind, ExprKind::Variable(named) if named == variable);
    // Expressions are numbered in the order of their statements.
    let first_use = module.expressions.iter().find(names_it)?.0.as_u32();
    let reaches_it = |it: &Statement| it.expressions().any(|it| it.as_u32() >= first_use);
    let user = statements
        .chunks(1)
        .position(|it| Statement::all_in(vec![it]).into_iter().any(reaches_it))?;
    let read = || variables.iter().map(|&it| &module.variables[it]);
    let hides_an_operand = |it: &Statement| {
        matches!(it.kind, StatementKind::Declare(other, _)
            if read().any(|it| it.name == module.variables[other].name))
    };
    let is_control = |it: &Statement| {
        !matches!(it.kind, StatementKind::Declare(..) | StatementKind::Evaluate(_))
    };
    let passed = &statements[..user];
    let may_move = !read().any(|it| it.written) && !passed.iter().any(hides_an_operand);
    (may_move && passed.iter().any(is_control))
        .then(|| Candidate::new(unit, module, value, Destination::Before(statements[user].span)))
}

#[derive(Default)]
struct Contents {
    operations: u32,
    /// The variables that it names.
    variables: Vec<VariableId>,
    /// It assigns, or it calls a function that may.
    has_effects: bool,
}

fn contents(module: &Module, root: ExprId) -> Contents {
    let (mut found, mut pending) = (Contents::default(), vec![root]);
    while let Some(Expr { kind, .. }) = pending.pop().map(|it| &module.expressions[it]) {
        match kind {
            &ExprKind::Variable(variable) => found.variables.push(variable),
            ExprKind::Apply(Operation::Function(_), _) | ExprKind::Texture(..) => {
                found.operations += 4
            }
            ExprKind::Binary(..) | ExprKind::Conditional(_) => found.operations += 1,
            _ => {}
        }
        found.has_effects |= kind.has_effect();
        pending.extend(kind.operands());
    }
    found
}

impl Candidate {
    fn new(unit: usize, module: &Module, id: ExprId, destination: Destination) -> Self {
        let Expr { ty, span, .. } = &module.expressions[id];
        let (spans, expressions, counters) = (vec![*span], vec![id], Vec::new());
        Self { destination, spans, operations: 0, unit, ty: ty.clone(), counters, expressions }
    }

    fn elements(&self) -> u32 {
        self.counters.iter().fold(1, |all, it| all.saturating_mul(it.trips))
    }

    pub fn type_name(&self) -> String {
        self.ty.to_string()
    }

    /// The length of the array that it becomes, and its index in GLSL.
    pub fn array(&self) -> Option<(u32, String)> {
        (!self.counters.is_empty()).then(|| (self.elements(), counters::index_text(&self.counters)))
    }

    pub fn apply(&self, units: &mut [Module]) {
        match self.destination {
            Destination::Before(user) => self.delay(&mut units[self.unit], user),
            Destination::Uniform | Destination::Nowhere => {
                _ = self.replace(&mut units[self.unit], Storage::Uniform)
            }
            Destination::Varying | Destination::Coordinate => {
                let ty = self.replace(&mut units[self.unit], Storage::Input);
                if let Some(vertex) = units.iter_mut().find(|it| it.language.stage == Stage::Vertex)
                {
                    self.pass_on(vertex, ty);
                }
            }
        }
    }

    fn delay(&self, module: &mut Module, user: Span) {
        let declares = |it: &Statement| matches!(it.kind, StatementKind::Declare(_, value) if value == Some(self.expressions[0]));
        for code in module.functions.values_mut().filter_map(|it| it.code.as_mut()) {
            if let Some(from) = code.statements.iter().position(declares) {
                let passed =
                    code.statements[from..].iter().take_while(|it| it.span != user).count();
                code.statements[from..][..passed].rotate_left(1);
            }
        }
    }

    /// Makes the expressions read a new variable, and returns its type.
    fn replace(&self, module: &mut Module, storage: Storage) -> Type {
        let is_array = !self.counters.is_empty();
        let ty = if is_array {
            Type::array(self.ty.clone(), Some(self.elements()))
        } else {
            self.ty.clone()
        };
        let moved = self.declare(module, MOVED, &ty, storage);
        for &expr in &self.expressions {
            module.expressions[expr].kind = if is_array {
                let array = module.push(ExprKind::Variable(moved), ty.clone(), self.spans[0]);
                ExprKind::Index([array, counters::index(module, &self.counters, self.spans[0])])
            } else {
                ExprKind::Variable(moved)
            };
        }
        ty
    }

    /// Makes a vertex shader copy an attribute to the new varying, which stands for the work that it
    /// would do.
    fn pass_on(&self, module: &mut Module, ty: Type) {
        let span = self.spans[0];
        let operands =
            [(MOVED, Storage::Output), ("source__", Storage::Input)].map(|(name, storage)| {
                let variable = self.declare(module, name, &ty, storage);
                module.push(ExprKind::Variable(variable), ty.clone(), span)
            });
        let assignment =
            module.push(ExprKind::Assign { op: None, operands, gives_old: false }, ty, span);
        module
            .prologue
            .statements
            .push(Statement { kind: StatementKind::Evaluate(assignment), span });
    }

    fn declare(&self, module: &mut Module, name: &str, ty: &Type, storage: Storage) -> VariableId {
        let variable = Variable::new(name, ty.clone(), self.spans[0], storage);
        module.variables.push(Variable {
            used: true,
            written: storage == Storage::Output,
            ..variable
        })
    }
}

/// Names with two underscores are reserved, so the shader has no other such variable.
const MOVED: &str = "moved__";

impl Module {
    fn push(&mut self, kind: ExprKind, ty: Type, span: Span) -> ExprId {
        self.expressions.push(Expr { kind, ty, span, cost: 0 })
    }
}
