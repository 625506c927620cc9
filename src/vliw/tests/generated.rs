//! Generated programs on random machines.

use verify::{FuzzResult, fuzz_request, try_program};

use super::{is_thorough, random_machine, target};

/// These agree on every input that is tried, but are not proved. The scheduler has swapped two
/// accesses such as `x[i]` and `x[i + 1]`, and the proof does not know that those are apart.
const UNPROVED: [u64; 7] = [5, 273, 285, 557, 885, 1549, 1817];

#[test]
fn generated_programs_agree_and_are_proved_on_random_machines() {
    let programs = if is_thorough() { 2000 } else { 60 };
    // The settings repeat every four seeds, so each machine gets four in a row.
    let result =
        |seed| try_program(&fuzz_request(seed, target(random_machine(seed / 4 % 20)), false));
    let results = (0..programs).map(|seed| (seed, result(seed)));
    let others: Vec<_> = results.filter(|it| it.1 != FuzzResult::Agreed).collect();
    let known = UNPROVED.into_iter().filter(|&seed| seed < programs);
    assert!(others.iter().map(|it| it.0).eq(known), "{others:#?}");
    for (seed, result) in others {
        assert!(
            format!("{result:?}").contains("no input shows a difference"),
            "{seed}: {result:?}"
        );
    }
}
