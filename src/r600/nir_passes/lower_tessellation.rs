//! Tessellation stages exchange all data through local memory. This NIR pass makes the addresses
//! explicit, so that the shared optimisations can work on them, and writes the levels to the
//! tessellator.

use base::machine::local_memory::{self, GENERIC_SLOTS, PatchParameter, SLOT_BYTES};
use base::machine::{Location, Scalar, SystemValue, varying};
use base::source::{Diagnostic, Failure, Stage};
use base::trace::{Context, Pass, PassResult};
use nir::{AluOp, Builder, Io, Op, Rewrite, Shader, Src, Value, mask_lanes, try_rewrite};
use smallvec::SmallVec;

pub const LOWER_TESSELLATION: Pass<Shader> = Pass::required(
    "lower_tessellation",
    "Turns the inputs and outputs of tessellation into loads and stores of local memory.",
    run,
);

/// The region of local memory that an access refers to.
#[derive(Clone, Copy)]
enum Region {
    /// The vertex that a vertex shader makes.
    Own,
    Input(Src),
    Output(Src),
    Patch,
}

fn feeds_tessellation(shader: &Shader) -> bool {
    let next = shader.interface.next_stage;
    shader.stage() == Stage::Vertex && matches!(next, Some(Stage::TessControl | Stage::TessEval))
}

fn run(shader: &mut Shader, context: &mut Context) -> PassResult {
    let stage = shader.stage();
    if !feeds_tessellation(shader) && !matches!(stage, Stage::TessControl | Stage::TessEval) {
        return Ok(false);
    }
    if stage == Stage::TessControl && shader.iter().all(|(_, it)| it.op != Op::StoreTessFactor) {
        write_factors(shader, context);
    }
    try_rewrite(shader, context, |builder, value| {
        let inst = builder.shader[value].clone();
        let region = match (inst.op, stage) {
            (Op::LoadSystemValue(SystemValue::PatchVerticesIn), _) => {
                let lane = if stage == Stage::TessControl { 2 } else { 3 };
                return Ok(Rewrite::Replace(
                    parameter(builder, PatchParameter::InputLayout).lane(lane),
                ));
            }
            (Op::LoadShared, _) if inst.width > 1 => {
                return Ok(Rewrite::Replace(load(builder, value, |_, lane| {
                    inst.srcs[0].lane(lane)
                })));
            }
            (Op::StoreOutput { .. }, Stage::Vertex) => Region::Own,
            (Op::LoadPerVertexInput(_), Stage::TessControl) => Region::Input(inst.srcs[0]),
            (Op::LoadPerVertexInput(_) | Op::LoadPerVertexOutput(_), _) => {
                Region::Output(inst.srcs[0])
            }
            (Op::StorePerVertexOutput { .. }, _) => Region::Output(inst.srcs[1]),
            (Op::LoadInput(_), Stage::TessEval)
            | (Op::LoadOutput(_) | Op::StoreOutput { .. }, Stage::TessControl) => Region::Patch,
            _ => return Ok(Rewrite::Keep),
        };
        access(builder, value, region)
    })
}

fn parameter(builder: &mut Builder, which: PatchParameter) -> Src {
    let is_vector = matches!(which, PatchParameter::InputLayout | PatchParameter::OutputLayout);
    builder.emit(Op::LoadPatchParameter(which), &[], Scalar::Int, if is_vector { 4 } else { 1 })
}

/// Computes `base + stride * index`.
fn offset_by(builder: &mut Builder, base: Src, stride: Src, index: Src) -> Src {
    match builder.shader.constant(index) {
        Some(0) => base,
        _ => builder.alu(AluOp::Umad24, &[stride, index, base]),
    }
}

fn plus(builder: &mut Builder, address: Src, bytes: u32) -> Src {
    let bytes = builder.int(bytes as i32);
    builder.alu(AluOp::Iadd, &[address, bytes])
}

fn start_of(builder: &mut Builder, region: Region) -> Src {
    let is_input = matches!(region, Region::Own | Region::Input(_));
    let which = if is_input { PatchParameter::InputLayout } else { PatchParameter::OutputLayout };
    let (layout, number) = (parameter(builder, which), parameter(builder, PatchParameter::Number));
    let [patch_bytes, vertex_bytes, vertices, patch_data] = [0, 1, 2, 3].map(|it| layout.lane(it));
    match region {
        Region::Own => builder.alu(AluOp::Umul24, &[vertex_bytes, number]),
        Region::Input(vertex) => {
            let patch = builder.alu(AluOp::Umul24, &[patch_bytes, number]);
            offset_by(builder, patch, vertex_bytes, vertex)
        }
        Region::Output(vertex) => {
            let patch = offset_by(builder, vertices, patch_bytes, number);
            offset_by(builder, patch, vertex_bytes, vertex)
        }
        Region::Patch => offset_by(builder, patch_data, patch_bytes, number),
    }
}

/// The slot of a varying in local memory and in the geometry ring. It is an error if any location
/// that `io` can reach has none.
pub fn slot_of(io: Io, error: impl FnOnce(String) -> Diagnostic) -> Result<u32, Failure> {
    let [first, last] =
        [0, io.slots - 1].map(|it| local_memory::slot_of(io.location.plus(it.into())));
    last.and(first).ok_or_else(|| {
        let message =
            format!("a vertex or a patch has room for only {GENERIC_SLOTS} vectors of varyings");
        error(message).with_help("use fewer, or pack several into one vector").into()
    })
}

fn access(builder: &mut Builder, value: Value, region: Region) -> Result<Rewrite, Failure> {
    let inst = builder.shader[value].clone();
    let (Some((io, _)), Some(&offset)) = (inst.op.io(), inst.srcs.last()) else {
        return Ok(Rewrite::Keep);
    };
    // No later stage can read these.
    if inst.width == 0 && [varying::PRIMITIVE_ID, varying::LAYER].contains(&io.location) {
        return Ok(Rewrite::Remove);
    }
    let slot =
        slot_of(io, |message| Diagnostic::error(builder.origins.span(inst.origin), message))?;
    let (start, stride) = (start_of(builder, region), builder.int(SLOT_BYTES as i32));
    let start = offset_by(builder, start, stride, offset);
    let address = |builder: &mut Builder, lane: u8| {
        plus(builder, start, SLOT_BYTES * slot + 4 * u32::from(io.component + lane))
    };
    let (Op::StoreOutput { mut mask, .. } | Op::StorePerVertexOutput { mut mask, .. }) = inst.op
    else {
        return Ok(Rewrite::Replace(load(builder, value, address)));
    };
    let stored = inst.srcs[0];
    for lane in mask_lanes(mask) {
        let is_undefined = builder.shader[builder.shader.chase(stored, lane).value].op == Op::Undef;
        mask &= !(u8::from(is_undefined) << lane);
    }
    while let Some(first) = mask_lanes(mask).next() {
        let pair = mask & 0b11 << first;
        let address = address(builder, first);
        builder.effect(
            Op::StoreShared { mask: pair >> first },
            &[stored.pick(mask_lanes(pair)), address],
        );
        mask &= !pair;
    }
    Ok(Rewrite::Remove)
}

/// Emits a separate load for each lane of `value`, so that unread lanes can be removed.
fn load(builder: &mut Builder, value: Value, address: impl Fn(&mut Builder, u8) -> Src) -> Src {
    let (scalar, width) = (builder.shader[value].scalar, builder.shader[value].width);
    let load = |lane| {
        let address = address(builder, lane);
        builder.emit(Op::LoadShared, &[address], scalar, 1)
    };
    let lanes: SmallVec<[Src; 4]> = (0..width).map(load).collect();
    builder.vector(&lanes)
}

/// Finds the last store to a tessellation level, and its value, provided that it is outside all
/// control flow.
fn final_level(shader: &Shader, (location, component): (Location, u8)) -> Option<(Value, Src)> {
    let mut depth = 0;
    for (value, inst) in shader.iter().rev() {
        depth += i32::from(matches!(inst.op, Op::EndIf | Op::EndLoop));
        depth -= i32::from(matches!(inst.op, Op::If | Op::Loop));
        if let Op::StoreOutput { io, mask } = inst.op
            && io.location == location
            && let Some(lane) = mask_lanes(mask).find(|lane| io.component + lane == component)
        {
            return (depth == 0).then(|| (value, inst.srcs[0].lane(lane)));
        }
    }
    None
}

/// Makes one invocation write the factors. It uses its own values where they are final, and
/// otherwise reads the levels back after a barrier.
fn write_factors(shader: &mut Shader, context: &mut Context) {
    let factors = local_memory::factors(&shader.interface);
    let known: Vec<_> = factors.iter().map(|&place| final_level(shader, place)).collect();
    let origin = match known.iter().flatten().next() {
        Some(&(store, _)) => shader[store].origin,
        None => context.origins.synthetic(),
    };
    let last_invocation = shader.interface.tessellation.vertices.saturating_sub(1);
    let mut builder = Builder::new(shader, &mut context.origins, origin);
    if known.contains(&None) && last_invocation > 0 {
        builder.effect(Op::Barrier, &[]);
    }
    if last_invocation > 0 {
        let invocation =
            builder.emit(Op::LoadSystemValue(SystemValue::InvocationId), &[], Scalar::Int, 1);
        let writer = builder.int(last_invocation as i32);
        let is_writer = builder.alu(AluOp::Ieq, &[invocation, writer]);
        builder.effect(Op::If, &[is_writer]);
    }
    let (base, number) = (
        parameter(&mut builder, PatchParameter::FactorBase),
        parameter(&mut builder, PatchParameter::Number),
    );
    let (stride, zero) = (builder.int(4 * factors.len() as i32), builder.int(0));
    let start = offset_by(&mut builder, base, stride, number);
    for ((position, &(location, component)), known) in (0..).zip(factors).zip(known) {
        let read_back = Op::LoadOutput(Io { location, component, slots: 1 });
        let level =
            known.map_or_else(|| builder.emit(read_back, &[zero], Scalar::Float, 1), |it| it.1);
        let address = plus(&mut builder, start, 4 * position);
        let pair = builder.alu(AluOp::Vec2, &[address, level]);
        builder.effect(Op::StoreTessFactor, &[pair]);
    }
    if last_invocation > 0 {
        builder.effect(Op::Else, &[]);
        builder.effect(Op::EndIf, &[]);
    }
    let added = builder.body;
    shader.body.extend(added);
}
