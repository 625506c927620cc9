//! Distributes a product over a sum or a select, where that replaces two dependent operations with
//! one and keeps the result.

use base::trace::{Context, Pass, PassResult};

use super::definitions::{Definitions, fits};
use crate::ir::{Alu, Inst, Program, Source};
use crate::isa::Opcode;

pub const DISTRIBUTE: Pass<Program> = Pass::simplifying(
    "distribute_products",
    "Turns (x + 3) * 8 into one multiply-add, and a scaled select of two constants into one select.",
    run,
);

/// Only constants up to this magnitude are multiplied together. Their product cannot overflow.
const MODERATE: f32 = 1024.0;

fn run(program: &mut Program, context: &mut Context) -> PassResult {
    let definitions = Definitions::new(program);
    let mut changed = false;
    for position in 0..program.insts.len() {
        let Inst::Alu(outer @ Alu { op: Opcode::MulIeee, scale: 0, exact: false, .. }) =
            program.insts[position]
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

/// Merges `inner` into `outer`, which multiplies the result of `inner` by `factor`.
fn distribute(mut outer: Alu, inner: Alu, factor: Source) -> Option<Alu> {
    let ([a, b, c], scale) = (inner.operands, moderate(factor)?);
    let scaled = |term| Some(Source::float(moderate(term)? * scale));
    match inner.op {
        // Any other factor would round the two terms before they cancel.
        Opcode::Add if libm::frexpf(scale).0.abs() == 0.5 && scale.abs() >= 1.0 => {
            let split = |rest, term| Some((rest, scaled(term)?));
            let (rest, product) = split(a, b).or_else(|| split(b, a))?;
            outer.rewrite(Opcode::MulAddIeee, &[rest, factor, product]);
        }
        // An integer opcode has no clamp, so the constants are clamped instead.
        Opcode::CndEInt if outer.clamp => {
            let clamped = |term| {
                let product = moderate(term)? * scale;
                Some(Source::float(if product > 0.0 { product.min(1.0) } else { 0.0 }))
            };
            outer.rewrite(inner.op, &[a, clamped(b)?, clamped(c)?]);
            outer.clamp = false;
        }
        Opcode::CndE | Opcode::CndGt | Opcode::CndGe | Opcode::CndEInt => {
            outer.rewrite(inner.op, &[a, scaled(b)?, scaled(c)?]);
        }
        _ => return None,
    }
    Some(outer)
}
