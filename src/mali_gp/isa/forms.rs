//! The forms that the chip is thought to allow, but that Mesa's code never shows.

use backend::Violation;
use view::Rule;

use super::{Destination, Instruction, Opcode, Selector, Unit};

pub const EARLIER_PORT: Rule = Rule::new(
    "earlier-port",
    "It reads what port 0 fetched a word earlier, as the 2013 lima notes describe.",
);
pub const ADDRESS_REGISTER: Rule = Rule::new(
    "address-register",
    "It sets or uses an address register, as the 2013 lima notes describe.",
);
pub const TEMPORARY: Rule =
    Rule::new("temporary", "It stores to memory, as the 2013 lima notes describe.");
pub const CLAMP: Rule = Rule::new(
    "clamp",
    "The 2013 lima notes and compiler have this operation, in different orders.",
);

pub fn of_unit(word: Instruction, unit: Unit) -> Vec<Rule> {
    let Some(operation) = word.operation(unit) else { return Vec::new() };
    let reads = |is_it: fn(Selector) -> bool| operation.inputs.iter().any(|it| is_it(it.selector));
    let sets_address = operation.opcode.is_ok_and(|it| it.address_register().is_some());
    let is_indexed =
        word.memory_index() != Ok(None) && reads(|it| matches!(it, Selector::Memory(_)));
    let forms = [
        (EARLIER_PORT, reads(|it| matches!(it, Selector::EarlierPort0(_)))),
        (ADDRESS_REGISTER, sets_address || is_indexed),
        (CLAMP, operation.opcode == Ok(Opcode::Clamp)),
    ];
    forms.into_iter().filter(|&(_, is_used)| is_used).map(|(form, _)| form).collect()
}

pub fn of_store(destination: Destination) -> Option<Rule> {
    (destination == Destination::Temporary).then_some(TEMPORARY)
}

pub fn of_program(program: &[Instruction]) -> Vec<Violation> {
    let of_word = |(at, &word): (u32, &Instruction)| {
        let units = Unit::ALL.into_iter().flat_map(move |unit| of_unit(word, unit));
        let stores = word.stores().filter_map(|(destination, ..)| of_store(destination));
        units.chain(stores).map(move |rule| Violation { at, rule })
    };
    (0..).zip(program).flat_map(of_word).collect()
}
