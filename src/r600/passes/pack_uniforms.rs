//! Arranges the plain uniforms to suit the schedule.
//!
//! A group can read two halves of constants. The scheduler lets it read any four scalars, and this
//! pass then pairs them up, repeating a scalar where two groups want it with different partners.

use std::collections::BTreeMap;

use base::machine::UniformWord;
use base::trace::Pass;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use view::Sort;

use crate::ir::{Alu, ConstantReads, Inst, Operand, Program};
use crate::isa::{BUFFER_CONSTANTS, LINE_CONSTANTS};

pub const PACK_UNIFORMS: Pass<Program> = Pass::optional(
    "pack_uniforms",
    "Lays the uniforms out so that those of each group fit its two constant ports.",
    |program, _| Ok(run(program)),
);

const LINE_HALVES: usize = 2 * LINE_CONSTANTS as usize;
/// The number of halves that two cache sets hold.
const WINDOW_HALVES: usize = 4 * LINE_HALVES;
/// The number of halves that a clause may add, wherever in a cache line they start.
pub const CLAUSE_HALVES: usize = WINDOW_HALVES - LINE_HALVES;

/// Whether the packed buffer is sure to fit, even if no half is shared.
pub fn may_pack(program: &Program) -> bool {
    let is_uniform = |operand: &Operand| matches!(operand, Operand::Constant { buffer: 0, .. });
    let alus = program.insts.iter().flat_map(Inst::alus);
    let reads = alus.flat_map(|alu| alu.sources().iter().map(|it| it.operand).chain(alu.index));
    let indexed: u32 = indexed_ranges(program).iter().map(|(first, end)| end - first).sum();
    indexed + reads.filter(is_uniform).count().div_ceil(2) as u32 <= BUFFER_CONSTANTS
}

/// The ranges of slots that fetches read, each as its start and its exclusive end.
fn indexed_ranges(program: &Program) -> Vec<(u32, u32)> {
    let mut ends = BTreeMap::new();
    for inst in &program.insts {
        if let Inst::Fetch(fetch) = inst
            && fetch.resource == 0
        {
            let end = ends.entry(fetch.base).or_insert(0);
            *end = (fetch.base + fetch.range).max(*end);
        }
    }
    let mut ranges: Vec<(u32, u32)> = Vec::new();
    for (first, end) in ends {
        match ranges.last_mut() {
            Some(last) if first < last.1 => last.1 = last.1.max(end),
            _ => ranges.push((first, end)),
        }
    }
    ranges
}

#[derive(Default)]
struct Packer {
    /// The API's index of each scalar.
    halves: Vec<[Option<u32>; 2]>,
    /// The halves that hold each scalar.
    halves_holding: FxHashMap<u32, SmallVec<[usize; 2]>>,
    /// The first half that the clause can reach.
    window: usize,
}

fn run(program: &mut Program) -> bool {
    if !std::mem::take(&mut program.uniforms_float) {
        return false;
    }
    let mut packer = Packer::default();
    let mut moved = Vec::new();
    for (first, end) in indexed_ranges(program) {
        moved.push((first, packer.halves.len() as u32 / 2));
        packer.halves.extend((2 * first..2 * end).map(|half| [Some(2 * half), Some(2 * half + 1)]));
    }
    for clause in program.insts.split_mut(|inst| *inst == Inst::Clause) {
        let needed: usize = clause.iter().map(|inst| reads(inst.alus()).floating_ports()).sum();
        packer.window = (packer.halves.len() + needed)
            .saturating_sub(WINDOW_HALVES)
            .next_multiple_of(LINE_HALVES);
        for inst in clause {
            match inst {
                Inst::Group(alus) => packer.pack(alus),
                Inst::Fetch(fetch) if fetch.resource == 0 => {
                    let (old, new) = moved[moved.partition_point(|it| it.0 <= fetch.base) - 1];
                    fetch.base = fetch.base - old + new;
                }
                _ => {}
            }
        }
    }
    // Selection has made a layout only if it added constants to the uniforms.
    let unpacked = std::mem::take(&mut program.bindings.uniforms);
    let word = |index: &Option<u32>| match *index {
        Some(index) => {
            *unpacked.get(index as usize).unwrap_or(&UniformWord::Copy { buffer: 0, index })
        }
        None => UniformWord::Unused,
    };
    program.bindings.uniforms = packer.halves.iter().flatten().map(word).collect();
    !packer.halves.is_empty()
}

fn reads(alus: &[Alu]) -> ConstantReads {
    let mut reads = ConstantReads::default();
    alus.iter().flat_map(Alu::sources).for_each(|source| _ = reads.add(source.operand, true));
    reads
}

impl Packer {
    fn pack(&mut self, alus: &mut [Alu]) {
        let reads = reads(alus);
        let mut wanted = SmallVec::<[u32; 4]>::from_slice(reads.floating());
        wanted.order();
        let mut chosen = SmallVec::<[usize; 2]>::new();
        while !wanted.is_empty() {
            let half = self.half_for(&wanted);
            wanted.retain(|scalar| !self.halves[half].contains(&Some(*scalar)));
            chosen.push(half);
        }
        for source in alus.iter_mut().flat_map(Alu::sources_mut) {
            if let Operand::Constant { buffer: 0, index } = &mut source.operand {
                let mut places = chosen.iter().flat_map(|&half| [2 * half, 2 * half + 1]);
                let place = places.find(|place| self.halves[place / 2][place % 2] == Some(*index));
                *index = place.map_or(*index, |place| place as u32);
            }
        }
    }

    /// Finds or creates a half that holds two of the scalars, or one if their number is odd.
    fn half_for(&mut self, wanted: &[u32]) -> usize {
        let halves_holding = || {
            let recent = |scalar| {
                self.halves_holding.get(scalar).into_iter().flat_map(|it| it.iter().rev().take(16))
            };
            wanted.iter().flat_map(recent).copied().filter(|&half| half >= self.window)
        };
        let holds_two = |&half: &usize| {
            self.halves[half].iter().all(|it| it.is_some_and(|it| wanted.contains(&it)))
        };
        if let Some(half) = halves_holding().find(holds_two) {
            return half;
        }
        if wanted.len() % 2 == 1
            && let Some(half) = halves_holding().next()
        {
            return half;
        }
        // Fill a half that has a place free, before starting another.
        let open = halves_holding().find(|&half| self.halves[half][1].is_none());
        let last =
            self.halves.len().checked_sub(1).filter(|&it| it >= self.window && wanted.len() == 1);
        let half = open.or(last.filter(|&it| self.halves[it][1].is_none())).unwrap_or_else(|| {
            self.halves.push([None; 2]);
            self.halves.len() - 1
        });
        for &scalar in wanted {
            if !self.halves[half].contains(&Some(scalar))
                && let Some(free) = self.halves[half].iter_mut().find(|it| it.is_none())
            {
                *free = Some(scalar);
                self.halves_holding.entry(scalar).or_default().push(half);
            }
        }
        half
    }
}
