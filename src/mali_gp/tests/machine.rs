//! The encoding, the legality checker and the simulator, on words made by hand.

use base::machine::{
    Binding, Environment, Executor, Fault, Group, Interface, Layout, Location, Scalar, Thread,
    UniformWord, float_lane,
};
use base::source::Stage;
use proptest::prelude::*;
use view::Rule;

use super::super::isa::Selector::{self, *};
use super::super::isa::Unit::{self, *};
use super::super::isa::{
    self, Destination, FIELDS, Field, Input, Instruction, Opcode, Port0 as Vector, field, rules,
};
use super::super::sim::Simulator;

/// Runs words with `attribute` in every attribute, and gives the varyings.
pub fn simulate(
    program: &[Instruction],
    attribute: [f32; 4],
    memory: &[f32],
) -> Result<Vec<[Option<f32>; 4]>, Fault> {
    let binding = |index: u16| {
        let (slot, lane) = (index / 4, (index % 4) as u8);
        Binding {
            location: Location(slot),
            component: lane,
            slot: slot.into(),
            lane,
            scalar: Scalar::Float,
        }
    };
    let layout = Layout {
        uniforms: memory.iter().map(|value| UniformWord::Constant(value.to_bits())).collect(),
        inputs: (0..64).map(binding).collect(),
        outputs: (0..64).map(binding).collect(),
        ..Layout::default()
    };
    let interface = Interface::new(Stage::Vertex, Default::default());
    let mut group = Group { threads: vec![Thread::default()], ..Group::default() };
    (0..16).for_each(|slot| group.threads[0].inputs[Location(slot)] = attribute.map(float_lane));
    let (simulator, environment) =
        (Simulator::new(program, &layout, &interface), Environment::default());
    let mut invocation = simulator.start(&environment);
    invocation.restart(1);
    invocation.resume(&mut group)?;
    let varying =
        |slot| group.threads[0].outputs[Location(slot)].map(|lane| lane.map(f32::from_bits));
    Ok((0..16).map(varying).collect())
}

const NOP: Instruction = Instruction::EMPTY;

impl Instruction {
    fn with(mut self, unit: Unit, opcode: Opcode, selectors: &[Selector]) -> Self {
        let inputs: Vec<Input> = selectors.iter().map(|&selector| selector.into()).collect();
        self.set_operation(unit, opcode, &inputs);
        self
    }

    fn with_field(mut self, field: &Field, value: u32) -> Self {
        self.set(field, value);
        self
    }

    /// Stores the pass unit's result to lane x.
    fn storing(mut self, destination: Destination) -> Self {
        self.set_store(destination, 0, Pass);
        self
    }

    fn branching(mut self, target: usize) -> Self {
        self.set_branch(target);
        self
    }
}

fn pass(source: Selector) -> Instruction {
    NOP.with(Pass, Opcode::PassMove, &[source])
}

/// Brings lane `lane` of the attribute to the pass unit.
fn fetch(lane: u8) -> Instruction {
    let mut word = pass(Port0(lane));
    word.set_port0(Vector::Attribute(0));
    word
}

fn emit(source: Selector) -> Instruction {
    pass(source).storing(Destination::Varying(0))
}

fn result(program: &[Instruction]) -> Result<Option<f32>, Fault> {
    Ok(simulate(program, [4.0, 1.0, 0.0, 2.5], &[0.0, 0.0, 0.0, 0.0, 7.0])?[0][0])
}

/// The first two words of a function of the attribute's x, with `last` as complex1's argument.
fn group(seed: Opcode, last: Selector) -> [Instruction; 2] {
    let start =
        fetch(1).with(Complex, seed, &[Port0(0)]).with(Mul0, Opcode::Complex2, &[Port0(0); 2]);
    let (seed, helper) = (Forward(Complex, 1), Forward(Mul0, 1));
    [start, NOP.with(Mul0, Opcode::Complex1, &[seed, helper, seed, last])]
}

#[test]
fn the_fields_tile_the_word() {
    let end = FIELDS.iter().fold(0, |end, field| {
        assert_eq!(field.low_bit, end, "{}", field.name);
        end + field.width
    });
    assert_eq!(end, 128);
    assert_eq!(NOP.dwords(), [0xad4a_d6b5, 0x0380_02b5, 0x0007_ff80, 0x000a_d500]);
}

#[test]
fn a_result_lasts_two_words() {
    assert_eq!(result(&[fetch(0), emit(Forward(Pass, 1))]), Ok(Some(4.0)));
    assert_eq!(result(&[fetch(0), NOP, emit(Forward(Pass, 2))]), Ok(Some(4.0)));
    assert_eq!(result(&[fetch(0), NOP, NOP, emit(Forward(Pass, 2))]), Ok(None));
    assert_eq!(result(&[fetch(0), emit(EarlierPort0(3))]), Ok(Some(2.5)));
}

#[test]
fn a_register_lands_after_three_words_unless_a_branch_comes_first() {
    let (store, read) = (fetch(0).storing(Destination::Register(0)), emit(Port1(0)));
    assert_eq!(result(&[store, NOP, read]), Ok(None));
    assert_eq!(result(&[store, NOP, NOP, read]), Ok(Some(4.0)));
    assert_eq!(result(&[store, fetch(2).branching(0), NOP, read]), Ok(None));
    assert_eq!(result(&[store, NOP, fetch(2).branching(0), read]), Ok(Some(4.0)));
}

#[test]
fn an_address_and_a_temporary_land_after_four_words() {
    let index = fetch(1).with(Complex, Opcode::SetAddress1, &[Port0(1)]);
    let indexed = emit(Memory(0)).with_field(field::MEMORY_OFFSET, 1);
    assert_eq!(result(&[index, NOP, NOP, indexed]), Ok(None));
    assert_eq!(result(&[index, NOP, NOP, NOP, indexed]), Ok(Some(7.0)));

    let store = |lane| {
        fetch(3).with(Complex, Opcode::SetAddress0, &[Port0(lane)]).storing(Destination::Temporary)
    };
    let read = emit(Memory(0)).with_field(field::MEMORY_ADDRESS, 4);
    assert_eq!(result(&[store(0), NOP, NOP, read]), Ok(None));
    assert_eq!(result(&[store(0), NOP, NOP, NOP, read]), Ok(Some(2.5)));
    assert!(matches!(result(&[store(3)]), Err(Fault::Illegal { at: 0, .. })));
}

#[test]
fn a_function_needs_its_whole_group_on_one_argument() {
    let [start, finish] = group(Opcode::Rsqrt, EarlierPort0(0));
    assert_eq!(result(&[start, finish, NOP, emit(Forward(Mul0, 2))]), Ok(Some(0.5)));
    assert_eq!(result(&[start, finish, emit(Forward(Mul0, 1))]), Ok(None));
    assert!(matches!(
        result(&[start, emit(Forward(Complex, 1))]),
        Err(Fault::Illegal { at: 1, .. })
    ));
    assert!(matches!(
        result(&group(Opcode::Rsqrt, EarlierPort0(1))),
        Err(Fault::Illegal { at: 1, .. })
    ));

    let [start, finish] = group(Opcode::Log2, EarlierPort0(0));
    let convert =
        NOP.with(Pass, Opcode::PostLog2, &[Forward(Mul0, 2)]).storing(Destination::Varying(0));
    assert_eq!(result(&[start, finish, NOP, convert]), Ok(Some(2.0)));
    assert!(result(&[start, finish, NOP, emit(Forward(Mul0, 2))]).is_err());
}

#[test]
fn a_branch_jumps_on_a_condition_that_was_written() {
    let constant = emit(Memory(0)).with_field(field::MEMORY_ADDRESS, 1);
    assert_eq!(result(&[fetch(1).branching(2), constant, NOP]), Ok(None));
    assert_eq!(result(&[fetch(2).branching(2), constant, NOP]), Ok(Some(7.0)));
    assert_eq!(result(&[pass(Port1(0)).branching(1)]), Err(Fault::PoisonBranch { at: 0 }));
}

#[test]
fn the_checker_names_each_broken_rule() {
    let store = fetch(0).storing(Destination::Register(0));
    let [start, finish] = group(Opcode::Rcp, EarlierPort0(0));
    let select = NOP.with(Mul0, Opcode::Select, &[Memory(0); 3]);
    let index = NOP.with(Complex, Opcode::SetAddress2, &[Memory(0)]);
    let cases: [(&Rule, &[Instruction]); _] = [
        (rules::PROGRAM_LENGTH, &[NOP; 513]),
        (rules::UNKNOWN_CODE, &[pass(Unknown(0))]),
        (rules::UNKNOWN_CODE, &[fetch(0).with_field(field::PASS_OPCODE, 7)]),
        (rules::MISSING_INPUT, &[NOP.with(Add0, Opcode::Add, &[Memory(0), Unused])]),
        (rules::MODE, &[fetch(0).branching(0).with_field(field::MODE, 0)]),
        (rules::STORE_DESTINATION, &[emit(Memory(0)).storing(Destination::Temporary)]),
        (rules::STORE_SOURCE, &[NOP.storing(Destination::Varying(0))]),
        (rules::STORE_SOURCE, &[start, finish.with_field(field::STORE_X, Mul0.store_code())]),
        (rules::BRANCH_CONDITION, &[NOP.branching(0)]),
        (rules::BRANCH_TARGET, &[fetch(0).branching(2)]),
        (rules::MEMORY_RANGE, &[NOP.with_field(field::MEMORY_ADDRESS, 304)]),
        (rules::NEGATION, &[select.with_field(field::MUL0_NEGATE, 1)]),
        (rules::FUNCTION_GROUP, &[start, pass(Forward(Mul0, 1))]),
        (rules::FORWARDING, &[NOP, pass(Forward(Add0, 1))]),
        (rules::FORWARDING, &[start, finish, pass(Forward(Mul0, 1))]),
        (rules::FORWARDING, &[fetch(0).branching(0), pass(Forward(Pass, 1))]),
        (rules::FORWARDING, &[fetch(0).branching(2), fetch(0), pass(Forward(Pass, 1))]),
        (rules::REGISTER_LATENCY, &[store, NOP, pass(Port1(0))]),
        (rules::REGISTER_LATENCY, &[fetch(0).branching(4), store, NOP, NOP, pass(Port1(0))]),
        (
            rules::ADDRESS_LATENCY,
            &[index, NOP, NOP, pass(Memory(0)).with_field(field::MEMORY_OFFSET, 2)],
        ),
        (rules::ADDRESS_LATENCY, &[fetch(0).storing(Destination::Temporary)]),
    ];
    for (number, (rule, program)) in cases.into_iter().enumerate() {
        let found: Vec<_> =
            isa::violations(program).into_iter().map(|it| (it.at, it.rule)).collect();
        assert_eq!(found, [(program.len() as u32 - 1, rule.clone())], "case {number}");
    }
    assert_eq!(
        isa::violations(&[store, start, finish, pass(Port1(0)), emit(Forward(Mul0, 2))]),
        []
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_words_can_be_printed_checked_and_run(parts in prop::collection::vec(any::<[u32; 4]>(), 1..6)) {
        let program = isa::decode(parts.as_flattened()).unwrap();
        prop_assert_eq!(isa::encode(&program), parts.as_flattened());
        prop_assert!(isa::disassemble(&program, &[]).lines.len() >= program.len());
        let is_legal = isa::violations(&program).is_empty();
        let straight: Vec<_> = program.iter().map(|word| word.with_field(field::BRANCH, 0)).collect();
        prop_assert!(simulate(&straight, [1.0; 4], &[]).is_ok() || !is_legal);
    }

    #[test]
    fn an_operation_reads_back_as_it_was_written(dwords in any::<[u32; 4]>()) {
        for (unit, operation) in isa::decode(&dwords).unwrap()[0].operations() {
            if let Ok(opcode) = operation.opcode {
                let mut word = NOP;
                word.set_operation(unit, opcode, &operation.inputs);
                let mut expected = operation;
                // Only a product's negation is written.
                if opcode == Opcode::Complex2 {
                    expected.inputs[1].negate = false;
                }
                prop_assert_eq!(word.operation(unit), Some(expected));
            }
        }
    }
}
