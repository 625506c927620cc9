//! The forms that AMD's manuals allow, but that Mesa's code never shows.

use backend::Violation;
use view::Rule;

use super::fields::export;
use super::{Binary, ControlOp, FetchOp, Instruction, Opcode, Outcome};

/// Mesa ends a clause of vertex fetches after this many.
pub const MESA_VERTEX_FETCHES: usize = 8;

const OPCODE: Rule = Rule::new("rare-opcode", "This opcode is known from AMD's manual.");
const NO_JUMP: Rule = Rule::new(
    "no-jump",
    "No JUMP follows, so the short arm runs even with no lane active. AMD's manual allows that.",
);
const MARK: Rule =
    Rule::new("marked-write", "The write asks to be acknowledged, as AMD's manual requires.");
const LONG_CLAUSE: Rule = Rule::new(
    "long-clause",
    "The clause has more than eight vertex fetches, as AMD's manual allows.",
);

/// The forms of an operation in the clause of control instruction number `index`.
pub fn of_operation(binary: &Binary, index: usize, inst: &Instruction) -> Option<Rule> {
    use Opcode::*;
    match inst.op {
        MulAddM2 | MulAddM4 | MulAddD2 | Fma | BitAlignInt | FltToIntFloor | LogIeee => {
            Some(OPCODE)
        }
        LdsWrite2 | LdsRead2Ret | RecipInt | RecipUint => Some(OPCODE),
        op if op.has_outcome(Outcome::Predicate) => {
            let next = binary.controls.get(index + 1);
            next.is_none_or(|it| it.op != ControlOp::Jump).then_some(NO_JUMP)
        }
        _ => None,
    }
}

pub fn of_program(binary: &Binary) -> Vec<Violation> {
    let mut found = Vec::new();
    for (index, control) in binary.controls.iter().enumerate() {
        let insts = control.groups().iter().flat_map(|group| &group.insts);
        let mut rules: Vec<_> =
            insts.filter_map(|(_, it)| of_operation(binary, index, it)).collect();
        let count =
            |ops: &[FetchOp]| control.fetches().iter().filter(|it| ops.contains(&it.op)).count();
        let others = [
            (MARK, control.op == ControlOp::Scratch && control.word.get(export::MARK) != 0),
            (LONG_CLAUSE, count(&[FetchOp::Vertex]) > MESA_VERTEX_FETCHES),
            (OPCODE, count(&[FetchOp::SampleLevelZero, FetchOp::CompareLevelZero]) > 0),
        ];
        rules.extend(others.into_iter().filter(|&(_, is_used)| is_used).map(|(rule, _)| rule));
        found.extend(rules.into_iter().map(|rule| Violation { at: 2 * index as u32, rule }));
    }
    found
}
