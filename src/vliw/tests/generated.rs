//! Generated programs on random machines.

use verify::{FuzzResult, fuzz_request, try_program};

use super::{TARGET, is_thorough, random_machine};

#[test]
fn generated_programs_agree_and_are_proved_on_random_machines_with_every_loop_knob() {
    let result = |seed: u64| {
        let mut request = fuzz_request(seed, TARGET, false);
        // The other settings repeat every four seeds, so each machine gets four in a row.
        request.settings.machine = Some(random_machine(seed / 4 % 20).to_string());
        request.settings.unroll =
            [None, Some(1), Some(2), None, Some(3), Some(7), None][seed as usize % 7];
        let knobs = [("pipeline", 3), ("if_convert", 11)].into_iter();
        let off = knobs.filter(|it| seed.is_multiple_of(it.1));
        request.settings.disabled.extend(off.map(|it| it.0.to_owned()));
        try_program(&request)
    };
    let results = (0..if is_thorough() { 2000 } else { 60 }).map(|seed| (seed, result(seed)));
    let others: Vec<_> = results.filter(|it| it.1 != FuzzResult::Agreed).collect();
    assert!(others.is_empty(), "{others:#?}");
}
