//! Appends instructions to a body.

use base::machine::{Scalar, TRUE};
use base::trace::{Origin, Origins};
use smallvec::SmallVec;
use view::Sort;

use super::{AluOp, Forwarding, Inst, Op, Shader, Src, Tex, TexRole, Value, Var};

pub struct Builder<'a> {
    pub shader: &'a mut Shader,
    pub origins: &'a mut Origins,
    /// The instructions emitted so far. The caller makes them a function's body.
    pub body: Vec<Value>,
    /// Each new instruction gets an origin of its own, made from this one.
    pub origin: Origin,
    pub exact: bool,
}

impl<'a> Builder<'a> {
    pub fn new(shader: &'a mut Shader, origins: &'a mut Origins, origin: Origin) -> Self {
        Self { shader, origins, body: Vec::new(), origin, exact: false }
    }

    /// Takes the entry point's body out of the shader, and returns it with a builder for its
    /// replacement. Returns `None` if the body is empty.
    pub(crate) fn rebuild(
        shader: &'a mut Shader,
        origins: &'a mut Origins,
    ) -> Option<(Vec<Value>, Self)> {
        let origin = shader[*shader.body.first()?].origin;
        let old = std::mem::take(&mut shader.body);
        let body = Vec::with_capacity(old.len() + old.len() / 4);
        Some((old, Self { shader, origins, body, origin, exact: false }))
    }

    /// Makes what has been emitted the entry point's body.
    pub fn finish(self) {
        self.shader.body = self.body;
    }

    /// Emits a copy of an instruction. Its sources are looked up in `copies`, and the copy is added
    /// there.
    pub(crate) fn duplicate(
        &mut self,
        value: Value,
        origin: Origin,
        copies: &mut Forwarding,
    ) -> Value {
        let mut inst = Inst { origin, ..self.shader[value].clone() };
        copies.apply(&mut inst.srcs);
        let copy = self.shader.insts.push(inst);
        if let Some(&factor) = self.shader.unroll_factors.get(&value) {
            self.shader.unroll_factors.insert(copy, factor);
        }
        self.body.push(copy);
        copies.set(value, copy);
        copy
    }

    /// Duplicates each instruction, with an origin that is made from its own.
    pub(crate) fn duplicate_all(&mut self, values: &[Value], copies: &mut Forwarding) {
        for &value in values {
            let origin = self.origins.made_from(self.shader[value].origin);
            self.duplicate(value, origin, copies);
        }
    }

    /// Emits any instruction with a result. Only ALU instructions may swizzle, so for the others
    /// each swizzled source is first copied with a move.
    pub fn emit(&mut self, op: Op, srcs: &[Src], scalar: Scalar, width: u8) -> Src {
        let srcs = match op {
            Op::Alu(_) => SmallVec::from_slice(srcs),
            _ => srcs.iter().map(|&src| self.materialize(src)).collect(),
        };
        let origin = self.origins.made_from(self.origin);
        let exact = self.exact && matches!(op, Op::Alu(_));
        let value = self.shader.insts.push(Inst { op, srcs, width, scalar, exact, origin });
        self.body.push(value);
        self.shader.whole(value)
    }

    /// Emits an instruction without a result: a store, a call, or control flow.
    pub fn effect(&mut self, op: Op, srcs: &[Src]) -> Value {
        self.emit(op, srcs, Scalar::Uint, 0).value
    }

    /// Returns a source without a swizzle that has the lanes of `src`, and emits a move if
    /// necessary.
    pub(crate) fn materialize(&mut self, src: Src) -> Src {
        if self.shader.is_whole(src) { src } else { self.alu(AluOp::Mov, &[src]) }
    }

    /// Emits an ALU instruction. The operation decides the result's type and width, and scalar
    /// sources are broadcast to that width.
    pub fn alu(&mut self, op: AluOp, srcs: &[Src]) -> Src {
        let lanes = op.input_width().or(srcs.iter().map(|src| src.width()).max()).unwrap_or(1);
        let scalar = op.result_scalar(|index| self.shader.scalar(srcs[index]));
        let result = self.emit(Op::Alu(op), srcs, scalar, op.output_width().unwrap_or(lanes));
        self.shader[result.value].srcs.iter_mut().for_each(|src| *src = src.broadcast(lanes));
        result
    }

    /// An integer operation whose second operand is a constant.
    pub fn with_bits(&mut self, op: AluOp, a: Src, bits: u32) -> Src {
        let constant = self.constant(self.shader.scalar(a), &[bits]);
        self.alu(op, &[a, constant])
    }

    /// Reinterprets the bits of `src` as another type.
    pub fn bitcast(&mut self, src: Src, scalar: Scalar) -> Src {
        self.emit(Op::Alu(AluOp::Bitcast), &[src], scalar, src.width())
    }

    /// Builds a vector from one to four scalars.
    pub fn vector(&mut self, lanes: &[Src]) -> Src {
        if lanes.iter().all(|lane| lane.value == lanes[0].value) {
            let whole = self.shader.whole(lanes[0].value);
            return whole.pick(lanes.iter().map(|lane| lane.swizzle.lane(0)));
        }
        self.alu(AluOp::vec(lanes.len() as u8), lanes)
    }

    pub fn dot(&mut self, a: Src, b: Src) -> Src {
        let op =
            [AluOp::Fmul, AluOp::Fdot2, AluOp::Fdot3, AluOp::Fdot4][usize::from(a.width()) - 1];
        self.alu(op, &[a, b])
    }

    /// Adds up the lanes of `terms` one by one, from the first.
    pub(crate) fn sum(&mut self, terms: Src) -> Src {
        (1..terms.width())
            .fold(terms.lane(0), |total, lane| self.alu(AluOp::Fadd, &[total, terms.lane(lane)]))
    }

    pub fn constant(&mut self, scalar: Scalar, lanes: &[u32]) -> Src {
        let mut bits = [0; 4];
        bits[..lanes.len()].copy_from_slice(lanes);
        self.emit(Op::Const(bits), &[], scalar, lanes.len() as u8)
    }

    pub fn float(&mut self, value: f32) -> Src {
        self.constant(Scalar::Float, &[value.to_bits()])
    }

    pub fn int(&mut self, value: i32) -> Src {
        self.constant(Scalar::Int, &[value as u32])
    }

    /// The offset of a load or a store that has none. No source text asked for it, and once it is
    /// shared it must not make relatives of all of them.
    pub fn zero_offset(&mut self) -> Src {
        let zero = self.int(0);
        self.shader[zero.value].origin = self.origins.synthetic();
        zero
    }

    pub fn boolean(&mut self, value: bool) -> Src {
        self.constant(Scalar::Bool, &[if value { TRUE } else { 0 }])
    }

    pub fn undef(&mut self, scalar: Scalar, width: u8) -> Src {
        self.emit(Op::Undef, &[], scalar, width)
    }

    /// Selects one of `candidates` by a run-time index. An index that is out of range gives the
    /// nearest candidate.
    pub fn select(&mut self, candidates: &[Src], index: Src) -> Src {
        let mut chosen = candidates[0];
        for (position, &candidate) in candidates.iter().enumerate().skip(1) {
            let position = self.int(position as i32);
            let reached = self.alu(AluOp::Ige, &[index, position]);
            chosen = self.alu(AluOp::Bcsel, &[reached, candidate, chosen]);
        }
        chosen
    }

    /// Reads the lane of `vector` at a run-time index.
    pub fn extract(&mut self, vector: Src, index: Src) -> Src {
        let lanes: SmallVec<[Src; 4]> = (0..vector.width()).map(|lane| vector.lane(lane)).collect();
        self.select(&lanes, index)
    }

    /// Returns `vector` with the lane at a run-time index replaced by `scalar`.
    pub fn insert(&mut self, vector: Src, index: Src, scalar: Src) -> Src {
        let positions = self.constant(Scalar::Int, &[0, 1, 2, 3][..usize::from(vector.width())]);
        let chosen = self.alu(AluOp::Ieq, &[index, positions]);
        self.alu(AluOp::Bcsel, &[chosen, scalar, vector])
    }

    pub fn deref_var(&mut self, var: Var) -> Src {
        self.emit(Op::DerefVar(var), &[], Scalar::Uint, 1)
    }

    /// `parent` must refer to an array or a matrix.
    pub fn deref_array(&mut self, parent: Src, index: Src) -> Src {
        let elements =
            self.shader.pointee(parent.value).and_then(|ty| self.shader.types.elements(ty));
        let (element, _) = elements.expect("the deref of an array or a matrix");
        self.emit(Op::DerefArray(element), &[parent, index], Scalar::Uint, 1)
    }

    /// `parent` must refer to a struct.
    pub fn deref_struct(&mut self, parent: Src, member: u32) -> Src {
        let parent_type = self.shader.pointee(parent.value).expect("a deref");
        let ty = self.shader.types.members(parent_type)[member as usize].ty;
        self.emit(Op::DerefStruct { member, ty }, &[parent], Scalar::Uint, 1)
    }

    /// `deref` must refer to a scalar or a vector.
    pub fn load(&mut self, deref: Src) -> Src {
        let shape = self.shader.pointee(deref.value).and_then(|ty| self.shader.types.shape(ty));
        let (scalar, width) = shape.expect("the deref of a scalar or a vector");
        self.emit(Op::LoadDeref, &[deref], scalar, width)
    }

    pub fn store(&mut self, deref: Src, value: Src) {
        self.store_masked(deref, value, (1 << value.width()) - 1);
    }

    /// Stores the lanes in `mask`. `value` must be as wide as the variable, whatever the mask.
    pub fn store_masked(&mut self, deref: Src, value: Src, mask: u8) {
        self.effect(Op::StoreDeref { mask }, &[deref, value]);
    }

    /// Emits a texture instruction. The sources may come in any order.
    pub fn tex(&mut self, tex: Tex, sources: &[(TexRole, Src)], scalar: Scalar, width: u8) -> Src {
        let mut sources = SmallVec::<[_; 6]>::from_slice(sources);
        sources.order_by_key(|&(role, _)| role);
        let tex = tex.with_roles(sources.iter().map(|&(role, _)| role));
        let srcs: SmallVec<[Src; 6]> = sources.iter().map(|&(_, src)| src).collect();
        self.emit(Op::Tex(tex), &srcs, scalar, width)
    }
}
