//! The scheduler's reasons, held to the rules for schedules that are made by hand.

use base::trace::{Heuristic, Settings};
use testing::code;
use view::Decision;
use view::schedule::Place;

use super::words::VARIED;
use super::{compile, five_slot, random_machine};

#[test]
fn a_refusal_is_true_and_the_compiler_s_own_schedule_is_accepted() {
    let mut rules = std::collections::BTreeSet::new();
    for seed in 0..24 {
        let heuristic = Heuristic::NAMED[seed as usize % 4].1;
        let settings = Settings { observe: true, heuristic, ..Settings::default() };
        let compilation = compile(random_machine(seed), VARIED, settings);
        let record = compilation.records.iter().find(|it| it.info.name == "schedule").unwrap();
        let blocks = record.decisions.split(Decision::starts_block).skip(1);
        for (decisions, scheduler) in blocks.zip(code(&compilation).block_schedulers()) {
            let (problem, ops) = (scheduler.problem(), scheduler.problem().by_origin());
            let mut places = vec![None; problem.operations.len()];
            for decision in decisions {
                if let Decision::Placed { node, word, slot } = *decision {
                    places[ops[&node].as_u32() as usize] = Some(Place { word, column: Some(slot) });
                }
            }
            assert_eq!(scheduler.check(&places).unwrap().words, Some(scheduler.words()));
            assert!(scheduler.lower_bound() <= scheduler.words());
            // The others may take any slot of their words, so only the reason keeps the operation out.
            places.iter_mut().flatten().for_each(|place| place.column = None);
            for decision in decisions {
                let Decision::Refused { node, word, rule, .. } = decision else { continue };
                let mut moved = places.clone();
                moved[ops[node].as_u32() as usize] = Some(Place { word: *word, column: None });
                let broken = scheduler.check(&moved).err().map(|it| it.rule);
                // Registers are the compiler's own concern, and no rule of the machine.
                assert_eq!(
                    broken.as_ref(),
                    Some(rule).filter(|it| it.name != "registers"),
                    "seed {seed}"
                );
                rules.insert(rule.name.to_string());
            }
        }
    }
    assert_eq!(Vec::from_iter(rules), ["branch-last", "registers", "slots-taken"]);
}

#[test]
fn a_schedule_by_hand_becomes_code_that_is_proved() {
    let settings = Settings { observe: true, ..Settings::default() };
    let compilation =
        compile(five_slot(), "uniform float a; void main() { colour.x = a * a; }", settings);
    let scheduler = &code(&compilation).block_schedulers()[0];
    let count = scheduler.problem().operations.len() as u32;
    let spread = |gap: u32| {
        Vec::from_iter((0..count).map(|op| Some(Place { word: gap * op, column: None })))
    };
    assert_eq!(scheduler.check(&spread(1)).unwrap_err().rule.name, "dependence");
    let rescheduled = scheduler.compile_with(&spread(4));
    let code = rescheduled.code.unwrap();
    assert!(rescheduled.is_replaced);
    assert_eq!(code.stats().words, Some(4 * count - 3));
    assert_eq!(code.prove(code.dwords()).to_string(), "proved from spill on");
}
