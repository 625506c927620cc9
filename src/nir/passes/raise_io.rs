//! Brings the inputs and outputs of NIR text into the form that back ends expect.

use std::collections::BTreeMap;

use base::machine::{Location, Scalar, varying};
use base::source::Stage;
use base::trace::{Context, Origin, Pass, PassResult};
use smallvec::SmallVec;

use super::outputs_to_temporaries::at_output_points;
use crate::{
    AluOp, Builder, Io, Mode, Op, Rewrite, Shader, Src, Value, Var, Variable, mask_lanes, rewrite,
};

pub const REMOVE_VIEWPORT: Pass<Shader> = Pass::required(
    "remove_viewport",
    "Takes Mali's perspective divide and viewport out of NIR text, leaving the clip position.",
    remove_viewport,
);

pub const GATHER_IO: Pass<Shader> = Pass::required(
    "gather_io",
    "Makes NIR text store each output once for each vertex or fragment, and select indexed inputs.",
    gather_io,
);

/// The temporary that stands for each scalar of the outputs, by location and component.
type Shadows = BTreeMap<(Location, u8), Shadow>;

#[derive(Clone, Copy)]
struct Shadow {
    var: Var,
    scalar: Scalar,
    /// The origin of the last access, which the final store takes over.
    origin: Origin,
}

/// If `src` is computed by the binary operation `op`, yields its operands in both orders.
fn operands(shader: &Shader, src: Src, op: AluOp) -> impl Iterator<Item = [Src; 2]> {
    let scalar = shader.chase(src, 0);
    let (inst, lane) = (&shader[scalar.value], scalar.swizzle.lane(0));
    let pair = (inst.op == Op::Alu(op)).then(|| [0, 1].map(|it| shader.chase(inst.srcs[it], lane)));
    pair.into_iter().flat_map(|[a, b]| [[a, b], [b, a]])
}

/// If `src` is computed by `op` and `is_dropped` accepts one operand, returns the other. Otherwise
/// returns `src`.
fn without(shader: &Shader, src: Src, op: AluOp, is_dropped: impl Fn(Src) -> bool) -> Src {
    operands(shader, src, op).find(|&[_, b]| is_dropped(b)).map_or(src, |[a, _]| a)
}

/// Recovers the clip position from a window position. That is (xyz * r * scale + offset, r), where
/// r is 1 / w, clamped.
fn clip_position(builder: &mut Builder, window: Src) -> Src {
    let shader = &*builder.shader;
    let is_constant = |src| shader.constant(src).is_some();
    let r = shader.chase(window, 3);
    let clamps = [AluOp::Fmin, AluOp::Fmax, AluOp::Fmin];
    let unclamped = clamps.into_iter().fold(r, |src, op| without(shader, src, op, is_constant));
    let w = match &shader[unclamped.value] {
        inst if inst.op == Op::Alu(AluOp::Frcp) => inst.srcs[0].lane(unclamped.swizzle.lane(0)),
        _ => builder.alu(AluOp::Frcp, &[r]),
    };
    let mut lanes = [w; 4];
    for (lane, clip) in (0..3).zip(&mut lanes) {
        let shader = &*builder.shader;
        let is = |op| move |src: Src| shader[src.value].op == op;
        let scaled = without(shader, window.lane(lane), AluOp::Fadd, is(Op::LoadViewportOffset));
        let divided = without(shader, scaled, AluOp::Fmul, is(Op::LoadViewportScale));
        let undivided = without(shader, divided, AluOp::Fmul, |src| src == r);
        *clip =
            if undivided == divided { builder.alu(AluOp::Fmul, &[divided, w]) } else { undivided };
    }
    builder.vector(&lanes)
}

/// Replaces the stores of a window position by one store of the clip position. Returns whether
/// there were any.
fn store_clip_position(shader: &mut Shader, context: &mut Context) -> PassResult {
    let mut depth = 0;
    let mut window: [Option<Src>; 4] = [None; 4];
    let mut stores = Vec::new();
    for (value, inst) in shader.iter() {
        depth += i32::from(matches!(inst.op, Op::If | Op::Loop));
        depth -= i32::from(matches!(inst.op, Op::EndIf | Op::EndLoop));
        match inst.op {
            Op::StoreOutput { io, .. } if io.location == varying::POSITION && depth > 0 => {
                let message = "a position in window space must be stored outside all control flow";
                return Err(context.error(inst.origin, message).into());
            }
            Op::StoreOutput { io, mask } if io.location == varying::POSITION => {
                for lane in mask_lanes(mask) {
                    window[usize::from(io.component + lane)] = Some(inst.srcs[0].lane(lane));
                }
                stores.push(value);
            }
            _ => {}
        }
    }
    shader.interface.window_space_position = false;
    if let Some(&last) = stores.last() {
        let origin = shader[last].origin;
        let mut builder = Builder::new(shader, &mut context.origins, origin);
        let lanes = window.map(|lane| lane.unwrap_or_else(|| builder.undef(Scalar::Float, 1)));
        let window = builder.vector(&lanes);
        let (position, zero) = (clip_position(&mut builder, window), builder.zero_offset());
        let io = Io { location: varying::POSITION, component: 0, slots: 1 };
        builder.effect(Op::StoreOutput { io, mask: 0xf }, &[position, zero]);
        let added = builder.body;
        shader.body.retain(|value| !stores.contains(value));
        shader.body.extend(added);
    }
    Ok(!stores.is_empty())
}

fn remove_viewport(shader: &mut Shader, context: &mut Context) -> PassResult {
    let restored = shader.interface.window_space_position && store_clip_position(shader, context)?;
    // Any viewport load that the patterns above missed gets the identity viewport.
    let replaced = rewrite(shader, context, |builder, value| {
        let lane = match builder.shader[value].op {
            Op::LoadViewportScale => 1.0f32,
            Op::LoadViewportOffset => 0.0,
            _ => return Rewrite::Keep,
        };
        let width = usize::from(builder.shader[value].width);
        Rewrite::Replace(builder.constant(Scalar::Float, &[lane.to_bits(); 4][..width]))
    })?;
    Ok(replaced || restored)
}

fn gather_io(shader: &mut Shader, context: &mut Context) -> PassResult {
    // The invocations of a control shader read each other's outputs.
    let gathers = shader.stage() != Stage::TessControl;
    let mut shadows = Shadows::new();
    let changed = rewrite(shader, context, |builder, value| {
        let inst = builder.shader[value].clone();
        match inst.op {
            Op::LoadInput(io) if io.slots > 1 => {
                let zero = builder.zero_offset();
                Rewrite::Replace(select_slot(builder, io, inst.srcs[0], |builder, io| {
                    builder.emit(Op::LoadInput(io), &[zero], inst.scalar, inst.width)
                }))
            }
            Op::LoadOutput(io) if gathers => {
                Rewrite::Replace(select_slot(builder, io, inst.srcs[0], |builder, io| {
                    let load = |lane| {
                        let deref = shadow(
                            builder,
                            &mut shadows,
                            (io.location, io.component + lane),
                            inst.scalar,
                        );
                        builder.load(deref)
                    };
                    let lanes: SmallVec<[Src; 4]> = (0..inst.width).map(load).collect();
                    builder.vector(&lanes)
                }))
            }
            Op::StoreOutput { io, mask } if gathers => {
                store_shadows(builder, &mut shadows, value, io, mask);
                Rewrite::Remove
            }
            _ => Rewrite::Keep,
        }
    })?;
    at_output_points(shader, context, |builder| store_outputs(builder, &shadows));
    Ok(changed)
}

fn slots(io: Io) -> impl Iterator<Item = Io> {
    (0..io.slots).map(move |slot| Io { location: io.location.plus(slot.into()), slots: 1, ..io })
}

fn select_slot(
    builder: &mut Builder,
    io: Io,
    offset: Src,
    mut load: impl FnMut(&mut Builder, Io) -> Src,
) -> Src {
    let candidates: Vec<_> = slots(io).map(|io| load(builder, io)).collect();
    builder.select(&candidates, offset)
}

/// A deref of the temporary that stands for one scalar of an output.
fn shadow(
    builder: &mut Builder,
    shadows: &mut Shadows,
    place: (Location, u8),
    scalar: Scalar,
) -> Src {
    let shader = &mut *builder.shader;
    let Shadow { var, origin, .. } = shadows.entry(place).or_insert_with(|| {
        let name = format!("out@{}.{}-temp", place.0.0, char::from(b"xyzw"[usize::from(place.1)]));
        let variable = Variable::new(name, shader.types.vector(scalar, 1), Mode::Temporary);
        Shadow { var: shader.variables.push(variable), scalar, origin: builder.origin }
    });
    *origin = builder.origin;
    builder.deref_var(*var)
}

fn store_shadows(builder: &mut Builder, shadows: &mut Shadows, store: Value, io: Io, mask: u8) {
    let (stored, offset) = (builder.shader[store].srcs[0], builder.shader[store].srcs[1]);
    for (index, slot) in (0..).zip(slots(io)) {
        let is_chosen = (io.slots > 1).then(|| {
            let index = builder.int(index);
            builder.alu(AluOp::Ieq, &[offset, index])
        });
        for lane in mask_lanes(mask) {
            let (place, scalar) =
                ((slot.location, io.component + lane), builder.shader.scalar(stored));
            let deref = shadow(builder, shadows, place, scalar);
            let value = is_chosen.map_or(stored.lane(lane), |is_chosen| {
                let old = builder.load(deref);
                builder.alu(AluOp::Bcsel, &[is_chosen, stored.lane(lane), old])
            });
            builder.store(deref, value);
        }
    }
}

/// Emits one store for each run of adjacent scalars of one type.
fn store_outputs(builder: &mut Builder, shadows: &Shadows) {
    let shadows: Vec<_> = shadows.iter().map(|(&place, &shadow)| (place, shadow)).collect();
    let runs = shadows.chunk_by(|((location, component), first), (next_place, second)| {
        (*location, component + 1) == *next_place && first.scalar == second.scalar
    });
    for run in runs {
        let ((location, component), Shadow { origin, .. }) = run[0];
        builder.origin = origin;
        let load = |(_, shadow): &(_, Shadow)| {
            let deref = builder.deref_var(shadow.var);
            builder.load(deref)
        };
        let lanes: SmallVec<[Src; 4]> = run.iter().map(load).collect();
        let (value, zero) = (builder.vector(&lanes), builder.zero_offset());
        let (io, mask) = (Io { location, component, slots: 1 }, (1 << run.len()) - 1);
        builder.effect(Op::StoreOutput { io, mask }, &[value, zero]);
    }
}
