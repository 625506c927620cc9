//! Distributes a product over a sum or a select, where that replaces two dependent operations with
//! one.

use base::trace::{Context, Pass, PassResult};

use super::definitions::{Definitions, fits};
use crate::ir::{Alu, Inst, Program, Source};
use crate::isa::Opcode;

pub const DISTRIBUTE: Pass<Program> = Pass::simplifying(
    "distribute_products",
    "Turns (1 - t) * a and (x + 3) * 5 into one multiply-add, and a product with 0 or 1 into a select.",
    run,
);

/// Only constants up to this magnitude are multiplied together. Their product cannot overflow, and
/// they are too small to be a trick for rounding.
const MODERATE: f32 = 1024.0;

fn run(program: &mut Program, context: &mut Context) -> PassResult {
    let definitions = Definitions::new(program);
    let mut changed = false;
    for position in 0..program.insts.len() {
        let Inst::Alu(
            outer @ Alu { op: Opcode::MulIeee | Opcode::MulAddIeee, scale: 0, exact: false, .. },
        ) = program.insts[position]
        else {
            continue;
        };
        let through = |side: usize| {
            let read = outer.operands[side];
            let inner = definitions.movable(program, read)?;
            if read.absolute || inner.exact || inner.modifies_result() {
                return None;
            }
            let factor = read.around(outer.operands[1 - side]);
            let merged = distribute(outer, inner, factor).filter(|it| fits(program, &[*it]))?;
            Some(Alu { origin: inner.origin, ..merged })
        };
        if let Some(mut merged) = (0..2).find_map(through) {
            merged.origin = context.origins.merge(outer.origin, merged.origin);
            (program.insts[position], changed) = (Inst::Alu(merged), true);
        }
    }
    Ok(changed)
}

fn moderate(source: Source) -> Option<f32> {
    source.known_bits().map(f32::from_bits).filter(|value| value.abs() <= MODERATE)
}

/// `term * factor`, if that needs no operation.
fn free_product(term: Source, factor: Source) -> Option<Source> {
    match moderate(term)? {
        0.0 => Some(Source::ZERO),
        1.0 => Some(factor),
        -1.0 => Some(factor.negated()),
        term => Some(Source::float(term * moderate(factor)?)),
    }
}

/// Merges `inner` into `outer`, which multiplies the result of `inner` by `factor`.
fn distribute(mut outer: Alu, inner: Alu, factor: Source) -> Option<Alu> {
    let [a, b, c] = inner.operands;
    let addend = (outer.op == Opcode::MulAddIeee).then_some(outer.operands[2]);
    match (inner.op, addend) {
        (Opcode::Add, _) => {
            let split = |rest, term| Some((rest, free_product(term, factor)?));
            let (rest, mut product) = split(a, b).or_else(|| split(b, a))?;
            if let Some(addend) = addend {
                product = Source::float(moderate(product)? + moderate(addend)?);
            }
            outer.rewrite(Opcode::MulAddIeee, &[rest, factor, product]);
        }
        (Opcode::CndE | Opcode::CndGt | Opcode::CndGe, None) => {
            outer.rewrite(inner.op, &[a, free_product(b, factor)?, free_product(c, factor)?]);
        }
        _ => return None,
    }
    Some(outer)
}
