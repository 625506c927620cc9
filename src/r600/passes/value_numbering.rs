//! Value numbering. It finds repeats that NIR cannot see, because constants and signs have only now
//! become plain operands.

use base::trace::Pass;
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::copy_forward::substitute;
use super::definitions::is_constant;
use crate::ir::{Alu, Flow, Inst, Kind, Operand, Program, Source, Value};
use crate::isa::Opcode;

pub const NUMBER_VALUES: Pass<Program> = Pass::simplifying(
    "number_values",
    "Reuses the result of an earlier operation that is the same, or differs only in sign.",
    |program, _| Ok(run(program)),
);

type Key = (Opcode, [u64; 3], bool, u8);

fn run(program: &mut Program) -> bool {
    let mut known: FxHashMap<Key, (Source, usize)> = FxHashMap::default();
    known.reserve(program.insts.len());
    let mut repeats: Vec<Option<Source>> = vec![None; program.values.len()];
    // A result can be reused while the arm or loop that made it is open.
    let (mut is_open, mut regions) = (vec![true], vec![0]);
    let (mut insts, mut changed) = (std::mem::take(&mut program.insts), false);
    for inst in &mut insts {
        changed |= substitute(program, inst.alus_mut(), |value| repeats[value.index()]);
        match inst {
            Inst::Flow(flow, _) => {
                if matches!(flow, Flow::Else | Flow::EndIf | Flow::EndLoop) {
                    regions.pop().into_iter().for_each(|closed| is_open[closed] = false);
                }
                if matches!(flow, Flow::If | Flow::Else | Flow::Loop) {
                    regions.push(is_open.len());
                    is_open.push(true);
                }
            }
            Inst::Alu(alu) => {
                let Some(dest) = plain_result(program, alu) else { continue };
                let (key, negate) = canonical(alu);
                let own = (Source { negate, ..dest.into() }, regions.last().copied().unwrap_or(0));
                let entry = known.entry(key).or_insert(own);
                // a - a is +0, so the negation of the opposite difference would be -0.
                let loses_zero_sign = alu.exact && alu.op == Opcode::Add && entry.0.negate;
                if !is_open[entry.1] || loses_zero_sign {
                    *entry = own;
                } else if *entry != own {
                    let earlier = if negate { entry.0.negated() } else { entry.0 };
                    repeats[dest.index()] = Some(earlier);
                }
            }
            _ => {}
        }
    }
    program.insts = insts;
    changed
}

/// The result of an operation that depends on its operands alone, and may go anywhere.
fn plain_result(program: &Program, alu: &Alu) -> Option<Value> {
    let is_free = |&dest: &Value| program[dest].kind == Kind::Ssa && !program[dest].grouped;
    let is_fixed = |source: &Source| is_constant(program, source.operand);
    let dest = alu.dest.filter(is_free)?;
    (alu.copied().is_none() && alu.sources().iter().all(is_fixed)).then_some(dest)
}

/// The operation in a standard form, and whether that form's result is the negation of its own.
fn canonical(alu: &Alu) -> (Key, bool) {
    use Opcode::*;
    let mut operands = alu.operands;
    let commutes = matches!(
        alu.op,
        Add | MulIeee | MaxDx10 | MinDx10 | AddInt | AndInt | OrInt | XorInt | MulloInt
    );
    if commutes && order(operands[0].operand) > order(operands[1].operand) {
        operands.swap(0, 1);
    }
    let [a, b, _] = &mut operands;
    let negate = match alu.op {
        _ if alu.clamp => false,
        MulIeee | RecipIeee => std::mem::take(&mut a.negate) != std::mem::take(&mut b.negate),
        // The sign of a zero sum may differ.
        Add if a.negate && !alu.exact => {
            (*a, *b) = (a.negated(), b.negated());
            true
        }
        _ => false,
    };
    ((alu.op, operands.map(packed), alu.clamp, alu.scale), negate)
}

/// Packs a source into one number, which is quicker to hash than its fields.
fn packed(Source { operand, absolute, negate, .. }: Source) -> u64 {
    let (kind, detail, number) = match operand {
        Operand::Value(value) => (0, 0, value.as_u32()),
        Operand::Indexed(value) => (1, 0, value.as_u32()),
        Operand::Constant { buffer, index } => (2, buffer, index),
        Operand::Bits(bits) => (3, 0, bits),
        Operand::Parameter { index, channel } => (4, channel, index.into()),
        Operand::Queue => (5, 0, 0),
    };
    let flags = u32::from_le_bytes([kind, detail, absolute.into(), negate.into()]);
    u64::from(flags) << 32 | u64::from(number)
}

fn order(operand: Operand) -> (u8, u32) {
    match operand {
        Operand::Value(value) => (0, value.as_u32()),
        Operand::Constant { buffer, index } => (1 + buffer, index),
        Operand::Bits(bits) => (u8::MAX, bits),
        _ => (u8::MAX, 0),
    }
}
