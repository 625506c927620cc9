//! Instructions and their operands.

use base::machine::local_memory::PatchParameter;
use base::machine::{Axis, Direction, Location, SamplerType, Scalar, SystemValue};
use base::trace::Origin;
use cranelift_entity::entity_impl;
use smallvec::SmallVec;

use super::{AluOp, FunctionId, TypeId, Var};

/// An instruction, and its result if it has one. It keeps this number through all passes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "%");

/// A choice of one to four lanes. Unused entries are zero, so equal swizzles compare equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Swizzle {
    selectors: u8,
    width: u8,
}

impl Swizzle {
    pub fn new(lanes: impl IntoIterator<Item = u8>) -> Self {
        lanes.into_iter().fold(Swizzle { selectors: 0, width: 0 }, |swizzle, lane| Swizzle {
            selectors: swizzle.selectors | lane << (2 * swizzle.width),
            width: swizzle.width + 1,
        })
    }

    pub fn identity(width: u8) -> Self {
        Self::first(0xe4, width)
    }

    fn splat(lane: u8, width: u8) -> Self {
        Self::first(lane * 0x55, width)
    }

    /// Makes a swizzle from the first `width` of four packed two-bit selectors.
    fn first(selectors: u8, width: u8) -> Self {
        Swizzle { selectors: (u16::from(selectors) & ((1 << (2 * width)) - 1)) as u8, width }
    }

    pub fn width(self) -> u8 {
        self.width
    }

    /// The mask of the lanes that the swizzle reads at the positions in the mask `positions`.
    pub(crate) fn lanes_at(self, positions: u8) -> u8 {
        let positions = positions & ((1 << self.width) - 1);
        (0..4).fold(0, |lanes, position| lanes | (positions >> position & 1) << self.lane(position))
    }

    /// The lane that position `index` reads.
    pub fn lane(self, index: u8) -> u8 {
        self.selectors >> (2 * index) & 3
    }

    pub(crate) fn highest_lane(self) -> u8 {
        self.lane(0).max(self.lane(1)).max(self.lane(2)).max(self.lane(3))
    }

    pub fn lanes(self) -> impl Iterator<Item = u8> + Clone {
        (0..self.width).map(move |index| self.lane(index))
    }
}

/// The lanes of a write mask, which has x in bit 0.
pub fn mask_lanes(mask: u8) -> impl Iterator<Item = u8> + Clone {
    (0..4).filter(move |lane| mask >> lane & 1 != 0)
}

/// Spells lanes as letters, such as `xzw`.
pub fn letters(lanes: impl Iterator<Item = u8>) -> String {
    lanes.map(|lane| char::from(b"xyzw"[usize::from(lane)])).collect()
}

/// An operand: a value with a swizzle. Only an ALU instruction may read anything but the whole
/// value in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Src {
    pub value: Value,
    pub swizzle: Swizzle,
}

impl Src {
    pub fn width(self) -> u8 {
        self.swizzle.width()
    }

    /// Selects some of this source's lanes.
    pub fn pick(self, lanes: impl IntoIterator<Item = u8>) -> Src {
        let lanes = lanes.into_iter().map(|index| self.swizzle.lane(index));
        Src { value: self.value, swizzle: Swizzle::new(lanes) }
    }

    /// Packs the value and the selectors into one number, which is quicker to hash than the fields.
    pub(crate) fn bits(self) -> u64 {
        u64::from(self.value.0) << 8 | u64::from(self.swizzle.selectors)
    }

    /// Applies a second swizzle. The result is that of [`Src::pick`], computed without branches.
    pub fn through(self, picks: Swizzle) -> Src {
        let selector = |position| self.swizzle.lane(picks.lane(position)) << (2 * position);
        let selectors = selector(0) | selector(1) | selector(2) | selector(3);
        Src { value: self.value, swizzle: Swizzle::first(selectors, picks.width) }
    }

    pub fn lane(self, index: u8) -> Src {
        Src { value: self.value, swizzle: Swizzle::splat(self.swizzle.lane(index), 1) }
    }

    /// Whether every position reads the same lane.
    pub fn is_splat(self) -> bool {
        self.swizzle == Swizzle::splat(self.swizzle.lane(0), self.width())
    }

    /// Repeats a scalar to `width` lanes. A vector is returned unchanged.
    pub fn broadcast(self, width: u8) -> Src {
        let splat = Src { value: self.value, swizzle: Swizzle::splat(self.swizzle.lane(0), width) };
        if self.width() == 1 { splat } else { self }
    }
}

#[derive(Debug, PartialEq)]
pub struct Inst {
    pub op: Op,
    pub srcs: SmallVec<[Src; 3]>,
    /// The number of lanes in the result, or 0 if there is no result.
    pub width: u8,
    /// The type of the result's lanes. `Int` and `Uint` are interchangeable, because the operation
    /// that reads a value says whether it is signed.
    pub scalar: Scalar,
    /// The instruction falls under `precise` or `invariant`, so a rewrite must keep every bit of
    /// its result.
    pub exact: bool,
    pub origin: Origin,
}

impl Clone for Inst {
    fn clone(&self) -> Self {
        // A derived clone copies the sources one by one, which slows every snapshot.
        Self { srcs: SmallVec::from_slice(&self.srcs), ..*self }
    }
}

impl Inst {
    /// Turns this into an ALU instruction, and keeps its result type and its origin.
    pub fn become_alu(&mut self, op: AluOp, srcs: &[Src]) {
        (self.op, self.srcs) = (Op::Alu(op), SmallVec::from_slice(srcs));
    }

    /// The positions of the sources that are indices, offsets or addresses.
    pub(crate) fn index_sources(&self) -> impl Iterator<Item = usize> + use<> {
        let count = self.srcs.len();
        let positions: u16 = match self.op {
            Op::LoadInput(_)
            | Op::LoadPerVertexInput(_)
            | Op::LoadOutput(_)
            | Op::LoadPerVertexOutput(_)
            | Op::LoadUniform { .. }
            | Op::LoadUbo { .. }
            | Op::LoadShared => !0,
            Op::DerefArray(_)
            | Op::StoreOutput { .. }
            | Op::StorePerVertexOutput { .. }
            | Op::LoadReg { .. }
            | Op::StoreShared { .. } => !1,
            Op::StoreReg { .. } => !3,
            Op::Tex(tex) => (0..).zip(tex.roles()).fold(0, |positions, (position, role)| {
                let is_level = role == TexRole::Lod && matches!(tex.op, TexOp::Fetch | TexOp::Size);
                positions | u16::from(is_level || role == TexRole::SamplerOffset) << position
            }),
            _ => 0,
        };
        (0..count.min(16)).filter(move |position| positions >> position & 1 != 0)
    }

    pub fn alu_op(&self) -> Option<AluOp> {
        match self.op {
            Op::Alu(op) => Some(op),
            _ => None,
        }
    }
}

/// What an instruction does. Brackets list the sources.
///
/// A phi has no sources. Phis follow `EndIf`, `Loop` and `EndLoop`, and each way of getting there
/// (an *edge*) has one source for each of them, in order. An `Else`, `EndIf` or `EndLoop` that
/// cannot be reached, because a jump comes before it, has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Alu(AluOp),
    /// The bits of each lane. Unused lanes are zero.
    Const([u32; 4]),
    Undef,
    Phi,

    /// \[condition\]. Every `If` has an `Else`.
    If,
    /// The edge from the first arm to the phis after `EndIf`.
    Else,
    /// The edge from the second arm.
    EndIf,
    /// The edge into the loop, to the phis that follow.
    Loop,
    /// The edge back to the phis after `Loop`. A loop ends only by `Break`.
    EndLoop,
    /// An edge to the phis after `EndLoop`. A jump is the last instruction of its arm or body.
    Break,
    /// An edge to the phis after `Loop`.
    Continue,
    Return,
    /// \[arguments\]
    Call(FunctionId),
    /// Reads argument `index` of the call. If that is a deref, `pointee` is the type that it refers
    /// to.
    LoadParam {
        index: u32,
        pointee: Option<TypeId>,
    },

    DerefVar(Var),
    /// \[array or matrix, index\], with the element's type.
    DerefArray(TypeId),
    /// \[struct\], with the member's type.
    DerefStruct {
        member: u32,
        ty: TypeId,
    },
    /// \[deref\]
    LoadDeref,
    /// \[deref, value\]. In every store, lane `j` of the value goes to lane `j` if the mask has it.
    StoreDeref {
        mask: u8,
    },

    /// \[offset in slots\]: an attribute, an interpolated varying, or a per-patch input.
    LoadInput(Io),
    /// \[vertex, offset\]
    LoadPerVertexInput(Io),
    /// \[offset\]: a per-patch output of a tessellation control shader.
    LoadOutput(Io),
    /// \[vertex, offset\]
    LoadPerVertexOutput(Io),
    /// \[value, offset\]. Lane `j` goes to lane `component + j`.
    StoreOutput {
        io: Io,
        mask: u8,
    },
    /// \[value, vertex, offset\]
    StorePerVertexOutput {
        io: Io,
        mask: u8,
    },
    /// \[offset in slots\]: lanes from `component` of slot `base + offset` of buffer 0. A run-time
    /// offset stays inside the `range` slots from `base`; a constant one is zero. `stored` is the
    /// type in the buffer, which is converted when the result's type is float.
    LoadUniform {
        base: u32,
        range: u32,
        component: u8,
        stored: Scalar,
    },
    /// \[buffer, slot\]: lanes from `component` of a uniform block's slot. The result is undefined
    /// outside the `bounds`, which are the first and the last slot of an indexed array.
    LoadUbo {
        component: u8,
        stored: Scalar,
        bounds: Option<[u16; 2]>,
    },
    /// Converted, like a uniform, when the result's type is float.
    LoadSystemValue(SystemValue),
    LoadViewportScale,
    LoadViewportOffset,

    /// The sources are in the order of [`TexRole`].
    Tex(Tex),
    /// \[value\]
    Derivative(Axis),
    /// Discards the fragment. It is not a jump: code may follow.
    Terminate,
    /// \[condition\]
    TerminateIf,
    EmitVertex,
    EndPrimitive,
    Barrier,

    /// This and the next three operations are Evergreen's and Cayman's form of tessellation I/O.
    LoadPatchParameter(PatchParameter),
    /// \[addresses\]: each lane is the word of local memory at that lane's byte address.
    LoadShared,
    /// \[value, address\]. The masked lanes, one or two adjacent ones, go to the address and 4 bytes on.
    StoreShared {
        mask: u8,
    },
    /// \[(address, level)\]: hands one level to the tessellator.
    StoreTessFactor,

    /// Names an assignable vector of `lanes` lanes, or an array of them if `elements` is not 0.
    /// The instruction's scalar type is the register's.
    DeclReg {
        lanes: u8,
        elements: u32,
    },
    /// \[register\], or \[register, index\]: a copy of element `base + index`.
    LoadReg {
        base: u32,
    },
    /// \[value, register\], or \[value, register, index\].
    StoreReg {
        base: u32,
        mask: u8,
    },
}

impl Op {
    /// Whether the operation opens a region, closes one, or jumps out of one.
    pub fn is_control(self) -> bool {
        self.is_jump() || matches!(self, Op::If | Op::Else | Op::EndIf | Op::Loop | Op::EndLoop)
    }

    /// Whether an arm or a loop body starts after the operation.
    pub(crate) fn opens_region(self) -> bool {
        matches!(self, Op::If | Op::Else | Op::Loop)
    }

    /// Whether the operation ends an arm or a loop body. `Else` ends one and starts the next.
    pub(crate) fn closes_region(self) -> bool {
        matches!(self, Op::Else | Op::EndIf | Op::EndLoop)
    }

    /// The input or output that the operation loads or stores.
    pub fn io(self) -> Option<(Io, Direction)> {
        match self {
            Op::LoadInput(io) | Op::LoadPerVertexInput(io) => Some((io, Direction::Input)),
            Op::LoadOutput(io)
            | Op::LoadPerVertexOutput(io)
            | Op::StoreOutput { io, .. }
            | Op::StorePerVertexOutput { io, .. } => Some((io, Direction::Output)),
            _ => None,
        }
    }

    pub(crate) fn io_mut(&mut self) -> Option<&mut Io> {
        match self {
            Op::LoadInput(io)
            | Op::LoadPerVertexInput(io)
            | Op::LoadOutput(io)
            | Op::LoadPerVertexOutput(io)
            | Op::StoreOutput { io, .. }
            | Op::StorePerVertexOutput { io, .. } => Some(io),
            _ => None,
        }
    }

    /// Whether the operation is an edge of control flow, whose sources feed phis.
    pub(crate) fn is_edge(self) -> bool {
        self.is_control() && !matches!(self, Op::If | Op::Return)
    }

    /// Whether only a chip with local memory can run the operation.
    pub fn needs_local_memory(self) -> bool {
        matches!(
            self,
            Op::LoadPatchParameter(_)
                | Op::LoadShared
                | Op::StoreShared { .. }
                | Op::StoreTessFactor
        )
    }

    pub fn is_jump(self) -> bool {
        matches!(self, Op::Break | Op::Continue | Op::Return)
    }

    /// Whether the result depends only on the sources, and not on where the instruction stands.
    /// Derivatives and implicit levels of detail count as pure, but they also read neighbouring
    /// pixels, so they must not be moved into control flow.
    pub(crate) fn is_pure(self) -> bool {
        matches!(
            self,
            Op::Alu(_)
                | Op::Const(_)
                | Op::Undef
                | Op::LoadParam { .. }
                | Op::DerefVar(_)
                | Op::DerefArray(_)
                | Op::DerefStruct { .. }
                | Op::LoadInput(_)
                | Op::LoadPerVertexInput(_)
                | Op::LoadUniform { .. }
                | Op::LoadUbo { .. }
                | Op::LoadSystemValue(_)
                | Op::LoadPatchParameter(_)
                | Op::LoadViewportScale
                | Op::LoadViewportOffset
                | Op::Tex(_)
                | Op::Derivative(_)
        )
    }
}

/// The input or output that an instruction accesses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Io {
    pub location: Location,
    pub component: u8,
    /// How many slots a run-time offset can reach; 1 for a direct access, whose offset is zero.
    pub slots: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tex {
    pub op: TexOp,
    pub ty: SamplerType,
    /// The sampler's number in the uniform table. It is valid once there is no `Deref` source.
    pub sampler: u32,
    pub texel_offset: [i8; 3],
    roles: u16,
}

/// The kind of a texture access. A shadow lookup gives one lane, or four with the old `shadow2D`
/// functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TexOp {
    Sample,
    SampleBias,
    SampleLevel,
    SampleGradients,
    Fetch,
    Size,
    /// This component of the four texels that a bilinear filter would blend.
    Gather(u8),
    /// The number of levels.
    Levels,
    /// The level that a sample would read, and the level of detail before it is clamped.
    LevelOfDetail,
}

impl TexOp {
    /// Whether it asks about the texture as a whole, and so has no coordinate.
    pub fn is_query(self) -> bool {
        matches!(self, TexOp::Size | TexOp::Levels)
    }

    /// Whether it compares, if its sampler is a shadow sampler.
    pub fn may_compare(self) -> bool {
        !self.is_query() && self != TexOp::LevelOfDetail
    }

    /// The name in NIR's text.
    pub fn name(self) -> &'static str {
        let blank = if let TexOp::Gather(_) = self { TexOp::Gather(0) } else { self };
        crate::notation::name_of(crate::notation::TEX_OPS, blank)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TexRole {
    /// The sampler, before I/O lowering.
    Deref,
    /// The coordinates. An array's layer comes last.
    Coord,
    /// The divisor of the coordinates and of the comparator.
    Projector,
    Comparator,
    Bias,
    /// The level, or the sample of a multisample texture.
    Lod,
    Ddx,
    Ddy,
    /// A run-time addend to the sampler's number.
    SamplerOffset,
}

impl TexRole {
    pub const ALL: [TexRole; 9] = {
        use TexRole::*;
        [Deref, Coord, Projector, Comparator, Bias, Lod, Ddx, Ddy, SamplerOffset]
    };
}

impl Tex {
    pub fn new(op: TexOp, ty: SamplerType) -> Self {
        Self { op, ty, sampler: 0, texel_offset: [0; 3], roles: 0 }
    }

    pub(super) fn with_roles(self, roles: impl Iterator<Item = TexRole>) -> Self {
        Self { roles: roles.fold(0, |bits, role| bits | 1 << role as u16), ..self }
    }

    /// The role of each source, in order.
    pub fn roles(self) -> impl Iterator<Item = TexRole> {
        TexRole::ALL.into_iter().filter(move |&role| self.roles >> role as u16 & 1 != 0)
    }

    /// Finds the source in `srcs` that has this role.
    pub fn source(self, srcs: &[Src], role: TexRole) -> Option<Src> {
        Some(srcs[self.roles().position(|other| other == role)?])
    }
}
