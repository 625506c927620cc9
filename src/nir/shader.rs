//! A shader: its variables, functions and the arena of instructions.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use base::machine::{Interface, Interpolation, Scalar};
use base::source::Stage;
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use super::{AluOp, Inst, Op, Options, Src, Swizzle, TypeId, Types, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var(u32);
entity_impl!(Var, "var");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FunctionId(u32);
entity_impl!(FunctionId, "function");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Temporary,
    Input,
    Output,
    Uniform,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    Low,
    Medium,
    High,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub name: Arc<str>,
    pub ty: TypeId,
    pub mode: Mode,
    /// The first slot: a [`Location`](base::machine::Location), or a uniform's slot in buffer 0.
    /// Each scalar, vector and matrix column takes the next slot, from lane x.
    pub location: u32,
    /// The number of a uniform's first sampler.
    pub first_sampler: u32,
    pub interpolation: Interpolation,
    pub precision: Option<Precision>,
    /// The outermost array index chooses a vertex, and does not count towards the slots.
    pub per_vertex: bool,
    /// The variable is an array of floats packed four to a slot, as clip distances and tessellation
    /// levels are.
    pub compact: bool,
    /// The variable is an `invariant` output, so the instructions that compute it must be `exact`.
    pub invariant: bool,
}

impl Variable {
    pub fn new(name: impl Into<Arc<str>>, ty: TypeId, mode: Mode) -> Self {
        Self {
            name: name.into(),
            ty,
            mode,
            location: 0,
            first_sampler: 0,
            interpolation: Interpolation::Smooth,
            precision: None,
            per_vertex: false,
            compact: false,
            invariant: false,
        }
    }

    /// The slot, counted from the variable's first, and the component of its `index`th scalar,
    /// vector or column.
    pub(crate) fn slot_and_component(&self, index: u32) -> (u32, u8) {
        if self.compact { (index / 4, (index % 4) as u8) } else { (index, 0) }
    }

    /// The variable's type without the outer array of a per-vertex variable.
    pub(crate) fn type_of_one_vertex(&self, types: &Types) -> TypeId {
        match types.elements(self.ty) {
            Some((element, _)) if self.per_vertex => element,
            _ => self.ty,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    pub name: String,
    pub parameters: u32,
    pub body: Vec<Value>,
}

#[derive(Clone, Debug)]
pub struct Shader {
    pub interface: Interface,
    pub options: Options,
    pub types: Types,
    pub variables: PrimaryMap<Var, Variable>,
    /// The functions other than the entry point. Inlining leaves none.
    pub functions: PrimaryMap<FunctionId, Function>,
    /// The instructions of the entry point, in order.
    pub body: Vec<Value>,
    /// Every instruction that was ever made. Those in no body are dead.
    pub insts: PrimaryMap<Value, Inst>,
    /// The factor by which a loop is to be unrolled, for each `Loop` that has one of its own.
    pub unroll_factors: FxHashMap<Value, u32>,
    /// Booleans are printed as 32 bits wide, as a chip with integer registers holds them.
    pub wide_booleans: bool,
}

impl Shader {
    pub fn new(interface: Interface) -> Self {
        Self {
            interface,
            options: Options::DEFAULT,
            types: Types::default(),
            variables: PrimaryMap::new(),
            functions: PrimaryMap::new(),
            body: Vec::new(),
            insts: PrimaryMap::new(),
            unroll_factors: FxHashMap::default(),
            wide_booleans: false,
        }
    }

    pub fn stage(&self) -> Stage {
        self.interface.stage
    }

    /// The entry point's instructions, in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Value, &Inst)> {
        self.body.iter().map(|&value| (value, &self.insts[value]))
    }

    /// The instructions of every function, with those of the entry point last.
    pub(crate) fn all_values(&self) -> impl Iterator<Item = Value> {
        self.functions.values().flat_map(|function| &function.body).chain(&self.body).copied()
    }

    /// Replaces the body of every function, and then that of the entry point.
    pub(crate) fn map_bodies(&mut self, mut map: impl FnMut(&mut Self, Vec<Value>) -> Vec<Value>) {
        for function in self.functions.keys() {
            let body = std::mem::take(&mut self.functions[function].body);
            self.functions[function].body = map(self, body);
        }
        let body = std::mem::take(&mut self.body);
        self.body = map(self, body);
    }

    /// Whether the shader's I/O is lowered to addresses in local memory, which do not show the
    /// ports that they access.
    pub fn needs_local_memory(&self) -> bool {
        self.iter().any(|(_, inst)| inst.op.needs_local_memory())
    }

    /// All lanes of a value, in order.
    pub fn whole(&self, value: Value) -> Src {
        Src { value, swizzle: Swizzle::identity(self[value].width) }
    }

    pub fn is_whole(&self, src: Src) -> bool {
        src == self.whole(src.value)
    }

    pub fn scalar(&self, src: Src) -> Scalar {
        self[src.value].scalar
    }

    /// Follows lane `index` of `src` through `mov` and `vecN` to the instruction that computes it.
    pub fn chase(&self, src: Src, index: u8) -> Src {
        let mut scalar = src.lane(index);
        loop {
            let (inst, lane) = (&self[scalar.value], scalar.swizzle.lane(0));
            scalar = match inst.alu_op() {
                Some(AluOp::Mov) => inst.srcs[0].lane(lane),
                Some(op) if op.is_vec() => inst.srcs[usize::from(lane)],
                _ => return scalar,
            };
        }
    }

    /// The bits of lane `index` of `src`, if they are constant.
    pub fn constant_lane(&self, src: Src, index: u8) -> Option<u32> {
        let scalar = self.chase(src, index);
        match self[scalar.value].op {
            Op::Const(bits) => Some(bits[usize::from(scalar.swizzle.lane(0))]),
            _ => None,
        }
    }

    /// The bits of `src`, if every lane is the same constant.
    pub fn constant(&self, src: Src) -> Option<u32> {
        let bits = self.constant_lane(src, 0)?;
        (1..src.width()).all(|index| self.constant_lane(src, index) == Some(bits)).then_some(bits)
    }

    pub fn is_constant(&self, src: Src) -> bool {
        (0..src.width()).all(|index| self.constant_lane(src, index).is_some())
    }

    /// The value of a constant index or offset. On a chip that has only floats, it is a float
    /// without a fraction.
    pub(crate) fn constant_index(&self, src: Src) -> Option<i32> {
        Some(self.scalar(src).to_index(self.constant(src)?))
    }

    /// The variable that a deref is part of, unless it starts at a parameter.
    pub fn root_variable(&self, mut deref: Value) -> Option<Var> {
        loop {
            match self[deref].op {
                Op::DerefVar(var) => return Some(var),
                Op::DerefArray(_) | Op::DerefStruct { .. } => deref = self[deref].srcs[0].value,
                _ => return None,
            }
        }
    }

    /// Whether a value is a deref or a register, and so names storage instead of holding a number.
    pub(crate) fn names_storage(&self, value: Value) -> bool {
        matches!(self[value].op, Op::DeclReg { .. }) || self.pointee(value).is_some()
    }

    /// The type that a deref refers to.
    pub fn pointee(&self, deref: Value) -> Option<TypeId> {
        match self[deref].op {
            Op::DerefVar(var) => Some(self.variables[var].ty),
            Op::DerefArray(ty) | Op::DerefStruct { ty, .. } => Some(ty),
            Op::LoadParam { pointee, .. } => pointee,
            _ => None,
        }
    }
}

impl Index<Value> for Shader {
    type Output = Inst;

    fn index(&self, value: Value) -> &Inst {
        &self.insts[value]
    }
}

impl IndexMut<Value> for Shader {
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.insts[value]
    }
}
