//! Rejects code that breaks a rule of the hardware in every schedule. Text can contain it, though
//! instruction selection never produces it.

use base::source::Diagnostic;
use base::trace::Context;
use cranelift_entity::EntityRef;
use view::Rule;

use super::Parsed;
use crate::ir::{Alu, Inst, Operand, Program, Source};
use crate::isa::{ExportKind, Opcode, Outcome, rules};
use crate::schedule::Usage;

pub fn broken(rule: &Rule) -> String {
    format!("this breaks the rule {}: {}", rule.name, rule.explanation)
}

/// Checks operations that stay together in every schedule: one operation, or all the slots that one
/// spans.
pub fn check(alus: &[Alu]) -> Parsed<()> {
    let mut usage = Usage::default();
    for alu in alus {
        // Flattening fetches constants and indices by moves of their own, so they always fit.
        let mut plain = Alu { index: None, ..*alu };
        for source in plain.sources_mut() {
            if matches!(source.operand, Operand::Constant { .. }) {
                *source = Source::ZERO;
            }
        }
        usage.add(&plain, false).map_err(broken)?;
        for source in alu.sources() {
            if source.has_modifier() && !alu.op.reads_float() {
                return Err(format!("{} reads integers, which take no modifier", alu.op.name()));
            }
            if source.absolute && alu.op.is_op3() {
                return Err(format!("{} cannot take an absolute value", alu.op.name()));
            }
        }
        let is_wired = matches!(alu.operands[1].operand, Operand::Parameter { channel, .. } if channel == alu.slot);
        let partner = alus.iter().find(|other| other.slot == alu.slot ^ 2).unwrap_or(alu);
        let shares_weight = partner.operands[0].operand == alu.operands[0].operand;
        if alu.op.interpolates() && !(is_wired && shares_weight) {
            return Err(broken(rules::INTERPOLATION));
        }
    }
    Ok(())
}

/// Checks the rules that span instructions. The program is flattened, so each operand names its
/// value.
pub fn check_flattened(program: &Program, context: &Context) -> Result<(), Diagnostic> {
    // The block in which each value was given a comparison's mask.
    let (mut masks, mut block) = (vec![None; program.values.len()], 0);
    let (mut depth_export, mut has_colour) = (None, false);
    for inst in &program.insts {
        match inst {
            Inst::Alu(alu) => {
                let reads_mask = alu.operands[0].value().is_some_and(|value| {
                    masks[value.index()]
                        .is_some_and(|it| it == block || program[value].is_constant())
                });
                if alu.op == Opcode::CndE && reads_mask {
                    return Err(context.error(alu.origin, broken(rules::FLOAT_SELECT)));
                }
                let gives_mask =
                    alu.op.has_outcome(Outcome::Mask) || (reads_mask && alu.copied().is_some());
                if let Some(dest) = alu.dest {
                    masks[dest.index()] = gives_mask.then_some(block);
                }
            }
            Inst::Export(export) if export.kind == ExportKind::Pixel => match export.target {
                ExportKind::DEPTH_TARGET => depth_export = Some(export.origin),
                _ => has_colour = true,
            },
            Inst::Flow(..) => block += 1,
            _ => {}
        }
    }
    match depth_export {
        Some(origin) if !has_colour => Err(context.error(origin, broken(rules::COLOUR_EXPORT))),
        _ => Ok(()),
    }
}
