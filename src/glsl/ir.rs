//! GLSL IR: the checked program, with names resolved, conversions explicit and constants folded.
//!
//! Each member of an interface block is a variable of its own. If the block is an array, so is
//! each member: `block[i].m` is element `i` of the variable `m`.

use std::fmt;
use std::sync::Arc;

use base::machine::{Domain, Primitive, Spacing, SystemValue};
use base::source::Span;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use nir::{Op, Swizzle};
use smallvec::SmallVec;

use super::ast::BinaryOp;
use super::builtins::{Operation, TextureCall};
use super::language::Language;
use super::types::{Decorations, Type};

/// One compilation unit, or all those of a stage once they are linked.
pub struct Module {
    pub(super) language: Language,
    /// The start of the unit, for messages about the whole of it.
    pub(super) span: Span,
    pub(super) variables: PrimaryMap<VariableId, Variable>,
    pub(super) blocks: PrimaryMap<BlockId, Block>,
    pub(super) functions: PrimaryMap<FunctionId, Function>,
    pub(super) expressions: PrimaryMap<ExprId, Expr>,
    /// The scalars of all constants.
    pub(super) constants: Vec<u32>,
    /// The code that initialises the global variables. It runs before `main`.
    pub(super) prologue: Code,
    pub(super) layout: StageLayout,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct VariableId(u32);
entity_impl!(VariableId, "variable");

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct BlockId(u32);
entity_impl!(BlockId, "block");

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FunctionId(u32);
entity_impl!(FunctionId, "function");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ExprId(u32);
entity_impl!(ExprId, "expression");

/// Where a constant's scalars start in [`Module::constants`]. Its type says how many there are.
pub type ConstantId = u32;
pub type ExprList = SmallVec<[ExprId; 4]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Storage {
    Local,
    Parameter { copied_in: bool, copied_out: bool },
    Global,
    Input,
    Output,
    Uniform,
    System(SystemValue),
}

#[derive(Clone)]
pub struct Variable {
    pub name: Arc<str>,
    pub ty: Type,
    pub span: Span,
    pub storage: Storage,
    pub decorations: Decorations,
    pub block: Option<BlockId>,
    pub is_const: bool,
    /// The variable's outermost dimension chooses a vertex.
    pub per_vertex: bool,
    pub initializer: Option<Initializer>,
    /// Whether any code names the variable.
    pub used: bool,
    pub written: bool,
    /// For each of the first two dimensions, the length that the constant indices seen so far need.
    pub used_lengths: [u32; 2],
    /// Where the API finds the variable. Built-in inputs and outputs are created with a placement,
    /// and the linker places the rest.
    pub placement: Placement,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Initializer {
    Constant(ConstantId),
    Computed,
}

#[derive(Clone, Copy, Default)]
pub struct Placement {
    /// The buffer that holds a uniform.
    pub buffer: u32,
    /// A location, a slot of buffer 0, or a count of scalars from the start of a block.
    pub position: u32,
    pub first_sampler: u32,
}

impl Variable {
    pub fn new(name: impl Into<Arc<str>>, ty: Type, span: Span, storage: Storage) -> Self {
        Self {
            name: name.into(),
            ty,
            span,
            storage,
            decorations: Decorations::default(),
            block: None,
            is_const: false,
            per_vertex: false,
            initializer: None,
            used: false,
            written: false,
            used_lengths: [0; 2],
            placement: Placement::default(),
        }
    }

    pub fn is_built_in(&self) -> bool {
        self.name.starts_with("gl_")
    }

    pub fn is_global(&self) -> bool {
        !matches!(self.storage, Storage::Local | Storage::Parameter { .. })
    }

    /// Sizes the dimension that chooses a vertex. It fails if the declared size or the indices used
    /// disagree with `vertices`.
    pub fn set_vertices(&mut self, vertices: u32) -> Result<(), VertexCountMismatch> {
        let elements = match self.ty.as_array().and_then(|array| array.length) {
            Some(length) if length == vertices => return Ok(()),
            None if self.used_lengths[0] <= vertices => {
                self.ty = self.ty.with_length(0, vertices);
                return Ok(());
            }
            length => length.unwrap_or(self.used_lengths[0]),
        };
        Err(VertexCountMismatch { variable: self.name.clone(), elements, vertices })
    }

    /// Makes each dimension that has no size just long enough for the indices used.
    pub fn size_by_use(&mut self) {
        for (depth, used_length) in self.used_lengths.into_iter().enumerate() {
            if self.ty.dimensions().nth(depth) == Some(None) {
                self.ty = self.ty.with_length(depth, used_length.max(1));
            }
        }
    }

    /// The variable's type without the dimension that chooses a vertex.
    pub fn type_per_vertex(&self) -> &Type {
        if self.per_vertex { self.ty.without_outer_array() } else { &self.ty }
    }
}

/// A per-vertex array whose size, or whose indices, disagree with the number of vertices.
pub struct VertexCountMismatch {
    variable: Arc<str>,
    elements: u32,
    vertices: u32,
}

impl fmt::Display for VertexCountMismatch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { variable, elements, vertices } = self;
        write!(f, "`{variable}` has {elements} elements, but the number of vertices is {vertices}")
    }
}

#[derive(Clone)]
pub struct Block {
    pub name: Arc<str>,
    pub instance: Option<Arc<str>>,
    pub span: Span,
    pub storage: Storage,
    pub is_array: bool,
    pub packing: Packing,
    /// The block's members. There is at least one.
    pub members: Vec<VariableId>,
    /// Whether the shader declares the block. It is false for a `gl_PerVertex` that is not
    /// redeclared.
    pub declared: bool,
}

/// The packing that a uniform block asks for. All but the last are laid out as std140, but stages
/// must agree on which they name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Packing {
    #[default]
    Shared,
    Packed,
    Std140,
    Std430,
}

pub struct Function {
    pub name: Arc<str>,
    pub span: Span,
    pub result: Type,
    pub parameters: Vec<VariableId>,
    /// The function's body, or `None` if there is only a prototype.
    pub code: Option<Code>,
}

#[derive(Default)]
pub struct Code {
    pub statements: Vec<Statement>,
    pub calls: Vec<(FunctionId, Span)>,
}

/// What `layout(...) in;` and `layout(...) out;` declare, and the conventions of `gl_FragCoord`.
#[derive(Clone, Copy, Default)]
pub struct StageLayout {
    pub input_primitive: Option<Primitive>,
    pub output_primitive: Option<Primitive>,
    pub max_vertices: Option<u32>,
    pub invocations: Option<u32>,
    pub patch_vertices: Option<u32>,
    pub domain: Option<Domain>,
    pub spacing: Option<Spacing>,
    pub clockwise: Option<bool>,
    pub point_mode: Option<bool>,
    pub frag_coord: Option<FragCoordLayout>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct FragCoordLayout {
    pub origin_upper_left: bool,
    pub pixel_center_integer: bool,
}

impl StageLayout {
    /// Adds the settings that `other` declares. It fails with the name of a setting on which the
    /// two differ.
    pub fn merge(&mut self, other: &StageLayout) -> Result<(), &'static str> {
        fn agree<T: Copy + PartialEq>(ours: &mut Option<T>, theirs: Option<T>) -> bool {
            *ours = ours.or(theirs);
            theirs.is_none() || *ours == theirs
        }
        let settings = [
            ("input primitive", agree(&mut self.input_primitive, other.input_primitive)),
            ("output primitive", agree(&mut self.output_primitive, other.output_primitive)),
            ("`max_vertices`", agree(&mut self.max_vertices, other.max_vertices)),
            ("`invocations`", agree(&mut self.invocations, other.invocations)),
            ("`vertices`", agree(&mut self.patch_vertices, other.patch_vertices)),
            ("primitive mode", agree(&mut self.domain, other.domain)),
            ("spacing", agree(&mut self.spacing, other.spacing)),
            ("vertex order", agree(&mut self.clockwise, other.clockwise)),
            ("`point_mode`", agree(&mut self.point_mode, other.point_mode)),
            ("layout of `gl_FragCoord`", agree(&mut self.frag_coord, other.frag_coord)),
        ];
        settings.iter().find(|(_, agreed)| !agreed).map_or(Ok(()), |&(name, _)| Err(name))
    }
}

pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub span: Span,
    /// Roughly the expression's number of operations, or [`Expr::GUARDED`].
    pub cost: u8,
}

impl Expr {
    /// The cost of an expression that must not be evaluated speculatively: one with side effects,
    /// texture lookups or run-time indices.
    pub const GUARDED: u8 = u8::MAX;
}

pub enum ExprKind {
    Constant(ConstantId),
    Variable(VariableId),
    Index([ExprId; 2]),
    Member(ExprId, u32),
    Swizzle(ExprId, Swizzle),
    /// The first operand may be another `Binary`, thousands deep: walk it with [`Module::chain`].
    Binary(BinaryOp, [ExprId; 2]),
    Apply(Operation, ExprList),
    Conditional([ExprId; 3]),
    /// An assignment, whose operands are the target and the value. `x++` is a compound assignment
    /// that gives the old value.
    Assign {
        op: Option<BinaryOp>,
        operands: [ExprId; 2],
        gives_old: bool,
    },
    /// A call of one of the shader's functions. An argument that is copied out may need a
    /// conversion, which is not in the tree.
    Call(FunctionId, ExprList),
    Texture(TextureCall, ExprList),
    /// Emits a vertex, ends a primitive or waits at a barrier.
    Effect(Op),
}

impl ExprKind {
    /// Whether the operation itself, apart from its operands, writes something or calls a function
    /// that might.
    pub fn has_effect(&self) -> bool {
        match self {
            Self::Assign { .. } | Self::Call(..) | Self::Effect(_) => true,
            Self::Apply(Operation::Function(function), _) => function.has_outputs(),
            _ => false,
        }
    }

    pub fn operands(&self) -> &[ExprId] {
        match self {
            Self::Constant(_) | Self::Variable(_) | Self::Effect(_) => &[],
            Self::Member(base, _) | Self::Swizzle(base, _) => std::slice::from_ref(base),
            Self::Index(operands) | Self::Binary(_, operands) | Self::Assign { operands, .. } => {
                operands
            }
            Self::Conditional(operands) => operands,
            Self::Apply(_, list) | Self::Call(_, list) | Self::Texture(_, list) => list,
        }
    }

    pub fn operands_mut(&mut self) -> &mut [ExprId] {
        match self {
            Self::Constant(_) | Self::Variable(_) | Self::Effect(_) => &mut [],
            Self::Member(base, _) | Self::Swizzle(base, _) => std::slice::from_mut(base),
            Self::Index(operands) | Self::Binary(_, operands) | Self::Assign { operands, .. } => {
                operands
            }
            Self::Conditional(operands) => operands,
            Self::Apply(_, list) | Self::Call(_, list) | Self::Texture(_, list) => list,
        }
    }
}

pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

impl Statement {
    /// The statements of some lists, and all that are nested in them.
    pub fn all_in(mut open: Vec<&[Statement]>) -> Vec<&Statement> {
        let mut all = Vec::new();
        while let Some(statements) = open.pop() {
            all.extend(statements);
            for statement in statements {
                match &statement.kind {
                    StatementKind::If { arms, otherwise } => {
                        open.extend(arms.iter().map(|(_, arm)| &arm[..]).chain([&otherwise[..]]));
                    }
                    StatementKind::Loop { body, step, .. } => open.extend([&body[..], &step[..]]),
                    StatementKind::Switch { cases, .. } => {
                        open.extend(cases.iter().map(|it| &it.body[..]))
                    }
                    _ => {}
                }
            }
        }
        all
    }

    /// The expressions that it holds itself, and not in a nested statement.
    pub fn expressions(&self) -> impl Iterator<Item = ExprId> {
        let (own, arms) = match &self.kind {
            &StatementKind::Declare(_, value) | &StatementKind::Return(value) => (value, &[][..]),
            &StatementKind::Evaluate(value) | &StatementKind::Switch { selector: value, .. } => {
                (Some(value), &[][..])
            }
            StatementKind::If { arms, .. } => (None, &arms[..]),
            _ => (None, &[][..]),
        };
        own.into_iter().chain(arms.iter().map(|it| it.0))
    }
}

pub enum StatementKind {
    Declare(VariableId, Option<ExprId>),
    Evaluate(ExprId),
    If {
        arms: Vec<(ExprId, Vec<Statement>)>,
        otherwise: Vec<Statement>,
    },
    /// `step` runs after the body and before each `continue`.
    Loop {
        body: Vec<Statement>,
        step: Vec<Statement>,
        unroll: Option<u32>,
    },
    /// `leaves_early` is true if some `break` is not the last statement of its case.
    Switch {
        selector: ExprId,
        cases: Vec<Case>,
        leaves_early: bool,
    },
    Break,
    Continue,
    Return(Option<ExprId>),
    Discard,
}

pub struct Case {
    pub span: Span,
    /// The case's labels. `None` stands for `default`.
    pub labels: Vec<Option<u32>>,
    pub body: Vec<Statement>,
    /// Whether control can go on to the next case. A final `break` clears this, and is left out of
    /// `body`.
    pub falls_through: bool,
}

impl Case {
    pub fn is_default(&self) -> bool {
        self.labels.contains(&None)
    }
}

/// One operator of a chain: the whole expression so far, its operator and its right operand.
pub type Link = (ExprId, BinaryOp, ExprId);

impl Module {
    pub(super) fn scalars(&self, constant: ConstantId, ty: &Type) -> &[u32] {
        &self.constants[constant as usize..][..ty.summary().scalars as usize]
    }

    /// The scalars of an expression that is constant.
    pub(super) fn constant(&self, expr: ExprId) -> Option<&[u32]> {
        let Expr { kind: ExprKind::Constant(constant), ty, .. } = &self.expressions[expr] else {
            return None;
        };
        Some(self.scalars(*constant, ty))
    }

    /// The leftmost operand of a chain of binary operators, and the links in order of evaluation.
    pub(super) fn chain(&self, mut expr: ExprId) -> (ExprId, SmallVec<[Link; 4]>) {
        let mut links = SmallVec::<[Link; 4]>::new();
        while let ExprKind::Binary(op, [left, right]) = self.expressions[expr].kind {
            links.push((expr, op, right));
            expr = left;
        }
        links.reverse();
        (expr, links)
    }

    /// A variable's initial value, if it is constant.
    pub(super) fn initial(&self, variable: &Variable) -> Option<&[u32]> {
        let Initializer::Constant(constant) = variable.initializer? else { return None };
        Some(self.scalars(constant, &variable.ty))
    }

    pub(super) fn parameter_types(&self, function: &Function) -> impl Iterator<Item = &Type> {
        function.parameters.iter().map(|&parameter| &self.variables[parameter].ty)
    }

    /// Every statement, at any depth.
    pub(super) fn statements(&self) -> Vec<&Statement> {
        let bodies = self.functions.values().filter_map(|function| function.code.as_ref());
        Statement::all_in(bodies.chain([&self.prologue]).map(|code| &code.statements[..]).collect())
    }

    /// The initialiser of each variable that is never assigned to.
    pub(super) fn fixed_values(&self) -> SecondaryMap<VariableId, Option<ExprId>> {
        let mut values = SecondaryMap::new();
        for statement in self.statements() {
            if let StatementKind::Declare(variable, value) = statement.kind {
                values[variable] = value.filter(|_| !self.variables[variable].written);
            }
        }
        values
    }

    pub(super) fn main(&self) -> Option<FunctionId> {
        let mut functions = self.functions.iter();
        Some(
            functions.find(|(_, function)| &*function.name == "main" && function.code.is_some())?.0,
        )
    }

    /// The name by which the API and other stages know a variable: `Block.member` or its own.
    pub(super) fn full_name(&self, variable: VariableId) -> Arc<str> {
        let variable = &self.variables[variable];
        match variable.block.map(|block| &self.blocks[block]) {
            Some(block) if block.instance.is_some() && !variable.is_built_in() => {
                format!("{}.{}", block.name, variable.name).into()
            }
            _ => variable.name.clone(),
        }
    }
}
