//! The legality checker. The rules for control flow and fetches are here, and those for ALU groups
//! are in `legality_alu.rs`.

use backend::Violation;
use view::Rule;

use super::fields::{control, export};
use super::{
    Binary, Body, CLAUSE_FETCHES, Control, ControlOp, ExportKind, FIRST_TEMPORARY, Fetch, FetchOp,
    Format, SELECT_NONE, legality_alu, rules,
};

#[derive(Default)]
pub(super) struct Report(Vec<Violation>);

impl Report {
    pub(super) fn require(&mut self, holds: bool, at: u32, rule: &Rule) {
        if !holds && !self.0.last().is_some_and(|last| last.at == at && last.rule == *rule) {
            self.0.push(Violation { at, rule: rule.clone() });
        }
    }
}

/// The rules that a program breaks, each at its dword.
pub fn violations(binary: &Binary) -> Vec<Violation> {
    let mut report = Report::default();
    for (index, control) in binary.controls.iter().enumerate() {
        check_control(binary, index, &mut report);
        match &control.body {
            Body::Alu { locks, groups } => {
                legality_alu::check_clause(binary.chip, locks, groups, &mut report);
            }
            Body::Fetches(fetches) => check_fetches(fetches, &mut report),
            Body::None => {}
        }
    }
    check_stack(binary, &mut report);
    check_exports(&binary.controls, &mut report);
    check_colour_export(&binary.controls, &mut report);
    report.0
}

fn check_control(binary: &Binary, index: usize, report: &mut Report) {
    let (control, at) = (&binary.controls[index], 2 * index as u32);
    let exists = match control.op {
        ControlOp::Vtx => binary.chip.has_vertex_clause,
        ControlOp::End => binary.chip.has_end_instruction,
        _ => true,
    };
    report.require(exists, at, rules::CHIP);
    if matches!(control.op, ControlOp::CallFetchShader | ControlOp::Pop | ControlOp::LoopEnd) {
        report.require(!control.has_end_bit(), at, rules::END_OF_PROGRAM);
    }
    if control.op == ControlOp::AluExtension {
        let next = binary.controls.get(index + 1).map(|next| next.op.format());
        report.require(next == Some(Format::AluClause), at, rules::EXTENSION);
    }
    if control.op.jumps() {
        let target = control.word.get(control::ADDR) as usize;
        let lands = target < binary.controls.len()
            && (target == 0 || binary.controls[target - 1].op != ControlOp::AluExtension);
        report.require(lands, at, rules::JUMP_TARGET);
    }
    report.require(control.sent_registers().all(is_general), at, rules::CLAUSE_TEMPORARY);
}

fn is_general(register: u32) -> bool {
    register < FIRST_TEMPORARY.into()
}

fn check_fetches(fetches: &[Fetch], report: &mut Report) {
    let start = fetches[0].at;
    report.require(start.is_multiple_of(4), start, rules::FETCH_ALIGNMENT);
    report.require(fetches.len() <= CLAUSE_FETCHES, start, rules::CLAUSE_LENGTH);
    let mut written = [0u8; 128];
    for (index, fetch) in fetches.iter().enumerate() {
        let (source, selectors) = fetch.source();
        let (destination, components) = fetch.destination();
        let is_fresh = |&selector: &u8| written[source as usize] >> selector & 1 != 0;
        report.require(!selectors.iter().any(is_fresh), fetch.at, rules::FETCH_DEPENDENCE);
        let general = is_general(source) && is_general(destination);
        report.require(general, fetch.at, rules::CLAUSE_TEMPORARY);
        for (channel, component) in components.into_iter().enumerate() {
            written[destination as usize] |= u8::from(component != SELECT_NONE) << channel;
        }
        let setters: &[FetchOp] = match fetch.op {
            op if op.needs_gradients() => &[FetchOp::SetGradientsH, FetchOp::SetGradientsV],
            FetchOp::GatherOffset | FetchOp::GatherCompareOffset => &[FetchOp::SetOffsets],
            _ => &[],
        };
        let ran = |setter: &FetchOp| fetches[..index].iter().any(|earlier| earlier.op == *setter);
        report.require(setters.iter().all(ran), fetch.at, rules::FETCH_STATE);
    }
}

fn check_stack(binary: &Binary, report: &mut Report) {
    for (index, (pushes, loops)) in binary.nesting().enumerate() {
        let at = 2 * index as u32;
        if binary.controls[index].op == ControlOp::AluPushBefore {
            let rule = if binary.chip.nested_push_erratum {
                rules::NESTED_PUSH
            } else {
                rules::PUSH_AT_BOUNDARY
            };
            report.require(
                !binary.chip.push_before_fails(pushes.max(0) as u32, loops.max(0) as u32),
                at,
                rule,
            );
        }
        let left_open = index + 1 == binary.controls.len() && (pushes, loops) != (0, 0);
        if pushes < 0 || loops < 0 || left_open {
            return report.require(false, at, rules::STACK_BALANCE);
        }
    }
}

fn check_colour_export(controls: &[Control], report: &mut Report) {
    let is_pixel = |it: &Control| {
        it.op.format() == Format::Export && it.word.get(export::TYPE) == ExportKind::Pixel as u32
    };
    let is_colour =
        |it: &Control| is_pixel(it) && it.word.get(export::ARRAY_BASE) != ExportKind::DEPTH_TARGET;
    if let Some(first) = controls.iter().position(is_pixel) {
        report.require(controls.iter().any(is_colour), 2 * first as u32, rules::COLOUR_EXPORT);
    }
}

fn check_exports(controls: &[Control], report: &mut Report) {
    let mut seen = [false; 4];
    for (index, control) in controls.iter().enumerate().rev() {
        if control.op.format() == Format::Export {
            let kind = control.word.get(export::TYPE) as usize;
            let is_last = !std::mem::replace(&mut seen[kind], true);
            let is_done = control.op == ControlOp::ExportDone;
            report.require(is_last == is_done, 2 * index as u32, rules::EXPORT_DONE);
        }
    }
}
