//! An IR in the manner of Tint's: typed SSA values, pointers with address spaces, and `if`, `loop`
//! and `switch` instructions that own their blocks. Results and block parameters stand in for phis.

mod builder;
mod execute;
pub mod io;
pub mod meaning;
mod names;
mod operation;
mod print;
mod texture;
pub mod types;
mod validate;

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use base::machine::{Executor, Interface, NumberModel};
use base::trace::{InvalidIr, Ir, Level, Origin, Snapshot};
pub use builder::{Builder, rewrite};
use cranelift_entity::{PrimaryMap, entity_impl};
pub use io::{Attributes, Binding, BuiltIn};
pub use names::NameSet;
use nir::Swizzle;
pub use operation::{Operation, Spelling};
pub use print::{float_text, lane_letters};
use smallvec::SmallVec;
pub use texture::{TextureCall, TextureOp, TextureOperands};
pub use types::{Member, Space, Struct, StructId, Type, Types};
pub use validate::{ValidationError, validate};
use view::Listing;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "%");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct BlockId(u32);
entity_impl!(BlockId, "$B");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FunctionId(u32);
entity_impl!(FunctionId, "function");

pub type Values = SmallVec<[Value; 3]>;

/// One stage: an entry point, the functions that it calls, and the module-scope variables.
#[derive(Clone, Debug)]
pub struct Module {
    pub interface: Interface,
    pub types: Types,
    pub values: PrimaryMap<Value, ValueData>,
    pub blocks: PrimaryMap<BlockId, Block>,
    /// The block that holds the module-scope variables. It has no terminator.
    pub root: BlockId,
    pub functions: PrimaryMap<FunctionId, Function>,
    /// The functions in use. Each comes before its callers, so the entry point is last.
    pub order: Vec<FunctionId>,
}

#[derive(Clone, Debug)]
pub struct ValueData {
    pub ty: Type,
    pub kind: ValueKind,
    pub name: Option<Arc<str>>,
    /// The origin of the instruction or declaration that defines it. A literal has none.
    pub origin: Option<Origin>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ValueKind {
    /// A result or a parameter.
    Defined,
    /// A scalar or vector literal.
    Lanes([u32; 4]),
    /// A literal made of others. A single one fills every element of an array or matrix.
    Composite(Arc<[Value]>),
    /// An undefined value. It fits any type, and leaves its destination unchanged.
    Undef,
    /// A member that `construct` leaves out.
    Unused,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: Arc<str>,
    pub parameters: Vec<Parameter>,
    pub result: Type,
    pub result_attributes: Attributes,
    pub body: BlockId,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    pub value: Value,
    pub attributes: Attributes,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub parameters: Values,
    pub insts: Vec<Inst>,
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub operands: Values,
    pub results: Values,
    pub origin: Origin,
}

/// What an instruction does. Brackets list the operands.
#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    /// \[initialiser, if any\]. Without one the memory is zeroed each time that this runs.
    Var(Option<Binding>),
    /// \[value\]
    Let,
    /// \[composite or pointer, indices\]
    Access,
    /// \[pointer\]
    Load,
    /// \[pointer, value\]
    Store,
    /// \[pointer, lane\]
    LoadVectorElement,
    /// \[pointer, lane, value\]
    StoreVectorElement,
    /// \[parts\]. With no parts the result is zero, and one scalar fills a whole vector.
    Construct,
    Convert,
    Bitcast,
    Swizzle(Swizzle),
    Compute(Operation),
    Texture(TextureCall),
    Call(FunctionId),
    Discard,

    /// \[condition\]
    If {
        accept: BlockId,
        reject: Option<BlockId>,
    },
    Loop {
        initializer: Option<BlockId>,
        body: BlockId,
        continuing: Option<BlockId>,
    },
    /// \[selector\]
    Switch(Vec<Case>),

    /// \[result, if any\]
    Return,
    /// \[results of the `if`\]
    ExitIf,
    ExitLoop,
    ExitSwitch,
    /// \[parameters of the continuing block\]
    Continue,
    /// \[parameters of the body\]
    NextIteration,
    /// \[condition, `carried` parameters of the body, results of the loop\]
    BreakIf {
        carried: usize,
    },
    Unreachable,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    /// `None` is `default`.
    pub selectors: Vec<Option<u32>>,
    pub block: BlockId,
}

/// The instructions that have no fields, each with its name and help text.
pub const PLAIN_OPS: &[(Op, &str, &str)] = &[
    (Op::Let, "let", "Gives a value a name, and fixes when it is computed."),
    (Op::Access, "access", "A member or element: of a value, or as a pointer into memory."),
    (Op::Load, "load", "Reads all that a pointer refers to."),
    (Op::Store, "store", "Writes all that a pointer refers to."),
    (Op::LoadVectorElement, "load_vector_element", "Reads one lane of a vector in memory."),
    (Op::StoreVectorElement, "store_vector_element", "Writes one lane of a vector in memory."),
    (Op::Construct, "construct", "Builds a vector, matrix, array or struct from its parts."),
    (Op::Convert, "convert", "The same number in the result's type."),
    (Op::Bitcast, "bitcast", "The same bits in the result's type."),
    (Op::Discard, "discard", "Drops the fragment's outputs."),
    (Op::Return, "ret", "Leaves the function."),
    (Op::ExitIf, "exit_if", "Goes on after the if, and supplies its results."),
    (Op::ExitLoop, "exit_loop", "Leaves the loop, and supplies its results."),
    (Op::ExitSwitch, "exit_switch", "Leaves the switch, and supplies its results."),
    (Op::Continue, "continue", "Goes to the loop's continuing block."),
    (Op::NextIteration, "next_iteration", "Goes to the top of the loop's body."),
    (Op::Unreachable, "unreachable", "No invocation gets here."),
];

impl Op {
    /// The name in the text, and what it does.
    pub fn name_and_help(&self) -> (&'static str, &'static str) {
        match self {
            Op::Var(_) => ("var", "Memory, and a pointer to it."),
            Op::Swizzle(_) => ("swizzle", "Some lanes of a vector."),
            Op::Compute(operation) => (operation.name(), operation.help()),
            Op::Texture(call) => (call.name(), call.op.help()),
            Op::Call(_) => ("call", "Runs a function."),
            Op::If { .. } => ("if", "Runs one of two blocks."),
            Op::Loop { .. } => ("loop", "Repeats the body and the continuing block."),
            Op::Switch(_) => ("switch", "Runs the block of one case, with no fall-through."),
            Op::BreakIf { .. } => ("break_if", "Leaves the loop if true, and otherwise iterates."),
            _ => {
                let row = PLAIN_OPS.iter().find(|(op, ..)| op == self);
                let &(_, name, help) = row.expect("the table lists every operation without fields");
                (name, help)
            }
        }
    }

    pub fn is_terminator(&self) -> bool {
        use Op::*;
        matches!(
            self,
            Return
                | ExitIf
                | ExitLoop
                | ExitSwitch
                | Continue
                | NextIteration
                | BreakIf { .. }
                | Unreachable
        )
    }

    /// The blocks that it owns, in the order of the text.
    pub fn blocks(&self) -> SmallVec<[BlockId; 3]> {
        match *self {
            Op::If { accept, reject } => [accept].into_iter().chain(reject).collect(),
            Op::Loop { initializer, body, continuing } => {
                initializer.into_iter().chain([body]).chain(continuing).collect()
            }
            Op::Switch(ref cases) => cases.iter().map(|case| case.block).collect(),
            _ => SmallVec::new(),
        }
    }
}

impl Module {
    pub fn new(interface: Interface) -> Self {
        let mut blocks = PrimaryMap::new();
        let root = blocks.push(Block::default());
        let (values, functions) = (PrimaryMap::new(), PrimaryMap::new());
        Self { interface, types: Types::default(), values, blocks, root, functions, order: vec![] }
    }

    pub fn entry_id(&self) -> FunctionId {
        self.order[self.order.len() - 1]
    }

    pub fn entry(&self) -> &Function {
        &self.functions[self.entry_id()]
    }

    pub fn ty(&self, value: Value) -> Type {
        self[value].ty
    }

    pub fn new_block(&mut self) -> BlockId {
        self.blocks.push(Block::default())
    }

    /// Creates a value, which the caller must then make a result or a parameter.
    pub fn define(&mut self, ty: Type, name: Option<Arc<str>>, origin: Origin) -> Value {
        self.values.push(ValueData { ty, kind: ValueKind::Defined, name, origin: Some(origin) })
    }

    pub fn literal(&mut self, ty: Type, kind: ValueKind) -> Value {
        self.values.push(ValueData { ty, kind, name: None, origin: None })
    }

    /// The lanes of a scalar or vector literal.
    pub fn lanes(&self, value: Value) -> Option<&[u32]> {
        let ValueKind::Lanes(lanes) = &self[value].kind else { return None };
        Some(&lanes[..usize::from(self.ty(value).width())])
    }

    pub fn constant(&self, value: Value) -> Option<u32> {
        Some(self.lanes(value)?[0])
    }

    /// Whether it is `undef` or `unused`.
    pub fn is_absent(&self, value: Value) -> bool {
        matches!(self[value].kind, ValueKind::Undef | ValueKind::Unused)
    }

    /// The type that `access` reaches from `ty` with one index.
    pub fn indexed_type(&self, ty: Type, index: Value) -> Option<Type> {
        let position = self.constant(index);
        let position =
            if matches!(ty, Type::Struct(_)) { position? } else { position.unwrap_or(0) };
        self.types.part(ty, position)
    }

    /// A block and all those nested in it, each before its children.
    pub fn blocks_within(&self, block: BlockId) -> Vec<BlockId> {
        let (mut blocks, mut next) = (vec![block], 0);
        while let Some(&block) = blocks.get(next) {
            blocks.extend(self[block].insts.iter().flat_map(|inst| inst.op.blocks()));
            next += 1;
        }
        blocks
    }

    /// The root, then the blocks of every function in use.
    pub fn all_blocks(&self) -> Vec<BlockId> {
        let bodies = self.order.iter().map(|&function| self.functions[function].body);
        [self.root].into_iter().chain(bodies.flat_map(|body| self.blocks_within(body))).collect()
    }

    /// The instructions of a block and of those nested in it, block by block.
    pub fn insts_within(&self, block: BlockId) -> impl Iterator<Item = &Inst> {
        self.blocks_within(block).into_iter().flat_map(|block| &self[block].insts)
    }

    /// The parameters and results of a function, which are all that it defines.
    pub fn values_of(&self, function: &Function) -> Vec<Value> {
        let mut values: Vec<_> = function.parameters.iter().map(|it| it.value).collect();
        for block in self.blocks_within(function.body) {
            values.extend(&self[block].parameters);
            values.extend(self[block].insts.iter().flat_map(|inst| &inst.results));
        }
        values
    }

    /// The structs that the code names, each after those of its members.
    pub fn structs_in_use(&self) -> Vec<StructId> {
        let functions = self.order.iter().map(|&function| &self.functions[function]);
        let parameters = functions.clone().flat_map(|it| &it.parameters).map(|it| &it.value);
        let insts = self.all_blocks().into_iter().flat_map(|block| &self[block].insts);
        let values = insts.flat_map(|inst| inst.results.iter().chain(&inst.operands));
        let types = values.chain(parameters).map(|&value| self.ty(value));
        self.types.structs_within(types.chain(functions.map(|function| function.result)))
    }
}

impl Index<Value> for Module {
    type Output = ValueData;

    fn index(&self, value: Value) -> &ValueData {
        &self.values[value]
    }
}

impl IndexMut<Value> for Module {
    fn index_mut(&mut self, value: Value) -> &mut ValueData {
        &mut self.values[value]
    }
}

impl Index<BlockId> for Module {
    type Output = Block;

    fn index(&self, block: BlockId) -> &Block {
        &self.blocks[block]
    }
}

impl IndexMut<BlockId> for Module {
    fn index_mut(&mut self, block: BlockId) -> &mut Block {
        &mut self.blocks[block]
    }
}

impl Snapshot for Module {
    fn level(&self) -> Level {
        Level::Lowered
    }

    fn listing(&self) -> Listing {
        print::listing(self)
    }

    fn size(&self) -> usize {
        self.all_blocks().into_iter().map(|block| self[block].insts.len()).sum()
    }

    fn executor(&self, model: NumberModel) -> Box<dyn Executor + '_> {
        Box::new(execute::Interpreter::new(self, model))
    }
}

impl Ir for Module {
    fn validate(&self) -> Result<(), InvalidIr> {
        validate::validate(self).map_err(|error| InvalidIr::new(error.entity, error.problem))
    }
}
