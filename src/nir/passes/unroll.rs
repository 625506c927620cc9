//! Unrolls loops whose number of iterations is known.
//!
//! The count comes from running the loop on its constants, with everything else unknown, until a
//! guarded break is sure to be taken. The copies stay inside a loop that never repeats, so that
//! other breaks keep their meaning; `merge_jumps` then removes that loop.

use base::machine::{NumberModel, POISON, Vec4};
use base::trace::{Context, Pass, PassResult};
use cranelift_entity::SecondaryMap;
use view::transformation::Transformation;

use crate::loops::{Loop, loops};
use crate::rewrite::check_size;
use crate::{Builder, Forwarding, Inst, Op, Shader, Src, Structure, Value, faults};

pub const UNROLL: Pass<Shader> =
    Pass::optional("unroll", "Writes out the turns of a short loop whose count is known.", run);

const MAX_ITERATIONS: u32 = 32;
/// The factor by which the size limit grows when unrolling makes the index of a local array
/// constant.
const INDEXING_BONUS: u32 = 8;

/// How a loop ends: after `iterations` complete iterations, by the break at `jump`, whose `If` is
/// at `guard`.
#[derive(Clone, Copy)]
struct Exit {
    iterations: u32,
    guard: usize,
    jump: usize,
    /// The break may also be taken in an earlier iteration, so every copy keeps it.
    may_come_early: bool,
}

fn run(shader: &mut Shader, context: &mut Context) -> PassResult {
    let candidates = loops(shader);
    if candidates.is_empty() {
        return Ok(false);
    }
    let structure = Structure::new(shader, &shader.body);
    let mut evaluation = Evaluation { shader, structure: &structure, known: SecondaryMap::new() };
    let mut chosen: Vec<(Loop, Exit)> = Vec::new();
    for candidate in candidates {
        let holds_a_chosen_loop =
            chosen.last().is_some_and(|(inner, _)| inner.start > candidate.start);
        let most = candidate.unroll_factor(shader, &context.settings).unwrap_or(u32::MAX);
        if !holds_a_chosen_loop
            && let Some(exit) = evaluation.exit(&candidate).filter(|it| it.iterations <= most)
        {
            let lost = u32::from(context.settings.has(faults::LAST_TURN_LOST));
            chosen.push((
                candidate,
                Exit { iterations: exit.iterations.saturating_sub(lost), ..exit },
            ));
        }
    }
    if chosen.is_empty() {
        return Ok(false);
    }
    // A loop that never repeats stands for a `switch` or a `return`, and is nothing to report.
    for (unrolled, exit) in chosen.iter().filter(|it| it.1.iterations > 0) {
        context.observer.report_transformation(|| {
            let origin = shader[shader.body[unrolled.start]].origin.id();
            Transformation::new(origin, "written out").step(format!(
                "Its count is known to be {}, and it is short. So every iteration is written out, \
                 and no loop is left.",
                exit.iterations
            ))
        });
    }
    let Some((body, mut builder)) = Builder::rebuild(shader, &mut context.origins) else {
        return Ok(false);
    };
    let (mut next, mut copies) = (0, Forwarding::default());
    for (unrolled, exit) in &chosen {
        builder.body.extend(&body[next..unrolled.phis.end]);
        emit_iterations(&mut builder, &body, unrolled, *exit, &mut copies);
        builder.origin = builder.shader[body[unrolled.start]].origin;
        check_size(&builder)?;
        next = unrolled.end;
    }
    builder.body.extend(&body[next..]);
    builder.finish();
    Ok(true)
}

fn emit_iterations(
    builder: &mut Builder,
    body: &[Value],
    unrolled: &Loop,
    exit: Exit,
    copies: &mut Forwarding,
) {
    let phis = &body[unrolled.phis.clone()];
    let back_edge = std::mem::take(&mut builder.shader[body[unrolled.end]].srcs);
    let mut incoming = builder.shader[body[unrolled.start]].srcs.clone();
    for iteration in 0..=exit.iterations {
        phis.iter().zip(&incoming).for_each(|(&phi, src)| copies.set(phi, src.value));
        builder.duplicate_all(&body[unrolled.phis.end..exit.guard], copies);
        if iteration < exit.iterations {
            let rest = if exit.may_come_early { exit.guard } else { exit.jump + 3 };
            builder.duplicate_all(&body[rest..unrolled.end], copies);
            incoming.clone_from(&back_edge);
            copies.apply(&mut incoming);
        }
    }
    builder.duplicate_all(&body[exit.guard + 1..=exit.jump], copies);
}

struct Evaluation<'a> {
    shader: &'a Shader,
    structure: &'a Structure,
    /// The lanes that are known in this iteration. Poison stands for unknown.
    known: SecondaryMap<Value, Vec4>,
}

pub(super) fn cost(inst: &Inst) -> u32 {
    match inst.op {
        Op::Alu(op) => u32::from(!op.is_copy()),
        Op::Const(_) | Op::Undef | Op::Phi | Op::Else | Op::EndIf | Op::EndLoop => 0,
        Op::DerefVar(_) | Op::DerefArray(_) | Op::DerefStruct { .. } => 0,
        _ => 1,
    }
}

impl Evaluation<'_> {
    /// How the loop ends, if that is known and unrolling it is worthwhile.
    fn exit(&mut self, candidate: &Loop) -> Option<Exit> {
        let shader = self.shader;
        if candidate.jumps.iter().any(|jump| jump.op != Op::Break || jump.guard.is_none()) {
            return None;
        }
        let inside = &shader.body[candidate.phis.end..candidate.end];
        let iteration_cost: u32 = inside.iter().map(|&value| cost(&shader[value])).sum();
        let found = self.run(candidate, iteration_cost);
        let indexes_array =
            inside.iter().any(|&value| match (shader[value].op, &shader[value].srcs[..]) {
                (Op::DerefArray(_), &[_, index]) => self.known[index.value][0].is_some(),
                _ => false,
            });
        shader.body[candidate.start..candidate.end].iter().for_each(|&it| self.known[it] = POISON);
        let limit = shader.options.unroll_limit * if indexes_array { INDEXING_BONUS } else { 1 };
        found.filter(|exit| exit.iterations <= 1 || exit.iterations * iteration_cost <= limit)
    }

    fn run(&mut self, candidate: &Loop, iteration_cost: u32) -> Option<Exit> {
        let body = &self.shader.body;
        let affordable = self.shader.options.unroll_limit * INDEXING_BONUS / iteration_cost.max(1);
        let mut was_unknown = vec![false; candidate.jumps.len()];
        for iterations in 0..=affordable.clamp(1, MAX_ITERATIONS) {
            let edge =
                &self.shader[body[if iterations == 0 { candidate.start } else { candidate.end }]];
            let incoming: Vec<_> = edge.srcs.iter().map(|&src| self.read(src)).collect();
            for (&phi, lanes) in body[candidate.phis.clone()].iter().zip(incoming) {
                self.known[phi] = lanes;
            }
            (candidate.phis.end..candidate.end).for_each(|position| self.evaluate(position));
            let mut any_known = false;
            for (jump, was_unknown) in candidate.jumps.iter().zip(&mut was_unknown) {
                match self.read(self.shader[body[jump.guard?]].srcs[0])[0] {
                    Some(0) => any_known = true,
                    Some(_) => {
                        let (guard, may_come_early) = (jump.guard?, *was_unknown);
                        return Some(Exit {
                            iterations,
                            guard,
                            jump: jump.position,
                            may_come_early,
                        });
                    }
                    None => *was_unknown = true,
                }
            }
            if !any_known {
                break;
            }
        }
        None
    }

    fn evaluate(&mut self, position: usize) {
        let (shader, body) = (self.shader, &self.shader.body);
        let inst = &shader[body[position]];
        match inst.op {
            Op::Alu(op) => {
                let mut sources = [POISON; 4];
                sources
                    .iter_mut()
                    .zip(&inst.srcs)
                    .for_each(|(lanes, &src)| *lanes = self.read(src));
                self.known[body[position]] =
                    op.evaluate(&sources[..inst.srcs.len()], inst.width, NumberModel::F32);
            }
            Op::EndIf => {
                let opener = self.structure.partner(position);
                let first_arm = &shader[body[self.structure.partner(opener)]];
                let condition = self.read(shader[body[opener]].srcs[0])[0];
                for ((&first, &second), &phi) in
                    first_arm.srcs.iter().zip(&inst.srcs).zip(&body[position + 1..])
                {
                    let (first, second) = (self.read(first), self.read(second));
                    self.known[phi] = match condition {
                        Some(0) => second,
                        None if first != second => POISON,
                        _ => first,
                    };
                }
            }
            _ => {}
        }
    }

    fn read(&self, src: Src) -> Vec4 {
        let mut lanes = POISON;
        for (index, lane) in (0..).zip(src.swizzle.lanes()) {
            let computed = self.known[src.value][usize::from(lane)];
            lanes[usize::from(index)] = computed.or_else(|| self.shader.constant_lane(src, index));
        }
        lanes
    }
}
