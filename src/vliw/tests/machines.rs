//! Descriptions of machines.

use backend::Machines;

use super::{five_slot, preset, random_machine};
use crate::{Machine, Vliw};

#[test]
fn a_description_is_read_back_as_it_was_printed() {
    for machine in Vliw.presets().iter().map(|it| preset(it.0)).chain((0..50).map(random_machine)) {
        assert_eq!(Machine::parse(&machine.to_string()), Ok(machine));
    }
}

#[test]
fn line_ends_and_blanks_make_no_difference() {
    let untidy = Vliw.presets()[0].1.replace(' ', " \t").replace('\n', " \r\n");
    assert_eq!(Machine::parse(&untidy), Ok(five_slot()));
}

#[test]
fn slots_are_named_after_what_they_accept() {
    let names = |machine: Machine| Vec::from_iter(machine.slots().map(|it| machine.slot_name(it)));
    assert_eq!(names(five_slot()), ["mem0", "mem1", "fp0", "fp1", "int0"]);
    assert_eq!(names(preset("one-slot")), ["any0"]);
}

#[test]
fn an_impossible_machine_gets_an_error_at_its_line() {
    let too_wide = "slot any\n".repeat(17);
    for (text, line, message) in [
        ("", None, "no slot accepts `move`"),
        (
            "slot move integer multiply float special load lookup store",
            None,
            "no slot accepts `branch`",
        ),
        ("slot any\nslot", Some(1), "expected one of move, integer"),
        ("slot flaot", Some(0), "but found `flaot`"),
        ("slot any\n\nlatency load 0", Some(2), "a number from 1 to 32, but found `0`"),
        ("latency load 2.5", Some(0), "but found `2.5`"),
        ("latency store 2", Some(0), "but found `store`"),
        ("latency load 2\nlatency load 3", Some(1), "`latency load` is given twice"),
        ("registers 4", Some(0), "a number from 8 to 256"),
        ("registers 64 128", Some(0), "expected nothing more"),
        ("branch-delay -1", Some(0), "a number from 0 to 4"),
        ("predication maybe", Some(0), "`yes` or `no`"),
        ("slots 5", Some(0), "expected `slot`, `latency`"),
        (&too_wide, Some(16), "at most 16 slots"),
    ] {
        let error = Machine::parse(text).unwrap_err();
        assert!(error.line == line && error.message.contains(message), "{text}: {error:?}");
    }
}
