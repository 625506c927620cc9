//! The syntax tree. Expressions live in an arena, since a chain of operators may be very long.

use base::machine::{Interpolation, Scalar};
use base::source::Span;
use cranelift_entity::{PrimaryMap, entity_impl};
use nir::Precision;
use smallvec::SmallVec;

use super::lexer::Kind;
use super::names::Name;
use super::types::Type;

pub struct Ast {
    pub nodes: PrimaryMap<NodeId, Node>,
    pub items: Vec<Statement>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct NodeId(u32);
entity_impl!(NodeId, "node");

pub type NodeList = SmallVec<[NodeId; 4]>;

#[derive(Clone, Copy)]
pub struct Identifier {
    pub name: Name,
    pub span: Span,
}

/// An expression.
pub struct Node {
    pub kind: NodeKind,
    pub span: Span,
}

pub enum NodeKind {
    Name(Name),
    Literal(Scalar, u32),
    Unary(UnaryOp, NodeId),
    Binary(BinaryOp, NodeId, NodeId),
    /// An increment or a decrement. `op` is an addition for `++` and a subtraction for `--`.
    Increment {
        op: BinaryOp,
        target: NodeId,
        postfix: bool,
    },
    Assign(Option<BinaryOp>, NodeId, NodeId),
    Conditional(NodeId, NodeId, NodeId),
    Index(NodeId, NodeId),
    Field(NodeId, Identifier),
    Length(NodeId),
    /// A call of a function, or of a struct's constructor.
    Call(Identifier, NodeList),
    Construct(TypeName, Dimensions, NodeList),
    /// An initialiser in braces.
    List(NodeList),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Plus,
    Negate,
    Not,
    BitNot,
}

macro_rules! binary_ops {
    ($($op:ident $token:ident $precedence:literal $($assignment:ident)?;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum BinaryOp { $($op),* }

        impl BinaryOp {
            pub fn from_token(kind: Kind) -> Option<BinaryOp> {
                match kind {
                    $(Kind::$token => Some(BinaryOp::$op),)*
                    _ => None,
                }
            }

            /// The operator of a compound assignment.
            pub fn from_assignment(kind: Kind) -> Option<BinaryOp> {
                match kind {
                    $($(Kind::$assignment => Some(BinaryOp::$op),)?)*
                    _ => None,
                }
            }

            /// The operator's precedence. A higher one binds tighter.
            pub fn precedence(self) -> u8 {
                [$($precedence),*][self as usize]
            }

            pub fn spelling(self) -> &'static str {
                [$(Kind::$token),*][self as usize].spelling()
            }
        }
    };
}

binary_ops! {
    Comma Comma 0;
    Or Or 1;
    Xor Xor 2;
    And And 3;
    BitOr Bar 4 BarAssign;
    BitXor Caret 5 CaretAssign;
    BitAnd Ampersand 6 AmpersandAssign;
    Equal Equal 7;
    NotEqual NotEqual 7;
    Less Less 8;
    Greater Greater 8;
    LessEqual LessEqual 8;
    GreaterEqual GreaterEqual 8;
    ShiftLeft ShiftLeft 9 ShiftLeftAssign;
    ShiftRight ShiftRight 9 ShiftRightAssign;
    Add Plus 10 PlusAssign;
    Subtract Minus 10 MinusAssign;
    Multiply Star 11 StarAssign;
    Divide Slash 11 SlashAssign;
    Remainder Percent 11 PercentAssign;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Qualifier {
    Const,
    Attribute,
    Varying,
    Uniform,
    In,
    Out,
    InOut,
    Centroid,
    Patch,
    Invariant,
    Precise,
    Interpolation(Interpolation),
    Precision(Precision),
    /// A `layout(...)` qualifier, whose items are in [`Qualifiers::layout`].
    Layout,
}

#[derive(Default)]
pub struct Qualifiers {
    pub list: SmallVec<[(Qualifier, Span); 2]>,
    pub layout: Vec<LayoutItem>,
}

pub struct LayoutItem {
    pub name: Identifier,
    pub value: Option<NodeId>,
}

/// Array sizes, outermost first. `None` stands for `[]`.
pub type Dimensions = SmallVec<[Option<NodeId>; 2]>;

pub enum TypeName {
    BuiltIn(Type),
    Named(Identifier),
    Struct(Box<StructDefinition>),
}

pub struct StructDefinition {
    pub name: Option<Identifier>,
    pub members: Vec<Declaration>,
}

pub struct FullType {
    pub qualifiers: Qualifiers,
    pub name: TypeName,
    pub dimensions: Dimensions,
    /// The span of the name and the dimensions, without the qualifiers.
    pub span: Span,
}

pub struct Declaration {
    pub ty: FullType,
    pub declarators: SmallVec<[Declarator; 1]>,
}

pub struct Declarator {
    pub name: Identifier,
    pub dimensions: Dimensions,
    pub initializer: Option<NodeId>,
}

pub struct InterfaceBlock {
    pub qualifiers: Qualifiers,
    pub name: Identifier,
    pub members: Vec<Declaration>,
    pub instance: Option<Declarator>,
}

pub struct Function {
    pub result: FullType,
    pub name: Identifier,
    /// The parameters, each of which has at most one declarator.
    pub parameters: Vec<Declaration>,
    pub body: Option<Vec<Statement>>,
}

pub struct Statement {
    pub kind: StatementKind,
    /// The statement's span. For a statement with a body, it covers only the first word.
    pub span: Span,
}

pub enum StatementKind {
    Empty,
    Declaration(Box<Declaration>),
    DefaultPrecision(Box<FullType>),
    /// A layout without a variable, such as `layout(points) in;`.
    DefaultLayout(Box<Qualifiers>),
    /// A qualifier added to existing variables, such as `invariant gl_Position;`.
    Requalify(Box<Qualifiers>, Vec<Identifier>),
    Block(Box<InterfaceBlock>),
    Function(Box<Function>),
    Expression(NodeId),
    Compound(Vec<Statement>),
    /// An `if` with its whole chain of `else if`, so that a long chain does not nest.
    If {
        arms: Vec<(NodeId, Statement)>,
        otherwise: Option<Box<Statement>>,
    },
    Loop(Box<Loop>),
    Switch(NodeId, Vec<Statement>),
    /// A `case` label, or `default` if there is no value.
    Case(Option<NodeId>),
    Break,
    Continue,
    Return(Option<NodeId>),
    Discard,
}

pub struct Loop {
    pub start: Option<Statement>,
    /// The condition, which is an expression or the declaration of one variable.
    pub condition: Option<Statement>,
    pub step: Option<NodeId>,
    pub body: Statement,
    /// The loop is a `do ... while`.
    pub tests_last: bool,
    /// The factor of the `#pragma unroll` before it.
    pub unroll: Option<u32>,
}
