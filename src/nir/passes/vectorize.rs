//! Merges narrow operations that do the same thing to the same values into one wider operation.
//!
//! One sweep forms the groups. Since it treats the members of a group as one value from then on,
//! whole chains merge at once. A second sweep writes each group out where its first member stood.

use base::source::Span;
use base::trace::{Context, Origins, PassResult};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{AluOp, Builder, Inst, Op, Rewrite, Shader, Src, Value, rewrite};

/// Describes which merges pay off on a processor.
pub struct VectorRules {
    /// Whether a wider form of the operation costs no more.
    pub widens: fn(&Inst) -> bool,
    /// Whether one operand can combine lanes of different constants and uniforms.
    pub mixes_uniforms: bool,
    /// A merged result waits in a register for its last reader, so members may be only this many
    /// operations apart.
    pub max_distance: u32,
    /// Whether members must come from one expression of the source.
    pub within_expression: bool,
}

/// What the operands of a group have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    /// A constant or a uniform. It is known before the shader runs, so it can be loaded anywhere.
    Fixed,
    Value(Value),
    /// The condition of a select, which must be the same in all lanes.
    Lane(Src),
}

/// Instructions with equal keys can be merged.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    op: AluOp,
    exact: bool,
    expression: Option<Span>,
    sources: SmallVec<[Source; 3]>,
}

struct OpenGroup {
    first: Value,
    width: u8,
    position: u32,
}

pub fn vectorize(shader: &mut Shader, context: &mut Context, rules: &VectorRules) -> PassResult {
    let followers = form_groups(shader, &context.origins, rules);
    if followers.is_empty() {
        return Ok(false);
    }
    rewrite(shader, context, |builder, value| match followers.get(&value) {
        Some(followers) => {
            let members: SmallVec<[Value; 4]> = [value].iter().chain(followers).copied().collect();
            merge(builder, &members);
            Rewrite::Changed
        }
        None => Rewrite::Keep,
    })
}

/// Finds the groups. The result maps the first member of each to its later members.
fn form_groups(
    shader: &Shader,
    origins: &Origins,
    rules: &VectorRules,
) -> FxHashMap<Value, SmallVec<[Value; 3]>> {
    let mut followers = FxHashMap::<Value, SmallVec<_>>::default();
    let mut leaders = SecondaryMap::<Value, Option<Value>>::new();
    let mut open = FxHashMap::<Key, OpenGroup>::default();
    // Groups from before this position are in another block.
    let (mut position, mut block_start) = (0, 0);
    for (value, inst) in shader.iter() {
        if inst.op.is_control() {
            block_start = position + 1;
        }
        let Some(key) = key(shader, origins, inst, rules, &leaders) else { continue };
        position += 1;
        let has_room = |group: &&mut OpenGroup| {
            let is_near =
                group.position >= block_start && position - group.position <= rules.max_distance;
            is_near && group.width + inst.width <= 4
        };
        if let Some(group) = open.get_mut(&key).filter(has_room) {
            group.width += inst.width;
            followers.entry(group.first).or_default().push(value);
            leaders[value] = Some(group.first);
        } else {
            open.insert(key, OpenGroup { first: value, width: inst.width, position });
        }
    }
    followers
}

fn key(
    shader: &Shader,
    origins: &Origins,
    inst: &Inst,
    rules: &VectorRules,
    leaders: &SecondaryMap<Value, Option<Value>>,
) -> Option<Key> {
    let op = inst.alu_op().filter(|&op| op != AluOp::Mov && op.input_width().is_none())?;
    let is_fixed = |value: Value| match shader[value].op {
        Op::Const(_) => true,
        // `gather` loads it again with an offset of zero.
        Op::LoadUniform { .. } => {
            rules.mixes_uniforms && shader.constant(shader[value].srcs[0]) == Some(0)
        }
        _ => false,
    };
    let source = |(index, &src): (usize, &Src)| {
        let mut lanes = (0..src.width()).map(|lane| shader.chase(src, lane)).map(|scalar| {
            if index == 0 && matches!(op, AluOp::Bcsel | AluOp::Fcsel) {
                Source::Lane(scalar)
            } else if is_fixed(scalar.value) {
                Source::Fixed
            } else {
                Source::Value(leaders[scalar.value].unwrap_or(scalar.value))
            }
        });
        let first = lanes.next()?;
        lanes.all(|other| other == first).then_some(first)
    };
    let sources = inst.srcs.iter().enumerate().map(source).collect::<Option<_>>()?;
    let expression = rules.within_expression.then(|| origins.span(inst.origin)).flatten();
    (rules.widens)(inst).then_some(Key { op, exact: inst.exact, expression, sources })
}

/// Emits the wide operation, and turns each member into a copy of its lanes.
fn merge(builder: &mut Builder, members: &[Value]) {
    let first = builder.shader[members[0]].clone();
    let mut operands = SmallVec::<[Src; 3]>::new();
    for index in 0..first.srcs.len() {
        let srcs = members.iter().map(|&member| builder.shader[member].srcs[index]);
        let lanes = srcs.flat_map(|src| (0..src.width()).map(move |lane| (src, lane)));
        let lanes: SmallVec<[Src; 4]> =
            lanes.map(|(src, lane)| builder.shader.chase(src, lane)).collect();
        operands.push(gather(builder, &lanes));
    }
    for &member in &members[1..] {
        builder.origin = builder.origins.merge(builder.origin, builder.shader[member].origin);
    }
    let wide = builder.emit(first.op, &operands, first.scalar, operands[0].width());
    let mut next_lane = 0;
    for &member in members {
        let member = &mut builder.shader[member];
        let lanes = wide.pick(next_lane..next_lane + member.width);
        next_lane += member.width;
        member.become_alu(AluOp::Mov, &[lanes]);
    }
}

/// Builds one operand from these scalars. Constants and uniforms may be defined later in the body,
/// so they are loaded again.
fn gather(builder: &mut Builder, scalars: &[Src]) -> Src {
    if scalars.iter().all(|scalar| scalar.value == scalars[0].value) {
        return builder.vector(scalars);
    }
    let remake = |scalar: &Src| {
        let Inst { op, scalar: ty, width, ref srcs, .. } = builder.shader[scalar.value];
        let offset = (!srcs.is_empty()).then(|| builder.zero_offset());
        Src { value: builder.emit(op, offset.as_slice(), ty, width).value, ..*scalar }
    };
    let scalars: SmallVec<[Src; 4]> = scalars.iter().map(remake).collect();
    builder.vector(&scalars)
}
