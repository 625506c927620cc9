//! Tests of the whole back end, and what they share.

mod generated;
mod loops;
mod machines;
mod passes;
mod schedules;
mod words;

use backend::{TargetEntry, Targets};
use base::source::Stage;
use base::trace::Settings;
use driver::exec::invoke::Assignments;
use driver::{Compilation, Target};
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use testing::{clean, compile_alone, is_thorough};
use verify::{Verdict, check};

use crate::{Machine, Vliw};

const TARGET: Target = Targets(&[TargetEntry::new("vliw", "VLIW", &[&Vliw])]).named("vliw");

fn preset(name: &str) -> Machine {
    Machine::chosen(Some(name)).unwrap()
}

fn five_slot() -> Machine {
    preset("five-slot")
}

fn without(passes: &[&str]) -> Settings {
    Settings { disabled: passes.iter().map(|it| it.to_string()).collect(), ..Settings::default() }
}

/// Compiles a lone fragment shader of GLSL 3.30.
fn compile(machine: Machine, body: &str, settings: Settings) -> Compilation {
    let text = format!("#version 330\nout vec4 colour;\n{body}");
    let settings = Settings { machine: Some(machine.to_string()), observe: true, ..settings };
    clean(compile_alone(TARGET, Stage::Fragment, &text, settings))
}

/// Checks that every pass, and the machine words, agree with the shader's first NIR.
fn assert_agrees(machine: Machine, body: &str, settings: Settings) {
    let verdicts = check(&compile(machine, body, settings), TARGET, Assignments(&[]));
    assert!(matches!(verdicts[..], [(_, Verdict::Agree { .. })]), "{verdicts:?}\n{machine}{body}");
}

/// Gives seeded numbers, each below the limit that it is called with.
fn dice(seed: u64) -> impl FnMut(u32) -> u32 {
    let random = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4));
    let mut runner = TestRunner::new_with_rng(Config::default(), random);
    move |limit| (0..limit).new_tree(&mut runner).unwrap().current()
}

/// A machine whose every setting is drawn from the seed.
fn random_machine(seed: u64) -> Machine {
    let mut below = dice(seed);
    let (mut machine, slots) = (five_slot(), 1 + below(8));
    machine.accepted.fill(0);
    for classes in &mut machine.accepted[..slots as usize] {
        *classes = (1 << below(9) | below(512) & below(512)) as u16;
    }
    for class in crate::machine::Class::ALL {
        machine.accepted[below(slots) as usize] |= class.bit();
    }
    machine.latencies = machine.latencies.map(|usual| 1 + below(2 * usual + 1));
    machine.registers = [8, 11, 16, 32, 64, 256][below(6) as usize];
    Machine { branch_delay: below(5) * below(2), predication: below(4) > 0, ..machine }
}
