//! Lays out constants and uniforms.
//!
//! A word fetches one vec4, but the layout is ours and a scalar may be uploaded more than once. So
//! the scheduler lets a word read any four scalars, and they are packed afterwards. Only if that
//! overflows memory, or if the layout is to be Mesa's, does each scalar get one fixed place, which
//! the scheduler must work around.

use base::machine::UniformWord;
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::graph::Source;
use crate::ir::{Program, UniformId};

pub fn uniform_word(uniforms: &PrimaryMap<UniformId, UniformWord>, source: Source) -> UniformWord {
    match source {
        Source::Constant(bits) => UniformWord::Constant(bits),
        Source::Uniform(uniform) => uniforms[uniform],
        _ => UniformWord::Unused,
    }
}

/// Memory as it is uploaded, with an index of its scalars.
#[derive(Clone)]
pub struct Image {
    pub words: Vec<UniformWord>,
    /// The vec4s that hold each scalar.
    slots: FxHashMap<UniformWord, SmallVec<[usize; 2]>>,
    /// Vec4s that may have unused lanes.
    open: Vec<usize>,
}

/// How many of the vec4s that share a scalar, or have room, are compared.
const SEARCH_LIMIT: usize = 16;

impl Image {
    /// Starts from the uniform arrays, whose spare lanes can be used too.
    pub fn new(arrays: &[UniformWord]) -> Self {
        let mut image =
            Image { words: arrays.to_vec(), slots: FxHashMap::default(), open: Vec::new() };
        for (index, &word) in arrays.iter().enumerate() {
            if word != UniformWord::Unused {
                image.slots.entry(word).or_default().push(index / 4);
            } else if image.open.last() != Some(&(index / 4)) {
                image.open.push(index / 4);
            }
        }
        image
    }

    pub fn slot_count(&self) -> usize {
        self.words.len() / 4
    }

    fn vector(&self, slot: usize) -> &[UniformWord] {
        &self.words[4 * slot..4 * slot + 4]
    }

    /// How many of the scalars it lacks, if it has room for them.
    fn cost(&self, slot: usize, scalars: &[UniformWord]) -> Option<usize> {
        let vector = self.vector(slot);
        let missing = scalars.iter().filter(|scalar| !vector.contains(scalar)).count();
        let room = vector.iter().filter(|&&word| word == UniformWord::Unused).count();
        (missing <= room).then_some(missing)
    }

    /// Finds or makes a vec4 with up to four distinct scalars, and gives it with their lanes.
    pub fn pack(&mut self, scalars: &[UniformWord]) -> (usize, [u8; 4]) {
        let sharing = scalars.iter().filter_map(|scalar| self.slots.get(scalar));
        let candidates = sharing.map(SmallVec::as_slice).chain([self.open.as_slice()]);
        let candidates = candidates.flat_map(|slots| slots.iter().rev().take(SEARCH_LIMIT));
        let best = candidates.filter_map(|&slot| Some((self.cost(slot, scalars)?, slot))).min();
        let slot = best.map_or_else(|| self.add_slot(), |(_, slot)| slot);
        let mut lanes = [0; 4];
        for (lane, &scalar) in lanes.iter_mut().zip(scalars) {
            let find = |wanted| self.vector(slot).iter().position(|&word| word == wanted);
            let position = find(scalar)
                .or(find(UniformWord::Unused))
                .expect("the vec4 was chosen for having room");
            if std::mem::replace(&mut self.words[4 * slot + position], scalar) != scalar {
                self.slots.entry(scalar).or_default().push(slot);
            }
            *lane = position as u8;
        }
        if !self.vector(slot).contains(&UniformWord::Unused) {
            self.open.retain(|&open| open != slot);
        }
        (slot, lanes)
    }

    fn add_slot(&mut self) -> usize {
        self.open.push(self.slot_count());
        self.words.extend([UniformWord::Unused; 4]);
        self.slot_count() - 1
    }
}

/// One place for each scalar, given out in the order in which the scheduler asks.
#[derive(Clone)]
pub struct FixedScalars {
    pub image: Image,
    uniforms: PrimaryMap<UniformId, UniformWord>,
}

impl FixedScalars {
    pub fn new(program: &Program) -> Self {
        let mut image = Image::new(&program.layout.uniforms);
        // Mesa's driver overwrites the spare lanes of the uniforms.
        if program.interface.is_like_mesa() {
            image.open.clear();
        }
        Self { image, uniforms: program.uniforms.clone() }
    }

    /// The vec4 and lane of a constant or uniform.
    pub fn place(&mut self, source: Source) -> (u16, u8) {
        let (slot, lanes) = self.image.pack(&[uniform_word(&self.uniforms, source)]);
        (slot as u16, lanes[0])
    }
}
