//! Rejects operations that fit no group, not even an empty one. Text can contain them, though
//! instruction selection never produces them.

use view::Rule;

use super::Parsed;
use crate::ir::{Alu, Operand, Source};
use crate::isa::rules;
use crate::schedule::Usage;

/// Checks operations that stay together in every schedule: one operation, or all the slots that one
/// spans.
pub fn check(alus: &[Alu]) -> Parsed<()> {
    let broken = |rule: &Rule| format!("this breaks the rule {}: {}", rule.name, rule.explanation);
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
            return Err(broken(&rules::INTERPOLATION));
        }
    }
    Ok(())
}
