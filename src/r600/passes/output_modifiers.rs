//! Folds clamps, and multiplications by 2, 4 and a half, into the operation that makes their operand.

use base::trace::{Context, Pass, PassResult};
use cranelift_entity::EntityRef;

use super::definitions::{Definitions, block_numbers, fits};
use crate::ir::{Alu, Inst, Program, Source};
use crate::isa::Opcode;

pub const FOLD_OUTPUT_MODIFIERS: Pass<Program> = Pass::optional(
    "fold_modifiers",
    "Folds clamps, negations and scaling by 2, 4 or a half into the operation before them.",
    run,
);

fn run(program: &mut Program, context: &mut Context) -> PassResult {
    let (definitions, blocks) = (Definitions::new(program), block_numbers(program));
    let mut uses = program.use_counts();
    // Multiplies that were fused away are still in the list, and their reads must not count.
    for inst in program.insts.iter().rev() {
        if let Inst::Alu(alu @ Alu { dest: Some(dest), .. }) = inst
            && program[*dest].is_constant()
            && uses[dest.index()] == 0
        {
            alu.for_each_read(|value, _| uses[value.index()] -= 1);
        }
    }
    let mut changed = false;
    for position in 0..program.insts.len() {
        let Inst::Alu(outer) = program.insts[position] else { continue };
        let single_use_producer = |source: Source| {
            let value = source.value().filter(|value| uses[value.index()] == 1)?;
            definitions.position(value).filter(|&it| blocks[it] == blocks[position])?;
            definitions.movable(program, source)
        };
        let is_allowed = |(folded, inner): &(Alu, Alu)| {
            folded.op == inner.op || !program.interface.is_like_mesa()
        };
        let folded = fold_into_producer(outer, single_use_producer).filter(is_allowed);
        if let Some((mut folded, inner)) = folded.filter(|(folded, _)| fits(program, &[*folded])) {
            folded.origin = context.origins.merge(inner.origin, outer.origin);
            (program.insts[position], changed) = (Inst::Alu(folded), true);
        } else if let Some((source, scale)) = as_modifier(outer).filter(|it| matches!(it.1, 1 | 2))
        {
            // A move's scale needs no literal. A half is inline, and as a product it can start a chain.
            let mut scaled = Alu { scale, ..outer };
            scaled.rewrite(Opcode::Mov, &[source]);
            (program.insts[position], changed) = (Inst::Alu(scaled), true);
        }
    }
    Ok(changed)
}

/// If the operation is equivalent to a scaled move, apart from its clamp, returns that move's
/// operand and scale.
fn as_modifier(alu: Alu) -> Option<(Source, u8)> {
    let [a, b, _] = alu.operands;
    let scaled = |source: Source, factor: Source| {
        let factor = f32::from_bits(factor.known_bits()?);
        let scale = [2.0, 4.0, 0.5].iter().position(|&it| it == factor.abs())?;
        Some((if factor < 0.0 { source.negated() } else { source }, 1 + scale as u8))
    };
    match alu.op {
        _ if alu.index.is_some() => None,
        Opcode::Mov => Some((a, alu.scale)),
        _ if alu.scale != 0 => None,
        Opcode::MulIeee => scaled(a, b).or_else(|| scaled(b, a)),
        Opcode::Add if a == b => Some((a, 1)),
        _ => None,
    }
}

/// Folds `outer` into the producer of its operand as modifiers. Returns the result and that
/// producer.
fn fold_into_producer(
    outer: Alu,
    single_use_producer: impl Fn(Source) -> Option<Alu>,
) -> Option<(Alu, Alu)> {
    let (source, scale) = as_modifier(outer)?;
    let inner =
        single_use_producer(source).filter(|inner| inner.op.gives_float() && !source.absolute)?;
    let changes_value = scale != 0 || source.negate;
    if !(changes_value || outer.clamp) || (changes_value && inner.clamp) {
        return None;
    }
    let mut folded =
        Alu { dest: outer.dest, clamp: outer.clamp, exact: outer.exact | inner.exact, ..inner };
    if source.negate && !negate(&mut folded) {
        return None;
    }
    match (scale, folded.op) {
        (0, _) => {}
        // The scaled forms take 0 times anything as 0, which a constant factor rules out.
        (_, Opcode::MulAddIeee) if !folded.exact && folded.operands[..2].iter().any(is_normal) => {
            folded.op =
                [Opcode::MulAddM2, Opcode::MulAddM4, Opcode::MulAddD2][usize::from(scale) - 1];
        }
        (_, op) if op.is_op3() || inner.scale != 0 => return None,
        _ => folded.scale = scale,
    }
    Some((folded, inner))
}

fn is_normal(source: &Source) -> bool {
    source.known_bits().is_some_and(|bits| f32::from_bits(bits).is_normal())
}

/// Negates an operation's result by negating operands, and returns whether that was possible. A sum
/// of zero keeps its sign, so exact sums are left alone.
fn negate(alu: &mut Alu) -> bool {
    let operands: &[usize] = match alu.op {
        Opcode::Mov | Opcode::MulIeee | Opcode::RecipIeee => &[0],
        Opcode::Add if !alu.exact => &[0, 1],
        Opcode::MulAddIeee if !alu.exact => &[0, 2],
        Opcode::CndE | Opcode::CndGt | Opcode::CndGe => &[1, 2],
        _ => return false,
    };
    operands.iter().for_each(|&index| alu.operands[index] = alu.operands[index].negated());
    true
}
