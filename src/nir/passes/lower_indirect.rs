//! Gives a home to the local arrays that are still indexed at run time.
//!
//! The slots that run-time indices can reach fall into *spans* that do not overlap. A span becomes an
//! array register if some index reaches too far for selects. Otherwise each of its slots becomes a
//! variable of its own, which `vars_to_ssa` then takes.

use std::ops::Range;

use base::machine::Scalar;
use base::trace::{Context, Origin, Pass, PassResult};
use cranelift_entity::SecondaryMap;

use super::lower_io::for_each_vector;
use crate::path::Path;
use crate::{AluOp, Builder, Mode, Op, Rewrite, Shader, Src, Swizzle, Var, Variable, rewrite};

pub const LOWER_INDIRECT: Pass<Shader> = Pass::required(
    "lower_indirect",
    "Turns run-time indices into local arrays into selects, or into indexed registers.",
    run,
);

#[derive(Clone)]
struct Span {
    slots: Range<u32>,
    reach: u32,
    origin: Origin,
}

#[derive(Clone, Copy)]
enum Home {
    Variable(Var),
    Register { register: Src, lanes: u8, element: u32 },
}

fn run(shader: &mut Shader, context: &mut Context) -> PassResult {
    let spans = spans(shader);
    if spans.values().all(Vec::is_empty) {
        return Ok(false);
    }
    let Some((body, mut builder)) = Builder::rebuild(shader, &mut context.origins) else {
        return Ok(false);
    };
    let mut homes = SecondaryMap::<Var, Vec<Option<Home>>>::new();
    for (var, spans) in spans.iter().filter(|(_, spans)| !spans.is_empty()) {
        homes[var] = make_homes(&mut builder, var, spans);
    }
    builder.body.extend(body);
    builder.finish();
    rewrite(shader, context, |builder, value| {
        let inst = builder.shader[value].clone();
        let access = matches!(inst.op, Op::LoadDeref | Op::StoreDeref { .. });
        let path = access.then(|| Path::of(builder.shader, inst.srcs[0].value)).flatten();
        let Some(path) = path else { return Rewrite::Keep };
        let homes = &homes[path.var];
        let Some(&Some(home)) = homes.get(path.slot as usize) else { return Rewrite::Keep };
        let access = Access { path, home, homes };
        match inst.op {
            Op::StoreDeref { mask } => {
                access.store(builder, inst.srcs[1], mask);
                Rewrite::Remove
            }
            _ => Rewrite::Replace(access.load(builder, inst.scalar, inst.width)),
        }
    })?;
    Ok(true)
}

fn spans(shader: &Shader) -> SecondaryMap<Var, Vec<Span>> {
    let mut spans = SecondaryMap::<Var, Vec<Span>>::new();
    for (_, inst) in
        shader.iter().filter(|(_, it)| matches!(it.op, Op::LoadDeref | Op::StoreDeref { .. }))
    {
        if let Some(path) = Path::of(shader, inst.srcs[0].value).filter(|it| !it.dynamic.is_empty())
        {
            spans[path.var].push(Span {
                slots: path.slots(),
                reach: path.reach(),
                origin: inst.origin,
            });
        }
    }
    for spans in spans.values_mut() {
        spans.sort_by_key(|span| span.slots.start);
        spans.dedup_by(|later, earlier| {
            let overlaps = later.slots.start < earlier.slots.end;
            if overlaps {
                earlier.slots.end = earlier.slots.end.max(later.slots.end);
                earlier.reach = earlier.reach.max(later.reach);
            }
            overlaps
        });
    }
    spans
}

/// By slot; `None` outside every span.
fn make_homes(builder: &mut Builder, var: Var, spans: &[Span]) -> Vec<Option<Home>> {
    let mut vectors = Vec::new();
    let Variable { name, ty, .. } = builder.shader.variables[var].clone();
    for_each_vector(&builder.shader.types, ty, name, &mut |name, scalar, width| {
        vectors.push((name, scalar, width));
    });
    let mut homes = vec![None; vectors.len()];
    for span in spans {
        let slots = span.slots.start as usize..span.slots.end as usize;
        let (vectors, homes) = (&vectors[slots.clone()], &mut homes[slots]);
        if span.reach > builder.shader.options.array_select_limit {
            builder.origin = span.origin;
            let lanes = vectors.iter().map(|vector| vector.2).max().unwrap_or(4);
            let declaration = Op::DeclReg { lanes, elements: vectors.len() as u32 };
            let register = builder.emit(declaration, &[], vectors[0].1, 1);
            for (element, home) in (0..).zip(homes) {
                *home = Some(Home::Register { register, lanes, element });
            }
        } else {
            for ((name, scalar, width), home) in vectors.iter().zip(homes) {
                let ty = builder.shader.types.vector(*scalar, *width);
                let variable = Variable::new(name.clone(), ty, Mode::Temporary);
                *home = Some(Home::Variable(builder.shader.variables.push(variable)));
            }
        }
    }
    homes
}

struct Access<'a> {
    path: Path,
    /// That of the first slot in reach.
    home: Home,
    homes: &'a [Option<Home>],
}

impl Access<'_> {
    fn deref(&self, builder: &mut Builder, slot: u32) -> Src {
        match self.homes[slot as usize] {
            Some(Home::Variable(var)) => builder.deref_var(var),
            _ => unreachable!("the slots of a span share one kind of home"),
        }
    }

    fn index(&self, builder: &mut Builder) -> Option<Src> {
        (!self.path.dynamic.is_empty()).then(|| self.path.offset(builder, |step| step.slot_stride))
    }

    fn load(&self, builder: &mut Builder, scalar: Scalar, width: u8) -> Src {
        let Home::Register { register, lanes, element } = self.home else {
            return self.path.select(builder, &mut |builder, slot| {
                let deref = self.deref(builder, slot);
                builder.load(deref)
            });
        };
        let srcs: Vec<_> = [register].into_iter().chain(self.index(builder)).collect();
        builder.emit(Op::LoadReg { base: element }, &srcs, scalar, lanes).pick(0..width)
    }

    fn store(&self, builder: &mut Builder, stored: Src, mask: u8) {
        if let Home::Register { register, lanes, element } = self.home {
            let padded = Swizzle::identity(lanes).lanes().map(|lane| lane.min(stored.width() - 1));
            let srcs: Vec<_> =
                [stored.pick(padded), register].into_iter().chain(self.index(builder)).collect();
            builder.effect(Op::StoreReg { base: element, mask }, &srcs);
            return;
        }
        for (slot, condition) in self.path.cases(builder) {
            let deref = self.deref(builder, slot);
            let value = condition.map_or(stored, |condition| {
                let old = builder.load(deref);
                builder.alu(AluOp::Bcsel, &[condition, stored, old])
            });
            builder.store_masked(deref, value, mask);
        }
    }
}
