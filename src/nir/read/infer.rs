//! Works out the types that Mesa's text leaves open.
//!
//! Values that copies, selects, phis and registers pass between them form a *class*, which has one
//! type. A constant belongs to no class: each use gets one of the type that it wants. Any other
//! source of the wrong type gets a conversion that keeps its bits.

use base::machine::{Scalar, TRUE};
use base::trace::Origins;
use cranelift_entity::{EntitySet, SecondaryMap};

use crate::notation::same_kind;
use crate::{AluOp, Builder, Inst, Op, Shader, Src, Structure, TexOp, TexRole, Value};

/// The type that an instruction requires of one source.
#[derive(Clone, Copy)]
enum Demand {
    Any,
    Type(Scalar),
    /// The source must have the type of this value's class.
    Like(Value),
}

#[derive(Clone, Copy, Default)]
struct Class {
    parent: Option<Value>,
    /// The type that the instructions which define its members produce. It is `Int` if they
    /// disagree.
    produced: Option<Scalar>,
    /// The type that its first typed use requires.
    used: Option<Scalar>,
    /// The class may hold bits that are neither true nor false.
    not_boolean: bool,
    /// A bitwise operation works on the class.
    not_float: bool,
}

/// The classes, as a union-find forest with path halving.
struct Classes(SecondaryMap<Value, Class>);

impl Classes {
    fn root(&mut self, mut value: Value) -> Value {
        while let Some(parent) = self.0[value].parent {
            self.0[value].parent = self.0[parent].parent.or(Some(parent));
            value = parent;
        }
        value
    }

    fn of(&mut self, value: Value) -> &mut Class {
        let root = self.root(value);
        &mut self.0[root]
    }

    fn join(&mut self, a: Value, b: Value) {
        let (a, b) = (self.root(a), self.root(b));
        if a != b {
            self.0[a.max(b)].parent = Some(a.min(b));
        }
    }

    fn scalar(&mut self, value: Value) -> Scalar {
        let class = *self.of(value);
        match class.produced.or(class.used).unwrap_or(Scalar::Float) {
            Scalar::Bool if class.not_boolean => Scalar::Int,
            Scalar::Float if class.not_float => Scalar::Int,
            scalar => scalar,
        }
    }
}

fn is_bitwise(inst: &Inst) -> bool {
    matches!(inst.alu_op(), Some(AluOp::Iand | AluOp::Ior | AluOp::Ixor | AluOp::Inot))
}

fn selects(op: AluOp) -> bool {
    op.name().contains("csel")
}

/// Whether the instruction's result has the type of the values that flow into it.
fn passes_through(inst: &Inst) -> bool {
    match inst.op {
        Op::Alu(op) => op.is_copy() || selects(op) || is_bitwise(inst),
        op => matches!(op, Op::Phi | Op::Undef | Op::DeclReg { .. } | Op::LoadReg { .. }),
    }
}

fn operand_type(op: AluOp) -> Scalar {
    match op {
        AluOp::Bcsel | AluOp::B2f | AluOp::B2i => Scalar::Bool,
        AluOp::BitfieldSelect => Scalar::Int,
        _ if crate::AluOpSet::BIT_FUNCTIONS.contains(op) => Scalar::Int,
        _ if op.name().starts_with(['i', 'u']) => Scalar::Int,
        _ => Scalar::Float,
    }
}

/// The demand that `value` makes of its source at `position`. If it is an edge, `phis` are the phis
/// that it feeds.
fn demand(shader: &Shader, value: Value, position: usize, phis: &[Value]) -> Demand {
    let inst = &shader[value];
    match inst.op {
        _ if inst.index_sources().any(|index| index == position) => Demand::Type(Scalar::Int),
        Op::Alu(op) if passes_through(inst) && (position > 0 || !selects(op)) => {
            Demand::Like(value)
        }
        Op::Alu(op) => Demand::Type(operand_type(op)),
        Op::If | Op::TerminateIf => Demand::Type(Scalar::Bool),
        op if op.is_edge() => Demand::Like(phis[position]),
        Op::LoadReg { .. } => Demand::Like(value),
        Op::StoreReg { .. } => Demand::Like(inst.srcs[1].value),
        Op::StoreDeref { .. } if position == 1 => {
            let shape = shader.pointee(inst.srcs[0].value).and_then(|ty| shader.types.shape(ty));
            shape.map_or(Demand::Any, |(scalar, _)| Demand::Type(scalar))
        }
        Op::Tex(tex) => match tex.roles().nth(position) {
            Some(TexRole::Deref) => Demand::Any,
            _ => Demand::Type(if tex.op == TexOp::Fetch { Scalar::Int } else { Scalar::Float }),
        },
        Op::Derivative(_) | Op::StoreOutput { .. } | Op::StorePerVertexOutput { .. } => {
            Demand::Type(Scalar::Float)
        }
        _ => Demand::Any,
    }
}

/// Lists each source in the body as its instruction, its position there, and the demand on it.
fn demands(shader: &Shader, body: &[Value]) -> Vec<(Value, usize, Demand)> {
    let structure = Structure::new(shader, body);
    let mut demands = Vec::new();
    for (at, &value) in body.iter().enumerate() {
        let phis = structure
            .edge_target(shader[value].op, at)
            .map_or(&[][..], |target| &body[target + 1..]);
        let positions = 0..shader[value].srcs.len();
        demands.extend(
            positions.map(|position| (value, position, demand(shader, value, position, phis))),
        );
    }
    demands
}

fn is_boolean_constant(shader: &Shader, src: Src) -> bool {
    (0..src.width()).all(|lane| matches!(shader.constant_lane(src, lane), Some(0 | TRUE)))
}

fn is_constant(shader: &Shader, value: Value) -> bool {
    matches!(shader[value].op, Op::Const(_))
}

/// Gives every value its type. `untyped` are the loads whose type is whatever their uses require.
pub fn settle_types(shader: &mut Shader, origins: &mut Origins, untyped: &EntitySet<Value>) {
    shader.map_bodies(|shader, body| typed(shader, origins, body, untyped));
}

fn classify(
    shader: &Shader,
    body: &[Value],
    demands: &[(Value, usize, Demand)],
    untyped: &EntitySet<Value>,
) -> Classes {
    let mut classes = Classes(SecondaryMap::new());
    let source = |user: Value, position: usize| shader[user].srcs[position];
    for &(user, position, demand) in demands {
        if let (Demand::Like(other), false) =
            (demand, is_constant(shader, source(user, position).value))
        {
            classes.join(source(user, position).value, other);
        }
    }
    for &value in body.iter().filter(|&&it| shader[it].width > 0) {
        let (inst, class) = (&shader[value], classes.of(value));
        class.not_float |= is_bitwise(inst);
        if !passes_through(inst) && !untyped.contains(value) {
            // The reader gave integer arithmetic the type of a source that had no type yet.
            let on_integers =
                inst.alu_op().is_some_and(|op| op.result_scalar(|_| Scalar::Int) == Scalar::Int);
            let produced = if on_integers { Scalar::Int } else { inst.scalar };
            class.produced = Some(if class.produced.is_none_or(|it| it == produced) {
                produced
            } else {
                Scalar::Int
            });
        }
        class.not_boolean |= untyped.contains(value);
    }
    for &(user, position, demand) in demands {
        let src = source(user, position);
        match demand {
            Demand::Type(scalar) => _ = classes.of(src.value).used.get_or_insert(scalar),
            Demand::Like(other) if is_constant(shader, src.value) => {
                classes.of(other).not_boolean |= !is_boolean_constant(shader, src);
            }
            _ => {}
        }
    }
    classes
}

fn typed(
    shader: &mut Shader,
    origins: &mut Origins,
    body: Vec<Value>,
    untyped: &EntitySet<Value>,
) -> Vec<Value> {
    let Some(&first) = body.first() else { return body };
    let demands = demands(shader, &body);
    let mut classes = classify(shader, &body, &demands, untyped);
    for &value in &body {
        let inst = &mut shader[value];
        if passes_through(inst) || untyped.contains(value) {
            inst.scalar = classes.scalar(value);
            if let (Op::LoadUniform { stored, .. } | Op::LoadUbo { stored, .. }, scalar) =
                (&mut inst.op, inst.scalar)
            {
                *stored = scalar;
            }
        } else if let Some(op) = inst.alu_op() {
            inst.scalar = op.result_scalar(|_| Scalar::Int);
        }
    }
    let origin = shader[first].origin;
    let mut builder = Builder::new(shader, origins, origin);
    let mut settled_constants = EntitySet::new();
    let mut demands = demands.into_iter().peekable();
    for value in body {
        builder.origin = builder.shader[value].origin;
        while let Some((_, position, demand)) = demands.next_if(|demand| demand.0 == value) {
            let Some(wanted) = wanted_type(builder.shader, value, position, demand) else {
                continue;
            };
            let src = builder.shader[value].srcs[position];
            let is_first_use = settled_constants.insert(src.value);
            builder.shader[value].srcs[position] = convert(&mut builder, src, wanted, is_first_use);
        }
        builder.body.push(value);
    }
    builder.body
}

fn wanted_type(shader: &Shader, user: Value, position: usize, demand: Demand) -> Option<Scalar> {
    let inst = &shader[user];
    let is_boolean = |&src: &Src| shader.scalar(src) == Scalar::Bool;
    let compares_booleans = matches!(inst.alu_op(), Some(AluOp::Ieq | AluOp::Ine))
        && inst.srcs.iter().any(|src| is_boolean(src) && !is_constant(shader, src.value))
        && inst.srcs.iter().all(|src| is_boolean(src) || is_boolean_constant(shader, *src));
    match demand {
        Demand::Any => None,
        _ if compares_booleans => Some(Scalar::Bool),
        // An output takes the type of whatever is computed for it.
        _ if inst.op.io().is_some() && position == 0 && inst.width == 0 => {
            is_constant(shader, inst.srcs[0].value).then_some(Scalar::Float)
        }
        Demand::Type(scalar) => Some(scalar),
        Demand::Like(other) => Some(shader[other].scalar),
    }
}

/// Converts `src` to another type. A constant just takes on the type of its first use.
fn convert(builder: &mut Builder, src: Src, wanted: Scalar, is_first_use: bool) -> Src {
    let shader = &mut *builder.shader;
    let whole = shader.whole(src.value);
    let Inst { op, scalar, width, .. } = shader[src.value];
    let value = match op {
        _ if same_kind(scalar, wanted) => return src,
        Op::Const(_)
            if is_first_use && (wanted != Scalar::Bool || is_boolean_constant(shader, whole)) =>
        {
            shader[src.value].scalar = wanted;
            return src;
        }
        Op::Const(bits) if wanted == Scalar::Bool => builder.emit(
            Op::Const(bits.map(|it| if it == 0 { 0 } else { TRUE })),
            &[],
            wanted,
            width,
        ),
        Op::Const(_) => builder.emit(op, &[], wanted, width),
        _ if wanted == Scalar::Bool => {
            let (bits, zero) = (convert(builder, whole, Scalar::Int, false), builder.int(0));
            builder.alu(AluOp::Ine, &[bits, zero])
        }
        _ => builder.bitcast(whole, wanted),
    };
    Src { value: value.value, ..src }
}
