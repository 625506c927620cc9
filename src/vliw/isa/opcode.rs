//! The table of operations. Arithmetic has the names and the meanings of NIR's.

use std::sync::LazyLock;

use base::machine::Axis;
use nir::{AluOp, TexOp};

use crate::machine::Class;

/// Memory is divided into spaces that cannot overlap. Each is an array of vectors of four scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Input,
    Output,
    /// Values such as `gl_FragCoord`, in the order of [`base::machine::SystemValue`].
    System,
    Spill,
    /// The operands of a lookup that has more than three.
    Arguments,
    /// The plain uniforms are buffer 0, and each uniform block is a further one.
    Uniform(u32),
    Array(u32),
}

impl Space {
    pub fn all(number: u32) -> [Space; 7] {
        use Space::*;
        [Input, Output, System, Spill, Arguments, Uniform(number), Array(number)]
    }

    pub fn number(self) -> Option<u32> {
        if let Space::Uniform(number) | Space::Array(number) = self { Some(number) } else { None }
    }

    /// The position in [`Space::all`].
    pub fn code(self) -> usize {
        let all = Space::all(self.number().unwrap_or(0));
        all.iter().position(|&it| it == self).expect("the list has every space")
    }

    pub fn name(self) -> &'static str {
        ["in", "out", "system", "spill", "arguments", "uniform", "array"][self.code()]
    }

    pub fn is_constant(self) -> bool {
        matches!(self, Space::Input | Space::System | Space::Uniform(_))
    }
}

/// One lane of the vector whose number is `offset` plus the operation's first operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub space: Space,
    pub offset: i32,
    pub lane: u8,
}

/// A texture lookup, which gives one channel. Its operands are the coordinates, the depth to compare
/// with, the bias, level or gradients, and an index of the sampler, as far as it has each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lookup {
    pub op: TexOp,
    pub sampler: u32,
    pub channel: u8,
    pub texel_offset: [i8; 3],
    pub is_indexed: bool,
    /// How many operands follow the first three, in [`Space::Arguments`].
    pub more: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opcode {
    Alu(AluOp),
    Load(Address),
    /// The second operand is the value.
    Store(Address),
    Lookup(Lookup),
    Derivative(Axis),
    /// Discards the pixel if the operand is not zero.
    Discard,
    /// The target is a word's number, or in the IR a block's label.
    Jump(u32),
    /// Jumps if a comparison of two integers holds.
    Branch(AluOp, u32),
}

/// Every opcode with blank parameters, and its mnemonic. An opcode is encoded as its position plus
/// one, so new ones go at the end.
pub(super) static TABLE: LazyLock<Vec<(&str, Opcode)>> = LazyLock::new(|| {
    use AluOp::*;
    let address = Address { space: Space::Input, offset: 0, lane: 0 };
    let lookup = |op| {
        let texel_offset = [0; 3];
        Opcode::Lookup(Lookup {
            op,
            sampler: 0,
            channel: 0,
            texel_offset,
            is_indexed: false,
            more: 0,
        })
    };
    let others = [
        ("load", Opcode::Load(address)),
        ("store", Opcode::Store(address)),
        ("sample", lookup(TexOp::Sample)),
        ("sample_bias", lookup(TexOp::SampleBias)),
        ("sample_level", lookup(TexOp::SampleLevel)),
        ("sample_grad", lookup(TexOp::SampleGradients)),
        ("fetch", lookup(TexOp::Fetch)),
        ("size", lookup(TexOp::Size)),
        ("ddx", Opcode::Derivative(Axis::X)),
        ("ddy", Opcode::Derivative(Axis::Y)),
        ("discard", Opcode::Discard),
        ("jump", Opcode::Jump(0)),
        ("beq", Opcode::Branch(Ieq, 0)),
        ("bne", Opcode::Branch(Ine, 0)),
        ("blt", Opcode::Branch(Ilt, 0)),
        ("bge", Opcode::Branch(Ige, 0)),
        ("bltu", Opcode::Branch(Ult, 0)),
        ("bgeu", Opcode::Branch(Uge, 0)),
    ];
    let arithmetic = [
        Mov,
        Bcsel,
        Fcsel,
        FcselGt,
        FcselGe,
        IcselGt,
        IcselGe,
        Fneg,
        Fabs,
        Iadd,
        Isub,
        Ineg,
        Iabs,
        Isign,
        Imin,
        Imax,
        Umin,
        Umax,
        Iand,
        Ior,
        Ixor,
        Inot,
        BitfieldSelect,
        Ishl,
        Ishr,
        Ushr,
        Ilt,
        Ige,
        Ieq,
        Ine,
        Ult,
        Uge,
        B2i,
        Imul,
        UmulHigh,
        Umul24,
        Umad24,
        Fadd,
        Fsub,
        Fmul,
        Fmulz,
        Fmin,
        Fmax,
        Fsat,
        Fsign,
        Ffloor,
        Fceil,
        Ftrunc,
        FroundEven,
        Ffract,
        Flt,
        Fge,
        Feq,
        Fneu,
        Slt,
        Sge,
        Seq,
        Sne,
        B2f,
        I2f,
        U2f,
        F2i,
        F2u,
        PackHalf,
        UnpackHalfLow,
        UnpackHalfHigh,
        Fdiv,
        Frcp,
        Fsqrt,
        Frsq,
        Fexp2,
        Flog2,
        Fpow,
        Fsin,
        Fcos,
        FsinTurns,
        FcosTurns,
        Idiv,
        Irem,
        Udiv,
        Umod,
    ];
    let further_lookups = [
        ("levels", lookup(TexOp::Levels)),
        ("lod", lookup(TexOp::LevelOfDetail)),
        ("gather_r", lookup(TexOp::Gather(0))),
        ("gather_g", lookup(TexOp::Gather(1))),
        ("gather_b", lookup(TexOp::Gather(2))),
        ("gather_a", lookup(TexOp::Gather(3))),
    ];
    let arithmetic = arithmetic.map(|op| (op.name(), Opcode::Alu(op)));
    others.into_iter().chain(arithmetic).chain(further_lookups).collect()
});

/// The opposite of a comparison that a branch can make.
pub fn negated(comparison: AluOp) -> Option<AluOp> {
    use AluOp::*;
    let pairs = [(Ieq, Ine), (Ilt, Ige), (Ult, Uge)];
    pairs
        .into_iter()
        .flat_map(|(a, b)| [(a, b), (b, a)])
        .find(|it| it.0 == comparison)
        .map(|it| it.1)
}

fn alu_class(op: AluOp) -> Class {
    use AluOp::*;
    match op {
        Mov | Bcsel | Fcsel | FcselGt | FcselGe | IcselGt | IcselGe | Fneg | Fabs => Class::Move,
        Iadd | Isub | Ineg | Iabs | Isign | Imin | Imax | Umin | Umax | Iand | Ior | Ixor
        | Inot | BitfieldSelect | Ishl | Ishr | Ushr | Ilt | Ige | Ieq | Ine | Ult | Uge | B2i => {
            Class::Integer
        }
        Imul | UmulHigh | Umul24 | Umad24 => Class::Multiply,
        Fdiv | Frcp | Fsqrt | Frsq | Fexp2 | Flog2 | Fpow | Fsin | Fcos | FsinTurns | FcosTurns
        | Idiv | Irem | Udiv | Umod => Class::Special,
        _ => Class::Float,
    }
}

impl Opcode {
    /// The position in the table. There is none for arithmetic that the machine lacks.
    pub fn position(self) -> Option<usize> {
        TABLE.iter().position(|&(_, blank)| match (blank, self) {
            (Opcode::Lookup(a), Opcode::Lookup(b)) => a.op == b.op,
            (Opcode::Branch(a, _), Opcode::Branch(b, _)) => a == b,
            (Opcode::Alu(_) | Opcode::Derivative(_), _) => blank == self,
            _ => std::mem::discriminant(&blank) == std::mem::discriminant(&self),
        })
    }

    pub fn mnemonic(self) -> &'static str {
        TABLE[self.position().expect("only opcodes of the table are selected")].0
    }

    pub fn help(self) -> &'static str {
        match self {
            Opcode::Alu(op) => op.help(),
            Opcode::Load(_) => "Reads one scalar from memory.",
            Opcode::Store(_) => "Writes one scalar to memory, where the next word can read it.",
            Opcode::Lookup(Lookup { op: TexOp::Size, .. }) => "Gives one dimension of a texture.",
            Opcode::Lookup(Lookup { op: TexOp::Levels, .. }) => {
                "Gives a texture's number of levels."
            }
            Opcode::Lookup(Lookup { op: TexOp::LevelOfDetail, .. }) => {
                "Gives the level that a sample would read, or its level of detail."
            }
            Opcode::Lookup(Lookup { op: TexOp::Gather(_), .. }) => {
                "Reads one of the four nearest texels."
            }
            Opcode::Lookup(_) => "Reads one channel of a texture.",
            Opcode::Derivative(_) => "The change of a from one pixel to the next.",
            Opcode::Discard => "Discards the pixel if a is not 0.",
            Opcode::Jump(_) => "Goes to another word.",
            Opcode::Branch(..) => "Compares two integers, and goes to another word if that holds.",
        }
    }

    pub fn class(self) -> Class {
        match self {
            Opcode::Alu(op) => alu_class(op),
            Opcode::Load(_) => Class::Load,
            Opcode::Store(_) => Class::Store,
            Opcode::Lookup(_) | Opcode::Derivative(_) => Class::Lookup,
            Opcode::Discard | Opcode::Jump(_) | Opcode::Branch(..) => Class::Branch,
        }
    }

    pub fn operands(self) -> usize {
        match self {
            Opcode::Alu(op) => op.sources(),
            Opcode::Jump(_) => 0,
            Opcode::Load(_) | Opcode::Derivative(_) | Opcode::Discard => 1,
            Opcode::Store(_) | Opcode::Branch(..) => 2,
            Opcode::Lookup(_) => 3,
        }
    }

    pub fn has_result(self) -> bool {
        !matches!(self.class(), Class::Store | Class::Branch)
    }

    /// Whether the opcode's parameters take the immediate, so that no constant can.
    pub fn uses_immediate(self) -> bool {
        !matches!(self, Opcode::Alu(_) | Opcode::Derivative(_) | Opcode::Discard)
    }

    /// Whether the result depends on the neighbouring pixels.
    pub fn reads_quad(self) -> bool {
        match self {
            Opcode::Lookup(lookup) => {
                matches!(lookup.op, TexOp::Sample | TexOp::SampleBias | TexOp::LevelOfDetail)
            }
            _ => matches!(self, Opcode::Derivative(_)),
        }
    }

    /// Whether the result depends on nothing but the operands, so that it can be computed anywhere.
    pub fn is_pure(self) -> bool {
        match self {
            Opcode::Load(address) => address.space.is_constant(),
            Opcode::Lookup(lookup) => lookup.more == 0 && !self.reads_quad(),
            _ => matches!(self, Opcode::Alu(_)),
        }
    }

    pub fn target(mut self) -> Option<u32> {
        self.target_mut().copied()
    }

    pub fn target_mut(&mut self) -> Option<&mut u32> {
        if let Opcode::Jump(target) | Opcode::Branch(_, target) = self {
            Some(target)
        } else {
            None
        }
    }
}
