//! The format, the legality checker and the simulator, on words that no compiler made.

use backend::{Backend, ImportedWords};
use base::machine::{Fault, Interface, Layout, State};
use base::source::{Sources, Span, Stage};
use base::trace::Origins;
use half::f16;
use proptest::collection::vec;
use proptest::prelude::*;
use view::{GridRow, Rule};

use super::super::isa::{self, *};
use super::simulate;

const CONST0: u8 = 12;

fn read(register: u8) -> Operand {
    Operand { register, selectors: IDENTITY, ..Operand::default() }
}

fn lane(register: u8, lane: u8) -> Operand {
    Operand { selectors: [lane; 4], ..read(register) }
}

fn alu(unit: Unit, opcode: Opcode, (register, mask): (u8, u8), a: Operand, b: Operand) -> Alu {
    let destination = Lanes { register, mask };
    Alu { number: opcode.number(unit).unwrap(), a, b, destination, ..Alu::default() }
}

fn compute(unit: Unit, opcode: Opcode, to: (u8, u8), a: Operand, b: Operand) -> (Unit, Operation) {
    (unit, Operation::Alu(alu(unit, opcode, to, a, b)))
}

fn copy(unit: Unit, to: (u8, u8), from: Operand) -> (Unit, Operation) {
    compute(unit, Opcode::Mov, to, from, Operand::default())
}

fn constants(values: [f32; 4]) -> (Unit, Operation) {
    (Unit::Constant0, Operation::Constant(values.map(|value| f16::from_f32(value).to_bits())))
}

fn store(register: u8) -> (Unit, Operation) {
    let address = Address { lanes: 4, index: -1, offset: None };
    (Unit::Store, Operation::Store(Access { memory: Access::STACK, address, data: read(register) }))
}

fn branch(condition: Condition, target: i32, target_count: u8) -> (Unit, Operation) {
    (
        Unit::Branch,
        Operation::Branch(Branch { condition, target, target_count, ..Branch::default() }),
    )
}

fn instruction(operations: &[(Unit, Operation)]) -> Instruction {
    let mut instruction = Instruction { prefetch: true, next_count: 19, ..Instruction::default() };
    operations
        .iter()
        .for_each(|&(unit, operation)| instruction.operations[unit as usize] = Some(operation));
    instruction
}

fn last(operations: &[(Unit, Operation)]) -> Instruction {
    Instruction { stop: true, ..instruction(operations) }
}

fn assemble(instructions: &[Instruction]) -> Vec<u32> {
    let mut dwords = Vec::new();
    instructions.iter().for_each(|instruction| encode(instruction, &mut dwords));
    dwords
}

fn color(instructions: &[Instruction]) -> [Option<f32>; 4] {
    simulate(&assemble(instructions), 0, &[], [0.0; 4]).unwrap().1
}

#[track_caller]
fn assert_breaks(rule: &Rule, dwords: &[u32]) {
    let broken: Vec<_> = violations(dwords).into_iter().map(|violation| violation.rule).collect();
    assert_eq!(broken, std::slice::from_ref(rule));
}

#[test]
fn a_scalar_add_has_its_bits_in_their_places() {
    let add = instruction(&[compute(Unit::ScalarAdd, Opcode::Add, (1, 1), lane(1, 1), lane(3, 1))]);
    let dwords = assemble(&[Instruction { next_count: 4, ..add }]);
    assert_eq!(dwords, [2 | 1 << 13 | 4 << 19 | 1 << 25, 5 | 13 << 8 | 4 << 16 | 1 << 22]);
    let listing = disassemble(&decode(&dwords).unwrap(), &dwords, |_, _| None);
    assert_eq!(
        listing.to_string(),
        "add.s1 $1.x $1.y $3.y {control.next_count=4 control.prefetch=1}\n"
    );
}

#[test]
fn broken_framing_and_control_are_named() {
    let legal = assemble(&[last(&[store(0)])]);
    assert_eq!(violations(&legal), []);
    assert_breaks(rules::LENGTH, &legal[..2]);
    assert_breaks(rules::LENGTH, &[legal[0] + 1, legal[1], legal[2], 0]);
    assert_breaks(rules::RESERVED_BITS, &[legal[0], legal[1], legal[2] | 1 << 31]);
    assert_breaks(rules::FALLS_OFF, &assemble(&[instruction(&[])]));
    let unannounced = Instruction { next_count: 2, ..instruction(&[]) };
    assert_breaks(rules::PREFETCH, &assemble(&[unannounced, last(&[store(0)])]));
    for (target, count) in [(1, 4), (0, 3)] {
        let jump = instruction(&[branch(Condition::ALWAYS, target, count)]);
        assert_breaks(rules::BRANCH_TARGET, &assemble(&[jump]));
    }
    assert_breaks(rules::STOP_AND_BRANCH, &assemble(&[last(&[branch(Condition::LESS, 0, 4)])]));
}

#[test]
fn broken_rules_inside_an_instruction_are_named() {
    use Unit::*;
    let check = |rule, operations: &[_]| assert_breaks(rule, &assemble(&[last(operations)]));
    let add = alu(VectorAdd, Opcode::Add, (0, 15), read(0), read(1));
    check(rules::REGISTER_NUMBER, &[copy(VectorAdd, (6, 15), read(0))]);
    check(rules::REGISTER_NUMBER, &[copy(VectorAdd, (0, 15), read(11))]);
    check(rules::UNKNOWN_OPCODE, &[(ScalarAdd, Operation::Alu(Alu { number: 16, ..add }))]);
    check(rules::PIPELINE_REGISTER, &[copy(VectorAdd, (0, 15), read(CONST0))]);
    check(rules::PIPELINE_REGISTER, &[constants([0.0; 4]), store(CONST0)]);
    check(rules::FORWARDING, &[(VectorAdd, Operation::Alu(Alu { forwarded: true, ..add }))]);
    check(rules::FORWARDING, &[compute(VectorAdd, Opcode::Select, (0, 15), read(0), read(1))]);
    check(rules::SYNC, &[compute(VectorAdd, Opcode::Ddx, (0, 15), read(0), read(1))]);
    check(
        rules::WRITE_CONFLICT,
        &[copy(VectorAdd, (0, 3), read(1)), copy(ScalarAdd, (0, 2), lane(1, 0))],
    );
    check(rules::COMBINER_RESULT, &[copy(Combine, (2, 4), lane(1, 0)), store(2)]);
    check(rules::UNUSED_PRODUCT, &[copy(VectorMultiply, (0, 0), read(1))]);
    let fetch = last(&[(Texture, Operation::Texture(isa::Texture::default()))]);
    assert_breaks(rules::COORDINATE, &assemble(&[Instruction { sync: true, ..fetch }]));
}

#[test]
fn a_unit_sees_earlier_stages_but_not_its_own() {
    use Unit::*;
    let start =
        instruction(&[constants([1.0, 2.0, 3.0, 4.0]), copy(VectorAdd, (0, 15), read(CONST0))]);
    let chain = last(&[
        compute(VectorMultiply, Opcode::Mul, (0, 1), lane(0, 1), lane(0, 2)),
        copy(ScalarMultiply, (0, 2), lane(0, 0)),
        compute(ScalarAdd, Opcode::Add, (0, 4), lane(0, 0), lane(0, 1)),
        compute(Combine, Opcode::Exp2, (0, 8), lane(0, 2), Operand::default()),
    ]);
    assert_eq!(color(&[start, chain]), [6.0, 1.0, 7.0, 128.0].map(Some));
}

#[test]
fn arithmetic_is_half_precision_and_functions_round_down() {
    use Unit::*;
    let halved = Alu {
        number: 7,
        ..alu(ScalarMultiply, Opcode::Mul, (0, 2), lane(CONST0, 2), lane(CONST0, 1))
    };
    let program = last(&[
        constants([2048.0, 1.0, 6.2e-5, 5.0]),
        compute(VectorAdd, Opcode::Add, (0, 1), lane(CONST0, 0), lane(CONST0, 1)),
        (ScalarMultiply, Operation::Alu(halved)),
        compute(Combine, Opcode::Rsqrt, (0, 4), lane(CONST0, 3), Operand::default()),
    ]);
    // 1 / sqrt(5) is 1831.8 / 4096. The last lane is never written.
    assert_eq!(color(&[program]), [Some(2048.0), Some(0.0), Some(1831.0 / 4096.0), None]);
}

#[test]
fn faults_and_discards_stop_the_thread() {
    let run =
        |instructions: &[_]| simulate(&assemble(instructions), 0, &[], [0.0; 4]).map(|it| it.0);
    let undecided = instruction(&[branch(Condition::LESS, 0, 4)]);
    assert_eq!(run(&[undecided]), Err(Fault::PoisonBranch { at: 0 }));
    assert!(matches!(run(&[instruction(&[])]), Err(Fault::Illegal { .. })));
    let discard = Branch { discard: true, condition: Condition::ALWAYS, ..Branch::default() };
    assert_eq!(run(&[last(&[(Unit::Branch, Operation::Branch(discard))])]), Ok(State::Discarded));
}

#[test]
fn the_grid_tells_a_read_of_depth_from_one_of_colour() {
    let depth = Access { memory: Access::FRAMEBUFFER_DEPTH, ..Access::default() };
    let words = ImportedWords {
        dwords: assemble(&[last(&[(Unit::Store, Operation::Store(depth))])]),
        layout: Layout::default(),
        interface: Interface::new(Stage::Fragment, Default::default()),
    };
    let mut origins = Origins::default();
    let code = crate::PixelProcessor.load(words, &mut |_, _| origins.synthetic()).unwrap();
    let GridRow::Word { cells, .. } = code.schedule().rows.remove(0) else { panic!("a band") };
    assert_eq!(cells[Unit::Store as usize].as_ref().unwrap().text, "fb_depth");
}

#[test]
fn the_assembler_refuses_what_a_field_would_lose() {
    let assembled = |text: &str| {
        let file = Sources::default().add("test", text);
        isa::assemble(&backend::log::lines(text, Span { file, start: 0, end: text.len() as u32 }))
    };
    for (held, lost) in
        [("load.v $0 0+$1.x", "load.v $0 0+^uniform.x"), ("branch 67108863", "branch 67108864")]
    {
        assert!(assembled(held).is_ok(), "{held}");
        assert!(assembled(lost).is_err(), "{lost}");
    }
}

/// Random bits, framed as one instruction that stops.
fn any_instruction() -> impl Strategy<Value = Vec<u32>> {
    (0u32..1 << Unit::COUNT, vec(any::<u32>(), 18)).prop_map(|(present, mut dwords)| {
        let units = Unit::ALL.into_iter().filter(|&unit| present >> unit as u32 & 1 != 0);
        let length = units.map(Unit::bits).sum::<u32>().div_ceil(32);
        dwords.truncate(length as usize);
        dwords.insert(0, (length + 1) | 1 << 5 | present << 7);
        dwords
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(400),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn decoding_loses_nothing_that_encoding_keeps(dwords in any_instruction()) {
        let first = decode(&dwords).unwrap().remove(0).instruction;
        let encoded = assemble(std::slice::from_ref(&first));
        let again = decode(&encoded).unwrap().remove(0);
        prop_assert!(!again.has_stray_bits);
        prop_assert_eq!(&again.instruction, &first);
        let fields = bit_fields(&first, |_| None);
        prop_assert!(fields.windows(2).all(|pair| pair[0].low_bit + pair[0].width <= pair[1].low_bit));
    }

    #[test]
    fn words_that_fault_for_their_own_sake_break_a_rule(dwords in any_instruction()) {
        let program = decode(&dwords).unwrap();
        let text = disassemble(&program, &dwords, |_, _| None).to_string();
        prop_assert!(backend::assembly::split_lost_bits(&text).0.trim_end().ends_with("stop"));
        if let Err(Fault::Illegal { .. }) = simulate(&dwords, 0, &[1.0; 8], [0.5; 4]) {
            prop_assert!(!violations(&dwords).is_empty() || text.contains("fb_"), "{}", text);
        }
    }
}
