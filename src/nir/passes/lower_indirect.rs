//! Assigns storage to the local arrays that are still indexed at run time.
//!
//! The slots that run-time indices can address are grouped into ranges that do not overlap. A range
//! becomes an array register if some index has too many candidates for selects. Otherwise each of
//! its slots becomes a variable of its own, which `vars_to_ssa` then promotes.

use std::ops::Range;

use base::machine::Scalar;
use base::trace::{Context, Origin, Pass, PassResult};
use cranelift_entity::SecondaryMap;
use view::Sort;

use super::lower_io::for_each_vector;
use crate::path::Path;
use crate::{AluOp, Builder, Mode, Op, Rewrite, Shader, Src, Swizzle, Var, Variable, rewrite};

pub const LOWER_INDIRECT: Pass<Shader> = Pass::required(
    "lower_indirect",
    "Turns run-time indices into local arrays into selects, or into indexed registers.",
    run,
);

/// The slots of a variable that one or more run-time indices can address.
#[derive(Clone)]
struct IndexedRange {
    slots: Range<u32>,
    /// The most slots that any one access chooses between.
    candidates: u32,
    origin: Origin,
}

/// Where one slot of an array is kept.
#[derive(Clone, Copy)]
enum Storage {
    Variable(Var),
    Register { register: Src, lanes: u8, element: u32 },
}

fn run(shader: &mut Shader, context: &mut Context) -> PassResult {
    let ranges = indexed_ranges(shader);
    if ranges.values().all(Vec::is_empty) {
        return Ok(false);
    }
    let Some((body, mut builder)) = Builder::rebuild(shader, &mut context.origins) else {
        return Ok(false);
    };
    let mut storage_by_slot = SecondaryMap::<Var, Vec<Option<Storage>>>::new();
    for (var, ranges) in ranges.iter().filter(|(_, ranges)| !ranges.is_empty()) {
        storage_by_slot[var] = assign_storage(&mut builder, var, ranges);
    }
    builder.body.extend(body);
    builder.finish();
    rewrite(shader, context, |builder, value| {
        let inst = builder.shader[value].clone();
        if !matches!(inst.op, Op::LoadDeref | Op::StoreDeref { .. }) {
            return Rewrite::Keep;
        }
        let Some(path) = Path::of(builder.shader, inst.srcs[0].value) else { return Rewrite::Keep };
        let storage_by_slot = &storage_by_slot[path.var];
        let Some(&Some(storage)) = storage_by_slot.get(path.slot as usize) else {
            return Rewrite::Keep;
        };
        let access = Access { path, storage, storage_by_slot };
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

fn indexed_ranges(shader: &Shader) -> SecondaryMap<Var, Vec<IndexedRange>> {
    let mut ranges = SecondaryMap::<Var, Vec<IndexedRange>>::new();
    for (_, inst) in
        shader.iter().filter(|(_, it)| matches!(it.op, Op::LoadDeref | Op::StoreDeref { .. }))
    {
        if let Some(path) = Path::of(shader, inst.srcs[0].value).filter(|it| !it.dynamic.is_empty())
        {
            ranges[path.var].push(IndexedRange {
                slots: path.slots(),
                candidates: path.candidates(),
                origin: inst.origin,
            });
        }
    }
    for ranges in ranges.values_mut() {
        ranges.order_by_key(|range| range.slots.start);
        ranges.dedup_by(|later, earlier| {
            let overlaps = later.slots.start < earlier.slots.end;
            if overlaps {
                earlier.slots.end = earlier.slots.end.max(later.slots.end);
                earlier.candidates = earlier.candidates.max(later.candidates);
            }
            overlaps
        });
    }
    ranges
}

/// Creates the storage for a variable's ranges. The result is indexed by slot, and is `None`
/// outside every range.
fn assign_storage(
    builder: &mut Builder,
    var: Var,
    ranges: &[IndexedRange],
) -> Vec<Option<Storage>> {
    let mut vectors = Vec::new();
    let Variable { name, ty, .. } = builder.shader.variables[var].clone();
    for_each_vector(&builder.shader.types, ty, name, &mut |name, scalar, width| {
        vectors.push((name, scalar, width));
    });
    let mut storage_by_slot = vec![None; vectors.len()];
    for range in ranges {
        let slots = range.slots.start as usize..range.slots.end as usize;
        let (vectors, storage_by_slot) = (&vectors[slots.clone()], &mut storage_by_slot[slots]);
        if range.candidates > builder.shader.options.array_select_limit {
            builder.origin = range.origin;
            let lanes = vectors.iter().map(|vector| vector.2).max().unwrap_or(4);
            let declaration = Op::DeclReg { lanes, elements: vectors.len() as u32 };
            let register = builder.emit(declaration, &[], vectors[0].1, 1);
            for (element, storage) in (0..).zip(storage_by_slot) {
                *storage = Some(Storage::Register { register, lanes, element });
            }
        } else {
            for ((name, scalar, width), storage) in vectors.iter().zip(storage_by_slot) {
                let ty = builder.shader.types.vector(*scalar, *width);
                let variable = Variable::new(name.clone(), ty, Mode::Temporary);
                *storage = Some(Storage::Variable(builder.shader.variables.push(variable)));
            }
        }
    }
    storage_by_slot
}

struct Access<'a> {
    path: Path,
    /// The storage of the first slot that the access can address.
    storage: Storage,
    storage_by_slot: &'a [Option<Storage>],
}

impl Access<'_> {
    fn deref(&self, builder: &mut Builder, slot: u32) -> Src {
        match self.storage_by_slot[slot as usize] {
            Some(Storage::Variable(var)) => builder.deref_var(var),
            _ => unreachable!("the slots of a range share one kind of storage"),
        }
    }

    fn index(&self, builder: &mut Builder) -> Option<Src> {
        (!self.path.dynamic.is_empty()).then(|| self.path.offset(builder, |step| step.slot_stride))
    }

    fn load(&self, builder: &mut Builder, scalar: Scalar, width: u8) -> Src {
        let Storage::Register { register, lanes, element } = self.storage else {
            return self.path.select(builder, &mut |builder, slot| {
                let deref = self.deref(builder, slot);
                builder.load(deref)
            });
        };
        let srcs: Vec<_> = [register].into_iter().chain(self.index(builder)).collect();
        builder.emit(Op::LoadReg { base: element }, &srcs, scalar, lanes).pick(0..width)
    }

    fn store(&self, builder: &mut Builder, stored: Src, mask: u8) {
        if let Storage::Register { register, lanes, element } = self.storage {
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
