//! Keeps a word to the forms that Mesa's code shows. `isa::forms` checks the result on its own terms.

use super::state::State;
use super::word::{Entry, Route, Word, Work};
use crate::isa::Unit;
use crate::regalloc::LaneSet;

/// Whether an entry takes a value from the pipeline register of `unit`.
fn takes(entry: &Entry, unit: Unit) -> bool {
    let is_save = matches!(entry.work, Work::Save(_, from) if from == unit);
    entry.unit.is_some() && (is_save || entry.routes.contains(&Route::Pipeline(unit)))
}

impl State<'_> {
    /// Whether the units of a word, which have all been assigned, work together in a rare way.
    pub fn has_rare_form(&self, word: &Word) -> bool {
        let in_unit = |unit| word.in_unit(unit).map(|index| &word.entries[index]);
        let texel_readers = word.entries.iter().filter(|entry| takes(entry, Unit::Texture));
        let shares_texel = texel_readers.count() > 1
            || in_unit(Unit::Combine).is_some_and(|it| takes(it, Unit::Texture));
        let has_rare_branch = in_unit(Unit::Branch).is_some_and(|branch| {
            in_unit(Unit::Combine).is_some()
                || takes(branch, Unit::Texture)
                || takes(branch, Unit::Load)
        });
        let passes_in_register = |writer: Unit, reader: Unit| {
            let written = in_unit(writer).filter(|it| !it.forwards).and_then(|it| it.write);
            written.zip(in_unit(reader)).is_some_and(|(written, reader)| {
                reader
                    .registers_read()
                    .any(|it| it.value == written.value && it.lanes & written.lanes != 0)
            })
        };
        let has_product_in_register =
            [Unit::VectorMultiply, Unit::ScalarMultiply].into_iter().any(|multiplier| {
                [Unit::VectorAdd, Unit::ScalarAdd]
                    .into_iter()
                    .any(|adder| passes_in_register(multiplier, adder))
            });
        shares_texel || has_rare_branch || has_product_in_register
    }

    /// The lanes that earlier stages write, and that other units of the entry's own stage read.
    pub fn lanes_mesa_avoids(&self, word: &Word, index: usize) -> LaneSet {
        let (stage, mut lanes) = (word.entries[index].stage(), LaneSet::default());
        for (_, other) in word.entries.iter().enumerate().filter(|&(it, _)| it != index) {
            if other.stage() == stage {
                other.registers_read().for_each(|used| lanes |= self.lanes_in(word, used));
            } else if other.stage() < stage
                && !other.forwards
                && let Some(written) = other.write
            {
                lanes |= self.lanes_in(word, written);
            }
        }
        lanes
    }
}
