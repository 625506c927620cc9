//! Forward copy propagation, which also folds `neg` and `abs` into the operands that read them.

use base::trace::{Pass, Settings};
use cranelift_entity::EntityRef;

use super::definitions::{fits, is_constant};
use crate::faults;
use crate::ir::{Alu, Inst, Kind, Operand, Program, Source, Value};
use crate::isa::{Inline, Opcode};

pub const PROPAGATE_FORWARD: Pass<Program> = Pass::optional(
    "copy_prop_forward",
    "Reads through moves, so that uniforms, negations and magnitudes become operands.",
    |program, context| Ok(run(program, &context.settings)),
);

fn run(program: &mut Program, settings: &Settings) -> bool {
    let mut copies: Vec<Option<Source>> = vec![None; program.values.len()];
    let mut insts = std::mem::take(&mut program.insts);
    let mut changed = false;
    for inst in &mut insts {
        changed |= substitute(program, inst.alus_mut(), |value| copies[value.index()]);
        for alu in inst.alus_mut() {
            if let Some(Operand::Value(index)) = alu.index
                && let Some(copy) = copies[index.index()].filter(|copy| !copy.has_modifier())
            {
                (alu.index, changed) = (Some(copy.operand), true);
            }
            changed |= inline_negatives(alu);
        }
        if let Inst::Alu(alu) = inst
            && let (Some(dest), Some(source)) = (alu.dest, alu.copied())
            && program[dest].kind == Kind::Ssa
            && is_constant(program, source.operand)
        {
            let absolute = source.absolute && !settings.has(faults::LOST_MAGNITUDE);
            copies[dest.index()] = Some(Source { absolute, ..source });
        }
    }
    program.insts = insts;
    changed
}

/// Replaces each read of a value by what `copy_of` gives, wherever the result can be encoded.
pub fn substitute(
    program: &Program,
    alus: &mut [Alu],
    copy_of: impl Fn(Value) -> Option<Source>,
) -> bool {
    let mut changed = false;
    for slot in 0..alus.len() {
        for index in 0..alus[slot].op.operands() {
            let old = alus[slot].operands[index];
            let Some(copy) = old.value().and_then(&copy_of) else { continue };
            alus[slot].operands[index] = old.around(copy);
            if fits(program, alus) {
                changed = true;
            } else {
                alus[slot].operands[index] = old;
            }
        }
    }
    changed
}

/// Moves a float's sign to the modifier, which makes -1.0 and -0.5 inline and lets opposite
/// literals share a dword.
fn inline_negatives(alu: &mut Alu) -> bool {
    const SIGN: u32 = 1 << 31;
    if !alu.op.reads_float() {
        return false;
    }
    // A move's operand may be an integer, which is clearer as it stands.
    let is_move = alu.op == Opcode::Mov;
    let mut changed = false;
    for source in alu.sources_mut() {
        let Some(bits) = source.known_bits() else { continue };
        let magnitude = f32::from_bits(bits & !SIGN);
        let gains =
            magnitude.is_normal() && (!is_move || Inline::from_bits(bits & !SIGN).is_some());
        let plain = if gains && bits & SIGN != 0 {
            Source::float(magnitude).negated()
        } else {
            Source::bits(bits)
        };
        changed |= std::mem::replace(source, plain) != plain;
    }
    changed
}
