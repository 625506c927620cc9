//! Holds each refusal to the words that were emitted.
//!
//! No word can be encoded that breaks these rules, so the checker never meets them. Forcing the
//! operation in must then find that the field which it needs is taken.

use backend::Code;
use base::source::Stage;
use base::trace::Settings;
use testing::refusals::{Refused, assert_refusals_are_true};

use crate::isa::{
    Destination, FIRST_STORE_COLUMN, Family, Function, Instruction, Opcode, Selector, Unit, decode,
};
use crate::tests::MALI400;

fn is_taken(word: Instruction, unit: Unit) -> bool {
    let shares = word
        .operation(Unit::Mul0)
        .is_some_and(|it| it.opcode.is_ok_and(Opcode::takes_both_multipliers));
    word.operation(unit).is_some() || (unit == Unit::Mul1 && shares)
}

fn is_read(program: &[Instruction], at: usize, is_wanted: impl Fn(Selector) -> bool) -> bool {
    let operations = program.get(at).into_iter().flat_map(|word| word.operations());
    operations.flat_map(|(_, operation)| operation.inputs).any(|input| is_wanted(input.selector))
}

fn lacks_unit(words: &[Instruction], own: Instruction, column: usize) -> bool {
    use Unit::*;
    let taken = |offset: usize, unit| words.get(offset).is_some_and(|&word| is_taken(word, unit));
    let function = |start| {
        taken(start, Complex)
            || taken(start, Mul0)
            || taken(start + 1, Mul0)
            || taken(start + 1, Mul1)
    };
    let unit = Unit::ALL.get(column).copied().filter(|&unit| !own.is_move(unit));
    match unit.and_then(|unit| own.operation(unit)?.opcode.ok()) {
        // A move, or a store that needs one. An adder can move only under some opcodes.
        None => taken(0, Mul0) && taken(0, Mul1) && (taken(0, Add0) || taken(0, Add1)),
        Some(Opcode::PreExp2) => taken(0, Pass) || function(1),
        Some(Opcode::Log2) => function(0) || taken(3, Pass),
        Some(opcode) if Function::of_seed(opcode).is_some() => function(0),
        Some(Opcode::Select) => taken(0, Mul0) || taken(0, Mul1),
        Some(opcode) => {
            Unit::ALL.iter().all(|&it| Family::of(it) != opcode.family() || taken(0, it))
        }
    }
}

fn is_true(program: &[Instruction], refused: &Refused) -> Option<bool> {
    let (at, column) = (refused.word, refused.operation.column);
    let (word, own) = (program[at], program[refused.operation.word]);
    // A function reads its argument in two words.
    let mut reading = at..=at + usize::from(column == Unit::Complex as usize);
    Some(match refused.rule.as_str() {
        "register-latency" => {
            let mut recent = program[at.saturating_sub(2)..=at].iter().flat_map(|it| it.stores());
            recent.any(|store| matches!(store.0, Destination::Register(_)))
        }
        "unit-busy" => lacks_unit(&program[at..], own, column),
        "shared-opcode" => {
            let has_adder = is_taken(word, Unit::Add0) || is_taken(word, Unit::Add1);
            has_adder && word.opcode(Family::Adders) != own.opcode(Family::Adders)
        }
        "store-pair" => {
            let lane = (column - FIRST_STORE_COLUMN) as u8;
            let mut rivals = word.stores().filter(|store| store.1 / 2 == lane / 2);
            rivals.any(|store| store.1 == lane || store.0 != own.destination(lane / 2))
                || word
                    .operation(Unit::Complex)
                    .is_some_and(|it| it.opcode == Ok(Opcode::SetAddress0))
        }
        "read-ports" => {
            let is_port0 = |it| matches!(it, Selector::Port0(_));
            let is_held = |it| matches!(it, Selector::EarlierPort0(_));
            reading.any(|at| is_read(program, at, is_port0) || is_read(program, at + 1, is_held))
        }
        "memory-port" => {
            reading.any(|at| is_read(program, at, |it| matches!(it, Selector::Memory(_))))
        }
        _ => return None,
    })
}

/// Functions, which read their arguments in two words, and outputs that compete for the stores.
const RARE_CASES: &str = "attribute vec4 a, b; varying vec4 c, d, e, f; void main() {
    c = a * b.x; d = a + b.y; e = b * a.z; f = max(a, b.w);
    vec4 p = a * b + a.wzyx; gl_Position = inversesqrt(p) * log2(p.yzwx) + exp2(p.zwxy) / p; }";

#[test]
fn each_refused_operation_finds_its_field_taken() {
    let stage = (MALI400, Stage::Vertex);
    let words = |code: &dyn Code| decode(code.dwords()).unwrap();
    let confirmed =
        assert_refusals_are_true(stage, Settings::default(), RARE_CASES, words, |words, it| {
            is_true(words, it)
        });
    for rule in ["unit-busy", "shared-opcode", "store-pair"] {
        assert!(confirmed.contains_key(rule), "{confirmed:?}");
    }
}
